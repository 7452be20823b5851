//! The definitions and uses of names, for editors.
//!
//! With [`Options::record_events`](crate::Options::record_events), the assembler notes every name
//! that it reads, also where the name's value is folded into a constant. Each thing that is named
//! gets one [`Name`], and each place where it is written gets one [`Event`].
//!
//! ```
//! use gfxas_asm::events::NameKind;
//! use gfxas_asm::{Options, assemble, no_files};
//! use gfxas_diag::Source;
//!
//! let text = "TILE = 64\n.macro put n\n.long \\n\n.endm\nput TILE + 1\n";
//! let (source, mut options) = (Source::new("k.s", text), Options::default());
//! (options.record_events, options.recovers) = (true, true);
//! let events = assemble(&source, &options, &no_files).events;
//!
//! // The use inside the macro is traced to the argument of the call.
//! let tile = events.at(Default::default(), text.rfind("TILE").unwrap()).next().unwrap();
//! assert_eq!((events[tile.name].kind, tile.value), (NameKind::Symbol, Some(64)));
//! assert_eq!(events.of(tile.name).filter(|event| event.is_definition).count(), 1);
//! ```
//!
//! | An editor's request | What answers it |
//! |---|---|
//! | Hover | [`Events::at`], then [`Event::value`] and the fields of the [`Name`]. For an instruction, the [`Origin`](crate::Origin) whose span holds the event gives its bytes. |
//! | Definition, references | [`Events::of`] |
//! | Rename | [`Events::of`], unless one of them [`is_partial`](Event::is_partial) |
//! | Outline, colours | [`Events::events`], with each name's [`NameKind`] |
//! | Completion | [`Events::names`], and [`directive_names`](crate::directive_names) |
//!
//! Only what is assembled gives events. A branch of `.if` that is not taken gives none, and the body
//! of a macro that is never called gives only those of its parameters. Numbered labels such as `1:`
//! give none. A body that is expanded many times gives each event once.

use std::ops::{Index, IndexMut, Range};

use rustc_hash::FxHashMap;

use super::{FileId, Span, Trace};

/// What a name stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NameKind {
    /// A symbol that is assigned a value, is built in, or is never defined.
    Symbol,
    /// A symbol that is defined as a place.
    Label,
    /// A macro.
    Macro,
    /// A parameter of a macro, of `.irp` or of `.irpc`.
    Parameter,
    /// A name from `.vgpr`, `.sgpr` or `.agpr`.
    Register,
    /// A directive. It has no definition.
    Directive,
    /// An instruction's mnemonic. It has no definition.
    Mnemonic,
    /// An included file, whose path is the name's text. It has no definition.
    File,
}

/// The index of a [`Name`] in [`Events::names`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NameId(u32);

/// One thing that has a name.
///
/// All symbols of one spelling are one thing, however often they are assigned. Macros, parameters
/// and registers are one thing for each definition that is written.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Name {
    /// The spelling.
    pub text: String,
    /// What it stands for.
    pub kind: NameKind,
    /// For a symbol, its last value. For a label, its offset in its section.
    pub value: Option<i64>,
    /// For a named register, its place when it was first declared, such as `v[4:7]`.
    pub place: Option<String>,
    /// For a macro, what follows `.macro`: its name and parameters as they are written.
    pub heading: Option<String>,
    /// For a macro or a parameter, the lines of the body.
    pub body: Option<Span>,
}

/// A place where a name is written.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Event {
    /// The name's bytes, without quotes or a backslash. A name that is passed to a macro has its
    /// span in the argument.
    pub span: Span,
    /// What is named.
    pub name: NameId,
    /// Whether the name is defined or assigned here, and not just used.
    pub is_definition: bool,
    /// Whether the span holds only a part of the name, as `row` does in `row\n`.
    pub is_partial: bool,
    /// A symbol's value here, if it was known by then. In a body, the value in the first expansion.
    pub value: Option<i64>,
    /// Whether a later expansion had another value.
    pub varies: bool,
}

/// All names of a source and of the files that it includes.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Events {
    /// Each thing that is named, in order of first mention.
    pub names: Vec<Name>,
    /// Each place where a name is written, in order of file and offset. Several events may share a
    /// span, as when one argument is pasted into two names.
    pub events: Vec<Event>,
}

impl Index<NameId> for Events {
    type Output = Name;

    fn index(&self, id: NameId) -> &Name {
        &self.names[id.0 as usize]
    }
}

impl Events {
    /// The events whose spans hold an offset of a file, or end there.
    pub fn at(&self, file: FileId, offset: usize) -> impl Iterator<Item = &Event> {
        let holds = move |span: Span| {
            span.file == file && (span.range().contains(&offset) || span.range().end == offset)
        };
        self.events.iter().filter(move |event| holds(event.span))
    }

    /// The definitions and uses of one name.
    pub fn of(&self, name: NameId) -> impl Iterator<Item = &Event> {
        self.events.iter().filter(move |event| event.name == name)
    }
}

/// Collects [`Events`] while a source is read.
#[derive(Default)]
pub struct Recorder {
    /// Where the bytes of the current line were written.
    pub(crate) line: Trace,
    /// Whether the current line may be read more than once.
    pub(crate) may_repeat: bool,
    recorded: Events,
    /// For each spelling, the names that have it, with the kinds and definitions that they began with.
    by_text: FxHashMap<String, FxHashMap<(NameKind, Option<Span>), NameId>>,
    /// The index of each event that a later expansion may give again.
    repeatable: FxHashMap<(Span, NameId, bool), usize>,
}

impl Index<NameId> for Recorder {
    type Output = Name;

    fn index(&self, id: NameId) -> &Name {
        &self.recorded[id]
    }
}

impl IndexMut<NameId> for Recorder {
    fn index_mut(&mut self, id: NameId) -> &mut Name {
        &mut self.recorded.names[id.0 as usize]
    }
}

impl Recorder {
    fn name(&mut self, kind: NameKind, text: &str, definition: Option<Span>) -> NameId {
        let key = (kind, definition);
        if let Some(&id) = self.by_text.get(text).and_then(|names| names.get(&key)) {
            return id;
        }
        let id = NameId(self.recorded.names.len() as u32);
        self.by_text.entry(text.into()).or_default().insert(key, id);
        let (value, place, heading, body) = (None, None, None, None);
        self.recorded.names.push(Name { text: text.into(), kind, value, place, heading, body });
        id
    }

    /// The thing that every name of this kind and spelling stands for.
    pub(crate) fn shared(&mut self, kind: NameKind, text: &str) -> NameId {
        self.name(kind, text, None)
    }

    /// Notes the definition of a thing of its own, at a range of the current line.
    pub(crate) fn define_new(&mut self, kind: NameKind, text: &str, at: Range<usize>) -> NameId {
        let id = self.name(kind, text, self.line.span(at.clone()).map(|(span, _)| span));
        self.note(id, at, true, None);
        id
    }

    /// Notes a use at a range of the current line.
    pub(crate) fn note_use(&mut self, name: NameId, at: Range<usize>) {
        self.note(name, at, false, None);
    }

    /// Notes a use of a name that has no definition, such as a directive's.
    pub(crate) fn note_word(&mut self, kind: NameKind, text: &str, at: Range<usize>) {
        let name = self.shared(kind, text);
        self.note_use(name, at);
    }

    pub(crate) fn note(
        &mut self,
        name: NameId,
        at: Range<usize>,
        is_definition: bool,
        value: Option<i64>,
    ) {
        let Some((span, is_whole)) = self.line.span(at) else { return };
        let events = &mut self.recorded.events;
        if self.may_repeat {
            let index = *self.repeatable.entry((span, name, is_definition)).or_insert(events.len());
            if let Some(first) = events.get_mut(index) {
                first.varies |= first.value != value;
                return;
            }
        }
        events.push(Event {
            span,
            name,
            is_definition,
            is_partial: !is_whole,
            value,
            varies: false,
        });
    }

    /// Does some work as if a range of the text that `trace` describes were the current line.
    pub(crate) fn in_text(
        &mut self,
        trace: &Trace,
        range: Range<usize>,
        work: impl FnOnce(&mut Self),
    ) {
        let line = std::mem::replace(&mut self.line, trace.slice(range));
        work(self);
        self.line = line;
    }

    pub(crate) fn names_mut(&mut self) -> &mut [Name] {
        &mut self.recorded.names
    }

    pub(crate) fn finish(mut self) -> Events {
        // An operand may be read more than once, as each form of its instruction is tried.
        let key = |event: &Event| (event.span, event.name, event.is_definition);
        self.recorded.events.sort_by_key(key);
        self.recorded.events.dedup_by_key(|event| key(event));
        self.recorded
    }
}
