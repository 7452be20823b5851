//! Alignment, and runs of one value.

use gfxas_isa::Value;

use super::Directives;
use super::data::real_bits;
use crate::cursor::Cursor;
use crate::emitter::Emitter;
use crate::emitter::fixup::{does_not_fit, fits};
use crate::emitter::layout::{Filler, Pattern};
use crate::error::Error;

pub const DIRECTIVES: Directives = &[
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

fn align_to_power<const WIDTH: u8>(
    emitter: &mut Emitter,
    cursor: &mut Cursor,
) -> Result<(), Error> {
    if cursor.at_end() {
        emitter
            .session
            .warn(Error::new(cursor.whole(), "no power of two is given, so nothing is aligned"));
        return Ok(());
    }
    let power = emitter.scope().constant_in(0..=31, "the power of two", cursor)?;
    align(emitter, 1 << power, WIDTH, cursor)
}

fn align_to_bytes<const WIDTH: u8>(
    emitter: &mut Emitter,
    cursor: &mut Cursor,
) -> Result<(), Error> {
    let start = cursor.at;
    let bytes = emitter.scope().constant_in(0..=1 << 31, "the alignment", cursor)?.max(1) as u64;
    if !bytes.is_power_of_two() {
        let message = format!("the alignment must be a power of two, not {bytes}");
        return Err(Error::new(cursor.since(start), message));
    }
    align(emitter, bytes, WIDTH, cursor)
}

/// Reads `[, [fill][, most]]`, and pads.
fn align(emitter: &mut Emitter, to: u64, width: u8, cursor: &mut Cursor) -> Result<(), Error> {
    let (mut fill, mut most) = (None, u64::MAX);
    if cursor.eat(b',') {
        if cursor.peek() != b',' {
            fill = Some(emitter.pattern(width, cursor)?);
        }
        if cursor.eat(b',') {
            most =
                emitter.scope().constant_in(1..=i64::MAX, "the most bytes to pad", cursor)? as u64;
        }
    }
    emitter.emit_filler(Filler::Align { to, fill, most }, cursor.whole())
}

/// `.fill count[, width[, value]]`
fn fill(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    let count = emitter.scope().expression(cursor)?;
    let stated = emitter.scope().optional_constant(cursor)?.unwrap_or(1);
    let width = stated.clamp(0, 8) as u8;
    if i64::from(width) != stated {
        emitter
            .session
            .report_loss(Error::new(cursor.whole(), format!("the width is 0 to 8, not {stated}")));
    }
    // Bytes past the fourth are always zero.
    let value = if cursor.eat(b',') { emitter.pattern(width.min(4), cursor)?.value } else { 0 };
    emitter.emit_run(count, Pattern { value, width }, cursor)
}

/// `.space count[, byte]`
fn space(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    let count = emitter.scope().expression(cursor)?;
    let pattern = if cursor.eat(b',') { emitter.pattern(1, cursor)? } else { Pattern::byte(0) };
    emitter.emit_filler(Filler::Fill { count, pattern }, cursor.whole())
}

/// `.org offset[, byte]`
fn origin(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    let target = emitter.scope().expression(cursor)?;
    let fill = if cursor.eat(b',') { emitter.pattern(1, cursor)?.value as u8 } else { 0 };
    emitter.move_to(target, fill, cursor.whole())
}

fn copies<const WIDTH: u8>(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    let count = Value::Known(emitter.scope().constant(cursor)?);
    cursor.expect(b',')?;
    let pattern = emitter.pattern(WIDTH, cursor)?;
    emitter.emit_run(count, pattern, cursor)
}

fn real_copies<const WIDTH: u8>(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    let count = Value::Known(emitter.scope().constant(cursor)?);
    cursor.expect(b',')?;
    let value = real_bits(WIDTH, cursor)?;
    emitter.emit_run(count, Pattern { value, width: WIDTH }, cursor)
}

fn zeros<const WIDTH: u8>(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    let count = Value::Known(emitter.scope().constant(cursor)?);
    emitter.emit_run(count, Pattern { value: 0, width: WIDTH }, cursor)
}

impl Emitter<'_, '_> {
    /// Reads a value to repeat, of up to four bytes.
    fn pattern(&mut self, width: u8, cursor: &mut Cursor) -> Result<Pattern, Error> {
        let start = cursor.at;
        let value = self.scope().constant(cursor)?;
        if width > 0 && !fits(value, width) {
            self.session.report_loss(Error::new(cursor.since(start), does_not_fit(value, width)));
        }
        Ok(Pattern { value: (value as u32).into(), width })
    }

    fn emit_run(&mut self, count: Value, pattern: Pattern, cursor: &Cursor) -> Result<(), Error> {
        if let Ok(count @ ..0) = self.scope().absolute(count, crate::scope::Labels::Measured) {
            let message = format!("the count is {count}, so nothing is written");
            self.session.warn(Error::new(cursor.whole(), message));
            return Ok(());
        }
        self.place_line();
        self.emit_filler(Filler::Fill { count, pattern }, cursor.whole())
    }
}
