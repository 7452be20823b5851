//! Every value is defined on all paths to its use.

use rustc_hash::FxHashMap;

use crate::fault::{Result, ensure};
use crate::ir::{BlockId, Dominators, Ir, OpId, Origin, RegionId, ValueId};
use crate::tables::op;

/// A region that the walk is in.
struct Open {
    region: RegionId,
    /// Each block's place. Both are left out for a lone block.
    graph: Option<(FxHashMap<BlockId, usize>, Dominators)>,
    place: usize,
    /// The operation that the walk is at.
    op: OpId,
}

/// Checks the uses in a function or module, but for those in the functions and modules within.
pub fn check(ir: &Ir, owner: OpId) -> Result {
    walk(ir, owner, &mut Vec::new())
}

fn walk(ir: &Ir, owner: OpId, open: &mut Vec<Open>) -> Result {
    let (Some(region), blocks) = (ir[owner].region, ir.blocks(owner)) else { return Ok(()) };
    let graph = (blocks.len() > 1)
        .then(|| (blocks.iter().copied().zip(0..).collect(), Dominators::of_blocks(ir, blocks)));
    let level = open.len();
    open.push(Open { region, graph, place: 0, op: owner });
    for (place, &block) in blocks.iter().enumerate() {
        for &op in &ir[block].ops {
            (open[level].place, open[level].op) = (place, op);
            for (number, &value) in (1..).zip(ir.operands(op)) {
                check_use(ir, open, value, number, ir[op].at)?;
            }
            if !ir[op].kind.is_function() && !ir[op].kind.is_module() {
                walk(ir, op, open)?;
            }
        }
    }
    open.pop();
    Ok(())
}

fn check_use(ir: &Ir, open: &[Open], value: ValueId, number: usize, at: u32) -> Result {
    let (block, definition) = match ir[value].origin {
        Origin::Result(op, _) => (ir[op].block, Some(op)),
        Origin::Argument(block) => (block, None),
        Origin::Pending => return Ok(()),
    };
    let home = open.iter().rfind(|it| it.region == ir[block].region);
    let Some(home) = home else {
        crate::fault::fail!(
            at,
            "operand {number} is defined in a region that cannot be seen from here"
        );
    };
    let is_unordered = ir[home.region].owner.is_some_and(|it| ir[it].kind == op::BUILTIN_MODULE);
    let is_defined = match &home.graph {
        Some((_, tree)) if !tree.is_reachable(home.place) => true,
        Some((places, tree)) if ir[home.op].block != block => {
            tree.dominates(places[&block], home.place)
        }
        // In one block, operations are numbered in their order.
        _ => is_unordered || definition.is_none_or(|definition| definition < home.op),
    };
    ensure!(is_defined, at, "operand {number} is not defined on every path to here");
    Ok(())
}
