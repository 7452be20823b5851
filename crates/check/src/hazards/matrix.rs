//! The wait states around CDNA's matrix and dot products.

use gfxas_isa::{File, Traits as T};

use super::hazard::{Hazard, Pair, Step, VECTOR_MEMORY, wait_states};
use crate::gpu::*;
use gfxas_analysis::{Op, Operand, Role, VMEM};

const CDNA: Families = GFX908.to(GFX950);
const FROM_GFX90A: Families = GFX90A.to(GFX950);
const USERS: T = T::VALU.with(VECTOR_MEMORY);
const LONGEST: u8 = 20;

#[rustfmt::skip]
pub static HAZARDS: &[Hazard] = &[
    Hazard::new("mfma-result-read", CDNA, "a read of an MFMA's result")
        .between(T::MFMA, USERS)
        .where_second(|op| !op.is(T::MFMA))
        .wait_states(LONGEST, |pair| pair.feeds(Operand::is_vector))
        .depending(until_readable),
    Hazard::new("mfma-result-overwrite", CDNA, "a write to an MFMA's result")
        .between(T::MFMA, USERS)
        .where_second(|op| !op.is(T::MFMA))
        .wait_states(LONGEST, |pair| pair.overwrites_result())
        .depending(until_writable),
    Hazard::new("mfma-addend-overwrite", CDNA, "a write to an MFMA's addend")
        .between(T::MFMA, USERS)
        .where_second(|op| !op.is(T::MFMA))
        .wait_states(15, |pair| pair.overwrites_source(|it| it.role == Role::Src2))
        .depending(until_addend_is_read),
    Hazard::new("mfma-result-factor", CDNA, "an MFMA's result as the factor of another")
        .between(T::MFMA, T::MFMA)
        .wait_states(LONGEST, |pair| pair.feeds(|it| it.role != addend_role(&pair.second)))
        .depending(|pair| if pair.gpu.is(GFX908) { 4 } else { until_readable(pair) }),
    Hazard::new("mfma-result-addend", CDNA, "an MFMA's result as the addend of another")
        .between(T::MFMA, T::MFMA)
        .wait_states(18, |pair| pair.feeds_role(addend_role(&pair.second)))
        .depending(until_addable),
    Hazard::new("valu-vgpr-mfma", CDNA, "a matrix instruction's read of a register that the VALU wrote")
        .between(T::VALU, T::MFMA.with(T::PACKED))
        .wait_states(2, |pair| enters_matrix_unit(pair) && has_plain_source(pair)),
    Hazard::new("valu-exec-mfma", CDNA, "a matrix instruction after a VALU write of `exec`")
        .between(T::VALU, T::MFMA.with(T::PACKED))
        .wait_states(4, |pair| enters_matrix_unit(pair) && pair.first_writes_exec()),
    Hazard::new("accvgpr-write-read", GFX908, "a read of an AGPR that `v_accvgpr_write` wrote")
        .between(T::PACKED, T::MFMA.with(T::PACKED))
        .wait_states(3, |pair| pair.feeds(|it| it.is(File::Agpr)))
        .depending(|pair| if pair.feeds(|it| it.role != Role::Src2) { 3 } else { 1 }),
    Hazard::new("accvgpr-read-memory", GFX908, "a memory access's read of a VGPR that `v_accvgpr_read` wrote")
        .between(T::PACKED, VMEM.with(T::DS))
        .wait_states(2, |pair| pair.first.reads_file(File::Agpr) && pair.feeds(Operand::is_vector))
        .cautious(),
    Hazard::new("accvgpr-between", GFX908, "a memory access's read of a VALU result, with an AGPR move between them")
        .between(T::VALU, VMEM.with(T::DS))
        .pattern(|pair, seen| across(pair, seen, is_agpr_move))
        .cautious(),
    Hazard::new("dgemm-between", GFX90A, "a memory access's read of a VALU result, with a double-precision MFMA between them")
        .between(T::DOUBLE_MATRIX, VMEM.with(T::DS))
        .pattern(|pair, seen| across(pair, seen, |op| op.is(T::DOUBLE_MATRIX))),
    Hazard::new("dgemm-fma", FROM_GFX90A, "`v_fma_f64` after a double-precision MFMA")
        .between(T::DOUBLE_MATRIX, T::DOUBLE_FMA)
        .wait_states(2, |_| true),
    Hazard::new("dot-result", FROM_GFX90A, "a use of a dot product, other than adding to it in the same way")
        .between(T::DOT, USERS)
        .wait_states(3, uses_dot_result),
];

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
    let Pair { gpu, first, second } = pair;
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
    let Pair { gpu, first, second } = pair;
    let is_cdna3 = gpu.is(GFX942.to(GFX950));
    let is_double = |op: &Op| op.is(T::DOUBLE_MATRIX);
    if first.register(Role::Dest) == second.register(addend_role(second)) {
        // A whole result is handed straight on, unless the product is too short for that.
        return match is_double(first) {
            true if is_double(second) && !is_large(first) => 4,
            false if is_cdna3 && passes(first) == 2 => 2,
            _ => 0,
        };
    }
    let is_on_valu = is_double(second) || runs_on_valu(*gpu, second);
    match is_double(first) {
        true if !is_on_valu => 0,
        true if !is_large(first) => 4,
        true if gpu.is(GFX950) => 17,
        true => 9,
        false if gpu.is(GFX908) => 2,
        false if gpu.is(GFX90A) => passes(first) + u8::from(is_double(second)),
        false if runs_on_valu(*gpu, first) => {
            if is_on_valu {
                passes(first)
            } else {
                0
            }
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
fn across(pair: &Pair, distance: u16, is_obstacle: fn(&Op) -> bool) -> Step {
    let is_plain = pair.first.is(T::VALU) && !pair.first.is(T::MFMA) && !is_agpr_move(&pair.first);
    match distance {
        0 if is_obstacle(&pair.first) => Step::Back(wait_states(pair).into()),
        1 if is_plain && pair.feeds(Operand::is_vector) => Step::Found,
        _ => Step::Safe,
    }
}

fn uses_dot_result(pair: &Pair) -> bool {
    if pair.second.is(T::MFMA) || !pair.shares_result() {
        return false;
    }
    let is_alike = pair.first.instruction.name() == pair.second.instruction.name();
    !is_alike || pair.feeds(|it| matches!(it.role, Role::Src0 | Role::Src1))
}
