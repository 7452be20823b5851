//! What stands in for the extension where only MLIR's syntax is allowed, and the list of losses.

mod equivalents;
mod exits;
mod globals;
mod loops;
mod rewrite;

use std::collections::BTreeMap;

pub use globals::StrictFacts;
pub use rewrite::restructured;

use smallvec::smallvec;

use super::Importer;
use crate::binary::{self, Instruction, Operand};
use crate::dialect::OpKind;
use crate::error::{OffsetError, Result};
use crate::grammar::{Entry, Id};
use crate::ir::{Draft, Struct, Type, TypeId, ValueId};
use crate::tables::{decoration, khronos, op, opcode};

/// How often each thing was left out, and where first, by whether the program changes.
#[derive(Default)]
pub struct Losses(BTreeMap<(bool, String), (usize, u32)>);

impl Losses {
    /// Something that the program does not depend on.
    pub fn note(&mut self, what: String, at: u32) {
        self.0.entry((false, what)).or_insert((0, at)).0 += 1;
    }

    pub fn change(&mut self, what: String, at: u32) {
        self.0.entry((true, what)).or_insert((0, at)).0 += 1;
    }

    pub fn report(self) -> Vec<OffsetError> {
        let warning = |((changes, what), (count, at))| {
            let times = if count > 1 { format!(", {count} times") } else { String::new() };
            let effect = if changes { "; this changes the program" } else { "" };
            OffsetError::warning(at, format!("dropped {what}{times}{effect}"))
        };
        self.0.into_iter().map(warning).collect()
    }
}

impl<'a> Importer<'a> {
    /// Notes a loss, and keeps the block whole: a result is undefined, and an exit unreachable.
    pub(super) fn leave_out(
        &mut self,
        entry: Entry,
        instruction: Instruction,
        result: Option<ValueId>,
    ) {
        let decoration = match (instruction.opcode, instruction.words) {
            (opcode::DECORATE | opcode::DECORATE_STRING | opcode::DECORATE_ID, &[_, kind, ..])
            | (opcode::MEMBER_DECORATE | opcode::MEMBER_DECORATE_STRING, &[_, _, kind, ..]) => {
                Some(kind)
            }
            _ => None,
        };
        let what = match instruction.opcode {
            // MLIR's serializer makes these itself.
            opcode::TYPE_FORWARD_POINTER | opcode::EXT_INST_IMPORT => return,
            _ if let Some(kind) = decoration => {
                format!("the decoration `{}`", khronos::DECORATION.spelling(kind))
            }
            _ if entry.opcode().is_none() => format!("`{}.{}`", entry.table().name(), entry.name()),
            _ => format!("`Op{}`", entry.name()),
        };
        match decoration.map_or_else(
            || self.is_for_debugging(instruction),
            |kind| self.is_hint(instruction, kind),
        ) {
            true => self.losses.note(what, instruction.at),
            false => self.losses.change(what, instruction.at),
        }
        if entry.ends_block() {
            // MLIR has no `Unreachable` in a first block.
            let is_first = self.ir[self.ir[self.block].region].blocks[0] == self.block;
            self.append(if is_first { op::KILL } else { op::UNREACHABLE }, Draft::default());
        } else if let Some(result) = result.filter(|&it| self.ir[self.ir[it].ty] != Type::None) {
            self.append(op::UNDEF, Draft { results: smallvec![result], ..Draft::default() });
        }
    }

    fn is_for_debugging(&self, instruction: Instruction) -> bool {
        use opcode::*;
        match instruction.opcode {
            NOP
            | SOURCE_CONTINUED..=LINE
            | NO_LINE
            | MODULE_PROCESSED
            | LIFETIME_START
            | LIFETIME_STOP => true,
            EXT_INST | EXT_INST_WITH_FORWARD_REFS_KHR => {
                let set = self.definition(instruction.words[0]).map(|set| binary::text(set.words));
                set.is_ok_and(|name| name.starts_with(b"NonSemantic."))
            }
            _ => false,
        }
    }

    /// Whether a program that works with a decoration works the same without it.
    fn is_hint(&self, instruction: Instruction, kind: u32) -> bool {
        use decoration::*;
        let target = self.binary.find(instruction.words[0]).map_or(opcode::NOP, |it| it.opcode);
        match kind {
            RELAXED_PRECISION | RESTRICT | RESTRICT_POINTER | CONSTANT | UNIFORM | UNIFORM_ID
            | NO_SIGNED_WRAP | NO_UNSIGNED_WRAP | FPFAST_MATH_MODE | MAX_BYTE_OFFSET
            | MAX_BYTE_OFFSET_ID | USER_SEMANTIC | USER_TYPE_GOOGLE | COUNTER_BUFFER => true,
            ALIGNMENT | ALIGNMENT_ID => !matches!(target, opcode::VARIABLE),
            // Zext, Sext, ByVal and Sret change how an argument is passed.
            FUNC_PARAM_ATTR => instruction.words.get(2) > Some(&3),
            // The size has become the mode LocalSize.
            BUILT_IN => {
                target == opcode::CONSTANT_COMPOSITE && self.strict.workgroup_size.is_some()
            }
            ARRAY_STRIDE => {
                target == opcode::TYPE_POINTER
                    && !self.strict.stepped_pointers.contains(&instruction.words[0])
            }
            _ => false,
        }
    }

    /// An empty struct keeps the place of a type that MLIR lacks.
    pub(super) fn stand_in_type(&mut self, instruction: Instruction) -> TypeId {
        self.losses.change(format!("`Op{}`", instruction.entry.name()), instruction.at);
        let name = self.ir.name(&format!("spirv_{}_{}", instruction.entry.name(), instruction.id));
        let ty = self.ir.declare_struct(name);
        self.ir.define_struct(ty, Struct::default());
        ty
    }

    /// The value that a size has before it is specialized, or else 1.
    pub(super) fn default_size(&mut self, size: Id, what: &str) -> Result<u32> {
        self.losses.change(what.into(), self.at);
        let definition = self.definition(size)?;
        Ok(match (definition.opcode, definition.words) {
            (opcode::SPEC_CONSTANT, &[default @ (1..), ..]) => default,
            _ => 1,
        })
    }

    /// Whether a constant is worked out where it is used, and needs no symbol.
    pub(super) fn has_substitute(&self, instruction: Instruction) -> bool {
        use opcode::*;
        self.options.strict
            && matches!(
                instruction.opcode,
                UNDEF
                    | CONSTANT_NULL
                    | CONSTANT_COMPOSITE
                    | SPEC_CONSTANT_COMPOSITE
                    | SPEC_CONSTANT_OP
            )
    }

    /// Adds operations that give the value of a global which MLIR cannot define.
    pub(super) fn substitute(&mut self, global: Instruction<'a>, ty: TypeId) -> Result {
        let operands = global.operands()?;
        let computation = match (global.opcode, &operands[..]) {
            (opcode::CONSTANT_NULL, _) => {
                let start = self.ir[self.block].ops.len();
                if self.null(ty).is_some() {
                    return Ok(());
                }
                self.ir[self.block].ops.truncate(start);
                None
            }
            (opcode::CONSTANT_COMPOSITE | opcode::SPEC_CONSTANT_COMPOSITE, parts) => {
                Some((op::COMPOSITE_CONSTRUCT, parts))
            }
            (opcode::SPEC_CONSTANT_OP, [Operand::Enum(_, code), rest @ ..]) => {
                OpKind::of(Entry::core(*code)).filter(|it| it.row().folds).map(|kind| (kind, rest))
            }
            _ => None,
        };
        if let Some((kind, operands)) = computation {
            let result = self.ir.new_value(ty);
            if self.dialect_operation(kind, operands, 0, Some(result))?
                || self.with_other_types(kind, operands, ty)?
            {
                return Ok(());
            }
        }
        if global.opcode != opcode::UNDEF && self.has_substitute(global) {
            self.losses.change(format!("`Op{}`", global.entry.name()), global.at);
        }
        self.produce(op::UNDEF, None, ty);
        Ok(())
    }
}
