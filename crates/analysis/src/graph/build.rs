//! Makes the nodes and edges of a graph.
//!
//! A subroutine gets its own copy of its blocks for each call, so that what is in flight at one
//! call never seems to return to another. The user of the graph says which functions have no need
//! of that, and their callers share one copy.

use gfxas_isa::Traits;
use rustc_hash::FxHashMap;

use super::{Edge, Node, NodeId, Start};
use crate::{Block, BlockId, Destination, Exit, OpId, Program};

type FrameId = usize;

/// The frame of code that nothing called.
const OUTERMOST: FrameId = 0;
/// The instructions that copies of subroutines may take, beyond the program's own number.
const COPY_ALLOWANCE: usize = 100_000;
const MOST_CALL_DEPTH: usize = 16;

/// One copy of a function.
struct Frame {
    /// A node with no instructions, which its returns lead to.
    exit: NodeId,
    depth: usize,
}

pub struct Builder<'a> {
    program: &'a Program,
    is_shared: &'a dyn Fn(&Block) -> bool,
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    frames: Vec<Frame>,
    shared_frames: FxHashMap<BlockId, FrameId>,
    node_of: FxHashMap<(FrameId, BlockId), NodeId>,
    unexplored: Vec<(NodeId, FrameId, BlockId)>,
    pub is_reached: Vec<bool>,
    pub unfollowed: Vec<OpId>,
    /// The instructions that further copies may take.
    allowance: usize,
}

impl<'a> Builder<'a> {
    pub fn new(program: &'a Program, is_shared: &'a dyn Fn(&Block) -> bool) -> Self {
        let mut builder = Self {
            program,
            is_shared,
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

    pub fn explore_unreached(&mut self, block: BlockId, is_code: &dyn Fn(&Block) -> bool) {
        if !self.is_reached[block] && is_code(&self.program.blocks[block]) {
            self.explore(block, Start::Unknown);
        }
    }

    pub fn explore(&mut self, root: BlockId, why: Start) {
        let frame = self.shared_frame(root).unwrap_or(OUTERMOST);
        self.start(frame, root, why);
        while let Some((node, frame, block)) = self.unexplored.pop() {
            self.leave(node, frame, block);
        }
    }

    fn frame(&mut self, depth: usize) -> FrameId {
        self.nodes.push(Node { ops: 0..0, start: None });
        self.frames.push(Frame { exit: self.nodes.len() - 1, depth });
        self.frames.len() - 1
    }

    /// The one frame of a function whose callers can share it.
    fn shared_frame(&mut self, entry: BlockId) -> Option<FrameId> {
        if let Some(&frame) = self.shared_frames.get(&entry) {
            return Some(frame);
        }
        if self.allowance == 0 || !(self.is_shared)(&self.program.blocks[entry]) {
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
            self.nodes.push(Node { ops, start: None });
            self.nodes.len() - 1
        })
    }

    fn start(&mut self, frame: FrameId, block: BlockId, why: Start) -> NodeId {
        let node = self.node(frame, block);
        self.nodes[node].start = self.nodes[node].start.max(Some(why));
        node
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
        let op = self.program.op(jump);
        let is_called = self.frames[frame].depth > 0;
        op.returns() || is_called && op.is(Traits::INDIRECT_JUMP)
    }

    fn call(
        &mut self,
        node: NodeId,
        frame: FrameId,
        callee: Destination<BlockId>,
        next: Option<BlockId>,
    ) {
        let Destination::Known(callee) = callee else { return self.skip_call(node, frame, next) };
        let (shared, depth) = (self.shared_frame(callee), self.frames[frame].depth);
        if shared.is_none() && (depth == MOST_CALL_DEPTH || self.allowance == 0) {
            self.start(OUTERMOST, callee, Start::Unknown);
            return self.skip_call(node, frame, next);
        }
        let inner = shared.unwrap_or_else(|| self.frame(depth + 1));
        let entry = self.start(inner, callee, Start::Call);
        self.link(node, entry, shared.is_some());
        if let Some(next) = next {
            let back = self.start(frame, next, Start::Call);
            self.link(self.frames[inner].exit, back, shared.is_some());
        }
    }

    /// Goes on after a call that cannot be followed, with nothing known.
    fn skip_call(&mut self, node: NodeId, frame: FrameId, next: Option<BlockId>) {
        self.unfollowed.push(self.nodes[node].ops.end - 1);
        if let Some(next) = next {
            self.start(frame, next, Start::Unknown);
        }
    }
}
