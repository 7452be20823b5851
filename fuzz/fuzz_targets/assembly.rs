//! Assembly text. What assembles must read back as an object, and is linked and checked.

#![no_main]

use gfxas::{Assembly, Dialect, Os, Source, Target, Triple};
use gfxas_fuzz::{assembly_options, assert_printable, link_options};
use gfxas_object::Object;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let source = Source::decode("input", bytes);
    let text = source.text();
    // Words anywhere in the text choose the options, so that any source file is a seed.
    let mut options = assembly_options();
    options.target = Some(first_processor(text));
    options.strict = !text.contains("llvm-mc");
    options.debug.generate = text.contains(" -g");
    if text.contains("llvm14") {
        options.dialect = Dialect::Llvm14;
    }
    if text.contains("amdpal") {
        options.triple = Triple::of(Os::Pal);
    }

    // Every included file is the source itself.
    let loader = |_: &_| Ok(bytes.to_vec());
    let assembly = match Assembly::new(&source, &options, &loader) {
        Ok(assembly) => assembly,
        Err(error) => return assert_printable(&error),
    };
    Object::parse(&assembly.object()).expect("our own object reads back");
    if let Ok(linked) = assembly.code_object(&link_options()) {
        Object::parse(&linked).expect("our own code object reads back");
    }
    _ = gfxas::check::source(&source, &options, &loader, &Default::default());
});

fn first_processor(text: &str) -> Target {
    let mut words = text.split(|c: char| !c.is_ascii_alphanumeric());
    let named = words.find_map(gfxas::Processor::named);
    named.map_or_else(|| Target::parse("gfx942").unwrap(), Target::new)
}
