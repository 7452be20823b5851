//! The hazard rules, against what llc answered for the same instructions.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use gfxas_check::{Finding, Options, Rule};

use crate::support::*;

/// One run of instructions, on one processor, as llc left it.
pub struct Record {
    rule: &'static str,
    pub mode: &'static str,
    marked: &'static str,
}

fn parse(text: &'static str) -> Vec<Record> {
    let (mut records, mut rule) = (Vec::new(), "");
    for line in text.lines() {
        match line.split_once(" @ ") {
            Some((marked, modes)) => {
                records.extend(modes.split(' ').map(|mode| Record { rule, mode, marked }))
            }
            None => rule = line.trim_matches(['[', ']']),
        }
    }
    records
}

/// The answers of llc 23 and, where it gave the same, of llc 22.
pub static RECORDS: LazyLock<Vec<Record>> = LazyLock::new(|| {
    let mut records = parse(include_str!("../llc/padded-23.txt"));
    let newer: BTreeSet<_> = records.iter().map(|it| (it.mode, it.bare())).collect();
    let older = parse(include_str!("../llc/padded-22.txt"));
    records.extend(older.into_iter().filter(|it| !newer.contains(&(it.mode, it.bare()))));
    records
});

/// Leaves out the rules that no case is about: those of waits, and those that only AMD's manuals give.
static ONLY_RECORDED: LazyLock<Options> = LazyLock::new(|| {
    let mut options = Options::default();
    let is_recorded = |rule: &Rule| RECORDS.iter().any(|it| it.rule == rule.name());
    options.allowed = Rule::all().filter(|rule| !is_recorded(rule)).collect();
    options
});

impl Record {
    fn without(&self, mark: char) -> String {
        let kept = self.marked.split(" | ").filter(|line| !line.starts_with(mark));
        kept.map(|line| line.trim_start_matches(['+', '-'])).collect::<Vec<_>>().join(" | ")
    }

    fn bare(&self) -> String {
        self.without('+')
    }

    pub fn padded(&self) -> String {
        self.without('-')
    }

    fn is_padded(&self) -> bool {
        self.marked.split(" | ").any(|line| line.starts_with('+'))
    }

    fn hazards(&self, text: &str) -> Vec<Finding> {
        match self.mode.strip_suffix("/expert") {
            Some(mode) => check_with(mode, &format!("{EXPERT} | {text}"), &ONLY_RECORDED),
            None => check_with(self.mode, text, &ONLY_RECORDED),
        }
        .findings
    }

    fn is_clean_when_padded(&self) -> bool {
        self.hazards(&self.padded()).is_empty()
    }

    fn is_found_if_padded(&self) -> bool {
        !self.is_padded() || !self.hazards(&self.bare()).is_empty()
    }

    fn takes_as_many_nops(&self) -> bool {
        let findings = self.hazards(&self.bare());
        if findings.is_empty() || findings.iter().any(|finding| remedy(finding).is_empty()) {
            return true;
        }
        let mended = match self.mode.ends_with("/expert") {
            true => mended(&format!("{EXPERT} | {}", self.bare()), &findings),
            false => mended(&self.bare(), &findings),
        };
        self.hazards(&mended).is_empty() && nops(&mended) == nops(&self.padded())
    }
}

pub const EXPERT: &str = "s_setreg_imm32_b32 hwreg(26, 0, 2), 2";

/// The wait states that the nops in a text give.
fn nops(text: &str) -> u32 {
    let states = |line: &str| match line.strip_prefix("s_nop ") {
        Some(count) => count.parse::<u32>().unwrap() + 1,
        None => u32::from(line == "v_nop"),
    };
    text.split(" | ").map(states).sum()
}

fn failing(records: &[Record], holds: impl Fn(&Record) -> bool) -> Vec<String> {
    let wrong = records.iter().filter(|record| !holds(record));
    wrong.map(|it| format!("[{}] {}: {}", it.rule, it.mode, it.marked)).collect()
}

#[track_caller]
fn assert_all(holds: impl Fn(&Record) -> bool) {
    let wrong = failing(&RECORDS, holds);
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn what_llc_leaves_is_clean() {
    assert_all(Record::is_clean_when_padded);
}

#[test]
fn what_llc_pads_is_found() {
    assert_all(Record::is_found_if_padded);
}

#[test]
fn remedies_mend_with_as_many_nops_as_llcs() {
    assert_all(Record::takes_as_many_nops);
}

#[test]
fn each_rule_fires_and_keeps_quiet_on_each_of_its_processors() {
    let processors = RECORDS.iter().filter_map(|record| record.mode.split('/').next());
    let processors: BTreeSet<_> = processors.collect();
    let mut lacking = Vec::new();
    for rule in Rule::all().filter(|rule| RECORDS.iter().any(|it| it.rule == rule.name())) {
        for processor in processors.iter().filter(|it| rule.applies_to(&target(it))) {
            let own = || {
                RECORDS.iter().filter(|it| it.rule == rule.name() && it.mode.starts_with(processor))
            };
            let fires = |it: &Record| {
                it.hazards(&it.bare()).iter().any(|found| found.rule.name() == rule.name())
            };
            let is_tested =
                own().any(|it| it.is_padded() && fires(it)) && own().any(|it| !it.is_padded());
            // Expert scheduling is recorded on one processor of each generation, and llc leaves
            // `v_permlane` alone on gfx10.3.
            let is_exempt = own().next().is_none()
                && (rule.name().starts_with("expert") || rule.name() == "cmpx-permlane");
            if !is_tested && !is_exempt {
                lacking.push(format!("{} on {processor}", rule.name()));
            }
        }
    }
    assert!(lacking.is_empty(), "\n{}", lacking.join("\n"));
}

/// Prints the runs that differ. `docs/hazards.md` lists the kinds that differ on purpose.
#[test]
#[ignore = "needs `cargo xtask record-hazards --generated COUNT`"]
fn generated_runs_agree_with_llc() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/generated-hazards.txt");
    let records = parse(std::fs::read_to_string(path).unwrap().leak());
    let wrong = failing(&records, |it| {
        it.is_clean_when_padded() && it.is_found_if_padded() && it.takes_as_many_nops()
    });
    println!("{}\n{} of {} runs differ", wrong.join("\n"), wrong.len(), records.len());
    assert!(100 * wrong.len() < records.len());
}
