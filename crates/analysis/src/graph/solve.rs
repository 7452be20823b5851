//! Carries facts along all paths, forwards or backwards, until loops teach nothing new.
//!
//! The nodes are taken in an order where, outside loops, each comes after all that lead to it. A
//! *nest* is a run of nodes that back edges tie together. Each nest is settled from a worklist and
//! then walked once more, and only that last walk is shown to the caller. Facts are kept only
//! where paths join, and only until their nest is done.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use super::{Edge, Graph, Node, NodeId};
use crate::OpId;

/// The way that facts flow.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// From each instruction to those that run after it.
    Forwards,
    /// From each instruction to those that run before it.
    Backwards,
}

/// A question about what may happen before, or after, each instruction.
pub trait Analysis {
    /// What is known at a point.
    type Facts: Clone + Default;

    /// The way that the facts flow.
    const DIRECTION: Direction = Direction::Forwards;

    /// What holds at a node before any edge has brought facts to it. `None` waits for an edge.
    fn initial(&self, node: &Node) -> Option<Self::Facts> {
        (node.start.is_some() || Self::DIRECTION == Direction::Backwards).then(Self::Facts::default)
    }

    /// Takes in an instruction.
    fn step(&self, facts: &mut Self::Facts, id: OpId);

    /// Adds what holds on another path, and tells whether that was news.
    fn merge(facts: &mut Self::Facts, other: &Self::Facts) -> bool;

    /// What holds past an edge, or `None` if nothing passes it.
    fn follow<'f>(&self, facts: &'f Self::Facts, _: &Edge) -> Option<Cow<'f, Self::Facts>> {
        Some(Cow::Borrowed(facts))
    }
}

/// A node's position in the solver's order.
type Rank = usize;

struct Solver<'a, A: Analysis> {
    graph: &'a Graph,
    analysis: &'a A,
    order: Vec<NodeId>,
    ranks: Vec<Rank>,
    /// The facts that have come to each node.
    arrived: Vec<Option<A::Facts>>,
    /// Whether a node's facts must be kept, since they come from several places or round a loop.
    is_join: Vec<bool>,
    /// The nodes of the current nest that have news.
    stale: BTreeSet<Rank>,
}

impl Graph {
    /// Runs an analysis. `observe` gets the final facts that reach each instruction, once for each
    /// node that holds it: those before it going forwards, and those after it going backwards.
    pub fn solve<A: Analysis>(&self, analysis: &A, mut observe: impl FnMut(&A::Facts, OpId)) {
        let mut solver = Solver::new(self, analysis);
        let mut start = 0;
        while start < self.nodes.len() {
            let (nest, is_loop) = solver.nest_from(start);
            nest.clone().for_each(|rank| solver.prepare(rank));
            if is_loop {
                solver.settle(&nest);
            }
            for rank in nest.clone() {
                if let Some(facts) = solver.arrived[rank].take() {
                    let facts = solver.run(rank, facts, &mut observe);
                    solver.send(rank, &facts, |solver, to| to >= nest.end || !solver.is_join[to]);
                }
            }
            start = nest.end;
        }
    }
}

impl<'a, A: Analysis> Solver<'a, A> {
    fn new(graph: &'a Graph, analysis: &'a A) -> Self {
        let mut order = graph.order.clone();
        if A::DIRECTION == Direction::Backwards {
            order.reverse();
        }
        let mut ranks = vec![0; order.len()];
        order.iter().enumerate().for_each(|(rank, &node)| ranks[node] = rank);
        let (arrived, is_join) = (vec![None; order.len()], vec![true; order.len()]);
        Self { graph, analysis, order, ranks, arrived, is_join, stale: BTreeSet::new() }
    }

    /// The nodes whose facts come to a node.
    fn sources(&self, rank: Rank) -> impl Iterator<Item = Rank> {
        let is_forwards = A::DIRECTION == Direction::Forwards;
        let edges = if is_forwards { &self.graph.entering } else { &self.graph.leaving };
        let source = move |edge: &Edge| self.ranks[if is_forwards { edge.from } else { edge.to }];
        edges.of(self.order[rank]).iter().map(source)
    }

    /// The nest that starts at a rank, and whether it has a back edge.
    fn nest_from(&self, start: Rank) -> (Range<Rank>, bool) {
        let (mut end, mut is_loop, mut rank) = (start + 1, false, start);
        while rank < end {
            if let Some(latest) = self.sources(rank).max().filter(|&source| source >= rank) {
                (end, is_loop) = (end.max(latest + 1), true);
            }
            rank += 1;
        }
        (start..end, is_loop)
    }

    fn prepare(&mut self, rank: Rank) {
        let initial = self.analysis.initial(&self.graph.nodes[self.order[rank]]);
        let has_one_source = {
            let mut sources = self.sources(rank);
            matches!((sources.next(), sources.next()), (Some(only), None) if only < rank)
        };
        self.is_join[rank] = !has_one_source || initial.is_some() || self.arrived[rank].is_some();
        if let Some(initial) = initial {
            self.receive(rank, Cow::Owned(initial));
        }
    }

    /// Sweeps gather the news of many back edges before they return to a loop's head. Every other
    /// sweep runs against the order, which carries news along a chain of back edges at once.
    fn settle(&mut self, nest: &Range<Rank>) {
        self.stale.extend(nest.clone());
        while !self.stale.is_empty() {
            let mut next = nest.start;
            while let Some(&rank) = self.stale.range(next..).next() {
                self.revisit(rank, nest);
                next = rank + 1;
            }
            while let Some(&rank) = self.stale.range(..next).next_back() {
                self.revisit(rank, nest);
                next = rank;
            }
        }
    }

    fn revisit(&mut self, rank: Rank, nest: &Range<Rank>) {
        self.stale.remove(&rank);
        let arrived = &mut self.arrived[rank];
        if let Some(facts) = if self.is_join[rank] { arrived.clone() } else { arrived.take() } {
            let facts = self.run(rank, facts, &mut |_, _| ());
            let informed = self.send(rank, &facts, |_, to| to < nest.end);
            self.stale.extend(informed);
        }
    }

    /// Takes facts through the instructions of a node.
    fn run(
        &self,
        rank: Rank,
        mut facts: A::Facts,
        observe: &mut impl FnMut(&A::Facts, OpId),
    ) -> A::Facts {
        let ops = self.graph.nodes[self.order[rank]].ops.clone();
        let step = |id| {
            observe(&facts, id);
            self.analysis.step(&mut facts, id);
        };
        match A::DIRECTION {
            Direction::Forwards => ops.for_each(step),
            Direction::Backwards => ops.rev().for_each(step),
        }
        facts
    }

    /// Passes facts on to the nodes that are `wanted`, and gives those that they were news to.
    fn send(
        &mut self,
        rank: Rank,
        facts: &A::Facts,
        wanted: impl Fn(&Self, Rank) -> bool,
    ) -> Vec<Rank> {
        let is_forwards = A::DIRECTION == Direction::Forwards;
        let edges = if is_forwards { &self.graph.leaving } else { &self.graph.entering };
        let mut informed = Vec::new();
        for edge in edges.of(self.order[rank]) {
            let to = self.ranks[if is_forwards { edge.to } else { edge.from }];
            if wanted(self, to)
                && let Some(passed) = self.analysis.follow(facts, edge)
                && self.receive(to, passed)
            {
                informed.push(to);
            }
        }
        informed
    }

    fn receive(&mut self, rank: Rank, facts: Cow<A::Facts>) -> bool {
        match &mut self.arrived[rank] {
            Some(known) if self.is_join[rank] => A::merge(known, &facts),
            other => {
                *other = Some(facts.into_owned());
                true
            }
        }
    }
}
