//! Code against its descriptor, and both against the metadata.

use crate::support::*;

const KERNEL: &str = "\
.globl k | .p2align 8 | k: | s_load_dword s2, s[0:1], 4 | v_mov_b32 v3, 0 | v_accvgpr_write_b32 a3, 0 | s_endpgm
.rodata | .p2align 6 | .amdhsa_kernel k
.amdhsa_user_sgpr_kernarg_segment_ptr 1 | .amdhsa_kernarg_size 8
.amdhsa_next_free_vgpr 8 | .amdhsa_next_free_sgpr 8 | .amdhsa_accum_offset 4
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
- {.name: k, .symbol: k.kd, .kernarg_segment_size: 8, .kernarg_segment_align: 4,
   .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .wavefront_size: 64,
   .sgpr_count: 8, .vgpr_count: 8, .max_flat_workgroup_size: 64,
   .args: [{.offset: 4, .size: 4, .value_kind: by_value}]}
.end_amdgpu_metadata";

#[test]
fn each_slip_is_found_by_its_rule() {
    assert_clean("gfx942", KERNEL);
    for (right, wrong, rule) in [
        ("v3, 0", "v4, 0", "accum-offset"),
        ("a3, 0", "a4, 0", "agpr-count"),
        ("s2, s[0:1]", "s40, s[0:1]", "sgpr-count"),
        ("s[0:1], 4", "s[0:1], 64", "kernarg-size"),
        (".offset: 4", ".offset: 8", "kernarg-size"),
        ("v_mov_b32 v3, 0", "scratch_store_dword off, v0, off", "scratch-size"),
        ("s_endpgm", "s_nop 0", "runs-off-end"),
        ("| k:", "| s_nop 0 | k:", "kernel-entry"),
        ("k.kd", "j.kd", "metadata-symbol"),
        ("wavefront_size: 64", "wavefront_size: 32", "metadata-wave-size"),
        ("group_segment_fixed_size: 0", "group_segment_fixed_size: 16", "metadata-segment-size"),
        (".vgpr_count: 8", ".vgpr_count: 2", "metadata-register-count"),
    ] {
        let found = found("gfx942", &KERNEL.replace(right, wrong));
        assert!(found.iter().any(|it| it.starts_with(rule)), "{wrong}: {found:?}");
    }
}

#[test]
fn vgprs_are_counted_where_there_is_no_accumulator() {
    let kernel =
        KERNEL.replace("v_accvgpr_write_b32 a3, 0 | ", "").replace(" | .amdhsa_accum_offset 4", "");
    assert_clean("gfx900", &kernel);
    assert!(found("gfx900", &kernel.replace("v3, 0", "v8, 0")).contains(&"vgpr-count@5".into()));
}
