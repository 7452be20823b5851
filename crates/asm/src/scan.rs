//! Searches that look at 16 bytes at once.
//!
//! Lines and names are short, so a call into a general search would cost more than the search. A
//! loop over single bytes would end with a mispredicted branch for nearly every name.

use gfxas_isa::PaddedText;
use wide::u8x16;

use crate::cursor::continues_name;

const WIDTH: usize = 16;

/// A bit for each of the bytes that is one of `marks`.
#[inline(always)]
fn marked<const N: usize>(bytes: &[u8; WIDTH], marks: [u8; N]) -> u32 {
    let bytes = u8x16::from_array(*bytes);
    let found =
        marks.iter().fold(u8x16::ZERO, |all, &mark| all | bytes.simd_eq(u8x16::splat(mark)));
    found.to_bitmask()
}

/// A bit for each of the bytes for which [`continues_name`] holds.
#[inline(always)]
fn name_parts(bytes: &[u8; WIDTH]) -> u32 {
    let bytes = u8x16::from_array(*bytes);
    let is = |byte| bytes.simd_eq(u8x16::splat(byte));
    let between = |first: u8, last: u8| {
        let offset = bytes - u8x16::splat(first);
        offset.min(u8x16::splat(last - first)).simd_eq(offset)
    };
    let runs = between(b'0', b'9') | between(b'?', b'Z') | between(b'a', b'z');
    (runs | is(b'_') | is(b'.') | is(b'$')).to_bitmask()
}

/// The offset of the first of `marks` in a text, or else the text's length.
#[inline(always)]
pub fn first_of<const N: usize>(marks: [u8; N], text: &[u8]) -> usize {
    let mut at = 0;
    while let Some(step) = text[at..].first_chunk::<{ 4 * WIDTH }>() {
        let chunks = step.as_chunks().0.iter().rev();
        let found = chunks.fold(0, |later, chunk| later << WIDTH | u64::from(marked(chunk, marks)));
        if found != 0 {
            return at + found.trailing_zeros() as usize;
        }
        at += step.len();
    }
    at + text[at..].iter().take_while(|byte| !marks.contains(byte)).count()
}

/// The offset of the first byte from `at` on that cannot be part of a name.
#[inline(always)]
pub fn name_end(text: &[u8], mut at: usize) -> usize {
    loop {
        // Near the end of the text, the 16 bytes start before `at`.
        let start = at.min(text.len().wrapping_sub(WIDTH));
        let Some(bytes) = text.get(start..).and_then(<[u8]>::first_chunk) else {
            return at + text[at..].iter().take_while(|&&byte| continues_name(byte)).count();
        };
        let run = (name_parts(bytes) >> (at - start)).trailing_ones() as usize;
        at += run;
        if run < WIDTH {
            return at;
        }
    }
}

/// A statement that reads as zeros past its end.
pub trait Text {
    fn byte(&self, at: usize) -> u8;

    /// The bytes from an offset on that can be part of a name.
    fn name_at(&self, at: usize) -> &[u8];

    /// The bytes from an offset to the end.
    fn rest(&self, at: usize) -> &[u8];
}

impl Text for str {
    #[inline(always)]
    fn byte(&self, at: usize) -> u8 {
        self.as_bytes().get(at).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn name_at(&self, at: usize) -> &[u8] {
        &self.as_bytes()[at..name_end(self.as_bytes(), at)]
    }

    #[inline(always)]
    fn rest(&self, at: usize) -> &[u8] {
        self.as_bytes().get(at..).unwrap_or_default()
    }
}

impl Text for PaddedText {
    #[inline(always)]
    fn byte(&self, at: usize) -> u8 {
        self.byte(at)
    }

    #[inline(always)]
    fn name_at(&self, at: usize) -> &[u8] {
        let rest = self.from(at);
        match rest.first_chunk().map(|bytes| name_parts(bytes).trailing_ones() as usize) {
            Some(length @ ..WIDTH) => &rest[..length],
            _ => &rest[..name_end(rest, WIDTH)],
        }
    }

    #[inline(always)]
    fn rest(&self, at: usize) -> &[u8] {
        self.statement().get(at..).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn searches_agree_with_a_loop_over_bytes() {
        for (other, length) in (0..=u8::MAX).flat_map(|it| [1, 15, 16, 17, 70].map(|n| (it, n))) {
            for at in 0..length {
                let mut text = vec![b'a'; length];
                text[at] = other;
                let name = if continues_name(other) { length } else { at };
                assert_eq!(name_end(&text, at.saturating_sub(20)), name, "{other} at {at}");
                assert_eq!(name_end(&text, length), length);
                let mark = if b";\n".contains(&other) { at } else { length };
                assert_eq!(first_of(*b";\n", &text), mark, "{other} at {at}");
            }
        }
    }
}
