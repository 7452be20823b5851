//! Rules on composites and matrices.

use super::{Verifier, refuse, require};
use crate::dialect::RESULT;
use crate::error::Result;
use crate::ir::{Type, TypeId};
use crate::tables::{class, enums, name, op};

/// The component of a shuffle that picks nothing.
const UNDEFINED_COMPONENT: u64 = 0xffff_ffff;

impl Verifier<'_> {
    pub(super) fn composite(self) -> Result {
        let (ir, result, parts) = (self.ir, self.result(), self.types(0));
        let wanted = match ir[result] {
            Type::Coop { .. } => 1,
            _ if let Some(count) = ir.part_count(result) => count,
            Type::Array { length: Some(_), .. } => parts.len() as u64,
            _ => refuse!(self, "{} has no known number of parts", self.show(result)),
        };
        let mut given = 0;
        for part in parts {
            // A vector may be put together from shorter ones.
            let is_run = ir.lanes(result) > 1 && ir.lanes(part) > 1;
            let (actual, count) =
                if is_run { (ir.scalar(part), ir.lanes(part)) } else { (part, 1) };
            if let Some(expected) = ir.any_part(result, given).filter(|&it| it != actual) {
                return self.has_type(&format!("part {}", given + 1), actual, expected);
            }
            given += u64::from(count);
        }
        require!(self, given == wanted, "{} takes {wanted} parts, not {given}", self.show(result));
        Ok(())
    }

    pub(super) fn shuffle(self) -> Result {
        let (ir, result) = (self.ir, self.result());
        self.same_elements(&[0, 1])?;
        let components = ir.items(ir.attribute(self.op, name::COMPONENTS));
        let (wanted, given) = (ir.lanes(result) as usize, components.len());
        require!(
            self,
            wanted == given,
            "the result has {wanted} components, but {given} are picked"
        );
        let count = u64::from(ir.lanes(self.ty(0)) + ir.lanes(self.ty(1)));
        for component in components.iter().filter_map(|&it| ir.integer(it)) {
            let is_there = component < count || component == UNDEFINED_COMPONENT;
            require!(
                self,
                is_there,
                "the operands have {count} components, and none at {component}"
            );
        }
        Ok(())
    }

    fn same_elements(self, operands: &[u8]) -> Result {
        let element = |slot| self.ir.scalar(self.ty(slot));
        let check = |&slot| self.has_type("an operand's element", element(slot), element(RESULT));
        operands.iter().try_for_each(check)
    }

    /// The rows and columns of a matrix, or of a vector that stands upright.
    fn extent(self, ty: TypeId) -> (u32, u32) {
        match self.ir[ty] {
            Type::Matrix(columns, column) => (self.ir.lanes(column), columns),
            Type::Coop { rows, columns, .. } => (rows, columns),
            _ => (self.ir.lanes(ty), 1),
        }
    }

    fn result_extent(self, actual: (u32, u32), wanted @ (rows, columns): (u32, u32)) -> Result {
        require!(self, actual == wanted, "the result must have {rows} rows and {columns} columns");
        Ok(())
    }

    pub(super) fn matrix_product(self) -> Result {
        let [mut left, right, mut result] = [0, 1, RESULT].map(|slot| self.extent(self.ty(slot)));
        if self.kind == op::VECTOR_TIMES_MATRIX {
            (left, result) = ((1, left.0), (1, result.0));
        }
        let (columns, rows) = (left.1, right.0);
        require!(
            self,
            columns == rows,
            "the left has {columns} columns, but the right {rows} rows"
        );
        self.result_extent(result, (left.0, right.1)).and_then(|()| {
            if self.kind == op::KHR_COOPERATIVE_MATRIX_MUL_ADD {
                Ok(())
            } else {
                self.same_elements(&[0, 1])
            }
        })
    }

    pub(super) fn transpose(self) -> Result {
        let (rows, columns) = self.extent(self.ty(0));
        self.result_extent(self.extent(self.result()), (columns, rows))?;
        self.same_elements(&[0])
    }

    pub(super) fn coop_length(self) -> Result {
        let ty = self.ir.type_in(self.op, name::COOPERATIVE_MATRIX_TYPE);
        let is_matrix = ty.is_some_and(|ty| matches!(self.ir[ty], Type::Coop { .. }));
        require!(self, is_matrix, "the type must be a cooperative matrix");
        Ok(())
    }

    pub(super) fn coop_multiply(self) -> Result {
        let mut first_scope = None;
        for (slot, wanted) in (0..3).zip(0..) {
            let Type::Coop { scope, usage, element, .. } = self.ir[self.ty(slot)] else { continue };
            let name = || enums::COOP_MATRIX_USE_KHR.spelling(wanted);
            require!(self, usage == wanted, "operand {} must be a {}", slot + 1, name());
            require!(self, *first_scope.get_or_insert(scope) == scope, "the scopes must be equal");
            require!(
                self,
                self.ir.attribute(self.op, name::MATRIX_OPERANDS).is_none()
                    || self.ir.is(element, class::INT),
                "matrix operands are for integers, not {}",
                self.show(element)
            );
        }
        self.matrix_product()
    }
}
