//! The hazards of gfx12 and gfx1250 around hardware registers and repeated accesses.

use gfxas_analysis::{Op, VMEM};
use gfxas_isa::{File, Traits as T};

use super::hazard::{Hazard, Step, drain};
use super::pair::*;
use crate::alu_wait::AluCounter::{self, *};
use crate::gpu::*;
use crate::remedy::Remedy;
use crate::rule::declare_rules;
use crate::waits::{Counter, ENDS_REPLAYS, WaitCounts};

declare_rules! {
    /// AMD's manuals ask for 1 instruction between `s_setprio` or `s_sethalt` and a read of the
    /// register that holds the priority and the halt bit.
    ///
    /// ```asm gfx1201
    /// s_setprio 1
    /// s_getreg_b32 s0, hwreg(HW_REG_STATE_PRIV)
    /// ```
    StatusWriteRead("status-write-read", Error, GFX120.to(GFX125), "a read of the wave's state after `s_setprio` or `s_sethalt`");

    /// On gfx1250, `s_getreg` does not wait for earlier instructions. AMD's manual asks for a wait
    /// before it reads the status, the exception flags or the scratch base.
    ///
    /// ```asm gfx1250
    /// v_mov_b32 v0, v1
    /// s_getreg_b32 s0, hwreg(HW_REG_WAVE_STATUS)
    /// ```
    StatusRead("status-read", Error, GFX125, "a read of the wave's status or exception flags while the ALUs are busy");

    /// On gfx1250, `s_set_vgpr_msb` can run together with a write of the mode register just before
    /// it, and is then lost. AMD's manual asks for 1 instruction between the two.
    ///
    /// ```asm gfx1250
    /// s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 0, 16), 0x5
    /// s_set_vgpr_msb 0x40
    /// ```
    ModeWriteMsb("mode-write-msb", Error, GFX125, "`s_set_vgpr_msb` after a write of the mode register");

    /// llc puts two `v_nop`s before a write of just the mode register's lowest bit. AMD's manual does
    /// not list this case.
    ///
    /// ```asm gfx1250
    /// v_mov_b32 v0, v1
    /// s_setreg_b32 hwreg(HW_REG_WAVE_MODE, 0, 1), s0
    /// ```
    ValuModeWrite("valu-mode-write", Warning, GFX125, "a write of the mode register's lowest bit after a VALU instruction").cautious();

    /// llc waits until memory accesses have read their registers, both before and after this
    /// instruction. AMD's manual does not ask for it.
    ///
    /// ```asm gfx1250
    /// v_nop
    /// ds_atomic_async_barrier_arrive_b64 v0
    /// ```
    AsyncBarrierArrive("async-barrier-arrive", Warning, GFX125, "`ds_atomic_async_barrier_arrive_b64` with no wait on each side").cautious();

    /// llc waits before a read of `src_flat_scratch_base` if s102 or s103 was among the last 10
    /// SGPRs written. AMD's manual does not list this case.
    ///
    /// ```asm gfx1250
    /// s_mov_b32 s102, 0
    /// s_mov_b32 s0, src_flat_scratch_base_lo
    /// ```
    ScratchBaseRead("scratch-base-read", Warning, GFX125, "a read of `src_flat_scratch_base` after a write of s102 or s103").cautious();

    /// After a page fault, gfx1250 repeats the access that faulted and those issued after it. An
    /// atomic among them would take effect twice. LLVM and AMD's Tensile both wait for `xcnt`
    /// before an atomic that follows another kind of access.
    ///
    /// ```asm gfx1250:xnack+
    /// global_store_b32 v0, v1, s[0:1]
    /// global_atomic_add_u32 v0, v2, s[2:3]
    /// ```
    XnackAtomic("xnack-atomic", Error, GFX125, "an atomic that a page fault of an earlier access would repeat").with_xnack();
}

/// The numbers of hardware registers.
const STATUS_AND_STATE: [u16; 2] = [2, 4];
const FLAGS_AND_SCRATCH_BASE: [u16; 4] = [17, 18, 20, 21];
const LOWEST_MODE_BIT: HardwareBits =
    HardwareBits { register: HardwareBits::MODE, first: 0, count: 1 };
/// The SGPRs that share their timing with the halves of `src_flat_scratch_base`.
const SCRATCH_BASE_TWIN: u16 = 102;
const ALU_COUNTERS: [AluCounter; 6] = [SaSdst, VaVdst, VaSdst, VaSsrc, VaVcc, VmVsrc];

#[rustfmt::skip]
pub static HAZARDS: &[Hazard] = &[
    Hazard::new(StatusWriteRead::RULE, T::SETS_STATUS, T::GETS_STATE)
        .where_second(|op| STATUS_AND_STATE.contains(&HardwareBits::of(op).register))
        .wait_states(1),
    Hazard::new(StatusRead::RULE, ANY, T::GETS_STATE)
        .where_first(|op| !op.is(T::CONTROL))
        .where_second(|op| STATUS_AND_STATE.iter().chain(&FLAGS_AND_SCRATCH_BASE).any(|&it| it == HardwareBits::of(op).register))
        .until(|_, op| ALU_COUNTERS.iter().all(|&counter| drains(op, counter)))
        .remedy(|_| drain(&ALU_COUNTERS)),
    Hazard::new(ModeWriteMsb::RULE, T::SETS_STATE, T::SETS_HIGH_BITS)
        .where_first(|op| HardwareBits::of(op).register == HardwareBits::MODE)
        .wait_states(1),
    Hazard::new(ValuModeWrite::RULE, T::VALU, T::SETS_STATE)
        .where_first(computes)
        .where_second(|op| HardwareBits::of(op) == LOWEST_MODE_BIT)
        .valus(2),
    Hazard::pattern(AsyncBarrierArrive::RULE, T::ASYNC_COUNT, ANY, adjoins_async_barrier)
        .remedy(|_| drain(&[VmVsrc])),
    Hazard::pattern(ScratchBaseRead::RULE, T::SALU.with(T::VALU), T::SALU.with(T::VALU), writes_scratch_base_twin)
        .where_second(|op| op.reads_file(File::FlatScratchBase))
        .remedy(|_| drain(&[SaSdst, VaSdst])),
    Hazard::pattern(XnackAtomic::RULE, T::ATOMIC, VMEM, may_be_repeated)
        .where_second(|op| op.is(T::ATOMIC))
        .remedy(|pair| Remedy::Wait(WaitCounts::until(pair.gpu, Counter::Translation, 0))),
];

fn adjoins_async_barrier(Pair { first, second, .. }: &Pair) -> Step {
    let is_barrier = |op: &Op| op.is(T::DS) && op.is(T::ASYNC_COUNT);
    let has_wait = drains(first, VmVsrc) || drains(second, VmVsrc);
    if (is_barrier(first) || is_barrier(second)) && !has_wait { Step::Found } else { Step::Safe }
}

/// `seen` counts the instructions that write an SGPR.
fn writes_scratch_base_twin(Pair { first, second, between, .. }: &Pair) -> Step {
    if between.seen == 10 || drains(first, SaSdst) && drains(first, VaSdst) {
        return Step::Safe;
    }
    let is_writer = first.is(T::SALU | T::VALU) && writes_scalar(first);
    let writes_twin = second.reads().filter(|it| it.is(File::FlatScratchBase)).any(|base| {
        let mut twin = base.register;
        (twin.file, twin.index) = (File::Sgpr, SCRATCH_BASE_TWIN + twin.index);
        first.writes().any(|written| written.register.overlaps(twin))
    });
    if is_writer && writes_twin {
        Step::Found
    } else {
        Step::Back(between.seen + u16::from(is_writer))
    }
}

/// `seen` has a bit for each counter that has been waited down to zero.
fn may_be_repeated(&Pair { gpu, ref first, between, .. }: &Pair) -> Step {
    const COUNTERS: [Counter; 3] = [Counter::Load, Counter::Store, Counter::Async];
    let set = |is_member: &dyn Fn(Counter) -> bool| {
        COUNTERS.iter().fold(0, |set, &counter| set << 1 | u16::from(is_member(counter)))
    };
    if first.is(ENDS_REPLAYS | T::SMEM) || waits_for_zero(gpu, first, Counter::Translation) {
        return Step::Safe;
    }
    if first.is(VMEM)
        && first.is(T::LOAD | T::STORE | T::ATOMIC)
        && !first.is(T::TENSOR | T::PREFETCH)
    {
        let own = set(&|counter| counter == memory_counter(gpu, first));
        return if first.is(T::ATOMIC) || own & between.seen != 0 {
            Step::Safe
        } else {
            Step::Found
        };
    }
    Step::Back(between.seen | set(&|counter| waits_for_zero(gpu, first, counter)))
}
