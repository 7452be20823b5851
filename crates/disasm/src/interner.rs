//! Finds where instructions start, and gives those with the same template one number and one line.
//!
//! The known templates form a tree. Each node says which bits of the next word are free, and the
//! rest of that word leads to a child. So most instructions are found without being decoded.

use gfxas_isa::{FreeBits, Instruction, Isa};
use rustc_hash::FxHashMap;

use crate::dialect::InstructionDialect;
use crate::lines::{Fidelity, InstructionLines, LineWriter};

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

    pub fn words(&self) -> &[u32] {
        match self {
            Self::Known(instruction) => instruction.words(),
            Self::Unknown(words) => words,
        }
    }
}

/// The number of an instruction's template.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct InstructionId(pub u32);

impl InstructionId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What a word leads to.
#[derive(Clone, Copy)]
enum Child {
    /// The node for the next word.
    Node(u32),
    Line(InstructionId),
    /// The same, unless a tuple runs past the last register.
    LineIfInRange(InstructionId),
}

/// The node with no free bits. Its children are the single words that fit nowhere else, such as the
/// zeros of padding. It also stands for an opcode that has no node yet.
const EXACT: u32 = 0;

/// The templates in some code.
pub struct InstructionInterner {
    isa: Isa,
    writer: LineWriter,
    /// Whether instructions are read as if their unused bits were the dialect's own.
    drops_unused_bits: bool,
    /// The node for the first word, by [`Isa::opcode_class`].
    roots: Vec<u32>,
    nodes: Vec<FreeBits>,
    /// By the node, and the word without its free bits.
    children: FxHashMap<u64, Child>,
    /// What does not fit the tree, and so is decoded every time.
    others: FxHashMap<Decoded, InstructionId>,
}

#[inline(always)]
fn edge(node: u32, free: FreeBits, word: u32) -> u64 {
    u64::from(node) << 32 | u64::from(word & !free.of(word))
}

impl InstructionInterner {
    pub fn new(dialect: InstructionDialect, isa: Isa, drops_unused_bits: bool) -> Self {
        let (roots, children, others) = Default::default();
        let (writer, nodes) = (LineWriter::new(dialect, isa), vec![FreeBits::default()]);
        Self { isa, writer, drops_unused_bits, roots, nodes, children, others }
    }

    /// The instruction at the start of `code`, which has at least one word, and its size in words.
    #[inline(always)]
    pub fn intern(&mut self, code: &[[u8; 4]]) -> (InstructionId, usize) {
        self.find(code).unwrap_or_else(|| self.decode(code))
    }

    #[inline(always)]
    fn find(&self, code: &[[u8; 4]]) -> Option<(InstructionId, usize)> {
        let mut word = u32::from_le_bytes(*code.first()?);
        let (mut node, mut size) = (*self.roots.get(self.isa.opcode_class(word))?, 1);
        loop {
            match *self.children.get(&edge(node, self.nodes[node as usize], word))? {
                Child::Node(next) => node = next,
                Child::Line(id) => return Some((id, size)),
                Child::LineIfInRange(id) => {
                    return self.writer.lines().is_in_range(id, code).then_some((id, size));
                }
            }
            (word, size) = (u32::from_le_bytes(*code.get(size)?), size + 1);
        }
    }

    #[inline(never)]
    fn decode(&mut self, code: &[[u8; 4]]) -> (InstructionId, usize) {
        let exact = edge(EXACT, FreeBits::default(), u32::from_le_bytes(code[0]));
        if let Some(&Child::Line(id)) = self.children.get(&exact) {
            return (id, 1);
        }
        let decoded = Decoded::new(&self.isa, code.as_flattened());
        let size = decoded.words().len();
        if let Some(&id) = self.others.get(&decoded) {
            return (id, size);
        }
        let id = self.writer.add(match decoded.instruction().filter(|_| self.drops_unused_bits) {
            Some(instruction) => Decoded::Known(self.isa.normalized(instruction)),
            None => decoded.clone(),
        });
        // Words that can also start a longer instruction must be decoded every time.
        let whole = decoded.instruction().filter(|it| !self.isa.may_continue(it));
        match whole.map(|it| self.add_to_tree(it, id, code)) {
            Some(Some(())) => {}
            Some(None) if size == 1 => _ = self.children.insert(exact, Child::Line(id)),
            _ => _ = self.others.insert(decoded, id),
        }
        (id, size)
    }

    /// Makes a line serve for all instructions of its template, unless the tree has no place for it.
    fn add_to_tree(
        &mut self,
        instruction: &Instruction,
        id: InstructionId,
        code: &[[u8; 4]],
    ) -> Option<()> {
        let lines = self.writer.lines();
        let is_template = lines[id].has_holes()
            && lines[id].fidelity <= Fidelity::UnusedBitsFlipped
            && lines.is_in_range(id, code);
        let free = is_template.then(|| self.isa.free_bits(instruction));
        // A word of zeros is padding, and shares its line with no other.
        let first = instruction.words()[0];
        let free = free.filter(|free| first & !free[0].of(first) != 0).unwrap_or_default();
        let leaf = if lines.may_leave_range(id, code) {
            Child::LineIfInRange(id)
        } else {
            Child::Line(id)
        };
        let (words, class) = (instruction.words(), self.isa.opcode_class(first));
        self.roots.resize(self.roots.len().max(class + 1), EXACT);
        if self.roots[class] == EXACT {
            self.roots[class] = self.add_node(free[0]);
        }
        let mut node = self.roots[class];
        for (at, &word) in words.iter().enumerate() {
            // A node has the free bits of the first instruction that came to it.
            let of_node = self.nodes[node as usize];
            (of_node.of(word) & !free[at].of(word) == 0).then_some(())?;
            let (edge, is_last) = (edge(node, of_node, word), at + 1 == words.len());
            match (self.children.get(&edge), is_last) {
                (Some(&Child::Node(next)), false) => node = next,
                (None, false) => {
                    node = self.add_node(free[at + 1]);
                    self.children.insert(edge, Child::Node(node));
                }
                (None, true) => _ = self.children.insert(edge, leaf),
                (Some(_), _) => return None,
            }
        }
        Some(())
    }

    fn add_node(&mut self, free: FreeBits) -> u32 {
        self.nodes.push(free);
        self.nodes.len() as u32 - 1
    }

    /// The lines, by their numbers.
    pub fn finish(self) -> InstructionLines {
        self.writer.finish()
    }
}
