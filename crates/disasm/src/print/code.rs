//! Prints instructions.

use super::data::References;
use super::symbol::Marks;
use super::{Printer, put};
use crate::glossary::{Glossary, INDENT, Spelling};
use crate::image::Spot;
use crate::layout::Piece;
use crate::scan::Step;

/// Padding of at least this many words is printed as a repeat.
const LONG_RUN: usize = 8;
/// Where a listing's comments start.
const LISTING_COLUMN: usize = 64;
const NOP_LINE: &str = "s_nop 0\n";

impl Printer<'_> {
    pub(super) fn code(&mut self, index: usize, marks: &mut Marks) {
        let (piece, scan) = (&self.plan.layout.pieces[index], &self.plan.scans[index]);
        let (glossary, mut references) =
            (&self.plan.glossaries[scan.glossary], &scan.references[..]);
        let end_of = |step: &Step| step.offset() + glossary[step.entry].size();
        let first = scan.steps.first().map_or(piece.end(), |step| step.offset());
        self.data(piece.start, first, marks, &mut references);

        let mut steps =
            &scan.steps[..scan.steps.len() - self.alignment_nops(index, glossary, marks)];
        while let Some(&step) = steps.first() {
            // Up to the next label or reference, lines come straight from the glossary.
            let next_mark = marks.first().map_or(u64::MAX, |mark| mark.0.offset);
            let next_event =
                references.first().map_or(next_mark, |reference| reference.at.min(next_mark));
            let plain = steps.iter().take_while(|step| step.offset() < next_event).count();
            let plain = plain
                - usize::from(steps[..plain].last().is_some_and(|last| end_of(last) > next_event));
            if plain > 0 {
                self.plain(piece, &steps[..plain], glossary);
                steps = &steps[plain..];
            } else {
                self.marks(marks, step.offset(), glossary[step.entry].size());
                steps =
                    &steps[usize::from(self.referring(piece, step, glossary, &mut references))..];
            }
        }
        let last = scan.steps.last().map_or(piece.end(), end_of);
        self.data(piece.start.at(last), piece.end(), marks, &mut references);
    }

    /// How many instructions at the end of a piece the next piece's `.p2align` gives.
    fn alignment_nops(&self, index: usize, glossary: &Glossary, marks: Marks) -> usize {
        let (layout, scan) = (&self.plan.layout, &self.plan.scans[index]);
        let piece = &layout.pieces[index];
        let Some(next) =
            layout.pieces.get(index + 1).filter(|_| layout.symbols_ending_with(piece).is_empty())
        else {
            return 0;
        };
        let named =
            marks.last().map(|mark| mark.0.offset).max(scan.references.last().map(|it| it.at));
        let is_spare = |step: &&Step| {
            glossary.line(step.entry)[INDENT.len()..] == *NOP_LINE
                && Some(step.offset()) > named
                && piece.end() - step.offset() < next.align
                && piece.end() % 4 == 0
        };
        scan.steps.iter().rev().take_while(is_spare).count()
    }

    fn plain(&mut self, piece: &Piece, mut steps: &[Step], glossary: &Glossary) {
        while let Some(&step) = steps.first() {
            let entry = &glossary[step.entry];
            let run = if entry.is_padding {
                steps.iter().take_while(|it| it.entry == step.entry).count()
            } else {
                1
            };
            let at = piece.start.at(step.offset());
            let is_zeros = entry.is_padding && self.plan.image.bytes_from(at).starts_with(&[0; 4]);
            if run < LONG_RUN && !(is_zeros && entry.spelling == Spelling::Words) {
                glossary.append_line(step.entry, self.out);
                self.encoding(at, entry.size());
                steps = &steps[1..];
                continue;
            }
            if is_zeros {
                put!(self.out, ".zero {}", run as u64 * entry.size());
            } else {
                put!(self.out, ".rept {run}");
                self.out.push_str(glossary.line(step.entry));
                self.encoding(at, entry.size());
                put!(self.out, ".endr");
            }
            steps = &steps[run..];
        }
    }

    /// Prints an instruction if it has references, and says whether it did.
    fn referring(
        &mut self,
        piece: &Piece,
        step: Step,
        glossary: &Glossary,
        references: &mut References,
    ) -> bool {
        let (entry, at) = (&glossary[step.entry], piece.start.at(step.offset()));
        let own = self.relocations(references, at, entry.size());
        match own
            .iter()
            .find(|reference| reference.form.is_operand())
            .zip(glossary.instruction(step.entry))
        {
            Some((reference, instruction)) => {
                let operand = self.expression(at, reference);
                self.out.push_str(INDENT);
                glossary.isa.print(&instruction, Some(&operand), self.out);
                self.out.push('\n');
            }
            None if own.is_empty() => return false,
            None => self.out.push_str(glossary.line(step.entry)),
        }
        self.encoding(at, entry.size());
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
