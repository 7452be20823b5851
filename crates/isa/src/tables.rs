//! Look-ups in the compiled tables.

use crate::Traits;
use crate::codecs::Codec;
use crate::hash::hash;
use crate::model::{Bits, Field, Form, Lists, Name, Pattern, Profile, Shape, Slot};
use crate::rules::Rule;

#[allow(dead_code, unused_imports, reason = "not every field and feature is named in code")]
mod compiled {
    use crate::flags::{Accept, Features, Options};
    use crate::model::*;
    use crate::{Traits, codecs, codecs::Codec, rules, rules::Rule};

    include!(concat!(env!("OUT_DIR"), "/tables.rs"));
}
use compiled::*;

static INDEX: &[[u8; 2]] = include_bytes!(concat!(env!("OUT_DIR"), "/index.bin")).as_chunks().0;

#[inline]
fn number(place: usize) -> u16 {
    u16::from_le_bytes(INDEX[place])
}

#[inline]
fn between<T>(items: &'static [T], [start, end]: [u16; 2]) -> &'static [T] {
    &items[start.into()..end.into()]
}

/// A processor's profile, by name.
pub(crate) fn profile(
    processor: &str,
    wave64: bool,
    true16: Option<bool>,
) -> Option<&'static Profile> {
    let (_, true16_by_default, profiles) = PROCESSORS.iter().find(|row| row.0 == processor)?;
    let mode = usize::from(wave64) + 2 * usize::from(true16.unwrap_or(*true16_by_default));
    Some(&PROFILES[usize::from(profiles[mode])])
}

pub(crate) fn codec(number: u8) -> &'static Codec {
    CODECS[usize::from(number)]
}

impl Name {
    #[inline]
    pub fn find(text: &[u8]) -> Option<Self> {
        let mut place = hash(text) as usize;
        loop {
            let name = Self(number(HASH_TABLE + place % HASH_SIZE));
            if name.0 == u16::MAX {
                return None;
            }
            if &NAME_TEXT.as_bytes()[name.range()] == text {
                return Some(name);
            }
            place += 1;
        }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (0..NAME_BOUNDS.len() as u16 - 1).map(Self)
    }

    #[inline]
    pub fn text(self) -> &'static str {
        &NAME_TEXT[self.range()]
    }

    /// The keyword that this is a spelling of, or itself.
    pub fn keyword(self) -> Self {
        Self(number(KEYWORDS + usize::from(self.0)))
    }

    #[inline]
    fn range(self) -> std::ops::Range<usize> {
        NAME_BOUNDS[usize::from(self.0)] as usize..NAME_BOUNDS[usize::from(self.0) + 1] as usize
    }
}

impl Field {
    pub fn name(self) -> &'static str {
        FIELD_NAMES[usize::from(self.0)]
    }
}

impl Form {
    #[inline]
    fn column(self, column: usize) -> u16 {
        number(FORMS + 4 * usize::from(self.0) + column)
    }

    pub fn name(self) -> Name {
        Name(self.column(0))
    }

    pub fn opcode(self) -> u32 {
        self.column(1).into()
    }

    #[inline]
    pub fn shape(self) -> &'static Shape {
        &SHAPES[usize::from(self.column(2))]
    }

    #[inline]
    pub fn traits(self) -> Traits {
        TRAITS[usize::from(self.column(3))]
    }
}

impl Shape {
    #[inline]
    pub fn pattern(&self) -> &'static Pattern {
        &PATTERNS[usize::from(self.pattern)]
    }

    #[inline]
    pub fn slots(&self) -> &'static [Slot] {
        between(&SLOTS, self.slots)
    }

    pub fn rules(&self) -> impl Iterator<Item = Rule> + use<> {
        let (count, rules) = &RULE_LISTS[usize::from(self.rules)];
        rules[..usize::from(*count)].iter().map(|&rule| RULES[usize::from(rule)])
    }
}

impl Pattern {
    /// Every field of the layout.
    pub fn fields(&self) -> &'static [(Field, Bits)] {
        between(&FIELDS, self.fields)
    }
}

impl Lists {
    #[inline]
    fn get(&self, list: usize) -> impl ExactSizeIterator<Item = Form> + Clone + use<> {
        let [start, end] =
            [list, list + 1].map(|at| self.items + usize::from(number(self.bounds + at)));
        INDEX[start..end].iter().map(|&bytes| Form(u16::from_le_bytes(bytes)))
    }
}

impl Profile {
    /// The forms that a mnemonic stands for, in the order in which they are tried.
    #[inline]
    pub fn forms_named(&self, name: Name) -> impl ExactSizeIterator<Item = Form> + Clone + use<> {
        self.by_name.get(name.0.into())
    }

    /// The forms that may start with a word, the most specific first.
    #[inline]
    pub fn forms_starting(&self, word: u32) -> impl Iterator<Item = Form> + use<> {
        let bucket = self.buckets + 2 * (word >> BUCKET_SHIFT) as usize;
        let [shift, width] = number(bucket).to_le_bytes();
        let window = word >> shift & ((1 << width) - 1);
        self.by_bits.get(usize::from(number(bucket + 1)) + window as usize)
    }
}
