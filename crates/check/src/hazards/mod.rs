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
    let others =
        [&BRANCH_OFFSET, &scalar_writes::MASK, &scalar_writes::VALU_MASK, &scalar_writes::SGPR];
    table().map(|hazard| &hazard.rule).chain(others)
}

/// How code treats the padding that only LLVM asks for.
struct Padding {
    present: usize,
    absent: Vec<Fault>,
}

impl Padding {
    /// One omission, or a few among many paddings, is a slip. More are the author's choice.
    fn is_left_out_on_purpose(&self) -> bool {
        const PADDINGS_FOR_A_SLIP: usize = 8;
        self.absent.len() > 1 && self.present < PADDINGS_FOR_A_SLIP * self.absent.len()
    }
}

/// Also says what it left unreported, where the code seems to skip LLVM's padding on purpose.
pub fn check(checker: &Checker, faults: &mut Vec<Fault>) -> Option<String> {
    let can_occur = |it: &&Hazard| checker.traits.has(it.first) && checker.traits.has(it.second);
    let hazards = table().filter(can_occur).filter(|it| checker.runs(&it.rule));
    let (cautious, firm): (Vec<_>, Vec<_>) = hazards.partition(|it| it.rule.is_cautious);
    let (mut search, describe) = (Search::new(checker), |hit| fault(checker.gpu, hit));
    faults.extend(search.all(&firm).into_iter().map(describe));
    let absent: Vec<_> = search.all(&cautious).into_iter().map(describe).collect();
    let present = if absent.len() > 1 { search.padded(&cautious) } else { 0 };
    let mut padding = Padding { present, absent };
    scalar_writes::check(checker, faults, &mut padding);
    if checker.runs(&BRANCH_OFFSET) {
        check_branch_offsets(checker, faults);
    }
    if !checker.options.strict && padding.is_left_out_on_purpose() {
        let (name, places) = (checker.name, padding.absent.len());
        return Some(format!(
            "padding that only LLVM asks for, since {name} leaves it out in {places} places; `--strict` shows them"
        ));
    }
    for mut fault in padding.absent {
        fault.help += ", as LLVM does; AMD's manual does not ask for it";
        faults.push(fault);
    }
    None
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

fn fault(gpu: Gpu, hit: Hit) -> Fault {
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
    let help = match hazard.remedy {
        Remedy::WaitStates => insert(&nops(gpu, hit.missing())),
        Remedy::VectorNops if hit.missing() == 1 => insert("`v_nop`"),
        Remedy::VectorNops => insert(&format!("`v_nop` {} times", hit.missing())),
        Remedy::Drain(counters) => drain(gpu, counters),
        Remedy::Advice(advice) => advice.into(),
    };
    let Rule { name, summary, .. } = hazard.rule;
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
