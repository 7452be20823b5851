//! A code object's instructions, in basic blocks.

mod decode;
mod targets;

use std::ops::Range;

use gfxas_isa::{Flow, Instruction, Traits};
use gfxas_object::image::{Image, Spot};
use gfxas_object::kernel::Kernel;
use gfxas_object::{SectionId, SymbolKind};
use gfxas_target::WaveSize;

pub use decode::isa_for;
pub use targets::INDIRECT;

use crate::op::{Op, OpId, Operand};

pub type BlockId = usize;

/// In instructions.
const LARGE_PROGRAM: usize = 20_000;

#[derive(Debug)]
struct Decoded {
    instruction: Instruction,
    traits: Traits,
    section: SectionId,
    offset: u32,
    first_operand: u32,
    operand_count: u8,
    wave: WaveSize,
    /// Whether a function or kernel starts here, or the one before ended.
    starts_afresh: bool,
}

impl Decoded {
    fn spot(&self) -> Spot {
        Spot { section: self.section, offset: self.offset.into() }
    }

    fn end(&self) -> Spot {
        self.spot().at(u64::from(self.offset) + 4 * self.instruction.words().len() as u64)
    }
}

/// Where a jump, branch or call leads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Destination<T> {
    Known(T),
    /// An address that only the linker or the running kernel knows.
    Unknown,
    /// A place that holds no instruction.
    Nowhere,
}

/// How a block is left.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Next,
    Jump(Destination<BlockId>),
    Branch(Destination<BlockId>),
    Call(Destination<BlockId>),
    End,
}

#[derive(Debug)]
pub struct Block {
    pub ops: Range<OpId>,
    pub exit: Exit,
    /// The block that follows in the same function.
    pub next: Option<BlockId>,
}

impl Block {
    pub fn last(&self) -> OpId {
        self.ops.end - 1
    }

    /// Where execution can go on; after a call, both the callee and the return.
    pub fn successors(&self) -> impl Iterator<Item = BlockId> + use<> {
        let (destination, next) = match self.exit {
            Exit::Next => (None, self.next),
            Exit::Jump(to) => (Some(to), None),
            Exit::Branch(to) | Exit::Call(to) => (Some(to), self.next),
            Exit::End => (None, None),
        };
        let known = |to| if let Destination::Known(block) = to { Some(block) } else { None };
        destination.and_then(known).into_iter().chain(next)
    }
}

#[derive(Debug, Default)]
pub struct Program {
    /// In order of section and offset.
    ops: Vec<Decoded>,
    operands: Vec<Operand>,
    pub blocks: Vec<Block>,
}

impl Program {
    pub fn new(image: &Image, kernels: &[Kernel]) -> Self {
        let mut program = Self::default();
        program.decode(image, kernels);
        program.mark_functions(image, kernels);
        program.cut_into_blocks(image);
        program
    }

    #[inline]
    pub fn op(&self, id: OpId) -> Op<'_> {
        let Decoded { instruction, traits, first_operand, operand_count, wave, .. } = &self.ops[id];
        let operands = &self.operands[*first_operand as usize..][..usize::from(*operand_count)];
        Op { instruction, traits: *traits, operands, wave: *wave }
    }

    #[inline]
    pub fn traits(&self, id: OpId) -> Traits {
        self.ops[id].traits
    }

    pub fn len(&self) -> usize {
        self.ops.len()
    }

    /// Whether checking it is worth more threads than one.
    pub fn is_large(&self) -> bool {
        self.len() >= LARGE_PROGRAM
    }

    pub fn spot(&self, id: OpId) -> Spot {
        self.ops[id].spot()
    }

    /// The place after an instruction.
    pub fn end(&self, id: OpId) -> Spot {
        self.ops[id].end()
    }

    /// The operands of all instructions.
    pub fn operands(&self) -> &[Operand] {
        &self.operands
    }

    /// The traits that any instruction has.
    pub fn all_traits(&self) -> Traits {
        self.ops.iter().fold(Traits::EMPTY, |all, op| all | op.traits)
    }

    pub fn has_wave64(&self) -> bool {
        self.ops.iter().any(|op| op.wave == WaveSize::Wave64)
    }

    pub fn op_at(&self, spot: Spot) -> Option<OpId> {
        self.ops.binary_search_by_key(&spot, Decoded::spot).ok()
    }

    /// The block that starts at a place.
    pub fn block_at(&self, spot: Spot) -> Option<BlockId> {
        self.blocks.binary_search_by_key(&spot, |block| self.spot(block.ops.start)).ok()
    }

    /// Execution may not fall into a kernel, or out of a function whose size is given.
    fn mark_functions(&mut self, image: &Image, kernels: &[Kernel]) {
        let functions = image.object.symbols.iter().filter(|it| it.kind == SymbolKind::Function);
        let ends = functions.filter(|symbol| symbol.size > 0).filter_map(|symbol| {
            image.spot_of(symbol).map(|start| start.at(start.offset.saturating_add(symbol.size)))
        });
        for spot in ends.chain(kernels.iter().filter_map(|kernel| kernel.entry)) {
            if let Some(id) = self.op_at(spot) {
                self.ops[id].starts_afresh = true;
            }
        }
    }

    fn falls_into(&self, id: OpId) -> bool {
        let follows = |op: &Decoded| id > 0 && self.end(id - 1) == op.spot();
        self.ops
            .get(id)
            .is_some_and(|op| follows(op) && !op.starts_afresh && !op.traits.has(Traits::PADDING))
    }

    fn cut_into_blocks(&mut self, image: &Image) {
        let transfers = targets::find(self, image);
        let mut is_first: Vec<bool> = (0..=self.len()).map(|id| !self.falls_into(id)).collect();
        let labels = image.object.symbols.iter().filter_map(|it| self.op_at(image.spot_of(it)?));
        labels.for_each(|id| is_first[id] = true);
        for &(id, destination) in &transfers {
            is_first[id + 1] = true;
            if let Destination::Known(target) = destination {
                is_first[target] = true;
            }
        }
        let firsts: Vec<OpId> = (0..=self.len()).filter(|&id| is_first[id]).collect();
        let block_of = |op| firsts.partition_point(|&first| first < op);
        let block = |(id, ops): (BlockId, &[OpId])| Block {
            ops: ops[0]..ops[1],
            exit: Exit::Next,
            next: self.falls_into(ops[1]).then_some(id + 1),
        };
        self.blocks = firsts.windows(2).enumerate().map(block).collect();
        for (id, destination) in transfers {
            let to = match destination {
                Destination::Known(op) => Destination::Known(block_of(op)),
                Destination::Unknown => Destination::Unknown,
                Destination::Nowhere => Destination::Nowhere,
            };
            self.blocks[block_of(id + 1) - 1].exit = match self.ops[id].instruction.flow() {
                Flow::Jump | Flow::IndirectJump => Exit::Jump(to),
                Flow::Branch => Exit::Branch(to),
                Flow::Call | Flow::IndirectCall => Exit::Call(to),
                _ => Exit::End,
            };
        }
    }
}
