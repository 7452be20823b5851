//! The functions that read code objects.

use std::borrow::Cow;

use gfxas::bundle::Container;
use gfxas::disasm::{self, Disassembly};
use gfxas::{Diagnostic, Dialect, Error, LinkOptions, LlvmVersion, Target};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::bundles;
use crate::call::{Warned, json, located, run, warned};

const ELF_MAGIC: &[u8] = b"\x7fELF";

/// What messages call the code.
const NAME: &str = "<code>";

/// GPU code in either of the forms that a caller may pass.
pub enum Code<'a> {
    Object(Cow<'a, [u8]>),
    Bare(&'a [u8], Target),
}

/// The target for `mcpu`, with a feature list applied.
pub fn target(mcpu: Option<&str>, features: &str) -> Result<Option<Target>, Error> {
    let Some(mcpu) = mcpu else { return Ok(None) };
    let mut target = Target::parse(mcpu)?;
    target.apply_features(features)?;
    Ok(Some(target))
}

/// How to decode instructions: `mcpu`, `features` and `dialect`.
#[derive(FromPyObject)]
pub struct DecodeSettings(Option<String>, String, Option<String>);

impl DecodeSettings {
    fn options(self) -> Result<disasm::Options, Error> {
        let Self(mcpu, features, dialect) = self;
        let dialect = dialect.map(|name| name.parse::<Dialect>()).transpose();
        let llvm = |it| if it >= Dialect::Llvm23 { LlvmVersion::V23 } else { LlvmVersion::V22 };
        let mut options = disasm::Options::default();
        options.target = target(mcpu.as_deref(), "")?;
        options.dialect = dialect.map_err(Diagnostic::error)?.map(llvm);
        options.features = features;
        Ok(options)
    }
}

impl<'a> Code<'a> {
    /// A code object, the one entry of a bundle that suits `target`, or bare instructions for it.
    pub fn new(bytes: &'a [u8], target: Option<Target>) -> Result<Self, Error> {
        Ok(match target {
            _ if Container::recognizes(bytes) => {
                Self::Object(bundles::only_code_object(bytes, target)?.into())
            }
            Some(target) if !bytes.starts_with(ELF_MAGIC) => Self::Bare(bytes, target),
            _ => Self::Object(bytes.into()),
        })
    }

    /// A code object, for a function that takes nothing else. Bare instructions are put in one.
    pub fn into_object(self) -> Result<Cow<'a, [u8]>, Error> {
        match self {
            Self::Object(bytes) => Ok(bytes),
            Self::Bare(_, target) => {
                let source = self.disassembly(&disasm::Options::default())?.text();
                Ok(gfxas::assemble_object(&source, &gfxas::Options::new(target))?.into())
            }
        }
    }

    fn disassembly(&self, options: &disasm::Options) -> Result<Disassembly<'_>, Error> {
        let disassembly = match self {
            Self::Object(bytes) => Disassembly::new(bytes, options),
            Self::Bare(bytes, target) => Disassembly::of_code(bytes, *target, options),
        };
        Ok(disassembly.map_err(located(NAME))?)
    }
}

#[pyfunction]
pub fn link(py: Python, objects: Vec<PyBackedBytes>, allow_undefined: bool) -> PyResult<Vec<u8>> {
    run(py, || {
        let names: Vec<_> = (0..objects.len()).map(|at| format!("objects[{at}]")).collect();
        let named: Vec<_> = names.iter().zip(&objects).map(|(name, it)| (&**name, &**it)).collect();
        let mut options = LinkOptions::default();
        options.allow_undefined = allow_undefined;
        gfxas::link(&named, &options)
    })
}

#[pyfunction]
pub fn disassemble(
    py: Python,
    code: &[u8],
    settings: DecodeSettings,
    kernels: Vec<String>,
    listing: bool,
) -> PyResult<Warned<String>> {
    run(py, || {
        let mut options = settings.options()?;
        (options.kernels, options.listing) = (kernels, listing);
        let code = Code::new(code, options.target)?;
        let disassembly = code.disassembly(&options)?;
        let warnings: Vec<_> = disassembly.warnings().into_iter().map(located(NAME)).collect();
        Ok(warned(disassembly.text(), &warnings))
    })
}

#[pyfunction]
pub fn instructions(py: Python, code: &[u8], settings: DecodeSettings) -> PyResult<String> {
    run(py, || {
        let options = settings.options()?;
        let code = Code::new(code, options.target)?;
        Ok(json(&Vec::from_iter(code.disassembly(&options)?.instructions())))
    })
}

#[pyfunction]
pub fn kernels(py: Python, code: &[u8], mcpu: Option<&str>, dynamic_lds: u32) -> PyResult<String> {
    run(py, || {
        let code = Code::new(code, target(mcpu, "")?)?.into_object()?;
        let summary = disasm::summarize(&code).map_err(located(NAME))?;
        Ok(json(&Vec::from_iter(summary.with_dynamic_lds(dynamic_lds).records())))
    })
}
