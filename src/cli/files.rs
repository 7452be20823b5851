//! Reading inputs and writing outputs. `-` is standard input or output.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::ops::Deref;
use std::path::{Path, PathBuf};

use gfxas::{Diagnostic, Location};

use super::atomic;
use super::report::{Failure, Outcome, usage};

/// The names of a process's own open files.
const OPEN_FILES: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];

/// Below this size, a copy costs less than a map.
const SMALLEST_MAPPED: u64 = 64 << 10;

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

/// The whole of an input that may be large. A library can take gigabytes, and copying even a large
/// source would be a tenth of the time to assemble it.
pub fn open(path: &Path) -> Outcome<Contents> {
    let is_large = |file: &File| file.metadata().is_ok_and(|it| it.len() >= SMALLEST_MAPPED);
    let is_file = !is_standard_stream(path) && path.is_file();
    let file = is_file.then(|| File::open(path).ok()).flatten().filter(is_large);
    // SAFETY: the map is only read, and outputs replace files by renaming. Another program that
    // rewrites the file meanwhile can stop this one, as it can any tool that maps its input.
    #[allow(unsafe_code)]
    let map = file.and_then(|file| unsafe { memmap2::Mmap::map(&file) }.ok());
    map.map_or_else(|| read(path).map(Contents::Read), |map| Ok(Contents::Mapped(map)))
}

/// The whole of each input. Every one that cannot be read is reported.
pub fn open_all(paths: &[PathBuf]) -> Outcome<Vec<Contents>> {
    if paths.iter().filter(|path| is_standard_stream(path)).count() > 1 {
        return Err(usage("standard input can be read only once"));
    }
    let (mut contents, mut errors) = (Vec::new(), Vec::new());
    for path in paths {
        match open(path) {
            Err(Failure::Input(faults)) => errors.extend(faults),
            outcome => contents.push(outcome?),
        }
    }
    if errors.is_empty() { Ok(contents) } else { Err(errors.into()) }
}

/// Refuses an output that would take the place of an input.
pub fn refuse_overwriting<'a>(
    inputs: impl IntoIterator<Item = &'a PathBuf>,
    output: &Path,
) -> Outcome {
    let mut places = inputs.into_iter().flat_map(fs::canonicalize);
    match output.is_file().then(|| output.canonicalize()) {
        Some(Ok(place)) if places.any(|input| input == place) => {
            Err(usage(format!("the output `{}` is also an input", output.display())))
        }
        _ => Ok(()),
    }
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
    } else if is_stream(path) {
        File::options().append(true).open(path).and_then(|mut out| fill(&mut out))
    } else {
        atomic::replace(path, fill)
    };
    match result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            let name = if is_standard_stream(path) { Path::new("<stdout>") } else { path };
            Err(fault("write", name.display().to_string(), &error).into())
        }
        _ => Ok(()),
    }
}

/// Whether a path is a device, a pipe or a file that the caller holds open: none may be replaced.
fn is_stream(path: &Path) -> bool {
    OPEN_FILES.iter().any(|start| path.starts_with(start))
        || fs::metadata(path).is_ok_and(|found| !found.is_file())
}

fn fault(verb: &str, name: String, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot {verb} the file: {error}")).at(Location::file(name))
}
