//! The operands that name a vertex attribute.

use super::Codec;
use super::named::one_of;
use crate::Error;

const CHANNELS: [&str; 4] = ["x", "y", "z", "w"];
const LAST_ATTRIBUTE: u32 = 32;
const ATTRIBUTE_BITS: u32 = 6;
const PARAMETERS: [&str; 3] = ["p10", "p20", "p0"];

/// `attr3.y`. The field holds the channel above the number.
pub(crate) const ATTRIBUTE: Codec = Codec::new(
    |parser, slot| {
        let token = parser.cursor.token();
        let parts = parser.cursor.word().strip_prefix("attr").and_then(|rest| rest.split_once('.'));
        let code = parts.and_then(|(number, channel)| {
            let number = number.parse::<u32>().ok().filter(|&number| number <= LAST_ATTRIBUTE)?;
            Some(
                (CHANNELS.iter().position(|&name| name == channel)? as u32) << ATTRIBUTE_BITS
                    | number,
            )
        });
        let Some(code) = code else {
            return parser.fail(|_| {
                Error::new(
                    token,
                    format!("expected an attribute from `attr0.x` to `attr{LAST_ATTRIBUTE}.w`"),
                )
            });
        };
        parser.store(slot, code);
        Ok(())
    },
    |printer, slot| {
        let code = printer.value(slot);
        printer.text("attr");
        printer.decimal(code % (1 << ATTRIBUTE_BITS));
        printer.text(".");
        printer.text(CHANNELS[(code >> ATTRIBUTE_BITS) as usize]);
    },
);

/// Which of a triangle's parameters to load.
pub(crate) const PARAMETER: Codec = Codec::new(
    |parser, slot| one_of(parser, "parameter", &PARAMETERS).map(|code| parser.store(slot, code)),
    |printer, slot| match PARAMETERS.get(printer.value(slot) as usize) {
        Some(name) => printer.text(name),
        None => {
            printer.text("invalid_param_");
            printer.decimal(printer.value(slot));
        }
    },
);
