//! The data, address and dimension of image instructions.

use super::Codec;
use super::immediate::store_low_bits;
use super::named::unknown;
use crate::flags::Features;
use crate::image::{self, DIMENSIONS, FIRST_WITH_DIMENSIONS, LONGEST_LIST, Widths};
use crate::model::{Field, Slot};
use crate::parse::{Attempt, Parser};
use crate::print::Printer;
use crate::register::{File, Register, VECTOR_REGISTERS};
use crate::{Error, Instruction, Isa};

/// As many registers as the modifiers call for. `arg` has a bit for each number that is possible.
pub(crate) const IMAGE_DATA: Codec = Codec {
    operands: super::Operands::Own,
    parse: parse_data,
    print: |printer, slot| data(printer.instruction, slot, printer.isa).print(printer.out),
    decodes: |instruction, slot, isa| is_sound(data(instruction, slot, isa), isa),
    register: |instruction, slot, isa| Some(data(instruction, slot, isa)),
};

/// One range of registers, or a list.
pub(crate) const IMAGE_ADDRESS: Codec = Codec {
    operands: super::Operands::Own,
    parse: parse_image_address,
    print: print_address,
    decodes: |instruction, slot, isa| {
        image::address(instruction, slot, isa).all(|register| is_sound(register, isa))
    },
    register: |instruction, slot, isa| image::address(instruction, slot, isa).next(),
};

/// A list of the parts of a ray.
pub(crate) const RAY_ADDRESS: Codec = Codec { parse: parse_ray_address, ..IMAGE_ADDRESS };

/// `dmask`: a bit for each channel that is read or written.
pub(crate) const CHANNEL_MASK: Codec = Codec::new(
    |parser, slot| {
        parser.expect(b':')?;
        let start = parser.cursor.position;
        let mask = parser.integer()?;
        store_low_bits(parser, slot, start, mask);
        Ok(())
    },
    super::HEX.print,
);

/// `dim:SQ_RSRC_IMG_2D`, or `dim:2D`.
pub(crate) const DIMENSION: Codec = Codec::new(parse_dimension, |printer, slot| {
    printer.label(slot);
    printer.text(DIMENSION_PREFIX);
    printer.text(DIMENSIONS[printer.value(slot) as usize].name);
});

const DIMENSION_PREFIX: &str = "SQ_RSRC_IMG_";
const WIDEST_DATA: u8 = 5;
const WIDEST_ADDRESS: u8 = 12;

fn is_aligned(register: Register, isa: &Isa) -> bool {
    register.count == 1 || register.index.is_multiple_of(2) || !isa.has(Features::ALIGNED_VGPRS)
}

fn is_sound(register: Register, isa: &Isa) -> bool {
    register.end() <= VECTOR_REGISTERS && is_aligned(register, isa)
}

fn aligned_range(parser: &mut Parser, widest: u8, takes_agprs: bool) -> Attempt<Register> {
    let start = parser.cursor.position;
    let register = parser.vector_register(1..=widest, takes_agprs)?;
    if is_aligned(register, parser.isa) {
        return Ok(register);
    }
    parser.fail(|parser| {
        let processor = parser.isa.processor;
        let message = format!(
            "`{register}` is not aligned: on {processor} it must start at an even register"
        );
        Error::new(parser.cursor.since(start), message)
    })
}

fn data(instruction: &Instruction, slot: &Slot, isa: &Isa) -> Register {
    let file = if instruction.value(Field::ACC) == 0 { File::Vgpr } else { File::Agpr };
    let first = slot.bits.get(&instruction.words) as u16;
    Register::new(file, first, image::data_width(instruction, isa))
}

fn parse_data(parser: &mut Parser, slot: &Slot) -> Attempt {
    let register = aligned_range(parser, WIDEST_DATA, parser.isa.has(Features::GFX90A))?;
    parser.store(slot, register.index.into());
    parser.instruction.set(Field::ACC, (register.file == File::Agpr).into());
    parser.instruction.set(Field::DATA_WIDTH, register.count.into());
    Ok(())
}

/// Consumes one range or a list of them, and stores as many as the form has room for.
fn ranges(parser: &mut Parser, slot: &Slot) -> Attempt<Widths> {
    let room = usize::from(image::list_room(&parser.instruction, parser.isa));
    let is_list = parser.isa.generation() >= FIRST_WITH_DIMENSIONS && parser.cursor.eat(b'[');
    let mut widths = Widths::default();
    for index in 0..LONGEST_LIST {
        let register = aligned_range(parser, WIDEST_ADDRESS, false)?;
        if index < room {
            image::place(slot, index).set(&mut parser.instruction.words, register.index.into());
        }
        widths.push(register.count);
        if !is_list || !parser.cursor.eat(b',') {
            break;
        }
    }
    if is_list {
        parser.expect(b']')?;
    }
    Ok(widths)
}

fn parse_image_address(parser: &mut Parser, slot: &Slot) -> Attempt {
    let (start, generation) = (parser.cursor.position, parser.isa.generation());
    let widths = ranges(parser, slot)?;
    let (count, last) =
        (widths.as_slice().len() as u8, widths.as_slice().last().copied().unwrap_or(1));
    let room = image::list_room(&parser.instruction, parser.isa);
    if count > room {
        return parser.fail_weakly(room.into(), |parser| {
            let message = format!("this address can list at most {room} registers, not {count}");
            Error::new(parser.cursor.since(start), message)
                .with_help("the last in a full list may be a range that holds the rest")
        });
    }
    let takes_range = count == room && (room == 1 || generation > FIRST_WITH_DIMENSIONS);
    if widths != Widths::ending_in(count, if takes_range { last } else { 1 }) {
        return parser.fail(|parser| {
            let error = Error::new(parser.cursor.since(start), "expected a list of single VGPRs");
            match generation {
                11.. => {
                    error.with_help(format!("only the last in a list of {room} may be a range"))
                }
                _ => error,
            }
        });
    }
    parser.instruction.set(Field::ADDRESS_COUNT, count.into());
    parser.instruction.set(Field::LAST_WIDTH, last.into());
    Ok(())
}

fn parse_ray_address(parser: &mut Parser, slot: &Slot) -> Attempt {
    let (start, expected) = (parser.cursor.position, Widths::of_ray(slot, parser.isa));
    if ranges(parser, slot)? == expected {
        return Ok(());
    }
    parser.fail(|parser| {
        let message =
            format!("expected a list of VGPR ranges with the widths {:?}", expected.as_slice());
        Error::new(parser.cursor.since(start), message)
    })
}

fn print_address(printer: &mut Printer, slot: &Slot) {
    let mut registers = image::address(printer.instruction, slot, printer.isa).peekable();
    let Some(first) = registers.next() else { return };
    if registers.peek().is_none() {
        return first.print(printer.out);
    }
    printer.text("[");
    first.print(printer.out);
    for register in registers {
        printer.text(", ");
        register.print(printer.out);
    }
    printer.text("]");
}

fn parse_dimension(parser: &mut Parser, slot: &Slot) -> Attempt {
    parser.expect(b':')?;
    let word = parser.cursor.peek_word();
    let name = word.strip_prefix(DIMENSION_PREFIX).unwrap_or(word);
    let Some(code) = DIMENSIONS.iter().position(|dimension| dimension.name == name) else {
        let prefix = &word[..word.len() - name.len()];
        return unknown(
            parser,
            "a dimension",
            DIMENSIONS.iter().map(|it| [prefix, it.name].concat()),
        );
    };
    parser.cursor.word();
    parser.store(slot, code as u32);
    Ok(())
}
