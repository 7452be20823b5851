//! The advice on how short each nop could be.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use gfxas_check::{Code, Options};
use gfxas_diag::Source;

use crate::llc::{EXPERT, RECORDS};
use crate::support::*;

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

#[track_caller]
fn assert_becomes(mode: &str, code: &str, expected: &str) {
    let lines: Vec<_> = code.split(" | ").map(String::from).collect();
    assert_eq!(followed(mode, &lines).join(" | "), expected);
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
