//! Diagnostics and their fixes.

use serde_json::{Value, json};

use super::{Editor, GFX942, KERNEL, TILE, kernel, source};

const LOAD: &str = "global_load_dword v1, v0, s[0:1]\n";
const USE: &str = "v_add_f32 v2, v1, v1\n";

#[test]
fn a_finding_in_a_macro_shows_at_the_call_with_the_body() {
    let mut editor = kernel();
    let version = editor.count;
    assert_eq!(editor.diagnostics("k.s"), ["4 twice: read-before-wait"]);
    let published = editor.published("k.s");
    assert_eq!(published["version"], version);
    let related = &published["diagnostics"][0]["relatedInformation"];
    assert_eq!(editor.places(related), ["tile.inc:3", "k.s:3"]);
}

#[test]
fn an_error_in_a_repetition_shows_in_its_body() {
    let mut editor = source(".irp n, 1, 2\n  v_mov_b32 v\\n, 0 nonsense\n.endr\n");
    let found = editor.diagnostics("k.s");
    assert!(found.len() == 1 && found[0].starts_with("2 nonsense: "), "{found:?}");
}

#[test]
fn only_a_finding_that_an_error_may_explain_is_hidden() {
    let (error, end) = ("s_waitcnt vmcnt(\n", "s_endpgm\n");
    let cases = [
        ([error, LOAD, USE, end], true),
        ([LOAD, USE, error, end], true),
        ([LOAD, error, USE, end], false),
        (["top:\n", &[LOAD, USE].concat(), error, "s_cbranch_scc0 top\ns_endpgm"], true),
        ([LOAD, "s_cbranch_scc0 on\ns_nop 0\n", error, &["on:\n", USE, end].concat()], false),
    ]
    .map(|(lines, is_shown)| (lines.concat(), is_shown));
    let mut editor = source("");
    for (text, is_shown) in cases {
        editor.type_in("k.s", &text);
        let found = editor.diagnostics("k.s");
        assert_eq!(found.iter().any(|it| it.ends_with("read-before-wait")), is_shown, "{text}");
    }
}

#[test]
fn a_mistyped_last_instruction_gives_one_error() {
    let text = include_str!("../../../examples/saxpy.s");
    let mut editor = source(text);
    for (right, wrong) in
        [("s_endpgm", "s_endpg"), ("s_load_dwordx4", "s_load"), ("_ptr 1", "_pt 1")]
    {
        editor.type_in("k.s", &text.replace(right, wrong));
        assert_eq!(editor.diagnostics("k.s").len(), 1, "{:?}", editor.diagnostics("k.s"));
    }
}

#[test]
fn a_misspelt_constant_is_an_error() {
    let found = source("TILE = 1\ns_mov_b32 s0, TIEL\ns_endpgm").diagnostics("k.s");
    assert!(
        found.len() == 1 && found[0].starts_with("2 ") && found[0].contains("TIEL"),
        "{found:?}"
    );
}

#[test]
fn an_unsaved_include_stands_in_until_it_is_closed() {
    let mut editor = kernel();
    editor.type_in("tile.inc", &TILE.1.replace("  v_add", "  s_waitcnt vmcnt(0)\n  v_add"));
    assert_eq!(editor.diagnostics("k.s"), [""; 0]);
    editor.close("tile.inc");
    assert_eq!(editor.diagnostics("k.s"), ["4 twice: read-before-wait"]);
    assert_eq!(editor.diagnostics("tile.inc"), [""; 0]);
}

#[test]
fn an_open_include_is_checked_through_a_source_on_the_disk() {
    let source = KERNEL.1.replace("tile.inc", "../all.inc");
    let all = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\n.include \"é lib/tile.inc\"";
    let files = [("src/k.s", &*source), ("all.inc", all), ("é lib/tile.inc", TILE.1)];
    let mut editor = Editor::with(&files);
    editor.open("é lib/tile.inc");
    assert_eq!(editor.diagnostics("é lib/tile.inc"), ["3 v_add_f32: read-before-wait"]);
}

#[test]
fn an_error_in_a_closed_include_shows_where_it_is_included() {
    let mut editor = Editor::with(&[GFX942, ("k.s", "\n.include \"a.inc\"\ns_endpgm")]);
    editor.open("k.s");
    assert_eq!(editor.diagnostics("k.s"), ["2 \"a.inc\": cannot find `a.inc`"]);
    editor.folder.write("a.inc", "s_nap 0");
    editor.notify("workspace/didChangeWatchedFiles", json!({"changes": []}));
    assert!(editor.diagnostics("k.s")[0].starts_with("2 .include: unknown instruction"));
}

fn actions(editor: &mut Editor, marked: &str, only: Value) -> Vec<Value> {
    let context = json!({"context": {"diagnostics": [], "only": only}});
    editor.ask_at("codeAction", "k.s", marked, context).as_array().unwrap().clone()
}

#[test]
fn a_quick_fix_mends_its_finding() {
    let mut editor = kernel();
    assert_eq!(actions(&mut editor, "s_endpgm", json!(["quickfix"])).len(), 0);
    let action = &actions(&mut editor, "twice v1|", Value::Null)[0];
    assert_eq!(action["title"], "Insert `s_waitcnt vmcnt(0)`");
    editor.apply(&action["edit"]);
    assert!(editor.text("k.s").contains("TILE\n  s_waitcnt vmcnt(0)\n  twice v1\n"));
    assert_eq!(editor.diagnostics("k.s"), [""; 0]);
}

#[test]
fn one_action_mends_what_the_command_line_mends() {
    let included = format!(".macro copy\n{LOAD}{USE}.endm\n").replace('\n', "\r\n");
    let text = format!(".include \"a.inc\"\ncopy\ncopy\ns_nop 0 ; é\n{LOAD}{USE}s_endpgm");
    let resolves =
        json!({"textDocument": {"codeAction": {"resolveSupport": {"properties": ["edit"]}}}});
    for capabilities in [json!({}), resolves] {
        let files = [GFX942, ("a.inc", &included), ("k.s", &text)];
        let mut editor = Editor::start(&files, capabilities, Value::Null);
        editor.open("k.s");
        let action = actions(&mut editor, ".include", json!(["source.fixAll"])).remove(0);
        let action = editor.ask("codeAction/resolve", action);
        editor.apply(&action["edit"]);
        assert_eq!(editor.diagnostics("k.s"), [""; 0]);
        assert_eq!(editor.folder.text("k.s"), text);
        editor.folder.pass("check -q --fix k.s");
        for name in ["k.s", "a.inc"] {
            assert_eq!(editor.text(name), editor.folder.text(name));
        }
    }
}

#[test]
fn edits_carry_versions_where_the_editor_checks_them() {
    let capabilities = json!({"workspace": {"workspaceEdit": {"documentChanges": true}}});
    let mut editor = Editor::start(&[GFX942, TILE, KERNEL], capabilities, Value::Null);
    editor.open("k.s");
    let version = editor.count;
    let edit = &actions(&mut editor, "twice", Value::Null)[0]["edit"];
    assert_eq!(edit["documentChanges"][0]["textDocument"]["version"], version);
}
