//! What the checks leave out, so that silence is not taken for proof.

use gfxas_isa::Traits;
use gfxas_target::{Setting, Target};

use crate::Checker;
use crate::gpu::*;
use crate::locate::Locator;
use crate::violation::Subject;

#[rustfmt::skip]
const KNOWN: &[(Families, &str)] = &[
    (Families::ALL, "which LDS addresses two accesses touch, and the order of accesses to global memory"),
    (Families::ALL, "registers that are picked by an index"),
    (UNSTUDIED, "hazards, since those of this processor are not known"),
    (GFX6.to(GFX7), "a VALU write of an SGPR before a vector memory access, and `vccz` after a scalar load"),
    (GFX110.to(GFX117), "a reported erratum of dual instructions whose sources are both even or both odd"),
    (GFX115, "wave priority around exports, and a reported erratum of dual instructions that read a DPP result"),
    (GFX120, "SGPR reads by the VALU in one function before writes in another"),
    (GFX120.to(GFX125), "expert scheduling that is turned on from an SGPR"),
    (GFX125, "reported errata of bf16 inline constants and of the instruction after `v_perm_pk16`"),
];

/// What is not checked on a target, each in a phrase.
pub fn gaps(target: &Target) -> Vec<String> {
    let gpu = Gpu::new(target);
    let known = KNOWN.iter().filter(|(on, _)| gpu.is(*on)).map(|&(_, gap)| gap.into());
    let clauses = (gpu.xnack == Setting::Any && gpu.is(GFX8.to(GFX101).and(GFX125)))
        .then(|| "replay after page faults, since the target does not say `xnack+`".into());
    let slower = (gpu.is(GFX942) && target.processor.is_generic())
        .then(|| "the longer waits of gfx950, which LLVM leaves out of generic code too".into());
    known.chain(clauses).chain(slower).collect()
}

/// The gaps of the target, and those of this input.
pub(crate) fn of_input(checker: &Checker, locator: &Locator) -> Vec<String> {
    let (mut all, name) = (gaps(&checker.image.target), checker.name);
    if let [first, ..] = checker.graph.unfollowed[..] {
        let count = checker.graph.unfollowed.len();
        let first = locator.location(Subject::Op(first));
        all.push(format!(
            "paths through jumps and calls that could not be followed: {count}, first at {first}"
        ));
    }
    if checker.kernels.is_empty() {
        all.push(format!("resources, since {name} has no kernel descriptor"));
    }
    if checker.origins.is_none() && checker.traits == Traits::EMPTY {
        all.push(format!("any code, since {name} has none"));
    }
    all
}
