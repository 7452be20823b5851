//! Finds the sources that may include a file, among open documents and on the disk.
//!
//! This only compares the file's name with the names after `.include`. Assembling a candidate tells
//! whether it really includes the file.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use gfxas_diag::Source;

use crate::files::{EXTENSIONS, Files, Stamp, saved_stamp};

/// One search looks at no more entries of folders, and reads no more bytes, than this.
const MOST_ENTRIES: usize = 20_000;
const MOST_BYTES: u64 = 128 << 20;

/// The names of the files that each known file includes, without their folders.
#[derive(Default)]
pub struct Includers(BTreeMap<PathBuf, (Stamp, Vec<String>)>);

fn included_names<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<String> {
    let quoted = |line: &'a str| line.split_once(".include")?.1.split('"').nth(1);
    let paths = lines.filter(|line| line.contains('"')).filter_map(quoted);
    paths.filter_map(|path| path.rsplit('/').next()).map(String::from).collect()
}

impl Includers {
    /// Reads the sources in and below `top`, starting with those nearest to a file.
    pub fn search(&mut self, files: &Files, near: &Path, top: &Path) {
        let (mut entries, mut bytes, mut searched) = (0, 0, None);
        for start in near.ancestors().skip(1).take_while(|folder| folder.starts_with(top)) {
            let mut folders = std::collections::VecDeque::from([start.to_owned()]);
            while let Some(folder) = folders.pop_front() {
                for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                    entries += 1;
                    if entries > MOST_ENTRIES || bytes > MOST_BYTES {
                        return;
                    }
                    let path = entry.path();
                    let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
                    if is_hidden || Some(&*path) == searched {
                        continue;
                    } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                        folders.push_back(path);
                    } else if EXTENSIONS.iter().any(|it| path.extension() == Some(it.as_ref())) {
                        bytes += self.read_saved(files, path);
                    }
                }
            }
            searched = Some(start);
        }
    }

    fn is_known(&self, path: &Path, stamp: Stamp) -> bool {
        self.0.get(path).is_some_and(|known| known.0 == stamp)
    }

    /// Takes in a file that is not open, and gives the number of bytes that had to be read.
    pub fn read_saved(&mut self, files: &Files, path: PathBuf) -> u64 {
        let stamp = saved_stamp(&path);
        match stamp {
            _ if files.open.contains_key(&path) || self.is_known(&path, stamp) => 0,
            Stamp::Saved { size: size @ ..=MOST_BYTES, .. } => {
                let bytes = files.read(&path).unwrap_or_default();
                let names = included_names(Source::decode("", &bytes).text().lines());
                self.0.insert(path, (stamp, names));
                size
            }
            _ => self.0.remove(&path).map_or(0, |_| 0),
        }
    }

    /// The files that may include a file, directly or through others. The likeliest sources come
    /// first: those that nothing includes, then those that are open, then the nearest.
    pub fn of(&mut self, files: &Files, path: &Path) -> Vec<PathBuf> {
        for (path, document) in &files.open {
            let stamp = files.stamp(path);
            if !self.is_known(path, stamp) {
                self.0.insert(path.clone(), (stamp, included_names(document.lines())));
            }
        }
        let (mut waiting, mut seen, mut found) = (vec![path], BTreeSet::from([path]), Vec::new());
        while let Some(file) = waiting.pop() {
            let includers: Vec<_> = self.direct(files, file).collect();
            let shared = file.components().zip(path.components()).take_while(|(a, b)| a == b);
            let is_open = files.open.contains_key(file);
            found.push((!includers.is_empty(), !is_open, Reverse(shared.count()), file));
            waiting.extend(includers.into_iter().filter(|includer| seen.insert(includer)));
        }
        found[1..].sort_unstable();
        found[1..].iter().map(|ranked| ranked.3.to_owned()).collect()
    }

    fn direct<'a>(&'a self, files: &Files, path: &'a Path) -> impl Iterator<Item = &'a Path> {
        let name = path.file_name().unwrap_or_default();
        let includes = move |(includer, (_, names)): &(&PathBuf, &(Stamp, Vec<String>))| {
            // A macro's argument may stand for any name. Trying that is cheap only if it is open.
            let may_be_any = |it: &str| it.contains('\\') && files.open.contains_key(*includer);
            *includer != path && names.iter().any(|it| name == &**it || may_be_any(it))
        };
        self.0.iter().filter(includes).map(|(includer, _)| &**includer)
    }
}
