//! Unedited source gives back what it was made from.

use fastrand::Rng;
use gfxas_disasm::{Disassembly, Options, summarize};
use gfxas_object::Object;
use gfxas_target::{Processor, Target, WaveSize};

use crate::{COMPILED, kernel, linked, object, on, relocatable, round_trip};

#[test]
fn compiled_objects_come_back() {
    for (processor, relocatable, linked) in COMPILED {
        for file in [relocatable, linked] {
            let text = round_trip(file);
            assert!(text.contains(".amdhsa_kernel calls\n") && text.contains(".amdgpu_metadata\n"));
            assert!(!text.contains(".reloc") && !text.contains("warning"), "{processor}: {text}");
        }
    }
}

/// Words with few or many bits set are likelier to be instructions than uniform ones are.
fn random_code(random: &mut Rng) -> Vec<u8> {
    let word = |_| {
        let (bits, mask) = (random.u32(..), random.u32(..) | 0xff80_0000);
        match random.usize(..4) {
            0 => bits,
            1 => bits | 0x8000_0000,
            2 => bits & mask | 0xc000_0000,
            _ => bits & mask & 0xbfff_00ff | 0xbe80_0000,
        }
    };
    let mut code: Vec<_> = (0..1500).map(word).flat_map(u32::to_le_bytes).collect();
    code.truncate(code.len() - random.usize(..4));
    code
}

#[test]
fn any_bytes_come_back_on_every_processor() {
    let mut random = Rng::with_seed(0x9e37_79b9);
    for processor in Processor::all().iter().filter(|processor| processor.elf_machine != 0) {
        let mut target = Target::new(processor);
        for wave in [WaveSize::Wave32, WaveSize::Wave64] {
            if target.supports_wave(wave) {
                target.wave = wave;
                let code = random_code(&mut random);
                let text = Disassembly::of_code(&code, target, &Options::default()).unwrap().text();
                assert!(object(&text).sections[0].data == code, "{}", processor.name);
                assert!(text.matches("\n  v_").count() > 50, "{}: {text}", processor.name);
            }
        }
    }
}

#[test]
fn any_descriptor_comes_back_as_a_block() {
    let mut random = Rng::with_seed(7);
    for processor in ["gfx600", "gfx802", "gfx900", "gfx1030", "gfx1100", "gfx1201", "gfx1250"] {
        let mut object = object(&on(processor, &kernel("k", "", "")));
        for _ in 0..20 {
            let rodata = object.section_named(".rodata").unwrap();
            let descriptor = object[rodata].data.to_mut();
            descriptor.fill_with(|| random.u8(..));
            descriptor[16..24].fill(0);
            assert!(round_trip(&object.to_bytes()).contains(".amdhsa_kernel k\n"));
        }
    }
}

#[test]
fn another_linkers_addresses_are_kept() {
    let pins = ".gfxas_address .rodata, 0x3000\n.gfxas_address .text, 0x10000\n";
    let file = linked(&on("gfx900", &(pins.to_owned() + &kernel("k", "", ""))));
    let object = Object::parse(&file).unwrap();
    assert_eq!(object[object.section_named(".text").unwrap()].address, 0x10000);
    round_trip(&file);
}

#[test]
fn every_kind_of_section_symbol_and_relocation_comes_back() {
    let body = r#"
        .file "k.cl"
        .weak maybe
        .globl outside, typed
        .type typed,@function
        .comm common, 12, 4
        .amdgpu_lds shared, 256, 16
        .set number, -5
        start: s_mov_b32 s0, outside@abs32@lo
        inside = .-2
        s_mov_b32 s1, outside+8
        s_cbranch_scc0 f
        s_mov_b32 s2, shared@abs32@lo
        .reloc ., R_AMDGPU_NONE, maybe
        s_endpgm
        .byte 1
        .set past, start + 1000
        .section .text.f,"axG",@progbits,f,comdat
        .weak f
        f: s_endpgm
        .section .text.f,"ax",@progbits,unique,1
        s_nop 1
        .section .sizes,"o",@progbits,start
        .quad start + 4
        .section .rodata.str,"aMS",@progbits,1
        .asciz "some \"text\"\n"
        .data
        .byte 3
        .quad outside - ., common
        .long maybe - 3
        .bss
        .zero 100
        middle: .zero 28
        .section .note.other,"a",@note
        .p2align 2
        .long 4, 3, 77
        .ascii "GNU\0abc\0"
    "#;
    round_trip(&relocatable(&on("gfx906", body)));
}

#[test]
fn other_versions_and_runtimes_come_back() {
    for version in 3..=6 {
        let body = format!(".amdhsa_code_object_version {version}\n{}", kernel("k", "", ""));
        round_trip(&linked(&on("gfx906", &body)));
    }
    let body = "s_mov_b32 s0, table@abs32@lo+12\n.data\n.long 0\ntable: .quad table+4\n";
    for os in ["amdpal", "mesa3d"] {
        round_trip(&relocatable(&on("gfx1030", body).replace("amdhsa", os)));
    }
}

#[test]
fn version_2_comes_back_as_its_directives() {
    let body = ".hsa_code_object_version 2,1\n.hsa_code_object_isa 8,0,3,\"AMD\",\"AMDGPU\"\n\
                .text\n.globl k\n.p2align 8\n.amdgpu_hsa_kernel k\nk:\n.amd_kernel_code_t\n\
                kernarg_segment_byte_size = 24\n.end_amd_kernel_code_t\ns_endpgm";
    let text = round_trip(&linked(&on("gfx803", body)));
    for expected in [".hsa_code_object_isa 8,0,3", "kernarg_segment_byte_size = 24", "s_endpgm"] {
        assert!(text.contains(expected), "{text}");
    }
}

#[test]
fn damage_is_an_error_or_gives_source_and_never_a_panic() {
    let mut random = Rng::with_seed(11);
    for (_, relocatable, linked) in COMPILED {
        for file in [relocatable, linked] {
            assert!(Disassembly::new(&file[..file.len() - 1], &Options::default()).is_err());
            for round in 0..100 {
                let mut damaged = file.to_vec();
                // The tables that describe the file are in its last part.
                let start = if round % 2 == 0 { 0 } else { file.len() * 2 / 3 };
                for _ in 0..8 {
                    damaged[start + random.usize(..file.len() - start)] = random.u8(..);
                }
                let mut options = Options::default();
                options.kernels.extend((round % 4 == 1).then(|| "calls".to_owned()));
                let _ = Disassembly::new(&damaged, &options).map(|it| it.text());
                let _ = summarize(&damaged);
            }
        }
    }
}

#[test]
fn code_that_several_threads_read_comes_back() {
    let function = |number: usize| {
        let step = |it| format!("v_add_f32 v{}, {}.5, v{}\n", it % 64, it % 300 + 9, number % 50);
        let steps: String = (number..number + 200).map(step).collect();
        format!(
            ".type f{number},@function\nf{number}:\n{steps}s_cbranch_scc0 f{number}\ns_endpgm\n"
        )
    };
    let functions: String = (0..100).map(function).collect();
    let text = round_trip(&relocatable(&on("gfx942", &functions)));
    assert_eq!(text.matches("v_add_f32").count(), 20_000);
}

#[test]
fn a_branch_that_a_label_would_get_padded_stays_a_number() {
    let file = relocatable(&on("gfx1010", "s_branch 63\n.rept 64\nv_nop\n.endr"));
    assert!(round_trip(&file).contains("s_branch 63"));
}
