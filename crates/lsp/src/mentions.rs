//! The places in a file where names are written.
//!
//! The assembler's events cover what it read. It does not read a branch of `.if` that is not taken,
//! or a macro that is never called, and a rename must not miss those. So there a word counts as a
//! mention of the name that has its spelling.

use std::ops::Range;

use gfxas_asm::events::{Event, Events, NameId, NameKind};
use gfxas_asm::{Token, TokenKind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::snapshot::File;
use crate::workspace::View;

#[derive(Clone)]
pub struct Mention {
    pub range: Range<usize>,
    pub name: NameId,
    /// What the assembler noted here, unless the name was matched by its spelling alone.
    pub event: Option<Event>,
}

impl Mention {
    pub fn is_definition(&self) -> bool {
        self.event.is_some_and(|event| event.is_definition)
    }

    /// Whether a macro puts the name together from this and other text.
    pub fn is_partial(&self) -> bool {
        self.event.is_some_and(|event| event.is_partial)
    }
}

impl View {
    pub fn mentions(&self) -> &[Mention] {
        self.snapshot.mentions(self.file())
    }

    /// The mention that holds an offset, or else one that ends there. A whole name is preferred.
    pub fn mention_at(&self, offset: usize) -> Option<&Mention> {
        let touches = |it: &&Mention| (it.range.start..=it.range.end).contains(&offset);
        self.mentions()
            .iter()
            .filter(touches)
            .min_by_key(|it| (it.range.end == offset, it.is_partial()))
    }
}

pub fn in_file(events: &Events, file: &File) -> Vec<Mention> {
    let own = events.events.iter().filter(|event| file.has_id(event.span.file));
    let mention = |it: &Event| Mention { range: it.span.range(), name: it.name, event: Some(*it) };
    let mut mentions: Vec<_> = own.map(mention).collect();
    mentions.extend(by_spelling(events, file, &mentions));
    let key = |it: &Mention| (it.range.start, it.name, !it.is_definition());
    mentions.sort_by_key(key);
    mentions.dedup_by_key(|it| (it.range.start, it.name));
    mentions
}

/// The mentions among the words that have no event.
fn by_spelling(events: &Events, file: &File, recorded: &[Mention]) -> Vec<Mention> {
    let (text, spellings) = (file.text.as_str(), Spellings::new(events));
    let starts: FxHashSet<_> = recorded.iter().map(|it| it.range.start).collect();
    let is_mnemonic = |it: &&Mention| events[it.name].kind == NameKind::Mnemonic;
    let mnemonics: FxHashSet<_> =
        recorded.iter().filter(is_mnemonic).map(|it| it.range.start).collect();
    // An instruction that was read has events for all its names. Its other words are keywords.
    let (mut read_until, mut is_in_metadata, mut found) = (0, false, Vec::new());
    for Token { kind, range } in file.tokens() {
        let word = &text[range.clone()];
        if *kind == TokenKind::Operation && word.ends_with("amdgpu_metadata") {
            is_in_metadata = !word.starts_with(".end_");
        } else if *kind == TokenKind::Operation && mnemonics.contains(&range.start) {
            read_until = file.text.line_around(range.start).end;
        }
        let is_pasted =
            text[range.end..].starts_with('\\') || text[..range.start].ends_with("\\()");
        let name = match kind {
            _ if is_pasted => None,
            // A kernel's descriptor is named after the kernel.
            TokenKind::Word | TokenKind::Operation if word.ends_with(".kd") => {
                spellings.label(word.trim_end_matches(".kd"))
            }
            _ if range.start < read_until || starts.contains(&range.start) => None,
            // After a key that starts its line, a value stands where an operation would.
            TokenKind::Word | TokenKind::Operation if is_in_metadata => spellings.label(word),
            _ if is_in_metadata => None,
            TokenKind::Operation => spellings.macros.get(word).copied(),
            TokenKind::Label => spellings.label(word),
            TokenKind::Word if !is_keyword(text, range) => {
                spellings.values.get(word).or(spellings.macros.get(word)).copied()
            }
            _ => None,
        };
        found.extend(name.map(|name| {
            let range = range.start..range.start + events[name].text.len();
            Mention { range, name, event: None }
        }));
    }
    found
}

/// Whether a word is followed by its value, as in `offset:4` or `vmcnt(0)`, unlike in `v[low:high]`.
fn is_keyword(text: &str, word: &Range<usize>) -> bool {
    let last_bracket = || text[..word.start].bytes().rev().find(|byte| b"[]:\r\n".contains(byte));
    match text.as_bytes().get(word.end) {
        Some(b'(') => true,
        Some(b':') => last_bracket() != Some(b'['),
        _ => false,
    }
}

/// The last thing that has each spelling.
struct Spellings<'a> {
    events: &'a Events,
    macros: FxHashMap<&'a str, NameId>,
    /// Symbols, labels and registers.
    values: FxHashMap<&'a str, NameId>,
}

impl<'a> Spellings<'a> {
    fn new(events: &'a Events) -> Self {
        let mut spellings = Self { events, macros: Default::default(), values: Default::default() };
        for id in events.events.iter().map(|event| event.name) {
            let map = match events[id].kind {
                NameKind::Macro => &mut spellings.macros,
                NameKind::Symbol | NameKind::Label | NameKind::Register => &mut spellings.values,
                _ => continue,
            };
            map.insert(&events[id].text, id);
        }
        spellings
    }

    fn label(&self, word: &str) -> Option<NameId> {
        self.values.get(word).copied().filter(|&id| self.events[id].kind == NameKind::Label)
    }
}
