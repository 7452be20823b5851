//! Finds where instructions start, and gives each distinct one a number.

use gfxas_isa::{Instruction, Isa};
use rustc_hash::FxHashMap;

/// An instruction, or one word that starts none.
pub type Item = Result<Instruction, u32>;

/// The number of an item.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct EntryId(u32);

impl EntryId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The distinct items in some code of one wave size. Two threads' share no cache line.
#[derive(Debug)]
#[repr(align(128))]
pub struct Census {
    pub isa: Isa,
    pub items: Vec<Item>,
    /// Nearly all instructions have one word or two, and are found by them without being decoded.
    singles: FxHashMap<u32, EntryId>,
    pairs: FxHashMap<u64, EntryId>,
    others: FxHashMap<Item, EntryId>,
}

impl Census {
    pub fn new(isa: Isa) -> Self {
        let (items, singles, pairs, others) = Default::default();
        Self { isa, items, singles, pairs, others }
    }

    /// The item at the start of `code` and its size, unless `code` is less than a word.
    #[inline]
    pub fn look_up(&mut self, code: &[u8]) -> Option<(EntryId, u64)> {
        let first = u32::from_le_bytes(*code.first_chunk()?);
        if let Some(&id) = self.singles.get(&first) {
            return Some((id, 4));
        }
        let pair = code.first_chunk().copied().map(u64::from_le_bytes);
        if let Some(&id) = pair.and_then(|pair| self.pairs.get(&pair)) {
            return Some((id, 8));
        }
        let item = self.isa.decode(code).ok_or(first);
        let may_continue = item.as_ref().is_ok_and(|it| self.isa.may_continue(it));
        Some((self.number(&item, may_continue), size(&item).into()))
    }

    /// Takes in the items of another census, and gives their numbers here.
    pub fn absorb(&mut self, other: &Self) -> Vec<EntryId> {
        other.items.iter().map(|item| self.number(item, other.others.contains_key(item))).collect()
    }

    /// An item `needs_decoding` if its words alone do not say that it is there.
    #[inline]
    fn number(&mut self, item: &Item, needs_decoding: bool) -> EntryId {
        let next = EntryId(self.items.len() as u32);
        let whole = item.as_ref().ok().filter(|_| !needs_decoding);
        let id = *match whole.map(Instruction::words) {
            Some(&[word]) => self.singles.entry(word).or_insert(next),
            Some(&[low, high]) => {
                self.pairs.entry(u64::from(high) << 32 | u64::from(low)).or_insert(next)
            }
            _ => self.others.entry(*item).or_insert(next),
        };
        if id == next {
            self.items.push(*item);
        }
        id
    }
}

/// In bytes.
pub fn size(item: &Item) -> u8 {
    item.as_ref().map_or(4, |instruction| 4 * instruction.words().len() as u8)
}
