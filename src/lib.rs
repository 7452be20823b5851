//! Assembles, links, disassembles and checks AMD GPU code, and compiles MLIR's SPIR-V dialect.

mod assemble;

pub use assemble::{assemble, assemble_object};
pub use gfxas_asm as asm;
pub use gfxas_asm::{DebugInfo, Dialect, Limit, Limits, Options};
pub use gfxas_check as check;
pub use gfxas_diag::{Diagnostic, Location, Note, Severity, Source, printable};
pub use gfxas_disasm as disasm;
pub use gfxas_object::{Object, bundle, link};
pub use gfxas_target::{
    CodeObjectVersion, Os, Processor, Setting, Target, Triple, Version, WaveSize,
};
