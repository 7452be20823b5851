//! A file that is open in the editor.

use lsp_types::{Position, Range, Uri};

use crate::text::{offset_in_line, split_lines};

pub struct Document {
    pub uri: Uri,
    pub version: i32,
    /// Grows with each change to any document. An editor may reuse a version after reopening.
    pub revision: u64,
    /// Each with its line end, but for the last. A change to one line leaves the others in place,
    /// which counts when an editor sends thousands of changes at once.
    lines: Vec<String>,
}

impl Document {
    pub fn new(uri: Uri, version: i32, revision: u64, text: &str) -> Self {
        Self { uri, version, revision, lines: split_lines(text) }
    }

    pub fn text(&self) -> String {
        self.lines.concat()
    }

    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().map(String::as_str)
    }

    /// Replaces a range or, without one, the whole text.
    pub fn replace(&mut self, range: Option<Range>, text: &str) {
        let Some(Range { start, end }) = range else {
            self.lines = split_lines(text);
            return;
        };
        let ((first, from), (last, to)) = (self.find(start.min(end)), self.find(start.max(end)));
        let joined = [&self.lines[first][..from], text, &self.lines[last][to..]].concat();
        let mut lines = split_lines(&joined);
        if last + 1 < self.lines.len() {
            lines.pop();
        }
        self.lines.splice(first..=last, lines);
    }

    /// The line of a position, and the offset in it.
    fn find(&self, position: Position) -> (usize, usize) {
        let (line, last) = (position.line as usize, self.lines.len() - 1);
        match self.lines.get(line) {
            Some(text) => (line, offset_in_line(text, position.character)),
            None => (last, self.lines[last].len()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_join_and_split_lines() {
        let mut document =
            Document::new("file:///k.s".parse().unwrap(), 0, 0, "a\r\n\u{1d465}b\nc");
        let changes = [
            ((1, 2), (1, 3), "x\ny", "a\r\n\u{1d465}x\ny\nc"),
            ((0, 7), (2, 0), "", "ay\nc"),
            ((9, 0), (9, 0), "\n", "ay\nc\n"),
            ((2, 0), (0, 1), "z", "az"),
        ];
        for (start, end, text, expected) in changes {
            let [start, end] = [start, end].map(|(line, at)| Position::new(line, at));
            document.replace(Some(Range { start, end }), text);
            assert_eq!(document.lines, split_lines(expected));
        }
    }
}
