//! Dominators of a graph whose entry is node 0, by Lengauer and Tarjan's algorithm.
//!
//! A module has many small graphs, so both types keep their memory from one graph to the next.

use super::{BlockId, Ir};

const NONE: usize = usize::MAX;

/// The successors of each node.
#[derive(Default)]
pub struct Graph {
    /// Where each node's edges end.
    ends: Vec<usize>,
    edges: Vec<usize>,
}

impl Graph {
    /// The nodes are the places of a region's blocks.
    pub fn of_blocks(ir: &Ir, blocks: &[BlockId]) -> Self {
        let mut graph = Self::default();
        for &block in blocks {
            graph.push(ir.targets(block).map(|target| ir[target].place as usize));
        }
        graph
    }

    pub fn clear(&mut self) {
        self.ends.clear();
        self.edges.clear();
    }

    /// Adds the next node.
    pub fn push(&mut self, successors: impl Iterator<Item = usize>) {
        successors.for_each(|next| self.edges.push(next));
        self.ends.push(self.edges.len());
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    fn start(&self, node: usize) -> usize {
        node.checked_sub(1).map_or(0, |before| self.ends[before])
    }

    pub fn successors(&self, node: usize) -> &[usize] {
        &self.edges[self.start(node)..self.ends[node]]
    }
}

/// All links are nodes, or [`NONE`].
#[derive(Clone, Copy)]
struct Node {
    /// When the search reached it.
    number: usize,
    /// The number of its semidominator.
    semi: usize,
    /// Its parent in the search, and at the end its immediate dominator.
    parent: usize,
    /// The forest of handled nodes, and the node of least `semi` on the way up to that ancestor.
    ancestor: usize,
    best: usize,
    /// The first of the nodes that it is the semidominator of, and the next in its own such list.
    bucket: usize,
    next_in_bucket: usize,
    /// The start of its list in `predecessors`.
    first_predecessor: usize,
    /// Its number in the tree, and how many nodes it dominates. These have the next numbers.
    first: usize,
    size: usize,
}

#[derive(Default)]
pub struct Dominators {
    /// The reachable nodes in reverse postorder, so each comes after its dominators.
    pub order: Vec<usize>,
    nodes: Vec<Node>,
    preorder: Vec<usize>,
    /// Linked lists: a node, and the place of the next.
    predecessors: Vec<(usize, usize)>,
    stack: Vec<(usize, usize)>,
}

impl Dominators {
    pub fn of(graph: &Graph) -> Self {
        let mut tree = Self::default();
        tree.compute(graph);
        tree
    }

    pub fn compute(&mut self, graph: &Graph) {
        self.search(graph);
        self.find_parents();
        self.number_subtrees();
    }

    pub fn is_reachable(&self, node: usize) -> bool {
        self.nodes[node].number != NONE
    }

    /// The immediate dominator.
    pub fn parent(&self, node: usize) -> Option<usize> {
        Some(self.nodes[node].parent).filter(|&parent| parent != NONE)
    }

    /// Whether both are reachable, and every path to `node` passes `dominator`.
    pub fn dominates(&self, dominator: usize, node: usize) -> bool {
        let Node { first, size, .. } = self.nodes[dominator];
        self.nodes[node].first.wrapping_sub(first) < size
    }

    fn search(&mut self, graph: &Graph) {
        let Self { order, nodes, preorder, predecessors, stack } = self;
        let unreached = Node {
            number: NONE,
            semi: NONE,
            parent: NONE,
            ancestor: NONE,
            best: NONE,
            bucket: NONE,
            next_in_bucket: NONE,
            first_predecessor: NONE,
            first: NONE,
            size: 0,
        };
        order.clear();
        nodes.clear();
        preorder.clear();
        predecessors.clear();
        nodes.resize(graph.len(), unreached);
        nodes[0] = Node { number: 0, semi: 0, best: 0, size: 1, ..unreached };
        preorder.push(0);
        stack.push((0, 0));
        while let Some(&mut (node, ref mut edge)) = stack.last_mut() {
            if *edge == graph.ends[node] {
                order.push(node);
                stack.pop();
                continue;
            }
            let next = graph.edges[*edge];
            *edge += 1;
            let reached = &mut nodes[next];
            predecessors.push((node, reached.first_predecessor));
            reached.first_predecessor = predecessors.len() - 1;
            if reached.number == NONE {
                (reached.number, reached.semi) = (preorder.len(), preorder.len());
                (reached.parent, reached.best, reached.size) = (node, next, 1);
                preorder.push(next);
                stack.push((next, graph.start(next)));
            }
        }
        order.reverse();
    }

    fn find_parents(&mut self) {
        for number in (1..self.preorder.len()).rev() {
            let node = self.preorder[number];
            let Node { parent, mut semi, first_predecessor: mut link, .. } = self.nodes[node];
            while let Some(&(predecessor, next)) = self.predecessors.get(link) {
                let best = self.best_above(predecessor);
                (semi, link) = (semi.min(self.nodes[best].semi), next);
            }
            let bucket = std::mem::replace(&mut self.nodes[self.preorder[semi]].bucket, node);
            let own = &mut self.nodes[node];
            (own.semi, own.ancestor, own.next_in_bucket) = (semi, parent, bucket);

            let mut waiting = std::mem::replace(&mut self.nodes[parent].bucket, NONE);
            while waiting != NONE {
                let best = self.best_above(waiting);
                let is_lower = self.nodes[best].semi < self.nodes[waiting].semi;
                self.nodes[waiting].parent = if is_lower { best } else { parent };
                waiting = self.nodes[waiting].next_in_bucket;
            }
        }
        for &node in &self.preorder[1..] {
            let Node { parent, semi, .. } = self.nodes[node];
            if parent != self.preorder[semi] {
                self.nodes[node].parent = self.nodes[parent].parent;
            }
        }
    }

    /// The node of least `semi` on the way up the forest. It shortens that way for the next call.
    #[inline]
    fn best_above(&mut self, start: usize) -> usize {
        let (nodes, mut node) = (&mut self.nodes, start);
        while nodes.get(nodes[node].ancestor).is_some_and(|above| above.ancestor != NONE) {
            self.stack.push((node, nodes[node].ancestor));
            node = nodes[node].ancestor;
        }
        while let Some((node, above)) = self.stack.pop() {
            let Node { best, ancestor, .. } = nodes[above];
            if nodes[best].semi < nodes[nodes[node].best].semi {
                nodes[node].best = best;
            }
            nodes[node].ancestor = ancestor;
        }
        nodes[start].best
    }

    fn number_subtrees(&mut self) {
        let nodes = &mut self.nodes;
        // First each subtree's distance from its parent's number, then the numbers.
        for &node in self.preorder[1..].iter().rev() {
            let Node { parent, size, .. } = nodes[node];
            nodes[node].first = nodes[parent].size;
            nodes[parent].size += size;
        }
        nodes[0].first = 0;
        for &node in &self.preorder[1..] {
            nodes[node].first += nodes[nodes[node].parent].first;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Dominators, Graph};

    /// The nodes that can be reached without passing `avoided`.
    fn reached(graph: &Graph, avoided: Option<usize>) -> Vec<bool> {
        let (mut seen, mut pending) = (vec![false; graph.len()], vec![0]);
        while let Some(node) = pending.pop() {
            if Some(node) != avoided && !std::mem::replace(&mut seen[node], true) {
                pending.extend(graph.successors(node));
            }
        }
        seen
    }

    #[test]
    fn a_dominator_is_a_node_whose_removal_cuts_every_path() {
        let (mut random, mut tree) = (fastrand::Rng::with_seed(7), Dominators::default());
        for _ in 0..500 {
            let (mut graph, count) = (Graph::default(), random.usize(1..14));
            for _ in 0..count {
                graph.push((0..random.usize(..4)).map(|_| random.usize(..count)));
            }
            tree.compute(&graph);
            let all = reached(&graph, None);
            for dominator in 0..count {
                for (node, is_left) in reached(&graph, Some(dominator)).into_iter().enumerate() {
                    assert_eq!(tree.dominates(dominator, node), all[node] && !is_left);
                }
            }
        }
    }
}
