//! What each memory instruction counts in, and which of its registers it holds meanwhile.

use gfxas_analysis::{FLAT_LIKE, Op, Operand, Role, VMEM};
use gfxas_isa::{Field, Traits};
use gfxas_target::Setting;

use super::Counter;
use crate::gpu::{GFX6, GFX125, Gpu};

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
    /// From gfx11, a store to scratch memory, which needs the wave's VGPRs to stay allocated.
    ScratchStore,
    AsyncLoad,
    Tensor,
    PixelExport,
    PositionExport,
    ParameterExport,
    GdsData,
    /// The data of a store, on gfx6.
    StoreData,
    /// Operands that gfx1250 reads again if an address must be translated anew.
    VectorReplay,
    ScalarReplay,
}

/// The queues that one instruction joins.
pub type Queues = [Option<Queue>; 3];

impl Queue {
    pub fn counter(self, gpu: Gpu) -> Counter {
        match self {
            Self::Memory => Counter::Load,
            Self::Sample => Counter::Sample,
            Self::Bvh => Counter::Bvh,
            Self::Scalar if gpu.generation >= 12 => Counter::Scalar,
            Self::Lds | Self::Gds | Self::FlatLds | Self::Scalar => Counter::Lds,
            Self::ScratchStore => Counter::Store,
            Self::AsyncLoad => Counter::Async,
            Self::Tensor => Counter::Tensor,
            Self::VectorReplay | Self::ScalarReplay => Counter::Translation,
            Self::Parameter | Self::GdsData | Self::StoreData => Counter::Export,
            Self::PixelExport | Self::PositionExport | Self::ParameterExport => Counter::Export,
        }
    }

    pub fn is_ordered(self) -> bool {
        !matches!(self, Self::Scalar | Self::FlatLds | Self::ScalarReplay | Self::ScratchStore)
    }

    /// Whether its operations have yet to read their registers, not to write them.
    pub fn holds_sources(self) -> bool {
        self >= Self::PixelExport
    }

    pub fn is_replay(self) -> bool {
        self >= Self::VectorReplay
    }

    /// Whether an operand is in use until its instruction leaves the queue.
    pub fn holds(self, operand: &Operand) -> bool {
        match self {
            Self::StoreData => operand.is_read && operand.role == Role::Data,
            _ if self.is_replay() => operand.is_read,
            _ if self.holds_sources() => operand.is_read && operand.is_vector(),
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

pub fn queues(gpu: Gpu, op: &Op) -> Queues {
    let replay = |queue| (gpu.is(GFX125) && gpu.xnack != Setting::Off).then_some(queue);
    if op.is(Traits::SMEM) {
        [Some(Queue::Scalar), replay(Queue::ScalarReplay), None]
    } else if op.is(Traits::REPLIES) {
        [Some(Queue::Scalar), None, None]
    } else if op.goes_to_gds() {
        [Some(Queue::Gds), Some(Queue::GdsData), None]
    } else if op.is(Traits::ASYNC_COUNT) {
        [(!op.is(Traits::STORE)).then_some(Queue::AsyncLoad), None, None]
    } else if op.is(Traits::DS) {
        [Some(Queue::Lds), None, None]
    } else if op.is(Traits::EXPORT) {
        [Some(export_queue(op)), None, None]
    } else if op.is(Traits::LDS_DIRECT) {
        [Some(Queue::Parameter), None, None]
    } else if op.is(Traits::TENSOR) {
        [Some(Queue::Tensor), None, None]
    } else if op.is(VMEM) {
        let lds = if gpu.generation >= 10 { Queue::Lds } else { Queue::FlatLds };
        let is_flat = op.is(Traits::FLAT) && !op.is(Traits::PREFETCH);
        let sends_data = gpu.is(GFX6) && op.is(Traits::STORE | Traits::ATOMIC);
        let sources = if sends_data { Some(Queue::StoreData) } else { replay(Queue::VectorReplay) };
        [memory_queue(gpu, op), is_flat.then_some(lds), sources]
    } else {
        [None; 3]
    }
}

/// Exports keep their order only among those of one kind.
fn export_queue(op: &Op) -> Queue {
    match op.get(Field::TARGET) {
        12..=16 => Queue::PositionExport,
        32.. => Queue::ParameterExport,
        _ => Queue::PixelExport,
    }
}

/// From gfx10, what returns nothing has a counter of its own, which guards no register.
fn memory_queue(gpu: Gpu, op: &Op) -> Option<Queue> {
    let returns =
        op.is(Traits::LOAD | Traits::RETURNS) || op.is(Traits::INVALIDATES) && op.is(FLAT_LIKE);
    match gpu.generation {
        11.. if op.is(Traits::SCRATCH) && !returns => Some(Queue::ScratchStore),
        10.. if !returns => None,
        12.. if op.is(Traits::BVH) => Some(Queue::Bvh),
        12.. if op.is(Traits::SAMPLER) => Some(Queue::Sample),
        _ => Some(Queue::Memory),
    }
}
