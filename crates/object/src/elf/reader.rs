//! The header and section table of a little-endian ELF64 file, for a GPU or for a host.
//!
//! The `object` crate does the parsing. This adds the checks that keep a damaged file cheap.

use gfxas_diag::Diagnostic;
use object::LittleEndian;
use object::elf::{FileHeader64, SHT_NULL, SectionHeader64};
use object::read::elf::{FileHeader as _, SectionHeader as _, SectionTable};

pub const LE: LittleEndian = LittleEndian;

pub type Header = FileHeader64<LittleEndian>;
pub type RawSection = SectionHeader64<LittleEndian>;
pub type Sections<'a> = SectionTable<'a, Header>;

#[cold]
pub fn corrupt(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("truncated or corrupt code object: {cause}"))
}

/// The header, if the file is a 64-bit little-endian ELF file.
pub fn header(file: &[u8]) -> Option<&Header> {
    Header::parse(file).ok().filter(|header| header.is_little_endian())
}

/// The section table. The contents of every section are checked to lie in the file.
pub fn sections<'a>(file: &'a [u8], header: &Header) -> Result<Sections<'a>, Diagnostic> {
    let headers = header.section_headers(LE, file);
    let headers = headers.map_err(|_| corrupt("the section headers do not fit in the file"))?;
    if headers.is_empty() {
        return Err(Diagnostic::error("the code object has no section headers"));
    }
    // Sections that overlap could make a small file cost any amount of work.
    let mut room = file.len();
    for (index, section) in headers.iter().enumerate() {
        let bytes = contents(file, section).ok_or_else(|| {
            corrupt(format_args!("section {index} runs past the end of the file"))
        })?;
        room = room.checked_sub(bytes.len()).ok_or_else(|| corrupt("sections overlap"))?;
    }
    Ok(Sections::new(headers, header.section_strings(LE, file, headers).map_err(corrupt)?))
}

/// The offset and size of a section that has contents in the file.
pub fn file_range(section: &RawSection) -> Option<(u64, u64)> {
    section.file_range(LE).filter(|_| section.sh_type(LE) != SHT_NULL)
}

/// A section's bytes, or `None` if they are not all in the file.
pub fn contents<'a>(file: &'a [u8], section: &RawSection) -> Option<&'a [u8]> {
    file_range(section).map_or(Some(&[]), |(offset, size)| slice(file, offset, size))
}

/// The bytes at an offset, if they are all there.
pub fn slice(file: &[u8], offset: u64, size: u64) -> Option<&[u8]> {
    file.get(usize::try_from(offset).ok()?..)?.get(..usize::try_from(size).ok()?)
}

/// A name that was looked up in a string table, as text.
pub fn name(found: object::Result<&[u8]>) -> Result<&str, Diagnostic> {
    let bytes = found.map_err(|_| corrupt("a name runs past the end of its table"))?;
    str::from_utf8(bytes)
        .map_err(|_| Diagnostic::error(format!("the name `{}` is not UTF-8", bytes.escape_ascii())))
}
