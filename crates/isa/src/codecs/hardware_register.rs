//! A bit field of a hardware register: `hwreg(HW_REG_MODE, 4, 2)` or `{id: 1, offset: 4, size: 2}`.

use std::ops::RangeInclusive;

use super::Codec;
use super::named::{Named, known_name, name_of, number_for_name, one_of, ranged, unknown};
use crate::Error;
use crate::flags::Features;
use crate::model::Slot;
use crate::parse::{Attempt, Parser};
use crate::print::Printer;

pub(crate) const HARDWARE_REGISTER: Codec = Codec::new(parse, print);

/// Of several names for a register, the first is printed.
#[rustfmt::skip]
static REGISTERS: &[Named] = &[
    Named::new("HW_REG_WAVE_MODE",                 1, 12..=12),
    Named::new("HW_REG_WAVE_STATUS",               2, 12..=12),
    Named::new("HW_REG_WAVE_STATE_PRIV",           4, 12..=12),
    Named::new("HW_REG_STATE_PRIV",                4, 12..=12),
    Named::new("HW_REG_WAVE_GPR_ALLOC",            5, 12..=12),
    Named::new("HW_REG_WAVE_LDS_ALLOC",            6, 12..=12),
    Named::new("HW_REG_PERF_SNAPSHOT_DATA",       10, 12..=12),
    Named::new("HW_REG_PERF_SNAPSHOT_PC_LO",      11, 12..=12),
    Named::new("HW_REG_PERF_SNAPSHOT_PC_HI",      12, 12..=12),
    Named::new("HW_REG_PERF_SNAPSHOT_DATA1",      15, 12..=12),
    Named::new("HW_REG_PERF_SNAPSHOT_DATA2",      16, 12..=12),
    Named::new("HW_REG_WAVE_EXCP_FLAG_PRIV",      17, 12..=12),
    Named::new("HW_REG_EXCP_FLAG_PRIV",           17, 12..=12),
    Named::new("HW_REG_WAVE_EXCP_FLAG_USER",      18, 12..=12),
    Named::new("HW_REG_EXCP_FLAG_USER",           18, 12..=12),
    Named::new("HW_REG_WAVE_TRAP_CTRL",           19, 12..=12),
    Named::new("HW_REG_TRAP_CTRL",                19, 12..=12),
    Named::new("HW_REG_WAVE_SCRATCH_BASE_LO",     20, 12..=12),
    Named::new("HW_REG_SCRATCH_BASE_LO",          20, 12..=12),
    Named::new("HW_REG_WAVE_SCRATCH_BASE_HI",     21, 12..=12),
    Named::new("HW_REG_SCRATCH_BASE_HI",          21, 12..=12),
    Named::new("HW_REG_WAVE_HW_ID1",              23, 12..=12),
    Named::new("HW_REG_WAVE_HW_ID2",              24, 12..=12),
    Named::new("HW_REG_WAVE_SCHED_MODE",          26, 12..=12),
    Named::new("HW_REG_IB_STS2",                  28, 12..=12).with(Features::GFX125),
    Named::new("HW_REG_SHADER_CYCLES_LO",         29, 12..=12),
    Named::new("HW_REG_SHADER_CYCLES_HI",         30, 12..=12),
    Named::new("HW_REG_WAVE_DVGPR_ALLOC_LO",      31, 12..=12),
    Named::new("HW_REG_DVGPR_ALLOC_LO",           31, 12..=12),
    Named::new("HW_REG_WAVE_DVGPR_ALLOC_HI",      32, 12..=12),
    Named::new("HW_REG_DVGPR_ALLOC_HI",           32, 12..=12),
    Named::new("HW_REG_XNACK_STATE_PRIV",         33, 12..=12).with(Features::GFX125),
    Named::new("HW_REG_XNACK_MASK",               34, 12..=12).with(Features::GFX125),
    // The registers before gfx12, which still reads some of these names.
    Named::new("HW_REG_MODE",                      1,  6..=12),
    Named::new("HW_REG_STATUS",                    2,  6..=12),
    Named::new("HW_REG_TRAPSTS",                   3,  6..=11),
    Named::new("HW_REG_HW_ID",                     4,   6..=9),
    Named::new("HW_REG_GPR_ALLOC",                 5,  6..=12),
    Named::new("HW_REG_LDS_ALLOC",                 6,  6..=12),
    Named::new("HW_REG_IB_STS",                    7,  6..=12),
    Named::new("HW_REG_SH_MEM_BASES",             15,  9..=11),
    Named::new("HW_REG_TBA_LO",                   16,  9..=10),
    Named::new("HW_REG_TBA_HI",                   17,  9..=10),
    Named::new("HW_REG_TMA_LO",                   18,  9..=10),
    Named::new("HW_REG_PERF_SNAPSHOT_PC_LO",      18, 11..=11),
    Named::new("HW_REG_TMA_HI",                   19,  9..=10),
    Named::new("HW_REG_PERF_SNAPSHOT_PC_HI",      19, 11..=11),
    Named::new("HW_REG_XCC_ID",                   20,   9..=9).with(Features::GFX940),
    Named::new("HW_REG_FLAT_SCR_LO",              20, 10..=11),
    Named::new("HW_REG_SQ_PERF_SNAPSHOT_DATA",    21,   9..=9).with(Features::GFX940),
    Named::new("HW_REG_FLAT_SCR_HI",              21, 10..=11),
    Named::new("HW_REG_SQ_PERF_SNAPSHOT_DATA1",   22,   9..=9).with(Features::GFX940),
    Named::new("HW_REG_XNACK_MASK",               22, 10..=10).without(Features::GFX103),
    Named::new("HW_REG_SQ_PERF_SNAPSHOT_PC_LO",   23,   9..=9).with(Features::GFX940),
    Named::new("HW_REG_HW_ID1",                   23, 10..=12),
    Named::new("HW_REG_HW_ID",                    23, 10..=10),
    Named::new("HW_REG_SQ_PERF_SNAPSHOT_PC_HI",   24,   9..=9).with(Features::GFX940),
    Named::new("HW_REG_HW_ID2",                   24, 10..=12),
    Named::new("HW_REG_POPS_PACKER",              25, 10..=10),
    Named::new("HW_REG_PERF_SNAPSHOT_DATA",       27, 11..=11),
    Named::new("HW_REG_SHADER_CYCLES",            29, 10..=11).with(Features::GFX103),
];

/// The register, the first bit and the number of bits.
type Parts = [u32; 3];

const KEYS: [&str; 3] = ["id", "offset", "size"];
const DESCRIPTIONS: [&str; 3] = ["a hardware register", "the first bit", "the number of bits"];
const RANGES: [RangeInclusive<u32>; 3] = [0..=63, 0..=31, 1..=32];
const WHOLE_REGISTER: Parts = [0, 0, 32];

fn encode([register, offset, size]: Parts) -> u32 {
    register | offset << 6 | (size - 1) << 11
}

fn decode(bits: u32) -> Parts {
    [bits & 63, bits >> 6 & 31, (bits >> 11) + 1]
}

fn parse(parser: &mut Parser, slot: &Slot) -> Attempt {
    let bits = if parser.cursor.eat_call("hwreg") {
        encode(arguments(parser)?)
    } else if parser.cursor.eat(b'{') {
        encode(keyed_parts(parser)?)
    } else if parser.at_undefined_name() {
        return unknown(parser, "`hwreg(…)`", std::iter::empty::<&str>());
    } else {
        ranged(parser, "a number in the place of `hwreg(…)`", 0..=u16::MAX.into())?
    };
    parser.store(slot, bits);
    Ok(())
}

fn part(parser: &mut Parser, index: usize) -> Attempt<u32> {
    ranged(parser, DESCRIPTIONS[index], RANGES[index].clone())
}

fn arguments(parser: &mut Parser) -> Attempt<Parts> {
    let mut parts = WHOLE_REGISTER;
    parts[0] = match known_name(parser, REGISTERS)? {
        Some(register) => register,
        None => number_for_name(parser, REGISTERS, DESCRIPTIONS[0], *RANGES[0].end())?,
    };
    if parser.cursor.eat(b',') {
        parts[1] = part(parser, 1)?;
        parser.expect(b',')?;
        parts[2] = part(parser, 2)?;
    }
    parser.expect(b')')?;
    Ok(parts)
}

fn keyed_parts(parser: &mut Parser) -> Attempt<Parts> {
    let (mut parts, mut is_given) = (WHOLE_REGISTER, [false; 3]);
    let mut has_more = parser.cursor.peek() != b'}';
    while has_more {
        let token = parser.cursor.token();
        let index = one_of(parser, "a key", &KEYS)? as usize;
        if std::mem::replace(&mut is_given[index], true) {
            return parser.fail(|_| Error::new(token, format!("`{}` is given twice", KEYS[index])));
        }
        parser.expect(b':')?;
        parts[index] = part(parser, index)?;
        has_more = parser.cursor.eat(b',');
    }
    parser.expect(b'}')?;
    Ok(parts)
}

fn print(printer: &mut Printer, slot: &Slot) {
    let [register, field @ ..] = decode(printer.value(slot));
    printer.text("hwreg(");
    match name_of(REGISTERS, register, printer.isa) {
        Some(name) => printer.text(name),
        None => printer.decimal(register),
    }
    if field != WHOLE_REGISTER[1..] {
        for number in field {
            printer.text(", ");
            printer.decimal(number);
        }
    }
    printer.text(")");
}
