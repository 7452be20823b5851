//! Checks on the operands of scalar instructions.

use crate::model::Field;
use crate::parse::{Attempt, Parser};
use crate::register::File;

/// From gfx11, a wait no longer adds a register to its count.
pub(crate) fn waits_without_register(parser: &mut Parser) -> Attempt {
    let instruction = parser.instruction;
    let register =
        instruction.slot(Field::SDST).and_then(|slot| instruction.register_in(slot, parser.isa));
    if register.is_some_and(|register| register.file == File::Null) {
        return Ok(());
    }
    parser.reject(Field::SDST, |parser| {
        format!("this operand must be `null` on {}", parser.isa.processor)
    })
}

/// LLVM encodes a float for these 16-bit operands as a 32-bit one.
pub(crate) fn half_literal(parser: &mut Parser) -> Attempt {
    let span = parser.span_or_all(Field::SSRC0);
    let is_float = parser.cursor.text[span.clone()].parse::<f64>().is_ok();
    if is_float
        && parser.instruction.literal().is_some_and(|bits| (bits as i32).unsigned_abs() > 0xffff)
    {
        parser.lose(span, "only the low half of this 32-bit constant would be read: write the bits of a 16-bit float");
    }
    Ok(())
}
