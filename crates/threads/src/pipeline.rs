//! Makes outputs on several threads, and hands them to the caller in order.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use crate::{count, finish, spawn};

/// The outputs that each thread may be ahead of the caller. Few keep their buffers in the caches.
const AHEAD: usize = 3;

struct State<B> {
    /// The outputs from the first that the caller has not taken on. One that is being made is `None`.
    outputs: VecDeque<Option<B>>,
    taken: usize,
    spare: Vec<B>,
    has_stopped: bool,
}

struct Pipeline<'a, T, B, F> {
    items: &'a [T],
    make: F,
    most_ahead: usize,
    state: Mutex<State<B>>,
    changed: Condvar,
}

/// Calls `make` for each item on any thread, and then `take` for each on this one, in the items'
/// order. `make` gets a buffer that an earlier item may have used. The first error stops the work.
pub fn pipeline<T: Sync, B: Default + Send, E>(
    items: &[T],
    make: impl Fn(&T, &mut B) + Sync,
    mut take: impl FnMut(&T, &B) -> Result<(), E>,
) -> Result<(), E> {
    let state = State { outputs: VecDeque::new(), taken: 0, spare: Vec::new(), has_stopped: false };
    let (state, changed) = (Mutex::new(state), Condvar::new());
    let shared = Pipeline { items, make, most_ahead: AHEAD * count(), state, changed };
    thread::scope(|scope| {
        let helpers: Vec<_> =
            (1..items.len()).map_while(|_| spawn(scope, || shared.help())).collect();
        let stop = Stop(&shared);
        let outcome = items.iter().try_for_each(|item| {
            let Some(buffer) = shared.next_output() else { return Ok(()) };
            take(item, &buffer).map(|()| shared.lock().spare.push(buffer))
        });
        drop(stop);
        helpers.into_iter().for_each(finish);
        outcome
    })
}

/// Stops the pipeline when it is dropped, so that no thread waits for one that has left.
struct Stop<'p, 'a, T, B, F>(&'p Pipeline<'a, T, B, F>);

impl<T, B, F> Drop for Stop<'_, '_, T, B, F> {
    fn drop(&mut self) {
        self.0.lock().has_stopped = true;
        self.0.changed.notify_all();
    }
}

impl<T, B, F> Pipeline<'_, T, B, F> {
    fn lock(&self) -> MutexGuard<'_, State<B>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T, B: Default, F: Fn(&T, &mut B)> Pipeline<'_, T, B, F> {
    fn help(&self) {
        // Only a panic drops this before the caller has stopped the pipeline.
        let _stop = Stop(self);
        let mut state = self.lock();
        while !state.has_stopped {
            state = self.work_or_wait(state);
        }
    }

    /// The next output in order. `None` if the thread that was making it has panicked.
    fn next_output(&self) -> Option<B> {
        let mut state = self.lock();
        while !state.has_stopped {
            if let Some(buffer) = state.outputs.pop_front_if(|output| output.is_some()) {
                state.taken += 1;
                self.changed.notify_all();
                return buffer;
            }
            state = self.work_or_wait(state);
        }
        None
    }

    /// Makes the next output if there is one and room for it, and otherwise waits for a change.
    fn work_or_wait<'s>(&'s self, mut state: MutexGuard<'s, State<B>>) -> MutexGuard<'s, State<B>> {
        let index = state.taken + state.outputs.len();
        let Some(item) = self.items.get(index).filter(|_| state.outputs.len() < self.most_ahead)
        else {
            return self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
        };
        let mut buffer = state.spare.pop().unwrap_or_default();
        state.outputs.push_back(None);
        drop(state);
        (self.make)(item, &mut buffer);
        let mut state = self.lock();
        let place = index - state.taken;
        state.outputs[place] = Some(buffer);
        self.changed.notify_all();
        state
    }
}

#[cfg(test)]
mod tests {
    use super::pipeline;
    use crate::with_limit;

    #[test]
    fn outputs_come_in_order_until_the_first_error() {
        let items = Vec::from_iter(0..500);
        for (threads, last) in [(1, 499), (2, 499), (7, 499), (1, 20), (7, 20)] {
            let mut taken = Vec::new();
            let take = |&item: &i32, &output: &i32| {
                taken.push(output);
                if item == last { Err(item) } else { Ok(()) }
            };
            let outcome =
                with_limit(threads, || pipeline(&items, |item, out| *out = 2 * item, take));
            assert_eq!(outcome, Err(last));
            assert!(taken.into_iter().eq((0..=last).map(|item| 2 * item)), "{threads}");
        }
    }

    #[test]
    #[should_panic(expected = "a broken item")]
    fn a_panic_on_any_thread_reaches_the_caller() {
        let make = |&item: &i32, _: &mut ()| assert!(item != 50, "a broken item");
        let _ = with_limit(3, || pipeline(&Vec::from_iter(0..100), make, |_, ()| Ok::<_, ()>(())));
    }
}
