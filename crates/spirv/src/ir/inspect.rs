//! The questions that the other modules ask of a type.

use super::{Attr, AttrId, Container, DYNAMIC, Ir, Length, Sign, Type, TypeId, traits};
use crate::dialect::{Class, Derivation};
use crate::tables::storage;

impl Ir {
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
