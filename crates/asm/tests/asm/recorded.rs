//! Sources of our own, each with the object that llvm-mc 22 makes of it.
//!
//! A case in `cases/*.txt` is `=== name`, a source, `---`, and the object as text.
//! `RECORD_WITH=llvm-mc-22 cargo test -p gfxas-asm recorded` writes the objects anew.

use std::fmt::Write as _;
use std::io::Write as _;
use std::process::{Command, Stdio};

use gfxas_asm::{assemble, no_files};
use gfxas_diag::Source;
use gfxas_object::{Object, Place};

const FOLDER: &str = "/work";

#[test]
fn objects_are_llvms() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/asm/cases");
    let recorder = std::env::var("RECORD_WITH").ok();
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let (contents, mut recorded) = (std::fs::read_to_string(&path).unwrap(), String::new());
        for case in contents.split("=== ").skip(1) {
            let (name, rest) = case.split_once('\n').unwrap();
            let (source, expected) = rest.rsplit_once("---\n").unwrap();
            match &recorder {
                Some(tool) => {
                    let object = describe(&run(tool, source));
                    writeln!(recorded, "=== {name}\n{source}---\n{object}").unwrap();
                }
                None => assert_eq!(describe(&ours(source)).trim(), expected.trim(), "{name}"),
            }
        }
        if recorder.is_some() {
            std::fs::write(&path, recorded.trim_end().to_owned() + "\n").unwrap();
        }
    }
}

fn ours(source: &str) -> Vec<u8> {
    let (source, mut options) = (Source::new("k.s", source), crate::options());
    (options.strict, options.debug.folder) = (false, FOLDER.into());
    let assembly = assemble(&source, &options, &no_files);
    assembly.object.as_ref().unwrap_or_else(|| panic!("{}", crate::report(&assembly))).to_bytes()
}

fn run(tool: &str, source: &str) -> Vec<u8> {
    let mut command = Command::new(tool);
    command.args(["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx900", "-filetype=obj"]);
    command.args(["-fdebug-compilation-dir", FOLDER]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    child.wait_with_output().unwrap().stdout
}

fn describe(file: &[u8]) -> String {
    let (object, mut out) = (Object::parse(file).unwrap(), String::new());
    let place = |place| match place {
        Place::Section(id) => object[id].name.to_string(),
        other => format!("{other:?}"),
    };
    for section in &object.sections {
        let (name, kind, flags, align) =
            (&section.name, section.kind, section.flags, section.align);
        write!(out, "{name}: type {kind:#x}, flags {flags:#x}, align {align}").unwrap();
        writeln!(out, ", entry {}, size {}", section.entry_size, section.size()).unwrap();
        for row in section.data.chunks(40) {
            let word = |word: &[u8]| word.iter().map(|byte| format!("{byte:02x}")).collect();
            writeln!(out, "  {}", row.chunks(4).map(word).collect::<Vec<String>>().join(" "))
                .unwrap();
        }
        for relocation in &section.relocations {
            let base = relocation.symbol.map(|id| &object[id]).map_or(String::new(), |symbol| {
                if symbol.name.is_empty() { place(symbol.place) } else { symbol.name.to_string() }
            });
            let (offset, kind) = (relocation.offset, relocation.kind);
            writeln!(out, "  at {offset}: {kind:?} {base}{:+}", relocation.addend).unwrap();
        }
    }
    for symbol in object.symbols.iter().filter(|symbol| !symbol.name.is_empty()) {
        write!(out, "{} = {}+{}", symbol.name, place(symbol.place), symbol.value).unwrap();
        let (binding, visibility) = (symbol.binding, symbol.visibility);
        writeln!(out, ": {binding:?} {visibility:?} {:?}, size {}", symbol.kind, symbol.size)
            .unwrap();
    }
    out
}
