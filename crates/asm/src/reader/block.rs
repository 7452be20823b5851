//! Takes the lines up to a closing directive out of the input, without assembling them.

use super::Reader;
use crate::cursor::Cursor;
use crate::error::Error;
use crate::session::events::NameKind;
use crate::session::{Site, Span, Trace};

/// The lines between a directive and the one that ends it.
#[derive(Debug)]
pub struct Block {
    /// The lines, each with a line feed.
    pub text: String,
    /// For each line, its offset in `text` and its offset in the file.
    pub lines: Vec<(usize, u32)>,
    /// The opening directive.
    pub site: Site,
    /// The offset of the closing directive's line in the file.
    end: u32,
    pub trace: Trace,
}

impl Block {
    /// The place of an offset of the text, and the offset at which its line starts.
    pub fn site_of(&self, offset: usize) -> (Site, usize) {
        let before = &self.lines[..self.lines.partition_point(|line| line.0 <= offset)];
        let last = before.last().copied().filter(|_| offset < self.text.len());
        let (start, line_start) = last.unwrap_or((self.text.len(), self.end));
        let column = offset.saturating_sub(start) as u32;
        (Site { line_start, column, ..self.site }, start)
    }

    /// The lines in their file.
    pub fn span(&self) -> Span {
        let start = self.lines.first().map_or(self.end, |line| line.1);
        Span { file: self.site.file, start, end: self.end }
    }
}

impl Reader<'_, '_> {
    /// Collects statements up to one of the directives `ends`. Each of `starts` inside the block
    /// needs an end of its own.
    pub(super) fn statements_until(
        &mut self,
        starts: &[&str],
        ends: &[&str],
        heading: &Cursor,
    ) -> Result<Block, Error> {
        let mut depth = 0usize;
        let block = self.collect(false, |word| {
            let is_word = |name: &&str| name.eq_ignore_ascii_case(word);
            depth += usize::from(starts.iter().any(is_word));
            ends.iter().any(is_word) && depth.checked_sub(1).map(|outer| depth = outer).is_none()
        });
        block.ok_or_else(|| no_end(ends[0], heading))
    }

    /// Collects lines with their comments, up to the directive `end`.
    pub fn text_until(&mut self, end: &str, heading: &Cursor) -> Result<Block, Error> {
        heading.expect_end()?;
        self.scope.session.sources.keep_calls();
        let block = self.collect(true, |word| word == end);
        block.ok_or_else(|| self.scope.session.stop_unless_recovering(no_end(end, heading)))
    }

    /// Collects lines up to the first whose directive `is_end` picks. `None` if there is none.
    fn collect(
        &mut self,
        keeps_comments: bool,
        mut is_end: impl FnMut(&str) -> bool,
    ) -> Option<Block> {
        let session = &mut *self.scope.session;
        let (mut text, mut lines, mut trace) = (String::new(), Vec::new(), Trace::default());
        loop {
            let start = text.len();
            let line_start =
                self.input.copy_line(keeps_comments, &mut text, &mut trace, session)?;
            let mut cursor = Cursor::within(&text[start..], 0);
            let at = cursor.at;
            if cursor.peek() == b'.'
                && let Some(word) = cursor.word()
                && is_end(word)
            {
                let site = session.passing_site(0);
                if let Some(recorder) = &mut session.recorder {
                    let at = start + at..start + at + word.len();
                    recorder.in_text(&trace, at, |it| {
                        it.note_word(NameKind::Directive, word, 0..word.len())
                    });
                }
                let code = crate::comments::comment_start(cursor.text.as_bytes());
                if let Err(error) = (Cursor { text: &cursor.text[..code], ..cursor }).expect_end() {
                    session.report_error_at(
                        Site { line_start, column: cursor.at as u32, ..site },
                        error,
                    );
                }
                text.truncate(start);
                return Some(Block { text, lines, site, end: line_start, trace });
            }
            if !keeps_comments {
                text.truncate(start + text[start..].trim_ascii_end().len());
            }
            text.push('\n');
            lines.push((start, line_start));
        }
    }
}

fn no_end(end: &str, heading: &Cursor) -> Error {
    Error::new(heading.first_word(), format!("this block has no `{end}`"))
}
