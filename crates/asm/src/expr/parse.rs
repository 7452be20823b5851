//! Reads expressions, folding what is known.

use std::ops::Range;

use gfxas_isa::{Deferred, Error, Value};
use gfxas_object::RelocationKind;

use super::{Binary, Function, Labels, Node, SPECIFIERS, Unary};
use crate::Limit;
use crate::assembler::Assembler;
use crate::cursor::{Cursor, continues_name};
use crate::literal::{Number, real_value};
use crate::symbol::{Definition, SymbolId};

impl Assembler<'_, '_> {
    /// Reads an expression. A difference of labels stays deferred, as it does in LLVM.
    #[inline]
    pub fn expression(&mut self, cursor: &mut Cursor) -> Result<Value, Error> {
        let first = self.term(cursor)?;
        let value = match Binary::written(cursor.peek(), cursor.peek_at(1)) {
            Some(_) => self.operations(first, 0, cursor)?,
            None => first,
        };
        match value {
            Value::Known(_) => Ok(value),
            Value::Deferred(expression) => self.conclude(expression, cursor),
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

    /// Applies a specifier that follows a whole expression, and folds what symbols now allow.
    fn conclude(&mut self, mut id: Deferred, cursor: &mut Cursor) -> Result<Value, Error> {
        if cursor.peek() == b'@' {
            let range = cursor.here();
            let written = cursor.take(cursor.run_length(continues_name));
            id = self.with_specifier(id, specifier(&written[1..], range)?);
        }
        Ok(self.fold(Value::Deferred(id)))
    }

    /// The value itself, if constants alone decide it.
    pub fn fold(&mut self, value: Value) -> Value {
        self.absolute(value, Labels::Opaque).map_or(value, Value::Known)
    }

    /// Reads the operators that bind tighter than `weakest`, with their right operands.
    fn operations(
        &mut self,
        mut left: Value,
        weakest: u8,
        cursor: &mut Cursor,
    ) -> Result<Value, Error> {
        let next = |cursor: &Cursor, weakest: u8| {
            Binary::written(cursor.peek(), cursor.peek_at(1)).filter(|op| op.precedence() > weakest)
        };
        while let Some(operator) = next(cursor, weakest) {
            let start = cursor.at;
            cursor.skip(operator.spelling().len());
            let mut right = self.term(cursor)?;
            if next(cursor, operator.precedence()).is_some() {
                right = self.operations(right, operator.precedence(), cursor)?;
            }
            // A listing shows an expression as it was written, so it folds only whole ones.
            left = match (left, right) {
                (Value::Known(left), Value::Known(right))
                    if self.listing.is_none()
                        && let Ok(value) = operator.apply(left, right) =>
                {
                    Value::Known(value)
                }
                _ => {
                    let node = Node::Binary(operator, self.node_of(left), self.node_of(right));
                    self.keep(node, start..cursor.at)?
                }
            };
        }
        Ok(left)
    }

    /// Reads an expression up to its first binary operator.
    #[inline]
    pub fn term(&mut self, cursor: &mut Cursor) -> Result<Value, Error> {
        match cursor.plain_decimal() {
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
                let name = cursor.raw_string()?;
                let symbol = self.symbols.named(name);
                Ok(self.symbol_value(symbol, None, start))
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
        self.within(Limit::ExpressionDepth, self.expressions.depth + 1, cursor.at..cursor.at + 1)?;
        cursor.skip(1);
        self.expressions.depth += 1;
        let value = read(self, cursor);
        self.expressions.depth -= 1;
        value
    }

    fn bracketed(&mut self, closing: u8, cursor: &mut Cursor) -> Result<Value, Error> {
        let value = self.expression(cursor)?;
        cursor.expect(closing).map(|()| value)
    }

    fn unary(&mut self, operator: Unary, cursor: &mut Cursor) -> Result<Value, Error> {
        let start = cursor.at;
        match self.term(cursor)? {
            Value::Known(value) if self.listing.is_none() => {
                Ok(Value::Known(operator.apply(value)))
            }
            value => {
                let node = Node::Unary(operator, self.node_of(value));
                self.keep(node, cursor.since(start))
            }
        }
    }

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
        Ok(self.symbol_value(label, None, start))
    }

    #[inline]
    fn named_term(
        &mut self,
        word: &str,
        start: usize,
        cursor: &mut Cursor,
    ) -> Result<Value, Error> {
        if cursor.peek() == b'('
            && let Some(function) = Function::named(word)
        {
            return self.nested(cursor, |this, cursor| this.call(function, start, cursor));
        }
        if let Some(symbol) = self.symbols.find(word) {
            return Ok(self.symbol_value(symbol, None, start));
        }
        let (symbol, specifier) = match word.split_once('@') {
            Some((name, written)) => {
                (self.symbols.named(name), Some(specifier(written, cursor.since(start))?))
            }
            None if word == "." => (self.label_here(start), None),
            None => (self.symbols.named(word), None),
        };
        Ok(self.symbol_value(symbol, specifier, start))
    }

    /// A new nameless label of the current place.
    pub fn label_here(&mut self, column: usize) -> SymbolId {
        let symbol = self.symbols.label_at(self.sections.position());
        self.symbols[symbol].site = self.site(column);
        self.list_label(symbol);
        symbol
    }

    #[inline]
    fn symbol_value(&mut self, id: SymbolId, by: Option<RelocationKind>, column: usize) -> Value {
        match self.symbols[id].definition {
            Definition::Constant(value) if by.is_none() => return Value::Known(value),
            Definition::Undefined if !self.symbols[id].referenced => {
                self.symbols[id].site = self.site(column);
            }
            _ => {}
        }
        Value::Deferred(self.reference(id, by))
    }

    fn call(
        &mut self,
        function: Function,
        start: usize,
        cursor: &mut Cursor,
    ) -> Result<Value, Error> {
        let mut arguments = vec![self.expression(cursor)?];
        while cursor.eat(b',') {
            arguments.push(self.expression(cursor)?);
        }
        cursor.expect(b')')?;
        if let Some(arity) = function.arity().filter(|&arity| arity != arguments.len()) {
            let message = format!("`{}` takes {arity} arguments", function.name());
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
        self.within(Limit::ExpressionDepth, self.expressions.height(id).into(), at)?;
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
