//! What a check gives back. The structs also give the JSON, through `serde`.

use std::collections::hash_map::Entry;
use std::fmt;

use gfxas_diag::Diagnostic;
use gfxas_target::Target;
use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};

use crate::baseline::Fingerprint;
use crate::fix::{Edit, Planner};
use crate::locate::Locator;
use crate::violation::Violation;
use crate::{Checker, Level, Rule, gaps};

/// What an allow comment starts with. The names of rules and a `)` follow.
const ALLOW: &str = "gfxas: allow(";

/// One mistake.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The rule that it breaks.
    pub rule: &'static Rule,
    /// Whether it is an error or a warning.
    pub level: Level,
    /// What is wrong and where, with the other instruction in a note and the remedy as help.
    #[serde(flatten)]
    pub diagnostic: Diagnostic,
    /// The kernel or function that it is in.
    pub symbol: Option<String>,
    /// The instruction's address; before linking, its offset in its section.
    pub address: Option<u64>,
    /// The instructions that mend it if they are put before this one. There are none where only
    /// the author can mend it.
    pub insert: Vec<String>,
    /// The changes to a source that mend this finding alone.
    pub edits: Vec<Edit>,
    /// The instruction's position in the [`Checker`]'s program.
    #[doc(hidden)]
    #[serde(skip)]
    pub op: Option<usize>,
}

/// All that came of checking one source or code object. It prints as a one-line summary.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The name of the source or code object.
    pub file: String,
    /// What the code is for.
    #[serde(serialize_with = "target_id")]
    pub target: Target,
    /// The number of kernels.
    pub kernels: usize,
    /// The number of instructions that lie on some path.
    pub instructions: usize,
    /// The findings, in the order of the code.
    pub findings: Vec<Finding>,
    /// The number of findings that comments allow.
    pub allowed: usize,
    /// The number of findings that are left out because the baseline has them too.
    pub in_baseline: usize,
    /// What the assembler warned of, and allow comments that name no rule.
    pub warnings: Vec<Diagnostic>,
    /// The rules that were applied.
    pub rules: Vec<&'static Rule>,
    /// What was not checked, each in a phrase.
    #[serde(rename = "not_checked")]
    pub gaps: Vec<String>,
    #[serde(skip)]
    is_strict: bool,
    /// Of every violation, also of those that are left out.
    #[serde(skip)]
    pub(crate) fingerprints: Vec<Fingerprint>,
}

fn target_id<S: Serializer>(target: &Target, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&target.id())
}

impl Serialize for Rule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

impl Checker<'_> {
    /// Applies the rules.
    pub fn report(&self) -> Report {
        self.report_with(|_, _| ())
    }

    /// Applies the rules, and lets `amend` change each finding.
    pub(crate) fn report_with(&self, amend: impl Fn(&Violation, &mut Finding)) -> Report {
        let (locator, planner) = (Locator::new(self), Planner::new(self));
        let (mut report, violations) = Report::start(self, &locator);
        for violation in one_for_each_line(&locator, violations) {
            let edits = planner.edits_for(&violation);
            amend(
                &violation,
                report.findings.push_mut(Finding { edits, ..locator.finding(&violation) }),
            );
        }
        report
    }
}

impl Report {
    /// The number of findings of a level.
    pub fn count(&self, level: Level) -> usize {
        self.findings.iter().filter(|finding| finding.level == level).count()
    }

    /// Whether any finding is an error or, with [`Options::strict`](crate::Options::strict), whether
    /// there is any finding.
    pub fn fails(&self) -> bool {
        self.findings.iter().any(|finding| self.is_strict || finding.level == Level::Error)
    }

    /// A report with no findings yet, and the violations that no comment or baseline excuses.
    pub(crate) fn start(checker: &Checker, locator: &Locator) -> (Self, Vec<Violation>) {
        let violations = checker.violations();
        let mut report = Self {
            file: checker.name.into(),
            target: checker.image.target,
            kernels: checker.kernels.len(),
            instructions: checker.graph.reached(checker.program).count(),
            findings: Vec::new(),
            allowed: 0,
            in_baseline: 0,
            warnings: checker.warnings.to_vec(),
            rules: Rule::all().filter(|rule| checker.runs(rule)).collect(),
            gaps: gaps::of_input(checker, locator),
            is_strict: checker.options.strict,
            fingerprints: violations.iter().map(|it| Fingerprint::new(checker, it)).collect(),
        };
        let is_old = checker.options.baseline.holds(&report.fingerprints);
        let (mut allowed, mut old, mut new) = (Vec::new(), Vec::new(), Vec::new());
        for (violation, is_old) in violations.into_iter().zip(is_old) {
            let is_allowed =
                allowed_names(locator, &violation).any(|it| violation.rule.answers_to(it));
            let list = if is_allowed {
                &mut allowed
            } else if is_old {
                &mut old
            } else {
                &mut new
            };
            list.push(violation);
        }
        report.warn_of_unknown_rules(locator, allowed.iter().chain(&new));
        report.allowed = one_for_each_line(locator, allowed).count();
        report.in_baseline = one_for_each_line(locator, old).count();
        (report, new)
    }

    fn warn_of_unknown_rules<'v>(
        &mut self,
        locator: &Locator,
        all: impl Iterator<Item = &'v Violation>,
    ) {
        let mut seen = rustc_hash::FxHashSet::default();
        for violation in all {
            let names = allowed_names(locator, violation).filter(|name| seen.insert(name.as_ptr()));
            for unknown in names.filter_map(|name| Rule::named(name).err()) {
                let mut warning = Diagnostic::warning(unknown.message);
                warning.help = unknown.help;
                self.warnings.push(warning.at(locator.location(violation.subject)));
            }
        }
    }
}

/// The rules that comments allow on a violation's line, or on a line that led to it.
fn allowed_names<'a>(
    locator: &Locator<'a>,
    violation: &Violation,
) -> impl Iterator<Item = &'a str> {
    let lists = locator.lines(violation.subject).flat_map(|line| line.split(ALLOW).skip(1));
    lists.flat_map(|list| list.split(')').next().unwrap_or(list).split(',')).map(str::trim)
}

/// A repetition can make one line wrong a thousand times. That is one finding, at the highest level
/// of any round, and its remedy serves every round.
fn one_for_each_line(
    locator: &Locator,
    all: Vec<Violation>,
) -> impl Iterator<Item = Violation> + use<> {
    let (mut places, mut kept) = (FxHashMap::<_, usize>::default(), Vec::<Violation>::new());
    for violation in all {
        match places.entry((violation.rule.name, locator.identity(&violation))) {
            Entry::Vacant(place) => {
                place.insert(kept.len());
                kept.push(violation);
            }
            Entry::Occupied(place) => {
                let first = &mut kept[*place.get()];
                let remedy = first.remedy.or(&violation.remedy);
                if violation.level > first.level {
                    *first = violation;
                }
                first.remedy = remedy.unwrap_or_else(|| first.remedy.clone());
            }
        }
    }
    kept.into_iter()
}

/// A number and a noun, such as "1 kernel" or "no errors".
fn counted(count: usize, noun: &str) -> String {
    match count {
        0 => format!("no {noun}s"),
        1 => format!("1 {noun}"),
        _ => format!("{count} {noun}s"),
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.findings.is_empty() {
            f.write_str("no findings")?;
        } else {
            let [errors, warnings] = [Level::Error, Level::Warning]
                .map(|level| counted(self.count(level), &level.to_string()));
            write!(f, "{errors} and {warnings}")?;
        }
        for (count, why) in [(self.allowed, "allowed"), (self.in_baseline, "in the baseline")] {
            if count > 0 {
                write!(f, " ({count} {why})")?;
            }
        }
        write!(
            f,
            " in {} ({}), by {} for {}",
            counted(self.instructions, "instruction"),
            counted(self.kernels, "kernel"),
            counted(self.rules.len(), "rule"),
            self.target.id()
        )
    }
}
