//! Takes a block of YAML out of a source, and reports its faults at their lines.

use gfxas_diag::{Diagnostic, Severity};
use gfxas_isa::Error;
use gfxas_object::metadata::Fault;
use gfxas_object::note::NoteKind;
use memchr::{memchr_iter, memmem};

use super::directive_range;
use crate::Limit;
use crate::assembler::{Assembler, Flow};
use crate::cursor::Cursor;
use crate::origin::Site;
use crate::report::stray_character;

/// The lines of a block, with their comments, as they stand in the source.
pub struct Yaml<'t> {
    pub text: &'t str,
    /// The start of the first line.
    pub start: Site,
}

impl<'t> Yaml<'t> {
    /// Takes the lines up to the directive `end`, and leaves the cursor after that word.
    pub fn read(asm: &mut Assembler, cursor: &mut Cursor<'t>, end: &str) -> Result<Self, Error> {
        cursor.expect_end()?;
        let unread = cursor.unread;
        let line_of_end = |at: usize| {
            let before = unread[..at].trim_end_matches([' ', '\t']);
            let starts_line = before.is_empty() || before.ends_with('\n');
            (starts_line && Cursor::within(&unread[at..], 0).eat_word(end)).then_some(before.len())
        };
        let Some(length) = memmem::find_iter(unread.as_bytes(), end).find_map(line_of_end) else {
            asm.flow = Flow::Abort;
            return Err(Error::new(directive_range(cursor), format!("this block has no `{end}`")));
        };
        let opening = asm.site(0);
        let text;
        (text, cursor.unread) = unread.split_at(length);
        asm.frame.line += memchr_iter(b'\n', text.as_bytes()).count() as u32;
        asm.next_line(cursor);
        cursor.eat_word(end);
        Ok(Self { text, start: Site { line: opening.line + 1, ..opening } })
    }

    pub fn report(&self, asm: &mut Assembler, faults: impl IntoIterator<Item = Fault>) {
        self.report_as(Severity::Error, asm, faults);
    }

    pub fn warn(&self, asm: &mut Assembler, doubts: Vec<Fault>) {
        self.report_as(Severity::Warning, asm, doubts);
    }

    fn report_as(
        &self,
        severity: Severity,
        asm: &mut Assembler,
        faults: impl IntoIterator<Item = Fault>,
    ) {
        for fault in
            faults.into_iter().take(asm.options.limits[Limit::Errors].saturating_add(1) as usize)
        {
            let before = &self.text[..self.text.floor_char_boundary(fault.range.start)];
            let start = before.rfind('\n').map_or(0, |newline| newline + 1);
            let fault = self.with_unseen_cause(fault, start);
            let line = self.start.line + memchr_iter(b'\n', before.as_bytes()).count() as u32;
            let column = fault.range.start.saturating_sub(start) as u32;
            let mut diagnostic = Diagnostic::error(fault.message);
            (diagnostic.severity, diagnostic.help) = (severity, fault.help);
            asm.report_at(Site { line, column, ..self.start }, diagnostic);
        }
    }

    /// Blames a character that is hard to see, if the fault's line, at `start`, has one.
    fn with_unseen_cause(&self, mut fault: Fault, start: usize) -> Fault {
        let line = self.text[start..].lines().next().unwrap_or_default();
        let code = line.split(['#', ';']).next().unwrap_or(line);
        if let Some(stray) = stray_character(code).map(Error::into_fault)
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
    pub fn check_text(&self, asm: &mut Assembler, note: &[u8]) {
        if asm.origins.any_lossy()
            && memmem::find(note, "\u{fffd}".as_bytes()).is_some()
            && let Some(at) = self.text.find('\u{fffd}')
        {
            self.report(asm, [Fault::new(at..at, "this byte is not UTF-8 text")]);
        }
    }

    pub fn emit(&self, asm: &mut Assembler, kind: NoteKind, note: &[u8]) {
        self.check_text(asm, note);
        asm.emit_note(kind, note);
    }
}
