//! What the fuzz targets share.

use gfxas::{Limit, LinkOptions, Options};

/// The most bytes that an input may grow to. The usual limits would allow seconds for one input.
pub const SMALL: u64 = 1 << 18;

/// Options whose limits keep a run short.
pub fn assembly_options() -> Options {
    let mut options = Options::default();
    options.limits[Limit::Expansion] = SMALL;
    options.limits[Limit::Output] = SMALL;
    options.limits[Limit::Errors] = 3;
    options
}

/// Options whose limit keeps a run short.
pub fn link_options() -> LinkOptions {
    let mut options = LinkOptions::default();
    (options.allow_undefined, options.max_output_size) = (true, SMALL);
    options
}

/// Options whose limit keeps a run short.
pub fn spirv_options() -> gfxas::spirv::Options {
    let mut options = gfxas::spirv::Options::default();
    options.max_output = SMALL as usize;
    options
}

/// Text that reaches a terminal must not steer it.
#[track_caller]
pub fn assert_printable(shown: &impl ToString) {
    let text = shown.to_string();
    assert!(!text.contains(|c: char| c.is_control() && !"\n\t".contains(c)), "{text:?}");
}

/// Disassembles, summarizes and checks a file that claims to be a code object.
pub fn inspect(file: &[u8]) {
    match gfxas::disassemble(file) {
        Ok(source) => assert_printable(&source),
        Err(error) => assert_printable(&error),
    }
    for kernel in gfxas::disasm::summarize(file).iter().flat_map(|summary| &summary.kernels) {
        kernel.demangled_name();
    }
    if let Ok(report) = gfxas::check::binary("input", file, &Default::default()) {
        report.findings.iter().for_each(|finding| assert_printable(&finding.diagnostic));
    }
}
