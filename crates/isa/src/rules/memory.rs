//! Checks across the operands of memory instructions.

use super::vector::register;
use crate::Error;
use crate::codecs::{BYPASS_HINT, SYSTEM_SCOPE};
use crate::model::Field;
use crate::parse::{Attempt, Parser, Remark};
use crate::register::File;

/// One value of `th` has two names: `BYPASS` at system scope, and another below it.
pub(crate) fn hint_fits_scope(parser: &mut Parser) -> Attempt {
    let get = |field| parser.instruction.value(field);
    if get(Field::TH) != BYPASS_HINT {
        return Ok(());
    }
    match (get(Field::BYPASS) != 0, get(Field::SCOPE) == SYSTEM_SCOPE) {
        (true, false) => parser.reject(Field::TH, |_| "a bypass needs `scope:SCOPE_SYS`"),
        (false, true) => parser.reject(
            Field::TH,
            |_| "this hint cannot be used with `scope:SCOPE_SYS`, where its value means a bypass",
        ),
        _ => Ok(()),
    }
}

/// One bit chooses between VGPRs and AGPRs for the result and all the data.
pub(crate) fn one_data_file(parser: &mut Parser) -> Attempt {
    if parser.instruction.value(Field::ACC) == 0 {
        return Ok(());
    }
    let slots = parser.instruction.slots().enumerate();
    for (index, _) in slots.filter(|(_, slot)| slot.class.acc.exists()) {
        let Some(span) = parser.slot_span(index) else { continue };
        parser.cursor.position = span.start;
        if parser.register()?.is_some_and(|(register, _)| register.file != File::Agpr) {
            let message = "the result and the data must be all VGPRs or all AGPRs";
            return parser.fail(|_| Error::new(span, message));
        }
    }
    Ok(())
}

/// A global wave sync reads its value as if it were the start of a pair.
pub(crate) fn even_first_register(parser: &mut Parser) -> Attempt {
    if parser.instruction.value(Field::ADDR).is_multiple_of(2) {
        return Ok(());
    }
    parser.reject(Field::ADDR, |parser| {
        format!("this register is not aligned: on {} it must be even", parser.isa.processor)
    })
}

/// Explains the syntax that LLVM once had for a load into LDS.
pub(crate) fn lds_load_has_no_data(parser: &mut Parser) -> Attempt {
    parser.fail(|parser| {
        Error::new(parser.span_or_all(Field::VDATA), "a load with `lds` has no data register")
            .with_help("leave this operand out: the data goes to LDS at the address in `m0`")
    })
}

/// `null` as the scalar address is how the encoding says that the vector address is a pair.
pub(crate) fn named_base(parser: &mut Parser) -> Attempt {
    if register(parser, Field::SADDR).is_some_and(|base| base.file == File::Null) {
        let message =
            "with `null` here, the address is a VGPR pair, whose second half is not named";
        let error = Error::new(parser.span_or_all(Field::SADDR), message);
        parser.note(Remark::Unsupported, error.with_help("write the pair, and `off`"));
    }
    Ok(())
}
