//! The plain form: a magic string, a count, a table of offset, size and id, then the contents.

use super::{Entry, Result, corrupt};
use crate::elf::reader::slice;
use crate::elf::records::{Record, pad};

pub const MAGIC: &str = "__CLANG_OFFLOAD_BUNDLE__";
pub const PAGE: usize = 4096;
pub const MAX_ALIGN: usize = 1 << 21;
/// An entry's offset, size and id length.
const ROW_SIZE: usize = 3 * u64::SIZE;

/// The entries of the bundle at the start of `bytes`, and the bundle's size.
pub fn read(bytes: &[u8]) -> Result<(Vec<Entry>, usize)> {
    if !bytes.starts_with(MAGIC.as_bytes()) {
        return Err(corrupt("its contents do not start as a bundle does"));
    }
    let cut_short = || corrupt("the file ends inside the table of entries");
    let number = |at| u64::at(bytes, at).ok_or_else(cut_short);
    let count = number(MAGIC.len())?;
    let mut cursor = MAGIC.len() + u64::SIZE;
    let (mut entries, mut end, mut room) = (Vec::new(), 0, bytes.len());
    for _ in 0..count {
        let (offset, size, id_size) = (number(cursor)?, number(cursor + 8)?, number(cursor + 16)?);
        let id = slice(bytes, (cursor + ROW_SIZE) as u64, id_size).ok_or_else(cut_short)?;
        if id.is_empty() {
            return Err(corrupt(format_args!("entry {} has no id", entries.len())));
        }
        cursor += ROW_SIZE + id.len();
        let id = String::from_utf8(id.to_vec())
            .map_err(|_| corrupt(format_args!("the id of entry {} is not UTF-8", entries.len())))?;
        let size = slice(bytes, offset, size)
            .ok_or_else(|| corrupt(format_args!("`{id:.200}` runs past the end of the file")))?
            .len();
        // Entries that overlap could make a small file cost any amount of work.
        room = room.checked_sub(size).ok_or_else(|| corrupt("entries overlap"))?;
        let range = offset as usize..offset as usize + size;
        end = end.max(range.end);
        entries.push(Entry { index: entries.len(), id, range });
    }
    Ok((entries, end.max(cursor)))
}

/// The alignment that a bundle's entries keep, up to a page.
pub fn alignment(entries: &[Entry]) -> usize {
    1 << entries.iter().fold(PAGE, |bits, entry| bits | entry.range.start).trailing_zeros()
}

pub fn write(entries: &[(&str, &[u8])], align: usize) -> Vec<u8> {
    let mut out = MAGIC.as_bytes().to_vec();
    (entries.len() as u64).put(&mut out);
    let mut end = out.len() + entries.iter().map(|(id, _)| ROW_SIZE + id.len()).sum::<usize>();
    for (id, contents) in entries {
        let offset = end.next_multiple_of(align);
        end = offset + contents.len();
        for number in [offset, contents.len(), id.len()] {
            (number as u64).put(&mut out);
        }
        out.extend_from_slice(id.as_bytes());
    }
    for (_, contents) in entries {
        pad(&mut out, align as u64);
        out.extend_from_slice(contents);
    }
    out
}
