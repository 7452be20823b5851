//! Runs two programs in turn, and compares their output, their times and their memory.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use gfxas_object::{Object, elf};

use crate::Result;

/// A program and its arguments.
#[derive(Clone)]
pub struct Call {
    words: Vec<OsString>,
    /// The exit status that it must have.
    status: i32,
}

impl Call {
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self { words: vec![program.as_ref().into()], status: 0 }
    }

    pub fn args(mut self, words: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.words.extend(words.into_iter().map(|word| word.as_ref().into()));
        self
    }

    pub fn writing(self, output: &Path) -> Self {
        self.args([Path::new("-o"), output])
    }

    pub fn exiting_with(self, status: i32) -> Self {
        Self { status, ..self }
    }

    /// Runs it with its standard output thrown away, and gives its standard error.
    pub fn run(&self) -> Result<String> {
        let program = self.words[0].display();
        let result =
            Command::new(&self.words[0]).args(&self.words[1..]).stdout(Stdio::null()).output();
        let result = result.map_err(|error| format!("cannot run {program}: {error}"))?;
        let said = String::from_utf8_lossy(&result.stderr).into_owned();
        if result.status.code() == Some(self.status) {
            Ok(said)
        } else {
            Err(format!("{program} failed: {said}").into())
        }
    }

    fn peak_kibibytes(&self) -> Result<u64> {
        let timed = Self::new("time").args(["--format=%M"]).args(&self.words);
        let said = timed.exiting_with(self.status).run()?;
        Ok(said.lines().last().unwrap_or_default().parse()?)
    }
}

/// What must hold after the first round for any time to count.
pub enum Check {
    Succeeds(Call),
    /// Two objects hold the same code, data and notes.
    SameSections([PathBuf; 2]),
}

impl Check {
    fn run(&self) -> Result {
        match self {
            Self::Succeeds(call) => call.run().map(drop),
            Self::SameSections([theirs, ours]) if contents(theirs)? != contents(ours)? => {
                Err(format!("{} differs from {}", ours.display(), theirs.display()).into())
            }
            Self::SameSections(_) => Ok(()),
        }
    }
}

pub struct Race {
    /// What the table calls the other side.
    pub rival: &'static str,
    /// One call, or one for each input of a batch.
    pub theirs: Vec<Call>,
    pub ours: Call,
    pub checks: Vec<Check>,
    pub input_size: u64,
}

/// The rival's figures, then ours. Times and their ratio are medians over the rounds.
pub struct Figures {
    pub seconds: [f64; 2],
    pub peak_kibibytes: [u64; 2],
    pub speedup: f64,
}

impl Race {
    /// The sides take turns, so that a busy moment slows both.
    pub fn run(&self, rounds: u16) -> Result<Figures> {
        let round = || -> Result<_> {
            Ok([seconds(&self.theirs)?, seconds(std::slice::from_ref(&self.ours))?])
        };
        let first = round()?;
        self.checks.iter().try_for_each(Check::run)?;
        // A batch takes the rival a minute, and is an average already.
        let rounds = if self.theirs.len() > 2 {
            vec![first]
        } else {
            (0..rounds).map(|_| round()).collect::<Result<_>>()?
        };
        let median = |of: fn(&[f64; 2]) -> f64| {
            let mut values: Vec<_> = rounds.iter().map(of).collect();
            values.sort_by(f64::total_cmp);
            values[values.len() / 2]
        };
        Ok(Figures {
            seconds: [median(|it| it[0]), median(|it| it[1])],
            peak_kibibytes: [self.theirs[0].peak_kibibytes()?, self.ours.peak_kibibytes()?],
            speedup: median(|it| it[0] / it[1]),
        })
    }
}

fn seconds(calls: &[Call]) -> Result<f64> {
    let start = Instant::now();
    calls.iter().try_for_each(|call| call.run().map(drop))?;
    Ok(start.elapsed().as_secs_f64())
}

/// The name, address and bytes of each loaded section of code, data or notes.
fn contents(path: &Path) -> Result<Vec<(String, u64, Vec<u8>)>> {
    let file = fs::read(path)?;
    let mut sections = Object::parse(&file)?.sections;
    sections.retain(|it| it.is_allocated() && matches!(it.kind, elf::SHT_PROGBITS | elf::SHT_NOTE));
    Ok(sections.into_iter().map(|it| (it.name.into(), it.address, it.data.into())).collect())
}
