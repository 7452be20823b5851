//! Types, and the questions that the other modules ask of them.

use std::ops::Index;

use super::{Attr, AttrId, Ir, Name, traits};
use crate::dialect::{Class, Derivation};
use crate::grammar::{Entry, Table};
use crate::tables::{enums, storage};

/// A dimension whose size is not known.
pub const DYNAMIC: u64 = u64::MAX;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TypeId(u32);

impl TypeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Type {
    None,
    Int(u32, Sign),
    Float(Float),
    Vector(u32, TypeId),
    /// With no `dims` it has no rank. `extras` are a memref's layout and memory space.
    Shaped {
        container: Container,
        dims: Option<Box<[u64]>>,
        element: TypeId,
        extras: Box<[AttrId]>,
    },
    Function(Box<[TypeId]>, Box<[TypeId]>),
    /// A type that only passes through, such as `index` or another dialect's.
    Verbatim(Name),
    /// With no length, a runtime array. A stride of 0 is none.
    Array {
        length: Option<Length>,
        element: TypeId,
        stride: u32,
    },
    /// The pointee and the storage class.
    Pointer(TypeId, u32),
    /// The number of columns, and their type.
    Matrix(u32, TypeId),
    Coop {
        rows: u32,
        columns: u32,
        element: TypeId,
        scope: u32,
        usage: u32,
    },
    Image(Image),
    Sampled(TypeId),
    Struct(Box<Struct>),
    /// A struct known by its name, with the index of its body, which may refer to it.
    Named(Name, u32),
    /// The extension's type for any instruction, with an array of its operands.
    Instruction(Entry, AttrId),
    /// The extension's further declaration of a type, which gets an id of its own.
    Copy(u32, TypeId),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Sign {
    Signless,
    Signed,
    Unsigned,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Float {
    F16,
    BF16,
    F32,
    F64,
}

impl Float {
    pub fn width(self) -> u32 {
        match self {
            Self::F16 | Self::BF16 => 16,
            Self::F32 => 32,
            Self::F64 => 64,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Container {
    Vector,
    Tensor,
    Memref,
    ArmTensor,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Length {
    Fixed(u32),
    /// The extension's length: a constant of any integer type, or a symbol.
    Given(AttrId),
}

/// The operands of `OpTypeImage`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Image {
    pub element: TypeId,
    /// The values of [`Image::TABLES`].
    pub options: [u32; 6],
}

impl Image {
    pub const TABLES: [Table; 6] = [
        enums::DIM,
        enums::IMAGE_DEPTH_INFO,
        enums::IMAGE_ARRAYED_INFO,
        enums::IMAGE_SAMPLING_INFO,
        enums::IMAGE_SAMPLER_USE_INFO,
        enums::IMAGE_FORMAT,
    ];

    pub fn dim(self) -> u32 {
        self.options[0]
    }

    pub fn is_arrayed(self) -> bool {
        self.options[2] == 1
    }

    pub fn is_multisampled(self) -> bool {
        self.options[3] == 1
    }

    pub fn needs_sampler(self) -> bool {
        self.options[4] == 1
    }

    pub fn has_no_sampler(self) -> bool {
        self.options[4] == 2
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Struct {
    pub members: Vec<Member>,
    pub decorations: Vec<Decoration>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Member {
    pub ty: TypeId,
    pub offset: Option<u32>,
    pub decorations: Vec<Decoration>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Decoration {
    pub kind: u32,
    pub value: Option<AttrId>,
}

pub struct Facts {
    traits: u32,
    depth: u32,
    /// The type itself or, for a copy, what it copies.
    original: TypeId,
}

/// Looks through a copy; [`Ir::exact`] does not.
impl Index<TypeId> for Ir {
    type Output = Type;

    fn index(&self, ty: TypeId) -> &Type {
        self.exact(self.types.get(ty.0).1.original)
    }
}

impl Ir {
    pub fn ty(&mut self, ty: Type) -> TypeId {
        if let Some(known) = self.find_type(&ty) {
            return known;
        }
        let original = match ty {
            Type::Copy(_, copied) => self.types.get(copied.0).1.original,
            _ => TypeId(self.types.len() as u32),
        };
        let facts =
            Facts { traits: traits::of(self, &ty), depth: self.depth_in(&ty) + 1, original };
        TypeId(self.types.add(ty, facts))
    }

    pub fn find_type(&self, ty: &Type) -> Option<TypeId> {
        self.types.find(ty).map(TypeId)
    }

    fn depth_in(&self, ty: &Type) -> u32 {
        let of = |&inner: &TypeId| self.type_depth(inner);
        let of_attr = |&attr: &AttrId| self.attr_depth(attr);
        match ty {
            Type::Array { element, length: Some(Length::Given(length)), .. } => {
                of(element).max(of_attr(length))
            }
            Type::Shaped { element, extras, .. } => {
                extras.iter().map(of_attr).fold(of(element), u32::max)
            }
            Type::Vector(_, inner)
            | Type::Array { element: inner, .. }
            | Type::Pointer(inner, _)
            | Type::Matrix(_, inner)
            | Type::Coop { element: inner, .. }
            | Type::Image(Image { element: inner, .. })
            | Type::Sampled(inner)
            | Type::Copy(_, inner) => of(inner),
            Type::Function(inputs, results) => {
                inputs.iter().chain(results).map(of).fold(0, u32::max)
            }
            Type::Struct(body) => {
                body.members.iter().map(|member| of(&member.ty)).fold(0, u32::max)
            }
            Type::Instruction(_, operands) => of_attr(operands),
            Type::None | Type::Int(..) | Type::Float(_) | Type::Verbatim(_) | Type::Named(..) => 0,
        }
    }

    /// How deep a type nests, counting a named struct as one level.
    pub fn type_depth(&self, ty: TypeId) -> u32 {
        self.types.get(ty.0).1.depth
    }

    pub fn type_count(&self) -> usize {
        self.types.len()
    }

    pub fn exact(&self, ty: TypeId) -> &Type {
        &self.types.get(ty.0).0
    }

    pub fn int(&mut self, width: u32) -> TypeId {
        self.ty(Type::Int(width, Sign::Signless))
    }

    /// A new named struct, which has no body yet.
    pub fn declare_struct(&mut self, name: Name) -> TypeId {
        self.structs.push(None);
        self.ty(Type::Named(name, self.structs.len() as u32 - 1))
    }

    pub fn define_struct(&mut self, ty: TypeId, body: Struct) {
        if let Type::Named(_, index) = self[ty] {
            self.structs[index as usize] = Some(body);
        }
    }

    pub fn structure(&self, ty: TypeId) -> Option<&Struct> {
        match &self[ty] {
            Type::Struct(body) => Some(body),
            Type::Named(_, index) => self.structs[*index as usize].as_ref(),
            _ => None,
        }
    }

    pub fn traits(&self, ty: TypeId) -> u32 {
        self.types.get(ty.0).1.traits
    }

    pub fn is(&self, ty: TypeId, class: Class) -> bool {
        self.traits(ty) & !class.row().traits == 0
    }

    /// Why MLIR refuses a type as an element or pointee, if it does.
    pub fn element_fault(&self, ty: TypeId) -> Option<&'static str> {
        match self[ty] {
            Type::Int(1 | 8 | 16 | 32 | 64, _) | Type::Vector(..=4, _) => None,
            Type::Int(..) => Some("an integer has 1, 8, 16, 32 or 64 bits"),
            Type::Vector(..) => Some("a vector there has at most 4 elements"),
            Type::Shaped { container: Container::Vector, .. } => Some("a vector has one dimension"),
            _ if self.traits(ty) & (traits::FOREIGN | traits::VOID) == 0 => None,
            Type::Coop { .. } => None,
            _ => Some("it is not a scalar, a vector or a type of the dialect"),
        }
    }

    /// The scalar that a vector or matrix is made of; any other type itself.
    pub fn scalar(&self, ty: TypeId) -> TypeId {
        match self[ty] {
            Type::Vector(_, element) | Type::Coop { element, .. } => element,
            Type::Matrix(_, column) => self.scalar(column),
            _ => ty,
        }
    }

    /// Whether a type is an integer, a float or `index`, of any width.
    pub fn is_number(&self, ty: TypeId) -> bool {
        match self[ty] {
            Type::Verbatim(text) => !self[text].contains(['!', '<']),
            ref other => matches!(other, Type::Int(..) | Type::Float(_)),
        }
    }

    /// A vector's element; any other type itself.
    pub fn lane(&self, ty: TypeId) -> TypeId {
        if let Type::Vector(_, element) = self[ty] { element } else { ty }
    }

    /// A vector's length; 1 for any other type.
    pub fn lanes(&self, ty: TypeId) -> u32 {
        if let Type::Vector(length, _) = self[ty] { length } else { 1 }
    }

    /// The width in bits of [`Ir::scalar`], if that is a number.
    pub fn width(&self, ty: TypeId) -> Option<u32> {
        match self[self.scalar(ty)] {
            Type::Int(width, _) => Some(width),
            Type::Float(float) => Some(float.width()),
            _ => None,
        }
    }

    /// A pointer's pointee and storage class.
    pub fn pointer(&self, ty: TypeId) -> Option<(TypeId, u32)> {
        if let Type::Pointer(pointee, class) = self[ty] { Some((pointee, class)) } else { None }
    }

    /// Whether a type is a pointer to a physical storage buffer, or an array of them.
    pub fn holds_physical_pointers(&self, ty: TypeId) -> bool {
        let item = match self[ty] {
            Type::Array { length: Some(_), element, .. } => element,
            _ => ty,
        };
        self.pointer(item).is_some_and(|(_, class)| class == storage::PHYSICAL_STORAGE_BUFFER)
    }

    /// The sizes and element of a type that `dense<…>` can fill.
    pub fn dense_shape(&self, ty: TypeId) -> Option<(Vec<u64>, TypeId)> {
        match self[ty] {
            Type::Vector(length, element) => Some((vec![length.into()], element)),
            Type::Coop { rows, columns, element, .. } => {
                Some((vec![rows.into(), columns.into()], element))
            }
            Type::Shaped { dims: Some(ref dims), element, .. } if !dims.contains(&DYNAMIC) => {
                Some((dims.to_vec(), element))
            }
            _ => None,
        }
    }

    /// How many parts a composite has, if that is known.
    pub fn part_count(&self, ty: TypeId) -> Option<u64> {
        match self[ty] {
            Type::Vector(count, _)
            | Type::Matrix(count, _)
            | Type::Array { length: Some(Length::Fixed(count)), .. } => Some(count.into()),
            Type::Array { length: Some(Length::Given(length)), .. } => match self[length] {
                Attr::Constant(value, _) => self.integer(value),
                _ => None,
            },
            Type::Shaped { .. } => {
                self.dense_shape(ty)?.0.into_iter().try_fold(1, u64::checked_mul)
            }
            _ => self.structure(ty).map(|body| body.members.len() as u64),
        }
    }

    /// The type of a composite's part, if it has that part.
    pub fn part(&self, ty: TypeId, index: u64) -> Option<TypeId> {
        let in_range = self.part_count(ty).is_none_or(|count| index < count);
        self.any_part(ty, index).filter(|_| in_range)
    }

    /// Like [`Ir::part`], but only a struct limits the index.
    pub fn any_part(&self, ty: TypeId, index: u64) -> Option<TypeId> {
        match self[ty] {
            Type::Vector(_, part)
            | Type::Matrix(_, part)
            | Type::Array { element: part, .. }
            | Type::Coop { element: part, .. }
            | Type::Shaped { container: Container::ArmTensor, element: part, .. } => Some(part),
            _ => Some(self.structure(ty)?.members.get(usize::try_from(index).ok()?)?.ty),
        }
    }

    /// The type that follows from another. Booleans must have been made by [`Ir::bools_like`].
    pub fn derive(&self, how: Derivation, from: TypeId, indices: Option<AttrId>) -> Option<TypeId> {
        match how {
            Derivation::Same => Some(from),
            Derivation::Element => Some(self.scalar(from)),
            Derivation::Pointee => self.pointer(from).map(|(pointee, _)| pointee),
            Derivation::Member => self.structure(from)?.members.first().map(|member| member.ty),
            Derivation::Image => match self[from] {
                Type::Sampled(image) => Some(image),
                _ => None,
            },
            Derivation::Bool => {
                let bool = self.find_type(&Type::Int(1, Sign::Signless))?;
                match self[from] {
                    Type::Vector(length, _) => self.find_type(&Type::Vector(length, bool)),
                    _ => Some(bool),
                }
            }
            Derivation::Indexed => {
                let indices = Some(self.items(indices)).filter(|indices| !indices.is_empty())?;
                indices.iter().try_fold(from, |ty, &index| self.part(ty, self.integer(index)?))
            }
        }
    }

    /// As many `i1` as a type has elements.
    pub fn bools_like(&mut self, ty: TypeId) -> TypeId {
        let bool = self.int(1);
        if let Type::Vector(length, _) = self[ty] {
            self.ty(Type::Vector(length, bool))
        } else {
            bool
        }
    }
}
