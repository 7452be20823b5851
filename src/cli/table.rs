//! Tables and JSON on standard output, for listings too long to hold in memory.

use std::io::{self, Write};

use anstyle::Style;
use gfxas::{Diagnostic, printable};

use super::report::{Failure, Outcome};

const HEADING: Style = Style::new().bold();

/// A column's title, and whether it holds numbers.
pub type Column = (&'static str, Align);

#[derive(Clone, Copy)]
pub enum Align {
    Left,
    Right,
}

/// Prints text, with its colours on a terminal only. A closed pipe ends the command quietly.
pub fn print(text: &str) -> Outcome {
    anstream::stdout().write_all(text.as_bytes()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ => Diagnostic::error(format!("cannot write to standard output: {error}")).into(),
    })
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
    pub fn extend(&mut self, items: impl IntoIterator<Item = serde_json::Value>) -> Outcome {
        let mut text = String::new();
        for item in items {
            text += if std::mem::replace(&mut self.started, true) { ",\n" } else { "[\n" };
            // JSON lets the upper control characters through, and a terminal would obey them.
            for c in item.to_string().chars() {
                if c.is_control() {
                    text += &format!("\\u{:04x}", u32::from(c))
                } else {
                    text.push(c)
                }
            }
        }
        print(&text)
    }

    pub fn finish(self) -> Outcome {
        print(if self.started { "\n]\n" } else { "[]\n" })
    }
}
