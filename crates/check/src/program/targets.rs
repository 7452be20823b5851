//! Where jumps, branches and calls lead, also those through an address built from `s_getpc_b64`.

use gfxas_isa::{File, Traits};
use gfxas_object::image::{Image, Spot};
use gfxas_object::{Relocation, RelocationKind};

use super::{Destination, Program};
use crate::op::{Op, OpId, Role, SGPRS};

pub const INDIRECT: Traits = Traits::INDIRECT_JUMP.with(Traits::INDIRECT_CALL);
const DIRECT: Traits = Traits::JUMP.with(Traits::BRANCH).with(Traits::CALL);

/// What the low word of a scalar holds.
#[derive(Debug, Clone, Copy)]
enum Value {
    Number(i64),
    Address(Spot),
    /// The distance between two places, which the linker is yet to fill in.
    Distance {
        from: Spot,
        to: Spot,
    },
}

/// Each instruction that leaves its block, in order, with where it leads.
pub fn find(program: &Program, image: &Image) -> Vec<(OpId, Destination<OpId>)> {
    let mut finder = Finder { program, image, sgprs: [None; SGPRS] };
    let follows_values = program.all_traits().has(INDIRECT);
    let mut transfers = Vec::new();
    for id in 0..program.len() {
        let traits = program.traits(id);
        if traits.has(DIRECT) {
            transfers.push((id, finder.label(id)));
        } else if traits.has(INDIRECT) {
            transfers
                .push((id, finder.computed(id).map_or(Destination::Unknown, Destination::Known)));
        } else if traits.has(Traits::ENDS) {
            transfers.push((id, Destination::Nowhere));
        }
        if follows_values {
            finder.step(id);
        }
    }
    transfers
}

/// Follows values in the order of the text, which is how addresses are built in practice.
struct Finder<'a> {
    program: &'a Program,
    image: &'a Image<'a>,
    sgprs: [Option<Value>; SGPRS],
}

impl Finder<'_> {
    fn label(&self, id: OpId) -> Destination<OpId> {
        let spot = match self.relocation(id) {
            Some(relocation) => match self.pointee(relocation) {
                None => return Destination::Unknown,
                spot => spot,
            },
            None => (self.program.op(id).instruction.branch_offset())
                .and_then(|distance| self.image.spot_from(self.program.end(id), distance)),
        };
        spot.and_then(|spot| self.program.op_at(spot))
            .map_or(Destination::Nowhere, Destination::Known)
    }

    fn computed(&self, id: OpId) -> Option<OpId> {
        let op = self.program.op(id);
        let mut value = self.source(id, &op, Role::Src0)?;
        if op.is(Traits::ADDS) {
            value = self.sum(Value::Address(self.program.end(id)), value)?;
        }
        let Value::Address(spot) = value else { return None };
        self.program.op_at(spot)
    }

    fn step(&mut self, id: OpId) {
        if self.program.ops[id].starts_afresh {
            self.sgprs.fill(None);
        }
        let op = self.program.op(id);
        for written in op.writes().filter(|operand| operand.is(File::Sgpr)) {
            let result = self.result(id, &op);
            let registers = self.sgprs.iter_mut().skip(written.register.index.into());
            for (word, register) in registers.take(written.register.count.into()).enumerate() {
                *register = result.filter(|_| word == 0);
            }
        }
    }

    fn result(&self, id: OpId, op: &Op) -> Option<Value> {
        let source = |role| self.source(id, op, role);
        if op.is(Traits::READS_PC) {
            Some(Value::Address(self.program.end(id)))
        } else if op.is(Traits::COPIES) {
            source(Role::Src0)
        } else if op.is(Traits::ADDS) {
            self.sum(source(Role::Src0)?, source(Role::Src1)?)
        } else if op.is(Traits::SUBTRACTS) {
            let Value::Number(number) = source(Role::Src1)? else { return None };
            self.sum(source(Role::Src0)?, Value::Number(number.wrapping_neg()))
        } else {
            None
        }
    }

    fn sum(&self, a: Value, b: Value) -> Option<Value> {
        match (a, b) {
            (Value::Number(a), Value::Number(b)) => Some(Value::Number(a.wrapping_add(b))),
            (Value::Address(base), other) | (other, Value::Address(base)) => match other {
                Value::Number(distance) => self.image.spot_from(base, distance),
                Value::Distance { from, to } if from.section == base.section => {
                    Some(to.at(to.offset.wrapping_add(base.offset).wrapping_sub(from.offset)))
                }
                _ => None,
            }
            .map(Value::Address),
            _ => None,
        }
    }

    fn source(&self, id: OpId, op: &Op, role: Role) -> Option<Value> {
        match op.scalar_source(role)? as usize {
            code @ ..SGPRS => self.sgprs[code],
            254 | 255 => self.literal(id, op),
            _ => op.inline_integer(role).map(Value::Number),
        }
    }

    fn literal(&self, id: OpId, op: &Op) -> Option<Value> {
        use RelocationKind::{Rel32, Rel32Lo, Rel64};
        let Some(relocation) = self.relocation(id) else {
            return Some(Value::Number((op.instruction.literal()? as i32).into()));
        };
        let from = self.program.spot(id).at(relocation.offset);
        let to = self.pointee(relocation)?;
        matches!(relocation.kind, Rel32 | Rel32Lo | Rel64).then_some(Value::Distance { from, to })
    }

    fn relocation(&self, id: OpId) -> Option<&Relocation> {
        let start = self.program.spot(id);
        self.image.relocations(start, self.program.end(id).offset - start.offset).first()
    }

    /// The symbol plus the addend, where the symbol is defined here.
    fn pointee(&self, relocation: &Relocation) -> Option<Spot> {
        let symbol = self.image.spot_of(&self.image.object[relocation.symbol?])?;
        Some(symbol.at(symbol.offset.wrapping_add_signed(relocation.addend)))
    }
}
