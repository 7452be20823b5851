//! AMD GPU instructions: parse, validate, encode, decode and print, all from one set of tables.
//!
//! This crate is an implementation detail of `gfxas`, and any release may change it.
//!
//! ```
//! use gfxas_isa::Isa;
//! use gfxas_target::{Processor, Target};
//!
//! let isa = Isa::new(&Target::new(Processor::named("gfx942").unwrap()));
//! let instruction = isa.decode(&[0x02, 0x03, 0x02, 0x7e]).unwrap();
//! let mut text = String::new();
//! isa.print(&instruction, None, &mut text);
//! assert_eq!(text, "v_mov_b32_e32 v1, v2");
//! ```
//!
//! `docs/instruction-tables.md` describes the tables. Syntax that they cannot describe is in
//! `codecs`, and checks across operands are in `rules`.

mod catalogue;
mod codecs;
mod constant;
mod context;
mod decode;
mod flags;
mod float;
mod hash;
mod image;
mod instruction;
mod llvm_view;
mod model;
mod operands;
mod parse;
mod print;
mod register;
mod rules;
mod samples;
mod tables;
mod template;
mod traits;
mod unused_bits;
mod value;

use gfxas_target::{LlvmVersion, Setting, Target, Version, WaveSize};

pub use catalogue::{OperandSyntax, Syntax};
pub use context::{
    Assembled, Context, Deferred, Dependence, Error, Fault, Fixup, FixupKind, Meaning,
    RegisterCounts, Value,
};
pub use instruction::{Flow, Instruction};
pub use model::Field;
pub use operands::{OperandValue, Role, Use};
pub use parse::{Encoder, PaddedText, Recognized, is_reserved_operand, plain_number};
pub use register::{File, Register};
pub use template::{FreeBits, Hole, Number};
pub use traits::Traits;
pub use unused_bits::{Masks, UnusedBits};

/// The instruction set of one target. Making one costs next to nothing.
#[derive(Debug, Clone, Copy)]
pub struct Isa {
    profile: &'static model::Profile,
    /// The wave64 profile, where `profile` is for wave32 and source for either is taken.
    other_wave: Option<&'static model::Profile>,
    processor: &'static str,
    /// The number of SGPRs, which most operands are checked against.
    sgprs: u16,
    has_xnack_mask: bool,
    has_branch_bug: bool,
}

impl PartialEq for Isa {
    fn eq(&self, other: &Self) -> bool {
        let rest = |isa: &Self| {
            (isa.processor, isa.other_wave.is_some(), isa.has_xnack_mask, isa.has_branch_bug)
        };
        std::ptr::eq(self.profile, other.profile) && rest(self) == rest(other)
    }
}

impl Isa {
    /// The instruction set of a target.
    pub fn new(target: &Target) -> Self {
        let profile = |wave| {
            tables::profile(target, wave)
                .expect("a test checks that every processor is in the tables")
        };
        Self {
            profile: profile(if target.takes_either_wave { WaveSize::Wave32 } else { target.wave }),
            other_wave: target.takes_either_wave.then(|| profile(WaveSize::Wave64)),
            processor: target.processor.name,
            sgprs: match target.processor.version.major {
                ..=7 => 104,
                8..=9 => 102,
                _ => 106,
            },
            has_xnack_mask: target.xnack != Setting::Unsupported,
            has_branch_bug: matches!(target.processor.version, Version { major: 10, minor: 1, .. }),
        }
    }

    /// The offset in bytes that sends this instruction astray, if it is a branch that has one.
    #[inline]
    pub fn faulty_branch_offset(&self, instruction: &Instruction) -> Option<i64> {
        let is_plain_branch =
            || instruction.branch_offset().is_some() && instruction.get(Field::SDST).is_none();
        (self.has_branch_bug && is_plain_branch()).then_some(4 * 63)
    }

    /// The instruction sets whose forms a statement may have.
    #[inline(always)]
    fn profiles(&self) -> impl Iterator<Item = &'static model::Profile> + use<> {
        std::iter::once(self.profile).chain(self.other_wave)
    }

    fn llvm(&self) -> LlvmVersion {
        if self.has(flags::Features::LLVM23) { LlvmVersion::V23 } else { LlvmVersion::V22 }
    }

    #[inline]
    fn generation(&self) -> u8 {
        self.profile.generation
    }

    #[inline]
    fn has(&self, features: flags::Features) -> bool {
        self.profile.features.intersects(features)
    }
}
