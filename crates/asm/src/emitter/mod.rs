//! The emitter turns statements into sections: bytes, fixups, padding and debug information. After
//! the last line it lays them out and builds the object.

mod data;
mod definitions;
mod dwarf;
mod fixup;
mod layout;
mod marks;
mod object;
mod padding;
mod section;
mod section_directives;
mod symbol_table;

pub use data::DIRECTIVES as DATA;
pub use definitions::DIRECTIVES as DEFINITIONS;
pub use dwarf::{FILE_DIRECTIVES as FILES, FRAME_DIRECTIVES as FRAMES};
pub use fixup::Field;
pub use layout::Filler;
pub use marks::{Marked, Marks};
pub use padding::DIRECTIVES as PADDING;
pub use section::{Attributes, Position, Sections};
pub use section_directives::DIRECTIVES as SECTIONS;

use crate::cursor::Cursor;
use crate::error::Error;
use crate::machine::Platform;
use crate::scope::{self, Expressions, Scope, Symbols};
use crate::session::Session;

/// Directives that add to the output, by name.
pub type Directives =
    &'static [(&'static str, fn(&mut Emitter, &mut Cursor) -> Result<(), Error>)];

/// What the emitter owns.
#[derive(Default)]
pub struct State {
    pub sections: Sections,
    pub dwarf: dwarf::State,
    pub marks: Marks,
}

/// The emitter, with all that it may use.
pub struct Emitter<'a, 's> {
    pub sections: &'a mut Sections,
    pub dwarf: &'a mut dwarf::State,
    pub marks: &'a mut Marks,
    pub symbols: &'a mut Symbols,
    pub expressions: &'a mut Expressions,
    pub platform: &'a Platform,
    pub session: &'a mut Session<'s>,
}

impl<'a, 's> Emitter<'a, 's> {
    #[inline]
    pub fn new(
        State { sections, dwarf, marks }: &'a mut State,
        scope::State { symbols, expressions }: &'a mut scope::State,
        platform: &'a Platform,
        session: &'a mut Session<'s>,
    ) -> Self {
        Self { sections, dwarf, marks, symbols, expressions, platform, session }
    }

    #[inline]
    pub fn scope(&mut self) -> Scope<'_, 's> {
        let Self { symbols, expressions, sections, platform, session, .. } = self;
        Scope { symbols, expressions, sections, platform, session }
    }
}
