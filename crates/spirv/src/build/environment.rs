//! A version with capabilities and extensions: what a module declares, or its target allows.

use rustc_hash::FxHashSet;

use super::needs::{Need, Needs, Strength};
use crate::error::{Errors, OffsetError, Result, ensure, fail};
use crate::grammar::{Entry, NEVER};
use crate::ir::{Attr, Ir, OpId, VceTriple};
use crate::tables::{capability, khronos, memory_model, name, opcode};

/// The minor versions that extensions are written against, where validators insist on them.
const EXTENSION_VERSIONS: [(&str, u8); 5] = [
    ("SPV_KHR_vulkan_memory_model", 3),
    ("SPV_EXT_mesh_shader", 4),
    ("SPV_EXT_shader_invocation_reorder", 4),
    ("SPV_KHR_workgroup_memory_explicit_layout", 4),
    ("SPV_NV_shader_invocation_reorder", 4),
];

#[derive(Default, Clone)]
pub struct Environment<'a> {
    /// Whether the text gives it whole, so that nothing is deduced.
    pub is_given: bool,
    pub minor: u8,
    pub capabilities: Vec<u32>,
    pub extensions: Vec<&'a [u8]>,
    /// The capabilities, with all that they imply.
    enabled: FxHashSet<u32>,
    /// Where a need leaves a choice, a deduced header takes these first.
    pub preferred: Vec<u32>,
    /// Whether the module is an OpenCL kernel, and not a shader.
    pub is_kernel: bool,
    pub has_vulkan_model: bool,
}

pub fn capability_entry(value: u32) -> Option<Entry> {
    khronos::CAPABILITY.entry(value)
}

fn either(names: impl Iterator<Item = String>) -> String {
    names.collect::<Vec<_>>().join(" or ")
}

impl<'a> Environment<'a> {
    /// What the nearest `spirv.target_env` allows.
    pub fn target(ir: &Ir, module: OpId) -> Option<Self> {
        let mut target = Self::of(ir.nearest_target(module)?);
        // A device with cooperative matrices in shaders has this model, though targets omit it.
        if target.has(capability::COOPERATIVE_MATRIX_KHR) && target.has(capability::SHADER) {
            target.add(capability::VULKAN_MEMORY_MODEL);
            target.extensions.push(b"SPV_KHR_vulkan_memory_model");
        }
        Some(target)
    }

    pub fn of(triple: &VceTriple) -> Self {
        let extensions = triple.extensions.iter().map(|it| it.name().as_bytes()).collect();
        let mut all = Self { is_given: true, minor: triple.minor, extensions, ..Self::default() };
        triple.capabilities.iter().for_each(|&capability| all.add(capability));
        all
    }

    /// A module's `requires`, with its `spvx.Capability` and `spvx.Extension` operations.
    pub fn declared_by(ir: &'a Ir, module: OpId) -> Self {
        let mut all = ir.triple(module).map(Self::of).unwrap_or_default();
        for op in ir.children(module) {
            let operand = ir.items(ir.attribute(op, name::OPERANDS)).first().map(|&it| &ir[it]);
            match (ir[op].kind.extension_opcode(), operand) {
                (Some(opcode::CAPABILITY), Some(&Attr::Enum(_, value))) => all.add(value),
                (Some(opcode::EXTENSION), Some(Attr::String(name))) => all.extensions.push(name),
                (Some(opcode::CONDITIONAL_CAPABILITY_INTEL), _) => {
                    let operands = ir.items(ir.attribute(op, name::OPERANDS));
                    if let Some(&Attr::Enum(_, value)) = operands.last().map(|&it| &ir[it]) {
                        all.enable(value);
                    }
                }
                _ => {}
            }
        }
        let model = ir.word_of(module, name::MEMORY_MODEL);
        all.is_kernel = all.has(capability::KERNEL) || model == Some(memory_model::OPEN_CL);
        all.has_vulkan_model = model == Some(memory_model::VULKAN);
        all
    }

    /// Gives the header of a module at `at`, which serves its needs and keeps within the target.
    pub(super) fn settle(
        mut self,
        needs: &mut Needs,
        target: Option<&Self>,
        at: u32,
        errors: &Errors,
    ) -> Result<Self> {
        self.capabilities.iter().for_each(|&it| needs.enumerant(khronos::CAPABILITY, it, at));
        if !self.is_given {
            self.deduce_capabilities(needs, target);
            self.deduce_version(needs, target);
        }
        needs.list.retain(|need| need.strength == Strength::Firm);
        // What the module as a whole needs comes last, so that a line inside it is named first.
        let mut order: Vec<_> =
            (0..).zip(&needs.list).map(|(n, it)| (it.at.wrapping_sub(at + 1), n)).collect();
        order.sort_unstable();
        let mut reported = FxHashSet::default();
        for need in order.into_iter().map(|(_, index): (u32, u32)| &needs.list[index as usize]) {
            let in_target = target.and_then(|it| Some((it.lack(need)?, "the `target_env`")));
            if let Some((lack, source)) =
                in_target.or_else(|| Some((self.lack(need)?, "`requires`")))
            {
                let error = OffsetError::new(
                    need.at,
                    format!("{} needs {lack}, which {source} lacks", need.describe()),
                );
                errors.record(if reported.insert(lack) { Err(error) } else { Ok(()) })?;
            } else if self.minor > need.until {
                let (what, last, own) = (need.describe(), need.until, self.minor);
                fail!(need.at, "{what} is gone after SPIR-V 1.{last}, and the module is 1.{own}");
            }
        }
        errors.require_none()?;
        for (extension, minor) in self.versioned_extensions() {
            ensure!(self.minor >= minor, at, "{extension} needs SPIR-V 1.{minor}");
        }
        if self.has(capability::VULKAN_MEMORY_MODEL) && !self.has_vulkan_model {
            let at = needs.first_for(capability::VULKAN_MEMORY_MODEL).unwrap_or(at);
            fail!(at, "the capability VulkanMemoryModel needs the module's memory model Vulkan");
        }
        target.iter().try_for_each(|target| self.keeps_within(target, at))?;
        Ok(self)
    }

    pub(super) fn add(&mut self, capability: u32) {
        self.capabilities.push(capability);
        self.enable(capability);
    }

    pub(super) fn enable(&mut self, capability: u32) {
        if self.enabled.insert(capability) {
            let implied = capability_entry(capability).map_or(&[][..], Entry::capabilities);
            implied.iter().for_each(|implied| self.enable(implied.value()));
        }
    }

    pub fn has(&self, capability: u32) -> bool {
        self.enabled.contains(&capability)
    }

    /// For a target: an extension that it lists, or that its version has taken in.
    pub(super) fn allows_extension(&self, name: &str) -> bool {
        self.has_extension(name) || is_core(name, self.minor)
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.contains(&name.as_bytes())
    }

    pub(super) fn has_capability_for(&self, need: &Need) -> bool {
        need.capabilities.is_empty()
            || need.capabilities.iter().any(|&it| self.has(it))
            || need.waivers().iter().any(|it| self.has_extension(it))
    }

    pub(super) fn has_version_for(&self, need: &Need) -> bool {
        need.since <= self.minor || need.extensions.iter().any(|it| self.has_extension(it))
    }

    pub(super) fn versioned_extensions(&self) -> impl Iterator<Item = (&'static str, u8)> {
        EXTENSION_VERSIONS.into_iter().filter(|(name, _)| self.has_extension(name))
    }

    /// What is missing to serve a need.
    fn lack(&self, need: &Need) -> Option<String> {
        if !self.has_capability_for(need) {
            let names = need.capabilities.iter().map(|&it| khronos::CAPABILITY.spelling(it));
            return Some(format!("the capability {}", either(names)));
        }
        let version = (need.since != NEVER).then(|| format!("SPIR-V 1.{}", need.since));
        let choices = version.into_iter().chain(need.extensions.iter().map(|&it| it.to_owned()));
        (!self.has_version_for(need)).then(|| either(choices))
    }

    fn keeps_within(&self, target: &Self, at: u32) -> Result {
        let (own, most) = (self.minor, target.minor);
        ensure!(own <= most, at, "the module is SPIR-V 1.{own}, but the `target_env` is 1.{most}");
        for &capability in &self.capabilities {
            let name = khronos::CAPABILITY.spelling(capability);
            ensure!(target.has(capability), at, "the `target_env` lacks the capability {name}");
        }
        let mut seen = FxHashSet::default();
        for extension in self.extensions.iter().filter(|&&it| seen.insert(it)) {
            let name = String::from_utf8_lossy(extension);
            ensure!(
                target.allows_extension(&name),
                at,
                "the `target_env` lacks the extension {name}"
            );
        }
        Ok(())
    }
}

/// Whether a version has taken in an extension.
fn is_core(extension: &str, minor: u8) -> bool {
    let mut own = Entry::all().filter(|entry| (1..=minor).contains(&entry.row().since));
    own.any(|entry| entry.extensions().any(|name| name == extension))
}
