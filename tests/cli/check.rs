//! `gfxas check`.

use serde_json::Value;

use crate::folder::Folder;

const SAXPY: &str = include_str!("../../examples/saxpy.s");

#[test]
fn a_source_and_its_binary_give_the_same_finding() {
    let folder = Folder::with(&[("k.s", &SAXPY.replace("s_waitcnt vmcnt(0)", ""))]);
    folder.pass("asm k.s -o k.co");
    for (file, line) in [("k.s", Value::from(28)), ("k.co", Value::Null)] {
        let run = folder.run(&format!("check --json {file}"));
        let report = &serde_json::from_str::<Value>(run.text()).unwrap()[0];
        let finding = &report["findings"][0];
        assert_eq!((run.status, &finding["rule"]), (1, &"read-before-wait".into()));
        assert_eq!((&finding["symbol"], &finding["location"]["line"]), (&"saxpy".into(), &line));
        assert_ne!(report["not_checked"].as_array().unwrap().len(), 0);
        folder.pass(&format!("check -q --allow read-before-wait {file}"));
    }
}

#[test]
fn a_misspelt_rule_gets_a_suggestion() {
    let run = Folder::with(&[("k.s", SAXPY)]).run("check --allow read-before-wiat k.s");
    assert!(run.status == 2 && run.stderr.contains("`read-before-wait`"), "{}", run.stderr);
}

#[test]
fn errors_come_first_a_flood_is_cut_short_and_the_summary_is_last() {
    let warning = "ds_read_b32 v2, v3\ns_barrier\nds_write_b32 v0, v1\ns_waitcnt 0\n";
    let flood = "ds_read_b32 v1, v0\nv_mov_b32 v2, v1\n".repeat(50);
    let folder = Folder::with(&[("k.s", &format!("{warning}{flood}"))]);
    let said = folder.run("check --mcpu gfx900 k.s").stderr;
    assert_eq!(said.matches(": error: ").count(), 3);
    assert!(said.find("50 errors of read-before-wait") < said.find("k.s:2:1: warning"), "{said}");
    assert!(said.lines().last().unwrap().starts_with("k.s: 50 errors and 1 warning in"), "{said}");
    assert_eq!(folder.run("check --all --mcpu gfx900 k.s").stderr.matches(": error: ").count(), 50);
}

#[test]
fn sarif_has_the_rule_the_level_and_an_escaped_path() {
    let folder = Folder::with(&[("k#1.s", &SAXPY.replace("s_waitcnt vmcnt(0)", ""))]);
    let log: Value = serde_json::from_str(folder.run("check --sarif k#1.s").text()).unwrap();
    let (result, rule) =
        (&log["runs"][0]["results"][0], &log["runs"][0]["tool"]["driver"]["rules"][0]);
    assert_eq!((&result["ruleId"], &result["level"]), (&rule["id"], &"error".into()));
    assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "k%231.s");
}

#[test]
fn a_binary_with_line_tables_gets_its_source_lines() {
    let folder = Folder::with(&[("k.s", "s_nop 0\nds_read_b32 v1, v0\nv_mov_b32 v2, v1\n")]);
    for stage in ["", "-c "] {
        folder.pass(&format!("asm {stage}-g --mcpu gfx900 k.s -o k.co"));
        let said = folder.run("check k.co").stderr;
        assert!(said.contains("k.s:3:1: note") && said.contains("(from k.s:2:1)"), "{said}");
    }
}

#[test]
fn a_binary_can_be_the_baseline_of_a_source() {
    let early = "ds_read_b32 v1, v0\nv_mov_b32 v2, v1\n";
    let folder = Folder::with(&[("old.s", early), ("new.s", &format!("s_nop 0\n{early}"))]);
    folder.pass("asm --mcpu gfx900 old.s -o old.co");
    folder.pass("check -q --mcpu gfx900 new.s --baseline old.co");
}

#[test]
fn bare_instructions_are_checked_up_to_a_limit() {
    // The bytes of `v_cndmask_b32 v0, v0, v0, vcc` happen to be text.
    let folder = Folder::with(&[("code.bin", "\0\x01\0\0\0\x01\0\0")]);
    assert!(folder.run("check --raw --mcpu gfx900 code.bin").stderr.contains("in 2 instructions"));
    let run = folder.run("check --raw --mcpu gfx900 code.bin --max-code-size 4");
    assert!(run.status == 1 && run.stderr.contains("`--max-code-size`"), "{}", run.stderr);
}

#[test]
fn diff_prints_what_fix_writes() {
    let early = "ds_read_b32 v1, v0\nv_mov_b32 v2, v1\n";
    let folder = Folder::with(&[
        ("a.s", ".include \"k.inc\""),
        ("b.s", ".include \"k.inc\""),
        ("k.inc", early),
    ]);
    let run = folder.run("check -q --diff --mcpu gfx900 a.s b.s");
    let patch = "--- k.inc\n+++ k.inc\n@@ -1,2 +1,3 @@\n ds_read_b32 v1, v0\n+s_waitcnt lgkmcnt(0)\n v_mov_b32 v2, v1\n";
    assert_eq!((run.status, run.text()), (1, patch));
    folder.pass("check -q --fix --mcpu gfx900 a.s b.s");
    folder.pass("check -q --diff --mcpu gfx900 k.inc");
}
