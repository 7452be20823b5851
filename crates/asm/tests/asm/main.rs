//! Tests of the assembler through its public interface.

mod branches;
mod editing;
mod errors;
mod hostile;
mod kernels;
mod large;
mod names;
mod recorded;
mod sources;

use gfxas_asm::{Assembly, Options, assemble, no_files};
use gfxas_diag::Source;
use gfxas_target::Target;

fn options() -> Options {
    Options::new(Target::parse("gfx900").unwrap())
}

/// All that an assembly reports, as a terminal would show it.
fn report(assembly: &Assembly) -> String {
    assembly.diagnostics.iter().map(ToString::to_string).collect()
}

/// The bytes of `.text`, or else the report.
fn text_with(source: &str, options: &Options) -> Result<Vec<u8>, String> {
    let source = Source::new("k.s", source);
    let assembly = assemble(&source, options, &no_files);
    let text = assembly.object.as_ref().map(|object| object.sections[0].data.to_vec());
    text.ok_or_else(|| report(&assembly))
}

fn text(source: &str) -> Result<Vec<u8>, String> {
    text_with(source, &options())
}
