//! A binary as a list of instructions, each found to have the operands that the grammar asks for.

use rustc_hash::FxHashMap;

use crate::fault::{Result, ensure, fail};
use crate::grammar::{Entry, Id, Kind, MAGIC, NEWEST_MINOR, Table, Walk};
use crate::ir::Few;
use crate::tables::{khronos, opcode};

/// The words of an average instruction.
const USUAL_LENGTH: usize = 4;
const HEADER_WORDS: usize = 5;

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub index: usize,
    /// Its first byte in the file.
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
    pub instructions: Vec<Instruction<'a>>,
    /// Places in `instructions`.
    definitions: Places,
    globals: Vec<u32>,
}

/// A place for each id. Producers count their ids up from 1, but need not.
struct Places {
    low: Vec<Option<u32>>,
    high: FxHashMap<Id, u32>,
}

impl Places {
    fn get(&self, id: Id) -> Option<u32> {
        self.low.get(id as usize).copied().unwrap_or_else(|| self.high.get(&id).copied())
    }

    fn insert(&mut self, id: Id, place: u32) -> Option<u32> {
        match self.low.get_mut(id as usize) {
            Some(low) => low.replace(place),
            None => self.high.insert(id, place),
        }
    }
}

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
    let read = |&word| if is_swapped { u32::from_be_bytes(word) } else { u32::from_le_bytes(word) };
    Ok(words.iter().map(read).collect())
}

/// The bytes of a string, up to the zero that ends it.
pub fn text(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect()
}

pub type Operands<'a> = Few<Operand<'a>>;

/// Tells apart the operands of `entry` in `words`.
pub fn operands<'a>(entry: Entry, words: &'a [u32], at: u32) -> Result<Operands<'a>> {
    let mut operands = Operands::new();
    visit(&mut Walk::default(), entry, words, at, |operand| operands.push(operand))?;
    Ok(operands)
}

fn visit<'a>(
    walk: &mut Walk,
    entry: Entry,
    mut words: &'a [u32],
    at: u32,
    mut take: impl FnMut(Operand<'a>),
) -> Result {
    if entry.takes_only_ids(words.len()) {
        words.iter().for_each(|&id| take(Operand::Id(id)));
        return Ok(());
    }
    walk.start(entry);
    while let Some(&word) = words.first() {
        let mut length = 1;
        take(match walk.next() {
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
        });
        words = &words[length..];
    }
    ensure!(walk.may_end(), at, "`Op{}` needs more operands", entry.name());
    Ok(())
}

impl<'a> Instruction<'a> {
    /// The instruction that `words` start with, and its length.
    fn read(words: &'a [u32], index: usize, at: u32) -> Result<(Self, usize)> {
        let (length, opcode) = ((words[0] >> 16) as usize, words[0] & 0xffff);
        let Some(entry) = khronos::CORE.entry(opcode) else { fail!(at, "unknown opcode {opcode}") };
        let (has_type, has_result) = (entry.row().has_type, entry.row().has_result);
        let first = 1 + usize::from(has_type) + usize::from(has_result);
        ensure!(length <= words.len(), at, "the file ends inside `Op{}`", entry.name());
        ensure!(length >= first, at, "`Op{}` is too short", entry.name());
        ensure!(!words[1..first].contains(&0), at, "an id cannot be 0");
        let ty = if has_type { words[1] } else { 0 };
        let id = if has_result { words[first - 1] } else { 0 };
        let words = &words[first..length];
        Ok((Self { index, at, entry, opcode, ty, id, words, is_local: false }, length))
    }

    pub fn operands(&self) -> Result<Operands<'a>> {
        operands(self.entry, self.words, self.at)
    }
}

impl<'a> Binary<'a> {
    pub fn read(words: &'a [u32]) -> Result<Self> {
        let [_, minor, major, _] = words[1].to_le_bytes();
        ensure!(
            major == 1 && minor <= NEWEST_MINOR,
            4,
            "the version is {major}.{minor}, and SPIR-V has 1.0 to 1.{NEWEST_MINOR}"
        );
        let count = words.len() / USUAL_LENGTH;
        let definitions = Places { low: vec![None; count], high: FxHashMap::default() };
        let (instructions, globals) = (Vec::with_capacity(count), Vec::new());
        let mut binary = Self { minor, instructions, definitions, globals };
        let (mut next, mut walk, mut is_local) = (HEADER_WORDS, Walk::default(), false);
        while next < words.len() {
            let (index, at) = (binary.instructions.len(), 4 * next as u32);
            let (instruction, length) = Instruction::read(&words[next..], index, at)?;
            let Instruction { entry, opcode, id, .. } = instruction;
            visit(&mut walk, entry, instruction.words, at, |_| ())?;
            let is_new = id == 0 || binary.definitions.insert(id, index as u32).is_none();
            ensure!(is_new, at, "%{id} is defined twice");
            binary.instructions.push(Instruction { is_local, ..instruction });
            binary.globals.extend((!is_local).then_some(index as u32));
            if matches!(opcode, opcode::FUNCTION | opcode::FUNCTION_END) {
                let is_in_turn = is_local == (opcode == opcode::FUNCTION_END);
                ensure!(is_in_turn, at, "`Op{}` is out of place", entry.name());
                is_local = !is_local;
            }
            next += length;
        }
        ensure!(!is_local, 4 * next as u32, "the file ends inside a function");
        Ok(binary)
    }

    pub fn definition(&self, id: Id, at: u32) -> Result<Instruction<'a>> {
        match self.definitions.get(id) {
            Some(index) => Ok(self.instructions[index as usize]),
            None => fail!(at, "%{id} is not defined"),
        }
    }

    /// The instructions outside functions, and each `OpFunction`.
    pub fn globals(&self) -> impl Iterator<Item = Instruction<'a>> {
        self.globals.iter().map(|&index| self.instructions[index as usize])
    }

    /// What lies between an `OpFunction` and its end.
    pub fn inside(&self, function: Instruction) -> &[Instruction<'a>] {
        let rest = &self.instructions[function.index + 1..];
        &rest[..rest.iter().take_while(|it| it.opcode != opcode::FUNCTION_END).count()]
    }
}
