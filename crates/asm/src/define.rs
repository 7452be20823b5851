//! Giving a symbol its place or value, and when that may be done again.

use std::ops::Range;

use gfxas_diag::Diagnostic;
use gfxas_isa::{Error, Value};

use crate::Dialect;
use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::origin::Site;
use crate::symbol::{Definition, Mutability, Symbol, SymbolId};

impl Assembler<'_, '_> {
    /// Makes a symbol a label of the current place.
    pub fn define_label(&mut self, id: SymbolId, at: Range<usize>) -> Result<(), Error> {
        self.define(id, Definition::Label(self.sections.position()), at)
    }

    /// Defines a symbol for good.
    pub fn define(&mut self, id: SymbolId, as_: Definition, at: Range<usize>) -> Result<(), Error> {
        let id = match (self.symbols[id].is_defined(), self.symbols[id].mutability) {
            (false, _) => id,
            (true, Mutability::Variable) if self.symbols[id].referenced => {
                self.symbols.supersede(id)
            }
            (true, Mutability::Variable) => id,
            (true, _) => return Err(self.redefinition(id, at)),
        };
        let site = self.site(at.start);
        let symbol = &mut self.symbols[id];
        (symbol.definition, symbol.mutability, symbol.site) = (as_, Mutability::Fixed, site);
        self.symbols.register(id);
        Ok(())
    }

    /// Reads the expression that ends a statement, and gives its value to `name`.
    pub fn assignment(
        &mut self,
        name: &str,
        at: Range<usize>,
        cursor: &mut Cursor,
        may_change: bool,
    ) -> Result<(), Error> {
        let value = self.expression(cursor)?;
        cursor.expect_end()?;
        if name == "." {
            return self.move_to(value, 0, cursor.whole());
        }
        let mut id = self.symbols.named(name);
        if self.symbols[id].is_defined() {
            id = self.prepare_to_reassign(id, may_change, at.clone())?;
        }
        let mutability = if may_change { Mutability::Variable } else { Mutability::Fixed };
        self.symbols[id].mutability = mutability;
        self.symbols.register(id);
        let definition = match value {
            Value::Known(constant) => {
                self.symbols[id].site = Site { call: None, ..self.passing_site(at.start) };
                Definition::Constant(constant)
            }
            Value::Deferred(expression) => {
                self.symbols[id].site = self.site(at.start);
                self.register_symbols_in(expression);
                Definition::Expression(expression)
            }
        };
        self.symbols.redefine_in_place(id, definition);
        Ok(())
    }

    /// The symbol that takes a new value under a defined one's name.
    fn prepare_to_reassign(
        &mut self,
        id: SymbolId,
        may_change: bool,
        at: Range<usize>,
    ) -> Result<SymbolId, Error> {
        let is_older = self.options.dialect < Dialect::Llvm22;
        let symbol = &self.symbols[id];
        let allowed = match symbol.mutability {
            Mutability::Fixed => false,
            Mutability::Variable => may_change,
            Mutability::FromOptions => may_change && is_older,
        };
        if !allowed {
            return Err(self.redefinition(id, at));
        }
        if is_older {
            return Ok(id);
        }
        let id = if symbol.referenced { self.symbols.supersede(id) } else { id };
        self.symbols[id].order = 0;
        Ok(id)
    }

    #[cold]
    fn redefinition(&self, id: SymbolId, at: Range<usize>) -> Error {
        let Symbol { name, site, mutability, .. } = &self.symbols[id];
        if *mutability == Mutability::FromOptions {
            return Error::new(at, format!("`{name}` is already defined on the command line"))
                .with_help("guard this line with `.ifndef`, or use `--dialect llvm19`");
        }
        if site.line == 0 {
            return Error::new(at, format!("`{name}` is built in, and cannot be defined again"));
        }
        Error::new(at, format!("`{name}` is already defined"))
            .with_help(format!("the first definition is at {}", self.origins.locate(*site)))
    }

    pub fn report_missing_numbered_labels(&mut self) {
        for (number, id) in self.symbols.missing_numbered() {
            let error = Diagnostic::error(format!("no label `{number}:` follows this line"));
            self.report_at(self.symbols[id].site, error);
        }
    }
}
