//! The rules, by name.

use gfxas_diag::{Diagnostic, nearest};
use gfxas_target::{Setting, Target};

use crate::gpu::{Families, Gpu};
use crate::{hazards, resources, waits};

/// One kind of finding.
#[derive(Debug)]
pub struct Rule {
    pub(crate) name: &'static str,
    pub(crate) on: Families,
    pub(crate) summary: &'static str,
    pub(crate) needs_xnack: bool,
    pub(crate) is_cautious: bool,
}

impl Rule {
    pub(crate) const fn new(name: &'static str, on: Families, summary: &'static str) -> Self {
        Self { name, on, summary, needs_xnack: false, is_cautious: false }
    }

    pub(crate) const fn cautious(self) -> Self {
        Self { is_cautious: true, ..self }
    }

    /// Every rule: waits, then hazards, then resources.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        waits::RULES.into_iter().chain(hazards::rules()).chain(resources::RULES)
    }

    /// The rule with this name.
    pub fn named(name: &str) -> Result<&'static Self, Diagnostic> {
        Self::all().find(|rule| rule.name == name).ok_or_else(|| {
            let help = match nearest(name, Self::all().map(Self::name)) {
                Some(near) => format!("did you mean `{near}`?"),
                None => "`gfxas check --list-rules` names them all".into(),
            };
            Diagnostic::error(format!("no rule is called `{name}`")).with_help(help)
        })
    }

    /// The stable name, as in `--allow`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it finds, in a phrase.
    pub fn summary(&self) -> &'static str {
        self.summary
    }

    /// Whether it asks for padding that LLVM adds and AMD's manuals do not call for.
    pub fn is_cautious(&self) -> bool {
        self.is_cautious
    }

    /// Whether code for a target is checked by it.
    pub fn applies_to(&self, target: &Target) -> bool {
        self.holds_on(Gpu::new(target))
    }

    pub(crate) fn holds_on(&self, gpu: Gpu) -> bool {
        gpu.is(self.on) && (!self.needs_xnack || gpu.xnack == Setting::On)
    }
}
