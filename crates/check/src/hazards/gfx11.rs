//! The errata of gfx11, and the loads of parameters that gfx12 shares with it.

use gfxas_analysis::Op;
use gfxas_isa::{Field, Traits as T};
use gfxas_target::WaveSize;

use super::gfx10::frees_memory_sources;
use super::hazard::{Hazard, Step, drain};
use super::pair::*;
use crate::alu_wait::AluCounter::{VaVdst, VmVsrc};
use crate::gpu::*;
use crate::remedy::Remedy;
use crate::rule::declare_rules;

declare_rules! {
    /// Through an erratum of gfx11.0, the VALU can read a transcendental result too early. It is
    /// ready after 6 other VALU instructions, or 2 transcendental ones. LLVM and Mesa both work
    /// around it.
    ///
    /// ```asm gfx1100
    /// v_rcp_f32 v0, v1
    /// v_mov_b32 v2, v0
    /// ```
    TransResultUse("trans-result-use", Error, GFX110, "a VALU read of a transcendental result");

    /// Through an erratum of gfx11, wave64 results are forwarded under the wrong `exec` where one
    /// instruction reads two of them, from before and after a write of `exec`. LLVM and Mesa both
    /// work around it.
    ///
    /// ```asm gfx1100/64
    /// v_mov_b32 v0, 0
    /// s_mov_b64 exec, -1
    /// v_mov_b32 v1, 0
    /// v_add_f32 v2, v0, v1
    /// ```
    PartialForwarding("partial-forwarding", Error, GFX110.to(GFX117), "a wave64 VALU read of two results from either side of an SALU write of `exec`");

    /// A parameter or direct load does not wait for the VALU. AMD's manuals have its `wait_vdst`
    /// (on gfx12, `wait_va_vdst`) say how many VALU instructions may still be running.
    ///
    /// ```asm gfx1100
    /// v_mov_b32 v0, v1
    /// lds_param_load v1, attr0.x wait_vdst:15
    /// ```
    ValuLdsDirect("valu-lds-direct", Error, GFX110.to(GFX120), "an LDS parameter or direct load to a VGPR that the VALU is using");

    /// A parameter or direct load does not wait until a memory access has read its registers. AMD's
    /// manuals ask for a VALU instruction or an export between the two; a wait serves too.
    ///
    /// ```asm gfx1100
    /// ds_store_b32 v0, v1
    /// lds_param_load v1, attr0.x wait_vdst:15
    /// ```
    VmemLdsDirect("vmem-lds-direct", Error, GFX110.to(GFX120), "an LDS parameter or direct load to a VGPR that a memory access is using");

    /// llc puts `s_nop 0` before each message that releases the wave's VGPRs. AMD's manuals do not
    /// ask for it.
    ///
    /// ```asm gfx1100
    /// global_store_b32 v0, v1, s[0:1]
    /// s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)
    /// ```
    ReleaseNop("release-nop", Warning, GFX110.to(GFX120), "a release of the VGPRs with no `s_nop` before it").cautious();
}

/// `sendmsg(MSG_DEALLOC_VGPRS)`.
const RELEASE_VGPRS: u16 = 3;

#[rustfmt::skip]
pub static HAZARDS: &[Hazard] = &[
    Hazard::pattern(TransResultUse::RULE, T::TRANSCENDENTAL, T::VALU, reads_transcendental)
        .remedy(|_| drain(&[VaVdst])),
    Hazard::pattern(PartialForwarding::RULE, T::VALU, T::VALU, reads_across_exec_write)
        .where_second(|op| op.wave == WaveSize::Wave64 && op.reads().filter(|it| it.is_vector()).count() > 1)
        .remedy(|_| drain(&[VaVdst])),
    Hazard::pattern(ValuLdsDirect::RULE, T::VALU, T::LDS_DIRECT, loads_under_valu)
        .remedy(|pair| Remedy::SetModifier(if pair.gpu.generation >= 12 { "wait_va_vdst" } else { "wait_vdst" }, valus_allowed(pair))),
    Hazard::new(VmemLdsDirect::RULE, MEMORY, T::LDS_DIRECT)
        .where_second(|op| !waits_for_sources(op))
        .sharing(touches_loaded_register)
        .until(|_, op| frees_memory_sources(op) || op.is(T::EXPORT) || waits_for_sources(op))
        .remedy(|_| drain(&[VmVsrc])),
    Hazard::after_any(ReleaseNop::RULE, T::MESSAGE, |pair| if pair.first.is(T::NOP) { Step::Safe } else { Step::Found })
        .where_second(|op| op.is(T::CONTROL) && op.immediate() == RELEASE_VGPRS),
];

/// Whether VALU instructions before this one have written their results after it.
fn ends_valu_work(op: &Op) -> bool {
    op.is(VECTOR_MEMORY) || drains(op, VaVdst)
}

fn waits_for_sources(op: &Op) -> bool {
    op.is(T::LDS_DIRECT) && op.instruction.get(Field::WAIT_VM_VSRC) == Some(0)
}

/// The result is ready after six VALU instructions, or two transcendental ones.
fn reads_transcendental(pair: &Pair) -> Step {
    let first = &pair.first;
    let [valus, transcendentals] = pair.between.seen.to_le_bytes();
    let results = first.writes().filter(|it| it.is_vector());
    if first.is(T::TRANSCENDENTAL) && meet_by_halves(results, pair.second.reads()) {
        return Step::Found;
    }
    let valus = valus + u8::from(first.is(T::VALU));
    let transcendentals = transcendentals + u8::from(first.is(T::TRANSCENDENTAL));
    if valus == 6 || transcendentals == 2 || ends_valu_work(first) {
        return Step::Safe;
    }
    Step::Back(u16::from_le_bytes([valus, transcendentals]))
}

/// Going back: within five VALU instructions a write of one source, then the write of `exec`, then
/// a write of another source, with at most two VALU instructions between the sources' writes.
fn reads_across_exec_write(pair: &Pair) -> Step {
    const PAST_EXEC: u8 = 1 << 7;
    let (Pair { first, second, .. }, seen) = (pair, pair.between.seen);
    // A bit for each source whose write has been passed.
    let [valus, found] = seen.to_le_bytes();
    if ends_valu_work(first) {
        return Step::Safe;
    }
    if !first.is(T::VALU) {
        return match first.is(T::SALU) && writes_exec(first) {
            true if found == 0 => Step::Safe,
            true => Step::Back(u16::from_le_bytes([valus, found | PAST_EXEC])),
            false => Step::Back(seen),
        };
    }
    let sources = second.reads().filter(|it| it.is_vector()).zip(0..7);
    let is_written = |source| meet(std::iter::once(source), first.writes());
    let written = sources.fold(0, |all, (it, bit)| all | u8::from(is_written(it)) << bit);
    match (found, valus) {
        _ if found & PAST_EXEC != 0 && written & !found != 0 => Step::Found,
        (0, _) if written != 0 => Step::Back(u16::from_le_bytes([0, written])),
        (0, 4) | (1.., 2) => Step::Safe,
        _ => Step::Back(u16::from_le_bytes([valus + 1, found | written])),
    }
}

fn touches_loaded_register(pair: &Pair) -> bool {
    meet(pair.second.writes(), pair.first.operands.iter())
}

/// How many VALU instructions may still run at the load. Transcendental ones end out of turn.
fn valus_allowed(pair: &Pair) -> u8 {
    let [valus, is_unordered] = pair.between.seen.to_le_bytes();
    if is_unordered != 0 || pair.first.is(T::TRANSCENDENTAL) { 0 } else { valus }
}

fn loads_under_valu(pair: &Pair) -> Step {
    let Pair { first, second, between, .. } = pair;
    if first.is(T::VALU) && touches_loaded_register(pair) {
        let is_early = second.get(Field::WAIT_VDST) > valus_allowed(pair).into();
        return if is_early { Step::Found } else { Step::Safe };
    }
    let [valus, is_unordered] = between.seen.to_le_bytes();
    let valus = valus + u8::from(first.is(T::VALU));
    if valus == 15 || ends_valu_work(first) {
        return Step::Safe;
    }
    Step::Back(u16::from_le_bytes([valus, is_unordered | u8::from(first.is(T::TRANSCENDENTAL))]))
}
