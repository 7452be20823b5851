//! AMD GPU code objects: ELF, kernel descriptors, metadata, linking and bundles.
