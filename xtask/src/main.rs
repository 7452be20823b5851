//! Development tasks that need LLVM: recording test vectors and benchmarks.

mod bench;
mod hazards;
mod spirv_tables;
mod vectors;

use std::path::PathBuf;

use clap::Parser;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Development tasks that need LLVM 22 on the path.
#[derive(Parser)]
enum Task {
    Bench(bench::Args),
    /// Rewrite the list of functions that the linker puts side by side. This needs valgrind.
    HotFunctions,
    /// Rewrite the SPIR-V tables that come from Khronos's grammar and from MLIR's enum names.
    SpirvTables {
        /// The folder that holds spirv.core.grammar.json
        headers: PathBuf,
    },
    RecordIsa(vectors::Args),
    RecordHazards(hazards::Args),
}

fn main() -> Result {
    match Task::parse() {
        Task::Bench(args) => bench::run(&args),
        Task::HotFunctions => bench::hot_functions::record(),
        Task::SpirvTables { headers } => spirv_tables::write(&headers),
        Task::RecordIsa(args) => vectors::record(&args),
        Task::RecordHazards(args) => hazards::record(&args),
    }
}
