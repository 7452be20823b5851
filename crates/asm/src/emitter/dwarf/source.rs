//! `-g`: DWARF that describes the assembly source, so that a debugger or profiler shows its lines.

use gfxas_object::{SectionId, elf};
use rustc_hash::FxHashMap;

use super::files::File;
use super::lines::Row;
use super::table::{PLAIN, Table};
use super::{ADDRESS_SIZE, State};
use crate::emitter::Emitter;
use crate::emitter::section::Position;
use crate::scope::SymbolId;
use crate::session::FileId;

const PRODUCER: &str = concat!("gfxas ", env!("CARGO_PKG_VERSION"));
/// `DW_LANG_Mips_Emitter`, which every assembler uses.
const ASSEMBLY_LANGUAGE: u64 = 0x8001;

// The starts of the two abbreviations: a code, a tag, and whether there are children.
const UNIT: [u8; 3] = [1, 0x11, 1];
const LABEL: [u8; 3] = [2, 0x0a, 0];

// Attributes, each with its form.
const NAME: [u8; 2] = [0x03, 0x08];
const LOW_PC: [u8; 2] = [0x11, 0x01];
const HIGH_PC: [u8; 2] = [0x12, 0x01];
const LANGUAGE: [u8; 2] = [0x13, 0x05];
const COMP_DIR: [u8; 2] = [0x1b, 0x08];
const PRODUCER_NAME: [u8; 2] = [0x25, 0x08];
const DECL_FILE: [u8; 2] = [0x3a, 0x06];
const DECL_LINE: [u8; 2] = [0x3b, 0x06];
const NO_MORE: [u8; 2] = [0, 0];
// Attributes whose form depends on the version.
const STMT_LIST: u8 = 0x10;
const RANGES: u8 = 0x55;

/// `DW_RLE_start_length`.
const RANGE_OF_LENGTH: u8 = 7;
/// The bytes of `.debug_rnglists` before its first list.
const RANGE_LISTS_HEADER: u64 = 12;

#[derive(Default)]
pub struct Description {
    file_numbers: FxHashMap<FileId, u32>,
    labels: Vec<(SymbolId, Position, Row)>,
}

/// A section with instructions.
struct Code {
    start: Position,
    end: Position,
    size: u64,
}

impl Emitter<'_, '_> {
    #[inline]
    pub fn describes_source(&self) -> bool {
        self.session.options.debug.generate && !self.dwarf.files.are_stated
    }

    /// Forgets what was noted before the source turned out to describe itself.
    pub(super) fn drop_source_description(&mut self) {
        let frames = std::mem::take(&mut self.dwarf.frames);
        *self.dwarf = State { frames, ..State::default() };
    }

    pub fn describe_instruction(&mut self) {
        let row = self.current_row();
        self.dwarf.lines.rows.push((self.sections.position(), row));
    }

    pub fn describe_label(&mut self, id: SymbolId) {
        let is_code = self.sections.current().attributes.flags & elf::SHF_EXECINSTR != 0;
        if is_code && !self.symbols[id].temporary {
            let row = self.current_row();
            self.dwarf.source.labels.push((id, self.sections.position(), row));
        }
    }

    /// The code of a macro counts as the line of its outermost call.
    fn current_row(&mut self) -> Row {
        let site = self.session.sources.outside_expansions(self.session.passing_site(0));
        self.file_number(FileId::default());
        let line = self.session.sources.line_number(site) as u32;
        Row { file: self.file_number(site.file), line, ..Row::default() }
    }

    fn file_number(&mut self, id: FileId) -> u32 {
        *self.dwarf.source.file_numbers.entry(id).or_insert_with(|| {
            let files = &mut self.dwarf.files;
            let stated =
                self.session.options.debug.main_file.as_deref().filter(|_| files.root.is_none());
            let name = stated.unwrap_or(self.session.sources.file(id).source.name()).as_bytes();
            files.root.get_or_insert_with(|| File { name: name.into(), ..File::default() });
            let (file, number) = (files.entry(b"", name), files.numbered.len() as u32 + 1);
            files.numbered.insert(number.into(), (file, Default::default()));
            number
        })
    }

    pub(super) fn write_source_description(&mut self) {
        let code = self.code_sections();
        if !self.describes_source() || code.is_empty() {
            return;
        }
        let version = self.dwarf_version();
        let unit = self.table_start(".debug_info", PLAIN);
        let abbreviations = self.table_start(".debug_abbrev", PLAIN);
        self.emit_table(".debug_aranges", PLAIN, &address_ranges(unit, &code));
        let ranges = (code.len() > 1 && version > 2).then(|| self.write_ranges(version, &code));
        self.emit_table(".debug_abbrev", PLAIN, &abbreviation_table(version, ranges.is_some()));
        let lines = self.table_start(".debug_line", PLAIN);
        let mut table = Table::default();
        table.counted(|table| {
            table.number(version.into(), 2);
            match version {
                5.. => table.put(&[1, ADDRESS_SIZE]).offset(abbreviations),
                _ => table.offset(abbreviations).put(&[ADDRESS_SIZE]),
            };
            table.put(&UNIT[..1]).offset(lines);
            match ranges {
                Some(ranges) => table.offset(ranges),
                None => table.address(code[0].start).address(code[0].end),
            };
            self.write_names_and_labels(table);
        });
        self.emit_table(".debug_info", PLAIN, &table);
    }

    fn write_names_and_labels(&self, table: &mut Table) {
        let root = self.dwarf.files.root.as_ref().map(|root| self.mapped(&root.name));
        table.string(&root.unwrap_or_default()).string(&self.working_folder());
        table.string(PRODUCER.as_bytes()).number(ASSEMBLY_LANGUAGE, 2);
        for &(id, position, Row { file, line, .. }) in &self.dwarf.source.labels {
            table.put(&LABEL[..1]).string(self.symbols.name(id).as_bytes());
            table.number(file.into(), 4).number(line.into(), 4).address(position);
        }
        table.put(&[0]);
    }

    fn code_sections(&self) -> Vec<Code> {
        let sections = (0..).map(SectionId).zip(&self.sections.all);
        let code = sections.filter(|(_, section)| section.has_instructions).map(|(id, _)| {
            let (start, end) = (self.sections.start_of(id), self.sections.end_of(id));
            Code { start, end, size: self.sections.offset_of(end) }
        });
        code.collect()
    }

    /// Gives the start of the list.
    fn write_ranges(&mut self, version: u16, code: &[Code]) -> Position {
        let mut table = Table::default();
        let (section, header) = if version >= 5 {
            table.counted(|table| {
                table.number(5, 2).put(&[ADDRESS_SIZE, 0]).number(0, 4);
                for Code { start, size, .. } in code {
                    table.put(&[RANGE_OF_LENGTH]).address(*start).unsigned(*size);
                }
                table.put(&[0]);
            });
            (".debug_rnglists", RANGE_LISTS_HEADER)
        } else {
            // Each section sets a base address, and gives a range from there.
            for Code { start, size, .. } in code {
                table.number(u64::MAX, 8).address(*start).number(0, 8).number(*size, 8);
            }
            table.put(&[0; 16]);
            (".debug_ranges", 0)
        };
        let start = self.table_start(section, PLAIN);
        self.emit_table(section, PLAIN, &table);
        start.plus(header)
    }
}

fn address_ranges(unit: Position, code: &[Code]) -> Table {
    let mut table = Table::default();
    table.counted(|table| {
        table.number(2, 2).offset(unit).put(&[ADDRESS_SIZE, 0]).pad(16);
        for Code { start, size, .. } in code {
            table.address(*start).number(*size, 8);
        }
        table.put(&[0; 16]);
    });
    table
}

fn abbreviation_table(version: u16, has_ranges: bool) -> Table {
    let (mut table, offset_form) = (Table::default(), if version >= 4 { 0x17 } else { 0x06 });
    table.put(&UNIT).put(&[STMT_LIST, offset_form]);
    if has_ranges {
        table.put(&[RANGES, offset_form]);
    } else {
        table.put(&LOW_PC).put(&HIGH_PC);
    }
    table.put([NAME, COMP_DIR, PRODUCER_NAME, LANGUAGE, NO_MORE].as_flattened());
    table.put(&LABEL).put([NAME, DECL_FILE, DECL_LINE, LOW_PC, NO_MORE].as_flattened()).put(&[0]);
    table
}
