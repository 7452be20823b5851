//! What a kernel and the functions that it calls use.

use gfxas_isa::{File, Traits};
use gfxas_object::kernel::Kernel;

use crate::Checker;
use crate::op::OpId;
use crate::program::{Block, BlockId, Destination, Exit, Program};

/// The registers of one file that are used, and an instruction that uses the last of them.
#[derive(Debug, Clone, Copy, Default)]
pub struct Extent {
    pub count: u16,
    pub op: OpId,
}

impl Extent {
    fn cover(&mut self, other: Self) {
        if other.count > self.count || other.count == self.count && other.op < self.op {
            *self = other;
        }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Usage {
    pub vgprs: Extent,
    pub agprs: Extent,
    pub sgprs: Extent,
    pub uses_vcc: bool,
    pub scratch_access: Option<OpId>,
    /// The last instruction of a path that leads to no other.
    pub dead_end: Option<OpId>,
}

impl Usage {
    fn of_block(program: &Program, block: &Block) -> Self {
        let mut usage = Self { dead_end: dead_end(program, block), ..Self::default() };
        for id in block.ops.clone() {
            let op = program.op(id);
            if op.is(Traits::SCRATCH) {
                usage.scratch_access.get_or_insert(id);
            }
            for operand in op.operands {
                let extent = Extent { count: operand.register.end(), op: id };
                match operand.register.file {
                    File::Vgpr => usage.vgprs.cover(extent),
                    File::Agpr => usage.agprs.cover(extent),
                    File::Sgpr => usage.sgprs.cover(extent),
                    file => usage.uses_vcc |= file == File::Vcc,
                }
            }
        }
        usage
    }

    fn add(&mut self, other: &Self) {
        self.vgprs.cover(other.vgprs);
        self.agprs.cover(other.agprs);
        self.sgprs.cover(other.sgprs);
        self.uses_vcc |= other.uses_vcc;
        self.scratch_access = self.scratch_access.or(other.scratch_access);
        self.dead_end = self.dead_end.or(other.dead_end);
    }
}

/// Compilers put nothing after a trap or a call that does not return.
fn dead_end(program: &Program, block: &Block) -> Option<OpId> {
    use Destination::Nowhere;
    match block.exit {
        Exit::Jump(Nowhere) | Exit::Branch(Nowhere) | Exit::Call(Nowhere) => Some(block.last()),
        Exit::Next | Exit::Branch(_) if block.next.is_none() => {
            let is_work = |&id: &OpId| !program.traits(id).has(Traits::NOP);
            let last = block.ops.clone().rfind(is_work).unwrap_or(block.ops.start);
            (!program.traits(last).has(Traits::TRAPS)).then_some(last)
        }
        _ => None,
    }
}

pub struct Surveyor<'a> {
    program: &'a Program,
    of_block: Vec<Option<Usage>>,
    /// For each block, the number of the last kernel that came to it.
    visitors: Vec<Option<usize>>,
    kernels_seen: usize,
}

impl<'a> Surveyor<'a> {
    pub fn new(checker: &'a Checker) -> Self {
        let (program, blocks) = (checker.program, checker.program.blocks.len());
        Self {
            program,
            of_block: vec![None; blocks],
            visitors: vec![None; blocks],
            kernels_seen: 0,
        }
    }

    pub fn kernel(&mut self, kernel: &Kernel) -> Usage {
        self.kernels_seen += 1;
        let (mut usage, visitor) = (Usage::default(), Some(self.kernels_seen));
        let mut unseen: Vec<BlockId> =
            kernel.entry.and_then(|entry| self.program.block_at(entry)).into_iter().collect();
        while let Some(id) = unseen.pop() {
            if std::mem::replace(&mut self.visitors[id], visitor) != visitor {
                let block = &self.program.blocks[id];
                usage.add(
                    self.of_block[id].get_or_insert_with(|| Usage::of_block(self.program, block)),
                );
                unseen.extend(block.successors());
            }
        }
        usage
    }
}
