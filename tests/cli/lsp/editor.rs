//! A small editor that drives `gfxas lsp`.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::folder::Folder;

pub struct Editor {
    pub folder: Folder,
    server: Child,
    replies: BufReader<ChildStdout>,
    /// The last number that was used for a request or a version.
    pub count: i64,
    buffers: BTreeMap<String, String>,
    /// The last diagnostics for each URI, with their version.
    published: BTreeMap<String, Value>,
}

impl Editor {
    pub fn with(files: &[(&str, &str)]) -> Self {
        Self::start(files, json!({}), Value::Null)
    }

    pub fn start(files: &[(&str, &str)], capabilities: Value, settings: Value) -> Self {
        let folder = Folder::with(&[]);
        for (name, text) in files {
            std::fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
            folder.write(name, text);
        }
        let mut command = folder.command("lsp");
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let (buffers, published) = Default::default();
        let mut editor = Self { folder, server, replies, count: 0, buffers, published };
        let root = editor.uri("");
        let params = json!({"rootUri": root, "capabilities": capabilities, "initializationOptions": settings});
        editor.ask("initialize", params);
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn uri(&self, name: &str) -> String {
        let folder = self.folder.path("").canonicalize().unwrap();
        format!("file://{}", folder.join(name).display()).replace(' ', "%20").replace('é', "%C3%A9")
    }

    pub fn name(&self, uri: &Value) -> String {
        let name = uri.as_str().unwrap().strip_prefix(&self.uri("")).unwrap();
        name.replace("%20", " ").replace("%C3%A9", "é")
    }

    pub fn send(&mut self, body: &str) {
        let input = self.server.stdin.as_mut().unwrap();
        write!(input, "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    /// The next response.
    pub fn response(&mut self) -> Value {
        loop {
            let mut header = String::new();
            (0..2).for_each(|_| _ = self.replies.read_line(&mut header).unwrap());
            let mut body = vec![0; header.split(' ').nth(1).unwrap().trim().parse().unwrap()];
            self.replies.read_exact(&mut body).unwrap();
            let message: Value = serde_json::from_slice(&body).unwrap();
            match message["method"].as_str() {
                None => return message,
                Some("textDocument/publishDiagnostics") => {
                    let name = message["params"]["uri"].as_str().unwrap().into();
                    self.published.insert(name, message["params"].clone());
                }
                Some(_) => {}
            }
        }
    }

    /// The result of a request, or its error.
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.count += 1;
        let request =
            json!({"jsonrpc": "2.0", "id": self.count, "method": method, "params": params});
        self.send(&request.to_string());
        let response = self.response();
        assert_eq!(response["id"], self.count);
        response.get("result").unwrap_or(&response["error"]).clone()
    }

    pub fn text(&self, name: &str) -> String {
        self.buffers.get(name).cloned().unwrap_or_else(|| self.folder.text(name))
    }

    /// The position where `marked`, without its `|`, is in a file.
    pub fn position(&self, name: &str, marked: &str) -> Value {
        let text = self.text(name);
        let offset = text.find(&marked.replace('|', "")).unwrap() + marked.find('|').unwrap_or(0);
        let line = text[..offset].rsplit('\n').next().unwrap();
        json!({"line": text[..offset].matches('\n').count(), "character": line.encode_utf16().count()})
    }

    pub fn ask_at(&mut self, method: &str, name: &str, marked: &str, mut params: Value) -> Value {
        let position = self.position(name, marked);
        params["textDocument"] = json!({"uri": self.uri(name)});
        params["range"] = json!({"start": position, "end": position});
        params["position"] = position;
        self.ask(&format!("textDocument/{method}"), params)
    }

    pub fn open(&mut self, name: &str) {
        self.type_in(name, &self.text(name));
    }

    /// Gives a buffer a new text, and opens it if need be.
    pub fn type_in(&mut self, name: &str, text: &str) {
        self.count += 1;
        let document = json!({"uri": self.uri(name), "version": self.count, "text": text});
        let was_open = self.buffers.insert(name.into(), text.into()).is_some();
        let method = if was_open { "textDocument/didChange" } else { "textDocument/didOpen" };
        self.notify(method, json!({"textDocument": document, "contentChanges": [{"text": text}]}));
    }

    pub fn close(&mut self, name: &str) {
        self.buffers.remove(name);
        self.notify("textDocument/didClose", json!({"textDocument": {"uri": self.uri(name)}}));
    }

    /// Makes the changes of a workspace edit in the buffers.
    pub fn apply(&mut self, edit: &Value) {
        for (uri, edits) in edit["changes"].as_object().unwrap_or_else(|| panic!("{edit}")) {
            let name = self.name(&json!(uri));
            let mut text = self.text(&name);
            for edit in edits.as_array().unwrap().iter().rev() {
                text.replace_range(
                    offsets(&text, &edit["range"]),
                    edit["newText"].as_str().unwrap(),
                );
            }
            self.type_in(&name, &text);
        }
    }

    /// What was published last for a file. The server publishes before it answers a later request.
    pub fn published(&mut self, name: &str) -> Value {
        self.ask("wait", Value::Null);
        self.published[&self.uri(name)].clone()
    }

    /// Each diagnostic as its line from 1, the text that it marks, and its rule or message.
    pub fn diagnostics(&mut self, name: &str) -> Vec<String> {
        let (published, text) = (self.published(name), self.text(name));
        let describe = |it: &Value| {
            let what = it.get("code").unwrap_or(&it["message"]).as_str().unwrap();
            let line = it["range"]["start"]["line"].as_u64().unwrap() + 1;
            format!(
                "{line} {}: {}",
                &text[offsets(&text, &it["range"])],
                what.lines().next().unwrap()
            )
        };
        published["diagnostics"].as_array().unwrap().iter().map(describe).collect()
    }

    /// Each location as `file:line`, with lines from 1.
    pub fn places(&self, locations: &Value) -> Vec<String> {
        let place = |it: &Value| {
            let it = it.get("location").unwrap_or(it);
            format!(
                "{}:{}",
                self.name(&it["uri"]),
                it["range"]["start"]["line"].as_u64().unwrap() + 1
            )
        };
        locations.as_array().unwrap().iter().map(place).collect()
    }

    pub fn exit(&mut self) -> Option<i32> {
        self.notify("exit", Value::Null);
        self.server.wait().unwrap().code()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

/// The bytes of a range.
fn offsets(text: &str, range: &Value) -> std::ops::Range<usize> {
    let [start, end] = [&range["start"], &range["end"]].map(|position| {
        let [line, units] =
            ["line", "character"].map(|key| position[key].as_u64().unwrap() as usize);
        let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
        let before: Vec<_> = text[start..].encode_utf16().take(units).collect();
        start + String::from_utf16(&before).unwrap().len()
    });
    start..end
}
