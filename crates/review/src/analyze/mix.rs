//! Sorts instructions by the unit that runs them, and counts the bytes that they move.

use gfxas_analysis::{Op, Operand, Role, VMEM};
use gfxas_isa::Traits;
use serde::Serialize;

const MATRIX: Traits = Traits::MFMA.with(Traits::SMFMAC).with(Traits::WMMA);
const WAITS: Traits = Traits::WAITS_PACKED
    .with(Traits::WAITS_IDLE)
    .with(Traits::WAITS_ALU)
    .with(Traits::WAITS_LOADS)
    .with(Traits::WAITS_STORES)
    .with(Traits::WAITS_SAMPLES)
    .with(Traits::WAITS_BVH)
    .with(Traits::WAITS_EXPORTS)
    .with(Traits::WAITS_LDS)
    .with(Traits::WAITS_SCALAR)
    .with(Traits::WAITS_TRANSLATION);
const BRANCHES: Traits =
    Traits::JUMP.with(Traits::BRANCH).with(Traits::CALL).with(gfxas_analysis::INDIRECT);
const ACCESSES: Traits = Traits::LOAD.with(Traits::STORE).with(Traits::ATOMIC);

/// The words in a mnemonic that give the bytes for each lane, where no whole register shows them.
const WIDTHS: [(&[&str], u64); 6] = [
    (&["byte", "ubyte", "sbyte", "b8", "u8", "i8"], 1),
    (&["short", "ushort", "sshort", "b16", "u16", "i16"], 2),
    (&["dword", "b32"], 4),
    (&["dwordx2", "b64"], 8),
    (&["dwordx3", "b96"], 12),
    (&["dwordx4", "b128"], 16),
];

/// Numbers of instructions. Each instruction is of one kind.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Mix {
    /// Vector arithmetic, without matrix products. A dual instruction counts once.
    pub valu: u64,
    /// Scalar arithmetic.
    pub salu: u64,
    /// Matrix products.
    pub matrix: u64,
    /// LDS instructions.
    pub lds: u64,
    /// Vector memory instructions, with loads to LDS and tensor copies.
    pub vmem: u64,
    /// Scalar memory instructions.
    pub smem: u64,
    /// Waits for counters.
    pub waits: u64,
    /// `s_nop` and `v_nop`, however long each one is.
    pub nops: u64,
    /// Branches, jumps and calls.
    pub branches: u64,
    /// The rest, such as barriers and `s_delay_alu`.
    pub other: u64,
}

impl Mix {
    /// The names of the kinds, in the order of [`Self::counts`].
    pub(super) const KINDS: [&str; 10] =
        ["valu", "salu", "matrix", "lds", "vmem", "smem", "waits", "nops", "branches", "other"];

    pub(super) fn counts(mut self) -> [u64; 10] {
        self.fields().map(|count| *count)
    }

    pub(super) fn total(self) -> u64 {
        self.counts().iter().sum()
    }

    pub(super) fn add(&mut self, other: Self) {
        self.fields().into_iter().zip(other.counts()).for_each(|(own, more)| *own += more);
    }

    pub(super) fn count(&mut self, op: &Op) {
        *match () {
            _ if op.is(Traits::NOP.with(Traits::VECTOR_NOP)) => &mut self.nops,
            _ if op.is(MATRIX) => &mut self.matrix,
            _ if op.is(Traits::DS.with(Traits::LDS_DIRECT)) => &mut self.lds,
            _ if op.is(VMEM.with(Traits::TENSOR)) => &mut self.vmem,
            _ if op.is(Traits::SMEM) => &mut self.smem,
            _ if op.is(Traits::VALU) => &mut self.valu,
            _ if op.is(WAITS) || op.instruction.name().starts_with("s_wait_") => &mut self.waits,
            _ if op.is(BRANCHES) => &mut self.branches,
            _ if op.is(Traits::SALU) && !op.is(Traits::CONTROL) => &mut self.salu,
            _ => &mut self.other,
        } += 1;
    }

    fn fields(&mut self) -> [&mut u64; 10] {
        let Self { valu, salu, matrix, lds, vmem, smem, waits, nops, branches, other } = self;
        [valu, salu, matrix, lds, vmem, smem, waits, nops, branches, other]
    }
}

/// The bytes that one wave moves with all its lanes active.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Bytes {
    /// Read by vector memory instructions.
    pub vmem_read: u64,
    /// Written by vector memory instructions.
    pub vmem_written: u64,
    /// Read from LDS.
    pub lds_read: u64,
    /// Written to LDS, also by loads that go straight there.
    pub lds_written: u64,
    /// Read by scalar memory instructions.
    pub smem_read: u64,
    /// The number of transfers, such as tensor copies, whose size only the running kernel knows.
    pub unsized_transfers: u64,
}

impl Bytes {
    pub(super) fn add(&mut self, other: Self) {
        self.vmem_read += other.vmem_read;
        self.vmem_written += other.vmem_written;
        self.lds_read += other.lds_read;
        self.lds_written += other.lds_written;
        self.smem_read += other.smem_read;
        self.unsized_transfers += other.unsized_transfers;
    }

    pub(super) fn count(&mut self, op: &Op) {
        if op.is(Traits::TENSOR) {
            self.unsized_transfers += 1;
        }
        if !op.is(ACCESSES) || op.is(Traits::TENSOR.with(Traits::PREFETCH)) {
            return;
        }
        let lanes = u64::from(op.wave.lanes());
        let (read, written) = (in_registers(op, op.writes()), in_registers(op, op.reads()));
        if op.is(Traits::SMEM) {
            self.smem_read += read;
        } else if op.is(Traits::DS) {
            self.lds_read += lanes * read;
            self.lds_written += lanes * written;
        } else if op.is(Traits::TO_LDS) {
            let bytes = lanes * named_width(op).unwrap_or(4);
            self.vmem_read += bytes;
            self.lds_written += bytes;
        } else if op.is(Traits::STORE) && written == 0 {
            // A store with no data register takes its data from LDS.
            let bytes = lanes * named_width(op).unwrap_or(4);
            self.lds_read += bytes;
            self.vmem_written += bytes;
        } else {
            self.vmem_read += lanes * read;
            self.vmem_written += lanes * written;
        }
    }
}

/// The bytes for each lane in those of some operands that carry data.
fn in_registers<'a>(op: &Op, operands: impl Iterator<Item = &'a Operand>) -> u64 {
    let data = operands.filter(|it| {
        matches!(
            it.role,
            Role::Dest | Role::ScalarDest | Role::Data | Role::SecondData | Role::ScalarData
        )
    });
    match data.map(|it| 4 * u64::from(it.register.count)).sum() {
        4 => named_width(op).map_or(4, |width| width.min(4)),
        bytes => bytes,
    }
}

fn named_width(op: &Op) -> Option<u64> {
    let width = |word| WIDTHS.iter().find(|row| row.0.contains(&word)).map(|row| row.1);
    op.instruction.name().rsplit('_').find_map(width)
}
