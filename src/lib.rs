//! Assembles, links, disassembles and checks AMD GPU code, and compiles MLIR's SPIR-V dialect.

pub use gfxas_diag::{Diagnostic, Location, Note, Severity, Source};
pub use gfxas_object::{Object, link};
pub use gfxas_target::{
    CodeObjectVersion, Os, Processor, Setting, Target, Triple, Version, WaveSize,
};
