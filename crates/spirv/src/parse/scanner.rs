//! Tokens. The parser asks for the one that it expects, so nothing is read twice.

use super::Parser;
use crate::error::{OffsetError, Result, ensure, fail};
use crate::grammar::Table;
use crate::tables::Text;

/// The bytes that can follow the first of a keyword, and those that can in other names.
const IN_KEYWORD: u8 = 1;
const IN_NAME: u8 = 2;

static BYTE_CLASSES: [u8; 256] = {
    let (mut classes, mut byte) = ([0; 256], 0u8);
    while byte < 128 {
        if byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.') {
            classes[byte as usize] = IN_KEYWORD | IN_NAME;
        }
        byte += 1;
    }
    classes[b'-' as usize] = IN_NAME;
    classes
};

fn continues_keyword(byte: u8) -> bool {
    BYTE_CLASSES[usize::from(byte)] & IN_KEYWORD != 0
}

pub fn continues_name(byte: u8) -> bool {
    BYTE_CLASSES[usize::from(byte)] & IN_NAME != 0
}

impl<'a> Parser<'a> {
    pub(super) fn at(&self) -> u32 {
        self.position as u32
    }

    pub(super) fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.position..]
    }

    /// The first byte of the next token, or 0 at the end.
    pub(super) fn peek(&self) -> u8 {
        self.text.as_bytes().get(self.position).copied().unwrap_or(0)
    }

    /// Takes a token of so many bytes, and the spaces and comments after it.
    #[inline]
    pub(super) fn advance(&mut self, length: usize) {
        let (bytes, end) = (self.text.as_bytes(), self.position + length);
        (self.last_end, self.position) = (end, end);
        // Nearly every token is followed by another at once, or after one space.
        match bytes.get(end..end + 2) {
            Some(&[b' ', next]) if next > b' ' && next != b'/' => self.position += 1,
            Some(&[next, _]) if next > b' ' && next != b'/' => {}
            _ => self.skip_spaces(),
        }
    }

    #[inline(never)]
    fn skip_spaces(&mut self) {
        let (bytes, mut position) = (self.text.as_bytes(), self.position);
        loop {
            position += match bytes.get(position) {
                Some(b' ' | b'\n' | b'\t' | b'\r') => 1,
                Some(b'/') if bytes.get(position + 1) == Some(&b'/') => {
                    let rest = &bytes[position..];
                    memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())
                }
                _ => break,
            };
        }
        self.position = position;
    }

    /// Like [`Parser::advance`], and gives the token.
    pub(super) fn take(&mut self, length: usize) -> &'a str {
        let token = &self.text[self.position..self.position + length];
        self.advance(length);
        token
    }

    /// Takes a name, a string or one character, whatever it means.
    pub(super) fn skip_token(&mut self) {
        let rest = self.rest();
        let length = match self.peek() {
            b'"' => {
                let mut is_escaped = false;
                let ends = |&byte: &u8| {
                    let ends = byte == b'\n' || byte == b'"' && !is_escaped;
                    is_escaped = byte == b'\\' && !is_escaped;
                    ends
                };
                rest[1..].iter().position(ends).map_or(rest.len(), |inside| inside + 2)
            }
            first if continues_keyword(first) || b"%^#!@".contains(&first) => {
                self.run(1, continues_name)
            }
            _ => self.text.ceil_char_boundary(self.position + 1) - self.position,
        };
        self.advance(length);
    }

    /// How many bytes from `start` on pass a test, with `start` added.
    #[inline]
    pub(super) fn run(&self, start: usize, test: impl Fn(u8) -> bool) -> usize {
        let (bytes, mut end) = (self.text.as_bytes(), self.position + start);
        while bytes.get(end).is_some_and(|&byte| test(byte)) {
            end += 1;
        }
        end - self.position
    }

    /// A missing token is reported at the end of the one before it.
    pub(super) fn expected(&self, what: &str) -> OffsetError {
        let next = self.text[self.position..].chars().next();
        let Some(odd) = next.filter(|c| !c.is_ascii_graphic()) else {
            return OffsetError::new(self.last_end as u32, format!("expected {what}"));
        };
        let name = match odd {
            '\u{a0}' | '\u{202f}' => "no-break space",
            '\u{2018}'..='\u{201f}' => "curly quote",
            '\u{2010}'..='\u{2015}' | '\u{2212}' => "typographic dash",
            '\u{fffd}' if self.is_lossy => {
                return OffsetError::new(self.at(), "this is not UTF-8 text");
            }
            _ => "character",
        };
        OffsetError::new(
            self.at(),
            format!("expected {what}, not the {name} U+{:04X}", u32::from(odd)),
        )
    }

    /// Like [`Parser::expected`], but at the token that is there instead.
    pub(super) fn expected_here(&mut self, what: &str) -> OffsetError {
        self.last_end = self.position;
        self.expected(what)
    }

    /// Like [`Parser::expect`], for a token of a template. Most are one byte long.
    #[inline]
    pub(super) fn expect_token(&mut self, token: Text) -> Result {
        match token.as_bytes() {
            &[only] if self.peek() == only => {
                self.advance(1);
                Ok(())
            }
            _ => self.expect_word(token),
        }
    }

    #[inline(never)]
    fn expect_word(&mut self, token: Text) -> Result {
        self.expect(token.as_str())
    }

    /// Takes punctuation or a keyword if it is next.
    #[inline]
    pub(super) fn eat(&mut self, token: &str) -> bool {
        let found = self.is_next(token);
        if found {
            self.advance(token.len());
        }
        found
    }

    #[inline]
    pub(super) fn is_next(&self, token: &str) -> bool {
        match token.as_bytes() {
            &[only] => self.peek() == only,
            bytes => self.rest().strip_prefix(bytes).is_some_and(|after| {
                !bytes[0].is_ascii_alphabetic()
                    || !after.first().is_some_and(|&it| continues_keyword(it))
            }),
        }
    }

    #[inline]
    pub(super) fn expect(&mut self, token: &str) -> Result {
        if self.eat(token) { Ok(()) } else { Err(self.missing(token)) }
    }

    #[cold]
    fn missing(&mut self, token: &str) -> OffsetError {
        let what = format!("`{token}`");
        if token.starts_with(char::is_alphabetic) {
            self.expected_here(&what)
        } else {
            self.expected(&what)
        }
    }

    /// The keyword that is next; empty if none is.
    pub(super) fn peek_keyword(&self) -> &'a str {
        let starts = self.peek().is_ascii_alphabetic() || self.peek() == b'_';
        &self.text[self.position..][..if starts { self.run(1, continues_keyword) } else { 0 }]
    }

    pub(super) fn keyword(&mut self, what: &str) -> Result<&'a str> {
        match self.peek_keyword().len() {
            0 => Err(self.expected_here(what)),
            length => Ok(self.take(length)),
        }
    }

    /// The name after `%`, `^`, `#` or `!`.
    pub(super) fn prefixed_name(&mut self) -> Result<&'a str> {
        let length = match self.rest().get(1) {
            Some(b'0'..=b'9') => self.run(1, |byte| byte.is_ascii_digit()),
            _ => self.run(1, continues_name),
        };
        ensure!(length > 1, self.at(), "expected a name after `{}`", char::from(self.peek()));
        self.position += 1;
        Ok(self.take(length - 1))
    }

    pub(super) fn symbol(&mut self) -> Result<String> {
        if self.peek() != b'@' {
            return Err(self.expected_here("a symbol such as `@name`"));
        }
        self.position += 1;
        if self.peek() != b'"' {
            let at = self.at() - 1;
            let name = self.keyword("a name");
            return name.map(str::to_owned).map_err(|_| {
                OffsetError::new(at, "a symbol starts with a letter or `_`")
                    .help("quote it, as in `@\"1\"`")
            });
        }
        let at = self.at();
        let name = self.utf8_string()?;
        ensure!(!name.is_empty(), at, "a symbol needs a name");
        Ok(name)
    }

    pub(super) fn string(&mut self) -> Result<Vec<u8>> {
        if self.peek() != b'"' {
            return Err(self.expected_here("a string"));
        }
        let digit = |byte: u8| char::from(byte).to_digit(16).unwrap_or(0) as u8;
        let (mut bytes, mut length) = (Vec::new(), 1);
        loop {
            let at = self.at() + length as u32;
            let (byte, width) = match self.rest()[length..] {
                [b'"', ..] => break,
                [] | [b'\n' | b'\r', ..] => fail!(at, "the string is not closed"),
                [b'\\', b'n', ..] => (b'\n', 2),
                [b'\\', b't', ..] => (b'\t', 2),
                [b'\\', byte @ (b'"' | b'\\'), ..] => (byte, 2),
                [b'\\', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                    (digit(high) << 4 | digit(low), 3)
                }
                [b'\\', ..] => fail!(at, "unknown escape; write `\\\\` for a backslash"),
                [0xef, 0xbf, 0xbd, ..] if self.is_lossy => {
                    fail!(
                        at,
                        "the string is not UTF-8; write other bytes as escapes such as `\\E9`"
                    )
                }
                [byte, ..] => (byte, 1),
            };
            bytes.push(byte);
            length += width;
        }
        self.advance(length + 1);
        Ok(bytes)
    }

    pub(super) fn utf8_string(&mut self) -> Result<String> {
        let at = self.at();
        String::from_utf8(self.string()?).map_err(|_| OffsetError::new(at, "a name must be UTF-8"))
    }

    /// One or more items with commas between them.
    pub(super) fn separated(&mut self, mut item: impl FnMut(&mut Self) -> Result) -> Result {
        item(self)?;
        while self.eat(",") {
            item(self)?;
        }
        Ok(())
    }

    /// Any number of items between brackets.
    pub(super) fn bracketed(
        &mut self,
        brackets: &str,
        item: impl FnMut(&mut Self) -> Result,
    ) -> Result {
        let (open, close) = brackets.split_at(1);
        self.expect(open)?;
        if !self.is_next(close) {
            self.separated(item)?;
        }
        self.expect(close)
    }

    pub(super) fn list<T>(
        &mut self,
        brackets: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.bracketed(brackets, |parser| item(parser).map(|item| items.push(item)))?;
        Ok(items)
    }

    /// Takes a bracketed body without understanding it, and gives all the text from `start`.
    pub(super) fn verbatim(&mut self, start: u32) -> Result<&'a str> {
        let mut depth = usize::from(self.eat("<") || self.eat("("));
        while depth > 0 {
            match self.rest() {
                [] => fail!(start, "the bracket is not closed"),
                [b'"', ..] => _ = self.string()?,
                [b'-', b'>', ..] | [b'>', b'=', ..] => self.advance(2),
                [byte, ..] => {
                    depth = depth + usize::from(b"<([{".contains(byte))
                        - usize::from(b">)]}".contains(byte));
                    self.advance(self.text.ceil_char_boundary(self.position + 1) - self.position);
                }
            }
        }
        Ok(&self.text[start as usize..self.last_end])
    }

    /// An enumerant's name, or a mask's names with bars between them.
    pub(super) fn enumerant(&mut self, table: Table) -> Result<u32> {
        let mut value = 0;
        loop {
            let (at, length) = (self.at(), self.run(0, continues_keyword));
            if length == 0 {
                return Err(self.expected_here(&format!("a name of {}", describe(table))));
            }
            value |= look_up(table, self.take(length), at)?;
            if !(table.is_mask() && self.eat("|")) {
                return Ok(value);
            }
        }
    }

    /// The same in quotes.
    pub(super) fn quoted_enumerant(&mut self, table: Table) -> Result<u32> {
        let (at, length) = (self.at(), self.run(1, |byte| byte != b'"' && byte != b'\n'));
        if self.peek() != b'"' || self.rest().get(length) != Some(&b'"') {
            return Err(self.expected_here(&format!("a name of {} in quotes", describe(table))));
        }
        let names = &self.take(length + 1)[1..length];
        if let Some((_, _, value)) =
            self.last_quoted.filter(|last| (last.0, last.1) == (table, names))
        {
            return Ok(value);
        }
        if !table.is_mask() {
            let value = look_up(table, names, at)?;
            self.last_quoted = Some((table, names, value));
            return Ok(value);
        }
        names.split('|').try_fold(0, |value, name| Ok(value | look_up(table, name.trim(), at)?))
    }
}

fn describe(table: Table) -> String {
    if table.name() == "ext" { "extension".to_owned() } else { table.name().replace('_', " ") }
}

fn look_up(table: Table, name: &str, at: u32) -> Result<u32> {
    let entry = table.named(name);
    Ok(entry
        .ok_or_else(|| OffsetError::unknown(at, &describe(table), name, table.names()))?
        .value())
}
