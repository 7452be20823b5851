//! Prints instructions.

use super::data::References;
use super::expression::push_place;
use super::symbol::Marks;
use super::{SourcePrinter, put};
use crate::layout::Piece;
use crate::lines::{Code, Fidelity, INDENT, InstructionLines, LineBuffer};
use crate::reference::{Reference, ReferenceForm, Referent};
use crate::scan::Occurrence;
use gfxas_object::image::Spot;

/// Padding of at least this many words is printed as a repeat.
const LONG_RUN: usize = 8;
/// Where a listing's comments start.
const LISTING_COLUMN: usize = 64;
const NOP_LINE: &str = "s_nop 0\n";

impl SourcePrinter<'_> {
    pub(super) fn code(&mut self, index: usize, marks: &mut Marks) {
        let (piece, scan) = (&self.plan.layout.pieces[index], &self.plan.scans[index]);
        let (lines, mut references) = (&self.plan.tables[scan.table], &scan.references[..]);
        let end_of = |occurrence: &Occurrence| occurrence.offset() + lines[occurrence.id].size();
        let first = scan.occurrences.first().map_or(piece.end(), |occurrence| occurrence.offset());
        self.data(piece.start, first, marks, &mut references);

        let mut occurrences =
            &scan.occurrences[..scan.occurrences.len() - self.alignment_nops(index, lines, marks)];
        while let Some(&occurrence) = occurrences.first() {
            // Up to the next label or reference, lines come straight from the table.
            let next_mark = marks.first().map_or(u64::MAX, |mark| mark.0.offset);
            let next_event =
                references.first().map_or(next_mark, |reference| reference.at.min(next_mark));
            let plain = self.plain(piece, occurrences, next_event, lines);
            if plain > 0 {
                occurrences = &occurrences[plain..];
            } else {
                self.marks(marks, occurrence.offset(), lines[occurrence.id].size());
                occurrences = &occurrences
                    [usize::from(self.referring(piece, occurrence, lines, &mut references))..];
            }
        }
        let last = scan.occurrences.last().map_or(piece.end(), end_of);
        self.data(piece.start.at(last), piece.end(), marks, &mut references);
    }

    /// How many instructions at the end of a piece the next piece's `.p2align` gives.
    fn alignment_nops(&self, index: usize, lines: &InstructionLines, marks: Marks) -> usize {
        let (layout, scan) = (&self.plan.layout, &self.plan.scans[index]);
        let piece = &layout.pieces[index];
        let Some(next) =
            layout.pieces.get(index + 1).filter(|_| layout.symbols_ending_with(piece).is_empty())
        else {
            return 0;
        };
        let named =
            marks.last().map(|mark| mark.0.offset).max(scan.references.last().map(|it| it.at));
        let is_spare = |occurrence: &&Occurrence| {
            lines.fixed_text(occurrence.id).is_some_and(|text| text[INDENT.len()..] == *NOP_LINE)
                && Some(occurrence.offset()) > named
                && piece.end() - occurrence.offset() < next.align
                && piece.end() % 4 == 0
        };
        scan.occurrences.iter().rev().take_while(is_spare).count()
    }

    /// Prints some instructions that end by an offset, and says how many those were.
    fn plain(
        &mut self,
        piece: &Piece,
        all: &[Occurrence],
        until: u64,
        lines: &InstructionLines,
    ) -> usize {
        let ends_in_time = |it: &&Occurrence| it.offset() + lines[it.id].size() <= until;
        let Some(&first) = all.first().filter(ends_in_time) else { return 0 };
        let words = piece.section_words(&self.plan.image);
        if lines[first.id].is_padding || self.plan.options.listing {
            let is_same = |it: &&Occurrence| it.id == first.id && ends_in_time(it);
            let run =
                if lines[first.id].is_padding { all.iter().take_while(is_same).count() } else { 1 };
            self.repeated(piece, first, run, lines);
            return run;
        }
        let count = fill(self.buffer, all, until, lines, words);
        self.buffer.move_to(self.out);
        count
    }

    /// Prints a run of one instruction.
    #[inline(never)]
    fn repeated(&mut self, piece: &Piece, first: Occurrence, run: usize, lines: &InstructionLines) {
        let (line, size) = (&lines[first.id], lines[first.id].size());
        let (at, code) =
            (piece.start.at(first.offset()), first.code(piece.section_words(&self.plan.image)));
        let is_zeros = line.is_padding && code[0] == [0; 4];
        if is_zeros && (run >= LONG_RUN || line.fidelity == Fidelity::Words) {
            put!(self.out, ".zero {}", run as u64 * size);
        } else if run >= LONG_RUN {
            put!(self.out, ".rept {run}");
            lines.push_text(first.id, code, self.out);
            self.encoding(at, size);
            put!(self.out, ".endr");
        } else {
            for offset in (at.offset..).step_by(size as usize).take(run) {
                lines.push_text(first.id, code, self.out);
                self.encoding(at.at(offset), size);
            }
        }
    }

    /// Prints an instruction if it has references, and says whether it did.
    fn referring(
        &mut self,
        piece: &Piece,
        occurrence: Occurrence,
        lines: &InstructionLines,
        references: &mut References,
    ) -> bool {
        let (line, at) = (&lines[occurrence.id], piece.start.at(occurrence.offset()));
        let own = self.relocations(references, at, line.size());
        let code = occurrence.code(piece.section_words(&self.plan.image));
        let operand = own.iter().find(|reference| reference.form.is_operand());
        match operand.zip(lines.instruction(occurrence.id)) {
            // Nearly all references are branches, whose line only needs a new last word.
            Some((
                &Reference {
                    form: ReferenceForm::Branch,
                    referent: Referent::Place(place),
                    bias: 0,
                    ..
                },
                _,
            )) => {
                lines.push_text(occurrence.id, code, self.out);
                self.out.truncate(self.out.trim_end_matches(|c| c != ' ').len());
                push_place(self.plan, place, self.out);
                self.out.push('\n');
            }
            Some((reference, instruction)) => {
                let operand = self.expression(at, reference);
                self.out.push_str(INDENT);
                lines.isa.print(&instruction.with_numbers(code), Some(&operand), self.out);
                self.out.push('\n');
            }
            None if own.is_empty() => return false,
            None => lines.push_text(occurrence.id, code, self.out),
        }
        self.encoding(at, line.size());
        self.remarks(own);
        true
    }

    /// In a listing, adds an instruction's address and words to the line just printed.
    #[inline]
    fn encoding(&mut self, at: Spot, size: u64) {
        if self.plan.options.listing {
            self.append_encoding(at, size);
        }
    }

    #[inline(never)]
    fn append_encoding(&mut self, at: Spot, size: u64) {
        self.out.pop();
        let width = self.out.bytes().rev().take_while(|&byte| byte != b'\n').count();
        self.out.extend(std::iter::repeat_n(' ', LISTING_COLUMN.saturating_sub(width)));
        self.out.push_str(" // ");
        push_hex(self.out, self.plan.image.address(at), 8);
        self.out.push(':');
        for word in self.plan.image.bytes_from(at)[..size as usize].as_chunks().0 {
            self.out.push(' ');
            push_hex(self.out, u32::from_le_bytes(*word).into(), 8);
        }
        self.out.push('\n');
    }
}

/// Adds lines up to an offset or to padding, as far as the buffer has room, and says how many.
#[inline(never)]
fn fill(
    buffer: &mut LineBuffer,
    all: &[Occurrence],
    until: u64,
    lines: &InstructionLines,
    words: Code,
) -> usize {
    for (count, occurrence) in all.iter().enumerate() {
        let line = &lines[occurrence.id];
        if occurrence.offset() + line.size() > until || line.is_padding || buffer.is_full() {
            return count;
        }
        buffer.push(lines, line, occurrence.code(words));
    }
    all.len()
}

/// Appends at least `width` hexadecimal digits, much faster than `format!` does.
pub(super) fn push_hex(out: &mut String, value: u64, width: u32) {
    let digits = (value.checked_ilog2().unwrap_or(0) / 4 + 1).max(width);
    let digit = |place: u32| char::from(b"0123456789abcdef"[(value >> (4 * place) & 15) as usize]);
    out.extend((0..digits).rev().map(digit));
}
