//! Places the assembler's messages and the checker's findings in a document.
//!
//! A message in a macro or an included file has a chain of places: its own line, then each call that
//! led there. A document shows the message at the outermost of those that it holds, and gives the
//! others as related information. So a source shows it at the call, and an open include at the body.

use std::ops::Range;

use gfxas_asm::CallKind;
use gfxas_diag::{Diagnostic, Location};
use lsp_types::{DiagnosticRelatedInformation, DiagnosticSeverity, NumberOrString};
use rustc_hash::FxHashSet;

use crate::files::{Files, real_path};
use crate::text::Text;
use crate::workspace::View;

/// The most diagnostics in one document. Editors slow down with many more.
const MOST_SHOWN: usize = 1000;

/// The flags that messages suggest, and the keys of the project file that do the same.
const KEYS_FOR_FLAGS: [(&str, &str); 7] = [
    ("`--mcpu", "mcpu"),
    ("`--mattr", "mattr"),
    ("`--wave", "wave"),
    ("`--dialect", "dialect"),
    ("`-I ", "include"),
    ("`-D ", "define"),
    ("`--limit", "limits"),
];

pub fn of(view: &View, files: &Files) -> Vec<lsp_types::Diagnostic> {
    let (snapshot, mut seen) = (&view.snapshot, FxHashSet::default());
    let findings = snapshot.checked().findings.iter().map(|finding| &finding.diagnostic);
    let all = snapshot.diagnostics.iter().chain(&snapshot.checked().warnings).chain(findings);
    let placed = all.filter_map(|diagnostic| Placed::new(view, diagnostic));
    let mut distinct = placed.filter(|it| seen.insert((it.range.start, &it.diagnostic.message)));
    let mut shown: Vec<_> =
        distinct.by_ref().take(MOST_SHOWN).map(|it| it.convert(view, files)).collect();
    if let hidden @ 1.. = distinct.count() {
        let note =
            about_whole_file(format!("{hidden} more are hidden; `gfxas check --all` lists them"));
        shown.push(lsp_types::Diagnostic {
            severity: Some(DiagnosticSeverity::INFORMATION),
            ..note
        });
    }
    shown
}

pub fn about_whole_file(message: String) -> lsp_types::Diagnostic {
    let (severity, source) = (Some(DiagnosticSeverity::ERROR), Some("gfxas".into()));
    lsp_types::Diagnostic { severity, source, message, ..Default::default() }
}

/// A diagnostic, and where one document shows it.
pub struct Placed<'a> {
    diagnostic: &'a Diagnostic,
    /// `None` for a diagnostic about the source as a whole, or about its settings.
    location: Option<&'a Location>,
    pub range: Range<usize>,
}

impl<'a> Placed<'a> {
    /// `None` if the diagnostic has nothing to do with the document.
    pub fn new(view: &View, diagnostic: &'a Diagnostic) -> Option<Self> {
        let (file, own) = (view.file(), diagnostic.location.as_deref());
        if own.is_none_or(|it| it.line == 0 || view.snapshot.file_named(&it.file).is_none()) {
            let is_source = file.path == view.snapshot.source().path;
            return is_source.then_some(Self { diagnostic, location: None, range: 0..0 });
        }
        let calls = diagnostic.notes.iter().map_while(|it| Some((CallKind::of_note(it)?, it)));
        // A repetition's body is in plain view, and says more than the `.rept` above it.
        let calls = calls.filter(|(kind, _)| *kind != CallKind::Repetition);
        let chain = own.into_iter().chain(calls.filter_map(|(_, note)| note.location.as_ref()));
        let location = chain.filter(|location| file.has_name(&location.file)).last()?;
        Some(Self { diagnostic, location: Some(location), range: marked(&file.text, location) })
    }

    pub fn convert(&self, view: &View, files: &Files) -> lsp_types::Diagnostic {
        let diagnostic = self.diagnostic;
        let own = diagnostic.location.as_deref().filter(|it| it.line > 0);
        let own = own.map(|location| (format!("in `{}`", location.excerpt.trim()), Some(location)));
        let notes = diagnostic.notes.iter().map(|it| (it.message.clone(), it.location.as_ref()));
        let (mut message, mut related) = (diagnostic.message.clone(), Vec::new());
        if let Some(place) = diagnostic.location.as_ref().filter(|it| self.is_outside(view, it)) {
            message = format!("{}: {message}", place.file);
        }
        for (note, location) in own.into_iter().chain(notes) {
            match location {
                Some(location) if self.location.is_some_and(|it| std::ptr::eq(it, location)) => {}
                Some(location) => {
                    let location = locate(view, files, location);
                    related.push(DiagnosticRelatedInformation { location, message: note });
                }
                None => message += &format!("\nnote: {note}"),
            }
        }
        message.extend(diagnostic.help.as_deref().map(help_line));
        let is_error = diagnostic.is_error();
        lsp_types::Diagnostic {
            range: view.file().text.range(self.range.clone()),
            severity: Some(if is_error {
                DiagnosticSeverity::ERROR
            } else {
                DiagnosticSeverity::WARNING
            }),
            code: diagnostic.code.map(|code| NumberOrString::String(code.into())),
            related_information: Some(related).filter(|related| !related.is_empty()),
            ..about_whole_file(message)
        }
    }

    /// Whether the message needs the name of a file that the document gives no hint of.
    fn is_outside(&self, view: &View, location: &Location) -> bool {
        self.location.is_none() && !view.file().has_name(&location.file)
    }
}

fn help_line(help: &str) -> String {
    let key = KEYS_FOR_FLAGS.iter().find(|(flag, _)| help.contains(flag));
    let file = gfxas_project::FILE_NAME;
    let instead = key.map(|(_, key)| format!("; for the editor, set `{key}` in {file}"));
    format!("\nhelp: {help}{}", instead.unwrap_or_default())
}

fn locate(view: &View, files: &Files, location: &Location) -> lsp_types::Location {
    let Some(file) = view.snapshot.file_named(&location.file) else {
        let start = lsp_types::Position::new(location.line.saturating_sub(1) as u32, 0);
        let uri = files.uri(&real_path(location.file.as_ref()));
        return lsp_types::Location::new(uri, lsp_types::Range::new(start, start));
    };
    lsp_types::Location::new(files.uri(&file.path), file.text.range(marked(&file.text, location)))
}

/// The bytes that a location marks. In a macro its column counts in the expanded line, so the marked
/// text may be elsewhere in the body's line, or not there at all. Then the whole line is marked.
fn marked(text: &Text, location: &Location) -> Range<usize> {
    let start = text.source.line_start(location.line);
    let line = text.source.rest_of_line(start);
    let word = location.excerpt.get(location.marked.clone()).unwrap_or_default();
    let column = line.char_indices().nth(location.column.saturating_sub(1));
    let column = Some(column.map_or(line.len(), |(offset, _)| offset));
    match column.filter(|&at| line[at..].starts_with(word)).or_else(|| line.find(word)) {
        Some(at) => start + at..start + at + word.len(),
        None => start + line.len() - line.trim_start().len()..start + line.trim_end().len(),
    }
}
