//! Types, each of which is stored once.

use std::ops::Index;

use super::{AttrId, Ir, Name, traits};
use crate::grammar::{Entry, Table};
use crate::tables::enums;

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
}
