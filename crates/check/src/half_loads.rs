//! Finds two 16-bit loads that are meant to fill one register, where ECC makes each clear the other.

use std::collections::BTreeMap;

use gfxas_analysis::{Analysis, Halves, Op, OpId, Operand, Program};
use gfxas_isa::{Register, Traits};
use gfxas_target::Setting;

use crate::Checker;
use crate::gpu::Families;
use crate::rule::declare_rules;
use crate::violation::{Subject, Violation};

declare_rules! {
    /// With ECC on, a 16-bit load writes its whole register and sets the other half to zero, as
    /// AMD's CDNA manuals say. Two such loads therefore cannot pack one register. It is an error for
    /// a target with `sramecc+`, and a warning for one that leaves it open.
    ///
    /// ```asm gfx942:sramecc+
    /// ds_read_u16_d16 v1, v0
    /// ds_read_u16_d16_hi v1, v0 offset:64
    /// ```
    HalfLoadUnderEcc(
        "half-load-under-ecc", Error, Families::ALL,
        "a 16-bit load that clears what another just loaded into the other half",
    );
}

/// A half that was loaded, and whose register nothing has used since.
#[derive(Clone, Copy, PartialEq)]
struct Loaded {
    register: Register,
    halves: Halves,
    op: OpId,
}

fn loaded_half<'a>(op: &Op<'a>) -> Option<&'a Operand> {
    op.writes().find(|it| op.is(Traits::LOAD) && it.halves != Halves::Both)
}

struct Tracker<'a>(&'a Program);

impl Analysis for Tracker<'_> {
    type Facts = Vec<Loaded>;

    fn step(&self, loaded: &mut Vec<Loaded>, id: OpId) {
        let op = self.0.op(id);
        loaded.retain(|half| !op.operands.iter().any(|it| it.register.overlaps(half.register)));
        let half = loaded_half(&op);
        loaded.extend(half.map(|it| Loaded { register: it.register, halves: it.halves, op: id }));
    }

    fn merge(loaded: &mut Vec<Loaded>, other: &Vec<Loaded>) -> bool {
        let known = loaded.len();
        for half in other {
            if !loaded.iter().any(|it| (it.register, it.halves) == (half.register, half.halves)) {
                loaded.push(*half);
            }
        }
        loaded.len() > known
    }
}

pub fn check(checker: &Checker, violations: &mut Vec<Violation>) {
    let Checker { program, graph, image, .. } = checker;
    let ecc = image.target.sramecc;
    if !ecc.may_be_on() || !checker.traits.has(Traits::LOW_HALF) {
        return;
    }
    let mut cleared = BTreeMap::new();
    graph.solve(&Tracker(program), |loaded, id| {
        if let Some(half) = loaded_half(&program.op(id)) {
            let is_other = |it: &&Loaded| it.register == half.register && it.halves != half.halves;
            cleared.extend(loaded.iter().find(is_other).map(|&other| (id, other)));
        }
    });
    violations.extend(cleared.into_iter().map(|(id, other)| {
        let register = checker.register_name(id, other.register);
        let message = format!("with ECC on, this load clears the other half of {register}");
        let help =
            "load the halves into two registers, and join them with `v_or_b32` or `v_perm_b32`";
        Violation::new(HalfLoadUnderEcc::RULE, Subject::Op(id), message, help)
            .with_note(Subject::Op(other.op), "the other half is loaded here")
            .error_only_if(ecc == Setting::On)
    }));
}
