//! The functions with which compilers work out a kernel's resources.

use gfxas_target::{LlvmVersion, ReservedSgprs, SgprFile, Target, VgprFile, waves_by_sgprs};

use super::evaluate::Failure;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Function {
    Max,
    Or,
    AlignTo,
    ExtraSgprs,
    TotalVgprs,
    Occupancy,
    Min,
    InstructionPrefetchSize,
}

struct Row {
    function: Function,
    name: &'static str,
    /// The numbers of arguments that it takes. Any number will do if there is none.
    arities: &'static [usize],
    since: LlvmVersion,
}

const fn row(function: Function, name: &'static str, arities: &'static [usize]) -> Row {
    Row { function, name, arities, since: LlvmVersion::V22 }
}

const FUNCTIONS: [Row; 8] = [
    row(Function::Max, "max", &[]),
    row(Function::Or, "or", &[]),
    row(Function::AlignTo, "alignto", &[2]),
    row(Function::ExtraSgprs, "extrasgprs", &[3]),
    row(Function::TotalVgprs, "totalnumvgprs", &[2]),
    row(Function::Occupancy, "occupancy", &[7, 9]),
    Row { since: LlvmVersion::V23, ..row(Function::Min, "min", &[]) },
    Row { since: LlvmVersion::V23, ..row(Function::InstructionPrefetchSize, "instprefsize", &[1]) },
];

impl Function {
    pub fn named(name: &str, knows_llvm_23: bool) -> Option<Self> {
        let row = FUNCTIONS.iter().find(|row| row.name == name)?;
        (knows_llvm_23 || row.since == LlvmVersion::V22).then_some(row.function)
    }

    pub fn name(self) -> &'static str {
        FUNCTIONS[self as usize].name
    }

    /// Why the function cannot take so many arguments, if it cannot.
    pub fn refusal_of(self, count: usize) -> Option<String> {
        let Row { name, arities, .. } = FUNCTIONS[self as usize];
        (!arities.is_empty() && !arities.contains(&count)).then(|| {
            let numbers: Vec<_> = arities.iter().map(usize::to_string).collect();
            let noun = if arities == [1] { "argument" } else { "arguments" };
            format!("`{name}` takes {} {noun}", numbers.join(" or "))
        })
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
            (Self::Occupancy, _) => occupancy(arguments).into(),
            (Self::InstructionPrefetchSize, &[bytes]) => prefetched_lines(bytes as u64, target()?),
            (Self::Min, _) => arguments.iter().copied().min().unwrap_or(0),
            (Self::Or, _) => arguments.iter().fold(0, |bits, argument| bits | argument),
            _ => arguments.iter().copied().max().unwrap_or(0),
        })
    }
}

/// The cache lines that hold so many bytes of code, up to the most that a descriptor can ask for.
fn prefetched_lines(bytes: u64, target: &Target) -> i64 {
    let major = target.processor.version.major;
    let line_size = if major >= 11 { 128 } else { 64 };
    bytes.div_ceil(line_size).min(if major >= 12 { 255 } else { 63 }) as i64
}

/// The waves that fit on a SIMD. LLVM 22 passes a generation, numbered from 5 for gfx6. LLVM 23
/// describes the scalar register file in its place.
fn occupancy(arguments: &[i64]) -> u32 {
    let numbers: Vec<u32> = arguments.iter().map(|&argument| argument as u32).collect();
    let [max_waves, granule, total, ref middle @ .., sgprs, vgprs] = numbers[..] else { return 0 };
    let (initial, by_sgprs) = match *middle {
        [generation, initial] => (initial, waves_by_sgprs(generation.min(100) as u8 + 1, sgprs)),
        [initial, total, granule, trap_reserve] => {
            let waves = SgprFile { total, granule, trap_reserve }.waves(sgprs);
            (initial, Some(waves.min(max_waves)))
        }
        _ => return 0,
    };
    let by_sgprs = (sgprs != 0).then(|| by_sgprs.unwrap_or(max_waves));
    let by_vgprs = (vgprs != 0).then(|| VgprFile { total, granule, max_waves }.waves(vgprs));
    by_sgprs.into_iter().chain(by_vgprs).fold(initial, u32::min)
}
