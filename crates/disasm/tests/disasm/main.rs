//! Tests of the disassembler, most of them through the assembler. The binaries in `data` are
//! clang's and ld.lld's, for `data/references.cl`.

mod edits;
mod info;
mod lossless;
mod text;

use std::collections::BTreeSet;

use gfxas_diag::Source;
use gfxas_disasm::{Disassembly, Options};
use gfxas_object::{Object, Place, Relocation, SymbolKind, link};

macro_rules! compiled {
    ($($processor:literal),*) => {
        [$((
            $processor,
            include_bytes!(concat!("data/", $processor, ".o")),
            include_bytes!(concat!("data/", $processor, ".co")),
        )),*]
    };
}

/// A processor, with its relocatable and its linked object.
const COMPILED: [(&str, &[u8], &[u8]); 4] = compiled!("gfx700", "gfx942", "gfx1201", "gfx1250");

/// The object of a source that must assemble without a word.
fn object(source: &str) -> Object<'static> {
    let source = Source::new("k.s", source);
    let assembly = gfxas_asm::assemble(&source, &Default::default(), &gfxas_asm::no_files);
    let said: String = assembly.diagnostics.iter().map(ToString::to_string).collect();
    assert!(said.is_empty(), "{said}");
    assembly.object.unwrap()
}

fn relocatable(source: &str) -> Vec<u8> {
    object(source).to_bytes()
}

fn linked(source: &str) -> Vec<u8> {
    link::link(&[link::Input::new("k.s", &object(source))], &Default::default()).unwrap()
}

/// A source for a processor.
fn on(processor: &str, body: &str) -> String {
    format!(".amdgcn_target \"amdgcn-amd-amdhsa--{processor}\"\n{body}\n")
}

/// A kernel with its descriptor.
fn kernel(name: &str, body: &str, descriptor: &str) -> String {
    format!(
        ".text\n.globl {name}\n.p2align 8\n.type {name},@function\n{name}:\n{body}\ns_endpgm\n\
         .size {name}, .-{name}\n.rodata\n.p2align 6\n.amdhsa_kernel {name}\n\
         .amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 16\n{descriptor}\n.end_amdhsa_kernel\n"
    )
}

fn source_with(file: &[u8], options: &Options) -> String {
    Disassembly::new(file, options).unwrap().text()
}

fn source(file: &[u8]) -> String {
    source_with(file, &Options::default())
}

/// A file's header, sections, symbols and relocations, in no particular order.
fn facts(file: &[u8]) -> BTreeSet<String> {
    let object = Object::parse(file).unwrap();
    let home = |place| match place {
        Place::Section(id) => object[id].name.to_string(),
        other => format!("{other:?}"),
    };
    let relocation = |within: &str, it: &Relocation| {
        let symbol = it.symbol.map(|id| (&object[id].name, home(object[id].place)));
        format!("{within}+{} {:?} {symbol:?} {}", it.offset, it.kind, it.addend)
    };
    let mut facts = BTreeSet::from([format!("{:?}", object.abi)]);
    for section in &object.sections {
        // The order of a linker's tables is its own affair, and it signs its work.
        let is_linkers = [".dynsym", ".dynstr", ".hash", ".gnu.hash", ".rela.dyn", ".comment"]
            .contains(&&*section.name);
        let data = (!is_linkers).then_some(&section.data);
        let size = section.is_allocated().then_some(section.size());
        facts.insert(format!(
            "{:?} {} {} {size:?} {data:?}",
            section.name, section.address, section.align
        ));
        facts.extend(section.relocations.iter().map(|it| relocation(&section.name, it)));
    }
    facts.extend(object.dynamic_relocations.iter().map(|it| relocation("", it)));
    facts.extend(object.symbols.iter().filter(|it| it.kind != SymbolKind::Section).map(|it| {
        let kind = (it.kind, it.binding, it.visibility);
        format!("{:?} {} {} {} {kind:?}", it.name, home(it.place), it.value, it.size)
    }));
    facts
}

/// Checks that a file comes back the same, and gives its source.
fn round_trip(file: &[u8]) -> String {
    let text = source(file);
    let again =
        if Object::parse(file).unwrap().linked { linked(&text) } else { relocatable(&text) };
    let (before, after) = (facts(file), facts(&again));
    let changed: Vec<_> =
        before.symmetric_difference(&after).map(|fact| format!("{fact:.200}")).collect();
    assert!(changed.is_empty(), "{changed:#?}\n{text}");
    text
}
