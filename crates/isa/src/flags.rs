//! Sets of named flags. The tables use the same names, in lower case.

use bitflags::bitflags;

bitflags! {
    /// What a processor has beyond its generation. `tables/processors.txt` names the flags.
    #[derive(Debug, Clone, Copy, PartialEq, Eq)]
    pub(crate) struct Features: u64 {}
}

bitflags! {
    /// What an operand accepts.
    #[derive(Debug, Clone, Copy, PartialEq, Eq)]
    pub(crate) struct Accept: u32 {
        const VGPR = 1 << 0;
        /// `v0.l` and `v0.h`.
        const HALF = 1 << 1;
        const AGPR = 1 << 2;
        const SGPR = 1 << 3;
        const TTMP = 1 << 4;
        const VCC = 1 << 5;
        /// `exec` and `exec_lo`.
        const EXEC = 1 << 6;
        const EXEC_HI = 1 << 7;
        const M0 = 1 << 8;
        const NULL = 1 << 9;
        /// `flat_scratch`, `xnack_mask`, `tba` and `tma`.
        const SYSTEM = 1 << 10;
        /// `scc`, `vccz`, `execz` and `src_pops_exiting_wave_id`. `INLINE` takes them too.
        const STATUS = 1 << 11;
        /// `src_shared_base` and its kin, and `STATUS` at any width. `INLINE` takes them too.
        const APERTURE = 1 << 12;
        /// `src_flat_scratch_base_lo` and `_hi`.
        const SCRATCH_BASE = 1 << 13;
        const LDS_DIRECT = 1 << 14;
        const INLINE = 1 << 15;
        const LITERAL = 1 << 16;
        /// `lit(1)` passes as the inline constant does, though the encoding has no literal.
        const DROPS_LITERAL = 1 << 17;
        /// A 64-bit literal.
        const LITERAL64 = 1 << 18;
        /// Only the first 128 vector registers.
        const LOW128 = 1 << 19;
        /// A VGPR pair passes for its first register.
        const DROPS_UPPER = 1 << 20;
        /// A vector tuple may start at an odd register.
        const UNALIGNED = 1 << 21;
        /// `-` and `abs` on a constant change its bits, since the encoding has none for them.
        const FOLDS_SIGN = 1 << 22;
        /// llvm-mc encodes `-` and `abs`, but does not print them.
        const UNPRINTED_SIGN = 1 << 23;
        /// `sext` on a constant is dropped, since it changes nothing.
        const IGNORES_SEXT = 1 << 24;
        /// A 16-bit source that a modifier can turn into a 32-bit float.
        const MAY_BE_SINGLE = 1 << 25;
    }
}

bitflags! {
    /// How a slot is used, written and printed.
    #[derive(Debug, Clone, Copy, PartialEq, Eq)]
    pub(crate) struct Options: u16 {
        const READ = 1 << 0;
        const WRITTEN = 1 << 1;
        /// A comma is printed before it.
        const COMMA = 1 << 2;
        /// It starts with its keyword.
        const MODIFIER = 1 << 3;
        const OPTIONAL = 1 << 4;
        const UNORDERED = 1 << 5;
        const HIDDEN = 1 << 6;
        /// It is printed, but not written.
        const IMPLIED = 1 << 7;
        /// An optional modifier whose codec prints nothing at its default, and so need not be asked.
        const QUIET = 1 << 8;
    }
}
