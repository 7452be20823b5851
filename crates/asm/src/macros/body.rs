//! A body, split once into plain text and the holes that arguments fill.

use std::cell::{Cell, OnceCell};
use std::fmt::Write;
use std::ops::Range;
use std::rc::Rc;

use crate::input::Block;
use crate::origin::Site;

/// What an expansion and each of its lines count for, in bytes, on top of their text.
/// With these, the limit on expansion bounds the time too.
const EXPANSION_COST: u64 = 64;
const LINE_COST: u64 = 16;

#[derive(Debug, Default)]
pub struct Parameter {
    pub name: String,
    pub default: String,
    pub required: bool,
    /// Whether it takes the rest of the line.
    pub takes_rest: bool,
}

impl Parameter {
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

/// How a body refers to a parameter.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Names {
    /// As `\name`.
    Escaped,
    /// As `name` too, and a `&` after either joins it to what follows.
    Bare,
}

/// The numbers that `\@` and `\+` stand for.
#[derive(Debug, Clone, Copy)]
pub struct Counts {
    /// `None` leaves `\@` as it is.
    pub all: Option<u64>,
    pub own: u64,
}

#[derive(Debug, Clone, Copy)]
enum Hole {
    Argument(usize),
    AllCalls,
    OwnCalls,
    /// `\()`, which only ends a name.
    Nothing,
}

/// The holes of a body, each with the bytes that it replaces.
#[derive(Debug)]
pub struct Template(Vec<(Range<usize>, Hole)>);

#[derive(Debug)]
pub struct Body {
    pub text: Rc<String>,
    /// The first line.
    pub start: Site,
    pub parameters: Vec<Parameter>,
    cost: u64,
    calls: Cell<u64>,
    templates: [OnceCell<Template>; 2],
}

impl Body {
    pub fn new(block: Block, parameters: Vec<Parameter>) -> Self {
        let lines = memchr::memchr_iter(b'\n', block.text.as_bytes()).count() as u64;
        let defaults: usize = parameters.iter().map(|parameter| parameter.default.len() + 4).sum();
        let cost = EXPANSION_COST + LINE_COST * lines + (block.text.len() + defaults) as u64;
        let (text, start) = (Rc::new(block.text), block.start);
        Self { text, start, parameters, cost, calls: Cell::new(0), templates: Default::default() }
    }

    /// What one expansion counts for against the limit, without its arguments.
    pub fn cost(&self) -> u64 {
        self.cost
    }

    /// Gives the number of earlier calls.
    pub fn count_call(&self) -> u64 {
        self.calls.replace(self.calls.get() + 1)
    }

    pub fn template(&self, names: Names) -> &Template {
        self.templates[names as usize].get_or_init(|| self.split(names))
    }

    /// A parameter that `.altmacro` replaced without a backslash on a line of the file.
    pub fn bare_parameter_on(&self, line: u32) -> Option<&str> {
        let Template(holes) = self.templates[Names::Bare as usize].get()?;
        let text =
            self.text.split_inclusive('\n').nth(line.checked_sub(self.start.line)? as usize)?;
        let start = text.as_ptr().addr() - self.text.as_ptr().addr();
        holes.iter().find_map(|(range, hole)| match *hole {
            Hole::Argument(index)
                if (start..start + text.len()).contains(&range.start)
                    && !self.text[range.clone()].starts_with('\\') =>
            {
                Some(&*self.parameters[index].name)
            }
            _ => None,
        })
    }

    fn split(&self, names: Names) -> Template {
        let (bytes, mut holes, mut at) = (self.text.as_bytes(), Vec::new(), 0);
        let starts_hole =
            |&byte: &u8| byte == b'\\' || (names == Names::Bare && is_name_part(byte));
        while let Some(plain) = bytes[at..].iter().position(starts_hole) {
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
        Template(holes)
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

impl Template {
    pub fn is_verbatim(&self) -> bool {
        self.0.is_empty()
    }

    /// The bytes that arguments add to an expansion.
    pub fn argument_bytes<'a>(&self, argument: impl Fn(usize) -> &'a str) -> u64 {
        let length =
            |hole| if let Hole::Argument(index) = hole { argument(index).len() } else { 0 };
        self.0.iter().map(|&(_, hole)| length(hole) as u64).sum()
    }

    /// Replaces the contents of `out` with the body's `text`, its holes filled.
    pub fn write<'a>(
        &self,
        text: &str,
        argument: impl Fn(usize) -> &'a str,
        counts: Counts,
        out: &mut String,
    ) {
        out.clear();
        let mut copied = 0;
        for (range, hole) in &self.0 {
            out.push_str(&text[copied..range.start]);
            copied = range.end;
            match (*hole, counts) {
                (Hole::Argument(index), _) => out.push_str(argument(index)),
                (Hole::AllCalls, Counts { all: None, .. }) => out.push_str("\\@"),
                (Hole::AllCalls, Counts { all: Some(count), .. })
                | (Hole::OwnCalls, Counts { own: count, .. }) => _ = write!(out, "{count}"),
                (Hole::Nothing, _) => {}
            }
        }
        out.push_str(&text[copied..]);
    }
}

fn is_name_part(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.')
}
