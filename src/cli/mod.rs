//! The command line: one module a command.

mod files;
mod link;
mod report;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Assembles, links, disassembles and checks AMD GPU code, without LLVM.
#[derive(Parser)]
#[command(name = "gfxas", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Link(link::Args),
}

pub fn run() -> ExitCode {
    report::finish(dispatch(Cli::parse().command))
}

fn dispatch(command: Command) -> report::Outcome {
    match command {
        Command::Link(args) => link::run(args),
    }
}
