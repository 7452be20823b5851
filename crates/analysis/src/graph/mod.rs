//! The paths through a program, with calls followed, and a solver for facts that flow along them.

mod build;
mod cases;
mod solve;
mod values;

use std::ops::Range;

pub use cases::{ByCases, Cases};
pub use solve::{Analysis, Direction};

use crate::{Block, BlockId, OpId, Program};
use build::Builder;

/// A node's position in its graph.
pub type NodeId = usize;

/// Why paths that the edges do not show may lead to a node. The last variant that holds counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Start {
    /// A call or a return leads here, and an analysis may decline to follow its edge.
    Call,
    /// A kernel or a function starts here.
    Root,
    /// A jump or a call that could not be followed may lead here.
    Unknown,
}

/// One block, as reached through one chain of calls.
#[derive(Debug)]
pub struct Node {
    /// The instructions. The node that joins a function's returns has none.
    pub ops: Range<OpId>,
    /// Whether paths start here, and why.
    pub start: Option<Start>,
}

/// A step from the end of one node to the start of another.
#[derive(Debug, Clone, Copy)]
pub struct Edge {
    /// The node that is left.
    pub from: NodeId,
    /// The node that is entered.
    pub to: NodeId,
    /// Whether it enters or leaves a function that callers share, where their paths mix.
    pub is_shared: bool,
}

/// Edges, grouped by one of their ends.
#[derive(Debug)]
struct Adjacency {
    edges: Vec<Edge>,
    starts: Vec<usize>,
}

impl Adjacency {
    fn new(mut edges: Vec<Edge>, nodes: usize, end: impl Fn(&Edge) -> NodeId) -> Self {
        edges.sort_by_key(&end);
        let mut starts = vec![0; nodes + 1];
        edges.iter().for_each(|edge| starts[end(edge) + 1] += 1);
        (0..nodes).for_each(|node| starts[node + 1] += starts[node]);
        Self { edges, starts }
    }

    fn of(&self, node: NodeId) -> &[Edge] {
        &self.edges[self.starts[node]..self.starts[node + 1]]
    }
}

/// A control-flow graph.
#[derive(Debug)]
pub struct Graph {
    /// The nodes.
    pub nodes: Vec<Node>,
    /// The nodes in reverse postorder: outside loops, each comes after all that lead to it.
    pub order: Vec<NodeId>,
    leaving: Adjacency,
    entering: Adjacency,
    /// Whether each block of the program is on some path.
    pub is_reached: Vec<bool>,
    /// The jumps and calls that paths do not go through.
    pub unfollowed: Vec<OpId>,
}

impl Graph {
    /// The paths from `roots`. A function gets its own nodes for each call, unless `is_shared`
    /// says of its first block that its callers can share them.
    ///
    /// A jump that cannot be followed may lead anywhere in its function, so paths also start at
    /// each block there that no other path reaches and that `is_code`.
    pub fn new(
        program: &Program,
        roots: &[BlockId],
        is_shared: &dyn Fn(&Block) -> bool,
        is_code: &dyn Fn(&Block) -> bool,
    ) -> Self {
        let mut builder = Builder::new(program, is_shared);
        roots.iter().for_each(|&root| builder.explore(root, Start::Root));
        let (mut is_searched, mut next) = (vec![false; program.blocks.len()], 0);
        while let Some(&jump) = builder.unfollowed.get(next) {
            next += 1;
            let function = program.function_around(program.block_of(jump));
            if !std::mem::replace(&mut is_searched[function.start], true) {
                function.for_each(|block| builder.explore_unreached(block, is_code));
            }
        }
        let Builder { nodes, edges, is_reached, mut unfollowed, .. } = builder;
        unfollowed.sort_unstable();
        unfollowed.dedup();
        Self::from_parts(nodes, edges, is_reached, unfollowed)
    }

    /// A graph with one node for each block, in their order, and the edges that `successors` gives.
    pub fn of_blocks<I: Iterator<Item = BlockId>>(
        program: &Program,
        successors: impl Fn(BlockId) -> I,
    ) -> Self {
        let node = |block: &Block| Node { ops: block.ops.clone(), start: None };
        let nodes: Vec<_> = program.blocks.iter().map(node).collect();
        let leaving = |from| successors(from).map(move |to| Edge { from, to, is_shared: false });
        let edges = (0..nodes.len()).flat_map(leaving).collect();
        Self::from_parts(nodes, edges, vec![true; program.blocks.len()], Vec::new())
    }

    fn from_parts(
        nodes: Vec<Node>,
        edges: Vec<Edge>,
        is_reached: Vec<bool>,
        unfollowed: Vec<OpId>,
    ) -> Self {
        let leaving = Adjacency::new(edges.clone(), nodes.len(), |edge| edge.from);
        let entering = Adjacency::new(edges, nodes.len(), |edge| edge.to);
        let order = reverse_postorder(&leaving, nodes.len());
        Self { nodes, order, leaving, entering, is_reached, unfollowed }
    }

    /// The edges that lead to a node.
    pub fn entering(&self, node: NodeId) -> &[Edge] {
        self.entering.of(node)
    }

    /// The edges that lead from a node.
    pub fn leaving(&self, node: NodeId) -> &[Edge] {
        self.leaving.of(node)
    }

    /// The instructions that lie on some path, each once and in order.
    pub fn reached<'a>(&'a self, program: &'a Program) -> impl Iterator<Item = OpId> + 'a {
        let blocks = program.blocks.iter().zip(&self.is_reached).filter(|it| *it.1);
        blocks.flat_map(|(block, _)| block.ops.clone())
    }
}

fn reverse_postorder(leaving: &Adjacency, nodes: usize) -> Vec<NodeId> {
    let (mut order, mut is_seen) = (Vec::with_capacity(nodes), vec![false; nodes]);
    let mut path = Vec::new();
    for root in 0..nodes {
        if !std::mem::replace(&mut is_seen[root], true) {
            path.push((root, leaving.of(root).iter()));
        }
        while let Some((node, edges)) = path.last_mut() {
            match edges.find(|edge| !is_seen[edge.to]) {
                Some(edge) => {
                    is_seen[edge.to] = true;
                    path.push((edge.to, leaving.of(edge.to).iter()));
                }
                None => {
                    order.push(*node);
                    path.pop();
                }
            }
        }
    }
    order.reverse();
    order
}
