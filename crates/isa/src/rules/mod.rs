//! Checks across the operands of a form that has matched. The tables name each as `!rule`.

mod image;
mod memory;

pub(crate) use image::*;
pub(crate) use memory::*;

use crate::parse::{Attempt, Parser};

/// Fails at the operand at fault. A rule may also set bits that follow from several operands.
pub(crate) type Rule = fn(&mut Parser) -> Attempt;
