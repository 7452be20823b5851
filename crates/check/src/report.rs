//! What a check gives back.

use std::fmt;

use gfxas_diag::Diagnostic;
use gfxas_target::Target;
use rustc_hash::FxHashSet;

use crate::locate::Locator;
use crate::violation::{Subject, Violation};
use crate::{Checker, Level, Rule, gaps};

/// What an allow comment starts with. The names of rules and a `)` follow.
const ALLOW: &str = "gfxas: allow(";

/// One mistake.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Finding {
    /// The rule that it breaks.
    pub rule: &'static Rule,
    /// Whether it is an error or a warning.
    pub level: Level,
    /// What is wrong and where, with the other instruction in a note and the remedy as help.
    pub diagnostic: Diagnostic,
    /// The kernel or function that it is in.
    pub symbol: Option<String>,
    /// The instruction's address; before linking, its offset in its section.
    pub address: Option<u64>,
}

/// All that came of checking one source or code object. It prints as a one-line summary.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Report {
    /// What the code is for.
    pub target: Target,
    /// The findings, in the order of the code.
    pub findings: Vec<Finding>,
    /// The number of findings that comments allow.
    pub allowed: usize,
    /// What the assembler warned of, and allow comments that name no rule.
    pub warnings: Vec<Diagnostic>,
    /// The number of kernels.
    pub kernels: usize,
    /// The number of instructions that lie on some path.
    pub instructions: usize,
    /// The rules that were applied.
    pub rules: Vec<&'static Rule>,
    /// What was not checked, each in a phrase.
    pub gaps: Vec<String>,
}

impl Report {
    pub(crate) fn new(checker: &Checker, mut violations: Vec<Violation>) -> Self {
        let blocks = checker.program.blocks.iter().zip(&checker.graph.is_reached);
        let mut report = Self {
            target: checker.image.target,
            findings: Vec::new(),
            allowed: 0,
            warnings: Vec::new(),
            kernels: checker.kernels.len(),
            instructions: blocks.filter(|it| *it.1).map(|(block, _)| block.ops.len()).sum(),
            rules: Rule::all().filter(|rule| checker.runs(rule)).collect(),
            gaps: Vec::new(),
        };
        let locator = Locator::new(checker);
        report.gaps = gaps::of_input(checker, &locator);
        violations
            .sort_by_key(|fault| if let Subject::Op(id) = fault.subject { Some(id) } else { None });
        // A repetition can make one line wrong a thousand times.
        let mut places = FxHashSet::default();
        for fault in violations {
            let rule = fault.rule;
            if !checker.runs(rule) || !places.insert((rule.name, locator.identity(&fault))) {
                continue;
            }
            if report.is_allowed(&locator, &fault) {
                report.allowed += 1;
            } else {
                report.findings.push(locator.finding(fault));
            }
        }
        report
    }

    /// Whether a comment on the fault's line, or on a line that led to it, allows it.
    fn is_allowed(&mut self, locator: &Locator, fault: &Violation) -> bool {
        let lists = locator.lines(fault.subject).flat_map(|line| line.split(ALLOW).skip(1));
        let names = lists.flat_map(|list| list.split(')').next().unwrap_or(list).split(','));
        let mut is_allowed = false;
        for name in names.map(str::trim) {
            is_allowed |= fault.rule.answers_to(name);
            if let Err(unknown) = Rule::named(name) {
                let mut warning = Diagnostic::warning(unknown.message);
                warning.help = unknown.help;
                self.warnings.push(warning.at(locator.location(fault.subject)));
            }
        }
        is_allowed
    }
}

/// A number and a noun, such as "1 kernel" or "no findings".
fn counted(count: usize, noun: &str) -> String {
    match count {
        0 => format!("no {noun}s"),
        1 => format!("1 {noun}"),
        _ => format!("{count} {noun}s"),
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&counted(self.findings.len(), "finding"))?;
        if self.allowed > 0 {
            write!(f, " ({} allowed)", self.allowed)?;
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
