//! `gfxas spirv`: MLIR's SPIR-V dialect.

use std::path::{Path, PathBuf};

use gfxas::spirv::{self, Options, all_errors};
use gfxas::{Diagnostic, Source};

use super::report::{self, Outcome};
use super::{files, language};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check the syntax, types and structure of MLIR text
    #[command(after_help = "Example:\n  gfxas spirv check shader.mlir")]
    Check {
        /// MLIR text; - is standard input
        #[arg(required = true, value_name = "FILE")]
        inputs: Vec<PathBuf>,

        #[command(flatten)]
        limits: Limits,
    },
    /// Print MLIR text as mlir-opt does, without comments and with values renamed
    #[command(after_help = "Example:\n  gfxas spirv fmt shader.mlir -o tidy.mlir")]
    Fmt {
        /// MLIR text; - is standard input
        #[arg(value_name = "FILE")]
        input: PathBuf,

        /// Where to write; - is standard output
        #[arg(short, long, value_name = "OUT", default_value = "-")]
        output: PathBuf,

        /// Print every operation in the generic form
        #[arg(long)]
        generic: bool,

        #[command(flatten)]
        limits: Limits,
    },
    /// Compile a spirv.module to a binary, checking what it needs of its target
    #[command(after_help = "Examples:\n  gfxas spirv build shader.mlir -o shader.spv\n  \
        mlir-opt --convert-gpu-to-spirv kernel.mlir | gfxas spirv build - -o kernel.spv")]
    Build {
        /// MLIR text; - is standard input
        #[arg(value_name = "FILE")]
        input: PathBuf,

        /// Where to write; - is standard output
        #[arg(short, long, value_name = "OUT")]
        output: PathBuf,

        /// The spirv.module or gpu.module to build, where the text has several
        #[arg(long, value_name = "NAME")]
        module: Option<String>,

        /// Work out the version, capabilities and extensions afresh, in place of `requires`
        #[arg(long)]
        deduce_requires: bool,

        #[command(flatten)]
        limits: Limits,
    },
    /// Turn a binary into MLIR text that builds back to the same instructions
    #[command(after_help = "Example:\n  gfxas spirv import shader.spv -o shader.mlir")]
    Import {
        /// A SPIR-V binary; - is standard input
        #[arg(value_name = "FILE")]
        input: PathBuf,

        /// Where to write; - is standard output
        #[arg(short, long, value_name = "OUT", default_value = "-")]
        output: PathBuf,

        /// Write only what MLIR 22 reads, and warn of what that drops
        #[arg(long)]
        strict: bool,

        #[command(flatten)]
        limits: Limits,
    },
}

#[derive(clap::Args)]
pub struct Limits {
    /// Change a limit: nesting or output. N may end in K, M or G
    #[arg(long = "limit", value_name = "NAME=N", value_parser = language::limit::<Limit>)]
    changes: Vec<(Limit, u64)>,
}

#[derive(Clone, Copy)]
enum Limit {
    Nesting,
    Output,
}

impl std::str::FromStr for Limit {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "nesting" => Ok(Self::Nesting),
            "output" => Ok(Self::Output),
            _ => Err("the limits are nesting, output".into()),
        }
    }
}

impl Limits {
    fn options(&self) -> Options {
        let mut options = Options::default();
        for &(limit, value) in &self.changes {
            *match limit {
                Limit::Nesting => &mut options.max_nesting,
                Limit::Output => &mut options.max_output,
            } = usize::try_from(value).unwrap_or(usize::MAX);
        }
        options
    }
}

pub fn run(command: Command) -> Outcome {
    match command {
        Command::Check { inputs, limits } => check(&inputs, &limits.options()),
        Command::Fmt { input, output, generic, limits } => {
            let mut options = limits.options();
            options.generic = generic;
            let text = with_source(&input, |source| all_errors::format(source, &options))?;
            files::allow_replacing(&input);
            files::write(&output, text.as_bytes())
        }
        Command::Build { input, output, module, deduce_requires, limits } => {
            let mut options = limits.options();
            (options.module, options.deduce_requires) = (module, deduce_requires);
            files::write(
                &output,
                &with_source(&input, |source| all_errors::build(source, &options))?,
            )
        }
        Command::Import { input, output, strict, limits } => {
            let mut options = limits.options();
            options.strict = strict;
            let imported =
                spirv::import(&files::input_name(&input), &files::open(&input)?, &options)?;
            report::show(&imported.dropped);
            files::write(&output, imported.text.as_bytes())
        }
    }
}

fn check(inputs: &[PathBuf], options: &Options) -> Outcome {
    let check = |input: &PathBuf| with_source(input, |source| all_errors::check(source, options));
    report::all(inputs.iter().map(check)).map(drop)
}

fn with_source<T>(
    path: &Path,
    work: impl FnOnce(&Source) -> Result<T, Vec<Diagnostic>>,
) -> Outcome<T> {
    let bytes = files::open(path)?;
    Ok(work(&Source::decode(files::input_name(path), &bytes))?)
}
