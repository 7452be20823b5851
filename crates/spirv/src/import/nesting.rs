//! Which selections and loops can be regions.
//!
//! A region is entered at its header and left at its merge block, and nowhere else. A construct
//! that some edge crosses, such as a selection that holds a `break`, stays a part of the region
//! around it. Blocks are named by their places in the function, and constructs by their headers.

use crate::binary::blocks::{Merge, Node};
use crate::ir::{Dominators, Graph, SmallList};

/// Deeper constructs stay flat, which keeps the text within the limit on nesting.
const DEEPEST: usize = 64;

/// A construct's header; `None` is the whole function.
pub type EnclosingRegion = Option<usize>;

#[derive(Default)]
pub struct Nesting {
    /// Every block, after those that dominate it.
    pub order: Vec<usize>,
    /// For the header of a region, its merge.
    pub regions: Vec<Option<Merge>>,
    /// The region around each block. A region's own header and merge count as outside it.
    pub around: Vec<EnclosingRegion>,
    /// For a merge block, the region that it closes.
    pub closes: Vec<EnclosingRegion>,
    /// For the header of a loop that is a region, the one block that enters it.
    pub entered_from: Vec<Option<usize>>,
    /// The branches, with an edge from each header to the blocks that it declares.
    edges: Graph,
    pub tree: Dominators,
}

impl Nesting {
    /// Starts afresh with a function's blocks.
    pub fn compute(&mut self, nodes: &[Node]) {
        self.enclose(nodes);
        let mut crossed = Vec::new();
        for from in 0..nodes.len() {
            for &to in self.edges.successors(from) {
                // A block that both closes a region and repeats would need its phis in two places.
                crossed.extend(self.closes[to].filter(|_| self.repeats(from, to)));
                if let Some([left, entered]) = self.crossing(from, to) {
                    crossed.extend(left.into_iter().chain(entered));
                }
            }
        }
        crossed.into_iter().for_each(|header| self.regions[header] = None);
        self.keep_simple_loops(nodes);
        self.forget_flat_constructs();
    }

    /// A scope and those around it, short of the function.
    pub fn outward(&self, scope: EnclosingRegion) -> impl Iterator<Item = usize> {
        std::iter::successors(scope, |&header| self.around[header])
    }

    /// The scope that a block's last instruction is in.
    fn leaving(&self, block: usize) -> EnclosingRegion {
        self.regions[block].map_or(self.around[block], |_| Some(block))
    }

    /// Takes every construct for a region, and finds the one around each block.
    pub fn enclose(&mut self, nodes: &[Node]) {
        self.edges.clear();
        for node in nodes {
            self.edges.push(node.declared().chain(node.targets.iter().copied()));
        }
        self.tree.compute(&self.edges);
        let tree = &self.tree;
        self.order.clone_from(&tree.order);
        self.order.extend((0..nodes.len()).filter(|&block| !tree.is_reachable(block)));
        for list in [&mut self.around, &mut self.closes, &mut self.entered_from] {
            list.clear();
            list.resize(nodes.len(), None);
        }
        self.regions.clear();
        self.regions.resize(nodes.len(), None);
        for &block in &tree.order {
            self.around[block] = match tree.parent(block) {
                Some(header) if self.regions[header].is_some_and(|it| it.block == block) => {
                    self.closes[block] = Some(header);
                    self.around[header]
                }
                parent => parent.and_then(|parent| self.leaving(parent)),
            };
            let has_room = || self.outward(self.around[block]).count() < DEEPEST;
            self.regions[block] = nodes[block].merge.filter(|merge| {
                let latch_is_apart = merge.latch.is_none_or(|it| it != block && it != merge.block);
                has_room()
                    && merge.is_plain
                    && latch_is_apart
                    && tree.parent(merge.block) == Some(block)
            });
        }
    }

    /// Whether an edge goes back to the header of a loop.
    pub fn repeats(&self, from: usize, to: usize) -> bool {
        self.regions[to].is_some_and(|merge| merge.latch.is_some()) && self.tree.dominates(to, from)
    }

    /// The constructs that an edge leaves and enters by another way than their own, innermost first.
    #[inline]
    pub fn crossing(&self, from: usize, to: usize) -> Option<[Vec<usize>; 2]> {
        let arriving =
            if self.repeats(from, to) { Some(to) } else { self.closes[to].or(self.around[to]) };
        let ends = [self.leaving(from), arriving];
        (ends[0] != ends[1]).then(|| {
            let [mut left, mut entered] = ends.map(|end| self.outward(end).collect::<Vec<_>>());
            while left.last().is_some() && left.last() == entered.last() {
                (_, _) = (left.pop(), entered.pop());
            }
            [left, entered]
        })
    }

    /// MLIR's loop has one way in, and its continue target is the block that branches back.
    fn keep_simple_loops(&mut self, nodes: &[Node]) {
        if self.regions.iter().flatten().all(|merge| merge.latch.is_none()) {
            return;
        }
        let tree = &self.tree;
        let (mut sources, mut is_declared) =
            (vec![SmallList::<_, 2>::new(); nodes.len()], vec![false; nodes.len()]);
        for (block, node) in nodes.iter().enumerate() {
            node.targets.iter().for_each(|&target| sources[target].push(block));
            node.declared().for_each(|declared| is_declared[declared] = true);
        }
        for header in 0..nodes.len() {
            let Some(Merge { latch: Some(mut last), .. }) = self.regions[header] else { continue };
            while let Some(Merge { block, latch: None, .. }) = self.regions[last] {
                last = block;
            }
            match sources[header][..] {
                [from, back] | [back, from]
                    if back == last
                        && nodes[last].merge.is_none()
                        && !tree.dominates(header, from)
                        && tree.is_reachable(from)
                        && !is_declared[header] =>
                {
                    self.entered_from[header] = Some(from);
                }
                _ => self.regions[header] = None,
            }
        }
    }

    fn forget_flat_constructs(&mut self) {
        for &block in &self.order {
            self.closes[block] = self.closes[block].filter(|&it| self.regions[it].is_some());
            if let Some(flat) = self.around[block].filter(|&it| self.regions[it].is_none()) {
                self.around[block] = self.around[flat];
            }
        }
    }
}
