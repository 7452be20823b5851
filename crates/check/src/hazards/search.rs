//! Looks back from an instruction, along every path, for the first instruction of a hazard.

use gfxas_isa::Traits;

use super::hazard::{Hazard, Pair, Step, Test};
use crate::Checker;
use gfxas_analysis::NodeId;
use gfxas_analysis::{Op, OpId};

/// The most instructions that one search looks at, which keeps the whole check linear.
pub const REACH: usize = 1000;
const MOST_SHARES: usize = 16;

/// Two instructions that are too close.
#[derive(Clone, Copy)]
pub struct Hit {
    pub hazard: &'static Hazard,
    pub first: OpId,
    pub second: OpId,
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
    nops_before: Vec<u8>,
    /// The ends of nodes that have been come to, each with what had been seen by then.
    forks: Vec<(NodeId, u16)>,
}

impl<'a> Search<'a> {
    pub fn new(checker: &'a Checker) -> Self {
        Self { checker, nops_before: vec![0; checker.program.len()], forks: Vec::new() }
    }

    /// The hits of these hazards. Of those that nops mend, an instruction gets only its worst.
    pub fn all(&mut self, hazards: &[&'static Hazard]) -> Vec<Hit> {
        let Checker { program, graph, .. } = self.checker;
        if program.len() >= 20_000 {
            self.among(&self.suspects(hazards), hazards)
        } else {
            self.among(&graph.order, hazards)
        }
    }

    /// The nodes that have a hit where no nops are counted in, which can be found on all cores.
    fn suspects(&self, hazards: &[&'static Hazard]) -> Vec<NodeId> {
        let has_hit = |search: &mut Self, &node: &NodeId| {
            let mut is_hit = false;
            search.each_candidate(&[node], hazards, |search, node, id, second| {
                is_hit = is_hit || search.finds_any(hazards, node, id, second);
            });
            is_hit.then_some(node)
        };
        let nodes = &self.checker.graph.order;
        // Each share makes a search as long as the program, so there must be few.
        let shares = nodes.chunks(nodes.len().div_ceil(MOST_SHARES).max(1));
        let hits = gfxas_threads::map(shares, |share| {
            let mut search = Self::new(self.checker);
            share.iter().filter_map(|node| has_hit(&mut search, node)).collect::<Vec<_>>()
        });
        hits.concat()
    }

    fn among(&mut self, nodes: &[NodeId], hazards: &[&'static Hazard]) -> Vec<Hit> {
        let mut hits = Vec::new();
        self.each_candidate(nodes, hazards, |search, node, id, second| {
            let concerned = hazards.iter().filter(|it| it.may_end_in(&second));
            let found = concerned.filter_map(|hazard| search.worst(hazard, node, id, second));
            let (spaced, others): (Vec<_>, Vec<_>) = found.partition(|it| it.hazard.takes_nops());
            if let Some(&worst) = spaced.iter().rev().max_by_key(|hit| hit.missing()) {
                search.nops_before[id] += worst.missing();
                hits.push(worst);
            }
            hits.extend(others);
        });
        hits
    }

    fn finds_any(
        &mut self,
        hazards: &[&'static Hazard],
        node: NodeId,
        id: OpId,
        second: Op,
    ) -> bool {
        let mut concerned = hazards.iter().filter(|it| it.may_end_in(&second));
        concerned.any(|it| self.worst(it, node, id, second).is_some())
    }

    fn each_candidate(
        &mut self,
        nodes: &[NodeId],
        hazards: &[&Hazard],
        mut visit: impl FnMut(&mut Self, NodeId, OpId, Op),
    ) {
        let Checker { program, graph, .. } = self.checker;
        let seconds = hazards.iter().fold(Traits::EMPTY, |all, it| all | it.second);
        for &node in nodes.iter().filter(|_| !hazards.is_empty()) {
            for id in graph.nodes[node].ops.clone().filter(|&id| program.traits(id).has(seconds)) {
                visit(self, node, id, program.op(id));
            }
        }
    }

    /// The first instruction that is most too close to `second`, were that to stand at `id`.
    #[inline]
    fn worst(
        &mut self,
        hazard: &'static Hazard,
        node: NodeId,
        id: OpId,
        second: Op,
    ) -> Option<Hit> {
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
                self.step(hazard, &pair, [first, id], &mut seen, &mut worst) && reach > 0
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
        if hazard.takes_nops() { self.nops_before[id] } else { 0 }
    }

    /// Takes in one more instruction, and tells whether those before it matter.
    #[inline]
    fn step(
        &self,
        hazard: &'static Hazard,
        pair: &Pair,
        [first, second]: [OpId; 2],
        seen: &mut u16,
        worst: &mut Option<Hit>,
    ) -> bool {
        match hazard.test {
            Test::Spacing { conflicts, needs, most, distance } => {
                let has = *seen as u8;
                if pair.first.is(hazard.first) && conflicts(pair) {
                    let needs = needs.map_or(most, |needs| needs(pair));
                    if needs.saturating_sub(has) > worst.map_or(0, |hit| hit.missing()) {
                        *worst = Some(Hit { hazard, first, second, needs, has });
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
                    worst.get_or_insert(Hit { hazard, first, second, needs: 1, has: 0 });
                    false
                }
            },
        }
    }
}
