//! Converts between byte offsets and the protocol's positions, which count UTF-16 units.

use std::ops::Range;

use gfxas_diag::Source;
use lsp_types::{Position, TextEdit};

pub struct Text {
    pub source: Source<'static>,
    /// For each character outside ASCII: the offset after it, and how many more bytes than UTF-16
    /// units the text has up to there.
    surplus: Vec<(usize, usize)>,
}

impl Text {
    pub fn new(source: Source<'static>) -> Self {
        let (mut surplus, mut total) = (Vec::new(), 0);
        if !source.text().is_ascii() {
            for (at, character) in source.text().char_indices().filter(|it| !it.1.is_ascii()) {
                total += character.len_utf8() - character.len_utf16();
                surplus.push((at + character.len_utf8(), total));
            }
        }
        Self { source, surplus }
    }

    pub fn as_str(&self) -> &str {
        self.source.text()
    }

    fn units_before(&self, offset: usize) -> usize {
        let before = &self.surplus[..self.surplus.partition_point(|it| it.0 <= offset)];
        offset - before.last().map_or(0, |it| it.1)
    }

    /// The bytes of the line that holds an offset, without the line's end.
    pub fn line_around(&self, offset: usize) -> Range<usize> {
        let start = self.source.line_start(self.source.line_of(offset));
        start..start + self.source.rest_of_line(start).len()
    }

    pub fn position(&self, offset: usize) -> Position {
        let line = self.source.line_of(offset);
        let character = self.units_before(offset) - self.units_before(self.source.line_start(line));
        Position::new(line as u32 - 1, character as u32)
    }

    pub fn range(&self, bytes: Range<usize>) -> lsp_types::Range {
        lsp_types::Range::new(self.position(bytes.start), self.position(bytes.end))
    }

    pub fn edit(&self, bytes: Range<usize>, new_text: impl Into<String>) -> TextEdit {
        TextEdit::new(self.range(bytes), new_text.into())
    }

    /// A position past the end of its line, or of the text, stands for that end.
    pub fn offset(&self, position: Position) -> usize {
        let start = self.source.line_start((position.line as usize).saturating_add(1));
        start + offset_in_line(self.source.rest_of_line(start), position.character)
    }
}

/// The offset in a line that lies a number of UTF-16 units from its start.
pub fn offset_in_line(line: &str, units: u32) -> usize {
    let (line, mut passed) = (line.trim_end_matches(['\r', '\n']), 0);
    let found = line.char_indices().find(|(_, character)| {
        passed += character.len_utf16();
        passed > units as usize
    });
    found.map_or(line.len(), |(offset, _)| offset)
}

/// Each line with its end. The last has none, and may be empty.
pub fn split_lines(text: &str) -> Vec<String> {
    let source = Source::new("", text);
    let line = |number| text[source.line_start(number)..source.line_start(number + 1)].to_owned();
    (1..=source.line_of(text.len())).map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_count_utf16_units_after_any_line_end() {
        let text = Text::new(Source::new("k.s", "é\r\n\u{1d465}a\rb"));
        for (offset, line, character) in [(2, 0, 1), (4, 1, 0), (8, 1, 2), (10, 2, 0), (11, 2, 1)] {
            assert_eq!(text.position(offset), Position::new(line, character));
            assert_eq!(text.offset(Position::new(line, character)), offset);
        }
        let stray = [(0, 9), (1, 1), (u32::MAX, u32::MAX)];
        assert_eq!(stray.map(|(line, at)| text.offset(Position::new(line, at))), [2, 4, 11]);
    }
}
