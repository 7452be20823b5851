//! Decides which statement of a source a remedy goes to.
//!
//! In a macro, a remedy goes before the call if its instruction is the first that the call gives,
//! since that leaves other calls alone. Otherwise it goes into the body, and is made strong enough
//! for every expansion.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use gfxas_analysis::{OpId, Program, VMEM};
use gfxas_asm::{Call, CallKind, Origin, Origins, Span};
use gfxas_isa::Traits;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Edit, plain};
use crate::Checker;
use crate::alu_wait::{AluCounter, AluWait};
use crate::remedy::Remedy;
use crate::violation::{Subject, Violation};
use crate::waits::{WaitCounts, queues};

/// The most instructions that a clause holds.
const LONGEST_CLAUSE: usize = 64;
/// The most instructions from an `s_getpc_b64` to the last sum that makes an address of it.
const LONGEST_ADDRESS: usize = 6;
/// The most waits and nops before an instruction that are considered for tightening.
const MOST_NEIGHBOURS: usize = 4;

/// A remedy, and the instruction that it goes before.
pub struct Placement<'a> {
    pub before: OpId,
    pub remedy: Remedy,
    origin: &'a Origin,
    /// How many instructions before that one could take the remedy in its place.
    neighbours: usize,
}

/// What is done with a statement.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Action {
    InsertBefore,
    Replace,
}

pub struct Planner<'a> {
    checker: &'a Checker<'a>,
    program: &'a Program,
}

impl<'a> Planner<'a> {
    pub fn new(checker: &'a Checker<'a>) -> Self {
        Self { checker, program: checker.program }
    }

    /// `None` for a binary, and where only the author can mend the violation. The error says why
    /// there is no place.
    pub fn place(&self, violation: &Violation) -> Option<Result<Placement<'a>, &'static str>> {
        let (origins, id) = (self.checker.origins?, violation.op()?);
        let is_cause = |other| violation.notes.iter().any(|note| note.0 == Subject::Op(other));
        let can_precede = |start: &OpId| !(*start..id).any(is_cause);
        let before = match (&violation.remedy, self.clause_around(id)) {
            (Remedy::Advice(_), _) => return None,
            (Remedy::SetModifier(..), _) => id,
            (_, Some(clause)) if can_precede(&clause) => clause,
            (Remedy::WaitStates(_), Some(_)) => id,
            (_, Some(_)) => {
                return Some(Err(
                    "both instructions are in one `s_clause`, which may hold no wait",
                ));
            }
            (_, None) => self.address_around(id).filter(can_precede).unwrap_or(id),
        };
        let spot = self.program.spot(before);
        let origin = match violation.remedy {
            Remedy::SetModifier(..) => origins.find(spot.section, spot.offset),
            _ => origins.nearest(spot.section, spot.offset).filter(|it| it.offset == spot.offset),
        };
        let remedy = self.moved(&violation.remedy, before..id);
        let neighbours = self.earlier(before).take(MOST_NEIGHBOURS);
        let neighbours = neighbours.take_while(|&earlier| !is_cause(earlier)).count();
        let placement = origin.map(|origin| Placement { before, remedy, origin, neighbours });
        Some(placement.ok_or("the instruction is written as data, within one directive"))
    }

    /// The instructions before one in its block, from the nearest.
    fn earlier(&self, id: OpId) -> impl Iterator<Item = OpId> {
        (0..id).rev().take_while(|&earlier| !self.program.ends_block(earlier))
    }

    /// The `s_clause` that an instruction belongs to.
    fn clause_around(&self, id: OpId) -> Option<OpId> {
        let reach = if self.checker.traits.has(Traits::STARTS_CLAUSE) { LONGEST_CLAUSE } else { 0 };
        let is_clause = |&id: &OpId| self.program.traits(id).has(Traits::STARTS_CLAUSE);
        let clause = self.earlier(id).take(reach).find(is_clause)?;
        let length = 1 + usize::from(self.program.op(clause).immediate()) % LONGEST_CLAUSE;
        (id <= clause + length).then_some(clause)
    }

    /// The `s_getpc_b64` that an instruction may help to make an address of. Compilers write the
    /// distance between those instructions into the operands.
    fn address_around(&self, id: OpId) -> Option<OpId> {
        let is_scalar = |&id: &OpId| self.program.traits(id).has(Traits::SALU);
        let mut run = self.earlier(id).take(LONGEST_ADDRESS).take_while(is_scalar);
        run.find(|&id| self.program.traits(id).has(Traits::READS_PC)).filter(|_| is_scalar(&id))
    }

    /// A remedy that stands before these instructions in place of after them.
    fn moved(&self, remedy: &Remedy, passed: Range<OpId>) -> Remedy {
        match remedy {
            Remedy::Wait(counts) => Remedy::Wait(self.moved_wait(counts, passed)),
            Remedy::AluWait(wait) => Remedy::AluWait(self.moved_alu_wait(*wait, passed)),
            _ => remedy.clone(),
        }
    }

    fn moved_alu_wait(&self, wait: AluWait, passed: Range<OpId>) -> AluWait {
        let counted = [(AluCounter::VmVsrc, VMEM | Traits::DS), (AluCounter::VaVdst, Traits::VALU)];
        counted.into_iter().fold(wait, |wait, (counter, traits)| {
            let later = passed.clone().filter(|&id| self.program.traits(id).has(traits)).count();
            (wait.count(counter))
                .map_or(wait, |count| wait.until(counter, count.saturating_sub(later as u8)))
        })
    }

    fn moved_wait(&self, counts: &WaitCounts, passed: Range<OpId>) -> WaitCounts {
        let gpu = self.checker.gpu;
        let joined: Vec<_> =
            passed.flat_map(|id| queues(gpu, &self.program.op(id))).flatten().collect();
        let mut moved = WaitCounts::default();
        for (counter, count) in counts.iter() {
            let later = joined.iter().filter(|it| it.is_ordered() && it.counter(gpu) == counter);
            moved.lower(counter, count.saturating_sub(later.count() as u8));
        }
        moved
    }

    /// The edits for one finding.
    pub fn edits_for(&self, violation: &Violation) -> Vec<Edit> {
        let placement = self.place(violation).and_then(Result::ok);
        self.edits_with(placement.into_iter().collect(), &FxHashSet::default())
    }

    /// The edits for all these placements, in order of file and offset.
    pub fn edits(&self, placements: Vec<Placement>) -> Vec<Edit> {
        let Some(origins) = self.checker.origins else { return Vec::new() };
        // For each statement of a macro: its first remedy, and how many expansions lack that.
        let mut bodies = FxHashMap::<Span, (Remedy, isize)>::default();
        for placement in placements.iter().filter(|it| origins.calls(it.origin).next().is_some()) {
            let first = bodies
                .entry(origins.span(placement.origin))
                .or_insert((placement.remedy.clone(), 0));
            first.1 -= isize::from(first.0 == placement.remedy);
        }
        for origin in if bodies.is_empty() { &[] } else { origins.instructions() } {
            bodies.entry(origins.span(origin)).and_modify(|body| body.1 += 1);
        }
        let served = bodies.into_iter().filter(|(_, body)| body.1 <= 0);
        self.edits_with(placements, &served.map(|(span, _)| span).collect())
    }

    /// `common` has the statements of macros whose every expansion needs the same remedy.
    fn edits_with(&self, placements: Vec<Placement>, common: &FxHashSet<Span>) -> Vec<Edit> {
        let Some(origins) = self.checker.origins else { return Vec::new() };
        let mut changes = BTreeMap::<(PathBuf, u32, Action), (Span, Vec<Remedy>)>::new();
        for placement in placements {
            let stays = common.contains(&origins.span(placement.origin));
            let (span, action, remedy) = self.change(origins, placement, stays);
            let key = (plain(origins.source(span.file).name().as_ref()), span.start, action);
            let (_, remedies) = changes.entry(key).or_insert((span, Vec::new()));
            match remedies.iter_mut().find_map(|known| Some((known.or(&remedy)?, known))) {
                Some((both, known)) => *known = both,
                None => remedies.push(remedy),
            }
        }
        let edits = changes.into_iter().map(|((_, _, action), (span, remedies))| {
            let source = origins.source(span.file);
            let lines: Vec<_> =
                remedies.iter().flat_map(|it| it.instructions(self.checker.gpu)).collect();
            match (action, &remedies[0]) {
                (_, &Remedy::SetModifier(name, value)) => {
                    Edit::setting(source, span.range(), name, value)
                }
                (Action::Replace, _) => Edit::replacing(source, span.range(), lines[0].clone()),
                (Action::InsertBefore, _) => Edit::inserting(source, span.range().start, &lines),
            }
        });
        edits.collect()
    }

    fn change(
        &self,
        origins: &Origins,
        placement: Placement,
        stays: bool,
    ) -> (Span, Action, Remedy) {
        let Placement { before, remedy, origin, neighbours } = placement;
        let mut span = origins.span(origin);
        if let Remedy::SetModifier(..) = remedy {
            return (span, Action::Replace, remedy);
        }
        let origin_of = |id| {
            let spot = self.program.spot(id);
            origins.nearest(spot.section, spot.offset)
        };
        let calls_of = |origin| origins.calls(origin).collect::<Vec<Call>>();
        let all_calls = calls_of(origin);
        let mut calls = &all_calls[..];
        // At the start of a block, a label within the macro may lead to the instruction.
        if let Some(previous) = self.earlier(before).next().and_then(origin_of).filter(|_| !stays) {
            let previous = calls_of(previous);
            while let [call @ Call { kind: CallKind::Macro, .. }, outer @ ..] = calls
                && !previous.ends_with(calls)
            {
                (span, calls) = (call.span, outer);
            }
        }
        let gpu = self.checker.gpu;
        let mut neighbours = self.earlier(before).take(neighbours).map_while(|id| {
            let op = Some(self.program.op(id)).filter(|op| op.operands.is_empty())?;
            Some((self.program.spot(id), Remedy::given_by(gpu, &op)?))
        });
        let tightened = neighbours.find_map(|(spot, given)| {
            let origin =
                origins.find(spot.section, spot.offset).filter(|it| calls_of(it) == calls)?;
            let (span, both) = (origins.span(origin), given.then(&remedy)?);
            let is_plain = names_no_symbol(&origins.source(span.file).text()[span.range()]);
            (is_plain && both.instructions(gpu).len() == 1).then_some((span, Action::Replace, both))
        });
        tightened.unwrap_or((span, Action::InsertBefore, remedy))
    }
}

/// Whether a wait or a nop has only numbers for its counts. A symbol shows an intent that a number
/// would lose.
fn names_no_symbol(statement: &str) -> bool {
    let (mnemonic, operands) = statement.split_once([' ', '\t']).unwrap_or((statement, ""));
    let mut words = operands.split_inclusive(['(', ')', ' ', '\t', '&', ',']).map(str::trim);
    // A word before `(` is the name of a counter.
    let is_plain = |word: &str| {
        word.ends_with('(') || !word.starts_with(|c: char| c.is_alphabetic() || "_.$".contains(c))
    };
    mnemonic.starts_with("s_")
        && !statement.contains(['\\', '+', '-', '*', '/'])
        && words.all(is_plain)
}
