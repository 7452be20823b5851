//! Limits on the operands of vector instructions.

use crate::codecs::{ROW_BROADCASTS, WHOLE_REGISTER, matrix_width};
use crate::flags::Options;
use crate::model::{Field, Kind, Slot};
use crate::parse::{Attempt, Parser};
use crate::value::Held;
use crate::{Error, File, Register, Traits};

/// Something that a vector instruction reads over the constant bus.
#[derive(Clone, Copy, PartialEq)]
enum Scalar {
    Register(Register),
    /// The literal, as an operand of this many words.
    Literal(u8),
}

fn scalar_in(parser: &Parser, slot: &Slot) -> Option<Scalar> {
    if slot.kind != Kind::Value || !slot.options.intersects(Options::READ) {
        return None;
    }
    match slot.held(&parser.instruction.words, parser.isa)? {
        Held::Register(Register {
            file: File::Vgpr | File::Agpr | File::Null | File::LdsDirect,
            ..
        })
        | Held::Inline(_) => None,
        Held::Register(register) => Some(Scalar::Register(register)),
        Held::Literal(_) => Some(Scalar::Literal(if slot.class.ty.size() == 64 { 2 } else { 1 })),
    }
}

/// An instruction reads one scalar value, or from gfx10 two. Reading one twice is free.
#[inline]
pub(crate) fn constant_bus(parser: &mut Parser) -> Attempt {
    let traits = parser.instruction.traits();
    let limit = if parser.isa.generation() < 10 || traits.has(Traits::ONE_SCALAR) { 1 } else { 2 };
    let implied = match () {
        () if traits.has(Traits::READS_VCC) => Some(Register::new(File::Vcc, 0, 2)),
        () if traits.has(Traits::READS_M0) => Some(Register::new(File::M0, 0, 1)),
        () => None,
    };
    if usize::from(parser.scalar_reads) + usize::from(implied.is_some()) <= limit {
        return Ok(());
    }
    count_scalars(parser, implied, limit)
}

fn count_scalars(parser: &mut Parser, implied: Option<Register>, limit: usize) -> Attempt {
    let mut seen = [implied.map(Scalar::Register), None];
    let slots = parser.instruction.slots().enumerate();
    // A register that the encoding fixes is never the one at fault, so it counts first.
    let is_fixed = |(_, slot): &(usize, &Slot)| slot.bits.width() == 0;
    for (index, slot) in slots.clone().filter(is_fixed).chain(slots.filter(|it| !is_fixed(it))) {
        let Some(scalar) = scalar_in(parser, slot).filter(|&scalar| !seen.contains(&Some(scalar)))
        else {
            continue;
        };
        match seen[..limit].iter_mut().find(|place| place.is_none()) {
            Some(place) => *place = Some(scalar),
            None => return parser.fail(|parser| too_many_scalars(parser, index, &seen)),
        }
    }
    Ok(())
}

#[cold]
fn too_many_scalars(parser: &Parser, slot: usize, seen: &[Option<Scalar>]) -> Error {
    let names: Vec<_> = (seen.iter().flatten())
        .map(|scalar| match scalar {
            Scalar::Register(register) => format!("`{register}`"),
            Scalar::Literal(_) => "a literal".into(),
        })
        .collect();
    let message = format!(
        "one scalar value too many: on {} the constant bus carries {} for this instruction, which already reads {}",
        parser.isa.processor,
        if names.len() == 1 { "one" } else { "two" },
        names.join(" and "),
    );
    Error::new(parser.slot_span(slot).unwrap_or(0..parser.cursor.text.len()), message)
        .with_help("move one value to a VGPR first")
}

/// A lane number in `m0` does not travel over the constant bus.
pub(crate) fn lane_write_bus(parser: &mut Parser) -> Attempt {
    match register(parser, Field::SRC1) {
        Some(Register { file: File::M0, .. }) => Ok(()),
        _ => constant_bus(parser),
    }
}

fn register(parser: &Parser, field: Field) -> Option<Register> {
    parser.instruction.register_in(parser.instruction.slot(field)?, parser.isa)
}

/// Packed single precision reads only the first of a pair of scalar registers.
pub(crate) fn scalar_pairs(parser: &mut Parser) -> Attempt {
    let selects =
        parser.instruction.value(Field::OP_SEL) | parser.instruction.value(Field::OP_SEL_HI);
    for (number, field) in [Field::SRC0, Field::SRC1, Field::SRC2].into_iter().enumerate() {
        if selects >> number & 1 != 0
            && register(parser, field).is_some_and(|it| !it.file.is_vector())
        {
            return parser.reject(field, |_| "only the first register of a scalar pair is read here, so its `op_sel` and `op_sel_hi` must be 0");
        }
    }
    Ok(())
}

/// gfx908 fills an AGPR from a VGPR or a number, and from no scalar register.
pub(crate) fn no_scalar_source(parser: &mut Parser) -> Attempt {
    match register(parser, Field::SRC0) {
        Some(source) if !source.file.is_vector() => {
            parser.reject(Field::SRC0, |_| "expected a VGPR or an inline constant")
        }
        _ => Ok(()),
    }
}

/// gfx908 has the encoding for a constant addend, but computes wrong results with it.
pub(crate) fn register_addend(parser: &mut Parser) -> Attempt {
    match register(parser, Field::SRC2) {
        Some(addend) if addend.file.is_vector() => Ok(()),
        _ => parser.reject(Field::SRC2, |_| "on gfx908 the addend must be in AGPRs"),
    }
}

/// A 64-bit operand can only be broadcast along a row.
pub(crate) fn wide_dpp(parser: &mut Parser) -> Attempt {
    if ROW_BROADCASTS.contains(&parser.instruction.value(Field::DPP_CTRL)) {
        return Ok(());
    }
    let name = if parser.isa.generation() >= 10 { "row_share" } else { "row_newbcast" };
    parser.reject(Field::DPP_CTRL, |_| format!("with 64-bit operands, DPP has only `{name}`"))
}

/// An instruction that adds to its result does so for the whole register.
pub(crate) fn whole_accumulator(parser: &mut Parser) -> Attempt {
    if parser.instruction.value(Field::DST_SEL) == WHOLE_REGISTER {
        return Ok(());
    }
    parser.reject(Field::DST_SEL, |_| "an instruction that accumulates needs `dst_sel:DWORD`")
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
