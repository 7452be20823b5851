//! Reading inputs and writing outputs. `-` is standard input or output.
//!
//! Every file that is read here is remembered, and no later write may replace it. So a command
//! needs no check of its own to keep its inputs safe.

use std::fs::{self, File, Metadata};
use std::io::{self, IsTerminal, Read, Write};
use std::ops::Deref;
use std::path::{Path, PathBuf};

use gfxas::{Diagnostic, Location};

use super::report::{self, Failure, Outcome, usage};
use super::{atomic, mapped, protected};

/// The names of a process's own open files.
const OPEN_FILES: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];

/// Below this size, a copy costs less than a map.
const SMALLEST_MAPPED: u64 = 16 << 10;

/// The bytes of an input.
pub enum Contents {
    Read(Vec<u8>),
    Mapped(memmap2::Mmap),
}

impl Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Read(bytes) => bytes,
            Self::Mapped(map) => map,
        }
    }
}

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Whether an output path stands for a folder: it is one, or it ends in `/`.
pub fn names_folder(path: &Path) -> bool {
    path.to_string_lossy().ends_with(std::path::is_separator) || path.is_dir()
}

/// What diagnostics call an input.
pub fn input_name(path: &Path) -> String {
    if is_standard_stream(path) { "<stdin>".into() } else { path.display().to_string() }
}

/// A copy of the whole of an input.
pub fn read(path: &Path) -> Outcome<Vec<u8>> {
    let contents = if is_standard_stream(path) {
        protected::add_standard_input();
        read_all(io::stdin(), 0)
    } else {
        open_file(path).and_then(|(file, metadata)| read_all(file, metadata.len()))
    };
    contents.map_err(|error| io_error("read the file", input_name(path), &error))
}

/// The whole of an input that may be large. A library can take gigabytes, and copying even a large
/// source would be a tenth of the time to assemble it.
pub fn open(path: &Path) -> Outcome<Contents> {
    if is_standard_stream(path) {
        return read(path).map(Contents::Read);
    }
    let contents = open_file(path).and_then(|(file, metadata)| {
        let is_large = metadata.is_file() && metadata.len() >= SMALLEST_MAPPED;
        match is_large.then(|| mapped::map(&file, &input_name(path))) {
            Some(Ok(map)) => Ok(Contents::Mapped(map)),
            _ => read_all(file, metadata.len()).map(Contents::Read),
        }
    });
    contents.map_err(|error| io_error("read the file", input_name(path), &error))
}

/// The whole of each input. Every one that cannot be read is reported.
pub fn open_all(paths: &[PathBuf]) -> Outcome<Vec<Contents>> {
    if paths.iter().filter(|path| is_standard_stream(path)).count() > 1 {
        return Err(usage("standard input can be read only once"));
    }
    report::all(paths.iter().map(|path| open(path)))
}

/// The loader for `.include` and `.incbin`.
pub fn load(path: &Path) -> io::Result<Vec<u8>> {
    let contents = gfxas::disk_files(path)?;
    protected::add(path, &fs::metadata(path)?);
    Ok(contents)
}

fn open_file(path: &Path) -> io::Result<(File, Metadata)> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    protected::add(path, &metadata);
    Ok((file, metadata))
}

fn read_all(input: impl Read, expected_size: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(usize::try_from(expected_size).unwrap_or(usize::MAX))?;
    // `take` keeps a file from asking the system for its size again.
    input.take(u64::MAX).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Lets a later write replace this input, for a command whose job is to edit it in place.
pub fn allow_replacing(input: &Path) {
    if let Ok(metadata) = fs::metadata(input) {
        protected::remove(input, &metadata);
    }
}

/// Refuses an output that would replace a file that has been read. [`write`] does this too; a
/// command with several outputs calls it first, so that it writes all of them or none.
pub fn refuse_replacing_input(output: &Path) -> Outcome {
    existing_output(output).map(drop)
}

/// What is at an output's path now, unless that is an input.
fn existing_output(path: &Path) -> Outcome<Option<Metadata>> {
    let found = if is_standard_stream(path) { None } else { fs::metadata(path).ok() };
    if found.as_ref().is_some_and(|metadata| protected::contains(path, metadata)) {
        return Err(usage(format!("the output `{}` is also an input", path.display())));
    }
    Ok(found)
}

/// Writes an output whole or not at all. A replaced file keeps its mode. A reader that has closed
/// its pipe is no error, so the command goes on to its own exit status.
pub fn write(path: &Path, bytes: &[u8]) -> Outcome {
    write_with(path, |out| out.write_all(bytes))
}

/// Like [`write`], for text from the input. A terminal gets it with its control characters escaped.
pub fn write_text(path: &Path, text: &str) -> Outcome {
    if is_standard_stream(path) && io::stdout().is_terminal() {
        return write(path, report::printable_lines(text).as_bytes());
    }
    write(path, text.as_bytes())
}

/// Like [`write`], for an output that comes in pieces.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Outcome {
    let mut fill = Some(fill);
    write_pieces(path, &mut |out| fill.take().map_or(Ok(()), |fill| fill(out)))
}

fn write_pieces(path: &Path, fill: &mut dyn FnMut(&mut dyn Write) -> io::Result<()>) -> Outcome {
    let existing = existing_output(path)?;
    let result = if is_standard_stream(path) {
        let mut out = io::stdout().lock();
        fill(&mut out).and_then(|()| out.flush())
    } else if is_stream(path, existing.as_ref()) {
        File::options().append(true).open(path).and_then(|mut out| fill(&mut out))
    } else {
        atomic::replace(path, existing.map(|it| it.permissions()), fill)
    };
    match result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            let name = if is_standard_stream(path) { Path::new("<stdout>") } else { path };
            Err(io_error("write the file", name.display(), &error))
        }
        _ => Ok(()),
    }
}

/// Whether a path is a device, a pipe or a file that the caller holds open: none may be replaced.
fn is_stream(path: &Path, existing: Option<&Metadata>) -> bool {
    existing.is_some_and(|it| !it.is_file()) || OPEN_FILES.iter().any(|it| path.starts_with(it))
}

/// Makes a folder, and those above it.
pub fn create_folder(path: &Path) -> Outcome {
    fs::create_dir_all(path).map_err(|error| io_error("create the folder", path.display(), &error))
}

/// The error "cannot `action`", at a file.
pub fn io_error(action: &str, name: impl ToString, error: &io::Error) -> Failure {
    let at = Location::file(name.to_string());
    Diagnostic::error(format!("cannot {action}: {error}")).at(at).into()
}
