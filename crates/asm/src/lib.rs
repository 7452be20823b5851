//! The AMD GPU assembler of gfxas.
