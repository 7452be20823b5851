//! The files and expansions that are being read, and the next line of the innermost.
//!
//! Nothing here is recursive. A macro call, a repetition or an include pushes a frame, and the
//! dispatcher reads on in whichever frame is on top.

use std::fmt::Write;
use std::ops::Range;
use std::rc::Rc;

use super::Reader;
use super::arguments::{Arguments, Mark};
use super::body::{Body, Hole, Line, LineKind, Names, Template};
use crate::comments::{comment_start, line_end, opens_block, split_line};
use crate::error::Error;
use crate::session::{CallId, CallKind, FileId, Session, Site, Trace};
use crate::{Dialect, Limit};

/// What a frame reads.
#[derive(Clone)]
pub enum Text {
    File(FileId),
    Body(Rc<Body>, Names),
}

impl Default for Text {
    fn default() -> Self {
        Self::File(FileId::default())
    }
}

/// What fills the holes of a body.
#[derive(Clone, Copy, Default)]
pub struct Expansion {
    /// The index of the first argument. Each round of `.irp` moves on to the next.
    pub first_argument: usize,
    /// What `\@` stands for. `None` leaves it as it is.
    pub all_calls: Option<u64>,
    /// What `\+` stands for.
    pub own_calls: u64,
    /// How many more times the body is read after this.
    pub rounds_left: u64,
}

#[derive(Default)]
struct Frame {
    text: Text,
    /// The offset of the next line in a file, or its index in a body.
    next: usize,
    /// What led here.
    call: Option<CallId>,
    expansion: Expansion,
    /// The end of this frame's arguments, and of those of the frames around it.
    arguments_end: Mark,
    /// Whether an argument may start a comment.
    may_gain_comments: bool,
    /// The conditions that were open when the frame began.
    open_conditions: usize,
}

/// Why the next line is not simply the one after the current.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Jump {
    /// A new frame is on top.
    Enter,
    /// `.exitm` was read.
    ExitMacro,
    /// `.end` was read.
    End,
}

#[derive(Default)]
pub struct Input {
    top: Frame,
    outer: Vec<Frame>,
    pub(super) arguments: Arguments,
    pub(super) jump: Option<Jump>,
    /// How many of the frames are bodies.
    pub(super) expansions: usize,
}

impl Input {
    pub fn text(&self) -> &Text {
        &self.top.text
    }

    /// Whether the next line is not the one after the current.
    pub fn has_jumped(&self) -> bool {
        self.jump.is_some()
    }

    /// Whether `.end` stopped the reading.
    pub fn was_ended(&self) -> bool {
        self.jump == Some(Jump::End)
    }

    /// The lines of the current file, which reads `text`, that have not been read.
    #[inline]
    pub fn unread<'t>(&self, text: &'t str) -> &'t [u8] {
        &text.as_bytes()[self.top.next..]
    }

    /// Passes over whole lines of the current file.
    #[inline]
    pub fn pass_over(&mut self, bytes: usize) {
        self.top.next += bytes;
    }

    /// The next line of the current file, which reads `text`, unless reading goes on elsewhere.
    #[inline(always)]
    pub fn file_line<'t>(&mut self, text: &'t str, session: &mut Session) -> Option<&'t str> {
        let start = self.top.next;
        if start >= text.len() || self.jump.is_some() {
            return None;
        }
        let (length, next) = split_line(self.unread(text));
        self.top.next += next;
        session.sources.current.line_start = start as u32;
        if let Some(recorder) = &mut session.recorder {
            recorder.line.push(0, Some((session.sources.current.file, start as u32)));
        }
        Some(&text[start..start + length])
    }

    /// The next line of the current body that may do something, unless reading goes on elsewhere.
    /// It comes with the range of its first word, which is empty unless arguments leave that as it
    /// is. A line with holes is put together in `buffer`.
    #[inline(always)]
    pub fn body_line<'t>(
        &mut self,
        (body, template): (&'t Body, &Template),
        is_skipping: bool,
        buffer: &'t mut String,
        session: &mut Session,
    ) -> Option<(&'t str, Range<usize>)> {
        if self.jump.is_some() {
            return None;
        }
        let least = if is_skipping { LineKind::MaybeCondition } else { LineKind::Statement };
        let line = loop {
            let line = template.lines.get(self.top.next)?;
            self.top.next += 1;
            if line.kind >= least {
                break line;
            }
        };
        session.sources.current.line_start = line.source;
        if line.holes.is_empty() && session.recorder.is_none() {
            return Some((&body.block.text[line.range.clone()], line.word.clone()));
        }
        buffer.clear();
        match &mut session.recorder {
            None => self.fill(body, template, line, buffer, None),
            Some(recorder) => self.fill_traced(body, template, line, buffer, &mut recorder.line),
        }
        Some((buffer, line.word.clone()))
    }

    #[inline(never)]
    fn fill_traced(
        &self,
        body: &Body,
        template: &Template,
        line: &Line,
        out: &mut String,
        trace: &mut Trace,
    ) {
        self.fill(body, template, line, out, Some(trace));
    }

    /// Appends a line of the current body with its holes filled.
    #[inline(always)]
    fn fill(
        &self,
        body: &Body,
        template: &Template,
        line: &Line,
        out: &mut String,
        mut trace: Option<&mut Trace>,
    ) {
        let Expansion { first_argument, all_calls, own_calls, .. } = self.top.expansion;
        let (start, mut copied) = (out.len(), line.range.start);
        for (range, hole) in &template.holes[line.holes.clone()] {
            append(out, &mut trace, (&body.block.text, &body.block.trace), copied..range.start);
            copied = range.end;
            match *hole {
                Hole::Argument(index) => {
                    let range = self.arguments.range(first_argument + index);
                    append(out, &mut trace, (&self.arguments.text, &self.arguments.trace), range);
                }
                Hole::AllCalls => match all_calls {
                    Some(count) => _ = write!(out, "{count}"),
                    None => out.push_str("\\@"),
                },
                Hole::OwnCalls => _ = write!(out, "{own_calls}"),
                Hole::Nothing => {}
            }
        }
        append(out, &mut trace, (&body.block.text, &body.block.trace), copied..line.range.end);
        if self.top.may_gain_comments {
            out.truncate(start + comment_start(&out.as_bytes()[start..]));
        }
    }

    /// Appends the next line of the current frame to `out`, and gives the line's offset in its file.
    /// The current statement stays the same.
    pub(super) fn copy_line(
        &mut self,
        keeps_comment: bool,
        out: &mut String,
        trace: &mut Trace,
        session: &Session,
    ) -> Option<u32> {
        let is_traced = session.recorder.is_some();
        match &self.top.text {
            Text::File(file) => {
                let (start, text) = (self.top.next, session.sources.file(*file).text());
                let unread = text.get(start..).filter(|unread| !unread.is_empty())?;
                let (mut length, next) = split_line(unread.as_bytes());
                if keeps_comment && !opens_block(unread.as_bytes(), length) {
                    length = line_end(unread.as_bytes(), length);
                }
                if is_traced {
                    trace.push(out.len(), Some((*file, start as u32)));
                }
                out.push_str(unread[..length].trim_end_matches('\r'));
                self.top.next += next;
                Some(start as u32)
            }
            Text::Body(body, names) => {
                let template = body.template(*names);
                let line = template.lines.get(self.top.next)?;
                self.fill(body, template, line, out, is_traced.then_some(trace));
                self.top.next += 1;
                Some(line.source)
            }
        }
    }

    /// Makes the next line of the current frame that is not empty or a comment the current one, and
    /// puts it in `buffer`. False if there is none; the last line is then the current one.
    pub fn next_statement(&mut self, buffer: &mut String, session: &mut Session) -> bool {
        let mut trace = Trace::default();
        loop {
            let start = buffer.len();
            let Some(line_start) = self.copy_line(false, buffer, &mut trace, session) else {
                return false;
            };
            session.sources.current.line_start = line_start;
            if let Some(recorder) = &mut session.recorder {
                recorder.line = trace.slice(start..buffer.len());
            }
            buffer.drain(..start);
            if !matches!(buffer.trim_ascii_start().as_bytes(), [] | [b'#', ..]) {
                return true;
            }
            trace.truncate(0);
        }
    }

    /// Forgets the arguments of calls that have ended, and gives the index of the next.
    #[inline]
    pub(super) fn begin_arguments(&mut self) -> usize {
        self.arguments.truncate(self.top.arguments_end);
        self.top.arguments_end.values
    }

    /// A parameter that `.altmacro` replaced without a backslash on the current line.
    pub fn bare_parameter(&self) -> Option<&str> {
        let Text::Body(body, Names::Bare) = &self.top.text else { return None };
        body.bare_parameter_on(self.top.next.checked_sub(1)?)
    }
}

/// Appends a piece of a text, and to the trace, if there is one, where that piece came from.
#[inline(always)]
fn append(
    out: &mut String,
    trace: &mut Option<&mut Trace>,
    (text, from): (&str, &Trace),
    piece: Range<usize>,
) {
    if let Some(trace) = trace {
        trace.copy(out.len(), from, piece.clone());
        trace.push(out.len() + piece.len(), None);
    }
    out.push_str(&text[piece]);
}

impl Reader<'_, '_> {
    /// Starts reading an included file after the current statement.
    pub(super) fn enter_file(&mut self, file: FileId) {
        self.push(CallKind::Include, 0, Text::File(file), Expansion::default());
    }

    /// How many included files are being read.
    pub(super) fn include_depth(&self) -> usize {
        self.input.outer.len() - self.input.expansions
    }

    /// Starts reading a body after the current statement, which starts at `at`.
    #[inline]
    pub(super) fn enter_body(
        &mut self,
        kind: CallKind,
        body: Rc<Body>,
        expansion: Expansion,
        at: Range<usize>,
    ) -> Result<(), Error> {
        let names = self.admit(&body, expansion, at.clone())?;
        let depth = self.input.expansions as u64 + 1;
        self.scope.session.budget.within(Limit::MacroDepth, depth, at.clone())?;
        self.input.expansions += 1;
        self.push(kind, at.start, Text::Body(body, names), expansion);
        Ok(())
    }

    /// Counts one expansion against the limits, and says how it refers to its parameters.
    #[inline]
    fn admit(
        &mut self,
        body: &Body,
        expansion: Expansion,
        at: Range<usize>,
    ) -> Result<Names, Error> {
        let is_bare = self.macros.alternate && self.scope.session.options.dialect > Dialect::Llvm14;
        let names = if is_bare { Names::Bare } else { Names::Escaped };
        let length = |index| self.input.arguments.range(expansion.first_argument + index).len();
        let added = body.template(names).argument_bytes(length);
        self.scope.session.budget.check_arguments(added, at.clone())?;
        self.count_expansion(body.cost() + added, at)?;
        Ok(names)
    }

    /// Counts text that is about to be read on top of the source's own, and checks the limits that
    /// such text can run into.
    #[inline]
    pub(super) fn count_expansion(&mut self, bytes: u64, at: Range<usize>) -> Result<(), Error> {
        let kept = self.scope.len() + self.macros.len();
        let session = &mut *self.scope.session;
        session.check_cancelled()?;
        session.budget.count_expansion(bytes, at.clone())?;
        session.budget.within(Limit::Symbols, kept as u64, at.clone())?;
        let text = session.printed.len() + session.listing.text.as_ref().map_or(0, String::len);
        session.budget.within(Limit::Output, self.scope.sections.size().max(text as u64), at)
    }

    #[inline]
    fn push(&mut self, kind: CallKind, column: usize, text: Text, expansion: Expansion) {
        let input = &mut *self.input;
        let own_arguments = &input.arguments.text.as_bytes()[input.top.arguments_end.bytes..];
        let frame = Frame {
            text,
            next: 0,
            call: self.scope.session.sources.enter(kind, column),
            expansion,
            arguments_end: input.arguments.end(),
            may_gain_comments: memchr::memchr2(b';', b'/', own_arguments).is_some(),
            open_conditions: self.conditions.depth(),
        };
        input.outer.push(std::mem::replace(&mut input.top, frame));
        input.jump = Some(Jump::Enter);
    }

    /// Finds the frame to go on in, when the current one has given no line. False at the end.
    #[inline]
    pub fn advance(&mut self) -> bool {
        match self.input.jump {
            Some(Jump::End) => return false,
            Some(Jump::Enter) => {}
            Some(Jump::ExitMacro) => {
                while matches!(self.input.top.text, Text::File(_)) && self.pop() {}
                self.conditions.close_to(self.input.top.open_conditions);
                self.pop();
            }
            None if self.input.top.expansion.rounds_left > 0 => self.next_round(),
            None if self.input.outer.is_empty() => return false,
            None => _ = self.pop(),
        }
        self.input.jump = None;
        let Frame { text, call, .. } = &self.input.top;
        let file = match text {
            Text::File(file) => *file,
            Text::Body(body, _) => body.block.site.file,
        };
        let session = &mut *self.scope.session;
        session.sources.current = Site { file, call: *call, ..Site::default() };
        if let Some(recorder) = &mut session.recorder {
            recorder.may_repeat = call.is_some();
        }
        true
    }

    fn next_round(&mut self) {
        let Text::Body(body, _) = self.input.top.text.clone() else { return };
        let expansion = &mut self.input.top.expansion;
        expansion.first_argument += body.parameters.len();
        expansion.own_calls += 1;
        expansion.rounds_left -= 1;
        let expansion = *expansion;
        match self.admit(&body, expansion, 0..0) {
            Ok(names) => (self.input.top.text, self.input.top.next) = (Text::Body(body, names), 0),
            Err(error) => {
                let heading = self.scope.session.sources.call(self.input.top.call);
                self.scope
                    .session
                    .report_error_at(heading.map_or_else(Site::default, |it| it.1), error);
            }
        }
    }

    /// Returns to the frame around the current one. False if there is none.
    fn pop(&mut self) -> bool {
        let Some(outer) = self.input.outer.pop() else { return false };
        let ended = std::mem::replace(&mut self.input.top, outer);
        self.input.expansions -= usize::from(matches!(ended.text, Text::Body(..)));
        let sources = &mut self.scope.session.sources;
        if self.conditions.depth() > ended.open_conditions {
            sources.keep_calls();
        }
        sources.leave();
        true
    }
}
