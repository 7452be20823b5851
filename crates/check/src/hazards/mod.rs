//! Finds instructions that are too close together, where the hardware does not wait by itself.
//!
//! `gcn`, `matrix` and `rdna` are tables of such hazards, and `search` applies them.

mod gcn;
mod hazard;
mod matrix;
mod rdna;
mod scalar_writes;
mod search;

use gfxas_isa::Traits;

use hazard::{Hazard, Remedy, Test};
use search::{Hit, Search};

use crate::Checker;
use crate::alu_wait::{AluCounter, AluWait};
use crate::gpu::GFX101;
use crate::remedy;
use crate::rule::Rule;
use crate::violation::{Subject, Violation};

const BRANCH_OFFSET: Rule =
    Rule::new("branch-offset-3f", GFX101, "a branch over exactly 63 words, which goes astray");

fn table() -> impl Iterator<Item = &'static Hazard> {
    gcn::HAZARDS.iter().chain(matrix::HAZARDS).chain(rdna::HAZARDS)
}

pub fn rules() -> impl Iterator<Item = &'static Rule> {
    let others =
        [&BRANCH_OFFSET, &scalar_writes::MASK, &scalar_writes::VALU_MASK, &scalar_writes::SGPR];
    table().map(|hazard| &hazard.rule).chain(others)
}

pub fn check(checker: &Checker, violations: &mut Vec<Violation>) {
    let can_occur = |it: &&Hazard| checker.traits.has(it.first) && checker.traits.has(it.second);
    let hazards = table().filter(can_occur).filter(|it| checker.runs(&it.rule));
    let (cautious, firm): (Vec<_>, Vec<_>) = hazards.partition(|it| it.rule.is_cautious);
    let mut search = Search::new(checker);
    for hazards in [firm, cautious] {
        violations.extend(search.all(&hazards).into_iter().map(violation));
    }
    scalar_writes::check(checker, violations);
    if checker.runs(&BRANCH_OFFSET) {
        check_branch_offsets(checker, violations);
    }
}

fn check_branch_offsets(checker: &Checker, violations: &mut Vec<Violation>) {
    let blocks = checker.program.blocks.iter().zip(&checker.graph.is_reached);
    for id in blocks.filter(|(_, is_reached)| **is_reached).map(|(block, _)| block.last()) {
        let op = checker.program.op(id);
        if op.is(Traits::CONTROL) && op.instruction.branch_offset() == Some(4 * 0x3f) {
            let (message, help) = (BRANCH_OFFSET.summary.into(), "insert `s_nop 0` after it");
            violations.push(Violation::new(&BRANCH_OFFSET, Subject::Op(id), message, help));
        }
    }
}

fn violation(hit: Hit) -> Violation {
    let Hit { hazard, first, second, needs, has } = hit;
    let plural = if needs == 1 { "" } else { "s" };
    let lack = match (hazard.test, hazard.remedy) {
        (Test::Spacing { .. }, Remedy::WaitStates) => {
            format!("needs {needs} wait state{plural}, and has {has}")
        }
        (_, Remedy::VectorNops) => {
            format!("needs {needs} VALU instruction{plural} between the two, and has {has}")
        }
        _ => "needs a workaround".into(),
    };
    let remedy = match hazard.remedy {
        Remedy::WaitStates => remedy::Remedy::WaitStates(hit.missing()),
        Remedy::VectorNops => remedy::Remedy::VectorNops(hit.missing()),
        Remedy::Drain(counters) => drain(counters),
        Remedy::Advice(advice) => advice.into(),
    };
    Violation::new(
        &hazard.rule,
        Subject::Op(second),
        format!("{} {lack}", hazard.rule.summary),
        remedy,
    )
    .with_note(Subject::Op(first), "the earlier instruction is here")
}

fn drain(counters: &[&str]) -> remedy::Remedy {
    let named = |name: &&str| match *name {
        "sa_sdst" => AluCounter::SaSdst,
        "va_vdst" => AluCounter::VaVdst,
        "va_sdst" => AluCounter::VaSdst,
        "va_vcc" => AluCounter::VaVcc,
        _ => AluCounter::VmVsrc,
    };
    let wait = counters.iter().map(named).fold(AluWait::NONE, |wait, it| wait.until(it, 0));
    remedy::Remedy::AluWait(wait)
}
