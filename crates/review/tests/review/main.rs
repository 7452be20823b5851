//! Tests of `analyze` and `diff`, through the assembler.

mod analyze;
mod diff;

use gfxas_diag::Source;
use gfxas_object::{Object, link};

fn object(processor: &str, text: &str) -> Object<'static> {
    let options = gfxas_asm::Options::new(gfxas_target::Target::parse(processor).unwrap());
    let source = Source::new("k.s", text);
    let assembly = gfxas_asm::assemble(&source, &options, &gfxas_asm::no_files);
    assembly.object.unwrap_or_else(|| panic!("{:?}", assembly.diagnostics))
}

fn linked(processor: &str, text: &str) -> Vec<u8> {
    link::link(&[link::Input::new("k.s", &object(processor, text))], &Default::default()).unwrap()
}

/// A kernel with its descriptor.
fn kernel(name: &str, body: &str, vgprs: u32) -> String {
    format!(
        ".text\n.globl {name}\n.p2align 8\n.type {name},@function\n{name}:\n{body}\ns_endpgm\n\
         .rodata\n.p2align 6\n.amdhsa_kernel {name}\n.amdhsa_user_sgpr_kernarg_segment_ptr 1\n\
         .amdhsa_next_free_vgpr {vgprs}\n.amdhsa_next_free_sgpr 16\n.end_amdhsa_kernel\n"
    )
}
