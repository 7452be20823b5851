//! A set of 32-bit registers.

use std::ops::Range;

use gfxas_isa::{File, Register};

use crate::SGPRS;

/// The bits that stand for each register file. Read-only registers such as `vccz` have none.
const FILES: [(File, Range<usize>); 8] = [
    (File::Vgpr, 0..1024),
    (File::Agpr, 1024..1280),
    (File::Sgpr, 1280..1280 + SGPRS),
    (File::Vcc, 1386..1388),
    (File::Exec, 1388..1390),
    (File::M0, 1390..1391),
    (File::Scc, 1391..1392),
    (File::Ttmp, 1392..1408),
];
const WORDS: usize = 22;

/// A set of the registers that code can write.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct RegisterSet([u64; WORDS]);

#[inline]
fn bits_of(register: Register) -> Range<usize> {
    let Some((_, file)) = FILES.iter().find(|(file, _)| *file == register.file) else {
        return 0..0;
    };
    file.start + usize::from(register.index)..file.end.min(file.start + usize::from(register.end()))
}

/// Each word that a range of bits touches, with the mask of those bits.
#[inline]
fn masks(bits: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    let words = if bits.is_empty() { 0..0 } else { bits.start / 64..bits.end.div_ceil(64) };
    words.map(move |word| {
        let (first, end) = (bits.start.saturating_sub(64 * word), (bits.end - 64 * word).min(64));
        (word, u64::MAX >> (64 - end) & u64::MAX << first)
    })
}

impl RegisterSet {
    /// Every register.
    pub const ALL: Self = Self([u64::MAX; WORDS]);

    /// Adds a register or a tuple.
    #[inline]
    pub fn insert(&mut self, register: Register) {
        masks(bits_of(register)).for_each(|(word, mask)| self.0[word] |= mask);
    }

    /// Takes out a register or a tuple.
    #[inline]
    pub fn remove(&mut self, register: Register) {
        masks(bits_of(register)).for_each(|(word, mask)| self.0[word] &= !mask);
    }

    /// Whether the set holds every register of a tuple.
    #[inline]
    pub fn contains(&self, register: Register) -> bool {
        masks(bits_of(register)).all(|(word, mask)| self.0[word] & mask == mask)
    }

    /// Whether the set holds any register of a tuple.
    #[inline]
    pub fn overlaps(&self, register: Register) -> bool {
        masks(bits_of(register)).any(|(word, mask)| self.0[word] & mask != 0)
    }

    /// Adds the registers of another set, and tells whether any was new.
    pub fn merge(&mut self, other: &Self) -> bool {
        let before = *self;
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own |= other);
        *self != before
    }

    /// The number of registers of one file in the set.
    pub fn count(&self, file: File) -> u16 {
        let bits = FILES.iter().filter(|row| row.0 == file).flat_map(|row| masks(row.1.clone()));
        bits.map(|(word, mask)| (self.0[word] & mask).count_ones() as u16).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tuple_may_span_two_words() {
        let mut set = RegisterSet::default();
        set.insert(Register::new(File::Vgpr, 60, 8));
        set.remove(Register::new(File::Vgpr, 63, 1));
        assert_eq!((set.count(File::Vgpr), set.count(File::Agpr)), (7, 0));
        assert!(set.contains(Register::new(File::Vgpr, 64, 4)));
        assert!(!set.contains(Register::new(File::Vgpr, 62, 2)));
        assert!(set.overlaps(Register::new(File::Vgpr, 62, 2)));
        assert!(!set.overlaps(Register::new(File::Vgpr, 68, 32)));
    }
}
