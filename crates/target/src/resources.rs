//! Register files and local memory, and how many waves fit in them.

use crate::{Target, WaveSize};

/// The special registers that a kernel keeps at the top of its scalar registers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ReservedSgprs {
    /// `vcc`.
    pub vcc: bool,
    /// `flat_scratch`.
    pub flat_scratch: bool,
    /// `xnack_mask`.
    pub xnack_mask: bool,
}

/// The vector registers of one SIMD.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct VgprFile {
    /// The registers that all waves share.
    pub total: u32,
    /// A wave gets a multiple of this many.
    pub granule: u32,
    /// The most waves on the SIMD.
    pub max_waves: u32,
}

impl VgprFile {
    /// The waves that fit if each has this many registers.
    pub fn waves(&self, vgprs: u32) -> u32 {
        if vgprs < self.granule {
            return self.max_waves;
        }
        let allocated = vgprs.checked_next_multiple_of(self.granule).unwrap_or(u32::MAX);
        self.total.checked_div(allocated).unwrap_or(self.max_waves).max(1).min(self.max_waves)
    }
}

/// The waves that fit on a SIMD by scalar registers; `None` where these set no limit.
pub fn waves_by_sgprs(major: u8, sgprs: u32) -> Option<u32> {
    // The most registers that leave room for ten waves, for nine, and so on.
    let steps: &[u32] = match major {
        10.. => return None,
        8 | 9 => &[80, 88, 100],
        _ => &[48, 56, 64, 72, 80],
    };
    Some(10 - steps.partition_point(|&most| most < sgprs) as u32)
}

impl Target {
    /// The scalar registers that a kernel takes besides those it names.
    pub fn extra_sgprs(&self, reserved: ReservedSgprs) -> u32 {
        match self.processor.version.major {
            ..8 if reserved.flat_scratch => 4,
            8 | 9 if reserved.flat_scratch || self.processor.has_architected_flat_scratch() => 6,
            8 | 9 if reserved.xnack_mask => 4,
            _ if reserved.vcc => 2,
            _ => 0,
        }
    }

    /// The scalar registers that a kernel can name.
    pub fn addressable_sgprs(&self) -> u32 {
        match self.processor.version.major {
            _ if self.processor.has_sgpr_init_bug => 96,
            ..8 => 104,
            8 | 9 => 102,
            _ => 106,
        }
    }

    /// The vector registers that a kernel can have, with accumulation registers in a shared file.
    pub fn addressable_vgprs(&self) -> u32 {
        if self.processor.is_gfx125x() {
            self.by_wave(512)
        } else if self.processor.has_unified_vgprs() {
            512
        } else {
            256
        }
    }

    /// The vector registers that a kernel takes, given its two kinds.
    pub fn total_vgprs(&self, vgprs: u64, agprs: u64) -> u64 {
        if self.processor.has_unified_vgprs() && agprs != 0 {
            (vgprs.wrapping_add(3) & !3).wrapping_add(agprs)
        } else {
            vgprs.max(agprs)
        }
    }

    /// The unit in which a kernel descriptor counts vector registers.
    pub fn vgpr_encoding_granule(&self) -> u32 {
        let wide = self.processor.has_unified_vgprs() || self.processor.is_gfx125x();
        self.by_wave(if wide { 8 } else { 4 })
    }

    /// The vector registers of one SIMD, in this wave size.
    pub fn vgpr_file(&self) -> VgprFile {
        let version = self.processor.version;
        let (total, granule, max_waves) = match (version.major, version.minor) {
            _ if self.processor.has_unified_vgprs() => (512, 8, 8),
            _ if self.processor.has_large_vgpr_file => (768, 12, 16),
            (..10, _) => (256, 4, 10),
            (10, 1) => (512, 4, 20),
            _ => (512, 8, 16),
        };
        VgprFile { total: self.by_wave(total), granule: self.by_wave(granule), max_waves }
    }

    /// The most scalar registers that the hardware fills when a wave starts.
    pub fn max_user_sgprs(&self) -> u32 {
        if self.processor.is_gfx125x() { 32 } else { 16 }
    }

    /// The bytes of local memory that one workgroup can address.
    pub fn addressable_lds(&self) -> u32 {
        let kibibytes = match (self.processor.version.major, self.processor.version.minor) {
            (6, _) => 32,
            (9, 5) => 160,
            (12, 5) => 320,
            _ => 64,
        };
        kibibytes * 1024
    }

    /// A count for wave64, or twice that for wave32, whose registers are half as wide.
    fn by_wave(&self, count: u32) -> u32 {
        if self.wave == WaveSize::Wave32 { 2 * count } else { count }
    }
}

#[cfg(test)]
mod tests {
    use super::waves_by_sgprs;
    use crate::Target;

    #[test]
    fn registers_limit_waves() {
        let waves = |id, vgprs| Target::parse(id).unwrap().vgpr_file().waves(vgprs);
        assert_eq!([waves("gfx900", 65), waves("gfx942", 65), waves("gfx1100", 97)], [3, 7, 12]);
        assert_eq!([80, 81, 101].map(|sgprs| waves_by_sgprs(9, sgprs)), [10, 9, 7].map(Some));
    }
}
