//! What each decoration may stand on.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Validator;
use crate::binary::{Binary, Instruction};
use crate::error::{Result, ensure};
use crate::grammar::{Entry, Id};
use crate::tables::{built_in, decoration, khronos, opcode, storage};

/// `Import`, as an operand of `LinkageAttributes`.
const IMPORT: u32 = 1;

/// In place of a member's number, for a decoration of a whole id.
const WHOLE: u32 = u32::MAX;

#[derive(Default)]
pub struct Decorations {
    /// By target, member and kind: the last word of the decoration.
    values: FxHashMap<(Id, u32, u32), u32>,
    built_in_members: FxHashMap<Id, usize>,
    /// Whether a constant gives the size of workgroups.
    pub has_workgroup_size: bool,
}

/// The target, member and kind of a decoration.
fn key(instruction: &Instruction) -> Option<(Id, u32, u32)> {
    use opcode::*;
    match (instruction.opcode, instruction.words) {
        (DECORATE | DECORATE_ID | DECORATE_STRING, &[target, kind, ..]) => {
            Some((target, WHOLE, kind))
        }
        (
            MEMBER_DECORATE | MEMBER_DECORATE_STRING | MEMBER_DECORATE_ID_EXT,
            &[target, member, kind, ..],
        ) => Some((target, member, kind)),
        _ => None,
    }
}

impl Decorations {
    pub fn of(binary: &Binary) -> Self {
        let (mut all, mut of_groups) = (Self::default(), FxHashMap::<Id, Vec<_>>::default());
        for it in binary.globals() {
            if let Some(key @ (target, _, kind)) = key(&it) {
                let value = it.words[it.words.len() - 1];
                all.add(key, value);
                if binary.find(target).is_some_and(|it| it.opcode == opcode::DECORATION_GROUP) {
                    of_groups.entry(target).or_default().push((kind, value));
                }
            } else if let (opcode::GROUP_DECORATE, [group, targets @ ..]) = (it.opcode, it.words) {
                for &(kind, value) in of_groups.get(group).into_iter().flatten() {
                    targets.iter().for_each(|&target| all.add((target, WHOLE, kind), value));
                }
            }
        }
        all
    }

    fn add(&mut self, key @ (target, member, kind): (Id, u32, u32), value: u32) {
        self.has_workgroup_size |=
            (kind, value) == (decoration::BUILT_IN, built_in::WORKGROUP_SIZE);
        if self.values.insert(key, value).is_none()
            && member != WHOLE
            && kind == decoration::BUILT_IN
        {
            *self.built_in_members.entry(target).or_default() += 1;
        }
    }

    pub fn value(&self, target: Id, kind: u32) -> Option<u32> {
        self.values.get(&(target, WHOLE, kind)).copied()
    }

    pub fn has(&self, target: Id, kind: u32) -> bool {
        self.value(target, kind).is_some()
    }

    pub fn member_has(&self, target: Id, member: u32, kind: u32) -> bool {
        self.values.contains_key(&(target, member, kind))
    }

    pub fn built_in_members(&self, ty: Id) -> usize {
        self.built_in_members.get(&ty).copied().unwrap_or(0)
    }

    pub fn is_imported(&self, target: Id) -> bool {
        self.value(target, decoration::LINKAGE_ATTRIBUTES) == Some(IMPORT)
    }
}

/// Pairs that exclude each other.
const OPPOSITES: [(u32, u32); 4] = [
    (decoration::BLOCK, decoration::BUFFER_BLOCK),
    (decoration::RESTRICT, decoration::ALIASED),
    (decoration::RESTRICT_POINTER, decoration::ALIASED_POINTER),
    (decoration::ROW_MAJOR, decoration::COL_MAJOR),
];

fn name(kind: u32) -> &'static str {
    khronos::DECORATION.entry(kind).map_or("", Entry::name)
}

fn may_repeat(kind: u32) -> bool {
    use decoration::*;
    matches!(kind, USER_SEMANTIC | FUNC_PARAM_ATTR) || kind > MAX_BYTE_OFFSET_ID
}

fn fits_a_member(kind: u32) -> bool {
    use decoration::*;
    !matches!(
        kind,
        SPEC_ID
            | BLOCK
            | BUFFER_BLOCK
            | ARRAY_STRIDE
            | GLSLSHARED
            | GLSLPACKED
            | CPACKED
            | ALIASED
            | CONSTANT
            | UNIFORM
            | UNIFORM_ID
            | SATURATED_CONVERSION
            | INDEX
            | BINDING
            | DESCRIPTOR_SET
            | FUNC_PARAM_ATTR
            | FPROUNDING_MODE
            | FPFAST_MATH_MODE
            | LINKAGE_ATTRIBUTES
            | NO_CONTRACTION
            | INPUT_ATTACHMENT_INDEX
            ..=MAX_BYTE_OFFSET_ID
                | NO_SIGNED_WRAP
                | NO_UNSIGNED_WRAP
                | NON_UNIFORM
                | RESTRICT_POINTER
                | ALIASED_POINTER
                | COUNTER_BUFFER
    )
}

impl<'a> Validator<'a> {
    pub(super) fn decoration_targets(&self) -> Result {
        let mut seen = FxHashSet::default();
        for it in self.binary.globals() {
            let Some(key @ (target, member, kind)) = key(&it) else { continue };
            let own = name(kind);
            if member != WHOLE {
                self.member(&it, target, member)?;
                ensure!(
                    fits_a_member(kind),
                    it.at,
                    "the decoration {own} cannot stand on a member"
                );
            } else if let Some(wanted) =
                self.wanted_target(&self.binary.definition(target, it.at)?, kind, it.words)
            {
                crate::error::fail!(it.at, "the decoration {own} can only stand on {wanted}");
            }
            ensure!(
                seen.insert(key) || may_repeat(kind),
                it.at,
                "the decoration {own} is given twice"
            );
            if let Some(&(_, other)) = OPPOSITES.iter().find(|pair| pair.0 == kind) {
                ensure!(
                    !self.decorations.member_has(target, member, other),
                    it.at,
                    "the decorations {own} and {} exclude each other",
                    name(other)
                );
            }
            let is_replaced = matches!(kind, decoration::COHERENT | decoration::VOLATILE)
                && self.environment.has_vulkan_model;
            ensure!(
                !is_replaced,
                it.at,
                "the memory model Vulkan has no decoration {own}; say it on each access"
            );
        }
        Ok(())
    }

    /// What a decoration's target should be, if it is not.
    fn wanted_target(
        &self,
        target: &Instruction,
        kind: u32,
        words: &[u32],
    ) -> Option<&'static str> {
        use decoration::*;
        use opcode as op;
        let code = target.opcode;
        let is_variable = matches!(code, op::VARIABLE | op::UNTYPED_VARIABLE_KHR);
        let is_object = is_variable
            || matches!(
                code,
                op::FUNCTION_PARAMETER | op::RAW_ACCESS_CHAIN_NV | op::BUFFER_POINTER_EXT
            );
        let pointer = self.pointer(target.ty).filter(|_| is_object);
        let is_stream = matches!(pointer, Some((storage::INPUT | storage::OUTPUT, _)));
        let (fits, wanted) = match kind {
            _ if code == op::DECORATION_GROUP => (true, ""),
            SPEC_ID => (
                matches!(code, op::SPEC_CONSTANT_TRUE..=op::SPEC_CONSTANT),
                "a scalar specialization constant",
            ),
            BLOCK | BUFFER_BLOCK | GLSLSHARED | GLSLPACKED | CPACKED => {
                (code == op::TYPE_STRUCT, "a struct")
            }
            ARRAY_STRIDE => (
                matches!(
                    code,
                    op::TYPE_ARRAY
                        | op::TYPE_RUNTIME_ARRAY
                        | op::TYPE_POINTER
                        | op::TYPE_UNTYPED_POINTER_KHR
                ),
                "an array or pointer type",
            ),
            ROW_MAJOR | COL_MAJOR | MATRIX_STRIDE => (false, "a member of a struct"),
            BUILT_IN if words[2] == built_in::WORKGROUP_SIZE && self.is_shader => {
                (self.is_constant(target.id), "a constant, for WorkgroupSize")
            }
            BUILT_IN
            | INVARIANT
            | CONSTANT
            | LOCATION
            | INDEX
            | BINDING
            | DESCRIPTOR_SET
            | INPUT_ATTACHMENT_INDEX => (is_variable, "a variable"),
            COMPONENT => {
                (is_stream || code == op::FUNCTION_PARAMETER, "a variable in Input or Output")
            }
            NON_WRITABLE => (
                pointer.is_some_and(|it| self.can_be_read_only(it, is_variable)),
                "a buffer or a storage image, and from SPIR-V 1.4 a variable in Private or Function",
            ),
            NO_PERSPECTIVE..=SAMPLE
            | RESTRICT..=VOLATILE
            | COHERENT
            | NON_READABLE
            | STREAM
            | XFB_BUFFER
            | XFB_STRIDE
            | RESTRICT_POINTER
            | ALIASED_POINTER => (pointer.is_some(), "a variable or an argument that is a pointer"),
            UNIFORM | UNIFORM_ID => {
                (target.ty != 0 && self.definition(target.ty).0 != op::TYPE_VOID, "a value")
            }
            NO_SIGNED_WRAP | NO_UNSIGNED_WRAP => (
                matches!(
                    code,
                    op::IADD
                        | op::ISUB
                        | op::IMUL
                        | op::SHIFT_LEFT_LOGICAL
                        | op::SNEGATE
                        | op::EXT_INST
                ),
                "IAdd, ISub, IMul, ShiftLeftLogical and SNegate",
            ),
            RELAXED_PRECISION => {
                (code == op::TYPE_STRUCT || !target.entry.declares_type(), "a value or a struct")
            }
            FPROUNDING_MODE if self.is_shader => (code == op::FCONVERT, "FConvert, in a shader"),
            _ => (true, ""),
        };
        (!fits).then_some(wanted)
    }

    fn can_be_read_only(&self, (class, pointee): (u32, Id), is_variable: bool) -> bool {
        let inner = self.innermost(pointee);
        match class {
            storage::PRIVATE | storage::FUNCTION if is_variable && self.environment.minor >= 4 => {
                true
            }
            storage::UNIFORM | storage::STORAGE_BUFFER => {
                pointee == 0 || self.is_block(inner) || !is_variable
            }
            _ => matches!(
                self.definition(inner),
                (opcode::TYPE_IMAGE, [_, _, _, _, _, 2, ..]) | (opcode::TYPE_TENSOR_ARM, _)
            ),
        }
    }

    /// In a shader, a conversion with a rounding mode must go straight into 16-bit storage.
    pub(super) fn rounded_operands(&self, it: &Instruction) -> Result {
        use storage::*;
        let is_rounded = |id| {
            self.decorations.has(id, decoration::FPROUNDING_MODE)
                && self.definition(id).0 == opcode::FCONVERT
        };
        let stored_in = self
            .pointer(self.type_of(it.words[0]))
            .filter(|_| it.opcode == opcode::STORE)
            .map(|it| it.0);
        let is_stored = matches!(
            stored_in,
            Some(
                STORAGE_BUFFER | PHYSICAL_STORAGE_BUFFER | UNIFORM | PUSH_CONSTANT | INPUT | OUTPUT
            )
        );
        let uses_one = it
            .operands()?
            .iter()
            .any(|it| matches!(*it, crate::binary::Operand::Id(id) if is_rounded(id)));
        super::require!(
            it,
            is_stored || !uses_one || it.opcode == opcode::FCONVERT,
            "in a shader, a value with a rounding mode can only be stored to a buffer or an output"
        );
        Ok(())
    }

    pub(super) fn has_rounding_modes(&self) -> bool {
        self.is_shader
            && self.decorations.values.keys().any(|key| key.2 == decoration::FPROUNDING_MODE)
    }
}
