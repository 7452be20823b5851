//! What the checks leave out, so that silence is not taken for proof.

use gfxas_isa::Traits;
use gfxas_target::{Setting, Target};

use crate::Checker;
use crate::gpu::*;
use crate::locate::Locator;
use crate::violation::Subject;

#[rustfmt::skip]
const KNOWN: &[(Families, &str)] = &[
    (Families::ALL, "order in memory: waits before barriers, for stores, and for loads that go to LDS"),
    (GFX6.to(GFX950), "`vccz` or `execz` as operands, `vskip`, and registers picked by an index"),
    (GFX6.to(GFX7), "a VALU write of an SGPR before a vector memory access, and `vccz` after a scalar load"),
    (GFX90A, "a 64-bit shift by the last VGPR of an allocation"),
    (GFX101.to(GFX125), "what `s_clause` may hold, and registers picked by an index"),
    (GFX115, "wave priority around exports"),
    (GFX120, "SGPR reads by the VALU in one function before writes in another"),
    (GFX125, "`asynccnt` and `tensorcnt`, and `s_set_vgpr_msb` across branches"),
];

/// What is not checked on a target, each in a phrase.
pub fn gaps(target: &Target) -> Vec<String> {
    let gpu = Gpu::new(target);
    let known = KNOWN.iter().filter(|(on, _)| gpu.is(*on)).map(|&(_, gap)| gap.into());
    let clauses = (gpu.xnack == Setting::Any && gpu.is(GFX8.to(GFX101).and(GFX125)))
        .then(|| "replay after page violations, since the target does not say `xnack+`".into());
    known.chain(clauses).collect()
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
