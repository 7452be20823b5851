//! The steps of recent expressions, by their text.
//!
//! A loop such as `.rept` gives the same text in every round, and only its symbols change. Running
//! the steps again takes a quarter of the time of reading the text.

use std::hash::{BuildHasher, Hasher};

use rustc_hash::FxBuildHasher;

use super::quick::MOST_WAITING;
use super::{Binary, SymbolId, Symbols};

const PLACES: usize = 256;
/// A source with fewer expressions would spend more on the table than it saves.
const LEAST_EXPRESSIONS: u32 = 1000;
/// A formula's place depends on this many bytes from its start, since its end is not known yet.
const HASHED_BYTES: usize = 32;

/// One step of a formula, in postfix order.
#[derive(Clone, Copy)]
pub enum Step {
    Number(i64),
    Symbol(SymbolId),
    Apply(Binary),
    /// [`Self::Number`] and [`Self::Apply`] in one, as most are.
    ApplyWith(Binary, i64),
}

#[derive(Clone, Default)]
pub struct Formula {
    /// The text from the expression's start to the end of its line. Empty if there are no steps.
    text: Vec<u8>,
    /// The bytes of the expression itself.
    length: usize,
    steps: Vec<Step>,
}

#[derive(Default)]
pub struct Formulas {
    seen: u32,
    /// A later formula takes the place of an earlier one.
    places: Vec<Formula>,
}

impl Formulas {
    /// The place for the expression that `text` starts with, once the source has had enough.
    #[inline(always)]
    pub fn place_for(&mut self, text: &[u8]) -> Option<&mut Formula> {
        if self.seen < LEAST_EXPRESSIONS {
            self.seen += 1;
            if self.seen == LEAST_EXPRESSIONS {
                self.places = vec![Formula::default(); PLACES];
            }
            return None;
        }
        let mut hasher = FxBuildHasher.build_hasher();
        hasher.write(&text[..text.len().min(HASHED_BYTES)]);
        self.places.get_mut(hasher.finish() as usize % PLACES)
    }
}

impl Formula {
    /// The value and the length of the expression that `text` starts with, if this is its formula
    /// and its symbols are still constants.
    #[inline(always)]
    pub fn value_of(&self, text: &[u8], symbols: &Symbols) -> Option<(i64, usize)> {
        (self.text == text && !text.is_empty()).then_some(())?;
        let (mut top, mut below, mut depth) = (0, [0; 2 * MOST_WAITING], 0usize);
        for step in &self.steps {
            let value = match *step {
                Step::Number(value) => value,
                Step::Symbol(id) => symbols[id].current_constant()?,
                Step::ApplyWith(operator, right) => {
                    top = operator.apply(top, right).ok()?;
                    continue;
                }
                Step::Apply(operator) => {
                    depth = depth.wrapping_sub(1);
                    top = operator.apply(below[depth % below.len()], top).ok()?;
                    continue;
                }
            };
            below[depth % below.len()] = std::mem::replace(&mut top, value);
            depth += 1;
        }
        Some((top, self.length))
    }

    /// Empties it, so that the steps of another expression can be added.
    pub fn clear(&mut self) {
        self.text.clear();
        self.steps.clear();
    }

    pub fn push(&mut self, step: Step) {
        match (self.steps.last_mut(), step) {
            (Some(last @ &mut Step::Number(right)), Step::Apply(operator)) => {
                *last = Step::ApplyWith(operator, right);
            }
            _ => self.steps.push(step),
        }
    }

    /// Says which expression the steps are for: the first `length` bytes of `text`.
    pub fn complete(&mut self, text: &[u8], length: usize) {
        self.text.extend_from_slice(text);
        self.length = length;
    }
}
