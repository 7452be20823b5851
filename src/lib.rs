//! Assembles, links, disassembles and checks AMD GPU code, and compiles MLIR's SPIR-V dialect.

pub use gfxas_diag::{Diagnostic, Location, Note, Severity, Source, printable};
pub use gfxas_disasm as disasm;
pub use gfxas_object::{Object, bundle, link};
pub use gfxas_target::{
    CodeObjectVersion, Os, Processor, Setting, Target, Triple, Version, WaveSize,
};
