//! The functions with which compilers work out a kernel's resources.

use gfxas_target::{ReservedSgprs, Target, VgprFile, waves_by_sgprs};

use super::evaluate::Failure;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Function {
    Max,
    Or,
    AlignTo,
    ExtraSgprs,
    TotalVgprs,
    Occupancy,
}

/// Each function with its name and its number of arguments, if that is fixed.
const FUNCTIONS: [(Function, &str, Option<usize>); 6] = [
    (Function::Max, "max", None),
    (Function::Or, "or", None),
    (Function::AlignTo, "alignto", Some(2)),
    (Function::ExtraSgprs, "extrasgprs", Some(3)),
    (Function::TotalVgprs, "totalnumvgprs", Some(2)),
    (Function::Occupancy, "occupancy", Some(7)),
];

impl Function {
    pub fn named(name: &str) -> Option<Self> {
        FUNCTIONS.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    pub fn name(self) -> &'static str {
        FUNCTIONS[self as usize].1
    }

    pub fn arity(self) -> Option<usize> {
        FUNCTIONS[self as usize].2
    }

    pub fn apply(self, arguments: &[i64], target: Option<&Target>) -> Result<i64, Failure> {
        let target = || target.ok_or(Failure::NoTarget);
        Ok(match (self, arguments) {
            (Self::AlignTo, &[_, 0]) => return Err(Failure::DivisionByZero),
            (Self::AlignTo, &[value, unit]) => (value as u64)
                .checked_next_multiple_of(unit as u64)
                .ok_or(Failure::Overflow)? as i64,
            (Self::ExtraSgprs, &[vcc, flat_scratch, xnack_mask]) => {
                let [vcc, flat_scratch, xnack_mask] =
                    [vcc, flat_scratch, xnack_mask].map(|n| n != 0);
                target()?.extra_sgprs(ReservedSgprs { vcc, flat_scratch, xnack_mask }).into()
            }
            (Self::TotalVgprs, &[agprs, vgprs]) => {
                target()?.total_vgprs(vgprs as u64, agprs as u64) as i64
            }
            (Self::Occupancy, _) => occupancy(std::array::from_fn(|i| arguments[i] as u32)).into(),
            (Self::Or, _) => arguments.iter().fold(0, |bits, argument| bits | argument),
            _ => arguments.iter().copied().max().unwrap_or(0),
        })
    }
}

/// The waves that fit on a SIMD. Generations are numbered from 5 for gfx6.
fn occupancy([max_waves, granule, total, generation, initial, sgprs, vgprs]: [u32; 7]) -> u32 {
    let major = generation.min(100) as u8 + 1;
    let by_sgprs = (sgprs != 0).then(|| waves_by_sgprs(major, sgprs).unwrap_or(max_waves));
    let by_vgprs = (vgprs != 0).then(|| VgprFile { total, granule, max_waves }.waves(vgprs));
    by_sgprs.into_iter().chain(by_vgprs).fold(initial, u32::min)
}
