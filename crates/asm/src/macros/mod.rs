//! Macros and repetitions. They are textual: a body is copied with its arguments filled in, and read.

mod arguments;
mod body;
mod repeat;

use std::rc::Rc;

use gfxas_isa::Error;
use rustc_hash::FxHashMap;

use arguments::Arguments;
pub use body::Body;
use body::{Counts, Names, Parameter};
pub use repeat::{irp, irpc, rept};

use crate::assembler::{Assembler, Flow};
use crate::cursor::Cursor;
use crate::input::{Expansion, Frame};
use crate::origin::{CallId, CallKind};
use crate::{Dialect, Limit};

/// Parameters are found by searching, so their number is bounded.
const MOST_PARAMETERS: usize = 1024;

#[derive(Default)]
pub struct Macros {
    by_name: FxHashMap<Box<str>, Rc<Body>>,
    /// Whether a name that starts as mnemonics do has been given to a macro.
    pub may_hide_instructions: bool,
    /// Whether `.altmacro` is in force.
    alternate: bool,
    /// The macro calls so far, which `\@` stands for.
    calls: u64,
    /// The expansions under way.
    depth: u64,
    /// Buffers that are kept between expansions, so that a call allocates nothing.
    spare_texts: Vec<Rc<String>>,
    spare_arguments: Arguments,
}

impl Macros {
    #[inline]
    pub fn find(&self, name: &str) -> Option<Rc<Body>> {
        if self.by_name.is_empty() { None } else { self.by_name.get(name).cloned() }
    }

    pub fn len(&self) -> usize {
        self.by_name.len()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(|name| &**name)
    }
}

impl Assembler<'_, '_> {
    pub fn call_macro(
        &mut self,
        body: &Rc<Body>,
        start: usize,
        cursor: &mut Cursor,
    ) -> Result<(), Error> {
        let mut arguments = std::mem::take(&mut self.macros.spare_arguments);
        self.read_arguments(&body.parameters, &mut arguments, cursor)?;
        let counts = Counts { all: Some(self.macros.calls), own: body.count_call() };
        let text = self.fill_in(body, |index| arguments.get(index), counts, cursor)?;
        self.macros.spare_arguments = arguments;
        self.macros.calls += 1;
        self.expanding(CallKind::Macro, start, cursor, |this, call| {
            this.read_expansion(body, text, call);
            Ok(())
        })
    }

    /// A body's text for some arguments.
    fn fill_in<'a>(
        &mut self,
        body: &Body,
        argument: impl Fn(usize) -> &'a str,
        counts: Counts,
        cursor: &Cursor,
    ) -> Result<Rc<String>, Error> {
        let has_bare_names = self.macros.alternate && self.options.dialect > Dialect::Llvm14;
        let template = body.template(if has_bare_names { Names::Bare } else { Names::Escaped });
        let (added, whole) = (template.argument_bytes(&argument), 0..cursor.text.len());
        self.check_arguments(added, whole.clone())?;
        self.count_expansion(body.cost() + added, whole)?;
        if template.is_verbatim() {
            return Ok(Rc::clone(&body.text));
        }
        let mut text = self.macros.spare_texts.pop().unwrap_or_default();
        template.write(&body.text, argument, counts, Rc::make_mut(&mut text));
        Ok(text)
    }

    /// Runs `work` one level deeper; `.exitm` ends it.
    fn expanding(
        &mut self,
        kind: CallKind,
        column: usize,
        cursor: &Cursor,
        work: impl FnOnce(&mut Self, Option<CallId>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.within(Limit::MacroDepth, self.macros.depth + 1, column..cursor.text.len())?;
        let open_conditions = self.conditions.depth();
        let call = self.origins.enter(kind, self.passing_site(column));
        self.macros.depth += 1;
        let result = work(self, call);
        self.macros.depth -= 1;
        if self.flow == Flow::ExitMacro {
            self.flow = Flow::Continue;
            self.conditions.close_to(open_conditions);
        }
        if self.conditions.depth() > open_conditions {
            self.origins.keep_calls();
        }
        self.origins.leave();
        result
    }

    fn read_expansion(&mut self, body: &Rc<Body>, text: Rc<String>, call: Option<CallId>) {
        let expansion = Some(Expansion { text: Rc::clone(&text), body: Rc::clone(body) });
        let (file, line) = (body.start.file, body.start.line - 1);
        self.read(&text, Frame { file, line, call, expansion, remaining: 0 }, None);
        if Rc::strong_count(&text) == 1 {
            self.macros.spare_texts.push(text);
        }
    }

    fn read_parameter(&mut self, cursor: &mut Cursor) -> Result<Parameter, Error> {
        let mut parameter = Parameter::named(cursor.name()?);
        if cursor.eat(b':') {
            parameter.required = cursor.eat_word("req");
            parameter.takes_rest = !parameter.required && cursor.eat_word("vararg");
            if !parameter.required && !parameter.takes_rest {
                return Err(cursor.expected("`req` or `vararg`"));
            }
        }
        if cursor.eat(b'=') {
            arguments::read_plain(cursor, &mut parameter.default)?;
        }
        Ok(parameter)
    }

    fn read_heading<'t>(
        &mut self,
        cursor: &mut Cursor<'t>,
    ) -> Result<(&'t str, Vec<Parameter>), Error> {
        let start = cursor.at;
        let name = cursor.name()?;
        if self.macros.by_name.contains_key(name) {
            return Err(Error::new(
                cursor.since(start),
                format!("the macro `{name}` is already defined"),
            )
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
                return Err(Error::new(
                    at,
                    format!("two parameters are named `{}`", parameter.name),
                ));
            }
            parameters.push(parameter);
            cursor.eat(b',');
        }
        Ok((name, parameters))
    }
}

/// `.macro name parameter[:req|:vararg][=default], …`
pub fn define(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    // The body is passed over even after a bad heading, or each of its lines would be an error.
    let heading = asm.read_heading(cursor).map_err(|error| asm.report_statement(error, cursor));
    let block = asm.block(cursor, &[".macro"], &[".endm", ".endmacro"]);
    if let (Ok((name, parameters)), Some(block)) = (heading, block) {
        asm.macros.may_hide_instructions |= name.starts_with(|it: char| it.is_ascii_lowercase());
        asm.macros.by_name.insert(name.into(), Rc::new(Body::new(block, parameters)));
    }
    Ok(())
}

/// `.purgem name`
pub fn purge(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    let (at, name) = (cursor.here(), cursor.name()?);
    let removed = asm.macros.by_name.remove(name).map(drop);
    removed.ok_or_else(|| Error::new(at, format!("no macro is named `{name}`")))
}

/// `.exitm`
pub fn exit(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    if asm.macros.depth == 0 {
        return Err(Error::new(cursor.whole(), "`.exitm` is outside any macro"));
    }
    asm.flow = Flow::ExitMacro;
    Ok(())
}

/// `.endm` and `.endr` where no block is being collected. After a label, one ends an expansion.
pub fn stray_end(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    exit(asm, cursor).map_err(|_| Error::new(cursor.whole(), "there is no block for this to end"))
}

/// `.altmacro` and `.noaltmacro`
pub fn set_alternate<const ON: bool>(asm: &mut Assembler, _: &mut Cursor) -> Result<(), Error> {
    asm.macros.alternate = ON;
    Ok(())
}
