//! How the source reads.

use gfxas_disasm::{Disassembly, Options};
use gfxas_object::SymbolKind;
use gfxas_target::Target;

use crate::{kernel, linked, object, on, relocatable, round_trip, source_with};

fn of_words(processor: &str, words: &[u32], options: &Options) -> String {
    let code: Vec<_> = words.iter().copied().flat_map(u32::to_le_bytes).collect();
    let text =
        Disassembly::of_code(&code, Target::parse(processor).unwrap(), options).unwrap().text();
    text[text.find("@progbits\n").unwrap() + "@progbits\n".len()..].to_owned()
}

#[test]
fn bits_without_syntax_stay_readable() {
    let text = |words| of_words("gfx1030", words, &Options::default());
    assert_eq!(
        text(&[0xd569_0001, 0x0006_0702]),
        "  v_mul_lo_u32 v1, v2, v3 flip:{0x0, 0x40000}\n"
    );
    assert_eq!(
        of_words("gfx900", &[0x0000_0001], &Options::default()),
        "  v_cndmask_b32_e32 v0, s1, v0, vcc flip:{0x0}\n",
        "two scalar reads are one too many for the constant bus"
    );
    assert_eq!(text(&[0xffff_ffff]), "  .long 0xffffffff\n");
}

#[test]
fn a_listing_shows_addresses_and_words() {
    let mut options = Options::default();
    options.listing = true;
    let text = of_words("gfx900", &[0xbf80_0001, 0xbe80_00ff, 0x1234], &options);
    let lines: Vec<_> =
        text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(
        lines,
        ["s_nop 1 // 00000000: bf800001", "s_mov_b32 s0, 0x1234 // 00000004: be8000ff 00001234"]
    );
}

#[test]
fn colour_adds_nothing_but_colour() {
    let file = crate::COMPILED[1].2;
    let mut options = Options::default();
    options.color = true;
    let colored = source_with(file, &options);
    let plain: String =
        colored.split('\x1b').skip(1).map(|part| &part[part.find('m').unwrap() + 1..]).collect();
    assert_eq!(plain, crate::source(file));
}

#[test]
fn each_kernel_has_its_own_wave_size() {
    let narrow = kernel("narrow", "v_cmp_eq_u32 s4, v1, v2", ".amdhsa_wavefront_size32 1");
    let wide = kernel("wide", "v_cmp_eq_u32 s[6:7], v1, v2", ".amdhsa_wavefront_size32 0");
    let text = round_trip(&linked(&on(
        "gfx1100",
        &format!(".gfxas_wave 64\n{wide}.gfxas_wave 32\n{narrow}"),
    )));
    assert!(
        text.contains("v_cmp_eq_u32_e64 s4, v1, v2")
            && text.contains("v_cmp_eq_u32_e64 s[6:7], v1, v2")
    );
}

#[test]
fn a_mangled_name_is_explained_and_can_be_left_out() {
    let file =
        linked(&on("gfx900", &(kernel("_ZN2ns5scaleIfEEvPT_", "", "") + &kernel("other", "", ""))));
    for name in ["_ZN2ns5scaleIfEEvPT_", "ns::scale<float>", "ns::scale", "scale"] {
        let mut options = Options::default();
        options.kernels.push(name.into());
        let text = source_with(&file, &options);
        assert!(
            text.contains("// void ns::scale<float>(float*)\n") && !text.contains("other"),
            "{text}"
        );
    }
    let mut options = Options::default();
    options.kernels.push("otter".into());
    assert!(
        Disassembly::new(&file, &options)
            .unwrap_err()
            .to_string()
            .contains("did you mean `other`?")
    );
}

#[test]
fn names_stay_text() {
    let body = kernel("k", "s_branch a\na: s_mov_b32 s0, b@abs32@lo\nc:\nd:", "")
        + ".section .odd\n.byte 1";
    for name in [
        "x\"\n.error \"injected\" //",
        "\x1b[2J\u{9b}",
        "v0",
        "exec",
        ".Ltemporary",
        ".",
        "1",
        "größe",
        "a\\",
    ] {
        let mut object = object(&on("gfx900", &body));
        for symbol in object.symbols.iter_mut().filter(|symbol| symbol.kind != SymbolKind::Section)
        {
            symbol.name = match &*symbol.name {
                "k" => name.into(),
                "k.kd" => format!("{name}.kd").into(),
                "b" => format!("{name}b").into(),
                _ => name.into(),
            };
        }
        object.sections.last_mut().unwrap().name = name.into();
        let text = round_trip(&object.to_bytes());
        assert!(text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\n')), "{text}");
        assert!(text.contains(".amdhsa_kernel"), "{text}");
    }
}

#[test]
fn debug_sections_are_left_out_and_said_to_be() {
    let text =
        crate::source(&relocatable(&on("gfx900", "s_endpgm\n.section .debug_info\n.long .text")));
    assert!(
        text.lines().nth(1).unwrap().starts_with("// Debug sections are left out")
            && !text.contains(".debug_info")
    );
}

const HIGH_HALF_MOVE: u32 = 0x7f02_3902;
const LLVM_23_MULTIPLY: [u32; 2] = [0xd72c_0001, 0x0202_0702];

fn of_code(processor: &str, words: &[u32]) -> String {
    round_trip(&relocatable(&on(
        processor,
        &words.iter().map(|it| format!(".long {it}\n")).collect::<String>(),
    )))
}

#[test]
fn code_is_printed_in_the_dialect_that_wrote_it() {
    let text = of_code("gfx1201", &[&[HIGH_HALF_MOVE], &LLVM_23_MULTIPLY[..]].concat());
    assert!(text.contains(".gfxas_dialect llvm23\n") && !text.contains("features"), "{text}");
    assert!(text.ends_with("  v_mov_b16_e32 v1.h, v2.l\n  v_mul_lo_u32 v1, v2, v3\n"), "{text}");

    let text = of_code("gfx1201", &[HIGH_HALF_MOVE, 0xd72c_0001, 0x0002_0702]);
    assert!(text.contains("llvm22\n  .gfxas_features \"+real-true16\"\n"), "{text}");
    assert!(
        !text.contains("flip")
            && !of_code("gfx1201", &[0xd72c_0001, 0x0002_0702]).contains("dialect")
    );
}

#[test]
fn each_function_has_its_own_dialect_unless_one_is_asked_for() {
    let [old, new] = ["old", "new"].map(|name| kernel(name, "v_mul_lo_u32 v1, v2, v3", ""));
    let file = linked(&on("gfx1100", &format!("{old}.gfxas_dialect llvm23\n{new}")));
    assert!(!round_trip(&file).contains("flip"));

    let mut options = Options::default();
    options.dialect = Some(gfxas_target::LlvmVersion::V22);
    assert_eq!(source_with(&file, &options).matches("flip").count(), 1);
}

#[test]
fn an_unknown_opcode_keeps_its_length() {
    let text = of_code("gfx900", &[0xd379_0003, 0x0002_08ff, 0xbf81_0000]);
    assert!(text.ends_with("  .long 0xd3790003, 0x000208ff\n  s_endpgm\n"), "{text}");
}

#[test]
fn a_version_keeps_its_names() {
    assert!(
        of_code("gfx1250", &[0xb080_4009])
            .ends_with("  s_version UC_VERSION_GFX12|UC_VERSION_W32_BIT\n")
    );
}

#[test]
fn the_printed_sgpr_count_covers_a_kernel_and_what_it_calls() {
    let unreserved = ".amdhsa_reserve_vcc 0\n.amdhsa_reserve_flat_scratch 0";
    let callee = ".text\n.type f,@function\nf: s_mov_b32 s13, 0\ns_setpc_b64 s[0:1]\n";
    let kernels = [
        ("small", "s_mov_b32 s9, 0"),
        ("caller", "s_call_b64 s[0:1], f"),
        ("full", "s_mov_b32 s15, 0"),
    ];
    let kernels = kernels.map(|(name, body)| kernel(name, body, unreserved)).concat();
    let text = round_trip(&linked(&on("gfx906:xnack-", &(kernels + callee))));
    let counts = text.lines().filter_map(|line| line.strip_prefix("  .amdhsa_next_free_sgpr "));
    assert_eq!(Vec::from_iter(counts), ["10", "14", "16"]);
}

#[test]
fn a_producers_unused_bits_are_said_once() {
    const ODD_NOP: u32 = 0x7e00_0100;
    // `v_pk_mul_f32` with `op_sel_hi` set for its second source: first a scalar pair, then VGPRs.
    let (scalar, vector) = ([0xcc28_4004, 0x1800_cd9e], [0xcc28_4004, 0x1802_059e]);
    let words = [&[ODD_NOP; 3][..], &[0x7e00_0000], &scalar, &scalar, &vector].concat();
    let text = of_code("gfx1250", &words);
    for line in
        [".gfxas_unused_bits v_nop, 0x100", ".gfxas_unused_bits v_pk_mul_f32, 0x0, 0x10000000"]
    {
        assert!(text.contains(line), "{text}");
    }
    assert_eq!(
        Vec::from_iter(text.lines().filter(|it| it.contains("flip"))),
        ["  v_nop flip:{0x0}"]
    );
}
