//! Finds a symbol by its name.
//!
//! Hand-written kernels name a symbol in nearly every operand. A general hash table takes twice the
//! instructions for that, since it is built for long probes and calls out to compare.

use std::hash::{BuildHasher, Hasher};

use rustc_hash::FxBuildHasher;

use super::SymbolId;

/// Names of up to this many bytes are compared by their [`ends`] alone.
const SHORT_NAME: usize = 16;
const LEAST_PLACES: usize = 256;

/// A name, ready to be looked up.
#[derive(Clone, Copy)]
pub struct Key<'n> {
    name: &'n [u8],
    ends: [u64; 2],
    /// Never 0, which marks a free place.
    hash: u32,
}

impl<'n> Key<'n> {
    #[inline(always)]
    pub fn new(name: &'n [u8]) -> Self {
        let mut hasher = FxBuildHasher.build_hasher();
        hasher.write(name);
        Self { name, ends: ends(name), hash: hasher.finish() as u32 | 1 << 31 }
    }

    #[inline(always)]
    pub fn is(&self, name: &[u8]) -> bool {
        name.len() == self.name.len()
            && if name.len() <= SHORT_NAME { ends(name) == self.ends } else { name == self.name }
    }
}

/// The first and last bytes of a name, which may overlap.
#[inline(always)]
fn ends(name: &[u8]) -> [u64; 2] {
    if let (Some(first), Some(last)) = (name.first_chunk(), name.last_chunk()) {
        [*first, *last].map(u64::from_le_bytes)
    } else if let (Some(first), Some(last)) = (name.first_chunk(), name.last_chunk()) {
        [*first, *last].map(|bytes| u32::from_le_bytes(bytes).into())
    } else if let (Some(&first), Some(&last)) = (name.first(), name.last()) {
        [first.into(), u16::from_le_bytes([name[name.len() / 2], last]).into()]
    } else {
        [0, 0]
    }
}

/// A hash table in which a name whose place is taken has the next free one. It holds the hashes, so
/// that growing reads no name.
#[derive(Default)]
pub struct NameIndex {
    /// Their number is a power of two, and at most three in four are taken.
    places: Vec<(u32, SymbolId)>,
    taken: usize,
}

impl NameIndex {
    /// The symbol for a key. `has_name` says whether a symbol with the same hash is the one.
    #[inline(always)]
    pub fn find(&self, key: Key, has_name: impl Fn(SymbolId) -> bool) -> Option<SymbolId> {
        self.place_of(key.hash, has_name).map(|place| self.places[place].1)
    }

    #[inline(always)]
    fn place_of(&self, hash: u32, is_wanted: impl Fn(SymbolId) -> bool) -> Option<usize> {
        let mut place = hash as usize;
        loop {
            place &= self.places.len().wrapping_sub(1);
            match *self.places.get(place)? {
                (found, id) if found == hash && is_wanted(id) => return Some(place),
                (0, _) => return None,
                _ => place += 1,
            }
        }
    }

    /// Adds a name that is not there yet.
    pub fn insert(&mut self, key: Key, id: SymbolId) {
        if 4 * self.taken >= 3 * self.places.len() {
            let larger = vec![(0, id); LEAST_PLACES.max(2 * self.places.len())];
            let old = std::mem::replace(&mut self.places, larger);
            old.into_iter().filter(|entry| entry.0 != 0).for_each(|entry| self.put(entry));
        }
        self.put((key.hash, id));
        self.taken += 1;
    }

    #[inline]
    fn put(&mut self, entry: (u32, SymbolId)) {
        let last = self.places.len() - 1;
        let mut place = entry.0 as usize & last;
        while self.places[place].0 != 0 {
            place = (place + 1) & last;
        }
        self.places[place] = entry;
    }

    /// Makes a name lead to another symbol, if it leads to `old`.
    pub fn replace(&mut self, key: Key, old: SymbolId, new: SymbolId) {
        if let Some(place) = self.place_of(key.hash, |id| id == old) {
            self.places[place].1 = new;
        }
    }
}
