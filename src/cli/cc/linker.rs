//! ld.lld's command line: what `cc` hands on, and what a link named `ld.lld` is given.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use gfxas::LinkOptions;

use super::words::{Word, Words, unsupported};
use super::{LLVM_VERSION, response};
use crate::cli::report::{Outcome, usage};
use crate::cli::{files, link};

const HELP: &str = "\
Link with ld.lld's command line

Usage: ld.lld -shared [FLAGS] OBJECT... -o FILE

Flags:
  --build-id[=STYLE], --no-undefined, -z defs, -z undefs, --max-output-size=BYTES

Flags that cannot change the output, such as -plugin-opt, are passed over. Any other is refused.
";

/// Flags, without their dashes or a value after `=`, that cannot change a link of plain objects.
const HARMLESS: &[&str] = &[
    "color-diagnostics",
    "end-group",
    "error-limit",
    "fatal-warnings",
    "no-color-diagnostics",
    "no-gc-sections",
    "no-whole-archive",
    "O1",
    "plugin-opt",
    "start-group",
    "threads",
    "whole-archive",
];

/// Applies one flag to `linking`.
pub fn read_flag(linking: &mut LinkOptions, written: &str, words: &mut Words) -> Outcome {
    if written == "-mllvm" || written.starts_with("-L") {
        return words.path(written, if written == "-mllvm" { written } else { "-L" }).map(drop);
    }
    let keyword = words.value(written, "-z")?.map(|keyword| format!("-z {keyword}"));
    let written = keyword.as_deref().unwrap_or(written);
    let word = written.trim_start_matches('-');
    match word.split_once('=').unwrap_or((word, "")) {
        ("shared", _) => {}
        ("no-undefined" | "z defs", _) => linking.allow_undefined = false,
        ("z undefs", _) | ("unresolved-symbols", "ignore-all") => linking.allow_undefined = true,
        ("build-id", "none") => linking.build_id = None,
        ("build-id", style) => {
            let style = if style.is_empty() { "sha1" } else { style };
            linking.build_id = Some(style.parse().map_err(usage)?)
        }
        ("max-output-size", size) if let Ok(size) = size.parse() => linking.max_output_size = size,
        ("m", "") if words.value(written, "-m")?.as_deref() == Some("elf64_amdgpu") => {}
        (name, _) if HARMLESS.contains(&name) || name.starts_with("lto-") => {}
        _ => return Err(unsupported(written, "linker ")),
    }
    Ok(())
}

/// Links as `ld.lld` does, where a symbol that no input defines is left for the loader.
pub fn run(words: Vec<OsString>) -> Outcome {
    let mut words = Words(response::expand(words)?.into_iter());
    let (mut inputs, mut output, mut is_shared) = (Vec::new(), PathBuf::from("a.out"), false);
    let mut linking = LinkOptions::default();
    linking.allow_undefined = true;
    while let Some(word) = words.next_word()? {
        let flag = match word {
            Word::Flag(flag) => flag,
            Word::Input(path) => {
                inputs.push(path);
                continue;
            }
        };
        match &*flag {
            "--help" | "-help" => return files::write(Path::new("-"), HELP.as_bytes()),
            "--version" | "-v" | "-V" => {
                let own = env!("CARGO_PKG_VERSION");
                let version = format!("gfxas {own}, in place of LLD {LLVM_VERSION}\n");
                files::write(Path::new("-"), version.as_bytes())?;
                if flag == "--version" || inputs.is_empty() && words.0.len() == 0 {
                    return Ok(());
                }
            }
            "-shared" | "--shared" | "-Bshareable" => is_shared = true,
            "-flavor" if words.value(&flag, &flag)?.as_deref() == Some("gnu") => {}
            _ if let Some(path) = words.path(&flag, "--output")? => output = path.into(),
            _ if let Some(path) = words.path(&flag, "-o")? => output = path.into(),
            _ => read_flag(&mut linking, &flag, &mut words)?,
        }
    }
    if inputs.is_empty() {
        return Err(usage("there are no input files"));
    }
    if !is_shared {
        return Err(usage("a code object is a shared object, so the link needs `-shared`"));
    }
    link::link_files(&inputs, &output, &linking)
}
