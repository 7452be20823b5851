//! The scope holds symbols and expressions. It may look at the layout and the target, and changes
//! neither.

mod define;
mod directives;
mod evaluate;
mod expression;
mod formulas;
mod function;
mod name_index;
mod operator;
mod parse;
mod print;
mod quick;
mod record;
mod symbol;

pub use directives::DIRECTIVES;
pub use evaluate::{Labels, Linear};
pub use expression::{Expressions, Node};
pub use operator::Binary;
pub use symbol::{Definition, Mutability, SymbolId, Symbols};

use crate::cursor::Cursor;
use crate::emitter::Sections;
use crate::error::Error;
use crate::machine::Platform;
use crate::session::Session;

/// Directives that concern symbols alone, by name.
pub type Directives = &'static [(&'static str, fn(&mut Scope, &mut Cursor) -> Result<(), Error>)];

/// What the scope owns.
#[derive(Default)]
pub struct State {
    pub symbols: Symbols,
    pub expressions: Expressions,
}

/// The scope, with all that it may use.
pub struct Scope<'a, 's> {
    pub symbols: &'a mut Symbols,
    pub expressions: &'a mut Expressions,
    pub sections: &'a Sections,
    pub platform: &'a Platform,
    pub session: &'a mut Session<'s>,
}

impl<'a, 's> Scope<'a, 's> {
    #[inline]
    pub fn new(
        State { symbols, expressions }: &'a mut State,
        sections: &'a Sections,
        platform: &'a Platform,
        session: &'a mut Session<'s>,
    ) -> Self {
        Self { symbols, expressions, sections, platform, session }
    }

    /// How many symbols, parts of expressions and sections are kept.
    #[inline]
    pub fn len(&self) -> usize {
        self.symbols.len() + self.expressions.len() + self.sections.len()
    }
}
