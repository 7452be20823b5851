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
use crate::fault::{Fault, Subject};
use crate::gpu::{GFX101, Gpu};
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

/// Also says what it left unreported, where the code seems to skip LLVM's padding on purpose.
pub fn check(checker: &Checker, faults: &mut Vec<Fault>) -> Option<String> {
    let can_occur = |it: &&Hazard| checker.traits.has(it.first) && checker.traits.has(it.second);
    let hazards = table().filter(can_occur).filter(|it| checker.runs(&it.rule));
    let (cautious, firm): (Vec<_>, Vec<_>) = hazards.partition(|it| it.rule.is_cautious);
    let mut search = Search::new(checker);
    let mut hits = search.all(&firm);
    let unpadded = search.all(&cautious);
    let is_habit =
        !checker.options.strict && unpadded.len() > 1 && unpadded.len() > search.padded(&cautious);
    if !is_habit {
        hits.extend(&unpadded);
    }
    faults.extend(hits.iter().map(|hit| fault(checker.gpu, hit)));
    scalar_writes::check(checker, faults);
    if checker.runs(&BRANCH_OFFSET) {
        check_branch_offsets(checker, faults);
    }
    is_habit.then(|| {
        let places = unpadded.len();
        format!("padding that only LLVM asks for, since {} leaves it out in {places} places; `--strict` shows them", checker.name)
    })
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

fn fault(gpu: Gpu, hit: &Hit) -> Fault {
    let Hit { hazard, first, second, needs, has } = *hit;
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
    let Rule { name, summary, is_cautious, .. } = hazard.rule;
    let help =
        if is_cautious { help + ", as LLVM does; AMD's manual does not ask for it" } else { help };
    Fault::new(name, Subject::Op(second), format!("{summary} {lack}"), help)
        .with_note(Subject::Op(first), "the earlier instruction is here")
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
