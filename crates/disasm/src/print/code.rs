//! Prints instructions.

use super::data::References;
use super::symbol::Marks;
use super::{SourcePrinter, put};
use crate::layout::Piece;
use crate::lines::{Fidelity, INDENT, InstructionLines};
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
            let plain = occurrences
                .iter()
                .take_while(|occurrence| occurrence.offset() < next_event)
                .count();
            let plain = plain
                - usize::from(
                    occurrences[..plain].last().is_some_and(|last| end_of(last) > next_event),
                );
            if plain > 0 {
                self.plain(piece, &occurrences[..plain], lines);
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
            lines.text(occurrence.id)[INDENT.len()..] == *NOP_LINE
                && Some(occurrence.offset()) > named
                && piece.end() - occurrence.offset() < next.align
                && piece.end() % 4 == 0
        };
        scan.occurrences.iter().rev().take_while(is_spare).count()
    }

    fn plain(&mut self, piece: &Piece, mut occurrences: &[Occurrence], lines: &InstructionLines) {
        while let Some(&occurrence) = occurrences.first() {
            let line = &lines[occurrence.id];
            let run = if line.is_padding {
                occurrences.iter().take_while(|it| it.id == occurrence.id).count()
            } else {
                1
            };
            let at = piece.start.at(occurrence.offset());
            let is_zeros = line.is_padding && self.plan.image.bytes_from(at).starts_with(&[0; 4]);
            if run < LONG_RUN && !(is_zeros && line.fidelity == Fidelity::Words) {
                lines.append(occurrence.id, self.out);
                self.encoding(at, line.size());
                occurrences = &occurrences[1..];
                continue;
            }
            if is_zeros {
                put!(self.out, ".zero {}", run as u64 * line.size());
            } else {
                put!(self.out, ".rept {run}");
                self.out.push_str(lines.text(occurrence.id));
                self.encoding(at, line.size());
                put!(self.out, ".endr");
            }
            occurrences = &occurrences[run..];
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
        match own
            .iter()
            .find(|reference| reference.form.is_operand())
            .zip(lines.instruction(occurrence.id))
        {
            Some((reference, instruction)) => {
                let operand = self.expression(at, reference);
                self.out.push_str(INDENT);
                lines.isa.print(instruction, Some(&operand), self.out);
                self.out.push('\n');
            }
            None if own.is_empty() => return false,
            None => self.out.push_str(lines.text(occurrence.id)),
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

/// Appends at least `width` hexadecimal digits, much faster than `format!` does.
pub(super) fn push_hex(out: &mut String, value: u64, width: u32) {
    let digits = (value.checked_ilog2().unwrap_or(0) / 4 + 1).max(width);
    let digit = |place: u32| char::from(b"0123456789abcdef"[(value >> (4 * place) & 15) as usize]);
    out.extend((0..digits).rev().map(digit));
}
