//! The `.if` family.

use gfxas_diag::Diagnostic;
use gfxas_isa::Error;

use super::Table;
use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::origin::Site;
use crate::symbol::Definition;

pub const TABLE: Table = &[
    (".if", |asm, cursor| compare(asm, cursor, |value| value != 0)),
    (".ifne", |asm, cursor| compare(asm, cursor, |value| value != 0)),
    (".ifeq", |asm, cursor| compare(asm, cursor, |value| value == 0)),
    (".ifge", |asm, cursor| compare(asm, cursor, |value| value >= 0)),
    (".ifgt", |asm, cursor| compare(asm, cursor, |value| value > 0)),
    (".ifle", |asm, cursor| compare(asm, cursor, |value| value <= 0)),
    (".iflt", |asm, cursor| compare(asm, cursor, |value| value < 0)),
    (".ifdef", |asm, cursor| open(asm, cursor, true, is_defined)),
    (".ifndef", |asm, cursor| open(asm, cursor, false, is_defined)),
    (".ifnotdef", |asm, cursor| open(asm, cursor, false, is_defined)),
    (".ifb", |asm, cursor| open(asm, cursor, true, is_blank)),
    (".ifnb", |asm, cursor| open(asm, cursor, false, is_blank)),
    (".ifc", |asm, cursor| open(asm, cursor, true, texts_match)),
    (".ifnc", |asm, cursor| open(asm, cursor, false, texts_match)),
    (".ifeqs", |asm, cursor| open(asm, cursor, true, strings_match)),
    (".ifnes", |asm, cursor| open(asm, cursor, false, strings_match)),
    (".elseif", else_if),
    (".else", otherwise),
    (".endif", end),
];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Branch {
    /// The lines are read.
    #[default]
    Taken,
    /// They are skipped, and a later branch may be taken.
    Waiting,
    /// All the rest is skipped.
    Done,
}

struct Open {
    /// The state around this `.if`.
    outer: Branch,
    has_else: bool,
    site: Site,
}

#[derive(Default)]
pub struct Conditions {
    branch: Branch,
    open: Vec<Open>,
}

impl Conditions {
    #[inline]
    pub fn is_skipping(&self) -> bool {
        self.branch != Branch::Taken
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// Ends every `.if` but the outermost `depth`.
    pub fn close_to(&mut self, depth: usize) {
        if let Some(outermost) = self.open.get(depth) {
            self.branch = outermost.outer;
            self.open.truncate(depth);
        }
    }
}

impl Assembler<'_, '_> {
    pub fn report_open_conditions(&mut self) {
        if let Some(open) = self.conditions.open.pop() {
            self.report_at(open.site, Diagnostic::error("this condition has no `.endif`"));
        }
    }

    /// Opens a condition, of which no branch is taken so far.
    fn begin_condition(&mut self) {
        let (outer, site) = (self.conditions.branch, self.passing_site(0));
        self.conditions.open.push(Open { outer, has_else: false, site });
        self.conditions.branch = Branch::Done;
    }
}

/// In a branch that is not taken, only the `.if` family counts.
pub fn skipped_statement(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    if cursor.peek() != b'.' || !matches!(cursor.peek_at(1) | 0x20, b'i' | b'e') {
        return Ok(());
    }
    let word = cursor.word().unwrap_or_default();
    match TABLE.iter().rfind(|(name, _)| name.eq_ignore_ascii_case(word)) {
        Some((name, _)) if name.starts_with(".if") => asm.begin_condition(),
        Some((_, handler)) => return handler(asm, cursor).and_then(|()| cursor.expect_end()),
        None => {}
    }
    Ok(())
}

/// After an error in the test, no branch is taken.
#[inline]
fn open(
    asm: &mut Assembler,
    cursor: &mut Cursor,
    wanted: bool,
    test: impl FnOnce(&mut Assembler, &mut Cursor) -> Result<bool, Error>,
) -> Result<(), Error> {
    asm.begin_condition();
    let holds = test(asm, cursor)? == wanted;
    asm.conditions.branch = if holds { Branch::Taken } else { Branch::Waiting };
    Ok(())
}

fn compare(asm: &mut Assembler, cursor: &mut Cursor, test: fn(i64) -> bool) -> Result<(), Error> {
    open(asm, cursor, true, |asm, cursor| asm.constant(cursor).map(test))
}

fn is_defined(asm: &mut Assembler, cursor: &mut Cursor) -> Result<bool, Error> {
    let Some(id) = asm.symbols.find(cursor.name()?) else { return Ok(false) };
    // Another name for an undefined symbol is undefined too.
    let value = asm.evaluate_symbol(id, crate::expr::Labels::Opaque).ok();
    let base = value.filter(|value| value.minus.is_none()).and_then(|value| value.plus);
    Ok(asm.symbols[base.unwrap_or(id)].definition != Definition::Undefined)
}

fn is_blank(_: &mut Assembler, cursor: &mut Cursor) -> Result<bool, Error> {
    Ok(cursor.take_rest().is_empty())
}

fn texts_match(_: &mut Assembler, cursor: &mut Cursor) -> Result<bool, Error> {
    let start = cursor.at;
    while !cursor.at_end() && cursor.peek() != b',' {
        if cursor.peek() == b'"' {
            cursor.raw_string()?;
        } else {
            cursor.skip(cursor.here().len());
        }
    }
    let first = &cursor.text[cursor.since(start)];
    cursor.expect(b',')?;
    Ok(first == cursor.take_rest())
}

fn strings_match(_: &mut Assembler, cursor: &mut Cursor) -> Result<bool, Error> {
    let first = cursor.raw_string()?;
    cursor.expect(b',')?;
    Ok(first == cursor.raw_string()?)
}

/// Ends the current branch, and says whether the next may be taken.
fn next_branch(asm: &mut Assembler, cursor: &Cursor, is_last: bool) -> Result<bool, Error> {
    match asm.conditions.open.last_mut() {
        Some(open) if !open.has_else => open.has_else = is_last,
        Some(_) => return Err(Error::new(cursor.whole(), "this `.if` already has its `.else`")),
        None => return Err(no_if(cursor)),
    }
    Ok(std::mem::replace(&mut asm.conditions.branch, Branch::Done) == Branch::Waiting)
}

fn else_if(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    if next_branch(asm, cursor, false)? {
        let holds = asm.constant(cursor)? != 0;
        asm.conditions.branch = if holds { Branch::Taken } else { Branch::Waiting };
    } else {
        cursor.take_rest();
    }
    Ok(())
}

fn otherwise(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    if next_branch(asm, cursor, true)? {
        asm.conditions.branch = Branch::Taken;
    }
    Ok(())
}

fn end(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    asm.conditions.branch = asm.conditions.open.pop().ok_or_else(|| no_if(cursor))?.outer;
    Ok(())
}

fn no_if(cursor: &Cursor) -> Error {
    Error::new(cursor.whole(), "no `.if` is open here")
}
