//! The waits that expert scheduling leaves to the code.
//!
//! From gfx12, a wave can turn off the hardware's checks between the VALU and memory instructions
//! by writing `HW_REG_WAVE_SCHED_MODE`. Two counters then order them: `va_vdst` counts the VALU
//! instructions that have not ended, and `vm_vsrc` the memory instructions that have not read their
//! VGPRs. Instructions end in order only within one pipe. So a wait for a count of N covers an
//! instruction once N others have followed it in its own pipe.

use std::borrow::Cow;
use std::collections::BTreeMap;

use gfxas_analysis::{Analysis, Edge, FLAT_LIKE, Op, OpId, Operand};
use gfxas_isa::Traits as T;

use super::matrix::passes;
use super::pair::{Footprint, MEMORY, alu_count, computes, meet, memory_counter};
use super::scheduling;
use crate::Checker;
use crate::alu_wait::{AluCounter, AluWait};
use crate::gpu::{GFX120, GFX125};
use crate::remedy::Remedy;
use crate::rule::{Rule, declare_rules};
use crate::violation::{Subject, Violation};
use crate::waits::{ANY_WAIT, Counter, each_wait};

declare_rules! {
    /// In expert scheduling mode, a memory instruction does not wait for the VALU to write its
    /// address or data, nor to finish with a register that it loads. AMD's manuals do not describe
    /// the mode, but both mistakes have been seen to give wrong results, and llc waits for
    /// `va_vdst`.
    ///
    /// Hand-written code often relies on distance instead. How much is enough is not published, so
    /// the finding is a warning once 8 instructions stand between the two. It is also a warning
    /// where a load overwrites the register, since its data arrives much later.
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
    /// the overwriting, since its data arrives much later.
    ///
    /// ```asm gfx1250
    /// s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2
    /// ds_store_b32 v0, v1
    /// v_mov_b32 v1, 0
    /// ```
    ExpertSourceOverwrite("expert-source-overwrite", Error, GFX120.to(GFX125), "a write to a VGPR that a memory instruction has yet to read, under expert scheduling");
}

/// Both counters have four bits, so an instruction with this many followers has ended.
const FULL: u8 = 15;
/// The distance from which the author may be relying on time.
const SPACED: u8 = 8;
/// Any VALU instruction has ended once this many have followed, twice what the longest WMMA allows.
const LONG_AGO: u8 = 32;
/// The most instructions that are tracked where paths join, which keeps the check linear.
const MOST_PENDING: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Pipe {
    Plain,
    Transcendental,
    Double,
    Matrix,
    Lds,
    Flat,
    Buffer,
}

impl Pipe {
    fn of(op: &Op) -> Option<Self> {
        Some(match () {
            _ if op.is(T::DS) => Self::Lds,
            _ if op.is(FLAT_LIKE) => Self::Flat,
            _ if op.is(MEMORY) => Self::Buffer,
            _ if !computes(op) => return None,
            _ if passes(op) > 0 => Self::Matrix,
            _ if op.is(T::TRANSCENDENTAL) => Self::Transcendental,
            _ if op.is(T::DOUBLE) && !op.is(T::COMPARE) => Self::Double,
            _ => Self::Plain,
        })
    }

    fn counter(self) -> AluCounter {
        match self {
            Self::Lds | Self::Flat | Self::Buffer => AluCounter::VmVsrc,
            _ => AluCounter::VaVdst,
        }
    }
}

/// An instruction that may still be using its VGPRs.
#[derive(Debug, Clone, Copy)]
struct Pending {
    id: OpId,
    footprint: Footprint,
    pipe: Pipe,
    /// The counter that tells when it has ended, or `None` in the VALU.
    counter: Option<Counter>,
    /// The fewest instructions that have followed it: in its pipe, on its counter, and in all.
    in_pipe: u8,
    on_counter: u8,
    distance: u8,
    /// Whether the wait that a warning asks for would cover it.
    is_advised: bool,
}

#[derive(Debug, Clone, Default)]
struct State {
    /// The bits of the scheduling mode that may be set.
    mode: u64,
    pending: Vec<Pending>,
}

/// An instruction that comes too soon after another.
#[derive(Clone, Copy)]
pub struct Clash {
    first: Pending,
    /// The highest count that a wait may allow.
    count: u8,
    is_certain: bool,
}

struct Tracker<'a> {
    checker: &'a Checker<'a>,
}

impl Tracker<'_> {
    /// For each of the two counters, the wait that an instruction lacks.
    fn clashes(&self, state: &State, op: &Op) -> [Option<Clash>; 2] {
        let mut clashes = [None::<Clash>; 2];
        let Some(pipe) = Pipe::of(op).filter(|_| !state.pending.is_empty()) else { return clashes };
        let (footprint, is_memory) = (Footprint::of(op), pipe.counter() == AluCounter::VmVsrc);
        for pending in &state.pending {
            let after_memory = pending.pipe.counter() == AluCounter::VmVsrc;
            if !(is_memory || after_memory) || !pending.footprint.may_clash(footprint) {
                continue;
            }
            let first = self.checker.program.op(pending.id);
            let vgprs = |it: &&Operand| it.is_vector();
            let is_fed = !after_memory && meet(first.writes().filter(vgprs), op.reads());
            let used = first.operands.iter().filter(|it| it.is_read || !after_memory);
            // A prefetch from a wrong address does no harm, and a load writes its register late.
            let matters = !(first.traits | op.traits).has(T::PREFETCH) && (is_fed || !is_memory);
            let is_certain = matters && pending.distance < SPACED;
            if (is_fed || meet(op.writes().filter(vgprs), used))
                && (is_certain || !pending.is_advised)
            {
                let new = Clash { first: *pending, count: pending.in_pipe, is_certain };
                let known = &mut clashes[usize::from(after_memory)];
                *known = Some(known.map_or(new, |known| known.and(new)));
            }
        }
        clashes
    }

    fn wait(&self, state: &mut State, op: &Op) {
        state
            .pending
            .retain(|it| alu_count(op, it.pipe.counter()).is_none_or(|count| it.in_pipe < count));
        if op.is(ANY_WAIT) {
            each_wait(self.checker.gpu, op, |counter, count| {
                // An access that has ended has read its sources, and so have those before it.
                let has_ended =
                    |it: &&Pending| it.counter == Some(counter) && it.on_counter >= count;
                let ended: Vec<_> = state.pending.iter().filter(has_ended).copied().collect();
                let precedes = |it: &Pending, last: &Pending| {
                    it.pipe == last.pipe && it.id <= last.id && it.in_pipe >= last.in_pipe
                };
                state.pending.retain(|it| !ended.iter().any(|last| precedes(it, last)));
            });
        }
    }

    fn issue(&self, state: &mut State, id: OpId, op: &Op, pipe: Pipe) {
        let counter = op.is(MEMORY).then(|| memory_counter(self.checker.gpu, op));
        // A WMMA with scales is two instructions in one.
        let steps = 1 + u8::from(pipe == Pipe::Matrix && op.instruction.words().len() == 4);
        state.pending.retain_mut(|it| {
            it.in_pipe += if it.pipe == pipe { steps } else { 0 };
            it.on_counter = it.on_counter.saturating_add((it.counter == counter).into());
            it.in_pipe < FULL && it.id != id && (it.counter.is_some() || it.on_counter < LONG_AGO)
        });
        let (footprint, is_advised) = (Footprint::of(op), false);
        let (in_pipe, on_counter, distance) = (0, 0, 0);
        state.pending.push(Pending {
            id,
            footprint,
            pipe,
            counter,
            in_pipe,
            on_counter,
            distance,
            is_advised,
        });
    }
}

impl Clash {
    /// One wait for both, shown at the instruction that matters more.
    fn and(self, other: Self) -> Self {
        let urgency = |it: &Self| (!it.is_certain, it.count);
        let shown = if urgency(&other) < urgency(&self) { other } else { self };
        Self { count: self.count.min(other.count), ..shown }
    }

    fn rule(&self) -> &'static Rule {
        match self.first.pipe.counter() {
            AluCounter::VmVsrc => ExpertSourceOverwrite::RULE,
            _ => ExpertValuMemory::RULE,
        }
    }

    /// Counts the wait as present, so that one mistake gives one finding. A warning hides no error.
    fn mend(&self, state: &mut State) {
        state.pending.retain_mut(|it| {
            let is_covered =
                it.pipe.counter() == self.first.pipe.counter() && it.in_pipe >= self.count;
            it.is_advised |= is_covered;
            !(is_covered && self.is_certain)
        });
    }
}

impl Analysis for Tracker<'_> {
    type Facts = State;

    fn step(&self, state: &mut State, id: OpId) {
        let op = self.checker.program.op(id);
        state.mode = scheduling::after(&op, state.mode) & scheduling::EXPERT;
        if state.mode == 0 {
            return state.pending.clear();
        }
        self.clashes(state, &op).iter().flatten().for_each(|clash| clash.mend(state));
        let length = self.checker.gpu.wait_states(&op);
        state.pending.iter_mut().for_each(|it| it.distance = (it.distance + length).min(SPACED));
        match Pipe::of(&op) {
            Some(pipe) => self.issue(state, id, &op, pipe),
            None if op.is(ANY_WAIT.with(T::WAITS_ALU)) => self.wait(state, &op),
            None => {}
        }
    }

    fn merge(state: &mut State, other: &State) -> bool {
        let mut is_news = other.mode & !state.mode != 0;
        state.mode |= other.mode;
        for new in &other.pending {
            if let Some(known) = state.pending.iter_mut().find(|it| it.id == new.id) {
                let counts = |it: &Pending| (it.in_pipe, it.on_counter, it.distance, it.is_advised);
                let before = counts(known);
                known.in_pipe = known.in_pipe.min(new.in_pipe);
                known.on_counter = known.on_counter.min(new.on_counter);
                known.distance = known.distance.min(new.distance);
                known.is_advised &= new.is_advised;
                is_news |= counts(known) != before;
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
pub fn clashes(checker: &Checker) -> BTreeMap<(OpId, AluCounter), Clash> {
    let Checker { program, graph, .. } = *checker;
    if !scheduling::ever_sets(checker, scheduling::EXPERT) {
        return BTreeMap::new();
    }
    let (tracker, mut found) = (Tracker { checker }, BTreeMap::new());
    graph.solve(&tracker, |state, id| {
        for clash in tracker.clashes(state, &program.op(id)).into_iter().flatten() {
            let known = found.entry((id, clash.first.pipe.counter())).or_insert(clash);
            *known = clash.and(*known);
        }
    });
    found
}

pub fn check(checker: &Checker, violations: &mut Vec<Violation>) {
    for ((id, counter), clash) in clashes(checker) {
        let remedy = Remedy::AluWait(AluWait::NONE.until(counter, clash.count));
        let doubt = if clash.is_certain { "" } else { "; the code may be relying on timing" };
        let message = format!("{} needs a wait{doubt}", clash.rule().summary);
        let violation = Violation::new(clash.rule(), Subject::Op(id), message, remedy)
            .with_note(Subject::Op(clash.first.id), "the earlier instruction is here");
        violations.push(violation.error_only_if(clash.is_certain));
    }
}
