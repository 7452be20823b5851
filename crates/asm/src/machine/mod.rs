//! The machine knows AMD GPUs: the target, instructions, kernel descriptors and metadata.

mod auto;
mod builtins;
mod descriptor;
mod instruction;
mod kernel_code;
mod lds;
mod legacy;
mod link_info;
mod metadata;
mod pal;
mod platform;
mod recent;
mod registers;
mod roundtrip;
mod surroundings;
mod target;
mod wave;
mod yaml;

use std::collections::BTreeMap;
use std::ops::Range;

use gfxas_isa::{Encoder, Isa};
use gfxas_object::note::{Note, NoteKind};
use gfxas_object::{Object, elf};
use gfxas_target::Os;

pub use builtins::is_register_count;
pub use platform::Platform;
pub use registers::DIRECTIVES as REGISTERS;
pub use roundtrip::DIRECTIVES as ROUNDTRIP;
pub use wave::may_be_wave64;
pub use yaml::Yaml;

use crate::Options;
use crate::cursor::Cursor;
use crate::emitter::{self, Attributes, Emitter};
use crate::error::Error;
use crate::scope::{self, Scope, SymbolId};
use crate::session::{Origin, Origins, Session, Site};

/// Directives for AMD GPUs by name, each with a function that gives a `T`.
pub type Directives<T = ()> =
    &'static [(&'static str, fn(&mut Machine, &mut Cursor) -> Result<T, Error>)];

/// A block whose lines are fields, while it is being read.
pub trait Fields {
    fn read_line(&mut self, machine: &mut Machine, cursor: &mut Cursor) -> Result<(), Error>;

    /// Called at the line that ends the block.
    fn close(self: Box<Self>, machine: &mut Machine, cursor: &Cursor) -> Result<(), Error>;
}

/// Takes in a block of YAML.
pub type YamlHandler = fn(&mut Machine, Yaml);

pub const DIRECTIVES: Directives = &[
    (".amdgcn_target", target::name),
    (".amdhsa_code_object_version", target::version),
    (".amd_amdgpu_isa", target::note_name),
    (".amdgpu_lds", lds::declare),
    (".amdgpu_hsa_kernel", kernel_code::mark),
    (".amd_amdgpu_pal_metadata", pal::read_registers),
    (".hsa_code_object_version", legacy::version),
    (".hsa_code_object_isa", legacy::isa),
];

/// Directives that open a block of fields. The block `.name` ends with `.end_name`.
pub const FIELD_BLOCKS: Directives<Box<dyn Fields>> = &[
    (".amdhsa_kernel", descriptor::open),
    (".amd_kernel_code_t", kernel_code::open),
    (".amdgpu_info", link_info::open),
];

/// Directives that open a block of YAML, which ends in the same way.
pub const YAML_BLOCKS: Directives<YamlHandler> = &[
    (".amdgpu_metadata", metadata::open),
    (".amdgpu_pal_metadata", pal::open),
    (".amd_amdgpu_hsa_metadata", legacy::open_metadata),
];

/// A target id has shown that the lines before it were read with the wrong options.
#[derive(Clone, Copy)]
pub enum Restart {
    /// It selects LLVM 23, after some instructions.
    InLlvm23,
    /// It does not fit [`Options::default_target`].
    WithoutDefaultTarget,
}

/// What the machine owns, besides the [`Platform`].
#[derive(Default)]
pub struct State {
    /// `None` until there is a target, and while the encoder is at work.
    encoder: Option<Box<Encoder>>,
    /// Whether an error has said that there is no target.
    has_missed_target: bool,
    /// Why the source must be read again from its start, if it must.
    pub restart: Option<Restart>,
    recent: recent::Recent,
    registers: registers::NamedRegisters,
    counters: builtins::RegisterCounters,
    /// The words that were read as registers or modifiers in upper case, and where first.
    folded_words: BTreeMap<SymbolId, Site>,
    kernels: Vec<descriptor::Kernel>,
    /// The first line that gives a kernel another wave size than the target's.
    other_wave: Option<Site>,
    headers: Vec<kernel_code::Header>,
    first_metadata: Option<Site>,
    unfinished_metadata: Vec<metadata::Unfinished>,
    pal: pal::Metadata,
    link_info: link_info::LinkInfo,
    roundtrip: roundtrip::State,
}

impl State {
    fn isa(&self) -> Option<Isa> {
        self.encoder.as_ref().map(|encoder| *encoder.isa())
    }

    /// Called when the same text may now mean other registers, or must be noted again.
    fn forget_encodings(&mut self) {
        self.recent.clear();
        self.encoder.iter_mut().for_each(|encoder| encoder.forget_operands());
    }

    /// Called when a macro is defined, since it may take the place of a mnemonic.
    pub fn forget_statements(&mut self) {
        self.recent.clear();
    }
}

/// The machine, with all that it may use.
pub struct Machine<'a, 's> {
    state: &'a mut State,
    platform: &'a mut Platform,
    names: &'a mut scope::State,
    output: &'a mut emitter::State,
    session: &'a mut Session<'s>,
}

impl<'a, 's> Machine<'a, 's> {
    #[inline]
    pub fn new(
        (state, platform): (&'a mut State, &'a mut Platform),
        names: &'a mut scope::State,
        output: &'a mut emitter::State,
        session: &'a mut Session<'s>,
    ) -> Self {
        Self { state, platform, names, output, session }
    }

    #[inline]
    fn scope(&mut self) -> Scope<'_, 's> {
        Scope::new(self.names, &self.output.sections, self.platform, self.session)
    }

    #[inline]
    fn emitter(&mut self) -> Emitter<'_, 's> {
        Emitter::new(self.output, self.names, self.platform, self.session)
    }

    /// Takes the target from the options, before the first line of a source.
    pub fn start(&mut self, source: &str) {
        self.state.roundtrip.is_disassembly = source.starts_with(roundtrip::FIRST_LINE);
        let Options { target, default_target, .. } = self.session.options;
        if let Some(target) = target.or(default_target) {
            self.set_target(target);
        }
    }

    /// Called after each named label is defined.
    #[inline]
    pub fn label(&mut self, id: SymbolId, at: Range<usize>) -> Result<(), Error> {
        self.start_function_at(id);
        if self.state.roundtrip.is_disassembly {
            self.check_pc_label(id, at)?;
        }
        Ok(())
    }

    /// Called after the last line, before layout.
    pub fn finish(&mut self) {
        self.report_symbols_read_as_registers();
        target::check_version(self);
        wave::check(self);
        auto::count(self);
        metadata::complete(self);
        pal::write(self);
        link_info::write(self);
    }

    /// Called after layout, when every value is final.
    pub fn resolve(&mut self) {
        descriptor::resolve(self);
        kernel_code::resolve(self);
    }

    /// Makes the changes to the finished object that `.gfxas_` directives ask for.
    pub fn amend(&mut self, object: &mut Object) {
        std::mem::take(&mut self.state.roundtrip).apply(object);
    }

    /// Adds the names of registers, and where the kernels were described.
    pub fn record(&mut self, origins: &mut Origins) {
        self.record_register_names(origins);
        origins.metadata = self.state.first_metadata.map(Origin::of_directive);
        for kernel in &self.state.kernels {
            kernel.record(&self.names.symbols, origins);
        }
    }

    /// Does some work in the section of notes.
    fn in_notes(&mut self, work: impl FnOnce(&mut Emitter)) {
        let flags = if self.platform.os() == Os::Hsa { elf::SHF_ALLOC } else { 0 };
        self.emitter().in_section(".note", Attributes::new(elf::SHT_NOTE, flags), |it| work(it));
    }

    fn emit_note(&mut self, kind: NoteKind, data: &[u8]) {
        let mut bytes = Vec::with_capacity(data.len() + 32);
        Note { kind, data }.write(&mut bytes);
        self.in_notes(|emitter| {
            if let Err(error) = emitter.align(4, 0..0) {
                emitter.session.report(error);
            }
            emitter.emit(&bytes);
        });
    }
}
