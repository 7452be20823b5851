//! What stands in for the extension where only MLIR's syntax is allowed, and the list of losses.

use std::collections::BTreeMap;

use smallvec::smallvec;

use super::Importer;
use super::binary::{self, Instruction, Operand};
use crate::dialect::OpKind;
use crate::fault::{Fault, Result};
use crate::grammar::{Entry, Id};
use crate::ir::{Attr, Draft, Struct, Type, TypeId, ValueId};
use crate::tables::{class, khronos, name, op, opcode};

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

    pub fn report(self) -> Vec<Fault> {
        let warning = |((changes, what), (count, at))| {
            let times = if count > 1 { format!(", {count} times") } else { String::new() };
            let effect = if changes { "; this changes the program" } else { "" };
            Fault::warning(at, format!("dropped {what}{times}{effect}"))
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
        let what = match (instruction.opcode, instruction.words) {
            // MLIR's serializer makes these itself.
            (opcode::TYPE_FORWARD_POINTER | opcode::EXT_INST_IMPORT, _) => return,
            (opcode::DECORATE..=opcode::MEMBER_DECORATE | opcode::DECORATE_STRING, words)
                if let Some(&kind) =
                    words.get(1 + usize::from(instruction.opcode == opcode::MEMBER_DECORATE)) =>
            {
                format!("the decoration `{}`", khronos::DECORATION.spelling(kind))
            }
            _ if entry.opcode().is_none() => format!("`{}.{}`", entry.table().name(), entry.name()),
            _ => format!("`Op{}`", entry.name()),
        };
        match self.is_for_debugging(instruction) {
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
            NOP | SOURCE_CONTINUED..=LINE | NO_LINE | MODULE_PROCESSED => true,
            EXT_INST | EXT_INST_WITH_FORWARD_REFS_KHR => {
                let set = self.definition(instruction.words[0]).map(|set| binary::text(set.words));
                set.is_ok_and(|name| name.starts_with(b"NonSemantic."))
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

    /// The length that an array has before it is specialized, or else 1.
    pub(super) fn default_length(&mut self, length: Id) -> Result<u32> {
        self.losses.change("a specialized array length".into(), self.at);
        let definition = self.definition(length)?;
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
            (opcode::CONSTANT_NULL, _) if self.ir.is(self.ir.lane(ty), class::ANY_SCALAR) => {
                let is_scalar = self.ir.lane(ty) == ty;
                let zero =
                    if is_scalar { Attr::Number(0, ty) } else { Attr::Dense([0].into(), ty) };
                let zero = self.ir.attr(zero);
                self.produce(op::CONSTANT, Some((name::VALUE, zero)), ty);
                return Ok(());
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
            if self.dialect_operation(kind, operands, 0, Some(result))? {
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
