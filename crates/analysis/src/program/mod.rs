//! A code object's instructions, in basic blocks.

mod decode;
mod high_bits;
mod targets;

use std::ops::Range;

use gfxas_isa::{Flow, Instruction, Traits};
use gfxas_object::image::{Image, Spot};
use gfxas_object::kernel::Kernel;
use gfxas_object::{SectionId, SymbolKind};
use gfxas_target::WaveSize;

pub use decode::isa_for;
pub use targets::INDIRECT;

use crate::{Op, OpId, Operand, code_ranges, end_of, preloaded_entry};

/// A block's position in its program.
pub type BlockId = usize;

/// The instructions after which the next one does not run.
const NO_NEXT: Traits = Traits::JUMP.with(Traits::INDIRECT_JUMP).with(Traits::ENDS);

#[derive(Debug)]
struct Decoded {
    instruction: Instruction,
    traits: Traits,
    section: SectionId,
    offset: u32,
    words: u8,
    first_operand: u32,
    operand_count: u8,
    wave: WaveSize,
    /// Whether a kernel starts here, or the function before has ended.
    starts_afresh: bool,
    ends_block: bool,
}

impl Decoded {
    fn spot(&self) -> Spot {
        Spot { section: self.section, offset: self.offset.into() }
    }

    fn end(&self) -> Spot {
        self.spot().at(u64::from(self.offset) + 4 * u64::from(self.words))
    }

    #[inline]
    fn operands(&self) -> Range<usize> {
        self.first_operand as usize..self.first_operand as usize + usize::from(self.operand_count)
    }
}

/// Where a jump, branch or call leads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Destination<T> {
    /// To this block or instruction.
    Known(T),
    /// To an address that only the linker or the running kernel knows.
    Unknown,
    /// To a place that holds no instruction.
    Nowhere,
}

/// How a block is left.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    /// The next block follows.
    Next,
    /// It always jumps.
    Jump(Destination<BlockId>),
    /// It jumps, or the next block follows.
    Branch(Destination<BlockId>),
    /// It calls a function, which returns to the next block.
    Call(Destination<BlockId>),
    /// The wave ends.
    End,
}

impl Exit {
    /// Where it leads, other than to the next block.
    pub fn destination(self) -> Option<Destination<BlockId>> {
        match self {
            Self::Jump(to) | Self::Branch(to) | Self::Call(to) => Some(to),
            Self::Next | Self::End => None,
        }
    }
}

/// Instructions that always run together, from the first to the last.
#[derive(Debug)]
pub struct Block {
    /// The instructions. There is at least one.
    pub ops: Range<OpId>,
    /// How it is left.
    pub exit: Exit,
    /// The block that follows in the same function.
    pub next: Option<BlockId>,
}

impl Block {
    /// The last instruction.
    pub fn last(&self) -> OpId {
        self.ops.end - 1
    }

    /// The block that its jump, branch or call leads to.
    pub fn target(&self) -> Option<BlockId> {
        if let Destination::Known(block) = self.exit.destination()? { Some(block) } else { None }
    }

    /// Whether execution can go on with what follows the last instruction.
    pub fn falls_through(&self) -> bool {
        !matches!(self.exit, Exit::Jump(_) | Exit::End)
    }

    /// Where execution can go on. After a call, that is both the callee and the return.
    pub fn successors(&self) -> impl Iterator<Item = BlockId> + use<> {
        self.target().into_iter().chain(self.next.filter(|_| self.falls_through()))
    }
}

/// All instructions of a code object.
#[derive(Debug)]
pub struct Program {
    /// In order of section and offset.
    ops: Vec<Decoded>,
    operands: Vec<Operand>,
    all_traits: Traits,
    /// The basic blocks, in the order of their instructions.
    pub blocks: Vec<Block>,
    /// The blocks where a kernel or a function starts, in order.
    pub functions: Vec<BlockId>,
}

impl Program {
    /// Decodes a code object.
    ///
    /// Before gfx10, the encoding of an image instruction holds only its first address register.
    /// `written` has such instructions as a source gave them, in order of place.
    pub fn new(image: &Image, kernels: &[Kernel], written: &[(Spot, Instruction)]) -> Self {
        let entries = kernels.iter().flat_map(|it| [it.entry, preloaded_entry(image, it)]);
        Self::with_entries(image, kernels, entries.flatten(), written)
    }

    /// Like [`Self::new`], and a function starts at each of `entries`.
    pub(crate) fn with_entries(
        image: &Image,
        kernels: &[Kernel],
        entries: impl Iterator<Item = Spot>,
        written: &[(Spot, Instruction)],
    ) -> Self {
        let (ops, operands, blocks, functions) = Default::default();
        let mut program = Self { ops, operands, all_traits: Traits::EMPTY, blocks, functions };
        program.decode(image, &code_ranges(image, kernels), written);

        let functions = || image.object.symbols.iter().filter(|it| it.kind == SymbolKind::Function);
        // Execution may not fall into a kernel, or out of a function whose size is given.
        let ends = functions().filter_map(|symbol| end_of(image, symbol));
        for spot in ends.chain(kernels.iter().filter_map(|kernel| kernel.entry)) {
            if let Some(id) = program.op_at(spot) {
                program.ops[id].starts_afresh = true;
            }
        }
        let starts = entries.chain(functions().filter_map(|symbol| image.spot_of(symbol)));
        let starts: Vec<_> = starts.filter_map(|spot| program.op_at(spot)).collect();
        program.cut_into_blocks(image, &starts);
        if image.target.processor.is_gfx125x() {
            program.apply_high_bits();
        }
        program
    }

    /// An instruction.
    #[inline]
    pub fn op(&self, id: OpId) -> Op<'_> {
        let decoded @ Decoded { instruction, traits, wave, .. } = &self.ops[id];
        let operands = &self.operands[decoded.operands()];
        Op { instruction, traits: *traits, operands, wave: *wave }
    }

    /// An instruction's traits.
    #[inline]
    pub fn traits(&self, id: OpId) -> Traits {
        self.ops[id].traits
    }

    /// The number of instructions.
    pub fn len(&self) -> usize {
        self.ops.len()
    }

    /// Whether there is no instruction.
    pub fn is_empty(&self) -> bool {
        self.ops.is_empty()
    }

    /// Where an instruction starts.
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
        self.all_traits
    }

    /// Whether any instruction runs in wave64.
    pub fn has_wave64(&self) -> bool {
        self.ops.iter().any(|op| op.wave == WaveSize::Wave64)
    }

    /// The instruction that starts at a place.
    pub fn op_at(&self, spot: Spot) -> Option<OpId> {
        self.ops.binary_search_by_key(&spot, Decoded::spot).ok()
    }

    /// The block that starts at a place.
    pub fn block_at(&self, spot: Spot) -> Option<BlockId> {
        self.blocks.binary_search_by_key(&spot, |block| self.spot(block.ops.start)).ok()
    }

    /// The block that holds an instruction.
    pub fn block_of(&self, id: OpId) -> BlockId {
        self.blocks.partition_point(|block| block.ops.end <= id)
    }

    /// Whether an instruction is the last of its block.
    #[inline]
    pub fn ends_block(&self, id: OpId) -> bool {
        self.ops[id].ends_block
    }

    /// The blocks from the start of the function that holds a block to the start of the next.
    pub fn function_around(&self, block: BlockId) -> Range<BlockId> {
        let after = self.functions.partition_point(|&start| start <= block);
        let start = self.functions[..after].last().copied().unwrap_or(0);
        start..self.functions.get(after).copied().unwrap_or(self.blocks.len())
    }

    /// Whether an instruction starts where the one before it ends.
    pub fn adjoins(&self, id: OpId) -> bool {
        (1..self.len()).contains(&id) && self.end(id - 1) == self.spot(id)
    }

    fn falls_into(&self, id: OpId) -> bool {
        self.adjoins(id) && !self.ops[id].starts_afresh && !self.traits(id).has(Traits::PADDING)
    }

    fn cut_into_blocks(&mut self, image: &Image, functions: &[OpId]) {
        let transfers = targets::find(self, image);
        let mut is_first: Vec<bool> = (0..=self.len()).map(|id| !self.falls_into(id)).collect();
        functions.iter().for_each(|&id| is_first[id] = true);
        for &(id, destination) in &transfers {
            is_first[id + 1] = true;
            if let Destination::Known(target) = destination {
                is_first[target] = true;
            }
        }
        let firsts: Vec<OpId> = (0..=self.len()).filter(|&id| is_first[id]).collect();
        let block = |(id, ops): (BlockId, &[OpId])| Block {
            ops: ops[0]..ops[1],
            exit: Exit::Next,
            next: self.falls_into(ops[1]).then_some(id + 1),
        };
        self.blocks = firsts.windows(2).enumerate().map(block).collect();
        self.blocks.iter().for_each(|block| self.ops[block.last()].ends_block = true);
        self.functions = functions.iter().map(|&id| self.block_of(id)).collect();
        self.functions.sort_unstable();
        self.functions.dedup();
        for (id, destination) in transfers {
            let to = match destination {
                Destination::Known(op) => Destination::Known(self.block_of(op)),
                Destination::Unknown => Destination::Unknown,
                Destination::Nowhere => Destination::Nowhere,
            };
            let from = self.block_of(id);
            self.blocks[from].exit = match self.ops[id].instruction.flow() {
                Flow::Jump | Flow::IndirectJump => Exit::Jump(to),
                Flow::Branch => Exit::Branch(to),
                Flow::Call | Flow::IndirectCall => Exit::Call(to),
                _ => Exit::End,
            };
        }
    }
}
