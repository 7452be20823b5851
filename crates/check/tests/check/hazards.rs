//! The levels of hazards, and those that AMD's manuals give and llc does not.

use gfxas_check::{Options, Rule};

use crate::llc::EXPERT;
use crate::support::*;

const MFMA: &str = "v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], v[0:3]";
const OTHER_MFMA: &str = "v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[6:7], v[8:11]";
const WMMA: &str = "v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[16:23], v[24:31]";

/// Each case is a processor, its code, and the findings with their levels.
#[track_caller]
fn assert_leveled(cases: &[(&str, &str, &[&str])]) {
    for &(mode, code, expected) in cases {
        assert_eq!(leveled(mode, code), expected, "{mode}: {code}");
    }
}

fn remedies(mode: &str, code: &str) -> Vec<String> {
    check(mode, code).findings.iter().map(|it| remedy(it).join(" | ")).collect()
}

#[test]
fn what_only_llvm_pads_is_a_warning() {
    let lane = "v_readlane_b32 s0, v1, 0";
    assert_leveled(&[
        (
            "gfx942",
            "s_mov_b32 m0, 0 | buffer_load_dword off, s[4:7], 0 lds",
            &["warning m0-buffer-load@2"],
        ),
        ("gfx942", "s_mov_b32 m0, 0 | global_load_lds_dword v[0:1], off", &["error m0-index@2"]),
        (
            "gfx942",
            &format!("{lane} | s_and_b32 s0, s0, 3 | v_mov_b32 v2, s0"),
            &["warning valu-sgpr-valu@3"],
        ),
        (
            "gfx942",
            &format!("{lane} | s_and_b32 s1, s1, 3 | v_mov_b32 v2, s0"),
            &["error valu-sgpr-valu@3"],
        ),
        (
            "gfx906",
            &format!("{lane} | s_mov_b32 s1, 0 | global_store_dword v0, v1, s[0:1]"),
            &["error valu-sgpr-vmem@3"],
        ),
        ("gfx1250", "v_rcp_f32 v0, v1 | s_nop 0 | v_mov_b32 v2, v0", &["warning trans-overlap@3"]),
        ("gfx1250", "v_rcp_f32 v0, v1 | v_mov_b32 v2, v0", &["error trans-overlap@2"]),
        (
            "gfx1100",
            "v_cmpx_eq_u32 v0, v1 | v_nop | v_permlane64_b32 v2, v3",
            &["warning cmpx-permlane@3"],
        ),
        (
            "gfx1030",
            "v_cmpx_eq_u32 v0, v1 | v_permlane16_b32 v2, v3, s0, s1",
            &["warning cmpx-permlane@2"],
        ),
        ("gfx1030", "v_cmpx_eq_u32 v0, v1 | s_nop 0 | v_permlane16_b32 v2, v3, s0, s1", &[]),
    ]);
}

#[test]
fn a_scalar_write_of_exec_supersedes_a_compare() {
    for (user, rule) in [
        (MFMA, "valu-exec-mfma"),
        ("v_mov_b32_dpp v2, v1 row_shl:1", "valu-exec-dpp"),
        ("v_readfirstlane_b32 s0, v1", "valu-exec-lane"),
        ("v_permlane32_swap_b32 v0, v1", "cmpx-lane-swap"),
    ] {
        for (between, level) in [
            ("s_mov_b64 exec, -1", "warning"),
            ("s_or_saveexec_b64 s[2:3], -1", "warning"),
            ("s_mov_b32 exec_lo, -1", "error"),
            ("s_mov_b64 s[2:3], exec", "error"),
            ("s_cbranch_scc0 1f | s_mov_b64 exec, -1 | 1: s_nop 0", "error"),
        ] {
            let code = format!("v_cmpx_eq_u32 vcc, v8, v9 | {between} | {user}");
            let line = code.split(" | ").count();
            assert_eq!(leveled("gfx950", &code), [format!("{level} {rule}@{line}")], "{code}");
        }
    }
}

#[test]
fn an_mfma_in_between_takes_its_time() {
    let read = "v_mov_b32 v20, v0";
    // The result needs 7 wait states. The second MFMA starts after 3, and gives 1 itself.
    assert_leveled(&[
        (
            "gfx942",
            &format!("{MFMA} | {OTHER_MFMA} | s_nop 1 | {read}"),
            &["error mfma-result-read@4"],
        ),
        (
            "gfx942",
            &format!("{MFMA} | {OTHER_MFMA} | s_nop 2 | {read}"),
            &["warning mfma-result-read@4"],
        ),
        (
            "gfx942",
            &format!("{MFMA} | s_nop 2 | {OTHER_MFMA} | {read}"),
            &["error mfma-result-read@4"],
        ),
        (
            "gfx942",
            &format!("{MFMA} | {OTHER_MFMA} | {OTHER_MFMA} | {read}"),
            &["warning mfma-result-read@4"],
        ),
        ("gfx942", &format!("{MFMA} | {OTHER_MFMA} | s_nop 5 | {read}"), &[]),
    ]);
}

#[test]
fn an_mfma_waits_for_the_one_in_between() {
    let (user, write) = ("v_mfma_f32_16x16x16_f16 v[12:15], v[0:1], v[6:7], 0", "v_mov_b32 v0, 0");
    let short = "v_mfma_f32_4x4x4_16b_f16 v[8:11], v[4:5], v[6:7], 0";
    assert_leveled(&[
        ("gfx942", &format!("{MFMA} | {OTHER_MFMA} | {user}"), &["warning mfma-result-factor@3"]),
        ("gfx942", &format!("{MFMA} | {short} | {user}"), &["error mfma-result-factor@3"]),
        // gfx950 needs one wait state more than two products of 4 passes give.
        ("gfx950", &format!("{MFMA} | {OTHER_MFMA} | {user}"), &["error mfma-result-factor@3"]),
        ("gfx942", &format!("{write} | {OTHER_MFMA} | {user}"), &["warning valu-vgpr-mfma@3"]),
        ("gfx942", &format!("{write} | s_nop 0 | {user}"), &["error valu-vgpr-mfma@3"]),
        ("gfx942", &format!("{OTHER_MFMA} | {write} | {user}"), &["error valu-vgpr-mfma@3"]),
    ]);
}

#[test]
fn a_wmma_may_end_sooner_than_llvm_assumes() {
    let (read, fp8) =
        ("v_mov_b32 v40, v0", "v_wmma_f32_16x16x64_fp8_fp8 v[0:7], v[8:15], v[16:23], 0");
    let alone = "s_setreg_imm32_b32 hwreg(26, 2, 1), 1";
    assert_leveled(&[
        ("gfx1250", &format!("{WMMA} | v_nop | {read}"), &["error wmma-overlap@3"]),
        ("gfx1250", &format!("{fp8} | {read}"), &["error wmma-overlap@2"]),
        ("gfx1250", &format!("{fp8} | v_nop | {read}"), &["warning wmma-overlap@3"]),
        ("gfx1251", &format!("{fp8} | v_nop | {read}"), &["error wmma-overlap@3"]),
        ("gfx1250", &format!("{alone} | {WMMA} | {read}"), &["warning wmma-overlap@3"]),
        (
            "gfx1250",
            &format!("{WMMA} | {} | {read}", WMMA.replace("v[0:7]", "v[48:55]")),
            &["warning wmma-overlap@3"],
        ),
    ]);
}

#[test]
fn the_manuals_ask_for_more_than_llc() {
    let single = "v_mfma_f32_16x16x4_f32 v[0:3], v10, v11, v[0:3]";
    for (mode, code, expected) in [
        ("gfx942", &*format!("{MFMA} | {single}"), "s_nop 4"),
        ("gfx942", &format!("{single} | {MFMA}"), "s_nop 7"),
        (
            "gfx90a",
            "v_mfma_f32_16x16x16f16 a[0:3], v[0:1], v[2:3], 0 | v_mfma_f32_4x4x4f16 a[0:3], v[0:1], v[2:3], a[0:3]",
            "s_nop 7",
        ),
        ("gfx942", &format!("v_dot4_i32_i8 v10, v20, v21, v22 | {single}"), "s_nop 2"),
        ("gfx906", "s_setvskip 1, 0 | s_getreg_b32 s0, hwreg(HW_REG_MODE)", "s_nop 1"),
        ("gfx906", "v_cmpx_eq_u32 vcc, v0, v1 | v_mov_b32 v2, execz", "s_nop 4"),
        ("gfx1250", &format!("{WMMA} | v_nop | v_nop | v_mov_b32 v25, 0"), "v_nop | v_nop"),
    ] {
        assert_eq!(remedies(mode, code), [expected], "{mode}: {code}");
    }
    assert_clean("gfx950", &format!("{single} | {MFMA}"));
    assert_clean("gfx906", "v_cmp_eq_u32 vcc, v0, v1 | v_mov_b32 v2, execz");
    assert_clean("gfx906", "s_setreg_b32 hwreg(HW_REG_MODE, 0, 23), s0 | v_mov_b32 v0, 0");
}

#[test]
fn one_mistake_gives_one_finding() {
    assert_eq!(
        found("gfx942", &format!("{MFMA} | v_mov_b32 v20, v0 | v_mov_b32 v21, v1")),
        ["mfma-result-read@2"]
    );
    let stored = "buffer_store_dword v0, off, s[0:3], s4 | s_mov_b32 s4, 0 | s_mov_b32 s0, 0";
    assert_eq!(found("gfx1010", stored), ["vmem-sgpr-overwrite@2"]);
}

#[test]
fn a_warning_hides_no_error() {
    let code = "v_readlane_b32 s0, v9, 0 | v_cndmask_b32 v2, v3, v4, s[0:1] | v_mov_b32 v5, s0";
    assert_eq!(leveled("gfx942", code), ["warning valu-mask-valu@2", "error valu-sgpr-valu@3"]);
}

#[test]
fn a_finding_is_the_same_among_many() {
    let pair = "v_cmp_eq_u32 vcc, v0, v1 | v_cndmask_b32 v2, v3, v4, vcc";
    let findings = check("gfx942", &vec![pair; 50].join(" | ")).findings;
    assert_eq!(findings.len(), 50);
    assert!(findings.iter().all(|it| remedy(it) == ["s_nop 1"]));
}

#[test]
fn allowing_a_rule_allows_the_parts_that_were_split_off() {
    let code = "s_mov_b32 m0, 0 | buffer_load_dword off, s[4:7], 0 lds | v_mov_b32 v1, 0 | v_add_f32_dpp v2, v3, v1 row_shl:1";
    assert_eq!(found("gfx942", code), ["m0-buffer-load@2", "dpp-other-source@4"]);
    let mut options = Options::default();
    options.allowed = ["m0-index", "valu-vgpr-dpp"].map(|name| Rule::named(name).unwrap()).into();
    assert!(check_with("gfx942", code, &options).findings.is_empty());
}

#[test]
fn a_hazard_is_found_past_many_branches() {
    let diamonds: String =
        (0..8).map(|n| format!("s_cbranch_scc1 l{n} | s_nop {} | l{n}: | ", n % 3)).collect();
    let code = format!(
        "v_mfma_f32_32x32x8_f16 v[0:15], v[20:21], v[22:23], 0 | {diamonds}v_mov_b32 v30, v0"
    );
    assert_eq!(remedies("gfx942", &code), ["s_nop 2"]);
}

#[test]
fn expert_scheduling_gets_the_weakest_wait() {
    let (write, store) = ("v_mov_b32 v0, 0", "ds_store_b32 v0, v1");
    for (code, expected) in [
        (format!("{write} | v_mov_b32 v2, 0 | v_mov_b32 v3, 0 | {store}"), "va_vdst(2)"),
        // A transcendental instruction can end before an earlier plain one, or after a later one.
        (format!("{write} | v_rcp_f32 v2, v9 | v_mov_b32 v3, 0 | {store}"), "va_vdst(1)"),
        (format!("v_rcp_f32 v0, v9 | v_mov_b32 v3, 0 | {store}"), "va_vdst(0)"),
        (format!("{write} | s_cbranch_scc1 on | v_mov_b32 v2, 0 | on: {store}"), "va_vdst(0)"),
        (
            format!("{store} | ds_store_b32 v2, v3 | global_store_b32 v2, v3, s[0:1] | {write}"),
            "vm_vsrc(1)",
        ),
        (format!("{store} | ds_store_b32 v2, v3 | s_wait_dscnt 2 | {write}"), "vm_vsrc(1)"),
        (format!("{store} | s_wait_storecnt 0 | {write}"), "vm_vsrc(0)"),
    ] {
        let code = format!("{EXPERT} | {code}");
        assert_eq!(remedies("gfx1201", &code), [format!("s_wait_alu depctr_{expected}")], "{code}");
    }
}

#[test]
fn expert_scheduling_counts_only_while_it_is_on() {
    let (pair, off) =
        ("v_mov_b32 v0, 0 | ds_store_b32 v0, v1", "s_setreg_imm32_b32 hwreg(26, 0, 2), 0");
    assert_leveled(&[
        ("gfx1201", pair, &[]),
        ("gfx1201", &format!("{EXPERT} | {pair}"), &["error expert-valu-memory@3"]),
        ("gfx1201", &format!("{EXPERT} | {off} | {pair}"), &[]),
        (
            "gfx1201",
            &format!("{EXPERT} | {}", pair.replace('|', "| s_nop 7 |")),
            &["warning expert-valu-memory@4"],
        ),
        (
            "gfx1201",
            &format!("{EXPERT} | ds_store_b32 v0, v1 | s_wait_dscnt 0 | v_mov_b32 v1, 0"),
            &[],
        ),
        (
            "gfx1201",
            &format!(
                "{EXPERT} | again: ds_store_b32 v0, v1 | s_wait_alu depctr_vm_vsrc(0) | v_mov_b32 v0, 0 | s_cbranch_scc1 again"
            ),
            &["error expert-valu-memory@2"],
        ),
    ]);
}

#[test]
fn a_clause_holds_one_kind() {
    let (load, store) = ("global_load_b32 v1, v0, s[0:1]", "global_store_b32 v0, v2, s[0:1]");
    assert_leveled(&[
        (
            "gfx1100",
            &format!("s_clause 2 | {load} | s_nop 0 | buffer_load_b32 v3, off, s[0:3], 0"),
            &[],
        ),
        ("gfx1100", &format!("s_clause 1 | {load} | {store}"), &["error clause-contents@3"]),
        (
            "gfx1100",
            &format!("s_clause 1 | {load} | s_waitcnt vmcnt(0)"),
            &["error clause-contents@3"],
        ),
        ("gfx1010", "s_clause 1 | s_waitcnt_vscnt null, 0 | global_load_dword v1, v0, s[0:1]", &[]),
        ("gfx1250", &format!("global_wb | v_nop | s_clause 1 | {load} | {store}"), &[]),
        (
            "gfx1250",
            &format!("s_cbranch_scc1 on | global_wb | on: s_clause 1 | {load} | {store}"),
            &["warning first-access-in-clause@3"],
        ),
    ]);
}

#[test]
fn an_atomic_is_not_repeated_once_earlier_accesses_are_translated() {
    let (store, atomic) =
        ("global_store_b32 v0, v1, s[0:1]", "global_atomic_add_u32 v0, v2, s[2:3]");
    assert_eq!(
        remedies("gfx1250:xnack+", &format!("{store} | {atomic} | {atomic}")),
        ["s_wait_xcnt 0"]
    );
    assert_eq!(
        found("gfx1250:xnack+", &format!("{store} | s_wait_loadcnt 0 | {atomic}")),
        ["xnack-atomic@3"]
    );
    assert_clean("gfx1250:xnack+", &format!("{store} | s_wait_storecnt 0 | {atomic}"));
    assert_clean("gfx1250:xnack-", &format!("{store} | {atomic}"));
}

#[test]
fn a_wide_multiply_add_may_overwrite_only_the_high_half_of_its_addend() {
    assert_leveled(&[
        ("gfx1100", "v_mad_u64_u32 v[2:3], null, v0, s5, v[1:2]", &[]),
        ("gfx1100", "v_mad_u64_u32 v[2:3], null, v2, s5, v[1:2]", &["error result-overlap@1"]),
        ("gfx1100", "v_mad_u64_u32 v[2:3], null, v0, s5, v[3:4]", &["error result-overlap@1"]),
    ]);
}

#[test]
fn the_erratum_of_the_wide_multiply_add_ends_with_gfx11_0() {
    let in_place = "v_mad_u64_u32 v[2:3], null, v2, s5, v[2:3]";
    assert_eq!(found("gfx11-generic", in_place), ["result-overlap@1"]);
    for mode in ["gfx1030", "gfx1150", "gfx1170"] {
        assert_clean(mode, in_place);
    }
}

#[test]
fn a_dual_instruction_may_not_overwrite_the_source_of_a_transcendental() {
    let text = "v_rcp_f32 v6, v7 | v_dual_mov_b32 v7, 0 :: v_dual_mov_b32 v2, 0";
    assert_eq!(leveled("gfx1250", text), ["error trans-overlap@2"]);
}

#[test]
fn a_transcendental_holds_only_its_own_half_of_a_register() {
    let rcp = "v_rcp_f16 v3.l, v4.l";
    for (mode, other_half, own_half, finding) in [
        ("gfx1100", "v_mov_b16 v5.l, v3.h", "v_mov_b16 v5.l, v3.l", "trans-result-use@2"),
        ("gfx12-5-generic", "v_mov_b16 v5.l, v3.h", "v_mov_b32 v5, v3", "trans-overlap@2"),
        ("gfx12-5-generic", "v_mov_b16 v4.h, 0", "v_mov_b16 v4.l, 0", "trans-overlap@2"),
    ] {
        assert_clean(mode, &format!("{rcp} | {other_half}"));
        assert_eq!(found(mode, &format!("{rcp} | {own_half}")), [finding]);
    }
}

#[test]
fn a_scalar_load_takes_the_place_of_a_lane_mask() {
    let loading = |register: &str| {
        format!(
            "v_cndmask_b32 v0, v1, v2, s[0:1] | s_load_b32 {register}, s[4:5] | \
             s_waitcnt lgkmcnt(0) | s_mov_b32 s0, 0 | v_mov_b32 v3, s0"
        )
    };
    assert_clean("gfx1100/64", &loading("s0"));
    assert_eq!(found("gfx1100/64", &loading("s1")), ["mask-overwrite@5"]);
}

#[test]
fn a_return_address_needs_no_wait() {
    let calling = "v_mov_b32 v0, s30 | s_call_b64 s[30:31], f | s_endpgm | f: s_setpc_b64 s[30:31]";
    assert_clean("gfx1201", calling);
}

#[test]
fn a_wait_that_may_be_enough_leaves_a_warning() {
    let level = |code: &str| leveled("gfx1250:xnack-", &format!("{EXPERT} | {code}"));
    for (between, expected) in [
        ("v_fmac_f64 v[2:3], v[4:5], v[4:5]", "warning"),
        ("v_wmma_f32_16x16x32_f16 v[8:15], v[16:23], v[24:31], v[8:15]", "warning"),
        ("v_rcp_f32 v2, v3", "error"),
    ] {
        let code = format!(
            "v_mov_b32 v0, 0 | {between} | s_wait_alu depctr_va_vdst(1) | ds_store_b32 v0, v1"
        );
        assert_eq!(level(&code), [format!("{expected} expert-valu-memory@5")]);
    }
    for (store, wait, expected) in [
        ("global_store_b32 v0, v1, s[0:1]", "s_wait_xcnt 0", "warning"),
        ("global_store_b32 v0, v1, s[0:1]", "s_wait_xcnt 1", "error"),
        ("global_store_b32 v0, v1, s[0:1]", "s_wait_loadcnt 0", "error"),
        ("ds_store_b32 v0, v1", "s_wait_xcnt 0", "error"),
    ] {
        let code = format!("{store} | {wait} | v_mov_b32 v1, 0");
        assert_eq!(level(&code), [format!("{expected} expert-source-overwrite@4")]);
    }
}
