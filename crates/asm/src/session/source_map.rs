//! The files of a run, and where statements were written through macro calls and included files.
//!
//! A place is a byte offset into a file's text as it was decoded, with its own line ends and
//! comments. Line numbers are worked out only for a diagnostic.

use std::borrow::Cow;
use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::Arc;

use gfxas_diag::{Diagnostic, Location, Note, Source};

use crate::comments::{readable, split_line};
use crate::cursor::{Cursor, continues_name};
use crate::error::Error;
use crate::literal::string_length;

/// The most calls that a diagnostic shows: the innermost ones and the outermost.
const MOST_CALLS_SHOWN: usize = 8;
/// The line start of a site that stands for a whole file or for the command line.
const NO_LINE: u32 = u32::MAX;

#[derive(Debug, Clone)]
pub struct File<'a> {
    pub source: Source<'a>,
    /// The text with some comments blanked, if it cannot be read as it is.
    blanked: Option<String>,
}

impl File<'_> {
    /// The text to read lines from. Its offsets are those of the source.
    #[inline]
    pub fn text(&self) -> &str {
        self.blanked.as_deref().unwrap_or(self.source.text())
    }
}

/// One of the files that a run read. The default is the source itself.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(u32);

/// Some bytes of a file's text. [`Source::saved_offset`] turns them into bytes of the saved file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Span {
    /// The file.
    pub file: FileId,
    /// The offset of the first byte.
    pub start: u32,
    /// The offset after the last byte.
    pub end: u32,
}

impl Span {
    /// The bytes, as a range to slice [`Source::text`] with.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CallId(NonZeroU32);

/// A place in a source, small enough to keep for a later diagnostic.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Site {
    pub file: FileId,
    /// The offset of the line in the file.
    pub line_start: u32,
    /// In bytes, from 0. In a macro it counts in the expanded line.
    pub column: u32,
    pub call: Option<CallId>,
}

impl Default for Site {
    /// The source as a whole.
    fn default() -> Self {
        Self { file: FileId::default(), line_start: NO_LINE, column: 0, call: None }
    }
}

impl Site {
    pub fn has_line(self) -> bool {
        self.line_start != NO_LINE
    }
}

/// How one piece of text led to another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CallKind {
    /// A macro was called.
    Macro,
    /// `.rept`, `.irp` or `.irpc` repeated its body.
    Repetition,
    /// `.include` read a file.
    Include,
}

/// Each kind of call, with the note that a diagnostic gets for it.
const CALL_NOTES: [(CallKind, &str); 3] = [
    (CallKind::Macro, "in the macro called here"),
    (CallKind::Repetition, "in the repetition that starts here"),
    (CallKind::Include, "in the file included here"),
];

impl CallKind {
    /// The call that a diagnostic's note stands for, if it stands for one.
    pub fn of_note(note: &Note) -> Option<Self> {
        CALL_NOTES.iter().find(|row| row.1 == note.message).map(|row| row.0)
    }
}

/// A statement that led to other text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Call {
    /// What the statement did.
    pub kind: CallKind,
    /// The statement, without its labels and comment.
    pub span: Span,
}

#[derive(Debug, Default)]
pub struct SourceMap<'a> {
    /// The start of the line that is being read.
    pub current: Site,
    files: Vec<Arc<File<'a>>>,
    any_lossy: bool,
    calls: Vec<(CallKind, Site)>,
    /// The calls that a kept site may refer to. Later ones are dropped as they end.
    kept_calls: usize,
}

impl<'a> SourceMap<'a> {
    /// Makes a source known. One that cannot be read to its end also gives the reason, and the
    /// place for it.
    pub fn add_file(&mut self, source: Source<'a>) -> (FileId, Option<(Site, Error)>) {
        let file = FileId(self.files.len() as u32);
        let whole = Site { file, ..Site::default() };
        let (blanked, refusal) = match readable(source.text()) {
            _ if source.text().len() >= NO_LINE as usize => {
                let error = Error::new(0..0, "a source must be smaller than 4 GiB");
                (Some(String::new()), Some((whole, error)))
            }
            Ok(Cow::Borrowed(_)) => (None, None),
            Ok(Cow::Owned(text)) => (Some(text), None),
            Err(start) => {
                let line_start = source.line_start(source.line_of(start));
                let column = (start - line_start) as u32;
                let site = Site { line_start: line_start as u32, column, ..whole };
                let before = readable(&source.text()[..start]).unwrap_or_default().into_owned();
                (Some(before), Some((site, Error::new(0..0, "this comment has no `*/`"))))
            }
        };
        self.any_lossy |= source.is_lossy();
        self.files.push(Arc::new(File { source, blanked }));
        (file, refusal)
    }

    pub fn into_owned(self) -> SourceMap<'static> {
        let Self { current, files, any_lossy, calls, kept_calls } = self;
        let files = files.into_iter().map(Arc::unwrap_or_clone).map(|File { source, blanked }| {
            Arc::new(File { source: source.into_owned(), blanked })
        });
        SourceMap { current, files: files.collect(), any_lossy, calls, kept_calls }
    }

    pub fn file(&self, id: FileId) -> &Arc<File<'a>> {
        &self.files[id.0 as usize]
    }

    pub fn file_ids(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.files.len() as u32).map(FileId)
    }

    /// Whether bytes that are not text were replaced on reading some file.
    #[inline]
    pub fn any_lossy(&self) -> bool {
        self.any_lossy
    }

    /// Notes that the statement at a column of the current line leads to other text.
    #[inline]
    pub fn enter(&mut self, kind: CallKind, column: usize) -> Option<CallId> {
        self.calls.push((kind, Site { column: column as u32, ..self.current }));
        NonZeroU32::new(self.calls.len() as u32).map(CallId)
    }

    /// Ends the innermost call.
    #[inline]
    pub fn leave(&mut self) {
        if self.calls.len() > self.kept_calls {
            self.calls.pop();
        }
    }

    /// Keeps the calls under way, for a site that outlives them.
    #[inline]
    pub fn keep_calls(&mut self) {
        self.kept_calls = self.calls.len();
    }

    #[inline]
    pub fn call(&self, id: Option<CallId>) -> Option<(CallKind, Site)> {
        id.map(|id| self.calls[id.0.get() as usize - 1])
    }

    /// The statements that led to a site, from the innermost.
    pub fn callers(&self, site: Site) -> impl Iterator<Item = (CallKind, Site)> {
        std::iter::successors(self.call(site.call), |inner| self.call(inner.1.call))
    }

    /// Whether a site lies in the body of a macro or repetition.
    pub fn is_expanded(&self, site: Site) -> bool {
        self.call(site.call).is_some_and(|(kind, _)| kind != CallKind::Include)
    }

    /// The outermost macro call or repetition that a site comes from, or else the site itself.
    pub fn outside_expansions(&self, site: Site) -> Site {
        let expansions = self.callers(site).take_while(|call| call.0 != CallKind::Include);
        expansions.last().map_or(site, |call| call.1)
    }

    /// The number of a site's line, from 1.
    pub fn line_number(&self, site: Site) -> usize {
        self.file(site.file).source.line_of(site.line_start as usize)
    }

    /// The text of a site's line, with its comment.
    pub fn line(&self, site: Site) -> &str {
        self.file(site.file).source.rest_of_line(site.line_start as usize)
    }

    /// A site's line as it was read, before any arguments were filled in.
    fn code(&self, site: Site) -> &str {
        let rest = self.file(site.file).text().get(site.line_start as usize..).unwrap_or_default();
        &rest[..split_line(rest.as_bytes()).0]
    }

    /// The statement on a site's line, without its labels and comment.
    pub fn statement(&self, site: Site) -> Span {
        let code = self.code(site).trim_ascii_end();
        let mut cursor = Cursor::within(code, 0);
        while let Some(after) = after_label(cursor) {
            cursor = after;
        }
        let [start, end] = [cursor.at, code.len()].map(|at| site.line_start + at as u32);
        Span { file: site.file, start, end }
    }

    /// The token at a site, or the statement's first where the column may not hold.
    pub fn locate(&self, site: Site) -> Location {
        let source = &self.file(site.file).source;
        if !site.has_line() {
            return Location::file(source.name());
        }
        let has_moved = self.is_expanded(site) && self.line(site).contains('\\');
        let column = if has_moved { 0 } else { site.column as usize };
        let line_start = site.line_start as usize;
        let text = self.file(site.file).text();
        let text = if line_start + column < text.len() { text } else { source.text() };
        let line = &text[line_start..crate::comments::line_end(text.as_bytes(), line_start)];
        let line = line.trim_end_matches('\r');
        let token = Cursor::within(line, line.floor_char_boundary(column)).here();
        source.locate(line_start + token.start..line_start + token.end)
    }

    /// A range of the current line, which reads `line`. In a macro, the location has the line
    /// number of the body and shows the expanded line.
    pub fn locate_in_line(&self, line: &str, range: Range<usize>) -> Location {
        let (site, source) = (self.current, &self.file(self.current.file).source);
        if !site.has_line() {
            return Location::file(source.name());
        }
        if self.is_expanded(site) {
            let mut location = Source::new(source.name(), line).locate(range);
            location.line = self.line_number(site);
            return location;
        }
        let start = site.line_start as usize;
        source.locate(start + range.start.min(line.len())..start + range.end)
    }

    /// Adds a note for each call that led to a site.
    pub fn with_calls(&self, mut diagnostic: Diagnostic, site: Site) -> Diagnostic {
        let mut calls: Vec<_> = self.callers(site).collect();
        if calls.len() > MOST_CALLS_SHOWN {
            calls.drain(MOST_CALLS_SHOWN - 1..calls.len() - 1);
        }
        for (kind, site) in calls {
            let message = CALL_NOTES[kind as usize].1;
            diagnostic = diagnostic.with_note(message, Some(self.locate(site)));
        }
        diagnostic
    }
}

/// The cursor after the label that is next, which a macro's arguments may be part of.
fn after_label(mut cursor: Cursor) -> Option<Cursor> {
    let length = match cursor.peek() {
        b'"' => string_length(cursor.rest().as_bytes())?,
        _ => cursor.run_length(|byte| continues_name(byte) || b"\\()+&".contains(&byte)),
    };
    cursor.skip(length);
    (length > 0 && cursor.eat(b':')).then_some(cursor)
}
