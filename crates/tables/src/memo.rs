//! Results that profiles share.
//!
//! Expanding a row asks about few features, so its result holds for every profile of the same
//! generation that agrees on those. Most profiles therefore expand almost nothing themselves.

use std::hash::Hash;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::Result;
use crate::profile::{FeatureSet, Profile};

struct Entry<V> {
    consulted: FeatureSet,
    /// Those of the consulted features that the profile had.
    present: FeatureSet,
    value: Rc<V>,
}

pub struct Memo<K, V>(FxHashMap<(u32, K), Vec<Entry<V>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<K: Eq + Hash, V> Memo<K, V> {
    /// What `make` gives for this key and profile. It must depend on nothing else.
    pub fn get(
        &mut self,
        profile: &Profile,
        key: K,
        make: impl FnOnce() -> Result<V>,
    ) -> Result<Rc<V>> {
        let entries = self.0.entry((profile.generation, key)).or_default();
        let outer = profile.consulted.take();
        let fits = |entry: &Entry<V>| profile.features & entry.consulted == entry.present;
        let place = match entries.iter().position(fits) {
            Some(place) => place,
            None => {
                let (value, consulted) = (Rc::new(make()?), profile.consulted.get());
                entries.push(Entry { consulted, present: profile.features & consulted, value });
                entries.len() - 1
            }
        };
        profile.consulted.set(outer | entries[place].consulted);
        Ok(entries[place].value.clone())
    }
}
