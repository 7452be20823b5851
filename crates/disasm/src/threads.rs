//! Spreads work over the processor's cores, where there is enough of it.

use std::sync::{Mutex, PoisonError};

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

    fn count(self) -> usize {
        if self == Self::All { gfxas_threads::count() } else { 1 }
    }

    pub fn join<A: Send, B: Send>(
        self,
        one: impl FnOnce() -> A + Send,
        other: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        if self == Self::All { gfxas_threads::join(one, other) } else { (one(), other()) }
    }

    /// Like [`Self::map`], but each thread works with a state of its own. Each result comes with the
    /// index of its state.
    pub fn map_with_state<T: Send, S: Send, R: Send>(
        self,
        inputs: impl IntoIterator<Item = T>,
        new_state: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, T) -> R + Sync,
    ) -> (Vec<(usize, R)>, Vec<S>) {
        let states: Vec<_> = (0..self.count()).map(|_| Mutex::new(None)).collect();
        let step = |worker: usize, input| {
            let mut state = states[worker].lock().unwrap_or_else(PoisonError::into_inner);
            (worker, work(state.get_or_insert_with(|| Box::new(new_state())), input))
        };
        let results: Vec<_> = match self {
            Self::Caller => inputs.into_iter().map(|input| step(0, input)).collect(),
            Self::All => gfxas_threads::map_by_worker(inputs, step),
        };
        let used = results.iter().map(|result: &(usize, R)| result.0 + 1).max().unwrap_or(0);
        let states = states.into_iter().take(used).map(|it| it.into_inner().ok().flatten());
        (results, states.map(|state| state.map_or_else(&new_state, |state| *state)).collect())
    }

    /// Makes an output for each item, and takes each in order on this thread.
    pub fn pipeline<T: Sync, B: Default + Send, E>(
        self,
        items: &[T],
        make: impl Fn(&T, &mut B) + Sync,
        take: impl FnMut(&T, &B) -> Result<(), E>,
    ) -> Result<(), E> {
        match self {
            Self::Caller => {
                gfxas_threads::with_limit(1, || gfxas_threads::pipeline(items, make, take))
            }
            Self::All => gfxas_threads::pipeline(items, make, take),
        }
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
