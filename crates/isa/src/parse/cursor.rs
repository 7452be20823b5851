//! A position in a statement. It never rests on a space.

use std::ops::Range;

static IS_WORD_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'?');
        byte += 1;
    }
    table
};

/// Whether a byte can be part of a name or number.
#[inline]
pub(crate) fn is_word_byte(byte: u8) -> bool {
    IS_WORD_BYTE[usize::from(byte)]
}

#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    pub text: &'a str,
    /// The start of the next token.
    pub position: usize,
    /// The end of the last token.
    pub token_end: usize,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn new(text: &'a str) -> Self {
        Self::after(text, 0)
    }

    /// A cursor after a first token of `length` bytes.
    #[inline]
    pub fn after(text: &'a str, length: usize) -> Self {
        let mut cursor = Self { text, position: 0, token_end: 0 };
        cursor.advance(length);
        cursor
    }

    #[inline]
    pub fn at_end(&self) -> bool {
        self.position >= self.text.len()
    }

    /// The byte `offset` past the position, or zero past the end.
    #[inline]
    pub fn byte(&self, offset: usize) -> u8 {
        self.text.as_bytes().get(self.position + offset).copied().unwrap_or(0)
    }

    #[inline]
    pub fn peek(&self) -> u8 {
        self.byte(0)
    }

    pub fn rest(&self) -> &'a str {
        self.text.get(self.position..).unwrap_or("")
    }

    /// Consumes a token of `length` bytes, and the spaces after it.
    #[inline]
    pub fn advance(&mut self, length: usize) {
        self.advance_to(self.position + length);
    }

    /// Consumes a token that ends at an offset, and the spaces after it.
    #[inline]
    pub fn advance_to(&mut self, mut at: usize) {
        self.token_end = at;
        while let Some(b' ' | b'\t') = self.text.as_bytes().get(at) {
            at += 1;
        }
        self.position = at;
    }

    /// Goes back to a token's start.
    #[inline]
    pub fn return_to(&mut self, position: usize) {
        (self.token_end, self.position) = (position, position);
    }

    /// Consumes a punctuation mark, if it is next.
    #[inline]
    pub fn eat(&mut self, mark: u8) -> bool {
        let found = self.peek() == mark;
        if found {
            self.advance(1);
        }
        found
    }

    /// The name or number that is next; empty where there is none.
    #[inline]
    pub fn peek_word(&self) -> &'a str {
        let rest = self.rest();
        &rest[..rest.bytes().position(|byte| !is_word_byte(byte)).unwrap_or(rest.len())]
    }

    /// Consumes a name or number.
    #[inline]
    pub fn word(&mut self) -> &'a str {
        let word = self.peek_word();
        self.advance(word.len());
        word
    }

    /// Consumes a word, if it is next.
    #[inline]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.rest().starts_with(word) && !is_word_byte(self.byte(word.len()));
        if found {
            self.advance(word.len());
        }
        found
    }

    /// Consumes `name(`, if both are next.
    #[inline]
    pub fn eat_call(&mut self, name: &str) -> bool {
        let mut ahead = *self;
        let found = ahead.eat_word(name) && ahead.eat(b'(');
        if found {
            *self = ahead;
        }
        found
    }

    /// From `start` to the end of the last token.
    #[inline]
    pub fn since(&self, start: usize) -> Range<usize> {
        start..self.token_end.max(start)
    }

    /// The next token, for a message.
    pub fn token(&self) -> Range<usize> {
        let first_character = self.rest().chars().next().map_or(0, char::len_utf8);
        self.position..self.position + self.peek_word().len().max(first_character)
    }
}
