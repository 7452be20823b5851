//! `.include` and `.incbin`.

use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Path, PathBuf};

use gfxas_diag::Source;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Directives, Reader};
use crate::Limit;
use crate::cursor::Cursor;
use crate::error::Error;
use crate::session::FileId;
use crate::session::events::NameKind;

pub const DIRECTIVES: Directives = &[(".include", include)];

/// What looking for a file counts for against the limit on expansion, in bytes.
const FILE_COST: u64 = 1024;

#[derive(Default)]
pub struct Includes {
    /// Every file read, in order.
    pub paths: Vec<PathBuf>,
    seen: FxHashSet<PathBuf>,
    /// The source that a name leads to from a file, so that each is read once.
    sources: FxHashMap<(FileId, String), FileId>,
}

impl Reader<'_, '_> {
    /// Looks in the working folder, the include folders, and then beside the current file.
    fn load(&mut self, name: &str, at: Range<usize>) -> Result<(PathBuf, Vec<u8>), Error> {
        let session = &*self.scope.session;
        let current = Path::new(session.sources.file(session.sources.current.file).source.name());
        let stated = session.options.include_folders.iter().map(PathBuf::as_path);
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
        let key = (self.scope.session.sources.current.file, name);
        if let Some(&file) = self.includes.sources.get(&key) {
            return Ok(file);
        }
        let (path, bytes) = self.load(&key.1, at)?;
        let source = Source::decode(path.display().to_string(), &bytes).into_owned();
        let file = self.scope.session.add_file(source);
        self.includes.sources.insert(key, file);
        Ok(file)
    }

    /// Reads the operands of `.incbin "file"[, skip[, count]]`, and gives those bytes.
    pub fn binary_file(&mut self, cursor: &mut Cursor) -> Result<Vec<u8>, Error> {
        let (start, name) = (cursor.at, cursor.string()?);
        let (_, mut bytes) = self.load(&name, cursor.since(start))?;
        self.count_expansion(FILE_COST + bytes.len() as u64, cursor.whole())?;
        if cursor.eat(b',') {
            if cursor.peek() != b',' {
                let allowed = 0..=bytes.len() as i64;
                bytes.drain(
                    ..self.scope.constant_in(allowed, "the bytes to skip", cursor)? as usize,
                );
            }
            if cursor.eat(b',') {
                bytes.truncate(self.scope.constant_in(0..=i64::MAX, "the count", cursor)? as usize);
            }
        }
        Ok(bytes)
    }
}

/// `.include "file"`
fn include(reader: &mut Reader, cursor: &mut Cursor) -> Result<(), Error> {
    let (start, name) = (cursor.at, cursor.string()?);
    cursor.expect_end()?;
    let (at, depth) = (cursor.since(start), reader.include_depth() as u64 + 1);
    reader.scope.session.budget.within(Limit::IncludeDepth, depth, at.clone())?;
    // Whatever the file defines would be missed from here on, so one error is enough.
    let file = reader.load_source(name, at.clone());
    let session = &mut *reader.scope.session;
    let file = file.map_err(|error| session.stop_unless_recovering(error))?;
    let source = &session.sources.file(file).source;
    if let Some(recorder) = &mut session.recorder {
        recorder.note_word(NameKind::File, source.name(), cursor.name_since(start));
    }
    let length = source.text().len() as u64;
    reader.count_expansion(FILE_COST + 4 * length, at)?;
    reader.input.begin_arguments();
    reader.enter_file(file);
    Ok(())
}
