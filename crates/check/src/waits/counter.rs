//! The counters of operations in flight, and the instructions that wait for them.

use gfxas_isa::{Field, Traits};

use crate::gpu::Gpu;
use gfxas_analysis::Op;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Counter {
    /// `vmcnt` before gfx12.
    Load,
    Sample,
    Bvh,
    Store,
    Export,
    /// `lgkmcnt` before gfx12.
    Lds,
    Scalar,
    Translation,
    Async,
    Tensor,
}

const WAITS: [(Traits, Counter); 10] = [
    (Traits::WAITS_LOADS, Counter::Load),
    (Traits::WAITS_SAMPLES, Counter::Sample),
    (Traits::WAITS_BVH, Counter::Bvh),
    (Traits::WAITS_STORES, Counter::Store),
    (Traits::WAITS_EXPORTS, Counter::Export),
    (Traits::WAITS_LDS, Counter::Lds),
    (Traits::WAITS_SCALAR, Counter::Scalar),
    (Traits::WAITS_TRANSLATION, Counter::Translation),
    (Traits::WAITS_ASYNC, Counter::Async),
    (Traits::WAITS_TENSOR, Counter::Tensor),
];

/// The counters that `s_waitcnt` has a field for.
const PACKED: [(Field, Counter); 3] = [
    (Field::VMCNT, Counter::Load),
    (Field::EXPCNT, Counter::Export),
    (Field::LGKMCNT, Counter::Lds),
];

/// Every instruction whose job is to wait for counters.
pub const ANY_WAIT: Traits = {
    let (mut all, mut index) = (Traits::WAITS_PACKED.with(Traits::WAITS_IDLE), 0);
    while index < WAITS.len() {
        all = all.with(WAITS[index].0);
        index += 1;
    }
    all
};

impl Counter {
    pub fn name(self, gpu: Gpu) -> &'static str {
        match (self, gpu.generation >= 12) {
            (Self::Load, false) => "vmcnt",
            (Self::Load, true) => "loadcnt",
            (Self::Sample, _) => "samplecnt",
            (Self::Bvh, _) => "bvhcnt",
            (Self::Store, false) => "vscnt",
            (Self::Store, true) => "storecnt",
            (Self::Export, _) => "expcnt",
            (Self::Lds, false) => "lgkmcnt",
            (Self::Lds, true) => "dscnt",
            (Self::Scalar, _) => "kmcnt",
            (Self::Translation, _) => "xcnt",
            (Self::Async, _) => "asynccnt",
            (Self::Tensor, _) => "tensorcnt",
        }
    }

    /// The highest count, which in a wait stands for not waiting.
    pub fn limit(self, gpu: Gpu) -> u8 {
        match (self, gpu.generation) {
            (Self::Export | Self::Bvh, _) => 7,
            (Self::Load, ..=8) | (Self::Lds, ..=9) => 15,
            (Self::Scalar, _) => 31,
            _ => 63,
        }
    }
}

/// Calls `wait` with each counter that an instruction waits for, and the count that it allows.
pub fn each_wait(gpu: Gpu, op: &Op, mut wait: impl FnMut(Counter, u8)) {
    // gfx12 keeps `s_waitcnt`, as a wait for everything.
    if op.is(Traits::WAITS_IDLE) || op.is(Traits::WAITS_PACKED) && gpu.generation >= 12 {
        WAITS.iter().for_each(|&(_, counter)| wait(counter, 0));
    } else if op.is(Traits::WAITS_PACKED) {
        PACKED.iter().for_each(|&(field, counter)| wait(counter, op.get(field) as u8));
    } else {
        let named = || WAITS.iter().filter(|(traits, _)| op.is(*traits));
        // Of two counters, the first has the high byte.
        let counts = op.immediate().to_be_bytes();
        for (&(_, counter), &count) in named().zip(&counts[2 - named().count()..]) {
            wait(counter, count & counter.limit(gpu));
        }
    }
}

/// The count that a wait allows for each counter that it waits for.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct WaitCounts([Option<u8>; WAITS.len()]);

impl WaitCounts {
    /// What an instruction waits for, if that is all that it does.
    pub fn of(gpu: Gpu, op: &Op) -> Option<Self> {
        let mut counts = op.is(ANY_WAIT).then(Self::default)?;
        each_wait(gpu, op, |counter, count| {
            if count < counter.limit(gpu) {
                counts.lower(counter, count);
            }
        });
        Some(counts)
    }

    /// A wait until an operation has ended that this many others surely end after.
    pub fn until(gpu: Gpu, counter: Counter, followers: u8) -> Self {
        let mut counts = Self::default();
        counts.lower(counter, followers.min(counter.limit(gpu) - 1));
        counts
    }

    pub fn lower(&mut self, counter: Counter, count: u8) {
        let known = &mut self.0[counter as usize];
        *known = Some(known.map_or(count, |known| known.min(count)));
    }

    pub fn iter(&self) -> impl Iterator<Item = (Counter, u8)> + use<> {
        WAITS.iter().zip(self.0).filter_map(|(row, count)| Some((row.1, count?)))
    }

    /// A wait for all that either waits for.
    pub fn and(&self, other: &Self) -> Self {
        let mut both = self.clone();
        other.iter().for_each(|(counter, count)| both.lower(counter, count));
        both
    }

    /// The fewest instructions that wait for these counts.
    pub fn instructions(&self, gpu: Gpu) -> Vec<String> {
        let mut rest = self.clone();
        let mut lines = Vec::new();
        if gpu.generation < 12 {
            let stores = rest.0[Counter::Store as usize].take();
            let counts =
                rest.iter().map(|(counter, count)| format!(" {}({count})", counter.name(gpu)));
            lines.extend(
                counts.reduce(|all, next| all + &next).map(|all| format!("s_waitcnt{all}")),
            );
            lines.extend(stores.map(|count| format!("s_waitcnt_vscnt null, {count}")));
            return lines;
        }
        for first in [Counter::Load, Counter::Store] {
            if let Ok([first_count @ Some(_), lds @ Some(_)]) =
                rest.0.get_disjoint_mut([first as usize, Counter::Lds as usize])
            {
                let counts =
                    u16::from_be_bytes([first_count, lds].map(|it| it.take().unwrap_or(0)));
                lines.push(format!("s_wait_{}_dscnt {counts:#x}", first.name(gpu)));
            }
        }
        lines.extend(
            rest.iter().map(|(counter, count)| format!("s_wait_{} {count}", counter.name(gpu))),
        );
        lines
    }
}
