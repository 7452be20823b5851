//! Links a release build of the `gfxas` program statically, where the C library allows it.
//!
//! Most kernels take less time to assemble than the dynamic loader takes to start a program. Rust's
//! own switch for this, `crt-static`, cannot be set for one program by a package, so this script
//! gives the linker a folder in which it finds the static libraries first. The `gfxas` library is
//! not affected. Setting `GFXAS_LINK_DYNAMICALLY` turns it off.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, io};

const OPT_OUT: &str = "GFXAS_LINK_DYNAMICALLY";

/// The libraries that Rust asks for on GNU/Linux, each with the archives that take its place.
const LIBRARIES: [(&str, &[&str]); 7] = [
    ("c", &["c", "gcc_eh", "gcc"]),
    ("dl", &["dl"]),
    ("gcc_s", &["gcc_eh", "gcc"]),
    ("m", &["m"]),
    ("pthread", &["pthread"]),
    ("rt", &["rt"]),
    ("util", &["util"]),
];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed={OPT_OUT}");
    if !wants_static_program() {
        return Ok(());
    }
    let script = |(name, archives): &(&str, &[&str])| {
        let paths: Option<Vec<_>> = archives.iter().map(|name| archive(name)).collect();
        Some((format!("lib{name}.a"), format!("GROUP(\"{}\")\n", paths?.join("\" \""))))
    };
    let Some(scripts) = LIBRARIES.iter().map(script).collect::<Option<Vec<_>>>() else {
        return Ok(());
    };
    let folder = PathBuf::from(variable("OUT_DIR"));
    scripts.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
    for argument in ["-static", "-no-pie", &format!("-L{}", folder.display())] {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    Ok(())
}

/// Only a plain native build qualifies. Whoever picks a linker or compiler flags keeps control.
fn wants_static_program() -> bool {
    let is_unset = |name: &&str| variable(name).is_empty();
    variable("PROFILE") == "release"
        && variable("TARGET") == variable("HOST")
        && variable("TARGET").ends_with("-linux-gnu")
        && [OPT_OUT, "RUSTC_LINKER", "CARGO_ENCODED_RUSTFLAGS"].iter().all(is_unset)
}

/// The path of a static library, if the C compiler has it.
fn archive(name: &str) -> Option<String> {
    let answer = Command::new("cc").arg(format!("-print-file-name=lib{name}.a")).output().ok()?;
    Some(str::from_utf8(&answer.stdout).ok()?.trim_end().to_owned())
        .filter(|it| it.starts_with('/'))
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}
