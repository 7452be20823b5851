//! Looks back from an instruction, along every path, for the first instruction of a hazard.

use super::hazard::{Hazard, Pair, Remedy, Step, Test};
use crate::Checker;
use crate::graph::NodeId;
use crate::op::{Op, OpId};

/// The most instructions that one search looks at, which keeps the whole check linear.
pub const REACH: usize = 1000;

/// The first instruction of a hazard.
#[derive(Debug, Clone, Copy)]
pub struct Hit {
    pub first: OpId,
    /// The distance that the two need, and the shortest that they have.
    pub needs: u8,
    pub has: u8,
}

impl Hit {
    pub fn missing(&self) -> u8 {
        self.needs - self.has
    }
}

pub struct Search<'a> {
    checker: &'a Checker<'a>,
    /// The nops that earlier findings ask for before each instruction. They count as present, so
    /// that one mistake gives one finding.
    pub nops_before: Vec<u8>,
    /// The ends of nodes that have been come to, each with what had been seen by then.
    forks: Vec<(NodeId, u16)>,
}

impl<'a> Search<'a> {
    pub fn new(checker: &'a Checker) -> Self {
        Self { checker, nops_before: vec![0; checker.program.len()], forks: Vec::new() }
    }

    /// The first instruction that is most too close to `second`.
    #[inline]
    pub fn worst(&mut self, hazard: &Hazard, node: NodeId, id: OpId, second: Op) -> Option<Hit> {
        let Checker { program, graph, gpu, .. } = self.checker;
        let mut pair = Pair { gpu: *gpu, first: second, second };
        let (mut worst, mut reach) = (None, REACH);
        let (mut node, mut ops, mut seen) = (node, graph.nodes[node].ops.start..id, 0);
        if let Test::Spacing { .. } = hazard.test {
            seen = self.nops(hazard, id).into();
        }
        self.forks.clear();
        for next_fork in 0.. {
            let reaches_start = ops.rev().all(|first| {
                pair.first = program.op(first);
                reach = reach.saturating_sub(1);
                self.step(hazard, &pair, first, &mut seen, &mut worst) && reach > 0
            });
            if reaches_start {
                self.fork(node, seen, &mut reach);
            }
            let Some(&fork) = self.forks.get(next_fork).filter(|_| reach > 0) else { break };
            (node, seen) = fork;
            ops = graph.nodes[node].ops.clone();
        }
        worst
    }

    fn fork(&mut self, node: NodeId, seen: u16, reach: &mut usize) {
        let edges = self.checker.graph.entering(node).iter().take(*reach);
        for edge in edges.inspect(|_| *reach -= 1).filter(|edge| !edge.is_shared) {
            if !self.forks.contains(&(edge.from, seen)) {
                self.forks.push((edge.from, seen));
            }
        }
    }

    fn nops(&self, hazard: &Hazard, id: OpId) -> u8 {
        let counts = matches!(hazard.remedy, Remedy::WaitStates | Remedy::VectorNops);
        if counts { self.nops_before[id] } else { 0 }
    }

    /// Takes in one more instruction, and tells whether those before it matter.
    #[inline]
    fn step(
        &self,
        hazard: &Hazard,
        pair: &Pair,
        first: OpId,
        seen: &mut u16,
        worst: &mut Option<Hit>,
    ) -> bool {
        match hazard.test {
            Test::Spacing { conflicts, needs, most, distance } => {
                let has = *seen as u8;
                if pair.first.is(hazard.first) && conflicts(pair) {
                    let needs = needs.map_or(most, |needs| needs(pair));
                    if needs.saturating_sub(has) > worst.map_or(0, |hit| hit.missing()) {
                        *worst = Some(Hit { first, needs, has });
                    }
                }
                *seen += u16::from(distance(pair)) + u16::from(self.nops(hazard, first));
                *seen < most.into()
            }
            Test::Pattern(step) => match step(pair, *seen) {
                Step::Back(further) => {
                    *seen = further;
                    self.nops(hazard, first) == 0
                }
                Step::Safe => false,
                Step::Found => {
                    worst.get_or_insert(Hit { first, needs: 1, has: 0 });
                    false
                }
            },
        }
    }
}
