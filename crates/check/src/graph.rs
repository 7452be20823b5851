//! The paths through a program, with calls followed, and a solver for facts that flow along them.
//!
//! A subroutine gets its own copy of its blocks for each call, so that what is in flight at one
//! call never seems to return to another. A function that opens with a wait for all loads, as
//! compiled ones do, has no need of that: its callers share one copy.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use gfxas_isa::{Register, Traits};
use rustc_hash::FxHashMap;

use crate::gpu::Gpu;
use crate::op::OpId;
use crate::program::{BlockId, Destination, Exit, Program};
use crate::waits;

pub type NodeId = usize;
type FrameId = usize;

/// The frame of code that nothing called.
const OUTERMOST: FrameId = 0;
/// The instructions that copies of subroutines may take, beyond the program's own number.
pub const COPY_ALLOWANCE: usize = 100_000;
pub const MOST_CALL_DEPTH: usize = 16;

/// One block, as reached through one chain of calls.
#[derive(Debug)]
pub struct Node {
    pub ops: Range<OpId>,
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

/// What is known at a point of a path. The default is what holds where a path starts.
pub trait Facts: Clone + Default {
    /// Whether the facts pass into and out of functions that callers share.
    const PASS_SHARED_EDGES: bool;

    /// Adds what holds on another path, and tells whether that was news.
    fn merge(&mut self, other: &Self) -> bool;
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

    /// Runs `step` on each instruction, again whenever more is learnt of what can precede it.
    pub fn solve<F: Facts>(&self, mut step: impl FnMut(&mut F, OpId)) {
        let mut ranks = vec![0; self.nodes.len()];
        self.order.iter().enumerate().for_each(|(rank, &node)| ranks[node] = rank);
        let mut before = vec![F::default(); self.nodes.len()];
        let (mut again, mut is_queued) = (BinaryHeap::new(), vec![true; self.nodes.len()]);
        let (mut first_visits, mut facts) = (0..self.nodes.len(), F::default());
        while let Some(rank) = again.pop().map(|Reverse(rank)| rank).or_else(|| first_visits.next())
        {
            let node = self.order[rank];
            is_queued[node] = false;
            facts.clone_from(&before[node]);
            self.nodes[node].ops.clone().for_each(|op| step(&mut facts, op));
            for edge in self.leaving.of(node) {
                let passes = F::PASS_SHARED_EDGES || !edge.is_shared;
                if passes && before[edge.to].merge(&facts) && !is_queued[edge.to] {
                    is_queued[edge.to] = true;
                    again.push(Reverse(ranks[edge.to]));
                }
            }
        }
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

/// One copy of a function.
struct Frame {
    /// A node with no instructions, which its returns lead to.
    exit: NodeId,
    depth: usize,
}

struct Builder<'a> {
    program: &'a Program,
    gpu: Gpu,
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    frames: Vec<Frame>,
    shared_frames: FxHashMap<BlockId, FrameId>,
    node_of: FxHashMap<(FrameId, BlockId), NodeId>,
    unexplored: Vec<(NodeId, FrameId, BlockId)>,
    is_reached: Vec<bool>,
    unfollowed: Vec<OpId>,
    /// The instructions that further copies may take.
    allowance: usize,
}

impl<'a> Builder<'a> {
    fn new(program: &'a Program, gpu: Gpu) -> Self {
        let mut builder = Self {
            program,
            gpu,
            nodes: Vec::new(),
            edges: Vec::new(),
            frames: Vec::new(),
            shared_frames: FxHashMap::default(),
            node_of: FxHashMap::default(),
            unexplored: Vec::new(),
            is_reached: vec![false; program.blocks.len()],
            unfollowed: Vec::new(),
            allowance: program.len() + COPY_ALLOWANCE,
        };
        builder.frame(0);
        builder
    }

    fn explore(&mut self, root: BlockId) {
        let frame = self.shared_frame(root).unwrap_or(OUTERMOST);
        self.node(frame, root);
        while let Some((node, frame, block)) = self.unexplored.pop() {
            self.leave(node, frame, block);
        }
    }

    fn frame(&mut self, depth: usize) -> FrameId {
        self.nodes.push(Node { ops: 0..0 });
        self.frames.push(Frame { exit: self.nodes.len() - 1, depth });
        self.frames.len() - 1
    }

    /// The one frame of a function that opens with a wait for all loads.
    fn shared_frame(&mut self, entry: BlockId) -> Option<FrameId> {
        if let Some(&frame) = self.shared_frames.get(&entry) {
            return Some(frame);
        }
        let opening = self.program.blocks[entry].ops.clone().map(|id| self.program.op(id));
        if self.allowance == 0 || !waits::drains_all(self.gpu, opening) {
            return None;
        }
        let frame = self.frame(0);
        self.shared_frames.insert(entry, frame);
        Some(frame)
    }

    fn node(&mut self, frame: FrameId, block: BlockId) -> NodeId {
        let is_copy = std::mem::replace(&mut self.is_reached[block], true);
        // Past the allowance, blocks are no longer copied, and their returns are lost.
        let frame = match self.allowance {
            0 if is_copy && !self.node_of.contains_key(&(frame, block)) => OUTERMOST,
            _ => frame,
        };
        *self.node_of.entry((frame, block)).or_insert_with(|| {
            let ops = self.program.blocks[block].ops.clone();
            self.allowance = self.allowance.saturating_sub(if is_copy { ops.len() } else { 0 });
            self.unexplored.push((self.nodes.len(), frame, block));
            self.nodes.push(Node { ops });
            self.nodes.len() - 1
        })
    }

    fn link(&mut self, from: NodeId, to: NodeId, is_shared: bool) {
        self.edges.push(Edge { from, to, is_shared });
    }

    fn leave(&mut self, node: NodeId, frame: FrameId, block: BlockId) {
        let block = &self.program.blocks[block];
        match block.exit {
            Exit::Call(callee) => return self.call(node, frame, callee, block.next),
            Exit::Jump(Destination::Unknown) if self.returns(frame, block.last()) => {
                self.link(node, self.frames[frame].exit, false);
            }
            Exit::Jump(Destination::Unknown) | Exit::Branch(Destination::Unknown) => {
                self.unfollowed.push(block.last());
            }
            _ => {}
        }
        for successor in block.successors() {
            let to = self.node(frame, successor);
            self.link(node, to, false);
        }
    }

    /// Whether a jump to an unknown address is taken as a return.
    fn returns(&self, frame: FrameId, jump: OpId) -> bool {
        /// Where compiled functions keep their return address.
        const LINK: Register = Register::new(gfxas_isa::File::Sgpr, 30, 2);
        let op = self.program.op(jump);
        let is_called = self.frames[frame].depth > 0;
        op.is(Traits::INDIRECT_JUMP) && (is_called || op.reads().any(|it| it.register == LINK))
    }

    fn call(
        &mut self,
        node: NodeId,
        frame: FrameId,
        callee: Destination<BlockId>,
        next: Option<BlockId>,
    ) {
        let back = next.map(|next| self.node(frame, next));
        let call = self.nodes[node].ops.end - 1;
        let Destination::Known(callee) = callee else { return self.unfollowed.push(call) };
        let (shared, depth) = (self.shared_frame(callee), self.frames[frame].depth);
        if shared.is_none() && (depth == MOST_CALL_DEPTH || self.allowance == 0) {
            self.node(OUTERMOST, callee);
            return self.unfollowed.push(call);
        }
        let inner = shared.unwrap_or_else(|| self.frame(depth + 1));
        let entry = self.node(inner, callee);
        self.link(node, entry, shared.is_some());
        if let Some(back) = back {
            self.link(self.frames[inner].exit, back, shared.is_some());
        }
    }
}
