//! What every part of the assembler may use: the options, the sources, diagnostics and limits.

mod budget;
pub mod events;
mod listing;
mod origins;
mod reporter;
mod source_map;
mod suggest;
mod trace;

use std::sync::atomic::Ordering;

use gfxas_diag::{Diagnostic, Severity, Source};

pub use budget::{Budget, Limit, Limits};
pub use events::Recorder;
pub use listing::{Listing, list_instruction};
pub use origins::{Declaration, Origin, Origins, RegisterName};
pub use reporter::Reporter;
pub use source_map::{Call, CallId, CallKind, FileId, Site, SourceMap, Span};
pub use trace::Trace;

use crate::Options;
use crate::error::{Abort, Error};
use reporter::Subject;

/// The services of one run, for a source that lives for `'s`.
pub struct Session<'s> {
    pub options: Options,
    pub sources: SourceMap<'s>,
    pub reporter: Reporter,
    pub budget: Budget,
    pub searches: suggest::Searches,
    pub listing: Listing,
    /// What `.print` wrote.
    pub printed: String,
    /// Takes down definitions and uses, if the options ask for events.
    pub recorder: Option<Box<Recorder>>,
}

impl<'s> Session<'s> {
    pub fn new(options: Options) -> Self {
        Self {
            sources: SourceMap::default(),
            reporter: Reporter::new(&options),
            budget: Budget::new(options.limits),
            searches: suggest::Searches::default(),
            listing: Listing::new(options.product),
            printed: String::new(),
            recorder: options.record_events.then(Box::default),
            options,
        }
    }

    /// Makes a source known, and reports it if it cannot be read to its end.
    pub fn add_file(&mut self, source: Source<'s>) -> FileId {
        let (file, refusal) = self.sources.add_file(source);
        if let Some((site, error)) = refusal {
            self.report_error_at(site, self.stop_unless_recovering(error));
        }
        file
    }

    /// A place in the current statement, to keep for a later diagnostic.
    #[inline]
    pub fn site(&mut self, column: usize) -> Site {
        self.sources.keep_calls();
        self.passing_site(column)
    }

    /// A place in the current statement, which holds only until the current expansion ends.
    #[inline]
    pub fn passing_site(&self, column: usize) -> Site {
        Site { column: column as u32, ..self.sources.current }
    }

    /// Whether the error for a statement's mnemonic may search the instruction set. A repeat of a
    /// mistake is only counted, so it leaves the searches to later mistakes.
    pub fn allows_search_for(&self, statement: &str) -> bool {
        let mnemonic = statement.split_ascii_whitespace().next().unwrap_or_default();
        !self.reporter.has_error_about(self.sources.current, mnemonic)
            && self.searches.allow_mnemonics()
    }

    /// Reports an error in the current statement, which goes on.
    pub fn report(&mut self, error: Error) {
        self.reporter.add(Severity::Error, Subject::Statement, error);
    }

    /// Reports a warning about the current statement.
    pub fn warn(&mut self, warning: Error) {
        self.reporter.add(Severity::Warning, Subject::Statement, warning);
    }

    /// Reports that LLVM would drop part of what the current statement says.
    pub fn report_loss(&mut self, loss: Error) {
        self.reporter.add(self.loss_severity(), Subject::Statement, loss);
    }

    /// Like [`Self::report_loss`], for an earlier statement.
    pub fn report_loss_at(&mut self, site: Site, message: String) {
        self.reporter.add(self.loss_severity(), Subject::Site(site), Error::new(0..0, message));
    }

    /// Reports an error about an earlier statement. The error's own range is not used.
    pub fn report_error_at(&mut self, site: Site, error: Error) {
        self.reporter.add(Severity::Error, Subject::Site(site), error);
    }

    /// Reports a diagnostic about an earlier statement.
    pub fn report_at(&mut self, site: Site, diagnostic: Diagnostic) {
        let error = Error::new(0..0, diagnostic.message).with_any_help(diagnostic.help);
        self.reporter.add(diagnostic.severity, Subject::Site(site), error);
    }

    /// Reports a diagnostic about the options, which has no place in the source.
    pub fn report_options(&mut self, diagnostic: Diagnostic) {
        let error = Error::new(0..0, diagnostic.message).with_any_help(diagnostic.help);
        self.reporter.add(diagnostic.severity, Subject::Options, error);
    }

    fn loss_severity(&self) -> Severity {
        if self.options.strict { Severity::Error } else { Severity::Warning }
    }

    /// Turns what has been reported into diagnostics. `line` is the current line as it was read.
    #[inline]
    pub fn flush(&mut self, line: &str) -> Result<(), Abort> {
        if self.reporter.has_pending() { self.reporter.flush(&self.sources, line) } else { Ok(()) }
    }

    /// An error after which the rest of the source would give only false ones. It stops the run,
    /// unless the caller asked for recovery.
    pub fn stop_unless_recovering(&self, error: Error) -> Error {
        error.fatal_if(!self.options.recovers)
    }

    /// Stops the run if the caller has cancelled it.
    #[inline]
    pub fn check_cancelled(&self) -> Result<(), Error> {
        match &self.options.cancel {
            Some(flag) if flag.load(Ordering::Relaxed) => {
                Err(Error::new(0..0, "the assembly was cancelled").fatal())
            }
            _ => Ok(()),
        }
    }

    /// Refuses text in which bytes that were not UTF-8 have been replaced.
    #[inline]
    pub fn check_text(&self, text: &str) -> Result<(), Error> {
        if self.sources.any_lossy()
            && let Some(at) = text.find(char::REPLACEMENT_CHARACTER)
        {
            return Err(Error::new(at..at + 1, "this byte is not UTF-8 text")
                .with_help("save the file as UTF-8, or write the byte as an escape: `\\xe9`"));
        }
        Ok(())
    }
}
