//! Writes `.debug_line`: a header with the files, and a program for each section's rows.

use gfxas_object::SectionId;
use rustc_hash::FxHashMap;

use super::files::File;
use super::lines::Row;
use super::table::{PLAIN, Table};
use super::{ADDRESS_SIZE, WORD};
use crate::emitter::Emitter;
use crate::emitter::section::{Attributes, Position};

const LINE_BASE: i64 = -5;
const LINE_RANGE: u64 = 14;
/// The number of operands of each standard opcode. Special opcodes follow these.
const OPERAND_COUNTS: [u8; 12] = [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];
const FIRST_SPECIAL: u64 = OPERAND_COUNTS.len() as u64 + 1;
/// The words that [`CONST_ADD_PC`] advances by.
const CONSTANT_STEP: u64 = (255 - FIRST_SPECIAL) / LINE_RANGE;

const COPY: u8 = 1;
const ADVANCE_PC: u8 = 2;
const ADVANCE_LINE: u8 = 3;
const SET_FILE: u8 = 4;
const SET_COLUMN: u8 = 5;
const NEGATE_STMT: u8 = 6;
const SET_BASIC_BLOCK: u8 = 7;
const CONST_ADD_PC: u8 = 8;
const SET_PROLOGUE_END: u8 = 10;
const SET_EPILOGUE_BEGIN: u8 = 11;
const SET_ISA: u8 = 12;
const END_SEQUENCE: [u8; 3] = [0, 1, 1];
const SET_ADDRESS: [u8; 3] = [0, 1 + ADDRESS_SIZE, 2];
const SET_DISCRIMINATOR: u8 = 4;

// The columns of DWARF 5's folder and file lists: a content type, then a form.
const PATH_COLUMN: &[u8] = &[1, 0x1f];
const FOLDER_COLUMN: &[u8] = &[2, 0x0f];
const MD5_COLUMN: &[u8] = &[5, 0x1e];
const TEXT_COLUMN: &[u8] = &[0x81, 0x40, 0x1f];

/// `.debug_line_str`, which holds each string once.
struct Strings {
    start: Position,
    table: Table,
    offsets: FxHashMap<Vec<u8>, u64>,
}

impl Strings {
    fn position_of(&mut self, text: &[u8]) -> Position {
        self.start.plus(*self.offsets.entry(text.into()).or_insert_with(|| {
            let offset = self.table.bytes.len() as u64;
            self.table.string(text);
            offset
        }))
    }
}

impl Emitter<'_, '_> {
    /// False if there is nothing to write.
    pub(super) fn write_line_table(&mut self) -> bool {
        if self.dwarf.files.numbered.is_empty() && self.dwarf.files.root.is_none() {
            return false;
        }
        let version = self.dwarf_version();
        self.table_start(".debug_line", PLAIN);
        let mut table = Table::default();
        table.counted(|table| {
            table.number(version.into(), 2);
            table.put(if version >= 5 { &[ADDRESS_SIZE, 0] } else { &[] });
            table.counted(|table| self.write_header(version, table));
            for (section, rows) in self.rows_by_section() {
                self.write_sequence(section, &rows, table);
            }
        });
        self.emit_table(".debug_line", PLAIN, &table);
        true
    }

    fn write_header(&mut self, version: u16, table: &mut Table) {
        // The unit of addresses, one operation an instruction, and rows that are statements.
        table.put(if version >= 4 { &[WORD as u8, 1, 1] } else { &[WORD as u8, 1] });
        table.put(&[LINE_BASE as u8, LINE_RANGE as u8, FIRST_SPECIAL as u8]).put(&OPERAND_COUNTS);
        if version >= 5 {
            return self.write_lists_with_columns(table);
        }
        for folder in &self.dwarf.files.folders {
            table.string(&self.mapped(folder));
        }
        table.put(&[0]);
        for (file, _) in self.dwarf.files.numbered.values() {
            table.string(&file.name).unsigned(file.folder as u64).put(&[0, 0]);
        }
        table.put(&[0]);
    }

    fn write_lists_with_columns(&mut self, table: &mut Table) {
        let start = self.table_start(".debug_line_str", Attributes::STRINGS);
        let mut strings = Strings { start, table: Table::default(), offsets: FxHashMap::default() };
        let files = &self.dwarf.files;
        table.put(&[1]).put(PATH_COLUMN).unsigned(files.folders.len() as u64 + 1);
        table.offset(strings.position_of(&self.working_folder()));
        for folder in &files.folders {
            table.offset(strings.position_of(&self.mapped(folder)));
        }

        let numbered = || files.numbered.values().map(|(file, _)| file);
        let root =
            files.root.as_ref().map(|root| File { name: self.mapped(&root.name), ..root.clone() });
        let all: Vec<&File> =
            root.as_ref().or(numbered().next()).into_iter().chain(numbered()).collect();
        let has_md5 = all.iter().all(|file| file.md5.is_some());
        let has_text = all.iter().any(|file| file.text.is_some());
        let optional = [has_md5.then_some(MD5_COLUMN), has_text.then_some(TEXT_COLUMN)];
        let columns: Vec<_> = [PATH_COLUMN, FOLDER_COLUMN]
            .into_iter()
            .chain(optional.into_iter().flatten())
            .collect();
        table.put(&[columns.len() as u8]).put(&columns.concat()).unsigned(all.len() as u64);
        for file in all {
            table.offset(strings.position_of(&file.name)).unsigned(file.folder as u64);
            if has_md5 {
                table.put(&file.md5.unwrap_or(0).to_be_bytes());
            }
            if has_text {
                table.offset(strings.position_of(file.text.as_deref().unwrap_or_default()));
            }
        }
        self.emit_table(".debug_line_str", Attributes::STRINGS, &strings.table);
    }

    /// The sections in order of their first rows, each with its rows in order of address.
    fn rows_by_section(&self) -> Vec<(SectionId, Vec<(Position, Row)>)> {
        let (mut groups, mut indices) = (Vec::new(), FxHashMap::default());
        for &(position, row) in &self.dwarf.lines.rows {
            let section = self.sections.section_of(position);
            let index = *indices.entry(section).or_insert_with(|| {
                groups.push((section, Vec::new()));
                groups.len() - 1
            });
            groups[index].1.push((position, row));
        }
        for (_, rows) in &mut groups {
            rows.sort_by_key(|&(position, _)| self.sections.offset_of(position));
        }
        groups
    }

    fn write_sequence(&self, section: SectionId, rows: &[(Position, Row)], table: &mut Table) {
        let has_discriminators = self.dwarf_version() >= 4;
        let (mut state, mut address) = (Row::default(), None);
        let mut words_to = |position, table: &mut Table| {
            let offset = self.sections.offset_of(position);
            let from = *address.get_or_insert_with(|| {
                table.put(&SET_ADDRESS).address(position);
                offset
            });
            address = Some(offset - (offset - from) % WORD);
            (offset - from) / WORD
        };
        for &(position, row) in rows {
            write_changes(&state, &row, has_discriminators, table);
            let words = words_to(position, table);
            write_step(i64::from(row.line) - i64::from(state.line), words, table);
            state = row;
        }
        match words_to(self.sections.end_of(section), table) {
            0 => table,
            CONSTANT_STEP => table.put(&[CONST_ADD_PC]),
            words => table.put(&[ADVANCE_PC]).unsigned(words),
        }
        .put(&END_SEQUENCE);
    }
}

/// Sets all of a row but its line and address.
fn write_changes(old: &Row, new: &Row, has_discriminators: bool, table: &mut Table) {
    if new.file != old.file {
        table.put(&[SET_FILE]).unsigned(new.file.into());
    }
    if new.column != old.column {
        table.put(&[SET_COLUMN]).unsigned(new.column.into());
    }
    if new.discriminator != 0 && has_discriminators {
        let mut operation = Table::default();
        operation.put(&[SET_DISCRIMINATOR]).unsigned(new.discriminator.into());
        table.put(&[0, operation.bytes.len() as u8]).put(&operation.bytes);
    }
    if new.isa != old.isa {
        table.put(&[SET_ISA]).unsigned(new.isa.into());
    }
    let marks = [
        (new.is_statement != old.is_statement, NEGATE_STMT),
        (new.basic_block, SET_BASIC_BLOCK),
        (new.prologue_end, SET_PROLOGUE_END),
        (new.epilogue_begin, SET_EPILOGUE_BEGIN),
    ];
    table.bytes.extend(marks.iter().filter(|mark| mark.0).map(|mark| mark.1));
}

/// Advances the line and the address, and adds a row, in as few bytes as special opcodes allow.
fn write_step(lines: i64, words: u64, table: &mut Table) {
    let is_far = !(LINE_BASE..LINE_BASE + LINE_RANGE as i64).contains(&lines);
    if is_far {
        table.put(&[ADVANCE_LINE]).signed(lines);
    }
    let lines = if is_far { 0 } else { lines };
    let special = |words: u64| {
        u8::try_from(FIRST_SPECIAL + (lines - LINE_BASE) as u64 + words.min(256) * LINE_RANGE).ok()
    };
    if lines == 0 && words == 0 {
        table.put(&[COPY]);
    } else if let Some(opcode) = special(words) {
        table.put(&[opcode]);
    } else if let Some(opcode) = words.checked_sub(CONSTANT_STEP).and_then(special) {
        table.put(&[CONST_ADD_PC, opcode]);
    } else {
        let last = special(0).filter(|_| !is_far).unwrap_or(COPY);
        table.put(&[ADVANCE_PC]).unsigned(words).put(&[last]);
    }
}
