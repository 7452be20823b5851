//! From gfx12, a wave signals a barrier and waits for it in two instructions, which must alternate.

use gfxas_analysis::{Analysis, Node, Op, OpId, Role};
use gfxas_isa::Traits;

use super::WORKGROUP_BARRIER;
use crate::Checker;
use crate::gpu::{GFX120, GFX125};
use crate::rule::declare_rules;
use crate::violation::{Subject, Violation};

declare_rules! {
    /// The workgroup's barrier completes when every wave has signalled it once. A wave that waits
    /// without having signalled never goes on, and one that signals twice lets others pass too early.
    /// It is an error where that happens on every path, and a warning where it happens on some.
    ///
    /// ```asm gfx1201
    /// s_barrier_signal -1
    /// s_barrier_wait -1
    /// s_barrier_wait -1
    /// ```
    UnevenBarrier(
        "uneven-barrier", Error, GFX120.and(GFX125),
        "a barrier that is waited for without a signal, or signalled twice without a wait",
    );
}

/// The states that the wave's barrier may be in. Neither holds where that is not known.
#[derive(Clone, Copy, Default, PartialEq)]
struct States {
    is_idle: bool,
    /// The signal that no wait has followed.
    signal: Option<OpId>,
}

fn signals(op: &Op) -> bool {
    op.is(Traits::SIGNALS_BARRIER) && op.inline_integer(Role::Src0) == Some(WORKGROUP_BARRIER)
}

fn waits(op: &Op) -> bool {
    op.is(Traits::WAITS_BARRIER) && i64::from(op.immediate() as i16) == WORKGROUP_BARRIER
}

struct Tracker<'a>(&'a Checker<'a>);

impl Analysis for Tracker<'_> {
    type Facts = States;

    fn initial(&self, node: &Node) -> Option<States> {
        node.start.map(|_| States { is_idle: self.0.starts_at_entry(node), signal: None })
    }

    fn step(&self, states: &mut States, id: OpId) {
        let op = self.0.program.op(id);
        if signals(&op) || waits(&op) {
            *states = States { is_idle: waits(&op), signal: signals(&op).then_some(id) };
        } else if op.is_unknown()
            || op.is(Traits::SIGNALS_BARRIER) && op.register(Role::Src0).is_some()
        {
            *states = States::default();
        }
    }

    fn merge(states: &mut States, other: &States) -> bool {
        let both = States {
            is_idle: states.is_idle | other.is_idle,
            signal: states.signal.or(other.signal),
        };
        std::mem::replace(states, both) != both
    }
}

pub fn check(checker: &Checker, violations: &mut Vec<Violation>) {
    if !checker.runs(UnevenBarrier::RULE)
        || !checker.traits.has(Traits::SIGNALS_BARRIER | Traits::WAITS_BARRIER)
    {
        return;
    }
    let (tracker, program) = (Tracker(checker), checker.program);
    let is_uneven = |states: &States, op: &Op| {
        waits(op) && states.is_idle || signals(op) && states.signal.is_some()
    };
    let mut on_any_path = std::collections::BTreeMap::<_, States>::new();
    checker.graph.solve(&tracker, |states, id| {
        if program.traits(id).has(Traits::SIGNALS_BARRIER | Traits::WAITS_BARRIER) {
            Tracker::merge(on_any_path.entry(id).or_default(), states);
        }
    });
    let uneven = checker.find_on_feasible_paths(&tracker, |states, id, found| {
        if is_uneven(states, &program.op(id)) {
            found.insert(id, *states);
        }
    });
    for (id, states) in uneven {
        let (rule, subject) = (UnevenBarrier::RULE, Subject::Op(id));
        let violation = match states.signal.filter(|_| signals(&program.op(id))) {
            Some(earlier) => {
                let message = "the barrier is signalled again before this wave has waited for it";
                Violation::new(
                    rule,
                    subject,
                    message.into(),
                    "put `s_barrier_wait -1` between the two",
                )
                .with_note(Subject::Op(earlier), "it was signalled here")
            }
            None => {
                let message = "this wave waits for a barrier that it has not signalled";
                Violation::new(
                    rule,
                    subject,
                    message.into(),
                    "put `s_barrier_signal -1` before the wait",
                )
            }
        };
        let all = on_any_path[&id];
        violations.push(violation.error_only_if(!(all.is_idle && all.signal.is_some())));
    }
}
