//! What inserted waits and nops must leave as it is: the other instructions, where each branch
//! leads, and each address that is built from `s_getpc_b64`.
//!
//! Instructions are known here by their *rank* among those that do real work, which an insertion
//! does not change. A range of ranks stands for the places before each of those instructions.

use std::ops::Range;

use gfxas_analysis::{Exit, INDIRECT, OpId};
use gfxas_isa::Traits;
use gfxas_object::{Place, RelocationKind};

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
}

pub struct Shape {
    /// For each instruction, how many before it do real work.
    ranks: Vec<usize>,
    references: Vec<Reference>,
}

impl Shape {
    pub fn new(checker: &Checker) -> Self {
        let Checker { program, image, .. } = checker;
        let (mut ranks, mut rank) = (Vec::with_capacity(program.len() + 1), 0);
        for id in 0..=program.len() {
            ranks.push(rank);
            rank += usize::from(id < program.len() && !is_filler(checker, id));
        }
        let (mut references, mut get_pc) = (Vec::<Reference>::new(), 0);
        for block in &program.blocks {
            for id in block.ops.clone() {
                get_pc = if program.traits(id).has(Traits::READS_PC) { id } else { get_pc };
                let (start, end) = (program.spot(id), program.end(id));
                let Some(relocation) = image.relocations(start, end.offset - start.offset).first()
                else {
                    continue;
                };
                let symbol = relocation.symbol.map(|it| image.object[it].place);
                let is_in_code =
                    matches!(symbol, Some(Place::Section(it)) if image.object[it].is_code());
                if is_in_code
                    || !program.traits(get_pc).has(Traits::READS_PC)
                    || !is_relative(relocation.kind)
                {
                    continue;
                }
                let distance = relocation.offset.wrapping_sub(program.end(get_pc).offset);
                let mut leads_to = Some(relocation.addend.wrapping_sub_unsigned(distance));
                // The halves of an address disagree where instructions were taken out between them.
                let is_high = program.traits(id).has(Traits::ADDS_CARRY);
                if let Some(low) =
                    references.last_mut().filter(|it| is_high && it.leads_to != leads_to)
                {
                    (low.leads_to, leads_to) = (None, None);
                }
                references.push(Reference { leads_to, across: ranks[get_pc] + 1..ranks[id] + 1 });
            }
            if block.exit.destination().is_some() {
                let (from, is_call) = (block.last(), matches!(block.exit, Exit::Call(_)));
                let is_indirect = program.traits(from).has(INDIRECT);
                let is_sound = |to: &usize| {
                    !is_call
                        || !is_indirect
                        || program.functions.binary_search(to).is_ok()
                        || program.functions.len() <= checker.kernels.len()
                };
                let to =
                    block.target().filter(is_sound).map(|to| ranks[program.blocks[to].ops.start]);
                let from = ranks[from];
                let across = match to {
                    Some(to) if !is_indirect => to.min(from + 1)..to.max(from) + 1,
                    _ => ranks[get_pc] + 1..from + 1,
                };
                references.push(Reference { leads_to: to.map(|to| to as i64), across });
            }
        }
        Self { ranks, references }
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

/// Whether an instruction is of a kind that remedies insert. Some remedies are a move that changes
/// nothing.
fn is_filler(checker: &Checker, id: OpId) -> bool {
    let op = checker.program.op(id);
    let is_idle_move = match op.operands {
        [] => op.is(Traits::COPIES),
        [to, from] => op.instruction.name() == "v_mov_b32" && to.register == from.register,
        _ => false,
    };
    op.is(FILLER) || is_idle_move
}

fn is_relative(kind: RelocationKind) -> bool {
    use RelocationKind::{Abs32, Abs32Hi, Abs32Lo, Abs64, Rel16};
    !matches!(kind, Abs32 | Abs32Hi | Abs32Lo | Abs64 | Rel16)
}
