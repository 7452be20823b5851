//! Finds a loop that refills one tile of LDS with no barrier after the reads of that tile.

use gfxas_analysis::{Analysis, Op, OpId, Program, Role};
use gfxas_isa::{File, Register, Traits};

use super::{arrives, reads_lds, writes_lds};
use crate::Checker;
use crate::gpu::Families;
use crate::rule::declare_rules;
use crate::violation::{Subject, Violation};

declare_rules! {
    /// A loop with one buffer needs two barriers: one after the tile is written, and one after it is
    /// read. Without the second, a fast wave refills the tile while a slow one still reads it. The
    /// rule applies where a write runs again at the same address, after one barrier and a read. It is
    /// a warning, because each wave may have a part of LDS to itself.
    ///
    /// ```asm gfx942
    /// again:
    ///   ds_write_b32 v0, v1
    ///   s_waitcnt lgkmcnt(0)
    ///   s_barrier
    ///   ds_read_b32 v2, v3
    ///   s_waitcnt lgkmcnt(0)
    ///   s_cbranch_scc1 again
    /// ```
    LdsRefill(
        "lds-refill", Warning, Families::ALL,
        "a write to a tile of LDS that other waves may still be reading",
    );
}

/// The most writes that are followed at a time. The first writes of a tile stand for the rest.
const MOST_WRITES: usize = 16;
/// How far back the instruction that sets `m0` is looked for.
const M0_REACH: usize = 64;

/// How far the code has come since a write.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Written,
    HandedOver,
    /// LDS was then read by this instruction.
    Read(OpId),
}

/// A write whose address has not changed since.
#[derive(Clone, Copy, PartialEq)]
struct Write {
    op: OpId,
    /// The register that its address follows from; `None` for a constant.
    address: Option<Register>,
    phase: Phase,
}

struct Tracker<'a>(&'a Program);

impl Tracker<'_> {
    fn address(&self, id: OpId, op: &Op) -> Option<Register> {
        if op.is(Traits::TENSOR) {
            let descriptor = op.register(Role::Resource)?;
            return Some(Register::new(descriptor.file, descriptor.index + 1, 1));
        } else if op.is(Traits::ASYNC_COUNT) {
            return op.register(Role::Dest);
        } else if let Some(address) = op.register(Role::Address).filter(|_| op.is(Traits::DS)) {
            return Some(address);
        }
        let earlier = (0..id).rev().take(M0_REACH).take_while(|&id| !self.0.ends_block(id));
        let mut setters = earlier.map(|id| self.0.op(id)).filter(|op| op.writes_file(File::M0));
        match setters.find(|op| !op.reads_file(File::M0)) {
            Some(setter) if setter.reads().count() <= 1 => Some(setter.reads().next()?.register),
            _ => Some(Register::new(File::M0, 0, 1)),
        }
    }
}

impl Analysis for Tracker<'_> {
    type Facts = Vec<Write>;

    #[inline]
    fn step(&self, writes: &mut Vec<Write>, id: OpId) {
        let op = self.0.op(id);
        if arrives(&op) {
            writes.retain(|write| write.phase == Phase::Written);
            writes.iter_mut().for_each(|write| write.phase = Phase::HandedOver);
        } else if reads_lds(&op) {
            let handed_over = writes.iter_mut().filter(|write| write.phase == Phase::HandedOver);
            handed_over.for_each(|write| write.phase = Phase::Read(id));
        } else if writes_lds(&op) && !op.is(Traits::ATOMIC) {
            writes.retain(|write| write.op != id);
            if writes.len() < MOST_WRITES {
                writes.push(Write {
                    op: id,
                    address: self.address(id, &op),
                    phase: Phase::Written,
                });
            }
        }
        if writes.is_empty() {
            return;
        }
        // With other lanes active, as in a reduction, a write goes to other addresses.
        for written in op.writes() {
            let moves = |address: Register| address.overlaps(written.register);
            writes.retain(|write| !written.is(File::Exec) && !write.address.is_some_and(moves));
        }
    }

    fn merge(writes: &mut Vec<Write>, other: &Vec<Write>) -> bool {
        let (known, stage) =
            (writes.len(), |it: &Write| (it.op, std::mem::discriminant(&it.phase)));
        for write in other {
            if writes.len() < 2 * MOST_WRITES && !writes.iter().any(|it| stage(it) == stage(write))
            {
                writes.push(*write);
            }
        }
        writes.len() > known
    }
}

pub fn check(checker: &Checker, violations: &mut Vec<Violation>) {
    if !checker.traits.has(Traits::SIGNALS_BARRIER) {
        return;
    }
    // By the first read, so that the writes of one tile give one finding.
    let mut refills = std::collections::BTreeMap::new();
    checker.graph.solve(&Tracker(checker.program), |writes, id| {
        for write in writes.iter().filter(|write| write.op == id) {
            if let Phase::Read(read) = write.phase {
                refills.entry(read).or_insert(id);
            }
        }
    });
    violations.extend(refills.into_iter().map(|(read, write)| {
        let message = "this refills a tile of LDS that other waves may still be reading".into();
        let help =
            "put a barrier between the reads and this write, or alternate between two buffers";
        Violation::new(LdsRefill::RULE, Subject::Op(write), message, help)
            .with_note(Subject::Op(read), "LDS is read here, after the only barrier of the loop")
    }));
}
