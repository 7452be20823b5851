//! The instructions that may still be using their VGPRs, and what makes them stop.

use std::cmp::Reverse;

use gfxas_analysis::{FLAT_LIKE, Op, OpId, Operand};
use gfxas_isa::Traits as T;

use crate::alu_wait::AluCounter;
use crate::gpu::Gpu;
use crate::hazards::matrix::passes;
use crate::hazards::pair::{Footprint, MEMORY, alu_count, computes, meet, memory_counter};
use crate::hazards::wmma::{LONGEST_SHADOW, shadow_of};
use crate::waits::{ANY_WAIT, Counter, each_wait};

/// Both counters have four bits, so an instruction with this many followers has ended.
const FULL: u8 = 15;
/// The distance from which the author may be relying on time.
pub const SPACED: u8 = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pipe {
    Plain,
    Transcendental,
    Double,
    Matrix,
    Lds,
    Flat,
    Buffer,
}

impl Pipe {
    pub fn of(op: &Op) -> Option<Self> {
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

    fn translates_addresses(self) -> bool {
        matches!(self, Self::Flat | Self::Buffer)
    }

    /// Whether, by some account, its instructions always end after those of an `earlier` pipe.
    /// llc counts some instructions on doubles as plain, and a proposed change to LLVM says that a
    /// WMMA ends after all VALU instructions before it.
    fn may_end_after(self, earlier: Self) -> bool {
        match (earlier, self) {
            (Self::Plain, Self::Double) | (Self::Double, Self::Plain) => true,
            (_, Self::Matrix) => earlier.counter() == AluCounter::VaVdst,
            _ => earlier == self,
        }
    }

    pub fn counter(self) -> AluCounter {
        match self {
            Self::Lds | Self::Flat | Self::Buffer => AluCounter::VmVsrc,
            _ => AluCounter::VaVdst,
        }
    }
}

/// How sure it is that a wait is needed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// The access has ended.
    OnlyForLlvm,
    /// The code may be relying on timing.
    Possible,
    /// A wait in between covers it by some accounts, and not by others.
    Disputed,
    Certain,
}

/// An instruction that may still be using its VGPRs.
#[derive(Debug, Clone, Copy)]
pub struct Pending {
    pub id: OpId,
    pub footprint: Footprint,
    pub pipe: Pipe,
    /// The counter that tells when it has ended, or `None` in the VALU.
    counter: Option<Counter>,
    /// The most instructions of other pipes that can end before it, if that is bounded.
    overtaken_by: Option<u8>,
    pub age: Age,
}

/// What has happened since an instruction, on the path where it is least.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Age {
    /// The instructions that have followed it in its pipe, and on its counter.
    in_pipe: u8,
    on_counter: u8,
    /// The instructions that, by some account, cannot end before it.
    held_behind: u8,
    /// Whether a wait covers it by such an account.
    may_be_covered: bool,
    pub wait_states: u8,
    /// Whether a wait for memory has seen it end.
    has_ended: bool,
    /// The most urgent finding whose wait would cover it.
    mended_for: Option<Need>,
}

impl Age {
    pub fn least(self, other: Self) -> Self {
        Self {
            in_pipe: self.in_pipe.min(other.in_pipe),
            on_counter: self.on_counter.min(other.on_counter),
            held_behind: self.held_behind.min(other.held_behind),
            may_be_covered: self.may_be_covered && other.may_be_covered,
            wait_states: self.wait_states.min(other.wait_states),
            has_ended: self.has_ended && other.has_ended,
            mended_for: self.mended_for.min(other.mended_for),
        }
    }
}

impl Pending {
    /// The highest count at which it has surely left its ALU counter.
    pub fn followers(&self) -> u8 {
        let of_any_pipe =
            self.overtaken_by.map(|most| self.age.on_counter.saturating_sub(most + 1));
        self.age.in_pipe.max(of_any_pipe.unwrap_or(0))
    }

    /// Whether a later instruction must wait for this one, which is `first`.
    pub fn need(&self, first: &Op, second: &Op) -> Option<Need> {
        let (vgprs, is_valu) = (|it: &&Operand| it.is_vector(), first.is(T::VALU));
        let is_fed = is_valu && meet(first.writes().filter(vgprs), second.reads());
        let used = first.operands.iter().filter(|it| it.is_read || is_valu);
        if !is_fed && !meet(second.writes().filter(vgprs), used) {
            return None;
        }
        // A prefetch from a wrong address does no harm, and a load writes its register late.
        let matters =
            !(first.traits | second.traits).has(T::PREFETCH) && (is_fed || second.is(T::VALU));
        let need = match self.age {
            Age { has_ended: true, .. } => Need::OnlyForLlvm,
            Age { wait_states, .. } if !matters || wait_states >= SPACED => Need::Possible,
            Age { may_be_covered: true, .. } => Need::Disputed,
            _ => Need::Certain,
        };
        Some(need).filter(|&need| Some(need) > self.age.mended_for)
    }
}

#[derive(Debug, Clone, Default)]
pub struct State {
    /// The bits of the scheduling mode that may be set.
    pub mode: u64,
    pub pending: Vec<Pending>,
    /// Whether the last instruction, on some path, was a wait for memory.
    pub has_just_waited: bool,
}

impl State {
    pub fn wait(&mut self, gpu: Gpu, op: &Op) {
        self.pending.retain(|it| {
            alu_count(op, it.pipe.counter()).is_none_or(|count| it.followers() < count)
        });
        if let Some(count) = alu_count(op, AluCounter::VaVdst) {
            self.dispute(|pipe| pipe.counter() == AluCounter::VaVdst, count);
        }
        if op.is(ANY_WAIT) {
            each_wait(gpu, op, |counter, count| match counter {
                Counter::Translation => self.dispute(Pipe::translates_addresses, count),
                _ => self.end_accesses(counter, count),
            });
        }
    }

    /// Notes the instructions of some pipes that a wait for `count` may cover.
    fn dispute(&mut self, is_waited_for: impl Fn(Pipe) -> bool, count: u8) {
        for Pending { age, .. } in self.pending.iter_mut().filter(|it| is_waited_for(it.pipe)) {
            age.may_be_covered |= age.held_behind >= count;
        }
    }

    /// An access that has ended has read its sources, and so have those before it in its pipe.
    fn end_accesses(&mut self, counter: Counter, count: u8) {
        let is_covered = |it: &&Pending| it.counter == Some(counter) && it.age.on_counter >= count;
        let covered: Vec<_> = self.pending.iter().filter(is_covered).copied().collect();
        for it in &mut self.pending {
            it.age.has_ended |= covered.iter().any(|last| {
                it.pipe == last.pipe && it.id <= last.id && it.age.in_pipe >= last.age.in_pipe
            });
        }
    }

    pub fn issue(&mut self, gpu: Gpu, id: OpId, op: &Op, pipe: Pipe) {
        let counter = op.is(MEMORY).then(|| memory_counter(gpu, op));
        // A WMMA with scales is two instructions in one.
        let steps = 1 + u8::from(pipe == Pipe::Matrix && op.instruction.words().len() == 4);
        self.pending.retain_mut(|it| {
            it.age.in_pipe += if it.pipe == pipe { steps } else { 0 };
            let held = if pipe.may_end_after(it.pipe) { steps } else { 0 };
            it.age.held_behind = it.age.held_behind.saturating_add(held);
            it.age.on_counter = it.age.on_counter.saturating_add((it.counter == counter).into());
            it.followers() < FULL && it.id != id
        });
        let overtaken_by = match pipe {
            Pipe::Matrix => Some(shadow_of(gpu, op)),
            _ => counter.is_none().then_some(LONGEST_SHADOW),
        };
        let (footprint, age) = (Footprint::of(op), Age::default());
        self.pending.push(Pending { id, footprint, pipe, counter, overtaken_by, age });
    }

    /// Counts a finding's wait as present, so that one mistake gives one finding. It hides no
    /// finding that is more urgent.
    pub fn mend(&mut self, clash: &Clash) {
        let is_covered =
            |it: &&mut Pending| it.pipe.counter() == clash.counter && it.followers() >= clash.count;
        for it in self.pending.iter_mut().filter(is_covered) {
            it.age.mended_for = it.age.mended_for.max(Some(clash.need));
        }
    }
}

/// An instruction that comes too soon after another.
#[derive(Clone, Copy)]
pub struct Clash {
    pub first: OpId,
    pub counter: AluCounter,
    /// The highest count that a wait may allow.
    pub count: u8,
    pub need: Need,
}

impl Clash {
    /// One wait for both, shown at the instruction that matters more.
    pub fn and(self, other: Self) -> Self {
        let shown = std::cmp::max_by_key(other, self, |it| (it.need, Reverse(it.count)));
        Self { count: self.count.min(other.count), ..shown }
    }
}
