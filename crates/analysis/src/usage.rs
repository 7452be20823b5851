//! What a kernel and the functions that it calls use.

use gfxas_isa::{File, Instruction, Register, RegisterCounts, Traits};
use gfxas_object::image::{Image, Spot};

use crate::{Analysis, Block, BlockId, Destination, Direction, Exit, Graph, OpId, Program};

/// The registers of one file that are used.
#[derive(Debug, Clone, Copy, Default)]
pub struct Extent {
    /// One more than the highest number; 0 for none.
    pub count: u16,
    /// An instruction that uses the highest.
    pub op: OpId,
}

impl Extent {
    fn cover(&mut self, other: Self) {
        if other.count > self.count || other.count == self.count && other.op < self.op {
            *self = other;
        }
    }
}

/// What the code that can be reached from one place uses.
#[derive(Debug, Clone, Copy, Default)]
pub struct Usage {
    /// The VGPRs.
    pub vgprs: Extent,
    /// The AGPRs.
    pub agprs: Extent,
    /// The SGPRs, without `vcc` and the other special ones.
    pub sgprs: Extent,
    /// Whether it uses `vcc`.
    pub uses_vcc: bool,
    /// An access to scratch memory.
    pub scratch_access: Option<OpId>,
    /// The last instruction of a path that leads to no other, and does not end the wave.
    pub dead_end: Option<OpId>,
    /// Whether a jump or call leads to an address that is not known.
    pub has_unknown_path: bool,
}

impl Usage {
    /// The usage from each of these blocks. The cost does not grow with their number.
    pub fn from_each(program: &Program, entries: &[BlockId]) -> Vec<Self> {
        let graph = Graph::of_blocks(program, |id| program.blocks[id].successors());
        let all = Self::from_every_block(program, &graph);
        entries.iter().map(|&entry| all[entry]).collect()
    }

    /// The three register counts.
    pub fn counts(&self) -> RegisterCounts {
        let mut counts = RegisterCounts::default();
        (counts.vgprs, counts.agprs) = (self.vgprs.count, self.agprs.count);
        counts.sgprs = self.sgprs.count;
        counts
    }

    fn from_every_block(program: &Program, graph: &Graph) -> Vec<Self> {
        let own: Vec<_> = program.blocks.iter().map(|it| Self::of_block(program, it)).collect();
        let (survey, mut all) = (Survey { program, own: &own }, own.clone());
        graph.solve(&survey, |later, id| {
            if let Some(block) = survey.block_ending_with(id) {
                all[block].add(later);
            }
        });
        all
    }

    fn of_block(program: &Program, block: &Block) -> Self {
        let mut usage = Self { dead_end: dead_end(program, block), ..Self::default() };
        usage.has_unknown_path = block.exit.destination() == Some(Destination::Unknown)
            && !program.op(block.last()).returns();
        for id in block.ops.clone() {
            let op = program.op(id);
            if op.is(Traits::SCRATCH) {
                usage.scratch_access.get_or_insert(id);
            }
            op.operands.iter().for_each(|operand| usage.name(operand.register, id));
        }
        usage
    }

    fn name(&mut self, register: Register, op: OpId) {
        let extent = Extent { count: register.end(), op };
        match register.file {
            File::Vgpr => self.vgprs.cover(extent),
            File::Agpr => self.agprs.cover(extent),
            File::Sgpr => self.sgprs.cover(extent),
            file => self.uses_vcc |= file == File::Vcc,
        }
    }

    fn add(&mut self, other: &Self) {
        self.vgprs.cover(other.vgprs);
        self.agprs.cover(other.agprs);
        self.sgprs.cover(other.sgprs);
        self.uses_vcc |= other.uses_vcc;
        self.scratch_access = self.scratch_access.or(other.scratch_access);
        self.dead_end = self.dead_end.or(other.dead_end);
        self.has_unknown_path |= other.has_unknown_path;
    }

    /// All but the instructions that are given as examples.
    fn summary(&self) -> impl PartialEq + use<> {
        let examples = [self.scratch_access, self.dead_end].map(|op| op.is_some());
        (self.counts(), self.uses_vcc, self.has_unknown_path, examples)
    }
}

/// Compilers put nothing after a trap or a call that does not return.
fn dead_end(program: &Program, block: &Block) -> Option<OpId> {
    match block.exit {
        exit if exit.destination() == Some(Destination::Nowhere) => Some(block.last()),
        Exit::Next | Exit::Branch(_) if block.next.is_none() => {
            let is_work = |&id: &OpId| !program.traits(id).has(Traits::NOP);
            let last = block.ops.clone().rfind(is_work).unwrap_or(block.ops.start);
            (!program.traits(last).has(Traits::TRAPS)).then_some(last)
        }
        _ => None,
    }
}

/// Gathers the usage of all code that can run later.
struct Survey<'a> {
    program: &'a Program,
    own: &'a [Usage],
}

impl Survey<'_> {
    fn block_ending_with(&self, id: OpId) -> Option<BlockId> {
        self.program.ends_block(id).then(|| self.program.block_of(id))
    }
}

impl Analysis for Survey<'_> {
    type Facts = Usage;
    const DIRECTION: Direction = Direction::Backwards;

    fn step(&self, later: &mut Usage, id: OpId) {
        if let Some(block) = self.block_ending_with(id) {
            later.add(&self.own[block]);
        }
    }

    fn merge(later: &mut Usage, other: &Usage) -> bool {
        let before = later.summary();
        later.add(other);
        later.summary() != before
    }
}

/// The registers that each of a source's kernels must declare. `written` is as for
/// [`Program::new`]; the kernels' descriptors need not be there yet.
///
/// The counts are never too low. A kernel that runs off its end gets the registers of the code that
/// it runs into. One with a jump or call to an unknown address gets those of all code in the object
/// that is no other kernel's own.
pub fn registers_used(
    image: &Image,
    entries: &[Spot],
    written: &[(Spot, Instruction)],
) -> Vec<RegisterCounts> {
    let program = &Program::with_entries(image, &[], entries.iter().copied(), written);
    let graph = Graph::of_blocks(program, |id| {
        let block = &program.blocks[id];
        let overruns = dead_end(program, block).is_some() && program.adjoins(block.ops.end);
        block.successors().chain((overruns && block.falls_through()).then_some(id + 1))
    });
    let from_block = Usage::from_every_block(program, &graph);
    let entries: Vec<_> = entries.iter().map(|&entry| program.block_at(entry)).collect();
    let mut is_kernels = vec![false; program.blocks.len()];
    let mut unseen: Vec<_> = entries.iter().flatten().copied().collect();
    while let Some(block) = unseen.pop() {
        if !std::mem::replace(&mut is_kernels[block], true) {
            let own = program.function_around(block);
            unseen.extend(program.blocks[block].successors().filter(|next| own.contains(next)));
        }
    }
    let mut elsewhere = Usage::default();
    for (block, _) in program.blocks.iter().zip(is_kernels).filter(|it| !it.1) {
        elsewhere.add(&Usage::of_block(program, block));
    }
    let counts = |entry: Option<BlockId>| {
        let mut usage = entry.map_or(elsewhere, |entry| from_block[entry]);
        if usage.has_unknown_path {
            usage.add(&elsewhere);
        }
        usage.counts()
    };
    entries.into_iter().map(counts).collect()
}
