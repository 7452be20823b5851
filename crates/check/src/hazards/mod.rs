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
use rustc_hash::FxHashSet;

use hazard::{Hazard, Remedy, Test};
use search::{Hit, Search};

use crate::Checker;
use crate::fault::{Fault, Subject};
use crate::gpu::{GFX101, Gpu};
use crate::op::OpId;
use crate::rule::Rule;

const BRANCH_OFFSET: Rule =
    Rule::new("branch-offset-3f", GFX101, "a branch over exactly 63 words, which goes astray");

fn table() -> impl Iterator<Item = &'static Hazard> {
    gcn::HAZARDS.iter().chain(matrix::HAZARDS).chain(rdna::HAZARDS)
}

pub fn rules() -> impl Iterator<Item = &'static Rule> {
    let others = [&BRANCH_OFFSET, &scalar_writes::MASK, &scalar_writes::SGPR];
    table().map(|hazard| &hazard.rule).chain(others)
}

pub fn check(checker: &Checker, faults: &mut Vec<Fault>) {
    check_table(checker, faults);
    scalar_writes::check(checker, faults);
    if checker.runs(&BRANCH_OFFSET) {
        check_branch_offsets(checker, faults);
    }
}

fn check_table(checker: &Checker, faults: &mut Vec<Fault>) {
    let Checker { program, graph, traits, gpu, .. } = checker;
    let can_occur = |hazard: &&Hazard| traits.has(hazard.first) && traits.has(hazard.second);
    let hazards: Vec<_> = table().filter(can_occur).filter(|it| checker.runs(&it.rule)).collect();
    let seconds = hazards.iter().fold(Traits::EMPTY, |all, hazard| all | hazard.second);
    let mut search = Search::new(checker);
    // Where the remedy is no number of nops, one finding for a first instruction is enough.
    let mut reported = FxHashSet::default();
    for &node in &graph.order {
        for id in graph.nodes[node].ops.clone().filter(|&id| program.traits(id).has(seconds)) {
            let op = program.op(id);
            let mut most_nops: Option<(&Hazard, Hit)> = None;
            for &hazard in hazards.iter().filter(|it| op.is(it.second) && (it.concerns)(&op)) {
                let Some(hit) = search.worst(hazard, node, id, op) else { continue };
                if !matches!(hazard.remedy, Remedy::WaitStates | Remedy::VectorNops) {
                    let is_new = reported.insert((hazard.rule.name, hit.first));
                    faults.extend(is_new.then(|| fault(*gpu, hazard, id, hit)));
                } else if most_nops.is_none_or(|(_, most)| hit.missing() > most.missing()) {
                    most_nops = Some((hazard, hit));
                }
            }
            if let Some((hazard, hit)) = most_nops {
                search.nops_before[id] = search.nops_before[id].saturating_add(hit.missing());
                faults.push(fault(*gpu, hazard, id, hit));
            }
        }
    }
}

fn check_branch_offsets(checker: &Checker, faults: &mut Vec<Fault>) {
    let blocks = checker.program.blocks.iter().zip(&checker.graph.is_reached);
    for id in blocks.filter(|(_, is_reached)| **is_reached).map(|(block, _)| block.last()) {
        let op = checker.program.op(id);
        if op.is(Traits::CONTROL) && op.instruction.branch_offset() == Some(4 * 0x3f) {
            let (message, help) = (BRANCH_OFFSET.summary.into(), "insert `s_nop 0` after it");
            faults.push(Fault::new(BRANCH_OFFSET.name, Subject::Op(id), message, help));
        }
    }
}

fn fault(gpu: Gpu, hazard: &Hazard, id: OpId, hit: Hit) -> Fault {
    let Hit { needs, has, .. } = hit;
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
    let help = match hazard.remedy {
        Remedy::WaitStates => insert(&nops(gpu, hit.missing())),
        Remedy::VectorNops if hit.missing() == 1 => insert("`v_nop`"),
        Remedy::VectorNops => insert(&format!("`v_nop` {} times", hit.missing())),
        Remedy::Drain(counters) => drain(gpu, counters),
        Remedy::Advice(advice) => advice.into(),
    };
    Fault::new(hazard.rule.name, Subject::Op(id), format!("{} {lack}", hazard.rule.summary), help)
        .with_note(Subject::Op(hit.first), "the earlier instruction is here")
}

fn insert(what: &str) -> String {
    format!("insert {what} before this instruction")
}

fn nops(gpu: Gpu, wait_states: u8) -> String {
    let longest = gpu.longest_nop();
    let lengths =
        (0..wait_states).step_by(longest.into()).map(|done| longest.min(wait_states - done));
    lengths.map(|length| format!("`s_nop {}`", length - 1)).collect::<Vec<_>>().join(" and ")
}

fn drain(gpu: Gpu, counters: &[&str]) -> String {
    let mnemonic = if gpu.generation >= 12 { "s_wait_alu" } else { "s_waitcnt_depctr" };
    let counts: String = counters.iter().map(|counter| format!(" depctr_{counter}(0)")).collect();
    insert(&format!("`{mnemonic}{counts}`"))
}
