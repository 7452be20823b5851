//! `.loc`: which source line the code that follows comes from.

use crate::cursor::Cursor;
use crate::emitter::Emitter;
use crate::emitter::section::Position;
use crate::error::Error;

/// One row of a line table, without its address.
#[derive(Debug, Clone, Copy)]
pub struct Row {
    pub file: u32,
    pub line: u32,
    pub column: u16,
    pub is_statement: bool,
    pub basic_block: bool,
    pub prologue_end: bool,
    pub epilogue_begin: bool,
    pub isa: u8,
    pub discriminator: u32,
}

impl Default for Row {
    /// What a line program starts from.
    fn default() -> Self {
        Self {
            file: 1,
            line: 1,
            column: 0,
            is_statement: true,
            basic_block: false,
            prologue_end: false,
            epilogue_begin: false,
            isa: 0,
            discriminator: 0,
        }
    }
}

#[derive(Default)]
pub struct Lines {
    pub rows: Vec<(Position, Row)>,
    /// The last `.loc`.
    last: Row,
    /// Whether that still waits for the code or data that it describes.
    is_pending: bool,
}

impl Emitter<'_, '_> {
    /// Gives a waiting `.loc` the current address.
    #[inline(always)]
    pub fn place_line(&mut self) {
        if self.dwarf.lines.is_pending {
            self.place_pending_line();
        }
    }

    #[inline(never)]
    fn place_pending_line(&mut self) {
        let lines = &mut self.dwarf.lines;
        lines.is_pending = false;
        lines.rows.push((self.sections.position(), lines.last));
    }

    /// A `.loc` does not carry over into another section.
    pub fn forget_line(&mut self) {
        self.dwarf.lines.is_pending = false;
    }
}

/// `.loc file [line [column]] [option…]`
pub fn loc(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    let (at, file) = (cursor.here(), cursor.integer()?);
    if !(emitter.dwarf.files.has(file) || file == 0 && emitter.dwarf_version() >= 5) {
        return Err(Error::new(at, format!("no `.file` has number {file}")));
    }
    let mut number = || if cursor.at_number() { cursor.integer() } else { Ok(0) };
    let (file, line, column) = (file as u32, number()? as u32, number()? as u16);
    let is_statement = emitter.dwarf.lines.last.is_statement;
    let mut row = Row { file, line, column, is_statement, ..Row::default() };
    while !cursor.at_end() {
        let before = *cursor;
        let mut value = |name, most: u32, cursor: &mut Cursor| {
            emitter.scope().constant_in(0..=most.into(), name, cursor).map(|value| value as u32)
        };
        match cursor.word() {
            Some("basic_block") => row.basic_block = true,
            Some("prologue_end") => row.prologue_end = true,
            Some("epilogue_begin") => row.epilogue_begin = true,
            Some(name @ "is_stmt") => row.is_statement = value(name, 1, cursor)? == 1,
            Some(name @ "isa") => row.isa = value(name, u8::MAX.into(), cursor)? as u8,
            Some(name @ "discriminator") => row.discriminator = value(name, u32::MAX, cursor)?,
            _ => return Err(before.expected("an option such as `is_stmt 0` or `prologue_end`")),
        }
    }
    emitter.place_line();
    (emitter.dwarf.lines.last, emitter.dwarf.lines.is_pending) = (row, true);
    Ok(())
}
