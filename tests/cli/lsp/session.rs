//! The life of a session, and what must not end it.

use serde_json::{Value, json};

use super::{KERNEL, kernel, source};

const REQUESTS: [&str; 9] = [
    "hover",
    "completion",
    "definition",
    "references",
    "prepareRename",
    "rename",
    "documentSymbol",
    "semanticTokens/range",
    "codeAction",
];

#[test]
fn the_status_says_whether_shutdown_came_first() {
    assert_eq!(kernel().exit(), Some(1));
    let mut editor = kernel();
    assert_eq!(editor.ask("shutdown", Value::Null), Value::Null);
    assert_eq!(editor.ask("textDocument/hover", json!({}))["code"], -32600);
    assert_eq!(editor.exit(), Some(0));
    assert_eq!(crate::gfxas(&["lsp", "--stdio"], b"").status, 1);
}

#[test]
fn bad_messages_get_errors_and_the_session_goes_on() {
    let mut editor = kernel();
    editor.send("{\"id\": ");
    assert_eq!(editor.response()["error"]["code"], -32700);
    assert_eq!(editor.ask("textDocument/folding", json!({}))["code"], -32601);
    assert_eq!(editor.ask("textDocument/hover", json!([1]))["code"], -32602);
    let missing = json!({"textDocument": {"uri": editor.uri("none.s")}});
    assert_eq!(editor.ask("textDocument/documentSymbol", missing.clone())["code"], -32803);
    editor.notify("textDocument/didChange", missing);
    editor.notify("textDocument/didOpen", json!({"textDocument": 3}));
    editor.notify("$/cancelRequest", json!("x"));
    assert_eq!(editor.diagnostics("k.s"), ["4 twice: read-before-wait"]);
}

#[test]
fn changes_to_ranges_are_applied_in_order() {
    let mut editor = kernel();
    let change = |line, from, to, text| {
        let [start, end] =
            [from, to].map(|character| json!({"line": line, "character": character}));
        json!({"range": {"start": start, "end": end}, "text": text})
    };
    let changes = [change(3, 0, 0, "s_waitcnt vmcnt(0)\n"), change(5, 11, 20, "s_nap")];
    let document = json!({"uri": editor.uri("k.s"), "version": 77});
    editor.notify(
        "textDocument/didChange",
        json!({"textDocument": document, "contentChanges": changes}),
    );
    let published = editor.published("k.s");
    assert_eq!(published["version"], 77);
    assert_eq!(published["diagnostics"].as_array().unwrap().len(), 1);
    assert_eq!(published["diagnostics"][0]["range"]["end"], json!({"line": 5, "character": 16}));
}

#[test]
fn an_edit_ends_the_work_on_a_runaway_source() {
    let mut editor = super::Editor::with(&[(
        "gfxas.toml",
        "mcpu = 'gfx942'\nlimits.expansion = 1_000_000_000_000_000",
    )]);
    editor.type_in("k.s", ".rept 1000000\n.rept 1000000\nN = 1\n.endr\n.endr");
    editor.type_in("k.s", "s_endpgm");
    assert_eq!(editor.diagnostics("k.s"), [""; 0]);
}

#[test]
fn a_buffer_without_a_file_is_checked() {
    let mut editor = source("");
    let document = json!({"uri": "untitled:Untitled-1", "version": 1, "text": "N = 7"});
    editor.notify("textDocument/didOpen", json!({"textDocument": document}));
    let params = json!({"textDocument": document, "position": {"line": 0, "character": 0}});
    assert!(editor.ask("textDocument/hover", params).to_string().contains("N = 7"));
}

/// The kernel is cut short at every few characters, as if it were being typed.
#[test]
fn no_request_fails_on_a_half_typed_source() {
    let whole = format!("{}.vgpr é, 2\r.irp x, \"a\n\\x: /* \\\n", KERNEL.1);
    let mut editor = kernel();
    for (step, (end, _)) in whole.char_indices().step_by(3).enumerate() {
        editor.type_in("k.s", &whole[..end]);
        for method in REQUESTS {
            let position =
                json!({"line": whole[..end].lines().count().max(1) - 1, "character": step % 30});
            let range =
                json!({"start": position, "end": {"line": step % 9, "character": u32::MAX}});
            let document = json!({"uri": editor.uri("k.s")});
            let params = json!({"textDocument": document, "position": position, "range": range, "newName": "n"});
            let answer = editor.ask(&format!("textDocument/{method}"), params);
            assert!(answer.get("code").is_none_or(|code| code == -32803), "{method}: {answer}");
        }
        assert!(!editor.published("k.s").to_string().contains("because of a bug"));
    }
}
