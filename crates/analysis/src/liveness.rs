//! Which registers hold a value that is yet to be read.

use gfxas_isa::{File, RegisterCounts};

use crate::{Analysis, Direction, Graph, Halves, Op, OpId, Program, RegisterSet};

/// The registers whose low halves are live, and those whose high halves are.
type Live = [RegisterSet; 2];

struct Liveness<'a>(&'a Program);

fn halves(live: &mut Live, meant: Halves) -> impl Iterator<Item = &mut RegisterSet> {
    let named = live.iter_mut().zip([Halves::Low, Halves::High]);
    named.filter(move |(_, half)| half.overlaps(meant)).map(|(set, _)| set)
}

impl Analysis for Liveness<'_> {
    type Facts = Live;
    const DIRECTION: Direction = Direction::Backwards;

    fn step(&self, live: &mut Live, id: OpId) {
        let op = self.0.op(id);
        op.writes().for_each(|it| halves(live, it.halves).for_each(|set| set.remove(it.register)));
        op.reads().for_each(|it| halves(live, it.halves).for_each(|set| set.insert(it.register)));
    }

    fn merge(live: &mut Live, other: &Live) -> bool {
        live[0].merge(&other[0]) | live[1].merge(&other[1])
    }
}

/// For each instruction, the number of registers that are live after it or that it writes. An
/// instruction on no path has none.
///
/// A write counts as one to all lanes, so where `exec` masks some, the true number can be higher.
pub fn live_registers(program: &Program, graph: &Graph) -> Vec<RegisterCounts> {
    let mut counts = vec![RegisterCounts::default(); program.len()];
    graph.solve(&Liveness(program), |live, id| counts[id].cover(occupied(live, &program.op(id))));
    counts
}

fn occupied([low, high]: &Live, op: &Op) -> RegisterCounts {
    let mut set = *low;
    set.merge(high);
    op.writes().for_each(|written| set.insert(written.register));
    let mut counts = RegisterCounts::default();
    [counts.vgprs, counts.agprs, counts.sgprs] =
        [File::Vgpr, File::Agpr, File::Sgpr].map(|file| set.count(file));
    counts
}
