//! Links a release build of the `gfxas` program so that it starts quickly. The `gfxas` library is
//! not affected. docs/performance.md gives the gains and the costs.

mod layout;
mod static_libc;

use std::path::PathBuf;
use std::{env, io};

const LINK_DYNAMICALLY: &str = "GFXAS_LINK_DYNAMICALLY";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed={LINK_DYNAMICALLY}");
    if !is_plain_native_release() {
        return Ok(());
    }
    let folder = PathBuf::from(variable("OUT_DIR"));
    let mut arguments = layout::link_arguments(&folder)?;
    if variable(LINK_DYNAMICALLY).is_empty() {
        arguments.extend(static_libc::link_arguments(&folder)?);
    }
    arguments.iter().for_each(|argument| println!("cargo::rustc-link-arg-bins={argument}"));
    Ok(())
}

/// Whoever picks a linker or compiler flags keeps control.
fn is_plain_native_release() -> bool {
    variable("PROFILE") == "release"
        && variable("TARGET") == variable("HOST")
        && variable("TARGET").ends_with("-linux-gnu")
        && variable("RUSTC_LINKER").is_empty()
        && variable("CARGO_ENCODED_RUSTFLAGS").is_empty()
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}
