//! `gfxas check`: missing waits, hazards and wrong resource counts, in sources and binaries.

use std::path::{Path, PathBuf};

use gfxas::bundle::Container;
use gfxas::check::{self, Finding, Report, Rule};
use gfxas::{Diagnostic, Location, Note, Source};
use serde_json::{Value, json};

use super::asm::SourceArgs;
use super::binary::{Binary, Choice, no_match};
use super::files;
use super::report::{self, Failure, Outcome};
use super::table::Align::Left;
use super::table::{JsonArray, print_table};

const EXAMPLES: &str = "\
Examples:
  gfxas check gemm.s --mcpu gfx942
  gfxas check librocrand.so --mcpu gfx90a --json
  gfxas check --list-rules --mcpu gfx1100

A comment such as `; gfxas: allow(valu-vgpr-dpp)` allows a finding on its line.
The status is 1 where there is a finding.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("mcpu", |arg| arg.help_heading(None).help(
    "The processor of a source that names none; in a bundle or a library, the one to check"
)))]
pub struct Args {
    /// Sources, code objects, offload bundles or host libraries; - is standard input
    #[arg(required_unless_present = "list_rules", value_name = "FILE")]
    inputs: Vec<PathBuf>,

    /// Leave out these rules
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = rule)]
    allow: Vec<&'static Rule>,

    /// Ask for LLVM's extra padding even in code that mostly leaves it out
    #[arg(long)]
    strict: bool,

    /// Print a JSON array with one item for each source or code object
    #[arg(long)]
    json: bool,

    /// Print findings alone, without saying what was and was not checked
    #[arg(short, long, conflicts_with = "json")]
    quiet: bool,

    /// List the rules, or with --mcpu those of one processor
    #[arg(long, conflicts_with_all = ["inputs", "json"])]
    list_rules: bool,

    #[command(flatten)]
    source: SourceArgs,

    #[command(flatten)]
    choice: Choice,
}

fn rule(name: &str) -> Result<&'static Rule, String> {
    Rule::named(name).map_err(|fault| fault.help.unwrap_or(fault.message))
}

/// A source or a code object, and what came of it.
struct Checked {
    name: String,
    outcome: Result<Report, Vec<Diagnostic>>,
}

pub fn run(args: &Args) -> Outcome {
    if args.list_rules {
        return list_rules(args);
    }
    let mut options = check::Options::default();
    options.allowed = args.allow.clone();
    options.strict = args.strict;
    let job =
        Job { choice: &args.choice, assembly: args.source.options(args.choice.mcpu)?, options };
    let checked = gfxas_threads::map(&args.inputs, |path| job.file(path));
    let checked: Vec<Checked> = checked.into_iter().flatten().collect();
    if args.json {
        let mut array = JsonArray::default();
        array.extend(checked.iter().map(record))?;
        array.finish()?;
    } else {
        show(&checked, args.quiet);
    }
    let is_clean = |it: &Checked| {
        it.outcome
            .as_ref()
            .is_ok_and(|it| !it.findings.iter().any(|it| args.strict || it.diagnostic.is_error()))
    };
    if checked.iter().all(is_clean) { Ok(()) } else { Err(Failure::Input(Vec::new())) }
}

fn list_rules(args: &Args) -> Outcome {
    let target = args.choice.mcpu;
    let rules = Rule::all().filter(|rule| target.is_none_or(|target| rule.applies_to(&target)));
    let rows: Vec<_> = rules.map(|rule| [rule.name().into(), rule.summary().into()]).collect();
    print_table([("rule", Left), ("finds", Left)], &rows)?;
    report::say(&gap_lines(&target.map(|it| check::gaps(&it)).unwrap_or_default()));
    Ok(())
}

struct Job<'a> {
    choice: &'a Choice,
    assembly: gfxas::Options,
    options: check::Options,
}

impl Job<'_> {
    fn file(&self, path: &Path) -> Vec<Checked> {
        let mut checked = Vec::new();
        let outcome = Binary::open(path).and_then(|file| self.contents(path, &file, &mut checked));
        if let Err(Failure::Input(errors)) = outcome {
            checked.push(Checked { name: files::input_name(path), outcome: Err(errors) });
        }
        checked
    }

    fn contents(&self, path: &Path, file: &Binary, checked: &mut Vec<Checked>) -> Outcome {
        if Container::recognizes(file.bytes()) {
            self.choice.each(file, |member| {
                let code = member.is_for_gpu().then(|| member.contents());
                checked.extend(code.map(|code| self.binary(member.name_in(file), code)));
                Ok(())
            })?;
            return if checked.is_empty() { Err(no_match(file)) } else { Ok(()) };
        }
        checked.push(match file.bytes() {
            code @ [0x7f, b'E', b'L', b'F', ..] => self.binary(file.name.clone(), code),
            text => self.source(path, &Source::decode(&file.name, text)),
        });
        Ok(())
    }

    fn binary(&self, name: String, code: &[u8]) -> Checked {
        let outcome = check::binary(&name, code, &self.options).map_err(|fault| vec![fault]);
        Checked { name, outcome }
    }

    fn source(&self, path: &Path, source: &Source) -> Checked {
        let mut assembly = self.assembly.clone();
        assembly.include_folders.extend(path.parent().map(Path::to_owned));
        let outcome = check::source(source, &assembly, &files::load, &self.options);
        Checked { name: source.name().into(), outcome }
    }
}

fn show(checked: &[Checked], is_quiet: bool) {
    let mut gaps = Vec::new();
    for Checked { name, outcome } in checked {
        let report = match outcome {
            Ok(report) => report,
            Err(errors) => {
                report::show(errors);
                continue;
            }
        };
        let findings = report.findings.iter().map(|finding| finding.diagnostic.clone());
        report::show(&report.warnings.iter().cloned().chain(findings).collect::<Vec<_>>());
        if !is_quiet {
            report::say(&format!("{}: {report}\n", gfxas::printable(name)));
            for gap in &report.gaps {
                gaps.extend((!gaps.contains(gap)).then(|| gap.clone()));
            }
        }
    }
    report::say(&gap_lines(&gaps));
}

fn gap_lines(gaps: &[String]) -> String {
    gaps.iter().map(|gap| format!("not checked: {}\n", gfxas::printable(gap))).collect()
}

fn record(Checked { name, outcome }: &Checked) -> Value {
    let messages = |all: &[Diagnostic]| all.iter().map(message).collect::<Value>();
    match outcome {
        Err(errors) => json!({ "file": name, "errors": messages(errors) }),
        Ok(report) => json!({
            "file": name,
            "target": report.target.id(),
            "kernels": report.kernels,
            "instructions": report.instructions,
            "findings": report.findings.iter().map(finding).collect::<Value>(),
            "allowed": report.allowed,
            "warnings": messages(&report.warnings),
            "rules": report.rules.iter().map(|rule| rule.name()).collect::<Value>(),
            "not_checked": report.gaps,
        }),
    }
}

fn finding(finding: &Finding) -> Value {
    let mut record = message(&finding.diagnostic);
    record["rule"] = finding.rule.name().into();
    record["level"] = finding.level.to_string().into();
    record["symbol"] = finding.symbol.clone().into();
    record["address"] = finding.address.into();
    record
}

fn message(diagnostic: &Diagnostic) -> Value {
    let note =
        |note: &Note| json!({ "message": note.message, "location": place(note.location.as_ref()) });
    json!({
        "message": diagnostic.message,
        "location": place(diagnostic.location.as_deref()),
        "notes": diagnostic.notes.iter().map(note).collect::<Value>(),
        "help": diagnostic.help,
    })
}

fn place(location: Option<&Location>) -> Value {
    let given = |number: usize| (number > 0).then_some(number);
    location.map_or(Value::Null, |at| {
        json!({ "file": at.file, "line": given(at.line), "column": given(at.column), "text": at.excerpt })
    })
}
