//! Spreads work over the processor's cores, where there is enough of it.

use rayon::prelude::*;

/// Below this much code, starting threads costs more than it saves.
const LEAST_SHARED_CODE: u64 = 128 << 10;

/// Who does the work.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Threads {
    Caller,
    Pool,
}

impl Threads {
    pub fn for_code(bytes: u64) -> Self {
        if bytes < LEAST_SHARED_CODE { Self::Caller } else { Self::Pool }
    }

    pub fn count(self) -> usize {
        if self == Self::Pool { rayon::current_num_threads() } else { 1 }
    }

    /// The number of the running thread, below `count`.
    pub fn current(self) -> usize {
        if self == Self::Pool { rayon::current_thread_index().unwrap_or(0) } else { 0 }
    }

    pub fn join<A: Send, B: Send>(
        self,
        one: impl FnOnce() -> A + Send,
        other: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        if self == Self::Pool { rayon::join(one, other) } else { (one(), other()) }
    }

    /// The results of `work` on each input, in order.
    pub fn map<T: Send, R: Send>(
        self,
        inputs: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> R + Send + Sync,
    ) -> Vec<R> {
        match self {
            Self::Caller => inputs.into_iter().map(work).collect(),
            Self::Pool => Vec::from_iter(inputs).into_par_iter().map(work).collect(),
        }
    }
}
