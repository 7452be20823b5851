//! Errata and limits of single instructions.

use gfxas_analysis::{Op, Operand, Role};
use gfxas_isa::{Register, Traits as T};

use crate::Checker;
use crate::gpu::{Families, GFX101};
use crate::rule::{Rule, declare_rules};
use crate::violation::{Subject, Violation};

declare_rules! {
    /// Through an erratum of gfx10.1, a branch whose offset is 0x3f goes astray. Where the target is
    /// a label, the assembler avoids that offset by itself, as LLVM does.
    ///
    /// ```asm gfx1010
    /// s_cbranch_scc1 0x3f
    /// ```
    BranchOffset3f("branch-offset-3f", Error, GFX101, "a branch over exactly 63 words, which goes astray");

    /// Some instructions write the first part of their result before they have read all their
    /// sources. AMD's manual says so of gfx1250's scaled conversions. LLVM also keeps the registers
    /// apart for the widest conversions of gfx950, for `v_qsad` and `v_mqsad`, and on gfx11.0 for
    /// `v_mad_u64_u32` and `v_mad_i64_i32`.
    ///
    /// ```asm gfx950
    /// v_cvt_scalef32_2xpk16_fp6_f32 v[16:21], v[0:15], v[16:31], v40
    /// ```
    ResultOverlap("result-overlap", Error, Families::ALL, "a result that overlaps a source which is still being read");
}

struct Restriction {
    rule: &'static Rule,
    /// The instructions that it is about.
    traits: T,
    is_broken: fn(&Op) -> bool,
    advice: &'static str,
}

const RESTRICTIONS: [Restriction; 2] = [
    Restriction {
        rule: BranchOffset3f::RULE,
        traits: T::CONTROL,
        is_broken: |op| op.instruction.branch_offset() == Some(4 * 0x3f),
        advice: "insert `s_nop 0` after it, and add 1 to its offset",
    },
    Restriction {
        rule: ResultOverlap::RULE,
        traits: T::DISTINCT_RESULT,
        is_broken: overwrites_own_source,
        advice: "give the result registers of its own",
    },
];

fn overwrites_own_source(op: &Op) -> bool {
    // clang computes a 32-bit sum with a 64-bit multiply-add. It leaves the high half of the addend
    // undefined, and lets the result start there.
    let addend = op.register(Role::Src2).filter(|_| op.is(T::WIDE_MULTIPLY_ADD));
    let is_spared = |result: Register, source: &Operand| {
        Some(source.register) == addend && result.index == source.register.index + 1
    };
    op.writes().filter(|it| it.is_vector()).any(|result| {
        op.reads()
            .any(|it| result.register.overlaps(it.register) && !is_spared(result.register, it))
    })
}

pub fn check(checker: &Checker, violations: &mut Vec<Violation>) {
    let Checker { program, graph, .. } = *checker;
    for Restriction { rule, traits, is_broken, advice } in RESTRICTIONS {
        if checker.runs(rule) && checker.traits.has(traits) {
            let concerned = graph.reached(program).filter(|&id| program.traits(id).has(traits));
            let violation = |id| Violation::new(rule, Subject::Op(id), rule.summary.into(), advice);
            violations.extend(concerned.filter(|&id| is_broken(&program.op(id))).map(violation));
        }
    }
}
