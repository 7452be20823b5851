//! `gfxas._native`, the compiled half of the Python package. It uses only the public `gfxas` crate.
//!
//! The Python half, in `python/gfxas`, has the defaults, the types and the documentation. Text
//! comes in as bytes, and records go back as JSON from the structs that the command line prints.

#![cfg(feature = "extension")]

mod binaries;
mod bundles;
mod call;
mod checks;
mod review;
mod sources;
mod spirv;

#[pyo3::pymodule(name = "_native")]
mod native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        binaries::{disassemble, instructions, kernels, link},
        bundles::{bundle_create, bundle_entries, bundle_id_for, bundle_replace},
        call::{panic_for_test, set_max_threads},
        checks::{check_code, check_text, fix},
        review::{analyze_code, analyze_text, diff},
        sources::assemble,
        spirv::{spirv_build, spirv_check, spirv_format, spirv_import},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const HOST_ID: &str = gfxas::bundle::HOST_ID;

    #[pymodule_init]
    fn init(_module: &Bound<'_, PyModule>) -> PyResult<()> {
        // A panic becomes an exception, so nothing needs printing. This module has its own copy of
        // the standard library, so the hook changes nothing for other Rust code in the process.
        std::panic::set_hook(Box::new(|_| {}));
        Ok(())
    }
}
