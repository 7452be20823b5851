//! Checks across the operands of a form that has matched. The tables name each as `!rule`.

mod dual;
mod image;
mod matrix;
mod memory;
mod scalar;
mod vector;

pub(crate) use dual::*;
pub(crate) use image::*;
pub(crate) use matrix::*;
pub(crate) use memory::*;
pub(crate) use scalar::*;
pub(crate) use vector::*;

use crate::parse::{Attempt, Parser};

/// Fails at the operand at fault. A rule may also set bits that follow from several operands.
pub(crate) type Rule = fn(&mut Parser) -> Attempt;
