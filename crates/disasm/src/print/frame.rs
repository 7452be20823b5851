//! Prints what surrounds the code and data: the target, addresses, sections and loose symbols.

use gfxas_diag::printable;
use gfxas_object::{Binding, Place, SectionId, SymbolKind, elf};
use gfxas_target::{Abi, Triple};

use super::{SourcePrinter, put};
use crate::dialect::InstructionDialect;
use crate::layout::Treatment;
use crate::lines::unused_bits;
use gfxas_object::image::Spot;

const FLAG_LETTERS: [(u64, char); 10] = [
    (elf::SHF_ALLOC, 'a'),
    (elf::SHF_EXCLUDE, 'e'),
    (elf::SHF_WRITE, 'w'),
    (elf::SHF_EXECINSTR, 'x'),
    (elf::SHF_MERGE, 'M'),
    (elf::SHF_STRINGS, 'S'),
    (elf::SHF_TLS, 'T'),
    (elf::SHF_LINK_ORDER, 'o'),
    (elf::SHF_GROUP, 'G'),
    (elf::SHF_GNU_RETAIN, 'R'),
];

const SECTION_KINDS: [(u32, &str); 6] = [
    (elf::SHT_PROGBITS, "progbits"),
    (elf::SHT_NOBITS, "nobits"),
    (elf::SHT_NOTE, "note"),
    (elf::SHT_INIT_ARRAY, "init_array"),
    (elf::SHT_FINI_ARRAY, "fini_array"),
    (elf::SHT_PREINIT_ARRAY, "preinit_array"),
];

/// A section's name as one token.
fn section_word(name: &str) -> String {
    if name.contains('-') { format!("\"{name}\"") } else { name.to_owned() }
}

impl SourcePrinter<'_> {
    pub(super) fn opening(&mut self, dialect: Option<InstructionDialect>) {
        let (plan, object) = (self.plan, &self.plan.image.object);
        let command = if object.linked { "gfxas asm" } else { "gfxas asm -c" };
        self.out.extend(["// Disassembled by gfxas. `", command, "` assembles this file.\n"]);
        if plan.layout.treatments.contains(&Treatment::Debug) {
            self.out.push_str(
                "// Debug sections are left out, because any edit would make them stale.\n",
            );
        }
        if plan.selection.is_some() {
            let kernels = printable(&plan.options.kernels.join(", ")).into_owned();
            self.out.extend(["// It holds only ", &kernels, ", and what that refers to.\n"]);
        }
        self.out.push('\n');
        self.target();
        dialect.into_iter().for_each(|dialect| self.dialect(dialect));
        let is_import = |place, binding| place == Place::Undefined && binding != Binding::Weak;
        if object.linked && plan.loose_symbols().any(|(_, it)| is_import(it.place, it.binding)) {
            put!(self.out, ".gfxas_allow_undefined");
        }
        if !plan.unused_bits.is_empty() {
            self.out.push_str(
                "\n// The hardware ignores these bits, which this binary sets unlike LLVM.\n",
            );
            unused_bits::directives(&plan.unused_bits).for_each(|line| put!(self.out, "{line}"));
        }
        if object.linked && plan.selection.is_none() {
            self.addresses();
        }
        for (id, _) in plan.loose_symbols().filter(|(_, symbol)| symbol.kind == SymbolKind::File) {
            self.loose_symbol(id);
        }
    }

    fn target(&mut self) {
        let (target, abi) = (self.plan.image.target, self.plan.image.object.abi);
        put!(self.out, ".amdgcn_target \"{}\"", target.full_id(&Triple::of(abi.os())));
        if let Some(version) = abi.version() {
            put!(self.out, ".amdhsa_code_object_version {}", version.number());
        }
        if Abi::new(&target, abi.os(), abi.version().unwrap_or_default()) != abi {
            put!(self.out, ".gfxas_header {}, {}, {:#x}", abi.os_abi, abi.abi_version, abi.flags);
        }
    }

    pub(super) fn dialect(&mut self, dialect: InstructionDialect) {
        let plan = self.plan;
        put!(self.out, ".gfxas_dialect llvm{}", dialect.llvm.number());
        // No directive goes back to the default, so one dialect that departs from it makes all explicit.
        if plan.names_true16 {
            let sign = if dialect.has_true16(&plan.image.target) { '+' } else { '-' };
            put!(self.out, ".gfxas_features \"{sign}real-true16\"");
        }
    }

    fn addresses(&mut self) {
        let plan = self.plan;
        self.out.push_str(
            "\n// Where the sections were. One that an edit pushes on moves to a later address.\n",
        );
        for (id, section) in plan.image.sections().filter(|(_, section)| section.is_allocated()) {
            if plan.layout.treatments[id.index()] != Treatment::Debug {
                let name = section_word(plan.names.section(&plan.image, id));
                put!(self.out, ".gfxas_address {name}, {:#x}", section.address);
            }
        }
    }

    pub(super) fn section(&mut self, id: SectionId) {
        let (plan, section) = (self.plan, &self.plan.image.object[id]);
        let name = plan.names.section(&plan.image, id);
        let is_whole = plan.selection.is_none();
        let group = section.group.filter(|_| is_whole).map(|group| plan.image.object[group]);
        let linked_to =
            section.linked_to.filter(|&other| is_whole && plan.layout.is_printed(other));
        // A linked section is merged already, and merging it again could move its items.
        let is_merged =
            plan.image.object.linked && section.is_allocated() || section.entry_size == 0;
        let flags = section.flags
            & !(elf::SHF_GROUP | elf::SHF_LINK_ORDER)
            & if is_merged { !(elf::SHF_MERGE | elf::SHF_STRINGS) } else { u64::MAX }
            | group.map_or(0, |_| elf::SHF_GROUP)
            | linked_to.map_or(0, |_| elf::SHF_LINK_ORDER);
        let letters: String =
            FLAG_LETTERS.iter().filter(|it| flags & it.0 != 0).map(|it| it.1).collect();
        let kind = SECTION_KINDS.iter().find(|known| known.0 == section.kind);
        let kind = kind.map_or_else(|| format!("{:#x}", section.kind), |known| known.1.to_owned());

        let mut fields = vec![section_word(name), format!("\"{letters}\""), format!("@{kind}")];
        fields.extend((flags & elf::SHF_MERGE != 0).then(|| section.entry_size.to_string()));
        fields.extend(linked_to.map(|section| self.place(Spot { section, offset: 0 })));
        if let Some(group) = group {
            fields.push(match &plan.image.object[group.signature] {
                symbol if symbol.kind != SymbolKind::Section => {
                    self.name(group.signature).to_owned()
                }
                _ => fields[0].clone(),
            });
            fields.extend(group.comdat.then(|| "comdat".to_owned()));
        }
        fields.extend(plan.names.is_repeated(id).then(|| format!("unique,{}", id.0)));
        self.out.push('\n');
        put!(self.out, ".section {}", fields.join(","));
        self.stored_name(name, &section.name);
        if section.align > 1 {
            put!(self.out, ".p2align {}", section.align.ilog2());
        }
    }

    pub(super) fn closing(&mut self) {
        let (plan, object) = (self.plan, &self.plan.image.object);
        let mut loose =
            plan.loose_symbols().filter(|(_, symbol)| symbol.kind != SymbolKind::File).peekable();
        if loose.peek().is_some() {
            self.out.push('\n');
        }
        loose.for_each(|(id, _)| self.loose_symbol(id));
        if plan.selection.is_none()
            && object.sections.iter().any(|it| it.kind == elf::SHT_LLVM_ADDRSIG)
        {
            put!(self.out, ".addrsig");
            for &id in object
                .address_significant
                .iter()
                .filter(|&&id| object[id].kind != SymbolKind::Section)
            {
                let name = self.name(id);
                put!(self.out, ".addrsig_sym {name}");
            }
        }
    }
}
