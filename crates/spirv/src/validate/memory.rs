//! Pointers, the accesses through them, and their order.

use rustc_hash::FxHashMap;

use super::{Surroundings, Validator, class_name, require};
use crate::binary::{Binary, Instruction};
use crate::error::Result;
use crate::grammar::{ACQUIRES, Id, RELEASES, VULKAN_STORAGE};
use crate::tables::{access, capability, decoration, opcode, scope, semantics, storage};

const ORDERS: u32 = RELEASES | ACQUIRES | semantics::SEQUENTIALLY_CONSISTENT;

/// For each type, the bytes of the largest number or pointer in it.
pub fn widest_scalars(binary: &Binary) -> FxHashMap<Id, u32> {
    let mut all = FxHashMap::default();
    for it in binary.globals() {
        let widest = |parts: &[Id]| parts.iter().filter_map(|part| all.get(part).copied()).max();
        let bytes = match it.opcode {
            opcode::TYPE_INT | opcode::TYPE_FLOAT => Some(it.words[0] / 8),
            opcode::TYPE_POINTER => Some(8),
            opcode::TYPE_VECTOR | opcode::TYPE_MATRIX | opcode::TYPE_ARRAY => {
                widest(&it.words[..1])
            }
            opcode::TYPE_STRUCT => widest(it.words),
            _ => None,
        };
        all.extend(bytes.map(|bytes| (it.id, bytes)));
    }
    all
}

impl Validator<'_> {
    /// The storage class of a pointer that is no number, which can only be used in a few ways.
    pub(super) fn logical_class(&self, ty: Id) -> Option<u32> {
        let (class, _) = self.pointer(ty).filter(|_| self.is_logical)?;
        (class != storage::PHYSICAL_STORAGE_BUFFER).then_some(class)
    }

    /// The rule on a pointer that is chosen, stored or returned. Other types pass.
    pub(super) fn varying_pointer(&self, it: &Instruction, ty: Id) -> Result {
        let Some(class) = self.logical_class(ty) else { return Ok(()) };
        let (needed, name) = match class {
            storage::STORAGE_BUFFER => {
                (capability::VARIABLE_POINTERS_STORAGE_BUFFER, "VariablePointersStorageBuffer")
            }
            _ => (capability::VARIABLE_POINTERS, "VariablePointers"),
        };
        let may_vary = matches!(class, storage::STORAGE_BUFFER | storage::WORKGROUP);
        require!(
            it,
            may_vary,
            "with logical addressing, a pointer to {} cannot be chosen, stored or returned",
            class_name(class)
        );
        require!(it, self.has(needed), "a pointer that varies needs the capability {name}");
        Ok(())
    }

    pub(super) fn passed_pointer(&self, it: &Instruction, argument: Id) -> Result {
        use storage::*;
        let Some(class) = self.logical_class(self.type_of(argument)) else { return Ok(()) };
        let may_pass = matches!(
            class,
            UNIFORM_CONSTANT
                | FUNCTION
                | PRIVATE
                | WORKGROUP
                | ATOMIC_COUNTER
                | STORAGE_BUFFER
                | TILE_IMAGE_EXT
                | TILE_ATTACHMENT_QCOM
        );
        require!(
            it,
            may_pass,
            "with logical addressing, a pointer to {} cannot be an argument",
            class_name(class)
        );
        let is_whole = matches!(
            self.definition(argument).0,
            opcode::VARIABLE | opcode::UNTYPED_VARIABLE_KHR | opcode::FUNCTION_PARAMETER
        );
        let may_be_part = match class {
            STORAGE_BUFFER => self.has(capability::VARIABLE_POINTERS_STORAGE_BUFFER),
            WORKGROUP => self.has(capability::VARIABLE_POINTERS),
            _ => class == UNIFORM_CONSTANT,
        };
        require!(
            it,
            is_whole || may_be_part,
            "with logical addressing, an argument points to a whole variable, not to a part"
        );
        Ok(())
    }

    /// The storage class and pointee of an operand that must be a pointer.
    fn pointer_operand(&self, it: &Instruction, operand: Id) -> Result<(u32, Id)> {
        self.pointer(self.type_of(operand))
            .ok_or_else(|| super::error(it, format_args!("it needs a pointer")))
    }

    /// A load, a store or a copy.
    pub(super) fn access(&self, it: &Instruction, around: Surroundings) -> Result {
        let (class, pointee) = self.pointer_operand(it, it.words[0])?;
        let (moved, mask) = match (it.opcode, it.words) {
            (opcode::LOAD, [_, rest @ ..]) => (it.ty, rest.first()),
            (opcode::STORE, [_, value, rest @ ..]) => (self.type_of(*value), rest.first()),
            (_, words) => (self.pointer_operand(it, words[1])?.1, words.get(2)),
        };
        require!(
            it,
            moved == pointee || pointee == 0 || moved == 0,
            "the pointer must point to the value's type"
        );
        let code = self.definition(moved).0;
        require!(
            it,
            code != opcode::TYPE_RUNTIME_ARRAY || it.opcode != opcode::LOAD,
            "a runtime array cannot be loaded whole"
        );
        if code == opcode::TYPE_POINTER {
            self.varying_pointer(it, moved)?;
        }
        if it.opcode == opcode::STORE {
            self.writable(it, class)?;
        }
        if around.models.is_reached() {
            self.stage_has_storage(it, class, around.models)?;
        }
        let source = if it.opcode == opcode::COPY_MEMORY {
            self.pointer_operand(it, it.words[1])?.0
        } else {
            class
        };
        let class = if source == storage::PHYSICAL_STORAGE_BUFFER && mask.is_none() {
            source
        } else {
            class
        };
        if let (storage::PHYSICAL_STORAGE_BUFFER, Some(&[mask, alignment, ..])) =
            (class, it.words.get(2 - usize::from(it.opcode == opcode::LOAD)..))
            && mask & access::ALIGNED != 0
        {
            let least = self.widest_scalars.get(&moved).copied().unwrap_or(1);
            require!(
                it,
                alignment >= least,
                "the alignment must be at least {least}, the size of the type's largest scalar"
            );
        }
        self.access_mask(it, class, mask.copied().unwrap_or(0))
    }

    fn writable(&self, it: &Instruction, class: u32) -> Result {
        use storage::*;
        let is_read_only =
            matches!(class, UNIFORM_CONSTANT | INPUT | PUSH_CONSTANT | SHADER_RECORD_BUFFER_KHR);
        require!(it, !is_read_only, "the storage class {} is read-only", class_name(class));
        Ok(())
    }

    fn access_mask(&self, it: &Instruction, class: u32, mask: u32) -> Result {
        use storage::*;
        if class == PHYSICAL_STORAGE_BUFFER && mask & access::ALIGNED == 0 {
            let error = super::error(
                it,
                format_args!("an access through a physical pointer must give its alignment"),
            );
            return Err(error.help("add the memory access `[\"Aligned\", 4]`, with the bytes that the address is a multiple of"));
        }
        let is_shared = matches!(
            class,
            UNIFORM
                | WORKGROUP
                | CROSS_WORKGROUP
                | GENERIC
                | IMAGE
                | STORAGE_BUFFER
                | PHYSICAL_STORAGE_BUFFER
        );
        let is_non_private = mask & access::NON_PRIVATE_POINTER != 0;
        require!(
            it,
            is_shared || !is_non_private,
            "NonPrivatePointer does not apply to {}",
            class_name(class)
        );
        let publishes = mask & (access::MAKE_POINTER_AVAILABLE | access::MAKE_POINTER_VISIBLE) != 0;
        require!(
            it,
            is_non_private || !publishes,
            "making a pointer available or visible needs NonPrivatePointer"
        );
        Ok(())
    }

    pub(super) fn matrix_access(&self, it: &Instruction) -> Result {
        let (class, pointee) = self.pointer_operand(it, it.words[0])?;
        require!(
            it,
            pointee == 0 || self.is_number(self.components(pointee).0),
            "the pointer must point to numbers"
        );
        let in_buffer = matches!(
            class,
            storage::WORKGROUP | storage::STORAGE_BUFFER | storage::PHYSICAL_STORAGE_BUFFER
        );
        require!(
            it,
            in_buffer || !self.is_for_vulkan,
            "in Vulkan, a matrix lies in a buffer or in Workgroup"
        );
        let mask = it.words.get(3 + usize::from(it.ty == 0)).copied();
        mask.map_or(Ok(()), |mask| self.access_mask(it, class, mask))
    }

    pub(super) fn access_chain(&self, it: &Instruction, around: Surroundings) -> Result {
        let (class, mut ty) = self.pointer_operand(it, it.words[0])?;
        let has_element =
            matches!(it.opcode, opcode::PTR_ACCESS_CHAIN | opcode::IN_BOUNDS_PTR_ACCESS_CHAIN);
        if has_element {
            let base = self.type_of(it.words[0]);
            let is_laid_out =
                crate::layout::is_shared(class) || class == storage::PHYSICAL_STORAGE_BUFFER;
            let has_stride = !self.is_shader
                || !is_laid_out
                || self.decorations.has(base, decoration::ARRAY_STRIDE);
            require!(it, has_stride, "the base's pointer type needs the decoration ArrayStride");
            self.varying_pointer(it, base)?;
        }
        if around.models.is_reached() {
            self.stage_has_storage(it, class, around.models)?;
        }
        if !self.checks_all {
            return Ok(());
        }
        for (number, &index) in (1..).zip(&it.words[1 + usize::from(has_element)..]) {
            let is_member = self.definition(ty).0 == opcode::TYPE_STRUCT;
            let position = if is_member { self.constant(index) } else { Some(0) };
            let part = position.and_then(|position| self.part(ty, position));
            require!(
                it,
                self.definition(self.type_of(index)).0 == opcode::TYPE_INT,
                "index {number} must be an integer"
            );
            require!(it, part.is_some(), "index {number} does not lead to a part");
            ty = part.unwrap_or(ty);
        }
        require!(
            it,
            self.pointer(it.ty) == Some((class, ty)),
            "the result must point to that part, in {}",
            class_name(class)
        );
        Ok(())
    }

    pub(super) fn array_length(&self, it: &Instruction) -> Result {
        let (code, members) = self.definition(self.pointer_operand(it, it.words[0])?.1);
        let is_last = code == opcode::TYPE_STRUCT && it.words[1] as usize + 1 == members.len();
        let is_open =
            is_last && self.definition(members[members.len() - 1]).0 == opcode::TYPE_RUNTIME_ARRAY;
        require!(it, is_open, "the member must be the runtime array that ends a struct");
        Ok(())
    }

    pub(super) fn atomic(&self, it: &Instruction) -> Result {
        use storage::*;
        let (class, pointee) = self.pointer_operand(it, it.words[0])?;
        let is_allowed = match class {
            FUNCTION => !self.is_shader,
            _ => matches!(
                class,
                UNIFORM
                    | STORAGE_BUFFER
                    | WORKGROUP
                    | CROSS_WORKGROUP
                    | GENERIC
                    | ATOMIC_COUNTER
                    | IMAGE
                    | PHYSICAL_STORAGE_BUFFER
                    | TASK_PAYLOAD_WORKGROUP_EXT
            ),
        };
        require!(it, is_allowed, "an atomic operation cannot work on {}", class_name(class));
        require!(
            it,
            it.ty == 0 || pointee == 0 || it.ty == pointee,
            "the pointer must point to the result's type"
        );
        let mask = self.constant(it.words[2]).unwrap_or(0);
        let unfit = match it.opcode {
            opcode::ATOMIC_LOAD => RELEASES,
            opcode::ATOMIC_STORE => ACQUIRES,
            _ => 0,
        };
        require!(it, mask & unfit == 0, "a load cannot release, and a store cannot acquire");
        if matches!(
            it.opcode,
            opcode::ATOMIC_COMPARE_EXCHANGE | opcode::ATOMIC_COMPARE_EXCHANGE_WEAK
        ) {
            require!(
                it,
                self.constant(it.words[3]).unwrap_or(0) & RELEASES == 0,
                "the semantics for unequal values cannot release"
            );
            self.ordering(it, it.words[1], it.words[3])?;
        }
        self.ordering(it, it.words[1], it.words[2])
    }

    /// The memory scope and semantics of an atomic operation or a barrier.
    pub(super) fn ordering(&self, it: &Instruction, scope: Id, semantics: Id) -> Result {
        let is_fixed = |id| self.is_constant(id) || !self.is_shader;
        require!(
            it,
            is_fixed(scope) && is_fixed(semantics),
            "in a shader, the scope and the semantics must be constants"
        );
        let (scope, mask) = (self.constant(scope), self.constant(semantics).unwrap_or(0));
        require!(it, scope <= Some(scope::SHADER_CALL_KHR), "there is no such scope");
        require!(it, (mask & ORDERS).count_ones() <= 1, "the semantics can name only one order");
        let is_sequential = mask & semantics::SEQUENTIALLY_CONSISTENT != 0;
        require!(
            it,
            !is_sequential || !self.environment.has_vulkan_model,
            "the memory model Vulkan has no SequentiallyConsistent"
        );
        require!(
            it,
            mask & semantics::MAKE_AVAILABLE == 0 || mask & RELEASES != 0,
            "MakeAvailable needs Release or AcquireRelease"
        );
        require!(
            it,
            mask & semantics::MAKE_VISIBLE == 0 || mask & ACQUIRES != 0,
            "MakeVisible needs Acquire or AcquireRelease"
        );
        let is_barrier = matches!(it.opcode, opcode::CONTROL_BARRIER | opcode::MEMORY_BARRIER);
        require!(
            it,
            mask & semantics::VOLATILE == 0 || !is_barrier,
            "a barrier cannot be Volatile"
        );
        if self.is_for_vulkan {
            require!(it, scope != Some(scope::CROSS_DEVICE), "Vulkan has no scope CrossDevice");
            require!(
                it,
                (mask & ORDERS == 0) == (mask & VULKAN_STORAGE == 0),
                "in Vulkan, the semantics name both an order and a kind of memory, or neither"
            );
        }
        Ok(())
    }
}
