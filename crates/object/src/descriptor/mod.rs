//! Kernel descriptors: the 64 bytes that tell the hardware how to start a kernel.
//!
//! ```
//! use gfxas_object::descriptor::{Directives, Field};
//! use gfxas_target::Target;
//!
//! let target = Target::parse("gfx1100")?;
//! let mut directives = Directives::new(target);
//! directives.set(Field::NextFreeVgpr, 20);
//! directives.set(Field::NextFreeSgpr, 8);
//! assert_eq!(directives.check(), Ok(()));
//! assert_eq!(directives.encode().allocated_vgprs(&target), 24);
//! # Ok::<(), gfxas_diag::Diagnostic>(())
//! ```

mod check;
mod decode;
mod field;

use gfxas_target::{Processor, ReservedSgprs, Target, WaveSize};

pub use check::Fault;
pub use field::Field;

use crate::bits::Bits;

const SGPR_GRANULE: u64 = 8;
const ACCUM_GRANULE: u64 = 4;
const MOST_ACCUM_OFFSET: u64 = 256;

/// The bytes of a kernel descriptor.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct KernelDescriptor(pub [u8; Self::SIZE]);

impl KernelDescriptor {
    /// The size in bytes, which is also the alignment.
    pub const SIZE: usize = 64;
    /// Where it holds the distance from itself to the kernel's code, in eight bytes.
    pub const ENTRY_OFFSET_AT: usize = 16;

    /// The descriptor at the front of `bytes`.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        bytes.first_chunk().copied().map(Self)
    }

    /// The distance from the descriptor to the kernel's code; 0 before linking.
    pub fn entry_offset(&self) -> i64 {
        Bits::new(Self::ENTRY_OFFSET_AT as u8, 0, 64).get(&self.0) as i64
    }

    /// A field's bits, or 0 where the processor lacks it. Register counts come in blocks.
    pub fn get(&self, field: Field, processor: &Processor) -> u64 {
        if field.exists_on(processor) { field.bits(processor).get(&self.0) } else { 0 }
    }

    /// The wave size.
    pub fn wave(&self, processor: &Processor) -> WaveSize {
        wave_size(self.get(Field::WavefrontSize32, processor))
    }

    /// The vector registers that a wave may use, with accumulation registers in a shared file.
    pub fn allocated_vgprs(&self, target: &Target) -> u32 {
        let granule = in_wave(target, self.wave(target.processor)).vgpr_encoding_granule();
        (self.get(Field::NextFreeVgpr, target.processor) as u32 + 1) * granule
    }

    /// The scalar registers that a wave gets, with reserved ones; `None` where it gets all.
    pub fn allocated_sgprs(&self, processor: &Processor) -> Option<u32> {
        let count = (self.get(Field::NextFreeSgpr, processor) + 1) * SGPR_GRANULE;
        (processor.version.major < 10).then_some(count as u32)
    }

    /// Where accumulation registers start, in a file shared with vector registers.
    pub fn accum_offset(&self, processor: &Processor) -> Option<u32> {
        let offset = (self.get(Field::AccumOffset, processor) + 1) * ACCUM_GRANULE;
        processor.has_unified_vgprs().then_some(offset as u32)
    }
}

/// Bits that no other directive can give, as `.gfxas_bits OFFSET, MASK, VALUE` sets them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RawBits {
    /// The byte offset of a 32-bit word.
    pub offset: u8,
    /// The bits of that word to replace.
    pub mask: u32,
    /// What replaces them.
    pub value: u32,
}

impl RawBits {
    /// The directive.
    pub const DIRECTIVE: &str = ".gfxas_bits";

    pub(crate) fn apply(&self, record: &mut [u8]) {
        let word = Bits::new(self.offset, 0, 32);
        let kept = word.get(record) as u32 & !self.mask;
        word.set(record, (kept | self.value & self.mask).into());
    }

    /// What turns `built` into `wanted`.
    pub(crate) fn between(built: &[u8], wanted: &[u8]) -> Vec<Self> {
        let difference = |offset: usize| {
            let [built, wanted] =
                [built, wanted].map(|bytes| Bits::new(offset as u8, 0, 32).get(bytes) as u32);
            let mask = built ^ wanted;
            (mask != 0).then_some(Self { offset: offset as u8, mask, value: wanted & mask })
        };
        (0..built.len()).step_by(4).filter_map(difference).collect()
    }
}

/// The contents of an `.amdhsa_kernel` block. It prints as the lines between the block's ends.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Directives {
    target: Target,
    values: [Option<u64>; Field::ALL.len()],
    /// Bits that are replaced last.
    pub raw_bits: Vec<RawBits>,
}

impl Directives {
    /// An empty block, whose defaults follow from the target.
    pub fn new(target: Target) -> Self {
        Self { target, values: [None; Field::ALL.len()], raw_bits: Vec::new() }
    }

    /// Gives a field a value, unchecked.
    pub fn set(&mut self, field: Field, value: u64) {
        self.values[field as usize] = Some(value);
    }

    /// The value that a field was given.
    pub fn given(&self, field: Field) -> Option<u64> {
        self.values[field as usize]
    }

    /// A field's value, given or by default.
    pub fn value(&self, field: Field) -> u64 {
        self.given(field).unwrap_or_else(|| match field {
            Field::UserSgprCount => self.implied_user_sgprs(),
            _ => field.default(&self.target),
        })
    }

    /// A value for a field that breaks no rule beside the others.
    pub fn harmless(&self, field: Field) -> u64 {
        match field {
            Field::AccumOffset => ACCUM_GRANULE,
            Field::NextFreeVgpr => self.value(Field::AccumOffset).min(MOST_ACCUM_OFFSET),
            Field::UserSgprCount => self.implied_user_sgprs(),
            Field::ReserveXnackMask => field.default(&self.target),
            Field::WavefrontSize32 => (!self.target.supports_wave(WaveSize::Wave64)).into(),
            _ => 0,
        }
    }

    /// The target, in the block's wave size.
    pub fn target(&self) -> Target {
        in_wave(&self.target, wave_size(self.value(Field::WavefrontSize32)))
    }

    /// The scalar registers that the kernel takes, with preloaded and reserved ones.
    pub fn total_sgprs(&self) -> u64 {
        let preloads = self.value(Field::KernargPreloadLength) != 0;
        let filled = if preloads { self.value(Field::UserSgprCount) } else { 0 };
        self.value(Field::NextFreeSgpr).max(filled).wrapping_add(self.reserved_sgprs())
    }

    /// The registers that VCC, flat scratch and the XNACK mask take.
    fn reserved_sgprs(&self) -> u64 {
        let [vcc, flat_scratch, xnack_mask] =
            [Field::ReserveVcc, Field::ReserveFlatScratch, Field::ReserveXnackMask]
                .map(|field| self.value(field) != 0);
        self.target.extra_sgprs(ReservedSgprs { vcc, flat_scratch, xnack_mask }).into()
    }

    /// The bytes, with a zero entry offset. What [`Self::check`] refuses is cut to fit.
    pub fn encode(&self) -> KernelDescriptor {
        let processor = self.target.processor;
        let mut bytes = [0; KernelDescriptor::SIZE];
        for &field in Field::ALL.iter().filter(|field| field.exists_on(processor)) {
            let value = self.encoded(field);
            if value != 0 {
                field.bits(processor).set(&mut bytes, value);
            }
        }
        self.raw_bits.iter().for_each(|raw| raw.apply(&mut bytes));
        KernelDescriptor(bytes)
    }

    /// What a field's bits are to hold.
    fn encoded(&self, field: Field) -> u64 {
        let blocks = |count: u64, granule: u64| count.max(1).div_ceil(granule) - 1;
        let (processor, value) = (self.target.processor, self.value(field));
        match field {
            Field::NextFreeVgpr => blocks(value, self.target().vgpr_encoding_granule().into()),
            Field::NextFreeSgpr if processor.version.major >= 10 => 0,
            Field::NextFreeSgpr if processor.has_sgpr_init_bug => {
                blocks(self.target.addressable_sgprs().into(), SGPR_GRANULE)
            }
            Field::NextFreeSgpr => blocks(self.total_sgprs(), SGPR_GRANULE),
            Field::AccumOffset => (value / ACCUM_GRANULE).wrapping_sub(1),
            _ => value,
        }
    }

    /// The user SGPRs that the enabled inputs take.
    fn implied_user_sgprs(&self) -> u64 {
        let taken =
            |&field: &Field| field.user_sgprs().saturating_mul(self.given(field).unwrap_or(0));
        Field::ALL.iter().map(taken).fold(0, u64::saturating_add)
    }
}

fn wave_size(is_32: u64) -> WaveSize {
    if is_32 == 0 { WaveSize::Wave64 } else { WaveSize::Wave32 }
}

fn in_wave(target: &Target, wave: WaveSize) -> Target {
    let mut target = *target;
    target.wave = wave;
    target
}
