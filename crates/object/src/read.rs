//! Reads an ELF file, relocatable or linked.
//!
//! Contents are borrowed, and every table is checked against the file before it is walked, so what
//! a header claims never decides how much is allocated.

use std::borrow::Cow;
use std::ffi::CStr;

use gfxas_diag::Diagnostic;
use rustc_hash::FxHashMap;

use crate::elf::records::{FileHeader, Record, RelEntry, SectionHeader, SymbolEntry};
use crate::{
    Binding, Group, Object, Place, Relocation, RelocationKind, Section, SectionId, Symbol,
    SymbolId, SymbolKind, Visibility, elf,
};

type Result<T> = std::result::Result<T, Diagnostic>;

#[cold]
pub(crate) fn corrupt(fault: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("truncated or corrupt code object: {fault}"))
}

impl<'a> Object<'a> {
    /// Reads an AMD GPU ELF file. The error has no location: the caller knows the file's name.
    pub fn parse(file: &'a [u8]) -> Result<Self> {
        let header = file_header(file)?;
        let headers = section_headers(file, &header)?;
        let object =
            Object { abi: header.abi(), linked: header.kind != elf::ET_REL, ..Self::default() };
        let mut reader = Reader { file, headers, section_ids: Vec::new(), object };
        reader.read_sections(header.names_index)?;
        reader.read_symbols()?;
        reader.read_tables()?;
        Ok(reader.object)
    }
}

fn file_header(file: &[u8]) -> Result<FileHeader> {
    if u32::at(file, 0) != Some(FileHeader::MAGIC) {
        return Err(Diagnostic::error("not a code object: it does not start as an ELF file does"));
    }
    let header =
        FileHeader::at(file, 0).ok_or_else(|| corrupt("the file ends inside its header"))?;
    if header.machine != elf::EM_AMDGPU || header.byte_order != FileHeader::LITTLE_ENDIAN {
        let machine = header.machine;
        return Err(Diagnostic::error(format!(
            "not an AMD GPU code object: its ELF machine is {machine}"
        )));
    }
    if header.class != FileHeader::CLASS_64 {
        return Err(Diagnostic::error(
            "a 32-bit code object is for the R600 family, which is out of scope",
        ));
    }
    Ok(header)
}

pub(crate) fn slice(file: &[u8], offset: u64, size: u64) -> Option<&[u8]> {
    file.get(usize::try_from(offset).ok()?..)?.get(..usize::try_from(size).ok()?)
}

pub(crate) fn section_headers(file: &[u8], header: &FileHeader) -> Result<Vec<SectionHeader>> {
    if header.sections_offset == 0 {
        return Err(Diagnostic::error("the code object has no section headers"));
    }
    let table = |count: u64| {
        slice(file, header.sections_offset, count.saturating_mul(SectionHeader::SIZE as u64))
            .filter(|table| {
                !table.is_empty() && usize::from(header.section_size) == SectionHeader::SIZE
            })
            .ok_or_else(|| corrupt("the section headers do not fit in the file"))
    };
    let count = match header.section_count {
        0 => SectionHeader::take(&mut table(1)?).size,
        count => count.into(),
    };
    let headers: Vec<_> = SectionHeader::all(table(count)?).collect();
    // Sections that overlap could make a small file cost any amount of work.
    let mut room = file.len() as u64;
    for (index, header) in headers.iter().enumerate().filter(|(_, header)| has_bytes(header)) {
        if slice(file, header.offset, header.size).is_none() {
            return Err(corrupt(format_args!("section {index} runs past the end of the file")));
        }
        room = room.checked_sub(header.size).ok_or_else(|| corrupt("sections overlap"))?;
    }
    Ok(headers)
}

pub(crate) fn has_bytes(header: &SectionHeader) -> bool {
    !matches!(header.kind, elf::SHT_NULL | elf::SHT_NOBITS)
}

/// Whether the model holds a section's contents in another form.
fn is_derived(header: &SectionHeader) -> bool {
    use elf::{SHT_GROUP, SHT_NULL, SHT_REL, SHT_RELA, SHT_STRTAB, SHT_SYMTAB, SHT_SYMTAB_SHNDX};
    matches!(
        header.kind,
        SHT_NULL | SHT_SYMTAB | SHT_STRTAB | SHT_RELA | SHT_REL | SHT_GROUP | SHT_SYMTAB_SHNDX
    ) && header.flags & elf::SHF_ALLOC == 0
}

pub(crate) fn string(table: &[u8], offset: u32) -> Result<&str> {
    let name = table.get(offset as usize..).and_then(|rest| CStr::from_bytes_until_nul(rest).ok());
    let name = name.ok_or_else(|| corrupt("a name runs past the end of its table"))?;
    name.to_str().map_err(|_| Diagnostic::error(format!("the name {name:?} is not UTF-8")))
}

struct Reader<'a> {
    file: &'a [u8],
    headers: Vec<SectionHeader>,
    /// The model's section for each of the file's.
    section_ids: Vec<Option<SectionId>>,
    object: Object<'a>,
}

impl<'a> Reader<'a> {
    fn bytes(&self, header: &SectionHeader) -> &'a [u8] {
        slice(self.file, header.offset, header.size)
            .filter(|_| has_bytes(header))
            .unwrap_or_default()
    }

    fn header(&self, index: u32) -> Result<SectionHeader> {
        self.headers
            .get(index as usize)
            .copied()
            .ok_or_else(|| corrupt(format_args!("there is no section {index}")))
    }

    fn first_of(&self, kind: u32) -> Option<SectionHeader> {
        self.headers.iter().find(|header| header.kind == kind).copied()
    }

    fn section_id(&self, index: u32) -> Result<SectionId> {
        let id = self.section_ids.get(index as usize).copied().flatten();
        id.ok_or_else(|| {
            corrupt(format_args!("section {index} is used, and holds no code or data"))
        })
    }

    fn read_sections(&mut self, names_index: u16) -> Result<()> {
        let names_index =
            if names_index == elf::SHN_XINDEX { self.headers[0].link } else { names_index.into() };
        let names = self.bytes(&self.header(names_index)?);
        for header in &self.headers {
            if is_derived(header) {
                self.section_ids.push(None);
                continue;
            }
            let name = string(names, header.name)?;
            if !header.align.max(1).is_power_of_two()
                || header.address.checked_add(header.size).is_none()
            {
                return Err(corrupt(format_args!(
                    "section `{name}` has an impossible alignment or address"
                )));
            }
            let section = Section {
                address: if self.object.linked { header.address } else { 0 },
                align: header.align.max(1),
                entry_size: header.entry_size,
                data: Cow::Borrowed(self.bytes(header)),
                zeros: if has_bytes(header) { 0 } else { header.size },
                ..Section::new(name, header.kind, header.flags)
            };
            self.section_ids.push(Some(self.object.add_section(section)));
        }
        Ok(())
    }

    fn read_symbols(&mut self) -> Result<()> {
        if let Some(table) = self.first_of(elf::SHT_SYMTAB).or(self.first_of(elf::SHT_DYNSYM)) {
            self.object.symbols = self.symbols_in(&table)?;
        }
        Ok(())
    }

    fn symbols_in(&self, table: &SectionHeader) -> Result<Vec<Symbol<'a>>> {
        let names = self.bytes(&self.header(table.link)?);
        let far = self.first_of(elf::SHT_SYMTAB_SHNDX).map_or(&[][..], |far| self.bytes(&far));
        let read = |(index, entry): (usize, SymbolEntry)| {
            let name = string(names, entry.name)?;
            let odd = || corrupt(format_args!("symbol `{name}` has an unknown type or binding"));
            let place = match entry.section {
                elf::SHN_UNDEF => Place::Undefined,
                elf::SHN_ABS => Place::Absolute,
                elf::SHN_COMMON => Place::Common,
                elf::SHN_AMDGPU_LDS => Place::Lds,
                elf::SHN_XINDEX => {
                    Place::Section(self.section_id(u32::at(far, 4 * index).unwrap_or(0))?)
                }
                near => Place::Section(self.section_id(near.into())?),
            };
            Ok(Symbol {
                size: entry.size,
                kind: SymbolKind::with_number(entry.info & 15).ok_or_else(odd)?,
                binding: Binding::with_number(entry.info >> 4).ok_or_else(odd)?,
                visibility: Visibility::with_number(entry.other & 3).ok_or_else(odd)?,
                ..Symbol::new(name, place, entry.value)
            })
        };
        SymbolEntry::all(self.bytes(table)).enumerate().skip(1).map(read).collect()
    }

    fn symbol_id(&self, index: u32) -> Result<SymbolId> {
        let id =
            index.checked_sub(1).map(SymbolId).filter(|id| id.index() < self.object.symbols.len());
        id.ok_or_else(|| no_symbol(index))
    }

    /// The model's symbol for each entry of `.dynsym` after the first, added where it lacks one.
    fn dynamic_symbol_ids(&mut self) -> Result<Vec<SymbolId>> {
        let Some(table) = self.first_of(elf::SHT_DYNSYM) else { return Ok(Vec::new()) };
        let dynamic = self.symbols_in(&table)?;
        // Global symbols come last, so they win over local ones of their name.
        let by_name: FxHashMap<_, _> =
            self.object.symbols.iter().map(|s| s.name.clone()).zip(0..).collect();
        let id_of = |symbol: Symbol<'a>| match by_name.get(&symbol.name) {
            Some(&index) => SymbolId(index),
            None => self.object.add_symbol(symbol),
        };
        Ok(dynamic.into_iter().map(id_of).collect())
    }

    fn read_tables(&mut self) -> Result<()> {
        let mut dynamic_ids = None;
        for index in 0..self.headers.len() as u32 {
            let header = self.headers[index as usize];
            match header.kind {
                elf::SHT_RELA | elf::SHT_REL if !is_derived(&header) => {
                    let ids = match &dynamic_ids {
                        Some(ids) => ids,
                        None => dynamic_ids.insert(self.dynamic_symbol_ids()?),
                    };
                    let id_of = |index: u32| {
                        ids.get(index as usize - 1).copied().ok_or_else(|| no_symbol(index))
                    };
                    let relocations = self.relocations_in(&header, id_of)?;
                    self.object.dynamic_relocations.extend(relocations);
                }
                elf::SHT_RELA | elf::SHT_REL if !self.object.linked => {
                    self.read_relocations(&header)?
                }
                elf::SHT_GROUP => self.read_group(&header)?,
                elf::SHT_LLVM_ADDRSIG => self.read_address_significance(index)?,
                _ if header.flags & elf::SHF_LINK_ORDER != 0 && header.link != 0 => {
                    let (id, other) = (self.section_id(index)?, self.section_id(header.link)?);
                    self.object[id].linked_to = Some(other);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn relocations_in(
        &self,
        table: &SectionHeader,
        id_of: impl Fn(u32) -> Result<SymbolId>,
    ) -> Result<Vec<Relocation>> {
        let size = RelEntry::SIZE + if table.kind == elf::SHT_RELA { i64::SIZE } else { 0 };
        let read = |mut bytes: &[u8]| {
            let RelEntry { offset, kind, symbol } = RelEntry::take(&mut bytes);
            let unknown = || corrupt(format_args!("there is no relocation type {kind}"));
            Ok(Relocation {
                offset,
                kind: RelocationKind::with_number(kind).ok_or_else(unknown)?,
                symbol: (symbol != 0).then(|| id_of(symbol)).transpose()?,
                addend: i64::at(bytes, 0).unwrap_or(0),
            })
        };
        self.bytes(table).chunks_exact(size).map(read).collect()
    }

    fn read_relocations(&mut self, table: &SectionHeader) -> Result<()> {
        let mut relocations = self.relocations_in(table, |index| self.symbol_id(index))?;
        let id = self.section_id(table.info)?;
        let section = &mut self.object[id];
        for relocation in &mut relocations {
            let Some(field) =
                slice(&section.data, relocation.offset, relocation.kind.width() as u64)
            else {
                return Err(corrupt(format_args!("a relocation lies outside `{}`", section.name)));
            };
            if table.kind == elf::SHT_REL {
                let narrow = || u32::at(field, 0).map(|word| i64::from(word as i32));
                relocation.addend = i64::at(field, 0).or_else(narrow).unwrap_or(0);
            }
        }
        section.relocations.append(&mut relocations);
        Ok(())
    }

    fn read_group(&mut self, table: &SectionHeader) -> Result<()> {
        let mut words = u32::all(self.bytes(table));
        let comdat = words.next().is_some_and(|flags| flags & elf::GRP_COMDAT != 0);
        let group = self.object.add_group(Group { signature: self.symbol_id(table.info)?, comdat });
        for member in words.filter_map(|index| *self.section_ids.get(index as usize)?) {
            self.object[member].group = Some(group);
        }
        Ok(())
    }

    fn read_address_significance(&mut self, index: u32) -> Result<()> {
        let id = self.section_id(index)?;
        let list = std::mem::take(&mut self.object[id].data);
        for number in list.split_inclusive(|byte| byte & 0x80 == 0) {
            let symbol =
                number.iter().rev().fold(0, |high, byte| high << 7 | u32::from(byte & 0x7f));
            // Tools that rewrite the symbol table leave this list stale, and nothing depends on it.
            self.object.address_significant.extend(self.symbol_id(symbol).ok());
        }
        Ok(())
    }
}

fn no_symbol(index: u32) -> Diagnostic {
    corrupt(format_args!("there is no symbol {index}"))
}
