//! Giving a symbol its place or value, and when that may be done again.

use std::ops::Range;

use gfxas_diag::Diagnostic;
use gfxas_isa::Value;

use crate::Dialect;
use crate::cursor::Cursor;
use crate::error::Error;
use crate::scope::Scope;
use crate::scope::{Definition, Labels, Mutability, SymbolId};
use crate::session::Site;

impl Scope<'_, '_> {
    /// Makes a symbol a label of the current place.
    #[inline]
    pub fn define_label(&mut self, id: SymbolId, at: Range<usize>) -> Result<(), Error> {
        self.define(id, Definition::Label(self.sections.position()), at)
    }

    /// Reads and defines a label such as `1:`.
    pub fn numbered_label(&mut self, cursor: &mut Cursor) -> Result<(), Error> {
        let before = *cursor;
        let Some(number) = cursor.integer().ok().filter(|_| cursor.eat(b':')) else {
            return Err(before.expected("an instruction or directive"));
        };
        let symbol = self.symbols.next_numbered(number);
        self.define_label(symbol, before.here())?;
        self.list_label(symbol);
        Ok(())
    }

    /// Defines a symbol that the object lists only if the source sets it.
    pub fn define_builtin(&mut self, name: &str, value: i64, mutability: Mutability) -> SymbolId {
        let id = self.symbols.named(name);
        self.symbols.redefine_in_place(id, Definition::Constant(value));
        self.symbols[id].mutability = mutability;
        self.symbols.changes += 1;
        id
    }

    pub fn define_from_options(&mut self) {
        for (name, value) in self.session.options.definitions.clone() {
            let id = self.symbols.named(&name);
            if self.symbols[id].is_defined() && self.symbols[id].mutability == Mutability::Fixed {
                let error = Diagnostic::error(format!("`{name}` is a built-in symbol"));
                self.session.report_options(error);
            }
            self.define_builtin(&name, value, Mutability::FromOptions);
            self.symbols.register(id);
        }
    }

    /// Reads a name, and says whether it is defined so far. Another name for an undefined symbol
    /// is undefined too.
    pub fn is_defined(&mut self, cursor: &mut Cursor) -> Result<bool, Error> {
        let (start, name) = (cursor.at, cursor.name()?);
        // An editor needs the event even for a name that is defined only later.
        let is_recorded = self.session.recorder.is_some();
        let id = self.symbols.find(name).or_else(|| is_recorded.then(|| self.symbols.named(name)));
        let Some(id) = id else { return Ok(false) };
        self.record_use(id, cursor.name_since(start));
        let value = self.evaluate_symbol(id, Labels::Opaque).ok();
        let base = value.filter(|value| value.minus.is_none()).and_then(|value| value.plus);
        Ok(self.symbols[base.unwrap_or(id)].is_defined())
    }

    /// Defines a symbol for good.
    pub fn define(&mut self, id: SymbolId, as_: Definition, at: Range<usize>) -> Result<(), Error> {
        self.symbols.changes += u64::from(self.symbols[id].is_defined());
        let id = match (self.symbols[id].is_defined(), self.symbols[id].mutability) {
            (false, _) => id,
            (true, Mutability::Variable) if self.symbols[id].referenced => {
                self.symbols.supersede(id)
            }
            (true, Mutability::Variable) => id,
            (true, _) => return Err(self.redefinition(id, at)),
        };
        let site = self.session.site(at.start);
        let symbol = &mut self.symbols[id];
        (symbol.definition, symbol.mutability, symbol.site) = (as_, Mutability::Fixed, site);
        self.symbols.register(id);
        Ok(())
    }

    /// Gives a value to the symbol whose name is at `at`.
    #[inline]
    pub fn assign(
        &mut self,
        name: &str,
        at: Range<usize>,
        value: Value,
        may_change: bool,
    ) -> Result<(), Error> {
        let mut id = self.symbols.named(name);
        if self.symbols[id].is_defined() {
            id = self.prepare_to_reassign(id, may_change, at.clone())?;
        }
        let mutability = if may_change { Mutability::Variable } else { Mutability::Fixed };
        self.symbols[id].mutability = mutability;
        self.symbols.register(id);
        let definition = match value {
            Value::Known(constant) => {
                self.symbols[id].site = Site { call: None, ..self.session.passing_site(at.start) };
                Definition::Constant(constant)
            }
            Value::Deferred(expression) => {
                self.symbols[id].site = self.session.site(at.start);
                self.register_symbols_in(expression);
                Definition::Expression(expression)
            }
        };
        self.symbols.redefine_in_place(id, definition);
        self.record_definition(id, at);
        Ok(())
    }

    /// The symbol that takes a new value under a defined one's name.
    fn prepare_to_reassign(
        &mut self,
        id: SymbolId,
        may_change: bool,
        at: Range<usize>,
    ) -> Result<SymbolId, Error> {
        self.symbols.changes += 1;
        let is_older = self.session.options.dialect < Dialect::Llvm22;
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
    pub fn redefinition(&self, id: SymbolId, at: Range<usize>) -> Error {
        let (name, site) = (self.symbols.name(id), self.symbols[id].site);
        if self.symbols[id].mutability == Mutability::FromOptions {
            return Error::new(at, format!("`{name}` is already defined on the command line"))
                .with_help("guard this line with `.ifndef`, or use `--dialect llvm19`");
        }
        if !site.has_line() {
            return Error::new(at, format!("`{name}` is built in, and cannot be defined again"));
        }
        let error = Error::new(at, format!("`{name}` is already defined"));
        match self.symbols[id].definition {
            Definition::Register(_) => error
                .with_note("it is declared as a register here", site)
                .with_help(format!("`.release {name}` frees the name")),
            _ => error.with_note("the first definition is here", site),
        }
    }

    pub fn report_missing_numbered_labels(&mut self) {
        for (number, id) in self.symbols.missing_numbered() {
            let error = Diagnostic::error(format!("no label `{number}:` follows this line"));
            self.session.report_at(self.symbols[id].site, error);
        }
    }
}
