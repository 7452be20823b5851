//! Gives violations their places: a line of a source, or a symbol and an offset in a binary.

use std::cell::OnceCell;

use gfxas_asm::{Origin, Origins};
use gfxas_diag::{Diagnostic, Location};
use gfxas_object::SymbolKind;
use gfxas_object::descriptor::Field;
use gfxas_object::image::Spot;

use crate::line_table::LineTable;
use crate::violation::{Subject, Violation};
use crate::{Checker, Finding, Level};
use gfxas_analysis::OpId;

/// What tells two findings of one rule apart.
#[derive(PartialEq, Eq, Hash)]
pub enum Identity {
    /// The addresses in memory of a line and of the calls that led to it.
    Lines(Vec<usize>),
    Op(OpId),
    Message(String),
}

pub struct Locator<'a> {
    checker: &'a Checker<'a>,
    /// Kernels and functions, in order.
    functions: OnceCell<Vec<(Spot, &'a str)>>,
    line_table: OnceCell<LineTable>,
}

impl<'a> Locator<'a> {
    pub fn new(checker: &'a Checker<'a>) -> Self {
        Self { checker, functions: OnceCell::new(), line_table: OnceCell::new() }
    }

    pub fn finding(&self, violation: &Violation) -> Finding {
        let Violation { rule, level, .. } = *violation;
        let new = if level == Level::Error { Diagnostic::error } else { Diagnostic::warning };
        let (gpu, op) = (self.checker.gpu, violation.op());
        let (help, insert) = (violation.remedy.help(gpu), violation.remedy.instructions(gpu));
        let diagnostic = new(&violation.message).with_code(rule.name).with_help(help);
        let mut diagnostic = self.attach(violation.subject, diagnostic);
        if let Some(line) = self.compiled_from(violation.subject) {
            diagnostic = diagnostic.with_note("this instruction comes from this line", Some(line));
        }
        if let Some(text) = self.spelt_in_numbers(violation.subject) {
            diagnostic = diagnostic.with_note(format!("this is `{text}`"), None);
        }
        for (subject, mut note) in violation.notes.clone() {
            note.extend(self.compiled_from(subject).map(|line| format!(" (from {line})")));
            note.extend(self.spelt_in_numbers(subject).map(|text| format!(": `{text}`")));
            // Only the outermost call is added: with the line itself, it tells which expansion.
            let calls = self.attach(subject, Diagnostic::error("")).notes;
            diagnostic = diagnostic.with_note(note, Some(self.location(subject)));
            diagnostic.notes.extend(calls.into_iter().next_back());
        }
        let (symbol, address) = match violation.subject {
            Subject::Op(id) => {
                let spot = self.checker.program.spot(id);
                (self.function(spot).map(|it| it.1), Some(self.checker.image.address(spot)))
            }
            Subject::Kernel(index, _) => (Some(self.kernel_name(index)), None),
            Subject::Metadata => (None, None),
        };
        Finding {
            rule,
            level,
            diagnostic,
            symbol: symbol.map(String::from),
            address,
            insert,
            edits: Vec::new(),
            op,
        }
    }

    pub fn identity(&self, violation: &Violation) -> Identity {
        match violation.subject {
            Subject::Op(id) if self.origin(violation.subject).is_none() => Identity::Op(id),
            Subject::Op(_) => Identity::Lines(
                self.lines(violation.subject).map(|line| line.as_ptr().addr()).collect(),
            ),
            _ => Identity::Message(violation.message.clone()),
        }
    }

    /// The text of a subject's line and of the calls that led to it.
    pub fn lines(&self, subject: Subject) -> impl Iterator<Item = &'a str> {
        self.origin(subject).into_iter().flat_map(|(origins, origin)| origins.lines(origin))
    }

    pub fn location(&self, subject: Subject) -> Location {
        let name = self.checker.name;
        match (self.origin(subject), subject) {
            (Some((origins, origin)), _) => origins.location(origin),
            (None, Subject::Op(id)) => self.disassembled(id),
            (None, Subject::Kernel(index, _)) => {
                Location::file(format!("{name}({})", self.kernel_name(index)))
            }
            (None, Subject::Metadata) => Location::file(name),
        }
    }

    fn attach(&self, subject: Subject, diagnostic: Diagnostic) -> Diagnostic {
        match self.origin(subject) {
            Some((origins, origin)) => origins.attach(origin, diagnostic),
            None => diagnostic.at(self.location(subject)),
        }
    }

    fn origin(&self, subject: Subject) -> Option<(&'a Origins<'a>, &'a Origin)> {
        let checker = self.checker;
        let origins = checker.origins?;
        let origin = match subject {
            Subject::Op(id) => {
                let Spot { section, offset } = checker.program.spot(id);
                origins.nearest(section, offset)?
            }
            Subject::Kernel(index, field) => {
                let required = || checker.declaration(index, Field::NextFreeVgpr);
                &checker.declaration(index, field).or_else(required)?.origin
            }
            Subject::Metadata => origins.metadata()?,
        };
        Some((origins, origin))
    }

    /// The text of an instruction that a source gives as `.long` or the like.
    fn spelt_in_numbers(&self, subject: Subject) -> Option<String> {
        let Checker { origins, program, .. } = self.checker;
        let Subject::Op(id) = subject else { return None };
        let spot = program.spot(id);
        let is_data = origins.as_ref()?.find(spot.section, spot.offset).is_none();
        (is_data && !program.op(id).is_unknown()).then(|| self.checker.text_of(id))
    }

    /// The source line that a binary's line table gives for an instruction.
    fn compiled_from(&self, subject: Subject) -> Option<Location> {
        let Checker { origins, image, program, .. } = self.checker;
        let (Subject::Op(id), None) = (subject, origins) else { return None };
        self.line_table.get_or_init(|| LineTable::new(image)).location(image, program.spot(id))
    }

    fn kernel_name(&self, index: usize) -> &'a str {
        self.checker.kernels[index].name(self.checker.image)
    }

    /// The kernel or function that starts last before a place.
    fn function(&self, spot: Spot) -> Option<(Spot, &'a str)> {
        let image = self.checker.image;
        let functions = self.functions.get_or_init(|| {
            let symbols = image.object.symbols.iter().filter(|it| it.kind == SymbolKind::Function);
            let kernels = self.checker.kernels.iter();
            let mut all: Vec<_> = (symbols.filter_map(|it| Some((image.spot_of(it)?, &*it.name))))
                .chain(kernels.filter_map(|it| Some((it.entry?, it.name(image)))))
                .collect();
            all.sort_by_key(|function| function.0);
            all
        });
        let before = &functions[..functions.partition_point(|function| function.0 <= spot)];
        before.last().copied().filter(|(start, _)| start.section == spot.section)
    }

    fn disassembled(&self, id: OpId) -> Location {
        let Checker { name, image, program, .. } = self.checker;
        let spot = program.spot(id);
        let section = (spot.at(0), &*image.object[spot.section].name);
        let (start, symbol) = self.function(spot).unwrap_or(section);
        let mut location =
            Location::file(format!("{name}({symbol}+{:#x})", spot.offset - start.offset));
        location.excerpt = format!("{:#x}: ", image.address(spot));
        let (text_start, text) = (location.excerpt.len(), self.checker.text_of(id));
        location.marked = text_start..text_start + text.find(' ').unwrap_or(text.len());
        location.excerpt += &text;
        location
    }
}
