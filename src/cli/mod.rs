//! The command line: one module a command.

mod binary;
mod bundle;
mod disasm;
mod files;
mod info;
mod language;
mod link;
mod mc;
mod report;
mod table;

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
    Disasm(disasm::Args),
    /// Show the kernels of a binary: code size, registers, memory, arguments and occupancy
    Info(info::Args),
    /// List, extract, create and replace the entries of clang offload bundles
    #[command(subcommand)]
    Bundle(bundle::Command),
    Mc(mc::Args),
}

pub fn run() -> ExitCode {
    report::finish(dispatch(Cli::parse().command))
}

fn dispatch(command: Command) -> report::Outcome {
    match command {
        Command::Link(args) => link::run(args),
        Command::Disasm(args) => disasm::run(&args),
        Command::Info(args) => info::run(&args),
        Command::Bundle(command) => bundle::run(command),
        Command::Mc(args) => mc::run(args.words),
    }
}
