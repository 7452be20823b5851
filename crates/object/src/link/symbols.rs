//! Resolves each global name to one definition, and finds where symbols end up.

use rustc_hash::FxHashMap;

use super::output::{OutputId, Outputs, Synthetic};
use super::sections::Destination;
use super::{Input, LinkResult, fail_on, merge};
use crate::elf::records::SectionHeader;
use crate::{Binding, Place, Symbol, SymbolId, SymbolKind, Visibility, elf};

/// Where a symbol ends up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Resolved {
    Undefined,
    /// In a section that is left out.
    Dropped,
    Absolute(u64),
    In(OutputId, u64),
}

impl Resolved {
    pub fn address(self, outputs: &Outputs) -> u64 {
        match self {
            Self::Undefined | Self::Dropped => 0,
            Self::Absolute(value) => value,
            Self::In(id, offset) => outputs.header(id).address.wrapping_add(offset),
        }
    }
}

/// A symbol of the link. They sort as their entries in the table of addresses do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum SymbolRef {
    Global(usize),
    Local(usize, SymbolId),
}

pub(super) struct Global<'a> {
    pub name: &'a str,
    /// The definition that won, with the narrowest visibility that any input gives it.
    pub symbol: Symbol<'static>,
    /// The input that defines it, or first names it; past the last for the linker's own.
    pub input: usize,
    pub resolved: Resolved,
}

impl Global<'_> {
    /// Whether other code objects see it.
    pub fn is_exported(&self) -> bool {
        matches!(self.symbol.visibility, Visibility::Default | Visibility::Protected)
    }

    /// Whether only the loader can tell what it stands for.
    pub fn is_preemptible(&self) -> bool {
        self.symbol.visibility == Visibility::Default
    }
}

pub(super) struct Symbols<'a> {
    pub inputs: Vec<Input<'a>>,
    /// In order of first mention.
    pub globals: Vec<Global<'a>>,
    by_name: FxHashMap<&'a str, usize>,
    /// What each symbol of each input refers to.
    references: Vec<Vec<SymbolRef>>,
    pub destinations: Vec<Vec<Destination>>,
}

/// A stronger definition replaces a weaker one.
fn strength(symbol: &Symbol) -> u8 {
    match (symbol.place, symbol.binding) {
        (Place::Undefined, _) => 0,
        (Place::Common, _) => 2,
        (_, Binding::Global) => 3,
        _ => 1,
    }
}

impl<'a> Symbols<'a> {
    pub fn resolve(inputs: &[Input<'a>], kept: &[Vec<bool>]) -> LinkResult<Self> {
        let mut symbols = Self {
            inputs: inputs.to_vec(),
            globals: Vec::new(),
            by_name: FxHashMap::default(),
            references: Vec::new(),
            destinations: Vec::new(),
        };
        let mut errors = Vec::new();
        for (which, input) in inputs.iter().enumerate() {
            let mut references = Vec::with_capacity(input.object.symbols.len());
            for (symbol, index) in input.object.symbols.iter().zip(0..) {
                if symbol.place == Place::Lds {
                    let error = input.error(format!(
                        "`{}` is an LDS symbol, which a linked code object cannot hold",
                        symbol.name
                    ));
                    errors.push(error.with_help("give it a fixed offset with `.set`, and count it in the kernel's group segment"));
                }
                if symbol.binding == Binding::Local {
                    references.push(SymbolRef::Local(which, SymbolId(index)));
                    continue;
                }
                let mut own = Symbol { name: "".into(), ..*symbol };
                if matches!(own.place, Place::Section(id) if !kept[which][id.index()]) {
                    own.place = Place::Undefined;
                }
                let (position, rival) = symbols.add(&symbol.name, own, which);
                references.push(SymbolRef::Global(position));
                if let Some(rival) = rival {
                    errors.push(input.error(format!(
                        "`{}` is already defined in {}",
                        symbol.name, inputs[rival].name
                    )));
                }
            }
            symbols.references.push(references);
        }
        fail_on(errors).map(|()| symbols)
    }

    /// Gives the name's position, and the input of a definition that this one clashes with.
    fn add(&mut self, name: &'a str, new: Symbol<'static>, input: usize) -> (usize, Option<usize>) {
        let position = *self.by_name.entry(name).or_insert(self.globals.len());
        let Some(global) = self.globals.get_mut(position) else {
            self.globals.push(Global { name, symbol: new, input, resolved: Resolved::Undefined });
            return (position, None);
        };
        let old = &mut global.symbol;
        let narrowest = [old.visibility, new.visibility]
            .into_iter()
            .filter(|&v| v != Visibility::Default)
            .min_by_key(|&v| v as u8);
        let is_same_number =
            (old.place, new.place) == (Place::Absolute, Place::Absolute) && old.value == new.value;
        let mut rival = None;
        match (strength(old), strength(&new)) {
            (0, 0) if new.binding != Binding::Weak => old.binding = new.binding,
            (2, 2) => (old.value, old.size) = (old.value.max(new.value), old.size.max(new.size)),
            (3, 3) if !is_same_number => rival = Some(global.input),
            (before, now) if now > before => (*old, global.input) = (new, input),
            _ => {}
        }
        old.visibility = narrowest.unwrap_or_default();
        (position, rival)
    }

    pub fn allocate_commons(&mut self, outputs: &mut Outputs<'a>) {
        for global in self.globals.iter_mut().filter(|global| global.symbol.place == Place::Common)
        {
            let flags = elf::SHF_ALLOC | elf::SHF_WRITE;
            let id = outputs.named(
                ".bss",
                SectionHeader { kind: elf::SHT_NOBITS, flags, ..SectionHeader::default() },
            );
            global.resolved =
                Resolved::In(id, outputs[id].reserve(global.symbol.size, global.symbol.value));
            global.symbol.kind = SymbolKind::Object;
        }
    }

    /// Finds where each global ends up, now that the sections are gathered, and defines the linker's own.
    pub fn place(&mut self, destinations: Vec<Vec<Destination>>, outputs: &Outputs) {
        self.destinations = destinations;
        self.add(
            "_DYNAMIC",
            Symbol { binding: Binding::Weak, ..Symbol::default() },
            self.inputs.len(),
        );
        for position in 0..self.globals.len() {
            let global = &self.globals[position];
            match global.symbol.place {
                Place::Common => {}
                Place::Undefined => {
                    if let Some((resolved, visibility)) = provided(global.name, outputs) {
                        let symbol =
                            Symbol { binding: Binding::Global, visibility, ..Symbol::default() };
                        self.globals[position] =
                            Global { symbol, resolved, input: self.inputs.len(), ..*global };
                    }
                }
                _ => {
                    self.globals[position].resolved =
                        self.resolve_in(global.input, &global.symbol, 0)
                }
            }
        }
    }

    /// Where the byte `beyond` a symbol of one input went.
    pub fn resolve_in(&self, input: usize, symbol: &Symbol, beyond: u64) -> Resolved {
        let value = symbol.value.wrapping_add(beyond);
        match symbol.place {
            Place::Absolute => Resolved::Absolute(value),
            Place::Section(id) => match &self.destinations[input][id.index()] {
                Destination::Dropped => Resolved::Dropped,
                Destination::EhFrame(moves) => (moves.moved(value))
                    .map_or(Resolved::Dropped, |to| Resolved::In(Synthetic::EhFrame.into(), to)),
                Destination::Whole(output, offset) => {
                    Resolved::In(*output, offset.wrapping_add(value))
                }
                Destination::Merged(output, offset, moves) => {
                    Resolved::In(*output, offset.wrapping_add(merge::moved(moves, value)))
                }
            },
            _ => Resolved::Undefined,
        }
    }

    pub fn reference(&self, input: usize, id: SymbolId) -> SymbolRef {
        self.references[input][id.index()]
    }

    /// Where a symbol ends up, and what is left of `addend`, which picks the item in a merged section.
    pub fn resolve_ref(&self, reference: SymbolRef, addend: i64) -> (Resolved, i64) {
        match reference {
            SymbolRef::Global(position) => (self.globals[position].resolved, addend),
            SymbolRef::Local(input, id) => match &self.inputs[input].object[id] {
                symbol if symbol.kind == SymbolKind::Section => {
                    (self.resolve_in(input, symbol, addend as u64), 0)
                }
                symbol => (self.resolve_in(input, symbol, 0), addend),
            },
        }
    }

    /// Whether a symbol is defined in a section that goes into the file.
    pub fn is_in_kept_section(&self, reference: SymbolRef, kept: &[Vec<bool>]) -> bool {
        let (input, symbol) = match reference {
            SymbolRef::Global(at) => (self.globals[at].input, &self.globals[at].symbol),
            SymbolRef::Local(input, id) => (input, &self.inputs[input].object[id]),
        };
        matches!(symbol.place, Place::Section(id) if kept[input][id.index()])
    }

    pub fn global(&self, reference: SymbolRef) -> Option<&Global<'a>> {
        if let SymbolRef::Global(position) = reference {
            Some(&self.globals[position])
        } else {
            None
        }
    }

    /// What a message calls a symbol.
    pub fn name(&self, reference: SymbolRef) -> &'a str {
        match reference {
            SymbolRef::Global(position) => self.globals[position].name,
            SymbolRef::Local(input, id) => {
                let object = self.inputs[input].object;
                match (object[id].kind, object[id].place) {
                    (SymbolKind::Section, Place::Section(section)) => &object[section].name,
                    _ => &object[id].name,
                }
            }
        }
    }
}

/// The symbols that a linker defines where an input names them: the ends of sections.
fn provided(name: &str, outputs: &Outputs) -> Option<(Resolved, Visibility)> {
    let end_of = |id, is_end| Resolved::In(id, if is_end { outputs.header(id).size } else { 0 });
    let array = |section, is_end| {
        // Without the section, both ends are at one address.
        let resolved = outputs
            .find(section)
            .map_or(Resolved::In(Synthetic::DynamicSymbols.into(), 0), |id| end_of(id, is_end));
        Some((resolved, Visibility::Hidden))
    };
    match name {
        "_DYNAMIC" => Some((Resolved::In(Synthetic::Dynamic.into(), 0), Visibility::Hidden)),
        "__init_array_start" | "__init_array_end" => array(".init_array", name.ends_with("end")),
        "__fini_array_start" | "__fini_array_end" => array(".fini_array", name.ends_with("end")),
        _ => {
            let section = name.strip_prefix("__start_").or(name.strip_prefix("__stop_"))?;
            Some((
                end_of(outputs.find(section)?, name.starts_with("__stop_")),
                Visibility::Protected,
            ))
        }
    }
}
