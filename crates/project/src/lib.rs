//! Reads `gfxas.toml`, the settings that the command line and the language server share.
//!
//! This crate is an implementation detail of `gfxas`, and any release may change it.
//!
//! ```
//! use std::path::Path;
//!
//! let file = |_: &Path| Ok(b"include = ['common']\ndefine = { TILE = 32 }".to_vec());
//! let project = gfxas_project::find(Path::new("/gemm"), &file)?.unwrap();
//!
//! let mut options = gfxas_asm::Options::default();
//! project.settings.fill_in(project.folder(), &mut options);
//! assert_eq!(options.include_folders, [Path::new("/gemm/common")]);
//! assert_eq!(options.definitions, [("TILE".into(), 32)]);
//! # Ok::<(), gfxas_diag::Diagnostic>(())
//! ```

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use gfxas_asm::{Dialect, Limit, Limits, Loader, Options};
use gfxas_diag::{Diagnostic, Location, Source};
use gfxas_target::{Target, WaveSize};
use serde::de::Error;
use serde::{Deserialize, Deserializer};

/// The name of a project file.
pub const FILE_NAME: &str = "gfxas.toml";

/// A project file that has been read.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Project {
    /// Where the file is.
    pub path: PathBuf,
    /// What it says.
    pub settings: Settings,
}

impl Project {
    /// The folder that the file's relative paths count from.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }
}

/// How to read sources. A project file and an editor's settings have the same keys.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table of settings")]
pub struct Settings {
    #[serde(deserialize_with = "processor")]
    mcpu: Option<Target>,
    #[serde(deserialize_with = "features")]
    mattr: String,
    #[serde(deserialize_with = "wave_size")]
    wave: Option<WaveSize>,
    #[serde(deserialize_with = "dialect")]
    dialect: Option<Dialect>,
    include: Vec<PathBuf>,
    define: BTreeMap<String, i64>,
    #[serde(deserialize_with = "limits")]
    limits: Vec<(Limit, u64)>,
}

impl Settings {
    /// Sets what the options leave open, so that earlier choices win. Relative paths count from
    /// `folder`.
    pub fn fill_in(&self, folder: &Path, options: &mut Options) {
        // Features and a wave size that suit one processor may not suit another.
        if options.target.is_none() && options.default_target.is_none() {
            options.default_target = self.mcpu;
            options.wave = options.wave.or(self.wave);
            if options.features.is_empty() {
                options.features.clone_from(&self.mattr);
            }
        }
        if let Some(dialect) = self.dialect.filter(|_| !options.keeps_dialect) {
            (options.dialect, options.keeps_dialect) = (dialect, true);
        }
        options.include_folders.extend(self.include.iter().map(|path| folder.join(path)));
        for (name, &value) in &self.define {
            if options.definitions.iter().all(|(defined, _)| defined != name) {
                options.definitions.push((name.clone(), value));
            }
        }
        for &(limit, value) in &self.limits {
            if options.limits[limit] == Limits::default()[limit] {
                options.limits[limit] = value;
            }
        }
    }
}

/// Reads the project file in a folder, or else in the nearest folder above it that has one.
pub fn find(folder: &Path, loader: Loader) -> Result<Option<Project>, Diagnostic> {
    for path in folder.ancestors().map(|folder| folder.join(FILE_NAME)) {
        let name = || path.display().to_string();
        match loader(&path) {
            Ok(bytes) => {
                let settings = parse(&Source::decode(name(), &bytes))?;
                return Ok(Some(Project { path, settings }));
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => {
                let message = format!("cannot read the project file: {error}");
                return Err(Diagnostic::error(message).at(Location::file(name())));
            }
        }
    }
    Ok(None)
}

fn parse(source: &Source) -> Result<Settings, Diagnostic> {
    let settings: Settings = toml::from_str(source.text()).map_err(|error| {
        Diagnostic::error(error.message()).at(source.locate(error.span().unwrap_or_default()))
    })?;
    if let Some((target, wave)) = settings.mcpu.zip(settings.wave) {
        target.check_wave(wave).map_err(|error| error.at(Location::file(source.name())))?;
    }
    Ok(settings)
}

/// A diagnostic as an error that `serde` can give a place.
fn invalid<E: Error>(diagnostic: Diagnostic) -> E {
    let help = diagnostic.help.map(|help| format!("; {help}")).unwrap_or_default();
    E::custom(diagnostic.message + &help)
}

fn processor<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Target>, D::Error> {
    Target::parse(&String::deserialize(value)?).map(Some).map_err(invalid)
}

fn features<'de, D: Deserializer<'de>>(value: D) -> Result<String, D::Error> {
    let list = String::deserialize(value)?;
    gfxas_target::check_features(&list).map(|()| list).map_err(invalid)
}

fn wave_size<'de, D: Deserializer<'de>>(value: D) -> Result<Option<WaveSize>, D::Error> {
    match i64::deserialize(value)? {
        32 => Ok(Some(WaveSize::Wave32)),
        64 => Ok(Some(WaveSize::Wave64)),
        other => Err(Error::custom(format!("the wave size is 32 or 64, not {other}"))),
    }
}

fn dialect<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Dialect>, D::Error> {
    String::deserialize(value)?.parse().map(Some).map_err(Error::custom)
}

fn limits<'de, D: Deserializer<'de>>(value: D) -> Result<Vec<(Limit, u64)>, D::Error> {
    let limit = |(name, amount): (String, i64)| {
        let amount = amount.try_into().map_err(|_| format!("the limit `{name}` is negative"))?;
        Ok((name.parse()?, amount))
    };
    let limits: Result<_, String> = BTreeMap::deserialize(value)?.into_iter().map(limit).collect();
    limits.map_err(Error::custom)
}
