//! Types.

use super::{Aliased, Printer, push_number};
use crate::dialect::EXTENSION;
use crate::grammar::Table;
use crate::ir::{Container, DYNAMIC, Decoration, Float, Image, Length, Sign, Struct, Type, TypeId};
use crate::tables::enums;

pub fn push_scalar(out: &mut Vec<u8>, ty: &Type) {
    let (prefix, width) = match *ty {
        Type::Int(width, Sign::Signless) => ("i", width),
        Type::Int(width, Sign::Signed) => ("si", width),
        Type::Int(width, Sign::Unsigned) => ("ui", width),
        Type::Float(Float::BF16) => ("bf", 16),
        Type::Float(float) => ("f", float.width()),
        _ => return,
    };
    out.extend_from_slice(prefix.as_bytes());
    push_number(out, width.into());
}

impl Printer<'_> {
    #[inline]
    pub(super) fn ty(&mut self, ty: TypeId) {
        match self.out.spelt_types.get(ty.index()) {
            _ if self.is_full() => {}
            Some(Some(spelt)) if self.open_structs.is_empty() => self.repeat(spelt.clone()),
            _ => self.new_type(ty),
        }
    }

    fn new_type(&mut self, ty: TypeId) {
        let start = self.out.bytes.len();
        match self.alias(Aliased::Type(ty)) {
            Some(alias) => self.put(alias),
            None => self.spell_type(ty),
        }
        // A struct that is still open prints as its bare name.
        if self.open_structs.is_empty() {
            let spelt = &mut self.out.spelt_types;
            spelt.resize(spelt.len().max(ty.index() + 1), None);
            spelt[ty.index()] = Some(start..self.out.bytes.len());
        }
    }

    pub(super) fn types(&mut self, types: &[TypeId]) {
        self.separated(types.iter().copied(), Self::ty);
    }

    pub(super) fn spell_type(&mut self, ty: TypeId) {
        self.depth += 1;
        self.is_too_deep |= self.depth > self.options.max_nesting;
        match self.ir.exact(ty) {
            Type::None => self.put("none"),
            scalar @ (Type::Int(..) | Type::Float(_)) => push_scalar(&mut self.out.bytes, scalar),
            Type::Verbatim(text) => self.put(&self.ir[*text]),
            Type::Function(inputs, results) => self.function_type(inputs.iter().copied(), results),
            Type::Instruction(instruction, operands) => {
                self.pieces(&["!", EXTENSION, &instruction.name()["Type".len()..]]);
                if !instruction.parameters().is_empty() {
                    self.bracketed(
                        "<>",
                        self.ir.items(Some(*operands)).iter().copied(),
                        Self::extension_operand,
                    );
                }
            }
            _ => {
                self.open_type(ty);
                self.put(">");
            }
        }
        self.depth -= 1;
    }

    /// A type with angle brackets, all but the last one.
    fn open_type(&mut self, ty: TypeId) {
        match *self.ir.exact(ty) {
            Type::Vector(length, element) => self.sized("vector<", &[length.into()], "x", element),
            Type::Shaped { container, ref dims, element, ref extras } => {
                self.put(match container {
                    Container::Vector => "vector<",
                    Container::Tensor => "tensor<",
                    Container::Memref => "memref<",
                    Container::ArmTensor => "!spirv.arm.tensor<",
                });
                self.sized(
                    if dims.is_none() { "*x" } else { "" },
                    dims.as_deref().unwrap_or(&[]),
                    "x",
                    element,
                );
                for &extra in extras {
                    self.put(", ");
                    self.array_item(extra);
                }
            }
            Type::Array { length, element, stride } => self.array(length, element, stride),
            Type::Pointer(pointee, class) => {
                self.sized("!spirv.ptr<", &[], "", pointee);
                self.option(enums::STORAGE_CLASS, class);
            }
            Type::Matrix(columns, column) => {
                self.sized("!spirv.matrix<", &[columns.into()], " x ", column)
            }
            Type::Coop { rows, columns, element, scope, usage } => {
                self.sized("!spirv.coopmatrix<", &[rows.into(), columns.into()], "x", element);
                self.option(enums::SCOPE, scope);
                self.option(enums::COOP_MATRIX_USE_KHR, usage);
            }
            Type::Image(Image { element, options }) => {
                self.sized("!spirv.image<", &[], "", element);
                Image::TABLES
                    .into_iter()
                    .zip(options)
                    .for_each(|(table, it)| self.option(table, it));
            }
            Type::Sampled(image) => self.sized("!spirv.sampled_image<", &[], "", image),
            Type::Copy(number, original) => {
                self.sized("!spvx.copy<", &[number.into()], ", ", original)
            }
            Type::Struct(ref body) => {
                self.put("!spirv.struct<");
                self.struct_body(body);
            }
            Type::Named(name, _) => {
                self.pieces(&["!spirv.struct<", &self.ir[name]]);
                if let Some(body) =
                    self.ir.structure(ty).filter(|_| !self.open_structs.contains(&ty))
                {
                    self.put(", ");
                    self.open_structs.push(ty);
                    self.struct_body(body);
                    self.open_structs.pop();
                }
            }
            _ => {}
        }
    }

    fn sized(&mut self, opening: &str, sizes: &[u64], times: &str, element: TypeId) {
        self.put(opening);
        for &size in sizes {
            if size == DYNAMIC {
                self.put("?")
            } else {
                self.number(size)
            }
            self.put(times);
        }
        self.ty(element);
    }

    pub(super) fn option(&mut self, table: Table, value: u32) {
        self.put(", ");
        self.spell(table, value);
    }

    fn array(&mut self, length: Option<Length>, element: TypeId, stride: u32) {
        match length {
            None => self.sized("!spirv.rtarray<", &[], "", element),
            Some(Length::Fixed(length)) => {
                self.sized("!spirv.array<", &[length.into()], " x ", element)
            }
            Some(Length::Given(length)) => {
                self.put("!spvx.array<");
                self.extension_operand(length);
                self.sized(" x ", &[], "", element);
            }
        }
        if stride != 0 {
            self.put(", stride=");
            self.number(stride);
        }
    }

    fn struct_body(&mut self, body: &Struct) {
        self.bracketed("()", &body.members, |printer, member| {
            printer.ty(member.ty);
            if member.offset.is_none() && member.decorations.is_empty() {
                return;
            }
            printer.put(" [");
            if let Some(offset) = member.offset {
                printer.number(offset);
                printer.put(if member.decorations.is_empty() { "" } else { ", " });
            }
            printer.separated(&member.decorations, Self::decoration);
            printer.put("]");
        });
        for decoration in &body.decorations {
            self.put(", ");
            self.decoration(decoration);
        }
    }

    fn decoration(&mut self, decoration: &Decoration) {
        self.spell(enums::DECORATION, decoration.kind);
        if let Some(value) = decoration.value {
            self.put("=");
            self.array_item(value);
        }
    }

    pub(super) fn function_type(
        &mut self,
        inputs: impl Iterator<Item = TypeId>,
        results: &[TypeId],
    ) {
        self.bracketed("()", inputs, Self::ty);
        self.put(" -> ");
        match *results {
            [only] if !matches!(self.ir[only], Type::Function(..)) => self.ty(only),
            _ => self.bracketed("()", results.iter().copied(), Self::ty),
        }
    }
}
