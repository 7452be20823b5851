//! The instruction syntaxes that a binary may have been written in.
//!
//! LLVM 22 and 23 fill unused bits differently, and name 16-bit operands differently. A binary does
//! not say which of them made it, so [`scan`](crate::scan) tries these in order.

use gfxas_isa::Isa;
use gfxas_object::image::Image;
use gfxas_target::{LlvmVersion, Target, WaveSize};

/// The words after which a compiler or linker gives its LLVM version, in `.comment`.
const PRODUCERS: [&str; 2] = ["clang version ", "LLD "];

/// One LLVM release's instruction syntax.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct InstructionDialect {
    pub llvm: LlvmVersion,
    /// Whether 16-bit operands are register halves; `None` is the release's default.
    pub true16: Option<bool>,
}

impl InstructionDialect {
    /// The dialect that a source for this target starts in.
    pub fn initial(target: &Target) -> Self {
        Self { llvm: target.processor.since, true16: None }
    }

    /// The dialects to try, the likeliest first. The user may have fixed either choice.
    pub fn candidates(image: &Image, llvm: Option<LlvmVersion>, true16: Option<bool>) -> Vec<Self> {
        let target = &image.target;
        let mut releases = llvm.map_or(LlvmVersion::ALL.to_vec(), |llvm| vec![llvm]);
        let producer = producer(image);
        releases.sort_by_key(|&release| release != producer);
        let halves = true16.map_or(vec![None, Some(true), Some(false)], |on| vec![Some(on)]);
        let mut candidates: Vec<Self> = Vec::new();
        for true16 in halves {
            for &release in &releases {
                let dialect = Self { llvm: release.max(target.processor.since), true16 };
                let isa = |of: &Self| of.isa(target, target.wave);
                if candidates.iter().all(|earlier| isa(earlier) != isa(&dialect)) {
                    candidates.push(dialect);
                }
            }
        }
        candidates
    }

    pub fn isa(self, target: &Target, wave: WaveSize) -> Isa {
        let mut target = target.with_llvm(self.llvm);
        (target.wave, target.true16) = (wave, self.true16);
        Isa::new(&target)
    }

    /// Whether 16-bit operands are register halves, by choice or by default.
    pub fn has_true16(self, target: &Target) -> bool {
        Self { true16: Some(false), ..self }.isa(target, target.wave)
            != self.isa(target, target.wave)
    }
}

/// The newest release that is no newer than the tools that signed the file.
fn producer(image: &Image) -> LlvmVersion {
    let comment = image.object.section_named(".comment").map(|id| &*image.object[id].data);
    let comment = String::from_utf8_lossy(comment.unwrap_or_default());
    let versions = PRODUCERS.iter().flat_map(|words| comment.split(words).skip(1));
    let newest = versions.filter_map(|rest| rest.split('.').next()?.parse::<u8>().ok()).max();
    let known = LlvmVersion::ALL.into_iter().rfind(|release| Some(release.number()) <= newest);
    known.unwrap_or_default()
}
