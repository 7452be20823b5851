//! Profiles, and the conditions that pick among them.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fmt;
use std::rc::Rc;

use crate::Result;
use crate::interner::Interner;
use crate::source::{Statement, Tables, number};

/// Features that follow from a target's settings, not from its processor alone.
const MODES: [&str; 3] = ["wave32", "wave64", "true16"];
const FIRST_WITH_WAVE32: u32 = 10;
const FIRST_WITH_TRUE16: u32 = 11;

/// A set of features, as a bit for each place in [`Profile::known`].
pub type FeatureSet = u64;

/// One instruction set: a generation with its features.
pub struct Profile<'a> {
    pub generation: u32,
    pub features: FeatureSet,
    /// Every feature of any processor, in order.
    pub known: Rc<[&'a str]>,
    /// The features that have been asked about, which is how a `Memo` knows what a result rests on.
    pub consulted: Cell<FeatureSet>,
}

pub struct Processor<'a> {
    pub name: &'a str,
    /// For each LLVM release, profile numbers indexed by `wave64 + 2 * true16`, where `true16` is
    /// 0 for off, 1 for on and 2 for the processor's default.
    pub profiles: Vec<[usize; 6]>,
}

/// A `processors` statement.
struct Group<'s, 'a> {
    statement: &'s Statement<'a>,
    names: &'s [&'a str],
    generation: u32,
    features: &'s [&'a str],
}

impl<'s, 'a> Group<'s, 'a> {
    fn parse(statement: &'s Statement<'a>) -> Result<Self> {
        let mut parts = statement.words.split(|&word| word == ":");
        let (Some(names), Some([generation, features @ ..])) = (parts.next(), parts.next()) else {
            return Err("expected `NAMES : GENERATION FEATURES`".into());
        };
        Ok(Self { statement, names, generation: number(generation)?, features })
    }

    /// The features in each mode, in the order of [`Processor::profiles`].
    fn modes(&self, releases: &[&str], known: &Rc<[&'a str]>) -> Result<[FeatureSet; 6]> {
        let mut profile = Profile::new(self.generation, 0, known);
        profile.features = profile.set_of(releases);
        let own = self.features.iter().filter_map(|word| profile.select(word).transpose());
        let own = profile.features | profile.set_of(&own.collect::<Result<Vec<_>>>()?);
        let true16 = profile.set_of(&["true16"]);
        let true16_if_on = if self.generation >= FIRST_WITH_TRUE16 { true16 } else { 0 };
        Ok(std::array::from_fn(|mode| {
            let is_wave64 = mode % 2 != 0 || self.generation < FIRST_WITH_WAVE32;
            let wave = profile.set_of(&[if is_wave64 { "wave64" } else { "wave32" }]);
            wave | [own & !true16, own | true16_if_on, own][mode / 2]
        }))
    }
}

pub fn all<'a>(tables: &Tables<'a>) -> Result<(Vec<Profile<'a>>, Vec<Processor<'a>>)> {
    let groups = tables.processors.iter().map(|it| it.locate(Group::parse(it)));
    let groups = groups.collect::<Result<Vec<_>>>()?;
    let releases: Vec<_> = tables.releases.iter().flat_map(|it| &it.words).copied().collect();
    let features = groups.iter().flat_map(|group| group.features);
    let bare = features.filter_map(|word| word.split('@').next());
    let known: BTreeSet<_> = bare.chain(MODES).chain(releases.iter().copied()).collect();
    if known.len() > FeatureSet::BITS as usize {
        return Err(format!("the tables can have at most {} features", FeatureSet::BITS));
    }
    let known: Rc<[&str]> = known.into_iter().collect();

    let (mut profiles, mut processors) = (Interner::default(), Vec::new());
    for group in groups {
        let mut by_release = Vec::new();
        for count in 0..=releases.len() {
            let modes = group.statement.locate(group.modes(&releases[..count], &known))?;
            by_release.push(modes.map(|features| profiles.intern((group.generation, features))));
        }
        let processor = |&name| Processor { name, profiles: by_release.clone() };
        processors.extend(group.names.iter().map(processor));
    }
    let profile = |(generation, features)| Profile::new(generation, features, &known);
    Ok((profiles.values.into_iter().map(profile).collect(), processors))
}

impl<'a> Profile<'a> {
    fn new(generation: u32, features: FeatureSet, known: &Rc<[&'a str]>) -> Self {
        Self { generation, features, known: known.clone(), consulted: Cell::new(0) }
    }

    /// The known features among `names`.
    fn set_of(&self, names: &[&str]) -> FeatureSet {
        let places = names.iter().filter_map(|name| self.known.binary_search(name).ok());
        places.fold(0, |set, place| set | 1 << place)
    }

    pub fn has(&self, feature: &str) -> bool {
        let bit = self.set_of(&[feature]);
        self.consulted.set(self.consulted.get() | bit);
        self.features & bit != 0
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
        if self.set_of(&[term]) != 0 {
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

impl fmt::Display for Profile<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let features = self.known.iter().filter(|name| self.features & self.set_of(&[name]) != 0);
        write!(f, "gfx{} {:?}", self.generation, features.collect::<Vec<_>>())
    }
}
