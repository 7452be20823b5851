//! Vulkan's further rules on variables and entry points, for a module that is said to be for Vulkan.

use rustc_hash::FxHashMap;

use super::entry_points::{Modes, calls};
use super::{Validator, class_name, require};
use crate::binary::Instruction;
use crate::error::Result;
use crate::grammar::Id;
use crate::tables::{decoration, mode, model, opcode, storage};

impl Validator<'_> {
    pub(super) fn vulkan_variable(&self, it: &Instruction, class: u32, pointee: Id) -> Result {
        use storage::*;
        let (name, inner) = (class_name(class), self.innermost(pointee));
        require!(
            it,
            !matches!(class, CROSS_WORKGROUP | ATOMIC_COUNTER),
            "Vulkan has no storage class {name}"
        );
        require!(
            it,
            !crate::layout::is_shared(class) || self.is_block(inner),
            "in Vulkan, a variable in {name} is a struct with the decoration Block"
        );
        let is_opaque = !matches!(
            self.definition(inner).0,
            opcode::TYPE_BOOL..=opcode::TYPE_MATRIX | opcode::TYPE_STRUCT
        );
        require!(
            it,
            class != UNIFORM_CONSTANT || is_opaque,
            "in Vulkan, {name} holds only images, samplers and the like"
        );
        let is_resource = matches!(class, UNIFORM | STORAGE_BUFFER | UNIFORM_CONSTANT);
        let is_bound = self.decorations.has(it.id, decoration::BINDING)
            || self.decorations.has(it.id, decoration::DESCRIPTOR_SET);
        require!(it, is_resource || !is_bound, "in Vulkan, a variable in {name} has no binding");
        require!(
            it,
            it.words.len() == 1 || matches!(class, OUTPUT | PRIVATE | WORKGROUP),
            "in Vulkan, a variable in {name} has no initializer"
        );
        Ok(())
    }

    pub(super) fn vulkan_entry_point(
        &self,
        it: &Instruction,
        interface: &[Id],
        modes: &Modes,
    ) -> Result {
        let (own, function) = (it.words[0], it.words[1]);
        let has = |mode| modes.contains(&(function, mode, 0));
        require!(
            it,
            !has(mode::ORIGIN_LOWER_LEFT) && !has(mode::PIXEL_CENTER_INTEGER),
            "Vulkan has neither OriginLowerLeft nor PixelCenterInteger"
        );
        let is_sized = has(mode::LOCAL_SIZE)
            || has(mode::LOCAL_SIZE_ID)
            || self.decorations.has_workgroup_size;
        require!(
            it,
            own != model::GLCOMPUTE || is_sized,
            "in Vulkan, a compute shader needs the mode LocalSize"
        );
        for variable in interface.iter().filter_map(|&variable| self.binary.find(variable)) {
            let Some((class, pointee)) = self.pointer(variable.ty) else { continue };
            let (inner, has) =
                (self.innermost(pointee), |kind| self.decorations.has(variable.id, kind));
            let is_built_in =
                has(decoration::BUILT_IN) || self.decorations.built_in_members(inner) > 0;
            match class {
                storage::UNIFORM | storage::STORAGE_BUFFER | storage::UNIFORM_CONSTANT
                    if !is_built_in =>
                {
                    require!(
                        variable,
                        has(decoration::BINDING) && has(decoration::DESCRIPTOR_SET),
                        "in Vulkan, a resource needs `bind(SET, BINDING)`"
                    );
                }
                storage::INPUT | storage::OUTPUT if !is_built_in => {
                    let is_placed = has(decoration::LOCATION)
                        || self.decorations.member_has(inner, 0, decoration::LOCATION);
                    require!(
                        variable,
                        is_placed,
                        "in Vulkan, an input or output needs a `location`"
                    );
                    let is_whole = matches!(
                        self.definition(self.components(inner).0),
                        (opcode::TYPE_INT, _) | (opcode::TYPE_FLOAT, [64])
                    );
                    let is_blended = (own, class) == (model::FRAGMENT, storage::INPUT)
                        && !has(decoration::FLAT)
                        && !has(decoration::PER_VERTEX_KHR);
                    require!(
                        variable,
                        !is_whole || !is_blended,
                        "in Vulkan, a fragment's input of integers or `f64` must be `flat`"
                    );
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// No function that an entry point reaches may call itself, directly or through others.
    pub(super) fn no_recursion(&self) -> Result {
        let (calls, mut is_open) = (calls(self.binary), FxHashMap::default());
        let roots: Vec<_> =
            self.binary.globals_with(opcode::ENTRY_POINT).map(|it| it.words[1]).collect();
        let mut path = vec![(0, roots.iter())];
        while let Some((function, rest)) = path.last_mut() {
            let Some(&callee) = rest.next() else {
                is_open.insert(*function, false);
                path.pop();
                continue;
            };
            if let Some(&is_open) = is_open.get(&callee) {
                require!(
                    self.binary.definition(callee, 0)?,
                    !is_open,
                    "Vulkan allows no recursion, and this function calls itself"
                );
                continue;
            }
            is_open.insert(callee, true);
            path.push((callee, calls.get(&callee).map_or(&[][..], Vec::as_slice).iter()));
        }
        Ok(())
    }
}
