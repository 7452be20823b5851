//! Waits: each fault is found, its remedy is the weakest, and the mended code is clean.

use crate::support::*;

const LOADS: &str = "global_load_dword v2, v[0:1], off | global_load_dword v3, v[0:1], off";

#[test]
fn the_weakest_wait_mends_each_fault() {
    for (mode, text, finding, wait) in [
        (
            "gfx900",
            &*format!("{LOADS} | v_mov_b32 v4, v2"),
            "read-before-wait@3",
            "s_waitcnt vmcnt(1)",
        ),
        (
            "gfx900",
            &format!("{LOADS} | v_mov_b32 v3, 0"),
            "overwrite-before-wait@3",
            "s_waitcnt vmcnt(0)",
        ),
        (
            "gfx600",
            "buffer_store_dword v1, off, s[0:3], 0 | v_mov_b32 v1, 0",
            "source-overwrite-before-wait@2",
            "s_waitcnt expcnt(0)",
        ),
        (
            "gfx900",
            "exp mrt0 v0, v1, v2, v3 | v_mov_b32 v1, 0",
            "source-overwrite-before-wait@2",
            "s_waitcnt expcnt(0)",
        ),
        (
            "gfx942",
            "ds_read_b32 v1, v0 | ds_read_b32 v2, v0 | v_mov_b32 v3, v1",
            "read-before-wait@3",
            "s_waitcnt lgkmcnt(1)",
        ),
        // Scalar loads end in any order.
        (
            "gfx1030",
            "s_load_dword s2, s[0:1] | s_load_dword s3, s[0:1] | s_waitcnt lgkmcnt(1) | s_mov_b32 s4, s2",
            "read-before-wait@4",
            "s_waitcnt lgkmcnt(0)",
        ),
        (
            "gfx803",
            "flat_load_dword v2, v[0:1] | s_waitcnt lgkmcnt(0) | v_mov_b32 v3, v2",
            "read-before-wait@3",
            "s_waitcnt vmcnt(0)",
        ),
        (
            "gfx1201",
            &format!("{LOADS} | v_mov_b32 v4, v2"),
            "read-before-wait@3",
            "s_wait_loadcnt 1",
        ),
        (
            "gfx1201",
            "ds_load_b32 v1, v0 | v_mov_b32 v2, v1",
            "read-before-wait@2",
            "s_wait_dscnt 0",
        ),
        (
            "gfx1201",
            "s_load_b32 s2, s[0:1] | s_mov_b32 s3, s2",
            "read-before-wait@2",
            "s_wait_kmcnt 0",
        ),
    ] {
        assert_eq!(found(mode, text), [finding], "{mode}: {text}");
        let findings = check(mode, text).findings;
        assert_eq!(remedy(&findings[0]), [wait], "{mode}: {text}");
        assert_clean(mode, &mended(text, &findings));
    }
}

#[test]
fn an_update_in_place_is_reported_as_a_read() {
    for update in ["v_and_b32 v3, 15, v3", "v_add_f32 v3, v3, v4", "v_mac_f32 v3, v4, v4"] {
        assert_eq!(found("gfx900", &format!("{LOADS} | {update}")), ["read-before-wait@3"]);
    }
}

#[test]
fn a_store_counts_as_a_load_only_before_gfx10() {
    let text = "global_load_dword v2, v[0:1], off | global_store_dword v[0:1], v3, off | \
                s_waitcnt vmcnt(1) | v_mov_b32 v4, v2";
    assert_clean("gfx900", text);
    assert_eq!(found("gfx1030", text), ["read-before-wait@4"]);
}

#[test]
fn every_path_counts() {
    let skipping =
        format!("{LOADS} | s_cbranch_scc0 use | s_waitcnt vmcnt(0) | use: v_mov_b32 v4, v2");
    assert_eq!(found("gfx900", &skipping), ["read-before-wait@5"]);
    let looping =
        "again: v_mov_b32 v4, v2 | global_load_dword v2, v[0:1], off | s_cbranch_scc0 again";
    assert_eq!(found("gfx900", looping), ["read-before-wait@1"]);
    assert_clean("gfx900", &looping.replace("again: ", "again: s_waitcnt vmcnt(0) | "));
}

#[test]
fn calls_are_followed_there_and_back() {
    let calling = |callee: &str| {
        format!(
            "{LOADS} | s_call_b64 s[4:5], f | v_mov_b32 v4, v2 | s_endpgm | f: {callee} | s_setpc_b64 s[4:5]"
        )
    };
    assert_eq!(found("gfx900", &calling("s_nop 0")), ["read-before-wait@4"]);
    assert_eq!(found("gfx900", &calling("v_mov_b32 v5, v3"))[0..1], ["read-before-wait@6"]);
    assert_clean("gfx900", &calling("s_waitcnt vmcnt(0)"));
}

#[test]
fn a_load_and_its_wait_may_be_skipped_on_one_condition() {
    let guarded = |second: &str| {
        format!(
            "s_cmp_eq_u32 s2, 0 | s_cbranch_scc1 a | global_load_dword v2, v[0:1], off | \
             a: s_cmp_eq_u32 {second}, 0 | s_cbranch_scc1 b | s_waitcnt vmcnt(0) | b: v_mov_b32 v2, 0"
        )
    };
    assert_clean("gfx900", &guarded("s2"));
    assert_eq!(found("gfx900", &guarded("s3")), ["overwrite-before-wait@7"]);
}

#[test]
fn a_test_is_remembered_through_a_copy_and_a_difference() {
    let counting_down = |step: &str| {
        format!(
            "s_cmp_eq_u32 s2, 1 | s_cbranch_scc1 end | global_load_dword v2, v[0:1], off | \
             s_mov_b32 s5, s2 | {step} | s_cmp_eq_i32 s5, 0 | s_cbranch_scc1 last | \
             s_waitcnt vmcnt(0) | last: v_mov_b32 v3, v2 | end: s_endpgm"
        )
    };
    for step in ["s_sub_i32 s5, s5, 1", "s_add_u32 s5, -1, s5", "s_add_i32 s5, s5, -1"] {
        assert_clean("gfx900", &counting_down(step));
    }
    for step in ["s_sub_i32 s5, s5, 2", "s_sub_i32 s5, 2, s5", "s_sub_i32 s5, s5, s6"] {
        assert_eq!(found("gfx900", &counting_down(step)), ["read-before-wait@9"], "{step}");
    }
}

#[test]
fn a_full_counter_has_ended_its_oldest_access() {
    let text = |later: usize| {
        format!("ds_read_b32 v1, v0 | {}v_mov_b32 v2, v1", "ds_read_b32 v3, v0 | ".repeat(later))
    };
    assert_eq!(check("gfx942", &text(14)).findings[0].insert, ["s_waitcnt lgkmcnt(14)"]);
    assert_clean("gfx942", &text(15));
}

#[test]
fn the_level_follows_what_is_known_of_addresses_and_of_the_device() {
    let flat = "flat_load_dword v2, v[0:1] | s_waitcnt vmcnt(0) | v_mov_b32 v3, v2";
    let replay = "global_load_b32 v1, v0, s[0:1] | v_mov_b32 v0, 0";
    let halves = "ds_read_u16_d16 v1, v0 | ds_read_u16_d16_hi v1, v0";
    for (mode, text, findings) in [
        ("gfx900", flat, &["warning read-before-wait@3"][..]),
        (
            "gfx900",
            &format!("{flat} | s_mov_b64 s[0:1], src_shared_base"),
            &["error read-before-wait@3"],
        ),
        (
            "gfx1100",
            "flat_load_b32 v2, v[0:1] | flat_load_b32 v2, v[4:5]",
            &["error overwrite-before-wait@2"],
        ),
        ("gfx1250:xnack+", replay, &["error source-overwrite-before-wait@2"]),
        ("gfx1250", replay, &["warning source-overwrite-before-wait@2"]),
        ("gfx1250:xnack-", replay, &[]),
        ("gfx906:sramecc+", halves, &["error half-load-under-ecc@2"]),
        ("gfx906", halves, &["warning half-load-under-ecc@2"]),
        ("gfx906:sramecc-", halves, &[]),
    ] {
        assert_eq!(leveled(mode, text), findings, "{mode}: {text}");
    }
}

#[test]
fn gfx1250_ends_some_translations_by_itself() {
    let load = "global_load_b32 v1, v0, s[0:1]";
    for between in [
        "global_load_b32 v3, v2, s[0:1] | global_load_b32 v2, v4, s[0:1]",
        "s_barrier_signal -1",
        "s_set_vgpr_msb 0",
        "s_branch 1f | 1:",
    ] {
        assert_clean("gfx1250:xnack+", &format!("{load} | {between} | v_mov_b32 v0, 0"));
    }
    assert_clean("gfx1250:xnack+", "global_load_async_to_lds_b32 v1, v0, s[0:1] | v_mov_b32 v0, 0");
}

#[test]
fn gfx1250_may_replay_an_access_under_a_new_exec() {
    for write in ["s_mov_b32 exec_lo, s2", "v_cmpx_lt_i32 0, v2"] {
        let text = format!("global_store_b32 v0, v1, s[0:1] | {write}");
        assert_eq!(leveled("gfx1250:xnack+", &text), ["warning source-overwrite-before-wait@2"]);
        assert_eq!(check("gfx1250:xnack+", &text).findings[0].insert, ["s_wait_xcnt 0"]);
        assert_clean("gfx1250:xnack-", &text);
        assert_clean("gfx1250:xnack+", &format!("global_inv | {write}"));
    }
}

#[test]
fn exports_keep_their_order_only_within_a_kind() {
    let text = |second: &str| {
        format!(
            "exp pos0 v0, v0, v0, v0 | exp {second} v4, v4, v4, v4 | s_waitcnt expcnt(1) | v_mov_b32 v0, 0"
        )
    };
    assert_clean("gfx1030", &text("pos1"));
    assert_eq!(check("gfx1030", &text("param0")).findings[0].insert, ["s_waitcnt expcnt(0)"]);
}
