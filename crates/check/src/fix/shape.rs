//! What inserted waits and nops must leave as it is: the other instructions, where each branch
//! leads, and each address that is built from `s_getpc_b64`.
//!
//! Instructions are known here by their *rank* among those that do real work, which an insertion
//! does not change. A range of ranks stands for the places before each of those instructions.

use std::ops::Range;

use gfxas_analysis::address::{Evaluator, REACH, Value};
use gfxas_analysis::{Block, Exit, INDIRECT, OpId};
use gfxas_isa::Traits;
use gfxas_object::{Place, Relocation, RelocationKind};

use crate::Checker;
use crate::waits::ANY_WAIT;

const FILLER: Traits = ANY_WAIT
    .with(Traits::NOP)
    .with(Traits::VECTOR_NOP)
    .with(Traits::WAITS_ALU)
    .with(Traits::PADDING);

/// Something that depends on the distance between instructions.
struct Reference {
    /// Where it leads: a rank, or an offset from a symbol. `None` if it leads nowhere as it is.
    leads_to: Option<i64>,
    /// The places where an insertion could change that.
    across: Range<usize>,
    /// Whether its instruction is written with a directive such as `.long`.
    is_data: bool,
}

pub struct Shape {
    /// For each instruction, how many before it do real work.
    ranks: Vec<usize>,
    references: Vec<Reference>,
}

impl Shape {
    pub fn new(checker: &Checker) -> Self {
        let program = checker.program;
        let (mut ranks, mut rank) = (Vec::with_capacity(program.len() + 1), 0);
        for id in 0..=program.len() {
            ranks.push(rank);
            rank += usize::from(id < program.len() && !is_filler(checker, id));
        }
        let (mut shape, mut get_pc) = (Self { ranks, references: Vec::new() }, None);
        for block in &program.blocks {
            for id in block.ops.clone() {
                if program.traits(id).has(Traits::READS_PC) {
                    get_pc = Some(id);
                    shape.add_span(checker, id, unrelocated_target(checker, id));
                } else if let Some(get_pc) = get_pc {
                    shape.add_relocation(checker, get_pc, id);
                }
            }
            if block.exit.destination().is_some() {
                shape.add_transfer(checker, get_pc, block);
            }
        }
        shape
    }

    pub fn rank(&self, id: OpId) -> usize {
        self.ranks[id]
    }

    fn add(&mut self, checker: &Checker, id: OpId, leads_to: Option<i64>, across: Range<usize>) {
        let spot = checker.program.spot(id);
        let is_data =
            checker.origins.is_some_and(|it| it.find(spot.section, spot.offset).is_none());
        self.references.push(Reference { leads_to, across, is_data });
    }

    /// Adds a reference that depends on all instructions from one to another.
    fn add_span(&mut self, checker: &Checker, id: OpId, target: Option<OpId>) {
        let (from, to) = (self.ranks[id], target.map(|it| self.ranks[it]));
        let across = to.map_or(0..0, |to| to.min(from + 1)..to.max(from) + 1);
        self.add(checker, id, to.map(|to| to as i64), across);
    }

    /// The linker counts from the literal, so the addend holds the distance from the `s_getpc_b64`.
    fn add_relocation(&mut self, checker: &Checker, get_pc: OpId, id: OpId) {
        let Checker { program, image, .. } = checker;
        let Some(relocation) = relocation(checker, id) else { return };
        let symbol = relocation.symbol.map(|it| image.object[it].place);
        let is_in_code = matches!(symbol, Some(Place::Section(it)) if image.object[it].is_code());
        if is_in_code || !is_relative(relocation.kind) {
            return;
        }
        let distance = relocation.offset.wrapping_sub(program.end(get_pc).offset);
        let mut leads_to = Some(relocation.addend.wrapping_sub_unsigned(distance));
        // The halves of an address disagree where instructions were taken out between them.
        let is_high = program.traits(id).has(Traits::ADDS_CARRY);
        if let Some(low) =
            self.references.last_mut().filter(|it| is_high && it.leads_to != leads_to)
        {
            (low.leads_to, leads_to) = (None, None);
        }
        self.add(checker, id, leads_to, self.ranks[get_pc] + 1..self.ranks[id] + 1);
    }

    /// Adds the jump, branch or call that ends a block.
    fn add_transfer(&mut self, checker: &Checker, get_pc: Option<OpId>, block: &Block) {
        let (program, id) = (checker.program, block.last());
        let is_indirect = program.traits(id).has(INDIRECT);
        let is_sound = |to: &usize| {
            !matches!(block.exit, Exit::Call(_))
                || !is_indirect
                || program.functions.binary_search(to).is_ok()
                || program.functions.len() <= checker.kernels.len()
        };
        let target = block.target().filter(is_sound).map(|to| program.blocks[to].ops.start);
        match get_pc.filter(|_| is_indirect && !program.traits(id).has(Traits::ADDS)) {
            // The `s_getpc_b64` has a reference of its own for the rest of the way.
            Some(get_pc) => {
                let leads_to = target.map(|to| self.ranks[to] as i64);
                self.add(checker, id, leads_to, self.ranks[get_pc] + 1..self.ranks[id] + 1);
            }
            None => self.add_span(checker, id, target),
        }
    }

    /// The places across which a reference is written as data, and so almost surely as a number.
    pub fn spanned_by_data(&self) -> Vec<Range<usize>> {
        self.references.iter().filter(|it| it.is_data).map(|it| it.across.clone()).collect()
    }

    /// The places where insertions have changed a reference. `None` if the code itself differs.
    pub fn moved_in(&self, edited: &Self) -> Option<Vec<Range<usize>>> {
        let is_same = self.ranks.last() == edited.ranks.last()
            && self.references.len() == edited.references.len();
        let pairs = self.references.iter().zip(&edited.references);
        let moved =
            pairs.filter(|(old, new)| old.leads_to.is_some() && old.leads_to != new.leads_to);
        is_same.then(|| moved.map(|(old, _)| old.across.clone()).collect())
    }

    /// A test of whether the place before an instruction lies in any of these ranges.
    pub fn within_any(&self, ranges: &[Range<usize>]) -> impl Fn(OpId) -> bool + use<> {
        // For each rank, the furthest end of a range that starts there or before.
        let mut ends = vec![0; self.ranks.len() + 1];
        ranges.iter().for_each(|range| ends[range.start] = range.end.max(ends[range.start]));
        (1..ends.len()).for_each(|rank| ends[rank] = ends[rank].max(ends[rank - 1]));
        let within: Vec<_> = self.ranks.iter().map(|&rank| rank < ends[rank]).collect();
        move |id| within[id]
    }
}

fn relocation<'a>(checker: &Checker<'a>, id: OpId) -> Option<&'a Relocation> {
    let (start, end) = (checker.program.spot(id), checker.program.end(id));
    checker.image.relocations(start, end.offset - start.offset).first()
}

/// The instruction whose address is built from an `s_getpc_b64` without the linker's help. The
/// address may be kept for a later call, which the paths do not connect with it.
fn unrelocated_target(checker: &Checker, get_pc: OpId) -> Option<OpId> {
    let Checker { program, image, .. } = checker;
    let mut evaluator = Evaluator::default();
    let mut window = get_pc.saturating_sub(REACH)..program.len().min(get_pc + REACH + 1);
    let distance = window.find_map(|id| match evaluator.step(id, &program.op(id))? {
        Value::Address { anchor, distance } if anchor == get_pc => {
            program.traits(id).has(Traits::ADDS | Traits::SUBTRACTS).then_some(distance)
        }
        _ => None,
    })?;
    if distance.literal.is_some_and(|it| relocation(checker, it.position).is_some()) {
        return None;
    }
    program.op_at(image.spot_from(program.end(get_pc), distance.value)?)
}

/// Whether an instruction is of a kind that remedies insert. Some remedies are a move or a cache
/// write-back that changes nothing.
fn is_filler(checker: &Checker, id: OpId) -> bool {
    let op = checker.program.op(id);
    let is_idle = match op.operands {
        [] => op.is(Traits::COPIES) || op.instruction.name() == "global_wb",
        [to, from] => op.instruction.name() == "v_mov_b32" && to.register == from.register,
        _ => false,
    };
    op.is(FILLER) || is_idle
}

fn is_relative(kind: RelocationKind) -> bool {
    use RelocationKind::{Abs32, Abs32Hi, Abs32Lo, Abs64, Rel16};
    !matches!(kind, Abs32 | Abs32Hi | Abs32Lo | Abs64 | Rel16)
}
