//! The operations directly in a module, and the symbols that they define.

use super::constants::SPECIALIZABLE;
use super::{Builder, Id, Section, layout};
use crate::error::{OffsetError, Result, ensure, fail};
use crate::grammar::{Entry, SETS};
use crate::ir::{Attr, AttrId, OpId, Type, TypeId};
use crate::tables::{decoration, name, op, opcode, storage};

#[derive(Clone, Copy)]
pub struct Symbol {
    op: OpId,
    /// A function's parameters have the next ids.
    id: Id,
    state: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// It is written as soon as something refers to it.
    Waiting,
    /// It is written where the text has it, since what refers to it may come first.
    InPlace,
    Started,
    Written,
}

impl<'a> Builder<'a> {
    pub(super) fn module_contents(&mut self) -> Result {
        let ir = self.ir;
        ir.children(self.module).for_each(|op| self.register(op));
        for op in ir.children(self.module) {
            if let Some((pointer, class)) = self.forward_pointer(op) {
                self.out.at = ir[op].at;
                self.promise(pointer, class)?;
            }
        }
        self.keep_promises()?;

        for op in ir.children(self.module).filter(|&op| !is_read_ahead(ir[op].kind)) {
            self.out.at = ir[op].at;
            let outcome = match (ir[op].kind, ir.symbol_name(op)) {
                (op::ENTRY_POINT, _) => self.entry_point(op),
                (op::EXECUTION_MODE, _) => self.execution_mode(op),
                (op::MODULE, _) => {
                    Err(OffsetError::new(ir[op].at, "a binary cannot hold another module"))
                }
                (_, Some(name)) => self.define(name),
                _ => self.operation(op),
            };
            if outcome.is_err() {
                self.types.abandon();
                self.abandon_function();
            }
            self.errors.record(outcome)?;
        }
        Ok(())
    }

    fn register(&mut self, op: OpId) {
        let (ir, kind) = (self.ir, self.ir[op].kind);
        let Some(name) = ir.symbol_name(op) else { return };
        let id = self.out.new_id();
        let parameters = ir.signature(op).map_or(0, |(inputs, _)| inputs.len());
        (0..parameters).for_each(|_| _ = self.out.new_id());
        let is_in_place =
            kind.is_function() || kind.extension().is_some_and(Entry::stands_among_functions);
        let state = if is_in_place { State::InPlace } else { State::Waiting };
        self.symbols.insert(name, Symbol { op, id, state });

        if kind.extension_opcode() == Some(opcode::EXT_INST_IMPORT) {
            let imported = ir.items(ir.attribute(op, name::OPERANDS)).first();
            let imported = imported.and_then(|&it| ir.text(it));
            if imported.is_some_and(|name| name.starts_with("NonSemantic.")) {
                let extension = ["SPV_KHR_non_semantic_info"];
                self.out.needs.version_or(
                    "a non-semantic instruction set",
                    6,
                    &extension,
                    ir[op].at,
                );
            }
            if let Some(&(_, set)) = SETS.iter().find(|set| Some(set.0) == imported) {
                self.sets.entry(set).or_insert(id);
            }
        }
    }

    fn forward_pointer(&self, op: OpId) -> Option<(TypeId, u32)> {
        let ir = self.ir;
        ir[op].kind.extension_opcode().filter(|&it| it == opcode::TYPE_FORWARD_POINTER)?;
        let &[pointer, class] = ir.items(ir.attribute(op, name::OPERANDS)) else { return None };
        match (&ir[pointer], &ir[class]) {
            (&Attr::Type(pointer), &Attr::Enum(_, class)) => Some((pointer, class)),
            _ => None,
        }
    }

    fn look_up(&self, name: &str) -> Result<Symbol> {
        self.symbols.get(name).copied().ok_or_else(|| {
            let mut known: Vec<_> = self.symbols.keys().copied().collect();
            known.sort_unstable();
            OffsetError::unknown(self.out.at, "symbol", name, known)
        })
    }

    /// The id of what a reference names.
    pub(super) fn symbol(&mut self, reference: AttrId) -> Result<Id> {
        let (name, at) = (self.ir.text(reference).unwrap_or_default(), self.out.at);
        let symbol = self.look_up(name)?;
        match symbol.state {
            State::Waiting => self.nested(|builder| builder.define(name))?,
            State::Started => fail!(at, "`@{name}` is defined in terms of itself"),
            State::InPlace | State::Written => {}
        }
        self.out.at = at;
        self.body.uses.push(symbol.id);
        Ok(symbol.id)
    }

    pub(super) fn parameter(&self, function: AttrId, index: u32) -> Result<Id> {
        let name = self.ir.text(function).unwrap_or_default();
        let symbol = self.look_up(name)?;
        let count = self.ir.signature(symbol.op).map_or(0, |(inputs, _)| inputs.len());
        ensure!((index as usize) < count, self.out.at, "`@{name}` has no argument {index}");
        Ok(symbol.id + 1 + index)
    }

    fn define(&mut self, name: &'a str) -> Result {
        let symbol = self.look_up(name)?;
        let Symbol { op, id, state } = symbol;
        match state {
            State::Written => return Ok(()),
            State::Waiting => {
                _ = self.symbols.insert(name, Symbol { state: State::Started, ..symbol })
            }
            _ => {}
        }
        // After an error too, so that its uses are not errors of their own.
        let outcome = self.write_symbol(op, id, name);
        self.symbols.insert(name, Symbol { state: State::Written, ..symbol });
        outcome
    }

    fn write_symbol(&mut self, op: OpId, id: Id, name: &str) -> Result {
        self.out.at = self.ir[op].at;
        self.out.name(id, name)?;
        self.decorate_result(op, Some(id))?;
        match self.ir[op].kind {
            op::FUNC => self.function(op, id)?,
            op::GLOBAL_VARIABLE => self.global_variable(op, id)?,
            op::SPEC_CONSTANT
            | op::SPEC_CONSTANT_COMPOSITE
            | op::EXT_SPEC_CONSTANT_COMPOSITE_REPLICATE => self.spec_constant(op, id)?,
            kind if kind.extension().is_some() => self.extension(op, Some(id))?,
            kind => fail!(self.out.at, "`{}` defines no symbol in a binary", kind.name()),
        }
        Ok(())
    }

    fn symbol_type(&self, op: OpId) -> TypeId {
        self.ir.symbol_type(op).expect("the symbol has a type")
    }

    fn global_variable(&mut self, op: OpId, id: Id) -> Result {
        let (ir, ty) = (self.ir, self.symbol_type(op));
        let (_, class) = ir.pointer(ty).expect("a variable is a pointer");
        let mut operands = vec![self.ty(ty)?, id, class];
        if let Some(initializer) = ir.attribute(op, name::INITIALIZER) {
            operands.push(self.symbol(initializer)?);
        }
        if let Some(block) = layout::interface_block(ir, ty) {
            self.interface_block(block)?;
        }
        self.variable_needs(ty);
        self.interfaces.variables.insert(id, class);
        self.out.emit(Section::Globals, opcode::VARIABLE, &operands)
    }

    /// A struct that ends in a runtime array is a block even if no variable holds it.
    pub(super) fn pointed_block(&mut self, pointee: TypeId, class: u32) -> Result {
        let is_buffer = matches!(class, storage::STORAGE_BUFFER | storage::PHYSICAL_STORAGE_BUFFER);
        let last = self.ir.structure(pointee).and_then(|body| body.members.last());
        let is_open =
            last.is_some_and(|it| matches!(self.ir[it.ty], Type::Array { length: None, .. }));
        if is_buffer && is_open && !self.is_kernel { self.interface_block(pointee) } else { Ok(()) }
    }

    /// MLIR's lowerings leave `Block` to the serializer.
    fn interface_block(&mut self, ty: TypeId) -> Result {
        if let Some(lacking) = self.layouts.of(self.ir, ty, &[]).lacks {
            let message =
                format!("{} is shared with the host, but lacks {lacking}", self.ir.show(ty));
            return Err(OffsetError::new(self.out.at, message)
                .help("write them as in `!spirv.struct<(!spirv.rtarray<f32, stride=4> [0])>`"));
        }
        let id = self.ty(ty)?;
        if !layout::is_block(self.ir, ty) && self.blocks.insert(id) {
            self.decorate(&[id], decoration::BLOCK, None)?;
        }
        Ok(())
    }

    fn spec_constant(&mut self, op: OpId, id: Id) -> Result {
        let (ir, ty) = (self.ir, self.symbol_type(op));
        let type_id = self.ty(ty)?;
        let (opcode, words) = match ir[op].kind {
            op::SPEC_CONSTANT => {
                let Attr::Number(bits, _) = ir[self.required(op, name::DEFAULT_VALUE)] else {
                    fail!(self.out.at, "the default must be a scalar");
                };
                self.scalar(bits, ty, SPECIALIZABLE)
            }
            op::SPEC_CONSTANT_COMPOSITE => {
                let parts = ir.items(ir.attribute(op, name::CONSTITUENTS)).iter();
                let parts = parts.map(|&part| self.symbol(part)).collect::<Result<_>>()?;
                (opcode::SPEC_CONSTANT_COMPOSITE, parts)
            }
            _ => {
                let part = self.symbol(self.required(op, name::CONSTITUENT))?;
                (opcode::SPEC_CONSTANT_COMPOSITE_REPLICATE_EXT, vec![part])
            }
        };
        self.out.emit(Section::Globals, opcode, &[&[type_id, id], &words[..]].concat())
    }
}

/// Whether an operation of the extension is dealt with before the module's others.
pub fn is_read_ahead(kind: crate::dialect::OpKind) -> bool {
    matches!(
        kind.extension_opcode(),
        Some(opcode::CAPABILITY | opcode::EXTENSION | opcode::TYPE_FORWARD_POINTER)
    )
}
