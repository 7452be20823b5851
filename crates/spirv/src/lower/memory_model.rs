//! Mends the two ways in which MLIR's lowered shaders break Vulkan's rules on ordering memory.
//!
//! An atomic operation must name the storage that it orders. A shader with cooperative matrices must
//! use the Vulkan memory model, where sharing through a barrier has to be spelt out.

use super::Lowering;
use crate::grammar::{ACQUIRES, RELEASES, Table, VULKAN_STORAGE};
use crate::ir::{Attr, Name, OpId, Type};
use crate::tables::{access, enums, memory_model, name, op, scope, semantics, storage};

impl Lowering<'_> {
    pub(super) fn suit_vulkan(&mut self) {
        let (ir, all) = (&*self.ir, self.ir.descendants(self.module));
        let mut results = all.iter().flat_map(|&op| ir.results(op));
        let changes_model = ir.triple(self.module).is_none()
            && ir.word_of(self.module, name::MEMORY_MODEL) == Some(memory_model::GLSL450)
            && results.any(|&result| matches!(ir[ir[result].ty], Type::Coop { .. }));
        if changes_model {
            self.set_enum(
                self.module,
                name::MEMORY_MODEL,
                enums::MEMORY_MODEL,
                memory_model::VULKAN,
            );
        }
        for op in all {
            self.name_ordered_storage(op);
            if changes_model {
                self.spell_out_sharing(op);
            }
        }
    }

    /// The storage class that an operation's first operand points to.
    fn accessed_class(&self, op: OpId) -> Option<u32> {
        self.ir.pointer(self.ir[*self.ir.operands(op).first()?].ty).map(|(_, class)| class)
    }

    fn name_ordered_storage(&mut self, op: OpId) {
        let storage = match self.accessed_class(op) {
            Some(storage::WORKGROUP) => semantics::WORKGROUP_MEMORY,
            Some(storage::IMAGE) => semantics::IMAGE_MEMORY,
            Some(_) => semantics::UNIFORM_MEMORY,
            None => return,
        };
        for key in [name::SEMANTICS, name::EQUAL_SEMANTICS, name::UNEQUAL_SEMANTICS] {
            let mask = self.ir.word_of(op, key).unwrap_or(0);
            if mask & (RELEASES | ACQUIRES) != 0 && mask & VULKAN_STORAGE == 0 {
                self.set_enum(op, key, enums::MEMORY_SEMANTICS, mask | storage);
            }
        }
    }

    /// In the older model, a barrier by itself shows workgroup memory to the other invocations.
    fn spell_out_sharing(&mut self, op: OpId) {
        let kind = self.ir[op].kind;
        for key in [name::MEMORY_ACCESS, name::MEMORY_OPERAND] {
            if kind.shape().has_property(key) && self.accessed_class(op) == Some(storage::WORKGROUP)
            {
                let mask = self.ir.word_of(op, key).unwrap_or(0) | access::NON_PRIVATE_POINTER;
                self.set_enum(op, key, enums::MEMORY_ACCESS, mask);
            }
        }
        if matches!(kind, op::CONTROL_BARRIER | op::MEMORY_BARRIER) {
            let mask = self.ir.word_of(op, name::MEMORY_SEMANTICS).unwrap_or(0);
            let available = if mask & RELEASES != 0 { semantics::MAKE_AVAILABLE } else { 0 };
            let visible = if mask & ACQUIRES != 0 { semantics::MAKE_VISIBLE } else { 0 };
            self.set_enum(
                op,
                name::MEMORY_SEMANTICS,
                enums::MEMORY_SEMANTICS,
                mask | available | visible,
            );
        }
        // What the older model calls the device is the queue family in Vulkan's.
        if self.ir.word_of(op, name::MEMORY_SCOPE) == Some(scope::DEVICE) {
            self.set_enum(op, name::MEMORY_SCOPE, enums::SCOPE, scope::QUEUE_FAMILY);
        }
    }

    fn set_enum(&mut self, op: OpId, key: Name, table: Table, value: u32) {
        let value = self.ir.attr(Attr::Enum(table, value));
        self.ir.set_attribute(op, key, Some(value));
    }
}
