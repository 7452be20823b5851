//! The operations of a module, and going on at the next one after an error.

use super::Parser;
use crate::error::{OffsetError, Result};
use crate::ir::{Attr, BlockId, Draft};
use crate::tables::{name, op};

const FUNCTIONS: [&str; 2] = ["spirv.func", "func.func"];
const MODULES: [&str; 3] = ["spirv.module", "builtin.module", "module"];

impl Parser<'_> {
    /// One operation directly in a module or the file.
    pub(super) fn module_item(&mut self, block: BlockId) -> Result {
        let (start, is_in_spirv_module) = (self.position, self.is_in_spirv_module);
        let open_regions = self.scopes.depth();
        let Err(error) = self.operation(block) else { return Ok(()) };

        let stop = self.position;
        self.scopes.unwind(open_regions, start as u32);
        self.open_structs.clear();
        (self.position, self.is_in_spirv_module) = (start, is_in_spirv_module);
        if std::mem::take(&mut self.met_foreign) {
            return self.foreign_operation(block);
        }
        self.errors.record(Err(error))?;
        self.skip_unparsed(block, stop)
    }

    /// Passes over an operation that could not be read beyond `stop`. A placeholder keeps its
    /// symbol, so that the uses of that symbol are not errors too.
    fn skip_unparsed(&mut self, block: BlockId, stop: usize) -> Result {
        let (at, is_module) = (self.at(), MODULES.contains(&self.operation_name()));
        let (mut draft, mut depth) = (Draft::default(), 0usize);
        loop {
            let is_past = self.position > at as usize && self.position >= stop;
            // A function ends the one before it even if that lacks a brace.
            let is_next = depth == 0 && self.starts_operation()
                || !is_module && FUNCTIONS.contains(&self.operation_name());
            match self.peek() {
                _ if is_past && is_next => break,
                _ if self.position == self.text.len() && depth == 0 => break,
                b'}' if depth == 0 && is_past => break,
                // The braces no longer tell what belongs where, so more errors would only mislead.
                b'}' if depth == 0 => return Err(OffsetError::reported()),
                _ if self.position == self.text.len() => return Err(OffsetError::reported()),
                b'{' => depth += 1,
                b'}' => depth -= 1,
                _ => {}
            }
            let names_it = self.peek() == b'@' || self.is_next("sym_name");
            if names_it && draft.attributes.is_empty() && depth <= 1 {
                draft.attributes.extend(self.peek_symbol().map(|symbol| {
                    (name::SYM_NAME, self.ir.attr(Attr::String(symbol.into_bytes().into())))
                }));
            }
            self.skip_token();
        }
        self.ir.append(block, op::SPVX_UNPARSED, at, &mut draft);
        Ok(())
    }
}
