//! The source after expansion, with instructions as llvm-mc prints them.

use std::ops::Range;

use gfxas_isa::{Assembled, Instruction, Isa};

use crate::Product;
use crate::assembler::Assembler;
use crate::symbol::SymbolId;

/// The width that an instruction is padded to before its encoding, after a tab.
const INSTRUCTION_WIDTH: usize = 39;

/// Appends one line for an instruction, as llvm-mc prints it, with its bytes in a comment if asked.
pub fn list_instruction(isa: &Isa, instruction: &Instruction, encoding: bool, out: &mut String) {
    list(isa, instruction, None, encoding.then_some(0..0), out);
}

/// The bytes in the range of `encoding` wait for a value, and are shown as `A`.
fn list(
    isa: &Isa,
    instruction: &Instruction,
    symbolic: Option<&str>,
    encoding: Option<Range<usize>>,
    out: &mut String,
) {
    out.push('\t');
    let start = out.len();
    isa.print_as_llvm(instruction, symbolic, out);
    if let Some(waiting) = encoding {
        let padding = INSTRUCTION_WIDTH.saturating_sub(out.len() - start);
        out.extend(std::iter::repeat_n(' ', padding));
        out.push_str(" ; encoding: ");
        let listed = isa.encoding_as_llvm(instruction);
        let bytes = listed.words().iter().flat_map(|word| word.to_le_bytes());
        for (index, byte) in bytes.enumerate() {
            out.push(if index == 0 { '[' } else { ',' });
            if waiting.contains(&index) {
                out.push('A');
            } else {
                out.push_str("0x");
                out.extend(
                    [byte >> 4, byte & 15].map(|n| char::from(b"0123456789abcdef"[n as usize])),
                );
            }
        }
        out.push(']');
    }
    out.push('\n');
}

impl Assembler<'_, '_> {
    #[inline]
    pub fn list_statement(&mut self, text: &str) {
        if let Some(listing) = &mut self.listing {
            listing.extend(["\t", text.trim_ascii_end(), "\n"]);
        }
    }

    #[inline]
    pub fn list_label(&mut self, id: SymbolId) {
        if let Some(mut listing) = self.listing.take() {
            self.print_symbol(id, &mut listing);
            self.listing = Some(listing + ":\n");
        }
    }

    pub fn list_assembled(&mut self, isa: &Isa, assembled: &Assembled) {
        let (mut symbolic, mut waiting) = (None, 0..0);
        if let Some(fixup) = &assembled.fixup {
            self.print_expression(fixup.value, symbolic.insert(String::new()));
            let width = self.field_of(fixup).width();
            waiting = fixup.offset.into()..(fixup.offset + width).into();
        }
        let encoding = (self.options.product == Product::ListingWithEncodings).then_some(waiting);
        if let Some(listing) = &mut self.listing {
            list(isa, &assembled.instruction, symbolic.as_deref(), encoding, listing);
        }
    }
}
