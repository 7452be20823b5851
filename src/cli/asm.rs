//! `gfxas asm`: sources to a loadable code object, or to relocatable objects.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use gfxas::{CodeObjectVersion, Options, Target, Warnings, WaveSize, check};

use super::build::{self, Job, Stage};
use super::language::{self, LanguageArgs};
use super::link::LinkArgs;
use super::report::{Failure, Outcome, usage};
use super::{depfile, files, project};

const EXAMPLES: &str = "\
Examples:
  gfxas asm saxpy.s -o saxpy.co
  gfxas asm --check saxpy.s -o saxpy.co
  gfxas asm --mcpu gfx90a:xnack- -D TILE=32 -I include gemm.s helpers.s -o gemm.co
  gfxas asm -c kernels/*.s -o build/ --depfile build/kernels.d";

// The flags that say how to read a source, besides its processor.
#[derive(clap::Args)]
pub struct SourceArgs {
    /// Features as LLVM lists them, such as +real-true16,+cumode
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    mattr: Option<String>,

    /// The wave size, where the processor has a choice [default: what the descriptors ask for]
    #[arg(long, value_name = "LANES", value_parser = PossibleValuesParser::new(["32", "64"]).map(wave))]
    wave: Option<WaveSize>,

    /// The code object version, from 2 to 6, unless the source names one [default: 6]
    #[arg(long, value_name = "N", value_parser = code_object_version)]
    code_object_version: Option<CodeObjectVersion>,

    /// A folder to look for included files in, before the source's own
    #[arg(short = 'I', value_name = "FOLDER")]
    include_folders: Vec<PathBuf>,

    /// Define a symbol before the first line
    #[arg(short = 'D', long = "defsym", value_name = "NAME=VALUE", value_parser = language::definition)]
    definitions: Vec<(String, i64)>,

    #[command(flatten)]
    language: LanguageArgs,
}

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Sources, and relocatable objects to link with them; - is standard input
    #[arg(required = true, value_name = "FILE")]
    inputs: Vec<PathBuf>,

    /// The file to write; or a folder, which gets a file for each input; - is standard output
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,

    /// Stop at relocatable objects
    #[arg(short = 'c', conflicts_with_all = ["allow_undefined", "build_id"])]
    relocatable: bool,

    /// The processor, such as gfx942 or gfx90a:xnack-; needed unless the source names it
    #[arg(long, value_name = "ID")]
    mcpu: Option<String>,

    #[command(flatten)]
    source: SourceArgs,

    /// Add debug information, so that a debugger or profiler shows the source's lines
    #[arg(short = 'g')]
    debug: bool,

    /// Also run `gfxas check`, in the same pass, and write nothing if it finds an error
    #[arg(long)]
    check: bool,

    /// With --check, fail on its warnings too
    #[arg(long, requires = "check")]
    strict: bool,

    /// Treat warnings as errors
    #[arg(long)]
    fatal_warnings: bool,

    /// Write the files that each output was made from, for make and ninja
    #[arg(long, value_name = "FILE")]
    depfile: Option<PathBuf>,

    #[command(flatten)]
    linking: LinkArgs,
}

fn wave(lanes: String) -> WaveSize {
    if lanes == "32" { WaveSize::Wave32 } else { WaveSize::Wave64 }
}

pub fn code_object_version(text: &str) -> Result<CodeObjectVersion, String> {
    let version = text.parse().ok().and_then(CodeObjectVersion::new);
    version.ok_or_else(|| format!("the code object versions are 2 to 6, not `{text}`"))
}

pub fn run(args: &Args) -> Outcome {
    let options = args.options()?;
    if args.depfile.as_ref() == Some(&args.output) {
        return Err(usage("`--depfile` and `-o` name the same file"));
    }
    let job = |path: &PathBuf| {
        let options = project::options_for(path, &options)?;
        Ok(Job { path: path.clone(), options, checks: args.checks() })
    };
    let jobs = args.inputs.iter().map(job).collect::<Outcome<Vec<_>>>()?.into_iter();
    let linking = args.linking.options();
    let stage = if args.relocatable { Stage::Relocatable } else { Stage::Linked };
    let mut rules = if files::names_folder(&args.output) {
        let extension = if args.relocatable { "o" } else { "co" };
        if args.inputs.iter().any(|path| files::is_standard_stream(path)) {
            return Err(usage("standard input has no name to give its output; `-o` needs a file"));
        }
        files::create_folder(&args.output)?;
        let placed = |job: Job| {
            let output = args.output.join(build::output_name(&job.path, extension));
            (job, output)
        };
        build::apart(&jobs.map(placed).collect::<Vec<_>>(), stage, &linking)?
    } else if !args.relocatable {
        vec![build::together(&jobs.collect::<Vec<_>>(), &args.output, &linking)?]
    } else if args.inputs.len() == 1 {
        build::apart(
            &jobs.map(|job| (job, args.output.clone())).collect::<Vec<_>>(),
            stage,
            &linking,
        )?
    } else {
        return Err(usage("with `-c` and several inputs, `-o` names a folder: end it with `/`"));
    };
    let Some(path) = &args.depfile else { return Ok(()) };
    for rule in &mut rules {
        for input in &rule.inputs {
            rule.included.extend(project::of(input)?.map(|project| project.path));
        }
    }
    depfile::write(path, &rules, None)
}

impl SourceArgs {
    pub fn options(&self, target: Option<Target>) -> Outcome<Options> {
        let mut options = Options::default();
        self.language.apply(&mut options);
        let features = self.mattr.as_deref().unwrap_or_default();
        language::set_target(&mut options, target, features).map_err(Failure::Usage)?;
        if let (Some(target), Some(wave)) = (options.target, self.wave) {
            target.check_wave(wave).map_err(Failure::Usage)?;
        }
        options.wave = self.wave;
        options.code_object_version = self.code_object_version;
        options.include_folders = self.include_folders.clone();
        options.definitions = self.definitions.clone();
        Ok(options)
    }
}

impl Args {
    fn checks(&self) -> Option<check::Options> {
        self.check.then(|| {
            let mut options = check::Options::default();
            options.strict = self.strict || self.fatal_warnings;
            options
        })
    }

    fn options(&self) -> Outcome<Options> {
        let target = self.mcpu.as_deref().map(Target::parse).transpose().map_err(Failure::Usage)?;
        let mut options = self.source.options(target)?;
        options.warnings = if self.fatal_warnings { Warnings::Fail } else { Warnings::Show };
        options.record_origins = self.check;
        options.debug.generate = self.debug;
        options.debug.folder = working_folder();
        Ok(options)
    }
}

/// The folder that debug information counts relative file names from.
pub fn working_folder() -> String {
    std::env::current_dir().map(|folder| folder.display().to_string()).unwrap_or_default()
}
