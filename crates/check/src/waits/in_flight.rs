//! The registers that operations in flight have yet to write or read.

use gfxas_isa::Register;

use super::counter::Queue;
use gfxas_analysis::{Halves, OpId, Operand};

/// A register that an operation in flight lays claim to.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Claim {
    pub register: Register,
    pub halves: Halves,
    pub queue: Queue,
    /// The operations that surely end after it. A wait for this count or less covers it.
    pub followers: u8,
    pub op: OpId,
}

impl Claim {
    #[inline]
    pub fn covers(&self, operand: &Operand) -> bool {
        self.register.overlaps(operand.register) && self.halves.overlaps(operand.halves)
    }

    fn is_like(&self, other: &Self) -> bool {
        (self.register, self.halves, self.queue) == (other.register, other.halves, other.queue)
    }
}

/// The claims that hold on some path. Of those alike, only the last to end is kept.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct InFlight {
    claims: Vec<Claim>,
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

impl InFlight {
    pub fn is_empty(&self) -> bool {
        self.claims.is_empty()
    }

    /// The claims on an operand.
    #[inline]
    pub fn on(&self, operand: &Operand) -> impl Iterator<Item = &Claim> {
        let is_near = self.footprint & footprint(operand.register) != 0;
        let claims = if is_near { &self.claims[..] } else { &[] };
        claims.iter().filter(|claim| claim.covers(operand))
    }

    /// Counts one more operation at the end of an ordered queue.
    pub fn advance(&mut self, queue: Queue, limit: u8) {
        for claim in &mut self.claims {
            claim.followers += u8::from(claim.queue == queue && claim.followers < limit);
        }
    }

    /// Adds a claim, and tells whether that was news.
    pub fn add(&mut self, claim: Claim) -> bool {
        let bits = footprint(claim.register);
        let candidates = if self.footprint & bits == 0 { &mut [] } else { &mut self.claims[..] };
        match candidates.iter_mut().find(|known| known.is_like(&claim)) {
            Some(known) if known.followers <= claim.followers => return false,
            Some(known) => *known = claim,
            None => self.claims.push(claim),
        }
        self.footprint |= bits;
        true
    }

    pub fn release(&mut self, mut has_ended: impl FnMut(&Claim) -> bool) {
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
