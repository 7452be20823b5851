//! Types, constants and variables.

use rustc_hash::FxHashSet;

use super::{Validator, class_name, require};
use crate::binary::{Instruction, text};
use crate::error::{Errors, Result};
use crate::grammar::Id;
use crate::tables::{capability, decoration, dim, opcode, scope, storage};

// SPIR-V's universal limits.
const MOST_MEMBERS: usize = 16_383;
const MOST_PARAMETERS: usize = 255;
const MOST_GLOBAL_VARIABLES: usize = 65_535;

/// The types that hold a boolean. Each is added after the types in it.
type Booleans = FxHashSet<Id>;

impl<'a> Validator<'a> {
    pub(super) fn declarations(&self, errors: &Errors) -> Result {
        let (mut booleans, mut variables) = (Booleans::default(), 0);
        for it in self.binary.globals() {
            let holds_boolean = match (it.opcode, it.words) {
                (opcode::TYPE_BOOL, _) => true,
                (opcode::TYPE_STRUCT, members) => members.iter().any(|it| booleans.contains(it)),
                (opcode::TYPE_VECTOR | opcode::TYPE_ARRAY | opcode::TYPE_RUNTIME_ARRAY, words) => {
                    booleans.contains(&words[0])
                }
                _ => false,
            };
            booleans.extend(holds_boolean.then_some(it.id));
            variables += usize::from(it.opcode == opcode::VARIABLE);
            require!(
                it,
                variables <= MOST_GLOBAL_VARIABLES,
                "a module has at most {MOST_GLOBAL_VARIABLES} global variables"
            );
            errors.record(match it.opcode {
                opcode::VARIABLE => self.global_variable(&it, &booleans),
                opcode::TYPE_VOID..=opcode::TYPE_FORWARD_POINTER
                | opcode::TYPE_COOPERATIVE_MATRIX_KHR => self.type_declaration(&it),
                _ => self.other_global(&it),
            })?;
        }
        Ok(())
    }

    /// Whether values can have a type.
    fn is_data(&self, ty: Id) -> bool {
        let declaration = self.binary.find(ty).filter(|it| it.entry.declares_type());
        declaration
            .is_some_and(|it| !matches!(it.opcode, opcode::TYPE_VOID | opcode::TYPE_FUNCTION))
    }

    fn type_declaration(&self, it: &Instruction) -> Result {
        use opcode::*;
        match (it.opcode, it.words) {
            (TYPE_INT, &[_, sign]) => require!(
                it,
                sign == 0 || !self.has(capability::KERNEL),
                "with the capability Kernel, integers have no sign"
            ),
            (TYPE_IMAGE, &[element, dim, depth, arrayed, multisampled, sampled, format, ..]) => {
                let element = self.definition(element);
                require!(
                    it,
                    matches!(element.0, TYPE_INT | TYPE_FLOAT | TYPE_VOID),
                    "a texel's element is an integer or a float"
                );
                let is_long = matches!(element, (TYPE_INT, [64, _]));
                require!(
                    it,
                    !is_long || self.has(capability::INT64IMAGE_EXT),
                    "64-bit texels need the capability Int64ImageEXT"
                );
                require!(
                    it,
                    depth.max(sampled) <= 2 && arrayed.max(multisampled) <= 1,
                    "an operand is out of range"
                );
                require!(
                    it,
                    dim != dim::SUBPASS_DATA || (sampled, format) == (2, 0),
                    "subpass data is NoSampler, and its format Unknown"
                );
            }
            (TYPE_SAMPLED_IMAGE, &[image]) => {
                let can_sample =
                    matches!(self.definition(image), (TYPE_IMAGE, [_, _, _, _, _, 0 | 1, ..]));
                require!(it, can_sample, "it must hold an image that is not NoSampler");
            }
            (TYPE_ARRAY | TYPE_RUNTIME_ARRAY, &[element, ref length @ ..]) => {
                require!(it, self.is_data(element), "no value can have the element's type");
                let is_length = |&length: &Id| {
                    let is_zero = matches!(
                        self.definition(length),
                        (CONSTANT | SPEC_CONSTANT, [0] | [0, 0]) | (CONSTANT_NULL, _)
                    );
                    self.is_constant(length)
                        && self.definition(self.type_of(length)).0 == TYPE_INT
                        && !is_zero
                };
                require!(
                    it,
                    length.iter().all(is_length),
                    "the length must be an integer constant above zero"
                );
            }
            (TYPE_STRUCT, members) => {
                require!(
                    it,
                    members.len() <= MOST_MEMBERS,
                    "a struct has at most {MOST_MEMBERS} members"
                );
                require!(
                    it,
                    members.iter().all(|&it| self.is_data(it)),
                    "no value can have the type of a member"
                );
                let built_ins = self.decorations.built_in_members(it.id);
                require!(
                    it,
                    built_ins == 0 || built_ins >= members.len(),
                    "either all members are built-ins, or none"
                );
                let holds_built_ins =
                    members.iter().any(|&it| self.decorations.built_in_members(it) > 0);
                require!(it, !holds_built_ins, "a struct of built-ins cannot be a member");
                let holds_block = || members.iter().any(|&it| self.is_block(self.innermost(it)));
                require!(
                    it,
                    !self.is_block(it.id) || !holds_block(),
                    "a Block cannot hold another Block"
                );
            }
            (TYPE_FUNCTION, [_, parameters @ ..]) => {
                require!(
                    it,
                    parameters.len() <= MOST_PARAMETERS,
                    "a function has at most {MOST_PARAMETERS} arguments"
                );
                require!(
                    it,
                    parameters.iter().all(|&it| self.is_data(it)),
                    "no value can have the type of an argument"
                );
            }
            (TYPE_FORWARD_POINTER, &[pointer, class]) => {
                let is_it = self.pointer(pointer).is_some_and(|(own, _)| own == class);
                require!(it, is_it, "the type must be a pointer to {}", class_name(class));
            }
            (TYPE_COOPERATIVE_MATRIX_KHR, &[element, ..]) => {
                require!(it, self.is_number(element), "an element is an integer or a float");
                let is_group = matches!(
                    self.constant(it.words[1]),
                    None | Some(scope::SUBGROUP | scope::WORKGROUP)
                );
                require!(it, is_group, "the scope must be Subgroup or Workgroup");
                let has_model = !self.is_shader || self.has(capability::VULKAN_MEMORY_MODEL);
                require!(it, has_model, "in a shader, it needs the memory model Vulkan");
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn is_block(&self, ty: Id) -> bool {
        self.decorations.has(ty, decoration::BLOCK)
            || self.decorations.has(ty, decoration::BUFFER_BLOCK)
    }

    fn other_global(&self, it: &Instruction<'a>) -> Result {
        use opcode::*;
        let is_string = |id| self.definition(id).0 == STRING;
        match (it.opcode, it.words) {
            (CONSTANT_COMPOSITE | SPEC_CONSTANT_COMPOSITE, parts) => {
                require!(
                    it,
                    parts.iter().all(|&it| self.is_constant(it)),
                    "the parts must be constants"
                );
                self.composite(it, false)?;
            }
            (CONSTANT_NULL | UNDEF, _) => {
                require!(it, self.is_data(it.ty), "no value can have this type")
            }
            (SPEC_CONSTANT_OP, &[code, ref operands @ ..]) => {
                self.signature(it, crate::grammar::Entry::core(code), operands)?
            }
            (MEMBER_NAME, &[ty, member, ..]) => self.member(it, ty, member)?,
            (LINE, &[file, ..]) | (SOURCE, &[_, _, file, ..]) => {
                require!(it, is_string(file), "the file must be a `spvx.String`")
            }
            (EXT_INST_IMPORT, name) => {
                let name = text(name);
                let is_known = ["NonSemantic.", "SPV_", "TOSA.", "Arm."]
                    .iter()
                    .any(|start| name.starts_with(start.as_bytes()));
                require!(
                    it,
                    is_known || self.sets.contains_key(&it.id),
                    "no set of instructions has this name"
                );
            }
            (EXT_INST, &[set, _, ref operands @ ..]) => {
                require!(
                    it,
                    self.definition(set).0 == EXT_INST_IMPORT,
                    "the set must be a `spvx.ExtInstImport`"
                );
                // Only a set that has no table is known to take nothing but ids.
                let is_later = |&id: &Id| self.binary.index_of(id) >= Some(it.index);
                require!(
                    it,
                    self.sets.contains_key(&set) || !operands.iter().any(is_later),
                    "an operand is defined further down"
                );
            }
            (code, _) => require!(
                it,
                !super::operations::is_for_functions(code),
                "it must stand in a function"
            ),
        }
        Ok(())
    }

    pub(super) fn member(&self, it: &Instruction, ty: Id, member: u32) -> Result {
        let (code, members) = self.definition(ty);
        require!(it, code == opcode::TYPE_STRUCT, "the target must be a struct");
        require!(it, (member as usize) < members.len(), "the struct has no member {member}");
        Ok(())
    }

    fn global_variable(&self, it: &Instruction<'a>, booleans: &Booleans) -> Result {
        use storage::*;
        let (class, pointee) = self.variable(it)?;
        let is_built_in = self.decorations.has(it.id, decoration::BUILT_IN)
            || self.decorations.built_in_members(self.innermost(pointee)) > 0;
        let is_seen_outside = match class {
            UNIFORM
            | STORAGE_BUFFER
            | PUSH_CONSTANT
            | SHADER_RECORD_BUFFER_KHR
            | ATOMIC_COUNTER
            | IMAGE => true,
            INPUT | OUTPUT => !is_built_in,
            _ => false,
        };
        require!(
            it,
            !is_seen_outside || !booleans.contains(&pointee),
            "a boolean has no size, so it cannot lie in {}; use an integer",
            class_name(class)
        );
        let block = self.innermost(pointee);
        let lacks_offset =
            |member| !self.decorations.member_has(block, member as u32, decoration::OFFSET);
        let is_laid_out =
            !self.is_block(block) || !(0..self.definition(block).1.len()).any(lacks_offset);
        let needs_layout = crate::layout::is_shared(class)
            || matches!(class, SHADER_RECORD_BUFFER_KHR | UNIFORM_CONSTANT);
        require!(
            it,
            is_laid_out || !needs_layout || !self.is_shader,
            "each member of a Block in {} needs an offset",
            class_name(class)
        );
        let is_imported = self.decorations.is_imported(it.id);
        require!(
            it,
            !is_imported || it.words.len() == 1,
            "an imported variable has no initializer"
        );
        if self.is_for_vulkan { self.vulkan_variable(it, class, pointee) } else { Ok(()) }
    }

    /// The rules on any variable. Gives its storage class and what it holds.
    pub(super) fn variable(&self, it: &Instruction) -> Result<(u32, Id)> {
        use storage::*;
        let (class, pointer) = (it.words[0], self.pointer(it.ty));
        require!(
            it,
            pointer.is_some_and(|it| it.0 == class),
            "the type must be a pointer to {}",
            class_name(class)
        );
        require!(
            it,
            (class == FUNCTION) == it.is_local,
            "a variable is in the storage class Function exactly if it is in a function"
        );
        require!(
            it,
            !matches!(class, GENERIC | PHYSICAL_STORAGE_BUFFER),
            "no variable can lie in {}",
            class_name(class)
        );
        let pointee = pointer.map_or(0, |it| it.1);
        if let Some(&initializer) = it.words.get(1) {
            let is_global = self
                .binary
                .find(initializer)
                .is_some_and(|it| it.opcode == opcode::VARIABLE && !it.is_local);
            require!(
                it,
                is_global || self.is_constant(initializer),
                "the initializer must be a constant or a global variable"
            );
            require!(
                it,
                self.type_of(initializer) == pointee,
                "the initializer must have the type that the variable holds"
            );
            require!(
                it,
                !matches!(class, INPUT | TASK_PAYLOAD_WORKGROUP_EXT | PUSH_CONSTANT),
                "a variable in {} has no initializer",
                class_name(class)
            );
        }
        if self.logical_class(self.innermost(pointee)).is_some() {
            require!(
                it,
                matches!(class, FUNCTION | PRIVATE),
                "only a variable in Function or Private can hold a pointer"
            );
            self.varying_pointer(it, self.innermost(pointee))?;
        }
        Ok((class, pointee))
    }

    pub(super) fn linkage(&self, function: Instruction, has_body: bool) -> Result {
        require!(
            function,
            has_body != self.decorations.is_imported(function.id),
            "a function has either a body or Import linkage"
        );
        Ok(())
    }
}
