//! Diagnostics on the terminal, and the exit status.

use std::io::Write;

use gfxas::Diagnostic;

/// How a command ended.
pub type Outcome<T = ()> = Result<T, Failure>;

/// Why a command failed.
pub enum Failure {
    /// A fault in the input, or a finding. Empty where it is already reported.
    Input(Vec<Diagnostic>),
    /// A wrong command line.
    Usage(Diagnostic),
    /// A wrong command line that is already reported.
    ReportedUsage,
}

/// A wrong command line.
pub fn usage(message: impl Into<String>) -> Failure {
    Failure::Usage(Diagnostic::error(message))
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Input(vec![diagnostic])
    }
}

impl From<Vec<Diagnostic>> for Failure {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        Self::Input(diagnostics)
    }
}

impl From<gfxas::Error> for Failure {
    fn from(error: gfxas::Error) -> Self {
        Self::Input(error.diagnostics().to_vec())
    }
}

/// The values of all outcomes, or else the errors of all that failed.
pub fn all<T>(outcomes: impl IntoIterator<Item = Outcome<T>>) -> Outcome<Vec<T>> {
    let (mut values, mut errors) = (Vec::new(), None);
    for outcome in outcomes {
        match outcome {
            Err(Failure::Input(found)) => errors.get_or_insert_with(Vec::new).extend(found),
            outcome => values.push(outcome?),
        }
    }
    errors.map_or(Ok(values), |errors| Err(Failure::Input(errors)))
}

/// Prints diagnostics to standard error, in colour on a terminal.
pub fn show(diagnostics: &[Diagnostic]) {
    if !diagnostics.is_empty() {
        let text: String = diagnostics.iter().map(|diagnostic| format!("{diagnostic:#}")).collect();
        // With standard error gone, there is nowhere to say so.
        let _ = anstream::stderr().write_all(text.as_bytes());
    }
}

/// Reports a command's failure, and gives its exit status.
pub fn finish(outcome: Outcome) -> u8 {
    let (diagnostics, status) = match outcome {
        Ok(()) => return 0,
        Err(Failure::Input(diagnostics)) => (diagnostics, 1),
        Err(Failure::Usage(diagnostic)) => (vec![diagnostic], 2),
        Err(Failure::ReportedUsage) => (Vec::new(), 2),
    };
    show(&diagnostics);
    status
}

/// Prints text that is no diagnostic to standard error.
pub fn say(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}

/// `text` with every character escaped that could steer a terminal, other than line ends.
pub fn printable_lines(text: &str) -> String {
    text.split('\n').map(gfxas::printable).collect::<Vec<_>>().join("\n")
}

/// Reports a command line that clap refused. Where it asks for help or the version, this prints
/// that and exits.
pub fn unparsed(error: clap::Error) -> Failure {
    if !error.use_stderr() {
        error.exit();
    }
    let text = error.to_string();
    match printable_lines(&text) {
        // The message quotes the user's words as they are.
        escaped if escaped != text => say(&escaped),
        _ => _ = error.print(),
    }
    Failure::ReportedUsage
}
