//! Gives equal items one index.

use std::borrow::Borrow;
use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Items, each with facts that are worked out once.
pub struct Interner<T, Facts> {
    items: Vec<(T, Facts)>,
    indices: FxHashMap<T, u32>,
}

impl<T, Facts> Default for Interner<T, Facts> {
    fn default() -> Self {
        Self { items: Vec::new(), indices: FxHashMap::default() }
    }
}

impl<T: Clone + Eq + Hash, Facts> Interner<T, Facts> {
    pub fn find<Key: Eq + Hash + ?Sized>(&self, key: &Key) -> Option<u32>
    where
        T: Borrow<Key>,
    {
        self.indices.get(key).copied()
    }

    pub fn add(&mut self, item: T, facts: Facts) -> u32 {
        let index = self.items.len() as u32;
        self.indices.insert(item.clone(), index);
        self.items.push((item, facts));
        index
    }

    pub fn get(&self, index: u32) -> &(T, Facts) {
        &self.items[index as usize]
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }
}
