//! Writes a relocatable object, with every table and byte where llvm-mc puts it.

use gfxas_diag::Diagnostic;
use gfxas_target::Os;
use rustc_hash::FxHashMap;

use crate::elf::records::{FileHeader, Record, RelEntry, SectionHeader, SymbolEntry, pad};
use crate::elf::{self, strings};
use crate::{
    Binding, GroupId, Object, Place, Section, SectionId, Symbol, SymbolId, SymbolKind, leb128,
};

/// One table holds the names of sections and of symbols.
const STRINGS_INDEX: u32 = 1;
/// Alignment in the file helps no one past this, and a huge one would only fill the disk.
const MOST_FILE_ALIGNMENT: u64 = 1 << 24;

/// Refuses a file of `size` bytes or more, if that is past `limit`.
pub(crate) fn check_size(size: u64, limit: u64) -> Result<(), Diagnostic> {
    if size <= limit {
        return Ok(());
    }
    let message = format!("the output would take at least {size} bytes, past the limit of {limit}");
    Err(Diagnostic::error(message).with_help("`--max-output-size` raises the limit"))
}

impl Object<'_> {
    /// Like [`Self::to_bytes`], but refuses a file of more than `limit` bytes.
    pub fn to_bytes_within(&self, limit: u64) -> Result<Vec<u8>, Diagnostic> {
        // Alignment can make a huge file of a small object, so it is counted before it is written.
        let end_after = |end: u64, section: &Section| {
            end.next_multiple_of(section.align.clamp(1, MOST_FILE_ALIGNMENT))
                + section.data.len() as u64
        };
        check_size(self.sections.iter().fold(FileHeader::SIZE as u64, end_after), limit)?;
        let bytes = self.to_bytes();
        check_size(bytes.len() as u64, limit).map(|()| bytes)
    }

    /// The bytes of a relocatable ELF file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let contents: usize =
            self.sections.iter().map(|s| s.data.len() + 32 * s.relocations.len() + 512).sum();
        let mut out = Vec::with_capacity(contents + 96 * self.symbols.len() + 512);
        out.resize(FileHeader::SIZE, 0);
        let mut writer = Writer::new(self, out);
        writer.write_contents();
        writer.write_groups();
        let relocation_names: Vec<String> =
            writer.relocated().map(|(_, s)| [writer.form.prefix, &s.name].concat()).collect();
        let mut string_table = Vec::new();
        let symbol_names = writer.name_everything(&relocation_names, &mut string_table);
        writer.write_symbols(&symbol_names);
        writer.write_relocations();
        writer.write_address_significance();
        writer.write(STRINGS_INDEX, |out| out.extend_from_slice(&string_table));
        writer.finish()
    }
}

/// How relocations are stored.
struct Form {
    prefix: &'static str,
    kind: u32,
    entry_size: u64,
}

const WITH_ADDENDS: Form = Form { prefix: ".rela", kind: elf::SHT_RELA, entry_size: 24 };
/// Outside HSA, a relocation's addend is in the bytes that it fills.
const WITHOUT_ADDENDS: Form = Form { prefix: ".rel", kind: elf::SHT_REL, entry_size: 16 };

struct Writer<'a> {
    form: Form,
    object: &'a Object<'a>,
    out: Vec<u8>,
    headers: Vec<SectionHeader>,
    /// The file's index of each section; its relocations have the next one.
    section_indices: Vec<u32>,
    /// The file's index of each group that has members, and of those members, in file order.
    groups: Vec<(GroupId, u32, Vec<u32>)>,
    /// The file's index of the group that each signature symbol names.
    named_groups: FxHashMap<SymbolId, u32>,
    symbols_index: u32,
    /// The symbols in file order.
    symbol_order: Vec<SymbolId>,
    /// The file's index of each symbol.
    symbol_indices: Vec<u32>,
}

impl<'a> Writer<'a> {
    fn new(object: &'a Object, out: Vec<u8>) -> Self {
        let symbol_order = symbol_order(&object.symbols);
        let mut symbol_indices = vec![0; symbol_order.len()];
        for (id, index) in symbol_order.iter().zip(1..) {
            symbol_indices[id.index()] = index;
        }
        let mut writer = Self {
            form: if object.abi.os() == Os::Hsa { WITH_ADDENDS } else { WITHOUT_ADDENDS },
            object,
            out,
            headers: vec![SectionHeader::default(), table_header(elf::SHT_STRTAB, 1, 0)],
            section_indices: Vec::with_capacity(object.sections.len()),
            groups: Vec::new(),
            named_groups: FxHashMap::default(),
            symbols_index: 0,
            symbol_order,
            symbol_indices,
        };
        writer.number_sections();
        writer
    }

    fn add_header(&mut self, header: SectionHeader) -> u32 {
        self.headers.push(header);
        self.headers.len() as u32 - 1
    }

    /// A group comes before its first member, and relocations straight after their section.
    fn number_sections(&mut self) {
        let mut group_positions = vec![None; self.object.groups.len()];
        for section in &self.object.sections {
            let group = section.group.map(|id| {
                *group_positions[id.index()].get_or_insert_with(|| {
                    let index = self.add_header(table_header(elf::SHT_GROUP, 4, 4));
                    self.named_groups.insert(self.object[id].signature, index);
                    self.groups.push((id, index, Vec::new()));
                    self.groups.len() - 1
                })
            });
            let in_group = if group.is_some() { elf::SHF_GROUP } else { 0 };
            let header = table_header(section.kind, section.align, section.entry_size);
            let index =
                self.add_header(SectionHeader { flags: section.flags | in_group, ..header });
            self.section_indices.push(index);
            if !section.relocations.is_empty() {
                let flags = if group.is_some() { in_group } else { elf::SHF_INFO_LINK };
                self.add_header(SectionHeader {
                    flags,
                    info: index,
                    ..table_header(self.form.kind, 8, self.form.entry_size)
                });
            }
            if let Some(position) = group {
                self.groups[position].2.extend(index..self.headers.len() as u32);
            }
        }
        self.symbols_index = self.add_header(table_header(elf::SHT_SYMTAB, 8, 24));
        if self.symbol_order.iter().any(|&id| self.far_section(id).is_some()) {
            self.add_header(table_header(elf::SHT_SYMTAB_SHNDX, 4, 4));
        }
        for header in &mut self.headers {
            header.link = match header.kind {
                elf::SHT_SYMTAB => STRINGS_INDEX,
                elf::SHT_RELA
                | elf::SHT_REL
                | elf::SHT_GROUP
                | elf::SHT_SYMTAB_SHNDX
                | elf::SHT_LLVM_ADDRSIG => self.symbols_index,
                _ => 0,
            };
        }
    }

    fn index_of(&self, section: SectionId) -> u32 {
        self.section_indices[section.index()]
    }

    /// The file's index of the section that defines a symbol. A local symbol that does nothing but
    /// name a group counts as defined in that group's table.
    fn defining_section(&self, id: SymbolId) -> Option<u32> {
        match (self.object[id].place, self.object[id].binding) {
            (Place::Section(section), _) => Some(self.index_of(section)),
            (Place::Undefined, Binding::Local) => self.named_groups.get(&id).copied(),
            _ => None,
        }
    }

    fn section_field(&self, id: SymbolId) -> u16 {
        match (self.defining_section(id), self.object[id].place) {
            (Some(_), _) if self.far_section(id).is_some() => elf::SHN_XINDEX,
            (Some(index), _) => index as u16,
            (None, Place::Absolute) => elf::SHN_ABS,
            (None, Place::Common) => elf::SHN_COMMON,
            (None, Place::Lds) => elf::SHN_AMDGPU_LDS,
            (None, _) => elf::SHN_UNDEF,
        }
    }

    /// The index of a symbol's section, where it is too large for the symbol's own entry.
    fn far_section(&self, id: SymbolId) -> Option<u32> {
        self.defining_section(id).filter(|&index| index >= elf::SHN_LORESERVE.into())
    }

    /// The sections that have relocations, each with the index of its table of them.
    fn relocated(&self) -> impl Iterator<Item = (u32, &'a Section<'a>)> {
        let all = self.section_indices.iter().zip(&self.object.sections);
        all.filter(|(_, s)| !s.relocations.is_empty()).map(|(index, s)| (index + 1, s))
    }

    fn write(&mut self, index: u32, fill: impl FnOnce(&mut Vec<u8>)) {
        let header = &mut self.headers[index as usize];
        header.offset = pad(&mut self.out, header.align.min(MOST_FILE_ALIGNMENT));
        fill(&mut self.out);
        header.size = self.out.len() as u64 - header.offset;
    }

    fn write_contents(&mut self) {
        for (position, section) in self.object.sections.iter().enumerate() {
            let index = self.section_indices[position];
            match section.kind {
                elf::SHT_NOBITS => {
                    self.write(index, |_| ());
                    self.headers[index as usize].size = section.zeros;
                }
                elf::SHT_LLVM_ADDRSIG => {}
                _ => self.write(index, |out| out.extend_from_slice(&section.data)),
            }
            if let Some(other) = section.linked_to {
                self.headers[index as usize].link = self.index_of(other);
            }
        }
    }

    fn write_groups(&mut self) {
        for position in 0..self.groups.len() {
            let (id, index, members) = self.groups[position].clone();
            let group = self.object[id];
            self.headers[index as usize].info = self.symbol_indices[group.signature.index()];
            self.write(index, |out| {
                (if group.comdat { elf::GRP_COMDAT } else { 0 }).put(out);
                members.iter().for_each(|member| member.put(out));
            });
        }
    }

    /// Builds the string table, names the sections, and gives the offset of each symbol's name.
    fn name_everything(&mut self, relocation_names: &[String], table: &mut Vec<u8>) -> Vec<u32> {
        let mut names = vec![""; self.headers.len()];
        names[STRINGS_INDEX as usize] = ".strtab";
        for (name, special) in
            names[self.symbols_index as usize..].iter_mut().zip([".symtab", ".symtab_shndx"])
        {
            *name = special;
        }
        for (&index, section) in self.section_indices.iter().zip(&self.object.sections) {
            names[index as usize] = &section.name;
        }
        for ((index, _), name) in self.relocated().zip(relocation_names) {
            names[index as usize] = name;
        }
        for &(_, index, _) in &self.groups {
            names[index as usize] = ".group";
        }
        names.extend(self.object.symbols.iter().map(|symbol| &*symbol.name));
        let mut offsets = strings::write_sharing_tails(&names, table);
        for (header, &offset) in self.headers.iter_mut().zip(&offsets) {
            header.name = offset;
        }
        offsets.split_off(self.headers.len())
    }

    fn write_symbols(&mut self, names: &[u32]) {
        let mut table = Vec::with_capacity((names.len() + 1) * SymbolEntry::SIZE);
        SymbolEntry::default().put(&mut table);
        for &id in &self.symbol_order {
            let symbol = &self.object[id];
            symbol_entry(symbol, names[id.index()], self.section_field(id)).put(&mut table);
        }
        self.write(self.symbols_index, |out| out.extend_from_slice(&table));
        let locals = self.object.symbols.iter().filter(|s| s.binding == Binding::Local).count();
        self.headers[self.symbols_index as usize].info = locals as u32 + 1;

        if self.headers.len() as u32 > self.symbols_index + 1 {
            let mut far = vec![0; 4];
            for &id in &self.symbol_order {
                self.far_section(id).unwrap_or(0).put(&mut far);
            }
            self.write(self.symbols_index + 1, |out| out.extend_from_slice(&far));
        }
    }

    fn write_relocations(&mut self) {
        let has_addends = self.form.kind == elf::SHT_RELA;
        let symbol_indices = std::mem::take(&mut self.symbol_indices);
        for (index, section) in self.relocated().collect::<Vec<_>>() {
            self.write(index, |out| {
                for relocation in &section.relocations {
                    let symbol = relocation.symbol.map_or(0, |id| symbol_indices[id.index()]);
                    RelEntry { offset: relocation.offset, kind: relocation.kind as u32, symbol }
                        .put(out);
                    if has_addends {
                        relocation.addend.put(out);
                    }
                }
            });
        }
        self.symbol_indices = symbol_indices;
    }

    fn write_address_significance(&mut self) {
        let is_list = |section: &Section| section.kind == elf::SHT_LLVM_ADDRSIG;
        for (position, section) in
            self.object.sections.iter().enumerate().filter(|(_, s)| is_list(s))
        {
            let mut list = section.data.to_vec();
            for id in &self.object.address_significant {
                leb128::put(self.symbol_indices[id.index()].into(), false, 1, &mut list);
            }
            self.write(self.section_indices[position], |out| out.extend_from_slice(&list));
        }
    }

    fn finish(mut self) -> Vec<u8> {
        let mut file = FileHeader::new(elf::ET_REL, self.object.abi);
        file.sections_offset = pad(&mut self.out, 8);
        file.names_index = STRINGS_INDEX as u16;
        match u16::try_from(self.headers.len()) {
            Ok(count) if count < elf::SHN_LORESERVE => file.section_count = count,
            _ => self.headers[0].size = self.headers.len() as u64,
        }
        self.headers.iter().for_each(|header| header.put(&mut self.out));
        file.put_at(&mut self.out, 0);
        self.out
    }
}

fn table_header(kind: u32, align: u64, entry_size: u64) -> SectionHeader {
    SectionHeader { kind, align, entry_size, ..SectionHeader::default() }
}

pub(crate) fn symbol_entry(symbol: &Symbol, name: u32, section: u16) -> SymbolEntry {
    let info = (symbol.binding as u8) << 4 | symbol.kind as u8;
    SymbolEntry {
        name,
        info,
        other: symbol.visibility as u8,
        section,
        value: symbol.value,
        size: symbol.size,
    }
}

/// The first file symbol, then the other local symbols, then the rest.
fn symbol_order(symbols: &[Symbol]) -> Vec<SymbolId> {
    let first_file = symbols.iter().position(|symbol| symbol.kind == SymbolKind::File);
    let others = || (0..symbols.len()).filter(|&index| Some(index) != first_file);
    let is_local = |&index: &usize| symbols[index].binding == Binding::Local;
    let order = first_file
        .into_iter()
        .chain(others().filter(is_local))
        .chain(others().filter(|i| !is_local(i)));
    order.map(|index| SymbolId(index as u32)).collect()
}
