//! Shares work among threads. No other crate of gfxas starts one.
//!
//! This crate is an implementation detail of `gfxas`, and any release may change it.
//!
//! There is no pool. A call starts its helper threads and waits for them, so a process may fork
//! between calls. Where the system refuses a thread, the caller does that work itself. Nested calls
//! draw on one budget, so they never run more than [`count`] threads together.
//!
//! ```
//! assert_eq!(gfxas_threads::map(1..=3, |n| n * n), [1, 4, 9]);
//! assert_eq!(gfxas_threads::with_limit(1, gfxas_threads::count), 1);
//! ```

mod pipeline;

use std::cell::RefCell;
use std::num::NonZero;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, Builder, Scope, ScopedJoinHandle};

pub use pipeline::pipeline;

/// The environment variables that set the number of threads. The first that is set counts.
const VARIABLES: [&str; 2] = ["GFXAS_THREADS", "RAYON_NUM_THREADS"];

/// A higher limit is taken as this one, since callers keep state for each possible thread.
const MOST_THREADS: usize = 256;

/// The threads that a caller and all its helpers may use.
struct Budget {
    limit: usize,
    /// How many more helpers may start.
    spare: AtomicUsize,
}

thread_local! {
    static BUDGET: RefCell<Option<Arc<Budget>>> = const { RefCell::new(None) };
}

impl Budget {
    fn new(limit: usize) -> Arc<Self> {
        let limit = limit.clamp(1, MOST_THREADS);
        Arc::new(Self { limit, spare: AtomicUsize::new(limit - 1) })
    }

    fn current() -> Arc<Self> {
        BUDGET.with_borrow_mut(|it| it.get_or_insert_with(|| Self::new(default_limit())).clone())
    }
}

fn default_limit() -> usize {
    let set = VARIABLES.iter().find_map(|name| std::env::var(name).ok()?.parse().ok());
    set.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get)
}

/// The right to run one helper. Dropping it lets another start.
struct Permit(Arc<Budget>);

impl Permit {
    fn take() -> Option<Self> {
        let budget = Budget::current();
        budget.spare.fetch_update(Relaxed, Relaxed, |spare| spare.checked_sub(1)).ok()?;
        Some(Self(budget))
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.0.spare.fetch_add(1, Relaxed);
    }
}

/// The most threads that work may use here, counting the caller.
pub fn count() -> usize {
    Budget::current().limit
}

/// Runs `work`, and lets it use at most `threads` threads, counting the caller.
pub fn with_limit<T>(threads: usize, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<Arc<Budget>>);
    impl Drop for Restore {
        fn drop(&mut self) {
            BUDGET.set(self.0.take());
        }
    }
    let _outer = Restore(BUDGET.replace(Some(Budget::new(threads))));
    work()
}

/// Starts a helper, unless the budget or the system has no thread for it.
pub fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> Option<ScopedJoinHandle<'scope, T>> {
    let permit = Permit::take()?;
    let helper = Builder::new().spawn_scoped(scope, move || {
        let permit = permit;
        BUDGET.set(Some(permit.0.clone()));
        work()
    });
    helper.ok()
}

/// A helper's result. Its panic goes on in the caller.
fn finish<T>(helper: ScopedJoinHandle<T>) -> T {
    helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Runs `own` on this thread, and `other` beside it if a thread is free, or else after it.
pub fn join<A, B: Send>(own: impl FnOnce() -> A, other: impl FnOnce() -> B + Send) -> (A, B) {
    let other = Mutex::new(Some(other));
    let run_other = || {
        let other = other.lock().unwrap_or_else(PoisonError::into_inner).take();
        other.map(|other| other())
    };
    thread::scope(|scope| {
        let helper = spawn(scope, run_other);
        let own = own();
        (own, helper.map_or_else(run_other, finish).expect("only one thread takes the work"))
    })
}

/// The result of `work` for each item, in the items' order.
pub fn map<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    map_by_worker(items, |_, item| work(item))
}

/// Like [`map`], but `work` also gets the number of its thread, which is below [`count`].
pub fn map_by_worker<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(usize, T) -> R + Sync,
) -> Vec<R> {
    let items = Vec::from_iter(items);
    let workers = if items.len() < 2 { 1 } else { count().min(items.len()) };
    if workers == 1 {
        return items.into_iter().map(|item| work(0, item)).collect();
    }
    let results: Vec<_> = items.iter().map(|_| Mutex::new(None)).collect();
    let queue = Mutex::new(items.into_iter().zip(&results));
    share(workers, &|worker| {
        let next = queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let Some((item, result)) = next else { return false };
        *result.lock().unwrap_or_else(PoisonError::into_inner) = Some(work(worker, item));
        true
    });
    drop(queue);
    results.into_iter().filter_map(|result| result.into_inner().ok()?).collect()
}

/// Calls `step` on up to `workers` threads, until it says that no work is left.
fn share(workers: usize, step: &(dyn Fn(usize) -> bool + Sync)) {
    thread::scope(|scope| {
        let mut helpers = Vec::new();
        loop {
            // Other work may have freed a thread since the last step.
            while let worker = helpers.len() + 1
                && worker < workers
                && let Some(helper) = spawn(scope, move || while step(worker) {})
            {
                helpers.push(helper);
            }
            if !step(0) {
                break helpers.into_iter().for_each(finish);
            }
        }
    });
}

/// Runs `work` on a thread with a stack of this size, while the caller waits. Gives `None` if the
/// system has no such thread.
pub fn with_stack<T: Send>(bytes: usize, work: impl FnOnce() -> T + Send) -> Option<T> {
    let budget = Budget::current();
    thread::scope(|scope| {
        let helper = Builder::new().stack_size(bytes).spawn_scoped(scope, || {
            BUDGET.set(Some(budget));
            work()
        });
        helper.ok().map(finish)
    })
}

/// Frees a large value on another thread if one is free, and does not wait for it.
pub fn drop_in_background(value: impl Send + 'static) {
    if Permit::take().is_some() {
        // A thread that cannot start drops the value here.
        let _ = Builder::new().spawn(|| drop(value));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order_on_any_number_of_threads() {
        for threads in [0, 1, 2, 7] {
            let doubled = with_limit(threads, || map(0..500, |n| join(|| n, || n)));
            assert!(doubled.into_iter().eq((0..500).map(|n| (n, n))), "{threads}");
        }
    }

    #[test]
    fn nested_work_stays_within_the_limit() {
        let running = AtomicUsize::new(0);
        let measure = |worker, _| {
            let together = running.fetch_add(1, Relaxed) + 1;
            thread::yield_now();
            running.fetch_sub(1, Relaxed);
            together.max(worker + 1)
        };
        let seen = with_limit(3, || map(0..20, |_| map_by_worker(0..20, measure)));
        assert!(seen.concat().iter().all(|&threads| threads <= 3));
    }

    #[test]
    fn a_limit_of_one_keeps_work_on_the_caller() {
        let id = || thread::current().id();
        assert_eq!(with_limit(1, || join(id, id)), (id(), id()));
        assert_ne!(with_limit(2, || join(id, id)).1, id());
    }
}
