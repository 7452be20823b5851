//! The directives that are particular to AMD GPUs: the target, kernels, metadata and local memory.

mod auto;
mod descriptor;
mod kernel_code;
mod lds;
mod legacy;
mod link_info;
mod metadata;
mod pal;
mod target;
mod yaml;

use std::ops::Range;

use gfxas_isa::Error;
use gfxas_object::elf;
use gfxas_object::note::{Note, NoteKind};
use gfxas_target::{Abi, CodeObjectVersion, LlvmVersion, Os, Target, Triple};

use crate::Dialect;
use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::directives::Table;
use crate::origin::Site;
use crate::section::Attributes;
use crate::symbol::SymbolId;

pub const DIRECTIVES: Table = &[
    (".amdgcn_target", target::name),
    (".amdhsa_code_object_version", target::version),
    (".amd_amdgpu_isa", target::note_name),
    (".amdhsa_kernel", descriptor::read),
    (".amdgpu_metadata", metadata::read),
    (".amdgpu_info", link_info::read),
    (".amdgpu_lds", lds::declare),
    (".amd_kernel_code_t", kernel_code::read),
    (".amdgpu_hsa_kernel", kernel_code::mark),
    (".amdgpu_pal_metadata", pal::read_tree),
    (".amd_amdgpu_pal_metadata", pal::read_registers),
    (".hsa_code_object_version", legacy::version),
    (".hsa_code_object_isa", legacy::isa),
    (".amd_amdgpu_hsa_metadata", legacy::metadata),
];

/// What these directives have said so far.
#[derive(Default)]
pub struct State {
    /// The triple of `.amdgcn_target`, where that and not the options decides.
    triple: Option<Triple>,
    /// The version that the source names or implies.
    version: Option<CodeObjectVersion>,
    /// Whether a target id selected LLVM 23 after instructions, which must then be read again.
    pub has_late_dialect: bool,
    kernels: Vec<descriptor::Kernel>,
    /// The first line that gives a kernel another wave size than the target's.
    other_wave: Option<Site>,
    stretches: auto::Stretches,
    headers: Vec<kernel_code::Header>,
    unfinished_metadata: Vec<metadata::Unfinished>,
    pal: pal::Metadata,
    link_info: link_info::LinkInfo,
}

/// Called after each named label is defined.
#[inline]
pub fn label(asm: &mut Assembler, id: SymbolId) {
    if !asm.symbols[id].temporary && asm.has_descriptors() {
        auto::start_stretch(asm, id);
    }
}

/// Called after the last line, before layout.
pub fn finish(asm: &mut Assembler) {
    target::check_version(asm);
    descriptor::check_wave(asm);
    auto::count(asm);
    metadata::complete(asm);
    pal::write(asm);
    link_info::write(asm);
}

/// Called after layout, when every value is final.
pub fn resolve(asm: &mut Assembler) {
    descriptor::resolve(asm);
    kernel_code::resolve(asm);
}

/// The fields of the ELF header.
pub fn abi(asm: &Assembler) -> Abi {
    asm.target.map(|target| Abi::new(&target, asm.os(), asm.version())).unwrap_or_default()
}

impl Assembler<'_, '_> {
    fn triple(&self) -> &Triple {
        self.amdgpu.triple.as_ref().unwrap_or(&self.options.triple)
    }

    /// The runtime that the code is for.
    pub fn os(&self) -> Os {
        self.triple().os()
    }

    /// The version that the source or else the options name.
    fn stated_version(&self) -> Option<CodeObjectVersion> {
        self.amdgpu.version.or(self.options.code_object_version)
    }

    fn version(&self) -> CodeObjectVersion {
        self.stated_version().unwrap_or_default()
    }

    /// Whether kernels have descriptors, and not `amd_kernel_code_t` headers.
    pub fn has_descriptors(&self) -> bool {
        self.os() == Os::Hsa && self.version() != CodeObjectVersion::V2
    }

    /// Refuses the current directive unless the code is for this runtime.
    fn need_os(&self, os: Os, cursor: &Cursor) -> Result<(), Error> {
        if self.os() == os {
            return Ok(());
        }
        let triple = self.triple().to_string();
        let message = format!(
            "this directive is for {}, and the triple is `{}`",
            os.name(),
            triple.trim_end_matches('-')
        );
        Err(Error::new(directive_range(cursor), message))
    }

    /// Whether LLVM 23's additions to the language are known. Strict assembly always takes them.
    pub fn knows_llvm_23(&self) -> bool {
        self.options.strict
            || self.options.dialect >= Dialect::Llvm23
            || self.target.is_some_and(|target| target.llvm >= LlvmVersion::V23)
    }

    /// Refuses the current directive where LLVM 22 is imitated.
    pub fn need_llvm_23(&self, cursor: &Cursor) -> Result<(), Error> {
        if self.knows_llvm_23() {
            return Ok(());
        }
        Err(Error::new(directive_range(cursor), "this directive is new in LLVM 23")
            .with_help("use `--dialect llvm23`"))
    }

    /// The target id as the dialect writes it.
    fn full_id(&self, target: &Target) -> String {
        match target.llvm {
            LlvmVersion::V22 => target.full_id(self.triple()),
            _ => target.full_id(&self.triple().filled_in()),
        }
    }

    /// Refuses the current directive unless kernels have descriptors.
    fn need_descriptors(&self, cursor: &Cursor) -> Result<(), Error> {
        self.need_os(Os::Hsa, cursor)?;
        if self.has_descriptors() {
            return Ok(());
        }
        Err(Error::new(
            directive_range(cursor),
            "this directive needs code object version 3 or later, and this is version 2",
        ))
    }

    /// Does some work in the section of notes.
    fn in_notes(&mut self, work: impl FnOnce(&mut Self)) {
        let flags = if self.os() == Os::Hsa { elf::SHF_ALLOC } else { 0 };
        self.in_section(".note", Attributes::new(elf::SHT_NOTE, flags), work);
    }

    fn emit_note(&mut self, kind: NoteKind, data: &[u8]) {
        let mut bytes = Vec::with_capacity(data.len() + 32);
        Note { kind, data }.write(&mut bytes);
        self.in_notes(|asm| {
            if let Err(error) = asm.align(4, 0..0) {
                asm.report(error);
            }
            asm.emit(&bytes);
        });
    }
}

/// The bytes of the first word on the cursor's line.
fn directive_range(cursor: &Cursor) -> Range<usize> {
    Cursor::within(cursor.text, 0).here()
}

fn with_any_help(error: Error, help: Option<String>) -> Error {
    help.into_iter().fold(error, Error::with_help)
}
