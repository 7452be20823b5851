//! The wait states around CDNA's matrix and dot products.

use gfxas_analysis::{Op, Operand, Role};
use gfxas_isa::{File, Traits as T};

use super::gcn::exec_superseded;
use super::hazard::{Hazard, Step};
use super::pair::{MEMORY, Pair, VECTOR_MEMORY, writes_exec};
use crate::gpu::*;
use crate::rule::declare_rules;

const CDNA: Families = GFX908.to(GFX950);
const FROM_GFX90A: Families = GFX90A.to(GFX950);

declare_rules! {
    /// An MFMA writes its result up to 20 wait states after it starts, and nothing waits for it.
    /// AMD's manuals and llc give the same distances, which grow with the MFMA's passes.
    ///
    /// Both count another MFMA between the two as one wait state, although it cannot start until
    /// the one before has made its passes. AMD's own kernels rely on that delay, so the finding is
    /// only a warning where the delay makes up the distance.
    ///
    /// ```asm gfx942
    /// v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], v[0:3]
    /// v_add_f32 v8, v0, v1
    /// ```
    MfmaResultRead("mfma-result-read", Error, CDNA, "a read of an MFMA's result");

    /// An MFMA that is still running would overwrite the newer value. The distances come from AMD's
    /// manuals and llc, and other MFMAs in between count as they do for `mfma-result-read`.
    ///
    /// ```asm gfx942
    /// v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], v[0:3]
    /// v_mov_b32 v0, 0
    /// ```
    MfmaResultOverwrite("mfma-result-overwrite", Error, CDNA, "a write to an MFMA's result");

    /// An MFMA reads its addend during all its passes. The distances come from AMD's manuals and
    /// llc, and other MFMAs in between count as they do for `mfma-result-read`.
    ///
    /// ```asm gfx942
    /// v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], v[8:11]
    /// v_mov_b32 v8, 0
    /// ```
    MfmaAddendOverwrite("mfma-addend-overwrite", Error, CDNA, "a write to an MFMA's addend");

    /// An MFMA's result is not forwarded to the factors or the index of another. The distances come
    /// from AMD's manuals and llc, and other MFMAs in between count as they do for
    /// `mfma-result-read`.
    ///
    /// ```asm gfx942
    /// v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], v[0:3]
    /// v_mfma_f32_16x16x16_f16 v[8:11], v[0:1], v[6:7], v[8:11]
    /// ```
    MfmaResultFactor("mfma-result-factor", Error, CDNA, "an MFMA's result as the factor of another");

    /// An MFMA hands its result straight to the next one only where that adds to exactly the same
    /// registers and makes as many passes on the same unit. AMD's manuals ask for wait states in
    /// all other cases. llc 22 and 23 leave them out where only the kind of product differs.
    ///
    /// ```asm gfx942
    /// v_mfma_f32_16x16x16_f16 v[0:3], v[12:13], v[14:15], v[0:3]
    /// v_mfma_f32_16x16x4_f32 v[0:3], v10, v11, v[0:3]
    /// ```
    MfmaResultAddend("mfma-result-addend", Error, CDNA, "an MFMA's result as the addend of another");

    /// The VALU's results are not forwarded to the matrix unit. AMD's manuals and llc both ask for 2
    /// wait states. Another MFMA in between holds this one back for at least that long, so that case
    /// is only a warning, as it is for `mfma-result-read`.
    ///
    /// ```asm gfx942
    /// v_mov_b32 v4, 0
    /// v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], v[0:3]
    /// ```
    ValuVgprMfma("valu-vgpr-mfma", Error, CDNA, "a matrix instruction's read of a register that the VALU wrote");

    /// A new `exec` is not forwarded to the matrix unit. AMD's manuals and llc both ask for 4 wait
    /// states. It is only a warning where the SALU has since written `exec`, because the product then
    /// gets that value. MIOpen's kernels rely on that when they mask a load between two products.
    ///
    /// ```asm gfx942
    /// v_cmpx_eq_u32 vcc, v8, v9
    /// v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], v[0:3]
    /// ```
    ValuExecMfma("valu-exec-mfma", Error, CDNA, "a matrix instruction after a VALU write of `exec`");

    /// On gfx908, `v_accvgpr_write` goes through the matrix unit. AMD's manual and llc both ask for
    /// 3 wait states before its result is read, or 1 before it is an MFMA's addend.
    ///
    /// ```asm gfx908
    /// v_accvgpr_write_b32 a0, v0
    /// v_accvgpr_read_b32 v1, a0
    /// ```
    AccvgprWriteRead("accvgpr-write-read", Error, GFX908, "a read of an AGPR that `v_accvgpr_write` wrote");

    /// llc puts 2 wait states between `v_accvgpr_read` and a memory access that reads its result.
    /// AMD's manual does not list this case.
    ///
    /// ```asm gfx908
    /// v_accvgpr_read_b32 v1, a0
    /// ds_write_b32 v0, v1
    /// ```
    AccvgprReadMemory("accvgpr-read-memory", Warning, GFX908, "a memory access's read of a VGPR that `v_accvgpr_read` wrote").cautious();

    /// llc adds 1 wait state where just an AGPR move stands between a VALU instruction and a memory
    /// access that reads its result. AMD's manual does not list this case.
    ///
    /// ```asm gfx908
    /// v_mov_b32 v1, 0
    /// v_accvgpr_read_b32 v8, a0
    /// ds_write_b32 v0, v1
    /// ```
    AccvgprBetween("accvgpr-between", Warning, GFX908, "a memory access's read of a VALU result, with an AGPR move between them").cautious();

    /// Through an erratum of gfx90a, a memory access does not wait for a VALU result if a
    /// double-precision MFMA stands between the two. llc adds 1 wait state.
    ///
    /// ```asm gfx90a
    /// v_mov_b32 v8, 0
    /// v_mfma_f64_4x4x4f64 a[0:1], v[0:1], v[2:3], 0
    /// ds_write_b32 v4, v8
    /// ```
    DgemmBetween("dgemm-between", Error, GFX90A, "a memory access's read of a VALU result, with a double-precision MFMA between them");

    /// llc puts 2 wait states between a double-precision MFMA and `v_fma_f64`, whatever their
    /// registers. AMD's manuals do not list this case.
    ///
    /// ```asm gfx90a
    /// v_mfma_f64_4x4x4f64 a[0:1], v[0:1], v[2:3], 0
    /// v_fma_f64 v[8:9], v[4:5], v[4:5], v[4:5]
    /// ```
    DgemmFma("dgemm-fma", Warning, FROM_GFX90A, "`v_fma_f64` after a double-precision MFMA").cautious();

    /// A dot product is forwarded only to the addend of the same instruction. AMD's manuals ask for
    /// 3 wait states before any other use. llc does too, except before an MFMA.
    ///
    /// ```asm gfx90a
    /// v_dot2_f32_f16 v0, v1, v2, v3
    /// v_mov_b32 v4, v0
    /// ```
    DotResult("dot-result", Error, FROM_GFX90A, "a use of a dot product, other than adding to it in the same way");
}

const USERS: T = T::VALU.with(VECTOR_MEMORY);
const LONGEST: u8 = 20;

/// A hazard after an MFMA, whose distance depends on the pair.
const fn after_mfma(rule: &'static crate::Rule, second: T, needs: fn(&Pair) -> u8) -> Hazard {
    Hazard::new(rule, T::MFMA, second).wait_states(LONGEST).depending(needs).doubt(has_had_time)
}

#[rustfmt::skip]
pub static HAZARDS: &[Hazard] = &[
    after_mfma(MfmaResultRead::RULE, USERS, until_readable)
        .where_second(|op| !op.is(T::MFMA))
        .sharing(|pair| pair.feeds(Operand::is_vector)),
    after_mfma(MfmaResultOverwrite::RULE, USERS, until_writable)
        .where_second(|op| !op.is(T::MFMA))
        .sharing(|pair| pair.overwrites_result()),
    after_mfma(MfmaAddendOverwrite::RULE, USERS, until_addend_is_read)
        .where_second(|op| !op.is(T::MFMA))
        .sharing(|pair| pair.overwrites_source(|it| it.role == Role::Src2)),
    after_mfma(MfmaResultFactor::RULE, T::MFMA, |pair| if pair.gpu.is(GFX908) { 4 } else { until_readable(pair) })
        .sharing(|pair| pair.feeds(|it| it.role != addend_role(&pair.second))),
    after_mfma(MfmaResultAddend::RULE, T::MFMA, until_addable)
        .sharing(|pair| pair.feeds_role(addend_role(&pair.second))),
    Hazard::new(ValuVgprMfma::RULE, T::VALU, T::MFMA.with(T::PACKED))
        .sharing(|pair| enters_matrix_unit(pair) && has_plain_source(pair))
        .wait_states(2)
        .doubt(has_had_time),
    Hazard::new(ValuExecMfma::RULE, T::VALU, T::MFMA.with(T::PACKED))
        .where_first(writes_exec)
        .wait_states(4)
        .depending(|pair| if enters_matrix_unit(pair) { 4 } else { 0 })
        .doubt(exec_superseded),
    Hazard::new(AccvgprWriteRead::RULE, T::PACKED, T::MFMA.with(T::PACKED))
        .sharing(|pair| pair.feeds(|it| it.is(File::Agpr)))
        .wait_states(3)
        .depending(|pair| if pair.feeds(|it| it.role != Role::Src2) { 3 } else { 1 }),
    Hazard::new(AccvgprReadMemory::RULE, T::PACKED, MEMORY)
        .where_first(|op| op.reads_file(File::Agpr))
        .sharing(|pair| pair.feeds(Operand::is_vector))
        .wait_states(2),
    Hazard::pattern(AccvgprBetween::RULE, T::PACKED, MEMORY, |pair| across(pair, is_agpr_move)),
    Hazard::pattern(DgemmBetween::RULE, T::DOUBLE_MATRIX, MEMORY, |pair| across(pair, |op| op.is(T::DOUBLE_MATRIX))),
    Hazard::new(DgemmFma::RULE, T::DOUBLE_MATRIX, T::DOUBLE_FMA)
        .wait_states(2),
    Hazard::new(DotResult::RULE, T::DOT, USERS)
        .sharing(uses_dot_result)
        .wait_states(3),
];

/// The two may be far enough apart once each MFMA waits for the one before.
fn has_had_time(Pair { gpu, first, between, .. }: &Pair, needs: u8) -> Option<&'static str> {
    let after_first = between.time_from_product.saturating_add(busy_time(*gpu, first));
    let has = between.time >= needs || between.time_from_product != 0 && after_first > needs;
    has.then_some("the MFMAs in between take long enough, so only LLVM asks for this")
}

/// The wait states for which an instruction keeps the next product out of the matrix unit.
pub fn busy_time(gpu: Gpu, op: &Op) -> u8 {
    if op.is(T::MFMA | T::WMMA) && !runs_on_valu(gpu, op) { passes(op) } else { 0 }
}

/// The passes of a matrix product: about the cycles that it takes, in fours.
pub fn passes(op: &Op) -> u8 {
    let listed = [(T::PASSES_2, 2), (T::PASSES_4, 4), (T::PASSES_8, 8), (T::PASSES_16, 16)];
    let passes = listed.iter().find(|(traits, _)| op.is(*traits)).map_or(0, |&(_, passes)| passes);
    let bytes_take = if op.is(T::WMMA) { 16 } else { 8 };
    let is_narrow = |role| op.register(role).is_some_and(|factor| factor.count < bytes_take);
    let is_quick = op.is(T::MIXED_FORMATS) && is_narrow(Role::Src0) && is_narrow(Role::Src1);
    if is_quick { passes / 2 } else { passes }
}

/// A sparse product adds to its destination, and its third source is an index.
fn addend_role(op: &Op) -> Role {
    if op.is(T::SMFMAC) { Role::Dest } else { Role::Src2 }
}

/// From gfx942, products of 32-bit floats run on the VALU's own hardware.
fn runs_on_valu(gpu: Gpu, op: &Op) -> bool {
    op.is(T::SINGLE_MATRIX) && gpu.is(GFX942.to(GFX950))
}

fn is_large(double: &Op) -> bool {
    double.register(Role::Dest).is_some_and(|result| result.count > 2)
}

/// gfx950 takes one more wait state for all but its shortest products.
fn gfx950_extra(pair: &Pair) -> u8 {
    u8::from(pair.gpu.is(GFX950) && passes(&pair.first) > 2)
}

fn until_readable(pair: &Pair) -> u8 {
    let Pair { gpu, first, second, .. } = pair;
    if first.is(T::DOUBLE_MATRIX) {
        return match (is_large(first), second.is(T::VALU)) {
            (false, true) => 6,
            (false, false) => 9,
            (true, true) if gpu.is(GFX950) => 19,
            (true, true) => 11,
            (true, false) => 18,
        };
    }
    let is_early = gpu.is(GFX908) || runs_on_valu(*gpu, first);
    passes(first) + if is_early { 2 } else { 3 + gfx950_extra(pair) }
}

fn until_writable(pair: &Pair) -> u8 {
    match &pair.first {
        first if first.is(T::DOUBLE_MATRIX) && is_large(first) => 11,
        first if first.is(T::DOUBLE_MATRIX) => 6,
        first if pair.gpu.is(GFX908) => passes(first).saturating_sub(1),
        _ => until_readable(pair),
    }
}

fn until_addend_is_read(pair: &Pair) -> u8 {
    if pair.first.is(T::SMFMAC) || runs_on_valu(pair.gpu, &pair.first) {
        return 0;
    }
    passes(&pair.first).saturating_sub(if pair.gpu.is(GFX908) { 3 } else { 1 })
}

fn until_addable(pair: &Pair) -> u8 {
    let Pair { gpu, first, second, .. } = pair;
    let is_cdna3 = gpu.is(GFX942.to(GFX950));
    let is_double = |op: &Op| op.is(T::DOUBLE_MATRIX);
    let is_on_valu = is_double(second) || runs_on_valu(*gpu, second);
    let is_alike =
        passes(first) == passes(second) && runs_on_valu(*gpu, first) == runs_on_valu(*gpu, second);
    let is_whole = first.register(Role::Dest) == second.register(addend_role(second));
    if is_whole && is_alike {
        // A whole result is handed straight on, unless the product is too short for that.
        return match is_double(first) {
            true if is_double(second) && !is_large(first) => 4,
            false if is_cdna3 && passes(first) == 2 => 2,
            _ => 0,
        };
    }
    match is_double(first) {
        true if !is_on_valu => 0,
        true if !is_large(first) => 4,
        true if gpu.is(GFX950) => 17,
        true => 9,
        false if gpu.is(GFX908) => 2,
        false if gpu.is(GFX90A) => passes(first) + u8::from(is_double(second)),
        false if runs_on_valu(*gpu, first) => {
            let is_in_step = is_whole && passes(first) == passes(second);
            if is_on_valu || gpu.is(GFX942) && !is_in_step { passes(first) } else { 0 }
        }
        false if is_on_valu => passes(first) + 1 + gfx950_extra(pair),
        false => passes(first) + 1 + u8::from(gpu.is(GFX950)),
    }
}

fn is_agpr_move(op: &Op) -> bool {
    op.is(T::PACKED) && op.operands.iter().any(|it| it.is(File::Agpr))
}

/// On gfx908, `v_accvgpr_write` goes the same way as an MFMA.
fn enters_matrix_unit(pair: &Pair) -> bool {
    pair.second.is(T::MFMA) || pair.gpu.is(GFX908) && pair.second.writes_file(File::Agpr)
}

fn has_plain_source(pair: &Pair) -> bool {
    match pair.gpu.is(GFX908) {
        true => pair.feeds(|it| it.is(File::Vgpr)),
        false => !pair.first.is(T::MFMA | T::DOT) && pair.feeds(Operand::is_vector),
    }
}

/// A VALU result, read two instructions later, with one that `is_obstacle` between them.
fn across(pair: &Pair, is_obstacle: fn(&Op) -> bool) -> Step {
    let is_plain = pair.first.is(T::VALU) && !pair.first.is(T::MFMA) && !is_agpr_move(&pair.first);
    match pair.between.seen {
        0 if is_obstacle(&pair.first) => Step::Back(1),
        1 if is_plain && pair.feeds(Operand::is_vector) => Step::Found,
        _ => Step::Safe,
    }
}

fn uses_dot_result(pair: &Pair) -> bool {
    let is_alike = pair.first.instruction.name() == pair.second.instruction.name();
    let feeds_factor = || pair.feeds(|it| matches!(it.role, Role::Src0 | Role::Src1));
    pair.shares_result() && (!is_alike || feeds_factor())
}
