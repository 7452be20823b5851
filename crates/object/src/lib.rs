//! AMD GPU code objects: ELF, kernel descriptors, metadata, linking and bundles.
//!
//! This crate is an implementation detail of `gfxas`, and any release may change it.
//!
//! ```
//! use gfxas_object::{Object, Section, elf};
//!
//! let mut object = Object::default();
//! let mut text = Section::new(".text", elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_EXECINSTR);
//! text.data = vec![0x00, 0x00, 0x81, 0xbf].into();
//! object.add_section(text);
//! let file = object.to_bytes();
//! assert_eq!(Object::parse(&file)?.sections[0].size(), 4);
//! # Ok::<(), gfxas_diag::Diagnostic>(())
//! ```

mod bits;
pub mod bundle;
pub mod descriptor;
pub mod elf;
pub mod image;
pub mod kernel;
pub mod kernel_code;
pub mod leb128;
pub mod link;
pub mod metadata;
mod model;
pub mod note;
mod read;
mod relocation;
mod write;

pub use model::{
    Binding, Group, GroupId, Object, Place, Section, SectionId, Symbol, SymbolId, SymbolKind,
    Visibility,
};
pub use relocation::{Relocation, RelocationKind};
