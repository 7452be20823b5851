//! The function behind each `rule` of the table. Each may take the slots as checked.

use super::Verifier;
use crate::dialect::{RESULT, Rule};
use crate::error::Result;

impl Verifier<'_> {
    pub(super) fn rule(self) -> Result {
        let block = self.ir[self.op].block;
        if self.kind == crate::tables::op::UNREACHABLE
            && self.ir[self.ir[block].region].blocks.first() == Some(&block)
        {
            return Err(self.beyond_mlir("it in a first block"));
        }
        match self.kind.shape().rule {
            Rule::None => Ok(()),
            Rule::AccessChain => self.access_chain(),
            Rule::Bitcast => self.bitcast(),
            Rule::BlockAccess => self.block_access(),
            Rule::Cluster => self.cluster(),
            Rule::Constant => self.constant(),
            Rule::Construct => self.composite(),
            Rule::Convert => self.same_shape(0, RESULT),
            Rule::CoopAccess => self.coop_access(),
            Rule::CoopLength => self.coop_length(),
            Rule::CoopMultiply => self.coop_multiply(),
            Rule::CopyMemory => self.copy_memory(),
            Rule::ExtendedArithmetic => self.extended_arithmetic(),
            Rule::Frexp => self.frexp(),
            Rule::FromGeneric => self.generic_cast(0, RESULT),
            Rule::Gather => self.gather(),
            Rule::GroupBroadcast => self.group_broadcast(),
            Rule::GroupScope => self.group_scope(),
            Rule::ImageFetch => self.image_fetch(),
            Rule::ImageRead => self.image_read(),
            Rule::ImageSize => self.image_size(),
            Rule::ImageWrite => self.image_write(),
            Rule::IntegerDot => self.integer_dot(),
            Rule::LaneBroadcast => self.lane_broadcast(),
            Rule::MatrixProduct => self.matrix_product(),
            Rule::MemoryAccess => self.memory_access(),
            Rule::MeshTasks => self.mesh_tasks(),
            Rule::PhysicalPointer => self.physical_pointer(),
            Rule::Replicate => self.replicate(),
            Rule::Resize => self.resize(),
            Rule::SameShape => self.same_shape(0, 1),
            Rule::SampleExplicit | Rule::SampleImplicit => self.sample(),
            Rule::Select => self.select(),
            Rule::Semantics => self.semantics(),
            Rule::Shuffle => self.shuffle(),
            Rule::SpecConstant => self.spec_constant(),
            Rule::SubgroupScope => self.subgroup_scope(),
            Rule::ToGeneric => self.generic_cast(RESULT, 0),
            Rule::Transpose => self.transpose(),
            Rule::Variable => self.variable(),
        }
    }
}
