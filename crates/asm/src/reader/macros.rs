//! Macros. They are textual: each line of a body is read with the arguments filled in.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::arguments::read_plain;
use super::body::{Body, Names, Parameter};
use super::input::{Expansion, Jump};
use super::{Block, Directives, Reader, repeat};
use crate::cursor::Cursor;
use crate::error::Error;
use crate::session::events::{NameId, NameKind};
use crate::session::{CallKind, Site};

pub const DIRECTIVES: Directives = &[
    (".macro", define),
    (".purgem", purge),
    (".exitm", exit),
    (".endm", stray_end),
    (".endmacro", stray_end),
    (".endr", stray_end),
    (".altmacro", set_alternate::<true>),
    (".noaltmacro", set_alternate::<false>),
    (".rept", repeat::rept),
    (".rep", repeat::rept),
    (".irp", repeat::irp),
    (".irpc", repeat::irpc),
];

/// Parameters are found by searching, so their number is bounded.
const MOST_PARAMETERS: usize = 1024;

#[derive(Default)]
pub struct Macros {
    by_name: FxHashMap<Box<str>, Rc<Body>>,
    /// Bits that the names of macros have set. Every statement could be a call, and this spares
    /// nearly all of the others a look in the table.
    filter: [u64; 32],
    /// Whether `.altmacro` is in force.
    pub(super) alternate: bool,
    /// The macro calls so far, which `\@` stands for.
    pub(super) calls: u64,
}

/// The word and the bit that stand for a name in [`Macros::filter`].
#[inline(always)]
fn filter_bit(name: &str) -> (usize, u64) {
    let byte = |at: usize| name.as_bytes().get(at).map_or(0, |&byte| usize::from(byte));
    let length = name.len();
    ((length + byte(0)) % 32, 1 << ((3 * byte(length / 2) + byte(length.wrapping_sub(1))) % 64))
}

impl Macros {
    #[inline(always)]
    pub fn find(&self, name: &str) -> Option<&Rc<Body>> {
        let (word, bit) = filter_bit(name);
        if self.filter[word] & bit == 0 { None } else { self.look_up(name) }
    }

    #[inline(never)]
    fn look_up(&self, name: &str) -> Option<&Rc<Body>> {
        self.by_name.get(name)
    }

    fn insert(&mut self, name: &str, body: Rc<Body>) {
        let (word, bit) = filter_bit(name);
        self.filter[word] |= bit;
        self.by_name.insert(name.into(), body);
    }

    pub fn len(&self) -> usize {
        self.by_name.len()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(|name| &**name)
    }
}

/// What follows `.macro`.
struct Heading<'t> {
    name: &'t str,
    recorded: Option<NameId>,
    parameters: Vec<Parameter>,
}

impl Reader<'_, '_> {
    /// Reads the arguments of a macro whose name starts at `start`, and starts reading its body.
    pub fn call_macro(
        &mut self,
        body: Rc<Body>,
        start: usize,
        cursor: &mut Cursor,
    ) -> Result<(), Error> {
        self.record_use(&body, start, cursor);
        let expansion = Expansion {
            first_argument: self.call_arguments(&body, cursor)?,
            all_calls: Some(self.macros.calls),
            own_calls: body.count_call(),
            rounds_left: 0,
        };
        self.macros.calls += 1;
        self.enter_body(CallKind::Macro, body, expansion, start..cursor.text.len())
    }

    /// Notes that the name from `start` to the cursor is a macro's.
    #[inline]
    fn record_use(&mut self, body: &Body, start: usize, cursor: &Cursor) {
        if let (Some(recorder), Some(id)) = (&mut self.scope.session.recorder, body.recorded) {
            recorder.note_use(id, cursor.name_since(start));
        }
    }

    /// Reads the name of a new macro or parameter.
    fn new_name<'t>(
        &mut self,
        kind: NameKind,
        cursor: &mut Cursor<'t>,
    ) -> Result<(&'t str, Option<NameId>), Error> {
        let (start, name) = (cursor.at, cursor.name()?);
        let recorder = self.scope.session.recorder.as_mut();
        Ok((name, recorder.map(|it| it.define_new(kind, name, cursor.name_since(start)))))
    }

    /// Reads the name of a parameter.
    pub(super) fn new_parameter(&mut self, cursor: &mut Cursor) -> Result<Parameter, Error> {
        let (name, recorded) = self.new_name(NameKind::Parameter, cursor)?;
        Ok(Parameter { name: name.into(), recorded, ..Parameter::default() })
    }

    pub(super) fn new_body(
        &mut self,
        block: Block,
        parameters: Vec<Parameter>,
        recorded: Option<NameId>,
    ) -> Rc<Body> {
        let body = Body::new(block, parameters, recorded);
        if let Some(recorder) = &mut self.scope.session.recorder {
            body.record(if self.macros.alternate { Names::Bare } else { Names::Escaped }, recorder);
        }
        Rc::new(body)
    }

    fn read_parameter(&mut self, cursor: &mut Cursor) -> Result<Parameter, Error> {
        let mut parameter = self.new_parameter(cursor)?;
        if cursor.eat(b':') {
            parameter.required = cursor.eat_word("req");
            parameter.takes_rest = !parameter.required && cursor.eat_word("vararg");
            if !parameter.required && !parameter.takes_rest {
                return Err(cursor.expected("`req` or `vararg`"));
            }
        }
        if cursor.eat(b'=') {
            let Parameter { default, default_trace, .. } = &mut parameter;
            let start = cursor.at;
            read_plain(cursor, default)?;
            if let Some(recorder) = &self.scope.session.recorder {
                let written = &cursor.text[start..cursor.at];
                default_trace.copy_remains(0, default, &recorder.line, start, written);
            }
        }
        Ok(parameter)
    }

    fn read_heading<'t>(&mut self, cursor: &mut Cursor<'t>) -> Result<Heading<'t>, Error> {
        let (start, written) = (cursor.at, cursor.rest());
        let (name, recorded) = self.new_name(NameKind::Macro, cursor)?;
        if let (Some(recorder), Some(id)) = (&mut self.scope.session.recorder, recorded) {
            recorder[id].heading = Some(written.into());
        }
        if let Some(first) = self.macros.find(name) {
            let message = format!("the macro `{name}` is already defined");
            return Err(Error::new(cursor.since(start), message)
                .with_note("the first definition is here", Site { call: None, ..first.block.site })
                .with_help(format!("`.purgem {name}` removes the first one")));
        }
        cursor.eat(b',');
        let mut parameters: Vec<Parameter> = Vec::new();
        while !cursor.at_end() {
            let at = cursor.here();
            if parameters.last().is_some_and(|last| last.takes_rest) {
                return Err(Error::new(at, "no parameter can follow a `vararg` one"));
            }
            if parameters.len() == MOST_PARAMETERS {
                return Err(Error::new(at, format!("the limit is {MOST_PARAMETERS} parameters")));
            }
            let parameter = self.read_parameter(cursor)?;
            if parameters.iter().any(|earlier| earlier.name == parameter.name) {
                let message = format!("two parameters are named `{}`", parameter.name);
                return Err(Error::new(at, message));
            }
            parameters.push(parameter);
            cursor.eat(b',');
        }
        Ok(Heading { name, recorded, parameters })
    }
}

/// `.macro name parameter[:req|:vararg][=default], …`
fn define(reader: &mut Reader, cursor: &mut Cursor) -> Result<(), Error> {
    // The body is passed over even after a bad heading, or each of its lines would be an error.
    let heading = reader.read_heading(cursor);
    let block = reader.statements_until(&[".macro"], &[".endm", ".endmacro"], cursor)?;
    let Heading { name, recorded, parameters } = heading?;
    let body = reader.new_body(block, parameters, recorded);
    reader.macros.insert(name, body);
    Ok(())
}

/// `.purgem name`
fn purge(reader: &mut Reader, cursor: &mut Cursor) -> Result<(), Error> {
    let (at, name) = (cursor.here(), cursor.name()?);
    let body = reader.macros.by_name.remove(name);
    let body = body.ok_or_else(|| Error::new(at.clone(), format!("no macro is named `{name}`")))?;
    reader.record_use(&body, at.start, cursor);
    Ok(())
}

/// `.exitm`
fn exit(reader: &mut Reader, cursor: &mut Cursor) -> Result<(), Error> {
    if reader.input.expansions == 0 {
        return Err(Error::new(cursor.whole(), "`.exitm` is outside any macro"));
    }
    reader.input.jump = Some(Jump::ExitMacro);
    Ok(())
}

/// `.endm` and `.endr` where no block is being collected. After a label, one ends an expansion.
fn stray_end(reader: &mut Reader, cursor: &mut Cursor) -> Result<(), Error> {
    let stray = |_| Error::new(cursor.whole(), "there is no block for this to end");
    exit(reader, &mut { *cursor }).map_err(stray)
}

/// `.altmacro` and `.noaltmacro`
fn set_alternate<const ON: bool>(reader: &mut Reader, _: &mut Cursor) -> Result<(), Error> {
    reader.macros.alternate = ON;
    Ok(())
}
