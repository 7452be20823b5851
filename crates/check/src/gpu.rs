//! Processors, in the groups that share their rules.

use gfxas_target::{Setting, Target};

/// A set of processor families.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Families(u16);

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
pub const GFX120: Families = Families(1 << 12);
pub const GFX125: Families = Families(1 << 13);

impl Families {
    pub const ALL: Self = GFX6.to(GFX125);

    /// This family, `last` and those declared between them.
    pub const fn to(self, last: Self) -> Self {
        Self(2 * last.0 - self.0)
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
        let version = target.processor.version;
        let family = match (version.major, version.minor, version.stepping) {
            (..=6, ..) => GFX6,
            (7, ..) => GFX7,
            (8, ..) => GFX8,
            (9, 0, 8) => GFX908,
            (9, 0, 10) => GFX90A,
            (9, 0, _) => GFX900,
            (9, 4, _) => GFX942,
            (9, ..) => GFX950,
            (10, 1, _) => GFX101,
            (10, ..) => GFX103,
            (11, 0, _) => GFX110,
            (11, ..) => GFX115,
            (12, 0, _) => GFX120,
            _ => GFX125,
        };
        Self { family, generation: version.major, xnack: target.xnack }
    }

    pub fn is(self, families: Families) -> bool {
        self.family.0 & families.0 != 0
    }

    /// The most wait states that one `s_nop` gives. Higher bits of its operand are ignored.
    pub fn longest_nop(self) -> u8 {
        if self.generation <= 7 { 8 } else { 16 }
    }
}
