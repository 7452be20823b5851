//! Reads clang's flags, and those that it hands on to the assembler and the linker.

use std::ffi::OsString;
use std::path::PathBuf;

use gfxas::{Diagnostic, LinkOptions, Options, Target, Triple, Warnings};

use super::linker;
use super::words::{Word, Words, unsupported};
use crate::cli::asm::{code_object_version, working_folder};
use crate::cli::build::Job;
use crate::cli::depfile::{self, Side};
use crate::cli::language;
use crate::cli::report::{self, Failure, Outcome, usage};

/// Flags that stand for a feature. clang makes nothing of `-mno-wavefrontsize64` but the default.
const FEATURES: &[(&str, &str)] = &[
    ("-mwavefrontsize64", "+wavefrontsize64"),
    ("-mno-wavefrontsize64", "-wavefrontsize64"),
    ("-mcumode", "+cumode"),
    ("-mno-cumode", "-cumode"),
    ("-mtgsplit", "+tgsplit"),
    ("-mno-tgsplit", "-tgsplit"),
    ("-mxnack", "+xnack"),
    ("-mno-xnack", "-xnack"),
    ("-msram-ecc", "+sramecc"),
    ("-mno-sram-ecc", "-sramecc"),
];

/// Flags that cannot change what is assembled or linked.
const HARMLESS: &[&str] = &[
    "-shared",
    "-fPIC",
    "-fpic",
    "-nogpulib",
    "-nogpuinc",
    "-nostdlib",
    "-nostdinc",
    "-nodefaultlibs",
    "-MP",
    "-pipe",
    "-integrated-as",
    "-fintegrated-as",
    "-fuse-ld=lld",
    "-Qunused-arguments",
    "-v",
    "-fcolor-diagnostics",
    "-fno-color-diagnostics",
    "--no-default-config",
];
/// The starts of more such flags.
const HARMLESS_STARTS: &[&str] = &["-O", "-W", "-std=", "-fdiagnostics-color", "--rocm-path="];

/// The extensions of languages that need a compiler.
const COMPILED: &[&str] = &["c", "cc", "cpp", "cxx", "cl", "cu", "hip", "ll", "bc"];

#[derive(Default)]
pub struct Flags {
    pub output: Option<PathBuf>,
    pub stops_at_objects: bool,
    pub writes_depfile: bool,
    pub depfile: Option<PathBuf>,
    /// What a dependency file calls the output, in make's syntax.
    pub depfile_targets: Vec<Vec<u8>>,
    pub linking: LinkOptions,
    options: Options,
    /// Each input, and whether clang would run its preprocessor on it.
    inputs: Vec<(PathBuf, bool)>,
    /// What the last `-x` says of the preprocessor.
    preprocesses: Option<bool>,
    /// A flag that counts only for the preprocessor.
    preprocessor_flag: Option<String>,
    processor: Option<String>,
    features: Vec<String>,
    for_assembler: Vec<OsString>,
    for_linker: Vec<OsString>,
}

impl Flags {
    pub fn read(words: Vec<OsString>) -> Outcome<Self> {
        let mut flags = Self::default();
        flags.options.strict = false;
        flags.options.debug.version = Some(5);
        flags.options.debug.folder = working_folder();
        flags.read_all(words, Self::read_driver_flag)?;
        let (for_assembler, for_linker) =
            (flags.for_assembler.split_off(0), flags.for_linker.split_off(0));
        flags.read_all(for_assembler, Self::read_assembler_flag)?;
        flags.read_all(for_linker, |it, flag, words| {
            linker::read_flag(&mut it.linking, flag, words)
        })?;
        Ok(flags)
    }

    fn read_all(
        &mut self,
        words: Vec<OsString>,
        read: fn(&mut Self, &str, &mut Words) -> Outcome,
    ) -> Outcome {
        let mut words = Words(words.into_iter());
        while let Some(word) = words.next_word()? {
            match word {
                Word::Input(path) => self.add_input(path)?,
                Word::Flag(flag) => read(self, &flag, &mut words)?,
            }
        }
        Ok(())
    }

    fn add_input(&mut self, path: PathBuf) -> Outcome {
        let extension =
            path.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
        if self.preprocesses.is_none() && COMPILED.contains(&extension) {
            return Err(usage(format!(
                "`{}` needs a compiler; gfxas only assembles and links",
                path.display()
            )));
        }
        let preprocesses = self.preprocesses.unwrap_or(extension == "S");
        self.inputs.push((path, preprocesses));
        Ok(())
    }

    fn read_driver_flag(&mut self, word: &str, words: &mut Words) -> Outcome {
        if self.read_handed_on(word, words)?
            || self.read_target_flag(word, words)?
            || self.read_debug_flag(word)
        {
            return Ok(());
        }
        match word {
            "-c" => self.stops_at_objects = true,
            "-MD" | "-MMD" => self.writes_depfile = true,
            "-MF" => self.depfile = words.path(word, word)?.map(PathBuf::from),
            "-MT" => {
                let target = words.path(word, word)?;
                self.depfile_targets.extend(target.map(OsString::into_encoded_bytes))
            }
            "-MQ" if let Some(name) = words.path(word, word)? => {
                self.depfile_targets.push(depfile::escaped(name.as_ref(), Side::Target)?)
            }
            "-w" => self.options.warnings = Warnings::Hide,
            "-Werror" => self.options.warnings = Warnings::Fail,
            _ if let Some(path) = words.path(word, "-o")? => self.output = Some(path.into()),
            _ if let Some(path) = words.path(word, "-I")? => {
                self.options.include_folders.push(path.into())
            }
            _ if let Some(language) = words.value(word, "-x")? => {
                self.preprocesses = match language.as_str() {
                    "assembler" => Some(false),
                    "assembler-with-cpp" => Some(true),
                    "none" => None,
                    _ => {
                        return Err(usage(format!(
                            "`-x {language}` needs a compiler; gfxas only assembles and links"
                        )));
                    }
                };
            }
            _ if words.path(word, "-D")?.or(words.path(word, "-U")?).is_some() => {
                self.preprocessor_flag = Some(word.into())
            }
            _ if word.starts_with("-Wp,") => self.preprocessor_flag = Some(word.into()),
            _ if HARMLESS.contains(&word)
                || HARMLESS_STARTS.iter().any(|start| word.starts_with(start)) => {}
            _ => return Err(unsupported(word, "")),
        }
        Ok(())
    }

    /// Collects the words that are meant for the assembler or the linker.
    fn read_handed_on(&mut self, word: &str, words: &mut Words) -> Outcome<bool> {
        match word {
            _ if let Some(list) = word.strip_prefix("-Wa,") => {
                self.for_assembler.extend(list.split(',').map(OsString::from))
            }
            _ if let Some(list) = word.strip_prefix("-Wl,") => {
                self.for_linker.extend(list.split(',').map(OsString::from))
            }
            "-Xassembler" | "-Xclangas" | "-mllvm" => {
                self.for_assembler.extend(words.path(word, word)?)
            }
            "-Xlinker" => self.for_linker.extend(words.path(word, word)?),
            "-Xclang" => {
                let unused = words.value(word, word)?.unwrap_or_default();
                let warning = Diagnostic::warning(format!(
                    "`-Xclang {unused}` does not reach the assembler, as in clang"
                ));
                report::show(&[warning.with_help("`-Xclangas` does")]);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn read_target_flag(&mut self, word: &str, words: &mut Words) -> Outcome<bool> {
        match word {
            "-mcode-object-v3" => self.set_version("3")?,
            "-mno-code-object-v3" => self.set_version("2")?,
            _ if let Some(number) = word.strip_prefix("-mcode-object-version=") => {
                self.set_version(number)?
            }
            _ if let Some(name) = words.value(word, "--dialect")? => self.set_dialect(&name)?,
            _ if let Some(id) = word.strip_prefix("-mcpu=") => self.processor = Some(id.into()),
            _ if let Some(row) = FEATURES.iter().find(|row| row.0 == word) => {
                self.features.push(row.1.into())
            }
            _ if let Some(triple) =
                words.value(word, "-target")?.or(words.value(word, "--target")?) =>
            {
                self.options.triple = Triple::parse(&triple).map_err(Failure::Usage)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn set_dialect(&mut self, name: &str) -> Outcome {
        language::set_dialect(&mut self.options, name.parse().map_err(usage)?);
        Ok(())
    }

    fn set_version(&mut self, number: &str) -> Outcome {
        self.options.code_object_version = Some(code_object_version(number).map_err(usage)?);
        Ok(())
    }

    fn read_debug_flag(&mut self, word: &str) -> bool {
        let debug = &mut self.options.debug;
        match word.split_once('=').unwrap_or((word, "")) {
            ("-g0", _) => debug.generate = false,
            ("-g" | "-g1" | "-g2" | "-g3" | "-ggdb" | "-gdwarf" | "-gline-tables-only", _) => {
                debug.generate = true
            }
            ("-gdwarf-2" | "-gdwarf-3" | "-gdwarf-4" | "-gdwarf-5", "") => {
                (debug.generate, debug.version) = (true, word[word.len() - 1..].parse().ok());
            }
            ("-fdebug-compilation-dir" | "-ffile-compilation-dir", folder)
                if !folder.is_empty() =>
            {
                debug.folder = folder.into()
            }
            ("-fdebug-prefix-map" | "-ffile-prefix-map", map)
                if let Some((old, new)) = map.split_once('=') =>
            {
                debug.prefix_map.push((old.into(), new.into()));
            }
            _ => return false,
        }
        true
    }

    fn read_assembler_flag(&mut self, written: &str, words: &mut Words) -> Outcome {
        let word =
            written.strip_prefix('-').filter(|rest| rest.starts_with('-')).unwrap_or(written);
        match word {
            // The flag for LLVM follows.
            "-mllvm" => {}
            "-fatal-warnings" => self.options.warnings = Warnings::Fail,
            "-no-warn" | "-W" => self.options.warnings = Warnings::Hide,
            _ if let Some(text) = words.value(word, "-defsym")? => {
                self.options.definitions.push(language::definition(&text).map_err(usage)?)
            }
            _ if let Some(path) = words.path(word, "-I")? => {
                self.options.include_folders.push(path.into())
            }
            _ if let Some(feature) = words.value(word, "-target-feature")? => {
                self.features.push(feature)
            }
            _ if let Some(number) = words.value(word, "-amdhsa-code-object-version")? => {
                self.set_version(&number)?
            }
            _ if let Some(name) = words.value(word, "-dialect")? => self.set_dialect(&name)?,
            _ if let Some(text) = words.value(word, "-limit")? => {
                let (limit, value) = language::limit(&text).map_err(usage)?;
                self.options.limits[limit] = value;
            }
            _ if self.read_debug_flag(word) => {}
            _ => return Err(unsupported(written, "assembler ")),
        }
        Ok(())
    }

    /// The inputs, each with its options.
    pub fn jobs(&mut self) -> Outcome<Vec<Job>> {
        if self.inputs.is_empty() {
            return Err(usage("there are no input files"));
        }
        if let Some(flag) =
            self.preprocessor_flag.as_ref().filter(|_| self.inputs.iter().any(|input| input.1))
        {
            let error =
                Diagnostic::error(format!("`{flag}` is for the C preprocessor, and there is none"));
            return Err(Failure::Usage(
                error.with_help("`-Wa,-defsym,NAME=VALUE` defines a symbol"),
            ));
        }
        let target = self.processor.as_deref().map(Target::parse).transpose();
        target
            .and_then(|it| language::set_target(&mut self.options, it, &self.features.join(",")))
            .map_err(Failure::Usage)?;
        let job = |(path, preprocesses): (PathBuf, bool)| {
            let mut options = self.options.clone();
            options.expects_preprocessor = preprocesses;
            Job { path, options, checks: None }
        };
        Ok(self.inputs.drain(..).map(job).collect())
    }
}
