//! The table of directives, and how one is found and run.

mod conditions;
mod data;
mod include;
mod messages;
mod padding;
mod sections;
mod symbols;

use std::sync::LazyLock;

use gfxas_isa::Error;
use rustc_hash::FxHashMap;

pub use conditions::{Conditions, skipped_statement};
pub use include::Includes;

use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::{amdgpu, dwarf, macros};

/// Carries out a directive, from the token after its name. It need not check for the line's end.
///
/// One that reads further lines moves the cursor on, and an error then belongs to the last of them.
pub type Handler = fn(&mut Assembler, &mut Cursor) -> Result<(), Error>;

/// Directives by name.
pub type Table = &'static [(&'static str, Handler)];

const MACROS: Table = &[
    (".macro", macros::define),
    (".purgem", macros::purge),
    (".exitm", macros::exit),
    (".endm", macros::stray_end),
    (".endmacro", macros::stray_end),
    (".endr", macros::stray_end),
    (".altmacro", macros::set_alternate::<true>),
    (".noaltmacro", macros::set_alternate::<false>),
    (".rept", macros::rept),
    (".rep", macros::rept),
    (".irp", macros::irp),
    (".irpc", macros::irpc),
];

/// The directives that steer reading, which a listing leaves out.
const STEERING: [Table; 4] = [MACROS, conditions::TABLE, include::STEERING, messages::TABLE];

/// The directives that shape the output.
const SHAPING: &[Table] = &[
    data::TABLE,
    include::SHAPING,
    padding::TABLE,
    sections::TABLE,
    symbols::TABLE,
    dwarf::FILE_DIRECTIVES,
    dwarf::FRAME_DIRECTIVES,
    amdgpu::DIRECTIVES,
    crate::roundtrip::DIRECTIVES,
];

#[derive(Clone, Copy)]
struct Directive {
    handler: Handler,
    is_listed: bool,
}

static BY_NAME: LazyLock<FxHashMap<&str, Directive>> = LazyLock::new(|| {
    let mut by_name = FxHashMap::with_capacity_and_hasher(256, Default::default());
    for (tables, is_listed) in [(&STEERING[..], false), (SHAPING, true)] {
        let rows = tables.iter().copied().flatten();
        by_name.extend(rows.map(|&(name, handler)| (name, Directive { handler, is_listed })));
    }
    by_name
});

#[inline]
fn find(name: &str) -> Option<Directive> {
    BY_NAME.get(name).or_else(|| BY_NAME.get(&*name.to_ascii_lowercase())).copied()
}

/// Runs the directive whose name starts at `start`, and has been read.
pub fn run(
    asm: &mut Assembler,
    name: &str,
    start: usize,
    cursor: &mut Cursor,
) -> Result<(), Error> {
    let Some(directive) = find(name) else { return Err(unknown(asm, name, start)) };
    let first = *cursor;
    if directive.is_listed {
        asm.check_text(cursor)?;
    }
    (directive.handler)(asm, cursor)?;
    cursor.expect_end()?;
    if directive.is_listed && asm.listing.is_some() {
        asm.list_statement(&first.text[start..]);
        let further = &first.unread[..first.unread.len() - cursor.unread.len()];
        asm.listing
            .iter_mut()
            .for_each(|listing| listing.extend(further.lines().flat_map(|line| [line, "\n"])));
    }
    Ok(())
}

#[cold]
fn unknown(asm: &Assembler, name: &str, start: usize) -> Error {
    let error = Error::new(start..start + name.len(), format!("unknown directive `{name}`"));
    match asm.searches.suggest(name, BY_NAME.keys().copied().chain(asm.macros.names())) {
        Some(help) => error.with_help(help),
        None => error,
    }
}

/// Reads items with commas between them, up to the end of the line. There may be none.
pub fn each(
    cursor: &mut Cursor,
    mut item: impl FnMut(&mut Cursor) -> Result<(), Error>,
) -> Result<(), Error> {
    if !cursor.at_end() {
        item(cursor)?;
        while !cursor.at_end() {
            cursor.expect(b',')?;
            item(cursor)?;
        }
    }
    Ok(())
}

/// A directive that changes nothing in an object.
pub fn ignore(_: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    cursor.take_rest();
    Ok(())
}

impl Assembler<'_, '_> {
    /// Reads `, constant` if a comma is next.
    pub fn optional_constant(&mut self, cursor: &mut Cursor) -> Result<Option<i64>, Error> {
        cursor.eat(b',').then(|| self.constant(cursor)).transpose()
    }

    /// Reads a constant that must lie in a range.
    pub fn constant_in(
        &mut self,
        allowed: std::ops::RangeInclusive<i64>,
        what: &str,
        cursor: &mut Cursor,
    ) -> Result<i64, Error> {
        let start = cursor.at;
        let value = self.constant(cursor)?;
        if allowed.contains(&value) {
            return Ok(value);
        }
        let message = match allowed.into_inner() {
            (least, i64::MAX) => format!("{what} must be at least {least}, not {value}"),
            (least, most) => format!("{what} must be from {least} to {most}, not {value}"),
        };
        Err(Error::new(cursor.since(start), message))
    }
}
