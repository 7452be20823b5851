//! Alignment, and runs of one value.

use gfxas_isa::{Error, Value};

use super::Table;
use super::data::real_bits;
use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::fixup::{does_not_fit, fits};
use crate::layout::{Pattern, Stretch};

pub const TABLE: Table = &[
    (".align", align_to_bytes::<1>),
    (".balign", align_to_bytes::<1>),
    (".balignw", align_to_bytes::<2>),
    (".balignl", align_to_bytes::<4>),
    (".align32", align_to_bytes::<4>),
    (".p2align", align_to_power::<1>),
    (".p2alignw", align_to_power::<2>),
    (".p2alignl", align_to_power::<4>),
    (".fill", fill),
    (".space", space),
    (".skip", space),
    (".zero", space),
    (".org", origin),
    (".dcb", copies::<2>),
    (".dcb.b", copies::<1>),
    (".dcb.w", copies::<2>),
    (".dcb.l", copies::<4>),
    (".dcb.s", real_copies::<4>),
    (".dcb.d", real_copies::<8>),
    (".ds", zeros::<2>),
    (".ds.b", zeros::<1>),
    (".ds.w", zeros::<2>),
    (".ds.l", zeros::<4>),
    (".ds.s", zeros::<4>),
    (".ds.d", zeros::<8>),
];

fn align_to_power<const WIDTH: u8>(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    if cursor.at_end() {
        asm.warn(Error::new(cursor.whole(), "no power of two is given, so nothing is aligned"));
        return Ok(());
    }
    let power = asm.constant_in(0..=31, "the power of two", cursor)?;
    align(asm, 1 << power, WIDTH, cursor)
}

fn align_to_bytes<const WIDTH: u8>(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    let start = cursor.at;
    let bytes = asm.constant_in(0..=1 << 31, "the alignment", cursor)?.max(1) as u64;
    if !bytes.is_power_of_two() {
        let message = format!("the alignment must be a power of two, not {bytes}");
        return Err(Error::new(cursor.since(start), message));
    }
    align(asm, bytes, WIDTH, cursor)
}

/// Reads `[, [fill][, most]]`, and pads.
fn align(asm: &mut Assembler, to: u64, width: u8, cursor: &mut Cursor) -> Result<(), Error> {
    let (mut fill, mut most) = (None, u64::MAX);
    if cursor.eat(b',') {
        if cursor.peek() != b',' {
            fill = Some(asm.pattern(width, cursor)?);
        }
        if cursor.eat(b',') {
            most = asm.constant_in(1..=i64::MAX, "the most bytes to pad", cursor)? as u64;
        }
    }
    asm.emit_stretch(Stretch::Align { to, fill, most }, cursor.whole())
}

/// `.fill count[, width[, value]]`
fn fill(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    let count = asm.expression(cursor)?;
    let stated = asm.optional_constant(cursor)?.unwrap_or(1);
    let width = stated.clamp(0, 8) as u8;
    if i64::from(width) != stated {
        asm.report_loss(Error::new(cursor.whole(), format!("the width is 0 to 8, not {stated}")));
    }
    // Bytes past the fourth are always zero.
    let value = if cursor.eat(b',') { asm.pattern(width.min(4), cursor)?.value } else { 0 };
    asm.emit_run(count, Pattern { value, width }, cursor)
}

/// `.space count[, byte]`
fn space(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    let count = asm.expression(cursor)?;
    let pattern = if cursor.eat(b',') { asm.pattern(1, cursor)? } else { Pattern::byte(0) };
    asm.emit_stretch(Stretch::Fill { count, pattern }, cursor.whole())
}

/// `.org offset[, byte]`
fn origin(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    let target = asm.expression(cursor)?;
    let fill = if cursor.eat(b',') { asm.pattern(1, cursor)?.value as u8 } else { 0 };
    asm.move_to(target, fill, cursor.whole())
}

fn copies<const WIDTH: u8>(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    let count = Value::Known(asm.constant(cursor)?);
    cursor.expect(b',')?;
    let pattern = asm.pattern(WIDTH, cursor)?;
    asm.emit_run(count, pattern, cursor)
}

fn real_copies<const WIDTH: u8>(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    let count = Value::Known(asm.constant(cursor)?);
    cursor.expect(b',')?;
    let value = real_bits(WIDTH, cursor)?;
    asm.emit_run(count, Pattern { value, width: WIDTH }, cursor)
}

fn zeros<const WIDTH: u8>(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    let count = Value::Known(asm.constant(cursor)?);
    asm.emit_run(count, Pattern { value: 0, width: WIDTH }, cursor)
}

impl Assembler<'_, '_> {
    /// Reads a value to repeat, of up to four bytes.
    fn pattern(&mut self, width: u8, cursor: &mut Cursor) -> Result<Pattern, Error> {
        let start = cursor.at;
        let value = self.constant(cursor)?;
        if width > 0 && !fits(value, width) {
            self.report_loss(Error::new(cursor.since(start), does_not_fit(value, width)));
        }
        Ok(Pattern { value: (value as u32).into(), width })
    }

    fn emit_run(&mut self, count: Value, pattern: Pattern, cursor: &Cursor) -> Result<(), Error> {
        if let Ok(count @ ..0) = self.absolute(count, crate::expr::Labels::Measured) {
            let message = format!("the count is {count}, so nothing is written");
            self.warn(Error::new(cursor.whole(), message));
            return Ok(());
        }
        self.place_line();
        self.emit_stretch(Stretch::Fill { count, pattern }, cursor.whole())
    }
}
