//! The counters of operations in flight: what raises each, and which instructions wait for it.

use gfxas_isa::Traits;

use crate::gpu::{GFX6, GFX125, Gpu};
use gfxas_analysis::{FLAT_LIKE, Op, Operand, Role, VMEM};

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
}

const WAITS: [(Traits, Counter); 8] = [
    (Traits::WAITS_LOADS, Counter::Load),
    (Traits::WAITS_SAMPLES, Counter::Sample),
    (Traits::WAITS_BVH, Counter::Bvh),
    (Traits::WAITS_STORES, Counter::Store),
    (Traits::WAITS_EXPORTS, Counter::Export),
    (Traits::WAITS_LDS, Counter::Lds),
    (Traits::WAITS_SCALAR, Counter::Scalar),
    (Traits::WAITS_TRANSLATION, Counter::Translation),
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
        for counter in [Counter::Load, Counter::Export, Counter::Lds] {
            wait(counter, op.field(counter.name(gpu)) as u8);
        }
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

/// Operations that share a counter and, if the queue is ordered, end in the order of their start.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Queue {
    Memory,
    Sample,
    Bvh,
    Lds,
    Gds,
    /// The LDS side of a flat access, before gfx10.
    FlatLds,
    Scalar,
    Parameter,
    ExportData,
    GdsData,
    /// The data of a store, on gfx6.
    StoreData,
    /// Operands that gfx1250 reads again if an address must be translated anew.
    VectorReplay,
    ScalarReplay,
}

impl Queue {
    pub fn counter(self, gpu: Gpu) -> Counter {
        match self {
            Self::Memory => Counter::Load,
            Self::Sample => Counter::Sample,
            Self::Bvh => Counter::Bvh,
            Self::Scalar if gpu.generation >= 12 => Counter::Scalar,
            Self::Lds | Self::Gds | Self::FlatLds | Self::Scalar => Counter::Lds,
            Self::Parameter | Self::ExportData | Self::GdsData | Self::StoreData => Counter::Export,
            Self::VectorReplay | Self::ScalarReplay => Counter::Translation,
        }
    }

    pub fn is_ordered(self) -> bool {
        !matches!(self, Self::Scalar | Self::FlatLds | Self::ScalarReplay)
    }

    /// Whether its operations have yet to read their registers, not to write them.
    pub fn holds_sources(self) -> bool {
        self >= Self::ExportData
    }

    /// Whether an operand is in use until its instruction leaves the queue.
    pub fn holds(self, operand: &Operand) -> bool {
        match self {
            Self::ExportData | Self::GdsData => operand.is_read && operand.is_vector(),
            Self::StoreData => operand.is_read && operand.role == Role::Data,
            Self::VectorReplay | Self::ScalarReplay => operand.is_read,
            _ => operand.is_written,
        }
    }
}

/// Every instruction that may join a queue.
pub const QUEUED: Traits = VMEM
    .with(Traits::SMEM)
    .with(Traits::DS)
    .with(Traits::REPLIES)
    .with(Traits::EXPORT)
    .with(Traits::LDS_DIRECT);

/// The queues that an instruction joins.
pub fn queues(gpu: Gpu, op: &Op, flat_reaches_lds: bool) -> [Option<Queue>; 3] {
    let replay = |queue| gpu.is(GFX125).then_some(queue);
    if op.is(Traits::SMEM) {
        [Some(Queue::Scalar), replay(Queue::ScalarReplay), None]
    } else if op.is(Traits::REPLIES) {
        [Some(Queue::Scalar), None, None]
    } else if op.goes_to_gds() {
        [Some(Queue::Gds), Some(Queue::GdsData), None]
    } else if op.is(Traits::DS) {
        [(!op.is(Traits::ASYNC_COUNT)).then_some(Queue::Lds), None, None]
    } else if op.is(Traits::EXPORT) {
        [Some(Queue::ExportData), None, None]
    } else if op.is(Traits::LDS_DIRECT) {
        [Some(Queue::Parameter), None, None]
    } else if op.is(Traits::TENSOR) {
        [None; 3]
    } else {
        let lds = match gpu.generation {
            _ if !op.is(Traits::FLAT) || op.is(Traits::PREFETCH) => None,
            10.. => Some(Queue::Lds),
            _ => flat_reaches_lds.then_some(Queue::FlatLds),
        };
        let sends_data = gpu.is(GFX6) && op.is(Traits::STORE | Traits::ATOMIC);
        let sources = if sends_data { Some(Queue::StoreData) } else { replay(Queue::VectorReplay) };
        [memory_queue(gpu, op), lds, sources]
    }
}

/// From gfx10, what returns nothing has a counter of its own, which guards no register.
fn memory_queue(gpu: Gpu, op: &Op) -> Option<Queue> {
    let is_counted = match gpu.generation {
        ..=9 => true,
        _ if op.is(Traits::ASYNC_COUNT) => false,
        _ => {
            op.is(Traits::LOAD | Traits::RETURNS) || op.is(Traits::INVALIDATES) && op.is(FLAT_LIKE)
        }
    };
    is_counted.then_some(match gpu.generation {
        12.. if op.is(Traits::BVH) => Queue::Bvh,
        12.. if op.is(Traits::SAMPLER) => Queue::Sample,
        _ => Queue::Memory,
    })
}
