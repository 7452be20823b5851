//! The functions of `gfxas.bundle`.

use gfxas::bundle::{self, Bundle, Compression, Container, Entry, Format};
use gfxas::{Diagnostic, Error, Target};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::binaries::target;
use crate::call::run;

/// The fields of a `gfxas.bundle.Entry`.
#[derive(IntoPyObject)]
pub struct EntryRecord {
    bundle: usize,
    bundle_offset: usize,
    host_file: Option<String>,
    compression: Option<&'static str>,
    entry: String,
    target: Option<String>,
    size: usize,
    contents: Vec<u8>,
}

/// What `keep` makes of each entry that `device` would load, or of every entry without one.
fn collect<'a, T>(
    container: &Container<'a>,
    device: Option<Target>,
    keep: impl Fn(usize, &Bundle<'a>, &Entry) -> Option<T>,
) -> Result<Vec<T>, Error> {
    let mut kept = Vec::new();
    for (number, bundle) in container.bundles().enumerate() {
        let bundle = bundle?;
        let all = || bundle.entries().iter().collect();
        let entries = device.map_or_else(all, |device| bundle.entries_for(&device));
        kept.extend(entries.into_iter().filter_map(|entry| keep(number, &bundle, entry)));
    }
    Ok(kept)
}

fn only<T>(matches: Vec<T>, help: &str) -> Result<T, Error> {
    let [only] = matches.try_into().map_err(|matches: Vec<T>| {
        let message = format!("{} entries match, and one is needed", matches.len());
        Diagnostic::error(message).with_help(help)
    })?;
    Ok(only)
}

/// The one code object in a bundle or a library that `device` would load.
pub fn only_code_object(file: &[u8], device: Option<Target>) -> Result<Vec<u8>, Error> {
    let matches = collect(&Container::open(file)?, device, |_, bundle, entry| {
        entry.target_id().map(|_| bundle.contents(entry).to_vec())
    })?;
    only(matches, "name a device with `mcpu`, or pick from `gfxas.bundle.entries`")
}

#[pyfunction]
pub fn bundle_entries(py: Python, file: &[u8], mcpu: Option<&str>) -> PyResult<Vec<EntryRecord>> {
    run(py, || {
        collect(&Container::open(file)?, target(mcpu, "")?, |number, bundle, entry| {
            Some(EntryRecord {
                bundle: number,
                bundle_offset: bundle.offset(),
                host_file: bundle.host_file().map(Into::into),
                compression: bundle.compression().map(|it| it.method.name()),
                entry: entry.id().into(),
                target: entry.target_id().map(Into::into),
                size: entry.size(),
                contents: bundle.contents(entry).into(),
            })
        })
    })
}

#[pyfunction]
pub fn bundle_id_for(py: Python, code: &[u8]) -> PyResult<String> {
    run(py, || Ok(bundle::id_for(code)?))
}

#[pyfunction]
pub fn bundle_create(
    py: Python,
    entries: Vec<(String, PyBackedBytes)>,
    align: usize,
    compress_version: Option<u16>,
) -> PyResult<Vec<u8>> {
    run(py, || {
        let mut format = Format::default();
        format.align = align;
        format.compression = compress_version.map(|version| {
            let mut compression = Compression::default();
            compression.version = version;
            compression
        });
        let entries: Vec<_> = entries.iter().map(|(id, contents)| (&**id, &**contents)).collect();
        Ok(bundle::create(&entries, &format)?)
    })
}

#[pyfunction]
pub fn bundle_replace(
    py: Python,
    file: &[u8],
    code: &[u8],
    bundle_number: Option<usize>,
    entry_id: Option<&str>,
) -> PyResult<Vec<u8>> {
    run(py, || {
        let container = Container::open(file)?;
        let own_id = if entry_id.is_none() { bundle::id_for(code)? } else { String::new() };
        let matches = collect(&container, None, |number, bundle, entry| {
            let is_chosen = bundle_number.is_none_or(|chosen| chosen == number)
                && entry_id.map_or_else(|| entry.accepts(&own_id), |id| entry.id() == id);
            is_chosen.then(|| (bundle.clone(), entry.clone()))
        })?;
        let (bundle, entry) = only(matches, "choose with `bundle` or `entry`")?;
        Ok(container.replace(&bundle, &entry, code)?.concat())
    })
}
