//! The session: its start and end, the dispatch of messages, and the publishing of diagnostics.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use gfxas_asm::Loader;
use lsp_server::{ErrorCode, Notification, Request};
use lsp_types::{MessageType, PublishDiagnosticsParams, ShowMessageParams, Uri};
use serde_json::{Value, json};

use crate::inbox::{Inbox, Incoming};
use crate::protocol::{Abilities, Answer, Outbox, Refusal, parameter, to_json};
use crate::snapshot::Snapshot;
use crate::workspace::{View, Workspace};
use crate::{Ending, colors, completion, diagnostics, files, fixes, hover, navigation, rename};

/// The section of an editor's settings that is ours.
const SECTION: &str = "gfxas";

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Starting,
    Running,
    ShutDown,
}

pub struct Server<'a> {
    inbox: Arc<Inbox>,
    outbox: Outbox<'a>,
    phase: Phase,
    workspace: Workspace<'a>,
    /// For each open document, the version and snapshot that its diagnostics came from.
    published: BTreeMap<PathBuf, (i32, Rc<Snapshot>)>,
}

impl<'a> Server<'a> {
    pub fn new(inbox: Arc<Inbox>, output: &'a mut dyn Write, disk: Loader<'a>) -> Self {
        let workspace = Workspace::new(disk, Arc::clone(&inbox.cancel));
        let (outbox, published) = (Outbox::new(output), BTreeMap::new());
        Self { inbox, outbox, phase: Phase::Starting, workspace, published }
    }

    pub fn run(mut self) -> io::Result<Ending> {
        loop {
            let (id, answer) = match self.inbox.next() {
                Incoming::Request(Request { id, method, params }) => {
                    (Some(id), surviving_panics(|| self.answer(&method, &params)))
                }
                Incoming::Cancelled(id) => (Some(id), Err(Refusal::cancelled())),
                Incoming::Outdated(id) => (
                    Some(id),
                    Err(Refusal::new(ErrorCode::ContentModified, "the text has changed")),
                ),
                Incoming::Malformed => {
                    (None, Err(Refusal::new(ErrorCode::ParseError, "this is no JSON-RPC message")))
                }
                Incoming::Notification(notification) if notification.method != "exit" => {
                    self.take(&notification)?;
                    continue;
                }
                _ if self.phase == Phase::ShutDown => return Ok(Ending::Orderly),
                _ => return Ok(Ending::Abrupt),
            };
            self.outbox.respond(id, answer)?;
        }
    }

    fn answer(&mut self, method: &str, params: &Value) -> Answer<String> {
        match (self.phase, method) {
            (Phase::Starting, "initialize") => self.initialize(params),
            (Phase::Starting, _) => {
                Err(Refusal::new(ErrorCode::ServerNotInitialized, "`initialize` must come first"))
            }
            (Phase::ShutDown, _) | (_, "initialize") => {
                Err(Refusal::new(ErrorCode::InvalidRequest, format!("`{method}` comes too late")))
            }
            (_, "shutdown") => {
                self.phase = Phase::ShutDown;
                to_json(())
            }
            _ => answer_about_text(&mut self.workspace, method, params),
        }
    }

    fn initialize(&mut self, params: &Value) -> Answer<String> {
        self.phase = Phase::Running;
        self.workspace.abilities = Abilities::of(&params["capabilities"]);
        let uris = folder_uris(&params["workspaceFolders"]).chain(params["rootUri"].as_str());
        self.workspace.folders = uris.map(files::path_of).collect();
        let settings = &params["initializationOptions"];
        self.workspace.configure(settings.get(SECTION).unwrap_or(settings));
        to_json(json!({
            "serverInfo": {"name": "gfxas", "version": env!("CARGO_PKG_VERSION")},
            "capabilities": {
                "textDocumentSync": {"openClose": true, "change": 2, "save": true},
                "codeActionProvider": {"codeActionKinds": fixes::KINDS, "resolveProvider": true},
                "completionProvider": {"triggerCharacters": [".", "\\"]},
                "definitionProvider": true,
                "documentSymbolProvider": true,
                "hoverProvider": true,
                "referencesProvider": true,
                "renameProvider": {"prepareProvider": true},
                "semanticTokensProvider": {"legend": colors::legend(), "full": true, "range": true},
            },
        }))
    }

    /// Handles a notification. Any of them may mean that a file on the disk has changed.
    fn take(&mut self, Notification { method, params }: &Notification) -> io::Result<()> {
        if self.phase != Phase::Running {
            return Ok(());
        }
        if method == "initialized" && self.workspace.abilities.watches_files {
            self.watch_files()?;
        }
        match surviving_panics(|| self.apply(method, params)) {
            Ok(Some(closed)) => self.publish(closed, None, Vec::new())?,
            Ok(None) => {}
            Err(refusal) => {
                let message = format!("`{method}` was ignored: {}", refusal.message);
                let params = ShowMessageParams { typ: MessageType::ERROR, message };
                self.outbox.notify("window/logMessage", params)?;
            }
        }
        if self.inbox.start_diagnostics() { self.publish_changes() } else { Ok(()) }
    }

    /// Changes the workspace as a notification says, and gives the document that it closed.
    fn apply(&mut self, method: &str, params: &Value) -> Answer<Option<Uri>> {
        let uri = || parameter(params, "/textDocument/uri");
        let version = || parameter(params, "/textDocument/version");
        match method {
            "textDocument/didOpen" => {
                self.workspace.open(
                    uri()?,
                    version()?,
                    parameter(params, "/textDocument/text")?,
                )?;
            }
            "textDocument/didChange" => {
                let changes = parameter(params, "/contentChanges")?;
                self.workspace.change(uri()?, version()?, changes)?;
            }
            "textDocument/didClose" => {
                self.published.remove(&files::path_of(uri()?));
                return Ok(self.workspace.close(uri()?));
            }
            "workspace/didChangeConfiguration" => {
                // Other editors send their settings when they start, or send those of other servers.
                if let Some(settings) = params["settings"].get(SECTION) {
                    self.workspace.configure(settings);
                }
            }
            _ => {}
        }
        Ok(None)
    }

    fn watch_files(&mut self) -> io::Result<()> {
        let sources = format!("**/*.{{{}}}", files::EXTENSIONS.join(","));
        let project = format!("**/{}", gfxas_project::FILE_NAME);
        let registration = json!({
            "id": "files",
            "method": "workspace/didChangeWatchedFiles",
            "registerOptions": {"watchers": [{"globPattern": sources}, {"globPattern": project}]},
        });
        let params = json!({"registrations": [registration]});
        self.outbox.request("client/registerCapability", Some(params))
    }

    /// Publishes the diagnostics of each document for which they may have changed, until a newer
    /// edit makes that pointless.
    fn publish_changes(&mut self) -> io::Result<()> {
        let mut has_changed_unedited = false;
        for (path, uri, version) in self.workspace.files.latest_first() {
            let old_version = self.published.get(&path).map(|(version, _)| *version);
            let found = match surviving_panics(|| self.new_diagnostics(&path, version)) {
                Ok(Some(found)) => found,
                Ok(None) => continue,
                Err(Refusal { code: ErrorCode::RequestCanceled, .. }) => return Ok(()),
                Err(refusal) => vec![diagnostics::about_whole_file(refusal.message)],
            };
            has_changed_unedited |= old_version == Some(version);
            self.publish(uri, Some(version), found)?;
        }
        self.workspace.drop_unused_snapshots();
        // An editor asks for new colours by itself only when it has edited the document.
        if has_changed_unedited && self.workspace.abilities.refreshes_colors {
            self.outbox.request("workspace/semanticTokens/refresh", None)?;
        }
        Ok(())
    }

    /// A document's diagnostics, unless they have been published already.
    fn new_diagnostics(
        &mut self,
        path: &Path,
        version: i32,
    ) -> Answer<Option<Vec<lsp_types::Diagnostic>>> {
        let view = self.workspace.view(path)?;
        let is_same = |old: &(i32, _)| old.0 == version && Rc::ptr_eq(&old.1, &view.snapshot);
        if self.published.get(path).is_some_and(is_same) {
            return Ok(None);
        }
        let found = diagnostics::of(&view, &self.workspace.files);
        self.workspace.check_cancelled()?;
        self.published.insert(path.into(), (version, view.snapshot));
        Ok(Some(found))
    }

    fn publish(
        &mut self,
        uri: Uri,
        version: Option<i32>,
        diagnostics: Vec<lsp_types::Diagnostic>,
    ) -> io::Result<()> {
        let params = PublishDiagnosticsParams { uri, diagnostics, version };
        self.outbox.notify("textDocument/publishDiagnostics", params)
    }
}

fn answer_about_text(workspace: &mut Workspace, method: &str, params: &Value) -> Answer<String> {
    let mut view = |uri| workspace.view(&files::path_of(parameter(params, uri)?));
    let mut document = || view("/textDocument/uri");
    let at = |view: View| -> Answer<_> {
        let offset = view.file().text.offset(parameter(params, "/position")?);
        Ok((view, offset))
    };
    match method.strip_prefix("textDocument/").unwrap_or(method) {
        "hover" => {
            let (view, offset) = at(document()?)?;
            to_json(hover::at(&view, offset))
        }
        "completion" => {
            let (view, offset) = at(document()?)?;
            to_json(completion::at(&view, offset))
        }
        "definition" => {
            let (view, offset) = at(document()?)?;
            to_json(navigation::definitions(&workspace.files, &view, offset))
        }
        "references" => {
            let (view, offset) = at(document()?)?;
            let with_definitions = params["context"]["includeDeclaration"] != false;
            to_json(navigation::references(workspace, &view, offset, with_definitions)?)
        }
        "prepareRename" => {
            let (view, offset) = at(document()?)?;
            to_json(rename::prepare(&view, offset)?)
        }
        "rename" => {
            let (view, offset) = at(document()?)?;
            to_json(rename::at(workspace, &view, offset, parameter(params, "/newName")?)?)
        }
        "documentSymbol" => {
            let view = document()?;
            to_json(navigation::outline(&workspace.files, &view))
        }
        "semanticTokens/full" | "semanticTokens/range" => {
            to_json(colors::of(&document()?, parameter(params, "/range")?))
        }
        "codeAction" => {
            let (view, only) = (document()?, parameter(params, "/context/only")?);
            to_json(fixes::at(workspace, &view, parameter(params, "/range")?, only)?)
        }
        "codeAction/resolve" => {
            let mut action = params.clone();
            if params["edit"].is_null() {
                let view = view("/data")?;
                action["edit"] = json!(fixes::mend_all(workspace, &view.snapshot)?);
            }
            to_json(action)
        }
        _ => Err(Refusal::new(ErrorCode::MethodNotFound, format!("`{method}` is not supported"))),
    }
}

fn folder_uris(folders: &Value) -> impl Iterator<Item = &str> {
    folders.as_array().into_iter().flatten().filter_map(|folder| folder["uri"].as_str())
}

/// A bug that one document reveals must not end the session. The workspace stays usable, because a
/// snapshot is stored only once it is complete.
fn surviving_panics<T>(work: impl FnOnce() -> Answer<T>) -> Answer<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        let message = "gfxas failed because of a bug; the editor's log of the server has details";
        Err(Refusal::new(ErrorCode::InternalError, message))
    })
}
