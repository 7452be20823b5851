//! Reads an AMD GPU ELF file, relocatable or linked, into an [`Object`].
//!
//! Contents are borrowed, and every table is checked against the file before it is walked, so what
//! a header claims never decides how much is allocated.

use std::borrow::Cow;

use gfxas_diag::Diagnostic;
use gfxas_target::Abi;
use object::elf::{ELFMAG, FileHeader32, Rela64, Sym64};
use object::read::elf::{FileHeader as _, SectionHeader as _, Sym as _, SymbolTable};
use object::{Endianness, LittleEndian, SectionIndex, SymbolIndex};
use rustc_hash::FxHashMap;

use crate::elf::reader::{self, Header, LE, RawSection, Sections, corrupt};
use crate::elf::records::Record;
use crate::{
    Binding, Group, Object, Place, Relocation, RelocationKind, Section, SectionId, Symbol,
    SymbolId, SymbolKind, Visibility, elf,
};

type Result<T> = std::result::Result<T, Diagnostic>;

const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";

impl<'a> Object<'a> {
    /// Reads an AMD GPU ELF file. The error has no location: the caller knows the file's name.
    pub fn parse(file: &'a [u8]) -> Result<Self> {
        let header = reader::header(file).filter(|it| it.e_machine(LE).0 == elf::EM_AMDGPU);
        let header = header.ok_or_else(|| explain_other_file(file))?;
        let abi = Abi {
            os_abi: header.e_ident.os_abi.0,
            abi_version: header.e_ident.abi_version,
            flags: header.e_flags(LE).0,
        };
        let object = Object { abi, linked: header.e_type(LE).0 != elf::ET_REL, ..Self::default() };
        let sections = reader::sections(file, header)?;
        let mut reader = Reader { file, sections, section_ids: Vec::new(), object };
        reader.read_sections()?;
        reader.read_symbols()?;
        reader.read_tables()?;
        Ok(reader.object)
    }
}

/// Says what a file is, when it does not have the header of a code object.
#[cold]
fn explain_other_file(file: &[u8]) -> Diagnostic {
    if file.starts_with(BITCODE_MAGIC) {
        return Diagnostic::error("not a code object: it is LLVM bitcode, which needs a compiler");
    }
    if !file.starts_with(&ELFMAG) {
        return Diagnostic::error("not a code object: it does not start as an ELF file does");
    }
    // Up to the machine, a 32-bit header is laid out as a 64-bit one is.
    let Ok((header, _)) = object::from_bytes::<FileHeader32<Endianness>>(file) else {
        return corrupt("the file ends inside its header");
    };
    match header.e_machine(header.endian().unwrap_or(Endianness::Little)).0 {
        elf::EM_AMDGPU if header.is_class_32() => {
            Diagnostic::error("a 32-bit code object is for the R600 family, which is out of scope")
        }
        elf::EM_AMDGPU => corrupt("its header is damaged or cut short"),
        other => {
            Diagnostic::error(format!("not an AMD GPU code object: its ELF machine is {other}"))
        }
    }
}

fn kind(section: &RawSection) -> u32 {
    section.sh_type(LE).0
}

fn flags(section: &RawSection) -> u64 {
    section.sh_flags(LE).0
}

/// Whether the model holds a section's contents in another form.
fn is_derived(section: &RawSection) -> bool {
    use elf::{SHT_GROUP, SHT_NULL, SHT_REL, SHT_RELA, SHT_STRTAB, SHT_SYMTAB, SHT_SYMTAB_SHNDX};
    matches!(
        kind(section),
        SHT_NULL | SHT_SYMTAB | SHT_STRTAB | SHT_RELA | SHT_REL | SHT_GROUP | SHT_SYMTAB_SHNDX
    ) && flags(section) & elf::SHF_ALLOC == 0
}

struct Reader<'a> {
    file: &'a [u8],
    sections: Sections<'a>,
    /// The model's section for each of the file's.
    section_ids: Vec<Option<SectionId>>,
    object: Object<'a>,
}

impl<'a> Reader<'a> {
    fn section_id(&self, index: SectionIndex) -> Result<SectionId> {
        let id = self.section_ids.get(index.0).copied().flatten();
        id.ok_or_else(|| {
            corrupt(format_args!("section {index} is used, and holds no code or data"))
        })
    }

    fn read_sections(&mut self) -> Result<()> {
        for raw in self.sections.iter() {
            if is_derived(raw) {
                self.section_ids.push(None);
                continue;
            }
            let name = reader::name(self.sections.section_name(LE, raw))?;
            let (address, size, align) = (raw.sh_addr(LE), raw.sh_size(LE), raw.sh_addralign(LE));
            if !align.max(1).is_power_of_two() || address.checked_add(size).is_none() {
                return Err(corrupt(format_args!(
                    "section `{name}` has an impossible alignment or address"
                )));
            }
            let section = Section {
                address: if self.object.linked { address } else { 0 },
                align: align.max(1),
                entry_size: raw.sh_entsize(LE),
                data: Cow::Borrowed(reader::contents(self.file, raw).unwrap_or_default()),
                zeros: if reader::file_range(raw).is_some() { 0 } else { size },
                ..Section::new(name, kind(raw), flags(raw))
            };
            self.section_ids.push(Some(self.object.add_section(section)));
        }
        Ok(())
    }

    fn symbol_table(&self, kind: object::elf::SectionType) -> Result<SymbolTable<'a, Header>> {
        self.sections.symbols(LE, self.file, kind).map_err(corrupt)
    }

    fn read_symbols(&mut self) -> Result<()> {
        let mut table = self.symbol_table(object::elf::SHT_SYMTAB)?;
        if table.is_empty() {
            table = self.symbol_table(object::elf::SHT_DYNSYM)?;
        }
        self.object.symbols = self.symbols_in(&table)?;
        Ok(())
    }

    fn symbols_in(&self, table: &SymbolTable<'a, Header>) -> Result<Vec<Symbol<'a>>> {
        let read = |(index, entry): (SymbolIndex, &Sym64<LittleEndian>)| {
            let name = reader::name(table.symbol_name(LE, entry))?;
            let odd = || corrupt(format_args!("symbol `{name}` has an unknown type or binding"));
            let place = match entry.st_shndx(LE).0 {
                elf::SHN_UNDEF => Place::Undefined,
                elf::SHN_ABS => Place::Absolute,
                elf::SHN_COMMON => Place::Common,
                elf::SHN_AMDGPU_LDS => Place::Lds,
                elf::SHN_XINDEX => self.defined_in(table.shndx(LE, index).unwrap_or(0))?,
                near => self.defined_in(near.into())?,
            };
            Ok(Symbol {
                size: entry.st_size(LE),
                kind: SymbolKind::with_number(entry.st_type().0).ok_or_else(odd)?,
                binding: Binding::with_number(entry.st_bind().0).ok_or_else(odd)?,
                visibility: Visibility::with_number(entry.st_visibility().0).ok_or_else(odd)?,
                ..Symbol::new(name, place, entry.st_value(LE))
            })
        };
        table.enumerate().skip(1).map(read).collect()
    }

    fn defined_in(&self, index: u32) -> Result<Place> {
        let index = SectionIndex(index as usize);
        match self.sections.section(index) {
            // A symbol that only names a group is stored as if the group's table defined it.
            Ok(section) if kind(section) == elf::SHT_GROUP => Ok(Place::Undefined),
            _ => self.section_id(index).map(Place::Section),
        }
    }

    fn symbol_id(&self, index: u32) -> Result<SymbolId> {
        let id =
            index.checked_sub(1).map(SymbolId).filter(|id| id.index() < self.object.symbols.len());
        id.ok_or_else(|| no_symbol(index))
    }

    /// The model's symbol for each entry of `.dynsym` after the first, added where it lacks one.
    fn dynamic_symbol_ids(&mut self) -> Result<Vec<SymbolId>> {
        let dynamic = self.symbols_in(&self.symbol_table(object::elf::SHT_DYNSYM)?)?;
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
        for (index, raw) in self.sections.enumerate() {
            match kind(raw) {
                elf::SHT_RELA | elf::SHT_REL if !is_derived(raw) => {
                    let ids = match &dynamic_ids {
                        Some(ids) => ids,
                        None => dynamic_ids.insert(self.dynamic_symbol_ids()?),
                    };
                    let id_of = |index: u32| {
                        ids.get(index as usize - 1).copied().ok_or_else(|| no_symbol(index))
                    };
                    let relocations = self.relocations_in(raw, &id_of)?;
                    self.object.dynamic_relocations.extend(relocations);
                }
                elf::SHT_RELA | elf::SHT_REL if !self.object.linked => {
                    self.read_relocations(raw)?
                }
                elf::SHT_GROUP => self.read_group(raw)?,
                elf::SHT_LLVM_ADDRSIG => self.read_address_significance(index)?,
                _ if flags(raw) & elf::SHF_LINK_ORDER != 0 && raw.sh_link(LE) != 0 => {
                    let (id, other) = (self.section_id(index)?, self.section_id(raw.link(LE))?);
                    self.object[id].linked_to = Some(other);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn relocations_in(
        &self,
        table: &RawSection,
        id_of: &dyn Fn(u32) -> Result<SymbolId>,
    ) -> Result<Vec<Relocation>> {
        let read = |entry: Rela64<LittleEndian>| {
            let (kind, symbol) = (entry.r_type(LE, false).0, entry.r_sym(LE, false));
            let unknown = || corrupt(format_args!("there is no relocation type {kind}"));
            Ok(Relocation {
                offset: entry.r_offset.get(LE),
                kind: RelocationKind::with_number(kind).ok_or_else(unknown)?,
                symbol: (symbol != 0).then(|| id_of(symbol)).transpose()?,
                addend: entry.r_addend.get(LE),
            })
        };
        let with_addends = table.rela(LE, self.file).map_err(corrupt)?.map_or(&[][..], |it| it.0);
        let without = table.rel(LE, self.file).map_err(corrupt)?.map_or(&[][..], |it| it.0);
        with_addends.iter().copied().chain(without.iter().map(|&it| it.into())).map(read).collect()
    }

    fn read_relocations(&mut self, table: &RawSection) -> Result<()> {
        let mut relocations = self.relocations_in(table, &|index| self.symbol_id(index))?;
        let id = self.section_id(table.info_link(LE))?;
        let section = &mut self.object[id];
        for relocation in &mut relocations {
            let width = relocation.kind.width() as u64;
            let Some(field) = reader::slice(&section.data, relocation.offset, width) else {
                return Err(corrupt(format_args!("a relocation lies outside `{}`", section.name)));
            };
            if kind(table) == elf::SHT_REL {
                let narrow = || u32::at(field, 0).map(|word| i64::from(word as i32));
                relocation.addend = i64::at(field, 0).or_else(narrow).unwrap_or(0);
            }
        }
        section.relocations.append(&mut relocations);
        Ok(())
    }

    fn read_group(&mut self, table: &RawSection) -> Result<()> {
        let (flags, members) = table.group(LE, self.file).map_err(corrupt)?.unwrap_or_default();
        let signature = self.symbol_id(table.sh_info(LE))?;
        let group = Group { signature, comdat: flags.0 & elf::GRP_COMDAT != 0 };
        let group = self.object.add_group(group);
        for member in members.iter().filter_map(|it| *self.section_ids.get(it.get(LE) as usize)?) {
            self.object[member].group = Some(group);
        }
        Ok(())
    }

    fn read_address_significance(&mut self, index: SectionIndex) -> Result<()> {
        let id = self.section_id(index)?;
        let list = std::mem::take(&mut self.object[id].data);
        let mut rest = object::Bytes(&list);
        while let Ok(symbol) = rest.read_uleb128() {
            // Tools that rewrite the symbol table leave this list stale, and nothing depends on it.
            let symbol = u32::try_from(symbol).ok().and_then(|it| self.symbol_id(it).ok());
            self.object.address_significant.extend(symbol);
        }
        Ok(())
    }
}

fn no_symbol(index: u32) -> Diagnostic {
    corrupt(format_args!("there is no symbol {index}"))
}
