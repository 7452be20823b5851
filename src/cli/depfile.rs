//! Dependency files in make's syntax, which ninja reads too.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::files;
use super::report::Outcome;

/// A file that was written, and what it was made from.
pub struct Rule {
    pub output: PathBuf,
    pub inputs: Vec<PathBuf>,
    pub included: Vec<PathBuf>,
}

pub fn write(path: &Path, rules: &[Rule]) -> Outcome {
    let mut text = Vec::new();
    for Rule { output, inputs, included } in rules {
        escape(output, &mut text);
        text.push(b':');
        let mut seen = HashSet::new();
        let all = inputs.iter().filter(|path| !files::is_standard_stream(path)).chain(included);
        for input in all.filter(|&input| seen.insert(input)) {
            text.push(b' ');
            escape(input, &mut text);
        }
        text.push(b'\n');
    }
    // With an empty rule, make goes on when an included file is no longer there.
    for included in rules.iter().flat_map(|rule| &rule.included).collect::<BTreeSet<_>>() {
        escape(included, &mut text);
        text.extend(b":\n");
    }
    files::write(path, &text)
}

fn escape(path: &Path, text: &mut Vec<u8>) {
    for &byte in path.as_os_str().as_encoded_bytes() {
        match byte {
            b' ' | b'#' | b':' => text.push(b'\\'),
            b'$' => text.push(b'$'),
            _ => {}
        }
        text.push(byte);
    }
}
