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

mod build;
mod dialect;
mod fault;
mod float;
mod grammar;
mod import;
mod ir;
mod layout;
mod options;
mod parse;
mod print;
mod tables;
mod verify;

use gfxas_diag::{Diagnostic, Source};
pub use options::Options;

use crate::ir::{Ir, OpId};

/// Checks the syntax, types and structure of a text, as `mlir-opt` does.
pub fn check(source: &Source, options: &Options) -> Result<(), Diagnostic> {
    with_text(source, options, |_, _| Ok(()))
}

/// Checks a text, and prints it as `mlir-opt` does. Comments and the names of values are not kept.
pub fn format(source: &Source, options: &Options) -> Result<String, Diagnostic> {
    with_text(source, options, |ir, root| {
        print::print(ir, root, &print::Names::assign(ir, root, options.generic), &[], options)
    })
}

/// Checks a text, and compiles its `spirv.module` to a binary.
pub fn build(source: &Source, options: &Options) -> Result<Vec<u8>, Diagnostic> {
    with_text(source, options, |ir, root| build::build(ir, root, options))
}

/// The text of a binary.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Imported {
    /// One `spirv.module`, after aliases for its structs.
    pub text: String,
    /// A warning for each kind of thing that [`Options::strict`] made it leave out.
    pub dropped: Vec<Diagnostic>,
}

/// Turns a binary into text that [`build()`] turns back. Diagnostics call the binary `name`.
pub fn import(name: &str, binary: &[u8], options: &Options) -> Result<Imported, Diagnostic> {
    let result = options.with_enough_stack(|| import::import(binary, options));
    let (text, dropped) = result.map_err(|fault| fault.in_binary(name))?;
    Ok(Imported { text, dropped: dropped.into_iter().map(|loss| loss.in_binary(name)).collect() })
}

/// Parses and verifies a text, and hands its outermost module to `work`.
fn with_text<T: Send>(
    source: &Source,
    options: &Options,
    work: impl Fn(&mut Ir, OpId) -> fault::Result<T> + Sync,
) -> Result<T, Diagnostic> {
    let result = options.with_enough_stack(|| {
        let (mut ir, root) = parse::parse(source, options)?;
        verify::verify(&ir, root, options)?;
        let result = work(&mut ir, root);
        ir.discard();
        result
    });
    result.map_err(|fault| fault.in_text(source))
}
