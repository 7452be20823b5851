//! Numbers and strings as data.

use gfxas_isa::{Error, Value};
use gfxas_object::RelocationKind;

use super::{Table, each};
use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::fixup::Field;
use crate::layout::Stretch;
use crate::literal::{Number, real_value};

pub const TABLE: Table = &[
    (".byte", integers::<1>),
    (".dc.b", integers::<1>),
    (".short", integers::<2>),
    (".2byte", integers::<2>),
    (".value", integers::<2>),
    (".dc", integers::<2>),
    (".dc.w", integers::<2>),
    (".long", integers::<4>),
    (".int", integers::<4>),
    (".4byte", integers::<4>),
    (".dc.l", integers::<4>),
    (".quad", integers::<8>),
    (".8byte", integers::<8>),
    (".dc.a", integers::<8>),
    (".octa", wide_integers),
    (".float", reals::<4>),
    (".single", reals::<4>),
    (".dc.s", reals::<4>),
    (".double", reals::<8>),
    (".dc.d", reals::<8>),
    (".uleb128", leb128::<false>),
    (".sleb128", leb128::<true>),
    (".ascii", strings::<false>),
    (".asciz", strings::<true>),
    (".string", strings::<true>),
    (".base64", base64),
    (".reloc", relocation),
];

const LONGEST_LEB128: u8 = 10;

const GENERIC_RELOCATIONS: [(&str, RelocationKind); 3] = [
    ("BFD_RELOC_NONE", RelocationKind::None),
    ("BFD_RELOC_32", RelocationKind::Abs32),
    ("BFD_RELOC_64", RelocationKind::Abs64),
];

/// [`each`] for numbers. They can take more bytes than their text, so they count as output.
#[inline]
fn each_number(
    asm: &mut Assembler,
    width: u8,
    cursor: &mut Cursor,
    mut number: impl FnMut(&mut Assembler, &mut Cursor) -> Result<(), Error>,
) -> Result<(), Error> {
    each(cursor, |cursor| {
        asm.count_output(width.into(), cursor.at..cursor.at + 1)?;
        number(asm, cursor)
    })
}

fn integers<const WIDTH: u8>(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    asm.place_line();
    if asm.options.record_origins {
        let site = asm.site(cursor.at);
        asm.integer_lists.push((asm.sections.position(), site));
    }
    each_number(asm, WIDTH, cursor, |asm, cursor| {
        let start = cursor.at;
        let value = asm.expression(cursor)?;
        asm.emit_value(value, WIDTH, start..cursor.at)
    })
}

fn wide_integers(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    each_number(asm, 16, cursor, |asm, cursor| {
        let before = *cursor;
        let Some(Number::Integer(value)) =
            cursor.at_number().then(|| cursor.number()).transpose()?
        else {
            return Err(before.expected("an integer"));
        };
        asm.emit(&value.to_le_bytes());
        Ok(())
    })
}

fn reals<const WIDTH: u8>(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    each_number(asm, WIDTH, cursor, |asm, cursor| {
        asm.emit(&real_bits(WIDTH, cursor)?.to_le_bytes()[..WIDTH.into()]);
        Ok(())
    })
}

/// Reads a real number, and gives its bits as a float of 4 or 8 bytes.
pub fn real_bits(width: u8, cursor: &mut Cursor) -> Result<u64, Error> {
    let sign = 1 << (8 * width - 1);
    let is_negative = !cursor.eat(b'+') && cursor.eat(b'-');
    let before = *cursor;
    if cursor.at_number() {
        cursor.number()?;
    } else {
        cursor.word();
    }
    let text = &cursor.text[cursor.since(before.at)];
    let value = real_value(text).ok_or_else(|| before.expected("a real number"))?;
    let magnitude = match width {
        _ if value.is_nan() => sign - 1,
        // Parsing at the narrow width rounds once.
        4 => text.parse().unwrap_or(value as f32).to_bits().into(),
        _ => value.to_bits(),
    };
    Ok(if is_negative { magnitude | sign } else { magnitude })
}

fn leb128<const SIGNED: bool>(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    each_number(asm, LONGEST_LEB128, cursor, |asm, cursor| {
        let start = cursor.at;
        let value = asm.expression(cursor)?;
        asm.emit_stretch(Stretch::Leb128 { value, signed: SIGNED }, cursor.since(start))
    })
}

fn strings<const TERMINATED: bool>(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    asm.place_line();
    each(cursor, |cursor| {
        let mut bytes = cursor.string_bytes()?;
        while !TERMINATED && cursor.peek() == b'"' {
            bytes.extend(cursor.string_bytes()?);
        }
        bytes.extend(TERMINATED.then_some(0));
        asm.emit(&bytes);
        Ok(())
    })
}

fn base64(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    const DIGITS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    each(cursor, |cursor| {
        let start = cursor.at;
        let text = cursor.raw_string()?;
        let digits: Option<Vec<usize>> =
            text.trim_end_matches('=').chars().map(|c| DIGITS.find(c)).collect();
        let digits = digits.filter(|digits| text.len() % 4 == 0 && text.len() - digits.len() < 3);
        for group in
            digits.ok_or_else(|| Error::new(cursor.since(start), "this is not Base64"))?.chunks(4)
        {
            let bits = group.iter().fold(0, |bits, &digit| bits << 6 | digit as u32);
            asm.emit(&(bits << (32 - 6 * group.len())).to_be_bytes()[..group.len() - 1]);
        }
        Ok(())
    })
}

/// `.reloc offset, type[, expression]`
fn relocation(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    let start = cursor.at;
    let offset = asm.expression(cursor)?;
    cursor.expect(b',')?;
    let (at, name) = (cursor.here(), cursor.name()?);
    let generic = GENERIC_RELOCATIONS.iter().find(|row| row.0 == name).map(|row| row.1);
    let kind = RelocationKind::named(name).or(generic).ok_or_else(|| {
        Error::new(at, format!("unknown relocation type `{name}`"))
            .with_help("types have names such as `R_AMDGPU_ABS32`")
    })?;
    let value = if cursor.eat(b',') { asm.expression(cursor)? } else { Value::Known(0) };
    let (field, value) = (Field::Stated(kind, asm.node_of(offset)), asm.node_of(value));
    asm.add_fixup(asm.sections.position(), field, value, start);
    Ok(())
}
