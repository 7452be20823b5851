//! Reading inputs and writing outputs. `-` is standard input or output.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use gfxas::{Diagnostic, Location};

use super::report::Outcome;

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What diagnostics call an input.
pub fn input_name(path: &Path) -> String {
    if is_standard_stream(path) { "<stdin>".into() } else { path.display().to_string() }
}

/// The whole of an input.
pub fn read(path: &Path) -> Outcome<Vec<u8>> {
    let contents = if is_standard_stream(path) {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes).map(|_| bytes)
    } else {
        fs::read(path)
    };
    contents.map_err(|error| fault("read", input_name(path), &error).into())
}

/// Writes an output whole or not at all. A reader that closed its pipe is no error.
pub fn write(path: &Path, bytes: &[u8]) -> Outcome {
    write_with(path, |out| out.write_all(bytes))
}

/// Like [`write`], for an output that comes in pieces.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Outcome {
    let result = if is_standard_stream(path) {
        let mut out = io::stdout().lock();
        fill(&mut out).and_then(|()| out.flush())
    } else if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        // A device or a pipe must not be replaced.
        File::create(path).and_then(|mut out| fill(&mut out))
    } else {
        replace(path, fill)
    };
    match result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(fault("write", path.display().to_string(), &error).into())
        }
        _ => Ok(()),
    }
}

fn replace(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    // Write through a symbolic link, not over it.
    let path = &fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().unwrap_or(Path::new("."));
    // `File::create_new` gives ordinary permissions, where a temporary file would be private.
    let mut file = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    fill(file.as_file_mut())?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

fn fault(verb: &str, name: String, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot {verb} the file: {error}")).at(Location::file(name))
}
