//! Numbers, alone and in `dense<…>` and `array<…>`.

use super::Parser;
use crate::error::{OffsetError, Result, ensure, fail};
use crate::ir::{Attr, AttrId, Float, Sign, Type, TypeId};

/// A number whose type is not yet known.
#[derive(Clone, Copy)]
pub struct Literal {
    at: u32,
    is_negative: bool,
    magnitude: Magnitude,
}

#[derive(Clone, Copy)]
enum Magnitude {
    Decimal(u64),
    Hex(u64),
    Real(f64),
    Truth(bool),
}

impl Parser<'_> {
    pub(super) fn number_is_next(&self) -> bool {
        matches!(self.peek(), b'0'..=b'9' | b'-') || self.is_next("true") || self.is_next("false")
    }

    fn literal(&mut self) -> Result<Literal> {
        let is_negative = self.eat("-");
        let at = self.at();
        let too_large = |_| OffsetError::new(at, "the number does not fit in 64 bits");
        let digits = self.run(0, |byte| byte.is_ascii_digit());
        let magnitude = match self.rest() {
            [b'0', b'x', digit, ..] if digit.is_ascii_hexdigit() => {
                let text = self.take(self.run(2, |byte| byte.is_ascii_hexdigit()));
                Magnitude::Hex(u64::from_str_radix(&text[2..], 16).map_err(too_large)?)
            }
            _ if digits == 0 && !is_negative && self.number_is_next() => {
                Magnitude::Truth(self.keyword("a boolean")? == "true")
            }
            _ if digits == 0 => return Err(self.expected_here("a number")),
            rest if rest.get(digits) == Some(&b'.') => {
                let length = self.float_length(digits + 1);
                Magnitude::Real(self.take(length).parse().unwrap_or_default())
            }
            _ => Magnitude::Decimal(self.take(digits).parse().map_err(too_large)?),
        };
        Ok(Literal { at, is_negative, magnitude })
    }

    fn float_length(&self, after_point: usize) -> usize {
        let digits_from = |start| self.run(start, |byte| byte.is_ascii_digit());
        let end = digits_from(after_point);
        match self.rest()[end..] {
            [b'e' | b'E', b'0'..=b'9', ..] => digits_from(end + 1),
            [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits_from(end + 2),
            _ => end,
        }
    }

    /// The bits of a literal in a type.
    fn bits(&self, literal: Literal, ty: TypeId) -> Result<u64> {
        use Magnitude::{Decimal, Hex, Real, Truth};
        let Literal { at, is_negative, magnitude } = literal;
        let (width, sign) = match (&self.ir[ty], magnitude) {
            (Type::Int(1, _), Truth(truth)) => return Ok(truth.into()),
            (Type::Float(float), Real(value)) => {
                return Ok(float.round(if is_negative { -value } else { value }));
            }
            (Type::Float(_), Decimal(value)) => {
                fail!(at, "a float needs a point: write `{value}.0`")
            }
            (Type::Float(float), Hex(_)) => (float.width(), Sign::Unsigned),
            (&Type::Int(width @ 1..=64, sign), _) => (width, sign),
            (Type::Verbatim(name), _) if &self.ir[*name] == "index" => (64, Sign::Signed),
            _ => fail!(at, "{} cannot hold a number here", self.ir.show(ty)),
        };
        let (Decimal(value) | Hex(value)) = magnitude else {
            fail!(self.at(), "the value is not one of {}", self.ir.show(ty));
        };
        let all_ones = u64::MAX >> (64 - width);
        let most = match (sign, is_negative) {
            (Sign::Unsigned, true) => 0,
            (_, true) => all_ones / 2 + 1,
            (Sign::Signed, false) => all_ones / 2,
            (_, false) => all_ones,
        };
        ensure!(value <= most, at, "the number is out of the range of {}", self.ir.show(ty));
        Ok(if is_negative { value.wrapping_neg() & all_ones } else { value })
    }

    /// A number of a type that the syntax fixes.
    pub(super) fn number_in(&mut self, ty: TypeId) -> Result<u64> {
        let literal = self.literal()?;
        self.bits(literal, ty)
    }

    /// A 32-bit integer, with or without a sign.
    pub(super) fn word(&mut self) -> Result<u32> {
        let ty = self.ir.int(32);
        Ok(self.number_in(ty)? as u32)
    }

    /// A 32-bit integer with no sign.
    pub(super) fn unsigned(&mut self) -> Result<u32> {
        let ty = self.ir.ty(Type::Int(32, Sign::Unsigned));
        Ok(self.number_in(ty)? as u32)
    }

    /// A number with `: type`, or of the type that its spelling implies.
    pub(super) fn number(&mut self) -> Result<AttrId> {
        let literal = self.literal()?;
        let ty = match literal.magnitude {
            Magnitude::Truth(_) => self.ir.int(1),
            _ if self.eat(":") => self.ty()?,
            Magnitude::Real(_) => self.ir.ty(Type::Float(Float::F64)),
            _ => self.ir.int(64),
        };
        let bits = self.bits(literal, ty)?;
        Ok(self.ir.attr(Attr::Number(bits, ty)))
    }

    /// What follows `array`.
    pub(super) fn packed(&mut self) -> Result<AttrId> {
        self.expect("<")?;
        let (ty, mut elements) = (self.ty()?, Vec::new());
        if self.eat(":") {
            self.separated(|parser| parser.number_in(ty).map(|bits| elements.push(bits)))?;
        }
        self.expect(">")?;
        Ok(self.ir.attr(Attr::Packed(elements.into(), ty)))
    }

    /// What follows `dense`, which stood at `at`.
    pub(super) fn dense(&mut self, at: u32) -> Result<AttrId> {
        self.expect("<")?;
        let mut literals = Vec::new();
        let hex = if self.peek() == b'"' { Some(self.string()?) } else { None };
        let written = if hex.is_some() || self.peek() == b'>' {
            Vec::new()
        } else {
            self.nest(&mut literals)?
        };
        self.expect(">")?;
        self.expect(":")?;
        let ty = self.ty()?;
        let Some((dims, element)) = self.ir.dense_shape(ty) else {
            fail!(at, "`dense` needs a vector or tensor of known size, not {}", self.ir.show(ty));
        };
        let elements = match hex {
            Some(hex) => unpack(&hex, self.ir.width(element).unwrap_or(64)).unwrap_or_default(),
            None => literals.iter().map(|&it| self.bits(it, element)).collect::<Result<_>>()?,
        };
        let count = dims.iter().try_fold(1u64, |count, &size| count.checked_mul(size));
        let fits = match written[..] {
            [] => elements.len() == 1 || count == Some(elements.len() as u64),
            _ => written.iter().rev().eq(&dims),
        };
        ensure!(fits, at, "the elements do not have the shape of {}", self.ir.show(ty));
        Ok(self.ir.dense_attr(elements, ty))
    }

    /// Reads literals in nested brackets, and gives their shape, innermost size first.
    fn nest(&mut self, literals: &mut Vec<Literal>) -> Result<Vec<u64>> {
        if self.peek() != b'[' {
            literals.push(self.literal()?);
            return Ok(Vec::new());
        }
        let (mut shape, mut count) = (Vec::new(), 0);
        self.bracketed("[]", |parser| {
            let inner = parser.nested(|parser| parser.nest(literals))?;
            ensure!(count == 0 || inner == shape, parser.at(), "the rows differ in shape");
            (shape, count) = (inner, count + 1);
            Ok(())
        })?;
        shape.push(count);
        Ok(shape)
    }
}

/// The little-endian elements that `"0x…"` spells.
fn unpack(hex: &[u8], width: u32) -> Option<Vec<u64>> {
    let digits = hex.strip_prefix(b"0x").filter(|_| matches!(width, 8 | 16 | 32 | 64))?;
    let element = |digits: &[u8]| {
        let bits = u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?;
        (digits.len() == width as usize / 4).then(|| bits.swap_bytes() >> (64 - width))
    };
    digits.chunks(width as usize / 4).map(element).collect()
}
