//! What the table says of an operation: its attributes, operands and result.

use super::{Check, refuse, require};
use crate::dialect::{Derivation, Holds, RESULT, Relation, Slot};
use crate::fault::Result;
use crate::grammar::Count;
use crate::ir::{Attr, AttrId, Ir, Sign, Type, TypeId};
use crate::tables::name;

impl Check<'_> {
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

    pub(super) fn slots(self) -> Result {
        let shape = self.kind.shape();
        self.count("operand", self.ir.operands(self.op).len(), shape.operands())?;
        self.count(
            "result",
            self.ir.results(self.op).len(),
            shape.result.of(&crate::tables::SLOTS),
        )?;
        for (slot, rule) in shape.slots() {
            if let Some(index) = self.types(slot).position(|ty| !self.ir.is(ty, rule.class)) {
                let ty = self.ir[self.ir.slot(self.op, slot)[index]].ty;
                let (what, class) = (slot_name(slot, index), rule.class.row().description.as_str());
                refuse!(self, "{what} must be {class}, not {}", self.show(ty));
            }
        }
        let related = shape.slots().filter_map(|(slot, rule)| Some((slot, rule.relation?)));
        related.into_iter().try_for_each(|(slot, relation)| self.relation(slot, relation))
    }

    fn count(self, what: &str, given: usize, slots: &[Slot]) -> Result {
        let least = slots.iter().filter(|slot| slot.count == Count::One).count();
        let (fits, or_more) = match slots.last().map(|slot| slot.count) {
            Some(Count::Many) => (given >= least, " or more"),
            Some(Count::Optional) => (given == least || given == least + 1, " or one more"),
            _ => (given == least, ""),
        };
        require!(self, fits, "the number of {what}s must be {least}{or_more}, not {given}");
        Ok(())
    }

    fn relation(self, slot: u8, relation: Relation) -> Result {
        let Some(actual) = self.types(slot).next() else { return Ok(()) };
        let width = match relation {
            Relation::Bool => 1,
            Relation::I32 => 32,
            Relation::To(how, from) => {
                let (from, indices) = (self.ty(from), self.ir.attribute(self.op, name::INDICES));
                return match self.ir.derive(how, from, indices) {
                    Some(wanted) if wanted == actual => Ok(()),
                    Some(wanted) => self.has_type(&slot_name(slot, 0), actual, wanted),
                    None => refuse!(self, "{}", underivable(self.ir, how, from)),
                };
            }
        };
        let fits = self.ir[actual] == Type::Int(width, Sign::Signless);
        require!(
            self,
            fits,
            "{} must be `i{width}`, not {}",
            slot_name(slot, 0),
            self.show(actual)
        );
        Ok(())
    }
}

fn slot_name(slot: u8, index: usize) -> String {
    match slot {
        RESULT => "the result".to_owned(),
        _ => format!("operand {}", usize::from(slot) + index + 1),
    }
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

fn holds(ir: &Ir, attr: AttrId, kind: Holds) -> bool {
    match (kind, &ir[attr]) {
        (Holds::Enum(wanted), &Attr::Enum(table, _)) => table == wanted,
        (Holds::I32, &Attr::Number(_, ty)) => ir[ty] == Type::Int(32, Sign::Signless),
        (Holds::Integer, _) => ir.integer(attr).is_some(),
        (Holds::I32s, Attr::Array(items)) => items.iter().all(|&it| holds(ir, it, Holds::I32)),
        (Holds::Symbols, Attr::Array(items)) => {
            items.iter().all(|&it| holds(ir, it, Holds::Symbol))
        }
        (Holds::String, Attr::String(_)) => ir.text(attr).is_some(),
        (Holds::Any, _) | (Holds::Symbol, Attr::Symbol(_)) | (Holds::Type, Attr::Type(_)) => true,
        _ => false,
    }
}

fn describe(kind: Holds) -> String {
    let text = match kind {
        Holds::Enum(table) => return format!("a `#spirv.{}`", table.name()),
        Holds::Any => "an attribute",
        Holds::I32 => "an `i32`",
        Holds::I32s => "an array of `i32`",
        Holds::Integer => "an integer",
        Holds::String => "a UTF-8 string",
        Holds::Symbol => "a symbol",
        Holds::Symbols => "an array of symbols",
        Holds::Type => "a type",
    };
    text.to_owned()
}
