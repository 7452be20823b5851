//! Errata that strike where a 32-bit source is the last VGPR that the wave owns.

use gfxas_analysis::{Op, Role};
use gfxas_isa::{File, Register, Traits};

use super::Survey;
use crate::gpu::{GFX90A, GFX125};
use crate::rule::{Rule, declare_rules};
use crate::violation::{Subject, Violation};

declare_rules! {
    /// gfx90a reads the count of a 64-bit shift as if it were a pair of registers. If the count is in
    /// the wave's last VGPR, that read is out of range and gives `v0`. LLVM works around this erratum
    /// by moving the count to another register.
    ShiftCountInLastVgpr("shift-count-in-last-vgpr", Error, GFX90A, "a 64-bit shift whose count is in the last VGPR of the allocation");

    /// Where the first half of a dual instruction works on doubles, the second half misreads the
    /// wave's last VGPR. The only evidence is a proposed change to LLVM that works around it, so
    /// this is a warning.
    DualSourceInLastVgpr("dual-source-in-last-vgpr", Warning, GFX125, "a read of the last VGPR of the allocation, paired with an operation on doubles");
}

struct Erratum {
    rule: &'static Rule,
    /// The instructions that it is about.
    traits: Traits,
    misreads: fn(&Op, Register) -> bool,
    /// What is misread, and on which processor.
    source: &'static str,
    processor: &'static str,
}

const ERRATA: [Erratum; 2] = [
    Erratum {
        rule: ShiftCountInLastVgpr::RULE,
        traits: Traits::SHIFTS_64,
        misreads: |op, last| op.register(Role::Src0) == Some(last),
        source: "the count of this shift",
        processor: "gfx90a",
    },
    Erratum {
        rule: DualSourceInLastVgpr::RULE,
        traits: Traits::DUAL,
        // Doubles lie in pairs, so a single register belongs to the second half.
        misreads: |op, last| op.is(Traits::DOUBLE) && op.reads().any(|it| it.register == last),
        source: "a source of the second half",
        processor: "gfx12.5",
    },
];

pub(super) fn check(survey: &Survey, violations: &mut Vec<Violation>) {
    let (checker, program) = (survey.checker, survey.checker.program);
    for Erratum { rule, traits, misreads, source, processor } in ERRATA {
        if !checker.runs(rule) || !checker.traits.has(traits) {
            continue;
        }
        let last = Register::new(File::Vgpr, survey.allocation.granted_vgprs as u16 - 1, 1);
        let blocks = survey.entry.into_iter().flat_map(|entry| program.function_around(entry));
        let affected = blocks
            .filter(|&it| checker.graph.is_reached[it])
            .flat_map(|it| program.blocks[it].ops.clone())
            .filter(|&id| program.traits(id).has(traits) && misreads(&program.op(id), last));
        violations.extend(affected.map(|id| {
            let name = checker.register_name(id, last);
            let message =
                format!("{source} is in {name}, the last VGPR, which {processor} misreads");
            let help = "keep the value in another register, or declare more VGPRs";
            Violation::new(rule, Subject::Op(id), message, help)
        }));
    }
}
