//! What the tests share.

use gfxas_isa::{Context, Deferred, Error, Fault, Instruction, Isa, Value};
use gfxas_target::{LlvmVersion, Processor, Target};

/// One of each kind of instruction set.
pub const MODES: [&str; 9] = [
    "gfx600",
    "gfx803",
    "gfx950",
    "gfx1030",
    "gfx1100",
    "gfx1201 +wavefrontsize64",
    "gfx1250",
    "gfx1170",
    "gfx1251 llvm23",
];

/// A context in which every name is undefined.
#[derive(Default)]
pub struct NoSymbols {
    pub losses: Vec<Fault>,
}

impl Context for NoSymbols {
    fn expression(&mut self, text: &str, start: usize, _: bool) -> Result<(Value, usize), Error> {
        let sign = usize::from(text[start..].starts_with('-'));
        let digits = &text[start + sign..];
        let word = &digits
            [..digits.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(digits.len())];
        let number = word
            .strip_prefix("0x")
            .map_or_else(|| word.parse(), |hex| i64::from_str_radix(hex, 16));
        let value = match number {
            _ if word.is_empty() => return Err(Error::new(start..start, "expected an expression")),
            Ok(number) => Value::Known(if sign == 0 { number } else { -number }),
            Err(_) => Value::Deferred(Deferred(0)),
        };
        Ok((value, start + sign + word.len()))
    }

    fn folds_case(&mut self, _: &str) -> bool {
        true
    }

    fn lossy(&mut self, loss: Error) {
        self.losses.push(loss.into_fault());
    }
}

/// The target of `gfx1100`, `gfx1100 +wavefrontsize64` or `gfx1100 llvm23`.
pub fn target(mode: &str) -> Target {
    if let Some(rest) = mode.strip_suffix(" llvm23") {
        return target(rest).with_llvm(LlvmVersion::V23);
    }
    let (processor, features) = mode.split_once(' ').unwrap_or((mode, ""));
    let mut target = Target::new(Processor::named(processor).unwrap());
    target.apply_features(features).unwrap();
    target
}

/// The instruction, and what its encoding loses.
pub fn assemble(isa: &Isa, line: &str) -> Result<(Instruction, Vec<Fault>), Fault> {
    let mut context = NoSymbols::default();
    let assembled = isa.assemble(line, &mut context).map_err(Error::into_fault)?;
    Ok((assembled.instruction, context.losses))
}

pub fn bytes(instruction: &Instruction) -> Vec<u8> {
    instruction.words().iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub fn text(isa: &Isa, instruction: &Instruction) -> String {
    let mut text = String::new();
    isa.print(instruction, None, &mut text);
    text
}

pub fn generator(seed: u64) -> impl FnMut() -> u32 {
    let mut random = fastrand::Rng::with_seed(seed);
    move || random.u32(..)
}
