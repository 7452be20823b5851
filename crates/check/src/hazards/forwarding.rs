//! The VALU results that gfx942 and gfx950 do not forward to the next instruction.

use gfxas_analysis::{Op, Operand, Role};
use gfxas_isa::{Field, File, Traits as T};

use super::gcn::{exec_superseded, superseded};
use super::hazard::Hazard;
use super::pair::{writes_exec, writes_scalar};
use crate::gpu::*;
use crate::rule::declare_rules;

const CDNA3: Families = GFX942.to(GFX950);

declare_rules! {
    /// A transcendental result is not forwarded to other VALU instructions. AMD's manuals and llc
    /// both ask for 1 wait state.
    ///
    /// ```asm gfx942
    /// v_rcp_f32 v0, v1
    /// v_add_f32 v2, v0, v3
    /// ```
    TransForwarding("trans-forwarding", Error, CDNA3, "a plain VALU read of a transcendental result");

    /// A result that goes above the low end of its register is not forwarded. AMD's manuals and llc
    /// both ask for 1 wait state.
    ///
    /// ```asm gfx942
    /// v_fma_f16 v0, v1, v2, v3 op_sel:[0,0,0,1]
    /// v_mov_b32 v4, v0
    /// ```
    PartialWriteForwarding("partial-write-forwarding", Error, CDNA3, "a VALU use of a result that `dst_sel` or `op_sel` shifted");

    /// llc puts 1 wait state after any `dst_sel` but `DWORD`. AMD's manuals ask for it only where
    /// the result is shifted.
    ///
    /// ```asm gfx942
    /// v_mov_b32_sdwa v0, v1 dst_sel:WORD_0
    /// v_mov_b32 v4, v0
    /// ```
    LowPartForwarding("low-part-forwarding", Warning, CDNA3, "a VALU use of a low byte or half that `dst_sel` wrote").cautious();

    /// llc puts 1 wait state after a packed instruction whose first source has `op_sel_hi` set,
    /// which is the default. Such a result is not shifted, so AMD's manuals ask for none, and AMD's
    /// own kernels have none.
    ///
    /// ```asm gfx942
    /// v_pk_add_f32 v[0:1], v[2:3], v[4:5]
    /// v_mov_b32 v6, v0
    /// ```
    PackedForwarding("packed-forwarding", Warning, CDNA3, "a VALU use of the result of a packed instruction").cautious();

    /// AMD's manuals and llc both ask for 2 wait states before the VALU reads, as a value, an SGPR
    /// that it wrote. It is only a warning where the SALU has since written the register, because
    /// the VALU then reads that newer value. AMD's own kernels rely on that.
    ///
    /// ```asm gfx942
    /// v_readfirstlane_b32 s0, v1
    /// v_add_f32 v2, s0, v3
    /// ```
    ValuSgprValu("valu-sgpr-valu", Error, CDNA3, "a VALU read of an SGPR that the VALU wrote");

    /// llc puts 2 wait states before the VALU reads a new lane mask or carry. AMD's manuals ask for
    /// none before a carry, and most of AMD's own kernels leave them out before a select too.
    ///
    /// ```asm gfx942
    /// v_cmp_eq_u32 vcc, v0, v1
    /// v_cndmask_b32 v2, v3, v4, vcc
    /// ```
    ValuMaskValu("valu-mask-valu", Warning, CDNA3, "a lane mask or carry that the VALU wrote").cautious();

    /// AMD's manuals and llc both ask for 1 wait state before a lane of a new VGPR is read.
    ///
    /// ```asm gfx942
    /// v_mov_b32 v1, 0
    /// v_readfirstlane_b32 s0, v1
    /// ```
    ValuVgprReadlane("valu-vgpr-readlane", Error, CDNA3, "a lane read of a VGPR that the VALU wrote");

    /// AMD's manuals and llc both ask for 4 wait states between a VALU write of `exec` and an
    /// instruction that reads or writes one lane. It is only a warning where the SALU has since
    /// written `exec`.
    ///
    /// ```asm gfx942
    /// v_cmpx_eq_u32 vcc, v4, v5
    /// v_readfirstlane_b32 s0, v1
    /// ```
    ValuExecLane("valu-exec-lane", Error, CDNA3, "a lane read or write after a VALU write of `exec`");

    /// AMD's manual and llc both ask for 2 wait states before the lanes of a new VGPR are swapped.
    ///
    /// ```asm gfx950
    /// v_mov_b32 v0, 0
    /// v_permlane16_swap_b32 v0, v1
    /// ```
    ValuVgprPermlane("valu-vgpr-permlane", Error, GFX950, "a lane swap of a VGPR that the VALU wrote");

    /// AMD's manual and llc both ask for 4 wait states between `v_cmpx` and a swap of lanes. It is
    /// only a warning where the SALU has since written `exec`.
    ///
    /// ```asm gfx950
    /// v_cmpx_eq_u32 vcc, v4, v5
    /// v_permlane32_swap_b32 v0, v1
    /// ```
    CmpxLaneSwap("cmpx-lane-swap", Error, GFX950, "a lane swap after a compare that writes `exec`");
}

/// `dst_sel:DWORD`.
const WHOLE_REGISTER: u32 = 6;
/// `dst_sel:BYTE_0` and `dst_sel:WORD_0`.
const LOW_PARTS: [u32; 2] = [0, 4];

#[rustfmt::skip]
pub static HAZARDS: &[Hazard] = &[
    Hazard::new(TransForwarding::RULE, T::TRANSCENDENTAL, T::VALU)
        .where_second(|op| !op.is(T::TRANSCENDENTAL))
        .sharing(|pair| pair.feeds(Operand::is_vector))
        .wait_states(1),
    Hazard::new(PartialWriteForwarding::RULE, T::VALU, T::VALU)
        .sharing(|pair| pair.shares_result() && shifts_result(&pair.first))
        .wait_states(1),
    Hazard::new(LowPartForwarding::RULE, T::SDWA, T::VALU)
        .sharing(|pair| pair.shares_result() && LOW_PARTS.contains(&pair.first.get(Field::DST_SEL)))
        .wait_states(1),
    Hazard::new(PackedForwarding::RULE, T::PACKED, T::VALU)
        .sharing(|pair| pair.shares_result() && selects_high_source(&pair.first))
        .wait_states(1),
    Hazard::new(ValuSgprValu::RULE, T::VALU, T::VALU)
        .where_first(writes_scalar)
        .sharing(|pair| pair.feeds(|it| it.is_scalar() && !pair.second.is_lane_mask(it)))
        .wait_states(2)
        .doubt(superseded),
    Hazard::new(ValuMaskValu::RULE, T::VALU, T::VALU)
        .sharing(|pair| pair.feeds(|it| pair.second.is_lane_mask(it)))
        .wait_states(2),
    Hazard::new(ValuVgprReadlane::RULE, T::VALU, T::LANE)
        .sharing(|pair| pair.feeds(|it| it.is_vector() && it.role == Role::Src0))
        .wait_states(1),
    Hazard::new(ValuExecLane::RULE, T::VALU, T::LANE)
        .where_first(writes_exec)
        .wait_states(4)
        .doubt(exec_superseded),
    Hazard::new(ValuVgprPermlane::RULE, T::VALU, T::PERMLANE)
        .sharing(|pair| pair.feeds(Operand::is_vector))
        .wait_states(2),
    Hazard::new(CmpxLaneSwap::RULE, T::COMPARE, T::PERMLANE)
        .where_first(writes_exec)
        .wait_states(4)
        .doubt(exec_superseded),
];

/// Whether a result goes above the low end of its register.
fn shifts_result(op: &Op) -> bool {
    if op.is(T::SDWA) {
        let part = op.get(Field::DST_SEL);
        return !LOW_PARTS.contains(&part) && part != WHOLE_REGISTER;
    }
    let result_bits = if op.is(T::SELECTS_BYTE) { 0b1100 } else { 0b1000 };
    !op.is(T::PACKED | T::MFMA) && op.get(Field::OP_SEL) & result_bits != 0
}

fn selects_high_source(op: &Op) -> bool {
    // Products of narrow integers and moves to and from AGPRs share the encoding, and select nothing.
    let selects_nothing = op.is(T::NARROW_DOT) || op.operands.iter().any(|it| it.is(File::Agpr));
    op.get(Field::OP_SEL_HI) & 1 != 0 && !selects_nothing
}
