//! Writes analyses as one HTML page that needs no network.
//!
//! All that comes from the input is in one block of JSON, and the script puts it on the page only
//! as text. A *row* is an instruction's position in its kernel.

use std::collections::{BTreeMap, BTreeSet};

use gfxas_analysis::OpId;
use gfxas_diag::{Diagnostic, printable};
use gfxas_disasm::listing::{LABEL_PLACEHOLDER, Listing};
use serde::Serialize;

use super::function::Function;
use super::{Analysis, Kernel, Loop, Mix, Survey};

/// One HTML page that shows the kernels of these analyses, which [`Options::for_page`] must have
/// been set for.
///
/// [`Options::for_page`]: super::Options::for_page
pub fn page(analyses: &[Analysis]) -> String {
    let kernels = Vec::from_iter(analyses.iter().flat_map(|it| &it.kernels).map(KernelData::new));
    let json =
        serde_json::to_string(&kernels).expect("the data has only strings and numbers as keys");
    include_str!("page.html")
        .replace("/*style*/", include_str!("page.css"))
        .replace("/*script*/", include_str!("page.js"))
        // Only `<` can end a script element, or open a comment in one.
        .replace("/*data*/", &json.replace('<', "\\u003c"))
}

/// What the script reads of one kernel.
#[derive(Serialize)]
struct KernelData<'k> {
    name: String,
    subtitle: String,
    registers: Vec<Vec<String>>,
    sentences: Vec<String>,
    declared_vgprs: Option<u32>,
    mix: String,
    loops: Vec<LoopData>,
    #[serde(flatten)]
    listing: &'k KernelListing,
}

#[derive(Serialize)]
struct LoopData {
    header: usize,
    first: usize,
    end: usize,
    depth: u32,
    title: String,
    mix: String,
    bytes: String,
}

impl<'k> KernelData<'k> {
    fn new(kernel: &'k Kernel) -> Self {
        let of_loop = |it: &Loop| LoopData {
            header: kernel.listing.addresses.partition_point(|&address| address < it.at.address),
            first: it.span.start,
            end: it.span.end,
            depth: it.depth,
            title: format!("{}: {} instructions", it.at, it.instructions),
            mix: mix_phrase(it.mix),
            bytes: it.bytes.to_string(),
        };
        Self {
            name: printable(&gfxas_disasm::readable_name(&kernel.name)).into(),
            subtitle: format!(
                "{}, {}, wave{}",
                printable(&kernel.file),
                kernel.target,
                kernel.wave_size
            ),
            registers: kernel.register_rows(),
            sentences: kernel.resource_lines(),
            declared_vgprs: kernel.vgprs.declared,
            mix: format!("{} instructions: {}.", kernel.instructions, mix_phrase(kernel.mix)),
            loops: kernel.loops.iter().map(of_loop).collect(),
            listing: &kernel.listing,
        }
    }
}

fn mix_phrase(mix: Mix) -> String {
    let present = mix.counts().into_iter().zip(Mix::KINDS).filter(|(count, _)| *count > 0);
    present.map(|(count, kind)| format!("{kind} {count}")).collect::<Vec<_>>().join(", ")
}

/// The rows of one kernel. Each list has an item for every row, and each map for some.
#[derive(Debug, Clone, Default, Serialize)]
pub struct KernelListing {
    addresses: Vec<u64>,
    texts: Vec<String>,
    /// The live VGPRs, AGPRs and SGPRs.
    live: [Vec<u16>; 3],
    /// For a source: the line's place and its text.
    sources: BTreeMap<usize, [String; 2]>,
    labels: BTreeMap<usize, String>,
    /// The row that a branch goes to.
    targets: BTreeMap<usize, usize>,
    /// The rows of the loads that a wait covers.
    covers: BTreeMap<usize, Vec<usize>>,
    /// In order of row.
    marks: Vec<Remark>,
}

/// A finding or a piece of advice.
#[derive(Debug, Clone, Serialize)]
struct Remark {
    row: usize,
    /// `error`, `warning` or `advice`.
    level: String,
    text: String,
}

/// What the listings of all kernels of one input draw on.
pub struct Listings<'a> {
    survey: &'a Survey<'a>,
    listing: Listing<'a>,
    covered: BTreeMap<OpId, BTreeSet<OpId>>,
    /// By instruction. Findings about a whole kernel go by its name.
    findings: BTreeMap<Result<OpId, String>, Vec<(String, String)>>,
}

impl<'a> Listings<'a> {
    pub(super) fn new(survey: &'a Survey<'a>) -> Result<Self, Diagnostic> {
        let mut findings = BTreeMap::<_, Vec<_>>::new();
        for finding in survey.checker.report().findings {
            let Diagnostic { message, help, .. } = &finding.diagnostic;
            let help = help.as_ref().map(|help| format!("; {help}")).unwrap_or_default();
            let text = format!("{message}{help} [{}]", finding.rule.name());
            let subject = finding.op.ok_or_else(|| finding.symbol.clone().unwrap_or_default());
            findings.entry(subject).or_default().push((finding.level.to_string(), text));
        }
        let listing = Listing::new(survey.checker.image)?;
        Ok(Self { survey, listing, covered: survey.checker.covered_loads(), findings })
    }

    pub(super) fn of(&self, function: &Function) -> KernelListing {
        let (survey, ops) = (self.survey, &function.ops);
        let program = survey.checker.program;
        let row_of = |id: &OpId| ops.contains(id).then(|| id - ops.start);
        let item = self.listing.item_at(program.spot(ops.start));
        let lines = item.map(|(item, _)| self.listing.lines(item)).unwrap_or_default();
        let mut rows = KernelListing::default();
        for (row, id) in ops.clone().enumerate() {
            let line =
                lines.binary_search_by_key(&program.spot(id), |it| it.at).map(|at| &lines[at]);
            let mut text =
                line.map_or_else(|_| survey.checker.text_of(id), |it| it.text.to_string());
            if let Some(place) = line.ok().and_then(|it| it.label) {
                let label = self.listing.label(place);
                text = text.replace(LABEL_PLACEHOLDER, &label);
                if let Some(target) = program.op_at(place).as_ref().and_then(row_of) {
                    rows.targets.insert(row, target);
                    rows.labels.insert(target, printable(&label).into());
                }
            }
            rows.texts.push(printable(&text).into());
            let (position, live) = (survey.position(function, id), survey.live[id]);
            rows.addresses.push(position.address);
            rows.live
                .iter_mut()
                .zip([live.vgprs, live.agprs, live.sgprs])
                .for_each(|(list, count)| list.push(count));
            if let Some(location) = &position.location {
                rows.sources
                    .insert(row, [position.to_string(), printable(location.excerpt.trim()).into()]);
            }
        }
        for (wait, loads) in self.covered.range(ops.clone()) {
            rows.covers.insert(wait - ops.start, loads.iter().filter_map(row_of).collect());
        }
        rows.marks = self.remarks(function);
        rows
    }

    fn remarks(&self, function: &Function) -> Vec<Remark> {
        let (ops, mut remarks) = (&function.ops, Vec::new());
        let of_kernel = self.findings.get_key_value(&Err(function.name.into()));
        for (subject, found) in
            of_kernel.into_iter().chain(self.findings.range(Ok(ops.start)..Ok(ops.end)))
        {
            let row = subject.as_ref().map_or(0, |id| id - ops.start);
            let remark = |(level, text): &(String, String)| Remark {
                row,
                level: level.clone(),
                text: printable(text).into(),
            };
            remarks.extend(found.iter().map(remark));
        }
        for (&id, weaker) in self.survey.advice.range(ops.clone()) {
            let text = self.survey.advice_at(function, id, weaker).to_string();
            remarks.push(Remark { row: id - ops.start, level: "advice".into(), text });
        }
        remarks.sort_by_key(|remark| remark.row);
        remarks
    }
}
