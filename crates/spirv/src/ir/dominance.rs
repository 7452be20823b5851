//! Dominators of a graph whose entry is node 0, by Cooper, Harvey and Kennedy's iteration.

use smallvec::smallvec;

use super::{BlockId, Few, Ir};

const NONE: usize = usize::MAX;

/// Something for each node. Most regions have few blocks.
type Nodes<T> = Few<T, 8>;

/// The places of a region's blocks.
pub struct Places(Nodes<(BlockId, usize)>);

impl Places {
    pub fn new(blocks: &[BlockId]) -> Self {
        let mut places: Nodes<_> = blocks.iter().copied().zip(0..).collect();
        places.sort_unstable();
        Self(places)
    }

    pub fn of(&self, block: BlockId) -> usize {
        let found = self.0.binary_search_by_key(&block, |place| place.0);
        self.0[found.expect("the block is in this region")].1
    }
}

pub struct Dominators {
    /// The reachable nodes, each after its dominators.
    pub order: Nodes<usize>,
    parents: Nodes<usize>,
    /// Each node's number in the tree, and how many nodes it dominates. These have the next numbers.
    subtrees: Nodes<(usize, usize)>,
}

impl Dominators {
    /// The nodes are the places of `blocks`.
    pub fn of_blocks(ir: &Ir, blocks: &[BlockId], places: &Places) -> Self {
        let targets = |&block| ir.targets(block).map(|target| places.of(target)).collect();
        Self::new(&blocks.iter().map(targets).collect::<Nodes<_>>())
    }

    pub fn new(successors: &[Few<usize, 2>]) -> Self {
        let order = reverse_postorder(successors);
        let mut ranks: Nodes<_> = smallvec![NONE; successors.len()];
        let mut predecessors: Nodes<_> = smallvec![Few::<_, 2>::new(); successors.len()];
        // Latest first, which keeps the climbs short where many nodes of a chain branch to one.
        for (rank, &node) in order.iter().enumerate().rev() {
            ranks[node] = rank;
            successors[node].iter().for_each(|&next| predecessors[next].push(node));
        }

        let mut parents: Nodes<_> = smallvec![NONE; successors.len()];
        parents[0] = 0;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &node in &order[1..] {
                let common = |mut a: usize, mut b: usize| {
                    while a != b {
                        if ranks[a] > ranks[b] { a = parents[a] } else { b = parents[b] }
                    }
                    a
                };
                let known = predecessors[node].iter().copied().filter(|&it| parents[it] != NONE);
                let parent = known.reduce(common).unwrap_or(NONE);
                changed |= std::mem::replace(&mut parents[node], parent) != parent;
            }
        }
        let subtrees = number_subtrees(&order, &parents);
        Self { order, parents, subtrees }
    }

    pub fn is_reachable(&self, node: usize) -> bool {
        self.parents[node] != NONE
    }

    /// The immediate dominator.
    pub fn parent(&self, node: usize) -> Option<usize> {
        (node != 0 && self.is_reachable(node)).then(|| self.parents[node])
    }

    /// Whether both are reachable, and every path to `node` passes `dominator`.
    pub fn dominates(&self, dominator: usize, node: usize) -> bool {
        let (first, count) = self.subtrees[dominator];
        self.is_reachable(node) && (first..first + count).contains(&self.subtrees[node].0)
    }
}

fn reverse_postorder(successors: &[Few<usize, 2>]) -> Nodes<usize> {
    let mut order = Nodes::new();
    let mut seen: Nodes<_> = smallvec![false; successors.len()];
    seen[0] = true;
    let mut path: Nodes<_> = smallvec![(0, successors[0].iter())];
    while let Some((node, rest)) = path.last_mut() {
        if let Some(&next) = rest.find(|&&next| !seen[next]) {
            seen[next] = true;
            path.push((next, successors[next].iter()));
        } else {
            order.push(*node);
            path.pop();
        }
    }
    order.reverse();
    order
}

fn number_subtrees(order: &[usize], parents: &[usize]) -> Nodes<(usize, usize)> {
    let mut subtrees: Nodes<(usize, usize)> = smallvec![(0, 0); parents.len()];
    for &node in order.iter().rev() {
        subtrees[node].1 += 1;
        if node != 0 {
            subtrees[parents[node]].1 += subtrees[node].1;
        }
    }
    let mut next_free: Nodes<_> = smallvec![1; parents.len()];
    for &node in &order[1..] {
        subtrees[node].0 = next_free[parents[node]];
        next_free[parents[node]] += subtrees[node].1;
        next_free[node] = subtrees[node].0 + 1;
    }
    subtrees
}
