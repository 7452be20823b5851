//! The element formats and scales of matrix instructions.

use super::{Codec, UNSIGNED, named, print_named};
use crate::model::Slot;
use crate::print::Printer;
use crate::{Instruction, Isa};

const FORMATS: [&str; 5] =
    ["MATRIX_FMT_FP8", "MATRIX_FMT_BF8", "MATRIX_FMT_FP6", "MATRIX_FMT_BF6", "MATRIX_FMT_FP4"];
/// The code of `MATRIX_FMT_FP4`.
pub(crate) const FP4: u32 = 4;
const SCALE_ROWS: [&str; 2] = ["MATRIX_SCALE_ROW0", "MATRIX_SCALE_ROW1"];
const SCALE_FORMATS: [&str; 3] =
    ["MATRIX_SCALE_FMT_E8", "MATRIX_SCALE_FMT_E5M3", "MATRIX_SCALE_FMT_E4M3"];

/// The registers that a matrix takes in a format. A WMMA has twice the elements of an MFMA in a lane.
pub(crate) fn matrix_width(format: u32, isa: &Isa) -> u32 {
    let element_bits = match format {
        2 | 3 => 6,
        FP4 => 4,
        _ => 8,
    };
    if isa.generation() >= 12 { 2 * element_bits } else { element_bits }
}

/// A format slot's `arg` is the width of its matrix in that form.
fn has_width(instruction: &Instruction, slot: &Slot, isa: &Isa) -> bool {
    matrix_width(slot.bits.get(&instruction.words), isa) == slot.arg
}

pub(crate) const MFMA_FORMAT: Codec = Codec { decodes: has_width, ..UNSIGNED };

pub(crate) const WMMA_FORMAT: Codec = Codec {
    decodes: has_width,
    ..Codec::new(
        |parser, slot| named(parser, slot, &FORMATS),
        |printer, slot| print(printer, slot, &FORMATS),
    )
};

pub(crate) const SCALE_ROW: Codec = Codec::new(
    |parser, slot| named(parser, slot, &SCALE_ROWS),
    |printer, slot| print(printer, slot, &SCALE_ROWS),
);

pub(crate) const SCALE_FORMAT: Codec = Codec::new(
    |parser, slot| named(parser, slot, &SCALE_FORMATS),
    |printer, slot| print(printer, slot, &SCALE_FORMATS),
);

fn print(printer: &mut Printer, slot: &Slot, names: &[&str]) {
    if printer.shown_value(slot).is_some() {
        print_named(printer, slot, names);
    }
}
