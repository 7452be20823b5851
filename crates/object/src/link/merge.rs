//! Sections of strings or constants, in which equal items share their bytes.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::Section;
use crate::elf::{self, records::pad};

/// Where each item of an input section starts, and where it went.
pub(super) type Moves = Vec<(u64, u64)>;

pub(super) fn is_mergeable(section: &Section) -> bool {
    section.flags & (elf::SHF_MERGE | elf::SHF_WRITE) == elf::SHF_MERGE
        && !section.data.is_empty()
        && section.relocations.is_empty()
        && (section.data.len() as u64).is_multiple_of(section.entry_size)
}

/// The distinct items of some sections, and each section's moves.
///
/// ld.lld groups items by five bits of their hash, so that is the order here.
pub(super) fn merge(sections: &[&Section], align: u64) -> (Vec<u8>, Vec<Moves>) {
    let mut moves = vec![Moves::new(); sections.len()];
    let mut items = Vec::new();
    for (which, section) in sections.iter().enumerate() {
        let mut start = 0;
        while start < section.data.len() {
            let (item, hashed) = first_item(&section.data[start..], section);
            items.push((xxh3_64(hashed) as u32 >> 27, item, which, moves[which].len()));
            moves[which].push((start as u64, 0));
            start += item.len();
        }
    }
    items.sort_by_key(|item| item.0);
    let (mut bytes, mut offsets) = (Vec::new(), FxHashMap::default());
    for (_, item, which, position) in items {
        moves[which][position].1 = *offsets.entry(item).or_insert_with(|| {
            let offset = pad(&mut bytes, align);
            bytes.extend_from_slice(item);
            offset
        });
    }
    (bytes, moves)
}

/// The first item of `data`, and the part of it that is hashed.
fn first_item<'a>(data: &'a [u8], section: &Section) -> (&'a [u8], &'a [u8]) {
    let width = section.entry_size as usize;
    if section.flags & elf::SHF_STRINGS == 0 {
        return (&data[..width], &data[..width]);
    }
    let end = data.chunks(width).position(|unit| unit.iter().all(|&byte| byte == 0));
    let item = end.map_or(data, |units| &data[..(units + 1) * width]);
    (item, if width == 1 { &item[..item.len() - 1] } else { item })
}

/// Where the byte at an offset of an input section went.
pub(super) fn moved(moves: &Moves, offset: u64) -> u64 {
    let (from, to) = moves[moves.partition_point(|&(from, _)| from <= offset) - 1];
    to.wrapping_add(offset - from)
}
