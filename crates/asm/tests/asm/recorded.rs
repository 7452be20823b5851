//! Sources of our own, each with the object that llvm-mc 22 makes of it.
//!
//! A case in `cases/*.txt` is `=== name`, a source, `---`, and the object as text. The name may
//! end in ` for TARGET`, and then in ` in version N`, which llvm-mc 14 answers for N below 4.
//! llvm-mc 23 answers for a source that has a target id which only LLVM 23 writes.
//! `RECORD_WITH=llvm-mc-22 cargo test -p gfxas-asm recorded` writes the objects anew.

use std::fmt::Write as _;
use std::io::Write as _;
use std::process::{Command, Stdio};

use gfxas_asm::{Options, assemble, no_files};
use gfxas_diag::Source;
use gfxas_object::{Object, Place};
use gfxas_target::{CodeObjectVersion, Target};

const FOLDER: &str = "/kernels";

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
                    let object = describe(&run(tool, &Heading::read(name), source));
                    writeln!(recorded, "=== {name}\n{source}---\n{object}").unwrap();
                }
                None => assert_eq!(
                    describe(&ours(&Heading::read(name), source)).trim(),
                    expected.trim(),
                    "{name}"
                ),
            }
        }
        if recorder.is_some() {
            std::fs::write(&path, recorded.trim_end().to_owned() + "\n").unwrap();
        }
    }
}

struct Heading<'a> {
    target: &'a str,
    version: u64,
}

impl<'a> Heading<'a> {
    fn read(name: &'a str) -> Self {
        let (name, version) = name.split_once(" in version ").unwrap_or((name, "6"));
        let target = name.find(" for amdgcn").map(|at| &name[at + " for ".len()..]);
        Self {
            target: target.unwrap_or("amdgcn-amd-amdhsa--gfx900"),
            version: version.parse().unwrap(),
        }
    }
}

fn ours(heading: &Heading, source: &str) -> Vec<u8> {
    let (triple, target) = Target::parse_full(heading.target).unwrap();
    let (source, mut options) = (Source::new("k.s", source), Options::new(target));
    options.triple = triple;
    options.code_object_version = CodeObjectVersion::new(heading.version);
    (options.strict, options.debug.folder) = (false, FOLDER.into());
    let assembly = assemble(&source, &options, &no_files);
    assembly.object.as_ref().unwrap_or_else(|| panic!("{}", crate::report(&assembly))).to_bytes()
}

fn run(tool: &str, heading: &Heading, source: &str) -> Vec<u8> {
    let is_llvm_23 = source.contains("-unknown-gfx");
    let release = if is_llvm_23 {
        "23"
    } else if heading.version < 4 {
        "14"
    } else {
        "22"
    };
    let mut command = Command::new(tool.replace("22", release));
    let (triple, processor) = heading.target.split_once("--").unwrap();
    command.args(["-triple", triple, "-mcpu", processor, "-filetype=obj"]);
    if !is_llvm_23 {
        command.arg(format!("--amdhsa-code-object-version={}", heading.version));
        command.args(["-fdebug-compilation-dir", FOLDER]);
    }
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
    // The OS ABI, its version, and the flags.
    writeln!(out, "header: {} {} {:02x?}", file[7], file[8], &file[48..52]).unwrap();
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
