//! Mends a source by inserting or tightening waits and nops.
//!
//! Each round checks the source, turns remedies into edits and applies them. Waits for memory go
//! first, since each also gives a wait state that a hazard may need. A round is kept only if the
//! code is otherwise as it was, and if it mends something.

mod edit;
mod patch;
mod place;
mod shape;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Component, Path, PathBuf};

use gfxas_asm::Loader;
use gfxas_diag::{Diagnostic, Source};

pub use edit::Edit;
pub use patch::patch;
pub(crate) use place::Planner;

use crate::locate::Locator;
use crate::remedy::Remedy;
use crate::violation::Violation;
use crate::{Checker, Code, Options, Report};
use shape::Shape;

/// Two rounds mend most sources. Loops, and remedies that uncover other hazards, take a few more.
const MOST_ROUNDS: usize = 16;
const MOVES_CODE: &str = "a branch or an address across this place is written as a number, \
                          which an inserted instruction would make wrong";
const CHANGES_CODE: &str = "the source does not assemble to the same instructions once the \
                            remedies are in it";
const SERVES_NOT_ALL: &str = "no place in the source serves every expansion of this line";

/// A source with the missing waits and nops put in.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Fixed {
    /// The source's new contents, in its own encoding and with its own line ends.
    pub source: Vec<u8>,
    /// The new contents of the included files that changed, by the paths that the loader was given.
    pub included: BTreeMap<PathBuf, Vec<u8>>,
    /// The number of edits that were made.
    pub edits: usize,
    /// The findings that are left. Where a wait or a nop has no place, a note says why.
    pub report: Report,
}

/// Inserts the weakest waits and the fewest nops that mend a source's findings, or tightens those
/// that are there. `contents` is the file as it is saved. No file is written.
pub fn fix(
    name: &str,
    contents: &[u8],
    assembly: &gfxas_asm::Options,
    loader: Loader,
    options: &Options,
) -> Result<Fixed, Vec<Diagnostic>> {
    let job =
        Job { name, assembly, loader, options: &Options { is_fixing: true, ..options.clone() } };
    let mut files = Files { source: contents.to_vec(), included: BTreeMap::new() };
    let (mut frozen, mut edits, mut obstacle) = (Vec::new(), 0, SERVES_NOT_ALL);
    let mut plan = job.plan(&files, &frozen)?;
    for _ in 0..MOST_ROUNDS {
        if plan.edits.is_empty() {
            break;
        }
        let edited = job.apply(&files, &plan.edits)?;
        let next = job.plan(&edited, &frozen).ok();
        let moved = next.as_ref().and_then(|next| plan.shape.moved_in(&next.shape));
        if let Some(next) = next.filter(|_| moved.as_ref().is_some_and(Vec::is_empty)) {
            if !next.improves_on(&plan) {
                break;
            }
            edits += plan.edits.len();
            (files, plan) = (edited, next);
            continue;
        }
        // A branch that now lands inside an instruction changes how the code decodes, and then the
        // references cannot be compared.
        frozen.extend(moved.unwrap_or_else(|| plan.shape.spanned_by_data()));
        let rest = job.plan(&files, &frozen)?;
        if rest.to_mend == plan.to_mend {
            obstacle = CHANGES_CODE;
            break;
        }
        plan = rest;
    }
    let report =
        Job { options, ..job }.inspect(&files, |checker| leftovers(checker, &frozen, obstacle))?;
    Ok(Fixed { source: files.source, included: files.included, edits, report })
}

/// The source, and the included files that have been edited.
#[derive(Clone)]
struct Files {
    source: Vec<u8>,
    included: BTreeMap<PathBuf, Vec<u8>>,
}

/// One round.
struct Plan {
    edits: Vec<Edit>,
    /// The violations that have a place, sorted by that place's rank and by their rule.
    to_mend: Vec<(usize, &'static str)>,
    shape: Shape,
}

impl Plan {
    /// A remedy may uncover other violations, so it is enough that one of the earlier ones is gone.
    fn improves_on(&self, before: &Self) -> bool {
        self.to_mend.len() < before.to_mend.len()
            || before.to_mend.iter().any(|it| self.to_mend.binary_search(it).is_err())
    }
}

struct Job<'a> {
    name: &'a str,
    assembly: &'a gfxas_asm::Options,
    loader: Loader<'a>,
    options: &'a Options,
}

/// A path without its `.` parts, so that two spellings of one file share their edits.
fn plain(path: &Path) -> PathBuf {
    path.components().filter(|part| *part != Component::CurDir).collect()
}

impl Job<'_> {
    fn load(&self, files: &Files, path: &Path) -> std::io::Result<Vec<u8>> {
        files.included.get(&plain(path)).map_or_else(|| (self.loader)(path), |it| Ok(it.clone()))
    }

    fn inspect<T>(
        &self,
        files: &Files,
        look: impl FnOnce(&Checker) -> T,
    ) -> Result<T, Vec<Diagnostic>> {
        let source = Source::decode(self.name, &files.source);
        let code = Code::of_source(&source, self.assembly, &|path| self.load(files, path))?;
        code.inspect(self.options, look).map_err(|error| vec![error])
    }

    fn plan(&self, files: &Files, frozen: &[Range<usize>]) -> Result<Plan, Vec<Diagnostic>> {
        self.inspect(files, |checker| {
            let (planner, shape) = (Planner::new(checker), Shape::new(checker));
            let is_frozen = shape.within_any(frozen);
            let (_, violations) = Report::start(checker, &Locator::new(checker));
            let placed: Vec<_> = (violations.iter())
                .filter_map(|it| Some((planner.place(it)?.ok()?, it.rule.name)))
                .filter(|(placement, _)| !is_frozen(placement.before))
                .collect();
            let mut to_mend: Vec<_> =
                placed.iter().map(|(it, rule)| (shape.rank(it.before), *rule)).collect();
            to_mend.sort_unstable();
            let (waits, others): (Vec<_>, Vec<_>) = (placed.into_iter().map(|it| it.0))
                .partition(|it| matches!(it.remedy, Remedy::Wait(_)));
            let edits = planner.edits(if waits.is_empty() { others } else { waits });
            Plan { edits, to_mend, shape }
        })
    }

    /// `edits` are in order of file and offset.
    fn apply(&self, files: &Files, edits: &[Edit]) -> Result<Files, Vec<Diagnostic>> {
        let mut edited = files.clone();
        for edits in edits.chunk_by(|a, b| plain(a.file.as_ref()) == plain(b.file.as_ref())) {
            let name = &edits[0].file;
            if name == self.name {
                edited.source = edit::apply(&files.source, edits);
                continue;
            }
            let contents = self.load(files, name.as_ref());
            let error =
                |cause| vec![Diagnostic::error(format!("cannot read `{name}` again: {cause}"))];
            edited
                .included
                .insert(plain(name.as_ref()), edit::apply(&contents.map_err(error)?, edits));
        }
        Ok(edited)
    }
}

/// The report, with the reason why each wait or nop that is still missing was not put in.
/// `obstacle` is the reason for those that have a place.
fn leftovers(checker: &Checker, frozen: &[Range<usize>], obstacle: &str) -> Report {
    let (planner, shape) = (Planner::new(checker), Shape::new(checker));
    let is_frozen = shape.within_any(frozen);
    let reason = |violation: &Violation| {
        Some(match planner.place(violation)? {
            Err(reason) => reason,
            Ok(placement) if is_frozen(placement.before) => MOVES_CODE,
            Ok(_) => obstacle,
        })
    };
    checker.report_with(|violation, finding| {
        if let Some(reason) = reason(violation) {
            finding.edits.clear();
            let note = format!("this was not mended, because {reason}");
            finding.diagnostic = finding.diagnostic.clone().with_note(note, None);
        }
    })
}
