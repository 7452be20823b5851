//! The body of a macro or repetition. It is split once into lines, their first words, and the holes
//! that arguments fill, so an expansion only puts together the lines that it reads.

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Range;

use super::Block;
use super::arguments::LastCall;
use crate::cursor::Cursor;
use crate::session::events::NameId;
use crate::session::{Recorder, Trace};

/// What an expansion and each of its lines count for, in bytes, on top of their text.
/// With these, the limit on expansion bounds the time too.
const EXPANSION_COST: u64 = 64;
const LINE_COST: u64 = 16;

#[derive(Debug, Default)]
pub struct Parameter {
    pub name: String,
    pub default: String,
    pub default_trace: Trace,
    pub required: bool,
    /// Whether it takes the rest of the line.
    pub takes_rest: bool,
    /// What events call it.
    pub recorded: Option<NameId>,
}

/// How a body refers to a parameter.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Names {
    /// As `\name`.
    Escaped,
    /// As `name` too, and a `&` after either joins it to what follows.
    Bare,
}

#[derive(Debug, Clone, Copy)]
pub enum Hole {
    Argument(usize),
    /// `\@`
    AllCalls,
    /// `\+`
    OwnCalls,
    /// `\()`, which only ends a name.
    Nothing,
}

/// When a line has to be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum LineKind {
    /// Never.
    Empty,
    /// Where its branch is taken.
    Statement,
    /// Always, since it may belong to the `.if` family.
    MaybeCondition,
}

#[derive(Debug)]
pub struct Line {
    /// Its bytes in the body's text.
    pub range: Range<usize>,
    /// Its part of [`Template::holes`].
    pub holes: Range<usize>,
    /// Its first word, counted from the start of the line. It is empty if a hole may change it.
    pub word: Range<usize>,
    /// Its offset in the file.
    pub source: u32,
    pub kind: LineKind,
}

#[derive(Debug)]
pub struct Template {
    pub lines: Vec<Line>,
    /// Each hole, with the bytes of the body that it replaces.
    pub holes: Vec<(Range<usize>, Hole)>,
    /// How many holes each parameter fills.
    uses: Vec<u64>,
}

impl Template {
    /// The bytes that arguments add to an expansion, given the length of each.
    #[inline]
    pub fn argument_bytes(&self, length: impl Fn(usize) -> usize) -> u64 {
        self.uses.iter().enumerate().map(|(index, uses)| uses * length(index) as u64).sum()
    }
}

#[derive(Debug)]
pub struct Body {
    pub block: Block,
    pub parameters: Vec<Parameter>,
    /// What events call the macro.
    pub recorded: Option<NameId>,
    cost: u64,
    calls: Cell<u64>,
    pub last_call: RefCell<LastCall>,
    templates: [OnceCell<Template>; 2],
}

impl Body {
    pub fn new(block: Block, parameters: Vec<Parameter>, recorded: Option<NameId>) -> Self {
        let defaults: usize = parameters.iter().map(|parameter| parameter.default.len() + 4).sum();
        let bytes = (block.text.len() + defaults) as u64;
        let cost = EXPANSION_COST + LINE_COST * block.lines.len() as u64 + bytes;
        Self {
            block,
            parameters,
            recorded,
            cost,
            calls: Cell::new(0),
            last_call: RefCell::default(),
            templates: Default::default(),
        }
    }

    /// What one expansion counts for against the limit, without its arguments.
    pub fn cost(&self) -> u64 {
        self.cost
    }

    /// Gives the number of earlier calls.
    pub fn count_call(&self) -> u64 {
        self.calls.replace(self.calls.get() + 1)
    }

    #[inline]
    pub fn template(&self, names: Names) -> &Template {
        self.templates[names as usize].get_or_init(|| self.split(names))
    }

    /// A parameter that `.altmacro` replaces without a backslash, on the line with this index.
    pub fn bare_parameter_on(&self, line: usize) -> Option<&str> {
        let Template { lines, holes, .. } = self.template(Names::Bare);
        holes[lines.get(line)?.holes.clone()].iter().find_map(|(range, hole)| match *hole {
            Hole::Argument(index) if !self.block.text[range.clone()].starts_with('\\') => {
                Some(&*self.parameters[index].name)
            }
            _ => None,
        })
    }

    /// Notes the lines of the body, and each use of a parameter in them.
    pub fn record(&self, names: Names, recorder: &mut Recorder) {
        for id in self.parameters.iter().filter_map(|it| it.recorded).chain(self.recorded) {
            recorder[id].body = Some(self.block.span());
        }
        for (range, hole) in &self.template(names).holes {
            if let Hole::Argument(index) = *hole
                && let Parameter { name, recorded: Some(id), .. } = &self.parameters[index]
            {
                let start =
                    range.start + usize::from(self.block.text[range.clone()].starts_with('\\'));
                let at = start..start + name.len();
                recorder.in_text(&self.block.trace, at, |it| it.note_use(*id, 0..name.len()));
            }
        }
    }

    fn split(&self, names: Names) -> Template {
        let (holes, mut uses) = (self.holes(names), vec![0; self.parameters.len()]);
        for (_, hole) in &holes {
            if let Hole::Argument(index) = *hole {
                uses[index] += 1;
            }
        }
        let Block { text, lines, .. } = &self.block;
        let ends = lines.iter().skip(1).map(|line| line.0).chain([text.len()]);
        let mut first_hole = 0;
        let lines = lines.iter().zip(ends).map(|(&(start, source), end)| {
            let count = holes[first_hole..].iter().take_while(|hole| hole.0.start < end).count();
            let own = first_hole..first_hole + count;
            first_hole = own.end;
            let fixed = holes[own.clone()].first().map(|hole| hole.0.start - start);
            let (word, kind) = first_word(&text[start..end - 1], fixed);
            Line { range: start..end - 1, holes: own, word, source, kind }
        });
        Template { lines: lines.collect(), holes, uses }
    }

    fn holes(&self, names: Names) -> Vec<(Range<usize>, Hole)> {
        let (bytes, mut holes, mut at) = (self.block.text.as_bytes(), Vec::new(), 0);
        let next_hole = |rest: &[u8]| match names {
            Names::Escaped => memchr::memchr(b'\\', rest),
            Names::Bare => rest.iter().position(|&byte| byte == b'\\' || is_name_part(byte)),
        };
        while let Some(plain) = next_hole(&bytes[at..]) {
            let start = at + plain;
            let (length, hole) = match &bytes[start..] {
                [b'\\', b'@', ..] => (2, Some(Hole::AllCalls)),
                [b'\\', b'+', ..] => (2, Some(Hole::OwnCalls)),
                [b'\\', b'(', b')', ..] => (3, Some(Hole::Nothing)),
                rest => self.reference(rest, names),
            };
            at = start + length;
            holes.extend(hole.map(|hole| (start..at, hole)));
        }
        holes
    }

    /// The length of the name that `text` starts with, and its hole if it is a parameter's.
    fn reference(&self, text: &[u8], names: Names) -> (usize, Option<Hole>) {
        let start = usize::from(text[0] == b'\\');
        let end = start + text[start..].iter().take_while(|&&byte| is_name_part(byte)).count();
        let is_named = |parameter: &Parameter| parameter.name.as_bytes() == &text[start..end];
        let index = self.parameters.iter().position(is_named);
        let is_joined = index.is_some() && names == Names::Bare && text.get(end) == Some(&b'&');
        (end + usize::from(is_joined), index.map(Hole::Argument))
    }
}

/// The first word and the kind of a line whose first hole, if it has one, is at `hole`.
fn first_word(line: &str, hole: Option<usize>) -> (Range<usize>, LineKind) {
    let mut cursor = Cursor::within(line, 0);
    let start = cursor.at;
    let kind = match hole {
        Some(hole) if hole <= start + 1 => LineKind::MaybeCondition,
        _ if cursor.at_end() => LineKind::Empty,
        _ if super::conditions::may_start_at(&cursor) => LineKind::MaybeCondition,
        _ => LineKind::Statement,
    };
    let word = cursor.word();
    let end = start + word.map_or(0, str::len);
    (if hole.is_none_or(|hole| hole > end) { start..end } else { 0..0 }, kind)
}

fn is_name_part(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.')
}
