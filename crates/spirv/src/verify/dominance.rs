//! Every value is defined on all paths to its use.

use std::cell::OnceCell;

use crate::error::{Result, ensure, fail};
use crate::ir::{BlockId, Dominators, Graph, Ir, OpId, Origin, RegionId, ValueId};
use crate::tables::op;

/// A region that the walk is in.
struct OpenRegion {
    region: RegionId,
    /// Worked out for the first use that needs it.
    tree: OnceCell<Dominators>,
    place: usize,
    /// The operation that the walk is at.
    op: OpId,
}

impl OpenRegion {
    fn tree(&self, ir: &Ir) -> &Dominators {
        self.tree.get_or_init(|| Dominators::of(&Graph::of_blocks(ir, &ir[self.region].blocks)))
    }

    /// Whether every path to the walk's block passes another block of the region.
    fn comes_after(&self, ir: &Ir, block: BlockId) -> bool {
        // A first block that leads to one other, as a loop's does, makes that dominate the rest.
        let first = ir[self.region].blocks[0];
        block == first
            || self.place > 0 && ir.targets(first).eq([block])
            || self.tree(ir).dominates(ir[block].place as usize, self.place)
    }
}

/// Checks the uses in a function or module, but for those in the functions and modules within.
pub fn check(ir: &Ir, owner: OpId) -> Result {
    walk(ir, owner, &mut Vec::new())
}

fn walk(ir: &Ir, owner: OpId, open: &mut Vec<OpenRegion>) -> Result {
    let Some(region) = ir.region(owner) else { return Ok(()) };
    let level = open.len();
    open.push(OpenRegion { region, tree: OnceCell::new(), place: 0, op: owner });
    for (place, &block) in ir[region].blocks.iter().enumerate() {
        open[level].place = place;
        for &op in &ir[block].ops {
            open[level].op = op;
            for (number, &value) in ir.operands(op).iter().enumerate() {
                // In one block, operations are numbered in their order.
                let is_just_above = matches!(ir[value].origin, Origin::Result(it) if it < op && ir[it].block == block);
                if !is_just_above {
                    check_use(ir, open, value, number + 1, ir[op].at)?;
                }
            }
            if ir.region(op).is_some() && !ir[op].kind.is_isolated() {
                walk(ir, op, open)?;
            }
        }
    }
    open.pop();
    Ok(())
}

fn check_use(ir: &Ir, open: &[OpenRegion], value: ValueId, number: usize, at: u32) -> Result {
    let (block, definition) = match ir[value].origin {
        Origin::Result(op) => (ir[op].block, Some(op)),
        Origin::Argument(block) => (block, None),
        Origin::Pending => return Ok(()),
    };
    let Some(home) = open.iter().rfind(|it| it.region == ir[block].region) else {
        fail!(at, "operand {number} is defined in a region that cannot be seen from here");
    };
    let comes_first = if ir[home.op].block == block {
        let is_unordered =
            || ir[home.region].owner.is_some_and(|it| ir[it].kind == op::BUILTIN_MODULE);
        definition.is_none_or(|definition| definition < home.op) || is_unordered()
    } else {
        home.comes_after(ir, block)
    };
    let is_defined = comes_first || !home.tree(ir).is_reachable(home.place);
    ensure!(is_defined, at, "operand {number} is not defined on every path to here");
    Ok(())
}
