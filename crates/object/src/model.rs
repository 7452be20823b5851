//! An object file in memory: what the assembler builds, the reader gives and the linker takes.

use std::borrow::Cow;
use std::ops::{Index, IndexMut};

use gfxas_target::Abi;

use crate::link::Placement;
use crate::{Relocation, elf};

/// A relocatable object or a linked code object. It may borrow from a file or a source.
///
/// Tables that follow from the rest (symbols, strings, relocations, groups) are not sections here,
/// unless they are loaded, as `.dynsym` is.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Object<'a> {
    /// What the code runs on.
    pub abi: Abi,
    /// Whether this was read from a linked file, in which values and offsets are addresses.
    pub linked: bool,
    /// The sections, in file order.
    pub sections: Vec<Section<'a>>,
    /// The symbols, without the null one. A file lists the local ones first, in this order.
    pub symbols: Vec<Symbol<'a>>,
    /// The section groups.
    pub groups: Vec<Group>,
    /// The symbols whose addresses matter, which a section of type `SHT_LLVM_ADDRSIG` lists.
    pub address_significant: Vec<SymbolId>,
    /// What the loader fills in, in a linked file.
    pub dynamic_relocations: Vec<Relocation>,
    /// What the source asked of the linker.
    pub placement: Placement,
}

macro_rules! ids {
    ($($id:ident, $add:ident, $list:ident: $item:ty;)*) => {$(
        #[doc = concat!("An index into [`Object::", stringify!($list), "`].")]
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(pub u32);

        impl $id {
            /// The position in the list.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl<'a> Object<'a> {
            #[doc = concat!("Appends to [`Object::", stringify!($list), "`].")]
            pub fn $add(&mut self, item: $item) -> $id {
                self.$list.push(item);
                $id(self.$list.len() as u32 - 1)
            }
        }

        impl<'a> Index<$id> for Object<'a> {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$list[id.index()]
            }
        }

        impl<'a> IndexMut<$id> for Object<'a> {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$list[id.index()]
            }
        }
    )*};
}

ids! {
    SectionId, add_section, sections: Section<'a>;
    SymbolId, add_symbol, symbols: Symbol<'a>;
    GroupId, add_group, groups: Group;
}

impl Object<'_> {
    /// The first section of this name.
    pub fn section_named(&self, name: &str) -> Option<SectionId> {
        self.sections.iter().position(|section| section.name == name).map(|i| SectionId(i as u32))
    }

    /// The bytes from a symbol to the end of its section.
    pub fn bytes_from(&self, symbol: &Symbol) -> Option<&[u8]> {
        let Place::Section(id) = symbol.place else { return None };
        let section = &self[id];
        section.data.get(usize::try_from(symbol.value.checked_sub(section.address)?).ok()?..)
    }
}

/// Code or data.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Section<'a> {
    /// The name.
    pub name: Cow<'a, str>,
    /// An `SHT_` number.
    pub kind: u32,
    /// `SHF_` bits. `SHF_GROUP` is added on writing to a section that has a group.
    pub flags: u64,
    /// The address; 0 in a relocatable object.
    pub address: u64,
    /// The alignment in bytes.
    pub align: u64,
    /// The size of one entry, in a table or a section of mergeable items.
    pub entry_size: u64,
    /// The contents; empty in a section of type `SHT_NOBITS`.
    pub data: Cow<'a, [u8]>,
    /// The size of a section of type `SHT_NOBITS`.
    pub zeros: u64,
    /// The places in `data` that the linker fills in.
    pub relocations: Vec<Relocation>,
    /// The group that it is kept or dropped with.
    pub group: Option<GroupId>,
    /// The section that it describes, with `SHF_LINK_ORDER`.
    pub linked_to: Option<SectionId>,
}

impl<'a> Section<'a> {
    /// An empty section.
    pub fn new(name: impl Into<Cow<'a, str>>, kind: u32, flags: u64) -> Self {
        Self { name: name.into(), kind, flags, align: 1, ..Self::default() }
    }

    /// The size in memory.
    pub fn size(&self) -> u64 {
        if self.kind == elf::SHT_NOBITS { self.zeros } else { self.data.len() as u64 }
    }

    /// Whether it is loaded.
    pub fn is_allocated(&self) -> bool {
        self.flags & elf::SHF_ALLOC != 0
    }

    /// Whether it holds instructions.
    pub fn is_code(&self) -> bool {
        self.flags & elf::SHF_EXECINSTR != 0
    }
}

/// Sections that a linker keeps or drops together.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Group {
    /// The symbol that names the group.
    pub signature: SymbolId,
    /// Whether only the first group of this name is kept.
    pub comdat: bool,
}

/// A name for a place or a number.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symbol<'a> {
    /// The name; empty for a section's own symbol.
    pub name: Cow<'a, str>,
    /// What `value` counts from.
    pub place: Place,
    /// An offset, an address or a number; the alignment of a common or LDS symbol.
    pub value: u64,
    /// The size in bytes.
    pub size: u64,
    /// What it names.
    pub kind: SymbolKind,
    /// Whether other objects see it.
    pub binding: Binding,
    /// Whether other code objects see it.
    pub visibility: Visibility,
}

impl<'a> Symbol<'a> {
    /// A local symbol with no type or size.
    pub fn new(name: impl Into<Cow<'a, str>>, place: Place, value: u64) -> Self {
        Self { name: name.into(), place, value, ..Self::default() }
    }

    /// The symbol through which relocations refer to a section.
    pub fn of_section(section: SectionId) -> Self {
        Self { kind: SymbolKind::Section, ..Self::new("", Place::Section(section), 0) }
    }
}

/// Where a symbol is defined.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Place {
    /// In another object.
    #[default]
    Undefined,
    /// Nowhere: it is a number.
    Absolute,
    /// In zeroed memory that the linker sets aside.
    Common,
    /// In local memory that the loader sets aside.
    Lds,
    /// In a section.
    Section(SectionId),
}

macro_rules! numbered {
    ($($(#[$about:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $number:literal,)* })*) => {$(
        $(#[$about])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
        pub enum $name {
            $($(#[$doc])* $variant = $number,)*
        }

        impl $name {
            pub(crate) fn with_number(number: u8) -> Option<Self> {
                match number {
                    $($number => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    )*};
}

numbered! {
    /// What a symbol names.
    SymbolKind {
        /// Nothing in particular.
        #[default]
        None = 0,
        /// Data.
        Object = 1,
        /// Code.
        Function = 2,
        /// A section.
        Section = 3,
        /// A source file.
        File = 4,
        /// A common block.
        Common = 5,
        /// Thread-local data.
        Tls = 6,
        /// A kernel that starts with an `amd_kernel_code_t` header.
        HsaKernel = 10,
    }
    /// Whether other objects see a symbol.
    Binding {
        /// They do not.
        #[default]
        Local = 0,
        /// They do.
        Global = 1,
        /// They do, and may replace it.
        Weak = 2,
        /// They do, and a process holds one of its name.
        Unique = 10,
    }
    /// Whether other code objects see a symbol.
    Visibility {
        /// They do, and may replace it.
        #[default]
        Default = 0,
        /// They do not, even through a pointer.
        Internal = 1,
        /// They do not.
        Hidden = 2,
        /// They do, and cannot replace it.
        Protected = 3,
    }
}
