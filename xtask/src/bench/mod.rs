//! `cargo xtask bench`: whole-process times beside LLVM's tools, on the same inputs.

mod generated;
pub mod hot_functions;
mod inputs;
mod jobs;
mod race;
mod spirv;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use race::{Call, Figures, Race};

use crate::Result;

const TRIPLE: &str = "amdgcn-amd-amdhsa";
const HEADING: &str = "\
| Job | Input | Time | Peak memory | Beside | Its time | Its peak memory | Result |
|---|--:|--:|--:|---|--:|--:|--:|";

/// Time gfxas beside LLVM, and print a Markdown table. Peak memory comes from GNU time.
#[derive(clap::Args)]
pub struct Args {
    /// Only the jobs whose names hold one of these texts
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// Time this program, in place of a fresh release build
    #[arg(long, value_name = "FILE")]
    gfxas: Option<PathBuf>,
    /// Also assemble this file. May be repeated
    #[arg(long = "source", value_name = "FILE", requires = "mcpu")]
    sources: Vec<PathBuf>,
    /// The processor of those sources
    #[arg(long)]
    mcpu: Option<String>,
    /// Also disassemble this code object. May be repeated
    #[arg(long = "object", value_name = "FILE")]
    objects: Vec<PathBuf>,
    /// Keep both programs on one core, as a parallel build does. This needs `taskset`
    #[arg(long)]
    one_core: bool,
    /// Pairs of runs for each job; the batch runs once
    #[arg(long, default_value_t = 9, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
    /// What follows the names of LLVM's tools
    #[arg(long, value_name = "TEXT", default_value = "-22", allow_hyphen_values = true)]
    llvm_suffix: String,
}

/// The programs, and the folder that keeps generated inputs between runs.
struct Bench {
    gfxas: PathBuf,
    llvm_suffix: String,
    folder: PathBuf,
}

pub fn run(args: &Args) -> Result {
    let mut jobs = jobs::all(args);
    jobs.retain(|job| {
        args.filters.is_empty() || args.filters.iter().any(|it| job.name.contains(it))
    });
    if jobs.is_empty() {
        let names: Vec<_> = jobs::all(args).into_iter().map(|job| job.name).collect();
        return Err(format!("no job matches; they are: {}", names.join("; ")).into());
    }
    let target = Path::new(env!("CARGO_MANIFEST_DIR")).join("../target");
    let bench = Bench {
        gfxas: args.gfxas.clone().map_or_else(|| build_release(&target, &[]), Ok)?,
        llvm_suffix: args.llvm_suffix.clone(),
        folder: target.join("bench"),
    };
    fs::create_dir_all(&bench.folder)?;
    if args.one_core {
        keep_to_one_core()?;
    }
    println!("{HEADING}");
    for job in jobs {
        let row = (job.prepare)(&bench).and_then(|race| Ok(row(&race, &race.run(args.rounds)?)));
        println!("| {} | {} |", job.name, row.map_err(|error| format!("{}: {error}", job.name))?);
    }
    Ok(())
}

/// Binds this process to the first core that it may use. The programs that it starts inherit that.
fn keep_to_one_core() -> Result {
    let status = fs::read_to_string("/proc/self/status")?;
    let allowed = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:"));
    let first = allowed.and_then(|list| list.trim().split([',', '-']).next()).unwrap_or("0");
    let process = std::process::id().to_string();
    Call::new("taskset").args(["--pid", "--cpu-list", first, &process]).run().map(drop)
}

fn row(race: &Race, figures: &Figures) -> String {
    let [theirs, ours] = [0, 1].map(|side| {
        let mebibytes = figures.peak_kibibytes[side] as f64 / 1024.0;
        format!("{:.1} ms | {mebibytes:.1} MiB", figures.seconds[side] * 1e3)
    });
    let result = match figures.speedup {
        speedup @ 1.0.. => format!("{speedup:.1} times as fast"),
        speedup => format!("{:.1} times as long", speedup.recip()),
    };
    format!("{} kB | {ours} | {} | {theirs} | {result}", race.input_size.div_ceil(1000), race.rival)
}

fn build_release(target: &Path, compiler_flags: &[&str]) -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["rustc", "--release", "--package", "gfxas", "--bin", "gfxas", "--target-dir"]);
    cargo.arg(target).arg("--").args(compiler_flags);
    if !cargo.status()?.success() {
        return Err("the release build failed".into());
    }
    Ok(target.join("release/gfxas"))
}

impl Bench {
    fn gfxas(&self, command: &str) -> Call {
        Call::new(&self.gfxas).args([command])
    }

    fn llvm(&self, tool: &str) -> Call {
        Call::new(format!("{tool}{}", self.llvm_suffix))
    }

    fn clang(&self, processor: &str) -> Call {
        self.llvm("clang").args(["-target", TRIPLE, &format!("-mcpu={processor}")])
    }

    /// Where LLVM and gfxas write what they make of an input. An earlier run's files are removed.
    fn outputs(&self, input: &Path) -> Result<[PathBuf; 2]> {
        let name = Path::new(input.file_name().unwrap_or_default()).with_extension("co");
        let paths = ["llvm", "gfxas"].map(|tool| self.folder.join(tool).join(&name));
        for path in &paths {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            if path.exists() {
                fs::remove_file(path)?;
            }
        }
        Ok(paths)
    }
}
