//! What the checker knows beyond its findings, for tools that describe a kernel.

use std::collections::{BTreeMap, BTreeSet};

use gfxas_analysis::OpId;
use gfxas_diag::Location;

use crate::Checker;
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
        waits.map(|(op, remedy)| Advice { op, weaker: remedy.instructions(self.gpu) }).collect()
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
