//! Writes `.eh_frame` and `.debug_frame`: common entries, and after each those of its functions.

use gfxas_object::elf;

use super::frames::{Common, DATA_UNIT, Frame, Pointer};
use super::table::{Address, PLAIN, Table};
use super::{ADDRESS_SIZE, WORD};
use crate::emitter::Emitter;
use crate::emitter::fixup::Field;
use crate::emitter::section::Attributes;

const LOADED: Attributes = Attributes::new(elf::SHT_PROGBITS, elf::SHF_ALLOC);
/// How `.eh_frame` encodes a function's address: relative, in four signed bytes.
const FUNCTION_ENCODING: u8 = 0x1b;
const ADDRESS_ALIGNMENT: usize = ADDRESS_SIZE as usize;

/// The field that a `DW_EH_PE_` code stands for.
pub fn pointer_field(encoding: u8) -> Option<Field> {
    let width = match encoding & 0x07 {
        0 | 4 => 8,
        2 => 2,
        3 => 4,
        _ => return None,
    };
    match encoding & 0x70 {
        0x00 => Some(Field::Data(width)),
        0x10 => Some(Field::Relative(width)),
        _ => None,
    }
}

fn pointer_width(encoding: u8) -> u8 {
    pointer_field(encoding).map_or(0, Field::width)
}

impl Emitter<'_, '_> {
    /// False if there is nothing to write.
    pub(super) fn write_frames(&mut self) -> bool {
        let mut frames = std::mem::take(&mut self.dwarf.frames.done);
        if frames.is_empty() {
            return false;
        }
        frames.sort_by_key(|frame| frame.common);
        let (eh_frame, debug_frame) = self.dwarf.frames.sections.unwrap_or((true, false));
        if eh_frame {
            let table = self.exception_frames(&frames);
            self.emit_frames(".eh_frame", LOADED, &table);
        }
        if debug_frame {
            let table = self.debug_frames(&frames);
            self.emit_frames(".debug_frame", PLAIN, &table);
        }
        true
    }

    fn emit_frames(&mut self, section: &str, attributes: Attributes, table: &Table) {
        self.emit_table(section, attributes, table);
        self.in_section(section, attributes, |this| this.sections.current().raise_alignment(8));
    }

    fn debug_frames(&mut self, frames: &[Frame]) -> Table {
        let (start, mut table) = (self.table_start(".debug_frame", PLAIN), Table::default());
        for run in frames.chunk_by(|a, b| a.common.return_column == b.common.return_column) {
            let common = start.plus(table.bytes.len() as u64);
            table.counted(|table| {
                let version = match self.dwarf_version() {
                    ..=2 => 1,
                    later => later.min(4) as u8,
                };
                table.number(u64::MAX, 4).put(&[version]).string(b"");
                table.put(if version >= 4 { &[ADDRESS_SIZE, 0] } else { &[] });
                write_units(&run[0].common, version, table).pad(ADDRESS_ALIGNMENT);
            });
            for frame in run {
                table.counted(|table| {
                    table.offset(common).address(frame.start).number(self.length(frame), 8);
                    self.write_rules(frame, table).pad(ADDRESS_ALIGNMENT);
                });
            }
        }
        table
    }

    fn exception_frames(&mut self, frames: &[Frame]) -> Table {
        let (mut table, mut left) = (Table::default(), frames.len());
        for run in frames.chunk_by(|a, b| a.common == b.common) {
            let common = table.bytes.len();
            table.counted(|table| self.write_augmented(&run[0].common, table));
            for frame in run {
                left -= 1;
                table.counted(|table| {
                    table.number((table.bytes.len() - common) as u64, 4);
                    table.field(Field::Relative(4), Address::Of(frame.start));
                    table.number(self.length(frame), 4);
                    table.put(&[frame.common.language_data_encoding.map_or(0, pointer_width)]);
                    self.write_pointer(frame.language_data, table);
                    self.write_rules(frame, table).pad(if left == 0 {
                        ADDRESS_ALIGNMENT
                    } else {
                        4
                    });
                });
            }
        }
        table
    }

    /// A common entry of `.eh_frame`, whose letters say what extra fields follow.
    fn write_augmented(&mut self, common: &Common, table: &mut Table) {
        let (personality, language_data) = (common.personality, common.language_data_encoding);
        let letters = [
            (b'z', true),
            (b'P', personality.is_some()),
            (b'L', language_data.is_some()),
            (b'R', true),
            (b'S', common.is_signal),
        ];
        let letters: Vec<u8> = letters.iter().filter(|row| row.1).map(|row| row.0).collect();
        table.number(0, 4).put(&[1]).string(&letters);
        let personality_length = personality.map_or(0, |(encoding, _)| 1 + pointer_width(encoding));
        let length = personality_length + u8::from(language_data.is_some()) + 1;
        write_units(common, 1, table).put(&[length]);
        table.put(personality.map(|(encoding, _)| encoding).as_slice());
        self.write_pointer(personality, table);
        table.put(language_data.as_slice()).put(&[FUNCTION_ENCODING]).pad(4);
    }

    fn write_pointer(&mut self, pointer: Option<Pointer>, table: &mut Table) {
        if let Some((encoding, symbol)) = pointer
            && let Some(field) = pointer_field(encoding)
        {
            table.field(field, Address::Value(self.scope().reference(symbol, None)));
        }
    }

    fn length(&self, frame: &Frame) -> u64 {
        self.sections.offset_of(frame.end).saturating_sub(self.sections.offset_of(frame.start))
    }

    fn write_rules<'t>(&self, frame: &Frame, table: &'t mut Table) -> &'t mut Table {
        let mut address = self.sections.offset_of(frame.start);
        for (position, rule) in &frame.rules {
            let words = self.sections.offset_of(*position).saturating_sub(address) / WORD;
            address += words * WORD;
            match words {
                0 => &mut *table,
                1..0x40 => table.put(&[0x40 | words as u8]),
                0x40..0x100 => table.put(&[2]).number(words, 1),
                0x100..0x1_0000 => table.put(&[3]).number(words, 2),
                _ => table.put(&[4]).number(words, 4),
            }
            .put(rule);
        }
        table
    }
}

/// The units of addresses and offsets, and the register that holds the return address.
fn write_units<'t>(common: &Common, version: u8, table: &'t mut Table) -> &'t mut Table {
    table.unsigned(WORD).signed(DATA_UNIT);
    if version == 1 {
        table.number(common.return_column, 1)
    } else {
        table.unsigned(common.return_column)
    }
}
