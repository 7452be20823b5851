//! Constants: which have an operand code of their own, and what the others put in a literal.

use std::ops::RangeInclusive;

use crate::Isa;
use crate::float::{self, Format};
use crate::model::Type;

/// The operand code of a 32-bit literal, which follows the instruction.
pub(crate) const LITERAL: u16 = 255;
/// The operand code of a 64-bit literal, where the processor has them.
pub(crate) const LITERAL64: u16 = 254;

const ZERO: u16 = 128;
const SIXTY_FOUR: u16 = 192;
const MINUS_SIXTEEN: u16 = 208;
const FIRST_FLOAT: u16 = 240;
pub(crate) const INVERSE_TWO_PI: u16 = 248;
pub(crate) const INTEGER_CODES: RangeInclusive<u16> = ZERO..=MINUS_SIXTEEN;
pub(crate) const FLOAT_CODES: RangeInclusive<u16> = FIRST_FLOAT..=INVERSE_TWO_PI;
const FIRST_WITH_INVERSE_TWO_PI: u8 = 8;

struct InlineFloat {
    text: &'static str,
    half: u16,
    bfloat: u16,
    single: u32,
    double: u64,
}

const fn inline(text: &'static str, half: u16, single: u32, double: u64) -> InlineFloat {
    InlineFloat { text, half, bfloat: (single >> 16) as u16, single, double }
}

/// In the order of their codes. The last is 1/(2π).
const FLOATS: [InlineFloat; 9] = [
    inline("0.5", 0x3800, 0x3f00_0000, 0x3fe0 << 48),
    inline("-0.5", 0xb800, 0xbf00_0000, 0xbfe0 << 48),
    inline("1.0", 0x3c00, 0x3f80_0000, 0x3ff0 << 48),
    inline("-1.0", 0xbc00, 0xbf80_0000, 0xbff0 << 48),
    inline("2.0", 0x4000, 0x4000_0000, 0x4000 << 48),
    inline("-2.0", 0xc000, 0xc000_0000, 0xc000 << 48),
    inline("4.0", 0x4400, 0x4080_0000, 0x4010 << 48),
    inline("-4.0", 0xc400, 0xc080_0000, 0xc010 << 48),
    inline("0.15915494", 0x3118, 0x3e22_f983, 0x3fc4_5f30_6dc9_c882),
];
const INVERSE_TWO_PI_AS_DOUBLE: &str = "0.15915494309189532";
/// 1/(2π) as it is printed, which the 16-bit brain format must not round up.
const INVERSE_TWO_PI_AS_PRINTED: f64 = 0.159_154_94;

fn floats(isa: &Isa) -> &'static [InlineFloat] {
    &FLOATS[..FLOATS.len() - usize::from(isa.generation() < FIRST_WITH_INVERSE_TWO_PI)]
}

/// The low bits of the inline float with an operand code, as a type reads it.
pub(crate) fn float_bits_of(code: u16, ty: Type) -> Option<u32> {
    FLOATS.get(usize::from(code.checked_sub(FIRST_FLOAT)?)).map(|float| ty.bits_of(float) as u32)
}

/// The operand code and the length of the inline float that a text starts with, as it is printed.
/// 1/(2π) is left out, since its text is not exact.
pub(crate) fn float_code_of(text: &[u8]) -> Option<(u16, usize)> {
    let mut exact = (FIRST_FLOAT..INVERSE_TWO_PI).zip(&FLOATS).map(|(code, it)| (code, it.text));
    exact.find(|(_, known)| text.starts_with(known.as_bytes())).map(|it| (it.0, it.1.len()))
}

/// The operand code of an integer, if it has one. It is the same for every type.
#[inline]
pub(crate) fn integer_code(value: i64) -> Option<u16> {
    match value {
        0..=64 => Some(ZERO + value as u16),
        -16..0 => Some(SIXTY_FOUR + value.unsigned_abs() as u16),
        _ => None,
    }
}

/// The value of an inline constant.
pub(crate) enum Inline {
    Integer(i64),
    Float(&'static str),
}

impl Inline {
    #[inline]
    pub fn from_code(code: u16, ty: Type, isa: &Isa) -> Option<Self> {
        match code {
            ZERO..=SIXTY_FOUR => Some(Self::Integer((code - ZERO).into())),
            _ if (SIXTY_FOUR..=MINUS_SIXTEEN).contains(&code) => {
                Some(Self::Integer(-i64::from(code - SIXTY_FOUR)))
            }
            _ => {
                let index = usize::from(code.checked_sub(FIRST_FLOAT)?);
                let text = floats(isa).get(index)?.text;
                let is_long = ty.size() == 64 && index == FLOATS.len() - 1;
                Some(Self::Float(if is_long { INVERSE_TWO_PI_AS_DOUBLE } else { text }))
            }
        }
    }
}

impl Type {
    /// The width in bits of a constant of this type.
    pub fn size(self) -> u32 {
        match self {
            Self::B16 | Self::F16 | Self::BF16 => 16,
            Self::B64 | Self::I64 | Self::F64 => 64,
            _ => 32,
        }
    }

    /// The width in bits of one element.
    pub fn element_size(self) -> u32 {
        if matches!(self, Self::V2B16 | Self::V2F16 | Self::V2BF16) { 16 } else { self.size() }
    }

    /// The operand code of the constant with these bits, if it has one.
    #[inline]
    pub fn inline_code(self, bits: u64, isa: &Isa) -> Option<u16> {
        let integer = match self {
            Self::F16 | Self::BF16 => i64::from(bits as i16),
            Self::SPLATF16 if bits >> 16 == bits & 0xffff => i64::from(bits as i16),
            Self::B64 | Self::I64 | Self::F64 => bits as i64,
            _ => i64::from(bits as i32),
        };
        integer_code(integer).or_else(|| {
            let index = floats(isa).iter().position(|float| self.bits_of(float) == bits)?;
            Some(FIRST_FLOAT + index as u16)
        })
    }

    /// A 16-bit integer operand reads an inline float as its 32-bit pattern.
    fn bits_of(self, float: &InlineFloat) -> u64 {
        match self {
            Self::F16 | Self::V2F16 => float.half.into(),
            Self::BF16 | Self::V2BF16 => float.bfloat.into(),
            Self::SPLATF16 => u64::from(float.half) * 0x1_0001,
            Self::B16 | Self::V2B16 | Self::B32 | Self::F32 => float.single.into(),
            Self::B64 | Self::I64 | Self::F64 => float.double,
        }
    }

    /// The bits of an integer, if it fits a type of at most 32 bits as signed or unsigned.
    #[inline]
    pub fn integer_bits(self, value: i64) -> Option<u32> {
        let bits = if matches!(self, Self::F16 | Self::BF16) { value & 0xffff } else { value };
        fits(value, self.size()).then_some(bits as u32)
    }

    /// The bits of a float, if it is within the range of a type of at most 32 bits.
    pub fn float_bits(self, value: f64) -> Option<u32> {
        let format: Format = match self {
            Self::BF16 | Self::V2BF16 if value == INVERSE_TWO_PI_AS_PRINTED => {
                return Some(FLOATS[FLOATS.len() - 1].bfloat.into());
            }
            Self::BF16 => float::HALF.round(value).map(|_| float::BFLOAT)?,
            Self::V2BF16 => float::BFLOAT,
            Self::F16 | Self::V2F16 | Self::SPLATF16 => float::HALF,
            Self::B16 => float::HALF.round(value).map(|_| float::SINGLE)?,
            _ => float::SINGLE,
        };
        format.round(value)
    }
}

/// Whether a value fits in fewer than 64 bits, as signed or as unsigned.
#[inline]
pub(crate) fn fits(value: i64, bits: u32) -> bool {
    (-(1 << (bits - 1))..1 << bits).contains(&value)
}
