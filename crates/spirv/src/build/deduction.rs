//! The least version, capabilities and extensions that serve a module's needs.

use super::environment::{Environment, capability_entry};
use super::needs::Needs;
use super::type_needs::ASKED_FOR_BY_TYPES;
use crate::grammar::{Entry, NEVER};
use crate::tables::{capability, khronos};

/// Capabilities that the grammar names, but that only some uses of a built-in or an array need.
const NOT_DEDUCIBLE: [u32; 4] = [
    capability::CLIP_DISTANCE,
    capability::CULL_DISTANCE,
    capability::MULTI_VIEWPORT,
    capability::SHADER_VIEWPORT_INDEX_LAYER_EXT,
];

/// Whether a name is one vendor's, where a choice without that mark may be had.
fn is_vendors(name: &str) -> bool {
    ["NV", "AMD", "INTEL", "ALTERA"].iter().any(|vendor| name.contains(vendor))
}

/// Whether a module that needs a capability shows it in a way that `build` sees.
fn is_deducible(capability: u32) -> bool {
    let asks = |entry: Entry| {
        entry.capabilities().iter().any(|it| it.value() == capability)
            && entry.table() != khronos::CAPABILITY
    };
    ASKED_FOR_BY_TYPES.contains(&capability)
        || !NOT_DEDUCIBLE.contains(&capability) && Entry::all().any(asks)
}

impl Environment<'_> {
    /// Only those capabilities and extensions that no instruction or type would bring back.
    pub(super) fn without_deducible(self) -> Self {
        let mut kept = Self::default();
        (kept.is_kernel, kept.has_vulkan_model) = (self.is_kernel, self.has_vulkan_model);
        self.capabilities.iter().filter(|&&it| !is_deducible(it)).for_each(|&it| kept.add(it));
        let is_named =
            |own: &[u8]| Entry::all().flat_map(Entry::extensions).any(|it| it.as_bytes() == own);
        kept.extensions.extend(self.extensions.iter().filter(|own| !is_named(own)));
        kept.preferred = self.capabilities;
        kept
    }

    pub(super) fn deduce_capabilities(&mut self, needs: &mut Needs, target: Option<&Self>) {
        let declared = self.capabilities.len();
        let mut places = Vec::new();
        // Needs without a choice go first, since what they bring may serve the others.
        let with_choice =
            |has| needs.list.iter().filter(move |it| (it.capabilities.len() > 1) == has);
        for need in with_choice(false).chain(with_choice(true)) {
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
    fn cost(&self, choice: u32) -> (bool, bool, bool) {
        let mut brought = Self::default();
        brought.enable(choice);
        let kinds = [capability::KERNEL, capability::SHADER, capability::ADDRESSES];
        let changes_kind = kinds.iter().any(|&kind| brought.has(kind) && !self.has(kind));
        (
            !self.preferred.contains(&choice),
            changes_kind,
            is_vendors(&khronos::CAPABILITY.spelling(choice)),
        )
    }

    /// The lowest version that serves, with extensions for whatever came later.
    pub(super) fn deduce_version(&mut self, needs: &Needs, target: Option<&Self>) {
        let is_allowed = |name: &&str| target.is_none_or(|target| target.allows_extension(name));
        let with_choice =
            |has| needs.list.iter().filter(move |it| (it.extensions.len() > 1) == has);
        let declared = self.extensions.len();
        loop {
            let mut minor = self.minor;
            self.extensions.truncate(declared);
            for need in with_choice(false).chain(with_choice(true)) {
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
