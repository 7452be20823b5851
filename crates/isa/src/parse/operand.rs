//! Registers and constants as written, with their source modifiers.

use std::ops::Range;

use bitflags::bitflags;

use super::{Attempt, Parser};
use crate::register::Register;
use crate::{Deferred, Error, Value, float};

bitflags! {
    /// What is written around a register or constant.
    #[derive(Debug, Clone, Copy, PartialEq, Eq)]
    pub(crate) struct Wrappers: u8 {
        /// Nothing, for use in patterns.
        const BARE = 0;
        const NEG = 1 << 0;
        const ABS = 1 << 1;
        const SEXT = 1 << 2;
        const LIT = 1 << 3;
        const LIT64 = 1 << 4;
        /// The expression starts with `--`.
        const DOUBLE_MINUS = 1 << 5;
    }
}

/// Which part of a register is named.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Whole,
    Low,
    High,
}

#[derive(Clone, Copy)]
pub(crate) enum Term {
    Register(Register, Part),
    Integer(i64),
    Float(f64),
    Deferred(Deferred),
}

#[derive(Clone, Copy)]
pub(crate) struct Operand {
    pub term: Term,
    pub wrappers: Wrappers,
    start: u32,
    end: u32,
}

impl Operand {
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl Parser<'_> {
    /// Consumes a register or constant.
    #[inline(never)]
    pub fn operand(&mut self) -> Attempt<Operand> {
        let (start, number) = (self.cursor.position, self.operands_read);
        self.operands_read += 1;
        if let Some(&Some(operand)) = self.operands.get(number)
            && operand.start as usize == start
        {
            self.cursor.advance_to(operand.range().end);
            return Ok(operand);
        }
        let (term, wrappers) = match *self.padded.from(start) {
            [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..]
                if let Some(value) = self.plain_integer() =>
            {
                (Term::Integer(value), Wrappers::BARE)
            }
            [b'v' | b's' | b'a', b'[' | b'0'..=b'9', ..] => (self.term(false)?, Wrappers::BARE),
            _ => self.wrapped_term()?,
        };
        let operand =
            Operand { term, wrappers, start: start as u32, end: self.cursor.token_end as u32 };
        if let Some(cached) = self.operands.get_mut(number) {
            *cached = Some(operand);
        }
        Ok(operand)
    }

    /// Consumes an expression whose value is known now.
    #[inline(never)]
    pub fn integer(&mut self) -> Attempt<i64> {
        let start = self.cursor.position;
        if let Some(value) = self.plain_integer() {
            return Ok(value);
        }
        match self.expression(false)? {
            Value::Known(value) => Ok(value),
            Value::Deferred(_) => self.not_known_yet(self.cursor.since(start)),
        }
    }

    /// Consumes an operand that must be a bare integer known now. Unlike [`Self::integer`], this
    /// reads `v1` as a register and `1.0` as a float, and refuses them.
    pub fn integer_operand(&mut self) -> Attempt<i64> {
        let operand = self.operand()?;
        match (operand.term, operand.wrappers) {
            (Term::Integer(value), Wrappers::BARE | Wrappers::DOUBLE_MINUS) => Ok(value),
            (Term::Deferred(_), _) => self.not_known_yet(operand.range()),
            _ => self.fail_weakly(1, |_| Error::new(operand.range(), "expected an integer")),
        }
    }

    pub(crate) fn not_known_yet<T>(&mut self, range: Range<usize>) -> Attempt<T> {
        self.fail_weakly(2, |parser| {
            let text = &parser.cursor.text[range.clone()];
            Error::new(range, format!("the value of `{text}` must be known here"))
                .with_help("define its symbols above this line")
        })
    }

    #[inline(never)]
    fn expression(&mut self, term_only: bool) -> Attempt<Value> {
        let start = self.cursor.position;
        if let Some((value, end)) = self.padded.lone_integer(start) {
            self.cursor.advance_to(end);
            return Ok(Value::Known(value));
        }
        match self.context.expression(self.cursor.text, start, term_only) {
            Ok((value, end)) => {
                self.cursor.advance(self.cursor.text[start..end].trim_end().len());
                Ok(value)
            }
            Err(error) => self.fail(|_| error),
        }
    }

    /// Consumes an expression of numbers and constants, if there is a short way to its value.
    #[inline(always)]
    fn plain_integer(&mut self) -> Option<i64> {
        let (text, start) = (self.padded, self.cursor.position);
        let lone = text.lone_integer(start);
        let (value, end) = lone.or_else(|| self.context.plain_constant(text, start))?;
        self.cursor.advance_to(end);
        Some(value)
    }

    /// The wrappers nest in one order: `-` or `neg(`, `abs(`, `lit(`, `|`.
    #[inline(never)]
    fn wrapped_term(&mut self) -> Attempt<(Term, Wrappers)> {
        let start = self.cursor.position;
        let (mut wrappers, mut parentheses) = (Wrappers::BARE, 0);
        let mut ahead = self.cursor;
        if ahead.eat(b'-') {
            if ahead.peek() == b'-' {
                wrappers = Wrappers::DOUBLE_MINUS;
            } else if ahead.peek() == b'|'
                || ahead.peek_word() == "abs"
                || self.starts_register(ahead)
            {
                // Before anything else, the sign belongs to the number.
                (self.cursor, wrappers) = (ahead, Wrappers::NEG);
            }
        }
        let calls = [
            ("sext", Wrappers::SEXT, Wrappers::NEG),
            ("neg", Wrappers::NEG, Wrappers::NEG | Wrappers::SEXT),
            ("abs", Wrappers::ABS, Wrappers::SEXT),
            ("lit64", Wrappers::LIT64, Wrappers::BARE),
            ("lit", Wrappers::LIT, Wrappers::LIT64),
        ];
        for (name, wrapper, conflicts) in calls {
            if self.cursor.peek() == name.as_bytes()[0]
                && !wrappers.intersects(conflicts)
                && self.cursor.eat_call(name)
            {
                wrappers |= wrapper;
                parentheses += 1;
            }
        }
        let has_bars =
            !wrappers.intersects(Wrappers::ABS | Wrappers::SEXT) && self.cursor.eat(b'|');
        // Between bars, `lit` changes nothing.
        let inner_lit = has_bars && (self.cursor.eat_call("lit") || self.cursor.eat_call("lit64"));
        let term = self.term(has_bars && !inner_lit)?;
        if inner_lit {
            self.expect(b')')?;
        }
        if has_bars {
            self.expect(b'|')?;
            wrappers |= Wrappers::ABS;
        }
        (0..parentheses).try_for_each(|_| self.expect(b')'))?;

        let range = self.cursor.since(start);
        match term {
            Term::Register(..)
                if inner_lit || wrappers.intersects(Wrappers::LIT | Wrappers::LIT64) =>
            {
                self.fail(|_| Error::new(range, "`lit` takes a constant, not a register"))
            }
            Term::Deferred(_) if ![Wrappers::BARE, Wrappers::DOUBLE_MINUS].contains(&wrappers) => {
                self.not_known_yet(range)
            }
            // Inside `sext`, too, `lit` changes nothing.
            _ if wrappers.intersects(Wrappers::SEXT) => Ok((term, Wrappers::SEXT)),
            _ => Ok((term, wrappers)),
        }
    }

    fn term(&mut self, between_bars: bool) -> Attempt<Term> {
        if !matches!(self.cursor.peek(), b'0'..=b'9' | b'-' | b'.')
            && let Some((register, part)) = self.register()?
        {
            return Ok(Term::Register(register, part));
        }
        let mut ahead = self.cursor;
        let is_negative = ahead.eat(b'-');
        if matches!(ahead.peek(), b'0'..=b'9' | b'.')
            && let Some((value, length)) = float::scan(ahead.rest())
        {
            self.cursor = ahead;
            self.cursor.advance(length);
            return Ok(Term::Float(if is_negative { -value } else { value }));
        }
        Ok(match self.expression(between_bars)? {
            Value::Known(value) => Term::Integer(value),
            Value::Deferred(expression) => Term::Deferred(expression),
        })
    }
}
