//! Dependency files in make's syntax, which ninja reads too.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use gfxas::Diagnostic;

use super::files;
use super::report::{Outcome, usage};

/// A file that was written, and what it was made from.
pub struct Rule {
    pub output: PathBuf,
    pub inputs: Vec<PathBuf>,
    pub included: Vec<PathBuf>,
}

/// The side of the colon that a name stands on. Each has a special character of its own.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Target,
    Prerequisite,
}

/// Writes the rules to `path`. `target`, in make's syntax, stands in place of each output.
pub fn write(path: &Path, rules: &[Rule], target: Option<&[u8]>) -> Outcome {
    if rules.iter().any(|rule| rule.output == path && !files::is_standard_stream(path)) {
        return Err(usage(format!("the dependency file `{}` is also an output", path.display())));
    }
    let mut text = Vec::new();
    for Rule { output, inputs, included } in rules {
        match target {
            Some(target) => text.extend(target),
            None => text.extend(escaped(output, Side::Target)?),
        }
        text.push(b':');
        let mut seen = HashSet::new();
        let all = inputs.iter().filter(|path| !files::is_standard_stream(path)).chain(included);
        for input in all.filter(|&input| seen.insert(input)) {
            text.push(b' ');
            text.extend(escaped(input, Side::Prerequisite)?);
        }
        text.push(b'\n');
    }
    // With an empty rule, make goes on when an included file is no longer there.
    for included in rules.iter().flat_map(|rule| &rule.included).collect::<BTreeSet<_>>() {
        text.extend(escaped(included, Side::Target)?);
        text.extend(b":\n");
    }
    files::write(path, &text)
}

/// A name as make reads it back.
pub fn escaped(path: &Path, side: Side) -> Outcome<Vec<u8>> {
    let name = path.as_os_str().as_encoded_bytes();
    if name.ends_with(b"\\") || name.iter().any(|byte| b"\t\n\r".contains(byte)) {
        let message = format!("make has no way to write the name `{}`", path.display());
        return Err(Diagnostic::error(message).into());
    }
    let mut text = Vec::new();
    for &byte in name {
        match (byte, side) {
            (b' ' | b'#' | b':', _) | (b'%', Side::Target) | (b'|', Side::Prerequisite) => {
                quote_next(&mut text)
            }
            // make looks for a semicolon twice, and removes one level of quoting each time.
            (b';', _) => (0..2).for_each(|_| quote_next(&mut text)),
            (b'$', _) => text.push(b'$'),
            // No backslash keeps this from making the line an assignment.
            (b'=', _) => {
                text.extend(b"$(strip =)");
                continue;
            }
            _ => {}
        }
        text.push(byte);
    }
    Ok(text)
}

/// Adds a backslash, and doubles those that come directly before it.
fn quote_next(text: &mut Vec<u8>) {
    let backslashes = text.iter().rev().take_while(|&&byte| byte == b'\\').count();
    text.extend(std::iter::repeat_n(b'\\', backslashes + 1));
}

#[cfg(test)]
mod tests {
    use super::{Side, escaped};

    #[test]
    fn names_are_written_as_make_reads_them() {
        let written = |name: &str, side| escaped(name.as_ref(), side).ok();
        for (name, side, text) in [
            (r"a\ b\c#$", Side::Target, r"a\\\ b\c\#$$"),
            ("a;b=c", Side::Target, r"a\\\;b$(strip =)c"),
            ("a%b|c", Side::Target, r"a\%b|c"),
            ("a%b|c", Side::Prerequisite, r"a%b\|c"),
        ] {
            assert_eq!(written(name, side), Some(text.into()), "{name}");
        }
        assert_eq!(written("a\nb", Side::Target), None);
    }
}
