//! Blocks, branches, selections and loops.

use super::{Verifier, refuse, require};
use crate::dialect::RESULT;
use crate::error::{Result, ensure};
use crate::ir::{Attr, BlockId, OpId, Type, TypeId};
use crate::tables::{name, op};

impl Verifier<'_> {
    pub(super) fn entry_block(self) -> Result {
        let (ir, blocks) = (self.ir, self.ir.blocks(self.op));
        require!(self, ir.region(self.op).is_some(), "the region is missing");
        if self.kind.is_module() || self.kind == op::SPEC_CONSTANT_OPERATION {
            require!(self, blocks.len() == 1, "the region must have one block");
        }
        let Some(&entry) = blocks.first() else { return Ok(()) };
        let may_take = self.kind.is_function() || ir[entry].arguments.is_empty();
        require!(self, may_take, "the first block takes no arguments");
        let is_target = blocks.iter().any(|&block| ir.targets(block).any(|it| it == entry));
        require!(self, !is_target, "nothing may branch to the first block");
        Ok(())
    }

    pub(super) fn block_end(self, block: BlockId) -> Result {
        let Some(&last) = self.ir[block].ops.last() else {
            refuse!(self, "a block is empty, and needs at least a branch or a return");
        };
        let (kind, at) = (self.ir[last].kind, self.ir[last].at);
        ensure!(kind.is_terminator(), at, "the block ends here without a branch or a return");
        Ok(())
    }

    /// Fails unless the types `given` are those `wanted` by `whom`.
    pub(super) fn passes(
        self,
        whom: &str,
        given: impl ExactSizeIterator<Item = TypeId>,
        wanted: impl ExactSizeIterator<Item = TypeId>,
    ) -> Result {
        let (count, needed) = (given.len(), wanted.len());
        require!(
            self,
            count == needed,
            "the number of values for {whom} must be {needed}, not {count}"
        );
        match (1..).zip(given.zip(wanted)).find(|(_, (given, wanted))| given != wanted) {
            Some((n, (given, wanted))) => {
                self.has_type(&format!("value {n} for {whom}"), given, wanted)
            }
            None => Ok(()),
        }
    }

    pub(super) fn branches(self) -> Result {
        let ir = self.ir;
        for (block, values) in ir.edges(self.op) {
            let (given, wanted) = (values.iter(), ir[block].arguments.iter());
            self.passes("the block", given.map(|&it| ir[it].ty), wanted.map(|&it| ir[it].ty))?;
        }
        match self.kind {
            op::BRANCH_CONDITIONAL => self.weights(),
            op::SWITCH => self.cases(),
            _ => Ok(()),
        }
    }

    fn weights(self) -> Result {
        let Some(weights) = self.ir.attribute(self.op, name::BRANCH_WEIGHTS) else { return Ok(()) };
        let weights = self.ir.items(Some(weights));
        require!(self, weights.len() == 2, "there must be two weights");
        let are_zero = weights.iter().all(|&weight| self.ir.integer(weight) == Some(0));
        require!(self, !are_zero, "the weights cannot both be zero");
        Ok(())
    }

    fn cases(self) -> Result {
        let (ir, targets) = (self.ir, self.ir.successors(self.op).len() - 1);
        let count = match ir.attribute(self.op, name::LITERALS).map(|it| &ir[it]) {
            None => 0,
            Some(&Attr::Dense(_, ty)) if let Type::Vector(count, element) = ir[ty] => {
                self.has_type("a case", element, self.ty(0))?;
                count as usize
            }
            Some(_) => refuse!(self, "`literals` must be a dense vector"),
        };
        require!(self, count == targets, "there are {count} cases, but {targets} blocks for them");
        Ok(())
    }

    /// The rules on a region as a whole.
    pub(super) fn construct(self) -> Result {
        match self.kind {
            op::MLIR_SELECTION | op::MLIR_LOOP => self.structured(),
            op::SPEC_CONSTANT_OPERATION => self.spec_operation(),
            _ => Ok(()),
        }
    }

    fn lone_operation(self, block: BlockId) -> Option<OpId> {
        if let [only] = self.ir[block].ops[..] { Some(only) } else { None }
    }

    fn structured(self) -> Result {
        let ir = self.ir;
        let Some((&last, others)) = ir.blocks(self.op).split_last() else {
            require!(self, ir.results(self.op).is_empty(), "an empty region gives no results");
            return Ok(());
        };
        let Some(merge) = self.lone_operation(last).filter(|&it| ir[it].kind == op::MLIR_MERGE)
        else {
            refuse!(self, "the last block must hold `spirv.mlir.merge` and nothing else");
        };
        let merges = |&block: &BlockId| {
            ir[block].ops.last().is_some_and(|&it| ir[it].kind == op::MLIR_MERGE)
        };
        require!(
            self,
            !others.iter().any(merges),
            "only the last block may hold `spirv.mlir.merge`"
        );
        require!(self, !others.is_empty(), "the header block is missing");
        if self.kind == op::MLIR_LOOP {
            self.loop_blocks(others)?;
        }
        let merge = Self::new(ir, merge);
        merge.passes("the results", merge.types(0), self.types(RESULT))
    }

    fn loop_blocks(self, blocks: &[BlockId]) -> Result {
        let ir = self.ir;
        let [entry, header, ref body @ .., latch] = *blocks else {
            refuse!(self, "a loop has an entry, a header, a continue block and a merge block");
        };
        let goes_to_header = |block| ir.targets(block).any(|target| target == header);
        let only_branches = self.lone_operation(entry).is_some_and(|it| ir[it].kind == op::BRANCH);
        require!(
            self,
            only_branches && goes_to_header(entry),
            "the first block must only branch to the second"
        );
        require!(
            self,
            goes_to_header(latch),
            "the block before the last must branch back to the header"
        );
        let is_sole = !body.iter().copied().any(goes_to_header);
        require!(self, is_sole, "only the block before the last may branch back to the header");
        Ok(())
    }
}
