//! Profiles, and the conditions that pick among them.

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::Result;
use crate::interner::Interner;
use crate::source::{Tables, number};

/// Features that follow from a target's settings, not from its processor alone.
const MODES: [&str; 3] = ["wave32", "wave64", "true16"];
const FIRST_WITH_WAVE32: u32 = 10;
const FIRST_WITH_TRUE16: u32 = 11;

/// One instruction set: a generation with its features.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Profile<'a> {
    pub generation: u32,
    pub features: BTreeSet<&'a str>,
    /// Every feature of any processor, to catch a misspelt one.
    pub known: Rc<BTreeSet<&'a str>>,
}

pub struct Processor<'a> {
    pub name: &'a str,
    pub true16_by_default: bool,
    /// Profile numbers, indexed by `wave64 + 2 * true16`.
    pub profiles: [usize; 4],
}

pub fn all<'a>(tables: &Tables<'a>) -> Result<(Vec<Profile<'a>>, Vec<Processor<'a>>)> {
    let mut groups = Vec::new();
    for statement in &tables.processors {
        let mut parts = statement.words.split(|&word| word == ":");
        let (Some(names), Some([generation, features @ ..])) = (parts.next(), parts.next()) else {
            return statement.locate(Err("expected `NAMES : GENERATION FEATURES`".into()));
        };
        groups.push((names, statement.locate(number(generation))?, features));
    }
    let features = groups.iter().flat_map(|&(_, _, features)| features);
    let known = Rc::new(features.copied().chain(MODES).collect::<BTreeSet<_>>());

    let (mut profiles, mut processors) = (Interner::default(), Vec::new());
    for (names, generation, features) in groups {
        let by_mode = std::array::from_fn(|mode| {
            let wave64 = mode & 1 != 0 || generation < FIRST_WITH_WAVE32;
            let true16 = mode & 2 != 0 && generation >= FIRST_WITH_TRUE16;
            let modes = [if wave64 { "wave64" } else { "wave32" }].into_iter();
            let own = features.iter().copied().filter(|feature| !MODES.contains(feature));
            let features = own.chain(modes).chain(true16.then_some("true16")).collect();
            profiles.intern(Profile { generation, features, known: known.clone() })
        });
        let true16_by_default = features.contains(&"true16");
        let processor = |&name| Processor { name, true16_by_default, profiles: by_mode };
        processors.extend(names.iter().map(processor));
    }
    Ok((profiles.values, processors))
}

impl Profile<'_> {
    pub fn has(&self, feature: &str) -> bool {
        self.features.contains(feature)
    }

    /// A word without its condition, or `None` where the condition does not hold.
    pub fn select<'w>(&self, word: &'w str) -> Result<Option<&'w str>> {
        let Some((bare, condition)) = word.split_once('@') else { return Ok(Some(word)) };
        // A parameter may bring a condition of its own, so `@` can repeat.
        for condition in condition.split('@') {
            if !self.holds(condition)? {
                return Ok(None);
            }
        }
        Ok(Some(bare))
    }

    fn holds(&self, condition: &str) -> Result<bool> {
        let mut any = false;
        for alternative in condition.split('|') {
            let mut terms = alternative.split('&');
            any |= terms.try_fold(true, |all, term| self.term_holds(term).map(|it| all & it))?;
        }
        Ok(any)
    }

    fn term_holds(&self, term: &str) -> Result<bool> {
        if let Some(negated) = term.strip_prefix('!') {
            return self.term_holds(negated).map(|holds| !holds);
        }
        if self.known.contains(term) {
            return Ok(self.has(term));
        }
        let (first, last) = term.split_once("..").unwrap_or((term, term));
        let bound = |text: &str, open| match text {
            "" => Ok(open),
            _ => text.parse().map_err(|_| format!("`{term}` is no feature or generation")),
        };
        Ok((bound(first, 0)?..=bound(last, u32::MAX)?).contains(&self.generation))
    }
}
