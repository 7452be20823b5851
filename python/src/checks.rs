//! `gfxas.check`, for text and for code, and `gfxas.fix`.

use gfxas::check::{self, Report, Rule};
use gfxas::{Diagnostic, Source, disk_files};
use pyo3::prelude::*;
use serde::Serialize;

use crate::binaries::{Code, target};
use crate::call::{Rendered, Warned, diagnostic_records, json, run, warned};
use crate::sources::SourceSettings;

/// The options that leave out the rules of these names.
fn options(allow: &[String]) -> Result<check::Options, Diagnostic> {
    let mut options = check::Options::default();
    options.allowed = allow.iter().map(|name| Rule::named(name)).collect::<Result<_, _>>()?;
    Ok(options)
}

/// A report as Python gets it. Where a key comes twice, Python keeps the later value.
#[derive(Serialize)]
struct ReportRecord<'a, Findings, Warnings> {
    #[serde(flatten)]
    report: &'a Report,
    findings: Findings,
    warnings: Warnings,
    summary: String,
}

fn report_json(mut report: Report) -> String {
    let summary = report.to_string();
    let (findings, warnings) = (report.findings.split_off(0), report.warnings.split_off(0));
    let findings = findings.iter().map(|it| Rendered::new(it, &it.diagnostic)).collect::<Vec<_>>();
    let warnings = diagnostic_records(&warnings);
    json(&ReportRecord { report: &report, findings, warnings, summary })
}

/// The diagnostics of a report: the assembler's warnings, then the findings.
pub fn diagnostics(report: Report) -> Vec<Diagnostic> {
    let findings = report.findings.into_iter().map(|finding| finding.diagnostic);
    report.warnings.into_iter().chain(findings).collect()
}

#[pyfunction]
pub fn check_text(
    py: Python,
    text: &[u8],
    settings: SourceSettings,
    allow: Vec<String>,
) -> PyResult<String> {
    run(py, || {
        let source = Source::decode(&settings.name, text);
        let report = check::source(&source, &settings.options()?, &disk_files, &options(&allow)?);
        Ok(report_json(report?))
    })
}

#[pyfunction]
pub fn check_code(
    py: Python,
    code: &[u8],
    settings: SourceSettings,
    allow: Vec<String>,
) -> PyResult<String> {
    run(py, || {
        let mut options = options(&allow)?;
        options.device = target(settings.mcpu.as_deref(), &settings.features)?;
        Ok(report_json(match Code::new(code, options.device)? {
            Code::Object(bytes) => check::binary(&settings.name, &bytes, &options)?,
            Code::Bare(bytes, target) => {
                check::instructions(&settings.name, bytes, target, &options)?
            }
        }))
    })
}

#[pyfunction]
pub fn fix(
    py: Python,
    text: &[u8],
    settings: SourceSettings,
    allow: Vec<String>,
) -> PyResult<Warned<String>> {
    run(py, || {
        let (name, assembly) = (&settings.name, settings.options()?);
        let fixed = check::fix(name, text, &assembly, &disk_files, &options(&allow)?)?;
        if let Some(path) = fixed.included.keys().next() {
            let message = format!("the included file `{}` needs waits or nops", path.display());
            let help = "put its text in the source, or mend it with `gfxas check --fix`";
            return Err(Diagnostic::error(message).with_help(help).into());
        }
        let mut left = diagnostics(fixed.report);
        left.retain(Diagnostic::is_error);
        Ok(warned(String::from_utf8_lossy(&fixed.source).into_owned(), &left))
    })
}
