//! `.include` and `.incbin`.

use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Path, PathBuf};

use gfxas_diag::Source;
use gfxas_isa::Error;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Table;
use crate::Limit;
use crate::assembler::{Assembler, Flow};
use crate::cursor::Cursor;
use crate::origin::{CallKind, FileId};

pub const STEERING: Table = &[(".include", include)];
pub const SHAPING: Table = &[(".incbin", include_bytes)];

/// What looking for a file counts for against the limit on expansion, in bytes.
const FILE_COST: u64 = 1024;

#[derive(Default)]
pub struct Includes {
    /// Every file read, in order.
    pub paths: Vec<PathBuf>,
    seen: FxHashSet<PathBuf>,
    /// The source that a name leads to from a file, so that each is read once.
    sources: FxHashMap<(FileId, String), FileId>,
    depth: u64,
}

impl Assembler<'_, '_> {
    /// Looks in the working folder, the include folders, and then beside the current file.
    fn load(&mut self, name: &str, at: Range<usize>) -> Result<(PathBuf, Vec<u8>), Error> {
        let current = Path::new(self.origins.file(self.frame.file).source.name());
        let stated = self.options.include_folders.iter().map(PathBuf::as_path);
        for folder in [Path::new("")].into_iter().chain(stated).chain(current.parent()) {
            let path = folder.join(name);
            match (self.loader)(&path) {
                Ok(bytes) => {
                    if self.includes.seen.insert(path.clone()) {
                        self.includes.paths.push(path.clone());
                    }
                    return Ok((path, bytes));
                }
                Err(error)
                    if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
                Err(error) => {
                    return Err(Error::new(
                        at,
                        format!("cannot read `{}`: {error}", path.display()),
                    ));
                }
            }
        }
        Err(Error::new(at, format!("cannot find `{name}`"))
            .with_help("`-I FOLDER` adds a folder to look in"))
    }

    fn load_source(&mut self, name: String, at: Range<usize>) -> Result<FileId, Error> {
        let key = (self.frame.file, name);
        if let Some(&file) = self.includes.sources.get(&key) {
            return Ok(file);
        }
        let (path, bytes) = self.load(&key.1, at)?;
        let source = Source::decode(path.display().to_string(), &bytes).into_owned();
        let lossy = source.is_lossy();
        let file = self.add_file(source, lossy);
        self.includes.sources.insert(key, file);
        Ok(file)
    }
}

/// `.include "file"`
fn include(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    let start = cursor.at;
    let name = cursor.string()?;
    cursor.expect_end()?;
    let at = cursor.since(start);
    asm.within(Limit::IncludeDepth, asm.includes.depth + 1, at.clone())?;
    // Whatever the file defines would be missed from here on, so one error is enough.
    let file = asm.load_source(name, at.clone()).inspect_err(|_| asm.flow = Flow::Abort)?;
    let length = asm.origins.file(file).source.text().len() as u64;
    asm.count_expansion(FILE_COST + 4 * length, at)?;
    let call = asm.origins.enter(CallKind::Include, asm.passing_site(0));
    asm.origins.keep_calls();
    asm.includes.depth += 1;
    asm.read_file(file, call);
    asm.includes.depth -= 1;
    Ok(())
}

/// `.incbin "file"[, skip[, count]]`
fn include_bytes(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    let start = cursor.at;
    let name = cursor.string()?;
    let (_, bytes) = asm.load(&name, cursor.since(start))?;
    asm.count_expansion(FILE_COST + bytes.len() as u64, cursor.whole())?;
    let mut bytes = &bytes[..];
    if cursor.eat(b',') {
        if cursor.peek() != b',' {
            let skip = asm.constant_in(0..=bytes.len() as i64, "the bytes to skip", cursor)?;
            bytes = &bytes[skip as usize..];
        }
        if cursor.eat(b',') {
            let count = asm.constant_in(0..=i64::MAX, "the count", cursor)?;
            bytes = &bytes[..bytes.len().min(count as usize)];
        }
    }
    asm.emit_copies(bytes, 1, cursor.whole())
}
