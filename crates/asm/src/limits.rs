//! Limits that turn a runaway source into a quick refusal.

use std::ops::{Index, IndexMut, Range};
use std::str::FromStr;

use gfxas_isa::Error;

use crate::assembler::{Assembler, Flow};

/// Something that a source may have only so much of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// Macro calls and repetitions inside each other.
    MacroDepth,
    /// Included files inside each other.
    IncludeDepth,
    /// Parentheses, operators and symbols inside each other.
    ExpressionDepth,
    /// Bytes of text that macros, repetitions and included files bring, in all.
    Expansion,
    /// Symbols, sections, macros, and parts of expressions that wait for one.
    Symbols,
    /// Bytes that numbers, fills, alignment and binary files bring, in all.
    Output,
    /// Errors reported, and warnings.
    Errors,
}

/// Each limit with its name, its default, and what passing it means.
const LIMITS: [(Limit, &str, u64, &str); 7] = [
    (Limit::MacroDepth, "macro-depth", 200, "macros and repetitions nest too deeply"),
    (Limit::IncludeDepth, "include-depth", 50, "included files nest too deeply"),
    (Limit::ExpressionDepth, "expression-depth", 500, "the expression nests too deeply"),
    (Limit::Expansion, "expansion", 1 << 30, "the source expands to too many bytes"),
    (Limit::Symbols, "symbols", 1 << 22, "there are too many symbols and references to them"),
    (Limit::Output, "output", 1 << 29, "the output would have too many bytes"),
    (Limit::Errors, "errors", 100, "there are too many errors"),
];

/// The arguments in one expansion may bring this part of the limit on all.
const ARGUMENT_WEIGHT: u64 = 128;

/// Generous stack space for one level of any nesting.
const STACK_FOR_A_LEVEL: u64 = 8 << 10;

impl Limit {
    /// The name that `--limit` takes.
    pub fn name(self) -> &'static str {
        LIMITS[self as usize].1
    }
}

impl FromStr for Limit {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = LIMITS.iter().find(|row| row.1 == name).map(|row| row.0);
        found.ok_or_else(|| format!("the limits are {}", LIMITS.map(|row| row.1).join(", ")))
    }
}

/// The value of each [`Limit`]: `limits[Limit::Errors] = 20`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits([u64; LIMITS.len()]);

impl Default for Limits {
    fn default() -> Self {
        Self(LIMITS.map(|row| row.2))
    }
}

impl Index<Limit> for Limits {
    type Output = u64;

    fn index(&self, limit: Limit) -> &u64 {
        &self.0[limit as usize]
    }
}

impl IndexMut<Limit> for Limits {
    fn index_mut(&mut self, limit: Limit) -> &mut u64 {
        &mut self.0[limit as usize]
    }
}

impl Limits {
    /// The error for a source that passes a limit.
    #[cold]
    pub(crate) fn passed(&self, limit: Limit, range: Range<usize>) -> Error {
        let (_, name, _, meaning) = LIMITS[limit as usize];
        Error::new(range, format!("{meaning}: the limit is {}", self[limit]))
            .with_help(format!("`--limit {name}=N` raises it"))
    }

    /// Runs `work`, on a thread with a larger stack if a limit on nesting was raised.
    pub(crate) fn with_enough_stack<T: Send>(&self, work: impl Fn() -> T + Sync) -> T {
        let levels = |limits: &Self| {
            let depths = [Limit::MacroDepth, Limit::IncludeDepth, Limit::ExpressionDepth];
            depths.iter().fold(0, |sum: u64, &depth| sum.saturating_add(limits[depth]))
        };
        if levels(self) <= levels(&Self::default()) {
            return work();
        }
        let bytes = levels(self).saturating_mul(STACK_FOR_A_LEVEL).min(u32::MAX.into());
        std::thread::scope(|scope| {
            let builder = std::thread::Builder::new().stack_size(bytes as usize);
            match builder.spawn_scoped(scope, &work) {
                Ok(thread) => {
                    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                }
                Err(_) => work(),
            }
        })
    }
}

impl Assembler<'_, '_> {
    /// Stops the run if `amount` is past a limit.
    pub fn within(&mut self, limit: Limit, amount: u64, at: Range<usize>) -> Result<(), Error> {
        if amount <= self.options.limits[limit] {
            return Ok(());
        }
        self.flow = Flow::Abort;
        Err(self.options.limits.passed(limit, at))
    }

    /// Counts text that is about to be read on top of the source's own.
    pub fn count_expansion(&mut self, bytes: u64, at: Range<usize>) -> Result<(), Error> {
        self.expanded_bytes = self.expanded_bytes.saturating_add(bytes);
        self.within(Limit::Expansion, self.expanded_bytes, at.clone())?;
        let kept =
            self.symbols.len() + self.expressions.len() + self.sections.len() + self.macros.len();
        self.within(Limit::Symbols, kept as u64, at)
    }

    /// Refuses arguments so long that one line of them could outrun the other limits.
    pub fn check_arguments(&mut self, bytes: u64, at: Range<usize>) -> Result<(), Error> {
        self.within(Limit::Expansion, bytes.saturating_mul(ARGUMENT_WEIGHT), at)
    }

    /// Counts output that is about to be made from less text.
    pub fn count_output(&mut self, bytes: u64, at: Range<usize>) -> Result<(), Error> {
        self.bulk_bytes = self.bulk_bytes.saturating_add(bytes);
        self.within(Limit::Output, self.bulk_bytes, at)
    }
}
