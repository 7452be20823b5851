//! The rules, by name.

use std::fmt;

use gfxas_diag::{Diagnostic, nearest};
use gfxas_target::{Setting, Target};

use crate::gpu::{Families, Gpu};
use crate::{half_loads, hazards, order, resources, undecoded, unset, waits};

/// How sure it is that a finding is a mistake.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Level {
    /// Padding that only LLVM asks for, or something that the author may intend.
    Warning,
    /// Something that AMD's manuals or a confirmed erratum call wrong.
    Error,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Error { "error" } else { "warning" })
    }
}

/// Declares a type for each rule, with the rule as its `RULE`, and lists the rules in `RULES`.
///
/// The doc comment is the rule's explanation, which users read too: what it finds, why that is
/// wrong, and the evidence. It may end in an example that starts with ```` ```asm PROCESSOR ````,
/// and a test checks that the rule reports it. Methods of [`Rule`] may follow the summary.
macro_rules! declare_rules {
    ($(
        $(#[doc = $doc:literal])+
        $type:ident($name:literal, $level:ident, $on:expr, $summary:literal $(,)?)
        $(.$method:ident($($argument:expr)?))*;
    )+) => {
        $(
            $(#[doc = $doc])+
            pub enum $type {}

            impl $type {
                pub const RULE: &'static $crate::Rule = &$crate::Rule {
                    name: $name,
                    level: $crate::Level::$level,
                    on: $on,
                    summary: $summary,
                    explanation: concat!($($doc, "\n"),+),
                    needs_xnack: false,
                    is_cautious: false,
                    part_of: None,
                }$(.$method($($argument)?))*;
            }
        )+
        pub const RULES: &[&$crate::Rule] = &[$($type::RULE),+];
    };
}
pub(crate) use declare_rules;

/// One kind of finding.
#[derive(Debug)]
pub struct Rule {
    pub(crate) name: &'static str,
    pub(crate) level: Level,
    pub(crate) on: Families,
    pub(crate) summary: &'static str,
    /// The lines of a doc comment, each with its leading space.
    pub(crate) explanation: &'static str,
    pub(crate) needs_xnack: bool,
    pub(crate) is_cautious: bool,
    /// The name of a wider rule. Allowing that one allows this one too.
    pub(crate) part_of: Option<&'static str>,
}

impl Rule {
    /// Marks a rule that asks for padding which only LLVM adds.
    pub(crate) const fn cautious(self) -> Self {
        Self { is_cautious: true, level: Level::Warning, ..self }
    }

    pub(crate) const fn with_xnack(self) -> Self {
        Self { needs_xnack: true, ..self }
    }

    pub(crate) const fn part_of(self, wider: &'static str) -> Self {
        Self { part_of: Some(wider), ..self }
    }

    /// Every rule: waits and order, then hazards, then registers and resources.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        let listed = |rules: &'static [&'static Self]| rules.iter().copied();
        let first = [waits::RULES, order::lds::RULES, order::refill::RULES, order::barriers::RULES];
        let last = [
            half_loads::RULES,
            unset::RULES,
            resources::code::RULES,
            resources::last_vgpr::RULES,
            resources::launch::RULES,
            resources::metadata::RULES,
            undecoded::RULES,
        ];
        let [first, last] =
            [first.to_vec(), last.to_vec()].map(|it| it.into_iter().flat_map(listed));
        first.chain(hazards::rules()).chain(last)
    }

    /// The rule with this name.
    pub fn named(name: &str) -> Result<&'static Self, Diagnostic> {
        Self::all().find(|rule| rule.name == name).ok_or_else(|| {
            let error = Diagnostic::error(format!("no rule is called `{name}`"));
            match nearest(name, Self::all().map(Self::name)) {
                Some(near) => error.with_help(format!("did you mean `{near}`?")),
                None => error,
            }
        })
    }

    /// The stable name, such as `read-before-wait`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The level of its findings. Some rules of errors give a warning where they cannot be sure.
    pub fn level(&self) -> Level {
        self.level
    }

    /// What it finds, in a phrase.
    pub fn summary(&self) -> &'static str {
        self.summary
    }

    /// What it finds and why that matters, in Markdown.
    pub fn explanation(&self) -> String {
        let lines = self.explanation.split_inclusive('\n');
        lines.map(|line| line.strip_prefix(' ').unwrap_or(line)).collect()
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

    /// Whether allowing the rule with this name allows this one.
    pub(crate) fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.part_of == Some(name)
    }
}
