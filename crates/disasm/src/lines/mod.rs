//! The line of source for each distinct instruction, worked out once.
//!
//! A line counts only if it assembles back to the same words. Compiled code repeats itself so much
//! that this proof costs less than printing every instruction afresh would.

mod proof;
pub mod unused_bits;

use std::ops::Range;

use gfxas_isa::{Instruction, Isa, Traits, UnusedBits};

pub use proof::{Fidelity, LiteralField, reads_as_symbol};

use crate::dialect::InstructionDialect;
use crate::interner::{Decoded, InstructionId};
use crate::threads::Threads;

/// The lines that one thread writes at a time.
const PAGE_SIZE: usize = 512;
const USUAL_LINE: usize = 44;
/// Nearly all lines are shorter.
const FIXED_COPY: usize = 64;
pub const INDENT: &str = "  ";

/// The instructions that hold an address, or start to build one.
const USES_ADDRESSES: Traits = Traits::JUMP
    .with(Traits::BRANCH)
    .with(Traits::CALL)
    .with(Traits::READS_PC)
    .with(Traits::INDIRECT_JUMP);

/// What is known of one distinct instruction. It is small, since every occurrence reads one.
#[derive(Debug)]
pub struct Line {
    pub fidelity: Fidelity,
    /// Whether it may hold an address, or start to build one.
    pub uses_addresses: bool,
    /// Whether it is a word that fills the space between functions.
    pub is_padding: bool,
    /// One more than the highest SGPR that it names.
    pub sgprs: u8,
    size: u8,
    /// Where it is in the text of its page.
    start: u32,
    length: u16,
}

impl Line {
    /// Appends the instruction's line to `text`.
    fn new(isa: &Isa, decoded: &Decoded, unused: &UnusedBits, text: &mut String) -> Self {
        let (start, words) = (text.len(), decoded.words());
        *text += INDENT;
        let (fidelity, registers) = proof::spell(isa, decoded, unused, text);
        let is_padding =
            words == [0] || matches!(&text[start + INDENT.len()..], "s_nop 0" | "s_code_end");
        text.push('\n');
        Self {
            fidelity,
            uses_addresses: decoded.instruction().is_some_and(|it| it.traits().has(USES_ADDRESSES)),
            is_padding,
            sgprs: registers.sgprs as u8,
            size: 4 * words.len() as u8,
            start: start as u32,
            length: (text.len() - start) as u16,
        }
    }

    pub fn size(&self) -> u64 {
        self.size.into()
    }

    /// Appends the line. A copy of a fixed size needs no call, and no branch that is hard to guess.
    #[inline]
    pub fn append(&self, page: &str, out: &mut String) {
        let range = self.range();
        match page.get(range.start..range.start + FIXED_COPY) {
            Some(more) if range.len() <= FIXED_COPY => {
                let end = out.len() + range.len();
                out.push_str(more);
                out.truncate(end);
            }
            _ => out.push_str(&page[range]),
        }
    }

    fn range(&self) -> Range<usize> {
        self.start as usize..self.start as usize + usize::from(self.length)
    }
}

/// The lines for one dialect and wave size.
#[derive(Debug)]
pub struct InstructionLines {
    pub dialect: InstructionDialect,
    pub isa: Isa,
    decoded: Vec<Decoded>,
    pages: Vec<Page>,
}

#[derive(Debug)]
struct Page {
    lines: Vec<Line>,
    text: String,
}

impl Page {
    fn new(isa: &Isa, decoded: &[Decoded]) -> Self {
        let (mut text, none) =
            (String::with_capacity(decoded.len() * USUAL_LINE), UnusedBits::default());
        let lines = decoded.iter().map(|it| Line::new(isa, it, &none, &mut text)).collect();
        Self { lines, text }
    }
}

impl std::ops::Index<InstructionId> for InstructionLines {
    type Output = Line;

    fn index(&self, id: InstructionId) -> &Line {
        self.with_page(id).0
    }
}

impl InstructionLines {
    pub fn new(
        dialect: InstructionDialect,
        isa: Isa,
        decoded: Vec<Decoded>,
        threads: Threads,
    ) -> Self {
        let pages = threads.map(decoded.chunks(PAGE_SIZE), |part| Page::new(&isa, part));
        Self { dialect, isa, decoded, pages }
    }

    pub fn instruction(&self, id: InstructionId) -> Option<&Instruction> {
        self.decoded[id.index()].instruction()
    }

    fn all(&self) -> impl Iterator<Item = (&Decoded, &Line)> {
        self.decoded.iter().zip(self.pages.iter().flat_map(|page| &page.lines))
    }

    /// Whether another instruction set has a better line for any of these instructions.
    pub fn reads_better_in(&self, other: &Isa) -> bool {
        let is_better = |(decoded, line): (&Decoded, &Line)| {
            let bytes: Vec<_> =
                decoded.words().iter().copied().flat_map(u32::to_le_bytes).collect();
            other.decode_lenient(&bytes).map(Decoded::Known).is_some_and(|again| {
                Line::new(other, &again, &UnusedBits::default(), &mut String::new()).fidelity
                    < line.fidelity
            })
        };
        self.all().filter(|(_, line)| line.fidelity != Fidelity::Exact).any(is_better)
    }

    /// Writes the lines again that `.gfxas_unused_bits` directives bear on.
    pub fn respell(&mut self, unused: &UnusedBits, threads: Threads) {
        let isa = &self.isa;
        threads.map(
            self.pages.iter_mut().zip(self.decoded.chunks(PAGE_SIZE)),
            |(page, decoded)| {
                for (line, decoded) in page.lines.iter_mut().zip(decoded) {
                    if decoded.instruction().is_some_and(|it| unused.names(it)) {
                        *line = Line::new(isa, decoded, unused, &mut page.text);
                    }
                }
            },
        );
    }

    /// An instruction's whole line, with its indent and its line end.
    #[inline]
    pub fn text(&self, id: InstructionId) -> &str {
        let (line, page) = self.with_page(id);
        &page[line.range()]
    }

    /// An instruction's line, without its indent and its line end.
    #[inline]
    pub fn bare_text(&self, id: InstructionId) -> &str {
        let text = self.text(id);
        &text[INDENT.len()..text.len() - 1]
    }

    /// An instruction's line, and the text that [`Line::append`] takes it from.
    #[inline]
    pub fn with_page(&self, id: InstructionId) -> (&Line, &str) {
        let page = &self.pages[id.index() / PAGE_SIZE];
        (&page.lines[id.index() % PAGE_SIZE], &page.text)
    }

    /// Where an instruction's literal is, if an expression with a label can stand for it.
    pub fn takes_label(&self, id: InstructionId) -> Option<LiteralField> {
        let instruction = self.instruction(id).filter(|_| self[id].fidelity == Fidelity::Exact)?;
        proof::literal_field(&self.isa, instruction)
    }
}
