//! The `gfxas` command.

mod cli;

// Loading the shared unwinder would take a twentieth of the time to assemble a small kernel.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle")]
#[allow(unsafe_code, reason = "it declares nothing")]
unsafe extern "C" {}

fn main() -> std::process::ExitCode {
    cli::run()
}
