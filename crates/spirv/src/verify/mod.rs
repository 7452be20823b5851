//! The rules that a parsed module must keep. Of several faults, the one that MLIR names is found.
//!
//! `slots` checks what the table of operations says, and `rules` what it cannot say. The other
//! modules check what lies between operations: regions, symbols and the order of definitions.

mod composites;
mod constants;
mod control_flow;
mod dominance;
mod functions;
mod groups;
mod images;
mod memory;
mod numbers;
mod placement;
mod rules;
mod slots;
mod symbols;

pub use constants::constant_fault;
pub use functions::aliasing_choices;
use rayon::prelude::*;
pub use slots::underivable;
use symbols::Symbols;

use crate::Options;
use crate::dialect::{EXTENSION, OpKind, RESULT};
use crate::fault::{Fault, Result};
use crate::ir::{Ir, OpId, TypeId};
use crate::tables::op;

/// Checks a module and all that it holds.
pub fn verify(ir: &Ir, root: OpId, options: &Options) -> Result {
    Check { is_shared: options.shares_work(ir), ..Check::new(ir, root) }
        .isolated(&Symbols::default())
}

/// Checks one operation's attributes and types, whatever stands around it or in it.
pub fn operation(ir: &Ir, op: OpId) -> Result {
    let check = Check::new(ir, op);
    check.properties()?;
    check.slots()?;
    check.rule()
}

/// The operation being checked.
#[derive(Clone, Copy)]
struct Check<'a> {
    ir: &'a Ir,
    op: OpId,
    kind: OpKind,
    at: u32,
    /// Whether the functions inside it go to several threads.
    is_shared: bool,
}

impl<'a> Check<'a> {
    fn new(ir: &'a Ir, op: OpId) -> Self {
        Self { ir, op, kind: ir[op].kind, at: ir[op].at, is_shared: false }
    }

    fn children(self) -> impl Iterator<Item = Self> {
        self.ir.children(self.op).map(move |op| Self::new(self.ir, op))
    }

    /// Whether no value from outside can be used inside.
    fn is_isolated(self) -> bool {
        self.kind.is_function() || self.kind.is_module()
    }

    fn isolated(self, symbols: &Symbols) -> Result {
        self.whole(symbols)?;
        dominance::check(self.ir, self.op)
    }

    fn whole(self, symbols: &Symbols) -> Result {
        self.dialect_attributes()?;
        self.place()?;
        operation(self.ir, self.op)?;
        self.branches()?;
        self.symbol_uses(symbols)?;
        if !self.kind.shape().has_region {
            return Ok(());
        }
        self.signature()?;
        if self.kind.is_module() { self.module() } else { self.body(symbols) }
    }

    fn module(self) -> Result {
        let symbols = Symbols::of(self.ir, self.op);
        self.body(&symbols)?;
        self.unique_symbols(&symbols)?;
        if self.kind == op::MODULE { self.module_contents(&symbols) } else { Ok(()) }
    }

    fn body(self, symbols: &Symbols) -> Result {
        self.entry_block()?;
        for &block in self.ir.blocks(self.op) {
            let ops = self.ir[block].ops.iter().map(|&op| Self::new(self.ir, op));
            ops.filter(|it| !it.is_isolated()).try_for_each(|inner| inner.whole(symbols))?;
            self.block_end(block)?;
        }
        self.isolated_children(symbols)?;
        self.construct()
    }

    fn isolated_children(self, symbols: &Symbols) -> Result {
        let mut children = self.children().filter(|it| it.is_isolated());
        if !self.is_shared {
            return children.try_for_each(|it| it.isolated(symbols));
        }
        let check =
            |it: Self| Self { is_shared: it.kind.is_module(), ..it }.isolated(symbols).err();
        Vec::from_iter(children).into_par_iter().find_map_first(check).map_or(Ok(()), Err)
    }

    /// The operation's name for a message, in backquotes.
    fn name(self) -> String {
        format!("`{}`", self.kind.name())
    }

    /// Refuses what SPIR-V allows, and MLIR does not.
    fn beyond_mlir(self, what: &str) -> Fault {
        let name = self.kind.instruction().map_or("", |instruction| instruction.name());
        Fault::new(self.at, format!("{}: the dialect does not take {what}", self.name()))
            .help(format!("write `{EXTENSION}{name}(…)`"))
    }

    fn show(self, ty: TypeId) -> String {
        self.ir.show(ty)
    }

    /// The types in a slot.
    fn types(self, slot: u8) -> impl ExactSizeIterator<Item = TypeId> + Clone {
        self.ir.slot(self.op, slot).iter().map(move |&value| self.ir[value].ty)
    }

    /// The type in a slot that [`Check::slots`] has found filled.
    fn ty(self, slot: u8) -> TypeId {
        self.ir[self.ir.slot(self.op, slot)[0]].ty
    }

    fn result(self) -> TypeId {
        self.ty(RESULT)
    }

    /// Fails unless `what` has the type `wanted`.
    fn has_type(self, what: &str, actual: TypeId, wanted: TypeId) -> Result {
        require!(
            self,
            actual == wanted,
            "{what} must be {}, not {}",
            self.show(wanted),
            self.show(actual)
        );
        Ok(())
    }

    /// The kind of operation that gives the value in a slot.
    fn source(self, slot: u8) -> Option<OpKind> {
        let &value = self.ir.slot(self.op, slot).first()?;
        Some(self.ir[self.ir.definition(value)?].kind)
    }
}

/// Fails at the operation being checked.
macro_rules! refuse {
    ($check:expr, $($message:tt)+) => {
        $crate::fault::fail!($check.at, "{}: {}", $check.name(), format_args!($($message)+))
    };
}

/// Fails at the operation being checked, unless a condition holds.
macro_rules! require {
    ($check:expr, $condition:expr, $($message:tt)+) => {
        if !$condition {
            $crate::verify::refuse!($check, $($message)+);
        }
    };
}

use {refuse, require};
