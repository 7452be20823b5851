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
    let names =
        headers.get(names_index).and_then(|names| read::slice(file, names.offset, names.size));
    let described = |(index, section): (usize, &SectionHeader)| {
        Ok(HostSection {
            name: read::string(names.unwrap_or_default(), section.name)?,
            range: section.offset as usize..(section.offset + section.size) as usize,
            header_offset: header.sections_offset as usize + index * SectionHeader::SIZE,
        })
    };
    headers
        .iter()
        .enumerate()
        .filter(|(_, section)| read::has_bytes(section))
        .map(described)
        .collect()
}
