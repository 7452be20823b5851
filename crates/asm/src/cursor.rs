//! A place in one statement, and the tokens that start there.

use std::ops::Range;

use crate::error::Error;
use crate::scan::name_end;

const NAME_START: u8 = 1;
const NAME_PART: u8 = 2;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 128 {
        classes[byte as usize] = match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'.' | b'$' => NAME_START | NAME_PART,
            b'0'..=b'9' | b'?' | b'@' => NAME_PART,
            _ => 0,
        };
        byte += 1u8;
    }
    classes
};

pub fn starts_name(byte: u8) -> bool {
    CLASSES[usize::from(byte)] & NAME_START != 0
}

pub fn continues_name(byte: u8) -> bool {
    CLASSES[usize::from(byte)] & NAME_PART != 0
}

#[inline(always)]
pub fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// Reads the tokens of a statement. It rests on a token or at the end, never on a blank.
///
/// Offsets count from the start of the line, as the range of an [`Error`] does.
#[derive(Debug, Clone, Copy)]
pub struct Cursor<'t> {
    /// The line, without its comment.
    pub text: &'t str,
    /// The offset of the next token.
    pub at: usize,
}

impl<'t> Cursor<'t> {
    /// A cursor at an offset in one statement.
    #[inline]
    pub fn within(text: &'t str, at: usize) -> Self {
        let mut cursor = Self { text, at };
        cursor.skip(0);
        cursor
    }

    /// The next byte; 0 at the end.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    #[inline]
    pub fn peek_at(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(0)
    }

    #[inline]
    pub fn at_end(&self) -> bool {
        self.at >= self.text.len()
    }

    /// Passes over `length` bytes and the blanks after them.
    #[inline(always)]
    pub fn skip(&mut self, length: usize) {
        let (bytes, mut at) = (self.text.as_bytes(), self.at + length);
        while at < bytes.len() && is_blank(bytes[at]) {
            at += 1;
        }
        self.at = at;
    }

    /// The next `length` bytes, which are passed over.
    #[inline(always)]
    pub fn take(&mut self, length: usize) -> &'t str {
        let token = &self.text[self.at..self.at + length];
        self.skip(length);
        token
    }

    /// The rest of the statement, which is not passed over.
    pub fn rest(&self) -> &'t str {
        self.text[self.at..].trim_ascii_end()
    }

    /// The rest of the statement, which is passed over.
    pub fn take_rest(&mut self) -> &'t str {
        let rest = self.rest();
        self.at = self.text.len();
        rest
    }

    /// The number of bytes from here that pass a test.
    #[inline]
    pub fn run_length(&self, test: impl Fn(u8) -> bool) -> usize {
        let rest = &self.text.as_bytes()[self.at..];
        rest.iter().position(|&byte| !test(byte)).unwrap_or(rest.len())
    }

    /// Passes over a punctuation mark, if it is next.
    #[inline]
    pub fn eat(&mut self, mark: u8) -> bool {
        let found = self.peek() == mark;
        if found {
            self.skip(1);
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, mark: u8) -> Result<(), Error> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected_mark(mark)) }
    }

    #[inline]
    pub fn expect_end(&self) -> Result<(), Error> {
        if self.at_end() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    /// The next token, if it is an unquoted name.
    #[inline(always)]
    pub fn word(&mut self) -> Option<&'t str> {
        if !starts_name(self.peek()) {
            return None;
        }
        Some(self.take(name_end(self.text.as_bytes(), self.at) - self.at))
    }

    /// Passes over this word, if it is next.
    pub fn eat_word(&mut self, word: &str) -> bool {
        let mut ahead = *self;
        let found = ahead.word() == Some(word);
        if found {
            *self = ahead;
        }
        found
    }

    /// A name, which may be in quotes.
    #[inline]
    pub fn name(&mut self) -> Result<&'t str, Error> {
        if self.peek() == b'"' {
            return self.raw_string();
        }
        self.word().ok_or_else(|| self.expected("a name"))
    }

    /// The bytes from `start` to the end of the last token read.
    #[inline]
    pub fn since(&self, start: usize) -> Range<usize> {
        let mut end = self.at;
        while end > start && is_blank(self.text.as_bytes()[end - 1]) {
            end -= 1;
        }
        start..end
    }

    /// The bytes of the name that starts at `start` and has just been read, without its quotes.
    pub fn name_since(&self, start: usize) -> Range<usize> {
        let Range { start, end } = self.since(start);
        let quotes = usize::from(self.text[start..].starts_with('"'));
        start + quotes..end - quotes
    }

    /// The bytes of the next token.
    pub fn here(&self) -> Range<usize> {
        let first = self.text[self.at..].chars().next().map_or(0, char::len_utf8);
        self.at..self.at + self.run_length(continues_name).max(first)
    }

    /// The bytes of the whole statement.
    pub fn whole(&self) -> Range<usize> {
        Self::within(self.text, 0).at..self.text.len()
    }

    /// The bytes of the first word on the line.
    pub fn first_word(&self) -> Range<usize> {
        Self::within(self.text, 0).here()
    }

    /// Reads items with commas between them, up to the end of the line. There may be none.
    #[inline]
    pub fn each(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut has_more = !self.at_end();
        while has_more {
            item(self)?;
            has_more = !self.at_end();
            if has_more {
                self.expect(b',')?;
            }
        }
        Ok(())
    }

    /// Passes over the operands of a directive that changes nothing.
    pub fn ignore_rest(&mut self) -> Result<(), Error> {
        self.take_rest();
        Ok(())
    }

    /// An error at the next token, which is not `what` it should be.
    #[cold]
    pub fn expected(&self, what: &str) -> Error {
        let message = match &self.text[self.here()] {
            "" => format!("expected {what} before the end of the line"),
            found => format!("expected {what}, not `{}`", &found[..found.floor_char_boundary(60)]),
        };
        Error::new(self.here(), message)
    }

    #[cold]
    fn expected_mark(&self, mark: u8) -> Error {
        self.expected(&format!("`{}`", char::from(mark)))
    }
}
