//! SPIR-V's instructions and enumerants, and the walk over an instruction's operands.
//!
//! An instruction set and an enum are the same thing here: a [`Table`] of named values, each of
//! which may take operands and need a version, capabilities or extensions.

use crate::ir::SmallList;
use crate::tables::{
    CAPABILITIES, ENTRIES, ENTRY_NAMES, ENTRY_OF_OPCODE, EXTENSIONS, PARAMETERS, TABLES,
    TableRange, Text, khronos, opcode, semantics,
};

/// A binary's `<id>`. No id is 0.
pub type Id = u32;

/// `BFloat16KHR`, as an operand of `OpTypeFloat`.
pub const BRAIN_ENCODING: u32 = 0;
/// The first word of a binary.
pub const MAGIC: u32 = 0x0723_0203;
/// The newest SPIR-V version is 1.6.
pub const NEWEST_MINOR: u8 = 6;
/// In place of a minor version: no version adds the entry, or none removes it.
pub const NEVER: u8 = u8::MAX;

// Groups of the bits of memory semantics.
pub const RELEASES: u32 = semantics::RELEASE | semantics::ACQUIRE_RELEASE;
pub const ACQUIRES: u32 = semantics::ACQUIRE | semantics::ACQUIRE_RELEASE;
pub const VULKAN_STORAGE: u32 = semantics::UNIFORM_MEMORY
    | semantics::WORKGROUP_MEMORY
    | semantics::IMAGE_MEMORY
    | semantics::OUTPUT_MEMORY;

/// The extended instruction sets that have tables, by the names they are imported under.
pub const SETS: [(&str, Table); 4] = [
    ("GLSL.std.450", khronos::GL),
    ("OpenCL.std", khronos::CL),
    ("DebugInfo", khronos::DEBUG_INFO),
    ("OpenCL.DebugInfo.100", khronos::OPEN_CLDEBUG_INFO),
];

/// An instruction set or an enum.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Table(pub u8);

pub struct TableRow {
    pub name: Text,
    pub is_mask: bool,
    pub entries: TableRange,
    pub names: TableRange,
}

/// An instruction or an enumerant.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Entry(pub u16);

pub struct EntryRow {
    pub name: Text,
    pub value: u32,
    pub has_type: bool,
    pub has_result: bool,
    pub parameters: TableRange,
    /// The fewest and the most operands that it can have if all of them are ids.
    pub leading_ids: (u8, u8),
    /// The minor version that made it core.
    pub since: u8,
    /// The last minor version that has it.
    pub until: u8,
    pub capabilities: TableRange,
    pub extensions: TableRange,
}

#[derive(Debug, Clone, Copy)]
pub struct Parameter {
    pub kind: Kind,
    pub count: Count,
}

/// What an operand's words mean.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Id,
    Word,
    Text,
    /// The instruction that `OpSpecConstantOp` stands for.
    Opcode,
    /// Only in the tables: a [`OperandWalk`] gives the two halves.
    IdAndWord,
    Enum(Table),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Count {
    One,
    Optional,
    Many,
}

impl Table {
    fn row(self) -> &'static TableRow {
        &TABLES[usize::from(self.0)]
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (0..TABLES.len() as u8).map(Self)
    }

    pub fn name(self) -> &'static str {
        self.row().name.as_str()
    }

    pub fn is_mask(self) -> bool {
        self.row().is_mask
    }

    /// Whether this is one of MLIR's enum attributes, which have lower-case names.
    pub fn is_attribute(self) -> bool {
        self.name().starts_with(char::is_lowercase)
    }

    /// All names, aliases too.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        self.row().names.of(&ENTRY_NAMES).iter().map(|(name, _)| name.as_str())
    }

    pub fn named(self, name: &str) -> Option<Entry> {
        let names = self.row().names.of(&ENTRY_NAMES);
        let index = names.binary_search_by(|(known, _)| known.as_str().cmp(name)).ok()?;
        Some(names[index].1)
    }

    pub fn entry(self, value: u32) -> Option<Entry> {
        let run = self.row().entries;
        let entries = run.of(&ENTRIES);
        // The values that are met most are small, and have few gaps between them.
        let near = entries.len().min(value as usize + 1);
        let index = match entries[..near].last() {
            Some(last) if last.value == value => near - 1,
            _ => entries[..near].binary_search_by_key(&value, |entry| entry.value).ok()?,
        };
        Some(Entry(run.0 + index as u16))
    }

    /// The entries that a value stands for: one, or one for each bit of a mask.
    pub fn parts(self, value: u32) -> impl Iterator<Item = Option<Entry>> {
        let mut rest = Some(value);
        std::iter::from_fn(move || {
            let value = rest?;
            let part = if self.is_mask() { value & value.wrapping_neg() } else { value };
            rest = Some(value - part).filter(|&rest| rest != 0);
            Some(self.entry(part))
        })
    }

    pub fn has(self, value: u32) -> bool {
        self.parts(value).all(|part| part.is_some())
    }

    /// A value's name, or a mask's names with bars between them.
    pub fn spelling(self, value: u32) -> String {
        self.parts(value).flatten().map(Entry::name).collect::<Vec<_>>().join("|")
    }
}

impl Entry {
    /// Whether its operands are just so many ids, as most instructions' are.
    pub fn takes_only_ids(self, count: usize) -> bool {
        let (least, most) = self.row().leading_ids;
        (usize::from(least)..=usize::from(most)).contains(&count)
    }

    pub fn row(self) -> &'static EntryRow {
        &ENTRIES[usize::from(self.0)]
    }

    /// The core instruction with an opcode that the code names.
    pub fn core(opcode: u32) -> Self {
        Self::of_opcode(opcode).expect("the opcode is a constant from the grammar")
    }

    pub fn of_opcode(opcode: u32) -> Option<Self> {
        match ENTRY_OF_OPCODE.get(opcode as usize) {
            Some(&entry) => entry,
            None => khronos::CORE.entry(opcode),
        }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (0..ENTRIES.len() as u16).map(Self)
    }

    pub fn name(self) -> &'static str {
        self.row().name.as_str()
    }

    pub fn value(self) -> u32 {
        self.row().value
    }

    pub fn table(self) -> Table {
        Table(TABLES.iter().take_while(|table| table.entries.0 <= self.0).count() as u8 - 1)
    }

    /// The opcode, if this is a core instruction.
    pub fn opcode(self) -> Option<u32> {
        // The core instructions are the first table.
        (self.0 < TABLES[0].entries.1).then(|| self.value())
    }

    pub fn parameters(self) -> &'static [Parameter] {
        self.row().parameters.of(&PARAMETERS)
    }

    /// Any one of these enables the entry. For a capability, these are the ones it implies.
    pub fn capabilities(self) -> &'static [Entry] {
        self.row().capabilities.of(&CAPABILITIES)
    }

    /// Any one of these provides the entry before its version.
    pub fn extensions(self) -> impl Iterator<Item = &'static str> + Clone {
        self.row().extensions.of(&EXTENSIONS).iter().map(|name| name.as_str())
    }

    pub fn declares_type(self) -> bool {
        self.row().has_result && self.name().starts_with("Type")
    }

    /// Whether a module may declare this type twice with the same operands.
    pub fn may_repeat(self) -> bool {
        use opcode::*;
        matches!(
            self.opcode(),
            Some(
                TYPE_ARRAY
                    ..=TYPE_STRUCT
                        | TYPE_POINTER
                        | TYPE_UNTYPED_POINTER_KHR
                        | TYPE_NODE_PAYLOAD_ARRAY_AMDX
            )
        )
    }

    /// Whether this may stand between functions as well as before them.
    pub fn stands_among_functions(self) -> bool {
        use opcode::*;
        matches!(self.opcode(), Some(LINE | NO_LINE | EXT_INST | EXT_INST_WITH_FORWARD_REFS_KHR))
    }

    pub fn ends_block(self) -> bool {
        self.opcode().is_some_and(ends_block)
    }
}

pub fn ends_block(opcode: u32) -> bool {
    use opcode::*;
    matches!(
        opcode,
        BRANCH
            ..=UNREACHABLE
                | TERMINATE_INVOCATION
                | IGNORE_INTERSECTION_KHR
                | TERMINATE_RAY_KHR
                | EMIT_MESH_TASKS_EXT
                | ABORT_KHR
    )
}

/// The operands that an instruction still takes. Enumerants add their own as they are met.
#[derive(Default)]
pub struct OperandWalk {
    /// Last first.
    pending: SmallList<Parameter, 8>,
}

impl OperandWalk {
    pub fn start(&mut self, instruction: Entry) {
        self.pending.clear();
        self.expect(instruction.parameters());
    }

    pub fn expect(&mut self, parameters: &[Parameter]) {
        self.pending.extend(parameters.iter().rev().copied());
    }

    /// The kind of the next operand, given that there is one.
    pub fn next(&mut self) -> Option<Kind> {
        let Parameter { kind, count } = *self.pending.last()?;
        if count != Count::Many {
            self.pending.pop();
        }
        if kind == Kind::IdAndWord {
            self.pending.push(Parameter { kind: Kind::Word, count: Count::One });
            return Some(Kind::Id);
        }
        Some(kind)
    }

    /// Expects the operands of an enumerant or inner opcode. False if `value` is unknown.
    pub fn enter(&mut self, table: Table, value: u32) -> bool {
        let at = self.pending.len();
        for part in table.parts(value) {
            let Some(part) = part else { return false };
            self.pending.insert_many(at, part.parameters().iter().rev().copied());
        }
        true
    }

    pub fn may_end(&self) -> bool {
        self.pending.iter().all(|parameter| parameter.count != Count::One)
    }
}
