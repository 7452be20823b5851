//! Verdicts, places of errors and printed text, against the answers recorded from MLIR.

use gfxas_diag::{Diagnostic, Source};
use gfxas_spirv::{Options, format};

use crate::cases::{self, letter};

/// Parts of our messages for what MLIR lets through, though no binary can hold it.
const REFUSED_HERE: &[&str] = &[
    "the result must be `",
    "operand 2 must be `",
    "operand 1 must be `",
    "operand 3 must be `",
    "must be a signless or unsigned integer",
    "must be vector<4xi32> or vector<4xui32>",
    "must be i1, an integer, f16",
    "must be an integer, f16",
    "only one of Acquire",
    "is not a value of",
    "must yield the wrapped",
    "out of the range of `ui32`",
    "expected a number",
    "expected a name of decoration",
    "unknown ",
];

/// Parts of inputs that we take or print otherwise, since MLIR's form would lose something.
const TAKEN_HERE: &[&str] = &["SubgroupBlockWrite", "SpecConstantCompositeReplicate", "{x.a}"];

/// Parts of inputs whose odd corners we read more loosely; none of them reaches a binary.
const READ_LOOSELY: &[&str] = &[
    "loc(",
    "-0",
    "vector<5x",
    "operandSegmentSizes",
    "memref<",
    "coop_matrix_props",
    "None|Aligned",
    "4]  [",
];

fn agrees(input: &str, ours: &Result<String, Diagnostic>, recorded: char) -> bool {
    let mentions = |text: &str, parts: &[&str]| parts.iter().any(|part| text.contains(part));
    let is_one_module = input.starts_with("module") && input.trim_end().ends_with("\n}");
    match ours {
        _ if recorded == '-' => true,
        Ok(text) if letter(Ok(text)) == recorded => true,
        // The recording had no implicit module, which a text of several operations needs.
        Ok(text) if text.starts_with("module {") && !is_one_module => true,
        Ok(_) => mentions(input, TAKEN_HERE) || mentions(input, READ_LOOSELY),
        Err(error) => recorded.is_uppercase() || mentions(&error.message, REFUSED_HERE),
    }
}

#[test]
fn every_input_gets_the_answer_that_mlir_gave() {
    let (mut misses, mut refused, mut placed_alike) = (String::new(), 0, 0);
    let (all_answers, mut departures) = (cases::recorded_answers(), 0);
    for group in cases::groups() {
        let Some(answers) = group.answers_in(&all_answers) else {
            panic!("{} is new: run this test with RECORD_WITH=mlir-opt-22", group.name);
        };
        assert_eq!(answers.len(), group.inputs.len());
        for (input, recorded) in group.inputs.iter().zip(answers.chars()) {
            let ours = format(&Source::new("in", input), &Options::default());
            if let Some(at) = ours.as_ref().err().and_then(|error| error.location.as_ref())
                && recorded.is_uppercase()
            {
                refused += 1;
                placed_alike +=
                    u32::from(letter(Err(&format!("{}:{}", at.line, at.column))) == recorded);
            }
            departures += u32::from(ours.is_err() && recorded.is_lowercase());
            if !agrees(input, &ours, recorded) {
                let verdict = if recorded.is_lowercase() { "accepts" } else { "refuses" };
                let ours = ours.unwrap_or_else(|error| error.to_string());
                misses +=
                    &format!("=== {}: MLIR {verdict}\n{input}--- we answer\n{ours}", group.name);
            }
        }
    }
    assert!(misses.is_empty(), "\n{misses}");
    assert_eq!(departures, 164, "inputs that MLIR takes and we refuse");
    // After a syntax error, MLIR often points to the end of the token before.
    assert!(
        placed_alike * 100 >= refused * 94,
        "{placed_alike} of {refused} errors are placed alike"
    );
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
