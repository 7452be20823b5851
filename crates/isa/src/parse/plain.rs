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

/// An operand code, and the length of its text.
type Read = Option<(u16, usize)>;

/// The byte at an offset, or zero past the end.
#[inline(always)]
fn byte(text: &[u8], at: usize) -> u8 {
    text.get(at).copied().unwrap_or(0)
}

/// The decimal number of at most three digits at an offset, and the offset after it.
#[inline(always)]
fn small_number(text: &[u8], at: usize) -> Option<(u16, usize)> {
    let digit = |at| Some(byte(text, at).wrapping_sub(b'0')).filter(|&digit| digit < 10);
    let first = u16::from(digit(at)?);
    // A number that goes on after a zero is octal.
    let Some(second) = digit(at + 1).filter(|_| first != 0) else { return Some((first, at + 1)) };
    let two = 10 * first + u16::from(second);
    Some(digit(at + 2).map_or((two, at + 2), |third| (10 * two + u16::from(third), at + 3)))
}

/// What follows a register's letter: the first register, how many, and the length of it all.
#[inline(always)]
fn range(text: &[u8]) -> Option<(u16, u16, usize)> {
    let (first, count, end) = if byte(text, 1) == b'[' {
        let (first, colon) = small_number(text, 2).filter(|it| byte(text, it.1) == b':')?;
        let (last, close) = small_number(text, colon + 1).filter(|it| byte(text, it.1) == b']')?;
        let more = last.checked_sub(first).filter(|&more| i64::from(more) < WIDEST_TUPLE)?;
        (first, more + 1, close + 1)
    } else {
        small_number(text, 1).map(|(index, end)| (index, 1, end))?
    };
    (!is_word_byte(byte(text, end))).then_some((first, count, end))
}

/// An integer that has an operand code, if no operator follows it.
#[inline(always)]
fn inline_integer(class: &Class, text: &[u8]) -> Read {
    let is_negative = text[0] == b'-';
    let (size, end) = small_number(text, is_negative.into())?;
    let value = if is_negative { -i64::from(size) } else { size.into() };
    let is_taken = matches!(byte(text, end), 0 | b',') && class.accepts.intersects(Accept::INLINE);
    Some((integer_code(value).filter(|_| is_taken)?, end))
}

impl Parser<'_> {
    /// Consumes and encodes the next operand, if it is plain and suits the slot.
    #[inline(always)]
    pub(super) fn plain_value(&mut self, slot: &Slot) -> Option<()> {
        let (class, text) = (&slot.class, self.cursor.bytes());
        let read = match *text {
            [b'v', b'c', b'c', ..] | [b'e', b'x', ..] => self.lane_mask(class, text).map(scalar),
            [b'v', ..] => match range(text) {
                Some(range) => return self.plain_register(slot, File::Vgpr, range),
                None => None,
            },
            [b's', ..] => match range(text) {
                Some(range) => return self.plain_register(slot, File::Sgpr, range),
                None => None,
            },
            [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => {
                Some(other(inline_integer(class, text)?))
            }
            [b'-' | b'|', ..] if !self.has_names => Some(other(self.signed_vgpr(class, text)?)),
            _ => None,
        };
        match read {
            Some((code, length, is_scalar)) => self.take_code(slot, code, length, is_scalar),
            None => self.register_from_context(slot),
        }
    }

    #[inline(always)]
    fn take_code(&mut self, slot: &Slot, code: u16, length: usize, is_scalar: bool) -> Option<()> {
        self.store_code(slot, code).then_some(())?;
        self.scalar_reads += u8::from(is_scalar && slot.options.intersects(Options::READ));
        self.operands_read += 1;
        self.cursor.advance(length);
        Some(())
    }

    /// `v1` and `s[2:3]`.
    #[inline(always)]
    fn plain_register(
        &mut self,
        slot: &Slot,
        file: File,
        (first, count, length): (u16, u16, usize),
    ) -> Option<()> {
        let (register, start) = (Register::new(file, first, count as u8), self.cursor.position);
        let code = self.code_if_suited(&slot.class, register)?;
        self.count(register);
        if self.has_names {
            self.context.numbered_register(register, start..start + length);
        }
        self.take_code(slot, code, length, file == File::Sgpr)
    }

    /// `v[n + 1]`, `a[0:3]` and `tile[2]`.
    #[inline(never)]
    fn register_from_context(&mut self, slot: &Slot) -> Option<()> {
        let (register, length) = self.known_register()?;
        let code = self.code_if_suited(&slot.class, register)?;
        self.take_code(slot, code, length, register.file == File::Sgpr)?;
        if register.file == File::Agpr {
            slot.class.acc.set(&mut self.instruction.words);
        }
        Some(())
    }

    #[inline(always)]
    fn code_if_suited(&self, class: &Class, register: Register) -> Option<u16> {
        let (first, accepts) = (register.index, class.accepts);
        (register.count == class.words).then_some(())?;
        if register.file == File::Sgpr {
            let exists = register.end() <= File::Sgpr.size(self.isa) && register.is_aligned();
            return (exists && accepts.intersects(Accept::SGPR)).then_some(first);
        }
        let kind = match register.file {
            File::Vgpr => Accept::VGPR,
            File::Agpr => Accept::AGPR,
            _ => return None,
        };
        let suits = accepts.intersects(kind)
            && register.end() <= VECTOR_REGISTERS
            && (first < LOW_REGISTERS || !accepts.intersects(Accept::LOW128))
            && (register.count == 1 || first % 2 == 0 || !class.needs_even_start(self.isa));
        suits.then_some(FIRST_VGPR + first)
    }

    /// `vcc`, `exec`, and their low halves.
    #[inline]
    fn lane_mask(&self, class: &Class, text: &[u8]) -> Read {
        let (file, length) = match text {
            [b'v', b'c', b'c', ..] => (File::Vcc, 3),
            [b'e', b'x', b'e', b'c', ..] => (File::Exec, 4),
            _ => return None,
        };
        let (count, length) =
            if text[length..].starts_with(b"_lo") { (1, length + 3) } else { (2, length) };
        let (code, kind) = Register::new(file, 0, count).code(self.isa)?;
        let suits = class.accepts.intersects(kind) && count == class.words;
        (suits && !is_word_byte(byte(text, length))).then_some((code, length))
    }

    /// `-v1`, `|v1|` and `-|v1|`.
    fn signed_vgpr(&mut self, class: &Class, text: &[u8]) -> Read {
        let is_negated = text[0] == b'-';
        let has_bars = byte(text, is_negated.into()) == b'|';
        let start = usize::from(is_negated) + usize::from(has_bars);
        let (first, count, length) = range(text.get(start..).filter(|it| byte(it, 0) == b'v')?)?;
        let register = Register::new(File::Vgpr, first, count as u8);
        let code = self.code_if_suited(class, register)?;
        self.count(register);
        if has_bars && byte(text, start + length) != b'|' {
            return None;
        }
        for (bit, _) in [(class.neg, is_negated), (class.abs, has_bars)].iter().filter(|it| it.1) {
            bit.is_encoded().then(|| bit.set(&mut self.instruction.words))?;
        }
        Some((code, start + length + usize::from(has_bars)))
    }
}

fn scalar((code, length): (u16, usize)) -> (u16, usize, bool) {
    (code, length, true)
}

fn other((code, length): (u16, usize)) -> (u16, usize, bool) {
    (code, length, false)
}
