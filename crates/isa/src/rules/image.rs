//! Checks that an image instruction's registers are as many as its modifiers call for.

use crate::image::{self, Contents, DIMENSIONS, FIRST_WITH_DIMENSIONS};
use crate::model::Field;
use crate::parse::{Attempt, Parser};
use crate::{Error, Traits};

/// An address of five to seven words may be written as eight, as old assemblers required.
const PADDED: std::ops::RangeInclusive<u8> = 5..=8;

pub(crate) fn image_operands(parser: &mut Parser) -> Attempt {
    let has_data = parser.instruction.slot(Field::VDATA).is_some();
    channels(parser, has_data)?;
    if has_data {
        data_size(parser)?;
    }
    address_size(parser)
}

pub(crate) fn multisampled(parser: &mut Parser) -> Attempt {
    if DIMENSIONS[parser.instruction.value(Field::DIM) as usize].name.contains("MSAA") {
        return Ok(());
    }
    parser.reject(Field::DIM, |_| "this instruction needs `2D_MSAA` or `2D_MSAA_ARRAY`")
}

fn channels(parser: &mut Parser, has_data: bool) -> Attempt {
    let (traits, mask) = (parser.instruction.traits(), parser.instruction.value(Field::DMASK));
    if traits.has(Traits::GATHERS) && !mask.is_power_of_two() {
        return parser.reject(
            Field::WRITTEN_MASK,
            |_| "a gather reads one channel: `dmask` must be 1, 2, 4 or 8",
        );
    }
    if (traits.has(Traits::ATOMIC) || !has_data) && !matches!(mask, 0x1 | 0x3 | 0xf) {
        return parser.reject(Field::WRITTEN_MASK, |_| "here `dmask` must be 0x1, 0x3 or 0xf");
    }
    Ok(())
}

fn data_size(parser: &mut Parser) -> Attempt {
    let instruction = parser.instruction;
    let (written, needed) =
        (instruction.value(Field::DATA_WIDTH) as u8, image::data_width(&instruction, parser.isa));
    if written != needed {
        return parser.reject(Field::VDATA, |_| {
            format!(
                "the data must be {}, not {written}, to match `dmask`, `d16` and `tfe`",
                vgprs(needed)
            )
        });
    }
    if instruction.slot(Field::VDATA).is_some_and(|slot| slot.arg >> needed & 1 == 0) {
        let name = instruction.name();
        return parser.reject(Field::VDATA, |_| {
            format!("`{name}` has no form with {} of data", vgprs(needed))
        });
    }
    Ok(())
}

fn address_size(parser: &mut Parser) -> Attempt {
    let instruction = parser.instruction;
    let Some(contents) = instruction.slot(Field::VADDR).map(Contents::of) else { return Ok(()) };
    let [count, last] =
        [Field::ADDRESS_COUNT, Field::LAST_WIDTH].map(|it| instruction.value(it) as u8);
    let (written, possible) = (count - 1 + last, contents.possible());
    let is_padded = count == 1 && last == *PADDED.end() && possible.end() >= PADDED.start();
    if parser.isa.generation() >= FIRST_WITH_DIMENSIONS {
        let needed = contents.needed(&instruction);
        // LLVM does not look at the width of a list's last range unless the list is too short.
        let fits = written == needed
            || is_padded && PADDED.contains(&needed)
            || count > 1 && count == needed;
        if !fits {
            return parser.reject(Field::VADDR, |_| {
                format!(
                    "the address must be {}, not {written}, to match `dim` and `a16`",
                    vgprs(needed)
                )
            });
        }
    }
    if possible.contains(&written) || is_padded {
        return Ok(());
    }
    parser.fail(|parser| {
        let (name, (least, most)) = (instruction.name(), possible.into_inner());
        let message =
            format!("the address of `{name}` is from {least} to {most} VGPRs, not {written}");
        Error::new(parser.span_or_all(Field::VADDR), message)
    })
}

fn vgprs(count: u8) -> String {
    if count == 1 { "1 VGPR".into() } else { format!("{count} VGPRs") }
}
