//! Where findings are placed, and how they are allowed.

use gfxas_check::{Options, Rule};

use crate::support::*;

const EARLY: &str = "ds_read_b32 v1, v0 | v_mov_b32 v2, v1";

#[test]
fn a_finding_in_a_macro_shows_the_call() {
    let text = ".macro use r | v_mov_b32 v2, \\r | .endm | ds_read_b32 v1, v0 | use v1";
    let said = check("gfx900", text).findings[0].diagnostic.to_string();
    assert!(["k.s:2:", "k.s:5:", "k.s:4:"].iter().all(|place| said.contains(place)), "{said}");
}

#[test]
fn a_finding_is_allowed_by_name() {
    assert_clean("gfx900", &format!("{EARLY} ; gfxas: allow(read-before-wait)"));
    assert_eq!(
        found("gfx900", &format!("{EARLY} ; gfxas: allow(m0-index)")),
        ["read-before-wait@2"]
    );
    let mut options = Options::default();
    options.allowed.push(Rule::named("read-before-wait").unwrap());
    assert!(check_with("gfx900", EARLY, &options).findings.is_empty());
}

#[test]
fn a_jump_that_cannot_be_followed_is_named() {
    let report = check(
        "gfx900",
        "s_load_dwordx2 s[2:3], s[0:1] | s_waitcnt lgkmcnt(0) | s_swappc_b64 s[4:5], s[2:3] | s_endpgm",
    );
    assert!(report.gaps.iter().any(|gap| gap.contains("could not be followed: 1, first at k.s:3")));
}

#[test]
fn a_large_program_has_the_findings_of_its_parts() {
    let hazard =
        "v_mov_b32 v3, 0 | v_mov_b32_dpp v4, v3 row_shr:1 | v_mov_b32_dpp v5, v3 row_shr:1";
    let clean = "s_cbranch_scc0 1f | v_mov_b32 v9, 0 | 1: s_nop 7 | ".repeat(100);
    let part = format!("{EARLY} | s_waitcnt 0 | {hazard} | {clean}");
    assert_eq!(found("gfx900", &part), ["read-before-wait@2", "valu-vgpr-dpp@5"]);
    let length = part.matches(" | ").count();
    let expected = (0..100).map(|index| index * length).flat_map(|before| {
        [format!("read-before-wait@{}", before + 2), format!("valu-vgpr-dpp@{}", before + 5)]
    });
    assert_eq!(found("gfx900", &part.repeat(100)), Vec::from_iter(expected));
}

#[test]
fn a_baseline_leaves_only_what_an_edit_added() {
    let hazard = |other: &str| format!("{other} | {EARLY} | s_waitcnt 0");
    let old = format!("{} | {}", hazard("s_mov_b32 s0, 0"), hazard("s_mov_b32 s1, 0"));
    let mut options = Options::default();
    options.baseline = [&check("gfx900", &old)].into_iter().collect();
    assert!(check_with("gfx900", &format!("s_nop 0 | {old}"), &options).findings.is_empty());
    // The new finding looks like the old ones, and only its neighbours tell it apart.
    let report = check_with("gfx900", &format!("{} | {old}", hazard("s_mov_b32 s2, 0")), &options);
    assert_eq!(
        (Vec::from_iter(report.findings.iter().map(line)), report.in_baseline),
        (vec![3], 2)
    );
}

#[test]
fn a_warning_fails_only_a_strict_check() {
    let text = "ds_read_b32 v2, v3 | s_barrier | ds_write_b32 v0, v1";
    let mut strict = Options::default();
    strict.strict = true;
    assert!(!check("gfx900", text).fails() && check_with("gfx900", text, &strict).fails());
}

#[test]
fn a_misspelt_constant_is_refused_and_an_external_function_is_not() {
    let outcome = |text: &str| {
        let (source, assembly) =
            (gfxas_diag::Source::new("k.s", text), gfxas_asm::Options::new(target("gfx900")));
        gfxas_check::source(&source, &assembly, &gfxas_asm::no_files, &Options::default())
    };
    assert!(outcome("s_add_u32 s4, 1, TYPO").unwrap_err()[0].message.contains("`TYPO`"));
    assert_eq!(outcome("s_add_u32 s4, s4, f@gotpcrel32@lo + 4").unwrap().warnings, []);
    assert_eq!(outcome("s_add_u32 s4, s4, f@rel32@lo + 4").unwrap().warnings.len(), 1);
}
