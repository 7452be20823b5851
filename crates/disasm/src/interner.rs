//! Finds where instructions start, and gives each distinct one a number.

use gfxas_isa::{Instruction, Isa};
use rustc_hash::FxHashMap;

/// What some words of code are.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Decoded {
    Known(Instruction),
    /// An unknown opcode with all the words that its encoding gives it, or one word of data.
    Unknown(Box<[u32]>),
}

impl Decoded {
    /// Decodes the start of `code`, which has at least one word.
    fn new(isa: &Isa, code: &[u8]) -> Self {
        isa.decode_lenient(code).map(Self::Known).unwrap_or_else(|| {
            let (words, _) = code[..isa.encoded_length(code).unwrap_or(4)].as_chunks();
            Self::Unknown(words.iter().copied().map(u32::from_le_bytes).collect())
        })
    }

    pub fn instruction(&self) -> Option<&Instruction> {
        match self {
            Self::Known(instruction) => Some(instruction),
            Self::Unknown(_) => None,
        }
    }

    /// Sets the unused bits as the assembler writes them.
    pub fn normalize(&mut self, isa: &Isa) {
        if let Self::Known(instruction) = self {
            *instruction = isa.normalized(instruction);
        }
    }

    pub fn words(&self) -> &[u32] {
        match self {
            Self::Known(instruction) => instruction.words(),
            Self::Unknown(words) => words,
        }
    }
}

/// The number of a distinct instruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct InstructionId(u32);

impl InstructionId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The distinct instructions in some code.
#[derive(Debug)]
pub struct InstructionInterner {
    isa: Isa,
    decoded: Vec<Decoded>,
    /// Nearly all instructions have one word or two, and are found by them without being decoded.
    singles: FxHashMap<u32, InstructionId>,
    pairs: FxHashMap<u64, InstructionId>,
    others: FxHashMap<Decoded, InstructionId>,
}

impl InstructionInterner {
    pub fn new(isa: Isa) -> Self {
        let (decoded, singles, pairs, others) = Default::default();
        Self { isa, decoded, singles, pairs, others }
    }

    /// The instruction at the start of `code` and its size, unless `code` is less than a word.
    #[inline]
    pub fn intern(&mut self, code: &[u8]) -> Option<(InstructionId, u64)> {
        let first = u32::from_le_bytes(*code.first_chunk()?);
        if let Some(&id) = self.singles.get(&first) {
            return Some((id, 4));
        }
        let pair = code.first_chunk().copied().map(u64::from_le_bytes);
        if let Some(&id) = pair.and_then(|pair| self.pairs.get(&pair)) {
            return Some((id, 8));
        }
        Some(self.decode(code))
    }

    fn decode(&mut self, code: &[u8]) -> (InstructionId, u64) {
        let decoded = Decoded::new(&self.isa, code);
        let (next, size) = (InstructionId(self.decoded.len() as u32), 4 * decoded.words().len());
        // Words that can also start a longer instruction must be decoded every time.
        let whole = decoded.instruction().filter(|it| !self.isa.may_continue(it));
        let id = *match whole.map(Instruction::words) {
            Some(&[word]) => self.singles.entry(word).or_insert(next),
            Some(&[low, high]) => {
                self.pairs.entry(u64::from(high) << 32 | u64::from(low)).or_insert(next)
            }
            _ => self.others.entry(decoded.clone()).or_insert(next),
        };
        if id == next {
            self.decoded.push(decoded);
        }
        (id, size as u64)
    }

    /// The instructions, in the order of their numbers.
    pub fn finish(self) -> Vec<Decoded> {
        self.decoded
    }
}
