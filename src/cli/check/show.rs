//! Findings on the terminal: errors first, floods cut short, and a summary last.

use gfxas::check::{Finding, Level, Report, Rule};
use gfxas::{Diagnostic, printable};

use super::super::report::{self, Outcome};
use super::super::table::Align::Left;
use super::super::table::{print, print_table};

/// A rule with more findings than this is a flood, and only its first few are shown.
const FLOOD: usize = 10;
const SHOWN_OF_A_FLOOD: usize = 3;

/// Prints the findings of all reports. Unless `is_all`, a flood of one rule is cut short.
pub fn findings(reports: &[&Report], is_all: bool) {
    reports.iter().for_each(|report| report::show(&report.warnings));
    for level in [Level::Error, Level::Warning] {
        let all = reports.iter().flat_map(|report| &report.findings);
        let found: Vec<_> = all.filter(|finding| finding.level == level).collect();
        let floods = if is_all { Vec::new() } else { floods(&found) };
        let is_in_flood = |finding: &Finding| floods.iter().any(|it| is_like(it[0], finding));
        report::show(&diagnostics(found.iter().copied().filter(|it| !is_in_flood(it))));
        for flood in &floods {
            report::show(&diagnostics(flood[..SHOWN_OF_A_FLOOD].iter().copied()));
            let (count, rule) = (flood.len(), flood[0].rule.name());
            report::say(&format!(
                "... {count} {level}s of {rule} in all; `--all` shows every one\n"
            ));
        }
    }
}

fn is_like(a: &Finding, b: &Finding) -> bool {
    a.rule.name() == b.rule.name()
}

/// The findings of each rule that has too many, the largest group last.
fn floods<'a>(found: &[&'a Finding]) -> Vec<Vec<&'a Finding>> {
    let mut sorted = found.to_vec();
    sorted.sort_by_key(|finding| finding.rule.name());
    let groups = sorted.chunk_by(|a, b| is_like(a, b)).filter(|group| group.len() > FLOOD);
    let mut floods: Vec<_> = groups.map(<[_]>::to_vec).collect();
    floods.sort_by_key(Vec::len);
    floods
}

fn diagnostics<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<Diagnostic> {
    findings.map(|finding| finding.diagnostic.clone()).collect()
}

/// Prints what was not checked, and then one line for each report.
pub fn summary(reports: &[&Report]) {
    let mut seen = std::collections::HashSet::new();
    gaps(reports.iter().flat_map(|report| &report.gaps).filter(|gap| seen.insert(*gap)));
    let line = |report: &&Report| format!("{}: {report}\n", printable(&report.file));
    report::say(&reports.iter().map(line).collect::<String>());
}

fn gaps<'a>(gaps: impl Iterator<Item = &'a String>) {
    report::say(&gaps.map(|gap| format!("not checked: {}\n", printable(gap))).collect::<String>());
}

pub fn rules(target: Option<gfxas::Target>) -> Outcome {
    let rules = Rule::all().filter(|rule| target.is_none_or(|target| rule.applies_to(&target)));
    let row = |rule: &Rule| [rule.name().into(), rule.level().to_string(), rule.summary().into()];
    let rows: Vec<_> = rules.map(row).collect();
    print_table([("rule", Left), ("level", Left), ("finds", Left)], &rows)?;
    gaps(target.map(|it| gfxas::check::gaps(&it)).unwrap_or_default().iter());
    Ok(())
}

pub fn explanation(rule: &Rule) -> Outcome {
    let (name, level, summary) = (rule.name(), rule.level(), rule.summary());
    print(&format!("{name} ({level}) finds {summary}.\n\n{}", rule.explanation()))
}
