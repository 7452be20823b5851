//! Limits on the operands of vector instructions.

use super::Rule;
use crate::codecs::{ROW_BROADCASTS, WHOLE_REGISTER};
use crate::constant::LITERAL;
use crate::flags::Options;
use crate::model::{Field, Form, Kind, Slot};
use crate::parse::{Attempt, Parser, Remark};
use crate::value::Held;
use crate::{Error, File, Isa, OperandValue, Register, Role, Traits};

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
pub(crate) fn constant_bus(parser: &mut Parser) -> Attempt {
    let (limit, implied) = bus_of(parser.instruction.traits(), parser.isa);
    if usize::from(parser.scalar_reads) + usize::from(implied.is_some()) <= limit {
        return Ok(());
    }
    count_scalars(parser, implied, limit)
}

/// How many scalar values an instruction may read, and one that it reads without naming it.
#[inline]
fn bus_of(traits: Traits, isa: &Isa) -> (usize, Option<Register>) {
    let limit = if isa.generation() < 10 || traits.has(Traits::ONE_SCALAR) { 1 } else { 2 };
    let implied = match () {
        () if traits.has(Traits::READS_VCC) => Some(Register::new(File::Vcc, 0, 2)),
        () if traits.has(Traits::READS_M0) => Some(Register::new(File::M0, 0, 1)),
        () => None,
    };
    (limit, implied)
}

/// How many scalar operands a form may have with no rule to check. `None` if it always has one.
pub(crate) fn free_scalars(form: Form, isa: &Isa) -> Option<u8> {
    let (limit, implied) = bus_of(form.traits(), isa);
    let is_bus = |rule: Rule| std::ptr::fn_addr_eq(rule, constant_bus as Rule);
    let free = limit as u8 - u8::from(implied.is_some());
    form.shape().rules().try_fold(u8::MAX, |_, rule| is_bus(rule).then_some(free))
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

pub(super) fn register(parser: &Parser, field: Field) -> Option<Register> {
    parser.instruction.register_in(parser.instruction.slot(field)?, parser.isa)
}

/// Packed single precision reads only the first of a pair of scalar registers.
pub(crate) fn scalar_pairs(parser: &mut Parser) -> Attempt {
    let selects =
        parser.instruction.value(Field::OP_SEL) | parser.instruction.value(Field::OP_SEL_HI);
    for (number, field) in [Field::SRC0, Field::SRC1, Field::SRC2].into_iter().enumerate() {
        if selects >> number & 1 != 0
            && let Some(source) = register(parser, field).filter(|it| !it.file.is_vector())
            // LLVM overlooks these two.
            && (!matches!(source.file, File::Ttmp | File::Null) || parser.context.goes_beyond_llvm())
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

/// An inline float for a bf16 source has its value in the high half of the operand.
pub(crate) fn inline_bfloat(parser: &mut Parser) -> Attempt {
    let instruction = parser.instruction;
    let is_inline = parser.isa.operand(&instruction, Role::Src0) == Some(OperandValue::InlineFloat);
    if is_inline && instruction.value(Field::OP_SEL) & 1 == 0 {
        let message = format!(
            "on {} this constant is in the high half of the source, and the low half is read",
            parser.isa.processor
        );
        let help = "use the `_e64` encoding with `op_sel:[1,0]`, or put the constant in `lit(…)`";
        let warning = Error::new(parser.span_or_all(Field::SRC0), message).with_help(help);
        parser.note(Remark::Doubtful, warning);
    }
    Ok(())
}

/// A mixed FMA reads a source as 32 bits unless `op_sel_hi` says 16, but LLVM encodes every literal
/// for it in 16 bits.
pub(crate) fn mixed_literal(parser: &mut Parser) -> Attempt {
    if parser.instruction.literal().is_none() {
        return Ok(());
    }
    let instruction = parser.instruction;
    for (number, field) in [Field::SRC0, Field::SRC1, Field::SRC2].into_iter().enumerate() {
        let Some(span) = parser.span(field).filter(|_| instruction.value(field) == LITERAL.into())
        else {
            continue;
        };
        let reads_half = instruction.slot(field).is_some_and(|it| !instruction.reads_single(it));
        match (reads_half, parser.float_literal) {
            (false, Some(value)) => {
                let message = "this source is read as a 32-bit float, but gets a 16-bit one's bits";
                let bits = (value as f32).to_bits();
                let help = format!("write {bits:#x}, or set element {number} of `op_sel_hi`");
                parser.note(Remark::Doubtful, Error::new(span, message).with_help(help));
            }
            (true, None) if instruction.literal() > Some(0xffff) => {
                return parser.reject(
                    field,
                    |_| "`op_sel_hi` makes this source a 16-bit float, and the value does not fit",
                );
            }
            _ => {}
        }
    }
    Ok(())
}
