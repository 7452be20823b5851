//! Finds registers that are read or overwritten while a memory operation may still be using them.
//!
//! Each memory instruction joins up to three queues and lays claim to some of its registers. A
//! claim counts the operations that surely end after its own, and a wait for that count or less
//! ends it. Where paths join, the lowest count holds. An instruction that runs into a claim is
//! reported, and the analysis goes on as if it had waited, so one missing wait gives one finding.

pub mod advice;
mod counter;
mod in_flight;
mod model;
mod queue;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use gfxas_analysis::{Analysis, Op, OpId};
use gfxas_isa::Register;

pub use counter::{ANY_WAIT, Counter, WaitCounts, each_wait};
use in_flight::InFlight;
pub use model::ENDS_REPLAYS;
use model::{Clash, Model};
pub use queue::{Queue, queues};

use crate::gpu::{Families, GFX110, GFX115, GFX120, Gpu};
use crate::remedy::Remedy;
use crate::rule::{Rule, declare_rules};
use crate::violation::{Subject, Violation};
use crate::{Checker, Level};

declare_rules! {
    /// A load writes its register some time after it is issued, and the hardware does not wait for
    /// that. An instruction that reads the register too early gets the old value.
    ///
    /// Vector loads of one kind end in order, so `vmcnt(1)` covers all but the last. Scalar loads end
    /// in any order and need a count of 0. A flat load may read LDS, so it needs both of its
    /// counters; before gfx10 that is a warning unless the code takes the address of LDS.
    ///
    /// ```asm gfx942
    /// global_load_dword v1, v0, s[0:1]
    /// v_add_f32 v2, v1, v1
    /// ```
    ReadBeforeWait(
        "read-before-wait", Error, Families::ALL,
        "a read of a register while a load to it may be in flight",
    );

    /// A load that is still in flight can arrive after a later write to its register, and undo it.
    /// Two loads to one register need no wait only if they are of a kind that writes in order. Flat
    /// loads do not, since one may go to LDS and the other to memory.
    ///
    /// ```asm gfx942
    /// global_load_dword v1, v0, s[0:1]
    /// v_mov_b32 v1, 0
    /// ```
    OverwriteBeforeWait(
        "overwrite-before-wait", Error, Families::ALL,
        "a write to a register while a load to it may be in flight",
    );

    /// Exports, GDS accesses and gfx6's stores read their data after they are issued, and `expcnt`
    /// tells when they have. gfx1250 reads an access's operands again if it must replay the access
    /// after a page fault, and `xcnt` tells when it no longer can. That is an error for a target
    /// with `xnack+`, and a warning for one that leaves it open. llc also waits before a write of
    /// `exec`. AMD's manual does not ask for that, so it is always a warning.
    ///
    /// ```asm gfx1030
    /// exp mrt0 v0, v1, v2, v3
    /// v_mov_b32 v1, 0
    /// ```
    SourceOverwriteBeforeWait(
        "source-overwrite-before-wait", Error, Families::ALL,
        "a write to a register that an export, GDS access, gfx6 store or gfx1250 access may yet read",
    );

    /// LLVM waits for a 16-bit load before the VALU uses the other half of its register, because
    /// the load may write all 32 bits back. AMD's manuals do not ask for this wait.
    ///
    /// ```asm gfx1100
    /// global_load_d16_hi_b16 v1, v0, s[0:1]
    /// v_add_f16 v1.l, v2.l, v3.l
    /// ```
    HalfLoadInFlight(
        "half-load-in-flight", Warning, GFX110.to(GFX115).and(GFX120),
        "a VALU use of one half of a register while a load to the other half may be in flight",
    ).cautious();

    /// `MSG_DEALLOC_VGPRS` gives up the wave's VGPRs and its scratch memory. LLVM never sends it
    /// while a store to scratch may be in flight, since another wave could get that memory.
    ///
    /// ```asm gfx1100
    /// scratch_store_b32 off, v0, off
    /// s_nop 0
    /// s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)
    /// ```
    ReleaseUnderScratchStore(
        "release-under-scratch-store", Warning, GFX110.to(GFX115).and(GFX120),
        "a release of the VGPRs while a scratch store may be in flight",
    );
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

struct Tracker<'a> {
    checker: &'a Checker<'a>,
    model: Model<'a>,
}

/// The claims that one instruction runs into: for each counter, the one that needs the lowest count.
#[derive(Default)]
struct Early(BTreeMap<Counter, Clash>);

pub fn check(checker: &Checker, violations: &mut Vec<Violation>) {
    let tracker = Tracker { checker, model: Model::new(checker) };
    let early = checker.find_on_feasible_paths(&tracker, |in_flight, id, found| {
        tracker.each_clash(in_flight, id, |clash| {
            let early: &mut Early = found.entry(id).or_default();
            early.add(clash.claim.queue.counter(checker.gpu), clash);
        });
    });
    violations.extend(early.iter().filter_map(|(&id, early)| early.violation(checker, id)));
}

impl Tracker<'_> {
    #[inline]
    fn each_clash(&self, in_flight: &InFlight, id: OpId, mut found: impl FnMut(Clash)) {
        if in_flight.is_empty() {
            return;
        }
        let op = self.model.program.op(id);
        let mut may_clash = false;
        self.model.clashes(in_flight, &op, |_| may_clash = true);
        if may_clash {
            let mut in_flight = in_flight.clone();
            self.model.interlock(&mut in_flight, &op);
            self.reported_clashes(&in_flight, &op, &mut found);
        }
    }

    #[inline]
    fn reported_clashes(&self, in_flight: &InFlight, op: &Op, found: &mut impl FnMut(Clash)) {
        self.model.clashes(in_flight, op, |clash| {
            if self.checker.runs(clash.rule) {
                found(clash);
            }
        });
    }

    fn wait(&self, in_flight: &mut InFlight, counter: Counter, count: u8) {
        in_flight.release(|claim| self.model.ends(claim, counter, count));
    }
}

impl Analysis for Tracker<'_> {
    type Facts = InFlight;

    fn merge(in_flight: &mut InFlight, other: &InFlight) -> bool {
        in_flight.merge(other)
    }

    #[inline]
    fn step(&self, in_flight: &mut InFlight, id: OpId) {
        let (op, gpu) = (self.model.program.op(id), self.model.gpu);
        if op.is(ANY_WAIT) {
            return each_wait(gpu, &op, |counter, count| self.wait(in_flight, counter, count));
        }
        if !in_flight.is_empty() {
            self.model.interlock(in_flight, &op);
            let mut missing = Vec::new();
            self.reported_clashes(in_flight, &op, &mut |clash| missing.push(clash.claim));
            for claim in missing {
                self.wait(in_flight, claim.queue.counter(gpu), claim.followers);
            }
        }
        self.model.issue(in_flight, id, &op);
    }
}

impl Clash {
    fn level(&self) -> Level {
        if self.is_certain { self.rule.level } else { Level::Warning }
    }

    /// The registers that both instructions use.
    fn shared(&self) -> Register {
        let (a, b) = (self.claim.register, self.register);
        let first = a.index.max(b.index);
        Register::new(a.file, first, (a.end().min(b.end()) - first) as u8)
    }

    fn is(&self, rule: &Rule) -> bool {
        self.rule.name == rule.name
    }

    fn is_read(&self) -> bool {
        self.is(ReadBeforeWait::RULE)
    }

    fn message(&self, register: &str) -> String {
        if self.is(ReleaseUnderScratchStore::RULE) {
            "the VGPRs are released while a scratch store may be in flight".into()
        } else if self.is(HalfLoadInFlight::RULE) {
            format!("one half of {register} is used while a load to the other may be in flight")
        } else if self.is(SourceOverwriteBeforeWait::RULE) {
            format!("{register} is overwritten while an earlier instruction may yet read it")
        } else {
            let verb = if self.is_read() { "read" } else { "overwritten" };
            format!("{register} is {verb} while a load to it may be in flight")
        }
    }

    fn note(&self, register: &str) -> String {
        match self.claim.queue {
            Queue::ScratchStore => "the store is here".into(),
            Queue::FlatLds => {
                format!("{register} is loaded here, from an address that may lie in LDS")
            }
            queue => {
                let verb = if queue.holds_sources() { "read" } else { "loaded" };
                let order =
                    if queue.is_ordered() { "" } else { ", and such operations end in any order" };
                format!("{register} is {verb} here{order}")
            }
        }
    }
}

impl Early {
    fn add(&mut self, counter: Counter, clash: Clash) {
        let known = self.0.entry(counter).or_insert(clash);
        let followers = known.claim.followers.min(clash.claim.followers);
        let urgency = |it: &Clash| (it.level(), Reverse(it.claim.followers), it.is_read());
        if urgency(&clash) > urgency(known) {
            *known = clash;
        }
        known.claim.followers = followers;
    }

    fn violation(&self, checker: &Checker, id: OpId) -> Option<Violation> {
        let clashes = || self.0.values();
        let worst = clashes().rev().max_by_key(|it| (it.level(), it.is_read()))?;
        let mut counts = WaitCounts::default();
        self.0.iter().for_each(|(&counter, clash)| counts.lower(counter, clash.claim.followers));
        let message = worst.message(&checker.register_name(id, worst.shared()));
        let mut violation =
            Violation::new(worst.rule, Subject::Op(id), message, Remedy::Wait(counts))
                .error_only_if(worst.is_certain);
        for clash in clashes() {
            let (earlier, register) = (clash.claim.op, clash.shared());
            if violation.notes.iter().all(|note| note.0 != Subject::Op(earlier)) {
                let note = clash.note(&checker.register_name(earlier, register));
                violation = violation.with_note(Subject::Op(earlier), note);
            }
        }
        Some(violation)
    }
}
