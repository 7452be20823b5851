//! The short way for expressions of numbers and constant symbols, which nearly all are.
//!
//! It builds no tree and no message, and changes nothing. Whatever is unusual or wrong is left for
//! the general parser, which gives the same value for all that is taken here.

use super::operator::{Infix, Unary};
use super::{Definition, Scope, Symbols};
use crate::Limit;
use crate::cursor::{Cursor, starts_name};

/// Deeper expressions take the general way.
const MOST_DEPTH: u64 = 16;

impl Scope<'_, '_> {
    /// Reads an expression if the short way takes it, and otherwise leaves the cursor where it is.
    #[inline(always)]
    pub fn quick_value(&self, cursor: &mut Cursor) -> Option<i64> {
        // The general way takes down each symbol for the events.
        if self.session.recorder.is_some() {
            return None;
        }
        let room = self.session.budget.limits[Limit::ExpressionDepth]
            .saturating_sub(self.expressions.depth);
        let (value, at) =
            expression(cursor.text, cursor.at, self.symbols, 0, room.min(MOST_DEPTH) as u8)?;
        cursor.at = at;
        Some(value)
    }
}

/// The value and the end of a term at `at`, with the operators after it that bind tighter than
/// `weakest`. Brackets and signs may nest `depth` deep.
fn expression(
    text: &str,
    at: usize,
    symbols: &Symbols,
    weakest: u8,
    depth: u8,
) -> Option<(i64, usize)> {
    let mut cursor = Cursor { text, at };
    let mut value = term(&mut cursor, symbols, depth)?;
    while let Some(infix) = Infix::at(&cursor).filter(|infix| infix.precedence > weakest) {
        cursor.skip(infix.spelling.len());
        let mut ahead = cursor;
        // Most right operands are one number.
        let number = ahead.plain_decimal();
        let right = match number
            .filter(|_| Infix::at(&ahead).is_none_or(|next| next.precedence <= infix.precedence))
        {
            Some(number) => (number, ahead.at),
            None => expression(text, cursor.at, symbols, infix.precedence, depth)?,
        };
        (value, cursor.at) = (infix.operator.apply(value, right.0).ok()?, right.1);
    }
    Some((value, cursor.at))
}

#[inline(always)]
fn term(cursor: &mut Cursor, symbols: &Symbols, depth: u8) -> Option<i64> {
    let first = cursor.peek();
    if first.is_ascii_digit() {
        return cursor.plain_decimal().or_else(|| cursor.plain_hexadecimal());
    }
    if starts_name(first) {
        let id = symbols.find(cursor.long_word()?)?;
        let Definition::Constant(value) = symbols[id].definition else { return None };
        return (cursor.peek() != b'(').then_some(value);
    }
    let (weakest, unary) = match Unary::written(first) {
        Some(unary) => (u8::MAX, Some(unary)),
        None if first == b'(' => (0, None),
        None => return None,
    };
    cursor.skip(1);
    let value;
    (value, cursor.at) =
        expression(cursor.text, cursor.at, symbols, weakest, depth.checked_sub(1)?)?;
    unary.map(|unary| unary.apply(value)).or_else(|| cursor.eat(b')').then_some(value))
}
