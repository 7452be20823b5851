//! The loops of a program, and how they nest.
//!
//! A loop is a header block with the blocks that can come back to it. Inner loops are found first,
//! and each is then treated as one block, which keeps the cost nearly linear.

use crate::{BlockId, Exit, Graph, Program};

/// A loop's position in [`Loops::all`].
pub type LoopId = usize;

/// One loop.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Loop {
    /// The block that each round starts with.
    pub header: BlockId,
    /// The loop that it lies directly in.
    pub parent: Option<LoopId>,
}

/// The loops of all functions. A loop does not include the functions that it calls.
#[derive(Debug)]
pub struct Loops {
    /// Each loop comes before the one that it lies in.
    pub all: Vec<Loop>,
    /// For each block, the innermost loop that holds it.
    pub innermost: Vec<Option<LoopId>>,
}

impl Loops {
    /// Finds the loops.
    pub fn new(program: &Program) -> Self {
        let graph = Graph::of_blocks(program, |id| {
            let block = &program.blocks[id];
            let callees =
                usize::from(matches!(block.exit, Exit::Call(_)) && block.target().is_some());
            block.successors().skip(callees)
        });
        let search = DepthFirst::new(&graph);
        let mut loops = Self { all: Vec::new(), innermost: vec![None; graph.nodes.len()] };
        // For each block, one nearer to the header of the outermost loop that is known to hold it.
        let mut outer: Vec<BlockId> = (0..graph.nodes.len()).collect();
        for &header in search.preorder.iter().rev() {
            let inside = |block: BlockId| {
                let sources = graph.entering(block).iter().map(|edge| edge.from);
                sources.filter(|&source| search.descends(source, header))
            };
            let mut unseen: Vec<_> = inside(header).collect();
            if unseen.is_empty() {
                continue;
            }
            let id = loops.all.len();
            loops.all.push(Loop { header, parent: None });
            loops.innermost[header] = Some(id);
            while let Some(block) = unseen.pop() {
                let block = outermost(&mut outer, block);
                if block != header {
                    outer[block] = header;
                    match loops.innermost[block] {
                        Some(inner) => loops.all[inner].parent = Some(id),
                        None => loops.innermost[block] = Some(id),
                    }
                    unseen.extend(inside(block));
                }
            }
        }
        loops
    }
}

fn outermost(outer: &mut [BlockId], mut block: BlockId) -> BlockId {
    while outer[block] != block {
        outer[block] = outer[outer[block]];
        block = outer[block];
    }
    block
}

/// A depth-first search of all blocks.
struct DepthFirst {
    preorder: Vec<BlockId>,
    /// For each block, the positions in `preorder` of itself and its descendants.
    subtrees: Vec<std::ops::Range<usize>>,
}

impl DepthFirst {
    fn new(graph: &Graph) -> Self {
        let (mut preorder, mut subtrees) = (Vec::new(), vec![0..0; graph.nodes.len()]);
        let (mut roots, mut path) = (0..graph.nodes.len(), Vec::new());
        loop {
            let is_new = |block: &BlockId| subtrees[*block].is_empty();
            let next = match path.last_mut() {
                Some((_, successors)) => Iterator::find(successors, is_new),
                None => roots.find(is_new),
            };
            if let Some(block) = next {
                subtrees[block] = preorder.len()..preorder.len() + 1;
                preorder.push(block);
                path.push((block, graph.leaving(block).iter().map(|edge| edge.to)));
            } else if let Some((block, _)) = path.pop() {
                subtrees[block].end = preorder.len();
            } else {
                return Self { preorder, subtrees };
            }
        }
    }

    fn descends(&self, block: BlockId, ancestor: BlockId) -> bool {
        self.subtrees[ancestor].contains(&self.subtrees[block].start)
    }
}
