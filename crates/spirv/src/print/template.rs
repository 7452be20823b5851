//! Custom forms that the table of operations describes.

use super::Printer;
use crate::dialect::{RESULT, Step, Style};
use crate::ir::{Attr, AttrId, Name, OpId};
use crate::tables::{enums, name, op};

impl Printer<'_> {
    pub(super) fn templated(&mut self, op: OpId) {
        let (ir, shape) = (self.ir, self.ir[op].kind.shape());
        let (mut steps, operands) = (shape.steps(), ir.operands(op));
        // The operand of a slot, if the slot has exactly one.
        let lone = |slot: u8| {
            let is_last = u16::from(slot) + 1 >= shape.operands.1;
            let is_lone = !is_last || usize::from(slot) + 1 == operands.len() && slot != RESULT;
            operands.get(usize::from(slot)).filter(|_| is_lone)
        };
        while let [step, rest @ ..] = steps {
            steps = rest;
            match *step {
                Step::Space => self.out.bytes.push(b' '),
                Step::Token(_, spaced) => self.put_static(spaced),
                Step::Operands(slot) if let Some(&value) = lone(slot) => self.value(value),
                Step::Types(slot) if let Some(&value) = lone(slot) => self.ty(ir[value].ty),
                Step::Dictionary if ir.attributes(op).is_empty() => {}
                Step::Optional(length) if !self.has_all(op, &rest[..length.into()]) => {
                    steps = &rest[length.into()..];
                }
                _ => self.step(op, step),
            }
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

    fn step(&mut self, op: OpId, step: &Step) {
        let ir = self.ir;
        let pointer = |slot| ir.slot(op, slot).first().and_then(|&value| ir.pointer(ir[value].ty));
        match *step {
            Step::Optional(_) | Step::Space | Step::Token(..) => {}
            Step::Operands(slot) => self.values(ir.slot(op, slot)),
            Step::Types(slot) => self.types_of(ir.slot(op, slot)),
            Step::StorageClass(slot) => {
                self.put("\"");
                pointer(slot)
                    .into_iter()
                    .for_each(|(_, class)| self.spell(enums::STORAGE_CLASS, class));
                self.put("\"");
            }
            Step::Pointee(slot) => {
                pointer(slot).into_iter().for_each(|(pointee, _)| self.ty(pointee))
            }
            Step::Signature => self.signature_of(op),
            Step::Dictionary => {
                let entries = self.attributes_where(op, &|name| !self.template_says(op, name));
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
            Step::MemoryAccess(mask, alignment) => {
                self.memory_access(op, mask.name, alignment.name)
            }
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

    fn memory_access(&mut self, op: OpId, mask: Name, alignment: Name) {
        let Some(mask) = self.ir.attribute(op, mask) else {
            // MLIR prints the target's access again for a source that has none of its own.
            if mask == name::SOURCE_MEMORY_ACCESS && self.import.is_none() {
                self.memory_access(op, name::MEMORY_ACCESS, name::ALIGNMENT);
            }
            return;
        };
        self.put(" [");
        self.styled(Style::Quoted, mask);
        if let Some(alignment) = self.ir.attribute(op, alignment) {
            self.put(", ");
            self.bare_number(alignment);
        }
        self.put("]");
    }
}
