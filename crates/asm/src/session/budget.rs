//! Limits that turn a runaway source into a quick refusal.

use std::ops::{Index, IndexMut, Range};
use std::str::FromStr;

use crate::error::Error;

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
    /// Bytes in the whole output: sections, symbols and relocations, or the listing.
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

/// One expansion's arguments may total at most the expansion limit divided by this.
const ARGUMENT_WEIGHT: u64 = 128;

/// Generous stack space for one level of an expression. Nothing else is read by recursion.
const STACK_FOR_A_LEVEL: u64 = 8 << 10;
/// No limit on expression depth counts for more than this, which takes 512 MiB of address space.
const DEEPEST_EXPRESSION: u64 = 1 << 16;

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
        let is_highest = limit == Limit::ExpressionDepth && self[limit] == DEEPEST_EXPRESSION;
        Error::new(range, format!("{meaning}: the limit is {}", self[limit]))
            .with_any_help((!is_highest).then(|| format!("`--limit {name}=N` raises it")))
    }

    /// Runs `work` with these limits, on a larger stack if expressions may nest more deeply than
    /// usual. Where the system has no such stack, `work` gets the depth that there is room for.
    pub(crate) fn with_enough_stack<T: Send>(mut self, work: impl Fn(Self) -> T + Sync) -> T {
        let usual = Self::default()[Limit::ExpressionDepth];
        let mut depth = self[Limit::ExpressionDepth].min(DEEPEST_EXPRESSION);
        while depth > usual {
            self[Limit::ExpressionDepth] = depth;
            let bytes = (depth * STACK_FOR_A_LEVEL) as usize;
            if let Some(result) = gfxas_threads::with_stack(bytes, || work(self)) {
                return result;
            }
            depth = usual.max(depth / 2);
        }
        self[Limit::ExpressionDepth] = depth;
        work(self)
    }
}

/// The limits of a run, and what has been spent against them.
pub struct Budget {
    pub limits: Limits,
    expanded_bytes: u64,
}

impl Budget {
    pub fn new(limits: Limits) -> Self {
        Self { limits, expanded_bytes: 0 }
    }

    /// Stops the run if `amount` is past a limit.
    #[inline]
    pub fn within(&self, limit: Limit, amount: u64, at: Range<usize>) -> Result<(), Error> {
        if amount <= self.limits[limit] {
            Ok(())
        } else {
            Err(self.limits.passed(limit, at).fatal())
        }
    }

    /// Counts text that is about to be read on top of the source's own.
    #[inline]
    pub fn count_expansion(&mut self, bytes: u64, at: Range<usize>) -> Result<(), Error> {
        self.expanded_bytes = self.expanded_bytes.saturating_add(bytes);
        self.within(Limit::Expansion, self.expanded_bytes, at)
    }

    /// Refuses arguments so long that one line of them could outrun the other limits.
    #[inline]
    pub fn check_arguments(&self, bytes: u64, at: Range<usize>) -> Result<(), Error> {
        self.within(Limit::Expansion, bytes.saturating_mul(ARGUMENT_WEIGHT), at)
    }
}
