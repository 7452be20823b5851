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
        (".globl k", ".globl k | .hidden k", "hidden-kernel"),
        (".globl k", "", "hidden-kernel"),
        (
            "[{.offset: 4,",
            "[{.offset: 0, .size: 8, .value_kind: by_value}, {.offset: 4,",
            "argument-overlap",
        ),
        (
            ".amdhsa_kernarg_size 8",
            ".amdhsa_kernarg_size 8 | .amdhsa_user_sgpr_kernarg_preload_length 1",
            "preload-entry",
        ),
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

#[test]
fn a_workgroup_must_fit_a_compute_unit() {
    let large = KERNEL.replace("free_vgpr 8", "free_vgpr 256");
    let sized = |size: &str| large.replace(".max_flat_workgroup_size: 64", size);
    assert_clean("gfx942", &sized(".max_flat_workgroup_size: 512"));
    let allowed = check("gfx942", &sized(".max_flat_workgroup_size: 1024"));
    assert!(!allowed.fails() && help(&allowed.findings[0]).ends_with("at most 512"));
    let required = ".max_flat_workgroup_size: 1024, .reqd_workgroup_size: [32, 32, 1]";
    assert!(check("gfx942", &sized(required)).fails());
}

#[test]
fn preloaded_arguments_need_a_prologue_of_256_bytes() {
    let directives = ".amdhsa_user_sgpr_kernarg_segment_ptr 1 | .amdhsa_accum_offset 4 | \
                      .amdhsa_user_sgpr_kernarg_preload_length 1 | .amdhsa_kernarg_size 4";
    let code = |work: &str| {
        let prologue = format!("s_load_dword s2, s[0:1], 0 | s_waitcnt lgkmcnt(0) | {work}");
        kernel(&format!("{prologue} | s_branch 1f | .p2align 8 | 1: v_mov_b32 v1, s2"), directives)
    };
    assert_clean("gfx942", &code("s_nop 0"));
    assert!(found("gfx942", &code("v_mov_b32 v2, 0"))[0].starts_with("preload-entry"));
    let own_way = code("v_mov_b32 v2, 0 | s_branch 2f").replace("v1, s2", "v1, s2 | 2:");
    assert_clean("gfx942", &own_way);
    let no_prologue = kernel(".rept 80 | s_mov_b32 s4, 0 | .endr", directives);
    assert!(found("gfx942", &no_prologue)[0].starts_with("preload-entry"));
}

#[test]
fn the_last_kernel_is_padded_from_gfx10() {
    let padded = kernel("s_nop 0", "");
    let bare = padded.replace(".fill 64", ".fill 8");
    assert_eq!(leveled("gfx1030", &bare), ["warning end-padding@5"]);
    assert_clean("gfx1030", &padded);
    assert_clean("gfx900", &bare);
}

#[test]
fn a_source_beside_doubles_may_not_be_in_the_last_vgpr_on_gfx1250() {
    let pairing = |first: &str, source: &str| {
        let set = "v_mov_b64 v[2:3], 0 | v_mov_b32 v15, 0 | v_mov_b32 v11, 0";
        let code = format!("{set} | {first} :: v_dual_mov_b32 v7, {source}");
        found("gfx1250", &kernel(&code, "").replace("free_vgpr 8", "free_vgpr 16"))
    };
    let double = "v_dual_add_f64 v[4:5], 1.0, v[2:3]";
    assert_eq!(pairing(double, "v15"), ["dual-source-in-last-vgpr@7"]);
    assert_eq!(pairing(double, "v11"), [""; 0]);
    assert_eq!(pairing("v_dual_add_f32 v4, 1.0, v2", "v15"), [""; 0]);
}

#[test]
fn a_shift_count_may_not_be_in_the_last_vgpr_on_gfx90a() {
    let shifting = |count: &str| {
        let code = format!("v_mov_b32 {count}, 3 | v_lshlrev_b64 v[0:1], {count}, 1");
        kernel(&code, ".amdhsa_accum_offset 8")
    };
    assert_eq!(found("gfx90a", &shifting("v7")), ["shift-count-in-last-vgpr@5"]);
    assert_clean("gfx90a", &shifting("v6"));
    assert_clean("gfx942", &shifting("v7"));
}
