//! `gfxas.analyze` and `gfxas.diff`.

use gfxas::analyze::{self, Analysis};
use gfxas::{Source, disk_files};
use pyo3::prelude::*;

use crate::binaries::{Code, target};
use crate::call::{Rendered, Warned, json, run, warned};
use crate::sources::SourceSettings;

/// What to analyze: `kernels`, `functions`, `dynamic_lds`, and whether a page is wanted.
#[derive(FromPyObject)]
pub struct AnalyzeSettings(Vec<String>, bool, u32, bool);

impl AnalyzeSettings {
    fn options(self) -> analyze::Options {
        let mut options = analyze::Options::default();
        Self(options.kernels, options.functions, options.dynamic_lds, options.for_page) = self;
        options
    }
}

/// The JSON of the kernels, and the page if it is wanted.
type Analyzed = Warned<(String, Option<String>)>;

fn analyzed(analysis: Analysis, options: &analyze::Options) -> Analyzed {
    let kernels = Vec::from_iter(analysis.kernels.iter().map(|it| Rendered::new(it, it)));
    let page = options.for_page.then(|| analyze::page(std::slice::from_ref(&analysis)));
    warned((json(&kernels), page), &analysis.warnings)
}

#[pyfunction]
pub fn analyze_text(
    py: Python,
    text: &[u8],
    settings: SourceSettings,
    what: AnalyzeSettings,
) -> PyResult<Analyzed> {
    run(py, || {
        let (source, options) = (Source::decode(&settings.name, text), what.options());
        let analysis = analyze::source(&source, &settings.options()?, &disk_files, &options)?;
        Ok(analyzed(analysis, &options))
    })
}

#[pyfunction]
pub fn analyze_code(
    py: Python,
    code: &[u8],
    settings: SourceSettings,
    what: AnalyzeSettings,
) -> PyResult<Analyzed> {
    run(py, || {
        let mut options = what.options();
        options.check.device = target(settings.mcpu.as_deref(), &settings.features)?;
        let object = Code::new(code, options.check.device)?.into_object()?;
        Ok(analyzed(analyze::binary(&settings.name, &object, &options)?, &options))
    })
}

#[pyfunction]
pub fn diff(
    py: Python,
    old: &[u8],
    new: &[u8],
    mcpu: Option<&str>,
    kernels: Vec<String>,
    context: usize,
) -> PyResult<String> {
    run(py, || {
        let device = target(mcpu, "")?;
        let [old, new] = [old, new].map(|code| Code::new(code, device)?.into_object());
        let mut options = gfxas::diff::Options::default();
        (options.kernels, options.context) = (kernels, context);
        let diff = gfxas::diff::binaries(("old", &old?), ("new", &new?), &options)?;
        Ok(json(&Rendered::new(&diff, &diff)))
    })
}
