//! `HW_REG_WAVE_SCHED_MODE`, by which a wave changes what the hardware waits for.

use gfxas_analysis::Op;
use gfxas_isa::{Field, Traits};

use super::pair::HardwareBits;
use crate::Checker;

const REGISTER: u16 = 26;
/// The bits that turn off checks between the VALU and memory instructions.
pub const EXPERT: u64 = 0b011;
/// The bit that lets WMMAs follow each other, in place of running VALU instructions beside them.
const NO_COEXECUTION: u64 = 0b100;

/// The register's value after an instruction. A value from an SGPR is not known, and counts as 0.
pub fn after(op: &Op, before: u64) -> u64 {
    let bits = HardwareBits::of(op);
    if !op.is(Traits::SETS_STATE) || bits.register != REGISTER {
        return before;
    }
    let written = ((1 << bits.count) - 1) << bits.first;
    before & !written | u64::from(op.get(Field::VALUE)) << bits.first & written
}

/// Whether any instruction sets one of these bits.
pub fn ever_sets(checker: &Checker, bits: u64) -> bool {
    let Checker { program, graph, gpu, traits, .. } = *checker;
    let sets = |id| after(&program.op(id), 0) & bits != 0;
    gpu.generation >= 12 && traits.has(Traits::SETS_STATE) && graph.reached(program).any(sets)
}

pub fn stops_coexecution(checker: &Checker) -> bool {
    ever_sets(checker, NO_COEXECUTION)
}
