//! Sources, locations and diagnostics, as plain values.
//!
//! This crate is an implementation detail of `gfxas`, and any release may change it.
//!
//! ```
//! use gfxas_diag::{Diagnostic, Source};
//!
//! let source = Source::new("k.s", "s_nop 0\ns_nap 1\n");
//! let error = Diagnostic::error("unknown instruction").at(source.locate(8..13));
//! assert!(error.to_string().starts_with("k.s:2:1: error: unknown instruction\n"));
//! ```

mod diagnostic;
mod encoding;
mod json;
mod render;
mod source;
mod suggest;

pub use diagnostic::{Diagnostic, Note, Severity};
pub use render::printable;
pub use source::{Location, Source};
pub use suggest::nearest;
