//! The errata of gfx10. AMD's manuals list none of them, but LLVM and Mesa both work around them.

use gfxas_analysis::{Op, Operand};
use gfxas_isa::{Field, File, Traits as T};

use super::hazard::{Hazard, Step, drain};
use super::pair::*;
use crate::alu_wait::AluCounter::{SaSdst, VmVsrc};
use crate::gpu::*;
use crate::remedy::Remedy;
use crate::rule::declare_rules;
use crate::waits::{ANY_WAIT, Counter, WaitCounts};

declare_rules! {
    /// Through an erratum of gfx10.1, the scalar unit can overwrite an SGPR, `m0` or `exec` before
    /// an earlier vector memory or LDS access has read it. Any VALU instruction in between makes
    /// it safe. LLVM and Mesa both work around it.
    ///
    /// ```asm gfx1010
    /// buffer_store_dword v0, off, s[0:3], s4
    /// s_mov_b32 s4, 0
    /// ```
    VmemSgprOverwrite("vmem-sgpr-overwrite", Error, GFX101, "a scalar write to a register that a vector memory or LDS access reads");

    /// Through an erratum of gfx10.1, the VALU can overwrite an SGPR before an earlier scalar load
    /// has read it. A wait for the load makes it safe, and so does any SALU instruction in between,
    /// such as the `s_mov_b32 null, 0` that LLVM and Mesa add.
    ///
    /// ```asm gfx1010
    /// s_load_dword s4, s[0:1], 0
    /// v_readfirstlane_b32 s0, v0
    /// ```
    SmemSgprOverwrite("smem-sgpr-overwrite", Error, GFX101, "a VALU write to an SGPR that a scalar load reads");

    /// Through an erratum of gfx10.1, `v_cmpx` can overwrite `exec` before an earlier instruction of
    /// another unit has read it. LLVM and Mesa both work around it.
    ///
    /// ```asm gfx1010
    /// s_mov_b32 s0, exec_lo
    /// v_cmpx_eq_u32 v0, v1
    /// ```
    ExecReadOverwrite("exec-read-overwrite", Error, GFX101, "a VALU write of `exec` after another unit read it");

    /// Through an erratum of gfx10.1, a branch hides the change between LDS and vector memory, at
    /// which the hardware should wait. LLVM and Mesa both work around it.
    ///
    /// ```asm gfx1010
    /// ds_write_b32 v0, v1
    /// s_branch next
    /// next: global_store_dword v[0:1], v2, off
    /// ```
    LdsBranchVmem("lds-branch-vmem", Error, GFX101, "an LDS access and a vector memory access with a branch between them");

    /// Through an erratum of gfx10.1, a buffer access can fail straight after an image access of 16
    /// bytes or more. LLVM and Mesa both put 1 wait state between them.
    ///
    /// ```asm gfx1010
    /// image_sample_d v[0:3], [v4, v6, v8, v10, v12, v14], s[0:7], s[8:11] dmask:0xf dim:SQ_RSRC_IMG_2D
    /// buffer_load_dword v20, off, s[0:3], 0 offset:4
    /// ```
    NsaBuffer("nsa-buffer", Error, GFX101, "a buffer access with bit 1 or 2 of its offset set, after an image access with a long address list");

    /// llc puts 3 wait states between an atomic on floats and `s_denorm_mode`, unless a VALU
    /// instruction or a wait stands between them. AMD's manuals do not list this case.
    ///
    /// ```asm gfx1030
    /// global_atomic_fmax v[0:1], v2, off
    /// s_denorm_mode 0
    /// ```
    AtomicDenormMode("atomic-denorm-mode", Warning, GFX101.to(GFX103), "`s_denorm_mode` after an atomic on floats").cautious();

    /// AMD's manuals forbid `v_permlane` straight after `v_cmpx`, and ask for another VALU
    /// instruction between them. From gfx11 they accept `v_nop`; llc does not, which is a warning.
    /// llc adds nothing on gfx10.3, so there only neighbours are reported, as a warning.
    ///
    /// ```asm gfx1100
    /// v_cmpx_eq_u32 v0, v1
    /// v_permlane16_b32 v2, v3, s0, s1
    /// ```
    CmpxPermlane("cmpx-permlane", Error, GFX101.to(GFX125), "`v_permlane` after a compare that writes `exec`");
}

const SCALAR: T = T::SALU.with(T::SMEM);

#[rustfmt::skip]
pub static HAZARDS: &[Hazard] = &[
    Hazard::new(VmemSgprOverwrite::RULE, MEMORY, SCALAR)
        .where_second(writes_scalar)
        .sharing(|pair| pair.overwrites_source(Operand::is_scalar))
        .until(|_, op| frees_memory_sources(op))
        .remedy(|_| drain(&[VmVsrc])),
    // Every access reads `exec`, but compilers trust the instructions that save it.
    Hazard::new(VmemSgprOverwrite::RULE, MEMORY, SCALAR)
        .where_second(|op| writes_exec(op) && !op.is(T::WRITES_EXEC))
        .until(|_, op| frees_memory_sources(op))
        .remedy(|_| drain(&[VmVsrc])),
    Hazard::new(SmemSgprOverwrite::RULE, T::SMEM, T::VALU)
        .where_second(writes_scalar)
        .sharing(|pair| pair.overwrites_source(Operand::is_scalar))
        .until(|gpu, op| op.is(T::SALU) && !op.is(T::CONTROL.with(ANY_WAIT)) || waits_for_zero(gpu, op, Counter::Lds))
        .remedy(|pair| Remedy::Wait(WaitCounts::until(pair.gpu, Counter::Lds, 0))),
    Hazard::new(ExecReadOverwrite::RULE, SCALAR.with(VECTOR_MEMORY), T::VALU)
        .where_first(|op| op.is(VECTOR_MEMORY.with(T::MESSAGE)) || op.reads_file(File::Exec))
        .where_second(writes_exec)
        .until(|_, op| op.is(T::VALU) && !op.is(T::LANE) && writes_scalar(op) || drains(op, SaSdst))
        .remedy(|_| drain(&[SaSdst])),
    Hazard::pattern(LdsBranchVmem::RULE, T::DS, MEMORY, changes_memory_across_branch)
        .remedy(|pair| Remedy::Wait(WaitCounts::until(pair.gpu, Counter::Store, 0))),
    Hazard::new(NsaBuffer::RULE, T::IMAGE, T::BUFFER)
        .where_first(|op| op.instruction.words().len() >= 4)
        .where_second(|op| op.get(Field::OFFSET) & 6 != 0)
        .wait_states(1),
    Hazard::new(AtomicDenormMode::RULE, T::FLOAT_ATOMIC, T::SETS_DENORMALS)
        .wait_states(3)
        .until(|_, op| op.is(T::VALU.with(ANY_WAIT))),
    Hazard::new(CmpxPermlane::RULE, T::COMPARE, T::PERMLANE)
        .where_first(writes_exec)
        .until(|gpu, op| computes(op) || gpu.is(GFX103))
        .remedy(copy_source_to_itself)
        .doubt(|pair, _| (pair.gpu.is(GFX103) || pair.gpu.generation >= 11 && pair.between.distance.valus > 0)
            .then_some("AMD's manual and LLVM disagree on whether this is needed")),
];

/// Whether memory accesses before this instruction have read their registers after it.
pub fn frees_memory_sources(op: &Op) -> bool {
    op.is(T::VALU) || op.is(T::WAITS_PACKED) && op.immediate() == 0 || drains(op, VmVsrc)
}

/// `seen` is 1 once a branch has been passed.
fn changes_memory_across_branch(Pair { gpu, first, second, between, .. }: &Pair) -> Step {
    if first.is(MEMORY) {
        let is_other = first.is(T::DS) != second.is(T::DS);
        return if is_other && between.seen == 1 { Step::Found } else { Step::Safe };
    }
    if waits_for_zero(*gpu, first, Counter::Store) {
        return Step::Safe;
    }
    Step::Back(between.seen | u16::from(first.is(T::BRANCH | T::JUMP)))
}

/// A VALU instruction that changes nothing. `s_set_vgpr_msb` could make it a copy between banks.
fn copy_source_to_itself(Pair { second, .. }: &Pair) -> Remedy {
    let vgprs = || second.operands.iter().filter(|it| it.is_vector());
    match vgprs().find(|it| it.is_read) {
        Some(source) if vgprs().all(|it| it.register.index < 256) => {
            Remedy::Insert(vec![format!("v_mov_b32 v{0}, v{0}", source.register.index)])
        }
        _ => "move a VALU instruction other than `v_nop` between the two".into(),
    }
}
