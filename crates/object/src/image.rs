//! A code object in the terms that both kinds share: places are offsets in sections, whether the
//! file is linked or relocatable.

use gfxas_diag::Diagnostic;
use gfxas_target::{Abi, CodeObjectVersion, Os, Processor, Target, Version};

use crate::{Object, Place, Relocation, Section, SectionId, Symbol, elf, note};

/// A place in a section. It may be the section's end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Spot {
    /// The section.
    pub section: SectionId,
    /// The bytes from its start.
    pub offset: u64,
}

impl Spot {
    /// Another place in the same section.
    pub fn at(self, offset: u64) -> Self {
        Self { offset, ..self }
    }
}

/// A code object, with each section's relocations sorted and counted from its start.
#[derive(Debug)]
pub struct Image<'a> {
    /// The contents.
    pub object: Object<'a>,
    /// What the code runs on.
    pub target: Target,
    /// The loaded sections of a linked file, by address.
    loaded: Vec<SectionId>,
}

impl<'a> Image<'a> {
    /// Reads an ELF file. `fallback` counts where the file names no processor that we know.
    pub fn parse(file: &'a [u8], fallback: Option<Target>) -> Result<Self, Diagnostic> {
        let object = Object::parse(file)?;
        let target = object.abi.target().or_else(|| target_in_notes(&object)).or(fallback);
        let target = target.ok_or_else(|| {
            let machine = object.abi.flags as u8;
            Diagnostic::error(format!("the file names no known processor (machine {machine:#x})"))
                .with_help("name one with `--mcpu`")
        })?;
        Self::new(object, target)
    }

    /// Bare instructions, as the `.text` of an object.
    pub fn of_code(code: &'a [u8], target: Target) -> Self {
        let mut text =
            Section::new(".text", elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_EXECINSTR);
        text.data = code.into();
        let abi = Abi::new(&target, Os::Hsa, CodeObjectVersion::default());
        let mut object = Object { abi, ..Object::default() };
        object.add_section(text);
        Self { object, target, loaded: Vec::new() }
    }

    /// An object that is already in memory.
    pub fn new(object: Object<'a>, target: Target) -> Result<Self, Diagnostic> {
        let mut image = Self { object, target, loaded: Vec::new() };
        if image.object.linked {
            let is_loaded = |section: &Section| section.is_allocated() && section.size() > 0;
            let loaded = image.sections().filter(|(_, section)| is_loaded(section));
            image.loaded = loaded.map(|(id, _)| id).collect();
            image.loaded.sort_by_key(|&id| image.object[id].address);
        }
        for relocation in std::mem::take(&mut image.object.dynamic_relocations) {
            let address = relocation.offset;
            let end = |spot: &Spot| spot.offset.saturating_add(relocation.kind.width() as u64);
            let inside = |spot: &Spot| end(spot) <= image.object[spot.section].data.len() as u64;
            let Spot { section, offset } =
                image.spot_at(address).filter(inside).ok_or_else(|| {
                    Diagnostic::error(format!(
                        "corrupt code object: a relocation at {address:#x} is in no section"
                    ))
                })?;
            image.object[section].relocations.push(Relocation { offset, ..relocation });
        }
        for section in &mut image.object.sections {
            section.relocations.sort_by_key(|relocation| relocation.offset);
        }
        Ok(image)
    }

    /// The sections, with their ids.
    pub fn sections(&self) -> impl Iterator<Item = (SectionId, &Section<'a>)> {
        (0..).map(SectionId).zip(&self.object.sections)
    }

    /// The place at an address of a linked file.
    pub fn spot_at(&self, address: u64) -> Option<Spot> {
        let after = self.loaded.partition_point(|&id| self.object[id].address <= address);
        let section = *self.loaded[..after].last()?;
        self.spot_in(section, address - self.object[section].address)
    }

    /// The place at an offset, if the section reaches that far.
    pub fn spot_in(&self, section: SectionId, offset: u64) -> Option<Spot> {
        (offset <= self.object[section].size()).then_some(Spot { section, offset })
    }

    /// Where a symbol is, if that is within its section.
    pub fn spot_of(&self, symbol: &Symbol) -> Option<Spot> {
        let Place::Section(section) = symbol.place else { return None };
        self.spot_in(section, symbol.value.wrapping_sub(self.object[section].address))
    }

    /// The place at a distance from another; in a linked file, in whichever section that is.
    /// Where one section ends and the next starts, the place is in the next.
    pub fn spot_from(&self, from: Spot, distance: i64) -> Option<Spot> {
        let offset = from.offset.wrapping_add_signed(distance);
        if offset < self.object[from.section].size() {
            return Some(from.at(offset));
        }
        let is_inside = |spot: &Spot| spot.offset < self.object[spot.section].size();
        let elsewhere = self.spot_at(self.address(from.at(offset)));
        elsewhere.filter(is_inside).or(self.spot_in(from.section, offset)).or(elsewhere)
    }

    /// The address in a linked file, and the offset in a relocatable one.
    pub fn address(&self, spot: Spot) -> u64 {
        self.object[spot.section].address.wrapping_add(spot.offset)
    }

    /// The bytes from a place to the end of its section.
    pub fn bytes_from(&self, spot: Spot) -> &[u8] {
        self.object[spot.section].data.get(spot.offset as usize..).unwrap_or_default()
    }

    /// The relocations that start within `size` bytes of a place.
    pub fn relocations(&self, from: Spot, size: u64) -> &[Relocation] {
        let all = &self.object[from.section].relocations;
        let before = |end: u64| all.partition_point(|relocation| relocation.offset < end);
        &all[before(from.offset)..before(from.offset.saturating_add(size))]
    }
}

/// The processor that a version 2 code object names by its numbers.
fn target_in_notes(object: &Object) -> Option<Target> {
    let notes = object.notes().ok()?;
    let isa = notes.iter().find(|found| found.kind == note::HSA_ISA_VERSION)?;
    // Two 16-bit name lengths come first.
    let [major, minor, stepping] = [4, 8, 12].map(|at| isa.data.get(at).copied());
    let wanted = Version { major: major?, minor: minor?, stepping: stepping? };
    // Old runtimes counted XNACK variants as steppings of their own.
    let is_base = |processor: &&Processor| {
        let version = processor.version;
        (version.major, version.minor) == (wanted.major, wanted.minor) && !processor.is_generic()
    };
    let family = || Processor::all().iter().filter(is_base).filter(|p| p.elf_machine != 0);
    let nearest = family().rfind(|processor| processor.version <= wanted);
    nearest.or_else(|| family().next()).map(Target::new)
}
