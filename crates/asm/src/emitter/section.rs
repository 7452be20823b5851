//! Sections, and the bytes that statements put in them.

use std::ops::Range;

use gfxas_object::image::Spot;
use gfxas_object::{SectionId, elf};
use rustc_hash::FxHashMap;

use crate::Limit;
use crate::emitter::Emitter;
use crate::emitter::fixup::Fixup;
use crate::emitter::layout::Gap;
use crate::error::Error;
use crate::scope::{Definition, SymbolId};
use crate::session::Site;

/// A place between two bytes. Its offset in the section is known after layout.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Position {
    part: u32,
    /// The gaps before it in the part.
    gaps: u32,
    /// The bytes before it in the part, without those of gaps.
    offset: u64,
}

impl Position {
    /// The place some bytes further on, with no gap between.
    pub fn plus(self, bytes: u64) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }
}

/// What tells one section from another.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct SectionKey {
    pub name: String,
    /// The symbol that names its group.
    pub group: Option<SymbolId>,
    /// A symbol in the section that it describes.
    pub linked_to: Option<SymbolId>,
    pub unique: Option<u32>,
}

impl SectionKey {
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Attributes {
    pub kind: u32,
    pub flags: u64,
    pub entry_size: u64,
}

impl Attributes {
    /// Strings that end in zero, of which a linker keeps one of each.
    pub const STRINGS: Self = Self::merged(elf::SHF_STRINGS, 1);

    pub const fn merged(flags: u64, entry_size: u64) -> Self {
        Self { kind: elf::SHT_PROGBITS, flags: flags | elf::SHF_MERGE, entry_size }
    }

    pub const fn new(kind: u32, flags: u64) -> Self {
        Self { kind, flags, entry_size: 0 }
    }
}

pub struct Section {
    pub key: SectionKey,
    pub attributes: Attributes,
    pub comdat: bool,
    pub align: u64,
    /// The turn of the section's own symbol in the symbol table.
    pub order: u32,
    pub has_instructions: bool,
    /// Its subsections by number, each with its index among all parts.
    pub parts: std::collections::BTreeMap<u32, u32>,
}

impl Section {
    pub fn raise_alignment(&mut self, to: u64) {
        self.align = self.align.max(to);
    }
}

/// The contents of one subsection.
#[derive(Default)]
pub struct Part {
    pub section: u32,
    pub subsection: u32,
    /// Whether it holds only zeros, which `zeros` counts in place of `data`.
    pub is_virtual: bool,
    pub data: Vec<u8>,
    pub zeros: u64,
    /// The fillers whose sizes wait for layout.
    pub gaps: Vec<Gap>,
    pub fixups: Vec<Fixup>,
    /// Its offset in the section, after layout.
    pub start: u64,
}

impl Part {
    pub fn fixed_size(&self) -> u64 {
        self.data.len() as u64 + self.zeros
    }

    /// What it counts for against the limit on output. A gap counts as the memory that it takes.
    #[inline]
    fn stored_size(&self) -> u64 {
        (self.data.len() + size_of_val(&self.gaps[..])) as u64
    }
}

/// The current subsection, and the one that `.previous` returns to.
#[derive(Debug, Clone, Copy, Default)]
pub struct Selection {
    current: u32,
    previous: Option<u32>,
}

#[derive(Default)]
pub struct Sections {
    pub all: Vec<Section>,
    pub parts: Vec<Part>,
    by_key: FxHashMap<SectionKey, SectionId>,
    selection: Selection,
    /// The bytes that all parts but the current one take.
    size_elsewhere: u64,
    /// What `.pushsection` saved.
    pub stack: Vec<Selection>,
    laid_out: bool,
}

impl Sections {
    pub fn len(&self) -> usize {
        self.parts.len()
    }

    pub fn find(&self, key: &SectionKey) -> Option<SectionId> {
        self.by_key.get(key).copied()
    }

    pub fn add(&mut self, key: SectionKey, attributes: Attributes, order: u32) -> SectionId {
        let id = SectionId(self.all.len() as u32);
        self.by_key.insert(key.clone(), id);
        let (comdat, has_instructions, parts) = (false, false, Default::default());
        self.all.push(Section {
            key,
            attributes,
            comdat,
            align: 1,
            order,
            has_instructions,
            parts,
        });
        self.part_of(id, 0);
        id
    }

    fn part_of(&mut self, id: SectionId, subsection: u32) -> u32 {
        let section = &mut self.all[id.index()];
        let is_virtual = section.attributes.kind == elf::SHT_NOBITS;
        *section.parts.entry(subsection).or_insert_with(|| {
            self.parts.push(Part { section: id.0, subsection, is_virtual, ..Part::default() });
            self.parts.len() as u32 - 1
        })
    }

    pub fn select(&mut self, id: SectionId, subsection: u32) {
        let previous = Some(self.selection.current);
        let current = self.part_of(id, subsection);
        self.restore(Selection { current, previous });
    }

    pub fn selection(&self) -> Selection {
        self.selection
    }

    pub fn restore(&mut self, selection: Selection) {
        self.size_elsewhere = self.size() - self.parts[selection.current as usize].stored_size();
        self.selection = selection;
    }

    /// The bytes that all sections take so far.
    #[inline]
    pub fn size(&self) -> u64 {
        self.size_elsewhere + self.parts[self.selection.current as usize].stored_size()
    }

    /// Returns to the subsection before the current one; false if there is none.
    pub fn select_previous(&mut self) -> bool {
        let Selection { current, previous: Some(previous) } = self.selection else { return false };
        self.restore(Selection { current: previous, previous: Some(current) });
        true
    }

    #[inline]
    pub fn part(&mut self) -> &mut Part {
        &mut self.parts[self.selection.current as usize]
    }

    #[inline]
    pub fn current_id(&self) -> SectionId {
        SectionId(self.parts[self.selection.current as usize].section)
    }

    #[inline(always)]
    pub fn current(&mut self) -> &mut Section {
        let id = self.current_id();
        &mut self.all[id.index()]
    }

    #[inline]
    pub fn position(&self) -> Position {
        self.end_of_part(self.selection.current)
    }

    pub fn start_of(&self, id: SectionId) -> Position {
        let part = self.all[id.index()].parts.values().copied().next().unwrap_or(0);
        Position { part, gaps: 0, offset: 0 }
    }

    /// The place after all that a section holds so far.
    pub fn end_of(&self, id: SectionId) -> Position {
        self.end_of_part(self.all[id.index()].parts.values().copied().next_back().unwrap_or(0))
    }

    #[inline]
    fn end_of_part(&self, index: u32) -> Position {
        let part = &self.parts[index as usize];
        Position { part: index, gaps: part.gaps.len() as u32, offset: part.fixed_size() }
    }

    pub fn section_of(&self, position: Position) -> SectionId {
        SectionId(self.parts[position.part as usize].section)
    }

    /// The current offset in the section, unless it waits for layout.
    pub fn settled_offset(&self) -> Option<u64> {
        let part = &self.parts[self.selection.current as usize];
        (part.subsection == 0 && part.gaps.is_empty()).then(|| part.fixed_size())
    }

    /// The offset of a position in its section, after layout.
    pub fn offset_of(&self, position: Position) -> u64 {
        let part = &self.parts[position.part as usize];
        let gaps = part.gaps[..position.gaps as usize].last().map_or(0, |gap| gap.total);
        part.start + position.offset + gaps
    }

    pub fn spot_of(&self, position: Position) -> Spot {
        Spot { section: self.section_of(position), offset: self.offset_of(position) }
    }

    /// The four bytes before the current place, without those of gaps.
    pub fn last_word(&self) -> Option<&[u8; 4]> {
        self.parts[self.selection.current as usize].data.last_chunk()
    }

    /// The bytes of the current subsection without those of gaps: from `start` on, if that lies in
    /// it, and otherwise all of them. Data sections give none.
    pub fn code_since(&self, start: Option<Position>) -> &[u8] {
        let part = &self.parts[self.selection.current as usize];
        let is_code = self.all[part.section as usize].attributes.flags & elf::SHF_EXECINSTR != 0;
        let start = start.filter(|start| start.part == self.selection.current);
        let code = part.data.get(start.map_or(0, |start| start.offset as usize)..);
        code.filter(|_| is_code).unwrap_or_default()
    }

    /// The bytes from one position to another, if that is known.
    pub fn distance(&self, from: Position, to: Position) -> Option<i64> {
        if (from.part, from.gaps) == (to.part, to.gaps) {
            return Some(to.offset.wrapping_sub(from.offset) as i64);
        }
        (self.laid_out && self.section_of(from) == self.section_of(to))
            .then(|| self.offset_of(to).wrapping_sub(self.offset_of(from)) as i64)
    }

    pub fn is_laid_out(&self) -> bool {
        self.laid_out
    }

    pub fn begin_layout(&mut self) {
        self.laid_out = true;
    }

    /// Overwrites bytes that were emitted at a position.
    pub fn patch(&mut self, position: Position, bytes: &[u8]) {
        let (data, start) =
            (&mut self.parts[position.part as usize].data, position.offset as usize);
        if let Some(old) = data.get_mut(start..start + bytes.len()) {
            old.copy_from_slice(bytes);
        }
    }
}

impl Emitter<'_, '_> {
    /// The section with this key, which is made with these attributes if there is none.
    pub fn section(&mut self, key: SectionKey, attributes: Attributes) -> SectionId {
        self.sections.find(&key).unwrap_or_else(|| {
            if let Some(signature) = key.group {
                self.symbols.register(signature);
                self.symbols[signature].needed = true;
            }
            let name = self.symbols.named(&key.name);
            let id = self.sections.add(key, attributes, self.symbols.next_turn());
            self.name_section(id, name);
            id
        })
    }

    /// Makes a section's name a label of its start, unless that name is taken.
    fn name_section(&mut self, id: SectionId, name: SymbolId) {
        let (site, symbol) = (self.session.site(0), &mut self.symbols[name]);
        if symbol.is_defined() || symbol.needed {
            return;
        }
        symbol.definition = Definition::Label(self.sections.start_of(id));
        (symbol.section, symbol.temporary, symbol.site) = (Some(id), true, site);
        if symbol.order != 0 {
            self.sections.all[id.index()].order = symbol.order;
        }
    }

    pub fn start_in_text(&mut self) {
        let code = Attributes::new(elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_EXECINSTR);
        self.section(SectionKey::named(".text"), code);
        self.sections.current().raise_alignment(4);
    }

    /// Selects a subsection for the statements that follow.
    pub fn switch<T>(&mut self, select: impl FnOnce(&mut Sections) -> T) -> T {
        let before = self.sections.selection.current;
        let result = select(self.sections);
        if self.sections.selection.current != before {
            self.forget_line();
        }
        result
    }

    /// Does some work in another section, and returns to the current one.
    pub fn in_section<T>(
        &mut self,
        name: &str,
        attributes: Attributes,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.sections.selection;
        let id = self.section(SectionKey::named(name), attributes);
        self.sections.select(id, 0);
        let result = work(self);
        self.sections.restore(outer);
        result
    }

    /// Appends bytes to the current section.
    #[inline]
    pub fn emit(&mut self, bytes: &[u8]) {
        let part = self.sections.part();
        if !part.is_virtual {
            return part.data.extend_from_slice(bytes);
        }
        part.zeros += bytes.len() as u64;
        if bytes.iter().any(|&byte| byte != 0) {
            let site = self.session.passing_site(0);
            self.refuse_contents(site);
        }
    }

    /// Appends the words of an instruction.
    #[inline(always)]
    pub fn emit_instruction(&mut self, words: &[u32]) {
        self.place_line();
        if self.describes_source() {
            self.describe_instruction();
        }
        self.sections.current().has_instructions = true;
        let part = self.sections.part();
        if part.is_virtual {
            return words.iter().for_each(|word| self.emit(&word.to_le_bytes()));
        }
        // Most instructions have one word or two, in no order that a branch could predict.
        if let (Some(first), Some(last), ..=2) = (words.first(), words.last(), words.len()) {
            let end = part.data.len() + size_of_val(words);
            part.data
                .extend_from_slice(&(u64::from(*last) << 32 | u64::from(*first)).to_le_bytes());
            return part.data.truncate(end);
        }
        part.data.extend(words.iter().flat_map(|word| word.to_le_bytes()));
    }

    /// Appends `count` copies of a pattern.
    pub fn emit_copies(
        &mut self,
        pattern: &[u8],
        count: u64,
        at: Range<usize>,
    ) -> Result<(), Error> {
        let length = count.saturating_mul(pattern.len() as u64);
        let part = self.sections.part();
        if part.is_virtual && length < 1 << 40 && pattern.iter().all(|&byte| byte == 0) {
            part.zeros += length;
            return Ok(());
        }
        self.session.budget.within(
            Limit::Output,
            self.sections.size().saturating_add(length),
            at,
        )?;
        match count {
            _ if length == 0 => {}
            1 => self.emit(pattern),
            _ => self.emit(&pattern.repeat(count as usize)),
        }
        Ok(())
    }

    #[cold]
    pub fn refuse_contents(&mut self, site: Site) {
        let message = format!("`{}` can hold only zeros", self.sections.current().key.name);
        self.session.report_error_at(site, Error::new(0..0, message));
    }
}
