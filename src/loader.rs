//! Reads included files from the disk.

use std::io;
use std::path::Path;

/// A [`Loader`](crate::Loader) that reads the disk. It refuses a device or a pipe, which might
/// never end.
pub fn disk_files(path: &Path) -> io::Result<Vec<u8>> {
    if !std::fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not an ordinary file"));
    }
    std::fs::read(path)
}
