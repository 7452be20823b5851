//! What the table says of an operation: its attributes, operands and result.

use super::{Verifier, refuse, require};
use crate::dialect::{Derivation, PropertyKind, Relation, Shape, Slot};
use crate::error::Result;
use crate::grammar::Count;
use crate::ir::{Attr, AttrId, Ir, Sign, Type, TypeId, ValueId};
use crate::tables::name;

impl Verifier<'_> {
    pub(super) fn properties(self) -> Result {
        for property in self.kind.shape().properties() {
            let name = || &self.ir[property.name];
            match self.ir.attribute(self.op, property.name) {
                None => require!(self, property.is_optional, "`{}` is missing", name()),
                Some(attr) => require!(
                    self,
                    holds(self.ir, attr, property.kind),
                    "`{}` must be {}, not {}",
                    name(),
                    describe(property.kind),
                    self.ir.show_attr(attr)
                ),
            }
        }
        Ok(())
    }

    pub(super) fn slots(self, shape: &Shape) -> Result {
        let (ir, rules) = (self.ir, shape.operands());
        let (operands, results) = (ir.operands(self.op), ir.results(self.op));
        let result_rule = shape.result.of(&crate::tables::SLOTS);
        // Exactly one for each slot is always a right count.
        if operands.len() != rules.len() || results.len() != result_rule.len() {
            self.count("operand", operands.len(), rules)?;
            self.count("result", results.len(), result_rule)?;
        }
        for (index, &operand) in operands.iter().enumerate() {
            self.has_class(Some(index), ir[operand].ty, &rules[index.min(rules.len() - 1)])?;
        }
        for &result in results {
            self.has_class(None, ir[result].ty, &result_rule[0])?;
        }
        let first = operands.first().map(|&first| ir[first].ty);
        let related = |slot, value: ValueId, rule: &Slot| match rule.relation {
            None => Ok(()),
            Some(Relation::To(Derivation::Same, 0)) if Some(ir[value].ty) == first => Ok(()),
            Some(relation) => self.relation(slot, ir[value].ty, relation),
        };
        for (slot, (&operand, rule)) in operands.iter().zip(rules).enumerate() {
            related(Some(slot), operand, rule)?;
        }
        results.first().map_or(Ok(()), |&result| related(None, result, &result_rule[0]))
    }

    /// `operand` is `None` for the result.
    #[inline]
    fn has_class(self, operand: Option<usize>, ty: TypeId, rule: &Slot) -> Result {
        if self.ir.is(ty, rule.class) { Ok(()) } else { self.wrong_class(operand, ty, rule) }
    }

    #[cold]
    fn wrong_class(self, operand: Option<usize>, ty: TypeId, rule: &Slot) -> Result {
        let class = rule.class.row().description.as_str();
        refuse!(self, "{} must be {class}, not {}", slot_name(operand), self.show(ty))
    }

    fn count(self, what: &str, given: usize, slots: &[Slot]) -> Result {
        let (least, most, or_more) = match slots.last().map(|slot| slot.count) {
            Some(Count::Many) => (slots.len() - 1, usize::MAX, " or more"),
            Some(Count::Optional) => (slots.len() - 1, slots.len(), " or one more"),
            _ => (slots.len(), slots.len(), ""),
        };
        let fits = (least..=most).contains(&given);
        require!(self, fits, "the number of {what}s must be {least}{or_more}, not {given}");
        Ok(())
    }

    fn relation(self, slot: Option<usize>, actual: TypeId, relation: Relation) -> Result {
        let width = match relation {
            Relation::Bool => 1,
            Relation::I32 => 32,
            Relation::To(how, from) => {
                let (from, indices) = (self.ty(from), self.ir.attribute(self.op, name::INDICES));
                return match self.ir.derive(how, from, indices) {
                    Some(wanted) if wanted == actual => Ok(()),
                    Some(wanted) => self.has_type(&slot_name(slot), actual, wanted),
                    None => refuse!(self, "{}", underivable(self.ir, how, from)),
                };
            }
        };
        let fits = self.ir[actual] == Type::Int(width, Sign::Signless);
        require!(self, fits, "{} must be `i{width}`, not {}", slot_name(slot), self.show(actual));
        Ok(())
    }
}

fn slot_name(operand: Option<usize>) -> String {
    operand.map_or("the result".to_owned(), |index| format!("operand {}", index + 1))
}

/// Why no type follows from `from`.
pub fn underivable(ir: &Ir, how: Derivation, from: TypeId) -> String {
    let from = ir.show(from);
    match how {
        Derivation::Pointee => format!("expected a pointer, not {from}"),
        Derivation::Image => format!("expected a sampled image, not {from}"),
        Derivation::Member => format!("expected a struct of two members, not {from}"),
        Derivation::Indexed => format!("the indices do not lead to a part of {from}"),
        Derivation::Same | Derivation::Element | Derivation::Bool => {
            format!("the result must be one `i1` for each element of {from}")
        }
    }
}

fn holds(ir: &Ir, attr: AttrId, kind: PropertyKind) -> bool {
    match (kind, &ir[attr]) {
        (PropertyKind::Enum(wanted), &Attr::Enum(table, _)) => table == wanted,
        (PropertyKind::I32, &Attr::Number(_, ty)) => ir[ty] == Type::Int(32, Sign::Signless),
        (PropertyKind::Integer, _) => ir.integer(attr).is_some(),
        (PropertyKind::I32s, Attr::Array(items)) => {
            items.iter().all(|&it| holds(ir, it, PropertyKind::I32))
        }
        (PropertyKind::Symbols, Attr::Array(items)) => {
            items.iter().all(|&it| holds(ir, it, PropertyKind::Symbol))
        }
        (PropertyKind::String, Attr::String(_)) => ir.text(attr).is_some(),
        (PropertyKind::Any, _)
        | (PropertyKind::Symbol, Attr::Symbol(_))
        | (PropertyKind::Type, Attr::Type(_)) => true,
        _ => false,
    }
}

fn describe(kind: PropertyKind) -> String {
    let text = match kind {
        PropertyKind::Enum(table) => return format!("a `#spirv.{}`", table.name()),
        PropertyKind::Any => "an attribute",
        PropertyKind::I32 => "an `i32`",
        PropertyKind::I32s => "an array of `i32`",
        PropertyKind::Integer => "an integer",
        PropertyKind::String => "a UTF-8 string",
        PropertyKind::Symbol => "a symbol",
        PropertyKind::Symbols => "an array of symbols",
        PropertyKind::Type => "a type",
    };
    text.to_owned()
}
