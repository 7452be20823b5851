//! Tests of the SPIR-V compiler through its public functions.

mod cases;
mod hostile;
mod messages;
mod mlir;
