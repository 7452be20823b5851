//! `.file`: the source files that a line table names.

use std::collections::BTreeMap;

use gfxas_diag::Diagnostic;
use rustc_hash::FxHashMap;

use crate::cursor::Cursor;
use crate::emitter::Emitter;
use crate::error::Error;
use crate::literal::Number;
use crate::session::Site;

#[derive(Clone, Default, PartialEq, Eq)]
pub struct File {
    pub name: Vec<u8>,
    /// 0 for the working folder, and otherwise from 1 in [`Files::folders`].
    pub folder: usize,
    pub md5: Option<u128>,
    /// The file's whole text.
    pub text: Option<Vec<u8>>,
}

#[derive(Default)]
pub struct Files {
    /// The working folder, if `.file 0` names it.
    pub working_folder: Option<Vec<u8>>,
    pub folders: Vec<Vec<u8>>,
    folder_numbers: FxHashMap<Vec<u8>, usize>,
    /// File 0, which only DWARF 5 has.
    pub root: Option<File>,
    pub numbered: BTreeMap<u64, (File, Site)>,
    pub has_stated_root: bool,
    /// Whether the source has a `.file` with a number, and so describes itself.
    pub are_stated: bool,
}

impl Files {
    /// A file by its folder and name. With no folder, the name is split into the two.
    pub fn entry(&mut self, folder: &[u8], name: &[u8]) -> File {
        let is_working = folder.is_empty() || Some(folder) == self.working_folder.as_deref();
        let (folder, name) = match memchr::memrchr(b'/', name) {
            _ if !is_working => (folder, name),
            Some(slash) => (&name[..slash.max(1)], &name[slash + 1..]),
            None => return File { name: name.into(), ..File::default() },
        };
        let folder = *self.folder_numbers.entry(folder.into()).or_insert_with(|| {
            self.folders.push(folder.into());
            self.folders.len()
        });
        File { name: name.into(), folder, ..File::default() }
    }

    pub fn has(&self, number: u64) -> bool {
        self.numbered.contains_key(&number)
    }
}

/// `.file number ["folder"] "name" [md5 0x…] [source "text"]`; with no number it does nothing.
pub fn file(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    if cursor.peek() == b'"' {
        return cursor.string_bytes().map(drop);
    }
    let (at, number) = (cursor.here(), cursor.integer()?);
    let (mut folder, mut name) = (Vec::new(), cursor.string_bytes()?);
    if cursor.peek() == b'"' {
        folder = std::mem::replace(&mut name, cursor.string_bytes()?);
    }
    let (md5, text) = details(cursor)?;
    if name.is_empty() && number != 0 {
        (folder, name) = (Vec::new(), b"<stdin>".into());
    }
    if !emitter.dwarf.files.are_stated {
        emitter.drop_source_description();
        emitter.dwarf.files.are_stated = true;
    }
    let site = emitter.session.site(at.start);
    let files = &mut emitter.dwarf.files;
    if number == 0 {
        files.working_folder = Some(folder).filter(|folder| !folder.is_empty());
        (files.root, files.has_stated_root) = (Some(File { name, folder: 0, md5, text }), true);
        return Ok(());
    }
    let file = File { md5, text, ..files.entry(&folder, &name) };
    if files.numbered.entry(number).or_insert_with(|| (file.clone(), site)).0 != file {
        return Err(Error::new(at, format!("file {number} is already another file")));
    }
    Ok(())
}

fn details(cursor: &mut Cursor) -> Result<(Option<u128>, Option<Vec<u8>>), Error> {
    let (mut md5, mut text) = (None, None);
    while !cursor.at_end() {
        if cursor.eat_word("source") {
            text = Some(cursor.string_bytes()?);
        } else if cursor.eat_word("md5")
            && cursor.at_number()
            && let Number::Integer(sum) = cursor.number()?
        {
            md5 = Some(sum);
        } else {
            return Err(cursor.expected("`md5 NUMBER` or `source \"text\"`"));
        }
    }
    Ok((md5, text))
}

impl Emitter<'_, '_> {
    /// A line table lists files by position, so their numbers can have no gap.
    pub fn report_missing_files(&mut self) {
        let mut numbered = (1..).zip(&self.dwarf.files.numbered);
        if let Some((missing, (_, &(_, site)))) = numbered.find(|(nth, file)| nth != file.0) {
            self.session
                .report_at(site, Diagnostic::error(format!("no `.file` has number {missing}")));
        }
    }

    /// A path as DWARF records it: the last fitting `--fdebug-prefix-map` applies.
    pub(super) fn mapped(&self, path: &[u8]) -> Vec<u8> {
        let mut pairs = self.session.options.debug.prefix_map.iter().rev();
        let replaced = |(old, new): &(String, String)| {
            Some([new.as_bytes(), path.strip_prefix(old.as_bytes())?].concat())
        };
        pairs.find_map(replaced).unwrap_or_else(|| path.into())
    }

    pub(super) fn working_folder(&self) -> Vec<u8> {
        let stated = self.dwarf.files.working_folder.as_deref();
        self.mapped(stated.unwrap_or(self.session.options.debug.folder.as_bytes()))
    }
}
