//! Symbols: labels, constants and names for expressions.

use std::fmt::Write;
use std::ops::{Index, IndexMut};

use gfxas_isa::{Deferred, Value};
use gfxas_object::{Binding, SectionId, SymbolKind, Visibility};
use rustc_hash::FxHashMap;

use super::name_index::{Key, NameIndex};
use crate::emitter::Position;
use crate::session::Site;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymbolId(u32);

impl SymbolId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Definition {
    #[default]
    Undefined,
    Label(Position),
    Constant(i64),
    /// An expression whose value was not known when it was assigned.
    Expression(Deferred),
    /// Zeroed memory that the linker sets aside.
    Common {
        align: u64,
    },
    /// Local memory that the loader sets aside.
    Lds {
        align: u64,
    },
    /// A named register, by the index of its declaration. It has no value, and no object lists it.
    Register(u32),
}

/// Whether a defined symbol can be assigned again.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Mutability {
    #[default]
    Fixed,
    Variable,
    /// Defined on the command line: only older dialects let the source change it.
    FromOptions,
}

#[derive(Debug, Clone, Default)]
pub struct Symbol {
    /// Where its name lies in [`Symbols::names`].
    name_start: usize,
    name_length: u32,
    pub definition: Definition,
    pub mutability: Mutability,
    /// `None` means local if it is defined, and global if not.
    pub binding: Option<Binding>,
    pub kind: SymbolKind,
    pub visibility: Visibility,
    /// Where it was defined, or else first used.
    pub site: Site,
    /// Its turn in the object's symbol table; 0 if it has none.
    pub order: u32,
    /// Whether it stays out of the object, as a `.L` label does.
    pub temporary: bool,
    /// Whether a relocation or a group needs it in the object, even if it is temporary.
    pub needed: bool,
    /// Whether a kept expression refers to it.
    pub referenced: bool,
    /// The section whose name this is, and whose start it labels.
    pub section: Option<SectionId>,
    /// The symbol that took its name when that was assigned again.
    successor: Option<SymbolId>,
}

impl Symbol {
    pub fn is_defined(&self) -> bool {
        self.definition != Definition::Undefined
    }

    /// Its value, if it is a constant and still has its name.
    #[inline(always)]
    pub fn current_constant(&self) -> Option<i64> {
        match (self.definition, self.successor) {
            (Definition::Constant(value), None) => Some(value),
            _ => None,
        }
    }

    pub fn is_local(&self) -> bool {
        self.binding.is_none_or(|binding| binding == Binding::Local)
    }
}

/// The labels of one number: the last defined, and the next if it has been referred to.
#[derive(Default)]
struct Numbered {
    last: Option<SymbolId>,
    next: Option<SymbolId>,
}

#[derive(Default)]
pub struct Symbols {
    all: Vec<Symbol>,
    /// All names, one after the other, so that a symbol needs no allocation of its own.
    names: String,
    by_name: NameIndex,
    /// What `.size` and the like have said. Few symbols have a size.
    pub sizes: FxHashMap<SymbolId, (Value, Site)>,
    numbered: FxHashMap<u64, Numbered>,
    turns: u32,
    temporaries: u32,
    /// Changes whenever a kept expression may have changed its value.
    pub epoch: u64,
    /// Counts the times that the source has changed a defined symbol.
    pub changes: u64,
    /// The symbols from `.addrsig_sym`, once `.addrsig` has asked for their table.
    pub address_significant: Vec<SymbolId>,
    pub lists_address_significance: bool,
}

impl Index<SymbolId> for Symbols {
    type Output = Symbol;

    fn index(&self, id: SymbolId) -> &Symbol {
        &self.all[id.index()]
    }
}

impl IndexMut<SymbolId> for Symbols {
    fn index_mut(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.all[id.index()]
    }
}

impl Symbols {
    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn ids(&self) -> impl Iterator<Item = SymbolId> + use<> {
        (0..self.all.len() as u32).map(SymbolId)
    }

    #[inline]
    pub fn name(&self, id: SymbolId) -> &str {
        let Symbol { name_start, name_length, .. } = self[id];
        &self.names[name_start..name_start + name_length as usize]
    }

    pub fn find(&self, name: &str) -> Option<SymbolId> {
        self.find_bytes(name.as_bytes())
    }

    #[inline(always)]
    pub fn find_bytes(&self, name: &[u8]) -> Option<SymbolId> {
        self.find_key(Key::new(name))
    }

    #[inline(always)]
    fn find_key(&self, key: Key) -> Option<SymbolId> {
        self.by_name.find(
            key,
            #[inline(always)]
            |id| {
                let Symbol { name_start, name_length, .. } = self[id];
                key.is(&self.names.as_bytes()[name_start..][..name_length as usize])
            },
        )
    }

    /// The symbol of this name, which is made if there is none.
    pub fn named(&mut self, name: &str) -> SymbolId {
        let key = Key::new(name.as_bytes());
        self.find_key(key).unwrap_or_else(|| {
            let name_start = self.names.len();
            self.names.push_str(name);
            let id = self.add_with_name_from(name_start, name.starts_with(".L"));
            self.by_name.insert(key, id);
            id
        })
    }

    /// A symbol that no name leads to.
    pub fn temporary(&mut self) -> SymbolId {
        let name_start = self.names.len();
        _ = write!(self.names, ".Ltmp{}", self.temporaries);
        self.temporaries += 1;
        self.add_with_name_from(name_start, true)
    }

    /// A nameless label.
    pub fn label_at(&mut self, position: Position) -> SymbolId {
        let id = self.temporary();
        self[id].definition = Definition::Label(position);
        id
    }

    fn add(&mut self, symbol: Symbol) -> SymbolId {
        self.all.push(symbol);
        SymbolId(self.all.len() as u32 - 1)
    }

    /// Adds a symbol whose name has just been appended.
    fn add_with_name_from(&mut self, name_start: usize, temporary: bool) -> SymbolId {
        let name_length = (self.names.len() - name_start) as u32;
        self.add(Symbol { name_start, name_length, temporary, ..Symbol::default() })
    }

    /// The next turn in the symbol table, which lists symbols in order of first mention.
    pub fn next_turn(&mut self) -> u32 {
        self.turns = self.turns.saturating_add(1);
        self.turns
    }

    /// Gives a symbol its turn in the symbol table, unless it has one.
    #[inline]
    pub fn register(&mut self, id: SymbolId) {
        if self[id].order == 0 {
            self[id].order = self.next_turn();
        }
    }

    /// The symbol that now has this one's name.
    #[inline]
    pub fn latest(&self, mut id: SymbolId) -> SymbolId {
        while let Some(successor) = self[id].successor {
            id = successor;
        }
        id
    }

    /// Changes a symbol, for expressions that already refer to it too.
    #[inline]
    pub fn redefine_in_place(&mut self, id: SymbolId, definition: Definition) {
        self.epoch += u64::from(self[id].referenced);
        self[id].definition = definition;
    }

    /// Passes a symbol's name to a new one, so that earlier expressions keep the old value.
    pub fn supersede(&mut self, old: SymbolId) -> SymbolId {
        let new = self.add(Symbol { referenced: false, ..self[old].clone() });
        let Symbol { name_start, name_length, .. } = self[old];
        let name = &self.names.as_bytes()[name_start..][..name_length as usize];
        self.by_name.replace(Key::new(name), old, new);
        if let Some(&size) = self.sizes.get(&old) {
            self.sizes.insert(new, size);
        }
        (self[old].successor, self[old].temporary) = (Some(new), true);
        new
    }

    /// The symbol for a label `number:` that is being defined.
    pub fn next_numbered(&mut self, number: u64) -> SymbolId {
        let id = self.forward_numbered(number);
        self.numbered.insert(number, Numbered { last: Some(id), next: None });
        id
    }

    /// What `1f` refers to.
    pub fn forward_numbered(&mut self, number: u64) -> SymbolId {
        self.numbered.get(&number).and_then(|labels| labels.next).unwrap_or_else(|| {
            let id = self.temporary();
            self.numbered.entry(number).or_default().next = Some(id);
            id
        })
    }

    /// What `1b` refers to.
    pub fn backward_numbered(&self, number: u64) -> Option<SymbolId> {
        self.numbered.get(&number)?.last
    }

    /// The numbers that were referred to as `1f`, and never defined after that.
    pub fn missing_numbered(&self) -> Vec<(u64, SymbolId)> {
        let waiting = |(&number, labels): (&u64, &Numbered)| Some((number, labels.next?));
        let mut missing: Vec<_> = self.numbered.iter().filter_map(waiting).collect();
        missing.sort_unstable_by_key(|&(_, id)| id.0);
        missing
    }
}
