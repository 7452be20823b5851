//! A module in memory, in MLIR's shape: operations hold regions, and regions hold blocks.
//!
//! Everything lives in flat arrays and is named by an index. Types, attributes and names are
//! interned, so equal ones have equal indices.

mod attributes;
mod dominance;
mod inspect;
mod interner;
pub mod records;
pub mod traits;
mod types;

use std::ops::{Index, IndexMut};

pub use attributes::{Attr, AttrId, Name, Target, Triple};
pub use dominance::{Dominators, Places};
use interner::Interner;
pub use types::{
    Container, DYNAMIC, Decoration, Float, Image, Length, Member, Sign, Struct, Type, TypeId,
};

use crate::dialect::{OpKind, RESULT};

/// In operations.
const LARGE_MODULE: usize = 8_000;

/// A list that is nearly always short, and then needs no allocation.
pub type Few<T, const USUAL: usize = 4> = smallvec::SmallVec<[T; USUAL]>;

macro_rules! handle {
    ($id:ident, $field:ident, $item:ty) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(u32);

        impl $id {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$id> for Ir {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$field[id.index()]
            }
        }

        impl IndexMut<$id> for Ir {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[id.index()]
            }
        }
    };
}

handle!(OpId, ops, Op);
handle!(ValueId, values, Value);
handle!(BlockId, blocks, Block);
handle!(RegionId, regions, Region);

/// A run of items in one of the pools.
#[derive(Debug, Clone, Copy, Default)]
struct Span(u32, u32);

impl Span {
    fn push<T: Copy>(pool: &mut Vec<T>, items: &[T]) -> Self {
        // There are seldom more than two, so a call of `memcpy` would cost more.
        items.iter().for_each(|&item| pool.push(item));
        Self((pool.len() - items.len()) as u32, pool.len() as u32)
    }

    fn of<T>(self, pool: &[T]) -> &[T] {
        &pool[self.0 as usize..self.1 as usize]
    }
}

pub struct Op {
    pub kind: OpKind,
    /// The byte of the input that it came from.
    pub at: u32,
    pub block: BlockId,
    pub region: Option<RegionId>,
    operands: Span,
    results: Span,
    attributes: Span,
    successors: Span,
}

pub struct Value {
    pub ty: TypeId,
    pub origin: Origin,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// Used, but not yet defined.
    Pending,
    Result(OpId, u32),
    Argument(BlockId),
}

pub struct Block {
    pub region: RegionId,
    pub arguments: Few<ValueId>,
    pub ops: Few<OpId>,
}

#[derive(Default)]
pub struct Region {
    pub owner: Option<OpId>,
    pub blocks: Few<BlockId>,
}

/// A block that an operation names. The operation's last operands are the blocks' arguments.
#[derive(Debug, Clone, Copy)]
pub struct Successor {
    pub block: BlockId,
    pub argument_count: u32,
}

/// An operation being put together. One draft is reused for many operations.
#[derive(Default)]
pub struct Draft {
    pub operands: Few<ValueId>,
    pub results: Few<ValueId>,
    pub attributes: Few<(Name, AttrId)>,
    pub successors: Few<Successor>,
    pub region: Option<RegionId>,
}

impl Draft {
    pub fn clear(&mut self) {
        self.operands.clear();
        self.results.clear();
        self.attributes.clear();
        self.successors.clear();
        self.region = None;
    }

    pub fn attribute(&self, name: Name) -> Option<AttrId> {
        find(&self.attributes, name)
    }
}

pub fn find(attributes: &[(Name, AttrId)], name: Name) -> Option<AttrId> {
    attributes.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

#[derive(Default)]
pub struct Ir {
    types: Interner<Type, types::Facts>,
    structs: Vec<Option<Struct>>,
    attrs: Interner<Attr, u32>,
    names: Interner<Box<str>, ()>,
    ops: Vec<Op>,
    values: Vec<Value>,
    blocks: Vec<Block>,
    regions: Vec<Region>,
    value_pool: Vec<ValueId>,
    attribute_pool: Vec<(Name, AttrId)>,
    successor_pool: Vec<Successor>,
}

impl Ir {
    pub fn new_value(&mut self, ty: TypeId) -> ValueId {
        self.values.push(Value { ty, origin: Origin::Pending });
        ValueId(self.values.len() as u32 - 1)
    }

    pub fn new_region(&mut self) -> RegionId {
        self.regions.push(Region::default());
        RegionId(self.regions.len() as u32 - 1)
    }

    /// A block of `region` that does not yet have its place there.
    pub fn new_block(&mut self, region: RegionId) -> BlockId {
        self.blocks.push(Block { region, arguments: Few::new(), ops: Few::new() });
        BlockId(self.blocks.len() as u32 - 1)
    }

    pub fn append_block(&mut self, region: RegionId) -> BlockId {
        let block = self.new_block(region);
        self[region].blocks.push(block);
        block
    }

    /// The one block of a new region.
    pub fn lone_block(&mut self) -> BlockId {
        let region = self.new_region();
        self.append_block(region)
    }

    pub fn add_argument(&mut self, block: BlockId, value: ValueId) {
        self[value].origin = Origin::Argument(block);
        self[block].arguments.push(value);
    }

    /// Adds an operation to the end of a block, and empties the draft.
    pub fn append(&mut self, block: BlockId, kind: OpKind, at: u32, draft: &mut Draft) -> OpId {
        let op = OpId(self.ops.len() as u32);
        let (operands, results, attributes, successors) = Default::default();
        let region = None;
        self.ops.push(Op { kind, at, block, region, operands, results, attributes, successors });
        self[block].ops.push(op);
        self.rewrite(op, draft);
        op
    }

    /// Replaces an operation's parts, and empties the draft.
    pub fn rewrite(&mut self, id: OpId, draft: &mut Draft) {
        let op = &mut self.ops[id.index()];
        op.operands = Span::push(&mut self.value_pool, &draft.operands);
        op.results = Span::push(&mut self.value_pool, &draft.results);
        op.attributes = Span::push(&mut self.attribute_pool, &draft.attributes);
        op.successors = Span::push(&mut self.successor_pool, &draft.successors);
        op.region = draft.region;
        if let Some(region) = draft.region {
            self[region].owner = Some(id);
        }
        for (index, &result) in (0..).zip(&draft.results) {
            self[result].origin = Origin::Result(id, index);
        }
        draft.clear();
    }

    /// Whether checking or printing it is worth more threads than one.
    pub fn is_large(&self) -> bool {
        self.ops.len() >= LARGE_MODULE
    }

    /// Frees it, on another thread if that would take long.
    pub fn discard(self) {
        if self.is_large() {
            rayon::spawn(|| drop(self));
        }
    }

    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    pub fn operands(&self, op: OpId) -> &[ValueId] {
        self[op].operands.of(&self.value_pool)
    }

    /// The values that fill one slot of the operation's shape.
    #[inline]
    pub fn slot(&self, op: OpId, slot: u8) -> &[ValueId] {
        if slot == RESULT {
            return self.results(op);
        }
        let operands = self.operands(op);
        &operands[self[op].kind.shape().span(slot, operands.len())]
    }

    pub fn results(&self, op: OpId) -> &[ValueId] {
        self[op].results.of(&self.value_pool)
    }

    pub fn attributes(&self, op: OpId) -> &[(Name, AttrId)] {
        self[op].attributes.of(&self.attribute_pool)
    }

    pub fn attribute(&self, op: OpId, name: Name) -> Option<AttrId> {
        find(self.attributes(op), name)
    }

    pub fn successors(&self, op: OpId) -> &[Successor] {
        self[op].successors.of(&self.successor_pool)
    }

    /// Each successor, with the values passed to it.
    pub fn edges(&self, op: OpId) -> impl Iterator<Item = (BlockId, &[ValueId])> {
        let (operands, successors) = (self.operands(op), self.successors(op));
        let passed: u32 = successors.iter().map(|successor| successor.argument_count).sum();
        let mut rest = &operands[operands.len() - passed as usize..];
        successors.iter().map(move |successor| {
            let arguments;
            (arguments, rest) = rest.split_at(successor.argument_count as usize);
            (successor.block, arguments)
        })
    }

    /// The blocks that a block branches to, once for each edge.
    pub fn targets(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        let last = self[block].ops.last().filter(|&&op| self[op].kind.is_terminator());
        last.into_iter().flat_map(|&op| self.successors(op)).map(|successor| successor.block)
    }

    /// The blocks of an operation's region.
    pub fn blocks(&self, op: OpId) -> &[BlockId] {
        self[op].region.map_or(&[], |region| &self[region].blocks)
    }

    /// The operations directly inside an operation.
    pub fn children(&self, op: OpId) -> impl DoubleEndedIterator<Item = OpId> {
        self.blocks(op).iter().flat_map(|&block| &self[block].ops).copied()
    }

    pub fn parent(&self, op: OpId) -> Option<OpId> {
        self[self[self[op].block].region].owner
    }

    /// The operations around an operation, innermost first.
    pub fn ancestors(&self, op: OpId) -> impl Iterator<Item = OpId> {
        std::iter::successors(self.parent(op), |&op| self.parent(op))
    }

    pub fn definition(&self, value: ValueId) -> Option<OpId> {
        match self[value].origin {
            Origin::Result(op, _) => Some(op),
            _ => None,
        }
    }
}
