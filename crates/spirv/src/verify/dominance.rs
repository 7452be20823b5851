//! Every value is defined on all paths to its use.

use std::cell::OnceCell;

use crate::fault::{Result, ensure};
use crate::ir::{BlockId, Dominators, Ir, OpId, Origin, Places, RegionId, ValueId};
use crate::tables::op;

struct Graph {
    places: Places,
    tree: Dominators,
}

/// A region that the walk is in.
struct Open {
    region: RegionId,
    /// Worked out for the first use that needs it.
    graph: OnceCell<Box<Graph>>,
    place: usize,
    /// The operation that the walk is at.
    op: OpId,
}

impl Open {
    fn graph(&self, ir: &Ir) -> &Graph {
        self.graph.get_or_init(|| {
            let blocks = &ir[self.region].blocks;
            let places = Places::new(blocks);
            Box::new(Graph { tree: Dominators::of_blocks(ir, blocks, &places), places })
        })
    }

    /// Whether every path to the walk's block passes another block of the region.
    fn comes_after(&self, ir: &Ir, block: BlockId) -> bool {
        block == ir[self.region].blocks[0] || {
            let Graph { places, tree } = self.graph(ir);
            tree.dominates(places.of(block), self.place)
        }
    }
}

/// Checks the uses in a function or module, but for those in the functions and modules within.
pub fn check(ir: &Ir, owner: OpId) -> Result {
    walk(ir, owner, &mut Vec::new())
}

fn walk(ir: &Ir, owner: OpId, open: &mut Vec<Open>) -> Result {
    let (Some(region), blocks) = (ir[owner].region, ir.blocks(owner)) else { return Ok(()) };
    let level = open.len();
    open.push(Open { region, graph: OnceCell::new(), place: 0, op: owner });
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
    let comes_first = if ir[home.op].block == block {
        // In one block, operations are numbered in their order.
        is_unordered || definition.is_none_or(|definition| definition < home.op)
    } else {
        home.comes_after(ir, block)
    };
    let is_defined = comes_first || !home.graph(ir).tree.is_reachable(home.place);
    ensure!(is_defined, at, "operand {number} is not defined on every path to here");
    Ok(())
}
