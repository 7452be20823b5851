//! Records MLIR's answers to the inputs that the tests of `crates/spirv` generate.

#[path = "../../../crates/spirv/tests/spirv/cases/mod.rs"]
mod cases;

use std::fs;
use std::path::Path;

use super::{CRATE, Result, mlir_opt};

const HEADER: &str = "\
# What mlir-opt 22 answers to each group of inputs. Written by `cargo xtask spirv record`.
# A small letter is a digest of the printed text, a capital one of the error's place; - is a crash.
";

const SEPARATOR: &str = "// -----\n";

/// A crash costs the answers to all inputs of a run, so runs are short.
const INPUTS_IN_A_RUN: usize = 256;

/// Asks only about the groups that changed.
pub fn run() -> Result {
    let path = Path::new(CRATE).join("tests/spirv/cases/answers.txt");
    let (earlier, mut text) = (fs::read_to_string(&path)?, HEADER.to_owned());
    for group in cases::groups() {
        let key = group.key() + " ";
        let letters = match earlier.lines().find_map(|line| line.strip_prefix(&key)) {
            Some(known) => known.to_owned(),
            None => group.inputs.chunks(INPUTS_IN_A_RUN).map(answers).collect::<Result<_>>()?,
        };
        if !letters.starts_with(char::is_lowercase) {
            eprintln!("MLIR refuses the seed of {}:\n{}", group.name, group.inputs[0]);
        }
        text += &format!("{key}{letters}\n");
    }
    Ok(fs::write(path, text)?)
}

fn answers(inputs: &[String]) -> Result<String> {
    let flags = [
        "--no-implicit-module",
        "--split-input-file",
        "--mlir-disable-threading",
        "--disable-symbolication",
    ];
    let (printed, errors) = mlir_opt(&flags, &inputs.join(SEPARATOR))?;
    if errors.contains("Stack dump") {
        let (first, second) = inputs.split_at(inputs.len() / 2);
        return if first.is_empty() {
            Ok("-".into())
        } else {
            Ok(answers(first)? + &answers(second)?)
        };
    }
    let places: Vec<_> = errors.lines().filter_map(place_of_error).collect();
    let mut lines_before = 0;
    let answer = |(input, printed): (&String, &str)| {
        let lines = lines_before + 1..=lines_before + input.lines().count() + 1;
        let place = places.iter().find(|place| lines.contains(&place.0));
        let place = place.map(|(line, column)| format!("{}:{column}", line - lines_before));
        lines_before = *lines.end();
        let is_refused = printed.trim().is_empty();
        cases::letter(if is_refused { Err(place.as_deref().unwrap_or("")) } else { Ok(printed) })
    };
    Ok(inputs.iter().zip(printed.split(SEPARATOR)).map(answer).collect())
}

fn place_of_error(message: &str) -> Option<(usize, &str)> {
    let (place, column) = message.split_once(": error: ")?.0.rsplit_once(':')?;
    Some((place.rsplit_once(':')?.1.parse().ok()?, column))
}
