//! Which selections and loops can be regions.
//!
//! A region is entered at its header and left at its merge block, and nowhere else. A construct
//! that some edge crosses, such as a selection that holds a `break`, stays a part of the region
//! around it. Blocks are named by their places in the function, and constructs by their headers.

use crate::ir::{Dominators, Few};

/// Deeper constructs stay flat, which keeps the text within the limit on nesting.
const DEEPEST: usize = 64;

/// A construct's header; `None` is the whole function.
pub type Scope = Option<usize>;

#[derive(Default)]
pub struct Node {
    /// Where its last instruction branches to.
    pub targets: Few<usize, 2>,
    pub merge: Option<Merge>,
}

#[derive(Clone, Copy)]
pub struct Merge {
    pub block: usize,
    /// A loop's continue target.
    pub latch: Option<usize>,
    /// Whether MLIR's operation can hold the controls and the branch.
    pub is_plain: bool,
}

#[derive(Default)]
pub struct Nesting {
    /// Every block, after those that dominate it.
    pub order: Vec<usize>,
    /// For the header of a region, its merge.
    pub regions: Vec<Option<Merge>>,
    /// The region around each block. A region's own header and merge count as outside it.
    pub around: Vec<Scope>,
    /// For a merge block, the region that it closes.
    pub closes: Vec<Scope>,
    /// For the header of a loop that is a region, the one block that enters it.
    pub entered_from: Vec<Option<usize>>,
}

impl Node {
    fn declared(&self) -> impl Iterator<Item = usize> {
        self.merge.into_iter().flat_map(|merge| std::iter::once(merge.block).chain(merge.latch))
    }
}

impl Nesting {
    pub fn of(nodes: &[Node]) -> Self {
        let edges = |node: &Node| node.declared().chain(node.targets.iter().copied()).collect();
        let edges: Vec<Few<_, 2>> = nodes.iter().map(edges).collect();
        let tree = Dominators::new(&edges);
        let unreached = (0..nodes.len()).filter(|&block| !tree.is_reachable(block));
        let mut nesting = Self {
            order: tree.order.iter().copied().chain(unreached).collect(),
            regions: vec![None; nodes.len()],
            around: vec![None; nodes.len()],
            closes: vec![None; nodes.len()],
            entered_from: vec![None; nodes.len()],
        };
        nesting.enclose(nodes, &tree);
        let crossed = nesting.crossed(&edges, &tree);
        crossed.into_iter().for_each(|header| nesting.regions[header] = None);
        nesting.keep_simple_loops(nodes, &tree);
        nesting.forget_flat_constructs();
        nesting
    }

    /// A scope and those around it, short of the function.
    pub fn outward(&self, scope: Scope) -> impl Iterator<Item = usize> {
        std::iter::successors(scope, |&header| self.around[header])
    }

    /// The scope that a block's last instruction is in.
    fn leaving(&self, block: usize) -> Scope {
        self.regions[block].map_or(self.around[block], |_| Some(block))
    }

    /// Takes every construct for a region, and finds the one around each block.
    fn enclose(&mut self, nodes: &[Node], tree: &Dominators) {
        for &block in &tree.order {
            self.around[block] = match tree.parent(block) {
                Some(header) if self.regions[header].is_some_and(|it| it.block == block) => {
                    self.closes[block] = Some(header);
                    self.around[header]
                }
                parent => parent.and_then(|parent| self.leaving(parent)),
            };
            let has_room = self.outward(self.around[block]).count() < DEEPEST;
            self.regions[block] = nodes[block].merge.filter(|merge| {
                let latch_is_apart = merge.latch.is_none_or(|it| it != block && it != merge.block);
                has_room
                    && merge.is_plain
                    && latch_is_apart
                    && tree.parent(merge.block) == Some(block)
            });
        }
    }

    /// The constructs that an edge enters or leaves by another way than their own.
    fn crossed(&self, edges: &[Few<usize, 2>], tree: &Dominators) -> Vec<usize> {
        let mut is_crossed = vec![false; edges.len()];
        for (from, targets) in edges.iter().enumerate() {
            for &to in targets {
                let is_loop = self.regions[to].is_some_and(|merge| merge.latch.is_some());
                let repeats = (is_loop && tree.dominates(to, from)).then_some(to);
                // A block that both closes a region and repeats would need its phis in two places.
                if let (Some(_), Some(closed)) = (repeats, self.closes[to]) {
                    is_crossed[closed] = true;
                }
                let ends = [self.leaving(from), repeats.or(self.closes[to]).or(self.around[to])];
                if ends[0] != ends[1] {
                    let [mut left, mut entered] =
                        ends.map(|end| self.outward(end).collect::<Vec<_>>());
                    while left.last().is_some() && left.last() == entered.last() {
                        (_, _) = (left.pop(), entered.pop());
                    }
                    left.into_iter().chain(entered).for_each(|header| is_crossed[header] = true);
                }
            }
        }
        (0..edges.len()).filter(|&header| is_crossed[header]).collect()
    }

    /// MLIR's loop has one way in, and its continue target is the block that branches back.
    fn keep_simple_loops(&mut self, nodes: &[Node], tree: &Dominators) {
        let (mut sources, mut is_declared) =
            (vec![Few::<_, 2>::new(); nodes.len()], vec![false; nodes.len()]);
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
