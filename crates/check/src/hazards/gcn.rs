//! The wait states of gfx6 to gfx9 and CDNA, but for matrix instructions.

use gfxas_isa::{File, Traits as T};

use super::hazard::{Hazard, Pair, Step, meet};
use crate::gpu::*;
use gfxas_analysis::{FLAT_LIKE, Op, Operand, Role, VMEM};

const GCN: Families = GFX6.to(GFX950);
const FROM_GFX8: Families = GFX8.to(GFX950);
const CDNA3: Families = GFX942.to(GFX950);
const M0_USERS: T = T::READS_M0.with(T::VALU).with(T::DS);

/// The numbers of hardware registers.
const TRAP_STATUS: u16 = 3;
/// `dst_sel:DWORD`.
const WHOLE_REGISTER: u32 = 6;
/// `dst_sel:BYTE_0` and `dst_sel:WORD_0`.
const LOW_PARTS: [u32; 2] = [0, 4];

#[rustfmt::skip]
pub static HAZARDS: &[Hazard] = &[
    Hazard::new("valu-sgpr-smem", GFX6, "a scalar load's read of an SGPR that the VALU wrote")
        .between(T::VALU, T::SMEM)
        .wait_states(4, |pair| pair.feeds(Operand::is_scalar)),
    Hazard::new("salu-sgpr-smem", GFX6, "a scalar buffer load's read of an SGPR that the SALU wrote")
        .between(T::SALU, T::RESOURCE)
        .wait_states(4, |pair| pair.feeds(Operand::is_scalar)),
    Hazard::new("valu-sgpr-vmem", FROM_GFX8, "a vector memory access's read of an SGPR that the VALU wrote")
        .between(T::VALU, VMEM)
        .wait_states(5, |pair| pair.feeds(Operand::is_scalar)),
    Hazard::new("valu-sgpr-lane-select", GCN, "a lane select that the VALU wrote")
        .between(T::VALU, T::LANE)
        .wait_states(4, |pair| pair.feeds_role(Role::Src1)),
    Hazard::new("valu-vcc-div-fmas", GCN, "`v_div_fmas` after a VALU write of `vcc`")
        .between(T::VALU, T::ENDS_DIVISION)
        .wait_states(4, |pair| pair.first.writes_file(File::Vcc)),
    Hazard::new("valu-vgpr-dpp", FROM_GFX8, "a DPP read of a VGPR that the VALU wrote")
        .between(T::VALU, T::DPP)
        .wait_states(2, |pair| pair.feeds(Operand::is_vector)),
    Hazard::new("dpp-destination", FROM_GFX8, "a DPP write to a VGPR that the VALU wrote")
        .between(T::VALU, T::DPP)
        .wait_states(2, |pair| pair.overwrites_result())
        .cautious(),
    Hazard::new("valu-exec-dpp", FROM_GFX8, "DPP after a VALU write of `exec`")
        .between(T::VALU, T::DPP)
        .wait_states(5, |pair| pair.first_writes_exec()),
    Hazard::new("setreg-getreg", GCN, "`s_getreg` of a hardware register that `s_setreg` wrote")
        .between(T::SETS_STATE, T::GETS_STATE)
        .wait_states(2, is_same_hardware_register),
    Hazard::new("setreg-setreg", GCN, "a second `s_setreg` of one hardware register")
        .between(T::SETS_STATE, T::SETS_STATE)
        .wait_states(2, is_same_hardware_register)
        .depending(|pair| if pair.gpu.generation <= 7 { 1 } else { 2 }),
    Hazard::new("setreg-rfe", FROM_GFX8, "`s_rfe` after `s_setreg` of the trap status")
        .between(T::SETS_STATE, T::LEAVES_TRAP)
        .wait_states(1, |pair| hardware_register(&pair.first) == TRAP_STATUS),
    Hazard::new("m0-message", FROM_GFX8, "a message, trace or GDS access after an SALU write of `m0`")
        .between(T::SALU, T::READS_M0.with(T::DS))
        .wait_states(1, |pair| pair.first.writes_file(File::M0) && sends_m0(&pair.second)),
    Hazard::new("m0-index", GFX900.to(GFX950), "an index or LDS address in `m0` that the SALU wrote")
        .between(T::SALU, M0_USERS)
        .wait_states(1, |pair| pair.first.writes_file(File::M0) && indexes_by_m0(&pair.second)),
    Hazard::new("store-data-overwrite", GFX7.to(GFX950), "a VALU write to the data of a store wider than 64 bits")
        .between(T::STORE.with(T::ATOMIC), T::VALU)
        .wait_states(2, overwrites_wide_data)
        .depending(|pair| if pair.gpu.is(CDNA3) { 2 } else { 1 }),
    Hazard::new("xnack-scalar-clause", GFX8.to(GFX101).and(GFX125), "a run of scalar loads that overwrites what its replay would read")
        .between(T::SMEM, T::SMEM)
        .pattern(|pair, length| spoils_replay(pair, length, T::SMEM))
        .with_xnack(),
    Hazard::new("xnack-vector-clause", FROM_GFX8, "a run of vector memory accesses that overwrites what its replay would read")
        .between(VMEM, VMEM)
        .pattern(|pair, length| spoils_replay(pair, length, VMEM))
        .with_xnack(),

    Hazard::new("trans-forwarding", CDNA3, "a plain VALU read of a transcendental result")
        .between(T::TRANSCENDENTAL, T::VALU)
        .wait_states(1, |pair| !pair.second.is(T::TRANSCENDENTAL) && pair.feeds(Operand::is_vector)),
    Hazard::new("partial-write-forwarding", CDNA3, "a VALU use of a result that `dst_sel` or `op_sel` shifted")
        .between(T::VALU, T::VALU)
        .wait_states(1, |pair| pair.shares_result() && shifts_result(&pair.first)),
    Hazard::new("low-part-forwarding", CDNA3, "a VALU use of a low byte or half that `dst_sel` wrote")
        .between(T::SDWA, T::VALU)
        .wait_states(1, |pair| pair.shares_result() && writes_low_part(&pair.first))
        .cautious(),
    Hazard::new("packed-forwarding", CDNA3, "a VALU use of the result of a packed instruction")
        .between(T::PACKED, T::VALU)
        .wait_states(1, |pair| pair.shares_result() && selects_high_source(&pair.first))
        .cautious(),
    Hazard::new("valu-sgpr-valu", CDNA3, "a VALU read of an SGPR that the VALU wrote")
        .between(T::VALU, T::VALU)
        .where_second(|op| op.reads().any(Operand::is_scalar))
        .wait_states(2, |pair| pair.feeds(|it| it.is_scalar() && !pair.second.is_lane_mask(it))),
    Hazard::new("valu-mask-valu", CDNA3, "a lane mask or carry that the VALU wrote")
        .between(T::VALU, T::VALU)
        .where_second(|op| op.reads().any(|it| op.is_lane_mask(it)))
        .wait_states(2, |pair| pair.feeds(|it| pair.second.is_lane_mask(it)))
        .cautious(),
    Hazard::new("valu-vgpr-readlane", CDNA3, "a lane read of a VGPR that the VALU wrote")
        .between(T::VALU, T::LANE)
        .wait_states(1, |pair| pair.feeds(|it| it.is_vector() && it.role == Role::Src0)),
    Hazard::new("valu-exec-lane", CDNA3, "a lane read or write after a VALU write of `exec`")
        .between(T::VALU, T::LANE)
        .wait_states(4, |pair| pair.first_writes_exec()),
    Hazard::new("valu-vgpr-permlane", GFX950, "a lane swap of a VGPR that the VALU wrote")
        .between(T::VALU, T::PERMLANE)
        .wait_states(2, |pair| pair.feeds(Operand::is_vector)),
    Hazard::new("cmpx-lane-swap", GFX950, "a lane swap after a compare that writes `exec`")
        .between(T::COMPARE, T::PERMLANE)
        .wait_states(4, |pair| pair.first_writes_exec()),
];

pub fn hardware_register(op: &Op) -> u16 {
    op.immediate() & 0x3f
}

fn is_same_hardware_register(pair: &Pair) -> bool {
    hardware_register(&pair.first) == hardware_register(&pair.second)
}

fn sends_m0(op: &Op) -> bool {
    op.is(T::CONTROL) && !op.is(T::WRITES_M0) || op.goes_to_gds()
}

fn indexes_by_m0(op: &Op) -> bool {
    let moves_data_by_m0 = op.is(T::READS_M0) && op.is(T::LOAD | T::STORE);
    op.is(T::INDEXED | T::INTERPOLATES) || moves_data_by_m0 || op.reads_file(File::LdsDirect)
}

/// A buffer store with a register for its scalar offset reads its data in time.
fn overwrites_wide_data(pair: &Pair) -> bool {
    let store = &pair.first;
    let is_late =
        store.is(FLAT_LIKE) || store.is(T::BUFFER) && store.register(Role::ScalarOffset).is_none();
    is_late && pair.overwrites_source(|it| it.role == Role::Data && it.register.count > 2)
}

/// After a page violation, all accesses of a run start again. Compilers look at its last few loads.
fn spoils_replay(pair: &Pair, length: u16, kind: T) -> Step {
    const LONGEST: u16 = 5;
    let Pair { first, second, .. } = pair;
    if !first.is(kind) || length == LONGEST {
        return Step::Safe;
    }
    let writes = first.writes().chain(second.writes());
    let spoils =
        first.writes().next().is_some() && meet(writes, first.reads().chain(second.reads()));
    if spoils { Step::Found } else { Step::Back(length + 1) }
}

/// Whether a result goes above the low end of its register.
fn shifts_result(op: &Op) -> bool {
    if op.is(T::SDWA) {
        return !LOW_PARTS.contains(&op.field("dst_sel")) && op.field("dst_sel") != WHOLE_REGISTER;
    }
    let result_bits = if op.is(T::SELECTS_BYTE) { 0b1100 } else { 0b1000 };
    !op.is(T::PACKED | T::MFMA) && op.field("op_sel") & result_bits != 0
}

fn writes_low_part(op: &Op) -> bool {
    op.is(T::SDWA) && LOW_PARTS.contains(&op.field("dst_sel"))
}

fn selects_high_source(op: &Op) -> bool {
    // Products of narrow integers and moves to and from AGPRs share the encoding, and select nothing.
    let selects_nothing = op.is(T::NARROW_DOT) || op.operands.iter().any(|it| it.is(File::Agpr));
    op.field("op_sel_hi") & 1 != 0 && !selects_nothing
}
