//! Splits the rest of a macro call into arguments.
//!
//! A comma ends an argument, and so does a blank that has no operator on either side. Neither
//! counts inside parentheses or quotes.

use std::fmt::Write;
use std::ops::Range;

use super::Reader;
use super::body::{Body, Parameter};
use crate::cursor::{Cursor, continues_name, is_blank};
use crate::error::Error;
use crate::literal::{character_length, string_length};
use crate::session::Trace;

/// The arguments of all calls under way, from the outermost.
#[derive(Default)]
pub struct Arguments {
    pub text: String,
    pub trace: Trace,
    /// Each value's place in `text`; `None` where none was given.
    values: Vec<Option<Range<usize>>>,
}

/// An end of [`Arguments`] to return to.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    pub values: usize,
    pub bytes: usize,
}

impl Arguments {
    #[inline]
    pub fn range(&self, index: usize) -> Range<usize> {
        self.values[index].clone().unwrap_or_default()
    }

    #[inline]
    pub fn end(&self) -> Mark {
        Mark { values: self.values.len(), bytes: self.text.len() }
    }

    #[inline]
    pub fn truncate(&mut self, end: Mark) {
        self.values.truncate(end.values);
        self.text.truncate(end.bytes);
        self.trace.truncate(end.bytes);
    }
}

/// The arguments of a macro's latest call from inside an expansion. A loop calls a macro with the
/// same text in every round, and copying the arguments is several times quicker than splitting it.
#[derive(Debug, Default)]
pub struct LastCall {
    written: String,
    text: String,
    /// Each value's place in `text`.
    values: Vec<Range<usize>>,
}

impl Reader<'_, '_> {
    /// Reads the arguments of a call, and gives the index of the first.
    #[inline]
    pub(super) fn call_arguments(
        &mut self,
        body: &Body,
        cursor: &mut Cursor,
    ) -> Result<usize, Error> {
        // `%` makes an argument depend on symbols, and events need to know where each was written.
        let may_repeat = !self.macros.alternate && self.scope.session.recorder.is_none();
        let written = &cursor.text[cursor.at..];
        if !may_repeat || self.input.expansions == 0 || written.is_empty() {
            return self.read_arguments(&body.parameters, cursor);
        }
        let last = &mut *body.last_call.borrow_mut();
        let first = self.input.begin_arguments();
        let start = self.input.arguments.text.len();
        if last.written == written {
            let Arguments { text, values, .. } = &mut self.input.arguments;
            text.push_str(&last.text);
            values.extend(last.values.iter().map(|it| Some(start + it.start..start + it.end)));
            return Ok(first);
        }
        self.read_arguments(&body.parameters, cursor)?;
        let Arguments { text, values, .. } = &self.input.arguments;
        written.clone_into(&mut last.written);
        text[start..].clone_into(&mut last.text);
        last.values.clear();
        last.values
            .extend(values[first..].iter().flatten().map(|it| it.start - start..it.end - start));
        Ok(first)
    }

    /// Reads a value for each parameter, by position or by name. Gives the index of the first.
    fn read_arguments(
        &mut self,
        parameters: &[Parameter],
        cursor: &mut Cursor,
    ) -> Result<usize, Error> {
        let first = self.input.begin_arguments();
        self.input.arguments.values.resize(first + parameters.len(), None);
        let (mut position, mut any_named) = (0, false);
        while !cursor.at_end() {
            let start = cursor.at;
            let named = named_parameter(parameters, cursor)?;
            if named.is_none() && any_named {
                return Err(Error::new(cursor.here(), "after a named argument, each needs a name"));
            }
            any_named |= named.is_some();
            let index = named.unwrap_or(position);
            let Some(parameter) = parameters.get(index) else {
                let message = format!("too many arguments: the macro takes {}", parameters.len());
                return Err(Error::new(cursor.at..cursor.text.len(), message)
                    .with_help("a blank ends an argument, unless an operator is next to it"));
            };
            if any_named
                && let (Some(recorder), Some(id)) =
                    (&mut self.scope.session.recorder, parameter.recorded)
            {
                recorder.note_use(id, start..start + parameter.name.len());
            }
            if let Some(value) = self.read_argument(parameter.takes_rest, cursor)? {
                self.input.arguments.values[first + index] = Some(value);
            }
            position += 1;
            cursor.eat(b',');
        }
        self.take_defaults(parameters, first, cursor).map(|()| first)
    }

    fn take_defaults(
        &mut self,
        parameters: &[Parameter],
        first: usize,
        call: &Cursor,
    ) -> Result<(), Error> {
        let Arguments { text, trace, values } = &mut self.input.arguments;
        for (parameter, value) in parameters.iter().zip(&mut values[first..]) {
            if value.is_some() {
                continue;
            }
            if parameter.required {
                let message = format!("the macro needs a value for `{}`", parameter.name);
                return Err(Error::new(call.whole(), message));
            }
            let start = text.len();
            trace.copy(start, &parameter.default_trace, 0..parameter.default.len());
            text.push_str(&parameter.default);
            *value = Some(start..text.len());
        }
        Ok(())
    }

    /// Reads any number of values, and gives their indices. Empty ones at the end do not count.
    pub(super) fn read_values(&mut self, cursor: &mut Cursor) -> Result<Range<usize>, Error> {
        let first = self.input.begin_arguments();
        let mut end = first;
        while !cursor.at_end() {
            let value = self.read_argument(false, cursor)?;
            let values = &mut self.input.arguments.values;
            end = if value.is_some() { values.len() + 1 } else { end };
            values.push(value);
            cursor.eat(b',');
        }
        Ok(first..end)
    }

    /// Reads one argument, makes a value of each of its characters, and gives their indices.
    pub(super) fn read_characters(&mut self, cursor: &mut Cursor) -> Result<Range<usize>, Error> {
        let first = self.input.begin_arguments();
        let Arguments { text, trace, values } = &mut self.input.arguments;
        let start = text.len();
        read_plain(cursor, text)?;
        trace.push(start, None);
        let range_of = |(at, it): (usize, char)| Some(start + at..start + at + it.len_utf8());
        values.extend(text[start..].char_indices().map(range_of));
        cursor.expect_end().map(|()| first..values.len())
    }

    /// Appends one argument to the text, and gives its place there unless nothing was written.
    #[inline]
    fn read_argument(
        &mut self,
        takes_rest: bool,
        cursor: &mut Cursor,
    ) -> Result<Option<Range<usize>>, Error> {
        let Arguments { text, trace, .. } = &mut self.input.arguments;
        let (start, column) = (text.len(), cursor.at);
        if self.macros.alternate && cursor.eat(b'%') {
            trace.push(start, None);
            _ = write!(text, "{}", self.scope.constant(cursor)?);
            return Ok(Some(start..text.len()));
        }
        if self.macros.alternate && read_bracketed(cursor, text) {
        } else if takes_rest {
            text.push_str(cursor.take_rest());
        } else {
            read_plain(cursor, text)?;
        }
        if let Some(recorder) = &self.scope.session.recorder {
            let written = &cursor.text[column..cursor.at];
            trace.copy_remains(start, &text[start..], &recorder.line, column, written);
        }
        Ok((cursor.at > column).then_some(start..text.len()))
    }
}

/// Passes over `name =`, and gives that parameter's index.
fn named_parameter(parameters: &[Parameter], cursor: &mut Cursor) -> Result<Option<usize>, Error> {
    let mut after = *cursor;
    let Some(name) = after.word().filter(|_| after.peek() == b'=' && after.peek_at(1) != b'=')
    else {
        return Ok(None);
    };
    let Some(index) = parameters.iter().position(|parameter| parameter.name == name) else {
        let names: Vec<&str> = parameters.iter().map(|parameter| &*parameter.name).collect();
        return Err(Error::new(cursor.here(), format!("the macro has no parameter `{name}`"))
            .with_help(format!("its parameters are: {}", names.join(", "))));
    };
    after.skip(1);
    *cursor = after;
    Ok(Some(index))
}

/// Reads `<text>`, in which `!` escapes the next character; false if that is not next.
fn read_bracketed(cursor: &mut Cursor, out: &mut String) -> bool {
    let Some(inside) = cursor.rest().strip_prefix('<') else { return false };
    let (start, mut characters) = (out.len(), inside.char_indices());
    while let Some((at, character)) = characters.next() {
        match character {
            '>' => {
                cursor.skip(at + 2);
                return true;
            }
            '!' => out.extend(characters.next().map(|(_, escaped)| escaped)),
            _ => out.push(character),
        }
    }
    out.truncate(start);
    false
}

/// Reads an ordinary argument. Quotes are dropped, and so are blanks beside an operator.
pub fn read_plain(cursor: &mut Cursor, out: &mut String) -> Result<(), Error> {
    let (text, bytes) = (cursor.text, cursor.text.as_bytes());
    let (start, mut at, mut depth) = (cursor.at, cursor.at, 0usize);
    let mut copied = at;
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        // Every byte that matters here sorts at or below the comma.
        if byte > b',' {
            continue;
        }
        match byte {
            b'(' => depth += 1,
            b')' => depth = depth.saturating_sub(1),
            b',' if depth == 0 => return finish_plain(copied..at - 1, cursor, out),
            b' ' | b'\t' if depth == 0 => {
                let (blank, next) = (at - 1, Cursor::within(text, at).at);
                if !starts_operator(&bytes[next..]) && !ends_operator(&bytes[start..blank]) {
                    return finish_plain(copied..blank, cursor, out);
                }
                out.push_str(&text[copied..blank]);
                (copied, at) = (next, next);
            }
            b'"' => {
                let quote = at - 1;
                let length = string_length(&bytes[quote..]).ok_or_else(|| {
                    Error::new(quote..bytes.len(), "the string has no closing quote")
                })?;
                out.extend([&text[copied..quote], &text[at..quote + length - 1]]);
                (copied, at) = (quote + length, quote + length);
            }
            b'\'' => at += character_length(&bytes[at - 1..]).unwrap_or(1) - 1,
            _ => {}
        }
    }
    if depth > 0 {
        return Err(Error::new(start..bytes.len(), "the argument has a `(` with no `)`"));
    }
    finish_plain(copied..bytes.len(), cursor, out)
}

/// Copies the last piece of an argument, and passes over it.
#[inline(always)]
fn finish_plain(piece: Range<usize>, cursor: &mut Cursor, out: &mut String) -> Result<(), Error> {
    cursor.skip(piece.end - cursor.at);
    out.push_str(&cursor.text[piece]);
    Ok(())
}

fn is_operator(byte: u8) -> bool {
    matches!(
        byte,
        b'+' | b'-' | b'~' | b'/' | b'*' | b'=' | b'|' | b'^' | b'&' | b'!' | b'<' | b'>'
    )
}

/// A lone `.` counts as an operator.
#[inline(always)]
fn starts_operator(text: &[u8]) -> bool {
    match *text {
        [b'.', next, ..] => !continues_name(next),
        [first, ..] => first == b'.' || is_operator(first),
        [] => false,
    }
}

#[inline(always)]
fn ends_operator(text: &[u8]) -> bool {
    match *text {
        [.., before, b'.'] => is_blank(before) || !continues_name(before),
        [.., last] => last == b'.' || is_operator(last),
        [] => false,
    }
}
