//! Rewrites the control flow of a binary's functions into the shapes that MLIR's regions have.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::binary::blocks::{Block, Node, finder, node, split};
use crate::binary::{Binary, HEADER_WORDS, Instruction};
use crate::grammar::Id;
use crate::import::nesting::Nesting;
use crate::tables::opcode;

/// Instructions, each with the byte of the file that it comes from.
#[derive(Default)]
pub struct Code {
    pub words: Vec<u32>,
    pub origins: Vec<u32>,
}

impl Code {
    pub fn push(&mut self, at: u32, opcode: u32, operands: &[u32]) {
        self.words.push((operands.len() as u32 + 1) << 16 | opcode);
        self.words.extend(operands);
        self.origins.push(at);
    }

    /// An instruction, with `words` in place of its own.
    pub fn copy(&mut self, it: &Instruction, words: &[u32]) {
        let leading = [it.ty, it.id].into_iter().filter(|&id| id != 0);
        self.push(it.at, it.opcode, &Vec::from_iter(leading.chain(words.iter().copied())));
    }

    pub fn append(&mut self, other: &Self) {
        self.words.extend(&other.words);
        self.origins.extend(&other.origins);
    }
}

/// What the rewritten functions share. A strict import merges what is then declared twice.
pub struct Module<'a> {
    pub binary: &'a Binary<'a>,
    next_id: Id,
    pub bool_type: Id,
    /// False and true.
    pub truths: [Id; 2],
    /// The pointer in Function to each type.
    pub pointers: FxHashMap<Id, Id>,
    pub declarations: Code,
}

impl Module<'_> {
    pub fn new_id(&mut self) -> Id {
        self.next_id += 1;
        self.next_id - 1
    }
}

/// A function's blocks, with every construct taken for a region.
pub struct FunctionGraph {
    pub blocks: Vec<Block>,
    pub nodes: Vec<Node>,
    pub nesting: Nesting,
}

impl FunctionGraph {
    fn of(binary: &Binary, code: Range<usize>) -> Option<Self> {
        let blocks = split(binary, code).ok().filter(|blocks| blocks.len() > 1)?;
        let nodes = blocks.iter().map(|block| node(binary, block, finder(binary, &blocks)).ok());
        let (nodes, mut nesting) = (nodes.collect::<Option<Vec<_>>>()?, Nesting::default());
        nesting.enclose(&nodes);
        Some(Self { blocks, nodes, nesting })
    }
}

/// Writes a function's blocks anew, or else writes nothing and gives `None`.
type Pass = fn(&mut Module, FunctionGraph, &mut Code) -> Option<()>;

/// The binary after both passes, unless neither has changed it.
pub fn restructured(binary: &Binary, header: &[u32]) -> Option<Code> {
    let Some(first) = rewritten(binary, header, super::loops::rewrite) else {
        return rewritten(binary, header, super::exits::rewrite);
    };
    let second = rewritten(
        &Binary::with_origins(&first.words, &first.origins).ok()?,
        header,
        super::exits::rewrite,
    );
    second.or(Some(first))
}

fn rewritten(binary: &Binary, header: &[u32], pass: Pass) -> Option<Code> {
    let first_id = binary
        .range(0..binary.len())
        .map(|it| it.id)
        .max()?
        .checked_add(1)
        .filter(|&it| it < 1 << 30)?;
    let (bool_type, truths) = (first_id, [first_id + 1, first_id + 2]);
    let mut module = Module {
        binary,
        next_id: first_id + 3,
        bool_type,
        truths,
        pointers: Default::default(),
        declarations: Code::default(),
    };
    let at = binary.globals_with(opcode::FUNCTION).next()?.at;
    module.declarations.push(at, opcode::TYPE_BOOL, &[bool_type]);
    module.declarations.push(at, opcode::CONSTANT_FALSE, &[bool_type, truths[0]]);
    module.declarations.push(at, opcode::CONSTANT_TRUE, &[bool_type, truths[1]]);

    let (mut globals, mut functions, mut is_changed) = (Code::default(), Code::default(), false);
    for it in binary.globals() {
        let is_late = it.opcode == opcode::FUNCTION || !functions.words.is_empty();
        if is_late { &mut functions } else { &mut globals }.copy(&it, it.words);
        if it.opcode != opcode::FUNCTION {
            continue;
        }
        let inside = binary.inside(it);
        let first = inside
            .clone()
            .find(|&index| binary.opcode(index) == opcode::LABEL)
            .unwrap_or(inside.end);
        binary.range(inside.start..first).for_each(|it| functions.copy(&it, it.words));
        let rewritten = FunctionGraph::of(binary, first..inside.end)
            .and_then(|flow| pass(&mut module, flow, &mut functions));
        is_changed |= rewritten.is_some();
        let rest = if rewritten.is_some() { inside.end } else { first };
        binary.range(rest..inside.end + 1).for_each(|it| functions.copy(&it, it.words));
    }
    let mut all = Code { words: header[..HEADER_WORDS].into(), origins: Vec::new() };
    all.words[3] = module.next_id;
    [globals, module.declarations, functions].iter().for_each(|part| all.append(part));
    is_changed.then_some(all)
}
