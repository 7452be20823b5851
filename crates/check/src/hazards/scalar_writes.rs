//! On gfx11 and gfx12, an SGPR that the VALU once read can keep its old value for a while after it
//! is written. The earlier read may lie any distance back, so these rules follow paths forwards.

use std::borrow::Cow;
use std::collections::BTreeMap;

use gfxas_analysis::{Analysis, Edge, Op, OpId, Operand, Program};
use gfxas_isa::{File, Register, Traits as T};
use gfxas_target::WaveSize;

use super::hazard::drain;
use super::pair::drains;
use crate::Checker;
use crate::alu_wait::AluCounter::{self, SaSdst, VaSdst, VaVcc};
use crate::gpu::{GFX110, GFX117, GFX120};
use crate::rule::declare_rules;
use crate::violation::{Subject, Violation};

declare_rules! {
    /// Through an erratum of gfx11, an SGPR that a wave64 VALU instruction has read as a lane mask
    /// can keep its old value for a while after the SALU writes it. LLVM and Mesa both work around
    /// it. llc guards only the first write after the read, and none after a scalar load to the SGPR.
    ///
    /// ```asm gfx1100/64
    /// v_cndmask_b32 v0, v1, v2, s[0:1]
    /// s_mov_b64 s[0:1], 0
    /// v_mov_b32 v3, s0
    /// ```
    MaskOverwrite("mask-overwrite", Error, GFX110.to(GFX117), "a read of an SALU result in an SGPR that a wave64 VALU instruction used as a lane mask");

    /// llc also waits where it is the VALU that overwrites a lane mask. AMD's manuals do not list
    /// this case.
    ///
    /// ```asm gfx1100/64
    /// v_cndmask_b32 v0, v1, v2, s[0:1]
    /// v_readfirstlane_b32 s0, v1
    /// v_mov_b32 v3, s0
    /// ```
    MaskOverwriteByValu("mask-overwrite-by-valu", Warning, GFX110.to(GFX117), "a read of a VALU result in an SGPR that a wave64 VALU instruction used as a lane mask")
        .cautious();

    /// Through an erratum of gfx12.0, a pair of SGPRs that the VALU has once read can keep its old
    /// value for a while after it is written. LLVM and Mesa both work around it.
    ///
    /// ```asm gfx1201
    /// v_mov_b32 v0, s0
    /// s_mov_b32 s0, 0
    /// v_mov_b32 v2, s0
    /// ```
    ValuReadSgprOverwrite("valu-read-sgpr-overwrite", Error, GFX120, "a read of a new value in an SGPR pair that the VALU read before");
}

/// A bit for each SGPR and for the halves of `vcc`.
type Sgprs = u128;

const FIRST_VCC_BIT: u16 = 106;
const VCC: Sgprs = 0b11 << FIRST_VCC_BIT;
const EVEN: Sgprs = Sgprs::MAX / 3;

fn bits(register: Register) -> Sgprs {
    let first = match register.file {
        File::Sgpr => register.index,
        File::Vcc => FIRST_VCC_BIT + register.index,
        _ => return 0,
    };
    ((1 << register.count) - 1) << first
}

fn all_bits<'a>(operands: impl Iterator<Item = &'a Operand>) -> Sgprs {
    operands.fold(0, |all, operand| all | bits(operand.register))
}

fn whole_pairs(sgprs: Sgprs) -> Sgprs {
    ((sgprs | sgprs >> 1) & EVEN) * 3
}

/// A write that may not have arrived.
#[derive(Debug, Clone, Copy)]
struct Write {
    sgprs: Sgprs,
    /// The counter that tells when it has.
    counter: AluCounter,
    op: OpId,
}

impl Write {
    fn is_by_valu(&self) -> bool {
        self.counter != SaSdst
    }
}

#[derive(Debug, Clone, Default)]
struct State {
    read_by_valu: Sgprs,
    writes: Vec<Write>,
}

impl State {
    /// Adds what is new of a write, and tells whether there was any.
    fn add(&mut self, write: Write) -> bool {
        let alike = self.writes.iter().filter(|known| known.counter == write.counter);
        let sgprs = alike.fold(write.sgprs, |new, known| new & !known.sgprs);
        if sgprs != 0 {
            self.writes.push(Write { sgprs, ..write });
        }
        sgprs != 0
    }

    fn finish(&mut self, counter: AluCounter) {
        self.writes.retain(|write| write.counter != counter);
    }

    /// Takes in an instruction's reads, and gives a write that one of them comes too soon after.
    fn read(&mut self, op: &Op) -> Option<Write> {
        let read = all_bits(op.reads());
        // The SALU waits for the VALU's writes unasked.
        for (sgprs, counter) in [(VCC, VaVcc), (!VCC, VaSdst)] {
            if op.is(T::SALU) && read & sgprs != 0 {
                self.finish(counter);
            }
        }
        let mut too_recent = None;
        while let Some(&write) = self.writes.iter().find(|write| write.sgprs & read != 0) {
            too_recent = too_recent.filter(|it: &Write| !it.is_by_valu()).or(Some(write));
            self.finish(write.counter);
        }
        too_recent
    }

    fn write(&mut self, op: &Op, id: OpId, written: Sgprs) {
        self.writes.retain_mut(|write| {
            write.sgprs &= !written;
            write.sgprs != 0
        });
        let sgprs = written & self.read_by_valu;
        if op.is(T::SALU) {
            self.add(Write { sgprs, counter: SaSdst, op: id });
        } else {
            self.add(Write { sgprs: sgprs & VCC, counter: VaVcc, op: id });
            self.add(Write { sgprs: sgprs & !VCC, counter: VaSdst, op: id });
        }
    }
}

struct Tracker<'a> {
    program: &'a Program,
    /// Whether only reads as a lane mask count, and each only until the next write.
    masks_only: bool,
}

impl Tracker<'_> {
    fn compute(&self, state: &mut State, id: OpId, op: &Op) {
        if !state.writes.is_empty() {
            state.read(op);
        }
        let written = all_bits(op.writes());
        if !self.masks_only && op.is(T::VALU) {
            state.read_by_valu |= whole_pairs(all_bits(op.reads()));
        }
        // llc puts no wait between a call and a read of its return address.
        if written != 0 && !op.is(T::CALL | T::INDIRECT_CALL) {
            state.write(op, id, written);
        }
        if self.masks_only {
            state.read_by_valu &= !written;
            if op.is(T::VALU) && op.wave == WaveSize::Wave64 {
                state.read_by_valu |= all_bits(op.reads().filter(|it| op.is_lane_mask(it)));
            }
        }
    }
}

impl Analysis for Tracker<'_> {
    type Facts = State;

    fn step(&self, state: &mut State, id: OpId) {
        let op = self.program.op(id);
        if op.is(T::WAITS_ALU | T::WAITS_IDLE) {
            state.writes.retain(|write| !drains(&op, write.counter));
        } else if op.is(T::SMEM | T::BUFFER | T::IMAGE) {
            state.writes.clear();
            if self.masks_only {
                state.read_by_valu &= !all_bits(op.writes());
            }
        } else if op.is(T::SALU | T::VALU) {
            self.compute(state, id, &op);
        }
    }

    fn merge(state: &mut State, other: &State) -> bool {
        let is_news = other.read_by_valu & !state.read_by_valu != 0;
        state.read_by_valu |= other.read_by_valu;
        other.writes.iter().fold(is_news, |is_news, &write| state.add(write) | is_news)
    }

    fn follow<'f>(&self, state: &'f State, edge: &Edge) -> Option<Cow<'f, State>> {
        (!edge.is_shared).then_some(Cow::Borrowed(state))
    }
}

pub fn check(checker: &Checker, violations: &mut Vec<Violation>) {
    if !RULES.iter().any(|rule| checker.runs(rule)) {
        return;
    }
    let masks_only = MaskOverwrite::RULE.holds_on(checker.gpu);
    if masks_only && !checker.program.has_wave64() {
        return;
    }
    let mut early = BTreeMap::new();
    checker.graph.solve(&Tracker { program: checker.program, masks_only }, |state, id| {
        let op = checker.program.op(id);
        if !state.writes.is_empty() && op.is(T::SALU | T::VALU) {
            early.extend(state.clone().read(&op).map(|write| (id, write)));
        }
    });
    for (id, write) in early {
        let rule = match masks_only {
            true if write.is_by_valu() => MaskOverwriteByValu::RULE,
            true => MaskOverwrite::RULE,
            false => ValuReadSgprOverwrite::RULE,
        };
        let message = format!("{} needs a wait", rule.summary);
        let violation = Violation::new(rule, Subject::Op(id), message, drain(&[write.counter]))
            .with_note(Subject::Op(write.op), "the new value is written here");
        violations.push(violation);
    }
}
