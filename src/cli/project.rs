//! Applies `gfxas.toml` for gfxas's own commands. Those that stand in for LLVM's never read it.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use gfxas::{Diagnostic, Options};
use gfxas_project::Project;

use super::files;

/// The project of each folder that a source was named in, so that a batch looks for it once.
static FOUND: Mutex<BTreeMap<PathBuf, Option<Project>>> = Mutex::new(BTreeMap::new());

/// The options for one source: the flags, then what its project file adds, then its own folder.
pub fn options_for(source: &Path, flags: &Options) -> Result<Options, Diagnostic> {
    let mut options = flags.clone();
    if let Some(project) = of(source)? {
        project.settings.fill_in(project.folder(), &mut options);
    }
    options.include_folders.extend(source.parent().map(Path::to_owned));
    Ok(options)
}

/// The project file that applies to a source.
pub fn of(source: &Path) -> Result<Option<Project>, Diagnostic> {
    let folder = source.parent().unwrap_or(source);
    let mut found = FOUND.lock().unwrap_or_else(PoisonError::into_inner);
    if !found.contains_key(folder) {
        found.insert(folder.into(), find(folder)?);
    }
    Ok(found[folder].clone())
}

fn find(folder: &Path) -> Result<Option<Project>, Diagnostic> {
    let Ok(folder) = Path::new(".").join(folder).canonicalize() else { return Ok(None) };
    // A folder further up that may not be searched holds no project of this user.
    let load = |path: &Path| {
        if path.exists() { files::load(path) } else { Err(ErrorKind::NotFound.into()) }
    };
    let mut project = gfxas_project::find(&folder, &load)?;
    // Messages, depfiles and debug information then name included files by short paths.
    if let Some(project) = &mut project
        && let Ok(working) = std::env::current_dir()
        && let Ok(short) = project.path.strip_prefix(working)
    {
        project.path = short.into();
    }
    Ok(project)
}
