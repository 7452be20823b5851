//! Reduces a kept expression to a number, or to what a relocation can express.

use std::ops::Range;

use gfxas_isa::{Deferred, Value};
use gfxas_object::{Binding, RelocationKind, SectionId};

use super::operator::Unary;
use super::{Binary, Node};
use crate::Limit;
use crate::error::Error;
use crate::scope::Scope;
use crate::scope::{Definition, SymbolId};

/// How much an evaluation may know about labels.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Labels {
    /// Nothing.
    Opaque,
    /// The distance between two of one section, where it is settled.
    Measured,
}

/// `plus - minus + constant`, where the symbols are labels or are not defined here.
#[derive(Debug, Clone, Copy, Default)]
pub struct Linear {
    pub plus: Option<SymbolId>,
    pub minus: Option<SymbolId>,
    pub constant: i64,
    pub specifier: Option<RelocationKind>,
    /// The assigned name through which `plus` was reached, and how far past `plus` that lies.
    pub alias: Option<(SymbolId, i64)>,
}

/// Why an expression has no value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Failure {
    /// A number is needed, and this symbol is not one.
    NotANumber(SymbolId),
    DivisionByZero,
    Overflow,
    Cycle(SymbolId),
    TooDeep,
    NoTarget,
}

pub enum Memo {
    /// The symbol is being evaluated.
    Busy,
    /// Its value, and the epoch in which that holds.
    Done(Linear, u64),
}

impl Linear {
    fn number(constant: i64) -> Self {
        Self { constant, ..Self::default() }
    }

    pub fn as_number(&self) -> Result<i64, Failure> {
        self.plus.or(self.minus).map_or(Ok(self.constant), |id| Err(Failure::NotANumber(id)))
    }

    fn negated(self) -> Self {
        let constant = self.constant.wrapping_neg();
        Self { plus: self.minus, minus: self.plus, constant, alias: None, ..self }
    }
}

impl Scope<'_, '_> {
    /// The number that a value stands for by now, or after layout for good.
    pub fn value_now(&mut self, value: Value, at: Range<usize>) -> Result<i64, Error> {
        self.absolute(value, Labels::Measured).map_err(|failure| self.explain(failure, at))
    }

    pub fn absolute(&mut self, value: Value, labels: Labels) -> Result<i64, Failure> {
        match value {
            Value::Known(constant) => Ok(constant),
            Value::Deferred(expression) => self.evaluate(expression, labels)?.as_number(),
        }
    }

    pub fn evaluate(&mut self, id: Deferred, labels: Labels) -> Result<Linear, Failure> {
        if self.expressions.depth > self.session.budget.limits[Limit::ExpressionDepth] {
            return Err(Failure::TooDeep);
        }
        self.expressions.depth += 1;
        let value = self.evaluate_node(self.expressions[id], labels);
        self.expressions.depth -= 1;
        value
    }

    fn evaluate_node(&mut self, node: Node, labels: Labels) -> Result<Linear, Failure> {
        match node {
            Node::Constant(constant) => Ok(Linear::number(constant)),
            Node::Symbol(symbol, None) => self.evaluate_symbol(symbol, labels),
            Node::Symbol(symbol, specifier) => {
                let value = self.evaluate_symbol(symbol, labels)?;
                let named = Linear { plus: Some(symbol), ..Linear::default() };
                Ok(Linear { specifier, ..if value.plus.is_some() { value } else { named } })
            }
            Node::Unary(operator, operand) => {
                let operand = self.evaluate(operand, labels)?;
                match operator {
                    Unary::Plus => Ok(operand),
                    Unary::Negate => Ok(operand.negated()),
                    _ => Ok(Linear::number(operator.apply(operand.as_number()?))),
                }
            }
            Node::Binary(operator, left, right) => {
                let (left, right) = (self.evaluate(left, labels)?, self.evaluate(right, labels)?);
                match operator {
                    Binary::Add => self.sum(left, right, labels),
                    Binary::Subtract => self.sum(left, right.negated(), labels),
                    _ => operator.apply(left.as_number()?, right.as_number()?).map(Linear::number),
                }
            }
            Node::Call(function, start, end) => {
                let mut values = Vec::with_capacity((end - start) as usize);
                for index in start..end {
                    let argument = self.expressions.arguments[index as usize];
                    values.push(self.evaluate(argument, labels)?.as_number()?);
                }
                function.apply(&values, self.platform.target.as_ref()).map(Linear::number)
            }
        }
    }

    pub fn evaluate_symbol(&mut self, id: SymbolId, labels: Labels) -> Result<Linear, Failure> {
        let expression = match self.symbols[id].definition {
            Definition::Constant(constant) => return Ok(Linear::number(constant)),
            Definition::Expression(expression) => expression,
            _ => return Ok(Linear { plus: Some(id), ..Linear::default() }),
        };
        let (key, epoch) = ((id, labels), self.symbols.epoch);
        let value = match self.expressions.remembered.insert(key, Memo::Busy) {
            Some(Memo::Busy) => return Err(Failure::Cycle(id)),
            // Labels may have been defined since, so their distance gets another try.
            Some(Memo::Done(value, then)) if then == epoch => {
                self.sum(value, Linear::default(), labels)
            }
            _ => self.evaluate(expression, labels),
        };
        match value {
            Ok(value) => self.expressions.remembered.insert(key, Memo::Done(value, epoch)),
            Err(_) => self.expressions.remembered.remove(&key),
        };
        let value = value?;
        let is_place = value.minus.is_none() && value.plus.is_some_and(|plus| self.is_label(plus));
        Ok(Linear { alias: is_place.then_some((id, value.constant)), ..value })
    }

    /// The section that a symbol lies in.
    pub fn home_of(&mut self, id: SymbolId) -> Option<SectionId> {
        let base = self.evaluate_symbol(id, Labels::Measured).ok()?.plus?;
        let Definition::Label(position) = self.symbols[base].definition else { return None };
        Some(self.sections.section_of(position))
    }

    /// The offset of a label after layout, if it lies in this section.
    pub fn offset_if_in(&self, section: SectionId, id: SymbolId) -> Option<u64> {
        let Definition::Label(position) = self.symbols[id].definition else { return None };
        (self.sections.section_of(position) == section).then(|| self.sections.offset_of(position))
    }

    /// The offset that a number or a label of a section stands for, during or after layout.
    pub fn offset_in(
        &mut self,
        id: SectionId,
        value: Value,
        at: Range<usize>,
    ) -> Result<i64, Error> {
        if let Value::Deferred(expression) = value
            && let Some(offset) = self.label_offset(id, expression)
        {
            return Ok(offset);
        }
        self.value_now(value, at)
    }

    /// The offset of an address, if it counts from a label of the section.
    pub fn label_offset(&mut self, id: SectionId, address: Deferred) -> Option<i64> {
        let linear = self.evaluate(address, Labels::Measured).ok()?;
        let label = linear.plus.filter(|_| linear.minus.is_none())?;
        Some(linear.constant.wrapping_add(self.offset_if_in(id, label)? as i64))
    }

    fn is_label(&self, id: SymbolId) -> bool {
        matches!(self.symbols[id].definition, Definition::Label(_))
    }

    fn sum(&self, left: Linear, right: Linear, labels: Labels) -> Result<Linear, Failure> {
        let (mut pluses, mut minuses) = ([left.plus, right.plus], [left.minus, right.minus]);
        let mut constant = left.constant.wrapping_add(right.constant);
        let specifier = left.specifier.or(right.specifier);
        for (plus, minus) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            if let (Some(to), Some(from), None) = (pluses[plus], minuses[minus], specifier)
                && labels == Labels::Measured
                && let Some(distance) = self.distance(from, to)
            {
                (pluses[plus], minuses[minus]) = (None, None);
                constant = constant.wrapping_add(distance);
            }
        }
        let only = |pair: [Option<SymbolId>; 2]| match pair {
            [Some(first), Some(_)] => Err(Failure::NotANumber(first)),
            [first, second] => Ok(first.or(second)),
        };
        let alias = pluses[0].and(left.alias).or(pluses[1].and(right.alias));
        Ok(Linear { plus: only(pluses)?, minus: only(minuses)?, constant, specifier, alias })
    }

    fn distance(&self, from: SymbolId, to: SymbolId) -> Option<i64> {
        match (self.symbols[from].definition, self.symbols[to].definition) {
            (Definition::Label(from), Definition::Label(to)) => self.sections.distance(from, to),
            _ => (from == to && self.symbols[to].binding != Some(Binding::Weak)).then_some(0),
        }
    }

    #[cold]
    pub fn explain(&self, failure: Failure, at: Range<usize>) -> Error {
        let message = match failure {
            Failure::NotANumber(id) => return self.explain_symbol(id, at),
            Failure::TooDeep => {
                return self.session.budget.limits.passed(Limit::ExpressionDepth, at);
            }
            Failure::DivisionByZero => "the expression divides by zero".into(),
            Failure::Overflow => "the expression overflows 64 bits".into(),
            Failure::Cycle(id) => format!("`{}` is defined through itself", self.symbols.name(id)),
            Failure::NoTarget => "the function needs a processor; pass `--mcpu`".into(),
        };
        Error::new(at, message)
    }

    fn explain_symbol(&self, id: SymbolId, at: Range<usize>) -> Error {
        let name = self.symbols.name(id);
        if matches!(self.symbols[id].definition, Definition::Register(_)) {
            return self.not_a_register_operand(id, at);
        }
        if self.symbols[id].is_defined() {
            return Error::new(at, format!("a number is needed here, and `{name}` is an address"))
                .with_help("the distance between two earlier labels of one section is a number");
        }
        let when = if self.sections.is_laid_out() { "" } else { " before this line" };
        let error = Error::new(at, format!("`{name}` is not defined{when}"));
        error.with_any_help(self.suggest_symbol(name))
    }

    /// Advice for a name that is not defined.
    fn suggest_symbol(&self, name: &str) -> Option<String> {
        let searches = &self.session.searches;
        let ids = self.symbols.ids().take_while(|_| searches.allow(1));
        let defined = ids.filter(|&id| self.symbols[id].is_defined());
        searches.suggest(name, defined.map(|id| self.symbols.name(id)))
    }

    /// The error for a named register in an expression.
    #[cold]
    pub fn not_a_register_operand(&self, id: SymbolId, at: Range<usize>) -> Error {
        let name = self.symbols.name(id);
        Error::new(at, format!("`{name}` is a register, and a number or an address is needed here"))
            .with_note("it is declared here", self.symbols[id].site)
    }
}
