//! The two halves of a dual instruction share the register file's ports.

use crate::flags::{Features, Options};
use crate::model::{Field, Kind};
use crate::parse::{Attempt, Parser, Remark};
use crate::register::FIRST_VGPR;
use crate::{Error, File, Register, Traits};

/// The fields of one half: its result and its sources.
const HALVES: [[Field; 4]; 2] = [
    [Field::VDSTX, Field::SRC0X, Field::SRC1X, Field::SRC2X],
    [Field::VDSTY, Field::SRC0Y, Field::SRC1Y, Field::SRC2Y],
];
const BANKS: u16 = 4;

/// The VGPR that a half uses on each port, with its field.
type Ports = [Option<(Field, Register)>; 4];

/// The half and the port that a field belongs to.
#[inline]
fn place_of(field: Field) -> Option<(usize, usize)> {
    static PLACES: [Option<(u8, u8)>; 256] = {
        let (mut places, mut place) = ([None; _], 0);
        while place < 8 {
            places[HALVES[place / 4][place % 4].0 as usize] =
                Some((place as u8 / 4, place as u8 % 4));
            place += 1;
        }
        places
    };
    PLACES[usize::from(field.0)].map(|(half, port)| (half.into(), port.into()))
}

fn ports(parser: &Parser) -> [Ports; 2] {
    let (mut halves, mut after_constant) = (<[Ports; 2]>::default(), false);
    let words = &parser.instruction.words;
    for slot in parser.instruction.slots() {
        let Some((half, port)) = place_of(slot.field) else {
            after_constant = slot.bits.width() == 0;
            continue;
        };
        let index = match port {
            // As written: the encoding of the second result has no room for its low bit.
            0 => Some(slot.bits.get(words) as u16),
            _ if slot.kind == Kind::Value => slot.code(words).checked_sub(FIRST_VGPR),
            _ => None,
        };
        let register = index.map(|index| Register::new(File::Vgpr, index, slot.class.words.max(1)));
        // An addend comes through the third port: the result itself, or what follows `fmamk`'s constant.
        let used = register.map(|register| (slot.field, register));
        halves[half][if port == 2 && after_constant { 3 } else { port }] = used;
        if port == 0 && slot.options.intersects(Options::READ) {
            halves[half][3] = used;
        }
        after_constant = false;
    }
    halves
}

/// Each port serves the halves from different banks.
pub(crate) fn register_banks(parser: &mut Parser) -> Attempt {
    let [x, y] = ports(parser);
    let is_long = parser.instruction.traits().has(Traits::VOPD3);
    // From gfx11.7, the second of two moves reads through another port.
    let are_moves = [x, y].iter().all(|ports| ports[2..] == [None, None]);
    let skips_sources =
        are_moves && (parser.isa.generation() >= 12 || parser.isa.has(Features::GFX117));
    let shares_registers = parser.isa.has(Features::GFX125)
        || parser.isa.generation() >= 12 && parser.isa.has(Features::LLVM23);
    for (port, pair) in x.into_iter().zip(y).enumerate() {
        let (Some((_, first)), Some((field, second))) = pair else { continue };
        // No operand is wider than a pair.
        let share = |banks: u16| {
            let ends = |register: Register| [register.index % banks, (register.end() - 1) % banks];
            ends(first).iter().any(|bank| ends(second).contains(bank))
        };
        let fault = match port {
            0 if is_long => first.overlaps(second).then_some("must be different registers"),
            0 => share(2).then_some("must be one even and one odd register"),
            _ if skips_sources || first == second && shares_registers => None,
            3 if !is_long => {
                share(2).then_some("are both addends, so one must be even and one odd")
            }
            _ => share(BANKS)
                .then_some("must be in different banks: their numbers must differ modulo 4"),
        };
        let Some(fault) = fault else { continue };
        let message = || format!("`{first}` and `{second}` {fault}");
        // LLVM does check such a pair where the short encoding could have held it.
        let has_short_results =
            x[0].zip(y[0]).is_some_and(|(x, y)| (x.1.index ^ y.1.index) & 1 != 0);
        let is_unchecked = parser.instruction.traits().has(Traits::UNCHECKED_BANKS)
            && !(parser.has_tried_short_pair && has_short_results);
        if port == 0 || !is_unchecked {
            return parser.reject(field, |_| message());
        }
        parser.lose(parser.span_or_all(field), message());
    }
    Ok(())
}

/// The long encoding has no bit for `abs`. llvm-mc says so, and lists the instruction all the same.
pub(crate) fn no_abs(parser: &mut Parser) -> Attempt {
    let words = parser.instruction.words;
    if let Some(slot) = parser.instruction.slots().find(|slot| slot.class.abs.get(&words)) {
        parser.note(
            Remark::Refused,
            Error::new(parser.span_or_all(slot.field), "a dual instruction takes no `abs`"),
        );
    }
    Ok(())
}
