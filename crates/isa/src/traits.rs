//! What instructions are and do, beyond their operands.

use crate::flags::flags;

flags! {
    /// Facts about an instruction that its operands do not show.
    pub struct Traits(u128) {
        /// Runs on the scalar unit.
        SALU,
        /// Runs on the vector unit.
        VALU,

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
    }
}
