//! Sets of named flags. The tables use the same names, in lower case.

macro_rules! flags {
    ($(#[$meta:meta])* $vis:vis struct $name:ident($bits:ty) { $($(#[$doc:meta])* $flag:ident,)* }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        $vis struct $name(pub(crate) $bits);

        #[allow(dead_code, reason = "not every set needs every operation")]
        impl $name {
            /// No flag.
            $vis const EMPTY: Self = Self(0);

            /// The flags of both.
            #[must_use]
            $vis const fn with(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }

            /// Whether any flag of `other` is set.
            $vis const fn has(self, other: Self) -> bool {
                self.0 & other.0 != 0
            }
        }

        const _: () = {
            #[allow(non_camel_case_types, clippy::upper_case_acronyms, dead_code)]
            enum Position { $($flag,)* }
            impl $name {
                $($(#[$doc])* $vis const $flag: Self = Self(1 << Position::$flag as u32);)*
            }
        };

        impl std::ops::BitOr for $name {
            type Output = Self;
            fn bitor(self, other: Self) -> Self {
                self.with(other)
            }
        }
    };
}
pub(crate) use flags;

flags! {
    /// What a processor has beyond its generation. `tables/processors.txt` names the flags.
    pub(crate) struct Features(u64) {}
}

flags! {
    /// What an operand accepts.
    pub(crate) struct Accept(u32) {
        VGPR,
        /// `v0.l` and `v0.h`.
        HALF,
        AGPR,
        SGPR,
        TTMP,
        VCC,
        /// `exec` and `exec_lo`.
        EXEC,
        EXEC_HI,
        M0,
        NULL,
        /// `flat_scratch`, `xnack_mask`, `tba` and `tma`.
        SYSTEM,
        /// `scc`, `vccz`, `execz` and `src_pops_exiting_wave_id`. `INLINE` takes them too.
        STATUS,
        /// `src_shared_base` and its kin, and `STATUS` at any width. `INLINE` takes them too.
        APERTURE,
        /// `src_flat_scratch_base_lo` and `_hi`.
        SCRATCH_BASE,
        LDS_DIRECT,
        INLINE,
        LITERAL,
        /// `lit(1)` passes as the inline constant does, though the encoding has no literal.
        DROPS_LITERAL,
        /// A 64-bit literal.
        LITERAL64,
        /// Only the first 128 vector registers.
        LOW128,
        /// A VGPR pair passes for its first register.
        DROPS_UPPER,
        /// A vector tuple may start at an odd register.
        UNALIGNED,
        /// `-` and `abs` on a constant change its bits, since the encoding has none for them.
        FOLDS_SIGN,
        /// llvm-mc encodes `-` and `abs`, but does not print them.
        UNPRINTED_SIGN,
        /// `sext` on a constant is dropped, since it changes nothing.
        IGNORES_SEXT,
    }
}

flags! {
    /// How a slot is used, written and printed.
    pub(crate) struct Options(u8) {
        READ,
        WRITTEN,
        /// A comma is printed before it.
        COMMA,
        /// It starts with its keyword.
        MODIFIER,
        OPTIONAL,
        UNORDERED,
        HIDDEN,
        /// It is printed, but not written.
        IMPLIED,
    }
}
