//! Types, each declared after those that it is made of.

use rustc_hash::FxHashSet;

use super::type_needs::{Narrow, narrow};
use super::{Builder, Id, Section};
use crate::error::{Result, ensure, fail};
use crate::grammar::{BRAIN_ENCODING, Entry};
use crate::ir::{Container, DYNAMIC, Float, Image, Ir, Length, Sign, Struct, Type, TypeId, traits};
use crate::tables::{decoration, khronos, opcode};

pub struct Types {
    ids: Vec<Id>,
    narrow: Vec<Narrow>,
    /// Whether any scalar of 8 or 16 bits has been declared.
    pub has_narrow: bool,
    /// The structs whose members are being declared.
    open_structs: FxHashSet<TypeId>,
    /// How many types are being declared, one for the other.
    depth: usize,
    /// The pointers that have an id and an `OpTypeForwardPointer`, but no declaration yet.
    promised: Vec<TypeId>,
}

impl Types {
    pub fn new(ir: &Ir) -> Self {
        let (ids, narrow) = (vec![0; ir.type_count()], vec![0; ir.type_count()]);
        Self {
            ids,
            narrow,
            has_narrow: false,
            open_structs: Default::default(),
            depth: 0,
            promised: Vec::new(),
        }
    }

    /// Forgets the declarations that an error has cut short.
    pub fn abandon(&mut self) {
        self.open_structs.clear();
        self.promised.clear();
        self.depth = 0;
    }

    /// The narrow scalars in a declared type, but for those behind pointers.
    pub fn narrow(&self, ty: TypeId) -> Narrow {
        self.narrow[ty.index()]
    }
}

/// The types that lie inside a type.
fn parts(ir: &Ir, ty: TypeId) -> impl Iterator<Item = TypeId> {
    let members = ir.structure(ty).map(|body| body.members.iter().map(|member| member.ty));
    let element = if members.is_none() { ir.any_part(ty, 0) } else { None };
    members.into_iter().flatten().chain(element)
}

impl Builder<'_> {
    #[inline]
    pub(super) fn ty(&mut self, ty: TypeId) -> Result<Id> {
        if self.types.ids[ty.index()] == 0 {
            self.declare(ty)?;
            self.keep_promises()?;
        }
        Ok(self.types.ids[ty.index()])
    }

    /// A function's result type.
    pub(super) fn type_or_void(&mut self, ty: Option<TypeId>) -> Result<Id> {
        match ty {
            Some(ty) => self.ty(ty),
            None => self.out.share(opcode::TYPE_VOID, None, &[]),
        }
    }

    /// Gives a pointer its id ahead of its declaration.
    pub(super) fn promise(&mut self, pointer: TypeId, class: u32) -> Result {
        if self.types.ids[pointer.index()] == 0 {
            self.types.ids[pointer.index()] = self.out.new_id();
            self.types.promised.push(pointer);
        }
        let id = self.types.ids[pointer.index()];
        self.out.emit(Section::Globals, opcode::TYPE_FORWARD_POINTER, &[id, class])
    }

    pub(super) fn keep_promises(&mut self) -> Result {
        while self.types.depth == 0
            && let Some(pointer) = self.types.promised.pop()
        {
            self.declare(pointer)?;
        }
        Ok(())
    }

    /// Whether a type can be declared only after a struct that is waiting for it.
    fn holds_open_struct(&self, ty: TypeId) -> bool {
        if self.types.open_structs.is_empty() {
            return false;
        }
        let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
        while let Some(ty) = pending.pop() {
            if self.types.open_structs.contains(&ty) {
                return true;
            }
            if self.types.ids[ty.index()] == 0 && seen.insert(ty) {
                pending.extend(parts(self.ir, ty));
            }
        }
        false
    }

    fn declare(&mut self, ty: TypeId) -> Result {
        let (ir, promised) = (self.ir, self.types.ids[ty.index()]);
        if let Some((pointee, class)) = ir.pointer(ty)
            && self.holds_open_struct(pointee)
        {
            return self.promise(ty, class);
        }
        self.types.depth += 1;
        let (opcode, operands) = self.nested(|builder| builder.type_instruction(ty))?;
        self.types.depth -= 1;
        if self.types.ids[ty.index()] != promised {
            // A struct inside it has referred to it, and so declared or promised it.
            return Ok(());
        }

        // `i32` and `ui32` are one type in a binary, and so are the types made of them.
        let is_distinct = promised != 0
            || matches!(ir.exact(ty), Type::Copy(..))
            || Entry::core(opcode).may_repeat();
        let id = if is_distinct {
            let id = if promised == 0 { self.out.new_id() } else { promised };
            self.out.emit(Section::Globals, opcode, &[&[id], &operands[..]].concat())?;
            id
        } else {
            self.out.share(opcode, None, &operands)?
        };
        self.types.ids[ty.index()] = id;
        let inner = parts(ir, ty).map(|part| self.types.narrow(part));
        self.types.narrow[ty.index()] = inner.fold(narrow(&ir[ty]), |all, part| all | part);
        self.types.has_narrow |= matches!(ir.width(ty), Some(8 | 16));
        self.type_needs(ty);
        self.lay_out(ty, id)
    }

    /// The opcode that declares a type, and the operands after its id.
    fn type_instruction(&mut self, ty: TypeId) -> Result<(u32, Vec<u32>)> {
        let (ir, at) = (self.ir, self.out.at);
        let is_foreign = ir.traits(ty) & traits::FOREIGN != 0;
        Ok(match ir[ty] {
            Type::Function(ref inputs, ref results) if results.len() <= 1 => {
                let mut operands = vec![self.type_or_void(results.first().copied())?];
                inputs.iter().try_for_each(|&input| self.ty(input).map(|id| operands.push(id)))?;
                (opcode::TYPE_FUNCTION, operands)
            }
            Type::None => (opcode::TYPE_VOID, vec![]),
            Type::Int(1, _) if !is_foreign => (opcode::TYPE_BOOL, vec![]),
            Type::Int(width, _) if !is_foreign => {
                (opcode::TYPE_INT, vec![width, self.is_signed(ty).into()])
            }
            Type::Float(Float::BF16) => (opcode::TYPE_FLOAT, vec![16, BRAIN_ENCODING]),
            Type::Float(float) => (opcode::TYPE_FLOAT, vec![float.width()]),
            Type::Vector(length, element) if !is_foreign => {
                (opcode::TYPE_VECTOR, vec![self.ty(element)?, length])
            }
            Type::Matrix(columns, column) => (opcode::TYPE_MATRIX, vec![self.ty(column)?, columns]),
            Type::Array { length, element, .. } => {
                let element = self.ty(element)?;
                let length = match length {
                    None => return Ok((opcode::TYPE_RUNTIME_ARRAY, vec![element])),
                    Some(Length::Fixed(length)) => self.out.word_constant(length)?,
                    Some(Length::Given(length)) => self.global_operand(length)?,
                };
                (opcode::TYPE_ARRAY, vec![element, length])
            }
            Type::Pointer(pointee, class) => (opcode::TYPE_POINTER, vec![class, self.ty(pointee)?]),
            Type::Coop { rows, columns, element, scope, usage } => {
                let mut operands = vec![self.ty(element)?];
                self.out.needs.enumerant(khronos::SCOPE, scope, at);
                for value in [scope, rows, columns, usage] {
                    operands.push(self.out.word_constant(value)?);
                }
                (opcode::TYPE_COOPERATIVE_MATRIX_KHR, operands)
            }
            Type::Image(Image { element, options }) => {
                (opcode::TYPE_IMAGE, [&[self.ty(element)?], &options[..]].concat())
            }
            Type::Sampled(image) => (opcode::TYPE_SAMPLED_IMAGE, vec![self.ty(image)?]),
            Type::Shaped { container: Container::ArmTensor, ref dims, element, .. } => {
                (opcode::TYPE_TENSOR_ARM, self.tensor_operands(element, dims.as_deref())?)
            }
            Type::Instruction(instruction, operands) => {
                (instruction.value(), self.extension_operands(operands, None)?)
            }
            _ if let Some(body) = ir.structure(ty) => {
                (opcode::TYPE_STRUCT, self.members(ty, body)?)
            }
            Type::Named(name, _) => fail!(at, "no struct `{}` is defined", &ir[name]),
            _ => fail!(at, "a binary has no type {}", ir.show(ty)),
        })
    }

    /// Kernels have only integers without a sign.
    pub(super) fn is_signed(&self, ty: TypeId) -> bool {
        matches!(self.ir[ty], Type::Int(_, Sign::Signed)) && !self.is_kernel
    }

    pub(super) fn tensor_operands(
        &mut self,
        element: TypeId,
        dims: Option<&[u64]>,
    ) -> Result<Vec<u32>> {
        let element = self.ty(element)?;
        let Some(dims) = dims else { return Ok(vec![element]) };
        let rank = self.out.word_constant(dims.len() as u32)?;
        if dims.contains(&DYNAMIC) {
            return Ok(vec![element, rank]);
        }
        let mut sizes = Vec::new();
        for &size in dims {
            ensure!(size <= u32::MAX.into(), self.out.at, "a tensor's size must fit in 32 bits");
            sizes.push(self.out.word_constant(size as u32)?);
        }
        let word = self.out.share(opcode::TYPE_INT, None, &[32, 0])?;
        let list = self.out.share(opcode::TYPE_ARRAY, None, &[word, rank])?;
        Ok(vec![element, rank, self.out.share(opcode::CONSTANT_COMPOSITE, Some(list), &sizes)?])
    }

    fn members(&mut self, ty: TypeId, body: &Struct) -> Result<Vec<Id>> {
        let is_new = self.types.open_structs.insert(ty);
        ensure!(is_new, self.out.at, "{} holds itself, not behind a pointer", self.ir.show(ty));
        let members = body.members.iter().map(|member| self.ty(member.ty)).collect();
        self.types.open_structs.remove(&ty);
        members
    }

    /// Checks and writes the name, offsets and other decorations that are part of a type.
    fn lay_out(&mut self, ty: TypeId, id: Id) -> Result {
        let ir = self.ir;
        if let Some(fault) = self.layouts.fault(ir, ty) {
            fail!(self.out.at, "in {}, {fault}", ir.show(ty));
        }
        if let Type::Array { stride: stride @ 1.., .. } = ir[ty] {
            return self.layout_decoration(&[id], decoration::ARRAY_STRIDE, stride);
        }
        if let Some((pointee, class)) = ir.pointer(ty) {
            return self.pointed_block(pointee, class);
        }
        let Some(body) = ir.structure(ty) else { return Ok(()) };
        self.layouts.add(ir, ty, body);
        if let Type::Named(name, _) = ir[ty] {
            self.out.name(id, &ir[name])?;
        }
        for (index, member) in (0..).zip(&body.members) {
            if let Some(offset) = member.offset {
                self.layout_decoration(&[id, index], decoration::OFFSET, offset)?;
            }
            let mut decorations = member.decorations.iter();
            decorations.try_for_each(|it| self.decorate(&[id, index], it.kind, it.value))?;
        }
        body.decorations.iter().try_for_each(|it| self.decorate(&[id], it.kind, it.value))
    }
}
