//! Makes the nodes and edges of a graph.
//!
//! A subroutine gets its own copy of its blocks for each call, so that what is in flight at one
//! call never seems to return to another. A function that opens with a wait for all loads, as
//! compiled ones do, has no need of that: its callers share one copy.

use gfxas_isa::{Register, Traits};
use rustc_hash::FxHashMap;

use super::{Edge, Node, NodeId};
use crate::gpu::Gpu;
use crate::op::OpId;
use crate::program::{BlockId, Destination, Exit, Program};
use crate::waits;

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
    gpu: Gpu,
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
    pub fn new(program: &'a Program, gpu: Gpu) -> Self {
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

    pub fn explore(&mut self, root: BlockId) {
        let frame = self.shared_frame(root).unwrap_or(OUTERMOST);
        self.start(frame, root);
        while let Some((node, frame, block)) = self.unexplored.pop() {
            self.leave(node, frame, block);
        }
    }

    fn frame(&mut self, depth: usize) -> FrameId {
        self.nodes.push(Node { ops: 0..0, is_start: false });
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
            self.nodes.push(Node { ops, is_start: false });
            self.nodes.len() - 1
        })
    }

    fn start(&mut self, frame: FrameId, block: BlockId) -> NodeId {
        let node = self.node(frame, block);
        self.nodes[node].is_start = true;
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
        let back = next.map(|next| self.start(frame, next));
        let call = self.nodes[node].ops.end - 1;
        let Destination::Known(callee) = callee else { return self.unfollowed.push(call) };
        let (shared, depth) = (self.shared_frame(callee), self.frames[frame].depth);
        if shared.is_none() && (depth == MOST_CALL_DEPTH || self.allowance == 0) {
            self.start(OUTERMOST, callee);
            return self.unfollowed.push(call);
        }
        let inner = shared.unwrap_or_else(|| self.frame(depth + 1));
        let entry = self.start(inner, callee);
        self.link(node, entry, shared.is_some());
        if let Some(back) = back {
            self.link(self.frames[inner].exit, back, shared.is_some());
        }
    }
}
