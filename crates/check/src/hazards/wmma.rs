//! The hazards of WMMA, and of what else runs beside other VALU instructions on gfx1250.

use gfxas_analysis::{Op, Operand, Role};
use gfxas_isa::Traits as T;

use super::hazard::Hazard;
use super::matrix::passes;
use super::pair::{Pair, meet_by_halves};
use crate::gpu::*;
use crate::rule::declare_rules;

declare_rules! {
    /// A WMMA's result is not forwarded to the factors or the index of the next. AMD's manuals and
    /// llc ask for 1 VALU instruction between the two. gfx1250 needs as many more as
    /// `wmma-overlap` asks for.
    ///
    /// ```asm gfx1100
    /// v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], v[0:7]
    /// v_wmma_f32_16x16x16_f16 v[24:31], v[0:7], v[16:23], v[24:31]
    /// ```
    WmmaResultFactor("wmma-result-factor", Error, GFX110.to(GFX125), "a WMMA's result as the factor or index of another");

    /// gfx1250 runs VALU instructions beside a WMMA, and does not check their registers. AMD's manual
    /// asks for independent VALU instructions or `v_nop`s until the WMMA has ended. llc 23 gives
    /// their number: 2 to 8 on gfx1250, and 8 or 16 on gfx1251. llc leaves a write to the addend
    /// alone, but that too has been seen to give wrong results.
    ///
    /// Three cases are only warnings. Another WMMA in between cannot start until the first has
    /// ended. Later steppings of gfx1250 run products of small floats faster. And code that sets
    /// bit 2 of `HW_REG_WAVE_SCHED_MODE` runs nothing beside a WMMA.
    ///
    /// ```asm gfx1250
    /// v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[16:23], v[0:7]
    /// v_mul_f32 v30, v1, v1
    /// ```
    WmmaOverlap("wmma-overlap", Error, GFX125, "a VALU use of a WMMA's result, or write to its sources, while it runs");

    /// gfx1250 runs the next VALU instruction beside a transcendental one. AMD's manual asks for one
    /// independent instruction before the result is read or a source is overwritten. llc counts
    /// only VALU instructions, while AMD's own kernels use `s_nop`, so that case is only a warning.
    /// llc 22 and 23 leave the gap out where a dual instruction overwrites the source, so their
    /// output can break this rule.
    ///
    /// ```asm gfx1250
    /// v_rcp_f32 v0, v1
    /// v_mov_b32 v2, v0
    /// ```
    TransOverlap("trans-overlap", Error, GFX125, "a VALU read of a transcendental's result, or write to its source, while it runs");
}

pub const LONGEST_SHADOW: u8 = 16;

#[rustfmt::skip]
pub static HAZARDS: &[Hazard] = &[
    Hazard::new(WmmaResultFactor::RULE, T::WMMA, T::WMMA)
        .sharing(|pair| pair.feeds(|it| is_factor(&pair.second, it)))
        .valus(1 + LONGEST_SHADOW)
        .depending(|pair| 1 + if passes(&pair.second) > 0 { shadow(pair) } else { 0 })
        .doubt(may_have_ended),
    Hazard::new(WmmaOverlap::RULE, T::WMMA, T::VALU)
        .where_second(|op| !op.is(T::WMMA))
        .sharing(|pair| pair.shares_result() || pair.overwrites_source(|it| it.role != Role::Scale))
        .valus(LONGEST_SHADOW)
        .depending(shadow)
        .doubt(may_have_ended),
    Hazard::new(TransOverlap::RULE, T::TRANSCENDENTAL, T::VALU)
        .where_second(|op| !op.is(T::TRANSCENDENTAL))
        .sharing(depends_on_transcendental)
        .valus(1)
        .doubt(|pair, _| (pair.between.distance.wait_states > 0)
            .then_some("another instruction stands in between, so only LLVM asks for this")),
];

fn depends_on_transcendental(Pair { first, second, .. }: &Pair) -> bool {
    meet_by_halves(first.writes(), second.reads()) || meet_by_halves(first.reads(), second.writes())
}

fn shadow(pair: &Pair) -> u8 {
    shadow_of(pair.gpu, &pair.first)
}

/// The VALU instructions that can run beside a WMMA.
pub fn shadow_of(gpu: Gpu, wmma: &Op) -> u8 {
    let usual = passes(wmma) / 2;
    match gpu.is(GFX1251) {
        false => usual,
        true if is_sparse(wmma) => 4 * usual,
        true if wmma.reads().any(|it| is_factor(wmma, it) && it.register.count > 8) => {
            LONGEST_SHADOW
        }
        true => 2 * usual,
    }
}

/// That number on the later steppings of gfx1250.
fn shortest_shadow(pair: &Pair) -> u8 {
    let first = &pair.first;
    let is_fp4 = || first.reads().all(|it| !is_factor(first, it) || it.register.count <= 8);
    match first.is(T::MIXED_FORMATS) {
        _ if pair.gpu.is(GFX1251) => shadow(pair),
        true if is_fp4() => 1,
        true => 4,
        false if first.is(T::QUICKENED) => 1,
        false => shadow(pair),
    }
}

fn may_have_ended(pair: &Pair, needs: u8) -> Option<&'static str> {
    let spares =
        |shadow_left: u8| pair.between.distance.valus + shadow(pair) - shadow_left >= needs;
    if pair.between.time_from_product != 0 {
        Some("the WMMA in between waits for the first to end, so only LLVM asks for this")
    } else if pair.stops_coexecution && spares(0) {
        Some("this is not needed once `HW_REG_WAVE_SCHED_MODE` has turned co-execution off")
    } else {
        spares(shortest_shadow(pair)).then_some("only the first stepping of gfx1250 needs as many")
    }
}

/// A sparse product adds to its destination, and its third source is an index.
fn is_sparse(wmma: &Op) -> bool {
    wmma.writes().any(|result| result.is_read)
}

fn is_factor(wmma: &Op, operand: &Operand) -> bool {
    matches!(operand.role, Role::Src0 | Role::Src1) || operand.role == Role::Src2 && is_sparse(wmma)
}
