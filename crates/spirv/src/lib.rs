//! MLIR's SPIR-V dialect to SPIR-V and back, without MLIR.
//!
//! This crate is an implementation detail of `gfxas`, and any release may change it.
//!
//! ```
//! use gfxas_diag::Source;
//! use gfxas_spirv::{Options, check, format};
//!
//! let text = r#"spirv.module Logical GLSL450 {
//!   spirv.func @twice(%x: f32) -> f32 "None" {
//!     %sum = spirv.FAdd %x, %x : f32
//!     spirv.ReturnValue %sum : f32
//!   }
//! }"#;
//! let printed = format(&Source::new("twice.mlir", text), &Options::default())?;
//! assert!(printed.contains("%0 = spirv.FAdd %arg0, %arg0 : f32"));
//!
//! let misspelt = Source::new("twice.mlir", text.replace("FAdd", "FAd"));
//! let error = check(&misspelt, &Options::default()).unwrap_err();
//! assert!(error.to_string().starts_with("twice.mlir:3:12: error: unknown operation"));
//! assert_eq!(error.help.as_deref(), Some("did you mean `spirv.FAdd`?"));
//! # Ok::<(), gfxas_diag::Diagnostic>(())
//! ```

mod binary;
mod build;
mod dialect;
mod error;
mod float;
mod grammar;
mod import;
mod ir;
mod layout;
mod lower;
mod options;
mod parse;
mod print;
mod tables;
mod validate;
mod verify;

use gfxas_diag::{Diagnostic, Source};
pub use options::Options;

use crate::error::{Errors, OffsetError};
use crate::ir::{Ir, OpId};

/// Checks the syntax, types and structure of a text, as `mlir-opt` does. Stops at the first error.
pub fn check(source: &Source, options: &Options) -> Result<(), Diagnostic> {
    compile(source, options, 1, &|_, _, _, _| Ok(Vec::new())).map(drop).map_err(first)
}

/// Checks a text, and prints it as `mlir-opt` does. Comments and the names of values are not kept.
pub fn format(source: &Source, options: &Options) -> Result<String, Diagnostic> {
    compile(source, options, 1, &print::format).map(print::into_text).map_err(first)
}

/// Checks a text, and compiles its `spirv.module` to a binary. Stops at the first error.
pub fn build(source: &Source, options: &Options) -> Result<Vec<u8>, Diagnostic> {
    compile(source, options, 1, &build::build).map_err(first)
}

/// The same functions, but after an error they go on at the next function, up to 20 errors.
pub mod all_errors {
    use super::{Diagnostic, Options, Source, compile, print};

    const MOST_ERRORS: usize = 20;

    /// Like [`check`](super::check()), with every error.
    pub fn check(source: &Source, options: &Options) -> Result<(), Vec<Diagnostic>> {
        compile(source, options, MOST_ERRORS, &|_, _, _, _| Ok(Vec::new())).map(drop)
    }

    /// Like [`format`](super::format()), with every error.
    pub fn format(source: &Source, options: &Options) -> Result<String, Vec<Diagnostic>> {
        compile(source, options, MOST_ERRORS, &print::format).map(print::into_text)
    }

    /// Like [`build`](super::build()), with every error.
    pub fn build(source: &Source, options: &Options) -> Result<Vec<u8>, Vec<Diagnostic>> {
        compile(source, options, MOST_ERRORS, &super::build::build)
    }
}

/// The text of a binary.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Imported {
    /// One `spirv.module`, after aliases for its structs and large constants.
    pub text: String,
    /// A warning for each kind of thing that [`Options::strict`] made it leave out.
    pub dropped: Vec<Diagnostic>,
}

/// Turns a binary into text that [`build()`] turns back. Diagnostics call the binary `name`.
pub fn import(name: &str, binary: &[u8], options: &Options) -> Result<Imported, Diagnostic> {
    options.with_enough_stack(&|granted| match import::import(binary, granted) {
        Ok((text, dropped)) => Ok(Imported {
            text,
            dropped: dropped.into_iter().map(|it| it.in_binary(name)).collect(),
        }),
        Err(error) => Err(explain_limit(error, options, granted).in_binary(name)),
    })
}

/// Makes an output from the outermost module of a verified text.
type Backend = dyn Fn(&mut Ir, OpId, &Options, &Errors) -> error::Result<Vec<u8>> + Sync;

fn compile(
    source: &Source,
    options: &Options,
    most_errors: usize,
    backend: &Backend,
) -> Result<Vec<u8>, Vec<Diagnostic>> {
    options.with_enough_stack(&|granted| {
        let errors = Errors::up_to(most_errors);
        let outcome = parse::parse(source, granted, &errors).and_then(|(mut ir, root)| {
            verify::verify(&ir, root, &errors)?;
            errors.require_none()?;
            backend(&mut ir, root, granted, &errors)
        });
        let locate = |error| explain_limit(error, options, granted).in_text(source);
        errors.finish(outcome).map_err(|all| all.into_iter().map(locate).collect())
    })
}

fn explain_limit(error: OffsetError, asked: &Options, granted: &Options) -> OffsetError {
    if granted.max_nesting < asked.max_nesting { error.with_lowered_nesting() } else { error }
}

fn first(mut errors: Vec<Diagnostic>) -> Diagnostic {
    errors.swap_remove(0)
}
