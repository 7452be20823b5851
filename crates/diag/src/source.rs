//! Source text, and places in it.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

/// The most characters of a line that a location keeps on each side of its column.
const EXCERPT_REACH: usize = 160;

/// A named text. Lines are counted only when a diagnostic asks for one.
#[derive(Debug, Clone)]
pub struct Source<'a> {
    name: String,
    text: Cow<'a, str>,
    lossy: bool,
    line_starts: OnceLock<Vec<usize>>,
}

/// A place in a source, complete enough to show without the source.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The source's name.
    pub file: String,
    /// The line, from 1; 0 where the whole file is meant.
    pub line: usize,
    /// The column in characters, from 1; 0 where the whole file is meant.
    pub column: usize,
    /// The line's text, or the part of a very long line around the column.
    pub excerpt: String,
    /// The bytes of `excerpt` at fault.
    pub marked: Range<usize>,
}

impl Location {
    /// A whole file, as for a fault in a binary.
    pub fn file(name: impl Into<String>) -> Self {
        Self { file: name.into(), line: 0, column: 0, excerpt: String::new(), marked: 0..0 }
    }
}

impl<'a> Source<'a> {
    /// A source from text.
    pub fn new(name: impl Into<String>, text: impl Into<Cow<'a, str>>) -> Self {
        Self { name: name.into(), text: text.into(), lossy: false, line_starts: OnceLock::new() }
    }

    /// A source from a file's bytes: UTF-8, or UTF-16 after a byte-order mark.
    pub fn decode(name: impl Into<String>, bytes: &'a [u8]) -> Self {
        let (text, _, lossy) = encoding_rs::UTF_8.decode(bytes);
        Self { lossy, ..Self::new(name, text) }
    }

    /// The same source, no longer borrowing its text.
    pub fn into_owned(self) -> Source<'static> {
        Source { text: Cow::Owned(self.text.into_owned()), ..self }
    }

    /// The name that diagnostics show.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether bytes that are no valid text became U+FFFD. That is harmless in a comment only.
    pub fn is_lossy(&self) -> bool {
        self.lossy
    }

    /// The line, from 1, that holds a byte offset.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset)
    }

    /// The byte offset of a line, from 1; the end of the text for a line past the last.
    pub fn line_start(&self, line: usize) -> usize {
        self.line_starts().get(line.saturating_sub(1)).copied().unwrap_or(self.text.len())
    }

    /// Where a byte range starts. A range is cut at the end of its first line.
    pub fn locate(&self, range: Range<usize>) -> Location {
        let start = self.text.floor_char_boundary(range.start);
        let line = self.line_of(start);
        let before = &self.text[self.line_starts()[line - 1]..start];
        let after = self.text[start..].lines().next().unwrap_or("");
        let lead =
            &before[before.floor_char_boundary(before.len().saturating_sub(EXCERPT_REACH))..];
        let tail = &after[..after.floor_char_boundary(EXCERPT_REACH)];
        let width = tail.ceil_char_boundary(range.end.saturating_sub(start));
        Location {
            file: self.name.clone(),
            line,
            column: before.chars().count() + 1,
            excerpt: [lead, tail].concat(),
            marked: lead.len()..lead.len() + width,
        }
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let after_newlines = memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at + 1);
            std::iter::once(0).chain(after_newlines).collect()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Source;

    #[test]
    fn columns_count_characters() {
        let location = Source::new("k.s", "a\r\nö x y\r\n").locate(6..7);
        assert_eq!((location.line, location.column), (2, 3));
        assert_eq!(location.excerpt, "ö x y");
        assert_eq!(&location.excerpt[location.marked], "x");
    }

    #[test]
    fn a_range_past_the_end_is_the_end() {
        let location = Source::new("k.s", "ab").locate(7..9);
        assert_eq!((location.line, location.column, location.marked), (1, 3, 2..2));
    }

    #[test]
    fn a_byte_order_mark_selects_utf16() {
        assert_eq!(Source::decode("k.s", b"\xff\xfea\0b\0").text(), "ab");
    }
}
