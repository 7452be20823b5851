//! Puts lines together from their templates. Most of a disassembly is written here.
//!
//! Each piece is copied at a fixed size and the next one writes over its excess, so that there is
//! no call, and no branch that is hard to predict.

use super::{Code, InstructionLines, Line};

/// Nearly all pieces of a line are shorter.
pub const FIXED_COPY: usize = 32;
const CAPACITY: usize = 8 << 10;
/// More than any line, with the excess of its last piece.
const LONGEST_LINE: usize = 2 << 10;
/// On gfx1250 a tuple can end this far past the last register.
const NUMBERS: usize = 512;

/// The digits of each number, and in the last byte how many they are.
static DIGITS: [[u8; 4]; NUMBERS] = {
    let (mut all, mut number) = ([[0; 4]; _], 0);
    while number < NUMBERS {
        let count = 1 + (number >= 10) as usize + (number >= 100) as usize;
        let (mut place, mut rest) = (count, number);
        while place > 0 {
            place -= 1;
            (all[number][place], rest) = (b'0' + (rest % 10) as u8, rest / 10);
        }
        all[number][3] = count as u8;
        number += 1;
    }
    all
};

pub fn digits_of(number: usize) -> &'static str {
    let digits = &DIGITS[number % NUMBERS];
    str::from_utf8(&digits[..digits[3].into()]).expect("digits are text")
}

/// Lines that are on their way into a string.
pub struct LineBuffer {
    bytes: [u8; CAPACITY + FIXED_COPY],
    length: usize,
}

impl LineBuffer {
    pub const EMPTY: Self = Self { bytes: [0; _], length: 0 };

    pub fn is_full(&self) -> bool {
        self.length > CAPACITY - LONGEST_LINE
    }

    /// Adds the line of the instruction that `code` starts with.
    #[inline(always)]
    pub fn push(&mut self, lines: &InstructionLines, line: &Line, code: Code) {
        let (text, mut from, mut end) = (lines.text.as_bytes(), line.start as usize, self.length);
        for gap in lines.gaps_of(line) {
            end = self.copy(end, &text[from..], gap.before.into());
            from += usize::from(gap.before) + usize::from(gap.digits);
            let digits = &DIGITS[gap.number.in_code(code) % NUMBERS];
            self.bytes[end % CAPACITY..][..digits.len()].copy_from_slice(digits);
            end += usize::from(digits[3]);
        }
        self.length = self.copy(end, &text[from..], line.range().end - from);
    }

    /// Writes the first `length` bytes of `text` at an offset, and gives their end.
    #[inline(always)]
    fn copy(&mut self, at: usize, text: &[u8], length: usize) -> usize {
        let mut done = 0;
        loop {
            self.bytes[(at + done) % CAPACITY..][..FIXED_COPY]
                .copy_from_slice(&text[done..][..FIXED_COPY]);
            done += FIXED_COPY;
            if done >= length {
                return at + length;
            }
        }
    }

    /// Moves the lines to the end of a string.
    pub fn move_to(&mut self, out: &mut String) {
        let lines = &self.bytes[..std::mem::take(&mut self.length)];
        out.push_str(str::from_utf8(lines).expect("the pieces are ASCII"));
    }
}
