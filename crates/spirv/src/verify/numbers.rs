//! Rules on arithmetic and conversions.

use super::{Verifier, refuse, require};
use crate::dialect::RESULT;
use crate::error::Result;
use crate::ir::{Type, TypeId};
use crate::tables::{class, name};

impl Verifier<'_> {
    pub(super) fn same_shape(self, first: u8, second: u8) -> Result {
        self.shapes_agree(self.ty(first), self.ty(second))
    }

    fn shapes_agree(self, first: TypeId, second: TypeId) -> Result {
        let shape = |ty| match self.ir[ty] {
            Type::Coop { rows, columns, .. } => (rows, Some(columns)),
            _ => (self.ir.lanes(ty), None),
        };
        let agree = shape(first) == shape(second);
        require!(self, agree, "{} and {} differ in shape", self.show(first), self.show(second));
        Ok(())
    }

    pub(super) fn select(self) -> Result {
        let (lanes, result) = (self.ir.lanes(self.ty(0)), self.result());
        require!(
            self,
            lanes == 1 || lanes == self.ir.lanes(result),
            "{lanes} conditions choose among vectors of {lanes}, not {}",
            self.show(result)
        );
        Ok(())
    }

    /// The second member of a result that must have two.
    fn second_member(self) -> Result<TypeId> {
        match self.ir.structure(self.result()).map(|body| &body.members[..]) {
            Some([_, second]) => Ok(second.ty),
            _ => refuse!(self, "the result must have two members"),
        }
    }

    pub(super) fn extended_arithmetic(self) -> Result {
        self.has_type("the second member", self.second_member()?, self.ty(0))
    }

    pub(super) fn frexp(self) -> Result {
        let exponent = self.second_member()?;
        let is_integer = self.ir.is(exponent, class::INTS32);
        require!(self, is_integer, "the exponent has 32-bit integers, not {}", self.show(exponent));
        self.shapes_agree(self.ty(0), exponent)
    }

    pub(super) fn integer_dot(self) -> Result {
        let (factor, is_packed) = (self.ty(0), self.ir.attribute(self.op, name::FORMAT).is_some());
        if self.ir.lanes(factor) == 1 {
            require!(self, is_packed, "scalar factors need `<PackedVectorFormat4x8Bit>`");
            require!(self, self.bits(factor) == 32, "packed factors have 32 bits");
        } else {
            require!(self, !is_packed, "vector factors are not packed, and take no format");
        }
        let needed = self.bits(factor);
        require!(
            self,
            self.bits(self.result()) >= needed,
            "the result needs at least {needed} bits"
        );
        Ok(())
    }

    /// The bits of a whole scalar or vector.
    fn bits(self, ty: TypeId) -> u32 {
        self.ir.width(ty).unwrap_or(0) * self.ir.lanes(ty)
    }

    pub(super) fn resize(self) -> Result {
        self.same_shape(0, RESULT)?;
        let differ = self.ir.width(self.ty(0)) != self.ir.width(self.result());
        require!(self, differ, "the operand and the result must differ in width");
        Ok(())
    }

    pub(super) fn bitcast(self) -> Result {
        let (from, to) = (self.ty(0), self.result());
        require!(self, from != to, "the operand is already {}", self.show(to));
        let is_pointer = |ty| self.ir.pointer(ty).is_some();
        require!(self, is_pointer(from) == is_pointer(to), "both types are pointers, or neither");
        let (from, to) = (self.bits(from), self.bits(to));
        require!(self, from == to, "the operand has {from} bits, but the result {to}");
        Ok(())
    }
}
