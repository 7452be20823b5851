//! A copy of a statement that can be read at any offset with no check for its end.

use std::num::NonZero;

use wide::u8x16;

use super::cursor::is_word_byte;

/// Offsets are taken modulo this, which tells the compiler that every read is within the copy.
const OFFSETS: usize = 256;
/// The most bytes that one read takes.
const WIDEST_READ: usize = 32;
/// A reader may look this far past the end of a statement before it stops.
const LOOK_AHEAD: usize = 8;

/// The bytes of a statement, with a zero after them. A statement that is too long for the copy reads
/// as empty, so whatever reads it finds nothing and leaves it to the general parser.
pub struct PaddedText {
    bytes: [u8; OFFSETS + WIDEST_READ],
    length: u8,
}

impl PaddedText {
    pub(super) const EMPTY: Self = Self { bytes: [0; _], length: 0 };

    /// Copies a statement. Bytes of an earlier one may be left after the zero that ends it.
    #[inline(always)]
    pub(super) fn load(&mut self, statement: &str) {
        if statement.len() < OFFSETS - LOOK_AHEAD {
            self.bytes[..statement.len()].copy_from_slice(statement.as_bytes());
            (self.bytes[statement.len()], self.length) = (0, statement.len() as u8);
        } else {
            *self = Self::EMPTY;
        }
    }

    /// The statement, without its padding.
    #[inline(always)]
    pub fn statement(&self) -> &[u8] {
        &self.bytes[..self.length.into()]
    }

    /// The byte at an offset.
    #[inline(always)]
    pub fn byte(&self, at: usize) -> u8 {
        self.bytes[at % OFFSETS]
    }

    /// At least 32 bytes from an offset on.
    #[inline(always)]
    pub fn from(&self, at: usize) -> &[u8] {
        &self.bytes[at % OFFSETS..]
    }

    /// The offset of the first byte from `at` on that is not a blank.
    #[inline(always)]
    pub(super) fn after_blanks(&self, mut at: usize) -> usize {
        while matches!(self.byte(at), b' ' | b'\t') {
            at += 1;
        }
        at
    }

    /// The start of the token after an operand that ends at `end`, and after a comma if one follows.
    #[inline(always)]
    pub(super) fn after_operand(&self, end: usize) -> usize {
        match *self.from(end) {
            [b',', b' ', b'!'..=u8::MAX, ..] => end + 2,
            [0, ..] => end,
            _ => {
                let next = self.after_blanks(end);
                if self.byte(next) == b',' { self.after_blanks(next + 1) } else { next }
            }
        }
    }

    /// The end of the name or number at an offset.
    pub(super) fn word_end(&self, mut at: usize) -> usize {
        while is_word_byte(self.byte(at)) {
            at += 1;
        }
        at
    }

    /// The distance from an offset to the next `mark` or byte up to `highest`, if it is below 32.
    #[inline(always)]
    pub(super) fn distance_to(&self, at: usize, mark: u8, highest: u8) -> Option<usize> {
        let stops = |bytes: &[u8; 16]| {
            let bytes = u8x16::from_array(*bytes);
            let is_low = bytes.min(u8x16::splat(highest)).simd_eq(bytes);
            (is_low | bytes.simd_eq(u8x16::splat(mark))).to_bitmask()
        };
        let [low, high, ..] = self.from(at).as_chunks().0 else { return None };
        NonZero::new(stops(low) | stops(high) << 16).map(|found| found.trailing_zeros() as usize)
    }

    /// Fewer than 32 bytes from an offset on, with zeros after them.
    #[inline(always)]
    pub(super) fn first_bytes(&self, at: usize, length: usize) -> [u64; 4] {
        static ONES_THEN_ZEROS: [[u8; WIDEST_READ]; 2] = [[u8::MAX; _], [0; _]];
        let masks =
            ONES_THEN_ZEROS.as_flattened()[WIDEST_READ - length % WIDEST_READ..].as_chunks().0;
        let words = self.from(at).as_chunks().0;
        std::array::from_fn(|it| u64::from_le_bytes(words[it]) & u64::from_le_bytes(masks[it]))
    }

    /// The decimal or hexadecimal number at an offset, and its end, if no operator follows it.
    #[inline(always)]
    pub(super) fn lone_integer(&self, at: usize) -> Option<(i64, usize)> {
        let is_negative = self.byte(at) == b'-';
        let (size, end) = plain_number(|at| self.byte(at), at + usize::from(is_negative))?;
        let is_alone = matches!(
            self.byte(self.after_blanks(end)),
            0 | b',' | b')' | b']' | b':' | b'a'..=b'z'
        );
        (is_alone && !is_word_byte(self.byte(end)))
            .then(|| (if is_negative { size.wrapping_neg() } else { size }, end))
    }
}

/// The value of each hexadecimal digit, and 16 for any other byte.
static DIGITS: [u8; 256] = {
    let (mut values, mut byte) = ([16; 256], 0);
    while byte < values.len() {
        if let Some(value) = (byte as u8 as char).to_digit(16) {
            values[byte] = value as u8;
        }
        byte += 1;
    }
    values
};

/// The value and the end of the digits at an offset of a text, which are decimal or follow `0x`.
/// The caller must see that no letter or digit comes next, as in `010` or `1.5`.
#[inline(always)]
pub fn plain_number(byte: impl Fn(usize) -> u8, at: usize) -> Option<(i64, usize)> {
    let digits = |radix: u8, start: usize, most: usize| {
        let (mut value, mut end) = (0i64, start);
        while let digit = DIGITS[usize::from(byte(end))]
            && digit < radix
        {
            (value, end) = (value.wrapping_mul(radix.into()).wrapping_add(digit.into()), end + 1);
        }
        (1..=most).contains(&(end - start)).then_some((value, end))
    };
    match byte(at) {
        b'0' if byte(at + 1) == b'x' => digits(16, at + 2, 16),
        b'0' => Some((0, at + 1)),
        b'1'..=b'9' => digits(10, at, 18),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::PaddedText;

    fn padded(statement: &str) -> PaddedText {
        let mut text = PaddedText::EMPTY;
        text.load(statement);
        text
    }

    #[test]
    fn only_a_whole_integer_is_alone() {
        assert_eq!(padded("-12 glc").lone_integer(0), Some((-12, 3)));
        assert_eq!(padded("0xffffffffffffffff]").lone_integer(0), Some((-1, 18)));
        for text in ["1 + 2", "010", "1.5", "1e3", "1f", "0x", "0x10000000000000000", "-", "--1"] {
            assert_eq!(padded(text).lone_integer(0), None, "{text}");
        }
    }

    #[test]
    fn a_statement_that_is_too_long_reads_as_empty() {
        assert_eq!(padded(&"1".repeat(300)).byte(0), 0);
    }
}
