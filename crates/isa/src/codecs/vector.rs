//! Modifiers of vector arithmetic, and the joint of a dual instruction.

use super::{Codec, Operands, UNSIGNED, number};
use crate::flags::Accept;
use crate::model::{Class, Field, Kind, Slot};
use crate::parse::{Attempt, Parser};
use crate::print::Printer;
use crate::register::FIRST_VGPR;
use crate::{Error, File, Instruction, Register};

/// The output modifiers, by code.
const OUTPUT_SCALES: [(&str, i64); 4] = [("mul", 1), ("mul", 2), ("mul", 4), ("div", 2)];

pub(crate) const OMOD: Codec = Codec::new(
    |parser, slot| {
        let start = parser.keyword_start();
        let written = match (parser.spelt, number(parser, slot)?) {
            (_, 1) => OUTPUT_SCALES[0],
            written => written,
        };
        let Some(code) = OUTPUT_SCALES.iter().position(|&scale| scale == written) else {
            return parser.fail(|parser| {
                Error::new(
                    parser.cursor.since(start),
                    "a result is scaled by `mul:2`, `mul:4` or `div:2`",
                )
            });
        };
        parser.store(slot, code as u32);
        Ok(())
    },
    |printer, slot| {
        if let Some(code) = printer.shown_value(slot) {
            let (name, factor) = OUTPUT_SCALES[code as usize];
            printer.text(name);
            printer.text(":");
            printer.decimal(factor);
        }
    },
);

const MOST_ELEMENTS: u32 = 4;
/// In a slot's `arg`, above the mask of elements that must be zero: print one more element.
const EXTRA_ELEMENT: u32 = 16;

/// `[0,1,0]`: a bit for each operand.
pub(crate) const BITS: Codec = Codec {
    decodes: |instruction, slot, _| slot.bits.get(&instruction.words) & forbidden(slot) == 0,
    ..Codec::new(
        |parser, slot| bit_array(parser, slot).map(|bits| parser.store(slot, bits)),
        |printer, slot| {
            if printer.shown_value(slot).is_some() {
                print_bits(printer, slot);
            }
        },
    )
};

/// The elements that must be zero.
fn forbidden(slot: &Slot) -> u32 {
    slot.arg % EXTRA_ELEMENT
}

/// Like [`BITS`], but always printed.
pub(crate) const SCALE_SELECT: Codec = Codec::new(BITS.parse, print_bits);

/// `op_sel` where `.l` and `.h` may have set its bits already.
pub(crate) const OP_SEL: Codec = Codec::new(parse_op_sel, BITS.print);

/// Like [`OP_SEL`], but not printed after source that had only `.l` and `.h`.
pub(crate) const SPOKEN_OP_SEL: Codec = Codec::new(
    |parser, slot| {
        parser.instruction.set(Field::UNSPOKEN, 0);
        parse_op_sel(parser, slot)
    },
    |printer, slot| {
        if printer.instruction.value(Field::UNSPOKEN) == 0 {
            (BITS.print)(printer, slot);
        }
    },
);

/// The element of `op_sel` for the third source.
const ADDEND: u32 = 1 << 2;

/// Like [`OP_SEL`], where the addend is the result and shares its bit. llvm-mc's disassembler
/// prints the addend's element as 0.
pub(crate) const ACCUMULATOR_SEL: Codec = Codec::new(parse_accumulator_sel, |printer, slot| {
    let hides_addend = printer.as_llvm && printer.instruction.value(Field::FROM_SOURCE) == 0;
    if let Some(bits) = printer.shown_value(slot) {
        print_elements(printer, slot, if hides_addend { bits & !ADDEND } else { bits });
    }
});

fn bit_array(parser: &mut Parser, slot: &Slot) -> Attempt<u32> {
    let (start, name) = (parser.keyword_start(), slot.keyword.text());
    parser.expect(b':')?;
    parser.expect(b'[')?;
    let mut bits = 0;
    for element in 0..MOST_ELEMENTS {
        let element_start = parser.cursor.position;
        let Ok(bit @ 0..=1) = u32::try_from(parser.integer()?) else {
            return parser.fail(|parser| {
                Error::new(
                    parser.cursor.since(element_start),
                    format!("an element of `{name}` is 0 or 1"),
                )
            });
        };
        bits |= bit << element;
        if element + 1 == MOST_ELEMENTS || !parser.cursor.eat(b',') {
            break;
        }
    }
    parser.expect(b']')?;
    let range = parser.cursor.since(start);
    if let Some(element) = (bits & forbidden(slot)).checked_ilog2() {
        return parser.fail(|_| {
            Error::new(
                range,
                format!("element {element} of `{name}` must be 0 for this instruction"),
            )
        });
    }
    if bits > slot.bits.max() {
        parser.lose(
            range,
            format!(
                "`{name}` has only {} elements here; the others would be ignored",
                slot.bits.width()
            ),
        );
    } else if let Some(element) = slot.bits.unencoded(bits).checked_ilog2() {
        parser.lose(range, format!("the encoding has no bit for element {element} of `{name}`"));
    }
    Ok(bits)
}

fn print_bits(printer: &mut Printer, slot: &Slot) {
    print_elements(printer, slot, printer.value(slot));
}

fn print_elements(printer: &mut Printer, slot: &Slot, bits: u32) {
    printer.label(slot);
    for element in 0..slot.bits.width() + slot.arg / EXTRA_ELEMENT {
        printer.text(if element == 0 { "[" } else { "," });
        printer.text(if bits >> element & 1 == 0 { "0" } else { "1" });
    }
    printer.text("]");
}

fn parse_op_sel(parser: &mut Parser, slot: &Slot) -> Attempt {
    let start = parser.keyword_start();
    let bits = bit_array(parser, slot)?;
    store_op_sel(parser, slot, bits, start)
}

fn parse_accumulator_sel(parser: &mut Parser, slot: &Slot) -> Attempt {
    let start = parser.keyword_start();
    let bits = bit_array(parser, slot)?;
    store_op_sel(parser, slot, bits, start)?;
    if bits & ADDEND != 0 && slot.bits.get(&parser.instruction.words) & ADDEND == 0 {
        return parser.fail(|parser| {
            let message = "the addend is the result, so `op_sel` must pick the same half for both";
            Error::new(parser.cursor.since(start), message)
        });
    }
    Ok(())
}

fn store_op_sel(parser: &mut Parser, slot: &Slot, bits: u32, start: usize) -> Attempt {
    let before = parser.instruction.words;
    if bits == 0 {
        return Ok(());
    }
    parser.store(slot, bits);
    let after = parser.instruction.words;
    let is_half = |slot: &&Slot| {
        slot.class.accepts.intersects(Accept::HALF) && slot.code(&before) >= FIRST_VGPR
    };
    let mut halves = parser.instruction.slots().filter(is_half);
    if halves.any(|half| half.class.high.get(&before) != half.class.high.get(&after)) {
        return parser.fail(|parser| {
            Error::new(
                parser.cursor.since(start),
                "`op_sel` disagrees with the operands' `.l` and `.h`",
            )
        });
    }
    Ok(())
}

/// `bitop3`: small tables are printed in decimal.
pub(crate) const TRUTH_TABLE: Codec = Codec::new(UNSIGNED.parse, |printer, slot| {
    let print = if printer.value(slot) <= 10 { UNSIGNED.print } else { super::HEX.print };
    print(printer, slot);
});

/// A decimal modifier that is printed even at its default.
pub(crate) const ALWAYS_SHOWN: Codec = Codec::new(UNSIGNED.parse, |printer, slot| {
    printer.label(slot);
    printer.decimal(printer.value(slot));
});

/// `::` and the second mnemonic, which has already picked the form.
pub(crate) const SECOND_HALF: Codec = Codec {
    operands: Operands::Joint,
    ..Codec::new(
        |parser, _| {
            if !parser.cursor.rest().starts_with("::") {
                return parser.fail(|parser| {
                    Error::new(parser.cursor.token(), "expected `::` and the second instruction")
                });
            }
            parser.cursor.advance(2);
            parser.cursor.word();
            Ok(())
        },
        |printer, slot| {
            printer.text(":: ");
            printer.keyword(slot);
        },
    )
};

/// The second result of VOPD. Its low bit is the opposite of the first's.
pub(crate) const SECOND_RESULT: Codec = Codec {
    register: |instruction, slot, _| Some(second_result(instruction, slot)),
    operands: Operands::Value(as_vgpr),
    ..Codec::new(
        |parser, slot| parser.value(&as_vgpr(slot)),
        |printer, slot| second_result(printer.instruction, slot).print(printer.out),
    )
};

fn as_vgpr(slot: &Slot) -> Slot {
    let class = Class { accepts: Accept::VGPR, words: 1, base: FIRST_VGPR, ..slot.class };
    Slot { class, kind: Kind::Value, ..*slot }
}

fn second_result(instruction: &Instruction, slot: &Slot) -> Register {
    let index = slot.bits.get(&instruction.words) & !1 | !instruction.value(Field::VDSTX) & 1;
    Register::new(File::Vgpr, index as u16, 1)
}
