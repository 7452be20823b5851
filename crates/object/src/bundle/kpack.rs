//! kpack archives, in which ROCm keeps the GPU code that it has split from its host files.
//!
//! An archive is a header, the code objects, and an index in MessagePack. The index maps each host
//! file and target id to the number of a code object. Each host file becomes one bundle here.

use std::borrow::Cow;

use gfxas_diag::Diagnostic;

use super::compressed::{self, Compression, Method};
use super::{Bundle, Entry, HIP_ID_START, Kind, Result};
use crate::elf::reader::slice;
use crate::elf::records::Record;
use crate::metadata::{Node, Value};

pub const MAGIC: &[u8] = b"KPAK";
const VERSION: u32 = 1;
const VERSION_OFFSET: usize = 4;
const INDEX_POINTER_OFFSET: usize = 8;

/// The code objects of one host file.
#[derive(Debug, Clone)]
pub struct Group<'a> {
    /// The host file's path, and after `#` the number of its bundle.
    name: String,
    offset: usize,
    is_compressed: bool,
    /// Each target id, and its stored bytes.
    members: Vec<(String, &'a [u8])>,
}

#[cold]
fn corrupt(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("truncated or corrupt kpack archive: {cause}"))
}

/// Whether a file starts as an archive does. The version's zero bytes tell it from text.
pub fn recognizes(file: &[u8]) -> bool {
    file.starts_with(MAGIC) && u32::at(file, VERSION_OFFSET).is_some_and(|it| it <= 0xffff)
}

pub fn groups(file: &[u8]) -> Result<Vec<Group<'_>>> {
    let version = u32::at(file, VERSION_OFFSET).unwrap_or(0);
    if version != VERSION {
        return Err(Diagnostic::error(format!(
            "this kpack archive has format version {version}, and gfxas reads version {VERSION}"
        )));
    }
    let index = u64::at(file, INDEX_POINTER_OFFSET).and_then(|at| file.get(at.try_into().ok()?..));
    let index = index.and_then(|bytes| Node::from_msgpack(bytes).ok());
    let index = index.ok_or_else(|| corrupt("its index cannot be read"))?;
    let (is_compressed, blobs) = match index.get("compression_scheme").and_then(Node::as_str) {
        None | Some("none") => (false, plain_blobs(file, &index)),
        Some("zstd-per-kernel") => (true, compressed_blobs(file, &index)),
        Some(other) => {
            let message = format!("the kpack compression scheme `{other:.200}` is not supported");
            return Err(Diagnostic::error(message));
        }
    };
    let blobs = blobs.ok_or_else(|| corrupt("a code object lies outside the file"))?;
    let groups = index.get("toc").and_then(entries).and_then(|toc| {
        toc.iter()
            .map(|(name, targets)| group(file, name, targets, &blobs, is_compressed))
            .collect()
    });
    let groups: Vec<Group> = groups.ok_or_else(|| corrupt("its table of contents is damaged"))?;
    // Entries that share their bytes could make a small file cost any amount of work.
    let mut members = groups.iter().flat_map(|group| &group.members);
    let room = members.try_fold(file.len(), |room, member| room.checked_sub(member.1.len()));
    room.map(|_| groups).ok_or_else(|| corrupt("entries overlap"))
}

fn entries<'n, 'a>(map: &'n Node<'a>) -> Option<&'n [(Node<'a>, Node<'a>)]> {
    if let Value::Map(entries) = &map.value { Some(entries) } else { None }
}

fn group<'a>(
    file: &[u8],
    name: &Node,
    targets: &Node,
    blobs: &[&'a [u8]],
    is_compressed: bool,
) -> Option<Group<'a>> {
    let member = |(target, entry): &(Node, Node)| {
        let number = usize::try_from(entry.get("ordinal")?.as_u64()?).ok()?;
        Some((target.as_str()?.to_owned(), *blobs.get(number)?))
    };
    let members: Vec<_> = entries(targets)?.iter().map(member).collect::<Option<_>>()?;
    let offset = members.first().map_or(0, |it| it.1.as_ptr().addr() - file.as_ptr().addr());
    Some(Group { name: name.as_str()?.into(), offset, is_compressed, members })
}

/// The bytes of the file that two keys of a map give the offset and the size of.
fn located<'a>(file: &'a [u8], map: &Node, [offset, size]: [&str; 2]) -> Option<&'a [u8]> {
    slice(file, map.get(offset)?.as_u64()?, map.get(size)?.as_u64()?)
}

fn plain_blobs<'a>(file: &'a [u8], index: &Node) -> Option<Vec<&'a [u8]>> {
    index.get("blobs")?.items().iter().map(|blob| located(file, blob, ["offset", "size"])).collect()
}

/// The compressed form is a count, then a size and a Zstandard frame for each code object.
fn compressed_blobs<'a>(file: &'a [u8], index: &Node) -> Option<Vec<&'a [u8]>> {
    let mut rest = located(file, index, ["zstd_offset", "zstd_size"])?;
    let take_number = |rest: &mut &[u8]| u32::at(rest.split_off(..u32::SIZE)?, 0);
    let frames = (0..take_number(&mut rest)?).map(|_| {
        let size = take_number(&mut rest)?;
        rest.split_off(..size as usize)
    });
    frames.collect()
}

impl Group<'_> {
    /// The group as a bundle, unless it unpacks to over `limit` bytes.
    pub fn open(&self, limit: u64) -> Result<Bundle<'static>> {
        let (mut unpacked, mut entries) = (Vec::new(), Vec::new());
        for (index, (target, stored)) in self.members.iter().enumerate() {
            let start = unpacked.len();
            if self.is_compressed {
                let most = (limit - start as u64).saturating_add(1);
                let code = compressed::unpack(Method::Zstd, &mut { *stored }, most);
                unpacked.extend(code.map_err(corrupt)?);
                if unpacked.len() as u64 > limit {
                    return Err(compressed::over_limit(limit));
                }
            } else {
                unpacked.extend_from_slice(stored);
            }
            let id = format!("{HIP_ID_START}{target}");
            entries.push(Entry { index, id, range: start..unpacked.len() });
        }
        let compression = Compression { method: Method::Zstd, version: VERSION as u16 };
        Ok(Bundle {
            kind: Kind::Kpack(self.name.clone()),
            stored: self.offset..self.offset,
            compression: self.is_compressed.then_some(compression),
            unpacked: Cow::Owned(unpacked),
            entries,
        })
    }
}

/// The error for a host file whose GPU code has moved to archives. `marker` names them.
pub fn point_to_archives(marker: &[u8]) -> Diagnostic {
    let error = Diagnostic::error("the GPU code of this file has been moved to kpack archives");
    let marker = Node::from_msgpack(marker).ok();
    let paths = marker.as_ref().and_then(|it| it.get("kpack_search_paths"));
    match paths.and_then(|paths| paths.items().first()?.as_str()) {
        Some(path) => {
            error.with_help(format!("open `{path:.200}`, counted from this file's folder"))
        }
        None => error.with_help("open the `.kpack` files of the same ROCm installation"),
    }
}
