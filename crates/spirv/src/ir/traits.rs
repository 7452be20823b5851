//! What a type is, as bits: its form and, for numbers, their kind and width.
//!
//! `tables/classes.txt` builds classes of types from these.

use super::{Container, Float, Ir, Sign, Type};

pub const SCALAR: u32 = 1 << 0;
pub const VECTOR2: u32 = 1 << 1;
pub const VECTOR3: u32 = 1 << 2;
pub const VECTOR4: u32 = 1 << 3;
pub const VECTOR_WIDE: u32 = 1 << 4;
pub const MATRIX: u32 = 1 << 5;
pub const COOP: u32 = 1 << 6;
pub const POINTER: u32 = 1 << 7;
pub const ARRAY: u32 = 1 << 8;
pub const RUNTIME_ARRAY: u32 = 1 << 9;
pub const STRUCT: u32 = 1 << 10;
pub const IMAGE: u32 = 1 << 11;
pub const SAMPLED: u32 = 1 << 12;
pub const TENSOR: u32 = 1 << 13;
pub const VOID: u32 = 1 << 14;
/// A type of the extension.
pub const OPAQUE: u32 = 1 << 15;
/// Not a SPIR-V type.
pub const FOREIGN: u32 = 1 << 16;

pub const BOOLEAN: u32 = 1 << 17;
pub const SIGNLESS: u32 = 1 << 18;
pub const SIGNED: u32 = 1 << 19;
pub const UNSIGNED: u32 = 1 << 20;
pub const IEEE: u32 = 1 << 21;
pub const BRAIN: u32 = 1 << 22;

pub const W8: u32 = 1 << 23;
pub const W16: u32 = 1 << 24;
pub const W32: u32 = 1 << 25;
pub const W64: u32 = 1 << 26;

pub fn of(ir: &Ir, ty: &Type) -> u32 {
    let holding = |form, element| match ir.traits(element) {
        traits if traits & SCALAR != 0 => form | (traits ^ SCALAR),
        _ => FOREIGN,
    };
    match *ty {
        Type::Int(1, Sign::Signless) => SCALAR | BOOLEAN,
        Type::Int(width, Sign::Signless) => number(SIGNLESS, width),
        Type::Int(width, Sign::Signed) => number(SIGNED, width),
        Type::Int(width, Sign::Unsigned) => number(UNSIGNED, width),
        Type::Float(Float::BF16) => number(BRAIN, 16),
        Type::Float(float) => number(IEEE, float.width()),
        Type::Vector(length @ 2..=4, element) => holding(VECTOR2 << (length - 2), element),
        Type::Vector(8 | 16, element) => holding(VECTOR_WIDE, element),
        Type::Matrix(_, column) => holding(MATRIX, ir.scalar(column)),
        Type::Coop { element, .. } => holding(COOP, element),
        Type::Pointer(..) => POINTER,
        Type::Array { length: None, .. } => RUNTIME_ARRAY,
        Type::Array { .. } => ARRAY,
        Type::Struct(_) | Type::Named(..) => STRUCT,
        Type::Image(_) => IMAGE,
        Type::Sampled(_) => SAMPLED,
        Type::Shaped { container: Container::ArmTensor, .. } => TENSOR,
        Type::None => VOID,
        Type::Instruction(..) => OPAQUE,
        Type::Copy(_, original) => ir.traits(original),
        Type::Vector(..) | Type::Shaped { .. } | Type::Function(..) | Type::Verbatim(_) => FOREIGN,
    }
}

fn number(kind: u32, width: u32) -> u32 {
    match width {
        8 | 16 | 32 | 64 => SCALAR | kind | (W8 * (width / 8)),
        _ => FOREIGN,
    }
}
