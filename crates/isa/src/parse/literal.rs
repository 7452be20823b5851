//! Constants: inline where the operand has a code for them, and otherwise in the one literal.

use super::operand::Wrappers;
use super::{Attempt, Cursor, Operand, Parser, Term};
use crate::constant::{INVERSE_TWO_PI, LITERAL, LITERAL64, fits};
use crate::flags::{Accept, Features};
use crate::instruction::{Spelling, Wrapping};
use crate::model::{Class, Slot, Type};
use crate::{Deferred, Error, Fixup, FixupKind, Traits};

/// A constant in the right place that does not fit ranks above a wrong kind of operand.
const RIGHT_KIND: u32 = 100;
const ONE_LITERAL: &str = "an instruction has room for only one literal";
const FORCED: Wrappers = Wrappers::LIT.union(Wrappers::LIT64);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Literal {
    Narrow(u32),
    Wide(u64),
    Deferred(Deferred),
}

impl Parser<'_> {
    pub(super) fn place_constant(&mut self, slot: &Slot, operand: &Operand) -> Attempt {
        let class = &slot.class;
        if !class.accepts.intersects(Accept::INLINE | Accept::LITERAL | Accept::LITERAL64) {
            return self.unexpected(slot, operand);
        }
        if operand.wrappers.intersects(Wrappers::LIT64) && self.has_strict_literals() {
            self.need_short_encoding(operand)?;
        }
        let bits = match operand.term {
            Term::Deferred(expression) => return self.place_deferred(slot, operand, expression),
            _ if class.ty.size() == 64 => self.wide_bits(slot, operand)?,
            _ => self.narrow_bits(slot, operand)?.into(),
        };
        if class.accepts.intersects(Accept::INLINE)
            && !operand.wrappers.intersects(FORCED)
            && (bits >> 16 == 0 || !class.accepts.intersects(Accept::MAY_BE_SINGLE))
            && let Some(code) = class.ty.inline_code(bits, self.isa)
            && !is_inline_only_by_way_of_literal(class, code)
        {
            return self.place_code(slot, operand, code);
        }
        let literal = match class.ty.size() {
            64 => self.wide_literal(slot, operand, bits)?,
            _ => self.narrow_literal(slot, operand, bits as u32),
        };
        self.instruction.add_wrapping(match operand.wrappers {
            wrappers if wrappers.intersects(Wrappers::LIT64) => Wrapping::Lit64,
            wrappers if wrappers.intersects(Wrappers::LIT) => Wrapping::Lit,
            _ => Wrapping::Bare,
        });
        self.place_literal(slot, operand, literal)
    }

    /// The bits of a constant for an operand of at most 32 bits.
    #[inline]
    fn narrow_bits(&mut self, slot: &Slot, operand: &Operand) -> Attempt<u32> {
        let ty = slot.class.ty;
        let bits = match operand.term {
            Term::Integer(value) => ty
                .integer_bits(value)
                .map(|bits| fold_sign(bits.into(), ty.element_size(), operand.wrappers) as u32),
            Term::Float(value) => {
                ty.float_bits(f64::from_bits(fold_sign(value.to_bits(), 64, operand.wrappers)))
            }
            _ => None,
        };
        match (bits, operand.term) {
            (Some(bits), _) => Ok(bits),
            (None, Term::Integer(value))
                if slot.class.accepts.intersects(Accept::MAY_BE_SINGLE)
                    && fits(value, 32)
                    && self.context.goes_beyond_llvm() =>
            {
                Ok(value as u32)
            }
            (None, _) => self.does_not_fit(operand, ty.size()),
        }
    }

    fn narrow_literal(&mut self, slot: &Slot, operand: &Operand, bits: u32) -> Literal {
        if slot.class.ty == Type::B16 && matches!(operand.term, Term::Float(_)) {
            self.lose(
                operand.range(),
                "this 16-bit integer operand would read only the low half of a 32-bit float",
            );
        }
        if let Term::Float(value) = operand.term {
            self.float_literal = Some(value);
        }
        self.instruction.spelling = match operand.term {
            _ if operand.wrappers.intersects(Wrappers::LIT64) => Spelling::Lit64,
            Term::Integer(..0) if operand.wrappers.intersects(Wrappers::LIT) => {
                Spelling::NegativeLit
            }
            _ if operand.wrappers.intersects(Wrappers::LIT) => Spelling::Lit,
            _ => self.instruction.spelling,
        };
        Literal::Narrow(bits)
    }

    /// Whether LLVM 23's stricter rules on `lit` and `lit64` hold. They cover vector arithmetic.
    fn has_strict_literals(&self) -> bool {
        self.isa.has(Features::LLVM23) && self.instruction.traits().has(Traits::VALU)
    }

    /// Fails at a `lit64(…)` in an encoding of two words or more.
    fn need_short_encoding(&mut self, operand: &Operand) -> Attempt {
        let is_short = self.instruction.form.shape().pattern().words == 1;
        if is_short || self.instruction.traits().has(Traits::LANE) {
            return Ok(());
        }
        self.fail(|_| Error::new(operand.range(), "only a 32-bit encoding takes `lit64`"))
    }

    /// The bits of a constant for a 64-bit operand.
    fn wide_bits(&mut self, slot: &Slot, operand: &Operand) -> Attempt<u64> {
        let ty = slot.class.ty;
        match operand.term {
            Term::Float(value) => Ok(fold_sign(value.to_bits(), 64, operand.wrappers)),
            Term::Integer(value) => {
                let is_inline = slot.class.accepts.intersects(Accept::INLINE)
                    && !operand.wrappers.intersects(FORCED)
                    && ty.inline_code(value as u64, self.isa).is_some();
                // A 32-bit integer is the high half of a double.
                let is_high_half = ty == Type::F64
                    && fits(value, 32)
                    && !operand.wrappers.intersects(Wrappers::LIT64);
                Ok(if is_high_half && !is_inline { (value as u64) << 32 } else { value as u64 })
            }
            _ => self.unexpected(slot, operand),
        }
    }

    fn wide_literal(&mut self, slot: &Slot, operand: &Operand, bits: u64) -> Attempt<Literal> {
        let is_double = slot.class.ty == Type::F64;
        // Around an operand that is always the literal, `lit` changes nothing.
        let is_lit =
            operand.wrappers.intersects(Wrappers::LIT) && slot.class.accepts != Accept::LITERAL64;
        let may_be_wide = slot.class.accepts.intersects(Accept::LITERAL64)
            || operand.wrappers.intersects(FORCED) && self.isa.has(Features::GFX125);
        // From LLVM 23, `lit` asks for a literal of one word.
        let has_wide = may_be_wide && !(is_lit && self.isa.has(Features::LLVM23));
        let is_float = matches!(operand.term, Term::Float(_));
        if is_float && !is_double {
            return self.fail_weakly(RIGHT_KIND, |_| {
                Error::new(
                    operand.range(),
                    "a 64-bit integer operand takes a float only as an inline constant",
                )
            });
        }
        if operand.wrappers.intersects(Wrappers::LIT64) {
            self.instruction.spelling = Spelling::Lit64;
            let is_short = fits(bits as i64, 32) || is_double && bits as u32 == 0;
            if has_wide && (is_short || slot.class.accepts.intersects(Accept::LITERAL64)) {
                return Ok(Literal::Wide(bits));
            } else if has_wide {
                return self.does_not_fit(operand, 32);
            } else if is_double {
                self.lose(
                    operand.range(),
                    format!("{} has no 64-bit literals", self.isa.processor),
                );
                return Ok(Literal::Narrow(0));
            }
        }
        let written = match operand.term {
            Term::Integer(value) => value,
            _ => (bits >> 32) as i64,
        };
        if !has_wide && !fits(written, 32) {
            return self.does_not_fit(operand, 32);
        }
        let drops_low_half = is_float && bits as u32 != 0;
        if is_lit {
            self.instruction.spelling = Spelling::Lit;
            if has_wide {
                return Ok(self.forced_narrow_as_wide(slot, operand, written));
            }
        }
        if has_wide {
            if is_double && bits >> 32 == 0 {
                self.instruction.spelling = Spelling::Lit64;
            }
            return Ok(match is_double {
                _ if self.instruction.always_has_wide_literal() => Literal::Wide(bits),
                true if bits as u32 == 0 => Literal::Narrow((bits >> 32) as u32),
                false if bits >> 31 == 0 => Literal::Narrow(bits as u32),
                _ => Literal::Wide(bits),
            });
        }
        if drops_low_half {
            self.lose(operand.range(), "a literal holds only the high 32 bits of a double, and the low bits of this one are not zero");
        }
        if written < 0 && !is_double && !is_lit && self.isa.has(Features::GFX125) {
            self.instruction.spelling = Spelling::Negative;
        }
        Ok(Literal::Narrow(written as u32))
    }

    /// LLVM 22 cuts the value of `lit(…)` to 32 bits, and then widens it where it can.
    fn forced_narrow_as_wide(&mut self, slot: &Slot, operand: &Operand, written: i64) -> Literal {
        if slot.class.ty == Type::F64 || u32::try_from(written).is_err() {
            self.lose(operand.range(), "`lit` keeps 32 bits and fills the rest with zeros, which changes this value; use `lit64`");
        }
        Literal::Wide((written as u32).into())
    }

    fn place_deferred(&mut self, slot: &Slot, operand: &Operand, expression: Deferred) -> Attempt {
        let class = &slot.class;
        let first_word = Cursor::new(&self.cursor.text[operand.range()]).word();
        let (kind, code) = match class.ty {
            _ if class.accepts.intersects(Accept::FOLDS_SIGN)
                && ["neg", "abs"].contains(&first_word) =>
            {
                return self.fail(|_| {
                    Error::new(operand.range(), format!("expected `(` after `{first_word}`"))
                });
            }
            _ if self.names_modifier(operand) => return self.missing_before(slot, operand.range()),
            _ if class.neg.exists()
                || !class.accepts.intersects(Accept::INLINE) && class.ty == Type::F32 =>
            {
                return self.not_known_yet(operand.range());
            }
            Type::B32 | Type::F32
                if class.words == 1 && class.accepts.intersects(Accept::LITERAL) =>
            {
                (FixupKind::Literal32, LITERAL)
            }
            Type::B64 | Type::I64 if class.accepts.intersects(Accept::LITERAL64) => {
                (FixupKind::Literal64, LITERAL64)
            }
            _ => return self.not_known_yet(operand.range()),
        };
        let words = self.claim_literal(
            operand,
            Literal::Deferred(expression),
            if code == LITERAL { 1 } else { 2 },
        )?;
        self.fixup = Some(Fixup {
            offset: 4 * words,
            kind,
            value: expression,
            signed: class.ty == Type::I64,
        });
        self.place_code(slot, operand, code)
    }

    fn place_literal(&mut self, slot: &Slot, operand: &Operand, literal: Literal) -> Attempt {
        let (value, code, size) = match literal {
            Literal::Wide(value) => (value, LITERAL64, 2),
            Literal::Narrow(value) => (value.into(), LITERAL, 1),
            Literal::Deferred(_) => return self.unexpected(slot, operand),
        };
        if !slot.class.accepts.intersects(Accept::LITERAL | Accept::LITERAL64) {
            return self.no_literal(slot, operand);
        }
        if self.literal.is_some_and(|earlier| earlier != literal) {
            return self.second_literal(slot, operand, literal);
        }
        let is_negative = matches!(operand.term, Term::Integer(..0)) && slot.class.ty != Type::F64;
        if self.literal.is_some() && is_negative != self.literal_is_negative {
            self.allow_second_spelling(slot, operand)?;
        }
        self.literal_is_negative = is_negative;
        // LLVM extends the sign of a 16-bit constant that is always the literal.
        let is_extended = is_negative && slot.bits.width() == 0 && slot.class.ty.size() == 16;
        let value = if is_extended { value | 0xffff_0000 } else { value };
        self.literal_gives_way =
            slot.bits.width() > 0 && self.is_forced_inline_constant(slot, operand);
        let at = usize::from(self.claim_literal(operand, literal, size)?);
        let halves = [value as u32, (value >> 32) as u32];
        self.instruction.words[at..][..size.into()].copy_from_slice(&halves[..size.into()]);
        // An operand that is always the literal has no field.
        if slot.bits.width() == 0 { Ok(()) } else { self.place_code(slot, operand, code) }
    }

    /// Outside plain scalar arithmetic, LLVM takes `-256` and `0xffffff00` for two literals.
    #[cold]
    fn allow_second_spelling(&mut self, slot: &Slot, operand: &Operand) -> Attempt {
        let is_compared = self.instruction.traits().has(Traits::VALU) || slot.bits.width() == 0;
        if !is_compared || self.context.goes_beyond_llvm() {
            return Ok(());
        }
        self.fail_weakly(RIGHT_KIND, |_| {
            Error::new(operand.range(), ONE_LITERAL).with_help("write both with the same sign")
        })
    }

    /// LLVM 22 does not count `lit(1)` as a literal, and so encodes one of the two values for both.
    #[cold]
    fn second_literal(&mut self, slot: &Slot, operand: &Operand, literal: Literal) -> Attempt {
        let is_mandatory = slot.bits.width() == 0;
        let gives_way = !is_mandatory && self.is_forced_inline_constant(slot, operand);
        if !gives_way && !self.literal_gives_way || self.has_strict_literals() {
            return self.claim_literal(operand, literal, 1).map(drop);
        }
        self.lose(operand.range(), ONE_LITERAL);
        if is_mandatory {
            self.literal = None;
        }
        self.place_literal(slot, operand, self.literal.unwrap_or(literal))
    }

    /// Makes room for the literal, unless it is there already, and gives its word.
    fn claim_literal(&mut self, operand: &Operand, literal: Literal, size: u8) -> Attempt<u8> {
        if *self.literal.get_or_insert(literal) != literal {
            return self.fail_weakly(RIGHT_KIND, |_| {
                Error::new(operand.range(), ONE_LITERAL)
                    .with_help("put one of the constants in a register")
            });
        }
        let first = self.instruction.form.shape().pattern().words;
        self.instruction.len = first + size;
        self.scalar_reads += 1;
        Ok(first)
    }

    #[cold]
    fn does_not_fit<T>(&mut self, operand: &Operand, size: u32) -> Attempt<T> {
        self.fail_weakly(RIGHT_KIND, |_| {
            let message = match operand.term {
                Term::Float(_) => format!("this number is outside the range of a {size}-bit float"),
                _ => format!(
                    "this value does not fit in {size} bits: it must be from {} to {}",
                    -(1i64 << (size - 1)),
                    (1i64 << size) - 1
                ),
            };
            Error::new(operand.range(), message)
        })
    }

    #[cold]
    fn no_literal(&mut self, slot: &Slot, operand: &Operand) -> Attempt {
        let reason = |parser: &Self| {
            format!(
                "this operand takes no literal on {}, only an inline constant",
                parser.isa.processor
            )
        };
        if slot.class.accepts.intersects(Accept::DROPS_LITERAL)
            && self.is_forced_inline_constant(slot, operand)
        {
            // LLVM writes the operand code of a literal, and leaves the literal out.
            self.lose(operand.range(), reason(self));
            self.scalar_reads += 1;
            return self.place_code(slot, operand, LITERAL);
        }
        self.fail_weakly(RIGHT_KIND, |parser| {
            Error::new(operand.range(), reason(parser)).with_help(
                "inline constants are -16 to 64, and 0.5, 1.0, 2.0 and 4.0 with either sign",
            )
        })
    }

    /// Whether a constant is a literal only because of `lit(…)`.
    fn is_forced_inline_constant(&self, slot: &Slot, operand: &Operand) -> bool {
        let ty = slot.class.ty;
        let bits = match operand.term {
            Term::Integer(value) if ty.size() == 64 => Some(value as u64),
            Term::Float(_) if ty.size() == 64 => None,
            Term::Integer(value) => ty.integer_bits(value).map(u64::from),
            Term::Float(value) => ty.float_bits(value).map(u64::from),
            _ => None,
        };
        operand.wrappers.intersects(FORCED)
            && bits.is_some_and(|bits| ty.inline_code(bits, self.isa).is_some())
    }
}

/// LLVM reaches 1/(2π) in a 16-bit integer operand only where it would consider a literal.
#[inline]
fn is_inline_only_by_way_of_literal(class: &Class, code: u16) -> bool {
    code == INVERSE_TWO_PI
        && class.ty == Type::B16
        && !class.accepts.intersects(Accept::LITERAL | Accept::DROPS_LITERAL)
}

/// Applies `abs` and then `-` to the sign bit of a float of `size` bits.
#[inline]
fn fold_sign(bits: u64, size: u32, wrappers: Wrappers) -> u64 {
    let sign_if = |wrapper| u64::from(wrappers.intersects(wrapper)) << (size - 1);
    bits & !sign_if(Wrappers::ABS) ^ sign_if(Wrappers::NEG)
}
