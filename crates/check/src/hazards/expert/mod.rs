//! The waits that expert scheduling leaves to the code.
//!
//! From gfx12, a wave can turn off the hardware's checks between the VALU and memory instructions
//! by writing `HW_REG_WAVE_SCHED_MODE`. Two counters then order them: `va_vdst` counts the VALU
//! instructions that have not ended, and `vm_vsrc` the memory instructions that have not read their
//! VGPRs. Instructions end in order only within one pipe. So a wait for a count of N covers an
//! instruction once N others have followed it in its own pipe.

mod pending;

use std::borrow::Cow;
use std::collections::BTreeMap;

use gfxas_analysis::{Analysis, Edge, Op, OpId};
use gfxas_isa::Traits as T;

use pending::{Clash, Need, Pending, Pipe, SPACED, State};

use super::pair::Footprint;
use super::scheduling;
use crate::Checker;
use crate::alu_wait::{AluCounter, AluWait};
use crate::gpu::{GFX120, GFX125};
use crate::remedy::Remedy;
use crate::rule::declare_rules;
use crate::violation::{Subject, Violation};
use crate::waits::ANY_WAIT;

declare_rules! {
    /// In expert scheduling mode, a memory instruction does not wait for the VALU to write its
    /// address or data, nor to finish with a register that it loads. AMD's manuals do not describe
    /// the mode, but both mistakes have been seen to give wrong results, and llc waits for
    /// `va_vdst`.
    ///
    /// Hand-written code often relies on distance instead. How much is enough is not published, so
    /// the finding is a warning once 8 instructions stand between the two. It is also a warning
    /// where a load overwrites the register, since its data arrives much later, and where a wait
    /// for `va_vdst` is enough only if WMMAs and instructions on doubles end in order with the rest.
    ///
    /// ```asm gfx1201
    /// s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2
    /// v_lshlrev_b32 v0, 2, v0
    /// global_load_b32 v1, v0, s[0:1]
    /// ```
    ExpertValuMemory("expert-valu-memory", Error, GFX120.to(GFX125), "a memory instruction's use of a VGPR that the VALU is still using, under expert scheduling");

    /// In expert scheduling mode, nothing waits until a memory instruction has read its address and
    /// data. Overwriting them early has been seen to give wrong results, and llc waits for
    /// `vm_vsrc`. A wait for the access itself serves too.
    ///
    /// The finding is a warning once 8 instructions stand between the two, and where a load does
    /// the overwriting, since its data arrives much later. It is also a warning after
    /// `s_wait_xcnt`, which a bug report against AMD's own checker holds to be enough.
    ///
    /// ```asm gfx1250
    /// s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2
    /// ds_store_b32 v0, v1
    /// v_mov_b32 v1, 0
    /// ```
    ExpertSourceOverwrite("expert-source-overwrite", Error, GFX120.to(GFX125), "a write to a VGPR that a memory instruction has yet to read, under expert scheduling");

    /// An access that a wait has seen end has read its registers too. llc still waits for `vm_vsrc`
    /// before they are overwritten, unless that wait stands directly before the write.
    ///
    /// ```asm gfx1250
    /// s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2
    /// ds_store_b32 v0, v1
    /// s_wait_dscnt 0
    /// s_mov_b32 s0, 0
    /// v_mov_b32 v1, 0
    /// ```
    ExpertEndedAccess("expert-ended-access", Warning, GFX120.to(GFX125), "a write to a source of a memory instruction that has ended, under expert scheduling")
        .cautious().part_of("expert-source-overwrite");
}

/// The most instructions that are tracked where paths join, which keeps the check linear.
const MOST_PENDING: usize = 256;

struct Tracker<'a> {
    checker: &'a Checker<'a>,
    least_need: Need,
}

impl Tracker<'_> {
    /// For each of the two counters, the wait that an instruction lacks.
    fn clashes(&self, state: &State, op: &Op) -> [Option<Clash>; 2] {
        let mut clashes = [None::<Clash>; 2];
        let Some(pipe) = Pipe::of(op).filter(|_| !state.pending.is_empty()) else { return clashes };
        let footprint = Footprint::of(op);
        for pending in state.pending.iter().filter(|it| it.footprint.may_clash(footprint)) {
            let counter = pending.pipe.counter();
            if [counter, pipe.counter()].contains(&AluCounter::VmVsrc)
                && let Some(need) = pending.need(&self.checker.program.op(pending.id), op)
                && need >= self.least_need
            {
                let new = Clash { first: pending.id, counter, count: pending.followers(), need };
                let known = &mut clashes[usize::from(counter == AluCounter::VmVsrc)];
                *known = Some(known.map_or(new, |known| known.and(new)));
            }
        }
        clashes
    }
}

impl Analysis for Tracker<'_> {
    type Facts = State;

    fn step(&self, state: &mut State, id: OpId) {
        let (gpu, op) = (self.checker.gpu, self.checker.program.op(id));
        state.mode = scheduling::after(&op, state.mode) & scheduling::EXPERT;
        if state.mode == 0 {
            return state.pending.clear();
        }
        self.clashes(state, &op).iter().flatten().for_each(|clash| state.mend(clash));
        let length = gpu.wait_states(&op);
        for Pending { age, .. } in &mut state.pending {
            age.wait_states = (age.wait_states + length).min(SPACED);
        }
        match Pipe::of(&op) {
            Some(pipe) => state.issue(gpu, id, &op, pipe),
            None if op.is(ANY_WAIT.with(T::WAITS_ALU)) => state.wait(gpu, &op),
            None => {}
        }
        // llc adds these after it has placed its waits.
        let is_filler =
            op.is(T::WAITS_ALU | T::DELAYS | T::SETS_HIGH_BITS | T::STARTS_CLAUSE | T::VECTOR_NOP);
        state.has_just_waited = op.is(ANY_WAIT) || state.has_just_waited && is_filler;
    }

    fn merge(state: &mut State, other: &State) -> bool {
        let before = (state.mode, state.has_just_waited);
        state.mode |= other.mode;
        state.has_just_waited |= other.has_just_waited;
        let mut is_news = (state.mode, state.has_just_waited) != before;
        for new in &other.pending {
            if let Some(known) = state.pending.iter_mut().find(|it| it.id == new.id) {
                let least = known.age.least(new.age);
                is_news |= std::mem::replace(&mut known.age, least) != least;
            } else if state.pending.len() < MOST_PENDING {
                state.pending.push(*new);
                is_news = true;
            }
        }
        is_news
    }

    fn follow<'f>(&self, state: &'f State, edge: &Edge) -> Option<Cow<'f, State>> {
        (!edge.is_shared).then_some(Cow::Borrowed(state))
    }
}

/// The waits that are missing, by instruction and counter.
fn clashes(checker: &Checker, least_need: Need) -> BTreeMap<(OpId, AluCounter), Clash> {
    let (tracker, mut found) = (Tracker { checker, least_need }, BTreeMap::new());
    if scheduling::ever_sets(checker, scheduling::EXPERT) {
        checker.graph.solve(&tracker, |state, id| {
            let clashes = tracker.clashes(state, &checker.program.op(id)).into_iter().flatten();
            for clash in clashes.filter(|it| it.need > Need::OnlyForLlvm || !state.has_just_waited)
            {
                let known = found.entry((id, clash.counter)).or_insert(clash);
                *known = clash.and(*known);
            }
        });
    }
    found
}

/// Whether expert scheduling is used without all the waits that it may need.
pub fn relies_on_distance(checker: &Checker) -> bool {
    !clashes(checker, Need::Possible).is_empty()
}

pub fn check(checker: &Checker, violations: &mut Vec<Violation>) {
    let least_need =
        if checker.runs(ExpertEndedAccess::RULE) { Need::OnlyForLlvm } else { Need::Possible };
    for ((id, counter), Clash { first, count, need, .. }) in clashes(checker, least_need) {
        let rule = match counter {
            _ if need == Need::OnlyForLlvm => ExpertEndedAccess::RULE,
            AluCounter::VmVsrc => ExpertSourceOverwrite::RULE,
            _ => ExpertValuMemory::RULE,
        };
        let lack = match need {
            Need::OnlyForLlvm => "gets a wait from LLVM",
            Need::Possible => "needs a wait; the code may be relying on timing",
            Need::Disputed => "may need a wait; it is not known whether the earlier one covers it",
            Need::Certain => "needs a wait",
        };
        let remedy = Remedy::AluWait(AluWait::NONE.until(counter, count));
        let violation =
            Violation::new(rule, Subject::Op(id), format!("{} {lack}", rule.summary), remedy)
                .with_note(Subject::Op(first), "the earlier instruction is here");
        violations.push(violation.error_only_if(need == Need::Certain));
    }
}
