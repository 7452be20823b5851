//! Numbers, characters and strings as they are written.

use crate::cursor::{Cursor, continues_name};
use crate::error::Error;
use crate::scan::Text;

/// A token that starts with a digit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Number<'t> {
    Integer(u128),
    /// The text of a number with a point or an exponent.
    Real(&'t str),
    /// A reference to a numbered label: `1b` or `1f`.
    Label {
        number: u64,
        forward: bool,
    },
}

impl<'t> Cursor<'t> {
    pub fn at_number(&self) -> bool {
        match self.peek() {
            b'.' => {
                let mut after = Self { at: self.at + 1, ..*self };
                let digits = after.run_length(|byte| byte.is_ascii_digit());
                after.at += digits;
                digits > 0 && (!continues_name(after.peek()) || after.peek() | 0x20 == b'e')
            }
            byte => byte.is_ascii_digit(),
        }
    }

    /// A short decimal or hexadecimal integer with no suffix, which most numbers are.
    #[inline(always)]
    pub fn plain_integer(&mut self) -> Option<i64> {
        let (value, end) = gfxas_isa::plain_number(|at| self.text.byte(at), self.at)?;
        (!continues_name(self.text.byte(end))).then(|| self.skip(end - self.at)).map(|()| value)
    }

    /// An integer that is a whole index, as in `[4:7]`.
    #[inline(always)]
    pub fn lone_integer(&mut self) -> Option<i64> {
        let mut ahead = *self;
        let number = ahead.plain_integer().filter(|_| matches!(ahead.peek(), b':' | b']'))?;
        *self = ahead;
        Some(number)
    }

    pub fn number(&mut self) -> Result<Number<'t>, Error> {
        let (start, token) = (self.at, self.here());
        let (radix, prefix) = match (self.peek(), self.peek_at(1) | 0x20) {
            (b'0', b'x') => (16, 2),
            (b'0', b'b') if self.peek_at(2).is_ascii_digit() => (2, 2),
            (b'0', _) => (8, 0),
            _ => (10, 0),
        };
        self.at += prefix;
        let is_digit = |byte: u8| char::from(byte).is_digit(radix.max(10));
        let digits = &self.text[self.at..self.at + self.run_length(is_digit)];
        self.at += digits.len();
        let exponent = if radix == 16 { b'p' } else { b'e' };
        if radix != 2 && (self.peek() == b'.' || self.peek() | 0x20 == exponent) {
            self.pass_fraction_and_exponent(is_digit, exponent);
            let length = std::mem::replace(&mut self.at, start) - start;
            return Ok(Number::Real(self.take(length)));
        }
        let value = u128::from_str_radix(digits, radix).map_err(|error| {
            let message = match error.kind() {
                std::num::IntErrorKind::PosOverflow => "the number is too large",
                _ if radix == 8 => "a number that starts with 0 is octal, and has no 8 or 9",
                _ => "this is not a number",
            };
            Error::new(token.clone(), message)
        })?;
        let suffix = self.take(self.run_length(continues_name));
        if suffix.is_empty() {
            return Ok(Number::Integer(value));
        }
        match &*suffix.to_ascii_lowercase() {
            "u" | "l" | "ul" | "ll" | "ull" => Ok(Number::Integer(value)),
            way @ ("b" | "f") => Ok(Number::Label { number: value as u64, forward: way == "f" }),
            _ => Err(Error::new(token, "this is not a number")),
        }
    }

    fn pass_fraction_and_exponent(&mut self, is_digit: impl Fn(u8) -> bool, exponent: u8) {
        if self.peek() == b'.' {
            self.at += 1;
            self.at += self.run_length(is_digit);
        }
        if self.peek() | 0x20 == exponent {
            self.at += 1 + usize::from(matches!(self.peek_at(1), b'+' | b'-'));
            self.at += self.run_length(|byte| byte.is_ascii_digit());
        }
    }

    /// An integer that is written as one number.
    pub fn integer(&mut self) -> Result<u64, Error> {
        let before = *self;
        if let Some(value) = self.plain_integer() {
            return Ok(value as u64);
        }
        match self.at_number().then(|| self.number()).transpose()? {
            Some(Number::Integer(value)) => u64::try_from(value)
                .map_err(|_| Error::new(before.here(), "the number does not fit in 64 bits")),
            _ => Err(before.expected("an integer")),
        }
    }

    /// A character in single quotes.
    pub fn character(&mut self) -> Result<i64, Error> {
        let Some(length) = character_length(&self.text.as_bytes()[self.at..]) else {
            return Err(Error::new(self.here(), "single quotes hold one ASCII character"));
        };
        Ok(i64::from(match *self.take(length).as_bytes() {
            [_, b'\\', letter, _] => escaped(letter).unwrap_or(letter),
            ref plain => plain[1],
        }))
    }

    /// What stands between double quotes, with its escapes as written.
    pub fn raw_string(&mut self) -> Result<&'t str, Error> {
        if self.peek() != b'"' {
            return Err(self.expected("a string in double quotes"));
        }
        let Some(length) = string_length(&self.text.as_bytes()[self.at..]) else {
            return Err(Error::new(self.at..self.text.len(), "the string has no closing quote"));
        };
        Ok(&self.take(length)[1..length - 1])
    }

    /// The bytes of a string.
    pub fn string_bytes(&mut self) -> Result<Vec<u8>, Error> {
        let start = self.at + 1;
        let raw = self.raw_string()?.as_bytes();
        let (mut bytes, mut at) = (Vec::with_capacity(raw.len() + 1), 0);
        while let Some(plain) = memchr::memchr(b'\\', &raw[at..]) {
            bytes.extend_from_slice(&raw[at..at + plain]);
            at += plain;
            let (byte, length) = unescape(&raw[at + 1..]).ok_or_else(|| {
                Error::new(start + at..start + at + 2, "this escape is unknown, or above 255")
                    .with_help(r#"the escapes are \b \f \n \r \t \" \\ \177 and \x7f"#)
            })?;
            bytes.push(byte);
            at += 1 + length;
        }
        bytes.extend_from_slice(&raw[at..]);
        Ok(bytes)
    }

    /// A string that must be text.
    pub fn string(&mut self) -> Result<String, Error> {
        let start = self.at;
        String::from_utf8(self.string_bytes()?)
            .map_err(|_| Error::new(self.since(start), "this string must be UTF-8 text"))
    }
}

/// The top bit of each of eight bytes.
const TOP_BITS: u64 = 0x8080_8080_8080_8080;

/// Sets the top bit of each of eight bytes that is from `first` to `last`, which are ASCII.
#[inline(always)]
fn bytes_between(bytes: u64, first: u8, last: u8) -> u64 {
    // Adding carries into a byte's top bit where the byte is at least `least`.
    let from = |least: u8| (bytes & !TOP_BITS) + u64::from(0x80 - least) * (TOP_BITS >> 7);
    from(first) & !from(last + 1) & !bytes & TOP_BITS
}

/// The value of eight hexadecimal digits, which are read all at once.
#[inline]
pub fn hex_word(digits: [u8; 8]) -> Option<u32> {
    let word = u64::from_be_bytes(digits);
    let letters = bytes_between(word | 0x2020_2020_2020_2020, b'a', b'f');
    if bytes_between(word, b'0', b'9') | letters != TOP_BITS {
        return None;
    }
    let nibbles = (word & 0x0f0f_0f0f_0f0f_0f0f) + 9 * (letters >> 7);
    let bytes = (nibbles >> 4 | nibbles) & 0x00ff_00ff_00ff_00ff;
    let halves = (bytes >> 8 | bytes) & 0x0000_ffff_0000_ffff;
    Some((halves >> 16 | halves) as u32)
}

/// The length of the string that `bytes` starts with, quotes included.
pub fn string_length(bytes: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += memchr::memchr3(b'"', b'\\', b'\n', bytes.get(at..)?)?;
        match bytes[at] {
            b'"' => return Some(at + 1),
            b'\\' if bytes.get(at + 1) != Some(&b'\n') => at += 2,
            _ => return None,
        }
    }
}

/// The length of the character that `bytes` starts with, quotes included.
pub fn character_length(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [_, b'\\', b' '..=b'~', b'\'', ..] => Some(4),
        [_, b' '..=b'~' | b'\t', b'\'', ..] => Some(3),
        _ => None,
    }
}

fn escaped(letter: u8) -> Option<u8> {
    let known = [(b'b', 8), (b'f', 12), (b'n', b'\n'), (b'r', b'\r'), (b't', b'\t')];
    known.into_iter().find(|&(name, _)| name == letter).map(|(_, byte)| byte)
}

/// The byte that the text after a backslash stands for, and the length of that text.
fn unescape(text: &[u8]) -> Option<(u8, usize)> {
    let digits = |text: &[u8], radix: u32| {
        let values = text.iter().map_while(|&byte| char::from(byte).to_digit(radix));
        values.fold((0u32, 0), |(sum, count), digit| (sum.wrapping_mul(radix) + digit, count + 1))
    };
    match text[0] {
        b'x' | b'X' => {
            let (value, count) = digits(&text[1..], 16);
            (count > 0).then_some((value as u8, count + 1))
        }
        b'0'..=b'7' => {
            let (value, count) = digits(&text[..text.len().min(3)], 8);
            Some((u8::try_from(value).ok()?, count))
        }
        byte @ (b'"' | b'\\') => Some((byte, 1)),
        letter => Some((escaped(letter)?, 1)),
    }
}

/// The value of a decimal or hexadecimal real number.
pub fn real_value(text: &str) -> Option<f64> {
    let Some(hex) = text.strip_prefix("0x").or(text.strip_prefix("0X")) else {
        return text.parse().ok();
    };
    let (digits, exponent) = hex.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mantissa = u128::from_str_radix(&[whole, fraction].concat(), 16).ok()?;
    let exponent = i32::from(exponent.parse::<i16>().ok()?) - 4 * fraction.len() as i32;
    // In two steps, as the power alone may be out of range.
    Some(mantissa as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

/// The value of an integer as a source would write it, perhaps after a minus sign.
pub fn parse_integer(text: &str) -> Option<i64> {
    let mut cursor = Cursor::within(text, 0);
    let is_negative = cursor.eat(b'-');
    let magnitude = cursor.integer().ok().filter(|_| cursor.at_end())? as i64;
    Some(if is_negative { magnitude.wrapping_neg() } else { magnitude })
}
