//! Vector instructions.

use crate::Result;
use crate::expand::{Form, Scope};

pub fn forms(_words: &[&str], _scope: &Scope) -> Result<Option<Vec<Form>>> {
    Ok(None)
}
