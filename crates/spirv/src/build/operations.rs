//! Operations that become one instruction, or only stand for an id.

use super::{Builder, Id, Section};
use crate::dialect::{Property, PropertyKind, Word};
use crate::error::{Result, ensure, fail};
use crate::grammar::{Entry, SETS};
use crate::ir::{Attr, AttrId, Name, OpId, ValueId};
use crate::tables::{enums, khronos, name, op, opcode};

impl Builder<'_> {
    pub(super) fn value(&mut self, value: ValueId) -> Id {
        if self.values[value.index()] == 0 {
            self.values[value.index()] = self.out.new_id();
        }
        self.values[value.index()]
    }

    /// Makes a value another name for an id.
    pub(super) fn alias(&mut self, value: ValueId, id: Id) -> Result {
        let earlier = std::mem::replace(&mut self.values[value.index()], id);
        ensure!(earlier == 0, self.out.at, "this value is used before it is defined");
        Ok(())
    }

    /// Any operation that neither defines a symbol nor shapes control flow.
    pub(super) fn operation(&mut self, op: OpId) -> Result {
        let (ir, kind) = (self.ir, self.ir[op].kind);
        let result = ir.results(op).first().map(|&value| (value, ir[value].ty));
        let id = match (kind, result) {
            (op::CONSTANT, Some((_, ty))) => self.constant(self.required(op, name::VALUE), ty)?,
            (op::EXT_CONSTANT_COMPOSITE_REPLICATE, Some((_, ty))) => {
                self.replicated(self.required(op, name::VALUE), ty)?
            }
            (op::UNDEF, Some((_, ty))) => {
                let ty = self.ty(ty)?;
                self.out.share(opcode::UNDEF, Some(ty), &[])?
            }
            (op::MLIR_ADDRESSOF, _) => self.symbol(self.required(op, name::VARIABLE))?,
            (op::MLIR_REFERENCEOF, _) => self.symbol(self.required(op, name::SPEC_CONST))?,
            (op::SPEC_CONSTANT_OPERATION, _) => self.spec_operation(op)?,
            (op::SPVX_TYPE, _) => {
                return self.global_operand(self.required(op, name::TYPE)).map(drop);
            }
            _ => return self.instruction(op),
        };
        result.into_iter().try_for_each(|(value, _)| self.alias(value, id))
    }

    fn instruction(&mut self, op: OpId) -> Result {
        let (ir, kind, at) = (self.ir, self.ir[op].kind, self.out.at);
        let result = ir.results(op).first().copied();
        let id = result.map(|value| self.value(value));
        if kind.extension().is_some() {
            ensure!(ir.symbol_name(op).is_none(), at, "a symbol must stand directly in the module");
            self.extension(op, id)?;
        } else {
            ensure!(self.body.is_open(), at, "`{}` must stand in a function", kind.name());
            let ty = result.map(|value| ir[value].ty);
            match kind.instruction().filter(|_| kind.shape().is_regular) {
                Some(instruction) => {
                    let ty = ty.map(|ty| self.ty(ty)).transpose()?;
                    let mut operands = self.start(instruction, ty, id)?;
                    self.regular_operands(op, &mut operands)?;
                    let opcode = instruction.opcode().unwrap_or(opcode::EXT_INST);
                    self.local_instruction(opcode, &operands, op)?;
                    self.spare_operands = operands;
                }
                None if kind == op::FUNCTION_CALL => {
                    let id = id.unwrap_or_else(|| self.out.new_id());
                    let callee = self.symbol(self.required(op, name::CALLEE))?;
                    let mut operands = vec![self.type_or_void(ty)?, id, callee];
                    operands.extend(ir.operands(op).iter().map(|&value| self.value(value)));
                    self.out.append(Section::Body, opcode::FUNCTION_CALL, &operands)?;
                }
                None => fail!(at, "`{}` has no place in a binary", kind.name()),
            }
        }
        self.operation_needs(op);
        if ir.attributes(op).is_empty() { Ok(()) } else { self.decorate_result(op, id) }
    }

    /// The first operands: the type and result, and which extended instruction it is.
    fn start(&mut self, instruction: Entry, ty: Option<Id>, id: Option<Id>) -> Result<Vec<u32>> {
        let mut operands = std::mem::take(&mut self.spare_operands);
        operands.clear();
        operands.extend(ty);
        operands.extend(id);
        if instruction.opcode().is_some() {
            return Ok(operands);
        }
        self.out.needs.entry(instruction, self.out.at);
        let table = instruction.table();
        if !self.sets.contains_key(&table) {
            let (name, _) = SETS.iter().find(|set| set.1 == table).expect("every set has a name");
            let set = self.out.new_id();
            let import = [&[set], &self.out.text(name.as_bytes())?[..]].concat();
            self.out.append(Section::Imports, opcode::EXT_INST_IMPORT, &import)?;
            self.sets.insert(table, set);
        }
        operands.extend([self.sets[&table], instruction.value()]);
        Ok(operands)
    }

    fn regular_operands(&mut self, op: OpId, operands: &mut Vec<u32>) -> Result {
        let (ir, shape) = (self.ir, self.ir[op].kind.shape());
        if ir.attributes(op).is_empty() && ir[op].kind != op::GENERIC_CAST_TO_PTR_EXPLICIT {
            ir.operands(op).iter().for_each(|&value| operands.push(self.value(value)));
            return Ok(());
        }
        for word in shape.words() {
            match *word {
                Word::Operands(slot) => {
                    ir.slot(op, slot).iter().for_each(|&value| operands.push(self.value(value)));
                }
                Word::Literal(property) => self.literal(op, property, operands)?,
                Word::Constant(property) => {
                    let value = ir.word_of(op, property.name).unwrap_or(0);
                    let table = match property.kind {
                        PropertyKind::Enum(enums::SCOPE) => khronos::SCOPE,
                        PropertyKind::Enum(enums::MEMORY_SEMANTICS) => khronos::MEMORY_SEMANTICS,
                        _ => khronos::COOPERATIVE_MATRIX_LAYOUT,
                    };
                    self.out.needs.enumerant(table, value, self.out.at);
                    operands.push(self.out.word_constant(value)?);
                }
                Word::ResultStorageClass => {
                    operands.extend(ir.pointer(ir[ir.results(op)[0]].ty).map(|(_, class)| class));
                }
            }
        }
        Ok(())
    }

    fn literal(&mut self, op: OpId, property: Property, operands: &mut Vec<u32>) -> Result {
        let ir = self.ir;
        let attr = ir.attribute(op, property.name);
        match attr.map(|attr| (attr, &ir[attr])) {
            Some(_) if self.is_needless_source_access(op, property.name) => {}
            Some((attr, Attr::Type(_))) => operands.push(self.global_operand(attr)?),
            Some((_, Attr::Array(items))) => {
                operands.extend(items.iter().map(|&it| ir.integer(it).unwrap_or(0) as u32));
            }
            Some(_) => operands.extend(ir.word_of(op, property.name)),
            // The source's memory access can only follow the target's.
            None if property.name == name::MEMORY_ACCESS => {
                operands.extend(ir.attribute(op, name::SOURCE_MEMORY_ACCESS).map(|_| 0));
            }
            None => {}
        }
        Ok(())
    }

    /// Before SPIR-V 1.4, a copy has one memory access for both sides, which MLIR prints twice.
    pub(super) fn is_needless_source_access(&self, op: OpId, key: Name) -> bool {
        let is_same = |first, second| self.ir.attribute(op, first) == self.ir.attribute(op, second);
        matches!(key, name::SOURCE_MEMORY_ACCESS | name::SOURCE_ALIGNMENT)
            && self.declared.minor < 4
            && is_same(name::MEMORY_ACCESS, name::SOURCE_MEMORY_ACCESS)
            && is_same(name::ALIGNMENT, name::SOURCE_ALIGNMENT)
    }

    fn spec_operation(&mut self, op: OpId) -> Result<Id> {
        let ir = self.ir;
        let wrapped = ir.children(op).next().expect("the region holds an operation");
        let opcode = ir[wrapped].kind.instruction().expect("what folds is an instruction").value();
        let id = self.out.new_id();
        let mut operands = vec![self.ty(ir[ir.results(op)[0]].ty)?, id, opcode];
        self.regular_operands(wrapped, &mut operands)?;
        self.out.emit(Section::Globals, opcode::SPEC_CONSTANT_OP, &operands)?;
        self.operation_needs(wrapped);
        if opcode == opcode::UCONVERT && !self.is_kernel {
            self.out.needs.version("specializing `UConvert` in a shader", 4, self.out.at);
        }
        self.decorate_result(op, Some(id)).map(|()| id)
    }

    /// Writes an instruction to its section, or else where the text has it.
    fn write(&mut self, instruction: Entry, operands: Vec<u32>, op: OpId) -> Result {
        let opcode = instruction.opcode().unwrap_or(opcode::EXT_INST);
        let section = match Section::of(instruction) {
            Some(section) => section,
            None if self.ir[op].block != self.ir.blocks(self.module)[0] => {
                return self.local_instruction(opcode, &operands, op);
            }
            None if instruction.stands_among_functions() => self.latest_section(),
            None => Section::Globals,
        };
        match (opcode, &operands[..]) {
            (opcode::ENTRY_POINT, _) => return self.add_entry_point(operands),
            (opcode::CONDITIONAL_ENTRY_POINT_INTEL, _) => {
                self.interfaces.has_entry_point = true;
            }
            (opcode::VARIABLE | opcode::UNTYPED_VARIABLE_KHR, &[_, id, class, ..]) => {
                self.interfaces.variables.insert(id, class);
            }
            _ => {}
        }
        self.out.emit(section, opcode, &operands)
    }

    /// The end of what has been written of globals and functions.
    fn latest_section(&mut self) -> Section {
        let mut latest_first = [Section::Definitions, Section::Declarations].into_iter();
        latest_first.find(|&it| !self.out.section(it).is_empty()).unwrap_or(Section::Globals)
    }

    /// An operation of the extension, whose result is `id`.
    pub(super) fn extension(&mut self, op: OpId, id: Option<Id>) -> Result {
        let (ir, kind) = (self.ir, self.ir[op].kind);
        let instruction = kind.extension().expect("the operation is the extension's");
        self.unverified.insert(instruction);
        if let (Some(opcode::SPEC_CONSTANT_OP), Some(&first)) =
            (instruction.opcode(), ir.items(ir.attribute(op, name::OPERANDS)).first())
            && let Attr::Enum(_, inner) = ir[first]
        {
            self.unverified.insert(Entry::core(inner));
        }
        let is_misplaced = super::symbols::is_read_ahead(kind);
        ensure!(!is_misplaced, self.out.at, "`{}` must stand directly in the module", kind.name());
        let is_model = instruction.opcode() == Some(opcode::MEMORY_MODEL);
        ensure!(!is_model, self.out.at, "`spirv.module` gives the memory model");
        let ty = ir.results(op).first().map(|&value| ir[value].ty).or(ir.type_in(op, name::TYPE));
        let ty = ty.map(|ty| self.ty(ty)).transpose()?;
        let mut operands = self.start(instruction, ty, id)?;
        operands.extend(self.extension_operands(self.required(op, name::OPERANDS), Some(op))?);
        self.write(instruction, operands, op)
    }

    /// The words for a list of the extension's operands, whose values and blocks are `op`'s.
    pub(super) fn extension_operands(
        &mut self,
        list: AttrId,
        op: Option<OpId>,
    ) -> Result<Vec<u32>> {
        let ir = self.ir;
        let mut values = op.into_iter().flat_map(|op| ir.operands(op));
        let mut blocks = op.into_iter().flat_map(|op| ir.successors(op));
        let mut words = Vec::new();
        for &operand in ir.items(Some(list)) {
            match ir[operand] {
                Attr::Word(word) | Attr::Enum(_, word) => words.push(word),
                Attr::String(ref text) => words.extend(self.out.text(text)?),
                Attr::Operand => words.extend(values.next().map(|&value| self.value(value))),
                Attr::Label | Attr::ThisBlock if !self.body.is_open() => {
                    fail!(self.out.at, "a block can be named only in a function")
                }
                Attr::Label => words.extend(blocks.next().map(|it| self.label(it.block))),
                Attr::ThisBlock => words.push(self.body.label),
                _ => words.push(self.global_operand(operand)?),
            }
        }
        Ok(words)
    }

    /// The id of a type, constant, symbol or argument.
    pub(super) fn global_operand(&mut self, operand: AttrId) -> Result<Id> {
        match self.ir[operand] {
            Attr::Type(ty) => self.ty(ty),
            Attr::Constant(value, ty) => self.constant(value, ty),
            Attr::Symbol(_) => self.symbol(operand),
            Attr::Argument(function, index) => self.parameter(function, index),
            _ => fail!(self.out.at, "{} is no id", self.ir.show_attr(operand)),
        }
    }
}
