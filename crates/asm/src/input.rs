//! Reading files and expansions, one statement at a time.

use std::rc::Rc;
use std::sync::Arc;

use gfxas_diag::{Diagnostic, Source};
use gfxas_isa::Error;

use crate::ahead::{Ahead, look_ahead};
use crate::assembler::{Assembler, Flow};
use crate::comments::{split_line, without_block_comments};
use crate::cursor::Cursor;
use crate::macros::Body;
use crate::origin::{CallId, File, FileId, Site};

/// The text that is being read: a file, or one expansion of a body.
#[derive(Default)]
pub struct Frame {
    pub file: FileId,
    /// The line of the current statement in the file.
    pub line: u32,
    /// What led here.
    pub call: Option<CallId>,
    pub expansion: Option<Expansion>,
    /// The bytes from the start of the current line to the end of the text.
    pub remaining: usize,
}

/// A body with its arguments filled in. It has the same lines.
pub struct Expansion {
    pub text: Rc<String>,
    pub body: Rc<Body>,
}

/// The lines between a directive and the one that ends it, without comments.
pub struct Block {
    pub text: String,
    /// The start of the first line.
    pub start: Site,
}

impl<'s> Assembler<'s, '_> {
    /// Moves to the next line of the same file or expansion; false if there is none.
    #[inline]
    pub fn next_line(&mut self, cursor: &mut Cursor) -> bool {
        let input = cursor.unread;
        if input.is_empty() {
            return false;
        }
        let (length, next) = split_line(input.as_bytes());
        self.frame.line += 1;
        self.frame.remaining = input.len();
        *cursor = Cursor { unread: &input[next..], ..Cursor::within(&input[..length], 0) };
        true
    }

    /// Moves to the next line that is not empty or a comment; false if there is none.
    pub fn next_statement(&mut self, cursor: &mut Cursor) -> bool {
        while self.next_line(cursor) {
            if !cursor.at_end() && cursor.peek() != b'#' {
                return true;
            }
        }
        false
    }

    /// Collects lines up to one of the directives `ends`, and leaves the cursor after that word.
    ///
    /// Each of `starts` inside the block needs an end of its own. With no end at all, the error is
    /// reported here and the answer is `None`.
    pub fn block(&mut self, cursor: &mut Cursor, starts: &[&str], ends: &[&str]) -> Option<Block> {
        let opening = self.site(cursor.whole().start);
        let start = Site { line: opening.line + 1, column: 0, ..opening };
        let (mut text, mut depth) = (String::new(), 0usize);
        while self.next_line(cursor) {
            if cursor.peek() == b'.' {
                let word = cursor.word().unwrap_or_default();
                let is_word = |name: &&str| name.eq_ignore_ascii_case(word);
                if starts.iter().any(is_word) {
                    depth += 1;
                } else if ends.iter().any(is_word) {
                    let Some(outer) = depth.checked_sub(1) else {
                        return Some(Block { text, start });
                    };
                    depth = outer;
                }
            }
            text.push_str(cursor.text.trim_ascii_end());
            text.push('\n');
        }
        cursor.take_rest();
        self.report_at(opening, Diagnostic::error(format!("this block has no `{}`", ends[0])));
        None
    }

    /// Makes a source known, so that places in it can be shown.
    pub fn add_file(&mut self, source: Source<'s>, lossy: bool) -> FileId {
        let source = match memchr::memchr(b'\r', source.text().as_bytes()) {
            Some(_) => {
                Source::new(source.name(), source.text().replace("\r\n", "\n").replace('\r', "\n"))
            }
            None => source,
        };
        self.origins.add_file(Arc::new(File { source, lossy }))
    }

    pub fn read_file(&mut self, file: FileId, call: Option<CallId>) {
        let contents = Arc::clone(self.origins.file(file));
        match without_block_comments(contents.source.text()) {
            Ok(text) => {
                let frame = Frame { file, call, ..Frame::default() };
                look_ahead(&text, |ahead| self.read(&text, frame, ahead));
            }
            Err(start) => {
                let error = Diagnostic::error("this comment has no `*/`");
                self.add_diagnostic(error.at(contents.source.locate(start..start + 2)));
                self.flow = Flow::Abort;
            }
        }
    }

    /// Assembles the statements of a text.
    pub fn read(&mut self, text: &str, frame: Frame, mut ahead: Option<&mut Ahead>) {
        let outer = std::mem::replace(&mut self.frame, frame);
        let mut cursor = Cursor::before(text);
        while self.flow == Flow::Continue && self.next_line(&mut cursor) {
            if !cursor.at_end()
                && let Err(error) = self.statement(&mut cursor)
            {
                self.report_statement(error, &cursor);
            }
            if let Some(ahead) = &mut ahead
                && self.flow == Flow::Continue
            {
                self.take_runs(ahead, &mut cursor);
            }
        }
        self.frame = outer;
    }

    /// Refuses text in which bytes that were not UTF-8 have been replaced.
    pub fn check_text(&self, cursor: &Cursor) -> Result<(), Error> {
        if self.origins.any_lossy()
            && let Some(at) = cursor.text.find(char::REPLACEMENT_CHARACTER)
        {
            return Err(Error::new(at..at + 1, "this byte is not UTF-8 text")
                .with_help("save the file as UTF-8, or write the byte as an escape: `\\xe9`"));
        }
        Ok(())
    }
}
