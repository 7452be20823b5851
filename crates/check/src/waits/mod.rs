//! Finds registers that are read or overwritten while a memory operation may still be using them.

mod counter;
mod in_flight;

use std::collections::BTreeMap;

use gfxas_isa::{File, Register, Traits};

pub use counter::{ANY_WAIT, Counter, WaitCounts, each_wait};
use counter::{QUEUED, Queue};
use in_flight::{Claim, InFlight};

use crate::Checker;
use crate::gpu::{Families, GFX125, Gpu};
use crate::remedy::Remedy;
use crate::rule::{Rule, declare_rules};
use crate::violation::{Subject, Violation};
use gfxas_analysis::{Analysis, ByCases};
use gfxas_analysis::{Op, OpId, Operand, VMEM};

declare_rules! {
    /// A load writes its register later, and the hardware does not wait for it.
    ReadBeforeWait("read-before-wait", Error, Families::ALL, "a read of a register while a load to it may be in flight");
    /// A load that is still in flight can overwrite the newer value.
    OverwriteBeforeWait("overwrite-before-wait", Error, Families::ALL, "a write to a register while a load to it may be in flight");
    /// Some instructions read their registers after they have been issued.
    SourceOverwriteBeforeWait("source-overwrite-before-wait", Error, Families::ALL, "a write to a register that an export, GDS access, gfx6 store or gfx1250 access may yet read");
}

/// Whether code opens by waiting until no load is in flight.
pub fn drains_all<'a>(gpu: Gpu, code: impl Iterator<Item = Op<'a>>) -> bool {
    let queues = [Queue::Memory, Queue::Lds, Queue::Scalar];
    let mut needed = queues.map(|queue| Some(queue.counter(gpu)));
    for op in code.take_while(|op| op.is(ANY_WAIT)) {
        each_wait(gpu, &op, |counter, count| {
            needed = needed.map(|it| it.filter(|&it| it != counter || count > 0));
        });
    }
    needed == [None; 3]
}

/// An instruction that comes too early.
#[derive(Default)]
struct Early {
    /// For each counter, the claim that needs the lowest count.
    clashes: BTreeMap<Counter, Clash>,
}

#[derive(Clone, Copy)]
struct Clash {
    claim: Claim,
    operand: Operand,
}

impl Clash {
    fn rule(&self) -> &'static Rule {
        match self.claim.queue.holds_sources() {
            true => SourceOverwriteBeforeWait::RULE,
            false if self.operand.is_read => ReadBeforeWait::RULE,
            false => OverwriteBeforeWait::RULE,
        }
    }

    /// The registers that both instructions use.
    fn shared(&self) -> Register {
        let (a, b) = (self.claim.register, self.operand.register);
        let first = a.index.max(b.index);
        Register::new(a.file, first, (a.end().min(b.end()) - first) as u8)
    }
}

struct Tracker<'a> {
    checker: &'a Checker<'a>,
    gpu: Gpu,
    /// A flat address can lie in LDS only if some code takes the base of that segment.
    flat_reaches_lds: bool,
}

pub fn check(checker: &Checker, violations: &mut Vec<Violation>) {
    let has_flat = checker.traits.has(Traits::FLAT);
    let flat_reaches_lds =
        has_flat && checker.program.operands().iter().any(|it| it.is(File::SharedBase));
    let Checker { program, graph, gpu, .. } = *checker;
    let tracker = Tracker { checker, gpu, flat_reaches_lds };
    let mut early = BTreeMap::new();
    graph.solve(&tracker, |in_flight, id| tracker.observe(in_flight, id, &mut early));
    // Telling paths apart costs more, so it is done only to confirm findings.
    if !early.is_empty()
        && let Some(by_cases) = ByCases::new(&tracker, program, graph)
    {
        early.clear();
        graph.solve(&by_cases, |cases, id| {
            cases.iter().for_each(|it| tracker.observe(it, id, &mut early))
        });
    }
    violations.extend(early.iter().filter_map(|(&id, early)| early.violation(gpu, id)));
}

impl Analysis for Tracker<'_> {
    type Facts = InFlight;

    fn merge(in_flight: &mut InFlight, other: &InFlight) -> bool {
        in_flight.merge(other)
    }

    #[inline]
    fn step(&self, in_flight: &mut InFlight, id: OpId) {
        self.run(in_flight, id, &mut BTreeMap::new());
    }
}

impl Tracker<'_> {
    fn observe(&self, in_flight: &InFlight, id: OpId, early: &mut BTreeMap<OpId, Early>) {
        if self.checker.program.op(id).operands.iter().any(|it| in_flight.on(it).next().is_some()) {
            self.run(&mut in_flight.clone(), id, early);
        }
    }

    fn run(&self, in_flight: &mut InFlight, id: OpId, early: &mut BTreeMap<OpId, Early>) {
        let op = self.checker.program.op(id);
        if !in_flight.is_empty() {
            if op.is(ANY_WAIT) {
                return each_wait(self.gpu, &op, |counter, count| {
                    self.wait(in_flight, counter, count)
                });
            }
            if op.is(Traits::WAITS_INLINE) {
                self.wait(in_flight, Counter::Export, op.field("wait_exp") as u8);
            }
        }
        if op.is(QUEUED) {
            self.issue(in_flight, id, &op, early);
        } else if !in_flight.is_empty() {
            self.inspect(in_flight, id, &op, &[], early);
        }
    }
}

impl Tracker<'_> {
    fn wait(&self, in_flight: &mut InFlight, counter: Counter, count: u8) {
        in_flight.release(|claim| {
            claim.followers >= count
                && (claim.queue.counter(self.gpu) == counter || self.implies(counter, claim))
        });
    }

    /// An access that has ended is not replayed.
    fn implies(&self, counter: Counter, claim: &Claim) -> bool {
        let returns = || self.checker.program.op(claim.op).is(Traits::LOAD | Traits::RETURNS);
        match (claim.queue, counter) {
            (Queue::ScalarReplay, Counter::Scalar) => true,
            (Queue::VectorReplay, Counter::Load) => returns(),
            (Queue::VectorReplay, Counter::Store) => !returns(),
            _ => false,
        }
    }

    fn issue(
        &self,
        in_flight: &mut InFlight,
        id: OpId,
        op: &Op,
        early: &mut BTreeMap<OpId, Early>,
    ) {
        let queues = counter::queues(self.gpu, op, self.flat_reaches_lds);
        if self.gpu.is(GFX125) && op.is(VMEM | Traits::SMEM) {
            // The hardware finishes one kind of translation before it starts the other.
            let other = if op.is(VMEM) { Queue::ScalarReplay } else { Queue::VectorReplay };
            in_flight.release(|claim| claim.queue == other);
        }
        self.inspect(in_flight, id, op, &queues, early);
        for queue in queues.into_iter().flatten() {
            if queue.is_ordered() {
                in_flight.advance(queue, queue.counter(self.gpu).limit(self.gpu));
            }
            for &Operand { register, halves, .. } in op.operands.iter().filter(|it| queue.holds(it))
            {
                in_flight.add(Claim { register, halves, queue, followers: 0, op: id });
            }
        }
    }

    /// Notes the claims that an instruction runs into, and goes on as if it had waited for them.
    #[inline]
    fn inspect(
        &self,
        in_flight: &mut InFlight,
        id: OpId,
        op: &Op,
        queues: &[Option<Queue>],
        early: &mut BTreeMap<OpId, Early>,
    ) {
        let mut waits = Vec::new();
        for operand in op.operands {
            for &claim in in_flight.on(operand) {
                let clash = Clash { claim, operand: *operand };
                if self.is_fault(&clash, op, queues) && self.checker.runs(clash.rule()) {
                    let counter = claim.queue.counter(self.gpu);
                    early.entry(id).or_default().add(counter, clash);
                    waits.push((counter, claim.followers));
                }
            }
        }
        waits.into_iter().for_each(|(counter, count)| self.wait(in_flight, counter, count));
    }

    fn is_fault(
        &self,
        Clash { claim, operand }: &Clash,
        op: &Op,
        queues: &[Option<Queue>],
    ) -> bool {
        let is_behind = claim.queue.is_ordered() && queues.contains(&Some(claim.queue));
        if claim.queue.holds_sources() {
            return operand.is_written && !is_behind;
        }
        operand.is_read || !(is_behind && self.writes_in_order(claim, op))
    }

    /// Whether a later load in the same queue is sure to write its register last.
    fn writes_in_order(&self, claim: &Claim, later: &Op) -> bool {
        let unit = |op: &Op| (op.is(Traits::SAMPLER), op.is(Traits::BVH));
        let earlier = self.checker.program.op(claim.op);
        match claim.queue {
            Queue::Memory | Queue::Sample | Queue::Bvh => {
                self.gpu.generation < 12 && unit(&earlier) == unit(later)
            }
            _ => true,
        }
    }
}

impl Early {
    fn add(&mut self, counter: Counter, clash: Clash) {
        let known = self.clashes.entry(counter).or_insert(clash);
        if clash.claim.followers < known.claim.followers {
            *known = clash;
        }
    }

    fn violation(&self, gpu: Gpu, id: OpId) -> Option<Violation> {
        let first = self.clashes.values().min_by_key(|clash| !clash.operand.is_read)?;
        let what = match first.claim.queue.holds_sources() {
            true => "is overwritten while an earlier instruction may yet read it",
            false if first.operand.is_read => "is read while a load to it may be in flight",
            false => "is overwritten while a load to it may be in flight",
        };
        let message = format!("{} {what}", first.shared());
        let mut counts = WaitCounts::default();
        for (&counter, clash) in &self.clashes {
            counts.lower(counter, clash.claim.followers.min(counter.limit(gpu) - 1));
        }
        let help = Remedy::Wait(counts);
        let violation = Violation::new(first.rule(), Subject::Op(id), message, help);
        Some(self.clashes.values().fold(violation, |violation, clash| {
            let Claim { queue, op, .. } = clash.claim;
            let verb = if queue.holds_sources() { "read" } else { "loaded" };
            let order =
                if queue.is_ordered() { "" } else { ", and such operations end in any order" };
            violation
                .with_note(Subject::Op(op), format!("{} is {verb} here{order}", clash.shared()))
        }))
    }
}
