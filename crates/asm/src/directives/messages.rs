//! Directives that speak to the user, or stop the run.

use gfxas_isa::Error;

use super::{Table, ignore};
use crate::assembler::{Assembler, Flow};
use crate::cursor::Cursor;

pub const TABLE: Table = &[
    (".error", |_, cursor| Err(message(cursor, "the source stops here with `.error`")?)),
    (".err", |_, cursor| Err(Error::new(cursor.whole(), "the source stops here with `.err`"))),
    (".warning", warning),
    (".print", print),
    (".abort", abort),
    (".end", end),
    (".line", ignore),
    (".macros_on", ignore),
    (".macros_off", ignore),
];

fn message(cursor: &mut Cursor, default: &str) -> Result<Error, Error> {
    let text = if cursor.at_end() { default } else { cursor.raw_string()? };
    Ok(Error::new(cursor.whole(), text))
}

fn warning(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    message(cursor, "the source has a `.warning` here").map(|warning| asm.warn(warning))
}

fn print(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    asm.printed.extend([&gfxas_diag::printable(cursor.raw_string()?), "\n"]);
    Ok(())
}

fn abort(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    asm.flow = Flow::Abort;
    Err(Error::new(cursor.whole(), "the source stops here with `.abort`"))
}

fn end(asm: &mut Assembler, _: &mut Cursor) -> Result<(), Error> {
    asm.flow = Flow::End;
    Ok(())
}
