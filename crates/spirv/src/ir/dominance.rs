//! Dominators of a graph whose entry is node 0, by Cooper, Harvey and Kennedy's iteration.

use rustc_hash::FxHashMap;

use super::{BlockId, Ir};

const NONE: usize = usize::MAX;

pub struct Dominators {
    /// The reachable nodes, each after its dominators.
    pub order: Vec<usize>,
    parents: Vec<usize>,
    /// Each node's number in the tree, and how many nodes it dominates. These have the next numbers.
    subtrees: Vec<(usize, usize)>,
}

impl Dominators {
    /// The nodes are the places of `blocks`.
    pub fn of_blocks(ir: &Ir, blocks: &[BlockId]) -> Self {
        let places: FxHashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        let targets = |&block| ir.targets(block).map(|target| places[&target]).collect();
        Self::new(&blocks.iter().map(targets).collect::<Vec<_>>())
    }

    pub fn new(successors: &[Vec<usize>]) -> Self {
        let order = reverse_postorder(successors);
        let mut ranks = vec![NONE; successors.len()];
        let mut predecessors = vec![Vec::new(); successors.len()];
        // Latest first, which keeps the climbs short where many nodes of a chain branch to one.
        for (rank, &node) in order.iter().enumerate().rev() {
            ranks[node] = rank;
            successors[node].iter().for_each(|&next| predecessors[next].push(node));
        }

        let mut parents = vec![NONE; successors.len()];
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

fn reverse_postorder(successors: &[Vec<usize>]) -> Vec<usize> {
    let mut order = Vec::new();
    let mut seen = vec![false; successors.len()];
    seen[0] = true;
    let mut path = vec![(0, successors[0].iter())];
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

fn number_subtrees(order: &[usize], parents: &[usize]) -> Vec<(usize, usize)> {
    let mut subtrees = vec![(0, 0); parents.len()];
    for &node in order.iter().rev() {
        subtrees[node].1 += 1;
        if node != 0 {
            subtrees[parents[node]].1 += subtrees[node].1;
        }
    }
    let mut next_free = vec![1; parents.len()];
    for &node in &order[1..] {
        subtrees[node].0 = next_free[parents[node]];
        next_free[parents[node]] += subtrees[node].1;
        next_free[node] = subtrees[node].0 + 1;
    }
    subtrees
}
