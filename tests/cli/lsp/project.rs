//! `gfxas.toml` and the editor's settings.

use serde_json::json;

use super::Editor;
use crate::folder::Folder;

const FILES: [(&str, &str); 3] = [
    ("gfxas.toml", "mcpu = 'gfx942'\ninclude = ['lib']\n[define]\nN = 3\n"),
    ("lib/a.inc", ".if N != 3\n.error \"other N\"\n.endif\n"),
    ("src/k.s", ".include \"a.inc\"\nv_accvgpr_write_b32 a0, N\ns_endpgm\n"),
];

#[test]
fn the_editor_and_the_command_line_read_the_project_file() {
    let mut editor = Editor::with(&FILES);
    editor.open("src/k.s");
    assert_eq!(editor.diagnostics("src/k.s"), [""; 0]);
    let folder = &editor.folder;
    folder.pass("check -q src/k.s");
    folder.pass("asm src/k.s -o k.co --depfile k.d");
    folder.pass("diff src/k.s k.co");
    assert!(["lib/a.inc", "gfxas.toml"].iter().all(|name| folder.text("k.d").contains(name)));
    let mut from_below = folder.command("asm k.s -o ../again.co");
    assert!(from_below.current_dir(folder.path("src")).status().unwrap().success());
    assert_eq!(folder.read("again.co"), folder.read("k.co"));
}

#[test]
fn flags_and_the_editors_settings_win() {
    let mut editor = Editor::start(&FILES, json!({}), json!({"define": {"N": 4}}));
    editor.open("src/k.s");
    assert_eq!(editor.diagnostics("src/k.s"), ["1 .include: other N"]);
    let settings = json!({"settings": {"gfxas": {"mcpu": "gfx1100"}}});
    editor.notify("workspace/didChangeConfiguration", settings);
    assert!(editor.diagnostics("src/k.s")[0].starts_with("2 v_accvgpr_write_b32"));
    editor.folder.fail("check src/k.s -D N=4", 1, "other N");
    editor.folder.fail("check src/k.s --mcpu gfx1100", 1, "gfx1100");
}

#[test]
fn a_source_may_name_another_processor() {
    let source = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx1100\"\ns_code_end\n";
    Folder::with(&[FILES[0], ("k.s", source)]).pass("asm k.s -o k.co");
}

#[test]
fn llvms_command_lines_do_not_read_it() {
    let folder = Folder::with(&[("gfxas.toml", "not toml"), ("k.s", "s_endpgm\n")]);
    folder.pass("mc -triple=amdgcn-amd-amdhsa -mcpu=gfx942 k.s");
    folder.pass("cc -target amdgcn-amd-amdhsa -mcpu=gfx942 -c k.s");
}

#[test]
fn a_mistake_in_the_settings_is_located() {
    let cases = [
        ("\nmcpu = 'gfx9420'", "gfxas.toml:2:8: error: unknown processor"),
        ("mpcu = 'gfx942'", "gfxas.toml:1:1: error: unknown field `mpcu`"),
        ("define = { N = 'one' }", "gfxas.toml:1:16: error: invalid type"),
        ("mcpu = gfx942", "gfxas.toml:1:8: error:"),
    ];
    for (text, message) in cases {
        let mut editor = Editor::with(&[("gfxas.toml", text), ("k.s", "")]);
        editor.folder.fail("asm k.s -o k.co", 1, message);
        editor.open("k.s");
        assert!(editor.diagnostics("k.s")[0].contains("gfxas.toml: "));
    }
    let mut editor = Editor::start(&FILES, json!({}), json!({"wave": 16}));
    editor.open("src/k.s");
    assert!(editor.diagnostics("src/k.s")[0].contains("32 or 64"));
}

#[test]
fn the_manuals_project_file_is_valid() {
    let page = include_str!("../../../docs/editors.md");
    let settings = page.split_once("```toml\n# gfxas.toml").unwrap().1.split_once("```").unwrap().0;
    Folder::with(&[("gfxas.toml", settings), ("k.s", "s_nop TILE\n")]).pass("asm k.s -o k.co");
}
