//! Rules on constants.

use super::{Verifier, refuse, require};
use crate::error::Result;
use crate::ir::{Attr, AttrId, Ir, Length, Type, TypeId};
use crate::tables::{class, name, op};

impl Verifier<'_> {
    fn value(self) -> AttrId {
        self.ir.attribute(self.op, name::VALUE).expect("the attribute is required")
    }

    pub(super) fn constant(self) -> Result {
        match constant_fault(self.ir, self.value(), self.result()) {
            Some(fault) => refuse!(self, "{fault}"),
            None => Ok(()),
        }
    }

    /// The value may stand for a part at any depth.
    pub(super) fn replicate(self) -> Result {
        let (ir, value) = (self.ir, self.value());
        let first_part = |&ty: &TypeId| ir.any_part(ty, 0).filter(|_| ir.structure(ty).is_none());
        let mut parts = std::iter::successors(ir.any_part(self.result(), 0), first_part);
        let fits = parts.any(|part| constant_fault(ir, value, part).is_none());
        require!(self, fits, "{} is no part of {}", ir.show_attr(value), self.show(self.result()));
        Ok(())
    }

    pub(super) fn spec_constant(self) -> Result {
        let ir = self.ir;
        if let Some(&Attr::Number(bits, ty)) =
            ir.attribute(self.op, name::SPEC_ID).map(|it| &ir[it])
        {
            require!(self, u32::try_from(ir.signed(bits, ty)).is_ok(), "`spec_id` is out of range");
        }
        let is_scalar = ir.symbol_type(self.op).is_some_and(|ty| ir.is(ty, class::ANY_SCALAR));
        require!(self, is_scalar, "the default must be a boolean, an integer or a float of SPIR-V");
        Ok(())
    }

    pub(super) fn spec_operation(self) -> Result {
        let ir = self.ir;
        let [wrapped, end] = ir.children(self.op).collect::<Vec<_>>()[..] else {
            refuse!(self, "the region holds one operation, and `spirv.mlir.yield`");
        };
        let (wrapped, results) = (Self::new(ir, wrapped), ir.results(wrapped));
        require!(self, wrapped.kind.row().folds, "{} cannot be specialized", wrapped.name());
        let yields_it = ir[end].kind == op::MLIR_YIELD && ir.operands(end) == results;
        require!(self, yields_it, "the region must yield the wrapped operation's result");
        let sources = [op::CONSTANT, op::MLIR_REFERENCEOF, op::SPEC_CONSTANT_OPERATION];
        let is_constant =
            |&value| ir.definition(value).is_some_and(|it| sources.contains(&ir[it].kind));
        require!(
            self,
            ir.operands(wrapped.op).iter().all(is_constant),
            "the operands must be constants"
        );
        self.has_type("the result", self.result(), wrapped.result())
    }
}

/// Why an attribute is not a value of a type, if it is not.
pub fn constant_fault(ir: &Ir, value: AttrId, ty: TypeId) -> Option<String> {
    let (value, ty) = misfit(ir, value, ty)?;
    let is_matrix = matches!(ir[ty], Type::Coop { .. });
    let rule = if is_matrix { ", which takes one `dense` value for all its elements" } else { "" };
    Some(format!("{} is not a value of {}{rule}", ir.show_attr(value), ir.show(ty)))
}

/// The innermost part that does not fit.
fn misfit(ir: &Ir, value: AttrId, ty: TypeId) -> Option<(AttrId, TypeId)> {
    let fits = match (&ir[value], &ir[ty]) {
        (Attr::Dense(elements, own), Type::Coop { .. }) => *own == ty && elements.len() == 1,
        (&Attr::Number(_, own) | &Attr::Dense(_, own), _) if own == ty => true,
        (&Attr::Dense(_, own), Type::Array { .. }) if !matches!(ir[own], Type::Coop { .. }) => {
            let element = ir.dense_shape(own).map(|(_, element)| element);
            flatten(ir, ty).is_some_and(|flat| Some(flat) == element.zip(ir.part_count(own)))
        }
        (Attr::Array(items), Type::Array { .. } | Type::Struct(_) | Type::Named(..))
            if ir.part_count(ty) == Some(items.len() as u64) =>
        {
            // An alias can repeat a large array in every function, and in itself without end.
            if !ir.fitting_constants.borrow().contains(&(value, ty)) {
                let part = |(index, &item)| misfit(ir, item, ir.any_part(ty, index)?);
                if let Some(found) = (0..).zip(items).find_map(part) {
                    return Some(found);
                }
                ir.fitting_constants.borrow_mut().insert((value, ty));
            }
            true
        }
        _ => false,
    };
    (!fits).then_some((value, ty))
}

/// The innermost element of nested arrays, and how many there are in all.
fn flatten(ir: &Ir, mut ty: TypeId) -> Option<(TypeId, u64)> {
    let mut count = 1u64;
    while let Type::Array { length, element, .. } = ir[ty] {
        let Some(Length::Fixed(length)) = length else { return None };
        (count, ty) = (count.checked_mul(length.into())?, element);
    }
    Some((ty, count))
}
