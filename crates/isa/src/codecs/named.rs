//! What the symbolic operands share: names for numbers, and numbers with a range.

use std::ops::{Range, RangeInclusive};

use crate::flags::Features;
use crate::parse::{Attempt, Parser};
use crate::{Error, Isa};

/// A name for a number, on the processors that have it.
pub(super) struct Named {
    pub name: &'static str,
    pub value: u32,
    generations: (u8, u8),
    needs: Features,
    lacks: Features,
}

impl Named {
    pub const fn new(name: &'static str, value: u32, generations: RangeInclusive<u8>) -> Self {
        let generations = (*generations.start(), *generations.end());
        Self { name, value, generations, needs: Features::empty(), lacks: Features::empty() }
    }

    pub const fn with(self, needs: Features) -> Self {
        Self { needs, ..self }
    }

    pub const fn without(self, lacks: Features) -> Self {
        Self { lacks, ..self }
    }

    pub fn exists_on(&self, isa: &Isa) -> bool {
        (self.generations.0..=self.generations.1).contains(&isa.generation())
            && (self.needs == Features::empty() || isa.has(self.needs))
            && !isa.has(self.lacks)
    }
}

/// The first name that a processor has for a value.
pub(super) fn name_of(table: &[Named], value: u32, isa: &Isa) -> Option<&'static str> {
    table.iter().find(|it| it.value == value && it.exists_on(isa)).map(|it| it.name)
}

/// Consumes a name of the table, if one is next. It is a fault if this processor lacks it.
pub(super) fn known_name(parser: &mut Parser, table: &[Named]) -> Attempt<Option<u32>> {
    let word = parser.cursor.peek_word();
    let mut same_name = table.iter().filter(|it| it.name == word).peekable();
    if same_name.peek().is_none() {
        return Ok(None);
    }
    let Some(found) = same_name.find(|it| it.exists_on(parser.isa)) else {
        return parser.fail(|parser| {
            let message = format!("{} has no `{word}`", parser.isa.processor);
            suggest(Error::new(parser.cursor.token(), message), word, names(table, parser.isa))
        });
    };
    parser.cursor.word();
    Ok(Some(found.value))
}

/// Consumes a number where a name of the table could stand too.
pub(super) fn number_for_name(
    parser: &mut Parser,
    table: &[Named],
    what: &str,
    most: u32,
) -> Attempt<u32> {
    if !parser.at_undefined_name() {
        return ranged(parser, what, 0..=most);
    }
    let isa = parser.isa;
    unknown(parser, what, names(table, isa))
}

fn names(table: &[Named], isa: &Isa) -> impl Iterator<Item = &'static str> + Clone {
    table.iter().filter(|it| it.exists_on(isa)).map(|it| it.name)
}

/// Consumes one of some words, and gives its place among them.
pub(super) fn one_of(parser: &mut Parser, what: &str, words: &[&'static str]) -> Attempt<u32> {
    let word = parser.cursor.peek_word();
    let Some(place) = words.iter().position(|&known| is_same(known, word) && !word.is_empty())
    else {
        return unknown(parser, what, words.iter().copied());
    };
    parser.cursor.advance(word.len());
    Ok(place as u32)
}

/// Names of one family differ at their ends, so the last bytes are compared first.
#[inline]
pub(super) fn is_same(known: &str, word: &str) -> bool {
    known.as_bytes().last() == word.as_bytes().last() && known == word
}

/// Fails because the next word is none of the `known` ones.
pub(super) fn unknown<T, S: AsRef<str>>(
    parser: &mut Parser,
    what: &str,
    known: impl Iterator<Item = S>,
) -> Attempt<T> {
    parser.fail(|parser| {
        let word = parser.cursor.peek_word();
        let message = match word {
            "" => format!("expected {what}"),
            _ => format!("expected {what}, not `{word}`"),
        };
        suggest(Error::new(parser.cursor.token(), message), word, known)
    })
}

/// Adds the nearest known name or, if none is near, all of them.
fn suggest<S: AsRef<str>>(error: Error, word: &str, known: impl Iterator<Item = S>) -> Error {
    let known: Vec<S> = known.collect();
    let known: Vec<&str> = known.iter().map(S::as_ref).filter(|name| !name.is_empty()).collect();
    match gfxas_diag::nearest(word, known.iter().copied()) {
        Some(near) => error.with_help(format!("did you mean `{near}`?")),
        None if known.is_empty() => error,
        None => error.with_help(format!("the choices are {}", known.join(", "))),
    }
}

/// Consumes an expression whose value must be within a range.
pub(super) fn ranged(parser: &mut Parser, what: &str, range: RangeInclusive<u32>) -> Attempt<u32> {
    let start = parser.cursor.position;
    let value = parser.integer()?;
    let (least, most) = range.into_inner();
    within(parser, start, what, value, least.into()..=most.into())
}

/// The low bits of a value that was written from `start`, if it is within a range.
#[inline]
pub(super) fn within(
    parser: &mut Parser,
    start: usize,
    what: &str,
    value: i64,
    range: RangeInclusive<i64>,
) -> Attempt<u32> {
    if range.contains(&value) {
        return Ok(value as u32);
    }
    let (least, most) = range.into_inner();
    parser.fail(|parser| {
        let message = format!("{what} must be from {least} to {most}, not {value}");
        Error::new(parser.cursor.since(start), message)
    })
}

/// Notes that a value is outside the range that its field can hold.
#[cold]
pub(super) fn lose_excess(
    parser: &mut Parser,
    written: Range<usize>,
    value: i64,
    range: RangeInclusive<i64>,
) {
    let (least, most) = range.into_inner();
    let kept = value & most;
    parser.lose(
        written,
        format!("{value} does not fit, and would become {kept}: it must be from {least} to {most}"),
    );
}
