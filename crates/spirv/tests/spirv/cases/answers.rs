//! MLIR's answers to the inputs, which `answers.txt` keeps.

use std::io::Write as _;
use std::process::{Command, Stdio};
use std::{env, fs};

use super::{groups, letter};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/spirv/cases/answers.txt");

const HEADER: &str = "\
# What mlir-opt 22 answers to each group of inputs. Written by `answers.rs`.
# A small letter is a digest of the printed text, a capital one of the error's place; - is a crash.
";

const SEPARATOR: &str = "// -----\n";

/// A crash costs the answers to all inputs of a run, so runs are short.
const INPUTS_IN_A_RUN: usize = 256;

/// The file's text. If `RECORD_WITH` names mlir-opt, that is first asked about the changed groups.
pub fn recorded_answers() -> String {
    let earlier = fs::read_to_string(FILE).unwrap();
    let Ok(tool) = env::var("RECORD_WITH") else { return earlier };
    let mut text = HEADER.to_owned();
    for group in groups() {
        let letters = match group.answers_in(&earlier) {
            Some(known) => known.to_owned(),
            None => group.inputs.chunks(INPUTS_IN_A_RUN).map(|run| answers(&tool, run)).collect(),
        };
        if !letters.starts_with(char::is_lowercase) {
            eprintln!("MLIR refuses the seed of {}:\n{}", group.name, group.inputs[0]);
        }
        text += &format!("{} {letters}\n", group.key());
    }
    fs::write(FILE, &text).unwrap();
    text
}

fn answers(tool: &str, inputs: &[String]) -> String {
    let (printed, errors) = run(tool, &inputs.join(SEPARATOR));
    if errors.contains("Stack dump") {
        let (first, second) = inputs.split_at(inputs.len() / 2);
        return if first.is_empty() {
            "-".into()
        } else {
            answers(tool, first) + &answers(tool, second)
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
        letter(if is_refused { Err(place.as_deref().unwrap_or("")) } else { Ok(printed) })
    };
    inputs.iter().zip(printed.split(SEPARATOR)).map(answer).collect()
}

/// What the tool writes to standard output and error.
fn run(tool: &str, input: &str) -> (String, String) {
    let mut command = Command::new(tool);
    command.args(["--no-implicit-module", "--split-input-file"]);
    command.args(["--mlir-disable-threading", "--disable-symbolication"]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("cannot run {tool}: {error}"));
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    (String::from_utf8(output.stdout).unwrap(), String::from_utf8_lossy(&output.stderr).into())
}

fn place_of_error(message: &str) -> Option<(usize, &str)> {
    let (place, column) = message.split_once(": error: ")?.0.rsplit_once(':')?;
    Some((place.rsplit_once(':')?.1.parse().ok()?, column))
}
