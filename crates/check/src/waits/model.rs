//! How operations in flight begin and end, and which instructions they stand in the way of.

use gfxas_analysis::{Halves, Op, OpId, Operand, Program, VMEM};
use gfxas_isa::{File, Register, Traits};
use gfxas_target::Setting;

use super::in_flight::{Claim, InFlight};
use super::queue::{QUEUED, Queues, queues};
use super::*;
use crate::Checker;
use crate::gpu::{GFX125, Gpu};

/// Stands for the wave's whole allocation of VGPRs.
const ALLOCATION: Register = Register::new(File::Null, 0, 1);
/// gfx1250 has only wave32.
const EXEC_LO: Register = Register::new(File::Exec, 0, 1);
/// `sendmsg(MSG_DEALLOC_VGPRS)`.
const DEALLOCATE: u16 = 3;
/// On gfx1250, these wait until no address is left to translate.
pub const ENDS_REPLAYS: Traits = Traits::JUMP
    .with(Traits::BRANCH)
    .with(Traits::CALL)
    .with(gfxas_analysis::INDIRECT)
    .with(Traits::SIGNALS_BARRIER)
    .with(Traits::WAITS_BARRIER)
    .with(Traits::SETS_STATE)
    .with(Traits::GETS_STATE)
    .with(Traits::SETS_HIGH_BITS)
    .with(Traits::MESSAGE)
    .with(Traits::TRAPS);

/// Whether a flat address can lie in LDS. From gfx10, flat accesses always count as if it could.
#[derive(Clone, Copy, PartialEq, Eq)]
enum FlatLds {
    Never,
    Perhaps,
    Likely,
}

impl FlatLds {
    fn in_code(checker: &Checker) -> Self {
        let takes_base = || checker.program.operands().iter().any(|it| it.is(File::SharedBase));
        // gfx7 and gfx8 have no other way to global memory, and find LDS through the queue.
        let finds_lds = |it: &crate::Allocation| it.has_queue_pointer && it.lds_bytes > 0;
        let allocations = &checker.allocations;
        match checker.gpu.generation {
            _ if !checker.traits.has(Traits::FLAT) => Self::Never,
            10.. => Self::Likely,
            9 if takes_base() => Self::Likely,
            ..9 if !allocations.is_empty() && !allocations.iter().any(finds_lds) => Self::Never,
            _ => Self::Perhaps,
        }
    }
}

/// What the operations of a queue hold besides their operands.
fn unnamed_claim(queue: Queue, op: &Op) -> Option<Register> {
    match queue {
        Queue::ScratchStore => Some(ALLOCATION),
        Queue::VectorReplay if op.is(Traits::LOAD | Traits::STORE | Traits::ATOMIC) => {
            Some(EXEC_LO)
        }
        _ => None,
    }
}

/// An operand that an operation in flight is still using.
#[derive(Clone, Copy)]
pub struct Clash<T = ()> {
    pub claim: Claim<T>,
    pub register: Register,
    pub rule: &'static Rule,
    /// Whether the code is wrong whatever addresses it uses, and however the device is set up.
    pub is_certain: bool,
}

pub struct Model<'a> {
    pub program: &'a Program,
    pub gpu: Gpu,
    flat_lds: FlatLds,
}

impl<'a> Model<'a> {
    pub fn new(checker: &Checker<'a>) -> Self {
        Self { program: checker.program, gpu: checker.gpu, flat_lds: FlatLds::in_code(checker) }
    }

    #[inline]
    pub fn queues(&self, op: &Op) -> Queues {
        if !op.is(QUEUED) {
            return [None; 3];
        }
        let is_real = |queue: &Queue| *queue != Queue::FlatLds || self.flat_lds != FlatLds::Never;
        queues(self.gpu, op).map(|queue| queue.filter(is_real))
    }

    /// Whether a claim has ended after a wait until a counter is at most `count`.
    pub fn ends<T>(&self, claim: &Claim<T>, counter: Counter, count: u8) -> bool {
        // An access that has ended is not replayed.
        let returns = || self.program.traits(claim.op).has(Traits::LOAD | Traits::RETURNS);
        claim.followers >= count
            && match (claim.queue, counter) {
                (Queue::ScalarReplay, Counter::Scalar) => true,
                (Queue::VectorReplay, Counter::Load) => returns(),
                (Queue::VectorReplay, Counter::Store) => !returns(),
                (queue, _) => queue.counter(self.gpu) == counter,
            }
    }

    /// Ends the claims that the hardware waits for by itself before it runs an instruction.
    #[inline]
    pub fn interlock<T: Copy + Ord>(&self, in_flight: &mut InFlight<T>, op: &Op) {
        if op.is(Traits::WAITS_INLINE) {
            let count = op.get(gfxas_isa::Field::WAIT_EXP) as u8;
            in_flight.release(|claim| self.ends(claim, Counter::Export, count));
        } else if self.gpu.is(GFX125) && op.is(ENDS_REPLAYS) {
            in_flight.release(|claim| claim.queue.is_replay());
        } else if self.gpu.is(GFX125) && op.is(Traits::SMEM) {
            // The hardware finishes one kind of translation before it starts the other.
            in_flight.release(|claim| claim.queue == Queue::VectorReplay);
        } else if self.gpu.is(GFX125) && op.is(VMEM) {
            // Addresses are translated in order, so an access that overwrites the operand of an
            // earlier one comes after that one, and after all before it.
            let overwritten = op.writes().flat_map(|it| in_flight.on(it.register));
            let replays = overwritten.filter(|claim| claim.queue == Queue::VectorReplay);
            let newest = replays.map(|claim| claim.followers).min().unwrap_or(u8::MAX);
            in_flight.release(|claim| match claim.queue {
                Queue::VectorReplay => claim.followers >= newest,
                queue => queue == Queue::ScalarReplay,
            });
        }
    }

    /// Adds the claims of an instruction.
    #[inline]
    pub fn issue<T: Copy + Ord + Default>(&self, in_flight: &mut InFlight<T>, id: OpId, op: &Op) {
        for queue in self.queues(op).into_iter().flatten() {
            if queue.is_ordered() {
                in_flight.advance(queue, queue.counter(self.gpu).limit(self.gpu));
            }
            let held = op.operands.iter().filter(|it| queue.holds(it));
            let unnamed = unnamed_claim(queue, op).map(|register| (register, Halves::Both));
            for (register, halves) in held.map(|it| (it.register, it.halves)).chain(unnamed) {
                let tag = T::default();
                in_flight.add(Claim { register, halves, queue, followers: 0, op: id, tag });
            }
        }
    }

    /// Calls `found` with each claim that an instruction runs into.
    #[inline]
    pub fn clashes<T: Copy + Ord>(
        &self,
        in_flight: &InFlight<T>,
        op: &Op,
        mut found: impl FnMut(Clash<T>),
    ) {
        for operand in op.operands {
            for &claim in in_flight.on(operand.register) {
                if let Some(rule) = self.broken_rule(&claim, op, operand) {
                    let is_certain = self.is_certain(&claim, op, rule);
                    found(Clash { claim, register: operand.register, rule, is_certain });
                }
            }
        }
        if op.is(Traits::MESSAGE) && op.is(Traits::CONTROL) && op.immediate() == DEALLOCATE {
            for &claim in in_flight.on(ALLOCATION) {
                let rule = ReleaseUnderScratchStore::RULE;
                found(Clash { claim, register: ALLOCATION, rule, is_certain: false });
            }
        }
    }

    fn broken_rule<T>(
        &self,
        claim: &Claim<T>,
        op: &Op,
        operand: &Operand,
    ) -> Option<&'static Rule> {
        let is_behind = || claim.queue.is_ordered() && self.queues(op).contains(&Some(claim.queue));
        if claim.queue.holds_sources() {
            (operand.is_written && !is_behind()).then_some(SourceOverwriteBeforeWait::RULE)
        } else if !claim.halves.overlaps(operand.halves) {
            let applies = op.is(Traits::VALU) && HalfLoadInFlight::RULE.holds_on(self.gpu);
            applies.then_some(HalfLoadInFlight::RULE)
        } else if operand.is_read {
            Some(ReadBeforeWait::RULE)
        } else {
            (!(is_behind() && self.writes_in_order(claim, op))).then_some(OverwriteBeforeWait::RULE)
        }
    }

    /// Whether a later load in the same queue is sure to write its register last.
    fn writes_in_order<T>(&self, claim: &Claim<T>, later: &Op) -> bool {
        let unit = |op: &Op| (op.is(Traits::SAMPLER), op.is(Traits::BVH));
        let earlier = self.program.op(claim.op);
        // The two sides of a flat access end independently, so either may overtake.
        let may_overtake = later.is(Traits::FLAT) && self.flat_lds != FlatLds::Never;
        match claim.queue {
            _ if may_overtake => false,
            Queue::Memory | Queue::Sample | Queue::Bvh => {
                self.gpu.generation < 12 && unit(&earlier) == unit(later)
            }
            _ => true,
        }
    }

    fn is_certain<T>(&self, claim: &Claim<T>, op: &Op, rule: &Rule) -> bool {
        let is_overtaken = claim.queue == Queue::Memory
            && op.is(Traits::FLAT)
            && rule.name == OverwriteBeforeWait::RULE.name;
        if claim.queue.is_replay() {
            self.gpu.xnack == Setting::On && claim.register != EXEC_LO
        } else {
            self.flat_lds == FlatLds::Likely || claim.queue != Queue::FlatLds && !is_overtaken
        }
    }
}
