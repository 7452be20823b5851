//! The reader decides which lines are assembled: it follows included files, expands macros and
//! repetitions, and chooses the branches of conditions.

mod arguments;
mod block;
mod body;
mod conditions;
mod include;
mod input;
mod macros;
mod messages;
mod repeat;

pub use block::Block;
pub use conditions::DIRECTIVES as CONDITIONS;
pub use include::DIRECTIVES as INCLUDES;
pub use input::Text;
pub use macros::DIRECTIVES as MACROS;
pub use messages::DIRECTIVES as MESSAGES;

use crate::Loader;
use crate::cursor::Cursor;
use crate::error::Error;
use crate::scope::Scope;
use conditions::Conditions;
use include::Includes;
use input::Input;
use macros::Macros;

/// Directives that steer reading, by name.
pub type Directives =
    &'static [(&'static str, fn(&mut Reader, &mut Cursor) -> Result<(), Error>)];

/// What the reader owns.
#[derive(Default)]
pub struct State {
    pub input: Input,
    pub macros: Macros,
    pub conditions: Conditions,
    pub includes: Includes,
}

/// The reader, with all that it may use.
pub struct Reader<'a, 's> {
    input: &'a mut Input,
    macros: &'a mut Macros,
    conditions: &'a mut Conditions,
    includes: &'a mut Includes,
    loader: Loader<'a>,
    scope: Scope<'a, 's>,
}

impl<'a, 's> Reader<'a, 's> {
    #[inline]
    pub fn new(state: &'a mut State, loader: Loader<'a>, scope: Scope<'a, 's>) -> Self {
        let State { input, macros, conditions, includes } = state;
        Self { input, macros, conditions, includes, loader, scope }
    }
}
