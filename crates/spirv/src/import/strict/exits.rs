//! Rewrites each `break` and `continue` inside a selection, which MLIR's regions cannot say.
//!
//! The branch sets a flag, and goes to a new merge block of its selection. That block tests the flag,
//! and goes on to the next selection out, or to where the branch went before:
//!
//! ```text
//! if (c) { a(); break; } b();    becomes    if (c) { a(); flag = true; } if (flag) break; b();
//! ```
//!
//! Phis and values that the new edges would cut off from their uses go through variables.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::rewrite::{Code, FunctionGraph, Module};
use crate::binary::blocks::{Block, Node};
use crate::binary::{Binary, Instruction, Operand, visit};
use crate::grammar::Id;
use crate::import::nesting::Nesting;
use crate::ir::{Dominators, Graph};
use crate::tables::{opcode, storage};

const LONGEST_REPEATED: usize = 8;

/// The new blocks at the end of a selection, one for each block that a branch inside it went to.
#[derive(Default)]
struct Guard {
    /// By the place of that block: the label of the test, and the header of the next selection out.
    tests: BTreeMap<usize, (Id, Option<usize>)>,
}

struct Function {
    blocks: Vec<Block>,
    nodes: Vec<Node>,
    nesting: Nesting,
    /// By the place of the selection's header.
    guards: BTreeMap<usize, Guard>,
    /// The innermost selection that each edge leaves.
    exits: FxHashMap<(usize, usize), usize>,
    /// By the place of an exit's target, the variable that says that the code is on its way there.
    flags: BTreeMap<usize, Id>,
    /// The variable for each phi that becomes a load, and for each value that is loaded at its uses.
    phis: FxHashMap<Id, Id>,
    spilled: FxHashMap<Id, Id>,
    /// The pointers and images that no variable can hold, and that are computed again at their uses.
    repeated: FxHashSet<Id>,
    /// For the label of each block, the variables of those phis and what it stores in them.
    phi_stores: FxHashMap<Id, Vec<[Id; 2]>>,
    variables: Code,
}

/// `None` if the function has no such branch, or one that cannot be rewritten.
pub fn rewrite(
    module: &mut Module,
    FunctionGraph { blocks, nodes, nesting }: FunctionGraph,
    out: &mut Code,
) -> Option<()> {
    let (guards, exits, flags, phis, spilled, repeated, phi_stores, variables) = Default::default();
    let mut function = Function {
        blocks,
        nodes,
        nesting,
        guards,
        exits,
        flags,
        phis,
        spilled,
        repeated,
        phi_stores,
        variables,
    };
    function.find_exits(module)?;
    function.spill_phis(module)?;
    function.spill_values(module)?;
    function.write(module, out);
    Some(())
}

/// Whether a variable can hold values of a type.
fn can_store(binary: &Binary, ty: Id) -> bool {
    use opcode::*;
    binary.find(ty).is_some_and(|it| match it.opcode {
        TYPE_POINTER => it.words[0] == storage::PHYSICAL_STORAGE_BUFFER,
        code => matches!(
            code,
            TYPE_BOOL..=TYPE_MATRIX | TYPE_ARRAY | TYPE_STRUCT | TYPE_COOPERATIVE_MATRIX_KHR
        ),
    })
}

impl Function {
    fn variable(&mut self, module: &mut Module, ty: Id, initializer: Option<Id>) -> Id {
        let (at, id, new_pointer) =
            (module.declarations.origins[0], module.new_id(), module.new_id());
        let pointer = *module.pointers.entry(ty).or_insert_with(|| {
            module.declarations.push(
                at,
                opcode::TYPE_POINTER,
                &[new_pointer, storage::FUNCTION, ty],
            );
            new_pointer
        });
        self.variables.push(
            at,
            opcode::VARIABLE,
            &[&[pointer, id, storage::FUNCTION], initializer.as_slice()].concat(),
        );
        id
    }

    fn find_exits(&mut self, module: &mut Module) -> Option<()> {
        for from in self.nesting.tree.order.clone() {
            for to in self.nodes[from].targets.clone() {
                let Some([left, entered]) = self.nesting.crossing(from, to) else { continue };
                let is_selection =
                    |&header: &usize| self.nodes[header].merge.is_some_and(|it| it.latch.is_none());
                (entered.is_empty() && left.iter().all(is_selection)).then_some(())?;
                self.exits.insert((from, to), left[0]);
                for (depth, &header) in left.iter().enumerate() {
                    let tests = &mut self.guards.entry(header).or_default().tests;
                    tests
                        .entry(to)
                        .or_insert_with(|| (module.new_id(), left.get(depth + 1).copied()));
                }
                if !self.flags.contains_key(&to) {
                    let flag = self.variable(module, module.bool_type, Some(module.truths[0]));
                    self.flags.insert(to, flag);
                }
            }
        }
        (!self.exits.is_empty()).then_some(())
    }

    /// The selection whose guard an edge now goes to. `from` is `None` for an edge from a guard.
    fn diversion(&self, from: Option<usize>, to: usize) -> Option<usize> {
        let exit = from.and_then(|from| self.exits.get(&(from, to))).copied();
        let repeats = from.is_some_and(|from| self.nesting.repeats(from, to));
        exit.or(
            self.nesting.closes[to].filter(|header| self.guards.contains_key(header) && !repeats)
        )
    }

    /// The blocks whose predecessors change lose their phis.
    fn spill_phis(&mut self, module: &mut Module) -> Option<()> {
        for place in 0..self.blocks.len() {
            if !self.flags.contains_key(&place) && self.diversion(None, place).is_none() {
                continue;
            }
            let code = module.binary.range(self.blocks[place].label..self.blocks[place].end);
            for phi in code.filter(|it| it.opcode == opcode::PHI) {
                let variable = can_store(module.binary, phi.ty)
                    .then(|| self.variable(module, phi.ty, None))?;
                self.phis.insert(phi.id, variable);
                for &[value, from] in phi.words.as_chunks().0 {
                    self.phi_stores.entry(from).or_default().push([variable, value]);
                }
            }
        }
        Some(())
    }

    /// The dominators after the change. Each guard is one more node.
    fn new_dominators(&self) -> Dominators {
        let (mut graph, count) = (Graph::default(), self.blocks.len());
        let numbers: FxHashMap<_, _> = self.guards.keys().copied().zip(count..).collect();
        let arrival = |from, to| self.diversion(from, to).map_or(to, |header| numbers[&header]);
        for (from, node) in self.nodes.iter().enumerate() {
            graph.push(node.targets.iter().map(|&to| arrival(Some(from), to)));
        }
        for (&header, guard) in &self.guards {
            let onward = guard
                .tests
                .iter()
                .map(|(&to, test)| test.1.map_or(arrival(None, to), |it| numbers[&it]));
            graph.push(onward.chain(self.nodes[header].merge.map(|merge| merge.block)));
        }
        Dominators::of(&graph)
    }

    fn spill_values(&mut self, module: &mut Module) -> Option<()> {
        let (binary, tree, mut cut_off) = (module.binary, self.new_dominators(), Vec::new());
        let code = self.blocks[0].label..self.blocks[self.blocks.len() - 1].end;
        let block_of = |id| {
            let index = binary.index_of(id).filter(|index| code.contains(index))?;
            Some(self.blocks.partition_point(|block| block.label <= index) - 1)
        };
        for (place, block) in self.blocks.iter().enumerate() {
            for it in binary.range(block.label..block.end + 1) {
                for (word, id) in value_operands(binary, &it) {
                    let used_in = if it.opcode == opcode::PHI {
                        block_of(it.words[word + 1])?
                    } else {
                        place
                    };
                    if tree.is_reachable(used_in)
                        && block_of(id).is_some_and(|home| !tree.dominates(home, used_in))
                    {
                        cut_off.push(id);
                    }
                }
            }
        }
        while let Some(id) = cut_off.pop() {
            let source = binary.find(id).filter(|it| {
                it.is_local && !matches!(it.opcode, opcode::VARIABLE | opcode::FUNCTION_PARAMETER)
            });
            let Some(source) = source.filter(|_| !self.spilled.contains_key(&id)) else { continue };
            if can_store(binary, source.ty) {
                let variable = self.variable(module, source.ty, None);
                self.spilled.insert(id, variable);
            } else if self.repeated.insert(id) {
                can_repeat(binary, source, LONGEST_REPEATED).then_some(())?;
                cut_off.extend(value_operands(binary, &source).iter().map(|operand| operand.1));
            }
        }
        let mut phis = binary.range(code).filter(|it| it.opcode == opcode::PHI);
        phis.all(|phi| phi.words.iter().all(|id| !self.repeated.contains(id))).then_some(())
    }

    /// The id that gives a value here.
    fn reload(&self, module: &mut Module, out: &mut Code, at: u32, value: Id) -> Id {
        if let Some(source) = module.binary.find(value).filter(|_| self.repeated.contains(&value)) {
            let (mut words, id) = (source.words.to_vec(), module.new_id());
            for (word, operand) in value_operands(module.binary, &source) {
                words[word] = self.reload(module, out, at, operand);
            }
            out.copy(&Instruction { id, ..source }, &words);
            return id;
        }
        let Some(&variable) = self.spilled.get(&value) else { return value };
        let loaded = module.new_id();
        out.push(at, opcode::LOAD, &[module.binary.type_of(value), loaded, variable]);
        loaded
    }

    fn write(&self, module: &mut Module, out: &mut Code) {
        // A phi that stays takes a spilled value from a load at the end of the block that it names.
        let mut late_loads = FxHashMap::<Id, Vec<[Id; 2]>>::default();
        let mut bodies = Vec::new();
        for place in 0..self.blocks.len() {
            bodies.push(self.body(module, place, &mut late_loads));
        }
        for (place, body) in bodies.iter().enumerate() {
            let label = module.binary.get(self.blocks[place].label);
            if let Some(header) = self.diversion(None, place) {
                self.write_guard(module, out, header, label);
            }
            out.append(body);
            for &[loaded, value] in late_loads.get(&label.id).into_iter().flatten() {
                out.push(
                    label.at,
                    opcode::LOAD,
                    &[module.binary.type_of(value), loaded, self.spilled[&value]],
                );
            }
            for &[variable, value] in self.phi_stores.get(&label.id).into_iter().flatten() {
                let value = self.reload(module, out, label.at, value);
                out.push(label.at, opcode::STORE, &[variable, value]);
            }
            self.write_end(module, out, place);
        }
    }

    /// A block without its merge instruction and its branch.
    fn body(
        &self,
        module: &mut Module,
        place: usize,
        late_loads: &mut FxHashMap<Id, Vec<[Id; 2]>>,
    ) -> Code {
        let (binary, block, mut out) = (module.binary, &self.blocks[place], Code::default());
        let label = binary.get(block.label);
        out.copy(&label, &[]);
        if place == 0 {
            out.append(&self.variables);
        }
        if let Some(&flag) = self.flags.get(&place) {
            out.push(label.at, opcode::STORE, &[flag, module.truths[0]]);
        }
        for it in
            binary.range(block.label + 1..block.end).filter(|it| Some(it.index) != block.merge)
        {
            if let Some(&variable) = self.phis.get(&it.id) {
                out.push(it.at, opcode::LOAD, &[it.ty, it.id, variable]);
            } else {
                let mut words = it.words.to_vec();
                for (word, id) in value_operands(binary, &it) {
                    if it.opcode != opcode::PHI {
                        words[word] = self.reload(module, &mut out, it.at, id);
                    } else if self.spilled.contains_key(&id) {
                        words[word] = module.new_id();
                        late_loads.entry(words[word + 1]).or_default().push([words[word], id]);
                    }
                }
                out.copy(&it, &words);
            }
            if let Some(&variable) = self.spilled.get(&it.id) {
                out.push(it.at, opcode::STORE, &[variable, it.id]);
            }
        }
        out
    }

    fn guard_label(&self, header: usize) -> Id {
        self.guards[&header].tests.values().next().expect("a guard has a test").0
    }

    /// The label that an edge now goes to.
    fn arrival(&self, binary: &Binary, from: Option<usize>, to: usize) -> Id {
        self.diversion(from, to)
            .map_or(binary.get(self.blocks[to].label).id, |it| self.guard_label(it))
    }

    fn write_guard(&self, module: &mut Module, out: &mut Code, header: usize, merge: Instruction) {
        let tests = &self.guards[&header].tests;
        let following = tests.values().skip(1).map(|test| test.0).chain([merge.id]);
        for ((&to, &(label, outer)), next) in tests.iter().zip(following) {
            let onward = outer
                .map_or_else(|| self.arrival(module.binary, None, to), |it| self.guard_label(it));
            let is_leaving = module.new_id();
            out.push(merge.at, opcode::LABEL, &[label]);
            out.push(merge.at, opcode::LOAD, &[module.bool_type, is_leaving, self.flags[&to]]);
            out.push(merge.at, opcode::BRANCH_CONDITIONAL, &[is_leaving, onward, next]);
        }
    }

    /// The stores to flags, the merge instruction and the branch.
    fn write_end(&self, module: &mut Module, out: &mut Code, from: usize) {
        let (binary, block) = (module.binary, &self.blocks[from]);
        let (end, mut cases) = (binary.get(block.end), Code::default());
        let mut words = end.words.to_vec();
        for (word, id) in value_operands(binary, &end) {
            words[word] = self.reload(module, out, end.at, id);
        }
        let targets = &self.nodes[from].targets;
        for ((word, _), &to) in binary.targets(end).zip(targets) {
            words[word] = self.arrival(binary, Some(from), to);
            if !self.exits.contains_key(&(from, to)) {
                continue;
            }
            let (flag, mut is_taken) = (self.flags[&to], module.truths[1]);
            if end.opcode == opcode::SWITCH {
                let case = module.new_id();
                cases.push(end.at, opcode::LABEL, &[case]);
                cases.push(end.at, opcode::STORE, &[flag, is_taken]);
                cases.push(end.at, opcode::BRANCH, &[std::mem::replace(&mut words[word], case)]);
                continue;
            }
            if matches!(targets[..], [first, second] if first != second) {
                is_taken = if word == 1 { words[0] } else { module.new_id() };
                if word != 1 {
                    out.push(end.at, opcode::LOGICAL_NOT, &[module.bool_type, is_taken, words[0]]);
                }
            }
            out.push(end.at, opcode::STORE, &[flag, is_taken]);
        }
        if let (Some(merge), Some(declared)) =
            (block.merge.map(|index| binary.get(index)), self.nodes[from].merge)
        {
            out.copy(
                &merge,
                &[&[self.arrival(binary, None, declared.block)], &merge.words[1..]].concat(),
            );
        }
        out.copy(&end, &words);
        out.append(&cases);
    }
}

/// Whether a pointer or an image comes from a variable by at most so many steps that have no effect.
fn can_repeat(binary: &Binary, it: Instruction, steps: usize) -> bool {
    let source = it.words.first().and_then(|&first| binary.find(first));
    match it.opcode {
        opcode::VARIABLE | opcode::FUNCTION_PARAMETER => true,
        opcode::ACCESS_CHAIN | opcode::IN_BOUNDS_ACCESS_CHAIN | opcode::LOAD | opcode::IMAGE => {
            let rest_is_stored = value_operands(binary, &it)
                .iter()
                .skip(1)
                .all(|it| can_store(binary, binary.type_of(it.1)));
            let loads_pointer = it.opcode == opcode::LOAD
                && binary.find(it.ty).is_some_and(|it| it.opcode == opcode::TYPE_POINTER);
            steps > 0
                && rest_is_stored
                && !loads_pointer
                && source.is_some_and(|it| can_repeat(binary, it, steps - 1))
        }
        _ => false,
    }
}

/// The operands that are values, each with the place of its word.
fn value_operands(binary: &Binary, it: &Instruction) -> Vec<(usize, Id)> {
    let mut values = Vec::new();
    // The cases of a switch are no values, and a phi's last word never is one.
    let last = match it.opcode {
        opcode::SWITCH => 1,
        opcode::PHI => it.words.len().saturating_sub(1),
        _ => it.words.len(),
    };
    let _ = visit(it.entry, it.words, it.at, &mut |word, operand| match operand {
        Operand::Id(id) if word < last && binary.type_of(id) != 0 => values.push((word, id)),
        _ => {}
    });
    values
}
