//! What instructions are and do, beyond their operands.

use crate::flags::flags;

flags! {
    /// Facts about an instruction that its operands do not show.
    pub struct Traits(u128) {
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
        /// Only brings data into a cache.
        PREFETCH,
        /// Invalidates a vector cache.
        INVALIDATES,
        /// Writes a vector cache back.
        WRITES_BACK,
    }
}
