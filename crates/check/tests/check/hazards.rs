//! The hazard rules, against what llc answered for the same instructions.

use std::collections::BTreeSet;

use gfxas_check::{Finding, Options, Rule};

use crate::support::*;

/// One run of instructions, on one processor, as llc left it.
struct Record {
    rule: &'static str,
    mode: &'static str,
    marked: &'static str,
}

fn records() -> Vec<Record> {
    let (mut records, mut rule) = (Vec::new(), "");
    for line in include_str!("../llc/padded.txt").lines() {
        match line.split_once(" @ ") {
            Some((marked, modes)) => {
                records.extend(modes.split(' ').map(|mode| Record { rule, mode, marked }))
            }
            None => rule = line.trim_matches(['[', ']']),
        }
    }
    records
}

impl Record {
    fn without(&self, mark: char) -> String {
        let kept = self.marked.split(" | ").filter(|line| !line.starts_with(mark));
        kept.map(|line| line.trim_start_matches(['+', '-'])).collect::<Vec<_>>().join(" | ")
    }

    fn bare(&self) -> String {
        self.without('+')
    }

    fn padded(&self) -> String {
        self.without('-')
    }

    fn is_padded(&self) -> bool {
        self.marked.split(" | ").any(|line| line.starts_with('+'))
    }

    /// The runs leave their loads unawaited, so only hazards count.
    fn hazards(&self, text: &str) -> Vec<Finding> {
        let mut options = Options::default();
        options.strict = true;
        options.allowed = Rule::all().filter(|rule| rule.name().ends_with("before-wait")).collect();
        check_with(self.mode, text, &options).findings
    }
}

/// The wait states that the nops in a text give.
fn nops(text: &str) -> u32 {
    let states = |line: &str| match line.strip_prefix("s_nop ") {
        Some(count) => count.parse::<u32>().unwrap() + 1,
        None => u32::from(line == "v_nop"),
    };
    text.split(" | ").map(states).sum()
}

#[track_caller]
fn assert_all(holds: impl Fn(&Record) -> bool) {
    let wrong = records().into_iter().filter(|record| !holds(record));
    let wrong: Vec<_> =
        wrong.map(|it| format!("[{}] {}: {}", it.rule, it.mode, it.marked)).collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn what_llc_leaves_is_clean() {
    assert_all(|record| record.hazards(&record.padded()).is_empty());
}

#[test]
fn what_llc_pads_is_found() {
    assert_all(|record| !record.is_padded() || !record.hazards(&record.bare()).is_empty());
}

#[test]
fn remedies_mend_with_as_many_nops_as_llcs() {
    assert_all(|record| {
        let findings = record.hazards(&record.bare());
        if findings.is_empty() || findings.iter().any(|finding| remedy(finding).is_empty()) {
            return true;
        }
        let mended = mended(&record.bare(), &findings);
        record.hazards(&mended).is_empty() && nops(&mended) == nops(&record.padded())
    });
}

#[test]
fn each_rule_fires_and_keeps_quiet_on_each_of_its_processors() {
    let records = records();
    let modes: BTreeSet<_> = records.iter().map(|record| record.mode).collect();
    let mut lacking = Vec::new();
    for rule in Rule::all().filter(|rule| records.iter().any(|it| it.rule == rule.name())) {
        for processor in
            modes.iter().filter(|mode| !mode.ends_with("/64") && rule.applies_to(&target(mode)))
        {
            let own = || {
                records.iter().filter(|it| it.rule == rule.name() && it.mode.starts_with(processor))
            };
            let fires = |it: &Record| {
                it.hazards(&it.bare()).iter().any(|found| found.rule.name() == rule.name())
            };
            let is_tested =
                own().any(|it| it.is_padded() && fires(it)) && own().any(|it| !it.is_padded());
            if !is_tested {
                lacking.push(format!("{} on {processor}", rule.name()));
            }
        }
    }
    assert!(lacking.is_empty(), "\n{}", lacking.join("\n"));
}
