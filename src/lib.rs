//! Assembles, links, disassembles and checks AMD GPU code, and compiles MLIR's SPIR-V dialect.

pub use gfxas_diag::{Diagnostic, Location, Note, Severity, Source};
pub use gfxas_target::{Processor, Setting, Target, Version, WaveSize};
