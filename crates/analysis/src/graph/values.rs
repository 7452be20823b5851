//! What an SGPR may hold, as far as branches on small constants can tell values apart.

use std::ops::{BitAnd, BitOr, RangeInclusive};

use gfxas_isa::{File, Traits as T};

use crate::{Op, Role};

/// A set of 32-bit values. It has a bit for each value below [`SMALL`], one for the larger
/// positive values and one for the negative ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Values(u16);

const SMALL: i64 = u16::BITS as i64 - 2;
const WRAP: i64 = 1 << 32;

/// The values that one bit stands for.
fn class(bit: u32, is_signed: bool) -> RangeInclusive<i64> {
    match i64::from(bit) {
        value @ ..SMALL => value..=value,
        SMALL => SMALL..=WRAP / 2 - 1,
        _ if is_signed => -WRAP / 2..=-1,
        _ => WRAP / 2..=WRAP - 1,
    }
}

impl Values {
    pub const ANY: Self = Self(u16::MAX);

    fn of_classes(is_member: impl Fn(u32) -> bool) -> Self {
        Self((0..u16::BITS).fold(0, |all, bit| all | u16::from(is_member(bit)) << bit))
    }

    /// The values that a comparison with `constant` can accept or, unless `is_true`, refuse.
    pub fn passing(relation: T, constant: i64, is_true: bool) -> Self {
        let is_signed = relation.has(T::SIGNED);
        let constant = if is_signed { constant } else { constant.rem_euclid(WRAP) };
        Self::of_classes(|bit| {
            let class = class(bit, is_signed);
            let outcomes = [
                (T::IF_LESS, *class.start() < constant),
                (T::IF_EQUAL, class.contains(&constant)),
                (T::IF_GREATER, *class.end() > constant),
            ];
            outcomes.iter().any(|&(outcome, occurs)| occurs && relation.has(outcome) == is_true)
        })
    }

    /// The result of a 32-bit scalar instruction. Only moves, and sums and differences with an
    /// inline constant, are worked out.
    pub fn result_of(op: &Op, sgprs: &[Self]) -> Self {
        let source = |role| match (op.inline_integer(role), op.register(role)) {
            (Some(constant), _) => Self::passing(T::IF_EQUAL, constant, true),
            (_, Some(register)) if register.file == File::Sgpr => {
                sgprs.get(usize::from(register.index)).copied().unwrap_or(Self::ANY)
            }
            _ => Self::ANY,
        };
        match [Role::Src0, Role::Src1].map(|role| op.inline_integer(role)) {
            _ if op.is(T::COPIES) => source(Role::Src0),
            [_, Some(constant)] if op.is(T::ADDS) => source(Role::Src0).plus(constant),
            [Some(constant), _] if op.is(T::ADDS) => source(Role::Src1).plus(constant),
            [_, Some(constant)] if op.is(T::SUBTRACTS) => source(Role::Src0).plus(-constant),
            _ => Self::ANY,
        }
    }

    /// The values after a sum that wraps around.
    fn plus(self, constant: i64) -> Self {
        let members = (0..u16::BITS).filter(|bit| self.0 >> bit & 1 != 0);
        Self::of_classes(|bit| {
            let after = class(bit, false);
            members.clone().map(|member| class(member, false)).any(|before| {
                [constant - WRAP, constant, constant + WRAP].iter().any(|step| {
                    before.start() + step <= *after.end() && before.end() + step >= *after.start()
                })
            })
        })
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn contains(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }
}

impl BitAnd for Values {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Values {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exactly(value: u32) -> Values {
        Values::passing(T::IF_EQUAL, value.into(), true)
    }

    #[test]
    fn a_sum_holds_every_value_that_the_hardware_can_give() {
        let edges =
            [0, 1 << 31].map(|edge: u32| (-80..80).map(move |it| edge.wrapping_add_signed(it)));
        for value in edges.into_iter().flatten() {
            for constant in -64..=64 {
                let sum = exactly(value.wrapping_add_signed(constant));
                assert!(exactly(value).plus(constant.into()).contains(sum), "{value} + {constant}");
            }
        }
    }

    #[test]
    fn a_value_that_is_ruled_out_stays_so_after_a_sum() {
        let not_one = Values::passing(T::IF_EQUAL, 1, false);
        assert!(not_one.plus(-1) == Values::passing(T::IF_EQUAL, 0, false));
    }
}
