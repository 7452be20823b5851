//! Look-ups in the compiled tables.

use std::ops::Range;

use gfxas_target::{LlvmVersion, Target, WaveSize};

use crate::Traits;
use crate::codecs::Codec;
use crate::hash::hash;
use crate::model::{
    Bits, ENCODED_WORDS, Encoding, Field, Form, Lists, Mask, Name, Pattern, Profile, Run, Slot,
    Variant,
};
use crate::rules::Rule;

#[allow(dead_code, unused_imports, reason = "not every field and feature is named in code")]
#[allow(clippy::identity_op, reason = "generated")]
mod compiled {
    use crate::flags::{Accept, Features, Options};
    use crate::model::*;
    use crate::{Role, Traits, codecs, codecs::Codec, rules, rules::Rule};

    include!(concat!(env!("OUT_DIR"), "/tables.rs"));
}
use compiled::*;

/// The bytes at an offset of a record. Taken as one array, they are read with one load.
#[inline(always)]
fn field<const N: usize>(record: &[u8], at: usize) -> [u8; N] {
    *record[at..].first_chunk().expect("every field is within its record")
}

/// The 16-bit number at a byte offset of a record.
#[inline(always)]
fn number(record: &[u8], at: usize) -> usize {
    u16::from_le_bytes(field(record, at)).into()
}

impl Run {
    #[inline(always)]
    fn at(record: &[u8], at: usize) -> Self {
        Self(u32::from_le_bytes(field(record, at)))
    }

    #[inline(always)]
    fn range(self) -> Range<usize> {
        let start = (self.0 >> LENGTH_BITS) as usize;
        start..start + (self.0 & ((1 << LENGTH_BITS) - 1)) as usize
    }

    #[inline(always)]
    fn numbers(self) -> impl ExactSizeIterator<Item = usize> + Clone {
        INDEX[self.range()].iter().map(|bytes| number(bytes, 0))
    }
}

pub(crate) fn profile(target: &Target, wave: WaveSize) -> Option<&'static Profile> {
    let (_, by_release) = PROCESSORS.iter().find(|row| row.0 == target.processor.name)?;
    let release = LlvmVersion::ALL.iter().position(|&release| release == target.llvm)?;
    let true16 = target.true16.map_or(2, usize::from);
    let mode = usize::from(wave == WaveSize::Wave64) + 2 * true16;
    Some(&PROFILES[usize::from(by_release.get(release)?[mode])])
}

#[inline]
pub(crate) fn codec(number: u8) -> &'static Codec {
    CODECS[usize::from(number)]
}

impl Name {
    #[inline]
    pub fn find(text: &[u8]) -> Option<Self> {
        let mut place = hash(text) as usize;
        loop {
            let name = number(&NAMES_BY_HASH[place % NAMES_BY_HASH.len()], 0);
            // A free place holds a number past the last name.
            if &NAME_TEXT.as_bytes()[Run::at(NAMES.get(name)?, 0).range()] == text {
                return Some(Self(name as u16));
            }
            place += 1;
        }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (0..NAMES.len() as u16).map(Self)
    }

    #[inline]
    pub fn text(self) -> &'static str {
        &NAME_TEXT[Run::at(&NAMES[usize::from(self.0)], 0).range()]
    }

    /// The keyword that this is a spelling of, or itself.
    #[inline]
    pub fn keyword(self) -> Self {
        Self(u16::from_le_bytes(KEYWORDS[usize::from(self.0)]))
    }
}

impl Field {
    /// The name in the encoding's layout, such as `vmcnt`.
    pub fn name(self) -> &'static str {
        FIELD_NAMES[usize::from(self.0)]
    }
}

impl Form {
    /// One of the numbers that are packed into its record.
    #[inline(always)]
    fn part(self, index: usize) -> usize {
        let [a, b, c, d, e, f] = FORMS[usize::from(self.0)];
        let shift: u32 = FORM_BITS[..index].iter().sum();
        let record = u64::from_le_bytes([a, b, c, d, e, f, 0, 0]);
        (record >> shift & ((1 << FORM_BITS[index]) - 1)) as usize
    }

    #[inline]
    pub fn name(self) -> Name {
        Name(self.part(0) as u16)
    }

    #[inline]
    pub fn opcode(self) -> u32 {
        self.part(1) as u32
    }

    #[inline]
    pub fn shape(self) -> Shape {
        Shape(&SHAPES[self.part(2)])
    }

    #[inline(always)]
    pub fn traits(self) -> Traits {
        TRAITS[self.part(3)]
    }
}

/// All that the forms of one signature and encoding share.
#[derive(Clone, Copy)]
pub(crate) struct Shape(&'static [u8; 13]);

impl Shape {
    #[inline]
    pub fn slots(self) -> Slots {
        Slots(INDEX[Run::at(self.0, 0).range()].iter())
    }

    #[inline]
    pub fn rules(self) -> impl Iterator<Item = Rule> {
        Run::at(self.0, 4).numbers().map(|rule| RULES[rule])
    }

    #[inline]
    pub fn pattern(self) -> &'static Pattern {
        &PATTERNS[number(self.0, 8)]
    }

    /// What is printed after the mnemonic, such as `_e32`.
    #[inline]
    pub fn suffix(self) -> Name {
        Name(number(self.0, 10) as u16)
    }

    #[inline]
    pub fn is(self, variant: Variant) -> bool {
        self.0[12] == variant as u8
    }
}

/// The slots of a shape, in order.
#[derive(Clone)]
pub(crate) struct Slots(std::slice::Iter<'static, [u8; 2]>);

impl Iterator for Slots {
    type Item = &'static Slot;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.0.next().map(|bytes| &SLOTS[number(bytes, 0)])
    }

    #[inline(always)]
    fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
        self.0.nth(skipped).map(|bytes| &SLOTS[number(bytes, 0)])
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl ExactSizeIterator for Slots {}

impl Mask {
    #[inline]
    pub fn words(self) -> &'static [u32; ENCODED_WORDS] {
        &MASKS[usize::from(self.0)]
    }
}

impl Pattern {
    /// Every field of the layout.
    #[inline]
    pub fn fields(&self) -> &'static [(Field, Bits)] {
        &FIELDS[self.fields[0].into()..self.fields[1].into()]
    }
}

impl Lists {
    #[inline(always)]
    fn get(&self, list: usize) -> impl ExactSizeIterator<Item = Form> + Clone + use<> {
        let block = number(&INDEX[self.0 + list / BLOCK], 0);
        let entry = &BLOCKS[block * BLOCK + list % BLOCK];
        let forms = match number(entry, 0).checked_sub(FORMS.len()) {
            Some(list) => &INDEX[Run::at(&LISTS[list], 0).range()],
            None => std::slice::from_ref(entry),
        };
        forms.iter().map(|&form| Form(u16::from_le_bytes(form)))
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
        self.by_bits.get(self.list_for(word))
    }

    /// The number of the list that [`Self::forms_starting`] gives.
    #[inline(always)]
    pub fn list_for(&self, word: u32) -> usize {
        let bucket = self.buckets + 2 * (word >> BUCKET_SHIFT) as usize;
        let [shift, width] = INDEX[bucket];
        number(&INDEX[bucket + 1], 0) + (word >> shift & ((1 << width) - 1)) as usize
    }

    /// The encoding of the instructions that start with a word.
    pub fn encoding_of(&self, word: u32) -> Option<&'static Encoding> {
        let mut encodings = self.encodings.numbers().map(|number| &ENCODINGS[number]);
        encodings.find(|encoding| word & encoding.mask == encoding.bits)
    }
}
