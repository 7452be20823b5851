//! Numbers and strings as data.

use gfxas_isa::Value;
use gfxas_object::RelocationKind;

use super::{Directives, Marked};
use crate::cursor::Cursor;
use crate::emitter::Emitter;
use crate::emitter::fixup::Field;
use crate::emitter::layout::Filler;
use crate::error::Error;
use crate::literal::{Number, hex_word, real_value};

pub const DIRECTIVES: Directives = &[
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

const GENERIC_RELOCATIONS: [(&str, RelocationKind); 3] = [
    ("BFD_RELOC_NONE", RelocationKind::None),
    ("BFD_RELOC_32", RelocationKind::Abs32),
    ("BFD_RELOC_64", RelocationKind::Abs64),
];

fn integers<const WIDTH: u8>(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    emitter.place_line();
    emitter.marks.mark(Marked::Integers, cursor.at, emitter.sections, emitter.session);
    cursor.each(|cursor| {
        let start = cursor.at;
        let value = emitter.scope().expression(cursor)?;
        emitter.emit_value(value, WIDTH, start..cursor.at)
    })
}

impl Emitter<'_, '_> {
    /// Appends the words of the lines such as `.long 0xBEBC00FF, 0x05040100` that a text starts
    /// with, and gives their length. Some kernels are nothing else. A line in any other form is left
    /// for the general way, which gives the same bytes for these.
    pub fn emit_hex_lines(&mut self, text: &[u8]) -> usize {
        if self.sections.part().is_virtual {
            return 0;
        }
        self.place_line();
        let (data, mut unread) = (&mut self.sections.part().data, text);
        loop {
            let kept = data.len();
            let Some(rest) = hex_line(unread, data) else {
                data.truncate(kept);
                return text.len() - unread.len();
            };
            unread = rest;
        }
    }
}

/// Appends the words of one line of `.long`, and gives the text after that line.
#[inline]
fn hex_line<'t>(text: &'t [u8], out: &mut Vec<u8>) -> Option<&'t [u8]> {
    let mut rest = text.strip_prefix(b".long 0x")?;
    loop {
        let (digits, after) = rest.split_first_chunk()?;
        out.extend_from_slice(&hex_word(*digits)?.to_le_bytes());
        match after {
            [b'\n', next @ ..] | [b'\r', b'\n', next @ ..] => return Some(next),
            _ => rest = after.strip_prefix(b", 0x")?,
        }
    }
}

fn wide_integers(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    emitter.place_line();
    cursor.each(|cursor| {
        let before = *cursor;
        let Some(Number::Integer(value)) =
            cursor.at_number().then(|| cursor.number()).transpose()?
        else {
            return Err(before.expected("an integer"));
        };
        emitter.emit(&value.to_le_bytes());
        Ok(())
    })
}

fn reals<const WIDTH: u8>(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    emitter.place_line();
    cursor.each(|cursor| {
        emitter.emit(&real_bits(WIDTH, cursor)?.to_le_bytes()[..WIDTH.into()]);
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

fn leb128<const SIGNED: bool>(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    emitter.place_line();
    cursor.each(|cursor| {
        let start = cursor.at;
        let value = emitter.scope().expression(cursor)?;
        emitter.emit_filler(Filler::Leb128 { value, signed: SIGNED }, cursor.since(start))
    })
}

fn strings<const TERMINATED: bool>(
    emitter: &mut Emitter,
    cursor: &mut Cursor,
) -> Result<(), Error> {
    emitter.place_line();
    cursor.each(|cursor| {
        let mut bytes = cursor.string_bytes()?;
        while !TERMINATED && cursor.peek() == b'"' {
            bytes.extend(cursor.string_bytes()?);
        }
        bytes.extend(TERMINATED.then_some(0));
        emitter.emit(&bytes);
        Ok(())
    })
}

fn base64(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    emitter.place_line();
    const DIGITS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    cursor.each(|cursor| {
        let start = cursor.at;
        let text = cursor.raw_string()?;
        let digits: Option<Vec<usize>> =
            text.trim_end_matches('=').chars().map(|c| DIGITS.find(c)).collect();
        let digits = digits.filter(|digits| text.len() % 4 == 0 && text.len() - digits.len() < 3);
        for group in
            digits.ok_or_else(|| Error::new(cursor.since(start), "this is not Base64"))?.chunks(4)
        {
            let bits = group.iter().fold(0, |bits, &digit| bits << 6 | digit as u32);
            emitter.emit(&(bits << (32 - 6 * group.len())).to_be_bytes()[..group.len() - 1]);
        }
        Ok(())
    })
}

/// `.reloc offset, type[, expression]`
fn relocation(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    let start = cursor.at;
    let offset = emitter.scope().expression(cursor)?;
    cursor.expect(b',')?;
    let (at, name) = (cursor.here(), cursor.name()?);
    let generic = GENERIC_RELOCATIONS.iter().find(|row| row.0 == name).map(|row| row.1);
    let kind = RelocationKind::named(name).or(generic).ok_or_else(|| {
        Error::new(at, format!("unknown relocation type `{name}`"))
            .with_help("types have names such as `R_AMDGPU_ABS32`")
    })?;
    let value =
        if cursor.eat(b',') { emitter.scope().expression(cursor)? } else { Value::Known(0) };
    let (field, value) =
        (Field::Stated(kind, emitter.scope().node_of(offset)), emitter.scope().node_of(value));
    emitter.add_fixup(emitter.sections.position(), field, value, start);
    Ok(())
}
