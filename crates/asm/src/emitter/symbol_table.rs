//! Which symbols the object lists, in what order, and with what values.

use gfxas_object::{self as object, Binding, Object, Place, SymbolKind};

use crate::emitter::Emitter;
use crate::emitter::fixup::{Base, PendingRelocation};
use crate::error::Error;
use crate::scope::Labels;
use crate::scope::{Definition, SymbolId};

/// Where the assembler's symbols and sections are in the object's symbol table.
pub struct Numbering {
    symbols: Vec<Option<object::SymbolId>>,
    sections: Vec<Option<object::SymbolId>>,
}

impl Numbering {
    pub fn of(&self, base: Base) -> Option<object::SymbolId> {
        match base {
            Base::Nothing => None,
            Base::Symbol(id) => self.symbols[id.index()],
            Base::Section(id) => self.sections[id.index()],
        }
    }
}

impl Emitter<'_, '_> {
    /// Adds the symbols to an object, in order of first mention.
    pub fn write_symbols(
        &mut self,
        relocations: &[PendingRelocation],
        to: &mut Object,
    ) -> Numbering {
        let mut listed = Vec::new();
        let mut is_used = vec![false; self.sections.all.len()];
        for relocation in relocations {
            if let Base::Section(id) = relocation.base
                && !std::mem::replace(&mut is_used[id.index()], true)
            {
                listed.push((self.sections.all[id.index()].order, relocation.base));
            }
        }
        for id in self.symbols.ids() {
            let symbol = &self.symbols[id];
            if symbol.order != 0 && (symbol.needed || !symbol.temporary) {
                listed.push((symbol.order, Base::Symbol(id)));
            }
        }
        listed.sort_by_key(|entry| entry.0);
        to.symbols.reserve_exact(listed.len());
        let symbols = vec![None; self.symbols.len()];
        let mut numbering = Numbering { symbols, sections: vec![None; is_used.len()] };
        for (_, base) in listed {
            match base {
                Base::Nothing => {}
                Base::Section(id) => {
                    numbering.sections[id.index()] =
                        Some(to.add_symbol(object::Symbol::of_section(id)));
                }
                Base::Symbol(id) => match self.entry(id) {
                    Ok(entry) => numbering.symbols[id.index()] = entry.map(|it| to.add_symbol(it)),
                    Err(error) => self.session.report_error_at(self.symbols[id].site, error),
                },
            }
        }
        numbering
    }

    /// A symbol as the object lists it; `None` for another name of an undefined one.
    fn entry(&mut self, id: SymbolId) -> Result<Option<object::Symbol<'static>>, Error> {
        let value = self.scope().evaluate_symbol(id, Labels::Measured);
        let value = value.map_err(|why| self.scope().explain(why, 0..0))?;
        if let (Some(_), Err(why)) = (value.minus, value.as_number()) {
            return Err(self.scope().explain(why, 0..0));
        }
        let base = value.plus.unwrap_or(id);
        let (place, start) = match self.symbols[base].definition {
            Definition::Label(at) => {
                (Place::Section(self.sections.section_of(at)), self.sections.offset_of(at))
            }
            Definition::Constant(_) | Definition::Expression(_) => (Place::Absolute, 0),
            Definition::Register(_) => return Ok(None),
            _ if base != id => return Ok(None),
            Definition::Undefined => (Place::Undefined, 0),
            Definition::Common { align } => (Place::Common, align),
            Definition::Lds { align } => (Place::Lds, align),
        };
        let size = self.size_of(id).or_else(|| self.size_of(base));
        let symbol = &self.symbols[id];
        let value = start.wrapping_add(value.constant as u64);
        let mut entry = object::Symbol::new(self.symbols.name(id).to_owned(), place, value);
        let is_here = matches!(place, Place::Section(_) | Place::Absolute);
        entry.binding =
            symbol.binding.unwrap_or(if is_here { Binding::Local } else { Binding::Global });
        entry.kind =
            if symbol.kind == SymbolKind::None { self.symbols[base].kind } else { symbol.kind };
        (entry.visibility, entry.size) = (symbol.visibility, size.unwrap_or(0));
        Ok(Some(entry))
    }

    fn size_of(&mut self, id: SymbolId) -> Option<u64> {
        let (size, site) = *self.symbols.sizes.get(&id)?;
        let size = self
            .scope()
            .value_now(size, 0..0)
            .map_err(|error| self.session.report_error_at(site, error));
        Some(size.unwrap_or(0) as u64)
    }
}
