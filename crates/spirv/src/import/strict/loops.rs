//! Gives each loop the shape of `spirv.mlir.loop`, which optimizers take from it.
//!
//! MLIR's loop is entered from one block, and its continue target is the one block that branches
//! back. So a loop may get a new block in front, and a new continue target that takes over the branch
//! back. If several blocks led to the old continue target, a switch with one case goes around the
//! body, and they leave that instead.

use rustc_hash::FxHashMap;

use super::rewrite::{Code, FunctionGraph, Module};
use crate::binary::blocks::Merge;
use crate::binary::{Binary, Instruction};
use crate::grammar::Id;
use crate::tables::opcode;

/// The labels of a loop's new blocks, each of which it may not need.
#[derive(Clone, Copy, Default)]
struct Additions {
    entry: Option<Id>,
    latch: Option<Id>,
    /// The header of the switch, and its one case.
    switch: Option<[Id; 2]>,
}

struct Function<'a> {
    binary: &'a Binary<'a>,
    flow: FunctionGraph,
    /// By the place of the loop's header.
    loops: FxHashMap<usize, Additions>,
    /// By a block's label, that of the new block which takes over its branch.
    moved_branches: FxHashMap<Id, Id>,
    places: FxHashMap<Id, usize>,
    /// The constant that the switches select by.
    selector: Id,
}

/// `None` if every loop has that shape already.
pub fn rewrite(module: &mut Module, flow: FunctionGraph, out: &mut Code) -> Option<()> {
    let binary = module.binary;
    let places = flow.blocks.iter().map(|block| binary.get(block.label).id).zip(0..).collect();
    let mut function = Function {
        binary,
        flow,
        places,
        loops: Default::default(),
        moved_branches: Default::default(),
        selector: 0,
    };
    function.plan(module);
    if function.loops.is_empty() {
        return None;
    }
    (0..function.flow.blocks.len()).for_each(|place| function.write(module, place, out));
    Some(())
}

impl<'a> Function<'a> {
    fn label(&self, place: usize) -> Id {
        self.binary.get(self.flow.blocks[place].label).id
    }

    fn plan(&mut self, module: &mut Module) {
        let FunctionGraph { nodes, nesting, .. } = &self.flow;
        let (mut sources, mut is_declared) =
            (vec![Vec::new(); nodes.len()], vec![false; nodes.len()]);
        for (place, node) in nodes.iter().enumerate() {
            node.targets.iter().for_each(|&target| sources[target].push(place));
            node.declared().filter(|&it| it != place).for_each(|it| is_declared[it] = true);
        }
        for &header in &nesting.tree.order {
            let Some(Merge { latch: Some(latch), is_plain: true, .. }) = nodes[header].merge else {
                continue;
            };
            let is_back = |&&from: &&usize| nesting.tree.dominates(header, from);
            let [back] = Vec::from_iter(sources[header].iter().filter(is_back).copied())[..] else {
                continue;
            };
            let mut new = Additions::default();
            if sources[header].len() > 2 || is_declared[header] {
                new.entry = Some(module.new_id());
            }
            if back != latch || back == header {
                new.latch = Some(module.new_id());
                let from = self.label(back);
                self.moved_branches.extend(new.latch.map(|latch| (from, latch)));
            }
            if back != latch && latch != header && sources[latch] != [header] {
                new.switch = Some([module.new_id(), module.new_id()]);
                let from = self.label(header);
                self.moved_branches.extend(new.switch.map(|[_, case]| (from, case)));
            }
            if new.switch.is_some() && self.selector == 0 {
                let (at, ty) = (module.declarations.origins[0], module.new_id());
                self.selector = module.new_id();
                module.declarations.push(at, opcode::TYPE_INT, &[ty, 32, 0]);
                module.declarations.push(at, opcode::CONSTANT, &[ty, self.selector, 0]);
            }
            if new.entry.or(new.latch).is_some() {
                self.loops.insert(header, new);
            }
        }
    }

    /// The label that a block's branch or merge instruction now names in place of `label`.
    fn arrival(&self, from: usize, label: Id) -> Id {
        let to = self.places.get(&label).filter(|&&to| !self.flow.nesting.tree.dominates(to, from));
        to.and_then(|to| self.loops.get(to)?.entry).unwrap_or(label)
    }

    /// A phi's pairs that come from inside its block's loop or from outside, with their new labels.
    fn incoming(&self, phi: &Instruction, place: usize, is_back: Option<bool>) -> Vec<u32> {
        let comes_back = |from| {
            self.places
                .get(&from)
                .is_some_and(|&from| self.flow.nesting.tree.dominates(place, from))
        };
        let pairs = phi
            .words
            .as_chunks()
            .0
            .iter()
            .filter(|&&[_, from]| is_back.is_none_or(|it| it == comes_back(from)));
        pairs
            .flat_map(|&[value, from]| {
                [value, self.moved_branches.get(&from).copied().unwrap_or(from)]
            })
            .collect()
    }

    fn write(&self, module: &mut Module, place: usize, out: &mut Code) {
        let (binary, block) = (self.binary, &self.flow.blocks[place]);
        let (label, new) =
            (binary.get(block.label), self.loops.get(&place).copied().unwrap_or_default());
        let code =
            || binary.range(block.label + 1..block.end).filter(|it| Some(it.index) != block.merge);
        let mut entering = Vec::new();
        if let Some(entry) = new.entry {
            out.push(label.at, opcode::LABEL, &[entry]);
            for phi in code().filter(|it| it.opcode == opcode::PHI) {
                let id = module.new_id();
                out.copy(&Instruction { id, ..phi }, &self.incoming(&phi, place, Some(false)));
                entering.push([id, entry]);
            }
            out.push(label.at, opcode::BRANCH, &[label.id]);
        }
        out.copy(&label, &[]);
        let mut entering = entering.into_iter();
        for it in code() {
            if it.opcode != opcode::PHI {
                out.copy(&it, it.words);
                continue;
            }
            let mut words = self.incoming(&it, place, new.entry.and(Some(true)));
            words.extend(entering.next().into_iter().flatten());
            out.copy(&it, &words);
        }
        self.write_end(place, new, out);
    }

    fn write_end(&self, place: usize, new: Additions, out: &mut Code) {
        let block = &self.flow.blocks[place];
        let end = self.binary.get(block.end);
        let mut old_latch = 0;
        if let Some(merge) = block.merge.map(|index| self.binary.get(index)) {
            let mut words = merge.words.to_vec();
            words[0] = self.arrival(place, words[0]);
            if merge.opcode == opcode::LOOP_MERGE {
                old_latch = self.arrival(place, words[1]);
                words[1] = new.latch.unwrap_or(old_latch);
            }
            out.copy(&merge, &words);
        }
        if let Some([switch, case]) = new.switch {
            out.push(end.at, opcode::BRANCH, &[switch]);
            out.push(end.at, opcode::LABEL, &[switch]);
            out.push(end.at, opcode::SELECTION_MERGE, &[old_latch, 0]);
            out.push(end.at, opcode::SWITCH, &[self.selector, case]);
            out.push(end.at, opcode::LABEL, &[case]);
        } else if let Some(&latch) = self.moved_branches.get(&self.label(place)) {
            out.push(end.at, opcode::BRANCH, &[latch]);
            out.push(end.at, opcode::LABEL, &[latch]);
        }
        let mut words = end.words.to_vec();
        self.binary.targets(end).for_each(|(word, label)| words[word] = self.arrival(place, label));
        out.copy(&end, &words);
    }
}
