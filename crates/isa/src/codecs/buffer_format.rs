//! The format of a typed buffer: `format:[BUF_FMT_32_FLOAT]`.
//!
//! Before gfx10 the field holds a data format and a number format. From gfx10 it holds the place
//! of that pair in the list of pairs that the hardware has.

use super::Codec;
use super::named::{ranged, unknown};
use crate::model::{Field, Slot};
use crate::parse::{Attempt, Parser};
use crate::print::Printer;
use crate::{Error, Isa};

pub(crate) const BUFFER_FORMAT: Codec = Codec::new(parse, print);

/// Prints, in its usual place, a format that an old source gave before the scalar offset.
pub(crate) const EARLIER_FORMAT: Codec =
    Codec::new(|parser, _| parser.reject(Field::FORMAT, |_| "the format is given twice"), print);

const FIRST_WITH_UNIFIED_FORMATS: u8 = 10;
const DATA_PREFIX: &str = "BUF_DATA_FORMAT_";
const NUMBER_PREFIX: &str = "BUF_NUM_FORMAT_";
const UNIFIED_PREFIX: &str = "BUF_FMT_";

/// Sets of number formats, with a bit for each.
const INTEGERS: u8 = 0b0011_1111;
const FLOAT: u8 = 0b1000_0000;
const UNSCALED: u8 = 0b0011_0011;
const WORDS: u8 = 0b0011_0000 | FLOAT;
const ALL: u8 = INTEGERS | FLOAT;

/// Each data format, with its number formats on gfx10 and on later generations.
const DATA_FORMATS: [(&str, [u8; 2]); 16] = [
    ("INVALID", [1, 1]),
    ("8", [INTEGERS, INTEGERS]),
    ("16", [ALL, ALL]),
    ("8_8", [INTEGERS, INTEGERS]),
    ("32", [WORDS, WORDS]),
    ("16_16", [ALL, ALL]),
    ("10_11_11", [ALL, FLOAT]),
    ("11_11_10", [ALL, FLOAT]),
    ("10_10_10_2", [INTEGERS, UNSCALED]),
    ("2_10_10_10", [INTEGERS, INTEGERS]),
    ("8_8_8_8", [INTEGERS, INTEGERS]),
    ("32_32", [WORDS, WORDS]),
    ("16_16_16_16", [ALL, ALL]),
    ("32_32_32", [WORDS, WORDS]),
    ("32_32_32_32", [WORDS, WORDS]),
    ("RESERVED_15", [0, 0]),
];

fn number_formats(isa: &Isa) -> [&'static str; 8] {
    let sixth = if isa.generation() < 8 { "SNORM_OGL" } else { "RESERVED_6" };
    ["UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", sixth, "FLOAT"]
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Format {
    data: usize,
    number: usize,
}

impl Format {
    const DEFAULT: Self = Self { data: 1, number: 0 };

    /// The formats of gfx10 and later, in the order of their codes.
    fn unified(isa: &Isa) -> impl Iterator<Item = Self> + use<> {
        let column = usize::from(isa.generation() > FIRST_WITH_UNIFIED_FORMATS);
        DATA_FORMATS.iter().enumerate().flat_map(move |(data, (_, numbers))| {
            (0..8)
                .filter(move |number| numbers[column] >> number & 1 != 0)
                .map(move |number| Self { data, number })
        })
    }

    /// The pieces of the name that gfx10 and later give it.
    fn unified_name(self, isa: &Isa) -> [&'static str; 4] {
        match self.data {
            0 => [UNIFIED_PREFIX, DATA_FORMATS[0].0, "", ""],
            data => [UNIFIED_PREFIX, DATA_FORMATS[data].0, "_", number_formats(isa)[self.number]],
        }
    }

    fn code(self, isa: &Isa) -> Option<usize> {
        match is_unified(isa) {
            true => Self::unified(isa).position(|format| format == self),
            false => Some(self.data | self.number << 4),
        }
    }
}

fn is_unified(isa: &Isa) -> bool {
    isa.generation() >= FIRST_WITH_UNIFIED_FORMATS
}

fn parse(parser: &mut Parser, slot: &Slot) -> Attempt {
    parser.expect(b':')?;
    let code = if parser.cursor.eat(b'[') {
        let is_one_name = parser.cursor.rest().starts_with(UNIFIED_PREFIX);
        let code = if is_one_name { unified_name(parser)? } else { split_names(parser)? };
        parser.expect(b']')?;
        code as u32
    } else {
        ranged(parser, "`format`", 0..=slot.bits.max())?
    };
    parser.store(slot, code);
    Ok(())
}

fn unified_name(parser: &mut Parser) -> Attempt<usize> {
    let (isa, word) = (parser.isa, parser.cursor.peek_word());
    if !is_unified(isa) {
        return parser.fail(|parser| {
            Error::new(parser.cursor.token(), format!("{} has no unified formats", isa.processor))
                .with_help("name both parts, as in `[BUF_DATA_FORMAT_32,BUF_NUM_FORMAT_FLOAT]`")
        });
    }
    let mut names = Format::unified(isa).map(|format| format.unified_name(isa));
    let is_word = |pieces: [&str; 4]| {
        pieces.iter().try_fold(word, |rest, piece| rest.strip_prefix(piece)) == Some("")
    };
    let Some(code) = names.position(is_word) else {
        let known = Format::unified(isa).map(|format| format.unified_name(isa).concat());
        return unknown(parser, "a format", known);
    };
    parser.cursor.word();
    Ok(code)
}

/// Consumes a data format, a number format, or both in either order.
fn split_names(parser: &mut Parser) -> Attempt<usize> {
    let (isa, start) = (parser.isa, parser.cursor.position);
    let (mut data, mut number) = (None, None);
    split_name(parser, &mut data, &mut number)?;
    if parser.cursor.eat(b',') {
        split_name(parser, &mut data, &mut number)?;
    }
    let default = Format::DEFAULT;
    let format =
        Format { data: data.unwrap_or(default.data), number: number.unwrap_or(default.number) };
    format.code(isa).map_or_else(
        || {
            parser.fail(|parser| {
                let name = format.unified_name(isa).concat();
                Error::new(parser.cursor.since(start), format!("{} has no `{name}`", isa.processor))
            })
        },
        Ok,
    )
}

/// Consumes the name of a part that has not been given yet.
fn split_name(
    parser: &mut Parser,
    data: &mut Option<usize>,
    number: &mut Option<usize>,
) -> Attempt {
    let word = parser.cursor.peek_word();
    let (data_names, number_names) = (DATA_FORMATS.map(|it| it.0), number_formats(parser.isa));
    let mut open = [(DATA_PREFIX, &data_names[..], data), (NUMBER_PREFIX, &number_names, number)];
    for (prefix, names, part) in open.iter_mut().filter(|(_, _, part)| part.is_none()) {
        **part = names.iter().position(|&name| word.strip_prefix(*prefix) == Some(name));
        if part.is_some() {
            parser.cursor.word();
            return Ok(());
        }
    }
    let open = open.iter().filter(|(_, _, part)| part.is_none());
    let known =
        open.flat_map(|(prefix, names, _)| names.iter().map(|name| [*prefix, name].concat()));
    unknown(parser, "one data format and one number format", known)
}

fn print(printer: &mut Printer, slot: &Slot) {
    let Some(code) = printer.shown_value(slot) else { return };
    let isa = printer.isa;
    printer.label(slot);
    let pieces = if is_unified(isa) {
        let Some(format) = Format::unified(isa).nth(code as usize) else {
            return printer.decimal(code);
        };
        let [prefix, data, joint, number] = format.unified_name(isa);
        [prefix, data, joint, number, ""]
    } else {
        let format = Format { data: code as usize & 15, number: code as usize >> 4 };
        let (data, number) = (DATA_FORMATS[format.data].0, number_formats(isa)[format.number]);
        match (format.data == Format::DEFAULT.data, format.number == Format::DEFAULT.number) {
            (true, _) => [NUMBER_PREFIX, number, "", "", ""],
            (_, true) => [DATA_PREFIX, data, "", "", ""],
            _ => [DATA_PREFIX, data, ",", NUMBER_PREFIX, number],
        }
    };
    printer.text("[");
    pieces.iter().for_each(|piece| printer.text(piece));
    printer.text("]");
}
