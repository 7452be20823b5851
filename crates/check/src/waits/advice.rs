//! Finds waits that are stronger than the code needs, and the loads that each wait covers.
//!
//! A claim is kept after a wait has ended it, tagged with the last wait that covers it. When its
//! register is used, that wait is the one that must stay strong enough. Each use thus holds one wait
//! responsible on each path, so all the advice can be followed together.
//!
//! The checks do not know what a wait for a store orders, so no advice weakens such a wait. Nor
//! does it let a load move past a barrier, a store, a cache operation, a message or a call.

use std::collections::{BTreeMap, BTreeSet};

use gfxas_analysis::{Analysis, Halves, INDIRECT, Op, OpId};
use gfxas_isa::{File, Register, Traits};

use super::in_flight::{Claim, InFlight};
use super::model::Model;
use super::{ANY_WAIT, Counter, Tracker, WaitCounts, each_wait};
use crate::Checker;
use crate::gpu::GFX101;

/// The counters of loads. Other waits also serve hazard rules, and are left as they are.
const ADVISED: [Counter; 5] =
    [Counter::Load, Counter::Sample, Counter::Bvh, Counter::Lds, Counter::Scalar];
/// Instructions that change memory, or what later loads see of it.
const EFFECTS: Traits = Traits::STORE
    .with(Traits::ATOMIC)
    .with(Traits::TO_LDS)
    .with(Traits::INVALIDATES)
    .with(Traits::WRITES_BACK);
/// Instructions that the loads before them must not be moved past.
const FENCES: Traits =
    EFFECTS.with(Traits::SIGNALS_BARRIER).with(Traits::MESSAGE).with(Traits::CALL).with(INDIRECT);
/// Stands for the effect of an instruction on memory.
const MEMORY: Register = Register::new(File::Null, 1, 1);

/// A wait, its counter, and the highest count there that covers a claim.
type Cover = Option<(OpId, Counter, u8)>;

struct Uses<'a>(Model<'a>);

impl Uses<'_> {
    /// Calls `found` with the claims that an instruction needs to have ended.
    fn each_needed(&self, claims: &InFlight<Cover>, op: &Op, mut found: impl FnMut(&Claim<Cover>)) {
        if op.is(FENCES) || op.is_unknown() {
            claims.claims().iter().filter(|claim| claim.tag.is_some()).for_each(found);
        } else {
            claims.on(MEMORY).filter(|claim| claim.tag.is_some()).for_each(&mut found);
            self.0.clashes(claims, op, |clash| found(&clash.claim));
        }
    }

    fn cover(&self, claims: &mut InFlight<Cover>, wait: OpId, counter: Counter, count: u8) {
        let mut covered = Vec::new();
        claims.release(|claim| {
            let ends = self.0.ends(claim, counter, count);
            covered.extend(ends.then_some(*claim));
            ends
        });
        for claim in covered {
            claims.add(Claim { tag: Some((wait, counter, claim.followers)), ..claim });
        }
    }
}

impl Analysis for Uses<'_> {
    type Facts = InFlight<Cover>;

    fn step(&self, claims: &mut Self::Facts, id: OpId) {
        let op = self.0.program.op(id);
        self.0.interlock(claims, &op);
        let mut used = Vec::new();
        self.each_needed(claims, &op, |claim| used.extend(claim.tag));
        if !used.is_empty() {
            // A wait that must cover one claim covers all that are older too.
            let is_settled = |(wait, counter, count): (OpId, Counter, u8)| {
                used.iter().any(|it| (it.0, it.1) == (wait, counter) && it.2 <= count)
            };
            claims.release(|claim| claim.tag.is_some_and(is_settled));
        }
        if op.is(ANY_WAIT) {
            each_wait(self.0.gpu, &op, |counter, count| self.cover(claims, id, counter, count));
        }
        self.0.issue(claims, id, &op);
        for queue in self.0.queues(&op).into_iter().flatten().filter(|_| op.is(EFFECTS)) {
            let (register, halves) = (MEMORY, Halves::Both);
            claims.add(Claim { register, halves, queue, followers: 0, op: id, tag: None });
        }
    }

    fn merge(claims: &mut Self::Facts, other: &Self::Facts) -> bool {
        claims.merge(other)
    }
}

/// Each wait that could be weaker, with the counts that suffice. Those may be none.
pub fn weaker_waits(checker: &Checker) -> Vec<(OpId, WaitCounts)> {
    let Checker { program, graph, gpu, .. } = *checker;
    // gfx10.1's hazards, and those of expert scheduling, can end at a wait for loads.
    if gpu.is(GFX101) || gpu.generation >= 12 && checker.traits.has(Traits::SETS_STATE) {
        return Vec::new();
    }
    let uses = Uses(Model::new(checker));
    let mut needs = BTreeMap::<OpId, WaitCounts>::new();
    graph.solve(&uses, |claims, id| {
        uses.each_needed(claims, &program.op(id), |claim| {
            if let Some((wait, counter, count)) = claim.tag {
                needs.entry(wait).or_default().lower(counter, count);
            }
        });
    });
    // The callers of a function, and code that a jump hides, may have loads of their own in flight.
    let function = |id| program.function_around(program.block_of(id)).start;
    let hidden: BTreeSet<_> = graph.unfollowed.iter().map(|&id| function(id)).collect();
    let is_whole =
        |start| !hidden.contains(&start) && checker.is_entry(program.blocks[start].ops.start);
    let weaker = |id: OpId| {
        let op = Some(program.op(id)).filter(|op| !op.is(Traits::WAITS_IDLE))?;
        let given = WaitCounts::of(gpu, &op).filter(|_| is_whole(function(id)))?;
        let mut needed = needs.get(&id).cloned().unwrap_or_default();
        given.iter().filter(|it| !ADVISED.contains(&it.0)).for_each(|it| needed.lower(it.0, it.1));
        (needed != given && needed.and(&given) == given).then_some((id, needed))
    };
    graph.reached(program).filter_map(weaker).collect()
}

/// For each wait, the loads whose results it is the first to cover on some path.
pub fn covered_loads(checker: &Checker) -> BTreeMap<OpId, BTreeSet<OpId>> {
    let tracker = Tracker { checker, model: Model::new(checker) };
    let mut covered = BTreeMap::<_, BTreeSet<_>>::new();
    checker.graph.solve(&tracker, |in_flight, id| {
        let op = checker.program.op(id);
        if op.is(ANY_WAIT) {
            each_wait(checker.gpu, &op, |counter, count| {
                let loads = in_flight.claims().iter().filter(|it| !it.queue.holds_sources());
                let ended = loads.filter(|claim| tracker.model.ends(claim, counter, count));
                covered.entry(id).or_default().extend(ended.map(|claim| claim.op));
            });
        }
    });
    covered
}
