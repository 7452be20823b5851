//! Development tasks that need LLVM: recording test vectors and benchmarks.

mod bench;
mod hazards;
mod spirv;
mod vectors;

use clap::Parser;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Development tasks that need LLVM 22 on the path.
#[derive(Parser)]
enum Task {
    Bench(bench::Args),
    /// Tasks for the SPIR-V compiler
    #[command(subcommand)]
    Spirv(spirv::Task),
    /// Record llvm-mc's answers for generated instructions, in crates/isa/tests/vectors.
    RecordIsa,
    RecordHazards(hazards::Args),
}

fn main() -> Result {
    match Task::parse() {
        Task::Bench(args) => bench::run(&args),
        Task::Spirv(task) => spirv::run(task),
        Task::RecordIsa => vectors::record(),
        Task::RecordHazards(args) => hazards::record(&args),
    }
}
