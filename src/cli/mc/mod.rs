//! `gfxas mc`: llvm-mc's command line.

mod bytes;
mod flags;
mod syntax;

use std::ffi::OsString;
use std::mem::ManuallyDrop;
use std::path::Path;

use gfxas::{Diagnostic, Source};
use gfxas_asm::Product;

use super::files;
use super::report::{self, Failure, Outcome};
pub use flags::ABOUT;
use flags::{Flags, Task};

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Args {
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    pub words: Vec<OsString>,
}

pub fn run(words: Vec<OsString>) -> Outcome {
    // llvm-mc has one status for every failure, a wrong command line included.
    let flags = Flags::read(words)?;
    let answer = match flags.task {
        Task::ShowHelp => Flags::help(),
        Task::ShowVersion => format!("gfxas mc {}\n", env!("CARGO_PKG_VERSION")),
        Task::Translate if flags.asks_for_processors() => {
            gfxas::Processor::all().iter().flat_map(|processor| [processor.name, "\n"]).collect()
        }
        Task::Translate => return translate(&flags),
    };
    files::write(Path::new("-"), answer.as_bytes())
}

fn translate(flags: &Flags) -> Outcome {
    let options = flags.options()?;
    // The process ends next, and freeing these would only delay that.
    let contents = ManuallyDrop::new(files::open(&flags.input)?);
    let source = Source::decode(files::input_name(&flags.input), &contents);
    if let Some(target) = options.target.filter(|_| flags.disassemble) {
        let listing = bytes::disassemble(&source, &target, flags, &options.limits);
        let text = if options.product == Product::Nothing { "" } else { &listing.text };
        return conclude(&flags.output, text, &listing.diagnostics, listing.failed);
    }
    let assembly = ManuallyDrop::new(gfxas_asm::assemble(&source, &options, &files::load));
    if !assembly.printed.is_empty() {
        files::write_text(Path::new("-"), &assembly.printed)?;
    }
    match &assembly.object {
        Some(object) => {
            report::show(&assembly.diagnostics);
            files::write(&flags.output, &object.to_bytes_within(flags.max_output_size)?)
        }
        None => {
            conclude(&flags.output, &assembly.listing, &assembly.diagnostics, assembly.failed())
        }
    }
}

/// Sound lines reach standard output even when others fail; a file is written only on success.
fn conclude(output: &Path, text: &str, diagnostics: &[Diagnostic], failed: bool) -> Outcome {
    report::show(diagnostics);
    if !failed || output == "-" {
        files::write_text(output, text)?;
    }
    if failed { Err(Failure::Input(Vec::new())) } else { Ok(()) }
}
