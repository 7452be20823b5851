//! Reads a kernel's descriptor, or the `amd_kernel_code_t` that older code objects have instead.

use gfxas_object::descriptor::{Field, KernelDescriptor};
use gfxas_object::image::Image;
use gfxas_object::kernel::{Header, Kernel};
use gfxas_object::kernel_code::KernelCode;
use gfxas_target::Target;
use serde::Serialize;

/// A descriptor counts scalar registers in blocks of this many.
pub const SGPR_BLOCK: u32 = 8;

/// The fields of a kernel descriptor that a launcher needs, as the hardware reads them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Descriptor {
    /// The descriptor's address. Before linking, this is its offset in its section.
    pub address: u64,
    /// The bytes from the descriptor to the kernel's first instruction. Before linking, it is 0.
    pub entry_offset: i64,
    /// `COMPUTE_PGM_RSRC1`.
    pub rsrc1: u32,
    /// `COMPUTE_PGM_RSRC2`.
    pub rsrc2: u32,
    /// `COMPUTE_PGM_RSRC3`. It is 0 in code object version 2, which lacks it.
    pub rsrc3: u32,
    /// The bits that enable user SGPRs, wave32 and a dynamic stack.
    pub kernel_code_properties: u16,
    /// The length and offset of the arguments that arrive in SGPRs.
    pub kernarg_preload: u16,
}

impl Descriptor {
    pub(super) fn of(image: &Image, kernel: &Kernel) -> Self {
        // An `amd_kernel_code_t` has these fields at the same offsets, but for two that it lacks.
        let (bytes, is_descriptor) = match &kernel.header {
            Header::Descriptor(descriptor) => (&descriptor.0[..], true),
            Header::Code(code) => (&code.0[..], false),
        };
        let word = |offset: usize| u32::from_le_bytes(bytes.as_chunks().0[offset / 4]);
        let entry_offset = bytes.as_chunks().0[KernelDescriptor::ENTRY_OFFSET_AT / 8];
        Self {
            address: image.address(kernel.header_at),
            entry_offset: i64::from_le_bytes(entry_offset),
            rsrc1: word(48),
            rsrc2: word(52),
            rsrc3: if is_descriptor { word(44) } else { 0 },
            kernel_code_properties: word(56) as u16,
            kernarg_preload: if is_descriptor { (word(56) >> 16) as u16 } else { 0 },
        }
    }
}

/// What a header has the hardware set aside.
pub struct Allocation {
    pub vgprs: u32,
    pub sgprs: u32,
    pub lds_bytes: u32,
    pub scratch_bytes: u32,
    pub kernarg_bytes: u32,
    pub cu_mode: bool,
}

impl Allocation {
    pub fn of(header: &Header, target: &Target) -> Self {
        match header {
            Header::Descriptor(descriptor) => Self::of_descriptor(descriptor, target),
            Header::Code(code) => Self::of_kernel_code(code, target),
        }
    }

    fn of_descriptor(descriptor: &KernelDescriptor, target: &Target) -> Self {
        let get = |field| descriptor.get(field, target.processor) as u32;
        Self {
            vgprs: descriptor.allocated_vgprs(target),
            sgprs: descriptor
                .allocated_sgprs(target.processor)
                .unwrap_or(target.addressable_sgprs()),
            lds_bytes: get(Field::GroupSegmentFixedSize),
            scratch_bytes: get(Field::PrivateSegmentFixedSize),
            kernarg_bytes: get(Field::KernargSize),
            cu_mode: get(Field::WorkgroupProcessorMode) == 0,
        }
    }

    fn of_kernel_code(code: &KernelCode, target: &Target) -> Self {
        let get = |name| code.get_named(name).unwrap_or(0) as u32;
        Self {
            vgprs: (get("granulated_workitem_vgpr_count") + 1) * target.vgpr_encoding_granule(),
            sgprs: (get("granulated_wavefront_sgpr_count") + 1) * SGPR_BLOCK,
            lds_bytes: get("workgroup_group_segment_byte_size"),
            scratch_bytes: get("workitem_private_segment_byte_size"),
            kernarg_bytes: get("kernarg_segment_byte_size"),
            cu_mode: get("enable_wgp_mode") == 0,
        }
    }
}
