//! Replaces a file in one step, so that no reader and no later build sees a part of it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

#[cfg(target_os = "linux")]
use rustix::fs::{CWD, RenameFlags, renameat_with};
use tempfile::{Builder, NamedTempFile};

/// Writes a new file beside `path`, and gives it that name once it is whole.
pub fn replace(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    // Write through a symbolic link, not over it.
    let path = &fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
    #[cfg(target_os = "linux")]
    if let Ok(mut file) = nameless::create(folder) {
        fill(&mut file)?;
        // A link cannot take the place of a file, as a renaming can.
        return nameless::link(&file, path).or_else(|_| {
            rename(Builder::new().make_in(folder, |name| nameless::link(&file, name))?, path)
        });
    }
    // `File::create_new` gives ordinary permissions, where a temporary file would be private.
    let mut file = Builder::new().make_in(folder, |name| File::create_new(name))?;
    fill(file.as_file_mut())?;
    rename(file, path)
}

fn rename<F>(file: NamedTempFile<F>, path: &Path) -> io::Result<()> {
    // Renaming over a file makes ext4 write to the disk at once, which takes as long as assembling
    // a small kernel. After an exchange, the old file goes with the temporary name.
    #[cfg(target_os = "linux")]
    if renameat_with(CWD, file.path(), CWD, path, RenameFlags::EXCHANGE).is_ok() {
        return Ok(());
    }
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

/// Files that have no name while they are written, so that not even a killed run leaves one behind.
/// Some file systems lack them.
#[cfg(target_os = "linux")]
mod nameless {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::Path;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    /// Where an open file can be linked from.
    const OPEN_FILES: &str = "/proc/self/fd";

    pub fn create(folder: &Path) -> io::Result<File> {
        std::fs::metadata(OPEN_FILES)?;
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        Ok(rustix::fs::open(folder, flags, Mode::from(0o666))?.into())
    }

    pub fn link(file: &File, path: &Path) -> io::Result<()> {
        let open = format!("{OPEN_FILES}/{}", file.as_raw_fd());
        Ok(rustix::fs::linkat(CWD, open, CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }
}
