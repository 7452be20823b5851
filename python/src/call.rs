//! How every function runs: without the GIL, and with errors and panics turned into exceptions.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use gfxas::{Diagnostic, Error, Location};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use serde::Serialize;

/// What `set_max_threads` chose, or 0 for the library's default.
static MAX_THREADS: AtomicUsize = AtomicUsize::new(0);

/// A result, and the JSON of its warnings if there are any.
pub type Warned<T> = (T, Option<String>);

/// A record, with its text as the command line prints it.
#[derive(Serialize)]
pub struct Rendered<T> {
    #[serde(flatten)]
    record: T,
    rendered: String,
}

impl<T> Rendered<T> {
    pub fn new(record: T, text: &impl ToString) -> Self {
        Self { record, rendered: text.to_string() }
    }
}

#[derive(Serialize)]
struct DiagnosticRecord<'a> {
    #[serde(flatten)]
    diagnostic: &'a Diagnostic,
    level: &'static str,
}

pub fn diagnostic_records(diagnostics: &[Diagnostic]) -> Vec<impl Serialize> {
    let record = |diagnostic| {
        let level = if Diagnostic::is_error(diagnostic) { "error" } else { "warning" };
        Rendered::new(DiagnosticRecord { diagnostic, level }, diagnostic)
    };
    diagnostics.iter().map(record).collect()
}

pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("every key of a record is a string")
}

pub fn warned<T>(value: T, warnings: &[Diagnostic]) -> Warned<T> {
    (value, (!warnings.is_empty()).then(|| json(&diagnostic_records(warnings))))
}

/// Gives a diagnostic that has no location the name of its input.
pub fn located(name: &str) -> impl Fn(Diagnostic) -> Diagnostic {
    move |diagnostic| match diagnostic.location {
        Some(_) => diagnostic,
        None => diagnostic.at(Location::file(name)),
    }
}

/// Does the work of one call.
pub fn run<T: Send>(py: Python, work: impl FnOnce() -> Result<T, Error> + Send) -> PyResult<T> {
    let limited = || match MAX_THREADS.load(Relaxed) {
        0 => work(),
        threads => gfxas::threads::with_limit(threads, work),
    };
    // No state outlives a call, so a panic leaves nothing half changed.
    match py.detach(|| catch_unwind(AssertUnwindSafe(limited))) {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(error)) => Err(exception(py, &error)),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
            Err(PyRuntimeError::new_err(format!("a bug in gfxas stopped this call: {text}")))
        }
    }
}

/// A `gfxas.Error`.
fn exception(py: Python, error: &Error) -> PyErr {
    let records = json(&diagnostic_records(error.diagnostics()));
    let made =
        py.import("gfxas._diagnostics").and_then(|it| it.call_method1("error_of", (records,)));
    made.map_or_else(|failure| failure, PyErr::from_value)
}

#[pyfunction]
pub fn set_max_threads(threads: usize) {
    MAX_THREADS.store(threads, Relaxed);
}

/// No input is known to cause a panic, so the tests need this to see one.
#[pyfunction]
pub fn panic_for_test(py: Python) -> PyResult<()> {
    run(py, || panic!("on purpose"))
}
