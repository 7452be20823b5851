//! Unused bits that a producer other than LLVM sets in every instruction of some mnemonic.

use std::collections::BTreeMap;

use crate::{Instruction, Isa};

/// What the `.gfxas_unused_bits` directives of a source say: for each mnemonic, the bits in which
/// each word differs from LLVM's.
#[derive(Debug, Clone, Default)]
pub struct UnusedBits(BTreeMap<String, Vec<u32>>);

impl UnusedBits {
    /// Sets the masks of a mnemonic as it is printed, with any suffix such as `_e64`.
    pub fn insert(&mut self, mnemonic: &str, masks: &[u32]) {
        self.0.insert(mnemonic.to_owned(), masks.to_vec());
    }

    /// Whether no mnemonic has masks.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each mnemonic with its masks, in alphabetical order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &[u32])> {
        self.0.iter().map(|(mnemonic, masks)| (&**mnemonic, &**masks))
    }

    /// Whether the instruction's mnemonic has masks.
    pub fn names(&self, instruction: &Instruction) -> bool {
        self.of_mnemonic(instruction).is_some()
    }

    /// The bits to invert in an instruction's first words. There are none if this form of the
    /// instruction uses any of those bits, so an edit of its operands is always safe.
    #[inline]
    pub fn masks_for(&self, isa: &Isa, instruction: &Instruction) -> &[u32] {
        self.of_mnemonic(instruction).filter(|masks| isa.ignores(instruction, masks)).unwrap_or(&[])
    }

    #[inline]
    fn of_mnemonic(&self, instruction: &Instruction) -> Option<&[u32]> {
        if self.is_empty() {
            return None;
        }
        self.0.get(&[instruction.name(), instruction.suffix()].concat()).map(Vec::as_slice)
    }
}

impl Isa {
    /// Whether an instruction stays the same when these bits of its first words are inverted.
    pub fn ignores(&self, instruction: &Instruction, masks: &[u32]) -> bool {
        let words = instruction.words();
        let all_masks = masks.iter().chain(std::iter::repeat(&0));
        let bytes: Vec<_> = words
            .iter()
            .zip(all_masks)
            .flat_map(|(word, mask)| (word ^ mask).to_le_bytes())
            .collect();
        let is_same = |other: Instruction| {
            self.canonical(&other).words() == self.canonical(instruction).words()
        };
        masks.len() <= words.len() && self.decode_lenient(&bytes).is_some_and(is_same)
    }
}
