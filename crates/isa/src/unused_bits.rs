//! Unused bits that a producer other than LLVM sets in every instruction of some mnemonic.

use std::collections::BTreeMap;

use crate::flags::Features;
use crate::model::{ENCODED_WORDS, Field, Words};
use crate::{Instruction, Isa, Traits};

/// Some bits in each word of an instruction.
pub type Masks = [u32; ENCODED_WORDS];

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

    /// The bits to invert in each word of an instruction. They are only those that this
    /// instruction leaves unused, so an edit of its operands is always safe.
    #[inline]
    pub fn masks_for(&self, isa: &Isa, instruction: &Instruction) -> Masks {
        let Some(stated) = self.of_mnemonic(instruction) else { return Masks::default() };
        let unused = isa.unused_bits(instruction);
        let masks: Masks = std::array::from_fn(|at| stated.get(at).map_or(0, |it| it & unused[at]));
        if isa.ignores(instruction, &masks) { masks } else { Masks::default() }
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
    /// The bits in each word of an instruction that the hardware does not read.
    pub fn unused_bits(&self, instruction: &Instruction) -> Masks {
        let (pattern, mut unused) =
            (instruction.form.shape().pattern(), self.idle_selects(instruction));
        let words = unused.iter_mut().zip(pattern.used.words()).take(pattern.words.into());
        words.for_each(|(word, used)| *word |= !used);
        unused
    }

    /// The same instruction, with all its unused bits as the assembler writes them.
    pub fn normalized(&self, instruction: &Instruction) -> Instruction {
        let mut normal = self.canonical(instruction);
        let words = normal.words.iter_mut().zip(self.idle_selects(instruction));
        words.for_each(|(word, idle)| *word &= !idle);
        normal
    }

    /// Whether an instruction stays the same when these bits of its words are inverted.
    pub fn ignores(&self, instruction: &Instruction, masks: &[u32]) -> bool {
        let words = instruction.words().iter().zip(masks);
        let bytes: Vec<_> = words.flat_map(|(word, mask)| (word ^ mask).to_le_bytes()).collect();
        let normal = self.normalized(instruction);
        self.decode_lenient(&bytes).is_some_and(|it| self.normalized(&it).words() == normal.words())
    }

    /// gfx1250's packed arithmetic reads only the first register of a scalar pair, whatever that
    /// source's bits of `op_sel` and `op_sel_hi` say.
    #[inline]
    fn idle_selects(&self, instruction: &Instruction) -> Masks {
        let mut idle = Instruction { words: Words::default(), ..*instruction };
        let traits = instruction.traits();
        if self.has(Features::GFX125) && traits.has(Traits::PACKED) && !traits.has(Traits::WMMA) {
            let is_scalar_pair = |field| {
                let source =
                    instruction.slot(field).and_then(|it| instruction.register_in(it, self));
                source.is_some_and(|it| !it.file.is_vector() && it.count == 2)
            };
            let sources = [Field::SRC2, Field::SRC1, Field::SRC0].map(is_scalar_pair);
            let bits = sources.into_iter().fold(0, |high, bit| high << 1 | u32::from(bit));
            idle.set(Field::OP_SEL, bits);
            idle.set(Field::OP_SEL_HI, bits);
        }
        std::array::from_fn(|at| idle.words[at])
    }
}
