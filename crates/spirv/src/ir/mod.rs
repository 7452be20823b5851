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

use std::cell::RefCell;
use std::ops::{Index, IndexMut};

pub use attributes::{Attr, AttrId, Name, TargetEnv, VceTriple};
pub use dominance::{Dominators, Graph};
use interner::Interner;
use rustc_hash::FxHashSet;
pub use types::{
    Container, DYNAMIC, Decoration, Float, Image, Length, Member, Sign, Struct, Type, TypeId,
};

use crate::dialect::{OpKind, RESULT};
use crate::tables::name;

/// A list that is nearly always short, and then needs no allocation.
pub type SmallList<T, const USUAL: usize = 4> = smallvec::SmallVec<[T; USUAL]>;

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
struct PoolRange(u32, u32);

impl PoolRange {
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
    /// Whether an import has verified its attributes and types already, or for a function its body.
    pub is_verified: bool,
    /// The byte of the input that it came from.
    pub at: u32,
    pub block: BlockId,
    /// Where its operands start in the pool, where its results start, and where they end.
    values: [u32; 3],
    attributes: PoolRange,
    /// Its place in [`Ir::controls`], which is past the end for most operations.
    control: u32,
}

const NO_CONTROL: u32 = u32::MAX;

/// What only branches and operations with a region have.
struct Control {
    region: Option<RegionId>,
    successors: PoolRange,
}

pub struct Value {
    pub ty: TypeId,
    pub origin: Origin,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// Used, but not yet defined.
    Pending,
    Result(OpId),
    Argument(BlockId),
}

pub struct Block {
    pub region: RegionId,
    /// Its place among the region's blocks.
    pub place: u32,
    pub arguments: SmallList<ValueId>,
    pub ops: SmallList<OpId>,
}

#[derive(Default)]
pub struct Region {
    pub owner: Option<OpId>,
    pub blocks: SmallList<BlockId>,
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
    pub operands: SmallList<ValueId>,
    pub results: SmallList<ValueId>,
    pub attributes: SmallList<(Name, AttrId)>,
    pub successors: SmallList<Successor>,
    pub region: Option<RegionId>,
}

impl Draft {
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
    controls: Vec<Control>,
    /// The array and struct constants that have been found to fit their types.
    pub fitting_constants: RefCell<FxHashSet<(AttrId, TypeId)>>,
    /// The definitions of aliases and resources as they were written, if foreign text may use them.
    pub foreign_definitions: String,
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
        self.blocks.push(Block {
            region,
            place: 0,
            arguments: SmallList::new(),
            ops: SmallList::new(),
        });
        BlockId(self.blocks.len() as u32 - 1)
    }

    pub fn append_block(&mut self, region: RegionId) -> BlockId {
        let block = self.new_block(region);
        self.place_block(block);
        block
    }

    /// Makes a block the last of its region.
    pub fn place_block(&mut self, block: BlockId) {
        let region = self[block].region;
        self[block].place = self[region].blocks.len() as u32;
        self[region].blocks.push(block);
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
        let (values, attributes, control) = self.store(op, draft);
        self.ops.push(Op { kind, is_verified: false, at, block, values, attributes, control });
        self[block].ops.push(op);
        op
    }

    /// Replaces an operation's parts, and empties the draft.
    pub fn rewrite(&mut self, id: OpId, draft: &mut Draft) {
        let parts = self.store(id, draft);
        let op = &mut self[id];
        (op.values, op.attributes, op.control) = parts;
    }

    /// A copy of an operation's parts, to change and give to [`Ir::rewrite`].
    pub fn draft_of(&self, op: OpId) -> Draft {
        Draft {
            operands: self.operands(op).into(),
            results: self.results(op).into(),
            attributes: self.attributes(op).into(),
            successors: self.successors(op).into(),
            region: self.region(op),
        }
    }

    /// Gives an operation an attribute, in place of any that has that name.
    pub fn set_attribute(&mut self, op: OpId, name: Name, value: Option<AttrId>) {
        let mut draft = self.draft_of(op);
        draft.attributes.retain(|entry| entry.0 != name);
        draft.attributes.extend(value.map(|value| (name, value)));
        self.rewrite(op, &mut draft);
    }

    #[inline(always)]
    fn store(&mut self, op: OpId, draft: &mut Draft) -> ([u32; 3], PoolRange, u32) {
        let values = self.store_values(op, &draft.operands, &draft.results);
        draft.operands.clear();
        draft.results.clear();
        if draft.attributes.is_empty() && draft.region.is_none() && draft.successors.is_empty() {
            return (values, PoolRange::default(), NO_CONTROL);
        }
        let (attributes, control) = self.store_others(op, draft);
        (values, attributes, control)
    }

    #[inline(always)]
    fn store_values(&mut self, op: OpId, operands: &[ValueId], results: &[ValueId]) -> [u32; 3] {
        let PoolRange(start, middle) = PoolRange::push(&mut self.value_pool, operands);
        for &result in results {
            self.value_pool.push(result);
            self[result].origin = Origin::Result(op);
        }
        [start, middle, self.value_pool.len() as u32]
    }

    fn store_others(&mut self, op: OpId, draft: &mut Draft) -> (PoolRange, u32) {
        let attributes = PoolRange::push(&mut self.attribute_pool, &draft.attributes);
        if let Some(symbol) = draft.attribute(name::SYM_NAME) {
            self.intern_symbol(symbol);
        }
        draft.attributes.clear();
        if draft.region.is_none() && draft.successors.is_empty() {
            return (attributes, NO_CONTROL);
        }
        let (region, successors) =
            (draft.region.take(), PoolRange::push(&mut self.successor_pool, &draft.successors));
        draft.successors.clear();
        self.controls.push(Control { region, successors });
        region.into_iter().for_each(|region| self[region].owner = Some(op));
        (attributes, self.controls.len() as u32 - 1)
    }

    /// How full each array is.
    pub fn checkpoint(&self) -> [usize; 8] {
        [
            self.ops.len(),
            self.values.len(),
            self.blocks.len(),
            self.regions.len(),
            self.controls.len(),
            self.value_pool.len(),
            self.attribute_pool.len(),
            self.successor_pool.len(),
        ]
    }

    /// Frees what has been added since a checkpoint, but for types and attributes.
    pub fn roll_back(&mut self, checkpoint: [usize; 8]) {
        let [ops, values, blocks, regions, controls, value_pool, attribute_pool, successor_pool] =
            checkpoint;
        self.ops.truncate(ops);
        self.values.truncate(values);
        self.blocks.truncate(blocks);
        self.regions.truncate(regions);
        self.controls.truncate(controls);
        self.value_pool.truncate(value_pool);
        self.attribute_pool.truncate(attribute_pool);
        self.successor_pool.truncate(successor_pool);
    }

    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    pub fn operands(&self, op: OpId) -> &[ValueId] {
        let [start, end, _] = self[op].values;
        PoolRange(start, end).of(&self.value_pool)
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
        let [_, start, end] = self[op].values;
        PoolRange(start, end).of(&self.value_pool)
    }

    pub fn attributes(&self, op: OpId) -> &[(Name, AttrId)] {
        self[op].attributes.of(&self.attribute_pool)
    }

    pub fn attribute(&self, op: OpId, name: Name) -> Option<AttrId> {
        find(self.attributes(op), name)
    }

    pub fn successors(&self, op: OpId) -> &[Successor] {
        let control = self.controls.get(self[op].control as usize);
        control.map_or(&[], |control| control.successors.of(&self.successor_pool))
    }

    pub fn region(&self, op: OpId) -> Option<RegionId> {
        self.controls.get(self[op].control as usize)?.region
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
    #[inline]
    pub fn targets(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        // The extension's operations only name blocks.
        let last = self[block].ops.last().filter(|&&op| self[op].kind.extension().is_none());
        last.map_or(&[][..], |&op| self.successors(op)).iter().map(|successor| successor.block)
    }

    /// The blocks of an operation's region.
    pub fn blocks(&self, op: OpId) -> &[BlockId] {
        self.region(op).map_or(&[], |region| &self[region].blocks)
    }

    /// The operations directly inside an operation.
    pub fn children(&self, op: OpId) -> impl DoubleEndedIterator<Item = OpId> {
        self.blocks(op).iter().flat_map(|&block| &self[block].ops).copied()
    }

    /// The operations inside an operation at any depth, each before those that it holds.
    pub fn descendants(&self, op: OpId) -> Vec<OpId> {
        let (mut all, mut pending) = (Vec::new(), Vec::from_iter(self.children(op).rev()));
        while let Some(next) = pending.pop() {
            all.push(next);
            pending.extend(self.children(next).rev());
        }
        all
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
            Origin::Result(op) => Some(op),
            _ => None,
        }
    }
}
