//! A processor with its settings.

use crate::{LlvmVersion, Processor};

/// The number of lanes in a wave.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum WaveSize {
    /// 32 lanes; a lane mask is one SGPR.
    Wave32,
    /// 64 lanes; a lane mask is an SGPR pair.
    Wave64,
}

impl WaveSize {
    /// 32 or 64.
    pub fn lanes(self) -> u32 {
        match self {
            Self::Wave32 => 32,
            Self::Wave64 => 64,
        }
    }
}

/// The state of a target feature such as XNACK.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Setting {
    /// The processor lacks the feature.
    Unsupported,
    /// The code runs with the feature on or off.
    Any,
    /// The code needs the feature off.
    Off,
    /// The code needs the feature on.
    On,
}

impl Setting {
    /// Whether the code must be ready for the feature to be on.
    pub fn may_be_on(self) -> bool {
        matches!(self, Self::Any | Self::On)
    }

    pub(crate) fn fixed(on: bool) -> Self {
        if on { Self::On } else { Self::Off }
    }
}

/// What code is built for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Target {
    /// The processor.
    pub processor: &'static Processor,
    /// The wave size.
    pub wave: WaveSize,
    /// Whether memory accesses may be replayed after a page fault.
    pub xnack: Setting,
    /// Whether memory has error correction.
    pub sramecc: Setting,
    /// Whether 16-bit operands are register halves (`v0.l`); `None` leaves it to the processor.
    pub true16: Option<bool>,
    /// Whether a workgroup stays on one compute unit, and not on a pair (from gfx10).
    pub cu_mode: bool,
    /// Whether a workgroup's waves may be split over compute units (gfx90a to gfx950).
    pub tg_split: bool,
    /// The LLVM release whose instruction rules hold.
    #[doc(hidden)]
    pub llvm: LlvmVersion,
    /// Whether the features of both wave sizes are on, so that instructions for either are taken.
    #[doc(hidden)]
    pub takes_either_wave: bool,
}

impl Target {
    /// A processor with its default settings.
    pub fn new(processor: &'static Processor) -> Self {
        let any_if = |supported| if supported { Setting::Any } else { Setting::Unsupported };
        Self {
            processor,
            wave: if processor.version.major >= 10 { WaveSize::Wave32 } else { WaveSize::Wave64 },
            xnack: any_if(processor.has_xnack),
            sramecc: any_if(processor.has_sramecc),
            true16: None,
            cu_mode: processor.is_gfx125x(),
            tg_split: false,
            llvm: processor.since,
            takes_either_wave: false,
        }
    }

    /// This target under the instruction rules of `llvm`, or of the first later release that
    /// knows the processor.
    #[doc(hidden)]
    #[must_use]
    pub fn with_llvm(self, llvm: LlvmVersion) -> Self {
        Self { llvm: llvm.max(self.processor.since), ..self }
    }

    /// This target, with the settings that it leaves open taken from another of its processor.
    /// `None` if no device can run code for both.
    pub fn narrowed(mut self, other: &Self) -> Option<Self> {
        let both = |a, b| match (a, b) {
            (Setting::Any, fixed) | (fixed, Setting::Any) => Some(fixed),
            _ => (a == b).then_some(a),
        };
        self.xnack = both(self.xnack, other.xnack)?;
        self.sramecc = both(self.sramecc, other.sramecc)?;
        (self.processor == other.processor).then_some(self)
    }
}
