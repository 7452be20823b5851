//! Rules on variables, pointers and accesses.

use super::{Verifier, refuse, require};
use crate::dialect::RESULT;
use crate::error::Result;
use crate::ir::{Name, TypeId};
use crate::tables::{access, addressing, class, enums, name, op, storage};

/// The bits of `#spirv.memory_semantics` that order accesses.
const ORDERINGS: u32 = 0b11110;

impl Verifier<'_> {
    /// The pointee and storage class in a slot whose class is `any-pointer`.
    fn pointer(self, slot: u8) -> (TypeId, u32) {
        self.ir.pointer(self.ty(slot)).expect("the slot holds a pointer")
    }

    pub(super) fn variable(self) -> Result {
        let (ir, (pointee, class)) = (self.ir, self.pointer(RESULT));
        require!(
            self,
            class == storage::FUNCTION && ir.word_of(self.op, name::STORAGE_CLASS) == Some(class),
            "the storage class must be Function; others are for `spirv.GlobalVariable`"
        );
        let starts = [op::CONSTANT, op::MLIR_REFERENCEOF, op::MLIR_ADDRESSOF];
        let is_fixed = self.source(0).is_some_and(|source| starts.contains(&source));
        let is_empty = self.types(0).len() == 0;
        require!(self, is_empty || is_fixed, "the initializer must be a constant or an address");
        for global in [name::DESCRIPTOR_SET, name::BINDING, name::BUILT_IN] {
            let is_absent = ir.attribute(self.op, global).is_none();
            require!(self, is_absent, "`{}` is for `spirv.GlobalVariable`", &ir[global]);
        }
        if self.ir.holds_physical_pointers(pointee) {
            let has = |key| ir.find_name(key).and_then(|it| ir.attribute(self.op, it)).is_some();
            require!(
                self,
                has("aliased_pointer") != has("restrict_pointer"),
                "a variable of physical pointers is either `aliased_pointer` or `restrict_pointer`"
            );
        }
        Ok(())
    }

    pub(super) fn memory_access(self) -> Result {
        self.alignment(name::MEMORY_ACCESS, name::ALIGNMENT)
    }

    fn alignment(self, mask: Name, alignment: Name) -> Result {
        let is_aligned = self.ir.word_of(self.op, mask).is_some_and(|it| it & access::ALIGNED != 0);
        match self.ir.word_of(self.op, alignment) {
            None => require!(self, !is_aligned, "`Aligned` needs an alignment"),
            Some(bytes) => {
                require!(self, is_aligned, "an alignment needs `Aligned`");
                let is_power = bytes.is_power_of_two() && bytes.cast_signed() > 0;
                require!(self, is_power, "the alignment must be a power of two");
            }
        }
        Ok(())
    }

    pub(super) fn copy_memory(self) -> Result {
        self.has_type("the source's pointee", self.pointer(1).0, self.pointer(0).0)?;
        self.memory_access()?;
        self.alignment(name::SOURCE_MEMORY_ACCESS, name::SOURCE_ALIGNMENT)
    }

    pub(super) fn access_chain(self) -> Result {
        let (ir, (mut ty, class)) = (self.ir, self.pointer(0));
        let indices = ir.slot(self.op, if self.kind == op::ACCESS_CHAIN { 1 } else { 2 });
        for (number, &index) in (1..).zip(indices) {
            let position = ir.constant_integer(index);
            let is_known = position.is_some() || ir.structure(ty).is_none();
            require!(
                self,
                is_known,
                "index {number} picks a member, so it must be a `spirv.Constant`"
            );
            let Some(part) = ir.any_part(ty, position.unwrap_or(0)) else {
                refuse!(self, "index {number} does not lead to a part of {}", self.show(ty));
            };
            ty = part;
        }
        self.has_type("the result's pointee", self.pointer(RESULT).0, ty)?;
        self.in_storage(RESULT, &[class])
    }

    fn in_storage(self, slot: u8, classes: &[u32]) -> Result {
        if !classes.contains(&self.pointer(slot).1) {
            let names: Vec<_> =
                classes.iter().map(|&it| enums::STORAGE_CLASS.spelling(it)).collect();
            refuse!(self, "{} must point to {}", self.show(self.ty(slot)), names.join(" or "));
        }
        Ok(())
    }

    pub(super) fn generic_cast(self, generic: u8, other: u8) -> Result {
        self.in_storage(generic, &[storage::GENERIC])?;
        self.in_storage(other, &[storage::WORKGROUP, storage::CROSS_WORKGROUP, storage::FUNCTION])?;
        self.has_type("the result's pointee", self.pointer(RESULT).0, self.pointer(0).0)
    }

    pub(super) fn physical_pointer(self) -> Result {
        let module = self.ir.ancestors(self.op).find(|&it| self.ir[it].kind == op::MODULE);
        match module.and_then(|module| self.ir.word_of(module, name::ADDRESSING_MODEL)) {
            Some(addressing::LOGICAL) => {
                refuse!(self, "a Logical module's pointers are no numbers")
            }
            Some(addressing::PHYSICAL_STORAGE_BUFFER64) => {
                let slot = if self.kind == op::CONVERT_PTR_TO_U { 0 } else { RESULT };
                self.in_storage(slot, &[storage::PHYSICAL_STORAGE_BUFFER])
            }
            _ => Ok(()),
        }
    }

    pub(super) fn block_access(self) -> Result {
        let value = self.ty(if self.kind == op::INTEL_SUBGROUP_BLOCK_READ { RESULT } else { 1 });
        self.has_type("the pointee", self.pointer(0).0, self.ir.lane(value))
    }

    pub(super) fn coop_access(self) -> Result {
        let pointee = self.pointer(0).0;
        let is_plain = self.ir.is(pointee, class::PLAIN);
        require!(self, is_plain, "the pointee is a scalar or a vector, not {}", self.show(pointee));
        let unfit = match self.kind {
            op::KHR_COOPERATIVE_MATRIX_LOAD => access::MAKE_POINTER_AVAILABLE,
            _ => access::MAKE_POINTER_VISIBLE,
        };
        let mask = self.ir.word_of(self.op, name::MEMORY_OPERAND).unwrap_or(0);
        require!(
            self,
            mask & unfit == 0,
            "{} does not apply",
            enums::MEMORY_ACCESS.spelling(unfit)
        );
        self.alignment(name::MEMORY_OPERAND, name::ALIGNMENT)
    }

    pub(super) fn semantics(self) -> Result {
        let masks = [name::SEMANTICS, name::MEMORY_SEMANTICS];
        let mask =
            masks.iter().find_map(|&it| self.ir.word_of(self.op, it)).unwrap_or(0) & ORDERINGS;
        let names = || enums::MEMORY_SEMANTICS.spelling(mask);
        require!(self, mask.count_ones() <= 1, "only one of {} can hold", names());
        Ok(())
    }

    pub(super) fn mesh_tasks(self) -> Result {
        if self.types(3).len() == 0 {
            return Ok(());
        }
        self.in_storage(3, &[storage::TASK_PAYLOAD_WORKGROUP_EXT])
    }
}
