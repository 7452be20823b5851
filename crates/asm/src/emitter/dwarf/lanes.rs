//! LLVM 23's `.cfi_llvm_*` rules, for registers that are saved in a pair of registers or in the
//! lanes of a vector register. Each becomes a `DW_CFA_expression` rule.

use super::frames::{add_rule, register};
use super::table::Table;
use crate::cursor::Cursor;
use crate::emitter::Emitter;
use crate::error::Error;

const CFA_EXPRESSION: u8 = 0x10;
const OP_SWAP: u8 = 0x16;
const OP_REG0: u8 = 0x50;
const OP_REGX: u8 = 0x90;
const OP_PIECE: u8 = 0x93;
const OP_DEREF_SIZE: u8 = 0x94;
const OP_BIT_PIECE: u8 = 0x9d;
const OP_OFFSET_UCONST: [u8; 2] = [0xe9, 0x05];
const OP_CALL_FRAME_ENTRY_REG: [u8; 2] = [0xe9, 0x07];
const OP_SELECT_BIT_PIECE: [u8; 2] = [0xe9, 0x0c];
/// Registers below this have an operation of their own.
const SHORT_REGISTERS: u64 = 32;

/// `.cfi_llvm_register_pair saved, low, bits, high, bits`
pub fn register_pair(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    expression_rule(emitter, cursor, |emitter, cursor, _, expression| {
        for _ in 0..2 {
            locate(next_register(emitter, cursor)?, expression);
            match next_number(emitter, cursor)? {
                bits if bits.is_multiple_of(8) => expression.put(&[OP_PIECE]).unsigned(bits / 8),
                bits => expression.put(&[OP_BIT_PIECE]).unsigned(bits).unsigned(0),
            };
        }
        Ok(())
    })
}

/// `.cfi_llvm_vector_registers saved, vector, lane, bits[, vector, lane, bits]…`
pub fn vector_registers(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    expression_rule(emitter, cursor, |emitter, cursor, _, expression| {
        let mut lanes = Vec::new();
        while lanes.is_empty() || !cursor.at_end() {
            let vector = next_register(emitter, cursor)?;
            let (lane, bits) = (next_number(emitter, cursor)?, next_number(emitter, cursor)?);
            lanes.push((vector, lane.wrapping_mul(bits), bits));
        }
        for &(vector, first_bit, bits) in &lanes {
            locate(vector, expression);
            match lanes.len() {
                1 => expression.put(&OP_OFFSET_UCONST).unsigned(first_bit / 8),
                _ => expression.put(&[OP_BIT_PIECE]).unsigned(bits).unsigned(first_bit),
            };
        }
        Ok(())
    })
}

/// `.cfi_llvm_vector_offset saved, lane bits, mask, mask bits, offset`
pub fn vector_offset(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    expression_rule(emitter, cursor, |emitter, cursor, saved, expression| {
        let mask = LaneMask::read(emitter, cursor)?;
        locate(saved, expression);
        expression.put(&[OP_SWAP]).put(&OP_OFFSET_UCONST).unsigned(next_number(emitter, cursor)?);
        mask.select(expression);
        Ok(())
    })
}

/// `.cfi_llvm_vector_register_mask saved, vector, lane bits, mask, mask bits`
pub fn vector_register_mask(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    expression_rule(emitter, cursor, |emitter, cursor, saved, expression| {
        locate(saved, expression);
        locate(next_register(emitter, cursor)?, expression);
        LaneMask::read(emitter, cursor).map(|mask| mask.select(expression))
    })
}

/// The register that says which lanes were saved.
struct LaneMask {
    lane_bits: u64,
    register: u64,
    bits: u64,
}

impl LaneMask {
    fn read(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<Self, Error> {
        let lane_bits = next_number(emitter, cursor)?;
        let register = next_register(emitter, cursor)?;
        Ok(Self { lane_bits, register, bits: next_number(emitter, cursor)? })
    }

    /// Takes each lane from one of the two locations before it, as the mask on entry says.
    fn select(&self, expression: &mut Table) {
        expression.put(&OP_CALL_FRAME_ENTRY_REG).unsigned(self.register);
        expression.put(&[OP_DEREF_SIZE, (self.bits / 8) as u8]);
        expression.put(&OP_SELECT_BIT_PIECE).unsigned(self.lane_bits).unsigned(self.bits);
    }
}

/// Reads the saved register, and adds a rule with the expression that `write` makes of the rest.
fn expression_rule(
    emitter: &mut Emitter,
    cursor: &mut Cursor,
    write: impl FnOnce(&mut Emitter, &mut Cursor, u64, &mut Table) -> Result<(), Error>,
) -> Result<(), Error> {
    emitter.platform.need_llvm_23(cursor)?;
    let saved = register(emitter, cursor)?;
    let (mut rule, mut expression) = (Table::default(), Table::default());
    write(emitter, cursor, saved, &mut expression)?;
    rule.put(&[CFA_EXPRESSION]).unsigned(saved);
    rule.unsigned(expression.bytes.len() as u64).put(&expression.bytes);
    add_rule(emitter, cursor, rule)
}

fn locate(register: u64, expression: &mut Table) {
    match register {
        ..SHORT_REGISTERS => expression.put(&[OP_REG0 + register as u8]),
        _ => expression.put(&[OP_REGX]).unsigned(register),
    };
}

fn next_register(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<u64, Error> {
    cursor.expect(b',')?;
    register(emitter, cursor)
}

fn next_number(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<u64, Error> {
    cursor.expect(b',')?;
    Ok(emitter.scope().constant(cursor)? as u64)
}
