//! `gfxas cc`: clang's command line, for assembling and linking.

mod flags;
mod response;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::build::{self, Job, usage};
use super::files;
use super::report::Outcome;
use flags::Flags;

const HELP: &str = "\
Assemble and link with clang's command line

Usage: gfxas cc [FLAGS] FILE...

A FILE is a source, a relocatable object, or - for standard input; @FILE reads more words from it.

Flags:
  -c, -o FILE, -x assembler, -I FOLDER, -g, -gdwarf-N, -w, -Werror
  -target TRIPLE, -mcpu=ID, -mcode-object-version=N
  -m[no-]wavefrontsize64, -m[no-]cumode, -m[no-]tgsplit, -m[no-]xnack, -m[no-]sram-ecc
  -Wa,FLAGS or -Xassembler FLAG
      -defsym NAME=VALUE, -I FOLDER, --fatal-warnings, --no-warn, --dialect=NAME, --limit=NAME=N
  -Xclangas -target-feature -Xclangas FEATURE
  -Wl,FLAGS or -Xlinker FLAG
      --build-id[=STYLE], --no-undefined, -z undefs, --max-output-size=BYTES

Flags that cannot change the output, such as -O2, are passed over. Any other is refused.

Example:
  gfxas cc -x assembler -target amdgcn-amd-amdhsa -mcpu=gfx942 -Wa,-defsym,TILE=32 k.s -o k.co
";

/// Assemble and link with clang's command line
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Args {
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    pub words: Vec<OsString>,
}

pub fn run(words: Vec<OsString>) -> Outcome {
    let words = response::expand(words)?;
    let has = |flags: &[&str]| words.iter().any(|word| flags.iter().any(|flag| word == flag));
    if has(&["--help", "-help", "-h"]) {
        return files::write(Path::new("-"), HELP.as_bytes());
    }
    if has(&["--version"]) {
        return files::write(
            Path::new("-"),
            concat!("gfxas ", env!("CARGO_PKG_VERSION"), "\n").as_bytes(),
        );
    }
    let mut flags = Flags::read(words)?;
    let jobs = flags.jobs()?;
    if !flags.stops_at_objects {
        let output = flags.output.unwrap_or_else(|| "a.out".into());
        return build::together(&jobs, &output, &flags.linking).map(drop);
    }
    if flags.output.is_some() && jobs.len() > 1 {
        return Err(usage("with `-c`, `-o` takes the output of one input only"));
    }
    let placed = |job: Job| -> (Job, PathBuf) {
        let output = flags.output.clone().unwrap_or_else(|| build::output_name(&job.path, "o"));
        (job, output)
    };
    build::apart(&jobs.into_iter().map(placed).collect::<Vec<_>>(), None).map(drop)
}
