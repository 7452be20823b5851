//! A block of YAML, whose problems are reported at their lines in the source.

use gfxas_diag::{Diagnostic, Severity};
use gfxas_object::metadata::Fault;
use gfxas_object::note::NoteKind;
use memchr::memmem;

use super::Machine;
use crate::error::Error;
use crate::reader::Block;
use crate::session::{Session, Site, Trace};
use crate::stray::stray_character;

/// The lines of a block, with their comments, as they stand in the source.
pub struct Yaml(pub Block);

impl Yaml {
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// The trace of a scalar that starts at an offset, if it is written there without escapes.
    pub fn trace_of(&self, offset: usize, scalar: &str) -> Trace {
        let is_at =
            |start: &usize| self.text().get(*start..).is_some_and(|it| it.starts_with(scalar));
        let start = [offset, offset + 1].into_iter().find(is_at);
        start.map(|start| self.0.trace.slice(start..start + scalar.len())).unwrap_or_default()
    }

    pub fn report(&self, session: &mut Session, faults: impl IntoIterator<Item = Fault>) {
        faults.into_iter().for_each(|fault| self.report_as(Severity::Error, session, fault));
    }

    pub fn warn(&self, session: &mut Session, doubts: Vec<Fault>) {
        doubts.into_iter().for_each(|doubt| self.report_as(Severity::Warning, session, doubt));
    }

    fn report_as(&self, severity: Severity, session: &mut Session, fault: Fault) {
        let (site, start) = self.0.site_of(fault.range.start);
        let fault = self.with_unseen_cause(fault, start);
        let column = fault.range.start.saturating_sub(start) as u32;
        let mut diagnostic = Diagnostic::error(fault.message);
        (diagnostic.severity, diagnostic.help) = (severity, fault.help);
        session.report_at(Site { column, ..site }, diagnostic);
    }

    /// Blames a character that is hard to see, if the fault's line, at `start`, has one.
    fn with_unseen_cause(&self, mut fault: Fault, start: usize) -> Fault {
        let line = self.text()[start..].lines().next().unwrap_or_default();
        let code = line.split(['#', ';']).next().unwrap_or(line);
        if let Some(stray) = stray_character(code).map(Error::into_problem)
            && stray.help.is_some()
        {
            fault.range = start + stray.range.start..start + stray.range.end;
            (fault.message, fault.help) = (stray.message, stray.help);
        } else if line.trim_start_matches(' ').starts_with('\t') && fault.message.contains("indent")
        {
            fault.help = Some("this line is indented with a tab, which counts as one space".into());
        }
        fault
    }

    /// Refuses a note in which bytes that were not UTF-8 have been replaced.
    pub fn check_text(&self, session: &mut Session, note: &[u8]) {
        if session.sources.any_lossy()
            && memmem::find(note, "\u{fffd}".as_bytes()).is_some()
            && let Some(at) = self.text().find('\u{fffd}')
        {
            self.report(session, [Fault::new(at..at, "this byte is not UTF-8 text")]);
        }
    }

    pub fn emit(&self, machine: &mut Machine, kind: NoteKind, note: &[u8]) {
        self.check_text(machine.session, note);
        machine.emit_note(kind, note);
    }
}
