//! Replaces a file in one step, so that no reader and no later build sees a part of it.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::path::Path;

#[cfg(target_os = "linux")]
use rustix::fs::{CWD, RenameFlags, renameat_with};

/// Writes a new file beside `path`, and gives it that name once it is whole. `replaced` has the
/// permissions of the file that is there now.
pub fn replace(
    path: &Path,
    replaced: Option<Permissions>,
    fill: &mut dyn FnMut(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    // Write through a symbolic link, not over it.
    let is_link = replaced.is_some() && path.is_symlink();
    let path = if is_link { &fs::canonicalize(path)? } else { path };
    let folder = path.parent().unwrap_or(Path::new("."));
    // `File::create_new` gives ordinary permissions, where a temporary file would be private.
    let mut file = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    if let Some(permissions) = &replaced {
        // Some file systems have no modes, and then there is none to keep.
        let _ = file.as_file().set_permissions(permissions.clone());
    }
    fill(file.as_file_mut())?;
    // Renaming over a file makes ext4 write to the disk at once, which takes as long as assembling
    // a small kernel. After an exchange, the old file goes with the temporary name.
    #[cfg(target_os = "linux")]
    if replaced.is_some()
        && renameat_with(CWD, file.path(), CWD, path, RenameFlags::EXCHANGE).is_ok()
    {
        return Ok(());
    }
    file.persist(path).map(drop).map_err(|failure| failure.error)
}
