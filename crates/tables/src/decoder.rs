//! The index from an instruction's first word to the few forms that it may be.
//!
//! The top bits pick a bucket. The bucket names a window of lower bits, which picks a list of
//! forms, the most specific first. Only identifying bits count, so a word whose unused bits differ
//! from LLVM's still leads to its form.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::Result;
use crate::layout::{ENCODED_WORDS, Words};
use crate::row::Form;
use crate::shape::Pool;

pub const BUCKET_SHIFT: u32 = 23;
const WIDEST_WINDOW: u32 = 11;

#[derive(Default)]
pub struct Decoder {
    /// For each bucket: the window's shift and width, and where its lists start in `lists`.
    pub buckets: Vec<(u32, u32, usize)>,
    pub lists: Vec<Vec<usize>>,
}

/// The bits that one form decodes from.
pub struct Candidate {
    name: usize,
    bits: Words,
    fixed: Words,
    /// The identifying bits of the first word.
    mask: u32,
}

impl Candidate {
    pub fn new(form: &Form, pool: &Pool) -> Result<Self> {
        let pattern = &pool.patterns.values[pool.shapes.values[form.shape].pattern];
        let (mut bits, mut fixed, mut mask) = (pattern.base, pattern.fixed, pattern.identifying);
        (pattern.opcode.set(&mut bits, form.opcode))
            .map_err(|fault| format!("the opcode of {}: {fault}", pool.names.values[form.name]))?;
        pattern.opcode.fill(&mut fixed, true);
        pattern.opcode.fill(&mut mask, true);
        let bits = std::array::from_fn(|word| bits[word] & fixed[word]);
        Ok(Self { name: form.name, bits, fixed, mask: mask[0] })
    }

    /// Every value of the `width` bits from `shift` that a first word of this form can have.
    fn keys(&self, shift: u32, width: u32) -> impl Iterator<Item = usize> {
        let window = ((1u32 << width) - 1) << shift;
        let (known, free) = (self.bits[0] & self.mask & window, window & !self.mask);
        // Every subset of the free bits, counting down to none.
        let subsets =
            std::iter::successors(Some(free), move |&bits| Some(bits.checked_sub(1)? & free));
        subsets.map(move |bits| ((known | bits) >> shift) as usize)
    }
}

/// The index of a profile's `forms`, which are places in `candidates`.
pub fn build(forms: &[usize], candidates: &[Candidate], pool: &Pool) -> Result<Decoder> {
    refuse_ambiguity(forms.iter().map(|&form| &candidates[form]), pool)?;
    let mut forms = forms.to_vec();
    forms.sort_by_cached_key(|&form| {
        Reverse(
            candidates[form].fixed[..ENCODED_WORDS]
                .iter()
                .map(|word| word.count_ones())
                .sum::<u32>(),
        )
    });
    let buckets = distribute(&forms, candidates, BUCKET_SHIFT, u32::BITS - BUCKET_SHIFT);

    let (mut decoder, mut known) = (Decoder::default(), FxHashMap::default());
    for bucket in &buckets {
        decoder.buckets.push(*known.entry(bucket).or_insert_with(|| {
            let (shift, width) = window(bucket.iter().map(|&form| &candidates[form]));
            let start = decoder.lists.len();
            decoder.lists.extend(distribute(bucket, candidates, shift, width));
            (shift, width, start)
        }));
    }
    Ok(decoder)
}

/// The forms that each value of some bits allows.
fn distribute(forms: &[usize], all: &[Candidate], shift: u32, width: u32) -> Vec<Vec<usize>> {
    let mut lists = vec![Vec::new(); 1 << width];
    for &form in forms {
        all[form].keys(shift, width).for_each(|key| lists[key].push(form));
    }
    lists
}

/// The shift and width of the bits that best tell a bucket's forms apart.
fn window<'a>(bucket: impl Iterator<Item = &'a Candidate> + Clone) -> (u32, u32) {
    let always_known = bucket.clone().fold((1 << BUCKET_SHIFT) - 1, |mask, it| mask & it.mask);
    let (any, all) = bucket.fold((0, !0), |(any, all), it| (any | it.bits[0], all & it.bits[0]));
    let telling = always_known & any & !all;
    let Some(highest) = telling.checked_ilog2() else { return (0, 0) };
    let floor = (highest + 1).saturating_sub(WIDEST_WINDOW);
    let shift = (telling >> floor).trailing_zeros() + floor;
    (shift, highest + 1 - shift)
}

fn refuse_ambiguity<'a>(forms: impl Iterator<Item = &'a Candidate>, pool: &Pool) -> Result<()> {
    let mut seen = FxHashMap::default();
    for Candidate { name, bits, fixed, .. } in forms {
        let other = *seen.entry((bits, fixed)).or_insert(*name);
        if other != *name {
            let [a, b] = [other, *name].map(|name| &pool.names.values[name]);
            return Err(format!("{a} and {b} both decode from {bits:08x?}"));
        }
    }
    Ok(())
}
