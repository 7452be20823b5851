//! Where each instruction of an object was written.

use std::ops::Range;

use gfxas_diag::{Diagnostic, Location, Source};
use gfxas_isa::{Instruction, Register};
use gfxas_object::SectionId;
use gfxas_object::descriptor::Field;
use gfxas_object::image::Spot;

use super::{Call, FileId, Site, SourceMap, Span};

/// Where one instruction was written.
#[derive(Debug, Clone, Copy)]
pub struct Origin {
    /// The instruction's section in the object.
    pub section: SectionId,
    /// Its offset there.
    pub offset: u64,
    pub(crate) site: Site,
    /// The number of instructions that were read before it.
    pub(crate) turn: u32,
}

impl Origin {
    /// The origin of a directive, which has no place in the object.
    pub(crate) fn of_directive(site: Site) -> Self {
        Self { section: SectionId(0), offset: 0, site, turn: 0 }
    }
}

/// A line of an `.amdhsa_kernel` block. Descriptors round register counts up; this has them exact.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Declaration {
    /// The kernel's name.
    pub kernel: String,
    /// The directive.
    pub field: Field,
    /// Its value.
    pub value: u64,
    /// Where it was written. The section and offset mean nothing.
    pub origin: Origin,
}

/// A name from `.vgpr`, `.sgpr` or `.agpr`, and the turns of the instructions that can use it.
#[derive(Debug)]
pub struct RegisterName {
    pub name: String,
    pub file: gfxas_isa::File,
    pub registers: Range<u16>,
    pub turns: Range<u32>,
}

/// The sources of an assembly, and where in them each instruction was written.
#[derive(Debug, Default)]
pub struct Origins<'a> {
    pub(crate) sources: SourceMap<'a>,
    /// These three lists are in order of section and offset.
    pub(crate) instructions: Vec<Origin>,
    pub(crate) integer_lists: Vec<Origin>,
    pub(crate) failures: Vec<Origin>,
    pub(crate) image_instructions: Vec<(Spot, Instruction)>,
    pub(crate) declarations: Vec<Declaration>,
    pub(crate) metadata: Option<Origin>,
    pub(crate) register_names: Vec<RegisterName>,
}

impl<'a> Origins<'a> {
    /// The same origins, with a copy of the source.
    pub fn into_owned(self) -> Origins<'static> {
        Origins {
            sources: self.sources.into_owned(),
            instructions: self.instructions,
            integer_lists: self.integer_lists,
            failures: self.failures,
            image_instructions: self.image_instructions,
            declarations: self.declarations,
            metadata: self.metadata,
            register_names: self.register_names,
        }
    }

    /// Every instruction, in order of section and offset.
    pub fn instructions(&self) -> &[Origin] {
        &self.instructions
    }

    /// The statements that had an error, each with the place where its bytes are missing. There are
    /// some only with [`Options::recovers`](crate::Options::recovers).
    pub fn failures(&self) -> &[Origin] {
        &self.failures
    }

    /// The image instructions for processors before gfx10, each with its place. The
    /// source names all their address registers, and the encoding holds only the first.
    pub fn image_instructions(&self) -> &[(Spot, Instruction)] {
        &self.image_instructions
    }

    /// The lines of all `.amdhsa_kernel` blocks.
    pub fn declarations(&self) -> &[Declaration] {
        &self.declarations
    }

    /// Where the first `.amdgpu_metadata` block starts.
    pub fn metadata(&self) -> Option<&Origin> {
        self.metadata.as_ref()
    }

    /// The instruction that starts at an offset of a section.
    pub fn find(&self, section: SectionId, offset: u64) -> Option<&Origin> {
        let key = |origin: &Origin| (origin.section, origin.offset);
        let index = self.instructions.binary_search_by_key(&(section, offset), key).ok()?;
        Some(&self.instructions[index])
    }

    /// The instruction, or the directive such as `.long`, that starts last at or before an offset.
    pub fn nearest(&self, section: SectionId, offset: u64) -> Option<&Origin> {
        let last_in = |origins: &[Origin]| {
            let is_before = |it: &Origin| (it.section, it.offset) <= (section, offset);
            origins.partition_point(is_before).checked_sub(1)
        };
        let lists = [&self.integer_lists, &self.instructions];
        let candidates = lists.into_iter().filter_map(|list| Some(&list[last_in(list)?]));
        candidates.filter(|origin| origin.section == section).max_by_key(|origin| origin.offset)
    }

    /// The source itself, then each file that it included. A source's name is its path.
    pub fn files(&self) -> impl Iterator<Item = (FileId, &Source<'a>)> {
        self.sources.file_ids().map(|id| (id, self.source(id)))
    }

    /// The name and text of a file.
    pub fn source(&self, file: FileId) -> &Source<'a> {
        &self.sources.file(file).source
    }

    /// The statement of an instruction, without its labels and comment. In a macro or a
    /// repetition, this is the statement in the body.
    pub fn span(&self, origin: &Origin) -> Span {
        self.sources.statement(origin.site)
    }

    /// The macro calls, repetitions and includes that led to an instruction, from the innermost.
    pub fn calls(&self, origin: &Origin) -> impl Iterator<Item = Call> {
        let callers = self.sources.callers(origin.site);
        callers.map(|(kind, site)| Call { kind, span: self.sources.statement(site) })
    }

    /// What the source calls a register at an instruction, such as `tile[2:3]`, if it has a name.
    pub fn register_name(&self, origin: &Origin, register: Register) -> Option<String> {
        let RegisterName { name, registers, .. } = self.register_names.iter().find(|named| {
            named.turns.contains(&origin.turn)
                && named.file == register.file
                && named.registers.contains(&register.index)
                && register.end() <= named.registers.end
        })?;
        let first = register.index - registers.start;
        Some(match usize::from(register.count) {
            count if count == registers.len() => name.clone(),
            1 => format!("{name}[{first}]"),
            count => format!("{name}[{first}:{}]", usize::from(first) + count - 1),
        })
    }

    /// The statement of an instruction; in a macro, the line of the body.
    pub fn location(&self, origin: &Origin) -> Location {
        self.sources.locate(Site { column: 0, ..origin.site })
    }

    /// Puts a diagnostic at an instruction, with a note for each macro call that led there.
    pub fn attach(&self, origin: &Origin, diagnostic: Diagnostic) -> Diagnostic {
        self.sources.with_calls(diagnostic.at(self.location(origin)), origin.site)
    }

    /// The whole line of an instruction, comment included, then those of the calls that led there.
    pub fn lines(&self, origin: &Origin) -> impl Iterator<Item = &str> {
        let callers = self.sources.callers(origin.site).map(|(_, site)| site);
        std::iter::once(origin.site).chain(callers).map(|site| self.sources.line(site))
    }
}
