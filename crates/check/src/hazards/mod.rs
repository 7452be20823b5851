//! Finds instructions that are too close together, where the hardware does not wait by itself.
//!
//! Most hazards are rows of a table, in the file of their processors, and `search` applies them.
//! `scalar_writes` and `expert` follow state along the paths instead, and `clauses` and `single`
//! need no path at all. `docs/hazards.md` is the users' view.

mod clauses;
mod expert;
mod forwarding;
mod gcn;
mod gfx10;
mod gfx11;
mod gfx12;
mod hazard;
mod matrix;
mod pair;
mod scalar_writes;
mod scheduling;
mod search;
mod single;
mod spare;
mod wmma;

use std::cmp::Reverse;

use gfxas_analysis::OpId;

use hazard::{Hazard, Unit};
use search::{HazardSet, Hit, Search, Summary};
pub use spare::spare_nops;

use crate::Checker;
use crate::remedy::Remedy;
use crate::rule::{Level, Rule};
use crate::violation::{Subject, Violation};

fn table() -> impl Iterator<Item = &'static Hazard> {
    let cdna = [gcn::HAZARDS, forwarding::HAZARDS, matrix::HAZARDS];
    let rdna = [gfx10::HAZARDS, gfx11::HAZARDS, wmma::HAZARDS, gfx12::HAZARDS];
    cdna.into_iter().chain(rdna).flatten()
}

pub fn rules() -> impl Iterator<Item = &'static Rule> {
    let cdna = [gcn::RULES, forwarding::RULES, matrix::RULES];
    let rdna = [gfx10::RULES, gfx11::RULES, scalar_writes::RULES, wmma::RULES, gfx12::RULES];
    let others = [expert::RULES, clauses::RULES, single::RULES];
    cdna.into_iter().chain(rdna).chain(others).flatten().copied()
}

pub fn check(checker: &Checker, violations: &mut Vec<Violation>) {
    for check in [check_table, scalar_writes::check, expert::check, clauses::check, single::check] {
        check(checker, violations);
    }
}

fn check_table(checker: &Checker, violations: &mut Vec<Violation>) {
    let mut search = Search::new(checker, table().filter(|it| checker.runs(it.rule)));
    let mut hits = Vec::new();
    for &node in &checker.graph.order {
        for id in checker.graph.nodes[node].ops.clone() {
            search.hits(node, id, HazardSet::MAX, &mut hits);
            if !hits.is_empty() {
                count_advised_nops(checker, &mut hits);
                report(id, &mut search.summaries[id], &mut hits, violations);
            }
        }
    }
}

/// The nops that a warning asks for count only against other warnings, so no warning hides an
/// error. A fix inserts them all, so there they count against errors too.
fn count_advised_nops(checker: &Checker, hits: &mut [Hit]) {
    let counts = |hit: &Hit| hit.level() == Level::Warning || checker.options.is_fixing;
    for hit in hits.iter_mut().filter(|hit| hit.remedy.is_none() && counts(hit)) {
        hit.has = hit.has.saturating_add(hit.hazard.unit().of(hit.between.advised));
    }
}

/// Reports the hits of one instruction that the remedies of worse ones do not mend.
fn report(id: OpId, second: &mut Summary, hits: &mut Vec<Hit>, violations: &mut Vec<Violation>) {
    hits.sort_by_key(|hit| Reverse((hit.level(), hit.hazard.unit() == Unit::Valus, hit.missing())));
    let (mut added, mut others) = (pair::Distance::default(), Vec::new());
    for mut hit in hits.drain(..) {
        if let Some(remedy) = hit.remedy.take() {
            second.mended |= hit.bit;
            if !others.contains(&(hit.hazard.rule.name, remedy.clone())) {
                others.push((hit.hazard.rule.name, remedy.clone()));
                violations.push(violation(id, &hit, "needs a workaround", remedy));
            }
            continue;
        }
        let unit = hit.hazard.unit();
        hit.has = hit.has.saturating_add(unit.of(added));
        if let missing @ 1.. = hit.missing() {
            let asked = if hit.level() == Level::Error {
                &mut second.required
            } else {
                &mut second.advised
            };
            (*asked, added) = (asked.plus(unit.nops(missing)), added.plus(unit.nops(missing)));
            violations.push(too_close(id, &hit));
        }
    }
}

fn too_close(id: OpId, hit: &Hit) -> Violation {
    let (Hit { needs, has, .. }, missing) = (hit, hit.missing());
    let plural = if *needs == 1 { "" } else { "s" };
    let (what, remedy) = match hit.hazard.unit() {
        Unit::WaitStates => (format!("wait state{plural}"), Remedy::WaitStates(missing)),
        Unit::Valus => {
            (format!("VALU instruction{plural} between the two"), Remedy::VectorNops(missing))
        }
    };
    violation(id, hit, &format!("needs {needs} {what}, and has {has}"), remedy)
}

fn violation(id: OpId, hit: &Hit, lack: &str, remedy: Remedy) -> Violation {
    let rule = hit.hazard.rule;
    let message = match hit.doubt {
        Some(doubt) => format!("{} {lack}; {doubt}", rule.summary),
        None => format!("{} {lack}", rule.summary),
    };
    Violation::new(rule, Subject::Op(id), message, remedy)
        .with_note(Subject::Op(hit.first), "the earlier instruction is here")
        .error_only_if(hit.doubt.is_none())
}
