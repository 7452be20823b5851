//! Instruction bytes, after one byte for the target. Their disassembly must give them back.

#![no_main]

use gfxas::disasm::Disassembly;
use gfxas::{Options, Processor, Target, WaveSize};
use gfxas_isa::Isa;
use gfxas_object::Object;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, code)) = bytes.split_first() else { return };
    let processors: Vec<_> = Processor::all().iter().filter(|it| it.name.contains("gfx")).collect();
    let mut target = Target::new(processors[usize::from(choice & 0x7f) % processors.len()]);
    if choice >= 0x80 && target.supports_wave(WaveSize::Wave64) {
        target.wave = WaveSize::Wave64;
    }

    let isa = Isa::new(&target);
    if let Some((instruction, _)) = isa.decode_as_llvm(code) {
        gfxas_asm::list_instruction(&isa, &instruction, true, &mut String::new());
    }

    let source = Disassembly::of_code(code, target, &Default::default()).unwrap().text();
    let file = gfxas::assemble_object(&source, &Options::default())
        .unwrap_or_else(|error| panic!("{error}\n{source}"));
    assert_eq!(*Object::parse(&file).unwrap().sections[0].data, *code, "{source}");
    gfxas::check::binary("input", &file, &Default::default()).unwrap();
});
