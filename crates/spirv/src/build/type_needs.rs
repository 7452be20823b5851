//! The needs that the grammar does not state, most of which follow from types.

use super::Builder;
use super::needs::Strength::{self, Firm, Soft};
use crate::dialect::Rule;
use crate::ir::{Float, Image, OpId, Type, TypeId};
use crate::tables::capability::*;
use crate::tables::{addressing, dim, name, op, opcode, scope, storage};

pub const TYPE_I16: &str = "a 16-bit integer";
pub const TYPE_F16: &str = "the type `f16`";

/// The capabilities that this file asks for whenever a module needs them.
pub const ASKED_FOR_BY_TYPES: [u32; 14] = [
    INT8,
    INT16,
    INT64,
    FLOAT16,
    FLOAT64,
    VECTOR16,
    INT64ATOMICS,
    STORAGE_BUFFER8BIT_ACCESS,
    UNIFORM_AND_STORAGE_BUFFER8BIT_ACCESS,
    STORAGE_PUSH_CONSTANT8,
    STORAGE_BUFFER16BIT_ACCESS,
    UNIFORM_AND_STORAGE_BUFFER16BIT_ACCESS,
    STORAGE_PUSH_CONSTANT16,
    STORAGE_INPUT_OUTPUT16,
];

/// Which of [`NARROW`] a type holds, as bits.
pub type Narrow = u8;

/// The narrow scalars: how a message calls their use, and the capability to compute with them.
const NARROW: [(&str, &[u32]); 3] = [
    ("this use of an 8-bit integer", &[INT8]),
    ("this use of a 16-bit integer", &[INT16]),
    ("this use of `f16`", &[FLOAT16]),
];

pub fn narrow(ty: &Type) -> Narrow {
    match ty {
        Type::Int(8, _) => 1,
        Type::Int(16, _) => 2,
        Type::Float(Float::F16) => 4,
        _ => 0,
    }
}

/// The capabilities, any one of which lets narrow scalars lie in a storage class.
fn storage_capabilities(is_byte: bool, class: u32) -> &'static [u32] {
    match (is_byte, class) {
        (true, storage::STORAGE_BUFFER | storage::PHYSICAL_STORAGE_BUFFER) => {
            &[STORAGE_BUFFER8BIT_ACCESS]
        }
        (true, storage::UNIFORM) => &[UNIFORM_AND_STORAGE_BUFFER8BIT_ACCESS],
        (true, storage::PUSH_CONSTANT) => &[STORAGE_PUSH_CONSTANT8],
        (false, storage::STORAGE_BUFFER | storage::PHYSICAL_STORAGE_BUFFER) => {
            &[STORAGE_BUFFER16BIT_ACCESS]
        }
        (false, storage::UNIFORM) => &[UNIFORM_AND_STORAGE_BUFFER16BIT_ACCESS],
        (false, storage::PUSH_CONSTANT) => &[STORAGE_PUSH_CONSTANT16],
        (false, storage::INPUT | storage::OUTPUT) => &[STORAGE_INPUT_OUTPUT16],
        _ => &[],
    }
}

impl Builder<'_> {
    fn need(&mut self, what: &'static str, any: &'static [u32], strength: Strength) {
        self.out.needs.any_of(what, any, strength, self.out.at);
    }

    pub(super) fn type_needs(&mut self, ty: TypeId) {
        let ir = self.ir;
        match ir[ty] {
            Type::Int(8, _) => self.need(
                "an 8-bit integer",
                &[
                    INT8,
                    STORAGE_BUFFER8BIT_ACCESS,
                    STORAGE_PUSH_CONSTANT8,
                    WORKGROUP_MEMORY_EXPLICIT_LAYOUT8BIT_ACCESS_KHR,
                ],
                Firm,
            ),
            Type::Int(16, _) => self.need(
                TYPE_I16,
                &[
                    INT16,
                    STORAGE_BUFFER16BIT_ACCESS,
                    STORAGE_PUSH_CONSTANT16,
                    STORAGE_INPUT_OUTPUT16,
                    WORKGROUP_MEMORY_EXPLICIT_LAYOUT16BIT_ACCESS_KHR,
                ],
                Firm,
            ),
            Type::Float(Float::F16) => self.need(
                TYPE_F16,
                &[
                    FLOAT16,
                    FLOAT16BUFFER,
                    STORAGE_BUFFER16BIT_ACCESS,
                    STORAGE_PUSH_CONSTANT16,
                    STORAGE_INPUT_OUTPUT16,
                    WORKGROUP_MEMORY_EXPLICIT_LAYOUT16BIT_ACCESS_KHR,
                ],
                Firm,
            ),
            Type::Int(64, _) => self.need("a 64-bit integer", &[INT64], Firm),
            Type::Float(Float::F64) => self.need("the type `f64`", &[FLOAT64], Firm),
            Type::Vector(8 | 16, _) => {
                self.need("a vector of 8 or 16", &[VECTOR16, LONG_VECTOR_EXT], Firm);
            }
            Type::Coop { element, .. } => {
                if ir[element] == Type::Float(Float::BF16) {
                    self.need("a matrix of `bf16`", &[BFLOAT16COOPERATIVE_MATRIX_KHR], Firm);
                }
                if !self.is_kernel {
                    self.need("a cooperative matrix in a shader", &[VULKAN_MEMORY_MODEL], Firm);
                }
            }
            Type::Image(image) => self.image_needs(image, Soft),
            Type::Pointer(pointee, class) if !self.is_kernel => {
                for index in self.narrow_in(pointee) {
                    self.need(NARROW[index].0, storage_capabilities(index == 0, class), Soft);
                }
            }
            _ => {}
        }
    }

    fn narrow_in(&self, ty: TypeId) -> impl Iterator<Item = usize> + use<> {
        let bits = self.types.narrow(ty);
        (0..NARROW.len()).filter(move |index| bits >> index & 1 != 0)
    }

    /// A use of a type that is more than loading, storing or converting it.
    pub(super) fn computes_with(&mut self, ty: TypeId, strength: Strength) {
        for index in self.narrow_in(ty) {
            let (what, any) = NARROW[index];
            self.need(what, any, if self.is_kernel { Soft } else { strength });
        }
    }

    pub(super) fn variable_needs(&mut self, pointer: TypeId) {
        let Some((pointee, class)) = self.ir.pointer(pointer) else { return };
        let is_buffer_block = || {
            let block = super::layout::innermost(self.ir, pointee);
            let decorations = self.ir.structure(block).map_or(&[][..], |it| &it.decorations);
            decorations.iter().any(|it| it.kind == crate::tables::decoration::BUFFER_BLOCK)
        };
        let class = if is_buffer_block() { storage::STORAGE_BUFFER } else { class };
        for index in self.narrow_in(pointee) {
            let (what, computing) = NARROW[index];
            let is_explicit = self.declared.has(WORKGROUP_MEMORY_EXPLICIT_LAYOUT_KHR);
            let is_free = self.is_kernel || class == storage::WORKGROUP && is_explicit;
            match storage_capabilities(index == 0, class) {
                [] => self.need(what, computing, if is_free { Soft } else { Firm }),
                // Validators take the capability to compute in place of that to store.
                storing if self.declared.is_given && !self.declared.has(computing[0]) => {
                    self.need(what, storing, Firm);
                }
                _ => {}
            }
        }
    }

    /// Validators ask for a storage image's capabilities only where it is accessed.
    fn image_needs(&mut self, image: Image, strength: Strength) {
        let is_storage = image.has_no_sampler() && image.dim() != dim::SUBPASS_DATA;
        let is_cube_array = image.dim() == dim::CUBE && image.is_arrayed();
        if !is_storage {
            if is_cube_array {
                self.need("an array of cubes", &[SAMPLED_CUBE_ARRAY], Soft);
            }
            return;
        }
        let any: &[u32] = match image.dim() {
            dim::DIM1D => &[IMAGE1D],
            dim::RECT => &[IMAGE_RECT],
            dim::BUFFER => &[IMAGE_BUFFER],
            _ if is_cube_array => &[IMAGE_CUBE_ARRAY],
            _ => &[],
        };
        self.need("this storage image", any, strength);
        if image.is_multisampled() {
            self.need("a multisampled storage image", &[STORAGE_IMAGE_MULTISAMPLE], Soft);
            if image.is_arrayed() {
                self.need("this storage image", &[IMAGE_MSARRAY], strength);
            }
        }
    }

    /// A pointer that is chosen or computed, which logical addressing restricts.
    pub(super) fn variable_pointer(&mut self, ty: TypeId) {
        let model = self.ir.word_of(self.module, name::ADDRESSING_MODEL);
        if !matches!(model, Some(addressing::LOGICAL | addressing::PHYSICAL_STORAGE_BUFFER64)) {
            return;
        }
        let any: &[u32] = match self.ir.pointer(ty) {
            Some((_, storage::STORAGE_BUFFER)) => &[VARIABLE_POINTERS_STORAGE_BUFFER],
            Some((_, storage::WORKGROUP)) => &[VARIABLE_POINTERS],
            _ => &[],
        };
        self.need("a pointer that varies", any, Firm);
    }

    #[inline]
    pub(super) fn operation_needs(&mut self, op: OpId) {
        let shape = self.ir[op].kind.shape();
        let is_plain = shape.is_regular && shape.rule == Rule::None && shape.properties.1 == 0;
        if self.types.has_narrow || !is_plain || shape.is_terminator {
            self.particular_needs(op);
        }
    }

    fn particular_needs(&mut self, op: OpId) {
        let (ir, kind, at) = (self.ir, self.ir[op].kind, self.out.at);
        let operands = ir.operands(op).iter().map(|&value| ir[value].ty);
        let result = ir.results(op).first().map(|&value| ir[value].ty);
        let code = kind.instruction().and_then(|instruction| instruction.opcode());
        let only_moves = matches!(
            code,
            Some(opcode::LOAD | opcode::STORE | opcode::COPY_OBJECT)
                | Some(opcode::FCONVERT | opcode::SCONVERT | opcode::UCONVERT)
        );
        if self.types.has_narrow && !only_moves {
            let strength = if kind.extension().is_some() { Soft } else { Firm };
            operands.clone().for_each(|ty| self.computes_with(ty, strength));
            result.into_iter().for_each(|ty| self.computes_with(ty, Soft));
        }
        if kind.extension().is_some() {
            return;
        }

        let first = operands.clone().next();
        match (kind, first, result) {
            (op::LOAD | op::STORE, Some(pointer), _) => {
                let pointee = ir.pointer(pointer).map(|(pointee, _)| pointee);
                let is_aggregate = |&ty: &TypeId| ir.width(ty).is_none();
                pointee
                    .filter(is_aggregate)
                    .into_iter()
                    .for_each(|ty| self.computes_with(ty, Firm));
            }
            (op::SELECT, Some(condition), Some(ty)) => {
                self.variable_pointer(ty);
                if ir.structure(ty).is_some() || ir.lanes(ty) != ir.lanes(condition) {
                    self.out.needs.version("one condition for a composite", 4, at);
                }
            }
            (op::PTR_ACCESS_CHAIN | op::RETURN_VALUE, Some(ty), _) => self.variable_pointer(ty),
            (op::FUNCTION_CALL, ..) => {
                let is_buffer = |&ty: &TypeId| {
                    ir.pointer(ty).is_some_and(|(_, class)| class == storage::STORAGE_BUFFER)
                };
                operands.filter(is_buffer).for_each(|ty| self.variable_pointer(ty));
            }
            (op::COPY_MEMORY, ..)
                if ir.attribute(op, name::SOURCE_MEMORY_ACCESS).is_some()
                    && !self.is_needless_source_access(op, name::SOURCE_MEMORY_ACCESS) =>
            {
                self.out.needs.version("a second memory access", 4, at);
            }
            (op::DOT, _, Some(ty)) if ir[ty] == Type::Float(Float::BF16) => {
                self.need("a dot product of `bf16`", &[BFLOAT16DOT_PRODUCT_KHR], Firm);
            }
            (op::IMAGE_READ | op::IMAGE_WRITE, Some(ty), _) if let Type::Image(image) = ir[ty] => {
                self.image_access(image, kind == op::IMAGE_READ);
            }
            (_, Some(ty), _) if kind.shape().rule == Rule::IntegerDot => self.integer_dot(ty),
            (_, Some(_), Some(ty)) if kind.shape().has_property(name::MEMORY_SCOPE) => {
                self.atomic(ty, kind == op::EXT_ATOMIC_FADD);
            }
            _ => {}
        }
        if self.declared.has_vulkan_model
            && ir.word_of(op, name::MEMORY_SCOPE) == Some(scope::DEVICE)
        {
            self.need("the scope `Device`", &[VULKAN_MEMORY_MODEL_DEVICE_SCOPE], Firm);
        }
    }

    fn image_access(&mut self, image: Image, reads: bool) {
        self.image_needs(image, Firm);
        let has_format = image.options[5] != 0 || image.dim() == dim::SUBPASS_DATA;
        let any: &[u32] = match reads {
            _ if has_format || self.is_kernel => &[],
            true => &[STORAGE_IMAGE_READ_WITHOUT_FORMAT],
            false => &[STORAGE_IMAGE_WRITE_WITHOUT_FORMAT],
        };
        self.need("an image without a format", any, Soft);
    }

    fn integer_dot(&mut self, ty: TypeId) {
        let any: &[u32] = match (self.ir.lanes(ty), self.ir.width(ty)) {
            (1, _) => &[DOT_PRODUCT_INPUT4X8BIT_PACKED],
            (4, Some(8)) => &[DOT_PRODUCT_INPUT4X8BIT, DOT_PRODUCT_INPUT_ALL],
            _ => &[DOT_PRODUCT_INPUT_ALL],
        };
        self.need("a dot product of this type", any, Firm);
    }

    fn atomic(&mut self, ty: TypeId, adds_floats: bool) {
        let any: &[u32] = match self.ir[ty] {
            Type::Int(64, _) => &[INT64ATOMICS],
            Type::Float(Float::F16) if adds_floats => &[ATOMIC_FLOAT16ADD_EXT],
            Type::Float(Float::F32) if adds_floats => &[ATOMIC_FLOAT32ADD_EXT],
            Type::Float(Float::F64) if adds_floats => &[ATOMIC_FLOAT64ADD_EXT],
            _ => &[],
        };
        self.need("an atomic operation on this type", any, Firm);
    }

    pub(super) fn module_needs(&mut self) {
        if !self.interfaces.has_entry_point {
            self.need("a module without an entry point", &[LINKAGE], Firm);
        }
    }
}
