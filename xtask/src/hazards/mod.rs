//! Records how llc pads short runs of instructions, so that the checker's tests need no LLVM.
//!
//! In `cases.txt`, `[rule] PROCESSOR…` starts a section, which with no processors is for all.
//! A case is a line of instructions and labels, parted by ` | `, and `{a; b}` stands for each choice.
//! `padded-22.txt` has each case as llc 22 left it: `+` marks what it added, and `-` what it
//! replaced. `padded-23.txt` has the answers of llc 23, where they differ.

mod generate;
mod llc;
mod mir;

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use mir::{Mode, Opcodes};

use crate::Result;

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/check/tests/llc");
/// Where the test `generated_runs_agree_with_llc` looks.
const GENERATED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../target/generated-hazards.txt");

/// A processor of each family, and the settings that rules depend on.
const MODES: &[&str] = &[
    "gfx600",
    "gfx700",
    "gfx803",
    "gfx801:xnack+",
    "gfx906:xnack-",
    "gfx906:xnack+",
    "gfx908:xnack-",
    "gfx90a:xnack-",
    "gfx942:xnack-",
    "gfx942:xnack+",
    "gfx950:xnack-",
    "gfx1010:xnack-",
    "gfx1010:xnack+",
    "gfx1030",
    "gfx1100",
    "gfx1100/64",
    "gfx1150",
    "gfx1150/64",
    "gfx1201",
    "gfx1201/64",
    "gfx1250:xnack-",
    "gfx1250:xnack+",
    "gfx1251:xnack-",
    "gfx1201/expert",
    "gfx1250:xnack-/expert",
];
/// The families that LLVM 22 does not know.
const MODES_OF_LLVM_23: &[&str] = &["gfx1170", "gfx1170/64", "gfx12-5-generic:xnack-"];

/// Record how llc pads the checker's hazard cases
#[derive(clap::Args)]
pub struct Args {
    /// The version of llc and llvm-mc to ask
    #[arg(long, default_value_t = 22)]
    llvm: u8,
    /// Record this many random runs for each processor, in place of the cases
    #[arg(long, value_name = "COUNT")]
    generated: Option<usize>,
    /// Generate runs only for processors whose names start like this
    #[arg(long, default_value = "", requires = "generated")]
    mcpu: String,
}

struct Case<'a> {
    rule: &'a str,
    processors: &'a str,
    text: String,
    /// Whether any processor has its instructions.
    is_taken: bool,
    /// Each answer, with the modes that give it.
    answers: Vec<(String, Vec<&'static str>)>,
}

impl Case<'_> {
    fn is_for(&self, mode: &str) -> bool {
        let mut processors = self.processors.split_whitespace();
        let is_named = self.processors.is_empty() || processors.any(|it| mode.starts_with(it));
        is_named && mode.ends_with("/expert") == self.rule.starts_with("expert")
    }

    fn note(&mut self, mode: &'static str, answer: String) {
        match self.answers.iter_mut().find(|known| known.0 == answer) {
            Some((_, modes)) => modes.push(mode),
            None => self.answers.push((answer, vec![mode])),
        }
    }
}

pub fn record(args: &Args) -> Result {
    let newer = MODES_OF_LLVM_23.iter().filter(|_| args.llvm >= 23);
    let modes = MODES.iter().chain(newer).filter(|name| name.starts_with(&args.mcpu));
    let modes: Vec<_> = modes.map(|name| Mode::new(name, args.llvm)).collect();
    match args.generated {
        Some(count) => record_generated(&modes, count),
        None => record_cases(&modes, args.llvm),
    }
}

fn record_generated(modes: &[Mode], count: usize) -> Result {
    let pool = fs::read_to_string(Path::new(CASES).join("pool.txt"))?;
    let (mut lines, mut opcodes) = (String::new(), Opcodes::default());
    for mode in modes {
        let runs = generate::runs(mode, &pool, count)?;
        let answers = llc::pad(mode, &mut opcodes, runs.iter().map(String::as_str))?;
        lines.extend(answers.iter().flatten().map(|answer| format!("{answer} @ {}\n", mode.name)));
    }
    Ok(fs::write(GENERATED, lines)?)
}

fn record_cases(modes: &[Mode], llvm: u8) -> Result {
    let text = fs::read_to_string(Path::new(CASES).join("cases.txt"))?;
    let file = |llvm| Path::new(CASES).join(format!("padded-{llvm}.txt"));
    let older = if llvm > 22 { fs::read_to_string(file(llvm - 1))? } else { String::new() };
    let older = older.lines().filter_map(|line| line.split_once(" @ "));
    let older: HashSet<_> = older
        .flat_map(|(answer, modes)| modes.split(' ').map(move |mode| (answer, mode)))
        .collect();

    let (mut cases, mut opcodes) = (parse(&text), Opcodes::default());
    for mode in modes {
        let mut chosen: Vec<_> = cases.iter_mut().filter(|case| case.is_for(mode.name)).collect();
        let answers = llc::pad(mode, &mut opcodes, chosen.iter().map(|case| case.text.as_str()))?;
        for (case, answer) in chosen.iter_mut().zip(answers) {
            case.is_taken |= answer.is_some();
            if let Some(answer) = answer.filter(|it| !older.contains(&(it, mode.name))) {
                case.note(mode.name, answer);
            }
        }
    }
    for case in cases.iter().filter(|case| !case.is_taken) {
        eprintln!("no processor takes `{}`", case.text);
    }
    cases.retain(|case| !case.answers.is_empty());
    let mut lines = String::new();
    for section in cases.chunk_by(|a, b| a.rule == b.rule) {
        lines += &format!("[{}]\n", section[0].rule);
        let answers = section.iter().flat_map(|case| &case.answers);
        lines.extend(answers.map(|(answer, modes)| format!("{answer} @ {}\n", modes.join(" "))));
    }
    Ok(fs::write(file(llvm), lines)?)
}

fn parse(text: &str) -> Vec<Case<'_>> {
    let (mut cases, mut section) = (Vec::new(), ("", ""));
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            Some(header) => section = header,
            None => {
                let (rule, processors) = section;
                let case = |text| Case { rule, processors, text, is_taken: false, answers: vec![] };
                cases.extend(choices(line).into_iter().map(case));
            }
        }
    }
    cases
}

fn choices(line: &str) -> Vec<String> {
    let group = line.split_once('{').and_then(|(head, rest)| Some((head, rest.split_once('}')?)));
    let Some((head, (list, tail))) = group else { return vec![line.into()] };
    list.split("; ").flat_map(|choice| choices(&format!("{head}{choice}{tail}"))).collect()
}
