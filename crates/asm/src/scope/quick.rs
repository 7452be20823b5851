//! The short way for expressions of numbers and constant symbols, which nearly all are.
//!
//! It builds no tree and no message, and changes no symbol. Whatever is unusual or wrong is left for
//! the general parser, which gives the same value for all that is taken here.

use gfxas_isa::plain_number;

use super::formulas::{Formula, Formulas, Step};
use super::operator::Infix;
use super::{Scope, Symbols};
use crate::Limit;
use crate::cursor::{Cursor, continues_name, is_blank, starts_name};
use crate::machine::is_register_count;
use crate::scan::Text;

/// An expression with more open brackets and operators than this takes the general way.
pub(super) const MOST_WAITING: usize = 8;
/// Formulas are found by all the text to the end of their line, so longer lines get none.
const LONGEST_FORMULA: usize = 256;

impl Scope<'_, '_> {
    /// Reads an expression if the short way takes it, and otherwise leaves the cursor where it is.
    #[inline(always)]
    pub fn quick_value(&mut self, cursor: &mut Cursor) -> Option<i64> {
        let (value, end) = self.quick_value_at(cursor.text, cursor.at)?;
        cursor.skip(end - cursor.at);
        Some(value)
    }

    /// The value and the end of the expression at an offset, if the short way takes it.
    #[inline(always)]
    pub fn quick_value_at(
        &mut self,
        text: &(impl Text + ?Sized),
        at: usize,
    ) -> Option<(i64, usize)> {
        // The general way takes down each symbol for the events, and applies the limit on depth.
        let deepest = self.expressions.depth + MOST_WAITING as u64;
        if self.session.recorder.is_some()
            || deepest > self.session.budget.limits[Limit::ExpressionDepth]
        {
            return None;
        }
        expression(text, at, self.symbols, &mut self.expressions.formulas)
    }
}

/// Reads an expression. Most are sums, such as `tile+4+1` and `tile + 4`.
#[inline(always)]
fn expression(
    text: &(impl Text + ?Sized),
    start: usize,
    symbols: &Symbols,
    formulas: &mut Formulas,
) -> Option<(i64, usize)> {
    let (mut sum, mut at) = (0i64, start);
    while continues_name(text.byte(at)) {
        let (value, _, end) = term(text, at, symbols)?;
        sum = sum.wrapping_add(value);
        let next = end + usize::from(text.byte(end) == b' ');
        match text.byte(next) {
            b']' | b':' | b',' | 0 | b'a'..=b'z' => return Some((sum, end)),
            b'+' => at = next + 1 + usize::from(text.byte(next + 1) == b' '),
            _ => break,
        }
    }
    by_formula(text, start, symbols, formulas)
}

/// The value of a number or a constant's name, the step that gives it, and its end.
#[inline(always)]
fn term(text: &(impl Text + ?Sized), at: usize, symbols: &Symbols) -> Option<(i64, Step, usize)> {
    let first = text.byte(at);
    if first.is_ascii_digit() {
        let (value, end) = plain_number(|at| text.byte(at), at)?;
        return (!continues_name(text.byte(end))).then_some((value, Step::Number(value), end));
    }
    starts_name(first).then_some(())?;
    let name = text.name_at(at);
    // These change with no assignment, so nothing that is worked out from them may be kept.
    (first != b'.' || !is_register_count(name)).then_some(())?;
    let id = symbols.find_bytes(name)?;
    Some((symbols[id].current_constant()?, Step::Symbol(id), at + name.len()))
}

/// Reads any expression, unless the same text has left its steps among the recent formulas.
#[inline(never)]
fn by_formula(
    text: &(impl Text + ?Sized),
    start: usize,
    symbols: &Symbols,
    formulas: &mut Formulas,
) -> Option<(i64, usize)> {
    let rest = text.rest(start);
    let Some(formula) = formulas.place_for(rest).filter(|_| rest.len() <= LONGEST_FORMULA) else {
        return operations(text, start, symbols, None);
    };
    if let Some((value, length)) = formula.value_of(rest, symbols) {
        return Some((value, start + length));
    }
    formula.clear();
    let found = operations(text, start, symbols, Some(formula));
    found.inspect(|(_, end)| formula.complete(rest, end - start))
}

/// Reads an expression by operator precedence, and adds its steps to a formula if there is one.
#[inline(never)]
fn operations(
    text: &(impl Text + ?Sized),
    mut at: usize,
    symbols: &Symbols,
    mut formula: Option<&mut Formula>,
) -> Option<(i64, usize)> {
    let mut waiting = Waiting::default();
    let mut record = |step| formula.iter_mut().for_each(|formula| formula.push(step));
    loop {
        let mark = text.byte(at);
        if !continues_name(mark) {
            if mark == b'(' {
                waiting.push(Infix::NONE, 0)?;
            } else if !is_blank(mark) {
                let (sign, left) = Infix::sign(mark)?;
                waiting.push(sign, left)?;
                record(Step::Number(left));
            }
            at += 1;
            continue;
        }
        let (mut value, step, mut end) = term(text, at, symbols)?;
        record(step);
        loop {
            at = end;
            while is_blank(text.byte(at)) {
                at += 1;
            }
            let infix = Infix::in_text(text, at);
            while waiting.innermost().goes_before(infix) {
                let operator = waiting.innermost().operator();
                value = operator.apply(waiting.pop(), value).ok()?;
                record(Step::Apply(operator));
            }
            if infix != Infix::NONE {
                waiting.push(infix, value)?;
                at += infix.length();
                break;
            }
            match (waiting.depth, text.byte(at)) {
                // Before `(`, a name may be a function's.
                (0, next) => return (next != b'(').then_some((value, end)),
                (_, b')') => (_, end) = (waiting.pop(), at + 1),
                _ => return None,
            }
        }
    }
}

/// The operators that wait for their right operands. An open bracket is [`Infix::NONE`], which no
/// operator after it is weak enough to end.
#[derive(Default)]
struct Waiting {
    /// The innermost is in the low bits.
    operators: u64,
    lefts: [i64; MOST_WAITING],
    depth: usize,
}

impl Waiting {
    #[inline(always)]
    fn innermost(&self) -> Infix {
        Infix(self.operators as u8)
    }

    #[inline(always)]
    fn push(&mut self, infix: Infix, left: i64) -> Option<()> {
        *self.lefts.get_mut(self.depth)? = left;
        (self.operators, self.depth) = (self.operators << 8 | u64::from(infix.0), self.depth + 1);
        Some(())
    }

    #[inline(always)]
    fn pop(&mut self) -> i64 {
        (self.operators, self.depth) = (self.operators >> 8, self.depth - 1);
        self.lefts[self.depth % MOST_WAITING]
    }
}
