//! Which symbols the object lists, in what order, and with what values.

use gfxas_isa::Error;
use gfxas_object::{self as object, Binding, Object, Place, SectionId, SymbolKind};

use crate::assembler::Assembler;
use crate::expr::Labels;
use crate::fixup::{Base, Reference};
use crate::symbol::{Definition, SymbolId};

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

impl Assembler<'_, '_> {
    /// Adds the symbols to an object, in order of first mention.
    pub fn write_symbols(&mut self, references: &[Reference], to: &mut Object) -> Numbering {
        let mut entries = Vec::new();
        let mut is_used = vec![false; self.sections.all.len()];
        for reference in references {
            if let Base::Section(id) = reference.base
                && !std::mem::replace(&mut is_used[id.index()], true)
            {
                let order = self.sections.all[id.index()].order;
                entries.push((order, reference.base, object::Symbol::of_section(id)));
            }
        }
        for id in self.symbols.ids() {
            let symbol = &self.symbols[id];
            let (order, site) = (symbol.order, symbol.site);
            if order != 0 && (symbol.needed || !symbol.temporary) {
                match self.entry(id) {
                    Ok(entry) => {
                        entries.extend(entry.map(|entry| (order, Base::Symbol(id), entry)))
                    }
                    Err(error) => self.report_error_at(site, error),
                }
            }
        }
        entries.sort_by_key(|entry| entry.0);
        let symbols = vec![None; self.symbols.len()];
        let mut numbering = Numbering { symbols, sections: vec![None; is_used.len()] };
        for (_, base, entry) in entries {
            let number = Some(to.add_symbol(entry));
            match base {
                Base::Nothing => {}
                Base::Symbol(id) => numbering.symbols[id.index()] = number,
                Base::Section(id) => numbering.sections[id.index()] = number,
            }
        }
        numbering
    }

    /// The section that a symbol lies in.
    pub fn home_of(&mut self, id: SymbolId) -> Option<SectionId> {
        let base = self.evaluate_symbol(id, Labels::Measured).ok()?.plus?;
        let Definition::Label(position) = self.symbols[base].definition else { return None };
        Some(self.sections.section_of(position))
    }

    /// A symbol as the object lists it; `None` for another name of an undefined one.
    fn entry(&mut self, id: SymbolId) -> Result<Option<object::Symbol<'static>>, Error> {
        let value = self.evaluate_symbol(id, Labels::Measured);
        let value = value.map_err(|why| self.explain(why, 0..0))?;
        if let (Some(_), Err(why)) = (value.minus, value.as_number()) {
            return Err(self.explain(why, 0..0));
        }
        let base = value.plus.unwrap_or(id);
        let (place, start) = match self.symbols[base].definition {
            Definition::Label(at) => {
                (Place::Section(self.sections.section_of(at)), self.sections.offset_of(at))
            }
            Definition::Constant(_) | Definition::Expression(_) => (Place::Absolute, 0),
            _ if base != id => return Ok(None),
            Definition::Undefined => (Place::Undefined, 0),
            Definition::Common { align } => (Place::Common, align),
            Definition::Lds { align } => (Place::Lds, align),
        };
        let size = self.size_of(id).or_else(|| self.size_of(base));
        let symbol = &self.symbols[id];
        let value = start.wrapping_add(value.constant as u64);
        let mut entry = object::Symbol::new(symbol.name.to_string(), place, value);
        let is_here = matches!(place, Place::Section(_) | Place::Absolute);
        entry.binding =
            symbol.binding.unwrap_or(if is_here { Binding::Local } else { Binding::Global });
        entry.kind =
            if symbol.kind == SymbolKind::None { self.symbols[base].kind } else { symbol.kind };
        (entry.visibility, entry.size) = (symbol.visibility, size.unwrap_or(0));
        Ok(Some(entry))
    }

    fn size_of(&mut self, id: SymbolId) -> Option<u64> {
        let (size, site) = self.symbols[id].size?;
        let size = self.value_now(size, 0..0).map_err(|error| self.report_error_at(site, error));
        Some(size.unwrap_or(0) as u64)
    }
}
