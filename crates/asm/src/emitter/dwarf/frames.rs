//! `.cfi_*`: how to unwind each function's call frame.

use gfxas_diag::Diagnostic;

use super::lanes;
use super::table::Table;
use crate::cursor::Cursor;
use crate::emitter::Directives;
use crate::emitter::Emitter;
use crate::emitter::section::Position;
use crate::error::Error;
use crate::scope::SymbolId;
use crate::session::Site;

pub const DIRECTIVES: Directives = &[
    (".cfi_sections", sections),
    (".cfi_startproc", start),
    (".cfi_endproc", end),
    (".cfi_return_column", return_column),
    (".cfi_signal_frame", |emitter, cursor| {
        open(emitter, cursor).map(|f| f.common.is_signal = true)
    }),
    (".cfi_personality", personality),
    (".cfi_lsda", language_data),
    (".cfi_def_cfa", |emitter, cursor| simple(emitter, cursor, 0x0c, &[Register, FrameOffset])),
    (".cfi_def_cfa_register", |emitter, cursor| simple(emitter, cursor, 0x0d, &[Register])),
    (".cfi_def_cfa_offset", |emitter, cursor| simple(emitter, cursor, 0x0e, &[FrameOffset])),
    (".cfi_adjust_cfa_offset", |emitter, cursor| simple(emitter, cursor, 0x0e, &[FrameGrowth])),
    (".cfi_llvm_def_aspace_cfa", |emitter, at| {
        simple(emitter, at, 0x30, &[Register, FrameOffset, Number])
    }),
    (".cfi_undefined", |emitter, cursor| simple(emitter, cursor, 0x07, &[Register])),
    (".cfi_same_value", |emitter, cursor| simple(emitter, cursor, 0x08, &[Register])),
    (".cfi_register", |emitter, cursor| simple(emitter, cursor, 0x09, &[Register, Register])),
    (".cfi_remember_state", |emitter, cursor| simple(emitter, cursor, 0x0a, &[])),
    (".cfi_restore_state", |emitter, cursor| simple(emitter, cursor, 0x0b, &[])),
    (".cfi_window_save", |emitter, cursor| simple(emitter, cursor, 0x2d, &[])),
    (".cfi_offset", |emitter, cursor| saved(emitter, cursor, Saved::AtOffset)),
    (".cfi_rel_offset", |emitter, cursor| saved(emitter, cursor, Saved::AtRegisterOffset)),
    (".cfi_val_offset", |emitter, cursor| saved(emitter, cursor, Saved::AsAddress)),
    (".cfi_restore", restore),
    (".cfi_escape", escape),
    (".cfi_llvm_register_pair", lanes::register_pair),
    (".cfi_llvm_vector_registers", lanes::vector_registers),
    (".cfi_llvm_vector_offset", lanes::vector_offset),
    (".cfi_llvm_vector_register_mask", lanes::vector_register_mask),
];

/// The unit of the offsets at which registers are saved. The stack grows upwards.
pub const DATA_UNIT: i64 = 4;
const PC: u64 = 16;
/// Registers below this fit in the low bits of some opcodes.
const SHORT_REGISTERS: u64 = 64;

/// Each run of registers: its name, the first index, the count, and the first DWARF number.
const REGISTER_RUNS: [(&str, u64, u64, u64); 4] =
    [("s", 0, 64, 32), ("s", 64, 42, 1088), ("v", 0, 256, 2560), ("a", 0, 256, 3072)];
const SPECIAL_REGISTERS: [(&str, u64); 3] = [("exec_lo", 1), ("pc", PC), ("exec", 17)];

#[derive(Clone, Copy)]
enum Operand {
    Register,
    Number,
    /// The frame's offset from its register.
    FrameOffset,
    /// A change in that.
    FrameGrowth,
}
use Operand::{FrameGrowth, FrameOffset, Number, Register};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Saved {
    AtOffset,
    AtRegisterOffset,
    /// The register's value is the address, not what is stored there.
    AsAddress,
}

/// A `DW_EH_PE_` code, and the symbol whose address it encodes.
pub type Pointer = (u8, SymbolId);

/// What frames can share in one common entry.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Common {
    pub personality: Option<Pointer>,
    pub language_data_encoding: Option<u8>,
    pub is_signal: bool,
    pub is_simple: bool,
    pub return_column: u64,
}

pub struct Frame {
    pub common: Common,
    pub language_data: Option<Pointer>,
    pub start: Position,
    pub end: Position,
    /// The encoded rules, each with the address from which it holds.
    pub rules: Vec<(Position, Vec<u8>)>,
    offset: i64,
}

#[derive(Default)]
pub struct Frames {
    pub done: Vec<Frame>,
    open: Option<(Frame, Site)>,
    /// Whether to write `.eh_frame` and `.debug_frame`; by default only the first.
    pub sections: Option<(bool, bool)>,
}

impl Emitter<'_, '_> {
    pub fn report_open_frame(&mut self) {
        if let Some((_, site)) = self.dwarf.frames.open.take() {
            self.session.report_at(site, Diagnostic::error("this frame has no `.cfi_endproc`"));
        }
    }
}

fn open<'a>(emitter: &'a mut Emitter, cursor: &Cursor) -> Result<&'a mut Frame, Error> {
    let fault = match &mut emitter.dwarf.frames.open {
        Some((frame, _))
            if emitter.sections.section_of(frame.start) == emitter.sections.current_id() =>
        {
            return Ok(frame);
        }
        Some(_) => "the open `.cfi_startproc` is in another section",
        None => "no `.cfi_startproc` is open here",
    };
    Err(Error::new(cursor.whole(), fault))
}

pub fn add_rule(emitter: &mut Emitter, cursor: &Cursor, rule: Table) -> Result<(), Error> {
    let position = emitter.sections.position();
    open(emitter, cursor).map(|frame| frame.rules.push((position, rule.bytes)))
}

fn sections(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    let (eh_frame, debug_frame) = emitter.dwarf.frames.sections.insert((false, false));
    cursor.each(|cursor| {
        let name = cursor.name()?;
        *eh_frame |= name == ".eh_frame";
        *debug_frame |= name == ".debug_frame";
        Ok(())
    })
}

fn start(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    if emitter.dwarf.frames.open.is_some() {
        return Err(Error::new(cursor.whole(), "the frame before this has no `.cfi_endproc`"));
    }
    let common =
        Common { is_simple: cursor.eat_word("simple"), return_column: PC, ..Common::default() };
    let start = emitter.sections.position();
    let frame =
        Frame { common, language_data: None, start, end: start, rules: Vec::new(), offset: 0 };
    emitter.dwarf.frames.open = Some((frame, emitter.session.site(0)));
    Ok(())
}

fn end(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    open(emitter, cursor)?.end = emitter.sections.position();
    let frames = &mut emitter.dwarf.frames;
    frames.done.extend(frames.open.take().map(|(frame, _)| frame));
    Ok(())
}

/// Reads a register's DWARF number, or its name.
pub fn register(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<u64, Error> {
    if cursor.at_number() {
        return Ok(emitter.scope().constant_in(0..=u32::MAX.into(), "the register", cursor)? as u64);
    }
    let (before, name) = (*cursor, cursor.word().unwrap_or_default());
    let in_run = |&(prefix, first, count, number): &(&str, u64, u64, u64)| {
        let index = name.strip_prefix(prefix)?.parse::<u64>().ok()?.checked_sub(first)?;
        (index < count).then(|| number + index)
    };
    let special = SPECIAL_REGISTERS.iter().find(|row| row.0 == name).map(|row| row.1);
    let number = special.or_else(|| REGISTER_RUNS.iter().find_map(in_run));
    number.ok_or_else(|| before.expected("a register or its DWARF number"))
}

fn return_column(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    open(emitter, cursor)?.common.return_column = register(emitter, cursor)?;
    Ok(())
}

/// Reads `encoding, symbol`, or the encoding 0xff for no pointer.
fn pointer(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<Option<Pointer>, Error> {
    let at = cursor.here();
    let encoding = emitter.scope().constant_in(0..=0xff, "the encoding", cursor)? as u8;
    if encoding == 0xff {
        return Ok(None);
    }
    if super::frame_table::pointer_field(encoding).is_none() {
        return Err(Error::new(at, "the pointer must be absolute or relative, of 2, 4 or 8 bytes"));
    }
    cursor.expect(b',')?;
    Ok(Some((encoding, emitter.scope().symbol(cursor)?)))
}

fn personality(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    open(emitter, cursor)?.common.personality = pointer(emitter, cursor)?;
    Ok(())
}

fn language_data(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    let pointer = pointer(emitter, cursor)?;
    let frame = open(emitter, cursor)?;
    frame.common.language_data_encoding = pointer.map(|(encoding, _)| encoding);
    frame.language_data = pointer;
    Ok(())
}

/// A rule that is an opcode and unsigned numbers.
fn simple(
    emitter: &mut Emitter,
    cursor: &mut Cursor,
    opcode: u8,
    operands: &[Operand],
) -> Result<(), Error> {
    let mut rule = Table::default();
    rule.put(&[opcode]);
    for (index, operand) in operands.iter().enumerate() {
        if index > 0 {
            cursor.expect(b',')?;
        }
        rule.unsigned(match operand {
            Register => register(emitter, cursor)?,
            Number => emitter.scope().constant(cursor)? as u64,
            FrameOffset | FrameGrowth => {
                let (value, frame) = (emitter.scope().constant(cursor)?, open(emitter, cursor)?);
                let base = if matches!(operand, FrameGrowth) { frame.offset } else { 0 };
                frame.offset = base.wrapping_add(value);
                frame.offset as u64
            }
        });
    }
    add_rule(emitter, cursor, rule)
}

fn saved(emitter: &mut Emitter, cursor: &mut Cursor, how: Saved) -> Result<(), Error> {
    let register = register(emitter, cursor)?;
    cursor.expect(b',')?;
    let (start, stated) = (cursor.at, emitter.scope().constant(cursor)?);
    let base = if how == Saved::AtRegisterOffset { open(emitter, cursor)?.offset } else { 0 };
    let offset = stated.wrapping_sub(base);
    if offset % DATA_UNIT != 0 {
        emitter
            .session
            .report_loss(Error::new(cursor.since(start), "the offset must be a multiple of 4"));
    }
    let (mut rule, units) = (Table::default(), offset / DATA_UNIT);
    match (how, units) {
        (Saved::AsAddress, ..0) => rule.put(&[0x15]).unsigned(register).signed(units),
        (Saved::AsAddress, _) => rule.put(&[0x14]).unsigned(register).unsigned(units as u64),
        (_, ..0) => rule.put(&[0x11]).unsigned(register).signed(units),
        _ if register < SHORT_REGISTERS => {
            rule.put(&[0x80 | register as u8]).unsigned(units as u64)
        }
        _ => rule.put(&[0x05]).unsigned(register).unsigned(units as u64),
    };
    add_rule(emitter, cursor, rule)
}

fn restore(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    let mut rule = Table::default();
    match register(emitter, cursor)? {
        short @ ..SHORT_REGISTERS => rule.put(&[0xc0 | short as u8]),
        register => rule.put(&[0x06]).unsigned(register),
    };
    add_rule(emitter, cursor, rule)
}

fn escape(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    let mut rule = Table::default();
    cursor.each(|cursor| {
        emitter
            .scope()
            .constant_in(-128..=255, "a byte", cursor)
            .map(|byte| rule.bytes.push(byte as u8))
    })?;
    add_rule(emitter, cursor, rule)
}
