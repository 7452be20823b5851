//! After the last line: layout, fixups, and the object.

use gfxas_diag::Diagnostic;
use gfxas_object::{self as object, Group, Object, Place, Relocation, SectionId, elf};
use rustc_hash::FxHashMap;

use crate::assembler::{Assembler, Flow};
use crate::fixup::Base;
use crate::origin::{Origin, Site};
use crate::section::Attributes;
use crate::section::Position;
use crate::symbol_table::Numbering;
use crate::{Product, amdgpu};

impl Assembler<'_, '_> {
    pub fn finish(&mut self) -> Option<Object<'static>> {
        if self.flow == Flow::Abort {
            return None;
        }
        if self.flow != Flow::End {
            self.report_open_conditions();
        }
        self.report_missing_numbered_labels();
        self.report_symbols_read_as_registers();
        self.report_open_frame();
        self.report_missing_files();
        amdgpu::finish(self);
        if self.options.product != Product::Object || self.errors > 0 {
            return None;
        }
        if self.target.is_none() {
            let error = Diagnostic::error("no processor is named");
            self.report_at(Site::default(), error.with_help("pass one, as in `--mcpu gfx942`"));
            return None;
        }
        self.lay_out();
        if self.errors == 0 && self.write_dwarf() {
            self.lay_out();
        }
        if self.symbols.lists_address_significance {
            let attributes = Attributes::new(elf::SHT_LLVM_ADDRSIG, elf::SHF_EXCLUDE);
            self.in_section(".llvm_addrsig", attributes, |_| ());
        }
        amdgpu::resolve(self);
        let object = self.build_object();
        (self.errors == 0).then_some(object)
    }

    fn build_object(&mut self) -> Object<'static> {
        let references = self.resolve_fixups();
        let mut object = Object::default();
        object.abi = amdgpu::abi(self);
        let numbering = self.write_symbols(&references, &mut object);
        self.record_origins();
        for id in (0..self.sections.all.len() as u32).map(SectionId) {
            let section = self.build_section(id);
            object.add_section(section);
        }
        for reference in references {
            let (offset, kind, addend) = (reference.offset, reference.kind, reference.addend);
            let relocation =
                Relocation { offset, kind, symbol: numbering.of(reference.base), addend };
            object[reference.section].relocations.push(relocation);
        }
        self.write_groups(&numbering, &mut object);
        let significant = self.symbols.address_significant.iter();
        object.address_significant =
            significant.filter_map(|&id| numbering.of(Base::Symbol(id))).collect();
        std::mem::take(&mut self.roundtrip).apply(&mut object);
        object
    }

    fn build_section(&mut self, id: SectionId) -> object::Section<'static> {
        let ours = &self.sections.all[id.index()];
        let Attributes { kind, flags, entry_size } = ours.attributes;
        let mut section = object::Section::new(ours.key.name.clone(), kind, flags);
        (section.align, section.entry_size) = (ours.align, entry_size);
        section.linked_to = ours.key.linked_to.and_then(|symbol| self.home_of(symbol));
        if kind == elf::SHT_NOBITS {
            section.zeros = self.sections.offset_of(self.sections.end_of(id));
        } else {
            section.data = self.take_contents(id).into();
        }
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

    fn record_origins(&mut self) {
        let in_order = |places: &[(Position, Site)]| {
            let origins = places.iter().map(|&(position, site)| Origin {
                section: self.sections.section_of(position),
                offset: self.sections.offset_of(position),
                site,
            });
            let mut origins: Vec<_> = origins.collect();
            origins.sort_by_key(|origin| (origin.section, origin.offset));
            origins
        };
        self.origins.instructions = in_order(&self.instructions);
        self.origins.integer_lists = in_order(&self.integer_lists);
    }
}
