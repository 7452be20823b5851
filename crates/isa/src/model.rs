//! The types of the compiled tables.
//!
//! A *form* is one way to write and encode an instruction: a name, an opcode and a *shape*. The
//! shape lists *slots*, one for each operand and modifier, and has a *pattern* of fixed bits.

use crate::Role;
use crate::flags::{Accept, Features, Options};

/// An instruction's bits. Five words are encoded; the sixth keeps how operands were spelt.
pub(crate) type Words = [u32; ENCODED_WORDS + 1];
pub(crate) const ENCODED_WORDS: usize = 5;
const FIRST_SPELLING_BIT: u8 = 32 * ENCODED_WORDS as u8;

/// A mnemonic or keyword.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Name(pub u16);

/// The name of a bit field. Each name in a layout is a constant here, such as `Field::VDST`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Field(pub(crate) u8);

/// The place of a field: `(first bit, width)` pieces, least significant first.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Bits(pub [(u8, u8); 3]);

impl Bits {
    pub fn width(self) -> u32 {
        self.0.iter().map(|&(_, width)| u32::from(width)).sum()
    }

    /// The width without the bits that only keep spelling.
    #[inline]
    pub fn encoded_width(self) -> u32 {
        let pieces = self.0.iter().filter(|&&(start, _)| start < FIRST_SPELLING_BIT);
        pieces.map(|&(_, width)| u32::from(width)).sum()
    }

    /// The bits of a value that would only be kept as spelling.
    pub fn unencoded(self, value: u32) -> u32 {
        let mut words = Words::default();
        self.set(&mut words, value);
        words[..ENCODED_WORDS].fill(0);
        self.get(&words)
    }

    /// The largest value that fits.
    pub fn max(self) -> u32 {
        low_bits(self.width())
    }

    #[inline(always)]
    pub fn get(self, words: &Words) -> u32 {
        let piece = |(start, width): (u8, u8)| {
            words[usize::from(start / 32)] >> (start % 32) & low_bits(width.into())
        };
        // Most fields are in one piece.
        match self.0 {
            [only, (_, 0), _] => piece(only),
            [low, middle, high] => piece(low) | (piece(middle) | piece(high) << middle.1) << low.1,
        }
    }

    /// Stores as much of `value` as fits, and gives the rest.
    #[inline(always)]
    pub fn set(self, words: &mut Words, value: u32) -> u32 {
        let mut piece = |(start, width): (u8, u8), value: u32| {
            let (word, mask) = (&mut words[usize::from(start / 32)], low_bits(width.into()));
            *word = *word & !(mask << (start % 32)) | (value & mask) << (start % 32);
            (u64::from(value) >> width) as u32
        };
        match self.0 {
            [only, (_, 0), _] => piece(only, value),
            pieces => pieces.into_iter().fold(value, |rest, place| piece(place, rest)),
        }
    }
}

#[inline]
fn low_bits(count: u32) -> u32 {
    ((1u64 << count) - 1) as u32
}

/// The place of one bit, which an encoding may lack.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Bit(pub u8);

impl Bit {
    pub const NONE: Self = Self(u8::MAX);

    #[inline(always)]
    pub fn exists(self) -> bool {
        self != Self::NONE
    }

    /// Whether the bit is part of the encoding, not of the spelling.
    pub fn is_encoded(self) -> bool {
        self.0 < FIRST_SPELLING_BIT
    }

    #[inline(always)]
    pub fn get(self, words: &Words) -> bool {
        self.exists() && words[usize::from(self.0 / 32)] >> (self.0 % 32) & 1 != 0
    }

    pub fn set(self, words: &mut Words) {
        if let Some(word) = words.get_mut(usize::from(self.0 / 32)) {
            *word |= 1 << (self.0 % 32);
        }
    }
}

/// How an operand reads a constant.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(dead_code, reason = "the tables need not use every type")]
pub(crate) enum Type {
    B16,
    F16,
    BF16,
    B32,
    F32,
    B64,
    I64,
    F64,
    V2B16,
    V2F16,
    V2BF16,
    /// Two halves, of which an inline constant fills both.
    SPLATF16,
}

/// What a register or constant operand accepts, and how it is encoded.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Class {
    pub accepts: Accept,
    pub ty: Type,
    /// The number of registers.
    pub words: u8,
    /// The field holds `(code - base) >> shift`.
    pub shift: u8,
    pub base: u16,
    pub neg: Bit,
    pub abs: Bit,
    pub sext: Bit,
    pub high: Bit,
    pub acc: Bit,
    /// Where set, the field holds a scalar code and `base` does not apply.
    pub scalar: Bit,
}

impl Class {
    pub const NONE: Self = Self {
        accepts: Accept::empty(),
        ty: Type::B32,
        words: 0,
        shift: 0,
        base: 0,
        neg: Bit::NONE,
        abs: Bit::NONE,
        sext: Bit::NONE,
        high: Bit::NONE,
        acc: Bit::NONE,
        scalar: Bit::NONE,
    };
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A register or constant of the slot's class.
    Value,
    /// The slot's keyword, as it stands.
    Word,
    /// Syntax of its own, by codec number.
    Coded(u8),
}

/// One operand or modifier.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Slot {
    pub field: Field,
    pub bits: Bits,
    pub kind: Kind,
    pub role: Role,
    pub options: Options,
    pub class: Class,
    pub keyword: Name,
    pub arg: u32,
}

/// A set of an instruction's encoded bits, by its number in the tables.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Mask(pub u16);

/// The bits of a form before its opcode and operands go in.
#[derive(Debug)]
pub(crate) struct Pattern {
    pub base: Words,
    /// Bits that must equal `base` for LLVM to decode the form.
    pub fixed: Mask,
    /// Those of the fixed bits that make the hardware take the words for this form.
    pub identifying: Mask,
    /// Bits of the opcode and the slots.
    pub used: Mask,
    pub opcode: Bits,
    /// The size without a literal.
    pub words: u8,
    pub fields: [u16; 2],
}

/// The mnemonic suffix that selects a form, in the order of the table compiler's `VARIANTS`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Variant {
    E32,
    E64,
    Sdwa,
    Dpp,
    E64Dpp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Form(pub u16);

/// A family of instructions, such as VOP2, known by the top bits of the first word.
#[derive(Debug)]
pub(crate) struct Encoding {
    pub name: Name,
    pub mask: u32,
    pub bits: u32,
    /// The size without a literal or an extension.
    pub words: u8,
    /// The fields whose operand codes can call for more words.
    pub sources: [Bits; 3],
    /// The field that counts further words.
    pub more_words: Bits,
}

/// A stretch of the index or of the names' text: its start, above the bits of its length.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Run(pub u32);

/// Numbered lists of forms: where the numbers of their blocks start in the index.
#[derive(Debug)]
pub(crate) struct Lists(pub usize);

/// One instruction set.
#[derive(Debug)]
pub(crate) struct Profile {
    pub generation: u8,
    pub features: Features,
    pub by_name: Lists,
    pub buckets: usize,
    pub by_bits: Lists,
    pub encodings: Run,
}
