//! Finds the sections that hold GPU code in a host file: ELF, PE, COFF, or an archive of objects.

use std::ops::Range;

use gfxas_diag::Diagnostic;
use object::FileKind;
use object::pe::{ImageFileHeader, ImageSectionHeader};
use object::read::archive::ArchiveFile;
use object::read::coff::CoffHeader as _;
use object::read::elf::FileHeader as _;
use object::read::pe::{ImageNtHeaders as _, PeFile64};

use super::container::Part;
use super::{Result, kpack, plain};
use crate::elf::EM_AMDGPU;
use crate::elf::reader::{self, Header, LE, RawSection};

/// The sections that hold a row of bundles. A linked PE file cuts names to eight characters.
const ROW_SECTIONS: [&str; 4] = [".hip_fatbin", ".hip_fat", ".llvm.offloading", ".llvm.of"];
/// The sections that tell which kpack archives hold a file's GPU code.
const KPACK_SECTIONS: [&str; 2] = [".rocm_kpack_ref", ".kpackrf"];

/// A section that has contents in the file.
#[derive(Debug, Clone)]
pub struct HostSection<'a> {
    pub name: &'a str,
    pub range: Range<usize>,
    /// Where its ELF header is, if its contents can move to the end of the file.
    pub header_offset: Option<usize>,
}

#[cold]
fn corrupt(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("truncated or corrupt host file: {cause}"))
}

fn host_elf_header(file: &[u8]) -> Option<&Header> {
    reader::header(file).filter(|header| header.e_machine(LE).0 != EM_AMDGPU)
}

/// Whether a file is a library, program, object or archive for a host.
pub fn recognizes(file: &[u8]) -> bool {
    match FileKind::parse(file) {
        Ok(FileKind::Archive | FileKind::Pe64) => true,
        // A COFF object has no magic number, so bare instructions may start as one does.
        Ok(FileKind::Coff) => coff_sections(file).is_ok_and(|it| !parts_of(it).is_empty()),
        _ => host_elf_header(file).is_some(),
    }
}

/// The parts of a host file that hold GPU code. A file without any is an error.
pub fn parts(file: &[u8]) -> Result<Vec<Part<'_>>> {
    let parts = if FileKind::parse(file) == Ok(FileKind::Archive) {
        archive_parts(file)?
    } else {
        let sections = sections(file)?;
        if let Some(marker) = sections.iter().find(|it| KPACK_SECTIONS.contains(&it.name)) {
            return Err(kpack::point_to_archives(&file[marker.range.clone()]));
        }
        parts_of(sections)
    };
    if parts.is_empty() {
        return Err(Diagnostic::error(
            "a host file with no GPU code: it has no `.hip_fatbin` or `.llvm.offloading` section",
        ));
    }
    Ok(parts)
}

fn archive_parts(file: &[u8]) -> Result<Vec<Part<'_>>> {
    let mut parts = Vec::new();
    for member in ArchiveFile::parse(file).map_err(corrupt)?.members() {
        let member = member.map_err(corrupt)?;
        let (contents, start) = (member.data(file).map_err(corrupt)?, member.file_range().0);
        if recognizes(contents) && FileKind::parse(contents) != Ok(FileKind::Archive) {
            let mut sections = sections(contents)?;
            for HostSection { range, header_offset, .. } in &mut sections {
                *range = start as usize + range.start..start as usize + range.end;
                *header_offset = None;
            }
            parts.extend(parts_of(sections));
        }
    }
    Ok(parts)
}

fn parts_of(mut sections: Vec<HostSection>) -> Vec<Part> {
    let rows = sections.iter().filter(|section| ROW_SECTIONS.contains(&section.name));
    let mut parts: Vec<_> = rows.map(|section| Part::HostRow(section.range.clone())).collect();
    sections.retain(|section| section.name.starts_with(plain::MAGIC));
    if parts.is_empty() && !sections.is_empty() {
        parts.push(Part::Sections(sections));
    }
    parts
}

fn sections(file: &[u8]) -> Result<Vec<HostSection<'_>>> {
    match host_elf_header(file) {
        Some(header) => elf_sections(file, header),
        None if FileKind::parse(file) == Ok(FileKind::Pe64) => pe_sections(file),
        None => coff_sections(file),
    }
}

fn elf_sections<'a>(file: &'a [u8], header: &Header) -> Result<Vec<HostSection<'a>>> {
    let table = reader::sections(file, header)?;
    let names_index = header.shstrndx(LE, file).map_err(corrupt)? as usize;
    let header_offset = |index| header.e_shoff(LE) as usize + index * size_of::<RawSection>();
    let mut taken = vec![0..size_of::<Header>(), header_offset(0)..header_offset(table.len())];
    let mut sections = Vec::new();
    for (index, section) in table.iter().enumerate() {
        let Some((offset, size)) = reader::file_range(section) else { continue };
        let range = offset as usize..(offset + size) as usize;
        // These two describe the other sections, whatever their names say.
        if index == 0 || index == names_index {
            taken.push(range);
        } else {
            let name = reader::name(table.section_name(LE, section))?;
            sections.push(HostSection { name, range, header_offset: Some(header_offset(index)) });
        }
    }
    without_overlap(sections, taken)
}

fn pe_sections(file: &[u8]) -> Result<Vec<HostSection<'_>>> {
    let image = PeFile64::parse(file).map_err(corrupt)?;
    let (table, names) = (image.section_table(), image.nt_headers().symbols(file));
    let names = names.unwrap_or_default().strings();
    windows_sections(file, table.iter().as_slice(), names, |it| Some(it.pe_file_range()))
}

fn coff_sections(file: &[u8]) -> Result<Vec<HostSection<'_>>> {
    let mut offset = 0;
    let header = ImageFileHeader::parse(file, &mut offset).map_err(corrupt)?;
    let table = header.sections(file, offset).map_err(corrupt)?;
    let names = header.symbols(file).map_err(corrupt)?.strings();
    windows_sections(file, table.iter().as_slice(), names, ImageSectionHeader::coff_file_range)
}

fn windows_sections<'a>(
    file: &'a [u8],
    table: &'a [ImageSectionHeader],
    names: object::StringTable<'a>,
    file_range: fn(&ImageSectionHeader) -> Option<(u32, u32)>,
) -> Result<Vec<HostSection<'a>>> {
    let mut sections = Vec::new();
    for section in table {
        let Some((offset, size)) = file_range(section).filter(|&(_, size)| size > 0) else {
            continue;
        };
        let name = reader::name(section.name(names))?;
        let contents = reader::slice(file, offset.into(), size.into())
            .ok_or_else(|| corrupt(format_args!("`{name}` runs past the end of the file")))?;
        let range = offset as usize..offset as usize + contents.len();
        sections.push(HostSection { name, range, header_offset: None });
    }
    let headers_end = table.as_ptr_range().end.addr().saturating_sub(file.as_ptr().addr());
    without_overlap(sections, Vec::from_iter(Some(0..headers_end)))
}

/// Refuses sections that share bytes with each other or with `taken`, since replacing a bundle
/// would damage whatever shares its bytes.
fn without_overlap(
    sections: Vec<HostSection>,
    mut taken: Vec<Range<usize>>,
) -> Result<Vec<HostSection>> {
    taken.extend(sections.iter().map(|section| section.range.clone()));
    taken.retain(|range| !range.is_empty());
    taken.sort_unstable_by_key(|range| range.start);
    if !taken.is_sorted_by(|one, next| one.end <= next.start) {
        return Err(corrupt("a section overlaps another, or the headers"));
    }
    Ok(sections)
}
