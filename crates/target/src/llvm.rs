//! The LLVM releases whose instruction rules differ.

/// The LLVM release whose instructions, operand rules and encodings hold.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum LlvmVersion {
    /// LLVM 22, whose instruction rules also serve for sources written for earlier releases.
    #[default]
    V22 = 22,
    /// LLVM 23, and the later snapshot that Triton 3.9 ships.
    V23,
}

impl LlvmVersion {
    /// Every release, the oldest first.
    pub const ALL: [Self; 2] = [Self::V22, Self::V23];

    /// 22 or 23.
    pub fn number(self) -> u8 {
        self as u8
    }
}
