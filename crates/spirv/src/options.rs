//! What the caller can choose.

const DEFAULT_NESTING: usize = 256;

/// No limit on nesting is higher than this, since each level takes stack space.
const DEEPEST_NESTING: usize = 200_000;

/// Generous stack space for one level of nesting. Regions and types each nest up to the limit.
const STACK_FOR_A_LEVEL: usize = 16 << 10;

/// The form of printed text, and the limits that turn a runaway input into a quick refusal.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Options {
    /// Print every operation in MLIR's generic form.
    pub generic: bool,
    /// Import only what MLIR 22 reads, and drop the rest.
    pub strict: bool,
    /// The name of the `spirv.module` to build, where a text has several.
    pub module: Option<String>,
    /// Build as if the module had no `requires`, so that it is deduced from what the module uses.
    pub deduce_requires: bool,
    /// How deep regions, types and attributes may nest in each other.
    pub max_nesting: usize,
    /// How many bytes the output may have.
    pub max_output: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            generic: false,
            strict: false,
            module: None,
            deduce_requires: false,
            max_nesting: DEFAULT_NESTING,
            max_output: 1 << 29,
        }
    }
}

impl Options {
    /// Runs `work` with a limit on nesting that its stack can hold. A raised limit needs a thread
    /// with a larger stack, and is lowered until the system grants one.
    pub(crate) fn with_enough_stack<T: Send>(&self, work: &(dyn Fn(&Self) -> T + Sync)) -> T {
        let mut options =
            Self { max_nesting: self.max_nesting.min(DEEPEST_NESTING), ..self.clone() };
        while options.max_nesting > DEFAULT_NESTING {
            let bytes = options.max_nesting * STACK_FOR_A_LEVEL;
            if let Some(result) = gfxas_threads::with_stack(bytes, || work(&options)) {
                return result;
            }
            options.max_nesting = DEFAULT_NESTING.max(options.max_nesting / 2);
        }
        work(&options)
    }
}
