//! The AMD GPU assembler of gfxas: text in, an object and diagnostics out.
//!
//! This crate is an implementation detail of `gfxas`, and any release may change it.
//!
//! A source is read once, statement by statement. What cannot be known yet (a later label, a
//! symbol of another object) leaves a fixup, which is filled in or becomes a relocation at the end.
//!
//! ```
//! use gfxas_asm::{Options, assemble, no_files};
//! use gfxas_diag::Source;
//! use gfxas_target::Target;
//!
//! let source = Source::new("k.s", ".irp n, 1, 2\n.byte \\n * 3\n.endr\n");
//! let options = Options::new(Target::parse("gfx942")?);
//! let object = assemble(&source, &options, &no_files).object.unwrap();
//! assert_eq!(*object.sections[0].data, [3, 6]);
//! # Ok::<(), gfxas_diag::Diagnostic>(())
//! ```

mod ahead;
mod amdgpu;
mod assembler;
mod builtins;
mod comments;
mod cursor;
mod define;
mod directives;
mod dwarf;
mod expr;
mod finish;
mod fixup;
mod input;
mod instruction;
mod layout;
mod leb128;
mod limits;
mod listing;
mod literal;
mod macros;
mod options;
mod origin;
mod report;
mod roundtrip;
mod section;
mod suggest;
mod symbol;
mod symbol_table;

use std::io;
use std::path::{Path, PathBuf};

use gfxas_diag::{Diagnostic, Source};
use gfxas_object::Object;
use gfxas_target::Target;

pub use limits::{Limit, Limits};
pub use listing::list_instruction;
pub use literal::parse_integer;
pub use options::{DebugInfo, Dialect, Options, Product, Warnings};
pub use origin::{Declaration, Origin, Origins};

/// Reads the file at a path, for `.include` and `.incbin`.
pub type Loader<'a> = &'a (dyn Fn(&Path) -> io::Result<Vec<u8>> + Sync);

/// A [`Loader`] that finds no file.
pub fn no_files(_: &Path) -> io::Result<Vec<u8>> {
    Err(io::ErrorKind::NotFound.into())
}

/// All that came of one source.
#[derive(Debug)]
#[non_exhaustive]
pub struct Assembly<'a> {
    /// The relocatable object, if one was asked for and there is no error.
    pub object: Option<Object<'static>>,
    /// The target, from the options or from `.amdgcn_target`.
    pub target: Option<Target>,
    /// Errors and warnings, in the order found.
    pub diagnostics: Vec<Diagnostic>,
    /// The text for standard output: what `.print` wrote.
    pub printed: String,
    /// The sound statements after expansion, if a listing was asked for.
    pub listing: String,
    /// The files that `.include` and `.incbin` read.
    pub dependencies: Vec<PathBuf>,
    /// Where each instruction was written, if [`Options::record_origins`] is set.
    pub origins: Origins<'a>,
}

impl Assembly<'_> {
    /// Whether any diagnostic is an error.
    pub fn failed(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

/// Assembles one source.
pub fn assemble<'a>(source: &'a Source<'_>, options: &Options, loader: Loader) -> Assembly<'a> {
    options.limits.with_enough_stack(|| assembler::Assembler::new(options, loader).assemble(source))
}
