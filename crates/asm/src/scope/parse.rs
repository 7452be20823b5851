//! Reads expressions, folding what is known.

use std::ops::{Range, RangeInclusive};

use gfxas_isa::{Deferred, Value};
use gfxas_object::RelocationKind;

use super::expression::SPECIFIERS;
use super::function::Function;
use super::operator::{Infix, Unary};
use super::{Binary, Labels, Node};
use crate::Limit;
use crate::cursor::{Cursor, continues_name};
use crate::error::Error;
use crate::literal::{Number, real_value};
use crate::scope::Scope;
use crate::scope::{Definition, SymbolId};

impl Scope<'_, '_> {
    /// Reads an expression. A difference of labels stays deferred, as it does in LLVM.
    #[inline(never)]
    pub fn expression(&mut self, cursor: &mut Cursor) -> Result<Value, Error> {
        match self.quick_value(cursor) {
            Some(value) => Ok(Value::Known(value)),
            None => self.any_expression(cursor),
        }
    }

    /// Nested expressions come straight here, so the quick reader's frame is on the stack only once.
    #[inline(never)]
    fn any_expression(&mut self, cursor: &mut Cursor) -> Result<Value, Error> {
        let kept = self.expressions.len();
        let mut value = self.term(cursor)?;
        if let Some(infix) = Infix::at(cursor) {
            value = self.operations(value, infix, 0, cursor)?.0;
        }
        match value {
            Value::Known(_) => Ok(value),
            Value::Deferred(expression) => self.conclude(expression, kept, cursor),
        }
    }

    /// Reads an expression whose value must be known by now.
    #[inline]
    pub fn constant(&mut self, cursor: &mut Cursor) -> Result<i64, Error> {
        let start = cursor.at;
        match self.expression(cursor)? {
            Value::Known(value) => Ok(value),
            value => self.value_now(value, cursor.since(start)),
        }
    }

    /// Reads `, constant` if a comma is next.
    pub fn optional_constant(&mut self, cursor: &mut Cursor) -> Result<Option<i64>, Error> {
        cursor.eat(b',').then(|| self.constant(cursor)).transpose()
    }

    /// Reads a constant that must lie in a range.
    pub fn constant_in(
        &mut self,
        allowed: RangeInclusive<i64>,
        what: &str,
        cursor: &mut Cursor,
    ) -> Result<i64, Error> {
        let start = cursor.at;
        let value = self.constant(cursor)?;
        if allowed.contains(&value) {
            return Ok(value);
        }
        let message = match allowed.into_inner() {
            (least, i64::MAX) => format!("{what} must be at least {least}, not {value}"),
            (least, most) => format!("{what} must be from {least} to {most}, not {value}"),
        };
        Err(Error::new(cursor.since(start), message))
    }

    /// Reads a symbol's name.
    pub fn symbol(&mut self, cursor: &mut Cursor) -> Result<SymbolId, Error> {
        let start = cursor.at;
        let id = self.symbols.named(cursor.name()?);
        if matches!(self.symbols[id].definition, Definition::Register(_)) {
            return Err(self.not_a_register_operand(id, cursor.since(start)));
        }
        self.record_use(id, cursor.name_since(start));
        Ok(id)
    }

    /// Applies a specifier that follows a whole expression, and folds what symbols now allow.
    /// The nodes after the first `kept` are this expression's, and go if it folds.
    #[cold]
    fn conclude(
        &mut self,
        mut id: Deferred,
        kept: usize,
        cursor: &mut Cursor,
    ) -> Result<Value, Error> {
        if cursor.peek() == b'@' {
            let range = cursor.here();
            let written = cursor.take(cursor.run_length(continues_name));
            id = self.with_specifier(id, specifier(&written[1..], range)?);
        }
        let value = self.fold(Value::Deferred(id));
        if let Value::Known(_) = value {
            self.expressions.nodes.truncate(kept);
        }
        Ok(value)
    }

    /// The value itself, if constants alone decide it.
    pub fn fold(&mut self, value: Value) -> Value {
        self.absolute(value, Labels::Opaque).map_or(value, Value::Known)
    }

    /// Reads `infix` and further operators that bind tighter than `weakest`, with their right
    /// operands. Also gives the operator that stopped it.
    fn operations(
        &mut self,
        mut left: Value,
        mut infix: Infix,
        weakest: u8,
        cursor: &mut Cursor,
    ) -> Result<(Value, Option<Infix>), Error> {
        loop {
            let start = cursor.at;
            cursor.skip(infix.length());
            let (mut right, mut next) = (self.term(cursor)?, Infix::at(cursor));
            if let Some(tighter) = next.filter(|next| next.precedence() > infix.precedence()) {
                (right, next) = self.operations(right, tighter, infix.precedence(), cursor)?;
            }
            // A listing shows an expression as it was written, so it folds only whole ones.
            left = match (left, right) {
                (Value::Known(left), Value::Known(right))
                    if !self.session.listing.is_on()
                        && let Ok(value) = infix.operator().apply(left, right) =>
                {
                    Value::Known(value)
                }
                _ => self.keep_operation(infix.operator(), [left, right], start..cursor.at)?,
            };
            match next {
                Some(next) if next.precedence() > weakest => infix = next,
                _ => return Ok((left, next)),
            }
        }
    }

    #[cold]
    fn keep_operation(
        &mut self,
        operator: Binary,
        operands: [Value; 2],
        at: Range<usize>,
    ) -> Result<Value, Error> {
        let [left, right] = operands.map(|operand| self.node_of(operand));
        self.keep(Node::Binary(operator, left, right), at)
    }

    /// Reads an expression up to its first binary operator.
    #[inline]
    pub fn term(&mut self, cursor: &mut Cursor) -> Result<Value, Error> {
        match cursor.plain_integer() {
            Some(value) => Ok(Value::Known(value)),
            None => self.other_term(cursor),
        }
    }

    fn other_term(&mut self, cursor: &mut Cursor) -> Result<Value, Error> {
        let start = cursor.at;
        match cursor.peek() {
            b'(' => self.nested(cursor, |this, cursor| this.bracketed(b')', cursor)),
            b'[' => self.nested(cursor, |this, cursor| this.bracketed(b']', cursor)),
            b'0'..=b'9' | b'.' if cursor.at_number() => self.number(cursor),
            b'\'' => cursor.character().map(Value::Known),
            b'"' => {
                let symbol = self.symbol(cursor)?;
                self.symbol_value(symbol, None, start)
            }
            byte => match (cursor.word(), Unary::written(byte)) {
                (Some(word), _) => self.named_term(word, start, cursor),
                (_, Some(operator)) => self.nested(cursor, |this, at| this.unary(operator, at)),
                _ => Err(cursor.expected("a number, a symbol or `(`")),
            },
        }
    }

    /// Passes over one mark, and reads what it opens.
    #[inline]
    fn nested(
        &mut self,
        cursor: &mut Cursor,
        read: impl FnOnce(&mut Self, &mut Cursor) -> Result<Value, Error>,
    ) -> Result<Value, Error> {
        self.session.budget.within(
            Limit::ExpressionDepth,
            self.expressions.depth + 1,
            cursor.at..cursor.at + 1,
        )?;
        cursor.skip(1);
        self.expressions.depth += 1;
        let value = read(self, cursor);
        self.expressions.depth -= 1;
        value
    }

    fn bracketed(&mut self, closing: u8, cursor: &mut Cursor) -> Result<Value, Error> {
        let value = self.any_expression(cursor)?;
        cursor.expect(closing).map(|()| value)
    }

    fn unary(&mut self, operator: Unary, cursor: &mut Cursor) -> Result<Value, Error> {
        let start = cursor.at;
        match self.term(cursor)? {
            Value::Known(value) if !self.session.listing.is_on() => {
                Ok(Value::Known(operator.apply(value)))
            }
            value => {
                let node = Node::Unary(operator, self.node_of(value));
                self.keep(node, cursor.since(start))
            }
        }
    }

    #[inline(never)]
    fn number(&mut self, cursor: &mut Cursor) -> Result<Value, Error> {
        let start = cursor.at;
        let number = cursor.number()?;
        let fault = |message: &str| Error::new(cursor.since(start), message);
        let label = match number {
            Number::Integer(value) => {
                let value = u64::try_from(value).map(|value| Value::Known(value as i64));
                return value.map_err(|_| fault("the number does not fit in 64 bits"));
            }
            Number::Real(text) => {
                let value = real_value(text).map(|real| Value::Known(real.to_bits() as i64));
                return value.ok_or_else(|| fault("this is not a number"));
            }
            Number::Label { number, forward: true } => self.symbols.forward_numbered(number),
            Number::Label { number, forward: false } => {
                let label = self.symbols.backward_numbered(number);
                label
                    .ok_or_else(|| fault(&format!("no label `{number}:` comes before this line")))?
            }
        };
        self.symbol_value(label, None, start)
    }

    #[inline]
    fn named_term(
        &mut self,
        word: &str,
        start: usize,
        cursor: &mut Cursor,
    ) -> Result<Value, Error> {
        if cursor.peek() == b'('
            && let Some(function) = Function::named(word, self.platform.knows_llvm_23())
        {
            return self.nested(cursor, |this, cursor| this.call(function, start, cursor));
        }
        match self.symbols.find(word) {
            Some(symbol) => {
                self.record_use(symbol, start..start + word.len());
                self.symbol_value(symbol, None, start)
            }
            None => self.new_name(word, start, cursor),
        }
    }

    /// A word that names no symbol so far, or is one with a specifier.
    #[cold]
    fn new_name(&mut self, word: &str, start: usize, cursor: &Cursor) -> Result<Value, Error> {
        let (symbol, specifier) = match word.split_once('@') {
            Some((name, written)) => {
                (self.symbols.named(name), Some(specifier(written, cursor.since(start))?))
            }
            None if word == "." => {
                let here = self.label_here(start);
                return self.symbol_value(here, None, start);
            }
            None => (self.symbols.named(word), None),
        };
        self.record_use(symbol, start..start + self.symbols.name(symbol).len());
        self.symbol_value(symbol, specifier, start)
    }

    /// A new nameless label of the current place.
    pub fn label_here(&mut self, column: usize) -> SymbolId {
        let symbol = self.symbols.label_at(self.sections.position());
        self.symbols[symbol].site = self.session.site(column);
        self.list_label(symbol);
        symbol
    }

    #[inline]
    fn symbol_value(
        &mut self,
        id: SymbolId,
        by: Option<RelocationKind>,
        column: usize,
    ) -> Result<Value, Error> {
        match self.symbols[id].definition {
            Definition::Constant(value) if by.is_none() => return Ok(Value::Known(value)),
            Definition::Register(_) => {
                let at = column..column + self.symbols.name(id).len();
                return Err(self.not_a_register_operand(id, at));
            }
            Definition::Undefined if !self.symbols[id].referenced => {
                self.symbols[id].site = self.session.site(column);
            }
            _ => {}
        }
        Ok(Value::Deferred(self.reference(id, by)))
    }

    #[cold]
    fn call(
        &mut self,
        function: Function,
        start: usize,
        cursor: &mut Cursor,
    ) -> Result<Value, Error> {
        let mut arguments = vec![self.any_expression(cursor)?];
        while cursor.eat(b',') {
            arguments.push(self.any_expression(cursor)?);
        }
        cursor.expect(b')')?;
        if let Some(message) = function.refusal_of(arguments.len()) {
            return Err(Error::new(cursor.since(start), message));
        }
        let first = self.expressions.arguments.len() as u32;
        for argument in arguments {
            let node = self.node_of(argument);
            self.expressions.arguments.push(node);
        }
        let node = Node::Call(function, first, self.expressions.arguments.len() as u32);
        self.keep(node, cursor.since(start))
    }

    /// The tree of a value, even a known one.
    pub fn node_of(&mut self, value: Value) -> Deferred {
        match value {
            Value::Known(constant) => self.expressions.add(Node::Constant(constant)),
            Value::Deferred(expression) => expression,
        }
    }

    fn keep(&mut self, node: Node, at: Range<usize>) -> Result<Value, Error> {
        let id = self.expressions.add(node);
        self.session.budget.within(
            Limit::ExpressionDepth,
            self.expressions.height(id).into(),
            at,
        )?;
        Ok(Value::Deferred(id))
    }

    /// A copy of an expression in which each symbol has a specifier.
    fn with_specifier(&mut self, id: Deferred, specifier: RelocationKind) -> Deferred {
        let node = match self.expressions[id] {
            Node::Symbol(symbol, None) => Node::Symbol(symbol, Some(specifier)),
            Node::Unary(operator, inner) => {
                Node::Unary(operator, self.with_specifier(inner, specifier))
            }
            Node::Binary(operator, left, right) => {
                let left = self.with_specifier(left, specifier);
                Node::Binary(operator, left, self.with_specifier(right, specifier))
            }
            _ => return id,
        };
        self.expressions.add(node)
    }
}

fn specifier(written: &str, at: Range<usize>) -> Result<RelocationKind, Error> {
    let found = SPECIFIERS.iter().find(|(name, _)| name.eq_ignore_ascii_case(written));
    found.map(|&(_, kind)| kind).ok_or_else(|| {
        Error::new(at, format!("`@{written}` is not a relocation specifier"))
            .with_help(format!("there are @{}", SPECIFIERS.map(|(name, _)| name).join(", @")))
    })
}
