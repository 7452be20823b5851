//! The flags that every command which reads assembly has.

use std::str::FromStr;

use gfxas::{Diagnostic, Dialect, Limit, Options, Target};
use gfxas_target::LlvmVersion;

use super::report;

/// The size suffixes that a limit may have, each with its power of two.
const SUFFIXES: [(char, u32); 3] = [('K', 10), ('M', 20), ('G', 30)];

pub const DIALECT_HELP: &str = "The LLVM release to follow: llvm14, llvm19, llvm22 or llvm23 \
    [default: llvm22, or llvm23 for a target that only it knows]";
pub const LIMIT_HELP: &str = "Changes a limit: macro-depth, include-depth, expression-depth, \
    expansion, symbols, output or errors. N may end in K, M or G";

#[derive(clap::Args, Default)]
pub struct LanguageArgs {
    #[arg(long, value_name = "NAME", help = DIALECT_HELP)]
    pub dialect: Option<Dialect>,
    #[arg(long = "limit", value_name = "NAME=N", value_parser = limit::<Limit>, help = LIMIT_HELP)]
    pub limits: Vec<(Limit, u64)>,
}

impl LanguageArgs {
    pub fn apply(&self, options: &mut Options) {
        if let Some(dialect) = self.dialect {
            set_dialect(options, dialect);
        }
        for &(limit, value) in &self.limits {
            options.limits[limit] = value;
        }
    }
}

/// Chooses a dialect, which then holds whatever target the source names.
pub fn set_dialect(options: &mut Options, dialect: Dialect) {
    (options.dialect, options.keeps_dialect) = (dialect, true);
}

/// Sets the processor and its features, once the triple and the dialect are set. With no `target`,
/// the triple may imply one; otherwise the features wait for the source to name it.
pub fn set_target(
    options: &mut Options,
    target: Option<Target>,
    features: &str,
) -> Result<(), Diagnostic> {
    let triple = &options.triple;
    let Some(mut target) = target.or_else(|| triple.processor().map(Target::new)) else {
        options.features = features.into();
        return gfxas_target::check_features(features);
    };
    let spelt = triple.to_string();
    if !triple.allows(target.processor) {
        let (architecture, name) = (spelt.split('-').next().unwrap_or(""), target.processor.name);
        return Err(Diagnostic::error(format!("the triple `{architecture}` is not for {name}")));
    }
    let needs_llvm_23 = spelt.starts_with("amdgpu") && !options.keeps_dialect;
    if needs_llvm_23 || options.dialect >= Dialect::Llvm23 {
        target = target.with_llvm(LlvmVersion::V23);
    }
    report::show(&target.apply_features(features)?);
    options.target = Some(target);
    Ok(())
}

/// Reads `NAME=N`.
pub fn limit<Name: FromStr<Err = String>>(text: &str) -> Result<(Name, u64), String> {
    let (name, amount) = text.split_once('=').ok_or("a limit is written NAME=N")?;
    let suffixed = |&(suffix, power)| Some((amount.strip_suffix(suffix)?, power));
    let (digits, power) = SUFFIXES.iter().find_map(suffixed).unwrap_or((amount, 0));
    let number: u64 = digits.parse().map_err(|_| format!("`{amount}` is not a number"))?;
    Ok((name.parse()?, number.saturating_mul(1 << power)))
}

/// Reads `NAME=VALUE`, where the value is an integer as the assembler writes one.
pub fn definition(text: &str) -> Result<(String, i64), String> {
    let parts = text.split_once('=').filter(|(name, _)| !name.is_empty());
    let (name, value) = parts.ok_or("a definition is written NAME=VALUE")?;
    let number = gfxas_asm::parse_integer(value);
    Ok((name.into(), number.ok_or_else(|| format!("`{value}` is not an integer"))?))
}
