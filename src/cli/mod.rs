//! The command line: one module a command.

mod analyze;
mod asm;
mod atomic;
mod binary;
mod build;
mod bundle;
mod bundler;
mod cc;
mod check;
mod depfile;
mod diff;
mod disasm;
mod files;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod heap;
mod info;
mod language;
mod link;
mod lsp;
mod mapped;
mod mc;
mod progress;
mod project;
mod protected;
mod report;
mod spirv;
mod table;

use std::ffi::OsString;
use std::path::Path;

use clap::{CommandFactory, Parser, Subcommand};

/// Assembles, links, disassembles and checks AMD GPU code, without LLVM.
#[derive(Parser)]
#[command(name = "gfxas", version)]
#[command(after_help = "Examples:\n  gfxas check saxpy.s\n  gfxas asm saxpy.s -o saxpy.co\n  \
                        gfxas disasm saxpy.co")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

// Only the chosen command's flags are set up, which counts when a kernel takes a millisecond.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Assemble sources into a loadable code object
    Asm(asm::Args),
    /// Link relocatable objects into a loadable code object
    Link(link::Args),
    /// Turn a binary into source that can be edited and assembled back
    Disasm(disasm::Args),
    /// Find missing waits, hazards and wrong resource counts
    Check(check::Args),
    /// Show the kernels of a binary: code size, registers, memory, arguments and occupancy
    Info(info::Args),
    /// Show live registers, occupancy, loops, and waits that could be weaker
    Analyze(analyze::Args),
    /// Show what differs between the kernels of two sources or binaries
    Diff(diff::Args),
    /// List, extract, create and replace the entries of clang offload bundles
    #[command(subcommand, after_help = "Example:\n  gfxas bundle list librocrand.so")]
    Bundle(bundle::Command),
    /// Check, format, build and import MLIR's SPIR-V dialect
    #[command(subcommand, after_help = "Example:\n  gfxas spirv build shader.mlir -o shader.spv")]
    Spirv(spirv::Command),
    /// Run the language server, for an editor
    Lsp(lsp::Args),
    #[command(about = mc::ABOUT)]
    Mc(mc::Args),
    #[command(about = cc::ABOUT)]
    Cc(cc::Args),
    /// Print a script that completes gfxas's commands and flags in a shell
    #[command(
        after_help = "Example:\n  gfxas completions bash > ~/.local/share/bash-completion/completions/gfxas"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Runs the command line, and gives the exit status.
pub fn run() -> u8 {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    heap::prepare();
    let mut words = std::env::args_os();
    let outcome = match words.next().and_then(|program| stand_in(program.as_ref())) {
        Some(run) => run(words.collect()),
        None => match words.next().as_ref().and_then(|command| command.to_str()) {
            // These read their own flags, so parsing the line here too would only cost time.
            Some("mc") => mc::run(words.collect()),
            Some("cc") => cc::run(words.collect()),
            _ => Cli::try_parse().map_err(report::unparsed).and_then(|cli| dispatch(cli.command)),
        },
    };
    report::finish(outcome)
}

/// The tool that a link to this program stands in for by its name, such as `llvm-mc-22`.
fn stand_in(program: &Path) -> Option<fn(Vec<OsString>) -> report::Outcome> {
    let name = program.file_name()?.to_str()?.trim_end_matches(".exe");
    match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-' || c == '.') {
        "llvm-mc" => Some(mc::run),
        "clang" | "clang++" | "amdclang" | "amdclang++" => Some(cc::run),
        "ld.lld" | "lld" | "amdlld" => Some(cc::run_linker),
        "clang-offload-bundler" => Some(bundler::run),
        _ => None,
    }
}

fn dispatch(command: Command) -> report::Outcome {
    match command {
        Command::Asm(args) => asm::run(&args),
        Command::Link(args) => link::run(args),
        Command::Disasm(args) => disasm::run(&args),
        Command::Check(args) => check::run(&args),
        Command::Info(args) => info::run(&args),
        Command::Analyze(args) => analyze::run(&args),
        Command::Diff(args) => diff::run(&args),
        Command::Bundle(command) => bundle::run(command),
        Command::Spirv(command) => spirv::run(command),
        Command::Lsp(_) => lsp::run(),
        Command::Mc(args) => mc::run(args.words),
        Command::Cc(args) => cc::run(args.words),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "gfxas", &mut script);
            files::write(Path::new("-"), &script)
        }
    }
}
