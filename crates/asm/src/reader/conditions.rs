//! The `.if` family.

use super::{Directives, Reader};
use crate::cursor::Cursor;
use crate::directives::is_named;
use crate::error::Error;
use crate::session::Site;

pub const DIRECTIVES: Directives = &[
    (".if", |reader, cursor| compare(reader, cursor, |value| value != 0)),
    (".ifne", |reader, cursor| compare(reader, cursor, |value| value != 0)),
    (".ifeq", |reader, cursor| compare(reader, cursor, |value| value == 0)),
    (".ifge", |reader, cursor| compare(reader, cursor, |value| value >= 0)),
    (".ifgt", |reader, cursor| compare(reader, cursor, |value| value > 0)),
    (".ifle", |reader, cursor| compare(reader, cursor, |value| value <= 0)),
    (".iflt", |reader, cursor| compare(reader, cursor, |value| value < 0)),
    (".ifdef", |reader, cursor| open(reader, cursor, true, is_defined)),
    (".ifndef", |reader, cursor| open(reader, cursor, false, is_defined)),
    (".ifnotdef", |reader, cursor| open(reader, cursor, false, is_defined)),
    (".ifb", |reader, cursor| open(reader, cursor, true, is_blank)),
    (".ifnb", |reader, cursor| open(reader, cursor, false, is_blank)),
    (".ifc", |reader, cursor| open(reader, cursor, true, texts_match)),
    (".ifnc", |reader, cursor| open(reader, cursor, false, texts_match)),
    (".ifeqs", |reader, cursor| open(reader, cursor, true, strings_match)),
    (".ifnes", |reader, cursor| open(reader, cursor, false, strings_match)),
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

impl Reader<'_, '_> {
    pub fn report_open_conditions(&mut self) {
        if let Some(open) = self.conditions.open.pop() {
            let error = Error::new(0..0, "this condition has no `.endif`");
            self.scope.session.report_error_at(open.site, error);
        }
    }

    /// Opens a condition, of which no branch is taken so far.
    fn begin_condition(&mut self) {
        let (outer, site) = (self.conditions.branch, self.scope.session.passing_site(0));
        self.conditions.open.push(Open { outer, has_else: false, site });
        self.conditions.branch = Branch::Done;
    }

    /// In a branch that is not taken, only the `.if` family counts.
    #[inline]
    pub fn skipped_statement(&mut self, cursor: &mut Cursor) -> Result<(), Error> {
        if !may_start_at(cursor) {
            return Ok(());
        }
        let word = cursor.word().unwrap_or_default();
        match DIRECTIVES.iter().rfind(|(name, _)| is_named(word, name)) {
            Some((name, _)) if name.starts_with(".if") => self.begin_condition(),
            Some((_, handler)) => return handler(self, cursor).and_then(|()| cursor.expect_end()),
            None => {}
        }
        Ok(())
    }
}

/// Whether the next token starts as the directives of the `.if` family do.
#[inline]
pub fn may_start_at(cursor: &Cursor) -> bool {
    cursor.peek() == b'.' && matches!(cursor.peek_at(1) | 0x20, b'i' | b'e')
}

/// After an error in the test, no branch is taken.
#[inline]
fn open(
    reader: &mut Reader,
    cursor: &mut Cursor,
    wanted: bool,
    test: impl FnOnce(&mut Reader, &mut Cursor) -> Result<bool, Error>,
) -> Result<(), Error> {
    reader.begin_condition();
    let holds = test(reader, cursor)? == wanted;
    reader.conditions.branch = if holds { Branch::Taken } else { Branch::Waiting };
    Ok(())
}

fn compare(reader: &mut Reader, cursor: &mut Cursor, test: fn(i64) -> bool) -> Result<(), Error> {
    open(reader, cursor, true, |reader, cursor| reader.scope.constant(cursor).map(test))
}

fn is_defined(reader: &mut Reader, cursor: &mut Cursor) -> Result<bool, Error> {
    reader.scope.is_defined(cursor)
}

fn is_blank(_: &mut Reader, cursor: &mut Cursor) -> Result<bool, Error> {
    Ok(cursor.take_rest().is_empty())
}

fn texts_match(_: &mut Reader, cursor: &mut Cursor) -> Result<bool, Error> {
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

fn strings_match(_: &mut Reader, cursor: &mut Cursor) -> Result<bool, Error> {
    let first = cursor.raw_string()?;
    cursor.expect(b',')?;
    Ok(first == cursor.raw_string()?)
}

/// Ends the current branch, and says whether the next may be taken.
fn next_branch(reader: &mut Reader, cursor: &Cursor, is_last: bool) -> Result<bool, Error> {
    match reader.conditions.open.last_mut() {
        Some(open) if !open.has_else => open.has_else = is_last,
        Some(_) => return Err(Error::new(cursor.whole(), "this `.if` already has its `.else`")),
        None => return Err(no_if(cursor)),
    }
    Ok(std::mem::replace(&mut reader.conditions.branch, Branch::Done) == Branch::Waiting)
}

fn else_if(reader: &mut Reader, cursor: &mut Cursor) -> Result<(), Error> {
    if next_branch(reader, cursor, false)? {
        let holds = reader.scope.constant(cursor)? != 0;
        reader.conditions.branch = if holds { Branch::Taken } else { Branch::Waiting };
    } else {
        cursor.take_rest();
    }
    Ok(())
}

fn otherwise(reader: &mut Reader, cursor: &mut Cursor) -> Result<(), Error> {
    if next_branch(reader, cursor, true)? {
        reader.conditions.branch = Branch::Taken;
    }
    Ok(())
}

fn end(reader: &mut Reader, cursor: &mut Cursor) -> Result<(), Error> {
    reader.conditions.branch = reader.conditions.open.pop().ok_or_else(|| no_if(cursor))?.outer;
    Ok(())
}

fn no_if(cursor: &Cursor) -> Error {
    Error::new(cursor.whole(), "no `.if` is open here")
}
