//! Carries facts forwards along all paths, until loops teach nothing new.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::{Edge, Graph, NodeId};
use crate::op::OpId;

/// A check that needs to know what may have happened before each instruction.
pub trait Analysis {
    /// What is known at a point. The default is what holds where a path starts.
    type Facts: Clone + Default;

    /// Takes in an instruction. It comes again whenever more is learnt of what can precede it.
    fn step(&mut self, facts: &mut Self::Facts, id: OpId);

    /// Adds what holds on another path, and tells whether that was news.
    fn merge(facts: &mut Self::Facts, other: &Self::Facts) -> bool;

    /// What holds past an edge, or `None` if nothing passes it.
    fn follow<'f>(&self, facts: &'f Self::Facts, _: &Edge) -> Option<Cow<'f, Self::Facts>> {
        Some(Cow::Borrowed(facts))
    }
}

/// Nodes are known here by their ranks in [`Graph::order`].
struct Solver<'a, A: Analysis> {
    graph: &'a Graph,
    analysis: &'a mut A,
    ranks: Vec<usize>,
    before: Vec<Option<A::Facts>>,
    /// The nodes that have had their first visit, and of those the ones with news since.
    visited: usize,
    stale: BTreeSet<usize>,
}

impl Graph {
    /// Goes through the nodes in order, and settles each nest of loops before it goes on.
    pub fn solve<A: Analysis>(&self, analysis: &mut A) {
        let mut ranks = vec![0; self.nodes.len()];
        self.order.iter().enumerate().for_each(|(rank, &node)| ranks[node] = rank);
        let at_start = |&node: &NodeId| self.nodes[node].is_start.then(A::Facts::default);
        let before = self.order.iter().map(at_start).collect();
        let mut solver =
            Solver { graph: self, analysis, ranks, before, visited: 0, stale: BTreeSet::new() };
        let (mut nest_start, mut nest_end) = (0, 0);
        for (rank, &node) in self.order.iter().enumerate() {
            let sources = self.entering(node).iter().map(|edge| solver.ranks[edge.from]);
            nest_end = sources.fold(nest_end.max(rank), usize::max);
            solver.visited = rank + 1;
            solver.visit(rank);
            if rank == nest_end {
                solver.settle();
                solver.before[nest_start..=rank].fill(None);
                nest_start = rank + 1;
            }
        }
    }
}

impl<A: Analysis> Solver<'_, A> {
    /// Whole sweeps gather the news of many back edges before they return to a loop's head.
    fn settle(&mut self) {
        let mut last = 0;
        while let Some(&rank) = self.stale.range(last..).next().or(self.stale.first()) {
            self.stale.remove(&rank);
            self.visit(rank);
            last = rank + 1;
        }
    }

    fn visit(&mut self, rank: usize) {
        let (graph, node) = (self.graph, self.graph.order[rank]);
        // Only a join needs to remember what it has seen, and every loop has one.
        let is_join = graph.nodes[node].is_start || graph.entering(node).len() > 1;
        let facts = if is_join { self.before[rank].clone() } else { self.before[rank].take() };
        let Some(mut facts) = facts else { return };
        graph.nodes[node].ops.clone().for_each(|id| self.analysis.step(&mut facts, id));
        for edge in graph.leaving.of(node) {
            let Some(passed) = self.analysis.follow(&facts, edge) else { continue };
            let to = self.ranks[edge.to];
            let is_news = match &mut self.before[to] {
                Some(known) => A::merge(known, &passed),
                unreached => {
                    *unreached = Some(passed.into_owned());
                    true
                }
            };
            if is_news && to < self.visited {
                self.stale.insert(to);
            }
        }
    }
}
