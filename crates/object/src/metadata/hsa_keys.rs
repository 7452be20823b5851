//! The keys of HSA metadata from code object version 3 on, and the shapes of their values.

use super::hsa::KERNELS;
use Shape::{Anything, Bool, Integer, Integers, ListOf, LooseInteger, Map, OneOf, Text};

#[derive(Clone, Copy)]
pub enum Shape {
    Text,
    Integer,
    /// An integer, though LLVM lets anything pass.
    LooseInteger,
    Anything,
    Bool,
    Integers(usize),
    OneOf(&'static [&'static str]),
    ListOf(&'static Shape),
    /// What to call the map, and its known keys. Other keys pass.
    Map(&'static str, &'static [Key]),
}

pub struct Key {
    pub name: &'static str,
    pub shape: Shape,
    pub required: bool,
}

const fn required(name: &'static str, shape: Shape) -> Key {
    Key { name, shape, required: true }
}

const fn optional(name: &'static str, shape: Shape) -> Key {
    Key { name, shape, required: false }
}

pub const ROOT: Shape = Map(
    "the metadata",
    &[
        required(KERNELS, ListOf(&KERNEL)),
        optional("amdhsa.printf", ListOf(&Text)),
        optional("amdhsa.target", Anything),
        required("amdhsa.version", Integers(2)),
    ],
);

pub const KERNEL: Shape = Map(
    "the kernel",
    &[
        optional(".agpr_count", LooseInteger),
        optional(".args", ListOf(&ARGUMENT)),
        optional(".cluster_dims", Integers(3)),
        optional(".device_enqueue_symbol", Text),
        required(".group_segment_fixed_size", Integer),
        required(".kernarg_segment_align", Integer),
        required(".kernarg_segment_size", Integer),
        optional(
            ".language",
            OneOf(&["OpenCL C", "OpenCL C++", "HCC", "HIP", "OpenMP", "Assembler"]),
        ),
        optional(".language_version", Integers(2)),
        required(".max_flat_workgroup_size", Integer),
        optional(".max_num_workgroups_x", LooseInteger),
        optional(".max_num_workgroups_y", LooseInteger),
        optional(".max_num_workgroups_z", LooseInteger),
        required(".name", Text),
        required(".private_segment_fixed_size", Integer),
        optional(".reqd_workgroup_size", Integers(3)),
        required(".sgpr_count", Integer),
        optional(".sgpr_spill_count", Integer),
        required(".symbol", Text),
        optional(".uniform_work_group_size", Integer),
        optional(".uses_dynamic_stack", Bool),
        optional(".vec_type_hint", Text),
        required(".vgpr_count", Integer),
        optional(".vgpr_spill_count", Integer),
        required(".wavefront_size", Integer),
        optional(".workgroup_processor_mode", Integer),
        optional(".workgroup_size_hint", Integers(3)),
    ],
);

const ACCESS: Shape = OneOf(&["read_only", "write_only", "read_write"]);

const ARGUMENT: Shape = Map(
    "the argument",
    &[
        optional(".access", ACCESS),
        optional(".actual_access", ACCESS),
        optional(
            ".address_space",
            OneOf(&["private", "global", "constant", "local", "generic", "region"]),
        ),
        optional(".is_const", Bool),
        optional(".is_pipe", Bool),
        optional(".is_restrict", Bool),
        optional(".is_volatile", Bool),
        optional(".name", Text),
        required(".offset", Integer),
        optional(".pointee_align", Integer),
        required(".size", Integer),
        optional(".type_name", Text),
        required(".value_kind", OneOf(VALUE_KINDS)),
        optional(".value_type", Anything),
    ],
);

const VALUE_KINDS: &[&str] = &[
    "by_value",
    "global_buffer",
    "dynamic_shared_pointer",
    "sampler",
    "image",
    "pipe",
    "queue",
    "hidden_block_count_x",
    "hidden_block_count_y",
    "hidden_block_count_z",
    "hidden_group_size_x",
    "hidden_group_size_y",
    "hidden_group_size_z",
    "hidden_remainder_x",
    "hidden_remainder_y",
    "hidden_remainder_z",
    "hidden_global_offset_x",
    "hidden_global_offset_y",
    "hidden_global_offset_z",
    "hidden_grid_dims",
    "hidden_none",
    "hidden_printf_buffer",
    "hidden_hostcall_buffer",
    "hidden_heap_v1",
    "hidden_default_queue",
    "hidden_completion_action",
    "hidden_multigrid_sync_arg",
    "hidden_dynamic_lds_size",
    "hidden_private_base",
    "hidden_shared_base",
    "hidden_queue_ptr",
];
