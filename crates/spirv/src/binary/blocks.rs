//! A function's blocks, and the edges between them. Blocks are named by their places.

use std::ops::Range;

use super::{Binary, Instruction};
use crate::error::{Result, fail};
use crate::grammar::{Id, ends_block};
use crate::ir::SmallList;
use crate::tables::{enums, opcode};

/// A block of the binary, by the indices of its instructions.
pub struct Block {
    pub label: usize,
    /// The debug instructions that stood between the last block and this one.
    pub remarks: Range<usize>,
    pub merge: Option<usize>,
    pub end: usize,
}

#[derive(Default)]
pub struct Node {
    /// Where its last instruction branches to.
    pub targets: SmallList<usize, 2>,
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

impl Node {
    /// The merge block and the continue target.
    pub fn declared(&self) -> impl Iterator<Item = usize> {
        self.merge.into_iter().flat_map(|merge| std::iter::once(merge.block).chain(merge.latch))
    }
}

/// Whether an instruction may stand between blocks: a line, or a debug scope that an optimizer left.
pub fn is_remark(instruction: Instruction) -> bool {
    matches!(instruction.opcode, opcode::LINE | opcode::NO_LINE | opcode::EXT_INST)
}

pub fn misplaced<T>(instruction: Instruction) -> Result<T> {
    fail!(instruction.at, "`Op{}` is out of place", instruction.entry.name())
}

/// The blocks of a function's code, which starts with a label.
pub fn split(binary: &Binary, code: Range<usize>) -> Result<Vec<Block>> {
    let (mut blocks, mut open, mut after_last) = (Vec::with_capacity(8), None, code.start);
    for index in code {
        let (code, next) = (binary.opcode(index), || binary.get(index));
        match (code, &mut open) {
            (opcode::LABEL, None) => {
                open = Some(Block {
                    label: index,
                    remarks: after_last..index,
                    merge: None,
                    end: index,
                });
            }
            (_, None) if is_remark(next()) => {}
            (opcode::SELECTION_MERGE | opcode::LOOP_MERGE, Some(block))
                if block.merge.is_none() =>
            {
                block.merge = Some(index);
            }
            (opcode::LABEL | opcode::SELECTION_MERGE | opcode::LOOP_MERGE, _) | (_, None) => {
                misplaced(next())?
            }
            (opcode::PHI, _) if blocks.is_empty() => misplaced(next())?,
            (_, Some(block)) if ends_block(code) => {
                (block.end, after_last) = (index, index + 1);
                blocks.extend(open.take());
            }
            _ => {}
        }
    }
    match open {
        Some(block) => fail!(binary.get(block.label).at, "the block has no branch or return"),
        None => Ok(blocks),
    }
}

/// Finds the block that a label names, for [`node`].
pub fn finder(binary: &Binary, blocks: &[Block]) -> impl Fn(Id, u32) -> Result<usize> + Copy {
    move |label, at| match binary
        .index_of(label)
        .map(|it| blocks.binary_search_by_key(&it, |block| block.label))
    {
        Some(Ok(0)) => fail!(at, "nothing may branch to a function's first block"),
        Some(Ok(place)) => Ok(place),
        _ => fail!(at, "%{label} is no block of this function"),
    }
}

/// A block's edges. `place` finds the block that a label names.
pub fn node(
    binary: &Binary,
    block: &Block,
    place: impl Fn(Id, u32) -> Result<usize>,
) -> Result<Node> {
    let (end, mut node) = (binary.get(block.end), Node::default());
    for (_, label) in binary.targets(end) {
        node.targets.push(place(label, end.at)?);
    }
    let Some(merge) = block.merge.map(|index| binary.get(index)) else { return Ok(node) };
    let (latch, is_plain) = match (merge.opcode, merge.words, end.opcode) {
        (opcode::LOOP_MERGE, &[_, latch, control, ref values @ ..], end) => {
            let branches = matches!(end, opcode::BRANCH | opcode::BRANCH_CONDITIONAL);
            let is_plain = branches && values.is_empty() && enums::LOOP_CONTROL.has(control);
            (Some(place(latch, merge.at)?), is_plain)
        }
        (_, &[_, control], opcode::BRANCH_CONDITIONAL | opcode::SWITCH) => {
            (None, enums::SELECTION_CONTROL.has(control))
        }
        _ => (None, false),
    };
    node.merge = Some(Merge { block: place(merge.words[0], merge.at)?, latch, is_plain });
    Ok(node)
}
