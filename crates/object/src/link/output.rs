//! The sections of the linked file, and their order.

use std::borrow::Cow;
use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;

use super::Input;
use crate::elf::records::SectionHeader;
use crate::elf::{self, SHF_ALLOC, SHF_EXECINSTR, SHF_WRITE};

/// A section that the linker makes. Among equals, they follow the inputs' in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Synthetic {
    BuildId,
    DynamicSymbols,
    GnuHash,
    Hash,
    Dynamic,
    DynamicStrings,
    DynamicRelocations,
    Got,
    EhFrame,
    RelroPadding,
    Symbols,
    SectionNames,
    Strings,
}

/// Each synthetic section's name, type, flags, alignment and entry size.
const SYNTHETIC_SECTIONS: [(&str, u32, u64, u64, u64); 13] = [
    (".note.gnu.build-id", elf::SHT_NOTE, SHF_ALLOC, 4, 0),
    (".dynsym", elf::SHT_DYNSYM, SHF_ALLOC, 8, 24),
    (".gnu.hash", elf::SHT_GNU_HASH, SHF_ALLOC, 8, 0),
    (".hash", elf::SHT_HASH, SHF_ALLOC, 4, 4),
    (".dynamic", elf::SHT_DYNAMIC, SHF_ALLOC | SHF_WRITE, 8, 16),
    (".dynstr", elf::SHT_STRTAB, SHF_ALLOC, 1, 0),
    (".rela.dyn", elf::SHT_RELA, SHF_ALLOC, 8, 24),
    (".got", elf::SHT_PROGBITS, SHF_ALLOC | SHF_WRITE, 8, 0),
    (".eh_frame", elf::SHT_PROGBITS, SHF_ALLOC, 1, 0),
    (".relro_padding", elf::SHT_NOBITS, SHF_ALLOC | SHF_WRITE, 1, 0),
    (".symtab", elf::SHT_SYMTAB, 0, 8, 24),
    (".shstrtab", elf::SHT_STRTAB, 0, 1, 0),
    (".strtab", elf::SHT_STRTAB, 0, 1, 0),
];

/// Writable sections that the loader may protect once it has filled them in.
const RELRO_NAMES: &[&str] = &[
    ".data.rel.ro",
    ".bss.rel.ro",
    ".ctors",
    ".dtors",
    ".init_array",
    ".fini_array",
    ".preinit_array",
    ".dynamic",
    ".got",
    ".relro_padding",
];

/// An index into [`Outputs`] that sorting leaves alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct OutputId(usize);

impl From<Synthetic> for OutputId {
    fn from(synthetic: Synthetic) -> Self {
        Self(synthetic as usize)
    }
}

pub(super) struct Output<'a> {
    pub name: &'a str,
    pub header: SectionHeader,
    /// Contents by their offsets; what lies between is zero.
    pub pieces: Vec<(u64, Cow<'a, [u8]>)>,
    pub is_used: bool,
    /// The index in the file, once sorted.
    pub index: u32,
}

impl<'a> Output<'a> {
    fn new(name: &'a str, header: SectionHeader, is_used: bool) -> Self {
        Self { name, header, pieces: Vec::new(), is_used, index: 0 }
    }

    /// Sets room aside at the end, and gives its offset. A size that overflows fails in layout.
    pub fn reserve(&mut self, size: u64, align: u64) -> u64 {
        let offset = self.header.size.checked_next_multiple_of(align.max(1)).unwrap_or(u64::MAX);
        self.header.size = offset.saturating_add(size);
        self.header.align = self.header.align.max(align);
        self.is_used = true;
        offset
    }

    pub fn append(&mut self, data: Cow<'a, [u8]>, align: u64) -> u64 {
        let offset = self.reserve(data.len() as u64, align);
        self.pieces.push((offset, data));
        offset
    }

    pub fn has(&self, flag: u64) -> bool {
        self.header.flags & flag != 0
    }

    pub fn has_bytes(&self) -> bool {
        self.header.kind != elf::SHT_NOBITS
    }

    pub fn is_relro(&self) -> bool {
        self.has(SHF_ALLOC) && self.has(SHF_WRITE) && RELRO_NAMES.contains(&self.name)
    }

    /// Read-only, code, protected, writable, unloaded; and in each, zeros last.
    fn rank(&self) -> (u8, bool) {
        let class = match (self.has(SHF_EXECINSTR), self.has(SHF_WRITE), self.header.kind) {
            _ if !self.has(SHF_ALLOC) => return (7, false),
            (false, false, elf::SHT_NOTE) => 0,
            (false, false, elf::SHT_PROGBITS) => 2,
            (false, false, _) => 1,
            (true, false, _) => 3,
            (true, true, _) => 4,
            (false, true, _) => 6 - u8::from(self.is_relro()),
        };
        (class, !self.has_bytes())
    }
}

pub(super) struct Outputs<'a> {
    /// The synthetic sections, then those that inputs fill.
    all: Vec<Output<'a>>,
    by_name: FxHashMap<&'a str, OutputId>,
    pins: FxHashMap<&'a str, u64>,
    /// The used ones in file order, once sorted.
    pub order: Vec<OutputId>,
}

impl<'a> Outputs<'a> {
    pub fn new(inputs: &[Input<'a>]) -> Self {
        let made = |(name, kind, flags, align, entry_size)| {
            Output::new(
                name,
                SectionHeader { kind, flags, align, entry_size, ..SectionHeader::default() },
                false,
            )
        };
        let pins = inputs.iter().flat_map(|input| &input.object.placement.addresses);
        Self {
            all: SYNTHETIC_SECTIONS.map(made).into(),
            // Disassembly spells the table of addresses out as a section.
            by_name: [(SYNTHETIC_SECTIONS[Synthetic::Got as usize].0, Synthetic::Got.into())]
                .into_iter()
                .collect(),
            pins: pins.map(|(name, address)| (name.as_str(), *address)).collect(),
            order: Vec::new(),
        }
    }

    pub fn find(&self, name: &str) -> Option<OutputId> {
        self.by_name.get(name).copied()
    }

    /// The section of this name, which starts with `header` if it is new.
    pub fn named(&mut self, name: &'a str, header: SectionHeader) -> OutputId {
        *self.by_name.entry(name).or_insert_with(|| {
            self.all.push(Output::new(name, header, true));
            OutputId(self.all.len() - 1)
        })
    }

    pub fn header(&self, id: impl Into<OutputId>) -> &SectionHeader {
        &self[id].header
    }

    /// The address that a source pinned a section to.
    pub fn pin(&self, name: &str) -> Option<u64> {
        self.pins.get(name).copied()
    }

    /// Whether to make a section that older linkers did not: a source that pins any pins all.
    pub fn wants(&self, synthetic: Synthetic) -> bool {
        self.pins.is_empty() || self.pin(self[synthetic].name).is_some()
    }

    pub fn sort(&mut self) {
        let ids = (SYNTHETIC_SECTIONS.len()..self.all.len())
            .chain(0..SYNTHETIC_SECTIONS.len())
            .map(OutputId);
        let mut order: Vec<_> = ids.filter(|&id| self[id].is_used).collect();
        order.sort_by_key(|&id| self[id].rank());
        // A section without a pin stays behind the one that it follows by rank.
        let mut last_pin = 0;
        let mut keyed: Vec<_> = (order.into_iter())
            .map(|id| {
                last_pin = self.pin(self[id].name).unwrap_or(last_pin);
                ((!self[id].has(SHF_ALLOC), if self[id].has(SHF_ALLOC) { last_pin } else { 0 }), id)
            })
            .collect();
        keyed.sort_by_key(|&(key, _)| key);
        self.order = keyed.into_iter().map(|(_, id)| id).collect();
        for (id, index) in self.order.iter().zip(1..) {
            self.all[id.0].index = index;
        }
    }

    pub fn in_order(&self) -> impl Iterator<Item = &Output<'a>> {
        self.order.iter().map(|&id| &self[id])
    }
}

impl<'a, I: Into<OutputId>> Index<I> for Outputs<'a> {
    type Output = Output<'a>;

    fn index(&self, id: I) -> &Output<'a> {
        &self.all[id.into().0]
    }
}

impl<'a, I: Into<OutputId>> IndexMut<I> for Outputs<'a> {
    fn index_mut(&mut self, id: I) -> &mut Output<'a> {
        &mut self.all[id.into().0]
    }
}
