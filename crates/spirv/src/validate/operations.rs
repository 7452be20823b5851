//! The instructions of a function: which rules each has, and those on composites, calls and groups.

use super::{Surroundings, Validator, require};
use crate::binary::Instruction;
use crate::error::Result;
use crate::grammar::{Entry, Id};
use crate::tables::{capability, khronos, opcode, scope, storage};

/// The first of the group operations that work on partitions, and so need a ballot.
const PARTITIONED_REDUCE: u32 = 6;

/// Whether an instruction can break a rule even if MLIR's own operation gave it.
#[inline]
pub fn has_rules(code: u32) -> bool {
    use opcode::*;
    let is_plain = matches!(code, CONVERT_FTO_S..=CONVERT_UTO_F | SCONVERT | FCONVERT | COMPOSITE_CONSTRUCT..=COMPOSITE_INSERT | SNEGATE..=SMUL_EXTENDED | ANY..=LOGICAL_NOT | IEQUAL..=BIT_COUNT | RETURN | VECTOR_EXTRACT_DYNAMIC..=VECTOR_SHUFFLE);
    !is_plain || matches!(code, UDIV | UMOD)
}

/// Whether an instruction computes or branches, and so has no place outside functions.
pub fn is_for_functions(code: u32) -> bool {
    use opcode::*;
    matches!(code, FUNCTION_CALL | IMAGE_TEXEL_POINTER..=IN_BOUNDS_PTR_ACCESS_CHAIN | VECTOR_EXTRACT_DYNAMIC..=GROUP_COMMIT_WRITE_PIPE | GROUP_NON_UNIFORM_ELECT..=PTR_DIFF)
}

impl<'a> Validator<'a> {
    pub(super) fn operation(&self, it: &Instruction<'a>, around: Surroundings) -> Result {
        use opcode::*;
        if self.checks_all || super::signatures::is_always_checked(it.opcode) {
            self.signature(it, it.entry, it.words)?;
        }
        if self.checks_rounding && !it.words.is_empty() {
            self.rounded_operands(it)?;
        }
        if around.models.is_reached() {
            self.stage_allows(it, around.models)?;
        }
        match (it.opcode, it.words) {
            (VARIABLE, _) => self.variable(it).map(drop),
            (LOAD | STORE | COPY_MEMORY, _) => self.access(it, around),
            (ACCESS_CHAIN..=PTR_ACCESS_CHAIN | IN_BOUNDS_PTR_ACCESS_CHAIN, _) => {
                self.access_chain(it, around)
            }
            (COOPERATIVE_MATRIX_LOAD_KHR | COOPERATIVE_MATRIX_STORE_KHR, _) => {
                self.matrix_access(it)
            }
            (ATOMIC_LOAD..=ATOMIC_XOR | ATOMIC_FADD_EXT | ATOMIC_FMIN_EXT | ATOMIC_FMAX_EXT, _) => {
                self.atomic(it)
            }
            (CONTROL_BARRIER | MEMORY_BARRIER, &[.., scope, semantics]) => {
                self.ordering(it, scope, semantics)
            }
            (ARRAY_LENGTH, _) => self.array_length(it),
            (
                IMAGE_TEXEL_POINTER
                | SAMPLED_IMAGE..=IMAGE_QUERY_SAMPLES
                | IMAGE_SPARSE_SAMPLE_IMPLICIT_LOD..=IMAGE_SPARSE_DREF_GATHER
                | IMAGE_SPARSE_READ,
                _,
            ) => self.image_operation(it, around),
            (PHI | SELECT, _) => self.varying_pointer(it, it.ty),
            (
                BITCAST
                | CONVERT_PTR_TO_U
                | CONVERT_UTO_PTR
                | PTR_CAST_TO_GENERIC..=GENERIC_CAST_TO_PTR_EXPLICIT,
                &[operand, ..],
            ) => {
                let is_cast = [it.ty, self.type_of(operand)]
                    .iter()
                    .any(|&ty| self.logical_class(ty).is_some());
                require!(
                    it,
                    !is_cast,
                    "with logical addressing, a pointer cannot be cast; access the elements one by one"
                );
                self.bitcast(it, operand)
            }
            (SUBGROUP_BLOCK_READ_INTEL | SUBGROUP_BLOCK_WRITE_INTEL, &[pointer, ..]) => {
                require!(
                    it,
                    self.logical_class(self.type_of(pointer)).is_none(),
                    "it needs physical addressing"
                );
                Ok(())
            }
            (CONVERT_FTO_U..=FCONVERT, &[operand]) => {
                let scope = |ty| match self.definition(ty) {
                    (TYPE_COOPERATIVE_MATRIX_KHR, &[_, scope, ..]) => self.constant(scope),
                    _ => None,
                };
                require!(
                    it,
                    scope(it.ty) == scope(self.type_of(operand)),
                    "both matrices must have the same scope"
                );
                Ok(())
            }
            (COMPOSITE_CONSTRUCT, _) if self.checks_all => self.composite(it, true),
            (COMPOSITE_EXTRACT, [whole, indices @ ..]) if self.checks_all => {
                self.extracted(it, it.ty, *whole, indices)
            }
            (COMPOSITE_INSERT, [part, whole, indices @ ..]) if self.checks_all => {
                self.extracted(it, self.type_of(*part), *whole, indices)
            }
            (FUNCTION_CALL, [callee, arguments @ ..]) => self.call(it, *callee, arguments),
            (RETURN | RETURN_VALUE, value) => {
                let fits = value
                    .first()
                    .map_or(self.definition(around.result_type).0 == TYPE_VOID, |&it| {
                        self.type_of(it) == around.result_type
                    });
                require!(it, fits, "it must give what the function's type promises");
                self.varying_pointer(it, around.result_type)
            }
            (
                GROUP_NON_UNIFORM_ELECT..=GROUP_NON_UNIFORM_QUAD_SWAP
                | GROUP_NON_UNIFORM_ROTATE_KHR,
                _,
            ) => self.group(it),
            (EXT_INST, &[set, number, ref operands @ ..]) => {
                self.extended(it, set, number, operands)
            }
            (TRACE_RAY_KHR, &[.., payload]) => self.variable_in(
                it,
                payload,
                [storage::RAY_PAYLOAD_KHR, storage::INCOMING_RAY_PAYLOAD_KHR],
            ),
            (EXECUTE_CALLABLE_KHR, &[_, data]) => self.variable_in(
                it,
                data,
                [storage::CALLABLE_DATA_KHR, storage::INCOMING_CALLABLE_DATA_KHR],
            ),
            (EMIT_MESH_TASKS_EXT, &[_, _, _, payload]) => {
                self.variable_in(it, payload, [storage::TASK_PAYLOAD_WORKGROUP_EXT; 2])
            }
            (LINE, &[file, ..]) => {
                require!(it, self.definition(file).0 == STRING, "the file must be a `spvx.String`");
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn variable_in(&self, it: &Instruction, operand: Id, classes: [u32; 2]) -> Result {
        let fits = matches!(self.definition(operand), (opcode::VARIABLE, [class, ..]) if classes.contains(class));
        require!(
            it,
            fits,
            "the last operand must be a variable in {}",
            super::class_name(classes[0])
        );
        Ok(())
    }

    fn bitcast(&self, it: &Instruction, operand: Id) -> Result {
        let bits = |ty| {
            let (component, count) = self.components(ty);
            self.is_number(component).then(|| self.definition(component).1[0].saturating_mul(count))
        };
        let types = [it.ty, self.type_of(operand)];
        let are_castable = types.iter().all(|&ty| bits(ty).is_some() || self.pointer(ty).is_some());
        require!(it, are_castable, "only numbers and pointers can be cast");
        let differ = it.opcode == opcode::BITCAST
            && matches!(types.map(bits), [Some(to), Some(from)] if to != from);
        require!(it, !differ, "the operand and the result must have the same number of bits");
        Ok(())
    }

    /// With `joins_vectors`, a vector may be put together from shorter ones.
    pub(super) fn composite(&self, it: &Instruction, joins_vectors: bool) -> Result {
        let (code, words) = self.definition(it.ty);
        let mut count = 0;
        for &part in it.words {
            let ty = self.type_of(part);
            let (ty, length) = if joins_vectors && code == opcode::TYPE_VECTOR {
                self.components(ty)
            } else {
                (ty, 1)
            };
            let fits = self.part(it.ty, count) == Some(ty) || code == opcode::TYPE_TENSOR_ARM;
            require!(
                it,
                fits,
                "part {} does not have the type that the result has there",
                count + 1
            );
            count = count.saturating_add(length);
        }
        let wanted = match code {
            opcode::TYPE_VECTOR | opcode::TYPE_MATRIX => Some(words[1]),
            opcode::TYPE_ARRAY => self.constant(words[1]),
            opcode::TYPE_STRUCT => Some(words.len() as u32),
            _ => None,
        };
        require!(
            it,
            wanted.is_none_or(|wanted| wanted == count),
            "the result does not have {count} parts"
        );
        Ok(())
    }

    fn extracted(&self, it: &Instruction, part: Id, whole: Id, indices: &[u32]) -> Result {
        let step = |ty, &index: &u32| {
            let is_past = matches!(self.definition(ty), (opcode::TYPE_VECTOR | opcode::TYPE_MATRIX, &[_, count]) if index >= count);
            self.part(ty, index).filter(|_| !is_past)
        };
        let found = indices.iter().try_fold(self.type_of(whole), step);
        require!(
            it,
            found == Some(part) && !indices.is_empty(),
            "the indices do not lead to a part of that type"
        );
        Ok(())
    }

    fn call(&self, it: &Instruction, callee: Id, arguments: &[Id]) -> Result {
        let signature = match self.definition(callee) {
            (opcode::FUNCTION, &[_, ty]) => self.definition(ty).1,
            _ => &[],
        };
        let given = std::iter::once(it.ty).chain(arguments.iter().map(|&it| self.type_of(it)));
        require!(
            it,
            given.eq(signature.iter().copied()),
            "the arguments and the result must have the callee's types"
        );
        arguments.iter().try_for_each(|&argument| self.passed_pointer(it, argument))?;
        self.varying_pointer(it, it.ty)
    }

    fn group(&self, it: &Instruction) -> Result {
        use opcode::*;
        let scope = self.constant(it.words[0]);
        require!(
            it,
            matches!(scope, None | Some(scope::SUBGROUP | scope::WORKGROUP)),
            "the scope must be Subgroup or Workgroup"
        );
        require!(
            it,
            !self.is_for_vulkan || scope != Some(scope::WORKGROUP),
            "in Vulkan, the scope must be Subgroup"
        );
        if let (
            GROUP_NON_UNIFORM_IADD..=GROUP_NON_UNIFORM_LOGICAL_XOR,
            &[_, PARTITIONED_REDUCE..=u32::MAX, _, ref ballot @ ..],
        ) = (it.opcode, it.words)
        {
            let is_ballot =
                ballot.first().is_some_and(|&it| self.components(self.type_of(it)).1 == 4);
            require!(
                it,
                is_ballot,
                "a partitioned operation needs a ballot, which only `spvx` can give"
            );
        }
        if let (GROUP_NON_UNIFORM_QUAD_SWAP, &[.., direction]) = (it.opcode, it.words) {
            require!(it, self.is_constant(direction), "the direction must be a constant");
        }
        if let (GROUP_NON_UNIFORM_BROADCAST | GROUP_NON_UNIFORM_QUAD_BROADCAST, &[.., lane]) =
            (it.opcode, it.words)
        {
            require!(
                it,
                self.environment.minor >= 5 || self.is_constant(lane),
                "before SPIR-V 1.5, the lane must be a constant"
            );
        }
        let is_brain = |&id: &Id| {
            matches!(self.definition(self.components(self.type_of(id)).0), (TYPE_FLOAT, [_, _]))
        };
        require!(
            it,
            !self.has(capability::BFLOAT16TYPE_KHR) || !it.words.get(1).is_some_and(is_brain),
            "it does not take `bf16`"
        );
        Ok(())
    }

    fn extended(&self, it: &Instruction, set: Id, number: u32, operands: &[Id]) -> Result {
        let Some(&table) = self.sets.get(&set) else {
            require!(
                it,
                self.definition(set).0 == opcode::EXT_INST_IMPORT,
                "the set must be a `spvx.ExtInstImport`"
            );
            return Ok(());
        };
        let entry = table.entry(number);
        require!(it, entry.is_some(), "the set has no instruction {number}");
        if self.checks_all {
            entry.into_iter().try_for_each(|entry| self.signature(it, entry, operands))?;
        }
        let width = |ty| self.definition(self.components(ty).0).1.first().copied();
        match (table, entry.map_or("", Entry::name), operands) {
            (khronos::CL, "printf", &[format, ..]) => {
                let pointer = self.pointer(self.type_of(format));
                let is_text =
                    pointer.is_some_and(|(_, to)| to == 0 || width(self.innermost(to)) == Some(8));
                let is_constant = pointer.is_some_and(|it| it.0 == storage::UNIFORM_CONSTANT)
                    || self
                        .environment
                        .has_extension("SPV_EXT_relaxed_printf_string_address_space");
                require!(
                    it,
                    is_text && is_constant,
                    "the format of `printf` is a pointer to `i8` in UniformConstant"
                );
                require!(it, width(it.ty) == Some(32), "the result of `printf` has 32 bits");
            }
            (khronos::GL, "Cross", _) => {
                require!(it, self.components(it.ty).1 == 3, "`Cross` takes vectors of 3")
            }
            (khronos::GL, "FindILsb", _) => require!(
                it,
                !self.is_for_vulkan || width(it.ty) == Some(32),
                "`FindILsb` takes 32 bits"
            ),
            _ => {}
        }
        Ok(())
    }
}
