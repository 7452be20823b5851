//! What the caller can choose.

const DEFAULT_NESTING: usize = 256;

/// Generous stack space for one level of nesting.
const STACK_FOR_A_LEVEL: usize = 8 << 10;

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
            max_nesting: DEFAULT_NESTING,
            max_output: 1 << 29,
        }
    }
}

impl Options {
    /// Whether a module's functions go to the thread pool, whose stacks suit the usual limit only.
    pub(crate) fn shares_work(&self, ir: &crate::ir::Ir) -> bool {
        ir.is_large() && self.max_nesting <= DEFAULT_NESTING
    }

    /// Runs `work`, on a thread with a larger stack if the limit on nesting was raised.
    pub(crate) fn with_enough_stack<T: Send>(&self, work: impl Fn() -> T + Sync) -> T {
        if self.max_nesting <= DEFAULT_NESTING {
            return work();
        }
        let bytes = self.max_nesting.saturating_mul(STACK_FOR_A_LEVEL).min(u32::MAX as usize);
        std::thread::scope(|scope| {
            match std::thread::Builder::new().stack_size(bytes).spawn_scoped(scope, &work) {
                Ok(thread) => thread.join().unwrap_or_else(|it| std::panic::resume_unwind(it)),
                Err(_) => work(),
            }
        })
    }
}
