//! Advice on waits and nops that are stronger than the code needs.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use gfxas_check::{Code, Options};
use gfxas_diag::Source;

use crate::llc::{EXPERT, RECORDS};
use crate::support::*;

const LOADS: &str = "global_load_dword v1, v0, s[0:1] | global_load_dword v2, v0, s[0:1]";

/// What should stand in place of each line, by its index.
fn advice(mode: &str, lines: &[String]) -> BTreeMap<usize, Vec<String>> {
    let source = Source::new("k.s", lines.join("\n") + "\n");
    let settings = gfxas_asm::Options::new(target(mode));
    let code = Code::of_source(&source, &settings, &gfxas_asm::no_files).unwrap();
    code.inspect(&Options::default(), |checker| {
        let locate = checker.locator();
        checker.advice().into_iter().map(|it| (locate(it.op).line - 1, it.weaker)).collect()
    })
    .unwrap()
}

/// A line that is left out stays as a comment, so that the others keep their numbers.
fn followed(mode: &str, lines: &[String]) -> Vec<String> {
    let mut lines = lines.to_vec();
    for (index, weaker) in advice(mode, &lines) {
        assert!(weaker.len() <= 1, "{weaker:?}");
        lines[index] = weaker.into_iter().next().unwrap_or(";".into());
    }
    lines
}

fn weakened(mode: &str, code: &str) -> String {
    let lines: Vec<_> = code.split(" | ").map(String::from).collect();
    followed(mode, &lines).join(" | ")
}

#[track_caller]
fn assert_becomes(mode: &str, code: &str, expected: &str) {
    assert_eq!(weakened(mode, code), expected);
}

#[test]
fn nops_share_what_a_hazard_needs() {
    let (write, read) = ("v_readfirstlane_b32 s4, v1", "buffer_store_dword v2, off, s[0:3], s4");
    assert_becomes(
        "gfx906",
        &format!("{write} | s_nop 7 | {read}"),
        &format!("{write} | s_nop 4 | {read}"),
    );
    assert_becomes(
        "gfx906",
        &format!("s_nop 1 | {write} | s_nop 3 | s_mov_b32 s9, 0 | s_nop 2 | {read}"),
        &format!("; | {write} | s_nop 0 | s_mov_b32 s9, 0 | s_nop 2 | {read}"),
    );
    assert_becomes(
        "gfx1250",
        "v_rcp_f32 v0, v1 | v_nop | v_nop | s_nop 0 | v_mov_b32 v2, v0",
        "v_rcp_f32 v0, v1 | ; | v_nop | ; | v_mov_b32 v2, v0",
    );
}

#[test]
fn a_wait_stays_where_it_is_a_needed_wait_state() {
    let code = "s_mov_b32 m0, 0 | s_waitcnt lgkmcnt(0) | s_movrels_b32 s2, s3";
    assert_becomes("gfx906", code, code);
}

#[test]
fn nops_stay_where_expert_scheduling_relies_on_distance() {
    let code = format!("{EXPERT} | v_mov_b32 v0, 0 | s_nop 7 | ds_store_b32 v0, v1");
    assert_becomes("gfx1201", &code, &code);
}

#[test]
fn following_all_advice_adds_no_finding() {
    let mut random = Rng::with_seed(1);
    let mut shortened = 0;
    for _ in 0..400 {
        let recorded = RECORDS[random.usize(..RECORDS.len())].mode;
        let mode = recorded.trim_end_matches("/expert");
        let runs = RECORDS.iter().filter(|it| it.mode == recorded && !it.padded().contains("on:"));
        let runs: Vec<_> = runs.collect();
        let mut lines = Vec::from_iter((mode != recorded).then(|| EXPERT.to_owned()));
        for _ in 0..6 {
            let run = runs[random.usize(..runs.len())].padded();
            lines.extend(run.split(" | ").map(String::from));
        }
        let nop = format!("s_nop {}", random.u8(..8));
        for extra in [&nop, "s_nop 0", "v_nop", "v_nop", "on:", "s_cbranch_scc1 on"] {
            lines.insert(random.usize(..=lines.len()), extra.into());
        }
        lines.push("s_endpgm".into());

        let findings = |lines: &[String]| BTreeSet::from_iter(leveled(mode, &lines.join(" | ")));
        let shorter = followed(mode, &lines);
        let added: Vec<_> = findings(&shorter).difference(&findings(&lines)).cloned().collect();
        assert!(
            added.is_empty(),
            "{mode}: {added:?}\n{}\n{}",
            lines.join(" | "),
            shorter.join(" | ")
        );
        shortened += usize::from(shorter != lines);
    }
    assert!(shortened > 300);
}

#[test]
fn a_wait_need_only_cover_what_is_used_before_the_next() {
    let text = |first: &str| {
        format!("{LOADS} | {first} | v_mov_b32 v3, v1 | s_waitcnt vmcnt(0) | v_mov_b32 v3, v2")
    };
    assert_eq!(
        weakened("gfx900", &text("s_waitcnt vmcnt(0) lgkmcnt(0)")),
        text("s_waitcnt vmcnt(1)")
    );
    assert_eq!(
        weakened("gfx900", &format!("{LOADS} | s_waitcnt vmcnt(0) | s_endpgm")),
        format!("{LOADS} | ; | s_endpgm")
    );
}

#[test]
fn a_wait_that_may_order_memory_stays() {
    for text in [
        "global_store_dword v0, v1, s[0:1] | s_waitcnt vmcnt(0) | s_endpgm",
        "global_load_dword v1, v0, s[0:1] | s_waitcnt vmcnt(0) | buffer_wbinvl1_vol",
        "ds_read_b32 v1, v0 | s_waitcnt lgkmcnt(0) | s_barrier",
    ] {
        assert_eq!(weakened("gfx900", text), text);
    }
}

/// A random kernel with loops, and with waits and nops in plenty.
fn random_kernel(random: &mut Rng) -> String {
    let mut lines = Vec::new();
    for label in 0..4 {
        lines.push(format!("l{label}:"));
        for _ in 0..random.usize(4..12) {
            let [a, b] = [(); 2].map(|()| random.u8(1..6));
            lines.push(match random.u8(..14) {
                0 | 1 => format!("global_load_dword v{a}, v{b}, s[0:1]"),
                2 => format!("global_store_dword v0, v{a}, s[0:1]"),
                3 => format!("ds_read_b32 v{a}, v0"),
                4 => format!("ds_write_b32 v0, v{a}"),
                5 => format!("s_load_dword s{}, s[0:1], 0", 8 + a),
                6 => format!("v_add_f32 v{a}, s{}, v{b}", 8 + b),
                7 => format!("v_mov_b32_dpp v{a}, v{b} row_shr:1"),
                8 => format!("v_readfirstlane_b32 s{}, v{b}", 8 + a),
                9 => format!("s_waitcnt vmcnt({})", a % 3),
                10 => "s_waitcnt vmcnt(0) lgkmcnt(0)".into(),
                11 => format!("s_nop {a}"),
                12 => "s_barrier".into(),
                _ => format!("s_cbranch_vccz l{}", a % 4),
            });
        }
    }
    lines.join("\n") + "\ns_endpgm"
}

#[test]
fn mending_leaves_nothing_and_following_advice_adds_nothing() {
    let mut random = Rng::with_seed(17);
    let mut options = Options::default();
    // Only an author can add a barrier.
    options.allowed.push(gfxas_check::Rule::named("lds-refill").unwrap());
    let mut shortened = 0;
    for mode in ["gfx906", "gfx942", "gfx1030"].repeat(40) {
        let (kernel, assembly) =
            (random_kernel(&mut random), gfxas_asm::Options::new(target(mode)));
        let fixed =
            gfxas_check::fix("k.s", kernel.as_bytes(), &assembly, &gfxas_asm::no_files, &options)
                .unwrap();
        let mended = String::from_utf8(fixed.source).unwrap().replace('\n', " | ");
        assert!(
            fixed.report.findings.is_empty(),
            "{mode}: {mended}\n{}",
            fixed.report.findings[0].diagnostic
        );
        let weaker = weakened(mode, &mended);
        let findings = check_with(mode, &weaker, &options).findings;
        assert!(findings.is_empty(), "{mode}: {mended}\n{weaker}\n{}", findings[0].diagnostic);
        shortened += usize::from(weaker != mended);
    }
    assert!(shortened > 60);
}
