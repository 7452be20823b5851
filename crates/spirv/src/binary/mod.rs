//! A binary as a list of instructions, each found to have the operands that the grammar asks for.

pub mod blocks;

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::error::{Result, ensure, fail};
use crate::grammar::{Entry, Id, Kind, MAGIC, NEWEST_MINOR, OperandWalk, Table};
use crate::ir::SmallList;
use crate::tables::{khronos, opcode};

/// The words of an average instruction.
const USUAL_LENGTH: usize = 4;
pub const HEADER_WORDS: usize = 5;

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub index: usize,
    /// The byte of the input that it comes from.
    pub at: u32,
    pub entry: Entry,
    pub opcode: u32,
    /// The result's type, or 0.
    pub ty: Id,
    /// The result, or 0.
    pub id: Id,
    /// What follows the type and the result.
    pub words: &'a [u32],
    /// Whether it lies inside a function.
    pub is_local: bool,
}

#[derive(Clone, Copy)]
pub enum Operand<'a> {
    Id(Id),
    Word(u32),
    Text(&'a [u32]),
    Enum(Table, u32),
}

pub struct Binary<'a> {
    pub minor: u8,
    words: &'a [u32],
    /// For a binary that we made, the byte of the input behind each instruction.
    origins: &'a [u32],
    starts: Vec<Start>,
    /// The index of each id's instruction. Producers count their ids up from 1, but need not.
    low_ids: Vec<u32>,
    high_ids: FxHashMap<Id, u32>,
    globals: Vec<u32>,
}

/// Where an instruction's words start, and what they do not tell at a glance.
#[derive(Clone, Copy)]
struct Start {
    word: u32,
    entry: Entry,
    /// How many of the type and the result it has. One is always the result.
    leading: u8,
    is_local: bool,
}

const UNDEFINED: u32 = u32::MAX;

/// The words of a file in either byte order.
pub fn words(bytes: &[u8]) -> Result<Vec<u32>> {
    let (words, rest) = bytes.as_chunks::<4>();
    let is_swapped = match words.first().copied().map(u32::from_le_bytes) {
        Some(MAGIC) => false,
        Some(first) if first.swap_bytes() == MAGIC => true,
        _ => fail!(0, "this is no SPIR-V binary, which starts with {MAGIC:#010x}"),
    };
    let Ok(size) = u32::try_from(bytes.len()) else { fail!(0, "the file is larger than 4 GiB") };
    ensure!(rest.is_empty(), size & !3, "the file ends inside a word");
    ensure!(words.len() >= HEADER_WORDS, size, "the file ends inside the header");
    let mut words: Vec<_> = words.iter().copied().map(u32::from_le_bytes).collect();
    if is_swapped {
        words.iter_mut().for_each(|word| *word = word.swap_bytes());
    }
    Ok(words)
}

/// The bytes of a string, up to the zero that ends it.
pub fn text(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect()
}

pub type Operands<'a> = SmallList<Operand<'a>>;

/// Tells apart the operands of `entry` in `words`.
pub fn operands<'a>(entry: Entry, words: &'a [u32], at: u32) -> Result<Operands<'a>> {
    let mut operands = Operands::new();
    visit(entry, words, at, &mut |_, operand| operands.push(operand))?;
    Ok(operands)
}

/// Gives `take` each operand, with the place of its first word.
pub fn visit<'a>(
    entry: Entry,
    all: &'a [u32],
    at: u32,
    take: &mut dyn FnMut(usize, Operand<'a>),
) -> Result {
    if entry.takes_only_ids(all.len()) {
        all.iter().enumerate().for_each(|(place, &id)| take(place, Operand::Id(id)));
        return Ok(());
    }
    let (mut walk, mut words) = (OperandWalk::default(), all);
    walk.start(entry);
    while let Some(&word) = words.first() {
        let mut length = 1;
        take(
            all.len() - words.len(),
            match walk.next() {
                None => fail!(at, "`Op{}` has too many operands", entry.name()),
                Some(Kind::Id | Kind::IdAndWord) => Operand::Id(word),
                Some(Kind::Word) => Operand::Word(word),
                Some(Kind::Text) => {
                    let Some(last) = words.iter().position(|word| word.to_le_bytes().contains(&0))
                    else {
                        fail!(at, "a string of `Op{}` has no end", entry.name());
                    };
                    length += last;
                    Operand::Text(&words[..length])
                }
                Some(kind) => {
                    let table = if let Kind::Enum(table) = kind { table } else { khronos::CORE };
                    ensure!(walk.enter(table, word), at, "{word} is no known {}", table.name());
                    Operand::Enum(table, word)
                }
            },
        );
        words = &words[length..];
    }
    ensure!(walk.may_end(), at, "`Op{}` needs more operands", entry.name());
    Ok(())
}

impl<'a> Instruction<'a> {
    pub fn operands(&self) -> Result<Operands<'a>> {
        operands(self.entry, self.words, self.at)
    }
}

impl<'a> Binary<'a> {
    /// Reads a file's words.
    pub fn read(words: &'a [u32]) -> Result<Self> {
        Self::with_origins(words, &[])
    }

    /// Reads a binary that we made, whose operands have been checked as they were written.
    pub fn with_origins(words: &'a [u32], origins: &'a [u32]) -> Result<Self> {
        let [_, minor, major, _] = words[1].to_le_bytes();
        ensure!(
            major == 1 && minor <= NEWEST_MINOR,
            4,
            "the version is {major}.{minor}, and SPIR-V has 1.0 to 1.{NEWEST_MINOR}"
        );
        let low_ids = vec![UNDEFINED; words.len().min(words[3] as usize)];
        let (starts, globals) = (Vec::with_capacity(words.len() / USUAL_LENGTH), Vec::new());
        let high_ids = FxHashMap::default();
        let mut binary = Self { minor, words, origins, starts, low_ids, high_ids, globals };
        let (mut next, mut is_local) = (HEADER_WORDS, false);
        while next < words.len() {
            next += binary.add(next, &mut is_local)?;
        }
        ensure!(!is_local, 4 * next as u32, "the file ends inside a function");
        Ok(binary)
    }

    /// Adds the instruction that starts at a word, and gives its length.
    #[inline]
    fn add(&mut self, word: usize, is_local: &mut bool) -> Result<usize> {
        let (words, index) = (&self.words[word..], self.starts.len() as u32);
        let at = self.origins.get(index as usize).copied().unwrap_or(4 * word as u32);
        let (length, opcode) = ((words[0] >> 16) as usize, words[0] & 0xffff);
        let Some(entry) = Entry::of_opcode(opcode) else { fail!(at, "unknown opcode {opcode}") };
        let leading = u8::from(entry.row().has_type) + u8::from(entry.row().has_result);
        let first = 1 + usize::from(leading);
        ensure!(length <= words.len(), at, "the file ends inside `Op{}`", entry.name());
        ensure!(length >= first, at, "`Op{}` is too short", entry.name());
        if self.origins.is_empty() && !entry.takes_only_ids(length - first) {
            visit(entry, &words[first..length], at, &mut |_, _| ())?;
        }
        if leading > 0 {
            let id = words[first - 1];
            ensure!(id != 0 && words[1] != 0, at, "an id cannot be 0");
            let earlier = match self.low_ids.get_mut(id as usize) {
                Some(low) => std::mem::replace(low, index),
                None => self.high_ids.insert(id, index).unwrap_or(UNDEFINED),
            };
            ensure!(earlier == UNDEFINED, at, "%{id} is defined twice");
        }
        self.starts.push(Start { word: word as u32, entry, leading, is_local: *is_local });
        if !*is_local {
            self.globals.push(index);
        }
        if matches!(opcode, opcode::FUNCTION | opcode::FUNCTION_END) {
            let is_in_turn = *is_local == (opcode == opcode::FUNCTION_END);
            ensure!(is_in_turn, at, "`Op{}` is out of place", entry.name());
            *is_local = !*is_local;
        }
        Ok(length)
    }

    /// How many instructions there are.
    pub fn len(&self) -> usize {
        self.starts.len()
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Instruction<'a> {
        let Start { word, entry, leading, is_local } = self.starts[index];
        let first = self.words[word as usize];
        let (ty, id, words) =
            match (leading, &self.words[word as usize..][..(first >> 16) as usize]) {
                (2, &[_, ty, id, ref words @ ..]) => (ty, id, words),
                (1, &[_, id, ref words @ ..]) => (0, id, words),
                (_, words) => (0, 0, &words[1..]),
            };
        let at = self.origins.get(index).copied().unwrap_or(4 * word);
        Instruction { index, at, entry, opcode: first & 0xffff, ty, id, words, is_local }
    }

    pub fn opcode(&self, index: usize) -> u32 {
        self.words[self.starts[index].word as usize] & 0xffff
    }

    pub fn range(&self, indices: Range<usize>) -> impl DoubleEndedIterator<Item = Instruction<'a>> {
        indices.map(|index| self.get(index))
    }

    /// The index of the instruction that defines an id.
    #[inline]
    pub fn index_of(&self, id: Id) -> Option<usize> {
        let index = self.low_ids.get(id as usize).or_else(|| self.high_ids.get(&id));
        index.filter(|&&index| index != UNDEFINED).map(|&index| index as usize)
    }

    pub fn find(&self, id: Id) -> Option<Instruction<'a>> {
        self.index_of(id).map(|index| self.get(index))
    }

    pub fn definition(&self, id: Id, at: u32) -> Result<Instruction<'a>> {
        match self.find(id) {
            Some(definition) => Ok(definition),
            None => fail!(at, "%{id} is not defined"),
        }
    }

    /// The type of a value, or 0.
    #[inline]
    pub fn type_of(&self, id: Id) -> Id {
        let start = self.index_of(id).map(|index| self.starts[index]).filter(|it| it.leading == 2);
        start.map_or(0, |start| self.words[start.word as usize + 1])
    }

    /// The instructions outside functions, and each `OpFunction`.
    pub fn globals(&self) -> impl Iterator<Item = Instruction<'a>> {
        self.globals.iter().map(|&index| self.get(index as usize))
    }

    pub fn globals_with(&self, opcode: u32) -> impl Iterator<Item = Instruction<'a>> {
        let entry = Entry::core(opcode);
        let indices = self.globals.iter().map(|&index| index as usize);
        indices.filter(move |&index| self.starts[index].entry == entry).map(|index| self.get(index))
    }

    /// Every instruction with an opcode, in functions too.
    pub fn all_with(&self, opcode: u32) -> impl Iterator<Item = Instruction<'a>> {
        let entry = Entry::core(opcode);
        let found = self.starts.iter().enumerate().filter(move |(_, start)| start.entry == entry);
        found.map(|(index, _)| self.get(index))
    }

    /// The indices between an `OpFunction` and its end.
    pub fn inside(&self, function: Instruction) -> Range<usize> {
        let next = self.globals.partition_point(|&index| index as usize <= function.index);
        function.index + 1..self.globals.get(next).map_or(self.len(), |&it| it as usize) - 1
    }

    /// The blocks that a block's last instruction branches to, each with the place of its word.
    pub fn targets(&self, end: Instruction<'a>) -> impl Iterator<Item = (usize, Id)> + use<'a> {
        let (first, last, step) = match end.opcode {
            opcode::BRANCH => (0, 1, 1),
            opcode::BRANCH_CONDITIONAL => (1, 3, 1),
            opcode::SWITCH => {
                let selector = self.find(self.type_of(end.words[0]));
                let is_long = selector.is_some_and(|ty| ty.words.first() == Some(&64));
                (1, end.words.len(), 2 + usize::from(is_long))
            }
            _ => (0, 0, 1),
        };
        let places = std::iter::successors(Some(first), move |place| Some(place + step));
        places.take_while(move |&place| place < last).map(move |place| (place, end.words[place]))
    }
}
