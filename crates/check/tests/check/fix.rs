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

/// A load whose use needs a wait.
const EARLY_USE: &str = "global_load_dword v2, v0, s[0:1]\nv_mov_b32 v3, v2\n";

#[test]
fn nothing_is_inserted_between_a_long_jump_and_its_numbered_destination() {
    let jumping = |distance: &str| {
        format!(
            "s_cbranch_scc0 near\ns_getpc_b64 s[4:5]\nafter: s_add_u32 s4, s4, lit({distance})\n\
             s_addc_u32 s5, s5, 0\ns_setpc_b64 s[4:5]\nnear:\n{EARLY_USE}far: s_endpgm\n"
        )
    };
    assert!(refusal("gfx942", &jumping("28")).contains("written as a number"));
    let labelled = jumping("28").replace("lit(28)", "far - after");
    assert!(fixed("gfx942", &labelled).contains("s_waitcnt vmcnt(0)"));
}

#[test]
fn an_address_that_is_kept_for_a_later_call_is_not_moved() {
    let choosing = |f: &str, g: &str| {
        format!(
            "s_cbranch_scc0 other\n\
             s_getpc_b64 s[4:5]\na: s_add_u32 s4, s4, {f}\ns_addc_u32 s5, s5, 0\ns_branch call\n\
             other: s_getpc_b64 s[4:5]\nb: s_add_u32 s4, s4, {g}\ns_addc_u32 s5, s5, 0\n\
             call:\n{EARLY_USE}s_swappc_b64 s[6:7], s[4:5]\ns_endpgm\n\
             f: s_setpc_b64 s[6:7]\ng: s_setpc_b64 s[6:7]\n"
        )
    };
    for numbered in [choosing("lit(52)", "lit(36)"), choosing("44", "32")] {
        assert!(refusal("gfx942", &numbered).contains("written as a number"), "{numbered}");
    }
    assert!(fixed("gfx942", &choosing("f - a", "g - b")).contains("s_waitcnt vmcnt(0)"));
}

#[test]
fn a_branch_in_data_keeps_only_its_own_span_from_being_mended() {
    // After an insertion, the branch would land on the literal, which looks like an instruction.
    let skipping = format!(
        ".long 0xbf840006 ; s_cbranch_scc0 6\n{EARLY_USE}s_endpgm\ns_mov_b32 s4, 0x7e000280\n"
    );
    let later = EARLY_USE.replace("v2", "v6");
    let mended = fix_bytes("gfx942", format!("{skipping}{later}").as_bytes(), "");
    let waiting = later.replace("v_mov", "s_waitcnt vmcnt(0)\nv_mov");
    assert_eq!(String::from_utf8(mended.source).unwrap(), format!("{skipping}{waiting}"));
    let [left] = &mended.report.findings[..] else { panic!("one finding should be left") };
    assert!(left.diagnostic.notes.last().unwrap().message.contains("written as a number"));
}

#[test]
fn a_source_that_checks_its_own_size_is_left_alone() {
    let text = format!("start:\n{EARLY_USE}.if . - start != 12\n.error \"too long\"\n.endif\n");
    assert!(refusal("gfx942", &text).contains("does not assemble to the same instructions"));
}

#[test]
fn an_alu_wait_before_a_clause_does_not_count_the_clause() {
    let text = format!(
        "{}\nglobal_store_b32 v0, v1, s[0:1]\nglobal_store_b32 v0, v2, s[0:1]\n\
         s_clause 1\nglobal_load_b32 v3, v0, s[0:1]\nglobal_load_b32 v1, v0, s[0:1]\n",
        crate::llc::EXPERT
    );
    let expected = text.replace("s_clause", "s_wait_alu depctr_vm_vsrc(1)\ns_clause");
    assert_eq!(fixed("gfx1201", &text), expected);
}

#[test]
fn a_first_clause_gets_an_access_before_it() {
    let clause = "s_clause 1\nglobal_load_b32 v1, v0, s[0:1]\nglobal_load_b32 v2, v0, s[0:1]\n";
    assert_eq!(fixed("gfx1250", clause), format!("global_wb\nv_nop\n{clause}"));
}

#[test]
fn a_remedy_may_uncover_another_violation() {
    let load = "lds_param_load v1, attr0.x wait_vdst:15\n";
    let text = format!("v_mov_b32 v1, v2\n{load}{load}");
    assert_eq!(fixed("gfx1100", &text), text.replace(":15", ":0"));
}

#[test]
fn the_nops_of_an_error_and_of_a_warning_add_up() {
    let products = "v_wmma_i32_16x16x64_iu8 v[0:7], v[8:15], v[16:23], v[0:7]\n\
                    v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[16:23], v[0:7]\n";
    let mended = fixed("gfx1250", &format!("{products}v_mov_b32 v30, v0\n"));
    assert_eq!(mended, format!("{products}{}v_mov_b32 v30, v0\n", "v_nop\n".repeat(7)));
}

#[test]
fn the_example_of_each_rule_with_a_remedy_is_mended() {
    let has_remedy = |mode, code| check(mode, code).findings.iter().all(|it| !it.edits.is_empty());
    let mendable: Vec<_> = examples().filter(|&(_, mode, code)| has_remedy(mode, code)).collect();
    assert!(mendable.len() >= 50);
    for (_, mode, code) in mendable {
        assert_ne!(fixed(mode, code), code);
    }
}
