//! Registers that nothing has set.

use crate::support::*;

const POINTER: &str = ".amdhsa_user_sgpr_kernarg_segment_ptr 1";

#[test]
fn the_help_names_what_the_descriptor_lacks() {
    for (mode, code, directives, advice) in [
        ("gfx906", "v_mov_b32 v1, s3", POINTER, "`.amdhsa_system_sgpr_workgroup_id_y 1`"),
        ("gfx906", "s_load_dword s4, s[0:1], 0", "", "`.amdhsa_user_sgpr_kernarg_segment_ptr 1`"),
        ("gfx906", "v_mov_b32 v3, v2", "", "`.amdhsa_system_vgpr_workitem_id 2`"),
        ("gfx1100", "v_mov_b32 v3, v1", ".amdhsa_system_vgpr_workitem_id 1", "v0 holds x, y and z"),
        ("gfx1201", "v_mov_b32 v1, s2", POINTER, "`ttmp9`"),
        ("gfx803", "ds_write_b32 v0, v0", "", "give m0 a value"),
    ] {
        let findings = check(mode, &kernel(code, directives)).findings;
        assert_eq!(findings.len(), 1, "{code}");
        assert!(help(&findings[0]).contains(advice), "{code}: {}", help(&findings[0]));
    }
    let enabled = format!("{POINTER} | .amdhsa_system_sgpr_workgroup_id_y 1");
    assert_clean("gfx906", &kernel("v_mov_b32 v1, s3", &enabled));
}

#[test]
fn a_loop_does_not_clear_its_own_accumulator() {
    let summing = "again: v_add_f32 v1, v1, v0 | s_cbranch_scc1 again | v_mov_b32 v2, v1";
    assert_eq!(found("gfx906", &kernel(summing, "")), ["unset-register@4"]);
    assert_clean("gfx906", &kernel(&format!("v_mov_b32 v1, 0 | {summing}"), ""));
}

#[test]
fn what_needs_no_value_is_left_alone() {
    for code in [
        "v_xor_b32 v1, v1, v1 | v_mov_b32 v2, v1",
        "v_writelane_b32 v1, s0, 3 | v_mov_b32 v2, v1",
        "s_cbranch_scc0 1f | v_mov_b32 v1, 0 | 1: v_mov_b32 v2, v1",
    ] {
        assert_clean("gfx906", &kernel(code, ""));
    }
}

#[test]
fn the_wave_offset_is_missed_only_where_there_is_scratch_memory() {
    let buffer = ".amdhsa_user_sgpr_private_segment_buffer 1";
    let flat = format!("{POINTER} | .amdhsa_user_sgpr_flat_scratch_init 1");
    for (code, input) in
        [("s_add_u32 s0, s0, s5", buffer), ("s_add_u32 flat_scratch_lo, s2, s5", &flat)]
    {
        assert_clean("gfx906", &kernel(code, input));
        let with_scratch = format!("{input} | .amdhsa_private_segment_fixed_size 16");
        let findings = check("gfx906", &kernel(code, &with_scratch)).findings;
        assert!(help(&findings[0]).contains("private_segment_wavefront_offset 1`"), "{code}");
    }
    assert_eq!(found("gfx906", &kernel("s_add_u32 s0, s0, s5", &flat)), ["unset-register@4"]);
}
