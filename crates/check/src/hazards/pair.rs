//! The questions that rules ask about two instructions.

use gfxas_analysis::{Op, OpId, Operand, Role, VMEM};
use gfxas_isa::{File, Traits};

use crate::alu_wait::{AluCounter, AluWait};
use crate::gpu::Gpu;
use crate::waits::{ANY_WAIT, Counter, each_wait, queues};

/// Every instruction.
pub const ANY: Traits = Traits::SALU.with(Traits::SMEM).with(Traits::VALU).with(VECTOR_MEMORY);
/// What moves vector registers to or from memory or LDS.
pub const MEMORY: Traits = VMEM.with(Traits::DS);
/// What moves vector registers to or from memory, LDS or the graphics pipeline.
pub const VECTOR_MEMORY: Traits = MEMORY.with(Traits::EXPORT);

/// How far apart two instructions are, or how much padding stands somewhere.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Distance {
    pub wait_states: u8,
    pub valus: u8,
}

impl Distance {
    pub fn plus(self, other: Self) -> Self {
        Self {
            wait_states: self.wait_states.saturating_add(other.wait_states),
            valus: self.valus.saturating_add(other.valus),
        }
    }
}

/// What stands between two instructions on one path.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Between {
    /// The instructions, and the nops that earlier errors ask for.
    pub distance: Distance,
    /// The nops that earlier warnings ask for.
    pub advised: Distance,
    /// The fewest wait states that pass, given that a matrix product waits for the one before it.
    pub time: u8,
    /// That time from the start of the earliest matrix product between the two, or 0.
    pub time_from_product: u8,
    /// A bit for each operand of the second instruction that the SALU writes in between.
    pub rewritten: u8,
    /// Whether the SALU writes all of `exec` in between.
    pub is_exec_rewritten: bool,
    /// What a pattern has noted so far.
    pub seen: u16,
    /// The last nop between the two that has been shortened and could help.
    pub shortened: Option<OpId>,
}

/// An instruction, and one that may run some time before it.
pub struct Pair<'a> {
    pub gpu: Gpu,
    pub first: Op<'a>,
    pub second: Op<'a>,
    pub between: Between,
    /// Whether the code anywhere stops VALU instructions from running beside a WMMA.
    pub stops_coexecution: bool,
}

/// Whether any register of one list is in the other.
#[inline]
pub fn meet<'a>(
    mut these: impl Iterator<Item = &'a Operand>,
    those: impl Iterator<Item = &'a Operand> + Clone,
) -> bool {
    these.any(|this| those.clone().any(|that| this.register.overlaps(that.register)))
}

/// Like [`meet`], except that the two halves of a VGPR count as two registers.
pub fn meet_by_halves<'a>(
    mut these: impl Iterator<Item = &'a Operand>,
    those: impl Iterator<Item = &'a Operand> + Clone,
) -> bool {
    these.any(|this| {
        let mut those = those.clone();
        those.any(|that| this.register.overlaps(that.register) && this.halves.overlaps(that.halves))
    })
}

impl Pair<'_> {
    /// Whether the first writes what the second reads, in an operand that is `wanted`.
    #[inline]
    pub fn feeds(&self, wanted: impl Fn(&Operand) -> bool + Copy) -> bool {
        meet(self.first.writes(), self.second.reads().filter(move |it| wanted(it)))
    }

    pub fn feeds_role(&self, role: Role) -> bool {
        self.feeds(|operand| operand.role == role)
    }

    /// Whether the first writes a vector register that the second reads or writes.
    #[inline]
    pub fn shares_result(&self) -> bool {
        meet(self.first.writes().filter(|it| it.is_vector()), self.second.operands.iter())
    }

    /// Whether both write one vector register.
    #[inline]
    pub fn overwrites_result(&self) -> bool {
        meet(self.first.writes().filter(|it| it.is_vector()), self.second.writes())
    }

    /// Whether the second writes what the first reads, in an operand that is `wanted`.
    #[inline]
    pub fn overwrites_source(&self, wanted: impl Fn(&Operand) -> bool + Copy) -> bool {
        meet(self.second.writes(), self.first.reads().filter(move |it| wanted(it)))
    }

    /// Whether the SALU has since rewritten every scalar that the second would get from the first.
    pub fn is_superseded(&self) -> bool {
        let sources = self.second.operands.iter().zip(0..u8::BITS);
        let kept =
            sources.filter(|&(it, bit)| it.is_read && self.between.rewritten >> bit & 1 == 0);
        !meet(kept.map(|it| it.0).filter(|it| it.is_scalar()), self.first.writes())
    }
}

pub fn writes_exec(op: &Op) -> bool {
    op.writes_file(File::Exec)
}

pub fn writes_scalar(op: &Op) -> bool {
    op.writes().any(Operand::is_scalar)
}

/// Whether it is a VALU instruction other than `v_nop`.
pub fn computes(op: &Op) -> bool {
    op.is(Traits::VALU) && !op.is(Traits::VECTOR_NOP)
}

/// The count that an instruction allows one of the ALUs' counters, if it waits for that one.
pub fn alu_count(op: &Op, counter: AluCounter) -> Option<u8> {
    if op.is(Traits::WAITS_ALU) {
        AluWait(op.immediate()).count(counter)
    } else {
        op.is(Traits::WAITS_IDLE).then_some(0)
    }
}

/// Whether it waits until one of the ALUs' counters is zero.
pub fn drains(op: &Op, counter: AluCounter) -> bool {
    alu_count(op, counter) == Some(0)
}

/// Whether it waits until a memory counter is zero.
pub fn waits_for_zero(gpu: Gpu, op: &Op, wanted: Counter) -> bool {
    let mut does = false;
    if op.is(ANY_WAIT) {
        each_wait(gpu, op, |counter, count| does |= counter == wanted && count == 0);
    }
    does
}

/// The counter that tells when a memory instruction has ended.
pub fn memory_counter(gpu: Gpu, op: &Op) -> Counter {
    let queue = queues(gpu, op).into_iter().flatten().find(|it| !it.holds_sources());
    match queue {
        _ if op.is(Traits::ASYNC_COUNT) => Counter::Async,
        Some(queue) => queue.counter(gpu),
        None => Counter::Store,
    }
}

/// The bits of a hardware register that an `s_getreg` or `s_setreg` names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct HardwareBits {
    pub register: u16,
    pub first: u16,
    pub count: u16,
}

impl HardwareBits {
    /// The number of the mode register.
    pub const MODE: u16 = 1;

    pub fn of(op: &Op) -> Self {
        let bits = op.immediate();
        Self { register: bits & 0x3f, first: bits >> 6 & 0x1f, count: (bits >> 11) + 1 }
    }

    pub fn holds(self, register: u16, bit: u16) -> bool {
        self.register == register && (self.first..self.first + self.count).contains(&bit)
    }
}

/// A cheap summary of an instruction's registers. Neighbouring registers share a bit.
#[derive(Debug, Clone, Copy, Default)]
pub struct Footprint {
    used: u64,
    written: u64,
}

impl Footprint {
    pub fn of(op: &Op) -> Self {
        let mut footprint = Self::default();
        for operand in op.operands {
            let register = operand.register;
            let (first, last) = (register.index / 2, (register.end() - 1) / 2);
            let place = u32::from(first) + 21 * register.file as u32;
            let bits = ((2_u64 << (last - first)) - 1).rotate_left(place);
            footprint.used |= bits;
            footprint.written |= if operand.is_written { bits } else { 0 };
        }
        footprint
    }

    /// Whether one of the two instructions may write a register that the other uses.
    #[inline]
    pub fn may_clash(self, other: Self) -> bool {
        self.written & other.used | self.used & other.written != 0
    }
}
