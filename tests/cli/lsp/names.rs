//! Hover, completion, navigation, renaming and colours.

use serde_json::{Value, json};

use super::{Editor, GFX942, KERNEL, TILE, kernel, source};

#[track_caller]
fn assert_hover(editor: &mut Editor, marked: &str, parts: &[&str]) {
    let hover = editor.ask_at("hover", "k.s", marked, json!({}));
    let text = hover["contents"]["value"].as_str().unwrap_or_default();
    assert!(parts.iter().all(|part| text.contains(part)), "{marked}: {text}");
}

#[test]
fn hover_describes_instructions_symbols_and_macros() {
    let mut editor = kernel();
    let load =
        ["s[0:1] offset:64", "1. result: a VGPR", "an SGPR pair", "dc508040 01000000", "`vmcnt`"];
    assert_hover(&mut editor, "global_|load", &load);
    assert_hover(&mut editor, "s2, TI|LE", &["TILE = 64 (0x40)"]);
    assert_hover(&mut editor, "twice|", &[".macro twice reg, by=2"]);
    assert_eq!(editor.ask_at("hover", "k.s", "/* |", json!({})), Value::Null);
}

#[test]
fn hover_gives_the_value_at_that_line_and_a_registers_place() {
    let text =
        ".vgpr x\n.vgpr tile, 4\nN = 1\n.long N\nN = 2\nv_mov_b32 tile[1], x\nv_add_f32 v9\n";
    let mut editor = source(text);
    assert_hover(&mut editor, ".long |N", &["N = 1"]);
    assert_hover(&mut editor, "|tile[1]", &["tile = v[2:5]"]);
    assert_hover(&mut editor, "|v_add", &["3. source", "VOP2", "VOP3"]);
}

#[test]
fn hover_names_each_generations_counter() {
    let cases = [
        ("gfx942", "global_store_dword v0, v1, s[0:1]", "in `vmcnt` until"),
        ("gfx942", "flat_load_dword v0, v[0:1]", "`vmcnt` and `lgkmcnt`"),
        ("gfx1100", "global_store_b32 v0, v1, s[0:1]", "in `vscnt` until"),
        ("gfx1201", "s_load_b32 s0, s[0:1], 0", "in `kmcnt` until"),
    ];
    let mut editor = source("");
    for (processor, line, counter) in cases {
        editor
            .type_in("k.s", &format!(".amdgcn_target \"amdgcn-amd-amdhsa--{processor}\"\n{line}"));
        assert_hover(&mut editor, line, &[counter]);
    }
}

#[test]
fn completion_offers_what_fits_the_place() {
    let cases: [(&str, &[&str], &[&str]); 7] = [
        ("v_mfma_|", &["v_mfma_f32_32x32x8_f16", "twice"], &["v_mfma_f32_32x32x16_f16", "TILE"]),
        ("here: .p2|", &[".p2align", ".vgpr"], &["s_nop"]),
        (
            "buffer_load_dword v1, v0, s[0:3], 0 o|",
            &["offen", "sc0", "TILE", "top"],
            &["o", "s_nop"],
        ),
        (".vgpr tid\nv_mov_b32 |", &["tid"], &["offen", "twice"]),
        (".macro m first\ns_nop \\|\n.endm", &["first"], &["reg"]),
        (".amdhsa_kernel top\n.amd|", &[".amdhsa_accum_offset"], &[".amdhsa_wavefront_size32"]),
        ("; s_|", &[], &["s_nop", "TILE"]),
    ];
    let mut editor = kernel();
    for (marked, wanted, unwanted) in cases {
        editor.type_in("k.s", &format!("{}{}", KERNEL.1, marked.replace('|', "")));
        let items = editor.ask_at("completion", "k.s", marked, json!({}));
        let has =
            |label: &&str| items.as_array().unwrap().iter().any(|item| item["label"] == *label);
        assert!(wanted.iter().all(has) && !unwanted.iter().any(has), "{marked}");
    }
}

#[test]
fn definitions_and_references_cross_files() {
    let mut editor = kernel();
    let mut places = |method, marked, with_definitions: bool| {
        let context = json!({"context": {"includeDeclaration": with_definitions}});
        let found = editor.ask_at(method, "k.s", marked, context);
        editor.places(&found)
    };
    assert_eq!(places("definition", "twice", true), ["tile.inc:2"]);
    assert_eq!(places("definition", "scc1 |top", true), ["k.s:2"]);
    assert_eq!(places("definition", "tile.|inc", true), ["tile.inc:1"]);
    assert_eq!(places("references", "TILE", false), ["k.s:3", "k.s:5"]);
    assert_eq!(places("references", "TILE", true), ["k.s:3", "k.s:5", "tile.inc:1"]);
}

fn rename(editor: &mut Editor, marked: &str, new_name: &str) -> Value {
    editor.ask_at("rename", "k.s", marked, json!({"newName": new_name}))
}

#[test]
fn rename_reaches_other_sources_and_lines_that_are_not_assembled() {
    let other =
        ".include \"tile.inc\"\n.if 0\ns_mov_b32 s[TILE:TILE], TILE\n.endif\ns_endpgm ; TILE\n";
    let unrelated = "TILE = 2\n";
    let mut editor = Editor::with(&[GFX942, TILE, KERNEL, ("b.s", other), ("c.s", unrelated)]);
    editor.open("k.s");
    let edit = rename(&mut editor, "TILE", "STEP");
    editor.apply(&edit);
    assert_eq!(editor.text("k.s"), KERNEL.1.replace("TILE", "STEP"));
    assert_eq!(editor.text("tile.inc"), TILE.1.replace("TILE", "STEP"));
    assert_eq!(editor.text("b.s"), other.replacen("TILE", "STEP", 3));
    assert_eq!(editor.text("c.s"), unrelated);
}

#[test]
fn rename_tells_a_name_from_a_keyword_or_another_scope() {
    let cases = [
        (".vgpr |offset\nds_read_b32 v9, offset offset:4", ".vgpr x\nds_read_b32 v9, x offset:4"),
        (".macro a |n\n.long \\n\n.endm\nn = 1\na n", ".macro a x\n.long \\x\n.endm\nn = 1\na n"),
        (".vgpr t\n.release t\n.vgpr |t\n.release t", ".vgpr t\n.release t\n.vgpr x\n.release x"),
    ];
    let mut editor = source("");
    for (marked, expected) in cases {
        editor.type_in("k.s", &marked.replace('|', ""));
        let edit = rename(&mut editor, marked, "x");
        editor.apply(&edit);
        assert_eq!(editor.text("k.s"), expected);
    }
}

#[test]
fn a_kernel_is_renamed_in_its_descriptor_and_metadata() {
    let text = include_str!("../../../examples/saxpy.s");
    let text = text.replace("  - .name: saxpy\n", "  - .name: saxpy\n    .symbol: saxpy.kd\n");
    let mut editor = source(&text);
    let edit = rename(&mut editor, "saxpy:", "axpy");
    editor.apply(&edit);
    assert_eq!(editor.text("k.s"), text.replace("saxpy", "axpy").replace("  axpy(", "  saxpy("));
}

#[test]
fn a_rename_that_would_break_the_source_is_refused() {
    let text = "A = 1\nB = 2\nrow1 = 3\n.irp n, 1\n.long row\\n\n.endr\ns_mov_b32 s0, A\ns_endpgm";
    let cases = [
        ("A =", "B", "already used"),
        ("A =", "s4", "machine code"),
        ("A =", "two words", "not a valid name"),
        ("row1", "r", "from parts"),
        ("s_endpgm", "end", "no source defines it"),
    ];
    let mut editor = source(text);
    for (marked, new_name, reason) in cases {
        let refusal = rename(&mut editor, marked, new_name);
        assert!(refusal["message"].as_str().is_some_and(|it| it.contains(reason)), "{refusal}");
    }
}

#[test]
fn the_outline_has_each_definition_once() {
    let mut editor = source("N = 1\nN = 2\n.macro m\ninner = 1\n.endm\n.sgpr s_x\nk:\nm\n.Lend:\n");
    let outline = editor.ask_at("documentSymbol", "k.s", "", json!({}));
    let names: Vec<_> = outline.as_array().unwrap().iter().map(|item| &item["name"]).collect();
    assert_eq!(names, ["N", "m", "s_x", "k", ".Lend"]);
}

#[test]
fn colours_cover_lines_that_are_not_assembled() {
    let text = "N = 1 /* a\r\n\u{1d465} */\n.macro m r\nds_read_b32 v1, \\r offset:N\n.endm\nk: .ascii \"s\"";
    let mut editor = source(text);
    let params = json!({"textDocument": {"uri": editor.uri("k.s")}});
    let data = editor.ask("textDocument/semanticTokens/full", params)["data"].take();
    let data: Vec<usize> = serde_json::from_value(data).unwrap();
    let (mut line, mut start) = (0, 0);
    let token = |token: &[usize]| {
        (line, start) = (line + token[0], token[1] + if token[0] == 0 { start } else { 0 });
        let units: Vec<_> = text.lines().nth(line).unwrap().encode_utf16().collect();
        format!("{}={}", String::from_utf16(&units[start..][..token[2]]).unwrap(), token[3])
    };
    let expected = "N=8 1=2 /* a=0 \u{1d465} */=0 .macro=4 m=5 r=6 ds_read_b32=3 v1=9 \\r=6 \
                    offset=10 N=8 .endm=4 k=7 .ascii=4 \"s\"=1";
    assert_eq!(data.chunks(5).map(token).collect::<Vec<_>>().join(" "), expected);
}
