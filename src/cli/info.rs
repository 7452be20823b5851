//! `gfxas info`: the kernels of binaries, and what each of them takes.

use std::path::PathBuf;

use gfxas::bundle::Container;
use gfxas::disasm::{self, KernelRecord, KernelSummary, Limit, Summary};
use gfxas::{Location, printable};
use serde::Serialize;

use super::binary::{Binary, Choice, Member, no_match};
use super::report::Outcome;
use super::table::Align::{Left, Right};
use super::table::{Column, JsonArray, print, print_table};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  gfxas info k.co\n  gfxas info librocrand.so --mcpu gfx90a --json"
)]
pub struct Args {
    /// Code objects, offload bundles or host libraries
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print a JSON array with one item a kernel, for scripts
    #[arg(long)]
    json: bool,
    /// Show names as they are stored, as `disasm --kernel` also takes them
    #[arg(long)]
    mangled: bool,
    /// The LDS that the launch adds to each workgroup, such as Triton's `shared`
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    dynamic_lds: u32,
    #[command(flatten)]
    choice: Choice,
}

const COLUMNS: [Column; 13] = [
    ("processor", Left),
    ("wave", Right),
    ("code", Right),
    ("vgprs", Right),
    ("agprs", Right),
    ("sgprs", Right),
    ("lds", Right),
    ("scratch", Right),
    ("spills", Right),
    ("args", Right),
    ("occupancy", Right),
    ("limited by", Left),
    ("kernel", Left),
];

pub fn run(arguments: &Args) -> Outcome {
    let mut array = JsonArray::default();
    let mut separator = "";
    let mut show = |binary: &Binary, member: Option<Member>| {
        let name = member.map_or(binary.name.clone(), |member| member.name_in(binary));
        let summary = disasm::summarize(member.map_or(binary.bytes(), |member| member.contents()))
            .map_err(|fault| fault.at(Location::file(&name)))?
            .with_dynamic_lds(arguments.dynamic_lds);
        if arguments.json {
            return array.extend(summary.records().map(|kernel| Record {
                file: &binary.name,
                bundle: member.map(|member| member.number),
                entry: member.map(|member| member.entry.id()),
                kernel,
            }));
        }
        print(&format!("{}{}\n", std::mem::replace(&mut separator, "\n"), title(&name, &summary)))?;
        let rows: Vec<_> =
            summary.kernels.iter().map(|kernel| row(&summary, kernel, arguments.mangled)).collect();
        if rows.is_empty() { Ok(()) } else { print_table(COLUMNS, &rows) }
    };
    for path in &arguments.files {
        let binary = Binary::open(path)?;
        if !Container::recognizes(binary.bytes()) {
            show(&binary, None)?;
            continue;
        }
        let mut found = false;
        arguments.choice.each(&binary, |member| {
            found |= member.is_for_gpu();
            if member.is_for_gpu() { show(&binary, Some(member)) } else { Ok(()) }
        })?;
        if !found {
            return Err(no_match(&binary));
        }
    }
    if arguments.json { array.finish() } else { Ok(()) }
}

fn title(name: &str, summary: &Summary) -> String {
    let version = summary.version.map(|version| format!(", code object v{}", version.number()));
    let count = summary.kernels.len();
    let plural = if count == 1 { "" } else { "s" };
    format!(
        "{}: {}{}, {count} kernel{plural}",
        printable(name),
        summary.target.id(),
        version.unwrap_or_default()
    )
}

fn row(summary: &Summary, kernel: &KernelSummary, mangled: bool) -> [String; 13] {
    let occupancy = kernel.occupancy;
    let demangled = (!mangled).then(|| kernel.demangled_name()).flatten();
    [
        summary.target.processor.name.into(),
        kernel.wave_size.to_string(),
        kernel.code_bytes.to_string(),
        kernel.vgprs.to_string(),
        kernel.agprs.to_string(),
        kernel.sgprs.to_string(),
        match kernel.dynamic_lds_bytes {
            0 => kernel.lds_bytes.to_string(),
            added => format!("{}+{added}", kernel.lds_bytes),
        },
        kernel.scratch_bytes.to_string(),
        spills(kernel),
        kernel.arguments.iter().filter(|argument| !argument.is_hidden()).count().to_string(),
        format!("{}/{}", occupancy.waves, occupancy.max_waves),
        if occupancy.limit == Limit::Hardware { "-" } else { occupancy.limit.name() }.into(),
        demangled.unwrap_or_else(|| kernel.name.clone()),
    ]
}

/// Spilled registers, as in `12v+3s`.
fn spills(kernel: &KernelSummary) -> String {
    match [kernel.vgpr_spills, kernel.sgpr_spills].map(|count| count.unwrap_or(0)) {
        [0, 0] => "-".into(),
        [vector, 0] => format!("{vector}v"),
        [0, scalar] => format!("{scalar}s"),
        [vector, scalar] => format!("{vector}v+{scalar}s"),
    }
}

/// A kernel, and where it is.
#[derive(Serialize)]
struct Record<'a> {
    file: &'a str,
    bundle: Option<usize>,
    entry: Option<&'a str>,
    #[serde(flatten)]
    kernel: KernelRecord<'a>,
}
