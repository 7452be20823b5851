//! The text of YAML scalars: plain, quoted and in blocks.

use std::borrow::Cow;

use super::{Fault, Parsed, Parser, Style};
use crate::metadata::byte_set;

/// The bytes at which a plain scalar may end.
static MAY_END_PLAIN: [bool; 256] = byte_set::of(b"\n:#;/,[]{}");
static IS_IN_WORD: [bool; 256] = byte_set::alphanumerics_and(b"_.");

impl<'a> Parser<'a> {
    /// A quoted scalar, or one line of a plain one, and the blanks after it.
    pub(super) fn scalar_text(&mut self, style: Style) -> Parsed<Cow<'a, str>> {
        match self.peek(0) {
            quote @ (b'"' | b'\'') => {
                let text = self.quoted(quote)?;
                self.skip_blanks();
                Ok(text)
            }
            _ => Ok(self.plain_line(style).into()),
        }
    }

    /// A plain scalar between brackets and the spaces after it, if it is one word and certainly ends
    /// there.
    #[inline(always)]
    pub(super) fn lone_word(&mut self) -> Option<&'a str> {
        let rest = &self.text.as_bytes()[self.at..];
        let length = rest.iter().position(|&byte| !IS_IN_WORD[usize::from(byte)])?;
        let next = length + rest[length..].iter().position(|&byte| byte != b' ')?;
        let ends =
            length > 0 && matches!(rest[next..], [b',' | b']' | b'}', ..] | [b':', b' ', ..]);
        let word = self.text.get(self.at..self.at + length).filter(|_| ends)?;
        self.at += next;
        Some(word)
    }

    fn plain_line(&mut self, style: Style) -> &'a str {
        let start = self.at;
        let is_flow_mark = |byte| style == Style::Flow && b",[]{}".contains(&byte);
        loop {
            let rest = &self.text.as_bytes()[self.at..];
            self.at += rest
                .iter()
                .position(|&byte| MAY_END_PLAIN[usize::from(byte)])
                .unwrap_or(rest.len());
            let ends = match self.peek(0) {
                b'\n' | b';' => true,
                b':' => self.peek(1).is_ascii_whitespace() || is_flow_mark(self.peek(1)),
                b'#' => self.text[start..self.at].ends_with([' ', '\t']),
                b'/' => self.peek(1) == b'/',
                byte => is_flow_mark(byte),
            };
            if ends {
                return self.text[start..self.at].trim_ascii_end();
            }
            self.at += 1;
        }
    }

    /// Adds the lines that go on with a plain scalar, being indented further than `parent`.
    pub(super) fn continue_plain(
        &mut self,
        text: &mut Cow<'a, str>,
        parent: Option<usize>,
        style: Style,
    ) -> Parsed<()> {
        loop {
            let (end, line) = (self.at, self.line_start);
            self.skip_space();
            if self.line_start == line || Some(self.column()) <= parent || self.at_document_end() {
                return Ok(());
            }
            let (start, breaks) = (self.at, self.text[end..self.at].matches('\n').count());
            let more = self.plain_line(style);
            if more.is_empty() {
                return Ok(());
            }
            if self.at_mark(b':') {
                let remedy = if style == Style::Flow {
                    "a comma is missing before this key"
                } else {
                    "this key is indented further than the one before it"
                };
                return Err(Fault::new(start..self.at, remedy).into());
            }
            fold(text.to_mut(), breaks);
            text.to_mut().push_str(more);
        }
    }

    fn quoted(&mut self, quote: u8) -> Parsed<Cow<'a, str>> {
        let open = self.at;
        self.at += 1;
        let mut built = String::new();
        loop {
            let is_special =
                |byte| byte == quote || byte == b'\n' || (byte == b'\\' && quote == b'"');
            let Some(length) = self.rest().bytes().position(is_special) else {
                return Err(Fault::new(open..open + 1, "this quote is never closed").into());
            };
            let piece = &self.rest()[..length];
            self.at += length;
            match self.peek(0) {
                b'\\' => {
                    built.push_str(piece);
                    built.extend(self.escape()?);
                }
                b'\n' => {
                    built.push_str(piece.trim_ascii_end());
                    fold(&mut built, self.skip_line_breaks());
                }
                b'\'' if self.peek(1) == b'\'' => {
                    built.extend([piece, "'"]);
                    self.at += 2;
                }
                _ => {
                    self.at += 1;
                    return Ok(if built.is_empty() {
                        piece.into()
                    } else {
                        (built + piece).into()
                    });
                }
            }
        }
    }

    /// Steps over white space, and counts the line ends in it.
    fn skip_line_breaks(&mut self) -> usize {
        let mut breaks = 0;
        self.skip_blanks();
        while self.rest().starts_with('\n') {
            self.at += 1;
            self.line_start = self.at;
            breaks += 1;
            self.skip_blanks();
        }
        breaks
    }

    /// The character that a backslash here stands for; none for an escaped line end.
    fn escape(&mut self) -> Parsed<Option<char>> {
        const NAMED: &[(u8, char)] = &[
            (b'0', '\0'),
            (b'a', '\x07'),
            (b'b', '\x08'),
            (b't', '\t'),
            (b'\t', '\t'),
            (b'n', '\n'),
            (b'v', '\x0b'),
            (b'f', '\x0c'),
            (b'r', '\r'),
            (b'e', '\x1b'),
            (b' ', ' '),
            (b'"', '"'),
            (b'/', '/'),
            (b'\\', '\\'),
            (b'N', '\u{85}'),
            (b'_', '\u{a0}'),
            (b'L', '\u{2028}'),
            (b'P', '\u{2029}'),
        ];
        let letter = self.peek(1);
        let digits = match letter {
            b'\r' | b'\n' => {
                self.at += 1;
                self.skip_line_breaks();
                return Ok(None);
            }
            b'x' => 2,
            b'u' => 4,
            b'U' => 8,
            _ => 0,
        };
        let named = NAMED.iter().find(|row| row.0 == letter).map(|row| row.1);
        let numbered =
            || char::from_u32(u32::from_str_radix(self.rest().get(2..2 + digits)?, 16).ok()?);
        let Some(character) = named.or_else(numbered) else {
            return self.fault("unknown escape; write `\\\\` for a backslash");
        };
        self.at += 2 + digits;
        Ok(Some(character))
    }

    /// The lines after `|`, kept, or after `>`, folded.
    pub(super) fn block_text(&mut self, parent: Option<usize>) -> String {
        let header = self.rest().split_ascii_whitespace().next().unwrap_or_default();
        let stated = header.chars().find_map(|c| c.to_digit(10));
        let mut indent = stated.map(|more| parent.unwrap_or(0) + more as usize);
        let (mut text, mut breaks) = (String::new(), 0);
        self.skip_to_line_end();
        while let Some(line) = self.text.get(self.at + 1..).and_then(|rest| rest.split('\n').next())
        {
            let column = line.len() - line.trim_ascii_start().len();
            if column < line.len() {
                let indent = *indent.get_or_insert(column);
                if column < indent || Some(column) <= parent {
                    break;
                }
                if header.starts_with('>') && !text.is_empty() {
                    fold(&mut text, breaks);
                } else {
                    text.push_str(&"\n".repeat(breaks));
                }
                text.push_str(line[indent..].trim_end_matches('\r'));
                breaks = 0;
            }
            breaks += 1;
            self.at += 1 + line.len();
        }
        let kept = match (header.contains('+'), header.contains('-') || text.is_empty()) {
            (true, _) => breaks,
            (_, stripped) => usize::from(!stripped),
        };
        text + &"\n".repeat(kept)
    }
}

/// One line end becomes a space, and each further one stays.
fn fold(text: &mut String, breaks: usize) {
    match breaks {
        0 | 1 => text.push(' '),
        _ => text.push_str(&"\n".repeat(breaks - 1)),
    }
}
