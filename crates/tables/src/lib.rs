//! The compiler of gfxas's instruction tables.
