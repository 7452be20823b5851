//! Numbers that scalar instructions hold in a field of their own.

use super::Codec;
use super::named::{lose_excess, one_of, ranged, within};
use crate::Error;
use crate::constant::{Inline, fits};
use crate::model::{Slot, Type};
use crate::parse::{Attempt, Parser, Term, Wrappers};
use crate::print::Printer;

/// Any number, of which the field keeps the low bits. It is printed as a source constant is.
pub(crate) const INTEGER: Codec = Codec::new(
    |parser, slot| {
        let start = parser.cursor.position;
        let value = loose_number(parser, slot)?;
        store_low_bits(parser, slot, start, value);
        Ok(())
    },
    |printer, slot| {
        let value = printer.value(slot);
        let code = Type::B32.inline_code(value.into(), printer.isa);
        match code.and_then(|code| Inline::from_code(code, Type::B32, printer.isa)) {
            Some(Inline::Integer(value)) => printer.decimal(value),
            Some(Inline::Float(text)) => printer.text(text),
            None => printer.hex(value),
        }
    },
);

/// A 16-bit number, signed or unsigned.
pub(crate) const ANY16: Codec =
    Codec::new(|parser, slot| parse_16_bits(parser, slot, i16::MIN.into()), print_hex);

pub(crate) const UNSIGNED16: Codec =
    Codec::new(|parser, slot| parse_16_bits(parser, slot, 0), print_hex);

/// The operand of a wait for one counter. `arg` has the bits that the hardware reads.
pub(crate) const COUNT: Codec = Codec::new(
    |parser, slot| {
        let start = parser.cursor.position;
        (ANY16.parse)(parser, slot)?;
        let count = slot.bits.get(&parser.instruction.words);
        if count & !slot.arg != 0 {
            lose_excess(parser, parser.cursor.since(start), count.into(), 0..=slot.arg.into());
        }
        Ok(())
    },
    print_hex,
);

/// The number that `s_endpgm` may be given.
pub(crate) const EXIT_CODE: Codec = Codec::new(
    |parser, slot| {
        if !parser.cursor.at_end() {
            let code = ranged(parser, "the number", 0..=u16::MAX.into())?;
            parser.store(slot, code);
        }
        Ok(())
    },
    |printer, slot| match printer.value(slot) {
        0 => {}
        code => printer.decimal(code),
    },
);

/// A modifier that is printed even where it is zero.
pub(crate) const ALWAYS_UNSIGNED: Codec = Codec::new(super::UNSIGNED.parse, |printer, slot| {
    printer.label(slot);
    printer.decimal(printer.value(slot));
});

/// The microcode version of `s_version`. A bit above it marks one that came from source.
pub(crate) const VERSION: Codec = Codec::new(
    |parser, slot| {
        parse_16_bits(parser, slot, i16::MIN.into())?;
        parser.store(slot, slot.bits.get(&parser.instruction.words) | FROM_SOURCE);
        Ok(())
    },
    print_version,
);

const FROM_SOURCE: u32 = 1 << 16;
const VERSIONS: [(u32, &str); 4] = [
    (0, "UC_VERSION_GFX7"),
    (4, "UC_VERSION_GFX10"),
    (6, "UC_VERSION_GFX11"),
    (9, "UC_VERSION_GFX12"),
];
const VERSION_FLAGS: [(u32, &str); 3] = [
    (0x2000, "UC_VERSION_W64_BIT"),
    (0x4000, "UC_VERSION_W32_BIT"),
    (0x8000, "UC_VERSION_MDP_BIT"),
];
const UNNAMED_VERSION_BITS: u32 = 0x1f00;

/// The operands that `s_set_gpr_idx_on` makes relative: `gpr_idx(SRC0,DST)`.
pub(crate) const INDEX_MODE: Codec = Codec::new(parse_index_mode, print_index_mode);

const INDEXED: [&str; 4] = ["SRC0", "SRC1", "SRC2", "DST"];

/// Consumes a number as LLVM takes it where it checks no type: `lit` is passed over, and a float
/// stands for the bits of a double.
#[inline]
pub(super) fn loose_number(parser: &mut Parser, slot: &Slot) -> Attempt<i64> {
    let (value, float) = constant(parser, slot)?;
    if let Some(range) = float.filter(|_| value != 0) {
        parser.lose(range, "this operand is an integer: a float would lose its value");
    }
    Ok(value)
}

/// Consumes a constant, and gives its bits and, if it is a float, its place.
#[inline]
fn constant(parser: &mut Parser, slot: &Slot) -> Attempt<(i64, Option<std::ops::Range<usize>>)> {
    if parser.cursor.at_end() {
        return parser.missing(slot);
    }
    let operand = parser.operand()?;
    let is_bare = !operand.wrappers.intersects(Wrappers::NEG | Wrappers::ABS | Wrappers::SEXT);
    match operand.term {
        Term::Integer(value) if is_bare => Ok((value, None)),
        Term::Float(value) if is_bare => Ok((value.to_bits() as i64, Some(operand.range()))),
        Term::Deferred(_) => parser.not_known_yet(operand.range()),
        _ => parser.fail_weakly(1, |parser| {
            let found = &parser.cursor.text[operand.range()];
            Error::new(operand.range(), format!("expected an integer, not `{found}`"))
        }),
    }
}

/// Stores a value that was written from `start`, and notes a loss if it does not fit.
#[inline]
pub(super) fn store_low_bits(parser: &mut Parser, slot: &Slot, start: usize, value: i64) {
    let width = slot.bits.encoded_width();
    if !fits(value, width) {
        let range = -(1 << (width - 1))..=(1 << width) - 1;
        lose_excess(parser, parser.cursor.since(start), value, range);
    }
    parser.store(slot, value as u32);
}

fn parse_16_bits(parser: &mut Parser, slot: &Slot, least: i64) -> Attempt {
    let start = parser.cursor.position;
    let value = match constant(parser, slot)? {
        (value, Some(float)) if value != 0 => {
            return parser.fail(|_| Error::new(float, "expected an integer, not a float"));
        }
        (value, _) => value,
    };
    let bits = within(parser, start, "the constant", value, least..=u16::MAX.into())?;
    parser.store(slot, bits & 0xffff);
    Ok(())
}

fn print_hex(printer: &mut Printer, slot: &Slot) {
    printer.hex(printer.value(slot));
}

fn print_version(printer: &mut Printer, slot: &Slot) {
    let value = printer.value(slot);
    if value & (FROM_SOURCE | UNNAMED_VERSION_BITS) != 0 {
        return printer.hex(value & !FROM_SOURCE);
    }
    let flags = VERSION_FLAGS.iter().filter(|(bit, _)| value & bit != 0);
    flags.clone().skip(1).for_each(|_| printer.text("("));
    match VERSIONS.iter().find(|(version, _)| *version == value & 0xff) {
        Some((_, name)) => printer.text(name),
        None => printer.decimal(value & 0xff),
    }
    for (index, (_, name)) in flags.enumerate() {
        printer.text(if index == 0 { "|" } else { ")|" });
        printer.text(name);
    }
}

fn parse_index_mode(parser: &mut Parser, slot: &Slot) -> Attempt {
    let mut mode = 0;
    if !parser.cursor.eat_call("gpr_idx") {
        mode = ranged(parser, "the index mode", 0..=15)?;
    } else if !parser.cursor.eat(b')') {
        loop {
            let token = parser.cursor.token();
            let bit = 1 << one_of(parser, "an operand to index", &INDEXED)?;
            if mode & bit != 0 {
                return parser.fail(|_| Error::new(token, "this operand is named twice"));
            }
            mode |= bit;
            if !parser.cursor.eat(b',') {
                break;
            }
        }
        parser.expect(b')')?;
    }
    parser.store(slot, mode);
    Ok(())
}

fn print_index_mode(printer: &mut Printer, slot: &Slot) {
    let mode = printer.value(slot);
    if mode >> INDEXED.len() != 0 {
        return printer.hex(mode);
    }
    printer.text("gpr_idx(");
    for (bit, name) in INDEXED.iter().enumerate().filter(|(bit, _)| mode >> bit & 1 != 0) {
        if mode & ((1 << bit) - 1) != 0 {
            printer.text(",");
        }
        printer.text(name);
    }
    printer.text(")");
}
