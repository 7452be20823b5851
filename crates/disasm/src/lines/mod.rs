//! The line of source for each template of an instruction, worked out once.
//!
//! A line counts only if it assembles back to the same words. It has holes for the numbers of vector
//! registers, which the other instructions of its template fill with their own.

mod buffer;
mod proof;
pub mod unused_bits;

use std::ops::Range;

use gfxas_isa::{Encoder, Hole, Instruction, Isa, Number, Traits, UnusedBits};

pub use buffer::LineBuffer;
pub use proof::{Fidelity, LiteralField, reads_as_symbol};

use crate::dialect::InstructionDialect;
use crate::interner::{Decoded, InstructionId};

pub const INDENT: &str = "  ";
/// No vector register has a higher number.
const LAST_REGISTER: usize = 255;

/// The words of code from an instruction's start on.
pub type Code<'a> = &'a [[u8; 4]];

/// The instructions that hold an address, or start to build one.
const USES_ADDRESSES: Traits = Traits::JUMP
    .with(Traits::BRANCH)
    .with(Traits::CALL)
    .with(Traits::READS_PC)
    .with(Traits::INDIRECT_JUMP);

/// What is known of one template. It is small, since every occurrence reads one.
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
    gap_count: u8,
    length: u16,
    /// Where its text and its gaps start, among those of all lines.
    start: u32,
    first_gap: u32,
}

impl Line {
    #[inline]
    pub fn size(&self) -> u64 {
        self.size.into()
    }

    pub fn has_holes(&self) -> bool {
        self.gap_count > 0
    }

    #[inline]
    fn range(&self) -> Range<usize> {
        self.start as usize..self.start as usize + usize::from(self.length)
    }
}

/// A hole, by its distance from the one before it.
#[derive(Debug, Clone, Copy)]
struct Gap {
    /// The bytes of text before it, and those that the first instruction had in it.
    before: u8,
    digits: u8,
    number: Number,
}

/// The lines for one dialect and wave size.
#[derive(Debug)]
pub struct InstructionLines {
    pub dialect: InstructionDialect,
    pub isa: Isa,
    /// The first instruction of each template.
    decoded: Vec<Decoded>,
    lines: Vec<Line>,
    text: String,
    gaps: Vec<Gap>,
}

/// Adds to some lines.
pub struct LineWriter {
    table: InstructionLines,
    encoder: Box<Encoder>,
    holes: Vec<Hole>,
}

impl LineWriter {
    pub fn new(dialect: InstructionDialect, isa: Isa) -> Self {
        let (decoded, lines, text, gaps) = Default::default();
        Self::of(InstructionLines { dialect, isa, decoded, lines, text, gaps })
    }

    fn of(table: InstructionLines) -> Self {
        Self { encoder: Box::new(Encoder::new(table.isa)), table, holes: Vec::new() }
    }

    #[inline]
    pub fn lines(&self) -> &InstructionLines {
        &self.table
    }

    pub fn add(&mut self, decoded: Decoded) -> InstructionId {
        let line = self.write(&decoded, &UnusedBits::default());
        self.table.lines.push(line);
        self.table.decoded.push(decoded);
        InstructionId(self.table.lines.len() as u32 - 1)
    }

    fn write(&mut self, decoded: &Decoded, unused: &UnusedBits) -> Line {
        let InstructionLines { text, gaps, .. } = &mut self.table;
        let (start, first_gap, words) = (text.len(), gaps.len(), decoded.words());
        *text += INDENT;
        let (fidelity, registers) =
            proof::spell(&mut self.encoder, decoded, unused, text, &mut self.holes);
        let is_padding =
            words == [0] || matches!(&text[start + INDENT.len()..], "s_nop 0" | "s_code_end");
        text.push('\n');
        let mut end = start;
        gaps.extend(self.holes.drain(..).map(|Hole { digits, number }| {
            let before = digits.start - std::mem::replace(&mut end, digits.end);
            Gap { before: before as u8, digits: digits.len() as u8, number }
        }));
        Line {
            fidelity,
            uses_addresses: decoded.instruction().is_some_and(|it| it.traits().has(USES_ADDRESSES)),
            is_padding,
            sgprs: registers.sgprs as u8,
            size: 4 * words.len() as u8,
            gap_count: (gaps.len() - first_gap) as u8,
            length: (text.len() - start) as u16,
            start: start as u32,
            first_gap: first_gap as u32,
        }
    }

    pub fn finish(mut self) -> InstructionLines {
        self.table.text.extend([' '; buffer::FIXED_COPY]);
        self.table
    }
}

impl std::ops::Index<InstructionId> for InstructionLines {
    type Output = Line;

    #[inline]
    fn index(&self, id: InstructionId) -> &Line {
        &self.lines[id.index()]
    }
}

impl InstructionLines {
    /// An instruction of a template. Its vector registers may be those of another occurrence.
    pub fn instruction(&self, id: InstructionId) -> Option<&Instruction> {
        self.decoded[id.index()].instruction()
    }

    /// The instruction of a template that `code` starts with.
    pub fn instruction_in(&self, id: InstructionId, code: Code) -> Option<Instruction> {
        self.instruction(id).map(|it| it.with_numbers(code))
    }

    fn all(&self) -> impl Iterator<Item = (&Decoded, &Line)> {
        self.decoded.iter().zip(&self.lines)
    }

    #[inline]
    fn gaps_of(&self, line: &Line) -> &[Gap] {
        &self.gaps[line.first_gap as usize..][..line.gap_count.into()]
    }

    /// Whether the instruction that `code` starts with names only registers that exist.
    pub fn is_in_range(&self, id: InstructionId, code: Code) -> bool {
        self.gaps_of(&self[id]).iter().all(|gap| gap.number.in_code(code) <= LAST_REGISTER)
    }

    /// Whether another instruction of the same template as this one may not be in range.
    pub fn may_leave_range(&self, id: InstructionId, code: Code) -> bool {
        self.gaps_of(&self[id]).iter().any(|gap| gap.number.highest_like(code) > LAST_REGISTER)
    }

    /// Whether another instruction set has a better line for any of these instructions.
    pub fn reads_better_in(&self, other: &Isa) -> bool {
        let mut writer = None;
        let is_better = |(decoded, line): (&Decoded, &Line)| {
            let bytes: Vec<_> =
                decoded.words().iter().copied().flat_map(u32::to_le_bytes).collect();
            other.decode_lenient(&bytes).map(Decoded::Known).is_some_and(|again| {
                let writer = writer.get_or_insert_with(|| LineWriter::new(self.dialect, *other));
                writer.write(&again, &UnusedBits::default()).fidelity < line.fidelity
            })
        };
        self.all().filter(|(_, line)| line.fidelity != Fidelity::Exact).any(is_better)
    }

    /// Writes the lines again that `.gfxas_unused_bits` directives bear on.
    pub fn respelt(mut self, unused: &UnusedBits) -> Self {
        let all = std::mem::take(&mut self.decoded);
        let mut writer = LineWriter::of(self);
        for (index, decoded) in all.iter().enumerate() {
            if decoded.instruction().is_some_and(|it| unused.names(it)) {
                writer.table.lines[index] = writer.write(decoded, unused);
            }
        }
        Self { decoded: all, ..writer.finish() }
    }

    /// The whole line of a template that has no hole, with its indent and its line end.
    #[inline]
    pub fn fixed_text(&self, id: InstructionId) -> Option<&str> {
        Some(&self[id]).filter(|line| !line.has_holes()).map(|line| &self.text[line.range()])
    }

    /// The line of the instruction that `code` starts with, without its indent and its line end.
    pub fn bare_text(&self, id: InstructionId, code: Code) -> String {
        let mut text = String::with_capacity(usize::from(self[id].length) + 8);
        self.push_text(id, code, &mut text);
        text.pop();
        text.drain(..INDENT.len());
        text
    }

    /// Appends the whole line of the instruction that `code` starts with.
    pub fn push_text(&self, id: InstructionId, code: Code, out: &mut String) {
        let mut rest = &self.text[self[id].range()];
        for gap in self.gaps_of(&self[id]) {
            let (before, after) = rest.split_at(gap.before.into());
            out.extend([before, buffer::digits_of(gap.number.in_code(code))]);
            rest = &after[gap.digits.into()..];
        }
        out.push_str(rest);
    }

    /// Where an instruction's literal is, if an expression with a label can stand for it.
    pub fn takes_label(&self, id: InstructionId) -> Option<LiteralField> {
        let instruction = self.instruction(id).filter(|_| self[id].fidelity == Fidelity::Exact)?;
        proof::literal_field(&self.isa, instruction)
    }
}
