//! The AMD GPU disassembler of gfxas.
