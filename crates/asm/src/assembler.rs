//! The dispatcher. It alone sees every part: it takes lines from the reader, and hands each
//! statement to the part that it concerns.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use gfxas_diag::Source;
use gfxas_object::Object;
use gfxas_target::WaveSize;

use crate::cursor::Cursor;
use crate::directives::{self, Table};
use crate::emitter::{self, Emitter, Marked};
use crate::error::{Abort, Error};
use crate::machine::{self, Fields, Machine, Platform, Restart, Yaml, YamlHandler};
use crate::reader::{self, Reader, Text};
use crate::scope::{self, Scope};
use crate::session::events::NameKind;
use crate::session::{Origins, Session, Site};
use crate::stray::stray_character;
use crate::{Assembly, Dialect, Limit, Loader, Options, Product};

/// Lines that a C preprocessor would act on, and what does their job here.
const PREPROCESSOR_LINES: &[(&str, &str)] = &[
    ("include", "`.include \"file\"`"),
    ("define", "`.set` or `.macro`"),
    ("ifdef", "`.ifdef`"),
    ("ifndef", "`.ifndef`"),
    ("if", "`.if`"),
];

/// Why a statement did not run to its end.
enum Interruption {
    Error(Error),
    Abort,
}

impl From<Error> for Interruption {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl From<Abort> for Interruption {
    fn from(_: Abort) -> Self {
        Self::Abort
    }
}

type Outcome = Result<(), Interruption>;

/// All that is known part of the way through a source that lives for `'s`.
struct Assembler<'s, 'l> {
    loader: Loader<'l>,
    reader: reader::State,
    scope: scope::State,
    emitter: emitter::State,
    machine: machine::State,
    platform: Platform,
    session: Session<'s>,
}

/// The result of reading a source with one wave size.
struct Attempt<'s> {
    assembly: Assembly<'s>,
    /// Whether there are descriptors, and each of them asks for wave64.
    asks_for_wave64: bool,
    /// The options for a second attempt, where wave32 was only assumed and may be wrong.
    retry: Option<Options>,
}

/// Descriptors come after their code, so a wave64 source shows itself only once it has been read.
pub fn assemble<'s>(source: &'s Source, options: Options, loader: Loader) -> Assembly<'s> {
    let first = attempt(source, options, loader);
    let Some(options) = first.retry else { return first.assembly };
    let second = attempt(source, options, loader);
    let is_no_worse = first.assembly.failed() || !second.assembly.failed();
    if second.asks_for_wave64 && is_no_worse { second.assembly } else { first.assembly }
}

fn attempt<'s>(source: &'s Source, options: Options, loader: Loader) -> Attempt<'s> {
    let mut assembler = Assembler {
        loader,
        reader: reader::State::default(),
        scope: scope::State::default(),
        emitter: emitter::State::default(),
        machine: machine::State::default(),
        platform: Platform::new(&options),
        session: Session::new(options),
    };
    let outcome = assembler.read(source);
    if let Some(restart) = assembler.machine.restart {
        let mut options = assembler.session.options;
        match restart {
            Restart::InLlvm23 => options.dialect = Dialect::Llvm23,
            Restart::WithoutDefaultTarget => options.default_target = None,
        }
        return attempt(source, options, loader);
    }
    let object = outcome.and_then(|()| assembler.finish()).ok().flatten();
    let retry = machine::may_be_wave64(&assembler.machine())
        .then(|| Options { wave: Some(WaveSize::Wave64), ..assembler.session.options.clone() });
    let asks_for_wave64 = assembler.machine.asks_for_wave64();
    Attempt { assembly: assembler.into_assembly(object), asks_for_wave64, retry }
}

impl<'s> Assembler<'s, '_> {
    #[inline]
    fn scope(&mut self) -> Scope<'_, 's> {
        Scope::new(&mut self.scope, &self.emitter.sections, &self.platform, &mut self.session)
    }

    #[inline]
    fn reader(&mut self) -> Reader<'_, 's> {
        let Self { reader, scope, emitter, platform, session, .. } = self;
        Reader::new(reader, self.loader, Scope::new(scope, &emitter.sections, platform, session))
    }

    #[inline]
    fn emitter(&mut self) -> Emitter<'_, 's> {
        Emitter::new(&mut self.emitter, &mut self.scope, &self.platform, &mut self.session)
    }

    #[inline]
    fn machine(&mut self) -> Machine<'_, 's> {
        let Self { machine, platform, scope, emitter, session, .. } = self;
        Machine::new((machine, platform), scope, emitter, session)
    }

    /// Assembles every statement of the source, and of all that it leads to.
    fn read(&mut self, source: &'s Source) -> Result<(), Abort> {
        let id = self.session.add_file(source.borrowed());
        self.machine().start(source.text());
        self.emitter().start_in_text();
        self.scope().define_from_options();
        let (mut file, mut buffer) =
            ((id, Arc::clone(self.session.sources.file(id))), String::new());
        loop {
            self.session.flush("")?;
            match self.reader.input.text().clone() {
                Text::File(id) => {
                    if id != file.0 {
                        file = (id, Arc::clone(self.session.sources.file(id)));
                    }
                    self.read_file(file.1.text())?;
                }
                Text::Body(body, names) => {
                    let body = (&*body, body.template(names));
                    while let Some((line, word)) = self.reader.input.body_line(
                        body,
                        self.reader.conditions.is_skipping(),
                        &mut buffer,
                        &mut self.session,
                    ) {
                        self.line(line, word)?;
                    }
                }
            }
            if !self.reader().advance() {
                return Ok(());
            }
        }
    }

    /// Reads on in the current file, until it ends or a statement leads elsewhere.
    fn read_file(&mut self, text: &str) -> Result<(), Abort> {
        while let Some(line) = self.reader.input.file_line(text, &mut self.session) {
            self.line(line, 0..0)?;
            if self.reader.input.unread(text).starts_with(b".long 0x") && self.takes_bare_words() {
                let unread = self.reader.input.unread(text);
                let length = self.emitter().emit_hex_lines(unread);
                self.reader.input.pass_over(length);
            }
        }
        Ok(())
    }

    /// Whether a line of `.long` would now do nothing but add its bytes.
    fn takes_bare_words(&self) -> bool {
        let Session { options, listing, .. } = &self.session;
        !(self.reader.input.has_jumped()
            || self.reader.conditions.is_skipping()
            || self.reader.macros.find(".long").is_some()
            || options.record_origins
            || options.record_events
            || listing.is_on())
    }

    /// Carries out a line, whose first word is at `word` unless that range is empty.
    #[inline(always)]
    fn line(&mut self, line: &str, word: Range<usize>) -> Result<(), Abort> {
        let start = if word.is_empty() { Cursor::within(line, 0).at } else { word.start };
        let outcome = match line.as_bytes().get(start) {
            None => return Ok(()),
            Some(b'a'..=b'z')
                if self.may_be_mnemonic(line, word.clone())
                    && let Some(outcome) = self.familiar_instruction(line, start) =>
            {
                outcome
            }
            Some(_) => self.statement(line, start..start + word.len()),
        };
        match outcome {
            Ok(()) => {}
            Err(Interruption::Error(error)) => self.report_failure(error, line),
            Err(Interruption::Abort) => return Err(Abort),
        }
        self.session.flush(line)
    }

    /// Whether a line's first word may be a mnemonic. In a body, that word has been found already.
    #[inline(always)]
    fn may_be_mnemonic(&self, line: &str, word: Range<usize>) -> bool {
        word.is_empty()
            || Cursor::within(line, word.end).peek() != b'='
                && self.reader.macros.find(&line[word]).is_none()
    }

    /// Assembles the statement at a column if it is like an earlier instruction. Most lines are,
    /// and this spares them the questions of [`Self::statement`].
    #[inline(always)]
    fn familiar_instruction(&mut self, line: &str, column: usize) -> Option<Outcome> {
        let Self { reader, machine, platform, scope, emitter, session, .. } = self;
        if reader.conditions.is_skipping() || session.recorder.is_some() {
            return None;
        }
        let is_macro = |name: &str| reader.macros.find(name).is_some();
        let mut machine = Machine::new((machine, platform), scope, emitter, session);
        Some(
            machine
                .familiar_instruction(line.trim_ascii_end(), column, is_macro)?
                .map_err(Into::into),
        )
    }

    /// Reports why a statement failed, blaming a stray character or the dialect where one may be.
    #[cold]
    fn report_failure(&mut self, error: Error, line: &str) {
        let is_fatal = error.problem().is_fatal;
        let mut error = stray_character(line).unwrap_or(error).fatal_if(is_fatal);
        if let Some(name) = self.reader.input.bare_parameter() {
            error = error.with_help(format!(
                "`.altmacro` replaces `{name}` here even without a backslash; \
                 rename the parameter, or use `--dialect llvm14`"
            ));
        }
        self.emitter.marks.mark(Marked::Failure, 0, &self.emitter.sections, &mut self.session);
        self.session.report(error);
    }

    /// Any labels, then an assignment, macro call, directive or instruction.
    #[inline(never)]
    fn statement(&mut self, line: &str, mut word: Range<usize>) -> Outcome {
        let cursor = &mut Cursor { text: line, at: word.start };
        if self.reader.conditions.is_skipping() {
            return Ok(self.reader().skipped_statement(cursor)?);
        }
        while !cursor.at_end() {
            let start = cursor.at;
            let name = match cursor.peek() {
                _ if !word.is_empty() => cursor.take(std::mem::take(&mut word).len()),
                b'#' => return Ok(self.hash_comment(cursor)?),
                b'0'..=b'9' => {
                    self.scope().numbered_label(cursor)?;
                    continue;
                }
                b'"' => self.session.check_text(line).and_then(|()| cursor.raw_string())?,
                _ => cursor.word().ok_or_else(|| cursor.expected("an instruction or directive"))?,
            };
            match cursor.peek() {
                b':' => {
                    let at = cursor.name_since(start);
                    cursor.skip(1);
                    let id = self.emitter().label(name, at.clone())?;
                    self.machine().label(id, at)?;
                }
                b'=' if cursor.peek_at(1) != b'=' => {
                    let at = cursor.name_since(start);
                    cursor.skip(1);
                    self.emitter().assignment(name, at, cursor, true)?;
                    self.session.listing.add_statement(&line[start..]);
                }
                _ => return self.operation(name, start, cursor),
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn operation(&mut self, name: &str, start: usize, cursor: &mut Cursor) -> Outcome {
        if let Some(body) = self.reader.macros.find(name).map(Rc::clone) {
            Ok(self.reader().call_macro(body, start, cursor)?)
        } else if name.starts_with('.') {
            self.directive(name, start, cursor)
        } else if cursor.text.as_bytes()[start] == b'"' {
            let message = "expected an instruction or directive, not a string";
            Err(Error::new(cursor.since(start), message).into())
        } else {
            Ok(self.machine().instruction(start..start + name.len(), cursor)?)
        }
    }

    /// Runs the directive whose name starts at `start`, and has been read.
    #[inline(never)]
    fn directive(&mut self, name: &str, start: usize, cursor: &mut Cursor) -> Outcome {
        let Some((table, row)) = directives::find(name) else {
            return Err(self.unknown_directive(name, start).into());
        };
        self.record_directive(name, start);
        if let Table::Reader(rows) = table {
            // These only steer reading, so a listing leaves them out.
            let macros = self.reader.macros.len();
            (rows[row].1)(&mut self.reader(), cursor)?;
            if self.reader.macros.len() > macros {
                self.machine.forget_statements();
            }
            return Ok(cursor.expect_end()?);
        }
        self.session.check_text(cursor.text)?;
        let (mut fields, mut yaml) = (None, None);
        match table {
            Table::Scope(rows) => (rows[row].1)(&mut self.scope(), cursor)?,
            Table::Emitter(rows) => (rows[row].1)(&mut self.emitter(), cursor)?,
            Table::Machine(rows) => (rows[row].1)(&mut self.machine(), cursor)?,
            Table::Fields(rows) => fields = Some((rows[row].1)(&mut self.machine(), cursor)?),
            Table::Yaml(rows) => yaml = Some((rows[row].1)(&mut self.machine(), cursor)?),
            Table::Reader(_) | Table::BinaryFile => {
                let bytes = self.reader().binary_file(cursor)?;
                self.emitter().place_line();
                self.emitter().emit_copies(&bytes, 1, cursor.whole())?;
            }
        }
        cursor.expect_end()?;
        if self.session.listing.is_on() {
            self.session.listing.add_statement(&cursor.text[start..]);
        }
        match (fields, yaml) {
            (Some(fields), _) => Ok(self.read_fields(fields, &end_of(name), cursor.text)?),
            (_, Some(handler)) => Ok(self.read_yaml(handler, &end_of(name), cursor)?),
            _ => Ok(()),
        }
    }

    #[inline]
    fn record_directive(&mut self, name: &str, start: usize) {
        if let Some(recorder) = &mut self.session.recorder {
            recorder.note_word(NameKind::Directive, name, start..start + name.len());
        }
    }

    #[cold]
    fn unknown_directive(&self, name: &str, start: usize) -> Error {
        let known =
            self.reader.macros.names().chain(directives::names().map(|name| -> &str { name }));
        let help = self.session.searches.suggest(name, known);
        Error::new(start..start + name.len(), format!("unknown directive `{name}`"))
            .with_any_help(help)
    }

    /// Gives a block each statement up to the directive `end`.
    ///
    /// Like LLVM, lenient assembly leaves the block at the first error. Strict assembly reads on.
    fn read_fields(
        &mut self,
        mut block: Box<dyn Fields>,
        end: &str,
        heading: &str,
    ) -> Result<(), Abort> {
        self.session.flush(heading)?;
        let mut line = heading.to_owned();
        while self.reader.input.next_statement(&mut line, &mut self.session) {
            self.session.listing.add_statement(line.trim_ascii_start());
            let mut cursor = Cursor::within(&line, 0);
            let first = cursor.here();
            if cursor.peek() == b'.' {
                self.record_directive(&line[first.clone()], first.start);
            }
            if line[first] == *end {
                cursor.word();
                let closed = block.close(&mut self.machine(), &cursor);
                if let Err(error) = closed.and_then(|()| cursor.expect_end()) {
                    self.report_failure(error, &line);
                }
                return self.session.flush(&line);
            }
            let read = block.read_line(&mut self.machine(), &mut cursor);
            if let Err(error) = read.and_then(|()| cursor.expect_end()) {
                self.report_failure(error, &line);
                if !self.session.options.strict {
                    return self.session.flush(&line);
                }
            }
            self.session.flush(&line)?;
        }
        let at = Cursor::within(&line, 0).whole();
        self.session.report(Error::new(at, format!("the block before this has no `{end}`")));
        self.session.flush(&line)
    }

    fn read_yaml(
        &mut self,
        handler: YamlHandler,
        end: &str,
        heading: &Cursor,
    ) -> Result<(), Error> {
        let block = self.reader().text_until(end, heading)?;
        self.session.listing.text.iter_mut().for_each(|text| text.push_str(&block.text));
        self.session.listing.add_statement(end);
        handler(&mut self.machine(), Yaml(block));
        Ok(())
    }

    /// `#` starts a comment, so a line for the C preprocessor would be lost without a word.
    fn hash_comment(&mut self, cursor: &Cursor) -> Result<(), Error> {
        let mut after = Cursor { at: cursor.at + 1, ..*cursor };
        let word = after.word();
        if let Some((word, ours)) = PREPROCESSOR_LINES.iter().find(|row| Some(row.0) == word) {
            let message = format!("`#{word}` is only a comment: there is no C preprocessor");
            let help = format!("use {ours}, or run `cpp -P` on the file first");
            let error = Error::new(after.since(cursor.at), message).with_help(help);
            if self.session.options.expects_preprocessor {
                return Err(error);
            }
            self.session.report_loss(error);
        }
        Ok(())
    }

    /// After the last line: what was left open, then layout and the object.
    fn finish(&mut self) -> Result<Option<Object<'static>>, Abort> {
        self.session.sources.current = Site::default();
        if !self.reader.input.was_ended() {
            self.reader().report_open_conditions();
        }
        self.scope().report_missing_numbered_labels();
        self.emitter().report_open_frame();
        self.emitter().report_missing_files();
        self.machine().finish();
        self.session.flush("")?;
        if self.session.options.product != Product::Object || !self.may_give_object() {
            return Ok(None);
        }
        if self.platform.target.is_none() {
            if self.session.reporter.errors == 0 {
                let error = Error::new(0..0, "no processor is named");
                self.session.report(error.with_help("pass one, as in `--mcpu gfx942`"));
            }
            return self.session.flush("").map(|()| None);
        }
        self.emitter().complete_sections();
        self.session.flush("")?;
        self.machine().resolve();
        let mut object = self.emitter().take_object();
        self.machine().amend(&mut object);
        if let Err(error) =
            self.session.budget.within(Limit::Output, size_of_contents(&object), 0..0)
        {
            self.session.report(error);
        }
        self.session.flush("")?;
        Ok(self.may_give_object().then_some(object))
    }

    fn may_give_object(&self) -> bool {
        self.session.reporter.errors == 0 || self.session.options.recovers
    }

    fn into_assembly(mut self, object: Option<Object<'static>>) -> Assembly<'s> {
        let mut origins = Origins::default();
        if self.session.options.record_origins && object.is_some() {
            self.machine().record(&mut origins);
            std::mem::take(&mut self.emitter.marks).place(&self.emitter.sections, &mut origins);
        }
        self.scope().record_values();
        let Session { sources, reporter, listing, printed, recorder, .. } = self.session;
        origins.sources = sources;
        Assembly {
            object,
            target: self.platform.target,
            diagnostics: reporter.finish(),
            printed,
            listing: listing.text.unwrap_or_default(),
            dependencies: self.reader.includes.paths,
            origins,
            events: recorder.map(|recorder| recorder.finish()).unwrap_or_default(),
        }
    }
}

/// The directive that ends the block which `opening` starts.
fn end_of(opening: &str) -> String {
    format!(".end_{}", opening[1..].to_ascii_lowercase())
}

/// The bytes of an object's sections, relocations and symbols.
fn size_of_contents(object: &Object) -> u64 {
    const RECORD: usize = 24;
    let sections = object.sections.iter().map(|it| it.data.len() + RECORD * it.relocations.len());
    let symbols = object.symbols.iter().map(|symbol| RECORD + symbol.name.len());
    sections.chain(symbols).sum::<usize>() as u64
}
