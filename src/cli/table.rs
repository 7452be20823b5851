//! Tables and JSON on standard output, for listings too long to hold in memory.

use std::io::{self, Write};

use anstyle::Style;
use gfxas::{Diagnostic, printable};
use serde::Serialize;

use super::report::Outcome;

const HEADING: Style = Style::new().bold();

/// A column's title, and whether it holds numbers.
pub type Column = (&'static str, Align);

#[derive(Clone, Copy)]
pub enum Align {
    Left,
    Right,
}

/// Prints text, with its colours on a terminal only. A closed pipe is no error, so the command
/// goes on to its own exit status.
pub fn print(text: &str) -> Outcome {
    match anstream::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Diagnostic::error(format!("cannot write to standard output: {error}")).into())
        }
        _ => Ok(()),
    }
}

/// Prints rows under their titles. Cells may come from a file, so control characters are escaped.
pub fn print_table<const N: usize>(columns: [Column; N], rows: &[[String; N]]) -> Outcome {
    let widest =
        |at: usize| rows.iter().map(|row| row[at].len()).fold(columns[at].0.len(), usize::max);
    // The last column is not padded: its names can be very long.
    let widths: [usize; N] =
        std::array::from_fn(|at| if at + 1 < N { widest(at).min(80) } else { 0 });
    let line = |cells: [&str; N]| {
        let padded = |at: usize| match (columns[at].1, printable(cells[at]), widths[at]) {
            (Align::Left, cell, width) => format!("{cell:<width$}"),
            (Align::Right, cell, width) => format!("{cell:>width$}"),
        };
        std::array::from_fn::<_, N, _>(padded).join("  ")
    };
    let mut text = format!("{HEADING}{}{HEADING:#}\n", line(columns.map(|column| column.0)));
    text.extend(rows.iter().map(|row| line(row.each_ref().map(String::as_str)) + "\n"));
    print(&text)
}

/// A JSON array that is printed as it grows, one item a line.
#[derive(Default)]
pub struct JsonArray {
    started: bool,
}

impl JsonArray {
    pub fn extend(&mut self, items: impl IntoIterator<Item = impl Serialize>) -> Outcome {
        let mut text = String::new();
        for item in items {
            text += if std::mem::replace(&mut self.started, true) { ",\n" } else { "[\n" };
            push_json(&mut text, &item)?;
        }
        print(&text)
    }

    pub fn finish(self) -> Outcome {
        print(if self.started { "\n]\n" } else { "[]\n" })
    }
}

/// Appends a value as JSON on one line.
pub fn push_json(text: &mut String, value: &impl Serialize) -> Outcome {
    let json = serde_json::to_string(value)
        .map_err(|error| Diagnostic::error(format!("cannot write JSON: {error}")))?;
    push_printable_json(text, &json);
    Ok(())
}

/// JSON lets through characters that a terminal would obey, so those are escaped too.
fn push_printable_json(text: &mut String, json: &str) {
    if printable(json) == json {
        return text.push_str(json);
    }
    for character in json.split_inclusive(|_| true) {
        if printable(character) == character {
            text.push_str(character);
        } else {
            text.extend(character.encode_utf16().map(|unit| format!("\\u{unit:04x}")));
        }
    }
}
