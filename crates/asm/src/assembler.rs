//! The assembler's state, and what each kind of statement does.

use std::collections::BTreeMap;

use gfxas_diag::{Diagnostic, Source};
use gfxas_isa::{Error, Isa};
use gfxas_target::{LlvmVersion, Target};

use crate::builtins::RegisterCounters;
use crate::cursor::Cursor;
use crate::directives::{self, Conditions, Includes};
use crate::expr::Expressions;
use crate::input::Frame;
use crate::macros::Macros;
use crate::origin::{Origins, Site};
use crate::section::{Position, Sections};
use crate::suggest::Searches;
use crate::symbol::{SymbolId, Symbols};
use crate::{Assembly, Dialect, Loader, Options, Product, amdgpu, dwarf};

/// Lines that a C preprocessor would act on, and what does their job here.
const PREPROCESSOR_LINES: &[(&str, &str)] = &[
    ("include", "`.include \"file\"`"),
    ("define", "`.set` or `.macro`"),
    ("ifdef", "`.ifdef`"),
    ("ifndef", "`.ifndef`"),
    ("if", "`.if`"),
];

/// Whether reading goes on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Continue,
    /// `.exitm` was read.
    ExitMacro,
    /// `.end` was read.
    End,
    /// An error leaves no sense in going on.
    Abort,
}

/// All that is known part of the way through a source that lives for `'s`.
pub struct Assembler<'s, 'o> {
    pub options: &'o Options,
    pub loader: Loader<'o>,
    /// `None` until `.amdgcn_target`, if the options name no target.
    pub target: Option<Target>,
    pub isa: Option<Isa>,
    pub flow: Flow,
    pub frame: Frame,
    pub origins: Origins<'s>,
    pub symbols: Symbols,
    pub expressions: Expressions,
    pub sections: Sections,
    pub macros: Macros,
    pub conditions: Conditions,
    pub includes: Includes,
    pub counters: RegisterCounters,
    pub dwarf: dwarf::State,
    pub amdgpu: amdgpu::State,
    pub roundtrip: crate::roundtrip::State,
    /// Each instruction's place, if the options ask for origins.
    pub instructions: Vec<(Position, Site)>,
    /// The same for lists of integers, which may spell instructions.
    pub integer_lists: Vec<(Position, Site)>,
    /// The words that were read as registers or modifiers in upper case, and where first.
    pub folded_words: BTreeMap<SymbolId, Site>,
    pub diagnostics: Vec<Diagnostic>,
    pub errors: u64,
    pub searches: Searches,
    pub expanded_bytes: u64,
    pub bulk_bytes: u64,
    pub printed: String,
    pub listing: Option<String>,
}

impl<'s, 'o> Assembler<'s, 'o> {
    pub fn new(options: &'o Options, loader: Loader<'o>) -> Self {
        let lists = matches!(options.product, Product::Listing | Product::ListingWithEncodings);
        Self {
            options,
            loader,
            target: None,
            isa: None,
            flow: Flow::Continue,
            frame: Frame::default(),
            origins: Origins::default(),
            symbols: Symbols::default(),
            expressions: Expressions::default(),
            sections: Sections::default(),
            macros: Macros::default(),
            conditions: Conditions::default(),
            includes: Includes::default(),
            counters: RegisterCounters::default(),
            dwarf: dwarf::State::default(),
            amdgpu: amdgpu::State::default(),
            roundtrip: Default::default(),
            instructions: Vec::new(),
            integer_lists: Vec::new(),
            folded_words: BTreeMap::new(),
            diagnostics: Vec::new(),
            errors: 0,
            searches: Searches::default(),
            expanded_bytes: 0,
            bulk_bytes: 0,
            printed: String::new(),
            listing: lists.then(String::new),
        }
    }

    pub fn assemble(mut self, source: &'s Source) -> Assembly<'s> {
        let file = self.add_file(Source::new(source.name(), source.text()), source.is_lossy());
        if let Some(target) = self.options.target {
            self.set_target(target);
        }
        self.start_in_text();
        self.define_from_options();
        self.read_file(file, None);
        if self.amdgpu.has_late_dialect {
            let options = Options { dialect: Dialect::Llvm23, ..self.options.clone() };
            return Assembler::new(&options, self.loader).assemble(source);
        }
        let object = self.finish();
        Assembly {
            object,
            target: self.target,
            diagnostics: self.diagnostics,
            printed: self.printed,
            listing: self.listing.unwrap_or_default(),
            dependencies: self.includes.paths,
            origins: self.origins,
        }
    }

    /// Sets the target. The first one also gives the built-in symbols their values.
    pub fn set_target(&mut self, mut target: Target) {
        let features = target.apply_features(&self.options.features);
        if self.target.is_none() {
            for diagnostic in features.unwrap_or_else(|error| vec![error]) {
                self.add_diagnostic(diagnostic);
            }
        }
        target.wave = self.options.wave.unwrap_or(target.wave);
        if self.options.dialect >= Dialect::Llvm23 {
            target = target.with_llvm(LlvmVersion::V23);
        } else if !self.options.follows_target() {
            target = target.with_llvm(LlvmVersion::V22);
        }
        self.isa = Some(Isa::new(&target));
        if self.target.replace(target).is_none() {
            self.define_builtins(&target);
        }
    }

    /// Changes the target as the source asks, whatever the options say.
    pub fn replace_target(&mut self, target: Target) {
        (self.target, self.isa) = (Some(target), Some(Isa::new(&target)));
    }

    /// The target, which the current statement cannot do without.
    pub fn need_target(&mut self, cursor: &Cursor) -> Result<Target, Error> {
        self.target.ok_or_else(|| self.no_target(cursor))
    }

    #[cold]
    pub fn no_target(&mut self, cursor: &Cursor) -> Error {
        self.flow = Flow::Abort;
        Error::new(cursor.whole(), "no processor is named").with_help(
            "pass `--mcpu gfx942`, or start with `.amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"`",
        )
    }

    /// Carries out a line: any labels, then an assignment, macro call, directive or instruction.
    #[inline]
    pub fn statement(&mut self, cursor: &mut Cursor) -> Result<(), Error> {
        if self.conditions.is_skipping() {
            return directives::skipped_statement(self, cursor);
        }
        while !cursor.at_end() {
            let start = cursor.at;
            let name = match cursor.peek() {
                b'#' => return self.hash_comment(cursor),
                b'0'..=b'9' => {
                    self.numbered_label(cursor)?;
                    continue;
                }
                b'"' => self.check_text(cursor).and_then(|()| cursor.raw_string())?,
                _ => (cursor.long_word())
                    .ok_or_else(|| cursor.expected("an instruction or directive"))?,
            };
            match cursor.peek() {
                b':' => self.label(name, start, cursor)?,
                b'=' if cursor.peek_at(1) != b'=' => {
                    cursor.skip(1);
                    self.assignment(name, start..start + name.len(), cursor, true)?;
                    self.list_statement(&cursor.text[start..]);
                }
                _ => return self.operation(name, start, cursor),
            }
        }
        Ok(())
    }

    #[inline]
    fn operation(&mut self, name: &str, start: usize, cursor: &mut Cursor) -> Result<(), Error> {
        if let Some(body) = self.macros.find(name) {
            self.call_macro(&body, start, cursor)
        } else if name.starts_with('.') {
            directives::run(self, name, start, cursor)
        } else if cursor.text.as_bytes()[start] == b'"' {
            Err(Error::new(
                cursor.since(start),
                "expected an instruction or directive, not a string",
            ))
        } else {
            self.instruction(start..start + name.len(), cursor)
        }
    }

    fn label(&mut self, name: &str, start: usize, cursor: &mut Cursor) -> Result<(), Error> {
        let range = cursor.since(start);
        cursor.skip(1);
        if name == "." {
            return Err(Error::new(range, "`.` is the current place, and cannot be a label"));
        }
        let symbol = self.symbols.named(name);
        self.define_label(symbol, range)?;
        amdgpu::label(self, symbol);
        if self.describes_source() {
            self.describe_label(symbol);
        }
        self.list_label(symbol);
        Ok(())
    }

    fn numbered_label(&mut self, cursor: &mut Cursor) -> Result<(), Error> {
        let before = *cursor;
        let Some(number) = cursor.integer().ok().filter(|_| cursor.eat(b':')) else {
            return Err(before.expected("an instruction or directive"));
        };
        let symbol = self.symbols.next_numbered(number);
        self.define_label(symbol, before.here())?;
        self.list_label(symbol);
        Ok(())
    }

    /// `#` starts a comment, so a line for the C preprocessor would be lost without a word.
    fn hash_comment(&mut self, cursor: &mut Cursor) -> Result<(), Error> {
        let start = cursor.at;
        let mut after = Cursor { at: start + 1, ..*cursor };
        let word = after.word();
        if let Some((word, ours)) = PREPROCESSOR_LINES.iter().find(|row| Some(row.0) == word) {
            let message = format!("`#{word}` is only a comment: there is no C preprocessor");
            let help = format!("use {ours}, or run `cpp -P` on the file first");
            let error = Error::new(after.since(start), message).with_help(help);
            if self.options.expects_preprocessor {
                return Err(error);
            }
            self.report_loss(error);
        }
        Ok(())
    }
}
