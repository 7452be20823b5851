//! Tests of the SPIR-V compiler through its public functions.

mod binaries;
mod cases;
mod hostile;
mod messages;
mod mlir;
mod needs;
mod pipelines;
mod recorded;
