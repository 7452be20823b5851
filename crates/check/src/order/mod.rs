//! The order of the waves of a workgroup: barriers, and the LDS accesses that they separate.
//!
//! These rules do not know which addresses an access touches. They give an error only where no
//! choice of addresses makes the code right, and stay silent where it looks like double buffering.

pub mod barriers;
pub mod lds;
pub mod refill;

use gfxas_analysis::{Op, Role};
use gfxas_isa::Traits;

/// The id of the barrier that all waves of a workgroup belong to.
const WORKGROUP_BARRIER: i64 = -1;

/// Every instruction that arrives at a barrier, or reads or writes LDS.
const CONCERNED: Traits =
    Traits::SIGNALS_BARRIER.with(Traits::DS).with(Traits::TO_LDS).with(Traits::FROM_LDS);

/// Whether an instruction tells other waves of its workgroup that this one has arrived.
fn arrives(op: &Op) -> bool {
    // Lower ids are the barriers of clusters and of the trap handler.
    op.is(Traits::SIGNALS_BARRIER)
        && op.inline_integer(Role::Src0).is_none_or(|id| id >= WORKGROUP_BARRIER)
}

fn is_lds_access(op: &Op, kinds: Traits) -> bool {
    op.is(Traits::DS) && op.is(kinds) && !op.goes_to_gds() && !op.is(Traits::ASYNC_COUNT)
}

fn reads_lds(op: &Op) -> bool {
    is_lds_access(op, Traits::LOAD) || op.is(Traits::FROM_LDS)
}

fn writes_lds(op: &Op) -> bool {
    is_lds_access(op, Traits::STORE | Traits::ATOMIC) || op.is(Traits::TO_LDS)
}
