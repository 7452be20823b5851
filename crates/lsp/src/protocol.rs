//! What the handlers share of the protocol: parameters, refusals, abilities and outgoing messages.

use std::io::{self, Write};

use lsp_server::{ErrorCode, RequestId};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// Why a request has no result.
#[derive(Debug)]
pub struct Refusal {
    pub code: ErrorCode,
    pub message: String,
}

pub type Answer<T> = Result<T, Refusal>;

impl Refusal {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    /// A well-formed request that cannot be carried out. Editors show the message.
    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::RequestFailed, message)
    }

    pub fn cancelled() -> Self {
        Self::new(ErrorCode::RequestCanceled, "the request was cancelled")
    }
}

/// One parameter of a message, by its JSON pointer. Reading only the parameters that are used keeps
/// the program small, and tolerates whatever else an editor sends.
pub fn parameter<'a, T: Deserialize<'a>>(params: &'a Value, pointer: &str) -> Answer<T> {
    T::deserialize(params.pointer(pointer).unwrap_or(&Value::Null)).map_err(|error| {
        Refusal::new(ErrorCode::InvalidParams, format!("the parameter {pointer}: {error}"))
    })
}

/// A result as JSON text. It is never built as a tree, since colours can take millions of numbers.
pub fn to_json(value: impl Serialize) -> Answer<String> {
    serde_json::to_string(&value)
        .map_err(|error| Refusal::new(ErrorCode::InternalError, error.to_string()))
}

/// What the editor said that it can do.
#[derive(Default, Clone, Copy)]
pub struct Abilities {
    pub versioned_edits: bool,
    pub resolves_edits: bool,
    pub watches_files: bool,
    pub refreshes_colors: bool,
}

impl Abilities {
    pub fn of(capabilities: &Value) -> Self {
        let has = |pointer| capabilities.pointer(pointer) == Some(&Value::Bool(true));
        let resolved = capabilities.pointer("/textDocument/codeAction/resolveSupport/properties");
        let resolved = resolved.and_then(Value::as_array);
        Self {
            versioned_edits: has("/workspace/workspaceEdit/documentChanges"),
            resolves_edits: resolved.is_some_and(|names| names.iter().any(|name| name == "edit")),
            watches_files: has("/workspace/didChangeWatchedFiles/dynamicRegistration"),
            refreshes_colors: has("/workspace/semanticTokens/refreshSupport"),
        }
    }
}

/// Writes messages to the editor.
pub struct Outbox<'a> {
    output: &'a mut dyn Write,
    requests: u32,
}

impl<'a> Outbox<'a> {
    pub fn new(output: &'a mut dyn Write) -> Self {
        Self { output, requests: 0 }
    }

    fn send(&mut self, members: &str) -> io::Result<()> {
        let body = format!(r#"{{"jsonrpc":"2.0",{members}}}"#);
        write!(self.output, "Content-Length: {}\r\n\r\n{body}", body.len())?;
        self.output.flush()
    }

    /// There is no `id` for a message that could not be read.
    pub fn respond(&mut self, id: Option<RequestId>, answer: Answer<String>) -> io::Result<()> {
        let id = json!(id);
        self.send(&match answer {
            Ok(result) => format!(r#""id":{id},"result":{result}"#),
            Err(Refusal { code, message }) => {
                format!(r#""id":{id},"error":{}"#, json!({"code": code as i32, "message": message}))
            }
        })
    }

    pub fn notify(&mut self, method: &str, params: impl Serialize) -> io::Result<()> {
        let params = serde_json::to_string(&params)?;
        self.send(&format!(r#""method":"{method}","params":{params}"#))
    }

    /// Sends a request whose answer does not matter.
    pub fn request(&mut self, method: &str, params: Option<Value>) -> io::Result<()> {
        self.requests += 1;
        let params = params.map(|params| format!(r#","params":{params}"#)).unwrap_or_default();
        self.send(&format!(r#""id":"gfxas-{}","method":"{method}"{params}"#, self.requests))
    }
}
