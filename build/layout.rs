//! Lays the program out for a quick start and a small file, where Rust links with its own LLD.
//!
//! Linux maps a program 64 KiB at a time, as it is first used. The functions that assemble a kernel
//! are a tenth of the code, so putting them side by side spares a run most of those page faults.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use crate::variable;

/// Written by `cargo xtask hot-functions`. In a name, `*` stands for a hash. A name that the
/// program no longer has does no harm.
const HOT_FUNCTIONS: &str = include_str!("hot-functions.txt");

/// Every run uses these, and they would otherwise follow all the code.
const C_LIBRARY_STUBS: &str =
    ".init : { KEEP(*(.init)) }\n.fini : { KEEP(*(.fini)) }\n.iplt : { *(.iplt) }";

/// Writes the linker's scripts into a folder, and gives the arguments that use them.
pub fn link_arguments(folder: &Path) -> io::Result<Vec<String>> {
    let Some(lld_folder) = lld_folder() else { return Ok(Vec::new()) };
    // Each Rust function has a section of its own, and only a script can match a pattern. The C
    // library's have none, so they are ordered by symbol.
    let (patterns, symbols): (Vec<_>, Vec<_>) =
        HOT_FUNCTIONS.lines().partition(|name| name.starts_with("_ZN") || name.starts_with("_R"));
    let (script_file, order_file) = (folder.join("layout.ld"), folder.join("order.txt"));
    fs::write(&script_file, script(&patterns, needs_unwinding(folder)))?;
    fs::write(&order_file, symbols.join("\n"))?;
    let for_linker = [
        format!("--script={}", script_file.display()),
        format!("--symbol-ordering-file={}", order_file.display()),
        "--no-warn-symbol-ordering".into(),
        "--icf=all".into(),
        // With tables and code in one segment, Linux can map 2 MiB of a cached file at a time.
        "--no-rosegment".into(),
        // From LLD 21, this builds the file in memory and writes it in one piece. Linux then caches
        // it in larger pages, as it does a copy.
        "--mmap-output-file".into(),
    ];
    let mut arguments = vec!["-fuse-ld=lld".into(), format!("-B{}", lld_folder.display())];
    arguments.extend(for_linker.into_iter().flat_map(|it| ["-Xlinker".into(), it]));
    Ok(arguments)
}

fn script(patterns: &[&str], needs_unwinding: bool) -> String {
    let sections = |name| format!("*(.text.{name} .text.unlikely.{name})\n");
    let hot: String = patterns.iter().map(sections).collect();
    let unwinding = if needs_unwinding { "" } else { "/DISCARD/ : { *(.eh_frame) }" };
    let sections = format!(".text.hot : {{\n{hot}}}\n{C_LIBRARY_STUBS}\n{unwinding}");
    format!("SECTIONS {{\n{sections}\n}} INSERT BEFORE .text;\n")
}

/// In the `release` profile a panic aborts, so only a debugger or a profiler would unwind the stack.
/// Cargo tells a script neither the profile nor its `panic`, but names a folder after the profile.
fn needs_unwinding(out_folder: &Path) -> bool {
    let profile = out_folder.ancestors().nth(3).and_then(Path::file_name);
    profile.is_none_or(|name| name != "release") || variable("DEBUG") == "true"
}

/// The folder of the toolchain's `ld.lld`, on the one target where Rust prefers that linker.
fn lld_folder() -> Option<PathBuf> {
    (variable("TARGET") == "x86_64-unknown-linux-gnu").then_some(())?;
    let answer = Command::new(variable("RUSTC")).arg("--print=target-libdir").output().ok()?;
    let libraries = Path::new(str::from_utf8(&answer.stdout).ok()?.trim_end());
    Some(libraries.with_file_name("bin/gcc-ld")).filter(|it| it.join("ld.lld").exists())
}
