//! Expressions. One whose value is known is folded as it is read; the others are kept as trees.

use std::ops::Index;

use gfxas_isa::Deferred;
use gfxas_object::RelocationKind;
use rustc_hash::FxHashMap;

use super::formulas::Formulas;
use super::function::Function;
use super::operator::{Binary, Unary};
use super::{Labels, Scope, SymbolId, evaluate};

/// What may follow a symbol after `@`, and the relocation that it asks for.
pub const SPECIFIERS: [(&str, RelocationKind); 9] = [
    ("abs32@lo", RelocationKind::Abs32Lo),
    ("abs32@hi", RelocationKind::Abs32Hi),
    ("abs64", RelocationKind::Abs64),
    ("rel32@lo", RelocationKind::Rel32Lo),
    ("rel32@hi", RelocationKind::Rel32Hi),
    ("rel64", RelocationKind::Rel64),
    ("gotpcrel", RelocationKind::GotPcRel),
    ("gotpcrel32@lo", RelocationKind::GotPcRel32Lo),
    ("gotpcrel32@hi", RelocationKind::GotPcRel32Hi),
];

#[derive(Debug, Clone, Copy)]
pub enum Node {
    Constant(i64),
    Symbol(SymbolId, Option<RelocationKind>),
    Unary(Unary, Deferred),
    Binary(Binary, Deferred, Deferred),
    /// A function, and where its arguments start and end in [`Expressions::arguments`].
    Call(Function, u32, u32),
}

/// Every kept expression.
#[derive(Default)]
pub struct Expressions {
    pub(super) formulas: Formulas,
    /// Each node, and the height of its tree.
    pub(super) nodes: Vec<(Node, u32)>,
    pub(super) arguments: Vec<Deferred>,
    /// How deep the parser or the evaluator is.
    pub(super) depth: u64,
    /// The values of symbols, so that a chain of them costs no more than its length.
    pub(super) remembered: FxHashMap<(SymbolId, Labels), evaluate::Memo>,
}

impl Index<Deferred> for Expressions {
    type Output = Node;

    fn index(&self, id: Deferred) -> &Node {
        &self.nodes[id.0 as usize].0
    }
}

impl Expressions {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn add(&mut self, node: Node) -> Deferred {
        let below = self.children(node).map(|child| self.height(child)).max();
        self.nodes.push((node, below.unwrap_or(0) + 1));
        Deferred(self.nodes.len() as u32 - 1)
    }

    pub fn is_constant(&self, id: Deferred) -> bool {
        matches!(self[id], Node::Constant(_))
    }

    pub(super) fn height(&self, id: Deferred) -> u32 {
        self.nodes[id.0 as usize].1
    }

    pub(super) fn children(&self, node: Node) -> impl Iterator<Item = Deferred> {
        let (operands, arguments) = match node {
            Node::Constant(_) | Node::Symbol(..) => ([None, None], 0..0),
            Node::Unary(_, operand) => ([Some(operand), None], 0..0),
            Node::Binary(_, left, right) => ([Some(left), Some(right)], 0..0),
            Node::Call(_, start, end) => ([None, None], start as usize..end as usize),
        };
        operands.into_iter().flatten().chain(self.arguments[arguments].iter().copied())
    }

    /// Calls `visit` with each symbol in an expression, from left to right.
    fn visit_symbols(&self, id: Deferred, visit: &mut impl FnMut(SymbolId)) {
        match self[id] {
            Node::Symbol(symbol, _) => visit(symbol),
            node => self.children(node).for_each(|child| self.visit_symbols(child, visit)),
        }
    }

    /// Whether an instruction's literal counts from its own address, which its form decides.
    pub fn is_pc_relative(&self, id: Deferred) -> bool {
        use RelocationKind::{Abs32Hi, Abs32Lo, Abs64};
        match self[id] {
            Node::Symbol(_, specifier) => !matches!(specifier, Some(Abs32Lo | Abs32Hi | Abs64)),
            Node::Constant(_) | Node::Call(..) | Node::Binary(Binary::Subtract, ..) => false,
            node => self.children(node).any(|child| self.is_pc_relative(child)),
        }
    }
}

impl Scope<'_, '_> {
    /// Gives each symbol in an expression its turn in the symbol table.
    pub fn register_symbols_in(&mut self, expression: Deferred) {
        self.expressions.visit_symbols(expression, &mut |symbol| self.symbols.register(symbol));
    }

    /// An expression that is just a symbol, perhaps with a relocation specifier.
    pub fn reference(&mut self, id: SymbolId, specifier: Option<RelocationKind>) -> Deferred {
        self.symbols[id].referenced = true;
        self.expressions.add(Node::Symbol(id, specifier))
    }
}
