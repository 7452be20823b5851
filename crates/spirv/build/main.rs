//! Compiles `tables/` to static data: arrays of integers and one string, so that nothing is built
//! or relocated when the program starts. A fault in a table stops the build.

mod grammar;
mod operations;
mod output;
mod template;

use std::path::Path;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=tables");
    let read = |name| fs::read_to_string(Path::new("tables").join(name)).expect("a table");
    let tables = read("grammar.txt") + &read("enums.txt");
    let grammar = grammar::Grammar::parse(&tables);

    let mut out = output::Output::default();
    grammar.write(&mut out);
    operations::write(&read("classes.txt"), &read("operations.txt"), &grammar, &mut out);
    write_by_instruction("SIGNATURES", &read("signatures.txt"), " : ", &grammar, &mut out);
    write_by_instruction("FORMULAS", &read("formulas.txt"), " = ", &grammar, &mut out);
    let path = Path::new(&env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR")).join("tables.rs");
    fs::write(path, out.finish()).expect("OUT_DIR can be written");
}

/// A table whose rows give some instructions one text.
fn write_by_instruction(
    array: &'static str,
    table: &str,
    separator: &str,
    grammar: &grammar::Grammar,
    out: &mut output::Output,
) {
    for (names, text) in rows(table).map(|row| row.split_once(separator).expect(row)) {
        for name in names.split(' ') {
            let (set, name) = name.split_once('.').unwrap_or(("Core", name));
            let (entry, text) = (grammar.entry_index(set, name).expect(name), out.text(text));
            out.run(array, "(Entry, Text)", [format!("(Entry({entry}), {text})")]);
        }
    }
}

/// The lines of a table that are not blank or comments.
fn rows(table: &str) -> impl Iterator<Item = &str> {
    table.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// Splits off a last `?` or `*`, as a variant of `Count`.
fn split_count(field: &str) -> (&str, &str) {
    let optional = field.strip_suffix('?').map(|rest| (rest, "Optional"));
    optional.or(field.strip_suffix('*').map(|rest| (rest, "Many"))).unwrap_or((field, "One"))
}
