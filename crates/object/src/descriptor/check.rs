//! The rules that an `.amdhsa_kernel` block must keep.

use std::fmt::Display;

use gfxas_target::{LlvmVersion, Target, WaveSize};

use super::{ACCUM_GRANULE, Directives, Field, MOST_ACCUM_OFFSET};

/// Work-item ids are x, y and z.
const LAST_DIMENSION: u32 = 2;

/// A broken rule.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// The field to change.
    pub field: Field,
    /// Whether the value is wrong only beside another, or is missing.
    pub is_conflict: bool,
    /// What is wrong.
    pub message: String,
}

type Checked = Result<(), Fault>;

#[cold]
fn conflict(field: Field, message: String) -> Checked {
    Err(Fault { field, is_conflict: true, message })
}

fn at_most(field: Field, value: u64, most: u64, context: impl Display) -> Checked {
    if value <= most {
        return Ok(());
    }
    let (directive, value) = (field.directive(), value as i64);
    let message = format!("`{directive}` takes 0 to {most}{context}, not {value}");
    Err(Fault { field, is_conflict: false, message })
}

impl Field {
    /// Checks a value alone. Register counts depend on other fields, so any positive one passes.
    pub fn check(self, value: u64, target: &Target) -> Checked {
        match self {
            Self::KernargPreloadLength => at_most(self, value, target.max_user_sgprs().into(), ""),
            Self::ReserveXnackMask if value <= 1 => check_xnack_mask(value != 0, target),
            Self::UserSgprCount | Self::NextFreeVgpr | Self::NextFreeSgpr | Self::AccumOffset => {
                if (value as i64) >= 0 {
                    return Ok(());
                }
                let message = format!("`{}` cannot be negative", self.directive());
                Err(Fault { field: self, is_conflict: false, message })
            }
            _ => at_most(self, value, self.bits(target.processor).max().max(1), ""),
        }
    }
}

fn check_xnack_mask(reserved: bool, target: &Target) -> Checked {
    if reserved == target.xnack.may_be_on() {
        return Ok(());
    }
    let (id, name) = (target.id(), target.processor.name);
    let reason = match (reserved, target.processor.has_xnack) {
        (false, _) => format!("code for {id} may run with XNACK on; build for `{name}:xnack-`"),
        (true, true) => format!("code for {id} runs with XNACK off; build for `{name}:xnack+`"),
        (true, false) => format!("{name} has no XNACK; write 0"),
    };
    let message = format!(
        "`.amdhsa_reserve_xnack_mask` does not match the target: {reason}, or leave this line out"
    );
    Err(Fault { field: Field::ReserveXnackMask, is_conflict: false, message })
}

impl Directives {
    /// The first rule that the block breaks.
    pub fn check(&self) -> Checked {
        for &field in Field::ALL {
            self.given(field).map_or(Ok(()), |value| field.check(value, &self.target))?;
        }
        self.require(Field::NextFreeVgpr)?;
        self.require(Field::NextFreeSgpr)?;
        self.check_sgprs()?;
        self.check_vgprs()?;
        self.check_user_sgprs()?;
        self.check_preload()?;
        self.check_accum_offset()?;
        self.check_shared_vgprs()
    }

    /// The first value that LLVM takes and the processor cannot give, in a block that passes
    /// [`Self::check`].
    pub fn check_hardware(&self) -> Checked {
        let target = self.target();
        let name = target.processor.name;
        if let Err(refusal) = target.check_wave(target.wave) {
            return conflict(Field::WavefrontSize32, refusal.message);
        }
        self.check_sharing_wave()?;
        let (implied, most_user_sgprs) = (self.implied_user_sgprs(), target.max_user_sgprs());
        if implied > most_user_sgprs.into() {
            return conflict(
                Field::KernargPreloadLength,
                format!(
                    "the kernel has {implied} user SGPRs, and {name} fills 0 to {most_user_sgprs}"
                ),
            );
        }
        for (field, most) in [
            (Field::GroupSegmentFixedSize, target.addressable_lds()),
            (Field::UserSgprCount, most_user_sgprs),
            (Field::WorkitemId, LAST_DIMENSION),
            (Field::NextFreeVgpr, target.addressable_vgprs()),
            (Field::NextFreeSgpr, target.addressable_sgprs()),
        ] {
            at_most(field, self.value(field), most.into(), format_args!(" on {name}"))?;
        }
        Ok(())
    }

    fn require(&self, field: Field) -> Checked {
        if self.given(field).is_some() {
            return Ok(());
        }
        conflict(field, format!("the kernel lacks `{}`", field.directive()))
    }

    fn check_sgprs(&self) -> Checked {
        let (field, processor) = (Field::NextFreeSgpr, self.target.processor);
        let (named, most) = (self.value(field), u64::from(self.target.addressable_sgprs()));
        match processor.version.major {
            10.. => Ok(()),
            8 | 9 if !processor.has_sgpr_init_bug => at_most(field, named, most, ""),
            _ => at_most(
                field,
                named,
                most - (self.total_sgprs() - named),
                " beside the reserved registers",
            ),
        }
    }

    fn check_vgprs(&self) -> Checked {
        let field = Field::NextFreeVgpr;
        let blocks = field.bits(self.target.processor).max() + 1;
        at_most(
            field,
            self.value(field),
            blocks * u64::from(self.target().vgpr_encoding_granule()),
            "",
        )
    }

    fn check_user_sgprs(&self) -> Checked {
        let field = Field::UserSgprCount;
        let (count, implied) = (self.value(field), self.implied_user_sgprs());
        // LLVM 22 takes any count that fits the field.
        let most = match self.target.llvm {
            LlvmVersion::V22 => field.bits(self.target.processor).max(),
            _ => self.target.max_user_sgprs().into(),
        };
        if count < implied {
            conflict(
                field,
                format!(
                    "`.amdhsa_user_sgpr_count` is {count}, and the enabled user SGPRs take {implied}"
                ),
            )
        } else if count > most {
            // Only preloaded arguments can raise the implied count that far.
            let field = if implied > most { Field::KernargPreloadLength } else { field };
            conflict(field, format!("the kernel has {count} user SGPRs, and the limit is {most}"))
        } else {
            Ok(())
        }
    }

    fn check_preload(&self) -> Checked {
        let (length, size) =
            (self.value(Field::KernargPreloadLength), self.value(Field::KernargSize));
        let end = 4 * (length + self.value(Field::KernargPreloadOffset));
        if length == 0 || size == 0 || end <= size {
            return Ok(());
        }
        conflict(
            Field::KernargPreloadLength,
            format!(
                "the preloaded arguments end at byte {end}, past the `.amdhsa_kernarg_size` of {size}"
            ),
        )
    }

    fn check_accum_offset(&self) -> Checked {
        let field = Field::AccumOffset;
        if !field.exists_on(self.target.processor) {
            return Ok(());
        }
        self.require(field)?;
        let (offset, vgprs) = (self.value(field), self.value(Field::NextFreeVgpr));
        if !(ACCUM_GRANULE..=MOST_ACCUM_OFFSET).contains(&offset)
            || !offset.is_multiple_of(ACCUM_GRANULE)
        {
            conflict(
                field,
                format!("`.amdhsa_accum_offset` takes a multiple of 4 from 4 to 256, not {offset}"),
            )
        } else if offset > vgprs.max(1).next_multiple_of(ACCUM_GRANULE) {
            conflict(
                field,
                format!(
                    "`.amdhsa_accum_offset` is {offset}, past the {vgprs} registers of `.amdhsa_next_free_vgpr`, which counts both kinds"
                ),
            )
        } else {
            Ok(())
        }
    }

    fn check_sharing_wave(&self) -> Checked {
        let field = Field::SharedVgprCount;
        if self.value(field) != 0 && self.target().wave == WaveSize::Wave32 {
            return conflict(field, "`.amdhsa_shared_vgpr_count` needs wave64".into());
        }
        Ok(())
    }

    fn check_shared_vgprs(&self) -> Checked {
        let field = Field::SharedVgprCount;
        let (shared, own) = (self.value(field), self.encoded(Field::NextFreeVgpr));
        let most = Field::NextFreeVgpr.bits(self.target.processor).max();
        if self.given(Field::WavefrontSize32).is_some() {
            self.check_sharing_wave()?;
        }
        if 2 * shared + own > most {
            let room = (most - own) / 2;
            conflict(
                field,
                format!(
                    "`.amdhsa_shared_vgpr_count` takes 0 to {room} beside the kernel's own VGPRs, not {shared}"
                ),
            )
        } else {
            Ok(())
        }
    }
}
