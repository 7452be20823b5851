//! The pattern in which `ds_swizzle_b32` exchanges data between lanes: `offset:swizzle(SWAP,4)`.

use std::ops::RangeInclusive;

use super::Codec;
use super::named::{Named, known_name, ranged, unknown};
use crate::Error;
use crate::model::Slot;
use crate::parse::{Attempt, Parser};
use crate::print::Printer;

pub(crate) const SWIZZLE: Codec = Codec::new(parse, print);

/// The high bits that mark each kind of pattern. Below `QUAD` it is a [`Masks`].
const QUAD: u32 = 0x8000;
const ROTATE: u32 = 0xc000;
const FFT: u32 = 0xe000;
const FIRST_WITH_ROTATE: u8 = 9;

const LANE_BITS: u32 = 5;
const ALL_LANES: u32 = 31;

type Arguments = fn(&mut Parser) -> Attempt<u32>;

/// A mode's value is its place in `ARGUMENTS`.
static MODES: [Named; 7] = [
    Named::new("QUAD_PERM", 0, 6..=12),
    Named::new("BITMASK_PERM", 1, 6..=12),
    Named::new("BROADCAST", 2, 6..=12),
    Named::new("SWAP", 3, 6..=12),
    Named::new("REVERSE", 4, 6..=12),
    Named::new("ROTATE", 5, FIRST_WITH_ROTATE..=12),
    Named::new("FFT", 6, FIRST_WITH_ROTATE..=12),
];
const ARGUMENTS: [Arguments; 7] = [quad, bit_mask, broadcast, swap, reverse, rotate, fft];

/// Each lane reads from lane `(lane & and | or) ^ xor`.
#[derive(Clone, Copy, Default)]
struct Masks {
    and: u32,
    or: u32,
    xor: u32,
}

impl Masks {
    fn decode(bits: u32) -> Self {
        let [and, or, xor] = [0, 1, 2].map(|index| bits >> (index * LANE_BITS) & ALL_LANES);
        Self { and, or, xor }
    }

    fn encode(self) -> u32 {
        self.and | self.or << LANE_BITS | self.xor << (2 * LANE_BITS)
    }

    fn source_of(self, lane: u32) -> u32 {
        (lane & self.and | self.or) ^ self.xor
    }
}

fn parse(parser: &mut Parser, slot: &Slot) -> Attempt {
    parser.expect(b':')?;
    let pattern = if parser.cursor.eat_word("swizzle") {
        parser.expect(b'(')?;
        let Some(mode) = known_name(parser, &MODES)? else {
            return unknown(parser, "a swizzle mode", MODES.iter().map(|mode| mode.name));
        };
        let pattern = ARGUMENTS[mode as usize](parser)?;
        parser.expect(b')')?;
        pattern
    } else {
        ranged(parser, "`offset`", 0..=slot.bits.max())?
    };
    parser.store(slot, pattern);
    Ok(())
}

fn argument(parser: &mut Parser, what: &str, range: RangeInclusive<u32>) -> Attempt<u32> {
    parser.expect(b',')?;
    ranged(parser, what, range)
}

fn group_size(parser: &mut Parser, range: RangeInclusive<u32>) -> Attempt<u32> {
    parser.expect(b',')?;
    let start = parser.cursor.position;
    let size = ranged(parser, "the group size", range)?;
    if size.is_power_of_two() {
        return Ok(size);
    }
    parser.fail(|parser| {
        let message = format!("the group size must be a power of two, not {size}");
        Error::new(parser.cursor.since(start), message)
    })
}

fn quad(parser: &mut Parser) -> Attempt<u32> {
    (0..4).try_fold(QUAD, |bits, lane| Ok(bits | argument(parser, "a lane", 0..=3)? << (2 * lane)))
}

fn bit_mask(parser: &mut Parser) -> Attempt<u32> {
    parser.expect(b',')?;
    let quoted = parser.cursor.rest().strip_prefix('"').and_then(|rest| rest.split_once('"'));
    let letters = quoted.map_or("", |(letters, _)| letters);
    let masks = letters.bytes().try_fold(Masks::default(), |masks, letter| {
        let (and, or, xor) = match letter {
            b'0' => (0, 0, 0),
            b'1' => (0, 1, 0),
            b'p' => (1, 0, 0),
            b'i' => (1, 0, 1),
            _ => return None,
        };
        Some(Masks { and: masks.and << 1 | and, or: masks.or << 1 | or, xor: masks.xor << 1 | xor })
    });
    let Some(masks) = masks.filter(|_| letters.len() == LANE_BITS as usize) else {
        return parser.fail(|parser| {
            Error::new(parser.cursor.token(), "expected a mask of five letters in quotes")
                .with_help(
                    "each is `0`, `1`, `p` to preserve that bit of the lane or `i` to invert it",
                )
        });
    };
    parser.cursor.advance(letters.len() + 2);
    Ok(masks.encode())
}

fn broadcast(parser: &mut Parser) -> Attempt<u32> {
    let size = group_size(parser, 2..=32)?;
    let lane = argument(parser, "the lane", 0..=size - 1)?;
    Ok(Masks { and: ALL_LANES + 1 - size, or: lane, xor: 0 }.encode())
}

fn swap(parser: &mut Parser) -> Attempt<u32> {
    Ok(Masks { and: ALL_LANES, or: 0, xor: group_size(parser, 1..=16)? }.encode())
}

fn reverse(parser: &mut Parser) -> Attempt<u32> {
    Ok(Masks { and: ALL_LANES, or: 0, xor: group_size(parser, 2..=32)? - 1 }.encode())
}

fn rotate(parser: &mut Parser) -> Attempt<u32> {
    let direction = argument(parser, "the direction", 0..=1)?;
    let lanes = argument(parser, "the number of lanes", 0..=ALL_LANES)?;
    Ok(ROTATE | direction << (2 * LANE_BITS) | lanes << LANE_BITS)
}

fn fft(parser: &mut Parser) -> Attempt<u32> {
    Ok(FFT | argument(parser, "the FFT mask", 0..=ALL_LANES)?)
}

fn print(printer: &mut Printer, slot: &Slot) {
    let Some(bits) = printer.shown_value(slot) else { return };
    printer.label(slot);
    let masks = Masks::decode(bits);
    let has_rotate = printer.isa.generation() >= FIRST_WITH_ROTATE;
    match bits {
        FFT.. if has_rotate => print_mode(printer, "FFT", &[masks.and]),
        ROTATE.. if has_rotate => print_mode(printer, "ROTATE", &[masks.xor & 1, masks.or]),
        ..QUAD => print_masks(printer, masks),
        _ if bits & !0xff == QUAD => {
            print_mode(printer, "QUAD_PERM", &[0, 2, 4, 6].map(|shift| bits >> shift & 3));
        }
        _ => printer.decimal(bits),
    }
}

fn print_mode(printer: &mut Printer, mode: &str, arguments: &[u32]) {
    printer.text("swizzle(");
    printer.text(mode);
    for &argument in arguments {
        printer.text(",");
        printer.decimal(argument);
    }
    printer.text(")");
}

fn print_masks(printer: &mut Printer, masks: Masks) {
    let group = ALL_LANES + 1 - masks.and;
    match masks {
        Masks { and: ALL_LANES, or: 0, xor } if xor.is_power_of_two() => {
            print_mode(printer, "SWAP", &[xor]);
        }
        Masks { and: ALL_LANES, or: 0, xor: xor @ 1.. } if (xor + 1).is_power_of_two() => {
            print_mode(printer, "REVERSE", &[xor + 1]);
        }
        Masks { or, xor: 0, .. } if group > 1 && group.is_power_of_two() && or < group => {
            print_mode(printer, "BROADCAST", &[group, or]);
        }
        _ => {
            printer.text("swizzle(BITMASK_PERM,\"");
            for bit in (0..LANE_BITS).rev() {
                printer.text(match [0, ALL_LANES].map(|lane| masks.source_of(lane) >> bit & 1) {
                    [0, 0] => "0",
                    [1, 1] => "1",
                    [0, _] => "p",
                    _ => "i",
                });
            }
            printer.text("\")");
        }
    }
}
