//! Constants. Equal ones share an id.

use super::needs::Strength;
use super::writer::MOST_WORDS;
use super::{Builder, Id};
use crate::error::{Result, ensure, fail};
use crate::ir::{Attr, AttrId, Container, Type, TypeId};
use crate::tables::opcode;
use crate::verify::constant_fault;

/// The opcodes for false, true and a number.
pub type Scalars = [u32; 3];

pub const FIXED: Scalars = [opcode::CONSTANT_FALSE, opcode::CONSTANT_TRUE, opcode::CONSTANT];
pub const SPECIALIZABLE: Scalars =
    [opcode::SPEC_CONSTANT_FALSE, opcode::SPEC_CONSTANT_TRUE, opcode::SPEC_CONSTANT];

impl Builder<'_> {
    /// `value` has been found to fit `ty`.
    pub(super) fn constant(&mut self, value: AttrId, ty: TypeId) -> Result<Id> {
        if let Some(&id) = self.constants.get(&(value, ty)) {
            return Ok(id);
        }
        let ir = self.ir;
        let id = match &ir[value] {
            &Attr::Number(bits, _) => self.filled(&[bits], ty)?,
            Attr::Dense(elements, _) => self.filled(elements, ty)?,
            Attr::Array(items) => {
                let parts =
                    (0..).zip(items).filter_map(|(n, &item)| Some((item, ir.any_part(ty, n)?)));
                let items = parts.map(|(item, part)| self.nested(|it| it.constant(item, part)));
                let items = items.collect::<Result<Vec<_>>>()?;
                self.composite(opcode::CONSTANT_COMPOSITE, ty, &items)?
            }
            _ => fail!(self.out.at, "a binary has no constant {}", ir.show_attr(value)),
        };
        self.constants.insert((value, ty), id);
        Ok(id)
    }

    /// A composite whose parts, at some depth, are all `value`.
    pub(super) fn replicated(&mut self, value: AttrId, ty: TypeId) -> Result<Id> {
        let Some(part) = self.ir.any_part(ty, 0) else {
            fail!(self.out.at, "{} has no parts", self.ir.show(ty));
        };
        let part = match constant_fault(self.ir, value, part) {
            None => self.constant(value, part)?,
            Some(_) => self.nested(|builder| builder.replicated(value, part))?,
        };
        self.composite(opcode::CONSTANT_COMPOSITE_REPLICATE_EXT, ty, &[part])
    }

    fn composite(&mut self, opcode: u32, ty: TypeId, parts: &[Id]) -> Result<Id> {
        let ty = self.ty(ty)?;
        self.out.share(opcode, Some(ty), parts)
    }

    /// The opcode for a scalar, and the words of its value.
    pub(super) fn scalar(&mut self, bits: u64, ty: TypeId, opcodes: Scalars) -> (u32, Vec<u32>) {
        self.computes_with(ty, Strength::Firm);
        let bits = if self.is_signed(ty) { self.ir.signed(bits, ty) as u64 } else { bits };
        match self.ir.width(ty) {
            Some(1) => (opcodes[usize::from(bits != 0)], vec![]),
            Some(64) => (opcodes[2], vec![bits as u32, (bits >> 32) as u32]),
            _ => (opcodes[2], vec![bits as u32]),
        }
    }

    /// A constant from the bits of its scalars in order, or of one if all are equal.
    fn filled(&mut self, elements: &[u64], ty: TypeId) -> Result<Id> {
        let (ir, type_id) = (self.ir, self.ty(ty)?);
        ensure!(!elements.is_empty(), self.out.at, "a binary has no empty constant");
        let Some(part) = ir.any_part(ty, 0) else {
            let (opcode, words) = self.scalar(elements[0], ty, FIXED);
            return self.out.share(opcode, Some(type_id), &words);
        };
        match ir[ty] {
            Type::Shaped { container: Container::ArmTensor, dims: Some(ref dims), .. } => {
                self.tensor(elements, dims, part)
            }
            _ => {
                let count = ir.part_count(ty).unwrap_or(1);
                self.split(elements, count, type_id, |builder, share| builder.filled(share, part))
            }
        }
    }

    /// The parts of a tensor are tensors of one dimension less.
    fn tensor(&mut self, elements: &[u64], dims: &[u64], scalar: TypeId) -> Result<Id> {
        let [count, inner @ ..] = dims else { return self.filled(elements, scalar) };
        let operands = self.tensor_operands(scalar, Some(dims))?;
        let ty = self.out.share(opcode::TYPE_TENSOR_ARM, None, &operands)?;
        self.split(elements, *count, ty, |builder, share| builder.tensor(share, inner, scalar))
    }

    /// A composite of `count` parts, each made from its share of the elements.
    fn split(
        &mut self,
        elements: &[u64],
        count: u64,
        ty: Id,
        part: impl Fn(&mut Self, &[u64]) -> Result<Id>,
    ) -> Result<Id> {
        if count > MOST_WORDS as u64 - 3 {
            ensure!(
                elements == [0],
                self.out.at,
                "a constant of {count} parts does not fit in an instruction, unless it is zero"
            );
            return self.out.share(opcode::CONSTANT_NULL, Some(ty), &[]);
        }
        let shares = elements.chunks((elements.len() / count.max(1) as usize).max(1));
        let parts = shares.map(|share| self.nested(|builder| part(builder, share)));
        let mut parts = parts.collect::<Result<Vec<_>>>()?;
        parts.resize(count as usize, parts[0]);
        self.out.share(opcode::CONSTANT_COMPOSITE, Some(ty), &parts)
    }
}
