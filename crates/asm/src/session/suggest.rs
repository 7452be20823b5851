//! "Did you mean" for names. Each suggestion scans all names, so suggestions stop after about a
//! million comparisons.

use std::cell::Cell;

/// The names that one source's messages may read, in all.
const MOST_READ: usize = 1 << 20;
/// What a search through an instruction set counts for.
const MNEMONICS: usize = 5000;

/// How many names have been read for messages.
#[derive(Default)]
pub struct Searches(Cell<usize>);

impl Searches {
    pub fn allow(&self, names: usize) -> bool {
        self.0.replace(self.0.get().saturating_add(names)) < MOST_READ
    }

    pub fn allow_mnemonics(&self) -> bool {
        self.allow(MNEMONICS)
    }

    /// Advice for a word that is none of `names`.
    pub fn suggest<'a>(&self, word: &str, names: impl Iterator<Item = &'a str>) -> Option<String> {
        let near = gfxas_diag::nearest(word, names.take_while(|_| self.allow(1)))?;
        Some(format!("did you mean `{near}`?"))
    }
}
