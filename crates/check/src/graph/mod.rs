//! The paths through a program, with calls followed, and a solver for facts that flow along them.

mod build;
mod cases;
mod solve;

use std::ops::Range;

pub use cases::ByCases;
pub use solve::Analysis;

use crate::gpu::Gpu;
use crate::op::OpId;
use crate::program::{BlockId, Program};
use build::Builder;

pub type NodeId = usize;

/// One block, as reached through one chain of calls.
#[derive(Debug)]
pub struct Node {
    pub ops: Range<OpId>,
    /// Whether paths that the edges do not show may lead here.
    is_start: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Edge {
    pub from: NodeId,
    pub to: NodeId,
    /// Whether it enters or leaves a function that callers share. Only loads are followed there.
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

#[derive(Debug)]
pub struct Graph {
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
    /// The paths from `roots`, and from each of `spare_roots` that those do not reach.
    pub fn new(program: &Program, gpu: Gpu, roots: &[BlockId], spare_roots: &[BlockId]) -> Self {
        let mut builder = Builder::new(program, gpu);
        roots.iter().for_each(|&root| builder.explore(root));
        for &root in spare_roots {
            if !builder.is_reached[root] {
                builder.explore(root);
            }
        }
        let Builder { nodes, edges, is_reached, mut unfollowed, .. } = builder;
        unfollowed.sort_unstable();
        unfollowed.dedup();
        let leaving = Adjacency::new(edges.clone(), nodes.len(), |edge| edge.from);
        let entering = Adjacency::new(edges, nodes.len(), |edge| edge.to);
        let order = reverse_postorder(&leaving, nodes.len());
        Self { nodes, order, leaving, entering, is_reached, unfollowed }
    }

    pub fn entering(&self, node: NodeId) -> &[Edge] {
        self.entering.of(node)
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
