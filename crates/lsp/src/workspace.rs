//! The open documents and the settings, and the snapshots that are made from them.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use gfxas_asm::{Limit, Limits, Loader, Options};
use gfxas_diag::{Diagnostic, Source};
use gfxas_project::Settings;
use lsp_server::ErrorCode;
use lsp_types::{TextDocumentContentChangeEvent, Uri};
use serde::Deserialize;
use serde_json::Value;

use crate::document::Document;
use crate::files::{Files, Stamp, path_of, real_path};
use crate::includers::Includers;
use crate::protocol::{Abilities, Answer, Refusal};
use crate::snapshot::{File, Snapshot};

/// The limits that are lower than on the command line, since a half-typed `.rept` must not take the
/// machine's memory.
const LIMITS: [(Limit, u64); 2] = [(Limit::Expansion, 128 << 20), (Limit::Output, 64 << 20)];

/// The most sources that are assembled to find one that includes a document.
const MOST_CANDIDATES: usize = 8;

/// A file, as part of the source that it is assembled with.
pub struct View {
    pub snapshot: Rc<Snapshot>,
    index: usize,
}

impl View {
    pub fn new(snapshot: Rc<Snapshot>, path: &Path) -> Option<Self> {
        let index = snapshot.files.iter().position(|file| file.path == path)?;
        Some(Self { snapshot, index })
    }

    pub fn file(&self) -> &File {
        &self.snapshot.files[self.index]
    }
}

struct Cached {
    snapshot: Rc<Snapshot>,
    /// Every file that was looked for, found or not.
    inputs: BTreeMap<PathBuf, Stamp>,
    is_used: bool,
}

pub struct Workspace<'a> {
    pub files: Files<'a>,
    /// The folders that the editor has open.
    pub folders: Vec<PathBuf>,
    pub abilities: Abilities,
    settings: Result<Settings, Diagnostic>,
    includers: Includers,
    snapshots: BTreeMap<PathBuf, Cached>,
    revision: u64,
    cancel: Arc<AtomicBool>,
}

impl<'a> Workspace<'a> {
    pub fn new(disk: Loader<'a>, cancel: Arc<AtomicBool>) -> Self {
        Self {
            files: Files { open: BTreeMap::new(), disk },
            folders: Vec::new(),
            abilities: Abilities::default(),
            settings: Ok(Settings::default()),
            includers: Includers::default(),
            snapshots: BTreeMap::new(),
            revision: 0,
            cancel,
        }
    }

    pub fn configure(&mut self, settings: &Value) {
        // Lua has one empty table, which may arrive as a list.
        let is_empty = settings.is_null() || settings.as_array().is_some_and(Vec::is_empty);
        let read = if is_empty { Ok(Settings::default()) } else { Settings::deserialize(settings) };
        self.settings = read.map_err(|error| {
            Diagnostic::error(format!("the editor's settings for gfxas are ignored: {error}"))
        });
        self.snapshots.clear();
    }

    pub fn open(&mut self, uri: &str, version: i32, text: &str) -> Answer<()> {
        let invalid = |_| Refusal::new(ErrorCode::InvalidParams, format!("`{uri}` is not a URI"));
        self.revision += 1;
        let document = Document::new(uri.parse().map_err(invalid)?, version, self.revision, text);
        let path = path_of(uri);
        self.files.open.insert(path.clone(), document);
        self.search_near(&path);
        Ok(())
    }

    pub fn change(
        &mut self,
        uri: &str,
        version: i32,
        changes: Vec<TextDocumentContentChangeEvent>,
    ) -> Answer<()> {
        let document = self.files.open.get_mut(&path_of(uri));
        let document = document.ok_or_else(|| Refusal::failed(format!("`{uri}` is not open")))?;
        self.revision += 1;
        (document.version, document.revision) = (version, self.revision);
        changes.iter().for_each(|change| document.replace(change.range, &change.text));
        Ok(())
    }

    pub fn close(&mut self, uri: &str) -> Option<Uri> {
        let (path, document) = self.files.open.remove_entry(&path_of(uri))?;
        self.includers.read_saved(&self.files, path);
        Some(document.uri)
    }

    pub fn check_cancelled(&self) -> Answer<()> {
        if self.cancel.load(Ordering::Relaxed) { Err(Refusal::cancelled()) } else { Ok(()) }
    }

    /// The editor's folder that holds a file, or else the first.
    fn folder_for(&self, path: &Path) -> Option<PathBuf> {
        let mut folders = self.folders.iter().filter_map(|folder| folder.canonicalize().ok());
        folders.clone().find(|folder| path.starts_with(folder)).or_else(|| folders.next())
    }

    /// Looks on the disk for the sources of the editor's folder, or else of the file's project.
    fn search_near(&mut self, path: &Path) {
        let Some(own) = path.parent().filter(|_| path.is_absolute()) else { return };
        let project = gfxas_project::find(own, &|path| self.files.read(path)).ok().flatten();
        let top = self.folder_for(path).filter(|folder| path.starts_with(folder));
        let top = top.as_deref().or(project.as_ref().map(|it| it.folder())).unwrap_or(own);
        self.includers.search(&self.files, path, top);
    }

    /// A file within a source that includes it or, if none does, on its own.
    pub fn view(&mut self, path: &Path) -> Answer<View> {
        for source in self.includers.of(&self.files, path).iter().take(MOST_CANDIDATES) {
            if let Some(view) = self.view_in(source, path)? {
                return Ok(view);
            }
        }
        let unread = || Refusal::failed(format!("cannot read `{}`", path.display()));
        self.view_in(path, path)?.ok_or_else(unread)
    }

    /// A file within each source that includes it.
    pub fn all_views(&mut self, path: &Path) -> Answer<Vec<View>> {
        self.search_near(path);
        let mut views: Vec<View> = Vec::new();
        for source in self.includers.of(&self.files, path) {
            let is_included = |view: &View| view.snapshot.files.iter().any(|it| it.path == source);
            if !views.iter().any(is_included) {
                views.extend(self.view_in(&source, path)?);
            }
        }
        Ok(views)
    }

    fn view_in(&mut self, source: &Path, path: &Path) -> Answer<Option<View>> {
        let is_current = |it: &Cached| it.inputs.iter().all(|it| self.files.stamp(it.0) == *it.1);
        if !self.snapshots.get(source).is_some_and(is_current) {
            self.snapshots.remove(source);
            let inputs = Mutex::new(BTreeMap::new());
            let files = &self.files;
            let read = |path: &Path| {
                let path = real_path(path);
                let mut inputs = inputs.lock().unwrap_or_else(PoisonError::into_inner);
                inputs.entry(path.clone()).or_insert_with(|| files.stamp(&path));
                files.read(&path)
            };
            let Ok(snapshot) = self.assemble(source, &read) else { return Ok(None) };
            self.check_cancelled()?;
            let inputs = inputs.into_inner().unwrap_or_else(PoisonError::into_inner);
            let cached = Cached { snapshot: Rc::new(snapshot), inputs, is_used: true };
            self.snapshots.insert(source.into(), cached);
        }
        Ok(self.snapshots.get_mut(source).and_then(|cached| {
            cached.is_used = true;
            View::new(Rc::clone(&cached.snapshot), path)
        }))
    }

    /// Frees the snapshots that nothing has asked for since the last call.
    pub fn drop_unused_snapshots(&mut self) {
        self.snapshots.retain(|_, cached| std::mem::take(&mut cached.is_used));
    }

    /// Assembles a source, reading it and all other files with `read`.
    pub fn assemble(&self, path: &Path, read: Loader) -> io::Result<Snapshot> {
        let (bytes, mut errors) = (read(path)?, Vec::new());
        let options = self.options_for(path, read, &mut errors);
        let source = Source::decode(path.display().to_string(), &bytes);
        Ok(Snapshot::new(&source, options, read, errors))
    }

    /// The editor's settings take the place of flags, so they win over the project file.
    fn options_for(&self, path: &Path, read: Loader, errors: &mut Vec<Diagnostic>) -> Options {
        let mut options = Options::default();
        options.cancel = Some(Arc::clone(&self.cancel));
        let (top, own) = (self.folder_for(path), path.parent().filter(|_| path.is_absolute()));
        let folder = own.or(top.as_deref()).unwrap_or(Path::new(""));
        match &self.settings {
            Ok(settings) => settings.fill_in(top.as_deref().unwrap_or(folder), &mut options),
            Err(error) => errors.push(error.clone()),
        }
        let project = gfxas_project::find(folder, read).map_err(|error| errors.push(error));
        let project = project.ok().flatten();
        project.iter().for_each(|it| it.settings.fill_in(it.folder(), &mut options));
        // The last two stand in for the working folder of a build.
        let folders = [Some(folder), project.as_ref().map(|it| it.folder()), top.as_deref()];
        options.include_folders.extend(folders.into_iter().flatten().map(Path::to_owned));
        for (limit, value) in LIMITS {
            if options.limits[limit] == Limits::default()[limit] {
                options.limits[limit] = value;
            }
        }
        options
    }
}
