//! How many waves of a kernel one SIMD holds at a time.

use std::ops::RangeInclusive;

use gfxas_target::{Target, waves_by_sgprs};

/// What keeps a SIMD from holding more waves.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// Nothing: every wave slot is filled.
    Hardware,
    /// Vector registers.
    Vgprs,
    /// Scalar registers.
    Sgprs,
    /// Local memory.
    Lds,
    /// Whole workgroups of this size do not fill the slots.
    WorkgroupSize,
}

impl Limit {
    /// A name such as `vgprs`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Hardware => "hardware",
            Self::Vgprs => "vgprs",
            Self::Sgprs => "sgprs",
            Self::Lds => "lds",
            Self::WorkgroupSize => "workgroup-size",
        }
    }
}

/// The most waves of a kernel on one SIMD, as in clang's `; Occupancy` comment.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Occupancy {
    /// The waves.
    pub waves: u32,
    /// The SIMD's wave slots.
    pub max_waves: u32,
    /// The resource that allows the fewest.
    pub limit: Limit,
}

/// What a kernel takes.
pub(super) struct Demand {
    pub vgprs: u32,
    pub sgprs: u32,
    pub lds_bytes: u32,
    /// The work-items that a workgroup may have.
    pub workgroup_size: RangeInclusive<u32>,
}

/// The SIMDs that share a workgroup: a compute unit, or a pair of them in WGP mode.
struct Unit {
    simds: u32,
    slots: u32,
    barriers: u32,
    lds_bytes: u32,
}

impl Unit {
    fn of(target: &Target) -> Self {
        let has_pairs = target.processor.version.major >= 10 && !target.processor.is_gfx125x();
        let (simds, compute_units) = match (has_pairs, target.cu_mode) {
            (false, _) => (4, 1),
            (true, true) => (2, 1),
            (true, false) => (4, 2),
        };
        Self {
            simds,
            slots: simds * target.vgpr_file().max_waves,
            barriers: 16 * compute_units,
            lds_bytes: target.addressable_lds() * compute_units,
        }
    }

    /// The workgroups of this many waves that fit.
    fn groups(&self, waves: u32, lds_bytes: u32) -> u32 {
        // A lone wave needs no barrier.
        let by_barriers = if waves == 1 { self.slots } else { self.barriers };
        (self.slots / waves).min(by_barriers).min(self.lds_bytes / lds_bytes.max(1))
    }

    /// The waves on the fullest SIMD. Like clang, this tries both ends of the range of workgroup
    /// sizes, and lets small workgroups grow into the slots that they leave free.
    fn waves(&self, group_waves: &RangeInclusive<u32>, lds_bytes: u32) -> u32 {
        let (small, large) = (*group_waves.start(), *group_waves.end());
        let (many, few) = (self.groups(small, lds_bytes), self.groups(large, lds_bytes));
        let waves = if few * large >= many * small {
            few * large
        } else {
            many * (self.slots / many).min(large)
        };
        waves.div_ceil(self.simds).max(1)
    }
}

impl Occupancy {
    pub(super) fn of(target: &Target, demand: &Demand) -> Self {
        let (unit, file) = (Unit::of(target), target.vgpr_file());
        let waves_for = |size: &u32| size.div_ceil(target.wave.lanes()).max(1);
        let group_waves =
            waves_for(demand.workgroup_size.start())..=waves_for(demand.workgroup_size.end());
        let by_sgprs = waves_by_sgprs(target.processor.version.major, demand.sgprs);
        let (by_size, with_lds) =
            (unit.waves(&group_waves, 0), unit.waves(&group_waves, demand.lds_bytes));
        let bounds = [
            (file.max_waves, Limit::Hardware),
            (file.waves(demand.vgprs), Limit::Vgprs),
            (by_sgprs.unwrap_or(file.max_waves), Limit::Sgprs),
            (with_lds, if with_lds < by_size { Limit::Lds } else { Limit::WorkgroupSize }),
        ];
        let (waves, limit) = bounds.into_iter().min_by_key(|bound| bound.0).unwrap_or(bounds[0]);
        Self { waves, max_waves: file.max_waves, limit }
    }
}
