//! Diagnostics as text. The first line is `FILE:LINE:COLUMN: error: …`, which editors understand.

use std::borrow::Cow;
use std::fmt::{self, Display, Formatter};

use anstyle::{AnsiColor, Style};

use crate::{Diagnostic, Location, Severity};

const BOLD: Style = Style::new().bold();
const ERROR: Style = AnsiColor::Red.on_default().bold();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();
const NOTE: Style = AnsiColor::Cyan.on_default().bold();
const HELP: Style = AnsiColor::Green.on_default().bold();

/// Whether a character changes the direction of the text after it, or breaks its line.
fn reorders_text(character: char) -> bool {
    matches!(
        character,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
    )
}

/// `text` with control and direction-changing characters escaped, so that it cannot steer a
/// terminal or disguise what stands beside it.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| c.is_control() && c != '\t' || reorders_text(c);
    // A fold has no early exit, so the compiler looks at many bytes at once.
    let is_plain_ascii = text.bytes().fold(true, |all, byte| all & matches!(byte, b' '..=b'~'));
    if is_plain_ascii || !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    let escape = |c: char| if is_unsafe(c) { c.escape_default().to_string() } else { c.into() };
    text.chars().map(escape).collect()
}

impl Display for Diagnostic {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (label, style) = match self.severity {
            Severity::Error => ("error", ERROR),
            Severity::Warning => ("warning", WARNING),
        };
        let message = match self.code {
            Some(code) => &format!("{} [{code}]", self.message),
            None => &self.message,
        };
        entry(f, self.location.as_deref(), label, style, message)?;
        for note in &self.notes {
            entry(f, note.location.as_ref(), "note", NOTE, &note.message)?;
        }
        self.help.iter().try_for_each(|help| entry(f, None, "help", HELP, help))
    }
}

impl Display for Location {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.file))?;
        if self.line > 0 { write!(f, ":{}:{}", self.line, self.column) } else { Ok(()) }
    }
}

fn entry(
    f: &mut Formatter<'_>,
    location: Option<&Location>,
    label: &str,
    style: Style,
    message: &str,
) -> fmt::Result {
    let (bold, style) = if f.alternate() { (BOLD, style) } else { (Style::new(), Style::new()) };
    if let Some(location) = location {
        write!(f, "{bold}{location}:{bold:#} ")?;
    }
    writeln!(f, "{style}{label}:{style:#} {}", printable(message))?;
    let Some(Location { excerpt, marked, .. }) = location.filter(|at| !at.excerpt.is_empty())
    else {
        return Ok(());
    };
    let shown = |range| printable(excerpt.get(range).unwrap_or(""));
    // Tabs are kept, so that the mark lines up however wide the terminal shows them.
    let indent: String =
        shown(0..marked.start).chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
    let underline = "~".repeat(shown(marked.clone()).chars().count().saturating_sub(1));
    writeln!(f, "  {}\n  {indent}{style}^{underline}{style:#}", printable(excerpt))
}

#[cfg(test)]
mod tests {
    use crate::{Diagnostic, Location, Source};

    #[test]
    fn the_fault_is_underlined() {
        let at = Source::new("k.s", "\ts_nap 1\n").locate(1..6);
        let text = Diagnostic::error("no such instruction").at(at).with_help("try `s_nop`");
        assert_eq!(
            text.to_string(),
            "k.s:1:2: error: no such instruction\n  \ts_nap 1\n  \t^~~~~\nhelp: try `s_nop`\n"
        );
    }

    #[test]
    fn escape_codes_do_not_reach_the_terminal() {
        let text = Diagnostic::warning("bad name \x1b[2J").at(Location::file("k\u{202e}.co"));
        assert_eq!(text.to_string(), "k\\u{202e}.co: warning: bad name \\u{1b}[2J\n");
    }
}
