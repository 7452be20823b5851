//! The functions that read assembly text.

use std::path::PathBuf;

use gfxas::{
    Assembly, CodeObjectVersion, Diagnostic, Error, LinkOptions, Loader, Options, Source, Target,
    disk_files,
};
use pyo3::prelude::*;

use crate::call::{Warned, run, warned};
use crate::checks;

/// How to read a source. It comes as a dictionary with these keys.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct SourceSettings {
    pub name: String,
    pub mcpu: Option<String>,
    pub features: String,
    dialect: Option<String>,
    defines: Vec<(String, i64)>,
    include_dirs: Vec<PathBuf>,
    code_object_version: Option<i64>,
}

impl SourceSettings {
    pub fn options(&self) -> Result<Options, Error> {
        let mut options = Options::default();
        options.target = self.mcpu.as_deref().map(Target::parse).transpose()?;
        options.features.clone_from(&self.features);
        if let Some(name) = &self.dialect {
            options.dialect = name.parse().map_err(Diagnostic::error)?;
            options.keeps_dialect = true;
        }
        if let Some(number) = self.code_object_version {
            let version = u64::try_from(number).ok().and_then(CodeObjectVersion::new);
            let refusal = || format!("the code object versions are 2 to 6, not {number}");
            options.code_object_version =
                Some(version.ok_or_else(|| Diagnostic::error(refusal()))?);
        }
        options.definitions.clone_from(&self.defines);
        options.include_folders.clone_from(&self.include_dirs);
        Ok(options)
    }
}

/// An assembly that passes the checks. Their warnings join the assembler's.
fn checked(source: &Source, options: &Options, loader: Loader) -> Result<Assembly, Error> {
    let (mut assembly, report) = Assembly::checked(source, options, loader, &Default::default())?;
    let fails = report.fails();
    assembly.warnings.extend(checks::diagnostics(report));
    if !fails {
        return Ok(assembly);
    }
    assembly.warnings.sort_by_key(|diagnostic| !diagnostic.is_error());
    Err(assembly.warnings.into())
}

#[pyfunction]
pub fn assemble(
    py: Python,
    text: &[u8],
    settings: SourceSettings,
    link: bool,
    check: bool,
) -> PyResult<Warned<Vec<u8>>> {
    run(py, || {
        let source = Source::decode(&settings.name, text);
        let assemble = if check { checked } else { Assembly::new };
        let assembly = assemble(&source, &settings.options()?, &disk_files)?;
        let linking = LinkOptions::default();
        let bytes = match link {
            true => assembly.code_object(&linking)?,
            false => assembly.object_within(linking.max_output_size)?,
        };
        Ok(warned(bytes, &assembly.warnings))
    })
}
