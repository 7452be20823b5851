//! Which wait counters an instruction counts in, for an editor to show.

use gfxas_analysis::{Op, VMEM};
use gfxas_isa::{Instruction, Traits};
use gfxas_target::Target;

use crate::gpu::Gpu;
use crate::waits::{Counter, queues};

/// The names of the counters that an instruction raises until it ends, such as `vmcnt`.
pub fn wait_counters(target: &Target, instruction: &Instruction) -> Vec<&'static str> {
    let gpu = Gpu::new(target);
    let op = Op { instruction, traits: instruction.traits(), operands: &[], wave: target.wave };
    let mut counters = queues(gpu, &op).map(|queue| Some(queue?.counter(gpu)));
    // The rules give no queue to a store whose counter guards no register.
    if counters[0].is_none() && op.is(VMEM) && op.is(Traits::STORE | Traits::ATOMIC) {
        counters[0] =
            Some(if op.is(Traits::ASYNC_COUNT) { Counter::Async } else { Counter::Store });
    }
    counters.into_iter().flatten().map(|counter| counter.name(gpu)).collect()
}
