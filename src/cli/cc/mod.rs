//! `gfxas cc`: clang's command line, for assembling and linking.

mod flags;
mod response;
mod words;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Args as _;

use super::build::{self, Job};
use super::depfile::{self, Rule};
use super::files;
use super::report::{Outcome, usage};
use flags::Flags;

/// Builds look for `clang version N` on the first line, and for a line with the triple.
const VERSION: &str = concat!(
    "gfxas ",
    env!("CARGO_PKG_VERSION"),
    ", in place of clang version 22.1.8\nTarget: amdgcn-amd-amdhsa\n"
);

const HELP: &str = "\
A FILE is a source, a relocatable object, or - for standard input; @FILE reads more words from it.

Flags:
  -c, -o FILE, -x assembler, -I FOLDER, -g, -gdwarf-N, -w, -Werror
  -MD, -MF FILE, -MT NAME
  -target TRIPLE, -mcpu=ID, -mcode-object-version=N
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
        return files::write(Path::new("-"), VERSION.as_bytes());
    }
    let mut flags = Flags::read(words)?;
    let jobs = flags.jobs()?;
    let rules = build(jobs, &flags)?;
    if flags.writes_depfile { write_depfiles(rules, &flags) } else { Ok(()) }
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
    build::apart(&jobs.into_iter().map(placed).collect::<Vec<_>>(), None)
}

/// Without `-MF`, each output gets a dependency file beside it.
fn write_depfiles(mut rules: Vec<Rule>, flags: &Flags) -> Outcome {
    let beside: Vec<_> = rules.iter().map(|rule| rule.output.with_extension("d")).collect();
    if let Some(name) = &flags.depfile_target {
        rules.iter_mut().for_each(|rule| rule.output.clone_from(name));
    }
    match &flags.depfile {
        Some(path) => depfile::write(path, &rules),
        None => beside.iter().zip(rules).try_for_each(|(path, rule)| depfile::write(path, &[rule])),
    }
}
