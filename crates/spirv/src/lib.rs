//! MLIR's SPIR-V dialect to SPIR-V and back.
