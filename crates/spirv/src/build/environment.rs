//! A version with capabilities and extensions: checked against a module's needs, or deduced.

use rustc_hash::FxHashSet;

use super::needs::{Need, Needs, Strength};
use crate::fault::{Fault, Result, ensure};
use crate::grammar::{Entry, NEVER, Table};
use crate::ir::{Attr, Ir, OpId, Triple};
use crate::tables::{capability, khronos, name, opcode};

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
}

/// Gives the header of a module at `at`, which serves its needs and keeps within the target.
pub fn settle<'a>(
    needs: &mut Needs,
    declared: Environment<'a>,
    target: Option<&Triple>,
    at: u32,
) -> Result<Environment<'a>> {
    let (mut own, target) = (declared, target.map(Environment::of));
    own.capabilities.iter().for_each(|&it| needs.enumerant(khronos::CAPABILITY, it, at));
    if !own.is_given {
        own.deduce_capabilities(needs, target.as_ref());
        own.deduce_version(needs, target.as_ref());
    }
    needs.list.retain(|need| need.strength == Strength::Firm);
    needs.list.sort_by_key(|need| need.at);
    // What the module as a whole needs comes last, so that a line inside it is named first.
    let (whole, inner): (Vec<_>, Vec<_>) = needs.list.iter().partition(|need| need.at == at);
    for need in inner.into_iter().chain(whole) {
        target.iter().try_for_each(|target| target.provides(need, "the `target_env`"))?;
        own.provides(need, "`requires`")?;
        ensure!(
            own.minor <= need.until,
            need.at,
            "{} is gone after SPIR-V 1.{}, and the module is 1.{}",
            need.describe(),
            need.until,
            own.minor
        );
    }
    for (extension, minor) in own.versioned_extensions() {
        ensure!(own.minor >= minor, at, "{extension} needs SPIR-V 1.{minor}");
    }
    target.iter().try_for_each(|target| own.keeps_within(target, at))?;
    Ok(own)
}

fn capability_entry(value: u32) -> Option<Entry> {
    khronos::CAPABILITY.entry(value)
}

/// Whether a name is one vendor's, where a choice without that mark may be had.
fn is_vendors(name: &str) -> bool {
    ["NV", "AMD", "INTEL", "ALTERA"].iter().any(|vendor| name.contains(vendor))
}

fn either(names: impl Iterator<Item = String>) -> String {
    names.collect::<Vec<_>>().join(" or ")
}

impl<'a> Environment<'a> {
    fn of(triple: &Triple) -> Self {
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
        all
    }

    fn add(&mut self, capability: u32) {
        self.capabilities.push(capability);
        self.enable(capability);
    }

    fn enable(&mut self, capability: u32) {
        if self.enabled.insert(capability) {
            let implied = capability_entry(capability).map_or(&[][..], Entry::capabilities);
            implied.iter().for_each(|implied| self.enable(implied.value()));
        }
    }

    pub fn has(&self, capability: u32) -> bool {
        self.enabled.contains(&capability)
    }

    fn has_extension(&self, name: &str) -> bool {
        self.extensions.contains(&name.as_bytes())
    }

    fn has_capability_for(&self, need: &Need) -> bool {
        need.capabilities.is_empty()
            || need.capabilities.iter().any(|&it| self.has(it))
            || need.waivers().iter().any(|it| self.has_extension(it))
    }

    fn has_version_for(&self, need: &Need) -> bool {
        need.since <= self.minor || need.extensions.iter().any(|it| self.has_extension(it))
    }

    fn versioned_extensions(&self) -> impl Iterator<Item = (&'static str, u8)> {
        EXTENSION_VERSIONS.into_iter().filter(|(name, _)| self.has_extension(name))
    }

    fn provides(&self, need: &Need, source: &str) -> Result {
        let lacking = if !self.has_capability_for(need) {
            let names = need.capabilities.iter().map(|&it| khronos::CAPABILITY.spelling(it));
            format!("the capability {}", either(names))
        } else if !self.has_version_for(need) {
            let version = (need.since != NEVER).then(|| format!("SPIR-V 1.{}", need.since));
            either(version.into_iter().chain(need.extensions.iter().map(|&it| it.to_owned())))
        } else {
            return Ok(());
        };
        let message = format!("{} needs {lacking}, which {source} lacks", need.describe());
        Err(Fault::new(need.at, message))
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
            let is_allowed = target.has_extension(&name) || is_core(&name, most);
            ensure!(is_allowed, at, "the `target_env` lacks the extension {name}");
        }
        Ok(())
    }

    fn deduce_capabilities(&mut self, needs: &mut Needs, target: Option<&Self>) {
        let declared = self.capabilities.len();
        let mut places = Vec::new();
        // Needs without a choice go first, since what they bring may serve the others.
        let mut order: Vec<_> = needs.list.iter().collect();
        order.sort_by_key(|need| need.capabilities.len() > 1);
        for need in order {
            let is_allowed = |&it: &u32| target.is_none_or(|target| target.has(it));
            let choices = need.capabilities.iter().copied().filter(is_allowed);
            if !self.has_capability_for(need)
                && let Some(choice) = choices.min_by_key(|&choice| self.cost(choice))
            {
                self.add(choice);
                places.push(need.at);
            }
        }

        let chosen = self.capabilities.split_off(declared);
        let mut implied = Self::default();
        let entries = chosen.iter().filter_map(|&it| capability_entry(it));
        entries.flat_map(Entry::capabilities).for_each(|it| implied.enable(it.value()));
        for (capability, at) in chosen.into_iter().zip(places) {
            needs.enumerant(khronos::CAPABILITY, capability, at);
            self.capabilities.extend(Some(capability).filter(|&it| !implied.has(it)));
        }
    }

    /// Worst is a capability that makes a shader a kernel too, or the reverse.
    fn cost(&self, choice: u32) -> (bool, bool) {
        let mut brought = Self::default();
        brought.enable(choice);
        let kinds = [capability::KERNEL, capability::SHADER, capability::ADDRESSES];
        let changes_kind = kinds.iter().any(|&kind| brought.has(kind) && !self.has(kind));
        (changes_kind, is_vendors(&khronos::CAPABILITY.spelling(choice)))
    }

    /// The lowest version that serves, with extensions for whatever came later.
    fn deduce_version(&mut self, needs: &Needs, target: Option<&Self>) {
        let is_allowed = |name: &&str| target.is_none_or(|target| target.has_extension(name));
        let mut order: Vec<_> = needs.list.iter().collect();
        order.sort_by_key(|need| need.extensions.len() > 1);
        let declared = self.extensions.len();
        loop {
            let mut minor = self.minor;
            self.extensions.truncate(declared);
            for need in &order {
                if self.has_version_for(need) {
                    continue;
                }
                let choices = need.extensions.iter().copied().filter(is_allowed);
                match choices.min_by_key(|name| (is_vendors(name), !name.contains("KHR"))) {
                    Some(extension) => self.extensions.push(extension.as_bytes()),
                    None if need.since != NEVER => minor = minor.max(need.since),
                    None => {}
                }
            }
            minor = self.versioned_extensions().map(|(_, minor)| minor).fold(minor, u8::max);
            if std::mem::replace(&mut self.minor, minor) == minor {
                return;
            }
        }
    }
}

/// Whether a version has taken in an extension.
fn is_core(extension: &str, minor: u8) -> bool {
    let entries =
        Table::all().flat_map(|table| table.names().filter_map(move |it| table.named(it)));
    let mut own = entries.filter(|entry| entry.extensions().any(|name| name == extension));
    own.any(|entry| (1..=minor).contains(&entry.row().since))
}
