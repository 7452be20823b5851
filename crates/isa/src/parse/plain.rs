//! The short way to read operands as they are usually written: `v1`, `s[n:n + 1]`, `-|v4|`, `vcc`
//! and `12`.
//!
//! It only ever succeeds. Whatever is unusual or wrong is left, unread, to the general way, which
//! reads all that is taken here as the same operand.

use bitflags::bitflags;

use super::cursor::is_word_byte;
use super::register::{WIDEST_TUPLE, is_reserved_operand};
use super::{PaddedText, plain_number};
use crate::constant::{LITERAL, fits, float_code_of, integer_code};
use crate::model::Type;
use crate::register::{FIRST_VGPR, File, Register, VECTOR_REGISTERS};
use crate::value::LOW_REGISTERS;
use crate::{Context, Isa, Meaning};

bitflags! {
    /// All that a slot needs to know of an operand to take or refuse it. The bits above these give
    /// a register's [width](Facts::width).
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(super) struct Facts: u32 {
        /// A vector register with an odd number.
        const ODD = 1 << 0;
        const VGPR = 1 << 1;
        const AGPR = 1 << 2;
        const HALF = 1 << 3;
        const SGPR = 1 << 4;
        const VCC = 1 << 5;
        const EXEC = 1 << 6;
        /// A vector register that is not among the first 128.
        const UPPER = 1 << 7;
        const M0 = 1 << 8;
        const NULL = 1 << 9;
        const OFF = 1 << 10;
        /// An integer from -16 to 64.
        const SMALL_INTEGER = 1 << 11;
        /// An integer whose low 32 bits are those of an inline constant, such as `0xffffffff`.
        const INLINE_BITS = 1 << 12;
        /// An inline float, such as `1.0`.
        const INLINE_FLOAT = 1 << 13;
        /// Any other integer of 32 bits.
        const LITERAL = 1 << 14;
        const NEG = 1 << 15;
        const ABS = 1 << 16;
        const HIGH_HALF = 1 << 17;
        /// The `::` and the second mnemonic of a dual instruction.
        const JOINT = 1 << 18;
        /// Its text names a symbol.
        const SYMBOLIC = 1 << 19;
        const WIDTHS = u32::MAX << 20;
        /// A width that has no bit of its own.
        const RARE_WIDTH = 1 << 20;
    }
}

impl Facts {
    /// The bit for a register tuple of this length.
    #[inline(always)]
    pub fn width(count: u8) -> Self {
        static PLACES: [u8; 33] = {
            let mut places = [0; _];
            let (own, mut index) = ([1, 2, 3, 4, 5, 6, 7, 8, 16, 32], 0);
            while index < own.len() {
                places[own[index]] = index as u8 + 1;
                index += 1;
            }
            places
        };
        let place = PLACES.get(usize::from(count)).unwrap_or(&0);
        Self::from_bits_retain(Self::RARE_WIDTH.bits() << place)
    }
}

/// An operand that the short way has read.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub(super) struct Plain {
    pub facts: Facts,
    /// The operand code.
    pub code: u16,
    /// The bytes of its text.
    pub length: u8,
    /// For a literal: whether it was written as a negative number.
    pub is_negative: bool,
    /// The bits of a literal.
    pub literal: u32,
    /// For numbered registers: the number after the last, and 0 for SGPRs, 1 for VGPRs or 2 for AGPRs.
    pub reach: (u16, u8),
}

impl Plain {
    pub const NONE: Self = Self::new(Facts::empty(), 0, 0);

    /// Until [`PlainReader::operand`] gives it out, its length counts from the statement's start.
    #[inline(always)]
    const fn new(facts: Facts, code: u16, end: usize) -> Self {
        Self { facts, code, length: end as u8, is_negative: false, literal: 0, reach: (0, 0) }
    }

    #[inline(always)]
    fn end(self) -> usize {
        self.length.into()
    }
}

/// Reads the operands of one statement.
pub(super) struct PlainReader<'a> {
    pub isa: &'a Isa,
    pub text: &'a PaddedText,
    pub context: &'a mut dyn Context,
}

impl PlainReader<'_> {
    /// The operand at an offset.
    #[inline(always)]
    pub fn operand(&mut self, at: usize) -> Option<Plain> {
        let plain = match *self.text.from(at) {
            [b'v', b'[' | b'0'..=b'9', ..] => self.in_file(File::Vgpr, at, at + 1),
            [b's', b'[' | b'0'..=b'9', ..] => self.in_file(File::Sgpr, at, at + 1),
            [0, ..] => None,
            _ => self.other_operand(at),
        };
        plain.map(|plain| Plain { length: plain.length - at as u8, ..plain })
    }

    #[inline(never)]
    fn other_operand(&mut self, at: usize) -> Option<Plain> {
        // A source may give the names `a` and `acc` to registers of its own.
        let has_agprs = !self.context.has_named_registers();
        match *self.text.from(at) {
            [b'0'..=b'9', b'.', ..] | [b'-', b'0'..=b'9', b'.', ..] => self.inline_float(at),
            [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => self.integer(at),
            [b'-' | b'|', ..] => self.signed_vgpr(at),
            [b'v', b'c', b'c', ..] => self.lane_mask(File::Vcc, Facts::VCC, at + 3),
            [b'e', b'x', b'e', b'c', ..] => self.lane_mask(File::Exec, Facts::EXEC, at + 4),
            [b'o', b'f', b'f', ..] => self.word(Facts::OFF, 0, at + 3),
            [b'n', b'u', b'l', b'l', ..] => self.single(File::Null, Facts::NULL, at + 4),
            [b'm', b'0', ..] => self.single(File::M0, Facts::M0 | Facts::width(1), at + 2),
            [b':', b':', ..] => {
                let second = self.text.after_blanks(at + 2);
                Some(Plain::new(Facts::JOINT, 0, self.text.word_end(second)))
            }
            [b'a', b'[' | b'0'..=b'9', ..] if has_agprs => self.in_file(File::Agpr, at, at + 1),
            [b'a', b'c', b'c', b'[' | b'0'..=b'9', ..] if has_agprs => {
                self.in_file(File::Agpr, at, at + 3)
            }
            _ => self.own_name(at),
        }
    }

    /// The register that starts at `start`, and whose number or indices are at `at`.
    #[inline(never)]
    fn in_file(&mut self, file: File, start: usize, at: usize) -> Option<Plain> {
        let (first, count, end) = self.numbers(at)?;
        self.numbered(Register::new(file, first, count), start, end)
    }

    /// `1`, `[n]` or `[n:n + 1]`: the first register, how many there are, and the end of the text.
    #[inline(always)]
    fn numbers(&mut self, at: usize) -> Option<(u16, u8, usize)> {
        if self.text.byte(at) != b'[' {
            let (index, end) = plain_number(|at| self.text.byte(at), at)?;
            let is_decimal = self.text.byte(at + 1) != b'x';
            return u8::try_from(index).ok().filter(|_| is_decimal).map(|it| (it.into(), 1, end));
        }
        let (first, after) = self.index(at + 1)?;
        let (last, close) = match self.text.byte(after) {
            b':' => self.index(after + 1)?,
            _ => (first, after),
        };
        (self.text.byte(close) == b']').then_some(())?;
        Some((u8::try_from(first).ok()?.into(), width(first, last)?, close + 1))
    }

    /// An index, and the offset of the token after it.
    #[inline(always)]
    fn index(&mut self, at: usize) -> Option<(i64, usize)> {
        if let Some((number, end)) = plain_number(|at| self.text.byte(at), at)
            && matches!(self.text.byte(end), b':' | b']')
        {
            return Some((number, end));
        }
        let (value, end) = self.context.plain_constant(self.text, at)?;
        Some((value, self.text.after_blanks(end)))
    }

    /// A register that is written with its number from `start` to `end`.
    #[inline(always)]
    fn numbered(&mut self, register: Register, start: usize, end: usize) -> Option<Plain> {
        let plain = self.register(register, end)?;
        if self.context.has_named_registers() {
            self.context.numbered_register(register, start..plain.end());
        }
        Some(plain)
    }

    /// VGPRs, AGPRs or aligned SGPRs that the processor has, with any `.l` or `.h` after `end`.
    #[inline(always)]
    fn register(&mut self, register: Register, end: usize) -> Option<Plain> {
        let Register { file, index, count } = register;
        let (facts, code, counter) = if file == File::Sgpr {
            (register.end() <= file.size(self.isa) && register.is_aligned()).then_some(())?;
            (Facts::SGPR, index, 0)
        } else {
            (register.end() <= VECTOR_REGISTERS).then_some(())?;
            const { assert!(Facts::UPPER.bits() == LOW_REGISTERS as u32) };
            let place = Facts::from_bits_retain(index.into()) & (Facts::ODD | Facts::UPPER);
            let (kind, counter) =
                if file == File::Vgpr { (Facts::VGPR, 1) } else { (Facts::AGPR, 2) };
            (kind | place, FIRST_VGPR + index, counter)
        };
        let (half, end) = match self.text.byte(end) {
            b',' | 0 => (Facts::empty(), end),
            _ => any_half(register, self.text, end)?,
        };
        let plain = Plain::new(facts ^ half | Facts::width(count), code, end);
        Some(Plain { reach: (register.end(), counter), ..plain })
    }

    /// `-v1`, `|v1|` and `-|v1|`.
    fn signed_vgpr(&mut self, at: usize) -> Option<Plain> {
        let is_negated = self.text.byte(at) == b'-';
        let has_bars = self.text.byte(at + usize::from(is_negated)) == b'|';
        let letter = at + usize::from(is_negated) + usize::from(has_bars);
        (self.text.byte(letter) == b'v').then_some(())?;
        let mut plain = self.in_file(File::Vgpr, letter, letter + 1)?;
        (!has_bars || self.text.byte(plain.end()) == b'|').then_some(())?;
        plain.facts.set(Facts::NEG, is_negated);
        plain.facts.set(Facts::ABS, has_bars);
        Some(Plain { length: plain.length + u8::from(has_bars), ..plain })
    }

    /// `vcc`, `exec` and their low halves, where the pair's name ends at `end`.
    #[inline(always)]
    fn lane_mask(&self, file: File, facts: Facts, end: usize) -> Option<Plain> {
        let is_low = self.text.from(end).starts_with(b"_lo");
        let (count, end) = if is_low { (1, end + 3) } else { (2, end) };
        let (code, _) = Register::new(file, 0, count).code(self.isa)?;
        self.word(facts | Facts::width(count), code, end)
    }

    fn single(&self, file: File, facts: Facts, end: usize) -> Option<Plain> {
        self.word(facts, Register::new(file, 0, 1).code(self.isa)?.0, end)
    }

    /// An operand that is a word, if the word ends at `end`.
    #[inline(always)]
    fn word(&self, facts: Facts, code: u16, end: usize) -> Option<Plain> {
        (!is_word_byte(self.text.byte(end))).then(|| Plain::new(facts, code, end))
    }

    fn inline_float(&self, at: usize) -> Option<Plain> {
        let (code, length) = float_code_of(self.text.from(at))?;
        matches!(self.text.byte(at + length), b',' | 0)
            .then(|| Plain::new(Facts::INLINE_FLOAT, code, at + length))
    }

    #[inline(always)]
    fn integer(&mut self, at: usize) -> Option<Plain> {
        let lone = self.text.lone_integer(at);
        let (value, end) = lone.or_else(|| self.context.plain_constant(self.text, at))?;
        self.constant(value, end)
    }

    #[inline(always)]
    fn constant(&mut self, value: i64, end: usize) -> Option<Plain> {
        if let Some(code) = integer_code(value) {
            return Some(Plain::new(Facts::SMALL_INTEGER, code, end));
        }
        fits(value, 32).then_some(())?;
        if let Some(code) = Type::B32.inline_code((value as u32).into(), self.isa) {
            return Some(Plain::new(Facts::INLINE_BITS, code, end));
        }
        let plain = Plain::new(Facts::LITERAL, LITERAL, end);
        Some(Plain { literal: value as u32, is_negative: value < 0, ..plain })
    }

    /// A named register with any indices, or an expression that starts with a constant's name.
    #[inline(never)]
    fn own_name(&mut self, at: usize) -> Option<Plain> {
        let (meaning, end) = self.context.meaning(self.text, at)?;
        let Meaning::Registers { file, range } = meaning else {
            let is_indexed = self.text.byte(self.text.after_blanks(end)) == b'[';
            let name = str::from_utf8(&self.text.from(at)[..end - at]).ok()?;
            (!is_indexed && !is_reserved_operand(name)).then_some(())?;
            let (value, end) = self.context.plain_constant(self.text, at)?;
            return self.constant(value, end);
        };
        let (first, count, end) = match self.text.byte(end) {
            b'[' => self.numbers(end)?,
            b',' | 0 => (0, width(1, range.len() as i64)?, end),
            _ => return None,
        };
        let register = Register::new(file, range.start + first, count);
        self.register(register, end).filter(|_| register.end() <= range.end)
    }
}

/// The facts that a `.l` or `.h` at the end of a register inverts, and the end of both. `None` if
/// the register's name goes on in another way.
#[inline(never)]
fn any_half(register: Register, text: &PaddedText, end: usize) -> Option<(Facts, usize)> {
    let ends_at = |end| !is_word_byte(text.byte(end)) && text.byte(text.after_blanks(end)) != b'.';
    let half = match *text.from(end) {
        [b'.', b'l', ..] => Facts::VGPR | Facts::HALF,
        [b'.', b'h', ..] => Facts::VGPR | Facts::HALF | Facts::HIGH_HALF,
        _ => return ends_at(end).then_some((Facts::empty(), end)),
    };
    (register.file == File::Vgpr && register.count == 1 && ends_at(end + 2))
        .then_some((half, end + 2))
}

/// How many registers there are from one index to another, if an operand can have that many.
#[inline(always)]
fn width(first: i64, last: i64) -> Option<u8> {
    let more = last.wrapping_sub(first);
    (0..WIDEST_TUPLE).contains(&more).then(|| more as u8 + 1)
}
