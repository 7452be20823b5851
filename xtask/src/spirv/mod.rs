//! Tasks for the SPIR-V compiler, which need MLIR 22.

mod record;
mod tables;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use clap::Subcommand;

use crate::Result;

const CRATE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/spirv");

#[derive(Subcommand)]
pub enum Task {
    /// Record MLIR's answers to the inputs that the tests generate
    Record,
    /// Rewrite the tables that come from Khronos's grammar and from MLIR's enum names
    Tables {
        /// The folder that holds spirv.core.grammar.json
        headers: PathBuf,
    },
}

pub fn run(task: Task) -> Result {
    match task {
        Task::Record => record::run(),
        Task::Tables { headers } => tables::write(&headers),
    }
}

/// What a tool writes to standard output and error, given `input` as a file.
fn run_on(program: &str, arguments: &[&str], input: &[u8]) -> Result<(Vec<u8>, String)> {
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, input)?;
    let output = Command::new(program).args(arguments).arg(file.path()).output();
    let output = output.map_err(|error| format!("cannot run {program}: {error}"))?;
    Ok((output.stdout, String::from_utf8_lossy(&output.stderr).into_owned()))
}

fn mlir_opt(arguments: &[&str], text: &str) -> Result<(String, String)> {
    let (printed, errors) = run_on("mlir-opt-22", arguments, text.as_bytes())?;
    Ok((String::from_utf8(printed)?, errors))
}
