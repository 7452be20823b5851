//! Rules on the operations of workgroups and subgroups.

use super::{Verifier, require};
use crate::error::Result;
use crate::tables::{name, op, scope};

/// `#spirv.group_operation<ClusteredReduce>`.
const CLUSTERED_REDUCE: u32 = 3;

impl Verifier<'_> {
    fn scope(self) -> Option<u32> {
        self.ir.word_of(self.op, name::EXECUTION_SCOPE)
    }

    pub(super) fn group_scope(self) -> Result {
        let is_group = matches!(self.scope(), Some(scope::WORKGROUP | scope::SUBGROUP));
        require!(self, is_group, "the scope must be Workgroup or Subgroup");
        Ok(())
    }

    pub(super) fn subgroup_scope(self) -> Result {
        require!(self, self.scope() == Some(scope::SUBGROUP), "the scope must be Subgroup");
        Ok(())
    }

    pub(super) fn group_broadcast(self) -> Result {
        let lanes = self.ir.lanes(self.ty(1));
        require!(self, lanes <= 3, "a local id has at most 3 components, not {lanes}");
        self.group_scope()
    }

    pub(super) fn lane_broadcast(self) -> Result {
        let ir = self.ir;
        let triple = ir.parent(self.op).and_then(|outer| ir.nearest_target(outer));
        let is_constant = matches!(self.source(1), Some(op::CONSTANT | op::MLIR_REFERENCEOF));
        let may_vary = triple.is_some_and(|triple| triple.minor >= 5);
        require!(self, is_constant || may_vary, "before SPIR-V 1.5, the id must be a constant");
        self.group_scope()
    }

    pub(super) fn cluster(self) -> Result {
        let (ir, last) = (self.ir, self.kind.shape().operands().len() as u8 - 1);
        let Some(&size) = ir.slot(self.op, last).first() else {
            let is_clustered = ir.word_of(self.op, name::GROUP_OPERATION) == Some(CLUSTERED_REDUCE);
            require!(self, !is_clustered, "ClusteredReduce needs a `cluster_size`");
            return self.group_scope();
        };
        let size = ir.constant_integer(size);
        require!(self, size.is_some(), "the cluster size must be a `spirv.Constant`");
        require!(
            self,
            size.is_some_and(u64::is_power_of_two),
            "the cluster size must be a power of two"
        );
        self.group_scope()
    }
}
