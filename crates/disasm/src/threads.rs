//! Spreads work over the processor's cores, where there is enough of it.

/// Below this much code, starting threads costs more than it saves.
const LEAST_SHARED_CODE: u64 = 128 << 10;

/// Who does the work.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Threads {
    Caller,
    All,
}

impl Threads {
    pub fn for_code(bytes: u64) -> Self {
        if bytes < LEAST_SHARED_CODE { Self::Caller } else { Self::All }
    }

    pub fn count(self) -> usize {
        if self == Self::All { gfxas_threads::count() } else { 1 }
    }

    pub fn join<A: Send, B: Send>(
        self,
        one: impl FnOnce() -> A + Send,
        other: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        if self == Self::All { gfxas_threads::join(one, other) } else { (one(), other()) }
    }

    /// The results of `work` on each input, in order.
    pub fn map<T: Send, R: Send>(
        self,
        inputs: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> R + Send + Sync,
    ) -> Vec<R> {
        match self {
            Self::Caller => inputs.into_iter().map(work).collect(),
            Self::All => gfxas_threads::map(inputs, work),
        }
    }
}
