//! The constant offsets of scalar, flat and buffer memory instructions.

use std::ops::RangeInclusive;

use super::immediate::loose_number;
use super::named::{lose_excess, within};
use super::{Codec, SIGNED, UNSIGNED, number, store_within};
use crate::flags::Options;
use crate::model::Slot;
use crate::parse::{Attempt, Parser};
use crate::print::Printer;
use crate::{Error, Instruction, Isa, Traits};

/// The offset of a scalar load, as an operand or, after a register, as a modifier.
pub(crate) const SCALAR_OFFSET: Codec = Codec {
    // Only from gfx12 does LLVM refuse to decode a negative offset into a buffer.
    decodes: |instruction, slot, isa| {
        let is_negative = slot.bits.get(&instruction.words) > slot.bits.max() / 2;
        !(is_negative && isa.generation() >= 12 && instruction.traits().has(Traits::RESOURCE))
    },
    ..Codec::new(parse_scalar, print_scalar)
};

/// The offset of a flat, global or scratch address.
pub(crate) const FLAT_OFFSET: Codec = Codec::new(parse_flat, |printer, slot| {
    let is_signed = has_signed_offset(printer.instruction, printer.isa);
    (if is_signed { SIGNED.print } else { UNSIGNED.print })(printer, slot);
});

/// The offset into a buffer, of which LLVM takes more bits than it encodes.
pub(crate) const BUFFER_OFFSET: Codec = Codec::new(parse_buffer, UNSIGNED.print);

const FIRST_WITH_SIGNED_OFFSETS: u8 = 9;
const FIRST_WITH_FLAT_OFFSETS: u8 = 9;
const FIRST_WITH_SIGNED_FLAT_OFFSETS: u8 = 12;

/// The values of a field in two's complement; without its sign, only the upper half of them.
fn signed_range(slot: &Slot, takes_sign: bool) -> RangeInclusive<i64> {
    let most = i64::from(slot.bits.max() / 2);
    (if takes_sign { -most - 1 } else { 0 })..=most
}

fn parse_scalar(parser: &mut Parser, slot: &Slot) -> Attempt {
    let (start, traits) = (parser.cursor.position, parser.instruction.traits());
    let value = if slot.options.intersects(Options::MODIFIER) {
        number(parser, slot)?
    } else if is_left_out(parser) {
        0
    } else {
        loose_number(parser, slot)?
    };
    let range = match parser.isa.generation() {
        ..FIRST_WITH_SIGNED_OFFSETS => 0..=slot.bits.max().into(),
        _ => signed_range(slot, !traits.has(Traits::RESOURCE)),
    };
    let bits = within(parser, start, "the offset", value, range)?;
    parser.store(slot, bits);
    Ok(())
}

/// Whether what follows an offset is next, in place of the offset.
fn is_left_out(parser: &mut Parser) -> bool {
    let cursor = parser.cursor;
    !cursor.peek().is_ascii_digit()
        && (cursor.at_end()
            || parser.at_modifier()
            || parser.instruction.traits().has(Traits::PREFETCH) && parser.starts_register(cursor))
}

fn print_scalar(printer: &mut Printer, slot: &Slot) {
    let (bits, most) = (printer.value(slot), slot.bits.max());
    printer.label(slot);
    if has_signed_offset(printer.instruction, printer.isa) && bits > most / 2 {
        printer.text("-");
        printer.hex(most - bits + 1);
    } else {
        printer.hex(bits);
    }
}

/// Whether the constant offset of a memory instruction is in two's complement.
pub(crate) fn has_signed_offset(instruction: &Instruction, isa: &Isa) -> bool {
    match instruction.traits() {
        traits if traits.has(Traits::SMEM) => isa.generation() >= FIRST_WITH_SIGNED_OFFSETS,
        traits if traits.has(Traits::FLAT) => isa.generation() >= FIRST_WITH_SIGNED_FLAT_OFFSETS,
        traits => traits.has(Traits::GLOBAL | Traits::SCRATCH),
    }
}

fn parse_flat(parser: &mut Parser, slot: &Slot) -> Attempt {
    if parser.isa.generation() >= FIRST_WITH_FLAT_OFFSETS {
        let range = signed_range(slot, has_signed_offset(&parser.instruction, parser.isa));
        return store_within(parser, slot, range);
    }
    let start = parser.keyword_start();
    if number(parser, slot)? == 0 {
        return Ok(());
    }
    parser.fail(|parser| {
        let message = format!("a flat address takes no offset on {}", parser.isa.processor);
        Error::new(parser.cursor.since(start), message).with_help("add it to the address")
    })
}

fn parse_buffer(parser: &mut Parser, slot: &Slot) -> Attempt {
    let start = parser.keyword_start();
    let (value, most) = (number(parser, slot)?, (1 << slot.bits.encoded_width()) - 1);
    if value > most && value <= slot.bits.max().into() {
        lose_excess(parser, parser.cursor.since(start), value, 0..=most);
    } else {
        within(parser, start, "`offset`", value, 0..=most)?;
    }
    parser.store(slot, value as u32);
    Ok(())
}
