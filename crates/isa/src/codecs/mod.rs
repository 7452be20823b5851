//! Operands and modifiers with syntax of their own. The tables name each codec in lower case.

mod basic;
mod buffer_format;
mod counters;
mod event;
mod export;
mod hardware_register;
mod image;
mod immediate;
mod interpolation;
mod lanes;
mod matrix;
mod message;
mod named;
mod offset;
mod policy;
mod swizzle;
#[cfg(test)]
mod tests;
mod vector;

pub(crate) use basic::*;
pub(crate) use buffer_format::*;
pub(crate) use counters::*;
pub(crate) use event::*;
pub(crate) use export::*;
pub(crate) use hardware_register::*;
pub(crate) use image::*;
pub(crate) use immediate::*;
pub(crate) use interpolation::*;
pub(crate) use lanes::*;
pub(crate) use matrix::*;
pub(crate) use message::*;
pub(crate) use offset::*;
pub(crate) use policy::*;
pub(crate) use swizzle::*;
pub(crate) use vector::*;

use crate::model::Slot;
use crate::parse::{Attempt, Parser};
use crate::print::Printer;
use crate::{Instruction, Isa, Register};

/// How a slot's field is read from text, and written as text.
pub(crate) struct Codec {
    /// Consumes the operand and stores it. A modifier's keyword is already consumed.
    pub parse: fn(&mut Parser, &Slot) -> Attempt,
    /// Prints the operand, or a modifier with its keyword. It may print nothing.
    pub print: fn(&mut Printer, &Slot),
    /// Whether the field's value has any text.
    pub decodes: fn(&Instruction, &Slot, &Isa) -> bool,
    /// The registers that the field names.
    pub register: fn(&Instruction, &Slot, &Isa) -> Option<Register>,
    pub operands: Operands,
}

/// What a codec parses, as far as a recipe can do the same.
pub(crate) enum Operands {
    /// Syntax of its own.
    Own,
    /// The `::` and the second mnemonic of a dual instruction.
    Joint,
    /// An ordinary operand, for the slot that this function makes.
    Value(fn(&Slot) -> Slot),
}

impl Codec {
    /// A codec for a field that names no register, and has text for every value.
    pub const fn new(
        parse: fn(&mut Parser, &Slot) -> Attempt,
        print: fn(&mut Printer, &Slot),
    ) -> Self {
        Self {
            parse,
            print,
            decodes: |_, _, _| true,
            register: |_, _, _| None,
            operands: Operands::Own,
        }
    }
}
