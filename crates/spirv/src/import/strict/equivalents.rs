//! Operations of MLIR 22 that together do what one instruction does.

use crate::binary::{Instruction, Operand};
use crate::dialect::OpKind;
use crate::error::Result;
use crate::grammar::{Entry, Table};
use crate::import::Importer;
use crate::ir::{Attr, AttrId, Container, Draft, Name, Sign, Successor, Type, TypeId, ValueId};
use crate::tables::{FORMULAS, class, enums, image_operand, khronos, name, op, opcode};

/// An instruction on a huge composite is dropped, so that the text stays in proportion to the binary.
const MOST_OPERATIONS: usize = 2048;
const DEEPEST: usize = 32;

/// Adds operations to the current block. Every method gives `None` if MLIR refuses one of them.
struct Expansion<'i, 'a> {
    importer: &'i mut Importer<'a>,
    /// How many operations the block had before.
    start: usize,
}

impl<'a> Importer<'a> {
    /// Writes an instruction as other operations with the same effect, if there are any.
    pub(in crate::import) fn equivalent(
        &mut self,
        entry: Entry,
        operands: &[Operand],
        instruction: Instruction<'a>,
    ) -> Result<bool> {
        let (result, start) = (self.body.result(instruction.index), self.ir[self.block].ops.len());
        let ty = result.map(|result| self.ir[result].ty);
        if instruction.opcode == opcode::UNREACHABLE {
            self.end_unreached_block();
            return Ok(true);
        }
        if let Some((kind, operands)) = self.simpler_form(entry, operands)?
            && self.dialect_operation(kind, &operands, instruction.id, result)?
        {
            return Ok(true);
        }
        let (mut draft, kind) =
            (Draft::default(), OpKind::of(entry).filter(|kind| kind.shape().is_regular));
        let rest = match kind {
            Some(kind) if self.regular(kind, operands, &mut draft)? => &[],
            Some(_) => operands,
            None => self.take_values(operands, usize::MAX, &mut draft)?,
        };
        let ty = ty.filter(|&ty| self.ir[ty] != Type::None);
        let mut expansion = Expansion { importer: self, start };
        let value = match (kind, ty, rest) {
            (Some(kind), Some(ty), []) => expansion.adapted(kind, draft, ty),
            (None, Some(ty), []) => expansion.missing(entry, &draft.operands, ty),
            (None, _, [] | [Operand::Word(_)]) => expansion.access(entry, &draft.operands, ty),
            _ => None,
        };
        let value = value.filter(|&value| ty.is_none_or(|ty| self.ir[value].ty == ty));
        match value {
            Some(value) if ty.is_some() => {
                self.body.set_value(instruction.index, value, self.body.scope)
            }
            Some(_) => {}
            None => self.ir[self.block].ops.truncate(start),
        }
        Ok(value.is_some())
    }

    /// MLIR has no `Unreachable` in a first block, so it goes to a block of its own.
    fn end_unreached_block(&mut self) {
        let block = self.ir.append_block(self.ir[self.block].region);
        let successors = [Successor { block, argument_count: 0 }][..].into();
        self.append(op::BRANCH, Draft { successors, ..Draft::default() });
        self.ir.append(block, op::UNREACHABLE, self.at, &mut Draft::default());
    }

    /// A value that is the one result of its operation. MLIR cannot read `%0#1` in a switch's default.
    pub(in crate::import) fn lone_result(&mut self, value: ValueId) -> Option<ValueId> {
        let (start, bool) = (self.ir[self.block].ops.len(), self.ir.int(1));
        let mut expansion = Expansion { importer: self, start };
        let always = expansion.number(1.0, bool)?;
        expansion.select(always, [value, value], 0)
    }

    /// One operation that says the same with fewer promises or operands.
    fn simpler_form<'w>(
        &mut self,
        entry: Entry,
        operands: &[Operand<'w>],
    ) -> Result<Option<(OpKind, Vec<Operand<'w>>)>> {
        Ok(match (entry.opcode(), operands) {
            (Some(opcode::IN_BOUNDS_ACCESS_CHAIN), _) => Some((op::ACCESS_CHAIN, operands.into())),

            // A fetch without a level is from the first.
            (
                Some(opcode::IMAGE_FETCH),
                &[image, coordinate, Operand::Enum(_, image_operand::LOD), Operand::Id(level)],
            ) if self.plain_word(level)? == Some(0) => {
                Some((op::IMAGE_FETCH, vec![image, coordinate]))
            }
            _ => None,
        })
    }

    /// Writes one of MLIR's operations between casts. The last operation then gives the result.
    pub(super) fn with_other_types(
        &mut self,
        kind: OpKind,
        operands: &[Operand],
        ty: TypeId,
    ) -> Result<bool> {
        let (start, mut draft) = (self.ir[self.block].ops.len(), Draft::default());
        let is_done = self.regular(kind, operands, &mut draft)?
            && Expansion { importer: self, start }.adapted(kind, draft, ty).is_some();
        if !is_done {
            self.ir[self.block].ops.truncate(start);
        }
        Ok(is_done)
    }

    /// The zero of a type.
    pub(super) fn null(&mut self, ty: TypeId) -> Option<ValueId> {
        let start = self.ir[self.block].ops.len();
        Expansion { importer: self, start }.zero(ty, 0)
    }
}

impl Expansion<'_, '_> {
    fn ty(&self, value: ValueId) -> TypeId {
        self.importer.ir[value].ty
    }

    fn emit_with(
        &mut self,
        kind: OpKind,
        operands: &[ValueId],
        attributes: &[(Name, AttrId)],
        ty: TypeId,
    ) -> Option<ValueId> {
        let importer = &mut *self.importer;
        let result = importer.ir.new_value(ty);
        let (operands, results, attributes) =
            (operands.into(), [result][..].into(), attributes.into());
        let mut draft = Draft { operands, results, attributes, ..Draft::default() };
        let has_room = importer.ir[importer.block].ops.len() < self.start + MOST_OPERATIONS;
        (has_room && importer.append_if_valid(kind, &mut draft)).then_some(result)
    }

    fn emit(&mut self, kind: OpKind, operands: &[ValueId], ty: TypeId) -> Option<ValueId> {
        self.emit_with(kind, operands, &[], ty)
    }

    /// An operation whose result has the type of its last operand.
    fn apply(&mut self, kind: OpKind, operands: &[ValueId]) -> Option<ValueId> {
        self.emit(kind, operands, self.ty(*operands.last()?))
    }

    /// Gives the value that it stores.
    fn store(&mut self, pointer: ValueId, value: ValueId) -> Option<ValueId> {
        let mut draft = Draft { operands: [pointer, value][..].into(), ..Draft::default() };
        self.importer.append_if_valid(op::STORE, &mut draft).then_some(value)
    }

    fn extract(&mut self, whole: ValueId, index: u32) -> Option<ValueId> {
        let ty = self.importer.ir.part(self.ty(whole), index.into())?;
        let indices = self.importer.ir.i32_array(&[index]);
        self.emit_with(op::COMPOSITE_EXTRACT, &[whole], &[(name::INDICES, indices)], ty)
    }

    fn parts(&mut self, whole: ValueId) -> Option<Vec<ValueId>> {
        let count = u32::try_from(self.importer.ir.part_count(self.ty(whole))?).ok()?;
        (0..count).map(|index| self.extract(whole, index)).collect()
    }

    /// A composite whose parts `part` makes from their index and type.
    fn construct(
        &mut self,
        ty: TypeId,
        part: &mut dyn FnMut(&mut Self, u32, TypeId) -> Option<ValueId>,
    ) -> Option<ValueId> {
        let count =
            self.importer.ir.part_count(ty).filter(|&count| count <= MOST_OPERATIONS as u64)?;
        let parts =
            (0..count).map(|index| part(self, index as u32, self.importer.ir.part(ty, index)?));
        let parts = parts.collect::<Option<Vec<_>>>()?;
        self.emit(op::COMPOSITE_CONSTRUCT, &parts, ty)
    }

    /// A scalar, or a vector of equal components.
    fn number(&mut self, value: f64, ty: TypeId) -> Option<ValueId> {
        let ir = &mut self.importer.ir;
        let bits = if let Type::Float(float) = ir[ir.scalar(ty)] {
            float.round(value)
        } else {
            value as u64
        };
        let value = if ir.scalar(ty) == ty {
            ir.attr(Attr::Number(bits, ty))
        } else {
            ir.dense_attr(vec![bits], ty)
        };
        self.emit_with(op::CONSTANT, &[], &[(name::VALUE, value)], ty)
    }

    fn zero(&mut self, ty: TypeId, depth: usize) -> Option<ValueId> {
        let ir = &mut self.importer.ir;
        match ir[ty] {
            _ if depth > DEEPEST => None,
            Type::Int(..) | Type::Float(_) | Type::Vector(..) | Type::Coop { .. } => {
                self.number(0.0, ty)
            }
            Type::Pointer(..) => {
                let long = ir.int(64);
                let address = self.number(0.0, long)?;
                self.emit(op::CONVERT_UTO_PTR, &[address], ty)
            }
            Type::Array { element, .. } if ir.is(element, class::ANY_SCALAR) => {
                let (container, dims) = (Container::Tensor, Some([ir.part_count(ty)?].into()));
                let tensor = ir.ty(Type::Shaped { container, dims, element, extras: [].into() });
                let value = ir.dense_attr(vec![0], tensor);
                self.emit_with(op::CONSTANT, &[], &[(name::VALUE, value)], ty)
            }
            _ => {
                let mut last = None;
                self.construct(ty, &mut |it, _, part| {
                    last = last
                        .filter(|&last| it.ty(last) == part)
                        .or_else(|| it.zero(part, depth + 1));
                    last
                })
            }
        }
    }

    /// The same type with integers that have no sign.
    fn signless(&mut self, ty: TypeId) -> TypeId {
        let ir = &mut self.importer.ir;
        let Type::Int(width, Sign::Signed) = ir[ir.lane(ty)] else { return ty };
        let scalar = ir.int(width);
        if ir.lane(ty) == ty { scalar } else { ir.ty(Type::Vector(ir.lanes(ty), scalar)) }
    }

    fn bitcast(&mut self, value: ValueId, ty: TypeId) -> Option<ValueId> {
        if self.ty(value) == ty { Some(value) } else { self.emit(op::BITCAST, &[value], ty) }
    }

    /// An instruction that MLIR has, with types that its operation does not take.
    fn adapted(&mut self, kind: OpKind, draft: Draft, ty: TypeId) -> Option<ValueId> {
        let is_pointer = |it: &Self, ty| it.importer.ir.pointer(ty).is_some();
        match (kind, &draft.operands[..]) {
            (op::BITCAST | op::ACCESS_CHAIN, &[same]) if self.ty(same) == ty => Some(same),
            (op::BITCAST, &[number]) if is_pointer(self, ty) => {
                self.emit(op::CONVERT_UTO_PTR, &[number], ty)
            }
            (op::BITCAST, &[pointer]) => self.emit(op::CONVERT_PTR_TO_U, &[pointer], ty),
            (op::SELECT, &[condition, first, second]) => self.select(condition, [first, second], 0),
            (op::VARIABLE, &[initializer]) => {
                let variable = self.emit_with(kind, &[], &draft.attributes, ty)?;
                self.store(variable, initializer).and(Some(variable))
            }
            // SPIR-V lets integers with and without a sign mix, and MLIR does not.
            (_, operands) => {
                let signless = |it: &mut Self, value| {
                    let ty = it.signless(it.ty(value));
                    it.bitcast(value, ty)
                };
                let operands =
                    operands.iter().map(|&it| signless(self, it)).collect::<Option<Vec<_>>>()?;
                let result = self.signless(ty);
                let result = self.emit_with(kind, &operands, &draft.attributes, result)?;
                self.bitcast(result, ty)
            }
        }
    }

    /// A choice between two composites, part by part.
    fn select(
        &mut self,
        condition: ValueId,
        [first, second]: [ValueId; 2],
        depth: usize,
    ) -> Option<ValueId> {
        let ty = self.ty(first);
        if self.importer.ir.is(ty, class::CASTABLE) || depth > DEEPEST {
            return self.emit(op::SELECT, &[condition, first, second], ty);
        }
        self.construct(ty, &mut |it, index, _| {
            let parts = [it.extract(first, index)?, it.extract(second, index)?];
            it.select(condition, parts, depth + 1)
        })
    }

    /// A copy of a composite in a type that differs only in its layout.
    fn copy(&mut self, value: ValueId, ty: TypeId, depth: usize) -> Option<ValueId> {
        if self.ty(value) == ty || depth > DEEPEST {
            return Some(value);
        }
        self.construct(ty, &mut |it, index, part| {
            let value = it.extract(value, index)?;
            it.copy(value, part, depth + 1)
        })
    }

    /// An instruction that MLIR lacks.
    fn missing(&mut self, entry: Entry, operands: &[ValueId], ty: TypeId) -> Option<ValueId> {
        let is_glsl = entry.table() == khronos::GL;
        match (entry.name(), operands) {
            _ if let Some(row) = FORMULAS.iter().find(|row| row.0 == entry) => {
                self.formula(row.1.as_str(), operands)
            }
            ("Undef", []) => self.emit(op::UNDEF, &[], ty),
            ("CopyObject" | "CopyLogical" | "ExpectKHR" | "u_abs", &[value, ..]) => {
                self.copy(value, ty, 0)
            }
            (name @ ("Any" | "All"), &[vector]) => {
                let (kind, parts) = (
                    if name == "Any" { op::LOGICAL_OR } else { op::LOGICAL_AND },
                    self.parts(vector)?,
                );
                parts[1..].iter().try_fold(parts[0], |all, &part| self.apply(kind, &[all, part]))
            }
            ("OuterProduct", &[column, row]) => self.construct(ty, &mut |it, index, part| {
                let factor = it.extract(row, index)?;
                it.emit(op::VECTOR_TIMES_SCALAR, &[column, factor], part)
            }),
            (name @ ("PtrEqual" | "PtrNotEqual"), &[first, second]) => {
                let long = self.importer.ir.int(64);
                let [first, second] =
                    [first, second].map(|it| self.emit(op::CONVERT_PTR_TO_U, &[it], long));
                self.emit(
                    if name == "PtrEqual" { op::IEQUAL } else { op::INOT_EQUAL },
                    &[first?, second?],
                    ty,
                )
            }
            ("Determinant", &[matrix]) if is_glsl => {
                let (elements, all) = self.elements(matrix)?;
                self.minor(&elements, all, all, &mut Vec::new())
            }
            ("MatrixInverse", &[matrix]) if is_glsl => self.inverse(matrix),
            ("Modf" | "ModfStruct", &[value, ref pointer @ ..]) if is_glsl => {
                let whole = self.missing(khronos::GL.named("Trunc")?, &[value], self.ty(value))?;
                let fraction = self.apply(op::FSUB, &[value, whole])?;
                match pointer.first() {
                    Some(&pointer) => self.store(pointer, whole).and(Some(fraction)),
                    None => self.emit(op::COMPOSITE_CONSTRUCT, &[fraction, whole], ty),
                }
            }
            ("PackUnorm4x8" | "PackUnorm2x16" | "PackSnorm2x16", &[vector]) => {
                self.pack(vector, entry.name().contains('S'), ty)
            }
            ("UnpackUnorm4x8" | "UnpackUnorm2x16" | "UnpackSnorm2x16", &[word]) => {
                self.unpack(word, entry.name().contains('S'), ty)
            }
            ("copysign", &[magnitude, sign]) => {
                let ir = &mut self.importer.ir;
                let (width, lanes) = (ir.width(ty)?, ir.lanes(ty));
                let integer = ir.int(width);
                let bits = if lanes == 1 { integer } else { ir.ty(Type::Vector(lanes, integer)) };
                let operands = [
                    self.bitcast(magnitude, bits)?,
                    self.bitcast(sign, bits)?,
                    self.number(2f64.powi(width as i32 - 1), bits)?,
                ];
                let joined = self.missing(khronos::CL.named("bitselect")?, &operands, bits)?;
                self.bitcast(joined, ty)
            }
            ("fast_length", &[vector]) => {
                let lengths = self.formula("a a Dot CL.sqrt", &[vector])?;
                if self.ty(lengths) == ty { Some(lengths) } else { self.extract(lengths, 0) }
            }
            ("fast_distance", &[first, second]) => {
                let difference = self.apply(op::FSUB, &[first, second])?;
                self.missing(khronos::CL.named("fast_length")?, &[difference], ty)
            }
            _ => self.access(entry, operands, Some(ty)),
        }
    }

    /// A load or store that MLIR lacks. A store gives any value.
    fn access(
        &mut self,
        entry: Entry,
        operands: &[ValueId],
        ty: Option<TypeId>,
    ) -> Option<ValueId> {
        match (entry.name(), operands) {
            ("vloadn", &[offset, pointer]) => {
                let lanes = self.importer.ir.lanes(ty?);
                self.construct(ty?, &mut |it, lane, part| {
                    let address = it.lane_address(pointer, offset, [lanes, lane])?;
                    it.emit(op::LOAD, &[address], part)
                })
            }
            ("vstoren", &[vector, offset, pointer]) => {
                let parts = self.parts(vector)?;
                (0..).zip(&parts).try_fold(vector, |_, (lane, &part)| {
                    let address = self.lane_address(pointer, offset, [parts.len() as u32, lane])?;
                    self.store(address, part)
                })
            }
            ("AtomicLoad" | "AtomicStore", &[pointer, scope, semantics, ref stored @ ..]) => {
                let mut attribute = |key, table: Table, value| {
                    let value = self.importer.ir.constant_integer(value).map(|it| it as u32);
                    Some((key, self.importer.enumerant(table, value?)?))
                };
                let scope = attribute(name::MEMORY_SCOPE, enums::SCOPE, scope)?;
                let order =
                    [scope, attribute(name::SEMANTICS, enums::MEMORY_SEMANTICS, semantics)?];
                let (kind, value) = match stored.first() {
                    Some(&value) => (op::ATOMIC_EXCHANGE, value),
                    None => (op::ATOMIC_OR, self.number(0.0, ty?)?),
                };
                self.emit_with(kind, &[pointer, value], &order, self.ty(value))
            }
            _ => None,
        }
    }

    /// The address of one component of the vector with the index `offset`.
    fn lane_address(
        &mut self,
        pointer: ValueId,
        offset: ValueId,
        [lanes, lane]: [u32; 2],
    ) -> Option<ValueId> {
        let [lanes, lane] = [lanes, lane].map(|it| self.number(it.into(), self.ty(offset)));
        let element = self.formula("a b IMul c IAdd", &[offset, lanes?, lane?])?;
        self.emit(op::PTR_ACCESS_CHAIN, &[pointer, element], self.ty(pointer))
    }

    /// The bits of each field of a packed word, and its largest value.
    fn fields(&mut self, vector: TypeId, is_signed: bool) -> (u32, u32) {
        let bits = 32 / self.importer.ir.lanes(vector).clamp(2, 4);
        (bits, (1 << (bits - u32::from(is_signed))) - 1)
    }

    fn pack(&mut self, vector: ValueId, is_signed: bool, ty: TypeId) -> Option<ValueId> {
        let (bits, most) = self.fields(self.ty(vector), is_signed);
        let scaled = format!("a {} 1 GL.FClamp {most} FMul GL.Round", -i32::from(is_signed));
        let (scaled, mut word) = (self.formula(&scaled, &[vector])?, self.number(0.0, ty)?);
        for (index, part) in (0..).zip(self.parts(scaled)?) {
            let field = self.emit(op::CONVERT_FTO_S, &[part], ty)?;
            word = self
                .formula(&format!("a b {} {bits} BitFieldInsert", index * bits), &[word, field])?;
        }
        Some(word)
    }

    fn unpack(&mut self, word: ValueId, is_signed: bool, ty: TypeId) -> Option<ValueId> {
        let ((bits, most), sign) = (self.fields(ty, is_signed), if is_signed { 'S' } else { 'U' });
        let fields = self.construct(ty, &mut |it, index, part| {
            let field =
                it.formula(&format!("a {} {bits} BitField{sign}Extract", index * bits), &[word])?;
            it.emit(op::CONVERT_STO_F, &[field], part)
        })?;
        self.formula(&format!("a {most} FDiv -1 GL.FMax"), &[fields])
    }

    /// Runs a row of `tables/formulas.txt`.
    fn formula(&mut self, formula: &str, operands: &[ValueId]) -> Option<ValueId> {
        let (ty, mut named, mut stack) = (self.ty(*operands.first()?), [None; 26], Vec::new());
        for (place, &operand) in named.iter_mut().zip(operands) {
            *place = Some(self.spread(operand, ty)?);
        }
        for word in formula.split(' ') {
            let value = match *word.as_bytes() {
                [letter @ b'a'..=b'z'] => named[usize::from(letter - b'a')],
                [letter, b'='] => {
                    named[usize::from(letter - b'a')] = stack.pop();
                    continue;
                }
                _ if let Ok(number) = word.parse() => self.number(number, ty),
                _ => {
                    let kind = OpKind::named(&format!("spirv.{word}"))?;
                    let operands = stack.split_off(stack.len() - kind.shape().operands().len());
                    self.formula_step(kind, &operands, ty)
                }
            };
            stack.push(value?);
        }
        stack.pop()
    }

    fn formula_step(&mut self, kind: OpKind, operands: &[ValueId], ty: TypeId) -> Option<ValueId> {
        let ir = &mut self.importer.ir;
        let (scalar, bools) = (ir.scalar(ty), ir.bools_like(ty));
        match kind {
            op::DOT if scalar == ty => self.apply(op::FMUL, operands),
            op::DOT => {
                self.emit(kind, operands, scalar).and_then(|product| self.spread(product, ty))
            }
            op::IS_NAN | op::FORD_LESS_THAN | op::FORD_LESS_THAN_EQUAL | op::FORD_GREATER_THAN => {
                self.emit(kind, operands, bools)
            }
            _ => self.apply(kind, operands),
        }
    }

    /// A value of `ty`, or a vector with a scalar in each component.
    fn spread(&mut self, value: ValueId, ty: TypeId) -> Option<ValueId> {
        if self.ty(value) == ty {
            Some(value)
        } else {
            self.construct(ty, &mut |_, _, _| Some(value))
        }
    }

    /// The columns of a square matrix, and a mask with a bit for each.
    fn elements(&mut self, matrix: ValueId) -> Option<(Vec<Vec<ValueId>>, u8)> {
        let columns = self.parts(matrix).filter(|columns| columns.len() <= 4)?;
        let square = |column| self.parts(column).filter(|it| it.len() == columns.len());
        Some((
            columns.iter().copied().map(square).collect::<Option<_>>()?,
            (1 << columns.len()) - 1,
        ))
    }

    /// The determinant of the columns and rows in two masks, by Laplace's expansion.
    fn minor(
        &mut self,
        elements: &[Vec<ValueId>],
        columns: u8,
        rows: u8,
        known: &mut Vec<([u8; 2], ValueId)>,
    ) -> Option<ValueId> {
        let (first, others) =
            (elements.get(columns.trailing_zeros() as usize)?, columns & (columns - 1));
        if others == 0 {
            return Some(first[rows.trailing_zeros() as usize]);
        }
        if let Some(&(_, value)) = known.iter().find(|it| it.0 == [columns, rows]) {
            return Some(value);
        }
        let mut sum = None;
        for (turn, row) in (0..first.len()).filter(|row| rows >> row & 1 != 0).enumerate() {
            let rest = self.minor(elements, others, rows & !(1 << row), known)?;
            let (term, kind) =
                (self.apply(op::FMUL, &[first[row], rest])?, [op::FADD, op::FSUB][turn % 2]);
            sum = Some(sum.map_or(Some(term), |sum| self.apply(kind, &[sum, term]))?);
        }
        known.push(([columns, rows], sum?));
        sum
    }

    /// The transposed cofactors, divided by the determinant.
    fn inverse(&mut self, matrix: ValueId) -> Option<ValueId> {
        let ((elements, all), mut known) = (self.elements(matrix)?, Vec::new());
        let determinant = self.minor(&elements, all, all, &mut known)?;
        let divisors = [determinant, self.apply(op::FNEGATE, &[determinant])?];
        self.construct(self.ty(matrix), &mut |it, column, ty| {
            it.construct(ty, &mut |it, row, _| {
                let minor =
                    it.minor(&elements, all & !(1 << row), all & !(1 << column), &mut known)?;
                it.apply(op::FDIV, &[minor, divisors[(row + column) as usize % 2]])
            })
        })
    }
}
