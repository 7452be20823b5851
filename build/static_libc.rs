//! Links the C library statically, where the system has its archives.
//!
//! Most kernels take less time to assemble than the dynamic loader takes to start a program. Rust's
//! own switch for this, `crt-static`, cannot be set for one program by a package, so the linker gets
//! a folder in which it finds the static libraries first.

use std::path::Path;
use std::process::Command;
use std::{fs, io};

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

/// Writes the stand-ins for the libraries into a folder, and gives the arguments that use them.
pub fn link_arguments(folder: &Path) -> io::Result<Vec<String>> {
    let script = |(name, archives): &(&str, &[&str])| {
        let paths: Option<Vec<_>> = archives.iter().map(|name| archive(name)).collect();
        Some((format!("lib{name}.a"), format!("GROUP(\"{}\")\n", paths?.join("\" \""))))
    };
    let Some(scripts) = LIBRARIES.iter().map(script).collect::<Option<Vec<_>>>() else {
        return Ok(Vec::new());
    };
    scripts.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
    Ok(vec!["-static".into(), "-no-pie".into(), format!("-L{}", folder.display())])
}

/// The path of a static library, if the C compiler has it.
fn archive(name: &str) -> Option<String> {
    let answer = Command::new("cc").arg(format!("-print-file-name=lib{name}.a")).output().ok()?;
    Some(str::from_utf8(&answer.stdout).ok()?.trim_end().to_owned())
        .filter(|it| it.starts_with('/'))
}
