//! The register files that names can be in: their sizes, alignment and spelling.

use std::ops::Range;

use gfxas_isa::File;
use gfxas_target::Target;

use crate::machine::platform::has_agprs;

/// A file whose registers can have names.
pub struct RegisterFile {
    pub file: File,
    pub noun: &'static str,
    /// What the number of one of its registers follows. The usual spelling is first.
    pub prefixes: &'static [&'static str],
}

pub const FILES: [RegisterFile; 3] = [
    RegisterFile { file: File::Vgpr, noun: "VGPR", prefixes: &["v"] },
    RegisterFile { file: File::Sgpr, noun: "SGPR", prefixes: &["s"] },
    RegisterFile { file: File::Agpr, noun: "AGPR", prefixes: &["a", "acc"] },
];
/// The most registers of one file that an operand can reach.
pub const FILE_SIZE: u16 = 256;
pub const WIDEST_OPERAND: u16 = 32;

impl RegisterFile {
    pub fn size(&self, target: &Target) -> u16 {
        match self.file {
            File::Sgpr => target.addressable_sgprs() as u16,
            File::Agpr if !has_agprs(target) => 0,
            _ => FILE_SIZE,
        }
    }

    /// What the first of so many registers must be a multiple of, for an operand to take them.
    pub fn alignment(&self, count: u16, target: &Target) -> u16 {
        let needs_even = target.processor.has_unified_vgprs() || target.processor.is_gfx125x();
        let most = if self.file == File::Sgpr { 4 } else { 1 + u16::from(needs_even) };
        count.next_power_of_two().min(most)
    }

    pub fn spell(&self, registers: &Range<u16>) -> String {
        match (self.prefixes[0], registers.start, registers.len()) {
            (prefix, first, 1) => format!("{prefix}{first}"),
            (prefix, first, _) => format!("{prefix}[{first}:{}]", registers.end - 1),
        }
    }
}

/// Whether a word before `[` names a register file.
pub fn is_prefix(word: &[u8]) -> bool {
    matches!(word, b"v" | b"s" | b"a" | b"acc" | b"ttmp")
}
