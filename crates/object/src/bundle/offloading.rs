//! LLVM's offload binaries, which clang's newer driver puts in a `.llvm.offloading` section.
//!
//! A binary is a header and a table of entries. An entry points at an image, and at pairs of
//! strings such as `triple` and `arch`. Version 1 has one entry in each binary, so a run of
//! binaries for different targets becomes one bundle here.

use std::borrow::Cow;
use std::ffi::CStr;

use rustc_hash::FxHashSet;

use super::{Bundle, Entry, Kind, Result, corrupt};
use crate::elf::reader::slice;
use crate::elf::records::{Record, records};

pub const MAGIC: &[u8] = b"\x10\xff\x10\xad";

/// The longest triple or target id.
const LONGEST_STRING: usize = 256;

/// The name of each offload kind by its number. LLVM 20 and older give HIP the number 3.
const KINDS: [(u16, &str); 5] = [(1, "openmp"), (2, "cuda"), (3, "hip"), (4, "hip"), (8, "sycl")];

records! {
    // In version 1, the last field is the size of the one entry.
    BinaryHeader { magic: u32, version: u32, size: u64, entries_offset: u64, entry_count: u64 }
    ImageHeader {
        image_kind: u16, offload_kind: u16, flags: u32, strings_offset: u64, string_count: u64,
        offset: u64, size: u64
    }
}

/// The bundle that starts at `start` in `file`, which ends where the row of bundles does.
pub fn read(file: &[u8], start: usize) -> Result<Bundle<'_>> {
    let (mut entries, mut ids, mut end) = (Vec::new(), FxHashSet::default(), start);
    while file[end..].starts_with(MAGIC) {
        let header = BinaryHeader::at(file, end).unwrap_or_default();
        let binary =
            slice(file, end as u64, header.size).filter(|it| it.len() >= BinaryHeader::SIZE);
        let binary =
            binary.ok_or_else(|| corrupt("an offload binary runs past the end of the file"))?;
        if !(1..=2).contains(&header.version) {
            return Err(gfxas_diag::Diagnostic::error(format!(
                "offload binaries have versions 1 and 2, and this one has {}",
                header.version
            )));
        }
        let images = images(binary, &header);
        let images = images.ok_or_else(|| corrupt("an offload binary has a damaged entry"))?;
        // The same target again belongs to the next source file.
        if images.iter().any(|(id, _)| ids.contains(id)) {
            break;
        }
        for (id, image) in images {
            ids.insert(id.clone());
            let offset = end + image.offset as usize;
            let range = offset..offset + image.size as usize;
            entries.push(Entry { index: entries.len(), id, range });
        }
        end += binary.len();
    }
    let unpacked = Cow::Borrowed(file);
    Ok(Bundle { kind: Kind::Offloading, stored: start..end, compression: None, unpacked, entries })
}

/// The images of one binary, each with an id such as a bundle would give it.
fn images(binary: &[u8], header: &BinaryHeader) -> Option<Vec<(String, ImageHeader)>> {
    let (count, pair_size) = if header.version == 1 { (1, 16) } else { (header.entry_count, 24) };
    let table = slice(binary, header.entries_offset, count.checked_mul(ImageHeader::SIZE as u64)?)?;
    // Parts that overlap could make a small file cost any amount of work.
    let mut room = binary.len();
    let read = |image: ImageHeader| {
        let pairs =
            slice(binary, image.strings_offset, image.string_count.checked_mul(pair_size)?)?;
        room = room.checked_sub(pairs.len() + slice(binary, image.offset, image.size)?.len())?;
        let value_of = |key| {
            let mut pairs = pairs.chunks(pair_size as usize);
            let pair = pairs.find(|pair| string(binary, pair, 0) == Some(key))?;
            string(binary, pair, u64::SIZE)
        };
        let kind = KINDS.iter().find(|row| row.0 == image.offload_kind).map_or("none", |row| row.1);
        let [triple, target] = ["triple", "arch"].map(|key| value_of(key).unwrap_or_default());
        // An id has all four parts of a triple.
        let dashes = "-".repeat(4usize.saturating_sub(triple.matches('-').count()).max(1));
        Some((format!("{kind}-{triple}{dashes}{target}"), image))
    };
    ImageHeader::all(table).map(read).collect()
}

/// The string that the field at `field` of a pair points at.
fn string<'a>(binary: &'a [u8], pair: &[u8], field: usize) -> Option<&'a str> {
    let rest = binary.get(usize::try_from(u64::at(pair, field)?).ok()?..)?;
    CStr::from_bytes_until_nul(&rest[..rest.len().min(LONGEST_STRING)]).ok()?.to_str().ok()
}
