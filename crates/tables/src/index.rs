//! The arrays of numbers that look-ups read. Equal runs of numbers are stored once.
//!
//! Profiles differ in few instructions, so a profile's table of lists is cut into blocks, and most
//! of its blocks are another profile's too. A list of one form is stored in its block.

use rustc_hash::FxHashMap;

use crate::Result;
use crate::interner::Interner;

/// The lists in a block.
pub const BLOCK: usize = 16;
/// A run is stored as its start above this many bits of length.
pub const LENGTH_BITS: u32 = 10;

#[derive(Default)]
pub struct Index {
    pub numbers: Vec<usize>,
    starts: FxHashMap<Vec<usize>, usize>,
    /// The runs of all lists that do not have exactly one form.
    pub lists: Interner<u32>,
    /// Each entry is a form, or else the number of all forms plus a place in `lists`.
    pub blocks: Interner<[usize; BLOCK]>,
}

impl Index {
    /// Where these numbers stand in a row.
    pub fn start_of(&mut self, numbers: &[usize]) -> usize {
        if let Some(&start) = self.starts.get(numbers) {
            return start;
        }
        let start = self.numbers.len();
        self.numbers.extend(numbers);
        self.starts.insert(numbers.to_vec(), start);
        // Many lists are the start or the end of another.
        for cut in (1..numbers.len()).filter(|_| numbers.len() <= BLOCK) {
            self.starts.entry(numbers[..cut].to_vec()).or_insert(start);
            self.starts.entry(numbers[cut..].to_vec()).or_insert(start + cut);
        }
        start
    }

    /// The start and length of these numbers, packed as a `Run` of `gfxas-isa`.
    pub fn run(&mut self, numbers: &[usize]) -> Result<u32> {
        let packed = u32::try_from(self.start_of(numbers) << LENGTH_BITS | numbers.len()).ok();
        (packed.filter(|_| numbers.len() >> LENGTH_BITS == 0))
            .ok_or_else(|| "the tables have outgrown the index".into())
    }

    /// Stores a table of lists of forms, and gives the start of its block numbers.
    pub fn table(&mut self, lists: &[Vec<usize>], form_count: usize) -> Result<usize> {
        let mut blocks = Vec::new();
        for chunk in lists.chunks(BLOCK) {
            let mut block = [form_count + self.lists.intern(0); BLOCK];
            for (place, list) in block.iter_mut().zip(chunk).filter(|(_, list)| !list.is_empty()) {
                *place = match list[..] {
                    [form] => form,
                    _ => form_count + self.run(list).map(|run| self.lists.intern(run))?,
                };
            }
            blocks.push(self.blocks.intern(block));
        }
        Ok(self.start_of(&blocks))
    }
}

/// Numbers as little-endian 16-bit ones.
pub fn to_bytes(numbers: impl IntoIterator<Item = usize>) -> Result<Vec<u8>> {
    let narrow = numbers.into_iter().map(|number| u16::try_from(number).map(u16::to_le_bytes));
    let pairs = narrow.collect::<std::result::Result<Vec<_>, _>>();
    Ok(pairs.map_err(|_| "the tables have outgrown 16-bit indices")?.concat())
}

/// Numbers side by side in the given widths, from the lowest bit up.
pub fn pack<const N: usize>(numbers: [usize; N], widths: [u32; N]) -> Result<u64> {
    numbers.into_iter().zip(widths).try_rfold(0, |higher, (number, width)| match number >> width {
        0 => Ok(higher << width | number as u64),
        _ => Err(format!("the tables have outgrown a field of {width} bits")),
    })
}

#[test]
fn a_number_that_outgrows_its_field_is_refused() {
    assert_eq!(pack([5, 2], [3, 2]).ok(), Some(0b10_101));
    assert!(pack([8, 2], [3, 2]).is_err());
}
