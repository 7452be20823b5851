//! SPIR-V's own rules, checked on the finished binary, so that they hold for `spvx` too.
//!
//! `verify` has checked what MLIR checks, and `build` what the module needs of its target. Here are
//! the rules that are left: those that a validator such as `spirv-val` would refuse a module for.
//! Each instruction knows the byte of the text that it came from, so errors have a line.

mod control_flow;
mod declarations;
mod decorations;
mod entry_points;
mod images;
mod memory;
mod operations;
mod signatures;
mod vulkan;

use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::binary::{Binary, Instruction};
use crate::build::Environment;
use crate::error::{Errors, OffsetError, Result};
use crate::grammar::{Entry, Id, SETS, Table};
use crate::tables::{addressing, capability, khronos, opcode};
use entry_points::Models;

/// What `build` knows of a module beside its words.
pub struct ModuleFacts<'a> {
    pub environment: &'a Environment<'a>,
    /// The instructions that the text wrote with `spvx`, whose types nothing has checked.
    pub unverified: &'a FxHashSet<Entry>,
    /// Whether its target is said to be Vulkan.
    pub is_for_vulkan: bool,
}

struct Validator<'a> {
    binary: &'a Binary<'a>,
    environment: &'a Environment<'a>,
    is_shader: bool,
    is_for_vulkan: bool,
    /// Whether pointers are opaque, but for those to physical storage buffers.
    is_logical: bool,
    /// Whether any instruction may break a rule, and not only those that always have rules here.
    checks_all: bool,
    checks_rounding: bool,
    sets: FxHashMap<Id, Table>,
    signatures: signatures::Signatures,
    decorations: decorations::Decorations,
    widest_scalars: FxHashMap<Id, u32>,
    /// The execution models of the entry points that reach each function.
    models: FxHashMap<Id, Models>,
}

/// What a function's instructions are checked against.
#[derive(Clone, Copy)]
struct Surroundings {
    models: Models,
    result_type: Id,
    /// The index of the current block's label.
    block_start: usize,
}

pub fn validate(binary: &Binary, subject: &ModuleFacts, errors: &Errors) -> Result {
    let addressing = binary.globals_with(opcode::MEMORY_MODEL).next().map(|it| it.words[0]);
    let set = |import: Instruction| {
        let name = crate::binary::text(import.words);
        Some((import.id, SETS.iter().find(|set| set.0.as_bytes() == name)?.1))
    };
    let mut validator = Validator {
        checks_all: false,
        checks_rounding: false,
        binary,
        environment: subject.environment,
        is_shader: subject.environment.has(capability::SHADER),
        is_for_vulkan: subject.is_for_vulkan,
        is_logical: matches!(
            addressing,
            Some(addressing::LOGICAL | addressing::PHYSICAL_STORAGE_BUFFER64)
        ),
        sets: binary.globals_with(opcode::EXT_INST_IMPORT).filter_map(set).collect(),
        signatures: signatures::Signatures::of(subject.unverified),
        decorations: decorations::Decorations::of(binary),
        widest_scalars: memory::widest_scalars(binary),
        models: entry_points::models_of_functions(binary),
    };
    validator.checks_rounding = validator.has_rounding_modes();
    validator.checks_all = validator.checks_rounding
        || !subject.unverified.is_empty()
        || validator.has(capability::COOPERATIVE_MATRIX_KHR);
    // The rules on instructions take the types as sound.
    validator.declarations(errors)?;
    errors.require_none()?;
    errors.record(validator.decoration_targets())?;
    validator.entry_points(errors)?;
    let mut flow = control_flow::Flow::default();
    for function in binary.globals_with(opcode::FUNCTION) {
        errors.record(validator.function(function, &mut flow))?;
    }
    errors.require_none()
}

impl<'a> Validator<'a> {
    fn function(&self, function: Instruction<'a>, flow: &mut control_flow::Flow) -> Result {
        let inside = self.binary.inside(function);
        let models = self.models.get(&function.id).copied().unwrap_or_default();
        let mut around = Surroundings { models, result_type: function.ty, block_start: 0 };
        let (mut first_label, mut has_branches) = (None, false);
        for index in inside.clone() {
            match self.binary.opcode(index) {
                opcode::LABEL => around.block_start = index,
                opcode::BRANCH..=opcode::SWITCH | opcode::LOOP_MERGE | opcode::SELECTION_MERGE => {
                    has_branches = true
                }
                code if operations::has_rules(code) || self.checks_all => {
                    self.operation(&self.binary.get(index), around)?;
                }
                _ => {}
            }
            first_label = first_label.or((around.block_start > 0).then_some(index));
        }
        self.linkage(function, first_label.is_some())?;
        match first_label {
            Some(first) if has_branches => {
                flow.check(self.binary, first..inside.end, self.is_shader)
            }
            _ => Ok(()),
        }
    }

    fn has(&self, capability: u32) -> bool {
        self.environment.has(capability)
    }

    /// The opcode and operands that define an id. Every id that `build` writes has a definition.
    fn definition(&self, id: Id) -> (u32, &'a [u32]) {
        self.binary.find(id).map_or((opcode::NOP, &[]), |it| (it.opcode, it.words))
    }

    fn type_of(&self, value: Id) -> Id {
        self.binary.type_of(value)
    }

    /// The storage class and the pointee of a pointer type. An untyped pointer's pointee is 0.
    fn pointer(&self, ty: Id) -> Option<(u32, Id)> {
        match self.definition(ty) {
            (opcode::TYPE_POINTER, &[class, pointee]) => Some((class, pointee)),
            (opcode::TYPE_UNTYPED_POINTER_KHR, &[class]) => Some((class, 0)),
            _ => None,
        }
    }

    /// A vector's or cooperative matrix's component type and count; any other type itself, and 1.
    fn components(&self, ty: Id) -> (Id, u32) {
        match self.definition(ty) {
            (opcode::TYPE_VECTOR, &[component, count]) => (component, count),
            (
                opcode::TYPE_COOPERATIVE_MATRIX_KHR
                | opcode::TYPE_COOPERATIVE_MATRIX_NV
                | opcode::TYPE_VECTOR_ID_EXT,
                &[component, ..],
            ) => (component, 0),
            _ => (ty, 1),
        }
    }

    fn is_number(&self, ty: Id) -> bool {
        matches!(self.definition(ty).0, opcode::TYPE_INT | opcode::TYPE_FLOAT)
    }

    /// What is in arrays of any depth.
    fn innermost(&self, mut ty: Id) -> Id {
        while let (opcode::TYPE_ARRAY | opcode::TYPE_RUNTIME_ARRAY, &[element, ..]) =
            self.definition(ty)
        {
            ty = element;
        }
        ty
    }

    /// The type of a composite's part. Only a struct limits the index.
    fn part(&self, ty: Id, index: u32) -> Option<Id> {
        use opcode::*;
        match self.definition(ty) {
            (TYPE_STRUCT, members) => members.get(index as usize).copied(),
            (
                TYPE_VECTOR
                | TYPE_MATRIX
                | TYPE_ARRAY
                | TYPE_RUNTIME_ARRAY
                | TYPE_NODE_PAYLOAD_ARRAY_AMDX
                | TYPE_TENSOR_ARM,
                words,
            ) => Some(words[0]),
            _ => Some(self.components(ty).0).filter(|&component| component != ty),
        }
    }

    /// The low word of an integer constant that cannot be specialized.
    fn constant(&self, id: Id) -> Option<u32> {
        let is_integer = self.definition(self.type_of(id)).0 == opcode::TYPE_INT;
        match self.definition(id) {
            (opcode::CONSTANT, &[word, ..]) if is_integer => Some(word),
            (opcode::CONSTANT_NULL, _) if is_integer => Some(0),
            _ => None,
        }
    }

    /// Whether an id is a constant of any kind, or undefined.
    fn is_constant(&self, id: Id) -> bool {
        let name = self.binary.find(id).map_or("", |it| it.entry.name());
        name.contains("Constant") || name == "Undef"
    }
}

/// An error at an instruction.
#[cold]
#[inline(never)]
fn error(instruction: &Instruction, message: fmt::Arguments) -> OffsetError {
    OffsetError::new(instruction.at, format!("`Op{}`: {message}", instruction.entry.name()))
}

fn class_name(class: u32) -> &'static str {
    khronos::STORAGE_CLASS.entry(class).map_or("", Entry::name)
}

/// Fails at an instruction unless a condition holds.
macro_rules! require {
    ($instruction:expr, $condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::validate::error(&$instruction, format_args!($($message)+)));
        }
    };
}

use require;
