//! Relocations: places that the linker or the loader fills in.

use crate::{Section, SymbolId};

/// One place to fill in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Relocation {
    /// The offset in the section, or the address in a linked file.
    pub offset: u64,
    /// How the value is worked out and stored.
    pub kind: RelocationKind,
    /// The symbol whose address is used.
    pub symbol: Option<SymbolId>,
    /// What is added to it.
    pub addend: i64,
}

impl Relocation {
    /// Whether the bytes that it fills are all in a section's contents.
    pub fn fits(&self, section: &Section) -> bool {
        self.offset.saturating_add(self.kind.width() as u64) <= section.data.len() as u64
    }
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $variant:ident = $number:literal, $name:literal, $width:literal;)*) => {
        /// The `R_AMDGPU_` types. S is the symbol, A the addend, P the place and G its table entry.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum RelocationKind {
            $($(#[$doc])* $variant = $number,)*
        }

        impl RelocationKind {
            const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name, such as `R_AMDGPU_ABS64`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => concat!("R_AMDGPU_", $name),)*
                }
            }

            /// The bytes that it fills.
            pub fn width(self) -> usize {
                match self {
                    $(Self::$variant => $width,)*
                }
            }
        }
    };
}

kinds! {
    /// Nothing.
    None = 0, "NONE", 0;
    /// The low half of S + A.
    Abs32Lo = 1, "ABS32_LO", 4;
    /// The high half of S + A.
    Abs32Hi = 2, "ABS32_HI", 4;
    /// S + A.
    Abs64 = 3, "ABS64", 8;
    /// S + A - P.
    Rel32 = 4, "REL32", 4;
    /// S + A - P.
    Rel64 = 5, "REL64", 8;
    /// S + A.
    Abs32 = 6, "ABS32", 4;
    /// G + A - P.
    GotPcRel = 7, "GOTPCREL", 4;
    /// The low half of G + A - P.
    GotPcRel32Lo = 8, "GOTPCREL32_LO", 4;
    /// The high half of G + A - P.
    GotPcRel32Hi = 9, "GOTPCREL32_HI", 4;
    /// The low half of S + A - P.
    Rel32Lo = 10, "REL32_LO", 4;
    /// The high half of S + A - P.
    Rel32Hi = 11, "REL32_HI", 4;
    /// The load address + A.
    Relative64 = 13, "RELATIVE64", 8;
    /// A branch's count of words: (S + A - P - 4) / 4.
    Rel16 = 14, "REL16", 2;
}

impl RelocationKind {
    /// The type with this name, such as `R_AMDGPU_ABS64`.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name() == name)
    }

    pub(crate) fn with_number(number: u32) -> Option<Self> {
        Self::ALL.iter().copied().find(|&kind| kind as u32 == number)
    }
}
