//! The registers that operations in flight have yet to write or read.

use gfxas_analysis::{Halves, OpId};
use gfxas_isa::Register;

use super::Queue;

/// A register that an operation in flight lays claim to. `tag` is for the user's own ends.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Claim<T = ()> {
    pub register: Register,
    pub halves: Halves,
    pub queue: Queue,
    /// The operations that surely end after it. A wait for this count or less covers it.
    pub followers: u8,
    pub op: OpId,
    pub tag: T,
}

impl<T: Copy + Ord> Claim<T> {
    /// Of claims with one key, only the last to end matters.
    #[inline]
    fn key(&self) -> (u64, T) {
        let Register { file, index, count } = self.register;
        let [high, low] = index.to_be_bytes();
        let (halves, queue) = (self.halves as u8, self.queue as u8);
        (u64::from_be_bytes([0, 0, file as u8, high, low, count, halves, queue]), self.tag)
    }
}

/// The claims that hold on some path.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct InFlight<T = ()> {
    /// In the order of their keys.
    claims: Vec<Claim<T>>,
    /// The union of the claims' footprints, which spares most operands a search.
    footprint: u128,
}

/// A few bits for a register, such that registers that overlap share one.
#[inline]
fn footprint(register: Register) -> u128 {
    let (first, last) = (u32::from(register.index) / 2, (u32::from(register.end()) - 1) / 2);
    let bits = (2u128 << (last - first)) - 1;
    bits.rotate_left(first + 43 * register.file as u32)
}

impl<T: Copy + Ord> InFlight<T> {
    pub fn is_empty(&self) -> bool {
        self.claims.is_empty()
    }

    pub fn claims(&self) -> &[Claim<T>] {
        &self.claims
    }

    /// The claims on a register.
    #[inline]
    pub fn on(&self, register: Register) -> impl Iterator<Item = &Claim<T>> {
        let is_near = self.footprint & footprint(register) != 0;
        let claims = if is_near { &self.claims[..] } else { &[] };
        claims.iter().filter(move |claim| claim.register.overlaps(register))
    }

    /// Counts one more operation at the end of an ordered queue. A counter that is full holds that
    /// operation back until the oldest has ended.
    pub fn advance(&mut self, queue: Queue, limit: u8) {
        let mut is_full = false;
        for claim in self.claims.iter_mut().filter(|claim| claim.queue == queue) {
            claim.followers += 1;
            is_full |= claim.followers >= limit;
        }
        if is_full {
            self.release(|claim| claim.queue == queue && claim.followers >= limit);
        }
    }

    /// Adds a claim, and tells whether that was news.
    pub fn add(&mut self, claim: Claim<T>) -> bool {
        match self.claims.binary_search_by_key(&claim.key(), Claim::key) {
            Ok(at) if self.claims[at].followers <= claim.followers => return false,
            Ok(at) => self.claims[at] = claim,
            Err(at) => self.claims.insert(at, claim),
        }
        self.footprint |= footprint(claim.register);
        true
    }

    pub fn release(&mut self, mut has_ended: impl FnMut(&Claim<T>) -> bool) {
        let before = self.claims.len();
        self.claims.retain(|claim| !has_ended(claim));
        if self.claims.len() < before {
            self.footprint = self.claims.iter().fold(0, |all, it| all | footprint(it.register));
        }
    }

    pub fn merge(&mut self, other: &Self) -> bool {
        if self.is_empty() {
            self.clone_from(other);
            return !other.is_empty();
        }
        other.claims.iter().fold(false, |is_news, &claim| self.add(claim) | is_news)
    }
}
