//! What a kernel's descriptor, or its older `amd_kernel_code_t`, gives it.

use gfxas_object::descriptor::{Field, KernelDescriptor};
use gfxas_object::kernel::Header;
use gfxas_object::kernel_code::KernelCode;
use gfxas_target::Target;

use crate::Checker;

/// The first inputs in the user SGPRs, in their order and by their names in each header.
const USER_SGPRS: [(Field, &str); 6] = [
    (Field::PrivateSegmentBuffer, "enable_sgpr_private_segment_buffer"),
    (Field::DispatchPtr, "enable_sgpr_dispatch_ptr"),
    (Field::QueuePtr, "enable_sgpr_queue_ptr"),
    KERNARG_POINTER,
    (Field::DispatchId, "enable_sgpr_dispatch_id"),
    (Field::FlatScratchInit, "enable_sgpr_flat_scratch_init"),
];
pub const KERNARG_POINTER: (Field, &str) =
    (Field::KernargSegmentPtr, "enable_sgpr_kernarg_segment_ptr");
pub const WORKGROUP_IDS: [(Field, &str); 3] = [
    (Field::WorkgroupIdX, "enable_sgpr_workgroup_id_x"),
    (Field::WorkgroupIdY, "enable_sgpr_workgroup_id_y"),
    (Field::WorkgroupIdZ, "enable_sgpr_workgroup_id_z"),
];
pub const WAVE_OFFSET: (Field, &str) =
    (Field::PrivateSegmentWavefrontOffset, "enable_sgpr_private_segment_wave_byte_offset");
const SGPR_GRANULE: u64 = 8;
/// The VGPRs in a unit of `.amdhsa_shared_vgpr_count`.
const SHARED_GRANULE: u64 = 8;

#[derive(Debug)]
pub struct Allocation {
    /// With AGPRs, where the two share a file.
    pub vgprs: u64,
    /// The same, rounded up to the blocks that the hardware gives out.
    pub granted_vgprs: u64,
    /// With `vcc` and its kin. From gfx10 a wave has all.
    pub sgprs: Option<u64>,
    /// The declared SGPRs, without `vcc` and its kin.
    pub numbered_sgprs: Option<u64>,
    pub accum_offset: Option<u64>,
    pub lds_bytes: u64,
    pub scratch_bytes: u64,
    has_dynamic_stack: bool,
    /// `None` where the header leaves it to the metadata.
    pub kernarg_bytes: Option<u64>,
    /// The first SGPR of the pointer to the arguments.
    pub kernarg_pointer: Option<u16>,
    /// What the kernel's header calls its counts of VGPRs and SGPRs.
    pub count_names: [&'static str; 2],
    pub has_queue_pointer: bool,
    /// Whether a workgroup stays on one compute unit, and not on a pair.
    pub is_cu_mode: bool,
    pub inputs: Inputs,
}

/// The registers that the hardware fills before a kernel starts.
#[derive(Debug)]
pub struct Inputs {
    pub user_sgprs: u16,
    /// Whether the workgroup's id in x, y and z is asked for.
    pub workgroup_ids: [bool; 3],
    /// The SGPRs that follow the workgroup's ids.
    pub later_sgprs: u16,
    /// The dimensions of the work-item's id.
    pub workitem_ids: u16,
    /// The first SGPRs of the scratch buffer's descriptor and of the flat scratch base.
    pub scratch_bases: [Option<u16>; 2],
}

impl Inputs {
    fn new(get: impl Fn(Field, &'static str) -> u64, has_wave_offset: bool) -> Self {
        let later = get(Field::WorkgroupInfo, "enable_sgpr_workgroup_info");
        Self {
            user_sgprs: get(Field::UserSgprCount, "user_sgpr_count") as u16,
            workgroup_ids: WORKGROUP_IDS.map(|(field, name)| get(field, name) != 0),
            later_sgprs: later as u16 + u16::from(has_wave_offset),
            workitem_ids: 1 + get(Field::WorkitemId, "enable_vgpr_workitem_id") as u16,
            scratch_bases: [Field::PrivateSegmentBuffer, Field::FlatScratchInit]
                .map(|input| first_sgpr(input, &get)),
        }
    }
}

impl Allocation {
    pub fn new(checker: &Checker, index: usize) -> Self {
        let (kernel, mut target) = (&checker.kernels[index], checker.image.target);
        target.wave = kernel.wave(target.processor);
        let declared = |field| checker.declaration(index, field).map(|line| line.value);
        match &kernel.header {
            Header::Descriptor(descriptor) => Self::of_descriptor(descriptor, &target, declared),
            Header::Code(code) => Self::of_kernel_code(code, &target),
        }
    }

    pub fn has_scratch(&self) -> bool {
        self.scratch_bytes > 0 || self.has_dynamic_stack
    }

    fn of_descriptor(
        descriptor: &KernelDescriptor,
        target: &Target,
        declared: impl Fn(Field) -> Option<u64>,
    ) -> Self {
        let get = |field| descriptor.get(field, target.processor);
        let allocated = descriptor.allocated_vgprs(target).into();
        // Shared VGPRs are numbered from the end of the allocation.
        let vgprs = match get(Field::SharedVgprCount) {
            0 => declared(Field::NextFreeVgpr).unwrap_or(allocated),
            shared => allocated + SHARED_GRANULE * shared,
        };
        Self {
            vgprs,
            granted_vgprs: allocated,
            sgprs: descriptor.allocated_sgprs(target.processor).map(u64::from),
            numbered_sgprs: declared(Field::NextFreeSgpr)
                .or_else(|| most_numbered_sgprs(descriptor, target)),
            accum_offset: descriptor.accum_offset(target.processor).map(u64::from),
            lds_bytes: get(Field::GroupSegmentFixedSize),
            scratch_bytes: get(Field::PrivateSegmentFixedSize),
            has_dynamic_stack: get(Field::UsesDynamicStack) != 0,
            kernarg_bytes: Some(get(Field::KernargSize)).filter(|&size| size > 0),
            kernarg_pointer: first_sgpr(Field::KernargSegmentPtr, |field, _| get(field)),
            count_names: [Field::NextFreeVgpr.directive(), Field::NextFreeSgpr.directive()],
            has_queue_pointer: get(Field::QueuePtr) != 0,
            is_cu_mode: get(Field::WorkgroupProcessorMode) == 0,
            inputs: Inputs::new(
                |field, _| get(field),
                get(WAVE_OFFSET.0) != 0 && WAVE_OFFSET.0.exists_on(target.processor),
            ),
        }
    }

    fn of_kernel_code(code: &KernelCode, target: &Target) -> Self {
        let get = |name| code.get_named(name).unwrap_or(0) as u64;
        let count_names = ["granulated_workitem_vgpr_count", "granulated_wavefront_sgpr_count"];
        let [vgpr_blocks, sgpr_blocks] = count_names.map(|name| get(name) + 1);
        let vgprs = vgpr_blocks * u64::from(target.vgpr_encoding_granule());
        Self {
            vgprs,
            granted_vgprs: vgprs,
            sgprs: (target.processor.version.major < 10).then_some(sgpr_blocks * SGPR_GRANULE),
            numbered_sgprs: None,
            accum_offset: None,
            lds_bytes: get("workgroup_group_segment_byte_size"),
            scratch_bytes: get("workitem_private_segment_byte_size"),
            has_dynamic_stack: get("is_dynamic_callstack") != 0,
            kernarg_bytes: Some(get("kernarg_segment_byte_size")).filter(|&size| size > 0),
            kernarg_pointer: first_sgpr(Field::KernargSegmentPtr, |_, name| get(name)),
            count_names,
            is_cu_mode: get("enable_wgp_mode") == 0,
            has_queue_pointer: get("enable_sgpr_queue_ptr") != 0,
            inputs: Inputs::new(|_, name| get(name), get(WAVE_OFFSET.1) != 0),
        }
    }
}

/// The highest `.amdhsa_next_free_sgpr` that gives this descriptor, as its disassembly would print.
fn most_numbered_sgprs(descriptor: &KernelDescriptor, target: &Target) -> Option<u64> {
    descriptor.allocated_sgprs(target.processor)?;
    let mut block = descriptor.decode(target);
    block.make_room_for_sgprs(u64::MAX);
    Some(block.value(Field::NextFreeSgpr))
}

/// Where one of [`USER_SGPRS`] lies, if it is enabled.
fn first_sgpr(input: Field, get: impl Fn(Field, &'static str) -> u64) -> Option<u16> {
    let enabled = || USER_SGPRS.into_iter().filter(|&(field, name)| get(field, name) != 0);
    let before = enabled().take(enabled().position(|(field, _)| field == input)?);
    Some(before.map(|(field, _)| field.user_sgprs() as u16).sum())
}
