//! gfx1250 has 1,024 VGPRs and encodes eight bits of their numbers. `s_set_vgpr_msb` gives two more
//! bits for each of four operand places, and they hold until it runs again, across branches too.

use gfxas_isa::{File, Traits};

use super::{BlockId, Program};
use crate::{FLAT_LIKE, Op, Operand, Role};

/// The number of the hardware register `MODE`, and the place of the high bits in it.
const MODE: u16 = 1;
const FIRST_MODE_BIT: u16 = 12;

impl Program {
    /// Gives every VGPR operand its whole number. Where paths bring different high bits to one
    /// block, each bit that any of them sets is taken as set, so that no count comes out too low.
    pub(super) fn apply_high_bits(&mut self) {
        for (block, mut bits) in self.high_bits_at_blocks().into_iter().enumerate() {
            for id in self.blocks[block].ops.clone() {
                let (traits, operands) = (self.traits(id), self.ops[id].operands());
                let name = self.ops[id].instruction.name();
                if bits != 0 {
                    extend(&mut self.operands[operands], name, traits, bits);
                }
                bits = high_bits_after(&self.op(id), bits);
            }
        }
    }

    fn high_bits_at_blocks(&self) -> Vec<u8> {
        let mut at_start = vec![0; self.blocks.len()];
        let mut stale: Vec<BlockId> = (0..self.blocks.len()).rev().collect();
        while let Some(id) = stale.pop() {
            let ops = self.blocks[id].ops.clone().map(|id| self.op(id));
            let bits = ops.fold(at_start[id], |bits, op| high_bits_after(&op, bits));
            for successor in self.blocks[id].successors() {
                if bits & !at_start[successor] != 0 {
                    at_start[successor] |= bits;
                    stale.push(successor);
                }
            }
        }
        at_start
    }
}

fn high_bits_after(op: &Op, bits: u8) -> u8 {
    match *op.instruction.words() {
        [word] if op.is(Traits::SETS_HIGH_BITS) => word as u8,
        [word, value] if op.is(Traits::SETS_STATE) && word as u16 & 0x3f == MODE => {
            let (first, width) = (word >> 6 & 31, (word >> 11 & 31) + 1);
            // `MODE` has the destination's bits first, and `s_set_vgpr_msb` has them last.
            let in_order = |mode: u32| ((mode << first >> FIRST_MODE_BIT) as u8).rotate_right(2);
            let written = in_order(u32::MAX >> (32 - width));
            bits & !written | in_order(value) & written
        }
        _ => bits,
    }
}

fn extend(operands: &mut [Operand], name: &str, traits: Traits, bits: u8) {
    const DESTINATION: u8 = 3;
    let mut addresses = 0..DESTINATION;
    for operand in operands.iter_mut().filter(|it| it.is(File::Vgpr)) {
        let place = match operand.role {
            Role::Address => addresses.next(),
            Role::Src0 => Some(0),
            // Its literal stands in the place of the second source.
            Role::Src1 if name.starts_with("v_fmamk") => Some(2),
            Role::Src1 => Some(1),
            Role::Data if traits.has(FLAT_LIKE | Traits::DS) => Some(1),
            Role::Src2 | Role::SecondData => Some(2),
            Role::Dest | Role::Data => Some(DESTINATION),
            _ => None,
        };
        operand.register.index += place.map_or(0, |place| u16::from(bits >> (2 * place) & 3) << 8);
    }
}
