//! Where jumps, branches and calls lead, also those through an address built from `s_getpc_b64`.

use gfxas_isa::Traits;
use gfxas_object::image::{Image, Spot};
use gfxas_object::{Relocation, RelocationKind};
use rustc_hash::FxHashMap;

use super::{Destination, NO_NEXT, Program};
use crate::OpId;
use crate::address::{Evaluator, Value};

/// The jumps and calls that take their destination from a register or a literal.
pub const INDIRECT: Traits = Traits::INDIRECT_JUMP.with(Traits::INDIRECT_CALL);
const DIRECT: Traits = Traits::JUMP.with(Traits::BRANCH).with(Traits::CALL);

/// Each instruction that leaves its block, in order, with where it leads.
pub fn find(program: &Program, image: &Image) -> Vec<(OpId, Destination<OpId>)> {
    let finder = Finder { program, image };
    let mut values = program.all_traits().has(INDIRECT).then(ValuesInOrder::default);
    let mut transfers = Vec::new();
    for id in 0..program.len() {
        let traits = program.traits(id);
        let computed = values.as_mut().and_then(|values| values.step(program, id));
        let destination = if traits.has(DIRECT) {
            finder.label(id)
        } else if traits.has(INDIRECT) {
            let known = computed.and_then(|value| program.op_at(finder.place(value)?));
            known.map_or(Destination::Unknown, Destination::Known)
        } else if traits.has(Traits::ENDS) {
            Destination::Nowhere
        } else {
            continue;
        };
        if let (Some(values), Destination::Known(target)) = (&mut values, destination)
            && target > id
        {
            values.send_ahead(target);
        }
        transfers.push((id, destination));
    }
    transfers
}

/// Evaluates the code in the order of its text and along forward branches, which is how addresses
/// are built in practice.
#[derive(Default)]
struct ValuesInOrder {
    current: Evaluator,
    /// What the branches so far bring to each later instruction.
    ahead: FxHashMap<OpId, Evaluator>,
}

impl ValuesInOrder {
    /// Runs an instruction. Gives the destination, if it is an indirect jump or call.
    fn step(&mut self, program: &Program, id: OpId) -> Option<Value> {
        let brought = self.ahead.remove(&id);
        if program.ops[id].starts_afresh {
            self.current = Evaluator::default();
        } else if let Some(brought) = brought {
            if program.traits(id - 1).has(NO_NEXT) {
                self.current = brought;
            } else {
                self.current.meet(&brought);
            }
        }
        let op = program.op(id);
        let destination = op.is(INDIRECT).then(|| self.current.destination(id, &op));
        self.current.step(id, &op);
        destination.flatten()
    }

    fn send_ahead(&mut self, target: OpId) {
        let entry = self.ahead.entry(target);
        entry.and_modify(|known| known.meet(&self.current)).or_insert_with(|| self.current.clone());
    }
}

struct Finder<'a> {
    program: &'a Program,
    image: &'a Image<'a>,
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

    /// Where an address leads, once the linker has filled in its literal.
    fn place(&self, value: Value) -> Option<Spot> {
        use RelocationKind::{Rel32, Rel32Lo, Rel64};
        let Value::Address { anchor, distance } = value else { return None };
        let anchor = self.program.end(anchor);
        let relocated = distance.literal.and_then(|it| Some((it, self.relocation(it.position)?)));
        let Some((literal, relocation)) = relocated else {
            return self.image.spot_from(anchor, distance.value);
        };
        if literal.is_negated || !matches!(relocation.kind, Rel32 | Rel32Lo | Rel64) {
            return None;
        }
        // The linker will write the distance from the literal itself to the pointee.
        let pointee = self.pointee(relocation)?;
        let rest = distance.value.wrapping_sub(literal.value);
        let offset = pointee.offset.wrapping_add(anchor.offset).wrapping_sub(relocation.offset);
        Some(pointee.at(offset.wrapping_add_signed(rest)))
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
