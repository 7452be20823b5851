//! Turns errors into located diagnostics.
//!
//! Reports wait until their statement ends, because only the dispatcher has the text of the line.
//! A mistake that is expanded many times is shown once, with a count.

use gfxas_diag::{Diagnostic, Severity};
use rustc_hash::FxHashMap;

use super::{FileId, Limit, Limits, Site, SourceMap};
use crate::error::{Abort, Error, Problem};
use crate::{Options, Warnings};

/// Repeats of a mistake are not shown, but finding them takes time. The run stops after this many,
/// unless the limit on errors is higher.
const MOST_REPEATS: u64 = 100_000;
/// The bytes of a macro call that are searched for the text at fault.
const LONGEST_CALL: usize = 512;

/// What a report is about.
#[derive(Clone, Copy)]
pub enum Subject {
    /// The error's range in the current statement.
    Statement,
    Site(Site),
    Options,
}

/// What makes two reports about one line of a body the same mistake.
#[derive(PartialEq, Eq, Hash)]
enum Likeness {
    /// The same text is at fault, whichever call led there.
    Text(String),
    /// No text is marked, and the message is the same.
    Message(String),
    /// The messages differ only in their numbers. Where the text at fault is an argument, the
    /// mistake is the caller's, so the same calls must have led there too.
    Wording { message: String, calls: Vec<(FileId, u32)> },
}

pub struct Reporter {
    warnings: Warnings,
    limits: Limits,
    pending: Vec<(Severity, Subject, Error)>,
    /// Each diagnostic, and how many times it was reported.
    shown: Vec<(Diagnostic, u64)>,
    shown_errors: u64,
    /// The index in `shown` of each mistake in an expansion, by the body's line.
    mistakes: FxHashMap<(FileId, u32, bool, Likeness), usize>,
    /// All errors so far, shown or not.
    pub errors: u64,
    all_warnings: u64,
    /// Whether reports are dropped, because the same work will be done again.
    pub is_muted: bool,
}

impl Reporter {
    pub fn new(options: &Options) -> Self {
        Self {
            warnings: options.warnings,
            limits: options.limits,
            pending: Vec::new(),
            shown: Vec::new(),
            shown_errors: 0,
            mistakes: FxHashMap::default(),
            errors: 0,
            all_warnings: 0,
            is_muted: false,
        }
    }

    fn most_shown(&self) -> u64 {
        self.limits[Limit::Errors].max(1)
    }

    /// Whether there have been more errors than are shown.
    pub fn is_past_limit(&self) -> bool {
        self.errors > self.most_shown()
    }

    fn most_counted(&self) -> u64 {
        self.most_shown().max(MOST_REPEATS)
    }

    #[cold]
    pub(super) fn add(&mut self, severity: Severity, subject: Subject, error: Error) {
        let (severity, count) = match (severity, self.warnings) {
            _ if self.is_muted => return,
            (Severity::Error, _) | (_, Warnings::Fail) => (Severity::Error, &mut self.errors),
            (_, Warnings::Hide) => return,
            _ => (severity, &mut self.all_warnings),
        };
        *count += 1;
        // One error past the limit is kept, to become the message that names the limit.
        if *count - 1 <= self.most_counted() {
            self.pending.push((severity, subject, error));
        }
    }

    #[inline]
    pub(super) fn has_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    #[cold]
    pub(super) fn flush(&mut self, sources: &SourceMap, line: &str) -> Result<(), Abort> {
        let pending = std::mem::take(&mut self.pending);
        let last_error = pending.iter().rposition(|report| report.0 == Severity::Error);
        for (index, (severity, subject, error)) in pending.into_iter().enumerate() {
            let is_flooded = self.errors > self.most_counted() && Some(index) == last_error;
            let is_error = severity == Severity::Error;
            let mut problem = error.into_problem();
            if !is_flooded && self.count_repeat(is_error, subject, &problem, sources, line) {
                continue;
            }
            self.shown_errors += u64::from(is_error);
            if is_flooded || self.shown_errors > self.most_shown() {
                problem = self.limits.passed(Limit::Errors, problem.range).fatal().into_problem();
            }
            let is_fatal = problem.is_fatal;
            if is_error || self.has_room_for_warning() {
                self.shown.push((located(severity, subject, problem, sources, line), 1));
            }
            if is_fatal {
                return Err(Abort);
            }
        }
        Ok(())
    }

    fn has_room_for_warning(&self) -> bool {
        (self.shown.len() as u64) < self.most_shown()
    }

    /// Whether an earlier expansion of a body's line had an error about this text.
    pub(super) fn has_error_about(&self, site: Site, text: &str) -> bool {
        self.mistakes.contains_key(&(site.file, site.line_start, true, Likeness::Text(text.into())))
    }

    /// Counts a report towards an earlier one of the same mistake. False if it is the first.
    fn count_repeat(
        &mut self,
        is_error: bool,
        subject: Subject,
        problem: &Problem,
        sources: &SourceMap,
        line: &str,
    ) -> bool {
        let (site, marked) = match subject {
            Subject::Statement => (sources.current, line.get(problem.range.clone())),
            Subject::Site(site) => (site, None),
            Subject::Options => return false,
        };
        if problem.is_fatal || !sources.is_expanded(site) {
            return false;
        }
        let marked = marked.unwrap_or_default();
        let exact = match marked {
            "" => Likeness::Message(problem.message.clone()),
            _ => Likeness::Text(marked.into()),
        };
        let calls = || sources.callers(site).map(|(_, call)| call);
        let is_argument = calls().any(|call| start_of_line(sources, call).contains(marked));
        let wording = Likeness::Wording {
            message: problem.message.replace(|it: char| it.is_ascii_digit() || it == '-', ""),
            calls: calls().filter(|_| is_argument).map(|it| (it.file, it.line_start)).collect(),
        };
        let keys =
            [exact, wording].map(|likeness| (site.file, site.line_start, is_error, likeness));
        if let Some(&index) = keys.iter().find_map(|key| self.mistakes.get(key)) {
            self.shown[index].1 += 1;
            return true;
        }
        if is_error || self.has_room_for_warning() {
            self.mistakes.extend(keys.map(|key| (key, self.shown.len())));
        }
        false
    }

    /// The diagnostics, in the order found.
    pub fn finish(self) -> Vec<Diagnostic> {
        let with_count = |(diagnostic, count): (Diagnostic, u64)| match count {
            1 => diagnostic,
            _ => diagnostic.with_note(
                format!("this happens {count} times as the line is expanded; the first is shown"),
                None,
            ),
        };
        self.shown.into_iter().map(with_count).collect()
    }
}

/// A site's line, cut short so that each repeat of a mistake costs little.
fn start_of_line<'s>(sources: &'s SourceMap, site: Site) -> &'s str {
    let text = &sources.file(site.file).text()[site.line_start as usize..];
    text[..text.floor_char_boundary(LONGEST_CALL)].lines().next().unwrap_or_default()
}

fn located(
    severity: Severity,
    subject: Subject,
    problem: Problem,
    sources: &SourceMap,
    line: &str,
) -> Diagnostic {
    let mut diagnostic = Diagnostic::error(problem.message);
    (diagnostic.severity, diagnostic.help) = (severity, problem.help);
    let (site, location) = match subject {
        Subject::Statement => (sources.current, sources.locate_in_line(line, problem.range)),
        Subject::Site(site) => (site, sources.locate(site)),
        Subject::Options => return diagnostic,
    };
    let mut diagnostic = sources.with_calls(diagnostic.at(location), site);
    for (message, site) in problem.notes {
        diagnostic = diagnostic.with_note(message, Some(sources.locate(site)));
    }
    diagnostic
}
