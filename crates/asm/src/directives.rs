//! The table of all directives. Each belongs to one part of the assembler, and its handler is given
//! that part alone.
//!
//! A handler starts at the token after the directive's name, and need not check for the line's end.

use crate::machine::{Fields, YamlHandler};
use crate::{emitter, machine, reader, scope};

/// Directives whose handlers need the same part.
#[derive(Clone, Copy)]
pub enum Table {
    Reader(reader::Directives),
    Scope(scope::Directives),
    Emitter(emitter::Directives),
    Machine(machine::Directives),
    Fields(machine::Directives<Box<dyn Fields>>),
    Yaml(machine::Directives<YamlHandler>),
    /// `.incbin`, which takes bytes from the reader to the emitter.
    BinaryFile,
}

const TABLES: &[Table] = &[
    Table::Emitter(emitter::DATA),
    Table::Emitter(emitter::DEFINITIONS),
    Table::Reader(reader::CONDITIONS),
    Table::Reader(reader::MACROS),
    Table::Reader(reader::INCLUDES),
    Table::Reader(reader::MESSAGES),
    Table::Scope(scope::DIRECTIVES),
    Table::Emitter(emitter::FILES),
    Table::Emitter(emitter::FRAMES),
    Table::Emitter(emitter::PADDING),
    Table::Emitter(emitter::SECTIONS),
    Table::Machine(machine::DIRECTIVES),
    Table::Machine(machine::REGISTERS),
    Table::Machine(machine::ROUNDTRIP),
    Table::Fields(machine::FIELD_BLOCKS),
    Table::Yaml(machine::YAML_BLOCKS),
    Table::BinaryFile,
];

impl Table {
    #[inline]
    pub const fn name(self, row: usize) -> Option<&'static str> {
        const fn name_in<T>(rows: &[(&'static str, T)], row: usize) -> Option<&'static str> {
            if row < rows.len() { Some(rows[row].0) } else { None }
        }
        match self {
            Self::Reader(rows) => name_in(rows, row),
            Self::Scope(rows) => name_in(rows, row),
            Self::Emitter(rows) => name_in(rows, row),
            Self::Machine(rows) => name_in(rows, row),
            Self::Fields(rows) => name_in(rows, row),
            Self::Yaml(rows) => name_in(rows, row),
            Self::BinaryFile => name_in(&[(".incbin", ())], row),
        }
    }
}

const SLOTS: usize = 1024;

/// A hash table of each directive's table and row, made by the compiler. A name whose slot is taken
/// has the next free one.
static INDEX: [Option<(u8, u8)>; SLOTS] = {
    let (mut index, mut table) = ([None; SLOTS], 0);
    while table < TABLES.len() {
        let mut row = 0;
        while let Some(name) = TABLES[table].name(row) {
            let mut slot = first_slot(name.as_bytes());
            while index[slot].is_some() {
                slot = (slot + 1) % SLOTS;
            }
            index[slot] = Some((table as u8, row as u8));
            row += 1;
        }
        table += 1;
    }
    index
};

/// A hash of the length and a few letters, which is the same in upper and lower case.
#[inline]
const fn first_slot(name: &[u8]) -> usize {
    let [_, second, .., last] = *name else { return 0 };
    let letters = u32::from_le_bytes([second, name[name.len() / 2], last, 0]) | 0x20_2020;
    ((letters | (name.len() as u32) << 24).wrapping_mul(0x9e37_79b1) >> (32 - SLOTS.ilog2()))
        as usize
}

/// The table and the row of a directive, whose name may be in any case.
#[inline]
pub fn find(name: &str) -> Option<(Table, usize)> {
    let mut slot = first_slot(name.as_bytes());
    loop {
        let (table, row) = INDEX[slot]?;
        let (table, row) = (TABLES[usize::from(table)], usize::from(row));
        if is_named(name, table.name(row)?) {
            return Some((table, row));
        }
        slot = (slot + 1) % SLOTS;
    }
}

/// Whether a word is a directive's name in any case. Comparing the bytes as they are is quicker.
#[inline]
pub fn is_named(word: &str, name: &str) -> bool {
    word.len() == name.len() && (word == name || word.eq_ignore_ascii_case(name))
}

/// The name of every directive that can start a statement outside a block, each with its dot.
pub fn names() -> impl Iterator<Item = &'static str> {
    TABLES.iter().flat_map(|table| (0..).map_while(|row| table.name(row)))
}
