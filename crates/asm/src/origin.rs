//! Where statements were written, through macro calls and included files.

use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::Arc;

use gfxas_diag::{Diagnostic, Location, Source};
use gfxas_object::SectionId;
use gfxas_object::descriptor::Field;

use crate::cursor::Cursor;

/// The most calls that a diagnostic shows: the innermost ones and the outermost.
const MOST_CALLS_SHOWN: usize = 8;

#[derive(Debug)]
pub struct File<'a> {
    pub source: Source<'a>,
    /// Whether bytes that are not text were replaced on reading it.
    pub lossy: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct FileId(u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CallId(NonZeroU32);

/// A place in a source, small enough to keep for a later diagnostic.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Site {
    pub file: FileId,
    /// From 1; 0 for the command line.
    pub line: u32,
    /// In bytes, from 0. In a macro it counts in the expanded line.
    pub column: u32,
    pub call: Option<CallId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CallKind {
    Macro,
    Repetition,
    Include,
}

#[derive(Debug, Clone, Copy)]
struct Call {
    kind: CallKind,
    site: Site,
}

/// Where one instruction was written.
#[derive(Debug, Clone, Copy)]
pub struct Origin {
    /// The instruction's section in the object.
    pub section: SectionId,
    /// Its offset there.
    pub offset: u64,
    pub(crate) site: Site,
}

impl Origin {
    /// The origin of a directive, which has no place in the object.
    pub(crate) fn of_directive(site: Site) -> Self {
        Self { section: SectionId(0), offset: 0, site }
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

/// The sources of an assembly, and where in them each instruction was written.
#[derive(Debug, Default)]
pub struct Origins<'a> {
    files: Vec<Arc<File<'a>>>,
    any_lossy: bool,
    calls: Vec<Call>,
    /// The calls that a kept site may refer to. Later ones are dropped as they end.
    kept_calls: usize,
    /// In order of section and offset.
    pub(crate) instructions: Vec<Origin>,
    pub(crate) integer_lists: Vec<Origin>,
    pub(crate) declarations: Vec<Declaration>,
    pub(crate) metadata: Option<Origin>,
}

impl<'a> Origins<'a> {
    /// Every instruction, in order of section and offset.
    pub fn instructions(&self) -> &[Origin] {
        &self.instructions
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

    /// The statement of an instruction; in a macro, the line of the body.
    pub fn location(&self, origin: &Origin) -> Location {
        self.locate(Site { column: 0, ..origin.site })
    }

    /// Puts a diagnostic at an instruction, with a note for each macro call that led there.
    pub fn attach(&self, origin: &Origin, diagnostic: Diagnostic) -> Diagnostic {
        self.with_calls(diagnostic.at(self.location(origin)), origin.site.call)
    }

    /// The whole line of an instruction, comment included, then those of the calls that led there.
    pub fn lines(&self, origin: &Origin) -> impl Iterator<Item = &str> {
        let callers = self.callers(origin.site.call).map(|call| call.site);
        std::iter::once(origin.site).chain(callers).map(|site| self.line(site).1)
    }

    pub(crate) fn add_file(&mut self, file: Arc<File<'a>>) -> FileId {
        self.any_lossy |= file.lossy;
        self.files.push(file);
        FileId(self.files.len() as u32 - 1)
    }

    pub(crate) fn file(&self, id: FileId) -> &Arc<File<'a>> {
        &self.files[id.0 as usize]
    }

    pub(crate) fn any_lossy(&self) -> bool {
        self.any_lossy
    }

    pub(crate) fn enter(&mut self, kind: CallKind, site: Site) -> Option<CallId> {
        self.calls.push(Call { kind, site });
        NonZeroU32::new(self.calls.len() as u32).map(CallId)
    }

    pub(crate) fn leave(&mut self) {
        if self.calls.len() > self.kept_calls {
            self.calls.pop();
        }
    }

    /// Keeps the calls under way, for a site that outlives them.
    pub(crate) fn keep_calls(&mut self) {
        self.kept_calls = self.calls.len();
    }

    fn callers(&self, innermost: Option<CallId>) -> impl Iterator<Item = Call> {
        let call = |id: Option<CallId>| id.map(|id| self.calls[id.0.get() as usize - 1]);
        std::iter::successors(call(innermost), move |inner| call(inner.site.call))
    }

    /// The outermost macro call or repetition that a site comes from, or else the site itself.
    pub(crate) fn outside_expansions(&self, site: Site) -> Site {
        let expansions = self.callers(site.call).take_while(|call| call.kind != CallKind::Include);
        expansions.last().map_or(site, |call| call.site)
    }

    /// The start and the text of a site's line.
    fn line(&self, site: Site) -> (usize, &str) {
        let source = &self.file(site.file).source;
        let start = source.line_start(site.line as usize);
        (start, source.text()[start..].lines().next().unwrap_or_default())
    }

    /// The token at a site, or the statement's first where the column may not hold.
    pub(crate) fn locate(&self, site: Site) -> Location {
        let line = self.line(site).1;
        let has_moved = site.call.is_some() && line.contains('\\');
        let column = if has_moved { 0 } else { line.floor_char_boundary(site.column as usize) };
        self.locate_range(site, Cursor::within(line, column).here())
    }

    /// A range of a site's line.
    pub(crate) fn locate_range(&self, site: Site, range: Range<usize>) -> Location {
        let source = &self.file(site.file).source;
        if site.line == 0 {
            return Location::file(source.name());
        }
        let (start, line) = self.line(site);
        source.locate(start + range.start.min(line.len())..start + range.end)
    }

    pub(crate) fn with_calls(
        &self,
        mut diagnostic: Diagnostic,
        call: Option<CallId>,
    ) -> Diagnostic {
        let mut calls: Vec<Call> = self.callers(call).collect();
        if calls.len() > MOST_CALLS_SHOWN {
            calls.drain(MOST_CALLS_SHOWN - 1..calls.len() - 1);
        }
        for Call { kind, site } in calls {
            let message = match kind {
                CallKind::Macro => "in the macro called here",
                CallKind::Repetition => "in the repetition that starts here",
                CallKind::Include => "in the file included here",
            };
            diagnostic = diagnostic.with_note(message, Some(self.locate(site)));
        }
        diagnostic
    }
}
