//! Symbols, the operations that refer to them, and what a `spirv.module` may hold.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Context, Verifier, refuse, require};
use crate::dialect::{OpKind, RESULT, SPEC_CONSTANTS};
use crate::error::{OffsetError, Result, ensure};
use crate::ir::{Attr, AttrId, Ir, Name, OpId, Type, TypeId};
use crate::tables::{class, name, op, storage};

/// The first definition of each symbol of a module.
#[derive(Default)]
pub struct Symbols(FxHashMap<Name, OpId>);

impl Symbols {
    pub fn of(ir: &Ir, module: OpId) -> Self {
        let key = |op| ir.find_name(ir.symbol_name(op)?);
        Self(ir.children(module).rev().filter_map(|op| Some((key(op)?, op))).collect())
    }
}

impl Verifier<'_> {
    pub(super) fn unique_symbols(self, symbols: &Symbols) -> Result {
        for Verifier { op, at, .. } in self.children() {
            if let Some(name) = self.ir.symbol_name(op) {
                let first = self.ir.find_name(name).and_then(|name| symbols.0.get(&name));
                ensure!(first == Some(&op), at, "`@{name}` is defined twice");
            }
        }
        Ok(())
    }

    /// What a symbol stands for, which is one of `kinds` or an instruction of the extension.
    fn look_up(self, symbols: &Symbols, symbol: AttrId, kinds: &[OpKind]) -> Result<OpId> {
        let (ir, name) = (self.ir, self.ir.text(symbol).unwrap_or_default());
        let key = if let Attr::Symbol(key) = ir[symbol] { Some(key) } else { None };
        let fits = |op: OpId| kinds.contains(&ir[op].kind) || ir[op].kind.extension().is_some();
        match key.and_then(|key| symbols.0.get(&key)) {
            Some(&found) if ir[found].kind == op::SPVX_UNPARSED => Err(OffsetError::reported()),
            Some(&found) if fits(found) => Ok(found),
            Some(&found) => {
                let (actual, wanted) = (ir[found].kind.name(), kinds[0].name());
                refuse!(self, "`@{name}` is a `{actual}`, not a `{wanted}`")
            }
            None => {
                let mut known: Vec<_> =
                    symbols.0.iter().filter(|it| fits(*it.1)).map(|it| &ir[*it.0]).collect();
                known.sort_unstable();
                Err(OffsetError::unknown(self.at, "symbol", name, known))
            }
        }
    }

    /// What the symbol in a required attribute stands for.
    fn referent(self, symbols: &Symbols, name: Name, kinds: &[OpKind]) -> Result<OpId> {
        let symbol = self.ir.attribute(self.op, name).expect("the attribute is required");
        self.look_up(symbols, symbol, kinds)
    }

    fn symbol_has_type(self, definition: OpId, used_as: TypeId) -> Result {
        match self.ir.symbol_type(definition) {
            Some(ty) if ty != used_as => {
                let name = self.ir.symbol_name(definition).unwrap_or_default();
                refuse!(self, "`@{name}` is {}, not {}", self.show(ty), self.show(used_as))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn symbol_uses(self, symbols: &Symbols) -> Result {
        let (name, kinds): (_, &[_]) = match self.kind {
            op::MLIR_ADDRESSOF => (name::VARIABLE, &[op::GLOBAL_VARIABLE]),
            op::MLIR_REFERENCEOF => (name::SPEC_CONST, &SPEC_CONSTANTS),
            op::FUNCTION_CALL => return self.call(symbols),
            op::GLOBAL_VARIABLE => return self.global_variable(symbols),
            op::SPEC_CONSTANT_COMPOSITE | op::EXT_SPEC_CONSTANT_COMPOSITE_REPLICATE => {
                return self.spec_composite(symbols);
            }
            _ => return Ok(()),
        };
        self.symbol_has_type(self.referent(symbols, name, kinds)?, self.result())
    }

    fn call(self, symbols: &Symbols) -> Result {
        let callee = self.referent(symbols, name::CALLEE, &[op::FUNC])?;
        let Some((inputs, results)) = self.ir.signature(callee) else {
            refuse!(self, "the callee is not a function");
        };
        self.passes("the callee", self.types(0), inputs.iter().copied())?;
        self.passes("the call's result", self.types(RESULT), results.iter().copied())
    }

    fn declared_type(self) -> TypeId {
        self.ir.type_in(self.op, name::TYPE).expect("the attribute is required")
    }

    fn global_variable(self, symbols: &Symbols) -> Result {
        let Some((_, class)) = self.ir.pointer(self.declared_type()) else {
            refuse!(self, "the type must be a pointer");
        };
        let is_global = !matches!(class, storage::GENERIC | storage::FUNCTION);
        require!(self, is_global, "the storage class cannot be Generic or Function");
        let initializer = self.ir.attribute(self.op, name::INITIALIZER);
        initializer.map_or(Ok(()), |it| self.look_up(symbols, it, &SPEC_CONSTANTS).map(drop))
    }

    fn spec_composite(self, symbols: &Symbols) -> Result {
        let (ir, ty) = (self.ir, self.declared_type());
        let is_sized =
            ir.is(ty, class::COMPOSITE) && !matches!(ir[ty], Type::Array { length: None, .. });
        require!(
            self,
            is_sized,
            "the type must be a composite of known size, not {}",
            self.show(ty)
        );
        let replicated = ir
            .attribute(self.op, name::CONSTITUENT)
            .filter(|_| self.kind != op::SPEC_CONSTANT_COMPOSITE);
        let mut parts = replicated.as_slice();
        if replicated.is_none() {
            parts = ir.items(ir.attribute(self.op, name::CONSTITUENTS));
            let (given, wanted) = (parts.len() as u64, ir.part_count(ty));
            require!(
                self,
                wanted.is_none_or(|it| it == given),
                "{} does not have {given} parts",
                self.show(ty)
            );
        }
        for (index, &part) in (0..).zip(parts) {
            let Some(wanted) = ir.any_part(ty, index) else {
                refuse!(self, "the type has no parts")
            };
            self.symbol_has_type(self.look_up(symbols, part, &SPEC_CONSTANTS)?, wanted)?;
        }
        Ok(())
    }

    pub(super) fn module_contents(self, context: Context) -> Result {
        let mut entry_points = FxHashSet::default();
        let mut check = |inner: Self| {
            inner.is_spirv()?;
            match inner.kind {
                op::ENTRY_POINT => inner.entry_point(context.symbols, &mut entry_points),
                op::FUNC if !self.ir[inner.op].is_verified => {
                    let is_defined = !self.ir.blocks(inner.op).is_empty() || inner.is_imported();
                    require!(inner, is_defined, "a function without a body needs Import linkage");
                    inner.children().try_for_each(Self::is_spirv)
                }
                _ => Ok(()),
            }
        };
        self.children().try_for_each(|inner| context.errors.record(check(inner)))
    }

    fn is_spirv(self) -> Result {
        let is_foreign = matches!(self.kind, op::BUILTIN_MODULE | op::FUNC_FUNC | op::FUNC_RETURN);
        require!(self, !is_foreign, "it cannot stand in a `spirv.module`");
        Ok(())
    }

    fn entry_point(self, symbols: &Symbols, seen: &mut FxHashSet<(OpId, Option<u32>)>) -> Result {
        let function = self.referent(symbols, name::FN, &[op::FUNC])?;
        for &variable in self.ir.items(self.ir.attribute(self.op, name::INTERFACE)) {
            self.look_up(symbols, variable, &[op::GLOBAL_VARIABLE])?;
        }
        let is_new = seen.insert((function, self.ir.word_of(self.op, name::EXECUTION_MODEL)));
        require!(self, is_new, "the function is already an entry point of this execution model");
        Ok(())
    }
}
