//! A function's blocks: merge instructions become regions, and phis become block arguments.

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::Importer;
use super::binary::Instruction;
use super::nesting::{Merge, Nesting, Node, Scope};
use crate::fault::{Result, ensure, fail};
use crate::grammar::Id;
use crate::ir::{BlockId, Draft, Few, Ir, OpId, RegionId, Successor, ValueId};
use crate::tables::{enums, name, op, opcode};

/// A block of the binary.
struct Block<'a> {
    label: Instruction<'a>,
    phis: Vec<Instruction<'a>>,
    code: Few<Instruction<'a>, 2>,
    merge: Option<Instruction<'a>>,
    end: Instruction<'a>,
}

/// A selection or loop that is a region.
pub struct Construct {
    /// The block that holds the operation, and the region's first block.
    outer: BlockId,
    entry: BlockId,
    /// Whether `outer` is the block of a loop's one predecessor, which then needs no branch.
    follows_directly: bool,
    op: Option<OpId>,
    passed: Few<ValueId>,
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

/// Whether an instruction may stand between blocks.
fn is_remark(instruction: &Instruction) -> bool {
    matches!(instruction.opcode, opcode::LINE | opcode::NO_LINE)
}

/// The blocks, and the remarks after the last. `pending` goes to the first block.
fn split<'a>(
    mut pending: Vec<Instruction<'a>>,
    code: &[Instruction<'a>],
) -> Result<(Vec<Block<'a>>, Vec<Instruction<'a>>)> {
    let (mut blocks, mut open) = (Vec::with_capacity(8), None);
    let misplaced = |it: &Instruction| fail!(it.at, "`Op{}` is out of place", it.entry.name());
    pending.iter().find(|it| !is_remark(it)).map_or(Ok(()), misplaced)?;
    for &next in code {
        match (next.opcode, &mut open) {
            (opcode::LABEL, None) => {
                let code = pending.drain(..).collect();
                open = Some(Block { label: next, phis: Vec::new(), code, merge: None, end: next });
            }
            (_, None) if is_remark(&next) => pending.push(next),
            (opcode::PHI, Some(block)) if !blocks.is_empty() => block.phis.push(next),
            (opcode::SELECTION_MERGE | opcode::LOOP_MERGE, Some(block))
                if block.merge.is_none() =>
            {
                block.merge = Some(next);
            }
            (_, Some(block)) if next.entry.ends_block() => {
                block.end = next;
                blocks.extend(open.take());
            }
            (opcode::LABEL | opcode::SELECTION_MERGE | opcode::LOOP_MERGE, _) | (_, None) => {
                misplaced(&next)?;
            }
            (_, Some(block)) => block.code.push(next),
        }
    }
    match open {
        Some(block) => fail!(block.label.at, "the block has no branch or return"),
        None => Ok((blocks, pending)),
    }
}

impl<'a> Importer<'a> {
    /// Fills a function's region, and gives the remarks that no block follows.
    pub(super) fn blocks(
        &mut self,
        region: RegionId,
        parameters: &[Instruction<'a>],
        remarks: Vec<Instruction<'a>>,
        code: &[Instruction<'a>],
    ) -> Result<Vec<Instruction<'a>>> {
        let (blocks, left_over) = split(remarks, code)?;
        if blocks.is_empty() {
            return Ok(left_over);
        }
        self.body.places.extend(blocks.iter().map(|block| block.label.id).zip(0..));
        let nodes = blocks.iter().map(|block| self.node(block)).collect::<Result<Vec<_>>>()?;
        self.body.nesting = Nesting::of(&nodes);
        self.lay_out_blocks(region, &blocks);
        (0..).zip(&blocks).try_for_each(|(place, block)| self.declare_values(place, block))?;

        self.block = self.body.tails[&0];
        for parameter in parameters {
            self.ir.add_argument(self.block, self.body.values[&parameter.id].0);
            self.annotate(parameter.id)?;
        }
        for place in self.body.nesting.order.clone() {
            self.block(place, &blocks)?;
        }
        self.close_regions();
        Ok(left_over)
    }

    fn place(&self, label: Id) -> Result<usize> {
        match self.body.places.get(&label) {
            Some(0) => fail!(self.at, "nothing may branch to a function's first block"),
            Some(&place) => Ok(place),
            None => fail!(self.at, "%{label} is no block of this function"),
        }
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

    fn labels(&mut self, end: Instruction<'a>) -> Result<Few<Id>> {
        Ok(match end.opcode {
            opcode::BRANCH => end.words.into(),
            opcode::BRANCH_CONDITIONAL => end.words[1..3].into(),
            opcode::SWITCH => {
                let cases = self.cases(end)?.1.map(|case| case[case.len() - 1]);
                std::iter::once(end.words[1]).chain(cases).collect()
            }
            _ => Few::new(),
        })
    }

    fn node(&mut self, block: &Block<'a>) -> Result<Node> {
        self.at = block.end.at;
        let labels = self.labels(block.end)?;
        let targets = labels.into_iter().map(|label| self.place(label)).collect::<Result<_>>()?;
        let Some(merge) = block.merge else { return Ok(Node { targets, merge: None }) };
        let (latch, is_plain) = match (merge.opcode, merge.words, block.end.opcode) {
            (opcode::LOOP_MERGE, &[_, latch, control, ref values @ ..], end) => {
                let branches = matches!(end, opcode::BRANCH | opcode::BRANCH_CONDITIONAL);
                let is_plain = branches && values.is_empty() && enums::LOOP_CONTROL.has(control);
                (Some(self.place(latch)?), is_plain)
            }
            (_, &[_, control], opcode::BRANCH_CONDITIONAL | opcode::SWITCH) => {
                (None, enums::SELECTION_CONTROL.has(control))
            }
            _ => (None, false),
        };
        let (block, is_plain) = (self.place(merge.words[0])?, is_plain && self.nests);
        Ok(Node { targets, merge: Some(Merge { block, latch, is_plain }) })
    }

    /// Makes the regions and their blocks. What follows a region continues the block around it.
    fn lay_out_blocks(&mut self, function: RegionId, blocks: &[Block]) {
        let (ir, body) = (&mut self.ir, &mut self.body);
        let mut ranked = Vec::new();
        for &place in &body.nesting.order {
            let (around, merge) = (body.nesting.around[place], body.nesting.regions[place]);
            let entered_from = body.nesting.entered_from[place];
            let region_of = |ir: &Ir, header| ir[body.constructs[&header].entry].region;
            let mut new_block = |ir: &mut Ir, region, rank| {
                let block = ir.new_block(region);
                ranked.push((rank, block));
                block
            };
            let direct = entered_from.filter(|&from| blocks[from].end.opcode == opcode::BRANCH);
            let (mut head, mut tail);
            if let Some(header) = body.nesting.closes[place] {
                head = new_block(ir, region_of(ir, header), Rank::Merge);
                tail = body.constructs[&header].outer;
            } else if let Some(from) = direct {
                (head, tail) = (body.tails[&from], body.tails[&from]);
            } else {
                let latch = around.and_then(|header| body.nesting.regions[header]?.latch);
                let rank = if latch == Some(place) { Rank::Latch } else { Rank::Body(place) };
                head = new_block(ir, around.map_or(function, |it| region_of(ir, it)), rank);
                tail = head;
            }
            if merge.is_some() {
                let region = ir.new_region();
                let construct = Construct {
                    outer: tail,
                    entry: new_block(ir, region, Rank::Entry),
                    follows_directly: direct.is_some(),
                    op: None,
                    passed: Few::new(),
                    results: Default::default(),
                };
                if entered_from.is_some() {
                    head = new_block(ir, region, Rank::Header);
                    tail = head;
                }
                body.constructs.insert(place, construct);
            }
            body.heads.insert(place, head);
            body.tails.insert(place, tail);
        }
        ranked.sort_unstable();
        for (_, block) in ranked {
            let region = ir[block].region;
            ir[region].blocks.push(block);
        }
    }

    /// The region that a block's operations go to.
    fn scope_of(&self, place: usize) -> Scope {
        let nesting = &self.body.nesting;
        nesting.entered_from[place].map_or(nesting.around[place], |_| Some(place))
    }

    fn declare_values(&mut self, place: usize, block: &Block) -> Result {
        let scope = self.scope_of(place);
        for instruction in block.phis.iter().chain(&block.code).filter(|it| it.ty != 0) {
            self.at = instruction.at;
            let (ty, mut home) = (self.ty(instruction.ty)?, scope);
            let value = self.ir.new_value(ty);
            if instruction.opcode == opcode::PHI {
                home = self.body.nesting.closes[place].or(scope);
                self.ir.add_argument(self.body.heads[&place], value);
                for &[value, from] in instruction.words.as_chunks().0 {
                    self.body.incoming.entry((place, from)).or_default().push(value);
                }
            }
            self.body.values.insert(instruction.id, (value, home));
        }
        Ok(())
    }

    fn block(&mut self, place: usize, blocks: &[Block<'a>]) -> Result {
        let block = &blocks[place];
        (self.at, self.body.label) = (block.label.at, block.label.id);
        if let (Some(from), Some(merge)) = (self.body.nesting.entered_from[place], block.merge) {
            (self.block, self.body.scope) =
                (self.body.constructs[&place].outer, self.body.nesting.around[place]);
            let mut draft = Draft::default();
            self.pass_arguments(place, blocks[from].label.id, &mut draft)?;
            self.open_region(place, merge)?;
            self.append(op::BRANCH, draft);
        }
        (self.block, self.body.scope) = (self.body.tails[&place], self.scope_of(place));
        std::iter::once(&block.label).chain(&block.phis).try_for_each(|it| self.annotate(it.id))?;
        for &instruction in &block.code {
            self.at = instruction.at;
            self.local(instruction)?;
        }
        if let Some(merge) = block.merge {
            self.at = merge.at;
            match self.body.nesting.regions[place] {
                Some(Merge { latch: None, .. }) => self.open_region(place, merge)?,
                Some(_) => {}
                None => self.extension(merge, None)?,
            }
        }
        self.at = block.end.at;
        match block.end.opcode {
            opcode::BRANCH..=opcode::SWITCH => self.branch(place, block.end),
            _ => self.local(block.end),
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
        self.body.constructs.entry(header).and_modify(|construct| construct.op = Some(op));
        (self.block, self.body.scope) = (self.body.constructs[&header].entry, Some(header));
        Ok(())
    }

    /// Gives each region the results that later code has asked for.
    fn close_regions(&mut self) {
        for (place, closed) in self.body.nesting.closes.iter().enumerate() {
            let Some(construct) = closed.and_then(|it| self.body.constructs.remove(&it)) else {
                continue;
            };
            let op = construct.op.expect("every header has been visited");
            let mut draft = Draft {
                results: construct.passed.iter().map(|value| construct.results[value]).collect(),
                attributes: self.ir.attributes(op).into(),
                region: Some(self.ir[construct.entry].region),
                ..Draft::default()
            };
            self.ir.rewrite(op, &mut draft);
            draft.operands = construct.passed;
            self.ir.append(self.body.heads[&place], op::MLIR_MERGE, self.ir[op].at, &mut draft);
        }
    }

    fn branch(&mut self, from: usize, end: Instruction<'a>) -> Result {
        let mut draft = Draft::default();
        if end.opcode != opcode::BRANCH {
            draft.operands.push(self.value(end.words[0])?);
        }
        for label in self.labels(end)? {
            let to = self.place(label)?;
            if self.body.nesting.entered_from[to] != Some(from) {
                self.pass_arguments(to, self.body.label, &mut draft)?;
            } else if self.body.constructs[&to].follows_directly {
                return Ok(());
            } else {
                let block = self.body.constructs[&to].outer;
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
        let block = self.body.heads[&to];
        let is_whole = ids.len() == self.ir[block].arguments.len();
        ensure!(is_whole, self.at, "each phi of the target must have one value for %{from}");
        draft.successors.push(Successor { block, argument_count: ids.len() as u32 });
        ids.into_iter().try_for_each(|id| self.value(id).map(|value| draft.operands.push(value)))
    }

    /// A block that an instruction of the extension names.
    pub(super) fn named_block(&self, label: Id) -> Result<BlockId> {
        let block = self.body.heads[&self.body.places[&label]];
        let is_near = self.ir[block].region == self.ir[self.block].region;
        ensure!(is_near, self.at, "%{label} lies in another region");
        Ok(block)
    }
}
