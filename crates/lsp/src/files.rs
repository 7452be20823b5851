//! Files as the editor sees them: an open document stands in for the file on the disk.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use gfxas_asm::Loader;
use lsp_types::{
    DocumentChanges, OneOf, OptionalVersionedTextDocumentIdentifier, TextDocumentEdit, TextEdit,
    Uri, WorkspaceEdit,
};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::document::Document;
use crate::protocol::Abilities;

/// The extensions of the files that are searched and watched.
pub const EXTENSIONS: [&str; 4] = ["s", "S", "asm", "inc"];

const ESCAPED_IN_URIS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// What tells whether a file has changed since it was read.
#[derive(Clone, Copy, PartialEq)]
pub enum Stamp {
    Open { revision: u64 },
    Saved { modified: Option<SystemTime>, size: u64 },
    Missing,
}

pub struct Files<'a> {
    /// By [`real_path`].
    pub open: BTreeMap<PathBuf, Document>,
    pub disk: Loader<'a>,
}

impl Files<'_> {
    pub fn stamp(&self, path: &Path) -> Stamp {
        match self.open.get(path) {
            Some(document) => Stamp::Open { revision: document.revision },
            None => saved_stamp(path),
        }
    }

    /// A relative path finds no file on the disk, since an editor's working folder is arbitrary.
    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.open.get(path) {
            Some(document) => Ok(document.text().into_bytes()),
            None if path.is_absolute() => (self.disk)(path),
            None => Err(io::ErrorKind::NotFound.into()),
        }
    }

    /// The path, URI and version of each open document, from the one that changed last.
    pub fn latest_first(&self) -> Vec<(PathBuf, Uri, i32)> {
        let mut all: Vec<_> = self.open.iter().collect();
        all.sort_unstable_by_key(|(_, document)| std::cmp::Reverse(document.revision));
        all.into_iter().map(|(path, it)| (path.clone(), it.uri.clone(), it.version)).collect()
    }

    /// An open file keeps the editor's own spelling.
    pub fn uri(&self, path: &Path) -> Uri {
        if let Some(document) = self.open.get(path) {
            return document.uri.clone();
        }
        let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let path = path.trim_start_matches("//?/").trim_start_matches('/');
        let uri = format!("file:///{}", utf8_percent_encode(path, ESCAPED_IN_URIS));
        uri.parse().expect("every character that a URI cannot hold is escaped")
    }

    /// Edits of several files, with their versions if the editor can check those.
    pub fn workspace_edit(
        &self,
        edits: BTreeMap<&Path, Vec<TextEdit>>,
        abilities: Abilities,
    ) -> WorkspaceEdit {
        if !abilities.versioned_edits {
            let changes = edits.into_iter().map(|(path, edits)| (self.uri(path), edits));
            return WorkspaceEdit::new(changes.collect());
        }
        let of_file = |(path, edits): (&Path, Vec<_>)| {
            let (uri, version) = (self.uri(path), self.open.get(path).map(|it| it.version));
            let text_document = OptionalVersionedTextDocumentIdentifier { uri, version };
            TextDocumentEdit { text_document, edits: edits.into_iter().map(OneOf::Left).collect() }
        };
        let changes = DocumentChanges::Edits(edits.into_iter().map(of_file).collect());
        WorkspaceEdit { document_changes: Some(changes), ..Default::default() }
    }
}

pub fn saved_stamp(path: &Path) -> Stamp {
    let saved =
        |it: std::fs::Metadata| Stamp::Saved { modified: it.modified().ok(), size: it.len() };
    std::fs::metadata(path).map_or(Stamp::Missing, saved)
}

/// A path with `..` and links resolved in its folder, so that all spellings find one document.
pub fn real_path(path: &Path) -> PathBuf {
    let folder = path.parent().filter(|_| path.is_absolute()).and_then(|it| it.canonicalize().ok());
    folder.zip(path.file_name()).map_or_else(|| path.into(), |(folder, name)| folder.join(name))
}

/// The [`real_path`] of a `file:` URI. Any other, such as `untitled:1`, becomes a relative path.
pub fn path_of(uri: &str) -> PathBuf {
    let Some(path) = uri.strip_prefix("file:") else { return uri.into() };
    let path = path.strip_prefix("//localhost").or(path.strip_prefix("//")).unwrap_or(path);
    // On Windows, the drive follows a slash.
    let path = if cfg!(windows) { path.trim_start_matches('/') } else { path };
    real_path(Path::new(&*percent_decode_str(path).decode_utf8_lossy()))
}
