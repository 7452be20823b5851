//! `cargo xtask hot-functions`: lists the functions that assembling a kernel runs, so that the
//! build can put them side by side.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use super::generated::SHAPES;
use super::inputs::PROCESSOR;
use super::race::Call;
use super::{Bench, TRIPLE, build_release};
use crate::Result;

pub fn record() -> Result {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let folder = root.join("target/hot-functions");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["--config", "profile.release.package.gfxas.strip=false"]);
    let bench = Bench { gfxas: build_release(cargo, &folder)?, llvm_suffix: String::new(), folder };

    let [wrapper, output] = ["wrapper.s", "output"].map(|name| bench.folder.join(name));
    let flags = [&format!("-triple={TRIPLE}"), &format!("-mcpu={PROCESSOR}"), "-filetype=obj"];
    let mc = || bench.profiled("mc").args(flags).args(["-I.", "--defsym=unused=1"]);
    let mut names = BTreeSet::new();
    for shape in &SHAPES {
        let source = bench.generated(shape)?;
        fs::write(&wrapper, format!(".include \"{}\"\n", source.display()))?;
        for input in [&source, &wrapper] {
            names.extend(bench.functions(&mc().args([input]).writing(&output))?);
        }
    }
    for example in fs::read_dir(root.join("examples"))? {
        let call = bench.profiled("asm").args([example?.path()]).writing(&output);
        names.extend(bench.functions(&call)?);
    }
    let lines: String = names.into_iter().map(|name| name + "\n").collect();
    Ok(fs::write(root.join("build/hot-functions.txt"), lines)?)
}

impl Bench {
    fn profiled(&self, command: &str) -> Call {
        let file = format!("--callgrind-out-file={}/profile", self.folder.display());
        let flags = ["--tool=callgrind", "--demangle=no", "--compress-strings=no", &file];
        Call::new("valgrind").args(flags).args([&self.gfxas]).args([command])
    }

    /// The functions that a profiled call runs.
    fn functions(&self, call: &Call) -> Result<Vec<String>> {
        call.run()?;
        let profile = fs::read_to_string(self.folder.join("profile"))?;
        // Callgrind puts the depth of a recursion after a quote, and an address for no name.
        let names = profile.lines().filter_map(|line| line.strip_prefix("fn=")?.split('\'').next());
        Ok(names.filter(|name| !name.starts_with(['0', '('])).map(without_hashes).collect())
    }
}

/// A pattern for a name, with `*` for the hashes that change with the compiler and its flags.
fn without_hashes(name: &str) -> String {
    if let Some((path, _)) = name.rsplit_once("17h").filter(|_| name.starts_with("_ZN")) {
        return format!("{path}17h*");
    }
    if !name.starts_with("_R") {
        return name.into();
    }
    // The standard library's names have `Cs`, a hash and `_` before each crate.
    let (mut pattern, mut rest) = (String::new(), name);
    while let Some((front, back)) = rest.split_once("Cs") {
        pattern += &format!("{front}Cs*_");
        rest = back.split_once('_').map_or("", |(_, after)| after);
    }
    pattern + rest
}

#[test]
fn hashes_become_wildcards() {
    for (name, pattern) in [
        ("_ZN5gfxas3cli3run17h0123456789abcdefE", "_ZN5gfxas3cli3run17h*"),
        ("_RNvNtCs1aB_3std2fs4readCs9Z_4core", "_RNvNtCs*_3std2fs4readCs*_4core"),
        ("malloc", "malloc"),
    ] {
        assert_eq!(without_hashes(name), pattern);
    }
}
