//! The directives that are particular to AMD GPUs.

use gfxas_object::SymbolKind;
use gfxas_target::Abi;

use crate::assembler::Assembler;
use crate::directives::Table;
use crate::symbol::SymbolId;

pub const DIRECTIVES: Table = &[];

/// What these directives have said so far.
#[derive(Default)]
pub struct State {}

/// Called after each named label is defined.
#[inline]
pub fn label(asm: &mut Assembler, id: SymbolId) {
    if asm.symbols[id].kind == SymbolKind::HsaKernel {
        asm.restart_register_counts();
    }
}

/// Called after the last line, before layout.
pub fn finish(_asm: &mut Assembler) {}

/// Called after layout, when every value is final.
pub fn resolve(_asm: &mut Assembler) {}

/// The fields of the ELF header.
pub fn abi(asm: &Assembler) -> Abi {
    let (os, version) = (asm.options.triple.os(), asm.options.code_object_version);
    asm.target.map(|target| Abi::new(&target, os, version.unwrap_or_default())).unwrap_or_default()
}
