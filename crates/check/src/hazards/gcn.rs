//! The wait states of gfx6 to gfx9, which CDNA has too.
//!
//! "The manuals" are AMD's for Vega and CDNA, in their table of wait states that software must
//! insert.

use gfxas_analysis::{FLAT_LIKE, Op, Operand, Role, VMEM};
use gfxas_isa::{File, Traits as T};

use super::hazard::{Hazard, Step};
use super::pair::{HardwareBits, Pair, VECTOR_MEMORY, meet, writes_exec, writes_scalar};
use crate::gpu::*;
use crate::rule::declare_rules;

const GCN: Families = GFX6.to(GFX950);
const FROM_GFX8: Families = GFX8.to(GFX950);
const GFX9: Families = GFX900.to(GFX950);

declare_rules! {
    /// On gfx6, a scalar load does not wait for the VALU's write of an SGPR that it reads. llc
    /// puts 4 wait states between the two.
    ///
    /// ```asm gfx600
    /// v_readfirstlane_b32 s0, v1
    /// s_load_dword s8, s[0:1], 0
    /// ```
    ValuSgprSmem("valu-sgpr-smem", Error, GFX6, "a scalar load's read of an SGPR that the VALU wrote");

    /// On gfx6, a scalar buffer load can read a descriptor before the SALU has written it. llc puts
    /// 4 wait states between the two.
    ///
    /// ```asm gfx600
    /// s_mov_b32 s0, 0
    /// s_buffer_load_dword s8, s[0:3], 0
    /// ```
    SaluSgprSmem("salu-sgpr-smem", Error, GFX6, "a scalar buffer load's read of an SGPR that the SALU wrote");

    /// A vector memory access does not wait for the VALU's write of its descriptor, base or offset.
    /// AMD's manuals and llc both ask for 5 wait states. It is only a warning where the SALU has
    /// since written the register, because the access then reads that newer value.
    ///
    /// ```asm gfx906
    /// v_readfirstlane_b32 s6, v1
    /// buffer_store_dword v2, off, s[8:11], s6
    /// ```
    ValuSgprVmem("valu-sgpr-vmem", Error, FROM_GFX8, "a vector memory access's read of an SGPR that the VALU wrote");

    /// llc treats `exec` as one more SGPR that every vector memory access reads, and puts 5 wait
    /// states after a VALU write of it. AMD's manuals name only SGPRs.
    ///
    /// ```asm gfx906
    /// v_cmpx_eq_u32 vcc, v0, v1
    /// global_store_dword v[2:3], v4, off
    /// ```
    ValuExecVmem("valu-exec-vmem", Warning, FROM_GFX8, "a vector memory access after a VALU write of `exec`")
        .cautious().part_of("valu-sgpr-vmem");

    /// `v_readlane` and `v_writelane` read their lane number early. AMD's manuals and llc both ask
    /// for 4 wait states after the VALU has written it.
    ///
    /// ```asm gfx906
    /// v_readfirstlane_b32 s0, v1
    /// v_readlane_b32 s2, v2, s0
    /// ```
    ValuSgprLaneSelect("valu-sgpr-lane-select", Error, GCN, "a lane select that the VALU wrote");

    /// `v_div_fmas` reads `vcc` early. AMD's manuals and llc both ask for 4 wait states after the
    /// VALU has written it, as `v_div_scale` does.
    ///
    /// ```asm gfx906
    /// v_div_scale_f32 v0, vcc, v1, v2, v1
    /// v_div_fmas_f32 v2, v3, v4, v5
    /// ```
    ValuVccDivFmas("valu-vcc-div-fmas", Error, GCN, "`v_div_fmas` after a VALU write of `vcc`");

    /// `vccz` and `execz` follow their registers late. AMD's manuals ask for 5 wait states before a
    /// VALU instruction takes one as an operand. Compilers never use them in that way.
    ///
    /// ```asm gfx906
    /// v_cmp_eq_u32 vcc, v0, v1
    /// v_mov_b32 v2, vccz
    /// ```
    ValuZeroFlag("valu-zero-flag", Error, GCN, "a VALU read of `vccz` or `execz` after a VALU write of `vcc` or `exec`");

    /// DPP takes its first source from other lanes, where the VALU's newest results are not
    /// forwarded. AMD's manuals and llc both ask for 2 wait states.
    ///
    /// ```asm gfx906
    /// v_add_f32 v1, v2, v3
    /// v_mov_b32_dpp v4, v1 row_shl:1
    /// ```
    ValuVgprDpp("valu-vgpr-dpp", Error, FROM_GFX8, "a DPP read of a VGPR that the VALU wrote");

    /// llc puts 2 wait states before a DPP instruction that reads a new value in any operand. Only
    /// the first source passes between lanes, and it is that read which AMD's manuals call a DPP
    /// read. AMD's own kernels leave this padding out for the other sources.
    ///
    /// ```asm gfx906
    /// v_add_f32 v1, v2, v3
    /// v_mul_f32_dpp v4, v5, v1 row_shl:1
    /// ```
    DppOtherSource("dpp-other-source", Warning, FROM_GFX8, "a DPP instruction's plain read of a VGPR that the VALU wrote")
        .cautious().part_of("valu-vgpr-dpp");

    /// llc counts the destination of a DPP instruction as read, since lanes that are masked off keep
    /// its old value. AMD's manuals ask for no padding here, and AMD's own kernels have none.
    ///
    /// ```asm gfx906
    /// v_mov_b32 v2, 0
    /// v_mov_b32_dpp v2, v1 row_shl:1
    /// ```
    DppDestination("dpp-destination", Warning, FROM_GFX8, "a DPP write to a VGPR that the VALU wrote").cautious();

    /// A new `exec` is not forwarded to DPP. AMD's manuals and llc both ask for 5 wait states. It is
    /// only a warning where the SALU has since written `exec`, because DPP then gets that value.
    ///
    /// ```asm gfx906
    /// v_cmpx_eq_u32 vcc, v4, v5
    /// v_mov_b32_dpp v2, v1 row_shl:1
    /// ```
    ValuExecDpp("valu-exec-dpp", Error, FROM_GFX8, "DPP after a VALU write of `exec`");

    /// A write to a hardware register takes effect late. AMD's manuals ask for 2 wait states before
    /// it is read. `s_setvskip` counts as a write of the mode register.
    ///
    /// ```asm gfx906
    /// s_setreg_b32 hwreg(HW_REG_MODE, 0, 4), s0
    /// s_getreg_b32 s1, hwreg(HW_REG_MODE)
    /// ```
    SetregGetreg("setreg-getreg", Error, GCN, "`s_getreg` of a hardware register that `s_setreg` wrote");

    /// AMD's manuals and llc both ask for 2 wait states between two writes of one hardware register.
    /// Before gfx8, llc asks for 1.
    ///
    /// ```asm gfx906
    /// s_setreg_b32 hwreg(HW_REG_MODE, 0, 4), s0
    /// s_setreg_b32 hwreg(HW_REG_MODE, 4, 4), s1
    /// ```
    SetregSetreg("setreg-setreg", Error, GCN, "a second `s_setreg` of one hardware register");

    /// AMD's manuals and llc both ask for 1 wait state between a write of the trap status and the
    /// return from the trap handler.
    ///
    /// ```asm gfx906
    /// s_setreg_b32 hwreg(HW_REG_TRAPSTS, 0, 4), s0
    /// s_rfe_b64 s[2:3]
    /// ```
    SetregRfe("setreg-rfe", Error, FROM_GFX8, "`s_rfe` after `s_setreg` of the trap status");

    /// A write of the mode register's `vskip` bit reaches the vector units late. AMD's manuals ask
    /// for 2 wait states. It is only a warning where other bits are written too, since `vskip` may
    /// then keep its value.
    ///
    /// ```asm gfx906
    /// s_setreg_b32 hwreg(HW_REG_MODE, 28, 1), s0
    /// v_mov_b32 v0, 0
    /// ```
    SetregVskip("setreg-vskip", Error, GCN, "a vector instruction after `s_setreg` of `vskip`");

    /// Messages, traces and GDS accesses read `m0` early. AMD's manuals and llc both ask for 1 wait
    /// state.
    ///
    /// ```asm gfx906
    /// s_mov_b32 m0, s0
    /// s_sendmsg sendmsg(MSG_INTERRUPT)
    /// ```
    M0Message("m0-message", Error, FROM_GFX8, "a message, trace or GDS access after an SALU write of `m0`");

    /// AMD's manuals and llc both ask for 1 wait state between an SALU write of `m0` and its use by
    /// `s_movrel`, an interpolation, `lds_direct`, an LDS access that adds the thread's id, a global
    /// or scratch load to LDS, or a buffer store from LDS.
    ///
    /// ```asm gfx942
    /// s_mov_b32 m0, s0
    /// global_load_lds_dword v[0:1], off
    /// ```
    M0Index("m0-index", Error, GFX9, "an index or LDS address in `m0` that the SALU wrote");

    /// llc puts 1 wait state between an SALU write of `m0` and any load to LDS. AMD's manuals list
    /// global and scratch loads but not buffer loads, and most of AMD's own kernels issue such a
    /// buffer load straight after the write.
    ///
    /// ```asm gfx942
    /// s_add_u32 m0, s4, 0x100
    /// buffer_load_dword v0, s[8:11], 0 offen lds
    /// ```
    M0BufferLoad("m0-buffer-load", Warning, GFX9, "a buffer load to LDS after an SALU write of `m0`")
        .cautious().part_of("m0-index");

    /// A store of more than 64 bits reads its data over several cycles. AMD's manuals and llc ask
    /// for 1 wait state before the VALU overwrites the data, and for 2 from gfx942. The manuals
    /// exempt a buffer store whose scalar offset is a register. On gfx950 such a store was seen to
    /// write the new value, so from gfx942 it needs 1 wait state, as it does in llc 23.
    ///
    /// ```asm gfx950
    /// buffer_store_dwordx4 v[4:7], v0, s[4:7], s9 offen
    /// v_mov_b32 v5, 0
    /// ```
    StoreDataOverwrite("store-data-overwrite", Error, GFX7.to(GFX950), "a VALU write to the data of a store wider than 64 bits");

    /// After a page fault, the hardware repeats a whole run of scalar loads. No load of the run may
    /// therefore overwrite a register that one of them reads. Any other instruction ends the run.
    ///
    /// ```asm gfx906:xnack+
    /// s_load_dword s8, s[0:1], 0
    /// s_load_dword s1, s[2:3], 0
    /// ```
    XnackScalarClause("xnack-scalar-clause", Error, GFX8.to(GFX101).and(GFX125), "a run of scalar loads that overwrites what its replay would read")
        .with_xnack();

    /// After a page fault, the hardware repeats a whole run of vector memory accesses. No load of
    /// the run may therefore overwrite a register that one of them reads. llc also keeps stores out
    /// of a run of loads, since they may change what those load again; that is only a warning.
    ///
    /// ```asm gfx906:xnack+
    /// buffer_load_dword v8, v0, s[0:3], 0 offen
    /// buffer_load_dword v0, v1, s[0:3], 0 offen
    /// ```
    XnackVectorClause("xnack-vector-clause", Error, FROM_GFX8, "a run of vector memory accesses that overwrites what its replay would read")
        .with_xnack();
}

/// The number of a hardware register.
const TRAP_STATUS: u16 = 3;
/// The place of `vskip` in the mode register.
const VSKIP: u16 = 28;

#[rustfmt::skip]
pub static HAZARDS: &[Hazard] = &[
    Hazard::new(ValuSgprSmem::RULE, T::VALU, T::SMEM)
        .sharing(|pair| pair.feeds(Operand::is_scalar))
        .wait_states(4),
    Hazard::new(SaluSgprSmem::RULE, T::SALU, T::RESOURCE)
        .sharing(|pair| pair.feeds(Operand::is_scalar))
        .wait_states(4),
    Hazard::new(ValuSgprVmem::RULE, T::VALU, VMEM)
        .where_first(writes_scalar)
        .sharing(|pair| pair.feeds(Operand::is_scalar))
        .wait_states(5)
        .doubt(superseded),
    Hazard::new(ValuExecVmem::RULE, T::VALU, VMEM)
        .where_first(writes_exec)
        .wait_states(5),
    Hazard::new(ValuSgprLaneSelect::RULE, T::VALU, T::LANE)
        .sharing(|pair| pair.feeds_role(Role::Src1))
        .wait_states(4)
        .doubt(superseded),
    Hazard::new(ValuVccDivFmas::RULE, T::VALU, T::ENDS_DIVISION)
        .sharing(|pair| pair.first.writes_file(File::Vcc))
        .wait_states(4),
    Hazard::new(ValuZeroFlag::RULE, T::VALU, T::VALU)
        .where_second(|op| op.operands.iter().any(|it| it.is(File::Vccz) || it.is(File::Execz)))
        .wait_states(5)
        .depending(|pair| if reads_flag_of_result(pair) { 5 } else { 0 }),
    Hazard::new(ValuVgprDpp::RULE, T::VALU, T::DPP)
        .sharing(|pair| pair.feeds(|it| it.is_vector() && it.role == Role::Src0))
        .wait_states(2),
    Hazard::new(DppOtherSource::RULE, T::VALU, T::DPP)
        .sharing(|pair| pair.feeds(|it| it.is_vector() && it.role != Role::Src0))
        .wait_states(2),
    Hazard::new(DppDestination::RULE, T::VALU, T::DPP)
        .sharing(|pair| pair.overwrites_result())
        .wait_states(2),
    Hazard::new(ValuExecDpp::RULE, T::VALU, T::DPP)
        .where_first(writes_exec)
        .wait_states(5)
        .doubt(exec_superseded),
    Hazard::new(SetregGetreg::RULE, T::SETS_STATE.with(T::SETS_VSKIP), T::GETS_STATE)
        .wait_states(2)
        .depending(|pair| if share_hardware_register(pair) { 2 } else { 0 }),
    Hazard::new(SetregSetreg::RULE, T::SETS_STATE, T::SETS_STATE)
        .wait_states(2)
        .depending(|pair| u8::from(share_hardware_register(pair)) * if pair.gpu.generation <= 7 { 1 } else { 2 }),
    Hazard::new(SetregRfe::RULE, T::SETS_STATE, T::LEAVES_TRAP)
        .where_first(|op| HardwareBits::of(op).register == TRAP_STATUS)
        .wait_states(1),
    Hazard::new(SetregVskip::RULE, T::SETS_STATE, T::VALU.with(VECTOR_MEMORY))
        .where_first(|op| HardwareBits::of(op).holds(HardwareBits::MODE, VSKIP))
        .wait_states(2)
        .doubt(|pair, _| (HardwareBits::of(&pair.first).count > 1)
            .then_some("this is harmless if `vskip` keeps its value")),
    Hazard::new(M0Message::RULE, T::SALU, T::READS_M0.with(T::DS))
        .where_first(writes_m0)
        .where_second(|op| op.is(T::CONTROL) && !op.is(T::WRITES_M0) || op.goes_to_gds())
        .wait_states(1),
    Hazard::new(M0Index::RULE, T::SALU, T::READS_M0.with(T::VALU).with(T::DS))
        .where_first(writes_m0)
        .where_second(|op| indexes_by_m0(op) && !(op.is(T::BUFFER) && op.is(T::LOAD)))
        .wait_states(1),
    Hazard::new(M0BufferLoad::RULE, T::SALU, T::BUFFER)
        .where_first(writes_m0)
        .where_second(|op| op.is(T::READS_M0) && op.is(T::LOAD))
        .wait_states(1),
    Hazard::new(StoreDataOverwrite::RULE, FLAT_LIKE.with(T::BUFFER), T::VALU)
        .where_first(|op| op.is(T::STORE.with(T::ATOMIC)) && op.reads().any(is_wide_data))
        .sharing(|pair| pair.overwrites_source(is_wide_data))
        .wait_states(2)
        .depending(until_data_is_read),
    Hazard::pattern(XnackScalarClause::RULE, T::SMEM, T::SMEM, |pair| spoils_replay(pair, T::SMEM)),
    Hazard::pattern(XnackVectorClause::RULE, VMEM, VMEM, |pair| spoils_replay(pair, VMEM))
        .doubt(|pair, _| (!overwrites_replayed_source(pair))
            .then_some("this is harmless unless it stores to what the load reads")),
];

pub fn superseded(pair: &Pair, _: u8) -> Option<&'static str> {
    pair.is_superseded()
        .then_some("the SALU writes the register again in between, so only LLVM asks for this")
}

pub fn exec_superseded(pair: &Pair, _: u8) -> Option<&'static str> {
    (pair.between.is_exec_rewritten)
        .then_some("the SALU writes `exec` again in between, so this may be intended")
}

fn reads_flag_of_result(Pair { first, second, .. }: &Pair) -> bool {
    let flags = [(File::Vcc, File::Vccz), (File::Exec, File::Execz)];
    flags.iter().any(|&(mask, flag)| first.writes_file(mask) && second.reads_file(flag))
}

fn share_hardware_register(Pair { first, second, .. }: &Pair) -> bool {
    let is_vskip = first.is(T::SETS_VSKIP);
    let written = if is_vskip { HardwareBits::MODE } else { HardwareBits::of(first).register };
    written == HardwareBits::of(second).register
}

fn writes_m0(op: &Op) -> bool {
    op.writes_file(File::M0)
}

fn indexes_by_m0(op: &Op) -> bool {
    let moves_data_by_m0 = op.is(T::READS_M0) && op.is(T::LOAD | T::STORE);
    op.is(T::INDEXED | T::INTERPOLATES) || moves_data_by_m0 || op.reads_file(File::LdsDirect)
}

fn is_wide_data(operand: &Operand) -> bool {
    operand.role == Role::Data && operand.register.count > 2
}

/// A buffer store takes one wait state to read a register for its scalar offset.
fn until_data_is_read(Pair { gpu, first, .. }: &Pair) -> u8 {
    let reads_offset = first.is(T::BUFFER) && first.register(Role::ScalarOffset).is_some();
    1 + u8::from(gpu.is(GFX942.to(GFX950))) - u8::from(reads_offset)
}

fn overwrites_replayed_source(Pair { first, second, .. }: &Pair) -> bool {
    meet(first.writes().chain(second.writes()), first.reads().chain(second.reads()))
}

/// Compilers look at the last few accesses of a run.
fn spoils_replay(pair: &Pair, kind: T) -> Step {
    const LONGEST: u16 = 5;
    let (Pair { first, second, .. }, length) = (pair, pair.between.seen);
    if !first.is(kind) || length == LONGEST {
        return Step::Safe;
    }
    let stores = second.is(VMEM) && second.is(T::STORE | T::ATOMIC);
    let spoils = first.writes().next().is_some() && (stores || overwrites_replayed_source(pair));
    if spoils { Step::Found } else { Step::Back(length + 1) }
}
