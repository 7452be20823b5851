//! Advice on waits and nops that are stronger than the code needs.

use gfxas_check::{Code, Options};
use gfxas_diag::Source;

use crate::support::*;

const LOADS: &str = "global_load_dword v1, v0, s[0:1] | global_load_dword v2, v0, s[0:1]";

/// The text with all advice followed.
fn weakened(mode: &str, text: &str) -> String {
    let source = Source::new("k.s", text.replace(" | ", "\n"));
    let assembly = gfxas_asm::Options::new(target(mode));
    let code = Code::of_source(&source, &assembly, &gfxas_asm::no_files).unwrap();
    let mut lines: Vec<_> = text.split(" | ").map(String::from).collect();
    let follow = |checker: &gfxas_check::Checker| {
        let locate = checker.locator();
        for advice in checker.advice().into_iter().rev() {
            let at = locate(advice.op).line - 1;
            lines.splice(at..=at, advice.weaker);
        }
    };
    code.inspect(&Options::default(), follow).unwrap();
    lines.join(" | ")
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
        format!("{LOADS} | s_endpgm")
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
