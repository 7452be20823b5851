//! The short way for expressions of numbers and constant symbols, which nearly all are.
//!
//! It builds no tree and no message, and changes nothing. Whatever is unusual or wrong is left for
//! the general parser, which gives the same value for all that is taken here.

use super::operator::{Binary, Infix};
use super::{Definition, Scope, Symbols};
use crate::Limit;
use crate::cursor::{Cursor, starts_name};

/// An expression with more open brackets and operators than this takes the general way.
const MOST_WAITING: usize = 8;

/// An operator that waits for its right operand, or an open bracket.
#[derive(Clone, Copy)]
struct Waiting {
    left: i64,
    operator: Binary,
    /// As in [`Infix`]. No operator has the 0 of a bracket.
    precedence: u8,
}

impl Waiting {
    const BRACKET: Self = Self { left: 0, operator: Binary::LogicalOr, precedence: 0 };

    /// What a mark before a term stands for: `-x` is `0 - x`, and `~x` is `-1 ^ x`.
    fn opened_by(mark: u8) -> Option<Self> {
        let sign = |left, operator| Some(Self { left, operator, precedence: u8::MAX });
        match mark {
            b'(' => Some(Self::BRACKET),
            b'-' => sign(0, Binary::Subtract),
            b'+' => sign(0, Binary::Add),
            b'~' => sign(-1, Binary::Xor),
            _ => None,
        }
    }
}

impl Scope<'_, '_> {
    /// Reads an expression if the short way takes it, and otherwise leaves the cursor where it is.
    #[inline(always)]
    pub fn quick_value(&self, cursor: &mut Cursor) -> Option<i64> {
        // The general way takes down each symbol for the events, and applies the limit on depth.
        let deepest = self.expressions.depth + MOST_WAITING as u64;
        if self.session.recorder.is_some()
            || deepest > self.session.budget.limits[Limit::ExpressionDepth]
        {
            return None;
        }
        let (value, at) = expression(cursor.text, cursor.at, self.symbols)?;
        cursor.at = at;
        Some(value)
    }
}

/// The value and the end of the expression at `at`.
#[inline(always)]
fn expression(text: &str, at: usize, symbols: &Symbols) -> Option<(i64, usize)> {
    // Most expressions are a term, or a term plus a number.
    let mut cursor = Cursor { text, at };
    let Some(first) = term(&mut cursor, symbols) else {
        return operations(text, at, None, symbols);
    };
    let Some(infix) = Infix::at(&cursor) else { return Some((first, cursor.at)) };
    if infix.operator == Binary::Add {
        let mut ahead = cursor;
        ahead.skip(1);
        if let Some(number) = ahead.plain_decimal().filter(|_| Infix::at(&ahead).is_none()) {
            return Some((first.wrapping_add(number), ahead.at));
        }
    }
    operations(text, cursor.at, Some(first), symbols)
}

/// Reads an expression by operator precedence. `first` is its first term, if that has been read.
#[inline(never)]
fn operations(
    text: &str,
    at: usize,
    first: Option<i64>,
    symbols: &Symbols,
) -> Option<(i64, usize)> {
    let mut cursor = Cursor { text, at };
    let (mut outer, mut depth) = ([Waiting::BRACKET; MOST_WAITING], 0);
    let (mut innermost, mut known) = (Waiting::BRACKET, first);
    loop {
        let Some(mut value) = known.take().or_else(|| term(&mut cursor, symbols)) else {
            *outer.get_mut(depth)? = innermost;
            (innermost, depth) = (Waiting::opened_by(cursor.peek())?, depth + 1);
            cursor.skip(1);
            continue;
        };
        loop {
            let infix = Infix::at(&cursor);
            while innermost.precedence >= infix.map_or(1, |infix| infix.precedence) {
                value = innermost.operator.apply(innermost.left, value).ok()?;
                depth -= 1;
                innermost = *outer.get(depth)?;
            }
            if let Some(&Infix { operator, precedence, spelling }) = infix {
                *outer.get_mut(depth)? = innermost;
                (innermost, depth) = (Waiting { left: value, operator, precedence }, depth + 1);
                cursor.skip(spelling.len());
                break;
            }
            if depth == 0 {
                return Some((value, cursor.at));
            }
            cursor.eat(b')').then_some(())?;
            depth -= 1;
            innermost = *outer.get(depth)?;
        }
    }
}

/// Reads a number or a constant symbol, and otherwise leaves the cursor where it is.
#[inline(always)]
fn term(cursor: &mut Cursor, symbols: &Symbols) -> Option<i64> {
    if !starts_name(cursor.peek()) {
        return cursor.plain_decimal().or_else(|| cursor.plain_hexadecimal());
    }
    let mut ahead = *cursor;
    let Definition::Constant(value) = symbols[symbols.find(ahead.word()?)?].definition else {
        return None;
    };
    (ahead.peek() != b'(').then(|| *cursor = ahead).map(|()| value)
}
