//! Records how llc pads short runs of instructions, so that the checker's tests need no LLVM.
//!
//! In `cases.txt`, `[rule] PROCESSOR…` starts a section, which with no processors is for all.
//! A case is a line of instructions and labels, parted by ` | `, and `{a; b}` stands for each choice.
//! `padded.txt` has each case as llc left it: `+` marks what it added, and `-` what it replaced.

mod llc;
mod mir;

use std::fs;
use std::path::PathBuf;

use crate::Result;

/// A processor of each family, and the settings that rules depend on.
const MODES: [&str; 22] = [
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
];

/// Record how llc pads the checker's hazard cases
#[derive(clap::Args)]
pub struct Args {
    /// The folder of cases.txt and padded.txt
    #[arg(default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/check/tests/llc"))]
    folder: PathBuf,
}

struct Case<'a> {
    rule: &'a str,
    processors: &'a str,
    text: String,
    /// Each answer, with the modes that give it.
    answers: Vec<(String, Vec<&'static str>)>,
}

impl Case<'_> {
    fn is_for(&self, mode: &str) -> bool {
        self.processors.is_empty()
            || self.processors.split_whitespace().any(|it| mode.starts_with(it))
    }

    fn note(&mut self, mode: &'static str, answer: String) {
        match self.answers.iter_mut().find(|known| known.0 == answer) {
            Some((_, modes)) => modes.push(mode),
            None => self.answers.push((answer, vec![mode])),
        }
    }
}

pub fn record(args: &Args) -> Result {
    let text = fs::read_to_string(args.folder.join("cases.txt"))?;
    let (mut cases, mut opcodes) = (parse(&text), mir::Opcodes::default());
    for mode in MODES {
        let mut chosen: Vec<_> = cases.iter_mut().filter(|case| case.is_for(mode)).collect();
        let runs: Vec<Vec<_>> =
            chosen.iter().map(|case| case.text.split(" | ").collect()).collect();
        let answers = llc::pad(&mir::Mode::new(mode), &mut opcodes, &runs)?;
        println!("{mode}: {} answers", answers.iter().flatten().count());
        for (case, answer) in chosen.iter_mut().zip(answers) {
            answer.into_iter().for_each(|answer| case.note(mode, answer));
        }
    }
    let mut lines = Vec::new();
    for section in cases.chunk_by(|a, b| a.rule == b.rule) {
        lines.push(format!("[{}]\n", section[0].rule));
        for case in section {
            if case.answers.is_empty() {
                eprintln!("no processor takes `{}`", case.text);
            }
            let line =
                |(answer, modes): &(String, Vec<_>)| format!("{answer} @ {}\n", modes.join(" "));
            lines.extend(case.answers.iter().map(line));
        }
    }
    Ok(fs::write(args.folder.join("padded.txt"), lines.concat())?)
}

fn parse(text: &str) -> Vec<Case<'_>> {
    let (mut cases, mut section) = (Vec::new(), ("", ""));
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            Some(header) => section = header,
            None => {
                let (rule, processors) = section;
                let case = |text| Case { rule, processors, text, answers: Vec::new() };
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
