//! The functions of `gfxas.spirv`.

use gfxas::Source;
use gfxas::spirv::{self, Options};
use pyo3::prelude::*;

use crate::call::{Warned, run, warned};

#[pyfunction]
pub fn spirv_check(py: Python, text: &[u8], name: &str) -> PyResult<()> {
    run(py, || Ok(spirv::check(&Source::decode(name, text), &Options::default())?))
}

#[pyfunction]
pub fn spirv_format(py: Python, text: &[u8], name: &str, generic: bool) -> PyResult<String> {
    let mut options = Options::default();
    options.generic = generic;
    run(py, || Ok(spirv::format(&Source::decode(name, text), &options)?))
}

#[pyfunction]
pub fn spirv_build(
    py: Python,
    text: &[u8],
    name: &str,
    module: Option<String>,
) -> PyResult<Vec<u8>> {
    let mut options = Options::default();
    options.module = module;
    run(py, || Ok(spirv::build(&Source::decode(name, text), &options)?))
}

#[pyfunction]
pub fn spirv_import(
    py: Python,
    binary: &[u8],
    name: &str,
    strict: bool,
) -> PyResult<Warned<String>> {
    let mut options = Options::default();
    options.strict = strict;
    run(py, || {
        let imported = spirv::import(name, binary, &options)?;
        Ok(warned(imported.text, &imported.dropped))
    })
}
