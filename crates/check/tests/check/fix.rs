//! Mending sources.

use std::path::Path;

use gfxas_check::{Fixed, Options};

use crate::support::*;

const LOADS: &str = "global_load_dword v2, v0, s[0:1]\nglobal_load_dword v3, v0, s[0:1]\n";

fn fix_bytes(mode: &str, contents: &[u8], included: &str) -> Fixed {
    let assembly = gfxas_asm::Options::new(target(mode));
    let loader = |_: &Path| Ok(included.as_bytes().to_vec());
    gfxas_check::fix("k.s", contents, &assembly, &loader, &Options::default()).unwrap()
}

/// The mended text, which must be clean and stay as it is on a second run.
#[track_caller]
fn fixed(mode: &str, text: &str) -> String {
    let once = fix_bytes(mode, text.as_bytes(), "");
    assert!(once.report.findings.is_empty(), "{}", once.report.findings[0].diagnostic);
    assert_eq!(fix_bytes(mode, &once.source, "").edits, 0);
    String::from_utf8(once.source).unwrap()
}

/// The note that says why a source was left as it is.
#[track_caller]
fn refusal(mode: &str, text: &str) -> String {
    let fixed = fix_bytes(mode, text.as_bytes(), "");
    assert_eq!(fixed.source, text.as_bytes());
    fixed.report.findings[0].diagnostic.notes.last().unwrap().message.clone()
}

#[test]
fn each_use_gets_the_weakest_wait_after_its_label() {
    assert_eq!(
        fixed("gfx942", &format!("{LOADS}  v_mov_b32 v4, v2\nuse:\tv_mov_b32 v4, v3 // last")),
        format!(
            "{LOADS}  s_waitcnt vmcnt(1)\n  v_mov_b32 v4, v2\n\
             use:\ts_waitcnt vmcnt(0)\n    \tv_mov_b32 v4, v3 // last"
        )
    );
}

#[test]
fn a_wait_or_nop_is_tightened_unless_it_names_a_symbol() {
    let using = |wait: &str| format!("N = 1\n{LOADS}{wait}\nv_mov_b32 v4, v3\n");
    assert_eq!(
        fixed("gfx942", &using("s_waitcnt vmcnt(1) lgkmcnt(0) ; x")),
        using("s_waitcnt vmcnt(0) lgkmcnt(0) ; x")
    );
    assert_eq!(
        fixed("gfx942", &using("s_waitcnt vmcnt(N)")),
        using("s_waitcnt vmcnt(N)\ns_waitcnt vmcnt(0)")
    );
    let hazard = "v_readfirstlane_b32 s6, v1\ns_nop 1\nbuffer_store_dword v2, off, s[8:11], s6\n";
    assert_eq!(fixed("gfx906", hazard), hazard.replace("s_nop 1", "s_nop 4"));
}

#[test]
fn an_inserted_wait_counts_as_a_wait_state() {
    let text =
        "ds_read_b32 v2, v0\nv_readfirstlane_b32 s6, v1\nbuffer_store_dword v2, off, s[8:11], s6\n";
    assert_eq!(
        fixed("gfx906", text),
        text.replace("buffer", "s_waitcnt lgkmcnt(0)\ns_nop 3\nbuffer")
    );
}

#[test]
fn a_macro_is_edited_only_where_its_calls_cannot_be() {
    let using = |body: &str, calls: &str| {
        format!(".macro use r\n{body}v_mov_b32 v4, \\r\n.endm\n{LOADS}{calls}")
    };
    let calls = "use v2\nuse v3\nuse v5\n";
    let waiting = "s_waitcnt vmcnt(1)\nuse v2\ns_waitcnt vmcnt(0)\nuse v3\nuse v5\n";
    assert_eq!(fixed("gfx942", &using("", calls)), using("", waiting));
    let first = "s_mov_b32 s4, 0\n";
    assert_eq!(
        fixed("gfx942", &using(first, calls)),
        using(&format!("{first}s_waitcnt vmcnt(0)\n"), calls)
    );
    assert_eq!(fixed("gfx942", &using("", "use v3\n")), using("s_waitcnt vmcnt(0)\n", "use v3\n"));
}

#[test]
fn an_included_file_is_mended_too() {
    let fixed = fix_bytes(
        "gfx942",
        format!("{LOADS}.include \"./use.inc\"").as_bytes(),
        "v_mov_b32 v4, v3\r\n",
    );
    assert_eq!(fixed.included[Path::new("use.inc")], b"s_waitcnt vmcnt(0)\r\nv_mov_b32 v4, v3\r\n");
}

#[test]
fn the_encoding_is_kept() {
    let text = |wait: &str| format!("; r\u{e9}sum\u{e9}\n{LOADS}{wait}v_mov_b32 v4, v3\n");
    let latin1 = |text: String| text.chars().map(|c| c as u8).collect::<Vec<_>>();
    let utf16 = |text: String| {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()
    };
    for encode in [latin1, utf16] {
        assert_eq!(
            fix_bytes("gfx942", &encode(text("")), "").source,
            encode(text("s_waitcnt vmcnt(0)\n"))
        );
    }
}

#[test]
fn a_wait_goes_before_a_clause_with_a_lower_count() {
    let clause = "s_clause 1\nglobal_load_dword v5, v0, s[0:1]\nglobal_load_dword v6, v2, s[0:1]\n";
    assert_eq!(
        fixed("gfx1030", &format!("{LOADS}{clause}")),
        format!("{LOADS}s_waitcnt vmcnt(1)\n{clause}")
    );
    assert!(refusal("gfx1030", &clause.replace("v6, v2", "v6, v5")).contains("`s_clause`"));
}

#[test]
fn nothing_is_inserted_where_it_would_move_a_destination() {
    let skipping =
        format!("{LOADS}s_cbranch_scc0 2\ns_mov_b32 s4, 0\nv_mov_b32 v4, v3\ns_endpgm\n");
    assert!(refusal("gfx942", &skipping).contains("written as a number"));
    assert!(
        refusal("gfx942", &format!("{LOADS}.long 0xbf800000, 0x7e080303\n")).contains("as data")
    );
}
