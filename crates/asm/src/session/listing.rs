//! The source after expansion, with instructions as llvm-mc prints them.

use std::ops::Range;

use gfxas_isa::{Instruction, Isa};

use crate::Product;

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

/// The listing so far, if one was asked for.
#[derive(Default)]
pub struct Listing {
    pub text: Option<String>,
    has_encodings: bool,
}

impl Listing {
    pub fn new(product: Product) -> Self {
        let has_encodings = product == Product::ListingWithEncodings;
        Self {
            text: (has_encodings || product == Product::Listing).then(String::new),
            has_encodings,
        }
    }

    #[inline]
    pub fn is_on(&self) -> bool {
        self.text.is_some()
    }

    #[inline]
    pub fn add_statement(&mut self, statement: &str) {
        if let Some(text) = &mut self.text {
            text.extend(["\t", statement.trim_ascii_end(), "\n"]);
        }
    }

    /// Adds an instruction. One that waits for a value comes with the text of that value, and the
    /// bytes that it will fill.
    pub fn add_instruction(
        &mut self,
        isa: &Isa,
        instruction: &Instruction,
        waiting: Option<(String, Range<usize>)>,
    ) {
        let (symbolic, bytes) = waiting.unzip();
        let encoding = self.has_encodings.then(|| bytes.unwrap_or_default());
        if let Some(text) = &mut self.text {
            list(isa, instruction, symbolic.as_deref(), encoding, text);
        }
    }
}
