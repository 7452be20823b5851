//! The workarounds that gfx10 to gfx1251 need.

use gfxas_isa::{File, Traits as T};
use gfxas_target::WaveSize;

use super::gcn::hardware_register;
use super::hazard::{ANY, Hazard, PASSED, Pair, Remedy, Step, VECTOR_MEMORY, meet, wait_states};
use super::matrix::passes;
use crate::gpu::*;
use crate::waits::{ANY_WAIT, Counter, each_wait};
use gfxas_analysis::{Op, Operand, Role, VMEM};

const GFX11: Families = GFX110.to(GFX115);
const MEMORY: T = VMEM.with(T::DS);
const SCALAR: T = T::SALU.with(T::SMEM);

/// `hwreg(HW_REG_WAVE_MODE, 0, 1)`. llc pads no other write of that register.
const LOWEST_MODE_BIT: u16 = 1;
/// The numbers of hardware registers.
const STATUS_AND_FLAGS: [u16; 4] = [2, 4, 17, 18];
/// The SGPRs that share their timing with the halves of `src_flat_scratch_base`.
const SCRATCH_BASE_TWIN: u16 = 102;

#[rustfmt::skip]
pub static HAZARDS: &[Hazard] = &[
    Hazard::new("vmem-sgpr-overwrite", GFX101, "a scalar write to a register that a vector memory or LDS access reads")
        .between(MEMORY, SCALAR)
        .where_second(|op| op.writes().any(Operand::is_scalar))
        .pattern(|pair, _| overwrites_memory_source(pair))
        .remedy(Remedy::Drain(&["vm_vsrc"])),
    Hazard::new("smem-sgpr-overwrite", GFX101, "a VALU write to an SGPR that a scalar load reads")
        .between(T::SMEM, T::VALU)
        .where_second(|op| op.writes().any(Operand::is_scalar))
        .pattern(|pair, _| overwrites_scalar_load_source(pair))
        .remedy(Remedy::Advice("insert `s_mov_b32 null, 0` before this instruction")),
    Hazard::new("exec-read-overwrite", GFX101, "a VALU write of `exec` after another unit read it")
        .between(ANY, T::VALU)
        .where_second(|op| op.writes_file(File::Exec))
        .pattern(|pair, _| overwrites_exec(pair))
        .remedy(Remedy::Drain(&["sa_sdst"])),
    Hazard::new("lds-branch-vmem", GFX101, "an LDS access and a vector memory access with a branch between them")
        .between(T::DS, MEMORY)
        .pattern(changes_memory_across_branch)
        .remedy(Remedy::Advice("insert `s_waitcnt_vscnt null, 0` before this instruction")),
    Hazard::new("nsa-buffer", GFX101, "a buffer access with bit 1 or 2 of its offset set, after an image access with a long address list")
        .between(T::IMAGE, T::BUFFER)
        .wait_states(1, |pair| pair.first.instruction.words().len() >= 4 && pair.second.field("offset") & 6 != 0),
    Hazard::new("atomic-denorm-mode", GFX101.to(GFX103), "`s_denorm_mode` after an atomic on floats")
        .between(T::FLOAT_ATOMIC, T::SETS_DENORMALS)
        .spaced(3, |pair| if pair.first.is(T::VALU.with(ANY_WAIT)) { PASSED } else { wait_states(pair) }, |_| true),
    Hazard::new("cmpx-permlane", GFX101.and(GFX110.to(GFX125)), "`v_permlane` after a compare that writes `exec`")
        .between(T::COMPARE, T::PERMLANE)
        .pattern(|Pair { first, .. }, _| Step::until(first.is(T::COMPARE) && first.writes_file(File::Exec), || computes(first)))
        .remedy(Remedy::Advice("insert a VALU instruction other than `v_nop`, such as `v_mov_b32 v0, v0`, before this one")),

    Hazard::new("trans-result-use", GFX110, "a VALU read of a transcendental result")
        .between(T::TRANSCENDENTAL, T::VALU)
        .pattern(reads_transcendental)
        .remedy(Remedy::Drain(&["va_vdst"])),
    Hazard::new("partial-forwarding", GFX11, "a wave64 VALU read of two results from either side of an SALU write of `exec`")
        .between(T::VALU, T::VALU)
        .where_second(|op| op.wave == WaveSize::Wave64 && op.reads().filter(|it| it.is_vector()).count() > 1)
        .pattern(reads_across_exec_write)
        .remedy(Remedy::Drain(&["va_vdst"])),
    Hazard::new("valu-lds-direct", GFX110.to(GFX120), "an LDS parameter or direct load to a VGPR that the VALU is using")
        .between(T::VALU, T::LDS_DIRECT)
        .pattern(loads_under_valu)
        .remedy(Remedy::Advice("lower this instruction's `wait_vdst` (gfx12: `wait_va_vdst`) to the number of VALU instructions between the two, or to 0")),
    Hazard::new("vmem-lds-direct", GFX110.to(GFX120), "an LDS parameter or direct load to a VGPR that a memory access is using")
        .between(MEMORY, T::LDS_DIRECT)
        .where_second(|op| op.instruction.field("wait_vm_vsrc") != Some(0))
        .pattern(|pair, _| loads_under_memory(pair))
        .remedy(Remedy::Drain(&["vm_vsrc"])),
    Hazard::new("wmma-result-factor", GFX110.to(GFX125), "a WMMA's result as the factor or index of another")
        .between(T::WMMA, T::WMMA)
        .valus(9, feeds_factor)
        .depending(|pair| 1 + shadow(&pair.first)),

    Hazard::new("wmma-overlap", GFX125, "a VALU use of a WMMA's result, or write to its factors, while it runs")
        .between(T::WMMA, T::VALU)
        .where_second(|op| !op.is(T::WMMA.with(T::TRANSCENDENTAL)))
        .valus(8, |pair| pair.shares_result() || pair.overwrites_source(|it| is_factor(&pair.first, it)))
        .depending(|pair| shadow(&pair.first)),
    Hazard::new("trans-overlap", GFX125, "a VALU read of a transcendental's result, or write to its source, while it runs")
        .between(T::TRANSCENDENTAL, T::VALU)
        .where_second(|op| !op.is(T::TRANSCENDENTAL))
        .valus(1, |pair| pair.feeds(|_| true) || pair.overwrites_source(|_| true)),
    Hazard::new("valu-mode-write", GFX125, "a write of the mode register's lowest bit after a VALU instruction")
        .between(T::VALU, T::SETS_STATE)
        .where_second(|op| op.immediate() == LOWEST_MODE_BIT)
        .valus(2, |pair| computes(&pair.first)),
    Hazard::new("status-read", GFX125, "a read of the wave's status or exception flags while the ALUs are busy")
        .between(ANY, T::GETS_STATE)
        .where_second(|op| STATUS_AND_FLAGS.contains(&hardware_register(op)))
        .pattern(|Pair { first, .. }, _| Step::until(!first.is(T::CONTROL), || first.is(T::WAITS_ALU) && first.immediate() == 0))
        .remedy(Remedy::Advice("insert `s_wait_alu 0` before this instruction")),
    Hazard::new("async-barrier-arrive", GFX125, "`ds_atomic_async_barrier_arrive_b64` with no wait on each side")
        .between(T::ASYNC_COUNT, ANY)
        .pattern(|pair, _| adjoins_async_barrier(pair))
        .remedy(Remedy::Drain(&["vm_vsrc"])),
    Hazard::new("scratch-base-read", GFX125, "a read of `src_flat_scratch_base` after a write of s102 or s103")
        .between(T::SALU.with(T::VALU), T::SALU.with(T::VALU))
        .where_second(|op| op.reads_file(File::FlatScratchBase))
        .spaced(10, scalar_writes, writes_scratch_base_twin)
        .remedy(Remedy::Drain(&["sa_sdst", "va_sdst"])),
];

fn computes(op: &Op) -> bool {
    op.is(T::VALU) && !op.is(T::VECTOR_NOP)
}

fn waits_for_zero(pair: &Pair, wanted: Counter) -> bool {
    let mut does = false;
    if pair.first.is(ANY_WAIT) {
        each_wait(pair.gpu, &pair.first, |counter, count| does |= counter == wanted && count == 0);
    }
    does
}

/// Whether memory accesses before this instruction have read their registers after it.
fn frees_memory_sources(op: &Op) -> bool {
    op.is(T::VALU) || op.is(T::WAITS_PACKED) && op.immediate() == 0 || op.drains("vm_vsrc")
}

/// Whether VALU instructions before this one have written their results after it.
fn ends_valu_work(op: &Op) -> bool {
    op.is(VECTOR_MEMORY) || op.drains("va_vdst")
}

fn overwrites_memory_source(pair: &Pair) -> Step {
    // Every access reads `exec`, but compilers trust the instructions that save it.
    let sets_exec = pair.second.writes_file(File::Exec) && !pair.second.is(T::WRITES_EXEC);
    let overwrites = || sets_exec || pair.overwrites_source(Operand::is_scalar);
    Step::until(pair.first.is(MEMORY) && overwrites(), || frees_memory_sources(&pair.first))
}

fn overwrites_scalar_load_source(pair: &Pair) -> Step {
    let first = &pair.first;
    Step::until(first.is(T::SMEM) && pair.overwrites_source(Operand::is_scalar), || {
        first.is(T::SALU) && !first.is(T::CONTROL.with(ANY_WAIT))
            || waits_for_zero(pair, Counter::Lds)
    })
}

fn overwrites_exec(Pair { first, .. }: &Pair) -> Step {
    let reads_exec = !first.is(T::VALU)
        && (first.is(VECTOR_MEMORY.with(T::MESSAGE)) || first.reads_file(File::Exec));
    Step::until(reads_exec, || {
        let writes_mask =
            first.is(T::VALU) && !first.is(T::LANE) && first.writes().any(Operand::is_scalar);
        writes_mask || first.drains("sa_sdst")
    })
}

/// `has_branched` is 1 once a branch has been passed.
fn changes_memory_across_branch(pair: &Pair, has_branched: u16) -> Step {
    let Pair { first, second, .. } = pair;
    if first.is(MEMORY) {
        let is_other = first.is(T::DS) != second.is(T::DS);
        return if is_other && has_branched == 1 { Step::Found } else { Step::Safe };
    }
    if waits_for_zero(pair, Counter::Store) {
        return Step::Safe;
    }
    Step::Back(has_branched | u16::from(first.is(T::BRANCH | T::JUMP)))
}

/// The result is ready after six VALU instructions, or two transcendental ones.
fn reads_transcendental(pair: &Pair, seen: u16) -> Step {
    let first = &pair.first;
    let [valus, transcendentals] = seen.to_le_bytes();
    if first.is(T::TRANSCENDENTAL) && pair.feeds(Operand::is_vector) {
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
fn reads_across_exec_write(pair: &Pair, seen: u16) -> Step {
    const PAST_EXEC: u8 = 1 << 7;
    let Pair { first, second, .. } = pair;
    // A bit for each source whose write has been passed.
    let [valus, found] = seen.to_le_bytes();
    if ends_valu_work(first) {
        return Step::Safe;
    }
    if !first.is(T::VALU) {
        return match first.is(T::SALU) && first.writes_file(File::Exec) {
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

/// `wait_vdst` lets that many VALU instructions still run. Transcendental ones end out of turn.
fn loads_under_valu(pair: &Pair, seen: u16) -> Step {
    let Pair { first, second, .. } = pair;
    let [valus, is_unordered] = seen.to_le_bytes();
    let is_unordered = is_unordered != 0 || first.is(T::TRANSCENDENTAL);
    if first.is(T::VALU) && touches_loaded_register(pair) {
        let allowed = if is_unordered { 0 } else { valus.into() };
        return if second.field("wait_vdst") > allowed { Step::Found } else { Step::Safe };
    }
    let valus = valus + u8::from(first.is(T::VALU));
    if valus == 15 || ends_valu_work(first) {
        return Step::Safe;
    }
    Step::Back(u16::from_le_bytes([valus, is_unordered.into()]))
}

fn loads_under_memory(pair: &Pair) -> Step {
    let first = &pair.first;
    Step::until(first.is(MEMORY) && touches_loaded_register(pair), || {
        let has_waited =
            first.is(T::LDS_DIRECT) && first.instruction.field("wait_vm_vsrc") == Some(0);
        frees_memory_sources(first) || first.is(T::EXPORT) || has_waited
    })
}

/// The VALU instructions that gfx1250 can run beside a WMMA.
fn shadow(wmma: &Op) -> u8 {
    passes(wmma) / 2
}

/// A sparse product adds to its destination, and its third source is an index.
fn is_factor(wmma: &Op, operand: &Operand) -> bool {
    let is_sparse = || wmma.writes().any(|result| result.is_read);
    matches!(operand.role, Role::Src0 | Role::Src1) || operand.role == Role::Src2 && is_sparse()
}

fn feeds_factor(pair: &Pair) -> bool {
    pair.feeds(|it| is_factor(&pair.second, it))
}

fn adjoins_async_barrier(Pair { first, second, .. }: &Pair) -> Step {
    let is_barrier = |op: &Op| op.is(T::DS) && op.is(T::ASYNC_COUNT);
    let has_wait = first.drains("vm_vsrc") || second.drains("vm_vsrc");
    Step::until((is_barrier(first) || is_barrier(second)) && !has_wait, || true)
}

fn scalar_writes(Pair { first, .. }: &Pair) -> u8 {
    if first.drains("sa_sdst") && first.drains("va_sdst") {
        return PASSED;
    }
    u8::from(first.is(T::SALU | T::VALU) && first.writes().any(Operand::is_scalar))
}

fn writes_scratch_base_twin(pair: &Pair) -> bool {
    pair.second.reads().filter(|it| it.is(File::FlatScratchBase)).any(|base| {
        let mut twin = base.register;
        (twin.file, twin.index) = (File::Sgpr, SCRATCH_BASE_TWIN + twin.index);
        pair.first.writes().any(|written| written.register.overlaps(twin))
    })
}
