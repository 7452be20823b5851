//! The short way for operands as compilers write them: `v1`, `s[2:3]`, `-|v4|`, `vcc`, `12`.
//!
//! It only ever succeeds. Whatever is unusual or wrong is left, unread, to the general way, which
//! gives the same bits for all that is taken here.

use super::Parser;
use super::cursor::is_word_byte;
use super::register::WIDEST_TUPLE;
use crate::constant::integer_code;
use crate::flags::{Accept, Options};
use crate::model::{Class, Slot};
use crate::register::{FIRST_VGPR, File, Register, VECTOR_REGISTERS};
use crate::value::LOW_REGISTERS;

/// An operand code, and the end of its text.
type Read = Option<(u16, usize)>;

/// The byte at an offset, or zero past the end.
#[inline(always)]
fn byte(text: &[u8], at: usize) -> u8 {
    text.get(at).copied().unwrap_or(0)
}

/// The eight bytes at an offset, the first in the low bits, with zeros past the end.
#[inline(always)]
fn window(text: &[u8], at: usize) -> u64 {
    // Near the end of the text, the load starts before `at`.
    let start = at.min(text.len().wrapping_sub(8));
    match text.get(start..).and_then(<[u8]>::first_chunk) {
        Some(bytes) => u64::from_le_bytes(*bytes).unbounded_shr(8 * (at - start) as u32),
        None => text.iter().skip(at).rev().fold(0, |later, &byte| later << 8 | u64::from(byte)),
    }
}

/// The decimal number of at most three digits that a [`window`] starts with, how many digits it
/// has, and the byte after them. No branch depends on that count, since none could predict it.
#[inline(always)]
fn small_number(window: u64) -> Option<(u16, usize, u8)> {
    let digits = window as u32 ^ 0x3030_3030;
    let others = (((digits & 0x7f7f_7f7f) + 0x7676_7676) | digits) & 0x8080_8080;
    let count = (others | 1 << 31).trailing_zeros() / 8;
    // A number that goes on after a zero is octal.
    if (count == 0) | (count > 1) & (digits as u8 == 0) {
        return None;
    }
    let aligned = digits << (32 - 8 * count);
    let pairs = (10 * (aligned & 0x00ff_00ff)) + (aligned >> 8 & 0x00ff_00ff);
    let value = 100 * (pairs & 0xffff) + (pairs >> 16);
    Some((value as u16, count as usize, (window >> (8 * count)) as u8))
}

/// What follows a register's letter at `at`: the first register, how many, and the end of it all.
#[inline(always)]
fn range(text: &[u8], at: usize) -> Option<(u16, u16, usize)> {
    let after = window(text, at + 1);
    if after as u8 != b'[' {
        let (index, digits, next) = small_number(after)?;
        return (!is_word_byte(next)).then_some((index, 1, at + 1 + digits));
    }
    let (first, digits, b':') = small_number(after >> 8)? else { return None };
    let second = at + 3 + digits;
    let (last, digits, b']') = small_number(window(text, second))? else { return None };
    let more = last.checked_sub(first).filter(|&more| i64::from(more) < WIDEST_TUPLE)?;
    let end = second + digits + 1;
    (!is_word_byte(byte(text, end))).then_some((first, more + 1, end))
}

/// An integer that has an operand code, if no operator follows it.
#[inline(always)]
fn inline_integer(class: &Class, text: &[u8], at: usize) -> Read {
    let is_negative = byte(text, at) == b'-';
    let start = at + usize::from(is_negative);
    let (size, digits, next) = small_number(window(text, start))?;
    let value = if is_negative { -i64::from(size) } else { size.into() };
    let is_taken = matches!(next, 0 | b',') && class.accepts.intersects(Accept::INLINE);
    Some((integer_code(value).filter(|_| is_taken)?, start + digits))
}

impl Parser<'_> {
    /// Encodes the next operand if it is plain and suits the slot, and gives its end. The caller
    /// moves the cursor there.
    #[inline(always)]
    pub(super) fn plain_value(&mut self, slot: &Slot) -> Option<usize> {
        let (text, at) = (self.cursor.text.as_bytes(), self.cursor.position);
        let first = byte(text, at);
        let is_scalar = first == b's';
        if !is_scalar && first != b'v' {
            return self.other_plain_value(slot);
        }
        let Some((index, count, end)) = range(text, at) else {
            return self.other_plain_value(slot);
        };
        // Each file gets its own copy of the checks, in which the others' are gone.
        match is_scalar {
            true => self.take_numbered(slot, Register::new(File::Sgpr, index, count as u8), end),
            false => self.take_numbered(slot, Register::new(File::Vgpr, index, count as u8), end),
        }
    }

    /// `v1` and `s[2:3]`.
    #[inline(always)]
    fn take_numbered(&mut self, slot: &Slot, register: Register, end: usize) -> Option<usize> {
        self.is_in_file(register).then_some(())?;
        self.count(register);
        self.take_register(slot, register)?;
        if self.has_names {
            self.context.numbered_register(register, self.cursor.position..end);
        }
        Some(end)
    }

    #[inline(never)]
    fn other_plain_value(&mut self, slot: &Slot) -> Option<usize> {
        let (class, text, at) = (&slot.class, self.cursor.text.as_bytes(), self.cursor.position);
        let ((code, end), is_scalar) = match *self.cursor.bytes() {
            [_, b'[', ..] => return self.register_from_context(slot),
            [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => {
                (inline_integer(class, text, at)?, false)
            }
            [b'-' | b'|', ..] if !self.has_names => (self.signed_vgpr(class, text, at)?, false),
            _ => match self.lane_mask(class) {
                Some(read) => (read, true),
                None => return self.register_from_context(slot),
            },
        };
        self.take_code(slot, code, is_scalar).map(|()| end)
    }

    /// `v[n + 1]`, `a[0:3]` and `tile[2]`.
    #[inline(always)]
    fn register_from_context(&mut self, slot: &Slot) -> Option<usize> {
        let (register, end) = self.known_register()?;
        self.take_register(slot, register)?;
        if register.file == File::Agpr {
            slot.class.acc.set(&mut self.instruction.words);
        }
        Some(end)
    }

    /// Whether these are VGPRs, AGPRs or aligned SGPRs that the processor has.
    #[inline(always)]
    pub(super) fn is_in_file(&self, register: Register) -> bool {
        match register.file {
            File::Sgpr => register.end() <= File::Sgpr.size(self.isa) && register.is_aligned(),
            file => file.is_vector() && register.end() <= VECTOR_REGISTERS,
        }
    }

    /// Encodes a register that [is in its file](Self::is_in_file), if it suits the slot.
    #[inline(always)]
    fn take_register(&mut self, slot: &Slot, register: Register) -> Option<()> {
        let code = self.code_if_suited(&slot.class, register)?;
        self.take_code(slot, code, register.file == File::Sgpr)
    }

    #[inline(always)]
    fn take_code(&mut self, slot: &Slot, code: u16, is_scalar: bool) -> Option<()> {
        self.store_code(slot, code).then_some(())?;
        self.scalar_reads += u8::from(is_scalar & slot.options.intersects(Options::READ));
        self.operands_read += 1;
        Some(())
    }

    #[inline(always)]
    fn code_if_suited(&self, class: &Class, register: Register) -> Option<u16> {
        let (first, accepts) = (register.index, class.accepts);
        (register.count == class.words).then_some(())?;
        let kind = match register.file {
            File::Sgpr => return accepts.intersects(Accept::SGPR).then_some(first),
            File::Vgpr => Accept::VGPR,
            _ => Accept::AGPR,
        };
        let suits = accepts.intersects(kind)
            && (!accepts.intersects(Accept::LOW128) || first < LOW_REGISTERS)
            && (!class.needs_even_start(self.isa) || first % 2 == 0);
        suits.then_some(FIRST_VGPR + first)
    }

    /// `vcc`, `exec`, and their low halves.
    #[inline(always)]
    fn lane_mask(&self, class: &Class) -> Read {
        let text = self.cursor.bytes();
        let (file, length) = match text {
            [b'v', b'c', b'c', ..] => (File::Vcc, 3),
            [b'e', b'x', b'e', b'c', ..] => (File::Exec, 4),
            _ => return None,
        };
        let (count, length) =
            if text[length..].starts_with(b"_lo") { (1, length + 3) } else { (2, length) };
        let (code, kind) = Register::new(file, 0, count).code(self.isa)?;
        let suits = class.accepts.intersects(kind) && count == class.words;
        (suits && !is_word_byte(byte(text, length))).then(|| (code, self.cursor.position + length))
    }

    /// `-v1`, `|v1|` and `-|v1|`.
    #[inline(never)]
    fn signed_vgpr(&mut self, class: &Class, text: &[u8], at: usize) -> Read {
        let is_negated = byte(text, at) == b'-';
        let has_bars = byte(text, at + usize::from(is_negated)) == b'|';
        let letter = at + usize::from(is_negated) + usize::from(has_bars);
        (byte(text, letter) == b'v').then_some(())?;
        let (first, count, end) = range(text, letter)?;
        let register = Register::new(File::Vgpr, first, count as u8);
        let code = self.code_if_suited(class, register).filter(|_| self.is_in_file(register))?;
        self.count(register);
        if has_bars && byte(text, end) != b'|' {
            return None;
        }
        for (bit, _) in [(class.neg, is_negated), (class.abs, has_bars)].iter().filter(|it| it.1) {
            bit.is_encoded().then(|| bit.set(&mut self.instruction.words))?;
        }
        Some((code, end + usize::from(has_bars)))
    }
}

#[cfg(test)]
mod tests {
    use super::{small_number, window};

    #[test]
    fn numbers_of_up_to_three_digits_are_read_at_any_place() {
        for (number, before, after) in (0..1000).flat_map(|number: u16| {
            [("", ""), ("v_mov_b32 v", ""), ("v", ":127], 1")].map(|(a, b)| (number, a, b))
        }) {
            let text = format!("{before}{number}{after}");
            let expected = (number, number.to_string().len(), after.bytes().next().unwrap_or(0));
            assert_eq!(small_number(window(text.as_bytes(), before.len())), Some(expected));
        }
        for text in ["", "x1", "010", "/", ":", "\u{b1}"] {
            assert_eq!(small_number(window(text.as_bytes(), 0)), None, "{text}");
        }
    }
}
