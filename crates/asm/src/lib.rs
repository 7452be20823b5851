//! The AMD GPU assembler of gfxas: text in, an object and diagnostics out.
//!
//! This crate is an implementation detail of `gfxas`, and any release may change it.
//!
//! A source is read once, statement by statement. What cannot be known yet (a later label, a
//! symbol of another object) leaves a fixup, which is filled in or becomes a relocation at the end.
//!
//! The dispatcher in `assembler` hands each statement to one part, and a part's type lists all that
//! it may touch:
//!
//! | Part | Owns | May use |
//! |---|---|---|
//! | `Reader` | files, macros, conditions, repetitions | `Scope` |
//! | `Scope` | symbols, expressions | the layout and the target, read-only |
//! | `Emitter` | sections, fixups, DWARF | `Scope` |
//! | `Machine` | the target, instructions, descriptors, metadata | `Scope`, `Emitter` |
//! | `Session` | the `SourceMap`, the `Reporter` and the `Budget` | every part may use it |
//!
//! For checkers and editors, the options can ask for [`Origins`], for [`events`], and for recovery
//! after errors.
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

mod assembler;
mod comments;
mod cursor;
mod directives;
mod emitter;
mod error;
mod literal;
mod machine;
mod options;
mod reader;
mod scan;
mod scope;
mod session;
mod stray;
mod tokens;

use std::io;
use std::path::{Path, PathBuf};

use gfxas_diag::{Diagnostic, Source};
use gfxas_object::Object;
use gfxas_target::Target;

pub use directives::names as directive_names;
pub use literal::parse_integer;
pub use options::{DebugInfo, Dialect, Options, Product, Warnings};
pub use session::events;
pub use session::{
    Call, CallKind, Declaration, FileId, Limit, Limits, Origin, Origins, Span, list_instruction,
};
pub use tokens::{Token, TokenKind, tokens};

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
    /// The relocatable object, if one was asked for and there is no error. With
    /// [`Options::recovers`] there may be one beside errors.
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
    /// Each definition and use of a name, if [`Options::record_events`] is set.
    pub events: events::Events,
}

impl Assembly<'_> {
    /// Whether any diagnostic is an error.
    pub fn failed(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

/// Assembles one source.
pub fn assemble<'a>(source: &'a Source<'_>, options: &Options, loader: Loader) -> Assembly<'a> {
    let run = |limits| assembler::assemble(source, Options { limits, ..options.clone() }, loader);
    options.limits.with_enough_stack(run)
}
