//! Where each byte of an expanded text was written. Traces stay empty unless events are recorded.

use std::ops::Range;

use super::{FileId, Span};

/// From the offset `at` up to the next piece, a text is a copy of a file from `source` on.
#[derive(Debug, Clone, Copy)]
struct Piece {
    at: usize,
    /// `None` for text that no file holds, such as the digits of `\@`.
    source: Option<(FileId, u32)>,
}

impl Piece {
    /// Where a later offset of the text would come from, if this piece reached it.
    fn source_of(self, offset: usize) -> Option<(FileId, u32)> {
        self.source.map(|(file, start)| (file, start + (offset - self.at) as u32))
    }
}

#[derive(Debug, Clone, Default)]
pub struct Trace(Vec<Piece>);

impl Trace {
    /// Forgets the text from an offset on.
    pub fn truncate(&mut self, at: usize) {
        while self.0.pop_if(|piece| piece.at >= at).is_some() {}
    }

    /// Notes where the text from `at` on comes from.
    pub fn push(&mut self, at: usize, source: Option<(FileId, u32)>) {
        self.truncate(at);
        if self.0.last().is_none_or(|last| last.source_of(at) != source) {
            self.0.push(Piece { at, source });
        }
    }

    /// Notes that the text from `at` on is a copy of a range of the text that `other` traces.
    pub fn copy(&mut self, at: usize, other: &Self, range: Range<usize>) {
        for (part, source) in other.parts(range.clone()) {
            self.push(at + (part.start - range.start), source);
        }
    }

    /// The trace of a range of the text.
    pub fn slice(&self, range: Range<usize>) -> Self {
        let mut slice = Self::default();
        slice.copy(0, self, range);
        slice
    }

    /// Notes that `text`, at `at`, is what remains of `written` after some bytes were dropped.
    /// `written` starts at `start` in the text that `other` traces.
    pub fn copy_remains(
        &mut self,
        at: usize,
        text: &str,
        other: &Self,
        start: usize,
        written: &str,
    ) {
        let mut candidates = (start..).zip(written.bytes());
        for (at, byte) in (at..).zip(text.bytes()) {
            match candidates.find(|candidate| candidate.1 == byte) {
                Some((from, _)) => self.copy(at, other, from..from + 1),
                None => self.push(at, None),
            }
        }
    }

    /// The parts of a range that each come from one place.
    fn parts(
        &self,
        range: Range<usize>,
    ) -> impl Iterator<Item = (Range<usize>, Option<(FileId, u32)>)> {
        let first = self.0.partition_point(|piece| piece.at <= range.start).saturating_sub(1);
        (first..self.0.len()).map_while(move |index| {
            let piece = self.0[index];
            let end = self.0.get(index + 1).map_or(range.end, |next| next.at.min(range.end));
            let start = piece.at.max(range.start);
            (start < end).then(|| (start..end, piece.source_of(start)))
        })
    }

    /// Where a range was written, and whether that is all of it. A name that was put together from
    /// several pieces gets the span of the first that a file holds.
    pub fn span(&self, range: Range<usize>) -> Option<(Span, bool)> {
        self.parts(range.clone()).find_map(|(part, source)| {
            let (file, start) = source?;
            Some((Span { file, start, end: start + part.len() as u32 }, part == range))
        })
    }
}
