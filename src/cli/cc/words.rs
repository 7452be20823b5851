//! The words of a command line, and the ways in which clang joins a value to its flag.

use std::ffi::OsString;
use std::path::PathBuf;

use gfxas::Diagnostic;

use crate::cli::report::{Failure, Outcome, usage};

/// The words that are still to be read.
pub struct Words(pub std::vec::IntoIter<OsString>);

/// A word that is not the value of a flag.
pub enum Word {
    Input(PathBuf),
    Flag(String),
}

impl Words {
    /// The next input or flag. An empty word is passed over, as in clang; TensileLite sends one.
    pub fn next_word(&mut self) -> Outcome<Option<Word>> {
        let Some(word) = self.0.find(|word| !word.is_empty()) else { return Ok(None) };
        let is_flag = word != "-" && word.as_encoded_bytes().starts_with(b"-");
        Ok(Some(if is_flag { Word::Flag(text(word)?) } else { Word::Input(word.into()) }))
    }

    /// The value of `flag`, if `word` is that: joined to it, after `=`, or in the next word.
    pub fn path(&mut self, word: &str, flag: &str) -> Outcome<Option<OsString>> {
        let is_short = flag.len() == 2;
        match word.strip_prefix(flag) {
            Some("") => {
                self.0.next().map(Some).ok_or_else(|| usage(format!("`{flag}` needs a value")))
            }
            Some(joined) if is_short => Ok(Some(joined.into())),
            rest => Ok(rest.and_then(|rest| rest.strip_prefix('=')).map(OsString::from)),
        }
    }

    pub fn value(&mut self, word: &str, flag: &str) -> Outcome<Option<String>> {
        self.path(word, flag)?.map(text).transpose()
    }
}

/// The error for a flag that gfxas lacks. `whose` is empty, or a tool's name and a space.
pub fn unsupported(word: &str, whose: &str) -> Failure {
    let error = Diagnostic::error(format!("the {whose}flag `{word}` is not supported"));
    Failure::Usage(error.with_help("`gfxas cc --help` lists the flags"))
}

fn text(word: OsString) -> Outcome<String> {
    word.into_string().map_err(|word| {
        usage(format!("`{}` is not UTF-8; give a path as a word of its own", word.display()))
    })
}
