//! Processors, in the groups that share their rules.

use gfxas_analysis::Op;
use gfxas_isa::Traits;
use gfxas_target::{Setting, Target, Version};

/// A set of processor families.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Families(u32);

pub const GFX6: Families = Families(1 << 0);
pub const GFX7: Families = Families(1 << 1);
pub const GFX8: Families = Families(1 << 2);
/// gfx9 without matrix instructions.
pub const GFX900: Families = Families(1 << 3);
pub const GFX908: Families = Families(1 << 4);
pub const GFX90A: Families = Families(1 << 5);
pub const GFX942: Families = Families(1 << 6);
pub const GFX950: Families = Families(1 << 7);
pub const GFX101: Families = Families(1 << 8);
pub const GFX103: Families = Families(1 << 9);
pub const GFX110: Families = Families(1 << 10);
pub const GFX115: Families = Families(1 << 11);
pub const GFX117: Families = Families(1 << 12);
pub const GFX120: Families = Families(1 << 13);
pub const GFX1250: Families = Families(1 << 14);
pub const GFX1251: Families = Families(1 << 15);
/// A processor that has not been given a family. Only the rules for all processors hold on it.
pub const UNSTUDIED: Families = Families(1 << 16);

pub const GFX125: Families = GFX1250.and(GFX1251);

impl Families {
    pub const ALL: Self = GFX6.to(UNSTUDIED);

    /// This family, those of `last` and those declared between them.
    pub const fn to(self, last: Self) -> Self {
        Self((2 << last.0.ilog2()) - self.0)
    }

    fn of(version: Version, is_generic: bool) -> Self {
        match (version.major, version.minor, version.stepping) {
            (6, 0, _) => GFX6,
            (7, 0, _) => GFX7,
            (8, 0 | 1, _) => GFX8,
            (9, 0, 8) => GFX908,
            (9, 0, 10) => GFX90A,
            (9, 0, _) => GFX900,
            (9, 4, 0..=2) => GFX942,
            (9, 5, 0) => GFX950,
            (10, 1, 0..=3) => GFX101,
            (10, 3, 0..=6) => GFX103,
            (11, 0, 0..=3) => GFX110,
            (11, 5, 0..=4) => GFX115,
            (11, 7, 0..=2) => GFX117,
            (12, 0, 0 | 1) => GFX120,
            // Generic code must leave room for the slower matrix products of gfx1251.
            (12, 5, 0) if !is_generic => GFX1250,
            (12, 5, 0 | 1) => GFX1251,
            _ => UNSTUDIED,
        }
    }

    pub const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// What the rules ask of a target.
#[derive(Debug, Clone, Copy)]
pub struct Gpu {
    family: Families,
    pub generation: u8,
    pub xnack: Setting,
}

impl Gpu {
    pub fn new(target: &Target) -> Self {
        let Target { processor, xnack, .. } = *target;
        let family = Families::of(processor.version, processor.is_generic());
        Self { family, generation: processor.version.major, xnack }
    }

    pub fn is(self, families: Families) -> bool {
        self.family.0 & families.0 != 0
    }

    /// The most wait states that one `s_nop` gives. Higher bits of its operand are ignored.
    pub fn longest_nop(self) -> u8 {
        if self.generation <= 7 { 8 } else { 16 }
    }

    /// The wait states that an instruction gives.
    pub fn wait_states(self, op: &Op) -> u8 {
        1 + if op.is(Traits::NOP) { op.immediate() as u8 % self.longest_nop() } else { 0 }
    }
}

#[cfg(test)]
mod tests {
    use gfxas_target::Processor;

    use super::*;

    #[test]
    fn every_processor_has_been_given_a_family() {
        for processor in Processor::all() {
            assert_ne!(Gpu::new(&Target::new(processor)).family, UNSTUDIED, "{}", processor.name);
        }
    }

    #[test]
    fn a_new_processor_gets_no_rules_of_another() {
        let mut version = Processor::named("gfx1251").unwrap().version;
        version.stepping += 1;
        assert_eq!(Families::of(version, false), UNSTUDIED);
    }
}
