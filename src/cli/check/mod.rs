//! `gfxas check`: missing waits, hazards, races and wrong resource counts, in sources and binaries.

mod fix;
pub mod show;

use std::path::{Path, PathBuf};

use gfxas::bundle::Container;
use gfxas::check::{self, Report, Rule, Sarif};
use gfxas::{Diagnostic, Source};
use serde::Serialize;

use super::asm::SourceArgs;
use super::binary::{Binary, Choice, no_match};
use super::report::{self, Failure, Outcome};
use super::table::{self, JsonArray};
use super::{files, project};

const EXAMPLES: &str = "\
Examples:
  gfxas check gemm.s --mcpu gfx942
  gfxas check --fix gemm.s
  gfxas check edited.s --baseline original.co
  gfxas check librocrand.so --mcpu gfx90a --json
  gfxas check --list-rules --mcpu gfx1100

A comment such as `; gfxas: allow(valu-vgpr-dpp)` allows a finding on its line.
The status is 1 if there is an error or, with --strict, a warning.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("mcpu", |arg| arg.help_heading(None).help(
    "The processor of a source that names none, or the device that a binary will run on"
)))]
pub struct Args {
    /// Sources, code objects, offload bundles or host libraries; - is standard input
    #[arg(required_unless_present_any = ["list_rules", "explain"], value_name = "FILE")]
    inputs: Vec<PathBuf>,

    /// Leave out these rules
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = rule)]
    allow: Vec<&'static Rule>,

    /// Fail on warnings as well as on errors
    #[arg(long)]
    strict: bool,

    /// Put the missing waits and nops into the sources, and report what is left
    #[arg(long, conflicts_with = "raw")]
    fix: bool,

    /// Print what --fix would change as a patch, and change no file; the status is 1 if there is any
    #[arg(long, conflicts_with_all = ["raw", "json", "sarif"])]
    diff: bool,

    /// Show only the findings that this earlier source or binary does not have
    #[arg(long, value_name = "OLD")]
    baseline: Option<PathBuf>,

    /// Take the inputs as bare instructions, with no ELF file around them
    #[arg(long, requires = "mcpu")]
    raw: bool,

    /// Show every finding, however many one rule has
    #[arg(long)]
    all: bool,

    /// Print a JSON array with one item for each source or code object
    #[arg(long, group = "format")]
    json: bool,

    /// Print a SARIF log, for code scanning
    #[arg(long, group = "format")]
    sarif: bool,

    /// Print findings alone, without saying what was and was not checked
    #[arg(short, long, group = "format")]
    quiet: bool,

    /// List the rules, or with --mcpu those of one processor
    #[arg(long, conflicts_with_all = ["inputs", "json", "sarif"])]
    list_rules: bool,

    /// Say what a rule finds, and why that matters
    #[arg(long, value_name = "RULE", value_parser = rule, conflicts_with_all = ["inputs", "list_rules"])]
    explain: Option<&'static Rule>,

    /// The most bytes of code in one source or code object
    #[arg(long, value_name = "BYTES", default_value_t = check::Options::MAX_CODE_SIZE)]
    max_code_size: u64,

    #[command(flatten)]
    source: SourceArgs,

    #[command(flatten)]
    choice: Choice,
}

fn rule(name: &str) -> Result<&'static Rule, String> {
    let hint = || "`gfxas check --list-rules` names all rules".into();
    Rule::named(name).map_err(|error| error.help.unwrap_or_else(hint))
}

/// What came of a source or a code object. It is one item of the JSON.
#[derive(Serialize)]
#[serde(untagged)]
enum Checked {
    Read(Box<Report>),
    Unread { file: String, errors: Vec<Diagnostic> },
}

impl Checked {
    fn new(name: &str, outcome: Result<Report, Vec<Diagnostic>>) -> Self {
        match outcome {
            Ok(report) => Self::Read(Box::new(report)),
            Err(errors) => Self::Unread { file: name.into(), errors },
        }
    }

    fn report(&self) -> Result<&Report, &[Diagnostic]> {
        match self {
            Self::Read(report) => Ok(report),
            Self::Unread { errors, .. } => Err(errors),
        }
    }
}

pub fn run(args: &Args) -> Outcome {
    if let Some(rule) = args.explain {
        return show::explanation(rule);
    } else if args.list_rules {
        return show::rules(args.choice.mcpu);
    }
    let job = Job::new(args)?;
    let mut changes = fix::Changes::default();
    let by_input = if args.fix || args.diff {
        if (args.json || args.sarif) && args.inputs.iter().any(|it| files::is_standard_stream(it)) {
            return Err(report::usage(
                "standard output cannot take both the mended source and the report",
            ));
        }
        let left = args
            .inputs
            .iter()
            .map(|path| Ok(vec![changes.mend(&job, path)?]))
            .collect::<Outcome<_>>()?;
        if args.diff { changes.print_patch() } else { changes.write(args.quiet) }?;
        left
    } else {
        gfxas_threads::map(&args.inputs, |path| job.file(path))
    };
    let checked = || by_input.iter().flatten();
    if args.json {
        let mut array = JsonArray::default();
        array.extend(checked())?;
        array.finish()?;
    } else if args.sarif {
        print_sarif(&args.inputs, &by_input)?;
    } else {
        checked().filter_map(|it| it.report().err()).for_each(report::show);
        let reports: Vec<_> = checked().filter_map(|it| it.report().ok()).collect();
        show::findings(&reports, args.all);
        if !args.quiet {
            show::summary(&reports);
        }
    }
    let passes = checked().all(|it| it.report().is_ok_and(|report| !report.fails()));
    if passes && (!args.diff || changes.is_empty()) {
        Ok(())
    } else {
        Err(Failure::Input(Vec::new()))
    }
}

fn print_sarif(inputs: &[PathBuf], by_input: &[Vec<Checked>]) -> Outcome {
    let (mut log, mut text) = (Sarif::default(), String::new());
    for (path, checked) in inputs.iter().zip(by_input) {
        let path = files::input_name(path);
        for outcome in checked.iter().map(Checked::report) {
            match outcome {
                Ok(report) => log.add(&path, report),
                Err(errors) => log.add_diagnostics(&path, errors),
            }
        }
    }
    table::push_json(&mut text, &log)?;
    table::print(&(text + "\n"))
}

struct Job<'a> {
    args: &'a Args,
    assembly: gfxas::Options,
    options: check::Options,
}

impl<'a> Job<'a> {
    fn new(args: &'a Args) -> Outcome<Self> {
        let mut options = check::Options::default();
        (options.allowed, options.strict) = (args.allow.clone(), args.strict);
        (options.device, options.max_code_size) = (args.choice.mcpu, args.max_code_size);
        let mut job = Self { args, assembly: args.source.options(args.choice.mcpu)?, options };
        if let Some(path) = &args.baseline {
            let old = job.file(path);
            let reports = old.iter().map(Checked::report).collect::<Result<_, _>>();
            job.options.baseline = reports.map_err(<[_]>::to_vec)?;
        }
        Ok(job)
    }

    fn file(&self, path: &Path) -> Vec<Checked> {
        let mut checked = Vec::new();
        let outcome = Binary::open(path).and_then(|file| self.contents(path, &file, &mut checked));
        if let Err(Failure::Input(errors)) = outcome {
            checked.push(Checked::new(&files::input_name(path), Err(errors)));
        }
        checked
    }

    fn contents(&self, path: &Path, file: &Binary, checked: &mut Vec<Checked>) -> Outcome {
        let (name, bytes) = (&file.name, file.bytes());
        if let Some(target) = self.raw_target() {
            checked.push(finish(name, check::instructions(name, bytes, target, &self.options)));
        } else if Container::recognizes(bytes) {
            self.args.choice.each(file, |member| {
                let code = member.is_for_gpu().then(|| member.contents());
                checked.extend(code.map(|code| self.binary(&member.name_in(file), code)));
                Ok(())
            })?;
            return if checked.is_empty() { Err(no_match(file)) } else { Ok(()) };
        } else if bytes.starts_with(b"\x7fELF") {
            checked.push(self.binary(name, bytes));
        } else {
            let (source, assembly) = (Source::decode(name, bytes), self.assembly_for(path)?);
            let outcome = check::source(&source, &assembly, &files::load, &self.options);
            checked.push(Checked::new(name, outcome.map_err(with_flags)));
        }
        Ok(())
    }

    fn assembly_for(&self, path: &Path) -> Result<gfxas::Options, Diagnostic> {
        project::options_for(path, &self.assembly)
    }

    /// With `--raw`, the processor in the wave size that the flags give.
    fn raw_target(&self) -> Option<gfxas::Target> {
        let mut target = self.assembly.target.filter(|_| self.args.raw);
        if let Some((target, wave)) = target.as_mut().zip(self.assembly.wave) {
            target.wave = wave;
        }
        target
    }

    fn binary(&self, name: &str, code: &[u8]) -> Checked {
        finish(name, check::binary(name, code, &self.options))
    }
}

fn finish(name: &str, outcome: Result<Report, Diagnostic>) -> Checked {
    Checked::new(name, outcome.map_err(|error| with_flags(vec![error])))
}

/// Names the flag that raises the checker's limit.
fn with_flags(mut errors: Vec<Diagnostic>) -> Vec<Diagnostic> {
    for error in errors.iter_mut().filter(|error| error.code == Some("max-code-size")) {
        error.help = Some("raise the limit with `--max-code-size`".into());
    }
    errors
}
