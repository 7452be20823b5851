//! The rules that a parsed module must keep. Of several errors, the one that MLIR names is found.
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

pub use slots::underivable;
pub use symbols::Symbols;

use crate::dialect::{EXTENSION, OpKind, RESULT, Rule, Shape};
use crate::error::{Errors, OffsetError, Result};
use crate::ir::{Ir, OpId, TypeId};
use crate::tables::op;

/// Checks a module and all that it holds. The errors of its functions go to `errors`.
pub fn verify(ir: &Ir, root: OpId, errors: &Errors) -> Result {
    Verifier::new(ir, root).isolated(Context {
        symbols: &Symbols::default(),
        errors,
        is_in_function: false,
    })
}

/// Checks one function of a module that has these symbols.
pub fn function(ir: &Ir, function: OpId, symbols: &Symbols, errors: &Errors) -> Result {
    Verifier::new(ir, function).isolated(Context { symbols, errors, is_in_function: false })
}

/// What stands around the operation being checked.
#[derive(Clone, Copy)]
struct Context<'a> {
    /// Those of the nearest module.
    symbols: &'a Symbols,
    errors: &'a Errors,
    is_in_function: bool,
}

/// Checks one operation's attributes and types, whatever stands around it or in it.
#[inline]
pub fn operation(ir: &Ir, op: OpId) -> Result {
    let shape = ir[op].kind.shape();
    // Most arithmetic passes here. What does not gets the whole check, and so its message.
    if shape.is_uniform
        && let (operands, &[result]) = (ir.operands(op), ir.results(op))
        && operands.len() == usize::from(shape.operands.1)
        && operands.iter().all(|&operand| ir[operand].ty == ir[result].ty)
        && ir.is(ir[result].ty, shape.operands()[0].class)
    {
        return Ok(());
    }
    any_operation(Verifier::new(ir, op), shape)
}

fn any_operation(check: Verifier, shape: &Shape) -> Result {
    if shape.properties.1 > 0 {
        check.properties()?;
    }
    check.slots(shape)?;
    if shape.rule == Rule::None && check.kind != op::UNREACHABLE { Ok(()) } else { check.rule() }
}

/// The operation being checked.
#[derive(Clone, Copy)]
struct Verifier<'a> {
    ir: &'a Ir,
    op: OpId,
    kind: OpKind,
    at: u32,
}

impl<'a> Verifier<'a> {
    fn new(ir: &'a Ir, op: OpId) -> Self {
        Self { ir, op, kind: ir[op].kind, at: ir[op].at }
    }

    fn children(self) -> impl Iterator<Item = Self> {
        self.ir.children(self.op).map(move |op| Self::new(self.ir, op))
    }

    fn isolated(self, context: Context) -> Result {
        if self.kind == op::SPVX_FOREIGN {
            return self.children().try_for_each(|it| context.errors.record(it.isolated(context)));
        }
        let earlier_errors = context.errors.count();
        self.whole(context)?;
        if context.errors.count() > earlier_errors {
            Ok(())
        } else {
            dominance::check(self.ir, self.op)
        }
    }

    /// Whether nothing but its own types and attributes can be wrong with it.
    #[inline]
    fn stands_anywhere(self) -> bool {
        let (ir, shape) = (self.ir, self.kind.shape());
        (shape.is_regular && !shape.is_local && !shape.is_terminator || self.kind == op::CONSTANT)
            && (ir[self.op].is_verified
                || ir.attributes(self.op).iter().all(|it| shape.has_property(it.0)))
            && ir.region(self.op).is_none()
    }

    fn whole(self, context: Context) -> Result {
        let (ir, shape) = (self.ir, self.kind.shape());
        let is_verified = ir[self.op].is_verified;
        if !is_verified && !ir.attributes(self.op).is_empty() {
            self.dialect_attributes()?;
        }
        let is_terminator = self.kind.is_terminator();
        self.place(context, is_terminator)?;
        if !is_verified {
            operation(ir, self.op)?;
        }
        if is_terminator {
            self.branches()?;
        }
        if !shape.has_region {
            return if shape.is_regular { Ok(()) } else { self.symbol_uses(context.symbols) };
        }
        self.signature()?;
        self.entry_block()?;
        if self.kind.is_module() { self.module(context.errors) } else { self.body(context) }
    }

    /// An error in one of a module's operations does not stop the checks of the others.
    fn module(self, errors: &Errors) -> Result {
        let (symbols, earlier_errors) = (&Symbols::of(self.ir, self.op), errors.count());
        let context = Context { symbols, errors, is_in_function: false };
        for inner in self.children().filter(|it| !it.kind.is_isolated()) {
            errors.record(inner.whole(context))?;
        }
        for inner in self.children().filter(|it| it.kind.is_isolated() && !it.ir[it.op].is_verified)
        {
            errors.record(inner.isolated(context))?;
        }
        // The rules on the whole take the operations as checked.
        if errors.count() > earlier_errors {
            return Ok(());
        }
        self.unique_symbols(symbols)?;
        if self.kind == op::MODULE { self.module_contents(context) } else { Ok(()) }
    }

    fn body(self, outer: Context) -> Result {
        let context =
            Context { is_in_function: outer.is_in_function || self.kind.is_function(), ..outer };
        let mut has_isolated = false;
        for &block in self.ir.blocks(self.op) {
            for &op in &self.ir[block].ops {
                let inner = Self::new(self.ir, op);
                if inner.stands_anywhere() {
                    if !self.ir[op].is_verified {
                        operation(self.ir, op)?;
                    }
                } else if inner.kind.is_isolated() {
                    has_isolated = true;
                } else {
                    inner.whole(context)?;
                }
            }
            self.block_end(block)?;
        }
        if has_isolated {
            self.children()
                .filter(|it| it.kind.is_isolated())
                .try_for_each(|it| it.isolated(context))?;
        }
        self.construct()
    }

    /// An error at this operation.
    #[cold]
    #[inline(never)]
    fn error(self, message: std::fmt::Arguments) -> OffsetError {
        OffsetError::new(self.at, format!("{}: {message}", self.name()))
    }

    /// The operation's name for a message, in backquotes.
    fn name(self) -> String {
        format!("`{}`", self.kind.name())
    }

    /// Refuses what SPIR-V allows, and MLIR does not.
    fn beyond_mlir(self, what: &str) -> OffsetError {
        let name = self.kind.instruction().map_or("", |instruction| instruction.name());
        OffsetError::new(self.at, format!("{}: the dialect does not take {what}", self.name()))
            .help(format!("write `{EXTENSION}{name}(…)`"))
    }

    fn show(self, ty: TypeId) -> String {
        self.ir.show(ty)
    }

    /// The types in a slot.
    fn types(self, slot: u8) -> impl ExactSizeIterator<Item = TypeId> + Clone {
        self.ir.slot(self.op, slot).iter().map(move |&value| self.ir[value].ty)
    }

    /// The type in a slot that [`Verifier::slots`] has found filled.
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
        return Err($check.error(format_args!($($message)+)))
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
