//! Which entries run on a device, and which cannot share a bundle.
//!
//! An entry runs on a device if it is for that processor or for a generic one that covers it, and
//! if every target feature that it states is set the same way on the device. The HIP runtime takes
//! code for the processor itself before generic code.

use gfxas_diag::Diagnostic;
use gfxas_target::{Setting, Target};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Bundle, Entry, Result, target_id_in};
use crate::Object;

const FEATURES: [&str; 2] = ["sramecc", "xnack"];

fn settings(target: &Target) -> [Setting; 2] {
    [target.sramecc, target.xnack]
}

fn is_stated(setting: Setting) -> bool {
    matches!(setting, Setting::On | Setting::Off)
}

fn target_in(id: &str) -> Option<Target> {
    Target::parse(target_id_in(id)?).ok()
}

/// How well code suits a device: higher is better, and `None` does not run there.
fn fit(code: &Target, device: &Target) -> Option<(bool, usize)> {
    let pairs = settings(code).into_iter().zip(settings(device));
    let stated = pairs.filter(|&(needed, set)| is_stated(needed) && is_stated(set));
    let runs = code.processor.covers(device.processor) && stated.clone().all(|(a, b)| a == b);
    runs.then(|| (code.processor == device.processor, stated.count()))
}

/// Whether `code` runs on every device that an entry for `entry` runs on.
fn serves(code: &Target, entry: &Target) -> bool {
    let mut pairs = settings(code).into_iter().zip(settings(entry));
    code.processor.covers(entry.processor) && pairs.all(|(a, b)| !is_stated(a) || a == b)
}

impl Entry {
    /// Whether it runs on a device. A feature that `device` leaves open may be on or off.
    pub fn runs_on(&self, device: &Target) -> bool {
        self.fit(device).is_some()
    }

    fn fit(&self, device: &Target) -> Option<(bool, usize)> {
        fit(&target_in(&self.id)?, device)
    }
}

impl Bundle<'_> {
    /// The entries that the runtime would load on a device: of those that run there, the ones
    /// that are most specific. There can be several where `device` leaves a feature open.
    pub fn entries_for(&self, device: &Target) -> Vec<&Entry> {
        let best = self.entries.iter().filter_map(|entry| entry.fit(device)).max();
        self.entries.iter().filter(|entry| best.is_some() && entry.fit(device) == best).collect()
    }
}

/// Refuses ids among which the runtime could not choose. As in clang, all entries for one
/// processor must state the same features.
pub fn refuse_conflicts<'a>(ids: impl Iterator<Item = &'a str>) -> Result<()> {
    let (mut seen, mut first_of_processor) = (FxHashSet::default(), FxHashMap::default());
    for id in ids {
        let target = target_in(id);
        let kind = id.split('-').next();
        if !seen.insert((kind, target.map_or_else(|| id.into(), |it| it.id()))) {
            return Err(Diagnostic::error(format!("two entries have the id `{id}`")));
        }
        let Some(target) = target else { continue };
        let first = *first_of_processor.entry(target.processor.name).or_insert(target);
        let [stated, stated_first] = [target, first].map(|it| settings(&it).map(is_stated));
        if let Some(differing) = (0..FEATURES.len()).find(|&at| stated[at] != stated_first[at]) {
            let (feature, first, this) = (FEATURES[differing], first.id(), target.id());
            let message = format!(
                "the entries for {first} and {this} conflict: only one of them states {feature}"
            );
            let help = format!("build one for `:{feature}+` and the other for `:{feature}-`");
            return Err(Diagnostic::error(message).with_help(help));
        }
    }
    Ok(())
}

/// Refuses new contents that the runtime could not load in place of an entry's `old` ones.
pub fn check_replacement(entry: &Entry, old: &[u8], new: &[u8]) -> Result<()> {
    let Some(target) = target_in(&entry.id) else { return Ok(()) };
    let (old, new) = match (Object::parse(old).ok(), Object::parse(new)) {
        (old, Ok(new)) => (old, new),
        (None, Err(_)) => return Ok(()),
        (Some(_), Err(error)) => {
            return Err(Diagnostic::error(format!("the replacement is {}", error.message)));
        }
    };
    if !new.linked && old.as_ref().is_none_or(|old| old.linked) {
        let message = "the replacement is a relocatable object, which the runtime cannot load";
        return Err(Diagnostic::error(message).with_help("link it first"));
    }
    match new.abi.target() {
        // A build may file its code under another name for the same device.
        Some(own) if !serves(&own, &target) && old.and_then(|it| it.abi.target()) != Some(own) => {
            let (own, wanted) = (own.id(), target.id());
            let message = format!("the replacement is for {own}, and the entry is for {wanted}");
            Err(Diagnostic::error(message))
        }
        _ => Ok(()),
    }
}
