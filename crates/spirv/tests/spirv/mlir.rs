//! Verdicts, places of errors and printed text, against the answers recorded from MLIR.

use gfxas_diag::{Diagnostic, Source};
use gfxas_spirv::{Options, format};

use crate::cases::{self, letter};

/// Parts of our messages for what MLIR accepts or places elsewhere; see docs/compatibility.md.
const DEPARTURES: &[&str] = &[];

fn agrees(ours: &Result<String, Diagnostic>, recorded: char) -> bool {
    let error = match ours {
        _ if recorded == '-' => return true,
        Ok(text) => return letter(Ok(text)) == recorded,
        Err(error) => error,
    };
    let place = error.location.as_ref().map(|at| format!("{}:{}", at.line, at.column));
    letter(Err(&place.unwrap())) == recorded
        || DEPARTURES.iter().any(|it| error.message.contains(it))
}

#[test]
fn every_input_gets_the_answer_that_mlir_gave() {
    let mut misses = String::new();
    for group in cases::groups() {
        let key = group.key() + " ";
        let answers =
            include_str!("cases/answers.txt").lines().find_map(|it| it.strip_prefix(&key));
        let answers =
            answers.unwrap_or_else(|| panic!("{key}is new: run `cargo xtask spirv record`"));
        assert_eq!(answers.len(), group.inputs.len());
        for (input, recorded) in group.inputs.iter().zip(answers.chars()) {
            let ours = format(&Source::new("in", input), &Options::default());
            if !agrees(&ours, recorded) {
                let verdict = if recorded.is_lowercase() { "accepts" } else { "refuses" };
                let ours = ours.unwrap_or_else(|error| error.to_string());
                misses +=
                    &format!("=== {}: MLIR {verdict}\n{input}--- we answer\n{ours}", group.name);
            }
        }
    }
    assert!(misses.is_empty(), "\n{misses}");
}

#[test]
fn every_operation_has_a_seed() {
    let seeds: String = cases::operations().map(|it| it.custom()).collect();
    let seeds = cases::modules().fold(seeds, |seeds, (_, text)| seeds + text);
    let rows = include_str!("../../tables/operations.txt").lines();
    let names = rows.filter_map(|row| row.trim().strip_prefix("ops ")).flat_map(|it| it.split(' '));
    let names: Vec<_> = names.filter(|name| !name.contains(['=', ':'])).collect();
    assert_eq!(names.len(), 306 - 4, "MLIR 22 has 306 operations, four of them for ARM's graphs");
    for name in names {
        let name = format!("spirv.{}", name.trim_end_matches('*'));
        assert!(seeds.split([' ', '"', '\n']).any(|word| word == name), "{name}");
    }
}
