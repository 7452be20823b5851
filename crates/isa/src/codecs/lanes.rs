//! DPP and SDWA: which lanes, and which parts of a register, an instruction reads.

use std::ops::RangeInclusive;

use super::{Codec, named, print_named, store_within};
use crate::flags::Features;
use crate::model::Slot;
use crate::parse::{Attempt, Parser};
use crate::print::Printer;
use crate::{Error, Isa};

/// One spelling of `dpp_ctrl`.
struct Control {
    name: &'static str,
    /// The code of the first value.
    code: u32,
    /// The numbers that may follow the name; none for a name that stands alone.
    values: Option<RangeInclusive<u32>>,
    exists: fn(&Isa) -> bool,
}

const fn control(
    name: &'static str,
    code: u32,
    values: Option<RangeInclusive<u32>>,
    exists: fn(&Isa) -> bool,
) -> Control {
    Control { name, code, values, exists }
}

const LAST_QUAD_PERMUTATION: u32 = 0xff;
/// The controls that give every lane of a row one lane's value.
pub(crate) const ROW_BROADCASTS: RangeInclusive<u32> = 0x150..=0x15f;

#[rustfmt::skip]
static CONTROLS: [Control; 14] = [
    control("row_shl",         0x101, Some(1..=15),  |_| true),
    control("row_shr",         0x111, Some(1..=15),  |_| true),
    control("row_ror",         0x121, Some(1..=15),  |_| true),
    control("wave_shl",        0x130, Some(1..=1),   |isa| isa.generation() <= 9),
    control("wave_rol",        0x134, Some(1..=1),   |isa| isa.generation() <= 9),
    control("wave_shr",        0x138, Some(1..=1),   |isa| isa.generation() <= 9),
    control("wave_ror",        0x13c, Some(1..=1),   |isa| isa.generation() <= 9),
    control("row_mirror",      0x140, None,          |_| true),
    control("row_half_mirror", 0x141, None,          |_| true),
    control("row_bcast",       0x142, Some(15..=15), |isa| isa.generation() <= 9),
    control("row_bcast",       0x143, Some(31..=31), |isa| isa.generation() <= 9),
    control("row_newbcast",    0x150, Some(0..=15),  |isa| isa.has(Features::GFX90A)),
    control("row_share",       0x150, Some(0..=15),  |isa| isa.generation() >= 10),
    control("row_xmask",       0x160, Some(0..=15),  |isa| isa.generation() >= 10),
];

/// The control that has a code, and its number.
fn control_of(code: u32, isa: &Isa) -> Option<(&'static Control, u32)> {
    CONTROLS.iter().filter(|control| (control.exists)(isa)).find_map(|control| {
        let values = control.values.clone().unwrap_or(0..=0);
        let value = code.checked_sub(control.code)? + values.start();
        values.contains(&value).then_some((control, value))
    })
}

pub(crate) const DPP_CONTROL: Codec = Codec {
    decodes: |instruction, slot, isa| {
        let code = slot.bits.get(&instruction.words);
        code <= LAST_QUAD_PERMUTATION || control_of(code, isa).is_some()
    },
    ..Codec::new(parse_control, print_control)
};

fn parse_control(parser: &mut Parser, slot: &Slot) -> Attempt {
    let (name, start) = (parser.spelt, parser.keyword_start());
    if name == slot.keyword.text() {
        return parse_lanes(parser, slot, 4);
    }
    let isa = parser.isa;
    let choices = CONTROLS.iter().filter(|control| control.name == name && (control.exists)(isa));
    let Some(first) = choices.clone().next() else {
        return parser.fail(|parser| {
            Error::new(parser.cursor.since(start), format!("{} has no `{name}`", isa.processor))
        });
    };
    if first.values.is_none() {
        parser.store(slot, first.code);
        return Ok(());
    }
    parser.expect(b':')?;
    let value = u32::try_from(parser.integer()?).unwrap_or(u32::MAX);
    let ranges = choices.filter_map(|control| Some((control.code, control.values.clone()?)));
    let Some((code, values)) = ranges.clone().find(|(_, values)| values.contains(&value)) else {
        return parser.fail(|parser| {
            let allowed = ranges.map(|(_, values)| match values.into_inner() {
                (only, last) if only == last => only.to_string(),
                (first, last) => format!("from {first} to {last}"),
            });
            let allowed = allowed.collect::<Vec<_>>().join(" or ");
            Error::new(parser.cursor.since(start), format!("`{name}` must be {allowed}"))
        });
    };
    parser.store(slot, code + value - values.start());
    Ok(())
}

fn print_control(printer: &mut Printer, slot: &Slot) {
    let Some((control, value)) = control_of(printer.value(slot), printer.isa) else {
        return print_lanes(printer, slot, 4);
    };
    printer.text(control.name);
    if control.values.is_some() {
        printer.text(":");
        printer.decimal(value);
    }
}

/// `dpp8:[…]`: for each of eight lanes, the one that it reads.
pub(crate) const DPP8_LANES: Codec = Codec::new(
    |parser, slot| parse_lanes(parser, slot, 8),
    |printer, slot| print_lanes(printer, slot, 8),
);

fn parse_lanes(parser: &mut Parser, slot: &Slot, count: u32) -> Attempt {
    let mut packed = 0;
    parser.expect(b':')?;
    for lane in 0..count {
        parser.expect(if lane == 0 { b'[' } else { b',' })?;
        let start = parser.cursor.position;
        let Some(source) = u32::try_from(parser.integer()?).ok().filter(|&source| source < count)
        else {
            return parser.fail(|parser| {
                Error::new(
                    parser.cursor.since(start),
                    format!("a lane here is from 0 to {}", count - 1),
                )
            });
        };
        packed |= source << (lane * count.ilog2());
    }
    parser.store(slot, packed);
    parser.expect(b']')
}

fn print_lanes(printer: &mut Printer, slot: &Slot, count: u32) {
    printer.label(slot);
    for lane in 0..count {
        printer.text(if lane == 0 { "[" } else { "," });
        printer.decimal(printer.value(slot) >> (lane * count.ilog2()) & (count - 1));
    }
    printer.text("]");
}

/// `row_mask` and `bank_mask`, which are always printed.
pub(crate) const DPP_MASK: Codec = Codec::new(
    |parser, slot| store_within(parser, slot, 0..=15),
    |printer, slot| {
        printer.label(slot);
        printer.hex(printer.value(slot));
    },
);

/// `bound_ctrl`. Before gfx11, `bound_ctrl:0` sets the bit too: it meant "use 0 out of bounds".
pub(crate) const BOUND_CONTROL: Codec = Codec::new(
    |parser, slot| {
        store_within(parser, slot, 0..=1)?;
        if parser.isa.generation() <= 10 {
            parser.store(slot, 1);
        }
        Ok(())
    },
    super::UNSIGNED.print,
);

/// `fi` of DPP8, which picks between two markers.
pub(crate) const DPP8_FETCH: Codec = Codec {
    decodes: |instruction, slot, _| (1..=2).contains(&slot.bits.get(&instruction.words)),
    ..Codec::new(
        |parser, slot| {
            store_within(parser, slot, 0..=1)?;
            parser.store(slot, slot.bits.get(&parser.instruction.words) + 1);
            Ok(())
        },
        |printer, slot| {
            if printer.shown_value(slot).is_some() {
                printer.text("fi:1");
            }
        },
    )
};

const SELECTIONS: [&str; 7] = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
pub(crate) const WHOLE_REGISTER: u32 = 6;
const UNUSED_BITS: [&str; 3] = ["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"];

pub(crate) const SDWA_SELECT: Codec = Codec {
    decodes: |instruction, slot, _| slot.bits.get(&instruction.words) <= WHOLE_REGISTER,
    ..Codec::new(
        |parser, slot| named(parser, slot, &SELECTIONS),
        |printer, slot| print_named(printer, slot, &SELECTIONS),
    )
};

pub(crate) const SDWA_UNUSED: Codec = Codec {
    decodes: |instruction, slot, _| {
        (slot.bits.get(&instruction.words) as usize) < UNUSED_BITS.len()
    },
    ..Codec::new(
        |parser, slot| named(parser, slot, &UNUSED_BITS),
        |printer, slot| print_named(printer, slot, &UNUSED_BITS),
    )
};
