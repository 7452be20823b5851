//! The flags that every command which reads assembly has.

use std::str::FromStr;

use gfxas::{Dialect, Limit, Options};

/// The size suffixes that a limit may have, each with its power of two.
const SUFFIXES: [(char, u32); 3] = [('K', 10), ('M', 20), ('G', 30)];

#[derive(clap::Args)]
pub struct LanguageArgs {
    /// Whose rules for macros and symbols hold: llvm14, llvm19 or llvm22.
    #[arg(long, value_name = "NAME", default_value = "llvm22")]
    dialect: Dialect,
    /// Changes a limit: macro-depth, include-depth, expression-depth, expansion, symbols, output
    /// or errors. N may end in K, M or G.
    #[arg(long = "limit", value_name = "NAME=N", value_parser = limit::<Limit>)]
    limits: Vec<(Limit, u64)>,
}

impl LanguageArgs {
    pub fn apply(&self, options: &mut Options) {
        options.dialect = self.dialect;
        for &(limit, value) in &self.limits {
            options.limits[limit] = value;
        }
    }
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
