//! Source text, and places in it.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use crate::encoding::Encoding;

/// The most characters of a line that a location keeps on each side of its column.
const EXCERPT_REACH: usize = 160;

/// A named text. A line ends with LF, CRLF or CR, and lines are counted only when one is asked for.
#[derive(Debug, Clone)]
pub struct Source<'a> {
    name: String,
    text: Cow<'a, str>,
    lossy: bool,
    encoding: Encoding,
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
        let (name, text, encoding) = (name.into(), text.into(), Encoding::default());
        Self { name, text, lossy: false, encoding, line_starts: OnceLock::new() }
    }

    /// A source from a file's bytes: UTF-8, or UTF-16 after a byte-order mark.
    pub fn decode(name: impl Into<String>, bytes: &'a [u8]) -> Self {
        let (text, _, lossy) = encoding_rs::UTF_8.decode(bytes);
        Self { lossy, encoding: Encoding::of(bytes, &text, lossy), ..Self::new(name, text) }
    }

    /// The same source, no longer borrowing its text.
    pub fn into_owned(self) -> Source<'static> {
        Source { text: Cow::Owned(self.text.into_owned()), ..self }
    }

    /// The same source, without a copy of its text.
    #[doc(hidden)]
    pub fn borrowed(&self) -> Source<'_> {
        let encoding = self.encoding.clone();
        Source { lossy: self.lossy, encoding, ..Source::new(self.name(), self.text()) }
    }

    /// Where an offset of the text lies in the bytes that [`Self::decode`] was given.
    #[doc(hidden)]
    pub fn saved_offset(&self, offset: usize) -> usize {
        self.encoding.saved_offset(offset)
    }

    /// New text as the bytes that would stand for it in the saved file.
    #[doc(hidden)]
    pub fn encode(&self, text: &str) -> Vec<u8> {
        self.encoding.encode(text)
    }

    /// The text from an offset to the end of its line, without the line end.
    #[doc(hidden)]
    pub fn rest_of_line(&self, offset: usize) -> &str {
        let rest = &self.text[self.text.floor_char_boundary(offset)..];
        &rest[..memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len())]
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
        let after = self.rest_of_line(start);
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
            let bytes = self.text.as_bytes();
            let ends = memchr::memchr2_iter(b'\n', b'\r', bytes);
            let ends = ends.filter(|&at| !bytes[at..].starts_with(b"\r\n"));
            std::iter::once(0).chain(ends.map(|at| at + 1)).collect()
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
    fn offsets_and_new_text_fit_the_saved_file() {
        let files: [(&[u8], usize, &[u8]); 5] = [
            (b"\xc3\xb6\r\nx", 4, b"x"),
            (b"\xef\xbb\xbfax", 4, b"x"),
            (b"\xf6\xe2\x82 \xdfx", 5, b"x"),
            (b"\xff\xfe\xf6\0\x35\xd8\x65\xdca\0x\0", 10, b"x\0"),
            (b"\xfe\xff\0a\0x", 4, b"\0x"),
        ];
        for (bytes, offset, encoded) in files {
            let source = Source::decode("k.s", bytes);
            assert_eq!(source.saved_offset(source.text().find('x').unwrap()), offset);
            assert_eq!(source.saved_offset(source.text().len()), bytes.len());
            assert_eq!(source.encode("x"), encoded);
        }
    }

    #[test]
    fn a_byte_order_mark_selects_utf16() {
        assert_eq!(Source::decode("k.s", b"\xff\xfea\0b\0").text(), "ab");
    }
}
