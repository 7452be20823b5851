//! Structured control flow, which a shader must have.
//!
//! The graph here has the branches, and an edge from each header to its merge block and continue
//! target. A block belongs to the construct of its dominator, unless it is that construct's merge
//! block or continue target. A branch then either stays in its construct, or takes one of a few exits.

use std::ops::Range;

use super::require;
use crate::binary::Binary;
use crate::binary::blocks::{Block, Merge, Node, finder, node, split};
use crate::error::{OffsetError, Result, ensure, fail};
use crate::ir::{Dominators, Graph};
use crate::tables::opcode;

/// SPIR-V's universal limit.
const DEEPEST: u32 = 1023;

/// The constructs around a block, by the places of their headers.
#[derive(Clone, Copy, Default)]
struct Around {
    innermost: Option<u32>,
    /// The innermost loop, and the innermost switch inside that.
    in_loop: Option<u32>,
    in_switch: Option<u32>,
    /// The first block of the case of that switch.
    case: Option<u32>,
    /// Whether the block is in the continue construct of that loop.
    is_continuing: bool,
    depth: u32,
}

#[derive(Clone, Copy, Default)]
struct Facts {
    around: Around,
    is_merge_block: bool,
    /// Whether a conditional branch may go to it without saying where its paths meet.
    is_known_exit: bool,
    is_case: bool,
    /// For a case, the one that it falls through to.
    falls_to: Option<u32>,
    /// For a loop's header, the block that branches back.
    back_edge: Option<u32>,
    is_visited: bool,
}

/// One function's control flow. It keeps its memory for the next.
#[derive(Default)]
pub struct Flow {
    blocks: Vec<Block>,
    nodes: Vec<Node>,
    facts: Vec<Facts>,
    graph: Graph,
    tree: Dominators,
}

impl Flow {
    pub fn check(&mut self, binary: &Binary, code: Range<usize>, is_shader: bool) -> Result {
        self.blocks = split(binary, code)?;
        let place = finder(binary, &self.blocks);
        self.nodes.clear();
        self.graph.clear();
        for block in &self.blocks {
            let node = node(binary, block, place)?;
            self.graph.push(node.declared().chain(node.targets.iter().copied()));
            self.nodes.push(node);
        }
        self.facts.clear();
        self.facts.resize(self.nodes.len(), Facts::default());
        (0..self.blocks.len()).try_for_each(|block| self.merge_instruction(binary, block))?;
        if !is_shader {
            return Ok(());
        }
        self.tree.compute(&self.graph);
        for turn in 0..self.tree.order.len() {
            self.enclose(binary, self.tree.order[turn])?;
        }
        for turn in 0..self.tree.order.len() {
            self.branch(binary, self.tree.order[turn])?;
        }
        self.tree.order.iter().try_for_each(|&block| self.whole_construct(binary, block))
    }

    fn merge_instruction(&mut self, binary: &Binary, block: usize) -> Result {
        let (Some(index), Some(merge)) = (self.blocks[block].merge, self.nodes[block].merge) else {
            return Ok(());
        };
        let (it, next) = (binary.get(index), binary.opcode(index + 1));
        let other = if merge.latch.is_some() { opcode::BRANCH } else { opcode::SWITCH };
        require!(
            it,
            next == opcode::BRANCH_CONDITIONAL || next == other,
            "it must stand just before the branch that it is for"
        );
        require!(
            it,
            merge.block != block && Some(merge.block) != merge.latch,
            "the merge block must differ from the header and the continue target"
        );
        require!(
            it,
            !std::mem::replace(&mut self.facts[merge.block].is_merge_block, true),
            "another construct has the same merge block"
        );
        // Flatten and DontFlatten, or Unroll and DontUnroll.
        require!(
            it,
            it.words[1 + usize::from(merge.latch.is_some())] & 0b11 != 0b11,
            "two of its controls exclude each other"
        );
        Ok(())
    }

    fn is_switch(&self, binary: &Binary, block: usize) -> bool {
        binary.opcode(self.blocks[block].end) == opcode::SWITCH
    }

    /// The constructs around a block's last instruction, which include the one that it heads.
    fn inside(&self, binary: &Binary, block: usize) -> Around {
        let (around, header) = (self.facts[block].around, Some(block as u32));
        let inner = Around { innermost: header, depth: around.depth + 1, ..around };
        match self.nodes[block].merge {
            None => around,
            Some(Merge { latch: Some(_), .. }) => Around {
                in_loop: header,
                in_switch: None,
                case: None,
                is_continuing: false,
                ..inner
            },
            Some(_) if self.is_switch(binary, block) => {
                Around { in_switch: header, case: None, ..inner }
            }
            Some(_) => inner,
        }
    }

    fn enclose(&mut self, binary: &Binary, block: usize) -> Result {
        if let Some(parent) = self.tree.parent(block) {
            let (merge, inside) = (self.nodes[parent].merge, self.inside(binary, parent));
            self.facts[block].around = match merge {
                Some(merge) if merge.block == block => self.facts[parent].around,
                Some(merge) if merge.latch == Some(block) => {
                    Around { is_continuing: true, ..inside }
                }
                Some(_) if inside.in_switch == Some(parent as u32) => {
                    Around { case: Some(block as u32), ..inside }
                }
                _ => inside,
            };
        }
        let Some(index) = self.blocks[block].merge else { return Ok(()) };
        let (it, node) = (binary.get(index), &self.nodes[block]);
        require!(
            it,
            self.facts[block].around.depth < DEEPEST,
            "constructs nest at most {DEEPEST} deep"
        );
        require!(
            it,
            node.declared().all(|it| self.tree.dominates(block, it)),
            "every path to the merge block and the continue target must pass this header"
        );
        if self.is_switch(binary, block) {
            node.targets.iter().for_each(|&case| self.facts[case].is_case = true);
        }
        Ok(())
    }

    fn branch(&mut self, binary: &Binary, from: usize) -> Result {
        let (inside, at) = (self.inside(binary, from), || binary.get(self.blocks[from].end).at);
        let (node, is_switch) = (&self.nodes[from], self.is_switch(binary, from));
        let merge_of = |header: Option<u32>| self.nodes[header? as usize].merge;
        let (own_loop, own_switch) = (merge_of(inside.in_loop), merge_of(inside.in_switch));
        self.facts[from].is_visited = true;
        node.declared().for_each(|exit| self.facts[exit].is_known_exit = true);
        if node.targets.len() > 1 || is_switch {
            let is_new =
                |&&to: &&usize| !std::mem::replace(&mut self.facts[to].is_known_exit, true);
            if (node.targets.iter().filter(is_new).count() > 1 || is_switch)
                && node.merge.is_none_or(|it| it.latch.is_some())
            {
                return Err(OffsetError::new(
                    at(),
                    "in a shader, this branch must say where its paths meet",
                )
                .help("make it end the first block of a `spirv.mlir.selection`"));
            }
        }
        for &to in &node.targets {
            let target = self.facts[to];
            if target.is_visited {
                let Some(Merge { latch: Some(latch), .. }) =
                    own_loop.filter(|_| inside.in_loop == Some(to as u32))
                else {
                    fail!(
                        at(),
                        "in a shader, a branch can go back only to the header of the loop that it is in"
                    );
                };
                ensure!(
                    inside.is_continuing || latch == to,
                    at(),
                    "only a loop's continue block can branch back to its header"
                );
                let earlier = self.facts[to].back_edge.replace(from as u32);
                ensure!(
                    earlier.is_none_or(|it| it == from as u32),
                    at(),
                    "another block already branches back to this loop's header"
                );
                continue;
            }
            let is_exit = own_loop.is_some_and(|it| it.block == to || it.latch == Some(to))
                || [own_switch, merge_of(inside.innermost)]
                    .iter()
                    .flatten()
                    .any(|it| it.block == to);
            let stays = target.around.innermost == inside.innermost
                && target.around.is_continuing == inside.is_continuing;
            let is_other_case = target.around.case == Some(to as u32)
                && target.around.in_switch == inside.in_switch
                && inside.case.is_some();
            ensure!(
                is_exit || stays && (!is_other_case || target.is_case),
                at(),
                "in a shader, this branch cannot leave its selection or loop for that block"
            );
            if let Some(case) = inside.case.filter(|_| is_other_case && !is_exit) {
                let earlier = self.facts[case as usize].falls_to.replace(to as u32);
                ensure!(
                    earlier.is_none_or(|it| it == to as u32),
                    at(),
                    "a case can fall through to only one other"
                );
            }
        }
        Ok(())
    }

    fn whole_construct(&self, binary: &Binary, header: usize) -> Result {
        let (Some(index), Some(merge)) = (self.blocks[header].merge, self.nodes[header].merge)
        else {
            return Ok(());
        };
        let it = binary.get(index);
        require!(
            it,
            merge.latch.is_none() || self.facts[header].back_edge.is_some(),
            "nothing branches back to the loop's header"
        );
        if !self.is_switch(binary, header) {
            return Ok(());
        }
        let (default, cases) = (self.nodes[header].targets[0], &self.nodes[header].targets[1..]);
        let falls_to = |case: usize| {
            self.facts[case].falls_to.filter(|_| case != merge.block).map(|it| it as usize)
        };
        let is_listed = cases.contains(&default);
        for (place, &case) in
            cases.iter().enumerate().filter(|&(place, case)| cases.get(place + 1) != Some(case))
        {
            // A default that is no case of its own may stand anywhere.
            let next = falls_to(case).and_then(|next| {
                if next == default && !is_listed { falls_to(next) } else { Some(next) }
            });
            require!(
                it,
                next.is_none() || next == cases.get(place + 1).copied(),
                "a case can fall through only to the next one in the list"
            );
        }
        Ok(())
    }
}
