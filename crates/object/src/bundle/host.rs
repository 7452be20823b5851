//! The sections of a host ELF file, which is where its bundles are.

use std::ops::Range;

use super::Result;
use crate::elf::records::{FileHeader, Record, SectionHeader};
use crate::{elf, read};

/// A section that has contents in the file.
#[derive(Debug, Clone)]
pub struct HostSection<'a> {
    pub name: &'a str,
    pub range: Range<usize>,
    /// Where its header is in the file.
    pub header_offset: usize,
}

/// The header of a 64-bit ELF file for anything but an AMD GPU.
pub fn header(file: &[u8]) -> Option<FileHeader> {
    FileHeader::at(file, 0).filter(|header| {
        header.magic == FileHeader::MAGIC
            && header.class == FileHeader::CLASS_64
            && header.byte_order == FileHeader::LITTLE_ENDIAN
            && header.machine != elf::EM_AMDGPU
    })
}

pub fn sections<'a>(file: &'a [u8], header: &FileHeader) -> Result<Vec<HostSection<'a>>> {
    let headers = read::section_headers(file, header)?;
    let names_index = match header.names_index {
        elf::SHN_XINDEX => headers[0].link as usize,
        index => index.into(),
    };
    let names = headers.get(names_index).filter(|names| read::has_bytes(names));
    let names = names.and_then(|names| read::slice(file, names.offset, names.size));
    let table = header.sections_offset as usize;
    let header_offset = |index| table + index * SectionHeader::SIZE;
    let described = |(index, section): (usize, &SectionHeader)| {
        Ok(HostSection {
            name: read::string(names.unwrap_or_default(), section.name)?,
            range: section.offset as usize..(section.offset + section.size) as usize,
            header_offset: header_offset(index),
        })
    };
    let filled = headers.iter().enumerate().filter(|(_, section)| read::has_bytes(section));
    let mut sections: Vec<_> = filled.map(described).collect::<Result<_>>()?;
    let tables = [0..FileHeader::SIZE, table..header_offset(headers.len())];
    // Replacing a bundle would damage whatever shares its bytes.
    if overlap(sections.iter().map(|section| section.range.clone()).chain(tables)) {
        return Err(read::corrupt("a section overlaps another, or the headers"));
    }
    // These two describe the others, whatever their names say.
    sections.retain(|it| ![0, names_index].map(header_offset).contains(&it.header_offset));
    Ok(sections)
}

fn overlap(ranges: impl Iterator<Item = Range<usize>>) -> bool {
    let mut ranges: Vec<_> = ranges.filter(|range| !range.is_empty()).collect();
    ranges.sort_unstable_by_key(|range| range.start);
    !ranges.is_sorted_by(|one, next| one.end <= next.start)
}
