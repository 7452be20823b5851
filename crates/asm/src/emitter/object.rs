//! After the last line: layout, fixups, and the object.

use gfxas_object::{self as object, Group, Object, Place, Relocation, SectionId, elf};
use rustc_hash::FxHashMap;

use super::fixup::Base;
use super::symbol_table::Numbering;
use super::{Attributes, Emitter, Sections};

impl Emitter<'_, '_> {
    /// Settles every offset, and adds the sections that depend on them.
    pub fn complete_sections(&mut self) {
        let errors = self.session.reporter.errors;
        self.lay_out();
        if self.session.reporter.errors == errors && self.write_dwarf() {
            self.lay_out();
        }
        if self.symbols.lists_address_significance {
            let attributes = Attributes::new(elf::SHT_LLVM_ADDRSIG, elf::SHF_EXCLUDE);
            self.in_section(".llvm_addrsig", attributes, |_| ());
        }
    }

    /// The object as it would be now, for analysis. Its errors are left for the real one to report.
    pub fn draft_object(&mut self) -> Object<'static> {
        self.session.reporter.is_muted = true;
        self.lay_out();
        let object = self.build(|sections, id| sections.contents(id));
        self.session.reporter.is_muted = false;
        object
    }

    /// Fills in the fixups, and moves the sections into an object.
    pub fn take_object(&mut self) -> Object<'static> {
        self.build(Sections::take_contents)
    }

    fn build(&mut self, contents: fn(&mut Sections, SectionId) -> Vec<u8>) -> Object<'static> {
        let relocations = self.resolve_fixups();
        let mut object = Object::default();
        object.abi = self.platform.abi();
        let numbering = self.write_symbols(&relocations, &mut object);
        object.sections.reserve_exact(self.sections.all.len());
        for id in (0..self.sections.all.len() as u32).map(SectionId) {
            let mut section = self.section_header(id);
            if section.kind == elf::SHT_NOBITS {
                section.zeros = self.sections.offset_of(self.sections.end_of(id));
            } else {
                section.data = contents(self.sections, id).into();
            }
            object.add_section(section);
        }
        for pending in relocations {
            let (offset, kind, addend) = (pending.offset, pending.kind, pending.addend);
            let relocation =
                Relocation { offset, kind, symbol: numbering.of(pending.base), addend };
            object[pending.section].relocations.push(relocation);
        }
        self.write_groups(&numbering, &mut object);
        let significant = self.symbols.address_significant.iter();
        object.address_significant =
            significant.filter_map(|&id| numbering.of(Base::Symbol(id))).collect();
        object
    }

    fn section_header(&mut self, id: SectionId) -> object::Section<'static> {
        let ours = &self.sections.all[id.index()];
        let Attributes { kind, flags, entry_size } = ours.attributes;
        let mut section = object::Section::new(ours.key.name.clone(), kind, flags);
        (section.align, section.entry_size) = (ours.align, entry_size);
        section.linked_to = ours.key.linked_to.and_then(|symbol| self.scope().home_of(symbol));
        section
    }

    fn write_groups(&self, numbering: &Numbering, object: &mut Object) {
        let mut groups = FxHashMap::default();
        for (index, section) in self.sections.all.iter().enumerate() {
            let Some(ours) = section.key.group else { continue };
            let Some(signature) = numbering.of(Base::Symbol(ours)) else { continue };
            let group = Group { signature, comdat: section.comdat };
            let id = *groups.entry(ours).or_insert_with(|| object.add_group(group));
            object.sections[index].group = Some(id);
            if object[signature].place == Place::Undefined && self.symbols[ours].binding.is_none() {
                object[signature].binding = object::Binding::Local;
            }
        }
    }
}
