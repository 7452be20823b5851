//! Custom forms that the table of operations describes.

use super::Printer;
use crate::dialect::{Property, Step, Style};
use crate::ir::{Attr, AttrId, Name, OpId};
use crate::tables::{enums, name, op};

impl Printer<'_> {
    pub(super) fn templated(&mut self, op: OpId) {
        let mut steps = self.ir[op].kind.shape().steps();
        while let [step, rest @ ..] = steps {
            steps = match *step {
                Step::Optional(length) if !self.has_all(op, &rest[..length.into()]) => {
                    &rest[length.into()..]
                }
                _ => {
                    self.step(op, *step);
                    rest
                }
            };
        }
    }

    /// Whether the operation has all that an optional group would print.
    fn has_all(&self, op: OpId, group: &[Step]) -> bool {
        group.iter().all(|step| match *step {
            Step::Operands(slot) | Step::Types(slot) => !self.ir.slot(op, slot).is_empty(),
            Step::Attribute(_, property) => {
                let attr = self.ir.attribute(op, property.name);
                attr.is_some_and(
                    |attr| !matches!(&self.ir[attr], Attr::Array(items) if items.is_empty()),
                )
            }
            _ => true,
        })
    }

    /// Whether the template says an attribute outside its dictionary.
    fn template_says(&self, op: OpId, name: Name) -> bool {
        let steps = self.ir[op].kind.shape().steps();
        let is_it = |step: &Step| match step {
            Step::Attribute(_, property) => property.name == name,
            Step::MemoryAccess(mask, alignment) => mask.name == name || alignment.name == name,
            _ => false,
        };
        // `bind(…)` needs both of its attributes, and leaves a lone one to the dictionary.
        let pair = [name::DESCRIPTOR_SET, name::BINDING];
        let is_lone =
            pair.contains(&name) && pair.iter().any(|&it| self.ir.attribute(op, it).is_none());
        steps.iter().any(is_it) && !is_lone
            || self.ir[op].kind == op::VARIABLE && name == name::STORAGE_CLASS
    }

    fn step(&mut self, op: OpId, step: Step) {
        let ir = self.ir;
        let pointer = |slot| ir.slot(op, slot).first().and_then(|&value| ir.pointer(ir[value].ty));
        match step {
            Step::Optional(_) => {}
            Step::Space => self.out.push(' '),
            Step::Token(token) => self.put(token.as_str()),
            Step::Operands(slot) => self.values(ir.slot(op, slot)),
            Step::Types(slot) => self.types_of(ir.slot(op, slot)),
            Step::StorageClass(slot) => {
                let class = pointer(slot).and_then(|(_, class)| enums::STORAGE_CLASS.entry(class));
                self.pieces(&["\"", class.map_or("", |class| class.name()), "\""]);
            }
            Step::Pointee(slot) => {
                pointer(slot).into_iter().for_each(|(pointee, _)| self.ty(pointee))
            }
            Step::Signature => self.signature_of(op),
            Step::Dictionary => {
                let entries = self.attributes_where(op, |name| !self.template_says(op, name));
                if !entries.is_empty() {
                    self.put(" ");
                    self.dictionary(&entries);
                }
            }
            Step::Attribute(style, property) => {
                ir.attribute(op, property.name)
                    .into_iter()
                    .for_each(|attr| self.styled(style, attr));
            }
            Step::MemoryAccess(mask, alignment) => self.memory_access(op, mask, alignment),
        }
    }

    fn styled(&mut self, style: Style, attr: AttrId) {
        match (style, &self.ir[attr]) {
            (Style::Full, _) => self.attribute(attr),
            (_, Attr::Array(items)) => {
                self.separated(items, |printer, &item| printer.styled(style, item))
            }
            (Style::Angled, _) => self.enumerant("<>", attr),
            (Style::Quoted, _) => self.enumerant("\"\"", attr),
            (Style::Symbols, _) => self.symbol(attr),
            (Style::Integers, _) => self.bare_number(attr),
        }
    }

    fn memory_access(&mut self, op: OpId, mask: Property, alignment: Property) {
        let Some(mask) = self.ir.attribute(op, mask.name) else { return };
        self.put(" [");
        self.styled(Style::Quoted, mask);
        if let Some(alignment) = self.ir.attribute(op, alignment.name) {
            self.put(", ");
            self.bare_number(alignment);
        }
        self.put("]");
    }
}
