//! The words of a command line, and the ways in which clang joins a value to its flag.

use std::ffi::OsString;

use crate::cli::report::{Outcome, usage};

/// The words that are still to be read.
pub struct Words(pub std::vec::IntoIter<OsString>);

impl Words {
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

pub fn text(word: OsString) -> Outcome<String> {
    word.into_string().map_err(|word| {
        usage(format!("`{}` is not UTF-8; give a path as a word of its own", word.display()))
    })
}
