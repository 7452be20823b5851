//! Response files: `@FILE` on a command line stands for the words in that file.

use std::ffi::OsString;
use std::path::Path;

use gfxas::{Diagnostic, Source};

use crate::cli::files;
use crate::cli::report::{Failure, Outcome};

/// The most response files that one command line reads. This also ends a file that names itself.
const MOST_FILES: usize = 1000;

/// The words of a command line, with response files read.
pub fn expand(arguments: Vec<OsString>) -> Outcome<Vec<OsString>> {
    let mut waiting: Vec<_> = arguments.into_iter().rev().collect();
    let (mut expanded, mut files_read) = (Vec::new(), 0);
    while let Some(word) = waiting.pop() {
        let Some(name) = word.to_str().and_then(|word| word.strip_prefix('@')) else {
            expanded.push(word);
            continue;
        };
        files_read += 1;
        if files_read > MOST_FILES {
            let message = format!(
                "`@{name}` passes the limit of {MOST_FILES} response files; does one name itself?"
            );
            return Err(Failure::Usage(Diagnostic::error(message)));
        }
        let bytes = files::read(Path::new(name))?;
        waiting.extend(
            words(Source::decode(name, &bytes).text()).into_iter().rev().map(OsString::from),
        );
    }
    Ok(expanded)
}

/// Splits at white space, as GCC and clang do: quotes group, and a backslash escapes anywhere.
fn words(text: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), String::new(), None);
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match (character, quote) {
            ('\\', _) => word.extend(characters.next()),
            ('"' | '\'', None) => quote = Some(character),
            (_, Some(open)) if open == character => quote = None,
            (_, None) if character.is_ascii_whitespace() => words.push(std::mem::take(&mut word)),
            _ => word.push(character),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}

#[cfg(test)]
mod tests {
    #[test]
    fn quotes_and_backslashes_keep_spaces() {
        assert_eq!(
            super::words("a.o\r\n\"b c.o\" d\\ e.o 'f\"'"),
            ["a.o", "b c.o", "d e.o", "f\""]
        );
    }
}
