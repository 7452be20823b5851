//! Changes to the text of a file, in its own encoding, line ends and indentation.

use std::ops::Range;

use gfxas_diag::Source;
use serde::Serialize;

/// A change to a source: the bytes from `start` to `end` become `text`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Edit {
    /// The name of the source, or the path of an included file.
    pub file: String,
    /// The offset of the first byte in the file as it is saved.
    pub start: usize,
    /// The offset after the last byte. It equals `start` for an insertion.
    pub end: usize,
    /// The new text, with the file's own line ends.
    pub text: String,
    /// The same bytes as offsets into the decoded text, for editors.
    #[doc(hidden)]
    #[serde(skip)]
    pub in_text: Range<usize>,
    #[serde(skip)]
    encoded: Vec<u8>,
}

impl Edit {
    pub(super) fn replacing(source: &Source, range: Range<usize>, text: String) -> Self {
        let (start, end) = (source.saved_offset(range.start), source.saved_offset(range.end));
        let encoded = source.encode(&text);
        Self { file: source.name().into(), start, end, text, in_text: range, encoded }
    }

    /// Puts lines before the statement at an offset, and after any label on its line.
    pub(super) fn inserting(source: &Source, at: usize, lines: &[String]) -> Self {
        let before = &source.text()[source.line_start(source.line_of(at))..at];
        let indent: String = before.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
        let line_end = line_end(source.text(), at);
        let text = lines.iter().flat_map(|line| [line, line_end, &indent]).collect();
        Self::replacing(source, at..at, text)
    }

    /// Gives a modifier of the statement in a range a new value, or adds the modifier.
    pub(super) fn setting(source: &Source, statement: Range<usize>, name: &str, value: u8) -> Self {
        let (text, key) = (&source.text()[statement.clone()], format!("{name}:"));
        let Some((before, rest)) = text.split_once(&key) else {
            return Self::replacing(source, statement.end..statement.end, format!(" {key}{value}"));
        };
        let start = statement.start + before.len() + key.len();
        let old =
            rest.len() - rest.trim_start().trim_start_matches(|c: char| !c.is_whitespace()).len();
        Self::replacing(source, start..start + old, value.to_string())
    }
}

/// What ends the line at an offset or, for a last line without an end, the line before it.
fn line_end(text: &str, at: usize) -> &'static str {
    let breaks = ['\r', '\n'];
    let end = text[at..].find(breaks).map(|end| at + end).or_else(|| text.find(breaks));
    let rest = end.map_or("", |end| &text[end..]);
    ["\r\n", "\r"].into_iter().find(|it| rest.starts_with(it)).unwrap_or("\n")
}

/// `edits` are in order of offset. One that overlaps the one before is left for the next round.
pub(super) fn apply(contents: &[u8], edits: &[Edit]) -> Vec<u8> {
    let (mut edited, mut done) = (Vec::with_capacity(contents.len()), 0);
    for edit in edits {
        if let Some(kept) = contents.get(done..edit.start).filter(|_| edit.end <= contents.len()) {
            edited.extend_from_slice(kept);
            edited.extend_from_slice(&edit.encoded);
            done = edit.end;
        }
    }
    edited.extend_from_slice(&contents[done..]);
    edited
}
