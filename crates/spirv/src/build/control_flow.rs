//! Functions: regions become merge instructions, and block arguments become phis.
//!
//! The first block of a selection or loop continues the block around it, and what follows the
//! region continues its merge block. So a binary has the blocks that the text has labels for.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Builder, Id, Section};
use crate::error::Result;
use crate::ir::{Attr, BlockId, Dominators, Graph, Ir, OpId, SmallList, Type, ValueId};
use crate::tables::{name, op, opcode};

/// From this minor version on, the two targets of a conditional branch must differ.
const DISTINCT_TARGETS_SINCE: u8 = 6;

#[derive(Default)]
pub struct Body<'a> {
    /// The block being written; 0 outside a function.
    pub label: Id,
    /// The symbols that the function refers to.
    pub uses: Vec<Id>,

    /// The operands of the `OpLoopMerge` that the current block is to end with, and its byte.
    loop_merge: Option<([u32; 3], u32)>,
    /// Where variables may still be added.
    variables_end: usize,
    /// The blocks with arguments, and where their phis go.
    phis: Vec<(usize, BlockId)>,
    /// For each block, the labels that branch to it and the values that they pass.
    incoming: FxHashMap<BlockId, Vec<(Id, &'a [ValueId])>>,
}

impl Body<'_> {
    pub fn is_open(&self) -> bool {
        self.label != 0
    }
}

/// The places of a region's blocks, each after its dominator.
fn block_order(ir: &Ir, owner: OpId) -> SmallList<usize, 8> {
    let blocks = ir.blocks(owner);
    let mut order: SmallList<_, 8> = (0..blocks.len()).collect();
    // Where an earlier block leads to each, as is usual, the order of the text serves.
    let mut is_reached = SmallList::<_, 16>::from_elem(false, blocks.len());
    let is_in_order = blocks.iter().enumerate().all(|(place, &block)| {
        let was_reached = place == 0 || is_reached[place];
        ir.targets(block).for_each(|target| is_reached[ir[target].place as usize] = true);
        was_reached
    });
    if is_in_order {
        return order;
    }
    let tree = Dominators::of(&Graph::of_blocks(ir, blocks));
    if order.iter().any(|&place| tree.parent(place) > Some(place)) {
        let unreached = (0..blocks.len()).filter(|&place| !tree.is_reachable(place));
        order = tree.order.iter().copied().chain(unreached).collect();
        if ir[owner].kind != op::FUNC {
            order.retain(|place| *place + 1 < blocks.len());
            order.push(blocks.len() - 1);
        }
    }
    order
}

impl<'a> Builder<'a> {
    pub(super) fn function(&mut self, op: OpId, id: Id) -> Result {
        let ir = self.ir;
        let (inputs, results) = ir.signature(op).unwrap_or_default();
        let section =
            if ir.blocks(op).is_empty() { Section::Declarations } else { Section::Definitions };
        let result = self.type_or_void(results.first().copied())?;
        let control = ir.word_of(op, name::FUNCTION_CONTROL).unwrap_or(0);
        let ty = self.global_operand(self.required(op, name::FUNCTION_TYPE))?;
        self.out.emit(section, opcode::FUNCTION, &[result, id, control, ty])?;
        for (index, (&input, parameter)) in inputs.iter().zip(id + 1..).enumerate() {
            let ty = self.ty(input)?;
            self.out.append(section, opcode::FUNCTION_PARAMETER, &[ty, parameter])?;
            for &(key, value) in ir.attributes_at(op, name::ARG_ATTRS, index) {
                if let ("spirv.decoration", &Attr::Enum(_, kind)) = (&ir[key], &ir[value]) {
                    self.decorate(&[parameter], kind, None)?;
                }
            }
        }
        if let Some(&entry) = ir.blocks(op).first() {
            let mut arguments = ir[entry].arguments.iter().zip(id + 1..);
            arguments.try_for_each(|(&argument, parameter)| self.alias(argument, parameter))?;
            self.body.uses.clear();
            let label = self.label(entry);
            self.start_block(label)?;
            self.body.variables_end = self.out.section(Section::Body).len();
            self.region(op)?;
            self.close_body(id)?;
        }
        self.out.append(section, opcode::FUNCTION_END, &[])
    }

    /// Moves the body to its section, with the variables and phis in their places.
    fn close_body(&mut self, function: Id) -> Result {
        let (ir, mut body) = (self.ir, std::mem::take(&mut self.body));
        let mut words = std::mem::take(self.out.section(Section::Body));
        let variables = std::mem::take(self.out.section(Section::Variables));
        let mut done = body.variables_end;
        self.out.section(Section::Definitions).extend(&words[..done]);
        self.out.section(Section::Definitions).extend(&variables);
        for &(position, block) in &body.phis {
            self.out.section(Section::Definitions).extend(&words[done..position]);
            done = position;
            self.out.at = ir[ir[block].ops[0]].at;
            for (index, &argument) in ir[block].arguments.iter().enumerate() {
                let mut operands = vec![self.ty(ir[argument].ty)?, self.value(argument)];
                for &(from, values) in body.incoming.get(&block).into_iter().flatten() {
                    operands.extend([self.value(values[index]), from]);
                }
                self.out.append(Section::Definitions, opcode::PHI, &operands)?;
            }
        }
        self.out.section(Section::Definitions).extend(&words[done..]);
        words.clear();
        *self.out.section(Section::Body) = words;
        if body.uses.len() > 1 {
            let mut seen = FxHashSet::default();
            body.uses.retain(|&symbol| seen.insert(symbol));
        }
        self.interfaces.uses.insert(function, body.uses);
        Ok(())
    }

    /// Drops what an error has left of a function.
    pub(super) fn abandon_function(&mut self) {
        self.body = Body::default();
        self.out.section(Section::Body).clear();
        self.out.section(Section::Variables).clear();
    }

    pub(super) fn label(&mut self, block: BlockId) -> Id {
        if self.labels[block.index()] == 0 {
            self.labels[block.index()] = self.out.new_id();
        }
        self.labels[block.index()]
    }

    fn start_block(&mut self, label: Id) -> Result {
        self.body.label = label;
        self.out.append(Section::Body, opcode::LABEL, &[label])
    }

    fn region(&mut self, owner: OpId) -> Result {
        let (ir, blocks) = (self.ir, self.ir.blocks(owner));
        for place in block_order(ir, owner) {
            let block = blocks[place];
            if place > 0 {
                self.out.at = ir[ir[block].ops[0]].at;
                self.labelled_block(block)?;
            }
            if let (op::MLIR_LOOP, 1, &[.., latch, merge]) = (ir[owner].kind, place, blocks) {
                let control = ir.word_of(owner, name::LOOP_CONTROL).unwrap_or(0);
                let operands = [self.label(merge), self.label(latch), control];
                self.out.at = ir[owner].at;
                self.out.examine(crate::grammar::Entry::core(opcode::LOOP_MERGE), &operands)?;

                self.body.loop_merge = Some((operands, ir[owner].at));
            }
            for &inner in &ir[block].ops {
                self.out.at = ir[inner].at;
                let is_header = place == 0 && ir[owner].kind == op::MLIR_SELECTION;
                if is_header && matches!(ir[inner].kind, op::BRANCH_CONDITIONAL | op::SWITCH) {
                    let control = ir.word_of(owner, name::SELECTION_CONTROL).unwrap_or(0);
                    let merge = self.label(blocks[blocks.len() - 1]);
                    self.local_instruction(opcode::SELECTION_MERGE, &[merge, control], owner)?;
                }
                self.local(inner)?;
            }
        }
        Ok(())
    }

    fn labelled_block(&mut self, block: BlockId) -> Result {
        let (ir, label) = (self.ir, self.label(block));
        self.start_block(label)?;
        for &argument in &ir[block].arguments {
            self.ty(ir[argument].ty)?;
            self.computes_with(ir[argument].ty, super::needs::Strength::Firm);
            self.variable_pointer(ir[argument].ty);
        }
        if !ir[block].arguments.is_empty() {
            self.body.phis.push((self.out.section(Section::Body).len(), block));
        }
        Ok(())
    }

    fn local(&mut self, op: OpId) -> Result {
        let ir = self.ir;
        match ir[op].kind {
            op::MLIR_SELECTION | op::MLIR_LOOP => self.region(op),
            op::MLIR_MERGE => {
                let results = ir.parent(op).map_or(&[][..], |owner| ir.results(owner));
                results.iter().zip(ir.operands(op)).try_for_each(|(&result, &value)| {
                    let id = self.value(value);
                    self.alias(result, id)
                })
            }
            op::BRANCH | op::BRANCH_CONDITIONAL | op::SWITCH => self.branch(op),
            _ => self.operation(op),
        }
    }

    /// Ends a loop's header. With `splits`, what was to end it goes to a block of its own.
    fn end_header(&mut self, splits: bool) -> Result {
        let Some((operands, at)) = self.body.loop_merge.take() else { return Ok(()) };
        let own_at = std::mem::replace(&mut self.out.at, at);
        self.out.append(Section::Body, opcode::LOOP_MERGE, &operands)?;
        self.out.at = own_at;
        if splits {
            let next = self.out.new_id();
            self.out.append(Section::Body, opcode::BRANCH, &[next])?;
            self.start_block(next)?;
        }
        Ok(())
    }

    /// Writes an instruction of the function, other than a branch.
    pub(super) fn local_instruction(
        &mut self,
        code: u32,
        mut operands: &[u32],
        op: OpId,
    ) -> Result {
        let ir = self.ir;
        let is_merge = matches!(code, opcode::SELECTION_MERGE | opcode::LOOP_MERGE);
        if self.body.loop_merge.is_some() && (is_merge || ir[op].kind.is_terminator()) {
            self.end_header(true)?;
        }
        let is_variable = matches!(code, opcode::VARIABLE | opcode::UNTYPED_VARIABLE_KHR);
        let is_at_start = self.out.section(Section::Body).len() == self.body.variables_end;
        if !is_variable && !is_at_start {
            return self.out.emit(Section::Body, code, operands);
        }
        let ty = ir.results(op).first().map(|&value| ir[value].ty);
        if ir[op].kind == op::VARIABLE {
            ty.into_iter().for_each(|ty| self.variable_needs(ty));
        }
        if !is_at_start {
            // A variable further down starts afresh each time that it is passed.
            if code == opcode::VARIABLE
                && !self.is_in_entry_block(op)
                && let [_, id, _, initializer] = operands[..]
            {
                self.out.append(Section::Body, opcode::STORE, &[id, initializer])?;
                operands = &operands[..3];
            }
            return self.out.emit(Section::Variables, code, operands);
        }
        self.out.emit(Section::Body, code, operands)?;
        let is_debugging = matches!(code, opcode::LINE | opcode::NO_LINE)
            || ir[op].kind.extension_opcode() == Some(opcode::EXT_INST)
                && ty.is_some_and(|ty| ir[ty] == Type::None);
        if is_variable || is_debugging {
            self.body.variables_end = self.out.section(Section::Body).len();
        }
        Ok(())
    }

    fn is_in_entry_block(&self, op: OpId) -> bool {
        let function = self.ir.parent(op).filter(|&owner| self.ir[owner].kind == op::FUNC);
        function.is_some_and(|function| self.ir.blocks(function)[0] == self.ir[op].block)
    }

    fn branch(&mut self, op: OpId) -> Result {
        let (ir, kind) = (self.ir, self.ir[op].kind);
        self.end_header(kind == op::SWITCH)?;
        let must_differ = kind == op::BRANCH_CONDITIONAL
            && (!self.declared.is_given || self.declared.minor >= DISTINCT_TARGETS_SINCE);

        // A phi has one value for each block, so a second edge with other values gets its own.
        let (mut targets, mut detours, mut first_values) =
            (SmallList::<_>::new(), Vec::new(), FxHashMap::default());
        let may_repeat = matches!(ir.successors(op), [a, b, rest @ ..] if a.block == b.block || !rest.is_empty());
        for (block, values) in ir.edges(op) {
            let (mut from, mut target) = (self.body.label, self.label(block));
            match first_values.get(&block) {
                None => first_values.extend(may_repeat.then_some((block, values))),
                Some(&first) if first == values && !must_differ => {
                    targets.push(target);
                    continue;
                }
                Some(_) => {
                    from = self.out.new_id();
                    detours.push((from, std::mem::replace(&mut target, from)));
                }
            }
            targets.push(target);
            if !values.is_empty() {
                self.body.incoming.entry(block).or_default().push((from, values));
            }
        }
        self.write_branch(op, &targets)?;
        for (detour, target) in detours {
            self.start_block(detour)?;
            self.out.append(Section::Body, opcode::BRANCH, &[target])?;
        }
        Ok(())
    }

    fn write_branch(&mut self, op: OpId, targets: &[Id]) -> Result {
        let ir = self.ir;
        if ir[op].kind == op::BRANCH {
            return self.out.append(Section::Body, opcode::BRANCH, targets);
        }
        let selector = ir.operands(op)[0];
        let mut operands = SmallList::<_, 8>::from_slice(&[self.value(selector), targets[0]]);
        if ir[op].kind == op::BRANCH_CONDITIONAL {
            let weights = ir.items(ir.attribute(op, name::BRANCH_WEIGHTS)).iter();
            operands.push(targets[1]);
            operands.extend(weights.map(|&weight| ir.integer(weight).unwrap_or(0) as u32));
            return self.out.append(Section::Body, opcode::BRANCH_CONDITIONAL, &operands);
        }
        for (case, &target) in ir.cases(op).zip(&targets[1..]) {
            operands.extend(self.scalar(case, ir[selector].ty, super::constants::FIXED).1);
            operands.push(target);
        }
        self.out.append(Section::Body, opcode::SWITCH, &operands)
    }
}
