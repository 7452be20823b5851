//! Limits on the operands of matrix products.

use super::vector::register;
use crate::codecs::{FP4, matrix_width};
use crate::model::Field;
use crate::parse::{Attempt, Parser};
use crate::{Error, Traits};

/// gfx908 has the encoding for a constant addend, but computes wrong results with it.
pub(crate) fn register_addend(parser: &mut Parser) -> Attempt {
    match register(parser, Field::SRC2) {
        Some(addend) if addend.file.is_vector() => Ok(()),
        _ => parser.reject(Field::SRC2, |_| "on gfx908 the addend must be in AGPRs"),
    }
}

/// A result of more than four registers is written in passes, over an addend that is still being read.
pub(crate) fn addend_overlap(parser: &mut Parser) -> Attempt {
    match (register(parser, Field::VDST), register(parser, Field::SRC2)) {
        (Some(result), Some(addend))
            if result.count > 4 && result != addend && result.overlaps(addend) =>
        {
            let message = || {
                format!("the addend must be the result, `{result}`, or share no register with it")
            };
            if !parser.instruction.traits().has(Traits::MIXED_FORMATS) {
                return parser.reject(Field::SRC2, |_| message());
            }
            // LLVM misses the overlap in these.
            parser.lose(parser.span_or_all(Field::SRC2), message());
            Ok(())
        }
        _ => Ok(()),
    }
}

/// A and B are as wide as their formats make them. Each format's slot has that width as its `arg`.
pub(crate) fn format_widths(parser: &mut Parser) -> Attempt {
    let formats = parser.instruction.slots().filter(|slot| slot.bits.width() == 3 && slot.arg >= 4);
    for (format, matrix) in formats.zip([Field::SRC0, Field::SRC1]) {
        let (name, value) = (format.keyword.text(), format.bits.get(&parser.instruction.words));
        let width = matrix_width(value, parser.isa);
        if width != format.arg {
            return parser.reject(matrix, |_| {
                format!("with `{name}:{value}` this matrix is {width} registers wide")
            });
        }
    }
    Ok(())
}

/// gfx1250 cannot negate A or B in a dense product of floats.
pub(crate) fn reserved_negation(parser: &mut Parser) -> Attempt {
    let negates_factor = |field: &Field| parser.instruction.value(*field) & 0b11 != 0;
    let Some(field) = [Field::NEG_LO, Field::NEG_HI].into_iter().find(negates_factor) else {
        return Ok(());
    };
    let message =
        format!("the first two elements of `{}` are reserved here, and must be 0", field.name());
    let error = Error::new(parser.span_or_all(field), message);
    parser.reject_from_llvm_23(error.with_help("only the addend can be negated"))
}

/// Only an FP4 matrix can have scales of another format than E8, and two of them must agree.
pub(crate) fn scale_formats(parser: &mut Parser) -> Attempt {
    let matrices =
        [(Field::OP_SEL, Field::MATRIX_A_SCALE_FMT), (Field::OP_SEL_HI, Field::MATRIX_B_SCALE_FMT)];
    let value = |field| parser.instruction.value(field);
    let is_fp4 = matrices.map(|(format, _)| value(format) == FP4);
    let scales = matrices.map(|(_, scale)| value(scale));
    let (matrix, message) = match (0..2).find(|&matrix| scales[matrix] != 0 && !is_fp4[matrix]) {
        Some(matrix) => (matrix, "only a matrix of `MATRIX_FMT_FP4` can have this scale format"),
        None if is_fp4 == [true; 2] && scales[0] != scales[1] => {
            (usize::from(scales[1] != 0), "two FP4 matrices must have the same scale format")
        }
        None => return Ok(()),
    };
    parser.reject_from_llvm_23(Error::new(parser.span_or_all(matrices[matrix].1), message))
}
