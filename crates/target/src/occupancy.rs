//! How many waves of a kernel one SIMD holds at a time.

use std::ops::RangeInclusive;

use crate::Target;

/// The scalar registers that HSA's trap handler takes in every wave.
const TRAP_HANDLER_SGPRS: u32 = 16;

/// What keeps a SIMD from holding more waves.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum OccupancyLimit {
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

impl OccupancyLimit {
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

/// The most waves of a kernel on one SIMD, as in clang 23's `; Occupancy` comment.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Occupancy {
    /// The waves. It is 0 where a workgroup asks for more LDS than it can have.
    pub waves: u32,
    /// The SIMD's wave slots.
    pub max_waves: u32,
    /// The resource that allows the fewest.
    pub limit: OccupancyLimit,
}

/// What a kernel takes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Demand {
    /// Vector registers, with accumulation registers where both are in one file.
    pub vgprs: u32,
    /// Scalar registers, with reserved ones.
    pub sgprs: u32,
    /// Local memory for each workgroup.
    pub lds_bytes: u32,
    /// The work-items that a workgroup may have.
    pub workgroup_size: RangeInclusive<u32>,
    /// Whether the runtime installs a trap handler, as HSA does.
    pub has_trap_handler: bool,
}

/// The scalar registers of one SIMD, before gfx10.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SgprFile {
    /// The registers that all waves share.
    pub total: u32,
    /// A wave gets a multiple of this many.
    pub granule: u32,
    /// The registers that each wave holds for the trap handler.
    pub trap_reserve: u32,
}

impl SgprFile {
    /// `None` from gfx10 on, where every wave has scalar registers of its own.
    pub fn of(target: &Target, has_trap_handler: bool) -> Option<Self> {
        let (total, granule) = match target.processor.version.major {
            ..8 => (512, 8),
            8 | 9 => (800, 16),
            _ => return None,
        };
        let trap_reserve = if has_trap_handler { TRAP_HANDLER_SGPRS } else { 0 };
        Some(Self { total, granule, trap_reserve })
    }

    /// The waves that fit if each has this many registers, however many wave slots there are.
    pub fn waves(&self, sgprs: u32) -> u32 {
        let allocated = sgprs.checked_next_multiple_of(self.granule).unwrap_or(u32::MAX);
        (self.total / allocated.saturating_add(self.trap_reserve).max(1)).max(1)
    }
}

/// The SIMDs that share a workgroup: a compute unit, or a pair of them in WGP mode.
struct SimdGroup {
    simds: u32,
    slots: u32,
    barriers: u32,
    lds_bytes: u32,
}

impl SimdGroup {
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

impl Demand {
    /// Whether the registers and wave slots of one compute unit, or of one pair in WGP mode, hold
    /// the largest workgroup. A launch of one that does not fit fails.
    pub fn workgroup_fits(&self, target: &Target) -> bool {
        let per_simd = self.waves_by_vgprs(target).min(self.waves_by_sgprs(target));
        *self.workgroup_waves(target).end() <= per_simd * SimdGroup::of(target).simds
    }

    /// The largest demand that gives more waves, if fewer registers or less LDS can give more.
    pub fn for_more_waves(&self, target: &Target) -> Option<Self> {
        let wanted = Occupancy::of(target, self).waves + 1;
        let most = |now: u32, set: fn(&mut Self, u32), waves: fn(&Self, &Target) -> u32| {
            let mut trial = self.clone();
            largest_up_to(now, |amount| {
                set(&mut trial, amount);
                waves(&trial, target) >= wanted
            })
        };
        Some(Self {
            vgprs: most(self.vgprs, |it, count| it.vgprs = count, Self::waves_by_vgprs)?,
            sgprs: most(self.sgprs, |it, count| it.sgprs = count, Self::waves_by_sgprs)?,
            lds_bytes: most(self.lds_bytes, |it, size| it.lds_bytes = size, Self::waves_by_lds)?,
            ..self.clone()
        })
    }

    fn workgroup_waves(&self, target: &Target) -> RangeInclusive<u32> {
        let waves_for = |size: &u32| size.div_ceil(target.wave.lanes()).max(1);
        waves_for(self.workgroup_size.start())..=waves_for(self.workgroup_size.end())
    }

    fn waves_by_vgprs(&self, target: &Target) -> u32 {
        target.vgpr_file().waves(self.vgprs)
    }

    fn waves_by_sgprs(&self, target: &Target) -> u32 {
        SgprFile::of(target, self.has_trap_handler).map_or(u32::MAX, |file| file.waves(self.sgprs))
    }

    fn waves_by_lds(&self, target: &Target) -> u32 {
        if self.lds_bytes > target.addressable_lds() {
            return 0;
        }
        let allocated = self.lds_bytes.next_multiple_of(lds_granule(target));
        SimdGroup::of(target).waves(&self.workgroup_waves(target), allocated)
    }
}

/// A workgroup gets a multiple of this many bytes of LDS.
fn lds_granule(target: &Target) -> u32 {
    match (target.processor.version.major, target.processor.version.minor) {
        (6, _) => 256,
        (9, 5) => 1280,
        (12, 5) => 2048,
        _ => 512,
    }
}

/// The largest number up to `most` that is small enough, by bisection.
fn largest_up_to(most: u32, mut is_small_enough: impl FnMut(u32) -> bool) -> Option<u32> {
    is_small_enough(0).then_some(())?;
    let with_bit = |found: u32, bit: u32| {
        let trial = found | 1 << bit;
        if trial <= most && is_small_enough(trial) { trial } else { found }
    };
    Some((0..u32::BITS).rev().fold(0, with_bit))
}

impl Occupancy {
    /// The occupancy of a kernel, in the target's wave size and workgroup mode.
    #[doc(hidden)]
    pub fn of(target: &Target, demand: &Demand) -> Self {
        use OccupancyLimit::{Hardware, Lds, Sgprs, Vgprs, WorkgroupSize};
        let max_waves = target.vgpr_file().max_waves;
        let without_lds = Demand { lds_bytes: 0, ..demand.clone() }.waves_by_lds(target);
        let with_lds = demand.waves_by_lds(target);
        // The first bound wins a tie. Compilers claim all the registers that LDS leaves them.
        let bounds = [
            (max_waves, Hardware),
            (if with_lds < without_lds { with_lds } else { max_waves }, Lds),
            (demand.waves_by_vgprs(target), Vgprs),
            (demand.waves_by_sgprs(target), Sgprs),
            (with_lds, WorkgroupSize),
        ];
        let (waves, limit) = bounds.into_iter().min_by_key(|bound| bound.0).unwrap_or(bounds[0]);
        Self { waves, max_waves, limit }
    }
}

#[cfg(test)]
mod tests {
    use super::Demand;
    use crate::Target;

    fn demand(vgprs: u32, lds_bytes: u32, size: u32) -> Demand {
        Demand { vgprs, sgprs: 20, lds_bytes, workgroup_size: size..=size, has_trap_handler: true }
    }

    #[test]
    fn a_large_workgroup_fits_only_with_few_registers() {
        let target = Target::parse("gfx942").unwrap();
        assert!(demand(128, 0, 1024).workgroup_fits(&target));
        assert!(!demand(129, 0, 1024).workgroup_fits(&target));
    }

    #[test]
    fn another_wave_needs_less_of_each_resource_that_is_in_the_way() {
        let target = Target::parse("gfx942").unwrap();
        let next = |from: Demand| from.for_more_waves(&target);
        assert_eq!(next(demand(200, 1000, 256)), Some(demand(168, 1000, 256)));
        assert_eq!(next(demand(200, 32768, 256)), Some(demand(168, 21504, 256)));
        assert_eq!(next(demand(8, 0, 256)), None);
    }
}
