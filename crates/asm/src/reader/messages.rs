//! Directives that speak to the user, or stop the run.

use super::input::Jump;
use super::{Directives, Reader};
use crate::cursor::Cursor;
use crate::error::Error;

pub const DIRECTIVES: Directives = &[
    (".error", |_, cursor| Err(message(cursor, "the source stops here with `.error`")?)),
    (".err", |_, cursor| Err(Error::new(cursor.whole(), "the source stops here with `.err`"))),
    (".warning", warning),
    (".print", print),
    (".abort", abort),
    (".end", end),
    (".line", |_, cursor| cursor.ignore_rest()),
    (".macros_on", |_, cursor| cursor.ignore_rest()),
    (".macros_off", |_, cursor| cursor.ignore_rest()),
];

fn message(cursor: &mut Cursor, default: &str) -> Result<Error, Error> {
    let text = if cursor.at_end() { default } else { cursor.raw_string()? };
    Ok(Error::new(cursor.whole(), text))
}

fn warning(reader: &mut Reader, cursor: &mut Cursor) -> Result<(), Error> {
    message(cursor, "the source has a `.warning` here")
        .map(|warning| reader.scope.session.warn(warning))
}

fn print(reader: &mut Reader, cursor: &mut Cursor) -> Result<(), Error> {
    reader.scope.session.printed.extend([&gfxas_diag::printable(cursor.raw_string()?), "\n"]);
    Ok(())
}

fn abort(_: &mut Reader, cursor: &mut Cursor) -> Result<(), Error> {
    Err(Error::new(cursor.whole(), "the source stops here with `.abort`").fatal())
}

fn end(reader: &mut Reader, _: &mut Cursor) -> Result<(), Error> {
    reader.input.jump = Some(Jump::End);
    Ok(())
}
