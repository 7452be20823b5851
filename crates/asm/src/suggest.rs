//! "Did you mean" for names. Each answer reads every name, so a flood of errors goes without.

use std::cell::Cell;

use crate::assembler::Assembler;

/// The names that one source's messages may read, in all.
const MOST_READ: usize = 1 << 20;
/// What a search through an instruction set counts for.
const MNEMONICS: usize = 5000;

/// How many names have been read for messages.
#[derive(Default)]
pub struct Searches(Cell<usize>);

impl Searches {
    fn allow(&self, names: usize) -> bool {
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

impl Assembler<'_, '_> {
    /// Advice for a name that is not defined.
    pub fn suggest_symbol(&self, name: &str) -> Option<String> {
        let symbols = self.symbols.ids().map(|id| &self.symbols[id]);
        let defined = symbols.take_while(|_| self.searches.allow(1)).filter(|it| it.is_defined());
        self.searches.suggest(name, defined.map(|symbol| &*symbol.name))
    }
}
