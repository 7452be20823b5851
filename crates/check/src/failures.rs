//! Leaves out the violations that a failed statement may have caused.
//!
//! An editor checks a source that has errors. A statement with an error adds no bytes, so it may be
//! the very wait, nop or write that a rule misses.

use gfxas_analysis::{OpId, Program};
use rustc_hash::FxHashSet;

use crate::Checker;
use crate::resources::code::RunsOffEnd;
use crate::violation::{Subject, Violation};

/// The searches visit at most this many blocks in all. After that, a violation counts as doubtful.
const MOST_STEPS: usize = 1 << 22;

pub fn drop_doubtful(checker: &Checker, violations: &mut Vec<Violation>) {
    let Some(mut failures) = Failures::new(checker) else { return };
    let first_affected = failures.first_affected();
    violations.retain(|violation| {
        // What is said of a kernel as a whole depends on all of it.
        let Some(id) = violation.op() else { return false };
        let op =
            |note: &(Subject, String)| if let Subject::Op(id) = note.0 { Some(id) } else { None };
        let mut causes = violation.notes.iter().filter_map(op).peekable();
        if causes.peek().is_some() {
            return !causes.any(|cause| failures.lie_between(cause, id));
        }
        // The failure may be an `s_endpgm`, an earlier write, or a line of the descriptor.
        violation.rule.name() != RunsOffEnd::RULE.name()
            && !failures.are_outside_code
            && !failures.any_before(id + 1..id + 2)
            && id < first_affected[checker.program.block_of(id)]
    });
}

struct Failures<'a> {
    program: &'a Program,
    /// The instruction after each failure, in order. It is one past the last at the end of the code.
    followers: Vec<OpId>,
    are_outside_code: bool,
    steps: usize,
}

impl<'a> Failures<'a> {
    fn new(checker: &Checker<'a>) -> Option<Self> {
        let (program, failures) = (checker.program, checker.origins?.failures());
        let (in_code, others): (Vec<&gfxas_asm::Origin>, Vec<_>) =
            failures.iter().partition(|it| checker.image.object[it.section].is_code());
        let follower = |failure: &gfxas_asm::Origin| {
            let spot =
                gfxas_object::image::Spot { section: failure.section, offset: failure.offset };
            let block = program.blocks.partition_point(|block| program.spot(block.last()) < spot);
            let mut ops = program.blocks.get(block).map_or(0..0, |block| block.ops.clone());
            (program.op_at(spot).or_else(|| ops.find(|&id| program.spot(id) > spot)))
                .unwrap_or(program.len())
        };
        let followers = in_code.into_iter().map(follower).collect();
        let are_outside_code = !others.is_empty();
        (!failures.is_empty()).then_some(Self { program, followers, are_outside_code, steps: 0 })
    }

    /// Whether a failure stands right before any of these instructions.
    fn any_before(&self, ops: std::ops::Range<OpId>) -> bool {
        let first = self.followers.partition_point(|&id| id < ops.start);
        self.followers.get(first).is_some_and(|&id| id < ops.end)
    }

    /// For each block, the first instruction that a path from a failure reaches.
    fn first_affected(&self) -> Vec<OpId> {
        let (program, mut waiting) = (self.program, self.followers.clone());
        let mut first = vec![OpId::MAX; program.blocks.len()];
        while let Some(id) = waiting.pop() {
            let block = program.block_of(id);
            if first.get(block).is_some_and(|&known| id < known) {
                first[block] = id;
                waiting.extend(
                    program.blocks[block].successors().map(|it| program.blocks[it].ops.start),
                );
            }
        }
        first
    }

    /// Whether a failure lies on a path from one instruction to another that passes neither again.
    fn lie_between(&mut self, from: OpId, to: OpId) -> bool {
        let program = self.program;
        let (mut waiting, mut seen) =
            (vec![(program.block_of(from), from + 1, false)], FxHashSet::default());
        while let Some((block, start, has_passed_one)) = waiting.pop() {
            self.steps += 1;
            let block = &program.blocks[block];
            let stop =
                [from, to].into_iter().filter(|id| (start..block.ops.end).contains(id)).min();
            let end = stop.map_or(block.ops.end, |stop| stop + 1);
            let has_passed_one = has_passed_one || self.any_before(start..end);
            if self.steps > MOST_STEPS || has_passed_one && stop == Some(to) {
                return true;
            }
            let next = block
                .successors()
                .filter(|&it| stop.is_none() && seen.insert((it, has_passed_one)));
            waiting.extend(next.map(|it| (it, program.blocks[it].ops.start, has_passed_one)));
        }
        false
    }
}
