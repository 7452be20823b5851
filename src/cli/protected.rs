//! The files that this run has read, and that no output may replace.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// What tells a file from all others, by whichever name it is reached.
#[cfg(unix)]
type FileId = (u64, u64);
#[cfg(not(unix))]
type FileId = std::path::PathBuf;

#[cfg(unix)]
fn id(_: &Path, metadata: &Metadata) -> FileId {
    use std::os::unix::fs::MetadataExt;
    (metadata.dev(), metadata.ino())
}

#[cfg(not(unix))]
fn id(path: &Path, _: &Metadata) -> FileId {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

fn inputs() -> MutexGuard<'static, BTreeSet<FileId>> {
    static INPUTS: Mutex<BTreeSet<FileId>> = Mutex::new(BTreeSet::new());
    INPUTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Protects an ordinary file. A device such as `/dev/null` may be both input and output.
pub fn add(path: &Path, metadata: &Metadata) {
    if metadata.is_file() {
        inputs().insert(id(path, metadata));
    }
}

/// Protects the file that standard input is redirected from.
pub fn add_standard_input() {
    let path = Path::new("/dev/stdin");
    if let Ok(metadata) = path.metadata() {
        add(path, &metadata);
    }
}

pub fn remove(path: &Path, metadata: &Metadata) {
    inputs().remove(&id(path, metadata));
}

pub fn contains(path: &Path, metadata: &Metadata) -> bool {
    inputs().contains(&id(path, metadata))
}
