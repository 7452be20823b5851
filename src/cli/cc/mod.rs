//! `gfxas cc`: clang's command line, for assembling and linking.

mod flags;
mod linker;
mod response;
mod words;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Args as _;

use super::build::{self, Job, Stage};
use super::depfile::{self, Rule};
use super::files;
use super::report::{Outcome, usage};
use flags::Flags;
pub use linker::run as run_linker;
pub use response::expand as expand_response_files;

/// The release that the stand-ins for LLVM's tools give as theirs.
pub const LLVM_VERSION: &str = "22.1.8";

const HELP: &str = "\
A FILE is a source, a relocatable object, or - for standard input; @FILE reads more words from it.

Flags:
  -c, -o FILE, -x assembler, -I FOLDER, -g, -gdwarf-N, -w, -Werror
  -MD, -MF FILE, -MT NAME
  -target TRIPLE, -mcpu=ID, -mcode-object-version=N, --dialect NAME
  -m[no-]wavefrontsize64, -m[no-]cumode, -m[no-]tgsplit, -m[no-]xnack, -m[no-]sram-ecc
  -Wa,FLAGS or -Xassembler FLAG
      -defsym NAME=VALUE, -I FOLDER, --fatal-warnings, --no-warn, --dialect=NAME, --limit=NAME=N
  -Xclangas -target-feature -Xclangas FEATURE
  -Wl,FLAGS or -Xlinker FLAG
      --build-id[=STYLE], --no-undefined, -z undefs, --max-output-size=BYTES

Flags that cannot change the output, such as -O2, are passed over. Any other is refused.

Example:
  gfxas cc -x assembler -target amdgcn-amd-amdhsa -mcpu=gfx942 -Wa,-defsym,TILE=32 k.s -o k.co";

pub const ABOUT: &str = "Assemble and link with clang's command line";

#[derive(clap::Args)]
#[command(disable_help_flag = true, override_usage = "gfxas cc [FLAGS] FILE...", after_help = HELP)]
pub struct Args {
    #[arg(allow_hyphen_values = true, trailing_var_arg = true, hide = true)]
    pub words: Vec<OsString>,
}

pub fn run(words: Vec<OsString>) -> Outcome {
    let words = response::expand(words)?;
    let has = |flags: &[&str]| words.iter().any(|word| flags.iter().any(|flag| word == flag));
    if has(&["--help", "-help", "-h"]) {
        let help = Args::augment_args(clap::Command::new("cc").about(ABOUT)).render_help();
        return files::write(Path::new("-"), help.to_string().as_bytes());
    }
    if has(&["--version"]) {
        // Builds look for `clang version N` on the first line, and for a line with the triple.
        let own = env!("CARGO_PKG_VERSION");
        let first = format!("gfxas {own}, in place of clang version {LLVM_VERSION}");
        return files::write(Path::new("-"), (first + "\nTarget: amdgcn-amd-amdhsa\n").as_bytes());
    }
    let mut flags = Flags::read(words)?;
    let jobs = flags.jobs()?;
    let rules = build(jobs, &flags)?;
    if flags.writes_depfile { write_depfiles(&rules, &flags) } else { Ok(()) }
}

fn build(jobs: Vec<Job>, flags: &Flags) -> Outcome<Vec<Rule>> {
    if !flags.stops_at_objects {
        let output = flags.output.as_deref().unwrap_or(Path::new("a.out"));
        return Ok(vec![build::together(&jobs, output, &flags.linking)?]);
    }
    if flags.output.is_some() && jobs.len() > 1 {
        return Err(usage("with `-c`, `-o` takes the output of one input only"));
    }
    let placed = |job: Job| -> (Job, PathBuf) {
        let output = flags.output.clone().unwrap_or_else(|| build::output_name(&job.path, "o"));
        (job, output)
    };
    build::apart(
        &jobs.into_iter().map(placed).collect::<Vec<_>>(),
        Stage::Relocatable,
        &flags.linking,
    )
}

/// Without `-MF`, each output gets a dependency file beside it.
fn write_depfiles(rules: &[Rule], flags: &Flags) -> Outcome {
    let targets = flags.depfile_targets.join(&b' ');
    let targets = (!targets.is_empty()).then_some(&*targets);
    match &flags.depfile {
        Some(path) => depfile::write(path, rules, targets),
        None => rules.iter().try_for_each(|rule| {
            depfile::write(&rule.output.with_extension("d"), std::slice::from_ref(rule), targets)
        }),
    }
}
