//! What the checker knows beyond its findings, for tools that describe a kernel.

use std::collections::{BTreeMap, BTreeSet};

use gfxas_analysis::OpId;
use gfxas_diag::Location;
use gfxas_isa::Traits;

use crate::Checker;
use crate::hazards::spare_nops;
use crate::locate::Locator;
use crate::remedy::Remedy;
use crate::violation::Subject;
use crate::waits::advice::{covered_loads, weaker_waits};

/// A wait or a nop that does more than any rule needs.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Advice {
    /// The wait or nop.
    pub op: OpId,
    /// The instructions that would do in its place. There are none if it can be left out.
    pub weaker: Vec<String>,
}

impl Checker<'_> {
    /// The waits and nops that could be weaker, in order. Following all of it adds no finding.
    pub fn advice(&self) -> Vec<Advice> {
        let waits = weaker_waits(self).into_iter().map(|(op, counts)| (op, Remedy::Wait(counts)));
        let mut weaker: BTreeMap<_, _> =
            waits.map(|(op, it)| (op, it.instructions(self.gpu))).collect();
        // The parts of a wait for everything would be more instructions than the whole.
        weaker.retain(|_, lines| lines.len() <= 1);
        // Before gfx10, a hazard needs no more of a wait than that it stands there.
        let at_risk =
            weaker.iter().filter(|(_, lines)| lines.is_empty() || self.gpu.generation >= 10);
        let at_risk: Vec<_> = at_risk.map(|(&op, _)| op).collect();
        for (id, needed) in spare_nops(self, &at_risk) {
            let op = self.program.op(id);
            if needed == self.gpu.wait_states(&op) {
                weaker.remove(&id);
            } else if op.is(Traits::NOP | Traits::VECTOR_NOP) {
                weaker.insert(id, Remedy::WaitStates(needed).instructions(self.gpu));
            }
        }
        weaker.into_iter().map(|(op, weaker)| Advice { op, weaker }).collect()
    }

    /// For each wait, the loads whose results it is the first to cover on some path.
    pub fn covered_loads(&self) -> BTreeMap<OpId, BTreeSet<OpId>> {
        covered_loads(self)
    }

    /// A function that gives an instruction's line in its source or, in a binary, its address.
    pub fn locator(&self) -> impl Fn(OpId) -> Location {
        let locator = Locator::new(self);
        move |id| locator.location(Subject::Op(id))
    }
}
