//! An import's text, printed a function at a time so that only one function is in memory at once.

use super::{Aliased, Aliases, Names, Output, Printer, into_text};
use crate::Options;
use crate::error::{OffsetError, Result};
use crate::ir::{Ir, OpId};

#[derive(Default)]
pub struct Pieces {
    functions: Output,
    /// Where each function's text starts.
    starts: Vec<usize>,
    names: Names,
}

impl Pieces {
    /// Prints the module's next function that has a body. The caller then marks it as verified.
    pub fn add_function(
        &mut self,
        ir: &Ir,
        function: OpId,
        aliases: &Aliases,
        options: &Options,
    ) -> Result {
        self.names.assign(ir, function, options.generic);
        self.starts.push(self.functions.bytes.len());
        let (out, import) = (std::mem::take(&mut self.functions), Some(aliases));
        let mut printer =
            Printer { out, import, indent: 1, ..Printer::new(ir, &self.names, options) };
        printer.operation(function);
        self.functions = printer.finish(ir[function].at)?;
        Ok(())
    }

    /// Prints the aliases and the module, with the functions in their places.
    pub fn finish(
        mut self,
        ir: &Ir,
        module: OpId,
        aliases: &Aliases,
        options: &Options,
    ) -> Result<String> {
        self.names.assign_globals(ir, module);
        let mut printer =
            Printer { import: Some(aliases), ..Printer::new(ir, &self.names, options) };
        for (place, what) in aliases.order.iter().enumerate() {
            printer.defined_aliases = place;
            printer.pieces(&[&aliases.names[what].1, " = "]);
            match *what {
                Aliased::Type(ty) => printer.spell_type(ty),
                Aliased::Constant(value) => printer.spell_attribute(value),
            }
            printer.put("\n");
        }
        printer.defined_aliases = usize::MAX;
        printer.operation(module);
        printer.put("\n");
        let Output { bytes: mut frame, holes, .. } = printer.finish(0)?;

        // From the end, each function moves up to make room for what stands before it.
        let mut text = self.functions.bytes;
        let mut end = text.len();
        if end + frame.len() > options.max_output {
            return Err(OffsetError::too_large(0, options.max_output));
        }
        text.resize(end + frame.len(), 0);
        for (&hole, &start) in holes.iter().zip(&self.starts).rev() {
            text[end + hole..end + frame.len()].copy_from_slice(&frame[hole..]);
            text.copy_within(start..end, start + hole);
            frame.truncate(hole);
            end = start;
        }
        text[..frame.len()].copy_from_slice(&frame);
        Ok(into_text(text))
    }
}
