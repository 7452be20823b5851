//! Splits the rest of a macro call into arguments.
//!
//! A comma ends an argument, and so does a blank that has no operator on either side. Neither
//! counts inside parentheses or quotes.

use std::fmt::Write;
use std::ops::Range;

use gfxas_isa::Error;

use super::body::Parameter;
use crate::assembler::Assembler;
use crate::cursor::{Cursor, continues_name, is_blank};
use crate::literal::{character_length, string_length};

/// The values of one call.
#[derive(Default)]
pub struct Arguments {
    text: String,
    /// Each value's place in `text`; `None` where none was given.
    values: Vec<Option<Range<usize>>>,
}

impl Arguments {
    #[inline]
    pub fn get(&self, index: usize) -> &str {
        self.values[index].clone().map_or("", |range| &self.text[range])
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }
}

impl Assembler<'_, '_> {
    /// Reads a value for each parameter, by position or by name.
    pub(super) fn read_arguments(
        &mut self,
        parameters: &[Parameter],
        arguments: &mut Arguments,
        cursor: &mut Cursor,
    ) -> Result<(), Error> {
        arguments.text.clear();
        arguments.values.clear();
        arguments.values.resize(parameters.len(), None);
        let (mut position, mut any_named) = (0, false);
        while !cursor.at_end() {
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
            let value = self.read_argument(parameter.takes_rest, &mut arguments.text, cursor)?;
            if value.is_some() {
                arguments.values[index] = value;
            }
            position += 1;
            cursor.eat(b',');
        }
        for (parameter, value) in parameters.iter().zip(&mut arguments.values) {
            if value.is_none() && parameter.required {
                let message = format!("the macro needs a value for `{}`", parameter.name);
                return Err(Error::new(cursor.whole(), message));
            }
            if value.is_none() {
                let start = arguments.text.len();
                arguments.text.push_str(&parameter.default);
                *value = Some(start..arguments.text.len());
            }
        }
        Ok(())
    }

    /// Reads any number of values. Empty ones at the end do not count.
    pub(super) fn read_values(&mut self, cursor: &mut Cursor) -> Result<Arguments, Error> {
        let mut arguments = Arguments::default();
        while !cursor.at_end() {
            arguments.values.push(self.read_argument(false, &mut arguments.text, cursor)?);
            cursor.eat(b',');
        }
        while arguments.values.pop_if(|last| last.is_none()).is_some() {}
        Ok(arguments)
    }

    /// Appends one argument to `out`, and gives its place there unless nothing was written.
    fn read_argument(
        &mut self,
        takes_rest: bool,
        out: &mut String,
        cursor: &mut Cursor,
    ) -> Result<Option<Range<usize>>, Error> {
        let (start, column) = (out.len(), cursor.at);
        if self.macros.alternate && cursor.eat(b'%') {
            _ = write!(out, "{}", self.constant(cursor)?);
        } else if self.macros.alternate && read_bracketed(cursor, out) {
        } else if takes_rest {
            out.push_str(cursor.take_rest());
        } else {
            read_plain(cursor, out)?;
        }
        Ok((cursor.at > column).then_some(start..out.len()))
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
    // Every byte that matters here sorts at or below the comma.
    while let Some(ordinary) = bytes[at..].iter().position(|&byte| byte <= b',') {
        at += ordinary;
        match bytes[at] {
            b',' if depth == 0 => return finish_plain(copied..at, cursor, out),
            b' ' | b'\t' if depth == 0 => {
                let next = Cursor::within(text, at).at;
                if !ends_operator(&bytes[start..at]) && !starts_operator(&bytes[next..]) {
                    return finish_plain(copied..at, cursor, out);
                }
                out.push_str(&text[copied..at]);
                (copied, at) = (next, next);
                continue;
            }
            b'"' => {
                let length = string_length(&bytes[at..]).ok_or_else(|| {
                    Error::new(at..bytes.len(), "the string has no closing quote")
                })?;
                out.extend([&text[copied..at], &text[at + 1..at + length - 1]]);
                (copied, at) = (at + length, at + length - 1);
            }
            b'\'' => at += character_length(&bytes[at..]).unwrap_or(1) - 1,
            b'(' => depth += 1,
            b')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        at += 1;
    }
    if depth > 0 {
        return Err(Error::new(start..bytes.len(), "the argument has a `(` with no `)`"));
    }
    finish_plain(copied..bytes.len(), cursor, out)
}

/// Copies the last piece of an argument, and passes over it.
fn finish_plain(piece: Range<usize>, cursor: &mut Cursor, out: &mut String) -> Result<(), Error> {
    out.push_str(&cursor.text[piece.clone()]);
    cursor.skip(piece.end - cursor.at);
    Ok(())
}

fn is_operator(byte: u8) -> bool {
    matches!(
        byte,
        b'+' | b'-' | b'~' | b'/' | b'*' | b'=' | b'|' | b'^' | b'&' | b'!' | b'<' | b'>'
    )
}

/// A lone `.` counts as an operator.
fn starts_operator(text: &[u8]) -> bool {
    match *text {
        [b'.', next, ..] => !continues_name(next),
        [first, ..] => first == b'.' || is_operator(first),
        [] => false,
    }
}

fn ends_operator(text: &[u8]) -> bool {
    match *text {
        [.., before, b'.'] => is_blank(before) || !continues_name(before),
        [.., last] => last == b'.' || is_operator(last),
        [] => false,
    }
}
