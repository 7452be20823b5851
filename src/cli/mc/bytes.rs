//! `mc -disassemble`: bytes written as text, to instructions.

use gfxas::{Diagnostic, Limit, Limits, Source, Target};
use gfxas_isa::Isa;

use super::flags::Flags;

const WORD: usize = 4;

#[derive(Default)]
pub struct Listing {
    pub text: String,
    pub diagnostics: Vec<Diagnostic>,
    pub failed: bool,
}

struct Disassembler<'a> {
    source: &'a Source<'a>,
    isa: Isa,
    flags: &'a Flags,
    most_diagnostics: u64,
    /// The bytes that wait to be decoded, and where each was written.
    bytes: Vec<u8>,
    offsets: Vec<usize>,
    in_block: bool,
    listing: Listing,
}

pub fn disassemble(source: &Source, target: &Target, flags: &Flags, limits: &Limits) -> Listing {
    let mut disassembler = Disassembler {
        source,
        isa: Isa::new(target),
        flags,
        most_diagnostics: limits[Limit::Errors],
        bytes: Vec::new(),
        offsets: Vec::new(),
        in_block: false,
        listing: Listing::default(),
    };
    let mut at = 0;
    while at < source.text().len() {
        at += disassembler.token(at);
    }
    disassembler.decode();
    if disassembler.in_block {
        disassembler.fail(at, "a `[` has no `]`");
    }
    disassembler.listing
}

impl Disassembler<'_> {
    /// Acts on the token at an offset, and gives its length.
    fn token(&mut self, at: usize) -> usize {
        let rest = &self.source.text()[at..];
        let line_length = || rest.find('\n').unwrap_or(rest.len());
        match rest.as_bytes()[0] {
            b' ' | b'\t' | b'\r' | b'\n' | b',' => 1,
            b'#' => line_length(),
            bracket @ (b'[' | b']') => {
                self.decode();
                let opens = bracket == b'[';
                if std::mem::replace(&mut self.in_block, opens) == opens {
                    self.fail(at, if opens { "blocks do not nest" } else { "no `[` is open here" });
                }
                1
            }
            _ => match self.byte(rest) {
                Some((byte, length)) => {
                    self.bytes.push(byte);
                    self.offsets.push(at);
                    length
                }
                None => {
                    self.decode();
                    self.fail(at, "expected a byte, from 0 to 0xff");
                    line_length()
                }
            },
        }
    }

    /// The byte that `text` starts with, and its length there.
    fn byte(&self, text: &str) -> Option<(u8, usize)> {
        if self.flags.hex {
            return Some((u8::from_str_radix(text.get(..2)?, 16).ok()?, 2));
        }
        let length = text.bytes().take_while(u8::is_ascii_alphanumeric).count();
        Some((gfxas_asm::parse_integer(&text[..length])?.try_into().ok()?, length))
    }

    /// Lists the waiting bytes. A word that is no instruction ends a block, and fails the run.
    fn decode(&mut self) {
        let mut at = 0;
        while at < self.bytes.len() {
            if let Some((instruction, size)) = self.isa.decode_as_llvm(&self.bytes[at..]) {
                let (encoding, text) = (self.flags.show_encoding, &mut self.listing.text);
                gfxas_asm::list_instruction(&self.isa, &instruction, encoding, text);
                at += size;
                continue;
            }
            self.report(self.offsets[at], Diagnostic::warning("invalid instruction encoding"));
            self.listing.failed |= self.in_block;
            at = if self.in_block { self.bytes.len() } else { at + WORD };
        }
        self.bytes.clear();
        self.offsets.clear();
    }

    fn fail(&mut self, at: usize, message: &str) {
        self.listing.failed = true;
        self.report(at, Diagnostic::error(message));
    }

    fn report(&mut self, at: usize, diagnostic: Diagnostic) {
        if (self.listing.diagnostics.len() as u64) < self.most_diagnostics {
            self.listing.diagnostics.push(diagnostic.at(self.source.locate(at..at + 1)));
        }
    }
}
