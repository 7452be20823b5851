//! Expressions as text, in LLVM's form.

use std::fmt::Write;

use gfxas_isa::Deferred;

use super::expression::SPECIFIERS;
use super::{Binary, Node};
use crate::cursor::{continues_name, starts_name};
use crate::scope::Scope;
use crate::scope::SymbolId;

impl Scope<'_, '_> {
    pub fn print_expression(&self, id: Deferred, out: &mut String) {
        match self.expressions[id] {
            Node::Constant(value) => _ = write!(out, "{value}"),
            Node::Symbol(symbol, specifier) => {
                self.print_symbol(symbol, out);
                if let Some((name, _)) = SPECIFIERS.iter().find(|row| Some(row.1) == specifier) {
                    out.extend(["@", name]);
                }
            }
            Node::Unary(operator, operand) => {
                out.push_str(operator.spelling());
                self.print_operand(operand, None, out);
            }
            Node::Binary(operator, left, right) => {
                self.print_operand(left, Some(operator), out);
                let adds_negative = operator == Binary::Add
                    && matches!(self.expressions[right], Node::Constant(..0));
                out.push_str(if adds_negative { "" } else { operator.spelling() });
                self.print_operand(right, None, out);
            }
            node @ Node::Call(function, ..) => {
                out.push_str(function.name());
                for (index, argument) in self.expressions.children(node).enumerate() {
                    out.push_str(if index == 0 { "(" } else { ", " });
                    self.print_expression(argument, out);
                }
                out.push(')');
            }
        }
    }

    /// An operation is bracketed, unless it is a sum on the left of another.
    fn print_operand(&self, id: Deferred, left_of: Option<Binary>, out: &mut String) {
        let is_sum = |operator| matches!(operator, Binary::Add | Binary::Subtract);
        let bracketed = match self.expressions[id] {
            Node::Binary(operator, ..) => !(is_sum(operator) && left_of.is_some_and(is_sum)),
            _ => false,
        };
        out.extend(bracketed.then_some('('));
        self.print_expression(id, out);
        out.extend(bracketed.then_some(')'));
    }

    #[inline]
    pub fn list_label(&mut self, id: SymbolId) {
        if let Some(mut text) = self.session.listing.text.take() {
            self.print_symbol(id, &mut text);
            self.session.listing.text = Some(text + ":\n");
        }
    }

    fn print_symbol(&self, id: SymbolId, out: &mut String) {
        let name = self.symbols.name(id);
        let is_plain = name.bytes().next().is_some_and(starts_name)
            && name.bytes().all(|byte| continues_name(byte) && byte != b'@');
        let quote = if is_plain { "" } else { "\"" };
        out.extend([quote, name, quote]);
    }
}
