//! A table of short pieces of text, such as mnemonics and operands, that finds one with no loop over
//! its bytes.

/// The bytes of a phrase of under 32 bytes, with zeros after them.
pub(super) type Key = [u64; 4];

/// A hash table in which a phrase whose place is taken has the next free one. It holds at most half
/// as many phrases as it has places.
pub(super) struct Phrases<T, const PLACES: usize> {
    /// For each place, the number of its entry. A free place has a number past the last.
    places: [u16; PLACES],
    entries: Vec<(Key, T)>,
}

impl<T, const PLACES: usize> Phrases<T, PLACES> {
    pub const EMPTY: Self = Self { places: [u16::MAX; _], entries: Vec::new() };

    /// A phrase's number and its value, or else the free place for it.
    #[inline(always)]
    pub fn find(&self, key: &Key) -> Result<(usize, &T), FreePlace> {
        let mixed =
            key[0] ^ key[1].rotate_left(19) ^ key[2].rotate_left(37) ^ key[3].rotate_left(53);
        let mut place =
            (mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - PLACES.ilog2())) as usize;
        loop {
            let number = usize::from(self.places[place]);
            let (known, value) = self.entries.get(number).ok_or(FreePlace(place))?;
            if known[0] == key[0] && known[1] == key[1] && known[2] == key[2] && known[3] == key[3]
            {
                return Ok((number, value));
            }
            place = (place + 1) % PLACES;
        }
    }

    pub fn is_full(&self) -> bool {
        self.entries.len() >= PLACES / 2
    }

    /// Adds a phrase to a table that is not full, and gives its number.
    pub fn insert(&mut self, place: FreePlace, key: Key, value: T) -> usize {
        self.places[place.0] = self.entries.len() as u16;
        self.entries.push((key, value));
        self.entries.len() - 1
    }

    /// Takes time in step with the number of phrases, since a source may ask for it on every line.
    pub fn clear(&mut self) {
        // A phrase is found by way of earlier ones, so the latest must go first.
        while let Some((key, _)) = self.entries.pop() {
            if let Err(place) = self.find(&key) {
                self.places[place.0] = u16::MAX;
            }
        }
    }
}

impl<T, const PLACES: usize> std::ops::Index<usize> for Phrases<T, PLACES> {
    type Output = T;

    #[inline(always)]
    fn index(&self, number: usize) -> &T {
        &self.entries[number].1
    }
}

impl<T, const PLACES: usize> std::ops::IndexMut<usize> for Phrases<T, PLACES> {
    fn index_mut(&mut self, number: usize) -> &mut T {
        &mut self.entries[number].1
    }
}

/// Where a phrase that was not found would go.
pub(super) struct FreePlace(usize);

#[cfg(test)]
mod tests {
    use super::Phrases;

    #[test]
    fn a_table_can_be_filled_again_after_it_is_cleared() {
        let mut table = Phrases::<u64, 64>::EMPTY;
        for round in 0..20 {
            let keys = (0..32).map(|number| [round, number, 0, 0]);
            for key in keys.clone() {
                let Err(place) = table.find(&key) else { panic!("{key:?} is new") };
                table.insert(place, key, key[1]);
            }
            assert!(table.is_full());
            assert!(keys.clone().all(|key| table.find(&key).is_ok_and(|it| *it.1 == key[1])));
            table.clear();
            assert_eq!(table.places, [u16::MAX; 64]);
        }
    }
}
