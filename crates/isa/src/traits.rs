//! What instructions are and do, beyond their operands.

/// Facts about an instruction that its operands do not show.
///
/// There are more of them than the widest integer has bits, so this is not a `bitflags` type.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Traits([u64; 3]);

impl Traits {
    /// No trait.
    pub const EMPTY: Self = Self([0; 3]);

    /// The traits of both.
    #[inline(always)]
    #[must_use]
    pub const fn with(self, other: Self) -> Self {
        Self([self.0[0] | other.0[0], self.0[1] | other.0[1], self.0[2] | other.0[2]])
    }

    /// Whether any trait of `other` is set.
    #[inline(always)]
    pub const fn has(self, other: Self) -> bool {
        (self.0[0] & other.0[0]) | (self.0[1] & other.0[1]) | (self.0[2] & other.0[2]) != 0
    }

    const fn numbered(number: usize) -> Self {
        let mut words = [0; 3];
        words[number / 64] = 1 << (number % 64);
        Self(words)
    }
}

impl std::ops::BitOr for Traits {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        self.with(other)
    }
}

macro_rules! traits {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms, reason = "named as the constants")]
        enum Number { $($name,)* }

        impl Traits {
            $($(#[$doc])* pub const $name: Self = Self::numbered(Number::$name as usize);)*
        }
    };
}

traits! {
    /// Runs on the scalar unit.
    SALU,
    /// Runs on the vector unit.
    VALU,

    /// A vector comparison.
    COMPARE,
    /// Runs on the transcendental unit.
    TRANSCENDENTAL,
    /// A dot product.
    DOT,
    /// A dot product of elements that have 8 bits or fewer.
    NARROW_DOT,
    /// A CDNA matrix product, sparse or not.
    MFMA,
    /// A sparse CDNA matrix product.
    SMFMAC,
    /// An RDNA matrix product, sparse or not.
    WMMA,
    /// Reads another lane's value through DPP or DPP8.
    DPP,
    /// Selects parts of registers through SDWA.
    SDWA,
    /// Two instructions, issued together.
    DUAL,
    /// A dual instruction in the longer encoding.
    VOPD3,
    /// A dual instruction whose register banks LLVM does not check.
    UNCHECKED_BANKS,
    /// Permutes lanes.
    PERMLANE,
    /// Moves one lane's value to or from a scalar register.
    LANE,
    /// Reads at most one scalar value, where others may read two.
    ONE_SCALAR,

    /// Reads the scalar condition code.
    READS_SCC,
    /// Writes the scalar condition code.
    WRITES_SCC,
    /// Reads `vcc` without naming it.
    READS_VCC,
    /// Writes `vcc` without naming it.
    WRITES_VCC,
    /// Reads `exec` as a value, not only as the mask of active lanes.
    READS_EXEC,
    /// Writes `exec` without naming it.
    WRITES_EXEC,
    /// Reads `m0` without naming it.
    READS_M0,
    /// Writes `m0` without naming it.
    WRITES_M0,

    /// Always goes to its label.
    JUMP,
    /// Goes to its label or to the next instruction.
    BRANCH,
    /// Calls its label.
    CALL,
    /// Goes to an address in registers.
    INDIRECT_JUMP,
    /// Calls an address in registers.
    INDIRECT_CALL,
    /// Ends the wave.
    ENDS,
    /// Sends a message to the hardware around the wave.
    MESSAGE,

    /// Goes through the scalar cache.
    SMEM,
    /// Goes to the local data share or, where its field `gds` is set, to the global one.
    DS,
    /// Always goes to the global data share.
    GDS,
    /// Takes an address that may lie in any segment.
    FLAT,
    /// Takes an address in global memory.
    GLOBAL,
    /// Takes an address in the lane's private memory.
    SCRATCH,
    /// A vector access to a buffer.
    BUFFER,
    /// A scalar access to a buffer.
    RESOURCE,
    /// Has an image encoding, as ray tracing and tensor copies do too.
    IMAGE,
    /// Goes through the sampler.
    SAMPLER,
    /// Reads one channel of four texels or samples.
    GATHERS,
    /// Intersects a ray with a node of a bounding volume hierarchy.
    BVH,
    /// Is counted as a tensor operation.
    TENSOR,
    /// Sends values to the graphics pipeline.
    EXPORT,
    /// Loads an interpolation parameter, or one word for all lanes, from LDS.
    LDS_DIRECT,

    /// Reads memory.
    LOAD,
    /// Writes memory.
    STORE,
    /// Updates memory in one step.
    ATOMIC,
    /// An atomic that writes the old value to a register.
    RETURNS,
    /// A load whose data goes to LDS, not to a register.
    TO_LDS,
    /// Is counted as an asynchronous transfer.
    ASYNC_COUNT,
    /// Has an offset register that `scale_offset` can multiply.
    SCALABLE,
    /// Only brings data into a cache.
    PREFETCH,
    /// Invalidates a vector cache.
    INVALIDATES,
    /// Writes a vector cache back.
    WRITES_BACK,

    /// Controls the program and computes nothing: the SOPP encoding.
    CONTROL,
    /// `s_nop`.
    NOP,
    /// `v_nop`.
    VECTOR_NOP,
    /// Calls the trap handler.
    TRAPS,
    /// Returns from the trap handler.
    LEAVES_TRAP,
    /// Fills the space after the last instruction.
    PADDING,
    /// Gives the address of the next instruction.
    READS_PC,
    /// A scalar move.
    COPIES,
    /// A scalar integer sum.
    ADDS,
    /// A scalar sum that takes the carry of another.
    ADDS_CARRY,
    /// A scalar integer difference.
    SUBTRACTS,
    /// The absolute value of a scalar integer.
    MAGNITUDE,
    /// Extends the sign of a scalar's low 16 bits.
    EXTENDS_SIGN,
    /// A scalar move or sum of 64 bits.
    ON_PAIRS,
    /// A comparison of 32-bit integers that sets `scc` where the first is less.
    IF_LESS,
    /// A comparison of 32-bit integers that sets `scc` where they are equal.
    IF_EQUAL,
    /// A comparison of 32-bit integers that sets `scc` where the first is greater.
    IF_GREATER,
    /// Compares integers as signed.
    SIGNED,
    /// Branches where `scc` is set.
    IF_SET,
    /// Adds `m0` to the number of a scalar register.
    INDEXED,
    /// Reads a hardware register.
    GETS_STATE,
    /// Writes a hardware register.
    SETS_STATE,
    /// Sets how denormals are handled.
    SETS_DENORMALS,
    /// Sets the high bits of vector register numbers.
    SETS_HIGH_BITS,
    /// Gets its result from outside the wave, as late as a scalar load does.
    REPLIES,

    /// Waits for `vmcnt`, `expcnt` and `lgkmcnt`, each a field.
    WAITS_PACKED,
    /// Computes, but first waits for `expcnt`, in its field `wait_exp`.
    WAITS_INLINE,
    /// Waits for everything.
    WAITS_IDLE,
    /// Waits for results within the ALUs.
    WAITS_ALU,
    /// Waits for `vmcnt` or `loadcnt`.
    WAITS_LOADS,
    /// Waits for `vscnt` or `storecnt`.
    WAITS_STORES,
    /// Waits for `samplecnt`.
    WAITS_SAMPLES,
    /// Waits for `bvhcnt`.
    WAITS_BVH,
    /// Waits for `expcnt`.
    WAITS_EXPORTS,
    /// Waits for `lgkmcnt` or `dscnt`.
    WAITS_LDS,
    /// Waits for `kmcnt`.
    WAITS_SCALAR,
    /// Waits for `xcnt`.
    WAITS_TRANSLATION,

    /// Its data is the low half of a register.
    LOW_HALF,
    /// Its data is the high half of a register.
    HIGH_HALF,
    /// An atomic on floats.
    FLOAT_ATOMIC,
    /// Interpolates an attribute that it reads from LDS.
    INTERPOLATES,
    /// `v_div_fmas`.
    ENDS_DIVISION,
    /// A fused multiply-add of doubles.
    DOUBLE_FMA,
    /// The top two bits of `op_sel` choose a byte of the result.
    SELECTS_BYTE,
    /// Has the VOP3P encoding.
    PACKED,
    /// A matrix product of 32-bit floats.
    SINGLE_MATRIX,
    /// A matrix product of doubles.
    DOUBLE_MATRIX,
    /// A matrix product that takes half its passes where neither factor has 8-bit elements.
    MIXED_FORMATS,
    /// A matrix product that takes 2 passes.
    PASSES_2,
    /// A matrix product that takes 4 passes.
    PASSES_4,
    /// A matrix product that takes 8 passes.
    PASSES_8,
    /// A matrix product that takes 16 passes.
    PASSES_16,

    /// Arrives at a workgroup barrier.
    SIGNALS_BARRIER,
    /// Waits at a workgroup barrier.
    WAITS_BARRIER,
    /// Waits for `asynccnt`.
    WAITS_ASYNC,
    /// Waits for `tensorcnt`.
    WAITS_TENSOR,
    /// `s_clause`.
    STARTS_CLAUSE,
    /// Adds `m0` to the number of a vector register, or turns on the mode that does.
    INDEXES_VGPRS,
    /// A store whose data comes from LDS, not from a register.
    FROM_LDS,
    /// A vector shift of 64 bits whose first source is the distance.
    SHIFTS_64,
    /// Its result does not depend on the value where both sources are one register.
    CANCELS,
    /// `s_setvskip`.
    SETS_VSKIP,
    /// Sets the wave's priority or halts it.
    SETS_STATUS,
    /// Puts the wave to sleep.
    SLEEPS,
    /// `s_delay_alu`.
    DELAYS,
    /// A vector instruction with a source or result that is a double.
    DOUBLE,
    /// Its result must share no register with a source.
    DISTINCT_RESULT,
    /// Adds a 64-bit integer to the product of two 32-bit ones.
    WIDE_MULTIPLY_ADD,
    /// A WMMA that later steppings of gfx1250 run in half its passes.
    QUICKENED,
}
