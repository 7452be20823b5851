//! Finds LDS accesses that are still in flight when other waves, or this one, rely on them.
//!
//! A backward pass notes for each barrier whether LDS is read or written before the next one. A
//! forward pass then follows the accesses in flight, kind by kind.

use std::collections::BTreeMap;

use gfxas_analysis::{Analysis, Direction, Op, OpId, Program, VMEM};
use gfxas_isa::Traits;
use rustc_hash::FxHashMap;

use super::{CONCERNED, arrives, is_lds_access, reads_lds, writes_lds};
use crate::Checker;
use crate::gpu::{Families, Gpu};
use crate::remedy::Remedy;
use crate::rule::declare_rules;
use crate::violation::{Subject, Violation};
use crate::waits::{ANY_WAIT, Queue, WaitCounts, each_wait, queues};

declare_rules! {
    /// A barrier waits for no counter, so another wave can pass it and read LDS before this wave's
    /// write has arrived. It is an error where LDS is read after the barrier and no earlier write
    /// has ended, since the read can then only mean this data. Otherwise it is a warning, because
    /// the write may be meant for a later barrier.
    ///
    /// ```asm gfx942
    /// ds_write_b32 v0, v1
    /// s_barrier
    /// ds_read_b32 v2, v3
    /// ```
    LdsWriteAtBarrier(
        "lds-write-at-barrier", Error, Families::ALL,
        "a barrier while a write to LDS may be in flight",
    );

    /// Another wave can pass the barrier and refill a tile that this wave is still reading. The rule
    /// applies where LDS is written before the next barrier. It is a warning, because the write may
    /// go to another buffer.
    ///
    /// ```asm gfx942
    /// ds_read_b32 v2, v3
    /// s_barrier
    /// ds_write_b32 v0, v1
    /// ```
    LdsReadAtBarrier(
        "lds-read-at-barrier", Warning, Families::ALL,
        "a barrier before a write to LDS, while a read of LDS may be in flight",
    );

    /// A load to LDS, an asynchronous load or a tensor load is not ordered with reads of LDS, so it
    /// needs a wait before the barrier that hands its data on, or before this wave reads it. The next
    /// tile may stay in flight: the rule applies only while no such load has been waited for at all,
    /// or where one goes round a whole loop with no wait. Nor does it apply while
    /// the data of a `ds_write` is yet to be read. A wait counts for a load that a full counter has
    /// ended before it, as in AMD's own kernels that keep three tiles in flight.
    ///
    /// It is an error where nothing else can have filled LDS. For a tensor load it is a warning,
    /// since its descriptor can signal the end through a barrier in LDS.
    ///
    /// ```asm gfx950
    /// buffer_load_dwordx4 v0, s[4:7], 0 offen lds
    /// s_barrier
    /// ds_read_b128 v[4:7], v0
    /// ```
    LoadToLdsBeforeWait(
        "load-to-lds-before-wait", Error, Families::ALL,
        "a read of LDS, or the barrier before it, while nothing has waited for a load to LDS",
    );
}

/// The kinds of access that are followed. The first is the LDS's own writes, and the others are
/// loads to LDS.
const WRITE_QUEUES: [Queue; 4] = [Queue::Lds, Queue::Memory, Queue::AsyncLoad, Queue::Tensor];
/// The most barriers that are remembered since the last wait.
const MOST_BARRIERS: usize = 8;

/// Accesses of one kind that may be in flight.
#[derive(Clone, Copy, Default, PartialEq)]
struct Pending {
    /// A bit for each number of operations that surely end after one of them.
    ages: u64,
    /// The newest of them.
    op: OpId,
}

impl Pending {
    /// The count that a wait for all of them needs.
    fn followers(self) -> Option<u8> {
        (self.ages != 0).then(|| self.ages.trailing_zeros() as u8)
    }

    fn keep_younger_than(&mut self, count: u8) {
        self.ages &= (1 << count) - 1;
    }

    /// Counts one more operation after them. A counter that is full ends the oldest.
    fn advance(&mut self, limit: u8) {
        self.ages <<= 1;
        self.keep_younger_than(limit);
    }

    fn merge(&mut self, other: Self) -> bool {
        if other.ages.trailing_zeros() < self.ages.trailing_zeros() {
            self.op = other.op;
        }
        let is_news = other.ages & !self.ages != 0;
        self.ages |= other.ages;
        is_news
    }
}

/// The writes of one queue.
#[derive(Clone, Default, PartialEq)]
struct Writes {
    pending: Pending,
    /// Whether a wait has ended one of them, on some path and on every path.
    has_ended: [bool; 2],
    /// Whether a full counter has ended one of them since the last wait, on some path.
    has_overflowed: bool,
    /// The pending ones on the paths where no wait has ended any, and no finding has been made.
    first: Pending,
    /// The barriers that were passed since a wait last ended one, with those pending there.
    at_barriers: Vec<(OpId, Pending)>,
}

impl Writes {
    fn each_pending(&mut self, mut change: impl FnMut(&mut Pending)) {
        [&mut self.pending, &mut self.first].into_iter().for_each(&mut change);
        self.at_barriers.iter_mut().for_each(|(_, pending)| change(pending));
    }

    /// Counts one more operation in the queue. A write that the full counter ends does not excuse
    /// the newer ones, since a long run of writes with no wait at all is the usual mistake.
    fn advance(&mut self, limit: u8) {
        self.has_overflowed |= self.pending.ages >> (limit - 1) != 0;
        self.each_pending(|pending| pending.advance(limit));
    }

    /// A wait is also meant for the writes that the full counter has ended before it.
    fn wait(&mut self, count: u8) {
        if std::mem::take(&mut self.has_overflowed) || self.pending.ages >> count != 0 {
            self.pending.keep_younger_than(count);
            self.has_ended[0] = true;
            self.stop_watching();
        }
    }

    fn stop_watching(&mut self) {
        (self.has_ended[1], self.first) = (true, Pending::default());
        self.at_barriers.clear();
    }

    fn merge(&mut self, other: &Self) -> bool {
        let ([some, every], before) = (other.has_ended, self.has_ended);
        self.has_ended = [before[0] | some, before[1] & every];
        let mut is_news = self.has_ended != before || other.has_overflowed && !self.has_overflowed;
        self.has_overflowed |= other.has_overflowed;
        is_news |= self.pending.merge(other.pending) | self.first.merge(other.first);
        for &(barrier, pending) in &other.at_barriers {
            is_news |= self.note_barrier(barrier, pending);
        }
        is_news
    }

    fn note_barrier(&mut self, barrier: OpId, pending: Pending) -> bool {
        let has_room = self.at_barriers.len() < MOST_BARRIERS;
        if let Some((_, known)) = self.at_barriers.iter_mut().find(|it| it.0 == barrier) {
            return known.merge(pending);
        }
        self.at_barriers.extend(has_room.then_some((barrier, pending)));
        has_room
    }
}

#[derive(Clone, Default, PartialEq)]
struct State {
    /// By [`WRITE_QUEUES`].
    writes: [Writes; 4],
    /// The LDS's own writes and reads that no finding has named yet.
    unreported_writes: Pending,
    unreported_reads: Pending,
    own_data: OwnData,
}

/// What has become of the data of the LDS's own writes. While it is in use, a read need not mean
/// the data of a load to LDS.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum OwnData {
    /// There is none, or it was read and a barrier has passed since.
    #[default]
    Spent,
    BeingRead,
    Unread,
}

/// What is done with LDS between a point and the next barrier.
#[derive(Clone, Copy, Default, PartialEq)]
struct Ahead {
    reads: bool,
    writes: bool,
}

struct LookAhead<'a>(&'a Program);

impl Analysis for LookAhead<'_> {
    type Facts = Ahead;
    const DIRECTION: Direction = Direction::Backwards;

    #[inline]
    fn step(&self, ahead: &mut Ahead, id: OpId) {
        if !self.0.traits(id).has(CONCERNED) {
            return;
        }
        let op = self.0.op(id);
        let known = if arrives(&op) { Ahead::default() } else { *ahead };
        *ahead =
            Ahead { reads: known.reads || reads_lds(&op), writes: known.writes || writes_lds(&op) };
    }

    fn merge(ahead: &mut Ahead, other: &Ahead) -> bool {
        let both = Ahead { reads: ahead.reads | other.reads, writes: ahead.writes | other.writes };
        std::mem::replace(ahead, both) != both
    }
}

/// An access that comes too late for an instruction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Late {
    /// A write of the queue with this index, on a path where none has ended.
    FirstWrite(usize),
    /// A load to LDS that was already in flight when this barrier was last passed.
    Overdue(usize),
    Write,
    Read,
}

struct Tracker<'a> {
    program: &'a Program,
    gpu: Gpu,
    after_barriers: FxHashMap<OpId, Ahead>,
    /// Whether the code learns of the end of asynchronous loads through a barrier in LDS.
    polls: bool,
}

impl Tracker<'_> {
    fn late(&self, state: &State, id: OpId, op: &Op) -> Vec<(Late, Pending)> {
        let barrier = self.after_barriers.get(&id).filter(|_| arrives(op));
        let mut late = Vec::new();
        let mut note =
            |kind, pending: Pending| late.extend((pending.ages != 0).then_some((kind, pending)));
        if barrier.map_or_else(|| reads_lds(op), |ahead| ahead.reads) {
            // A wave's own LDS accesses keep their order.
            let in_use = if barrier.is_some() { OwnData::Unread } else { OwnData::BeingRead };
            let kinds = state.writes.iter().enumerate().skip(barrier.is_none().into());
            for (index, writes) in kinds.filter(|it| it.0 == 0 || state.own_data < in_use) {
                note(Late::FirstWrite(index), writes.first);
                let last_round = writes.at_barriers.iter().find(|it| it.0 == id && index > 0);
                note(Late::Overdue(index), last_round.map(|it| it.1).unwrap_or_default());
            }
        }
        if let Some(ahead) = barrier {
            note(Late::Write, state.unreported_writes);
            if ahead.writes {
                note(Late::Read, state.unreported_reads);
            }
        }
        late
    }

    fn wait(&self, state: &mut State, op: &Op) {
        each_wait(self.gpu, op, |counter, count| {
            if count >= counter.limit(self.gpu) {
                return;
            }
            let counted = state.writes.iter_mut().zip(WRITE_QUEUES);
            counted.filter(|it| it.1.counter(self.gpu) == counter).for_each(|it| it.0.wait(count));
            if Queue::Lds.counter(self.gpu) == counter {
                state.wait_for_lds(count);
            }
        });
    }

    fn issue(&self, state: &mut State, id: OpId, op: &Op) {
        for queue in queues(self.gpu, op).into_iter().flatten() {
            let Some(index) = WRITE_QUEUES.iter().position(|&it| it == queue) else { continue };
            let limit = queue.counter(self.gpu).limit(self.gpu);
            let new = |is_new: bool| Pending { ages: is_new.into(), op: id };
            let writes = &mut state.writes[index];
            writes.advance(limit);
            if writes_lds(op) && !(self.polls && queue > Queue::Lds) {
                writes.pending.merge(new(true));
                writes.first.merge(new(!writes.has_ended[1]));
            }
            if queue == Queue::Lds {
                state.unreported_writes.advance(limit);
                state.unreported_reads.advance(limit);
                state.unreported_writes.merge(new(writes_lds(op)));
                state.unreported_reads.merge(new(is_lds_access(op, Traits::LOAD)));
            }
        }
    }
}

impl State {
    fn wait_for_lds(&mut self, count: u8) {
        self.unreported_writes.keep_younger_than(count);
        self.unreported_reads.keep_younger_than(count);
    }

    /// Whether anything but the pending writes of one queue can have filled LDS.
    fn has_other_data(&self, index: usize) -> bool {
        let is_used = |writes: &Writes| writes.has_ended[0] || writes.pending.ages != 0;
        let others = self.writes.iter().enumerate().filter(|it| it.0 != index);
        index > 0 && self.writes[index].has_ended[0] || others.map(|it| it.1).any(is_used)
    }
}

impl Analysis for Tracker<'_> {
    type Facts = State;

    #[inline]
    fn step(&self, state: &mut State, id: OpId) {
        if !self.program.traits(id).has(CONCERNED.with(ANY_WAIT).with(VMEM)) {
            return;
        }
        let op = self.program.op(id);
        if op.is(ANY_WAIT) {
            return self.wait(state, &op);
        }
        if arrives(&op) || reads_lds(&op) {
            // The analysis goes on as if the code had waited, so one mistake gives one finding.
            for (late, pending) in self.late(state, id, &op) {
                match late {
                    Late::FirstWrite(index) | Late::Overdue(index) => {
                        state.writes[index].stop_watching()
                    }
                    Late::Write | Late::Read => {
                        state.wait_for_lds(pending.followers().unwrap_or(0))
                    }
                }
            }
        }
        if arrives(&op) {
            for writes in state.writes[1..].iter_mut().filter(|it| it.pending.ages != 0) {
                writes.note_barrier(id, writes.pending);
            }
        }
        state.own_data = match state.own_data {
            _ if is_lds_access(&op, Traits::STORE) => OwnData::Unread,
            OwnData::Unread if reads_lds(&op) => OwnData::BeingRead,
            OwnData::BeingRead if arrives(&op) => OwnData::Spent,
            same => same,
        };
        self.issue(state, id, &op);
    }

    fn merge(state: &mut State, other: &State) -> bool {
        let is_news = other.own_data > state.own_data;
        state.own_data = state.own_data.max(other.own_data);
        let writes = state.writes.iter_mut().zip(&other.writes);
        writes.fold(is_news, |is_news, (own, other)| own.merge(other) | is_news)
            | state.unreported_writes.merge(other.unreported_writes)
            | state.unreported_reads.merge(other.unreported_reads)
    }
}

/// What one instruction comes too early for, and whether that is surely wrong.
type Found = BTreeMap<Late, (Pending, bool)>;

pub fn check(checker: &Checker, violations: &mut Vec<Violation>) {
    let Checker { program, graph, gpu, traits, .. } = *checker;
    if !traits.has(Traits::DS | Traits::FROM_LDS)
        || !traits.has(Traits::SIGNALS_BARRIER | Traits::TO_LDS)
    {
        return;
    }
    let mut after_barriers = FxHashMap::<_, Ahead>::default();
    graph.solve(&LookAhead(program), |ahead, id| {
        if program.traits(id).has(Traits::SIGNALS_BARRIER) {
            LookAhead::merge(after_barriers.entry(id).or_default(), ahead);
        }
    });
    let is_arrival =
        |id| program.traits(id).has(Traits::DS) && program.traits(id).has(Traits::ASYNC_COUNT);
    let polls = traits.has(Traits::ASYNC_COUNT) && (0..program.len()).any(is_arrival);
    let tracker = Tracker { program, gpu, after_barriers, polls };
    let found = checker.find_on_feasible_paths(&tracker, |state, id, found| {
        if !program.traits(id).has(CONCERNED) {
            return;
        }
        for (late, pending) in tracker.late(state, id, &program.op(id)) {
            let is_certain = matches!(late, Late::FirstWrite(index)
                if WRITE_QUEUES[index] != Queue::Tensor && !state.has_other_data(index));
            let here: &mut Found = found.entry(id).or_default();
            let known = here.entry(late).or_insert((pending, is_certain));
            known.0.merge(pending);
            known.1 &= is_certain;
        }
    });
    for (id, found) in found {
        // Each queue gives one violation, with a wait for all that it was late with.
        let mut by_queue = BTreeMap::<Queue, Violation>::new();
        for (late, (pending, is_certain)) in found {
            let (queue, violation) = violation(checker, id, late, pending);
            let first =
                by_queue.entry(queue).or_insert_with(|| violation().error_only_if(is_certain));
            first.remedy = first.remedy.or(&violation().remedy).unwrap_or(violation().remedy);
        }
        violations.extend(by_queue.into_values());
    }
}

fn violation(
    checker: &Checker,
    id: OpId,
    late: Late,
    pending: Pending,
) -> (Queue, impl Fn() -> Violation) {
    let is_barrier = arrives(&checker.program.op(id));
    let (index, rule, message, note) = match late {
        Late::FirstWrite(0) | Late::Write => (
            0,
            LdsWriteAtBarrier::RULE,
            "a write to LDS may still be in flight at this barrier",
            "LDS is written here",
        ),
        Late::Read => (
            0,
            LdsReadAtBarrier::RULE,
            "a read of LDS may still be in flight at this barrier, and LDS is written after it",
            "LDS is read here",
        ),
        Late::FirstWrite(index) | Late::Overdue(index) => {
            let message = match late {
                Late::Overdue(_) => {
                    "a load to LDS has gone round this loop, and nothing has waited for it"
                }
                _ if is_barrier => {
                    "LDS is read after this barrier, and nothing has waited for the load to it"
                }
                _ => "LDS is read here, and nothing has waited for the load to it",
            };
            (index, LoadToLdsBeforeWait::RULE, message, "the load is here")
        }
    };
    let (gpu, queue) = (checker.gpu, WRITE_QUEUES[index]);
    let wait = WaitCounts::until(gpu, queue.counter(gpu), pending.followers().unwrap_or(0));
    (queue, move || {
        Violation::new(rule, Subject::Op(id), message.into(), Remedy::Wait(wait.clone()))
            .with_note(Subject::Op(pending.op), note)
    })
}
