//! Instructions as words, sorted into the sections of a binary.

use rustc_hash::FxHashMap;

use super::Id;
use super::environment::Environment;
use super::needs::Needs;
use crate::error::{OffsetError, Result, ensure, fail};
use crate::grammar::{Entry, Kind, MAGIC, OperandWalk};
use crate::ir::SmallList;
use crate::tables::{khronos, opcode};

/// An instruction's length shares a word with its opcode.
pub const MOST_WORDS: usize = 0xffff;

/// In the order that the specification gives them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Capabilities,
    Extensions,
    Imports,
    Model,
    EntryPoints,
    Modes,
    Sources,
    Names,
    Processes,
    Decorations,
    Groups,
    GroupUses,
    Globals,
    Declarations,
    Definitions,
    /// The function being written, but for its phis and late variables.
    Body,
    /// The variables that have to move to the start of that function.
    Variables,
}

impl Section {
    /// The section of an instruction that cannot stand in a function.
    pub fn of(instruction: Entry) -> Option<Self> {
        use opcode::*;
        Some(match instruction.opcode()? {
            CAPABILITY | CONDITIONAL_CAPABILITY_INTEL => Self::Capabilities,
            EXTENSION | CONDITIONAL_EXTENSION_INTEL => Self::Extensions,
            EXT_INST_IMPORT => Self::Imports,
            MEMORY_MODEL | SAMPLER_IMAGE_ADDRESSING_MODE_NV => Self::Model,
            ENTRY_POINT | CONDITIONAL_ENTRY_POINT_INTEL => Self::EntryPoints,
            EXECUTION_MODE | EXECUTION_MODE_ID => Self::Modes,
            STRING | SOURCE | SOURCE_CONTINUED | SOURCE_EXTENSION => Self::Sources,
            NAME | MEMBER_NAME => Self::Names,
            MODULE_PROCESSED => Self::Processes,
            DECORATE | DECORATE_ID | DECORATE_STRING => Self::Decorations,
            MEMBER_DECORATE | MEMBER_DECORATE_ID_EXT | MEMBER_DECORATE_STRING => Self::Decorations,
            DECORATION_GROUP => Self::Groups,
            GROUP_DECORATE | GROUP_MEMBER_DECORATE => Self::GroupUses,
            _ if ["Type", "Constant", "SpecConstant"]
                .iter()
                .any(|start| instruction.name().starts_with(start)) =>
            {
                Self::Globals
            }
            _ => return None,
        })
    }
}

#[derive(Default)]
pub struct Writer {
    /// The byte of the text that the next instructions come from.
    pub at: u32,
    pub needs: Needs,
    /// Each instruction is preceded by its `at`.
    sections: [Vec<u32>; Section::Variables as usize + 1],
    last_id: Id,
    /// The declarations that must not or need not be repeated, by opcode and operands.
    shared: FxHashMap<Box<[u32]>, Id>,
    walk: OperandWalk,
    written: usize,
    count: usize,
    max_bytes: usize,
}

impl Writer {
    pub fn new(max_bytes: usize) -> Self {
        Self { max_bytes, ..Self::default() }
    }

    pub fn new_id(&mut self) -> Id {
        self.last_id += 1;
        self.last_id
    }

    pub fn section(&mut self, section: Section) -> &mut Vec<u32> {
        &mut self.sections[section as usize]
    }

    /// Writes an instruction. `operands` start with its type and result, if it has them.
    pub fn emit(&mut self, section: Section, opcode: u32, operands: &[u32]) -> Result {
        self.examine(Entry::core(opcode), operands)?;
        self.append(section, opcode, operands)
    }

    /// Writes an instruction that has been examined, or needs nothing.
    pub fn append(&mut self, section: Section, opcode: u32, operands: &[u32]) -> Result {
        let length = operands.len() + 1;
        ensure!(
            length <= MOST_WORDS,
            self.at,
            "`Op{}` would have {length} words, and an instruction holds at most {MOST_WORDS}",
            Entry::core(opcode).name()
        );
        self.written += 4 * length;
        if self.written > self.max_bytes {
            return Err(OffsetError::too_large(self.at, self.max_bytes));
        }
        self.count += 1;
        let (at, words) = (self.at, self.section(section));
        words.reserve(length + 1);
        words.extend([at, (length as u32) << 16 | opcode]);
        words.extend(operands.iter().copied());
        Ok(())
    }

    /// The id of a type or constant, which is declared unless an equal one has been.
    pub fn share(&mut self, opcode: u32, ty: Option<Id>, operands: &[u32]) -> Result<Id> {
        let mut key = SmallList::<_, 8>::from_slice(&[opcode, ty.unwrap_or(0)]);
        key.extend_from_slice(operands);
        if let Some(&id) = self.shared.get(&key[..]) {
            return Ok(id);
        }
        let id = self.new_id();
        self.emit(Section::Globals, opcode, &[ty.as_slice(), &[id], operands].concat())?;
        self.shared.insert(key[..].into(), id);
        Ok(id)
    }

    /// A constant of the type `i32`.
    pub fn word_constant(&mut self, value: u32) -> Result<Id> {
        let ty = self.share(opcode::TYPE_INT, None, &[32, 0])?;
        self.share(opcode::CONSTANT, Some(ty), &[value])
    }

    /// Notes what an instruction and its enumerants need, and that no operand is missing.
    #[inline]
    pub fn examine(&mut self, instruction: Entry, operands: &[u32]) -> Result {
        self.needs.entry(instruction, self.at);
        let row = instruction.row();
        let rest = &operands[usize::from(row.has_type) + usize::from(row.has_result)..];
        if instruction.takes_only_ids(rest.len()) {
            Ok(())
        } else {
            self.examine_choices(instruction, rest)
        }
    }

    fn examine_choices(&mut self, instruction: Entry, mut rest: &[u32]) -> Result {
        let has_choices = |kind| matches!(kind, Kind::Enum(_) | Kind::Opcode);
        if !instruction.parameters().iter().any(|parameter| has_choices(parameter.kind)) {
            return Ok(());
        }
        let mut last_choice = None;
        self.walk.start(instruction);
        while let [word, after @ ..] = rest {
            let table = match self.walk.next() {
                None => {
                    fail!(self.at, "{} takes fewer operands", subject(instruction, last_choice))
                }
                Some(Kind::Text) => {
                    let end = rest.iter().position(|word| word >> 24 == 0);
                    rest = end.map_or(&[], |end| &rest[end + 1..]);
                    continue;
                }
                Some(Kind::Enum(table)) => Some(table),
                Some(Kind::Opcode) => Some(khronos::CORE),
                Some(_) => None,
            };
            if let Some(table) = table {
                ensure!(self.walk.enter(table, *word), self.at, "{word} is no {}", table.name());
                self.needs.enumerant(table, *word, self.at);
                last_choice = Some((table, *word));
            }
            rest = after;
        }
        let subject = || subject(instruction, last_choice);
        ensure!(self.walk.may_end(), self.at, "{} needs more operands", subject());
        Ok(())
    }

    /// Gives the words, and the byte of the text behind each instruction.
    pub fn finish(mut self, environment: &Environment) -> Result<(Vec<u32>, Vec<u32>)> {
        for &capability in &environment.capabilities {
            self.append(Section::Capabilities, opcode::CAPABILITY, &[capability])?;
        }
        for extension in &environment.extensions {
            let name = self.text(extension)?;
            self.append(Section::Extensions, opcode::EXTENSION, &name)?;
        }
        // Generator 0 is for tools that Khronos has not given a number.
        let version = 1 << 16 | u32::from(environment.minor) << 8;
        let header = [MAGIC, version, 0, self.last_id + 1, 0];
        let mut words = Vec::with_capacity(header.len() + self.written / 4);
        let mut origins = Vec::with_capacity(self.count);
        words.extend(header);
        for section in self.sections {
            let mut rest = &section[..];
            while let [at, from_first @ ..] = rest {
                let instruction;
                (instruction, rest) = from_first.split_at((from_first[0] >> 16) as usize);
                origins.push(*at);
                words.extend_from_slice(instruction);
            }
        }
        Ok((words, origins))
    }

    /// A string as words, with the zero that ends it.
    pub fn text(&self, text: &[u8]) -> Result<Vec<u32>> {
        ensure!(!text.contains(&0), self.at, "a string in a binary cannot hold `\\00`");
        let mut words = vec![0; text.len() / 4 + 1];
        for (index, &byte) in text.iter().enumerate() {
            words[index / 4] |= u32::from(byte) << (index % 4 * 8);
        }
        Ok(words)
    }

    pub fn name(&mut self, target: Id, name: &str) -> Result {
        if crate::dialect::is_anonymous(name) {
            return Ok(());
        }
        let operands = [&[target], &self.text(name.as_bytes())?[..]].concat();
        self.append(Section::Names, opcode::NAME, &operands)
    }
}

/// What settles how many operands there are: the last enumerant, or else the instruction.
fn subject(instruction: Entry, choice: Option<(crate::grammar::Table, u32)>) -> String {
    match choice {
        Some((table, value)) => format!("the {} `{}`", table.name(), table.spelling(value)),
        None => format!("`Op{}`", instruction.name()),
    }
}
