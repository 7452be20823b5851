//! A function's blocks: merge instructions become regions, and phis become block arguments.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::Importer;
use super::functions::Local;
use super::nesting::EnclosingRegion;
use crate::binary::Instruction;
use crate::binary::blocks::{Block, Merge, is_remark, misplaced, node, split};
use crate::error::{Result, ensure, fail};
use crate::grammar::Id;
use crate::ir::{BlockId, Draft, Ir, OpId, Origin, RegionId, SmallList, Successor, ValueId};
use crate::tables::{enums, name, op, opcode};

/// A selection or loop that is a region.
pub struct Construct {
    region: RegionId,
    /// The block that holds the operation, and the region's first block.
    outer: BlockId,
    entry: BlockId,
    /// Whether `outer` is the block of a loop's one predecessor, which then needs no branch.
    follows_directly: bool,
    op: Option<OpId>,
    passed: SmallList<ValueId>,
    results: FxHashMap<ValueId, ValueId>,
}

impl Construct {
    /// The operation's result that stands for a value of its region.
    pub fn pass_out(&mut self, ir: &mut Ir, value: ValueId) -> ValueId {
        *self.results.entry(value).or_insert_with(|| {
            self.passed.push(value);
            ir.new_value(ir[value].ty)
        })
    }
}

/// Where in its region a block stands.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Entry,
    Header,
    Body(usize),
    Latch,
    Merge,
}

impl<'a> Importer<'a> {
    /// Fills a function's region, and gives the lines that no block follows. `remarks` stood before
    /// the first block.
    pub(super) fn blocks(
        &mut self,
        region: RegionId,
        parameters: &[Instruction<'a>],
        remarks: Vec<Instruction<'a>>,
        code: Range<usize>,
    ) -> Result<Vec<Instruction<'a>>> {
        let (binary, blocks) = (self.binary, split(self.binary, code.clone())?);
        remarks.iter().find(|&&it| !is_remark(it)).map_or(Ok(()), |&it| misplaced(it))?;
        (0..)
            .zip(&blocks)
            .for_each(|(place, block)| self.body.set(block.label, Local::Block(place)));
        let mut nodes = Vec::with_capacity(blocks.len());
        for block in &blocks {
            let mut node = node(binary, block, |label, at| self.place(label, at))?;
            node.merge.iter_mut().for_each(|merge| merge.is_plain &= self.nests);
            nodes.push(node);
        }
        self.body.nesting.compute(&nodes);
        self.lay_out_blocks(region, &blocks);
        blocks
            .iter()
            .enumerate()
            .try_for_each(|(place, block)| self.declare_values(place, block))?;

        self.block = self.body.tails[0];
        for parameter in parameters {
            let value = self.declare_value(*parameter, None)?;
            self.ir.add_argument(self.block, value);
        }
        parameters.iter().try_for_each(|parameter| self.annotate(parameter.id))?;
        remarks.into_iter().try_for_each(|remark| self.remark(remark))?;
        // A debug scope after the last block ends up in it, since it cannot leave the function.
        let after_last = binary.range(blocks[blocks.len() - 1].end + 1..code.end);
        let (scopes, lines): (Vec<_>, _) = after_last.partition(|it| it.id != 0);
        for turn in 0..blocks.len() {
            let place = self.body.nesting.order[turn];
            self.block(place, &blocks, if place + 1 == blocks.len() { &scopes } else { &[] })?;
        }
        self.close_regions();
        Ok(lines)
    }

    fn place(&self, label: Id, at: u32) -> Result<usize> {
        match self.local_definition(label) {
            Local::Block(0) => fail!(at, "nothing may branch to a function's first block"),
            Local::Block(place) => Ok(place as usize),
            _ => fail!(at, "%{label} is no block of this function"),
        }
    }

    fn remark(&mut self, remark: Instruction<'a>) -> Result {
        if remark.ty != 0 {
            self.declare_value(remark, self.body.scope)?;
        }
        self.local(remark)
    }

    /// The width of a switch's selector, and the words of each case with its label.
    fn cases(
        &mut self,
        switch: Instruction<'a>,
    ) -> Result<(u32, std::slice::ChunksExact<'a, u32>)> {
        let ty = self.ty(self.definition(switch.words[0])?.ty)?;
        let width = self.ir.width(ty).unwrap_or(32);
        let cases = switch.words[2..].chunks_exact(width.div_ceil(32) as usize + 1);
        ensure!(cases.remainder().is_empty(), self.at, "the last case lacks its block");
        Ok((width, cases))
    }

    /// Makes the regions and their blocks. What follows a region continues the block around it.
    fn lay_out_blocks(&mut self, function: RegionId, blocks: &[Block]) {
        let (ir, body) = (&mut self.ir, &mut self.body);
        let mut ranked = Vec::with_capacity(2 * blocks.len());
        // Every entry is set below.
        body.heads.resize(blocks.len(), self.block);
        body.tails.resize(blocks.len(), self.block);
        body.constructs.clear();
        body.constructs.resize_with(blocks.len(), || None);
        for turn in 0..blocks.len() {
            let place = body.nesting.order[turn];
            let (around, merge) = (body.nesting.around[place], body.nesting.regions[place]);
            let entered_from = body.nesting.entered_from[place];
            let mut new_block = |ir: &mut Ir, region, rank| {
                let block = ir.new_block(region);
                ranked.push((rank, block));
                block
            };
            let direct = entered_from
                .filter(|&from| self.binary.get(blocks[from].end).opcode == opcode::BRANCH);
            let (mut head, mut tail);
            if let Some(header) = body.nesting.closes[place] {
                head = new_block(ir, body.construct(header).region, Rank::Merge);
                tail = body.construct(header).outer;
            } else if let Some(from) = direct {
                (head, tail) = (body.tails[from], body.tails[from]);
            } else {
                let latch = around.and_then(|header| body.nesting.regions[header]?.latch);
                let rank = if latch == Some(place) { Rank::Latch } else { Rank::Body(place) };
                head = new_block(ir, around.map_or(function, |it| body.construct(it).region), rank);
                tail = head;
            }
            if merge.is_some() {
                let region = ir.new_region();
                let construct = Construct {
                    region,
                    outer: tail,
                    entry: new_block(ir, region, Rank::Entry),
                    follows_directly: direct.is_some(),
                    op: None,
                    passed: SmallList::new(),
                    results: Default::default(),
                };
                if entered_from.is_some() {
                    head = new_block(ir, region, Rank::Header);
                    tail = head;
                }
                body.constructs[place] = Some(construct);
            }
            (body.heads[place], body.tails[place]) = (head, tail);
        }
        ranked.sort_unstable();
        ranked.into_iter().for_each(|(_, block)| ir.place_block(block));
    }

    /// The region that a block's operations go to.
    fn scope_of(&self, place: usize) -> EnclosingRegion {
        let nesting = &self.body.nesting;
        nesting.entered_from[place].map_or(nesting.around[place], |_| Some(place))
    }

    #[inline]
    fn declare_value(
        &mut self,
        instruction: Instruction,
        home: EnclosingRegion,
    ) -> Result<ValueId> {
        self.at = instruction.at;
        let ty = self.ty(instruction.ty)?;
        let value = self.ir.new_value(ty);
        self.body.set_value(instruction.index, value, home);
        Ok(value)
    }

    fn declare_values(&mut self, place: usize, block: &Block) -> Result {
        let (binary, scope) = (self.binary, self.scope_of(place));
        for instruction in binary.range(block.label + 1..block.end) {
            if instruction.opcode == opcode::PHI {
                let value =
                    self.declare_value(instruction, self.body.nesting.closes[place].or(scope))?;
                self.ir.add_argument(self.body.heads[place], value);
                for &[value, from] in instruction.words.as_chunks().0 {
                    self.body.incoming.entry((place, from)).or_default().push(value);
                }
            } else if instruction.ty != 0 {
                self.declare_value(instruction, scope)?;
            }
        }
        Ok(())
    }

    /// `remarks` go after the block's own code.
    fn block(&mut self, place: usize, blocks: &[Block], remarks: &[Instruction<'a>]) -> Result {
        let (binary, block) = (self.binary, &blocks[place]);
        let (label, merge) = (binary.get(block.label), block.merge.map(|index| binary.get(index)));
        (self.at, self.body.label) = (label.at, label.id);
        if let (Some(from), Some(merge)) = (self.body.nesting.entered_from[place], merge) {
            (self.block, self.body.scope) =
                (self.body.construct(place).outer, self.body.nesting.around[place]);
            let mut draft = Draft::default();
            self.pass_arguments(place, binary.get(blocks[from].label).id, &mut draft)?;
            self.open_region(place, merge)?;
            self.append(op::BRANCH, draft);
        }
        (self.block, self.body.scope) = (self.body.tails[place], self.scope_of(place));
        self.annotate(label.id)?;
        binary.range(block.remarks.clone()).try_for_each(|remark| self.remark(remark))?;
        for instruction in binary.range(block.label + 1..block.end) {
            match instruction.opcode {
                opcode::SELECTION_MERGE | opcode::LOOP_MERGE => {}
                opcode::PHI => self.annotate(instruction.id)?,
                _ => self.local(instruction)?,
            }
        }
        remarks.iter().try_for_each(|&remark| self.remark(remark))?;
        if let Some(merge) = merge {
            self.at = merge.at;
            match self.body.nesting.regions[place] {
                Some(Merge { latch: None, .. }) => self.open_region(place, merge)?,
                Some(_) => {}
                None => self.extension(merge, None)?,
            }
        }
        let end = binary.get(block.end);
        self.at = end.at;
        match end.opcode {
            opcode::BRANCH..=opcode::SWITCH => self.branch(place, end),
            _ => self.local(end),
        }
    }

    /// Adds the selection or loop, and goes on in its first block.
    fn open_region(&mut self, header: usize, merge: Instruction) -> Result {
        let (kind, key, table) = match merge.opcode {
            opcode::LOOP_MERGE => (op::MLIR_LOOP, name::LOOP_CONTROL, enums::LOOP_CONTROL),
            _ => (op::MLIR_SELECTION, name::SELECTION_CONTROL, enums::SELECTION_CONTROL),
        };
        let attributes = smallvec![(key, self.choice(table, merge.words[merge.words.len() - 1])?)];
        let op = self.append(kind, Draft { attributes, ..Draft::default() });
        self.body.construct(header).op = Some(op);
        (self.block, self.body.scope) = (self.body.construct(header).entry, Some(header));
        Ok(())
    }

    /// Gives each region the results that later code has asked for.
    fn close_regions(&mut self) {
        for (place, closed) in self.body.nesting.closes.iter().enumerate() {
            let Some(construct) = closed.and_then(|it| self.body.constructs[it].take()) else {
                continue;
            };
            let op = construct.op.expect("every header has been visited");
            let mut draft = Draft {
                results: construct.passed.iter().map(|value| construct.results[value]).collect(),
                attributes: self.ir.attributes(op).into(),
                region: Some(construct.region),
                ..Draft::default()
            };
            self.ir.rewrite(op, &mut draft);
            draft.operands = construct.passed;
            self.ir.append(self.body.heads[place], op::MLIR_MERGE, self.ir[op].at, &mut draft);
        }
    }

    fn branch(&mut self, from: usize, end: Instruction<'a>) -> Result {
        let mut draft = Draft::default();
        if end.opcode != opcode::BRANCH {
            draft.operands.push(self.value(end.words[0])?);
        }
        for (_, label) in self.binary.targets(end) {
            let to = self.place(label, end.at)?;
            if self.body.nesting.entered_from[to] != Some(from) {
                self.pass_arguments(to, self.body.label, &mut draft)?;
            } else if self.body.construct(to).follows_directly {
                return Ok(());
            } else {
                let block = self.body.construct(to).outer;
                draft.successors.push(Successor { block, argument_count: 0 });
            }
        }
        let kind = match (end.opcode, end.words) {
            (opcode::BRANCH, _) => op::BRANCH,
            (opcode::BRANCH_CONDITIONAL, [_, _, _, weights @ ..]) => {
                if !weights.is_empty() {
                    draft.attributes.push((name::BRANCH_WEIGHTS, self.ir.i32_array(weights)));
                }
                op::BRANCH_CONDITIONAL
            }
            _ => {
                let passed =
                    draft.successors.first().map_or(0, |default| default.argument_count as usize);
                for value in
                    &mut draft.operands[1..][..if self.options.strict { passed } else { 0 }]
                {
                    // Only the results of regions are not yet defined.
                    if self.ir[*value].origin == Origin::Pending {
                        *value = self.lone_result(*value).unwrap_or(*value);
                    }
                }
                let (width, cases) = self.cases(end)?;
                let value = |case: &[u32]| super::globals::bits(&case[..case.len() - 1], width);
                let ty = self.ir[draft.operands[0]].ty;
                draft
                    .attributes
                    .extend(self.ir.switch_cases(cases.filter_map(value).collect(), ty));
                op::SWITCH
            }
        };
        self.append(kind, draft);
        Ok(())
    }

    /// Adds a successor, with the values that its phis take from the block `from`.
    fn pass_arguments(&mut self, to: usize, from: Id, draft: &mut Draft) -> Result {
        let ids = self.body.incoming.get(&(to, from)).cloned().unwrap_or_default();
        let block = self.body.heads[to];
        let is_whole = ids.len() == self.ir[block].arguments.len();
        ensure!(is_whole, self.at, "each phi of the target must have one value for %{from}");
        draft.successors.push(Successor { block, argument_count: ids.len() as u32 });
        ids.into_iter().try_for_each(|id| self.value(id).map(|value| draft.operands.push(value)))
    }

    /// A block that an instruction of the extension names.
    pub(super) fn named_block(&self, label: Id, place: u32) -> Result<BlockId> {
        let block = self.body.heads[place as usize];
        let is_near = self.ir[block].region == self.ir[self.block].region;
        ensure!(is_near, self.at, "%{label} lies in another region");
        Ok(block)
    }
}
