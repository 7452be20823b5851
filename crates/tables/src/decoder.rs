//! The index from an instruction's first word to the few forms that it may be.
//!
//! The top bits pick a bucket. The bucket names a window of lower bits, which picks a list of
//! forms, the most specific first.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::Result;
use crate::layout::Words;
use crate::row::Form;
use crate::shape::Pool;

pub const BUCKET_SHIFT: u32 = 23;
const WIDEST_WINDOW: u32 = 11;

#[derive(Default)]
pub struct Decoder {
    /// For each bucket: the window's shift and width, and where its lists start in `lists`.
    pub buckets: Vec<(u32, u32, usize)>,
    pub lists: Vec<Vec<Form>>,
}

struct Candidate {
    form: Form,
    bits: Words,
    mask: Words,
}

impl Candidate {
    fn new(form: Form, pool: &Pool) -> Result<Self> {
        let pattern = &pool.patterns.values[pool.shapes.values[form.shape].pattern];
        let (mut bits, mut mask) = (pattern.base, pattern.fixed);
        (pattern.opcode.set(&mut bits, form.opcode))
            .map_err(|fault| format!("the opcode of {}: {fault}", pool.names.values[form.name]))?;
        pattern.opcode.fill(&mut mask, true);
        Ok(Self { form, bits: std::array::from_fn(|word| bits[word] & mask[word]), mask })
    }

    /// Whether a first word with `value` under `mask` can be this form.
    fn allows(&self, mask: u32, value: u32) -> bool {
        (self.bits[0] ^ value) & self.mask[0] & mask == 0
    }
}

pub fn build(forms: &[Form], pool: &Pool) -> Result<Decoder> {
    let candidates = forms.iter().map(|&form| Candidate::new(form, pool));
    let mut candidates = candidates.collect::<Result<Vec<_>>>()?;
    refuse_ambiguity(&candidates, pool)?;
    candidates.sort_by_key(|it| Reverse(it.mask.iter().map(|word| word.count_ones()).sum::<u32>()));

    let mut decoder = Decoder::default();
    for top in 0..=u32::MAX >> BUCKET_SHIFT {
        let in_bucket = |it: &&Candidate| it.allows(u32::MAX << BUCKET_SHIFT, top << BUCKET_SHIFT);
        let bucket: Vec<_> = candidates.iter().filter(in_bucket).collect();
        let (shift, width) = window(&bucket);
        let start = decoder.lists.len();
        decoder.buckets.push((shift, width, start));
        decoder.lists.resize(start + (1 << width), Vec::new());
        let window = ((1 << width) - 1) << shift;
        for candidate in bucket {
            // Every subset of the window's free bits, counting down to none.
            let free = window & !candidate.mask[0];
            let subsets =
                std::iter::successors(Some(free), |&bits| Some(bits.checked_sub(1)? & free));
            for bits in subsets {
                let key = (candidate.bits[0] & window | bits) >> shift;
                decoder.lists[start + key as usize].push(candidate.form);
            }
        }
    }
    Ok(decoder)
}

/// The shift and width of the bits that best tell a bucket's forms apart.
fn window(bucket: &[&Candidate]) -> (u32, u32) {
    let always_fixed = bucket.iter().fold((1 << BUCKET_SHIFT) - 1, |mask, it| mask & it.mask[0]);
    let differing = bucket.iter().fold(0, |bits, it| bits | it.bits[0] ^ bucket[0].bits[0]);
    let telling = always_fixed & differing;
    let Some(highest) = telling.checked_ilog2() else { return (0, 0) };
    let floor = (highest + 1).saturating_sub(WIDEST_WINDOW);
    let shift = (telling >> floor).trailing_zeros() + floor;
    (shift, highest + 1 - shift)
}

fn refuse_ambiguity(candidates: &[Candidate], pool: &Pool) -> Result<()> {
    let mut seen = FxHashMap::default();
    for Candidate { form, bits, mask } in candidates {
        let other = *seen.entry((bits, mask)).or_insert(form.name);
        if other != form.name {
            let [a, b] = [other, form.name].map(|name| &pool.names.values[name]);
            return Err(format!("{a} and {b} both decode from {bits:08x?}"));
        }
    }
    Ok(())
}
