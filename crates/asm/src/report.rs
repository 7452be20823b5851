//! Turning faults into located diagnostics.

use gfxas_diag::{Diagnostic, Location, Severity, Source};
use gfxas_isa::Error;

use crate::assembler::{Assembler, Flow};
use crate::cursor::Cursor;
use crate::literal::string_length;
use crate::origin::Site;
use crate::{Limit, Warnings};

/// Characters that arrive by pasting, each with its name and what was meant.
const LOOKALIKES: &[(&str, &str, &str)] = &[
    ("\u{a0}\u{202f}", "a no-break space", "a plain space"),
    ("\u{2002}\u{2003}\u{2009}\u{3000}", "a typographic space", "a plain space"),
    ("\u{ad}\u{200b}\u{200c}\u{200d}\u{2060}\u{feff}", "an invisible character", "nothing"),
    ("\u{201c}\u{201d}", "a curly quote", "`\"`"),
    ("\u{2018}\u{2019}", "a curly quote", "`'`"),
    ("\u{2010}\u{2011}\u{2013}\u{2014}\u{2212}", "a typographic dash", "`-`"),
    ("\u{ff0c}", "a full-width comma", "`,`"),
    ("\u{ff1a}", "a full-width colon", "`:`"),
    ("\u{ff1b}", "a full-width semicolon", "`;`"),
];

impl Assembler<'_, '_> {
    /// A place in the current statement, to keep for a later diagnostic.
    #[inline]
    pub fn site(&mut self, column: usize) -> Site {
        self.origins.keep_calls();
        self.passing_site(column)
    }

    /// A place in the current statement, which holds only until the current expansion ends.
    #[inline]
    pub fn passing_site(&self, column: usize) -> Site {
        let frame = &self.frame;
        Site { file: frame.file, line: frame.line, column: column as u32, call: frame.call }
    }

    /// Reports an error in the current statement.
    pub fn report(&mut self, error: Error) {
        self.report_as(Severity::Error, error);
    }

    /// Reports a warning about the current statement.
    pub fn warn(&mut self, warning: Error) {
        self.report_as(Severity::Warning, warning);
    }

    /// Reports that LLVM would drop part of what the current statement says.
    pub fn report_loss(&mut self, loss: Error) {
        self.report_as(self.loss_severity(), loss);
    }

    /// Like [`Self::report_loss`], for an earlier statement.
    pub fn report_loss_at(&mut self, site: Site, message: String) {
        let mut diagnostic = Diagnostic::error(message);
        diagnostic.severity = self.loss_severity();
        self.report_at(site, diagnostic);
    }

    /// Reports a diagnostic about an earlier statement.
    pub fn report_at(&mut self, site: Site, diagnostic: Diagnostic) {
        if self.has_room_for(diagnostic.severity) {
            let located = diagnostic.at(self.origins.locate(site));
            self.add_diagnostic(self.origins.with_calls(located, site.call));
        }
    }

    /// Reports an error about an earlier statement; the error's own range is not used.
    pub fn report_error_at(&mut self, site: Site, error: Error) {
        self.report_at(site, unlocated(Severity::Error, error));
    }

    /// Reports why a statement failed, blaming a stray character or the dialect where one may be.
    #[cold]
    pub fn report_statement(&mut self, error: Error, cursor: &Cursor) {
        self.report(stray_character(cursor.text).unwrap_or(error));
        if let Some(expansion) = &self.frame.expansion
            && let Some(name) = expansion.body.bare_parameter_on(self.frame.line)
            && let Some(diagnostic) = self.diagnostics.last_mut()
        {
            diagnostic.help = Some(format!(
                "`.altmacro` replaces `{name}` here even without a backslash; \
                 rename the parameter, or use `--dialect llvm14`"
            ));
        }
    }

    /// Adds a diagnostic that has its location, or needs none.
    pub fn add_diagnostic(&mut self, mut diagnostic: Diagnostic) {
        if self.options.warnings == Warnings::Fail {
            diagnostic.severity = Severity::Error;
        }
        if !self.has_room_for(diagnostic.severity) {
            return;
        }
        let limits = &self.options.limits;
        self.errors += u64::from(diagnostic.is_error());
        if self.errors > limits[Limit::Errors].max(1) {
            let mut last = unlocated(Severity::Error, limits.passed(Limit::Errors, 0..0));
            last.location = diagnostic.location;
            self.diagnostics.push(last);
            self.flow = Flow::Abort;
        } else {
            self.diagnostics.push(diagnostic);
        }
    }

    fn has_room_for(&self, severity: Severity) -> bool {
        let most = self.options.limits[Limit::Errors].max(1);
        match (severity, self.options.warnings) {
            (Severity::Error, _) | (_, Warnings::Fail) => self.errors <= most,
            (_, Warnings::Hide) => false,
            _ => (self.diagnostics.len() as u64) < most,
        }
    }

    fn loss_severity(&self) -> Severity {
        if self.options.strict { Severity::Error } else { Severity::Warning }
    }

    #[cold]
    fn report_as(&mut self, severity: Severity, error: Error) {
        if self.has_room_for(severity) {
            let location = self.locate_in_statement(error.clone().into_fault().range);
            let located = unlocated(severity, error).at(location);
            self.add_diagnostic(self.origins.with_calls(located, self.frame.call));
        }
    }

    /// In a macro, the location has the body's line number and shows the expanded line.
    fn locate_in_statement(&self, range: std::ops::Range<usize>) -> Location {
        let site = self.passing_site(0);
        let Some(expansion) = &self.frame.expansion else {
            return self.origins.locate_range(site, range);
        };
        let rest = &expansion.text[expansion.text.len() - self.frame.remaining..];
        let name = self.origins.file(site.file).source.name();
        let mut location = Source::new(name, rest.lines().next().unwrap_or("")).locate(range);
        location.line = site.line as usize;
        location
    }
}

fn unlocated(severity: Severity, error: Error) -> Diagnostic {
    let fault = error.into_fault();
    let mut diagnostic = Diagnostic::error(fault.message);
    (diagnostic.severity, diagnostic.help) = (severity, fault.help);
    diagnostic
}

/// The first character outside strings that the language has no use for.
pub fn stray_character(statement: &str) -> Option<Error> {
    let (bytes, mut at) = (statement.as_bytes(), 0);
    while let b'\t' | b' '..=b'~' = *bytes.get(at)? {
        at += if bytes[at] == b'"' { string_length(&bytes[at..]).unwrap_or(1) } else { 1 };
    }
    let stray = statement[at..].chars().next()?;
    let (range, code) = (at..at + stray.len_utf8(), u32::from(stray));
    Some(match LOOKALIKES.iter().find(|(characters, ..)| characters.contains(stray)) {
        Some((_, name, meant)) => Error::new(range, format!("this is {name} (U+{code:04X})"))
            .with_help(format!("write {meant} in its place")),
        None if stray == char::REPLACEMENT_CHARACTER || stray == '\0' => {
            Error::new(range, "this byte is not text")
                .with_help("a source is UTF-8, or UTF-16 with a byte-order mark")
        }
        None => Error::new(range, format!("U+{code:04X} may stand only in a comment or a string")),
    })
}
