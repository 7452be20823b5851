//! Repeated instructions, operands, expressions and macro calls take short ways, as do lines of
//! `.long`. That must change nothing.

use gfxas_asm::{Options, assemble, no_files};
use gfxas_diag::Source;
use gfxas_target::Target;

/// Lines that plain instructions can stand between.
const HARMLESS: &[&str] = &[
    "",
    "  ; only a comment",
    "s_nop 1 // a comment",
    "1: s_nop 2",
    "n = n + 1\ns_movk_i32 s0, n & 255",
    "s_nop = 3",
    "s_cbranch_scc0 1f\ns_nop 0\n1:",
    "s_nop 0x10000",
    ".if n & 1\ns_nop 4\nv_mov_b32 v200, 0\n.else\ns_nop 5\n.endif",
    ".rept 2\ns_nop 6\n.endr",
    ".macro .unused\ns_nop 7\n.endm\n.purgem .unused",
    ".long .amdgcn.next_free_vgpr, .amdgcn.next_free_sgpr\n.amdgcn.next_free_vgpr = 0",
    ".loc 1 7",
    ".section .other\ns_nop 8\n.text",
    ".p2align 4",
    ".long 0x00000001, 0x2",
    ".long 0x00000001 + 1",
    ".if 0\n.long 0x00000001\n.endif",
    "/* s_nop 9\ns_nop 9 */",
];

/// Lines that change what later ones mean, or are wrong.
const UPSETTING: &[&str] = &[
    "",
    ".gfxas_wave 64",
    ".macro s_nop count\n.long \\count\n.endm",
    ".bss",
    ".macro .long words:vararg\n.endm",
    ".long 0x0000000g",
    ".amdgcn.next_free_vgpr = later",
    "v_mov_b32 v0",
    "\u{c}",
    ".end",
];

fn source(upset: &str) -> String {
    let mut random = fastrand::Rng::with_seed(1);
    let mut text = String::from(".file 1 \"k.cl\"\nn = 0\n");
    for line in 0..9000 {
        let (vgpr, sgpr) = (random.u8(..40), random.u8(..20));
        text += &match random.u8(..10) {
            _ if line == 6000 => upset.into(),
            0 => random.choice(HARMLESS).unwrap().to_string(),
            2 => format!(".long 0x{:08X}, 0x{:08x}", random.u32(..), random.u32(..)),
            1 => format!("\tv_cmp_eq_u32_e64 s{sgpr}, v0, v1"),
            _ => format!("\tv_add_f32_e32 v{vgpr}, s{sgpr}, v1"),
        };
        text.push('\n');
    }
    text + "s_nop 0x10001\ns_endpgm"
}

#[test]
fn remembered_lines_and_bare_words_change_no_byte_or_message() {
    for upset in UPSETTING {
        // A number of its own in the blanks of each instruction keeps it from being remembered, and a
        // blank before `.long` keeps that from the direct way.
        let unlike = |(number, line): (usize, &str)| match line.split_once(", ") {
            _ if line.starts_with(".long 0x") => line.replacen(' ', "\t", 1) + "\n",
            Some((front, back)) if line.starts_with('\t') => {
                let blanks = format!("{number:b}").replace('0', " ").replace('1', "\t");
                format!("{front},{blanks}{back}\n")
            }
            _ => format!("{line}\n"),
        };
        let plain = source(upset);
        let varied: String = plain.lines().enumerate().map(unlike).collect();
        let [short, long] = [plain, varied].map(|text| {
            let mut options = Options::new(Target::parse("gfx1030").unwrap());
            (options.strict, options.limits[gfxas_asm::Limit::Errors]) = (false, 500);
            let source = Source::new("k.s", text);
            let assembly = assemble(&source, &options, &no_files);
            let said =
                assembly.diagnostics.into_iter().map(|it| (it.location.unwrap().line, it.message));
            (Vec::from_iter(said), assembly.object.map(|object| object.to_bytes()))
        });
        assert!(short == long, "{upset}");
        assert!(short.1.is_some() || !upset.is_empty(), "{:?}", short.0);
    }
}

#[test]
fn more_distinct_lines_than_are_remembered_keep_their_own_encodings() {
    let numbers = || (0..u16::MAX).flat_map(|number| [number, number / 2]);
    let source: String = numbers().map(|number| format!("s_movk_i32 s0, {number}\n")).collect();
    let code = crate::text(&source).unwrap();
    assert!(code.chunks(4).map(|word| u16::from_le_bytes([word[0], word[1]])).eq(numbers()));
}

/// The words of `.text`.
fn words(source: &str) -> Vec<u32> {
    let code = crate::text(source).unwrap();
    code.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

#[test]
fn a_repeated_line_follows_its_symbols() {
    let source = "
        .macro move to, from
          v_mov_b32 v[\\to], v[\\from]
        .endm
        i = 0
        .rept 3000
          move 8 + 4 * (i & 15), -i & 127
          move i & 1, 3
          .long (i * 3 - 1) >> 1 == 4 || i % 7
          i = i + 1
        .endr";
    let move_to = |to: u32, from: u32| 0x7e00_0300 | to << 17 | from;
    let expected = (0..3000u32).flat_map(|i| {
        let flag = i == 3 || i % 7 != 0;
        [move_to(8 + 4 * (i & 15), i.wrapping_neg() & 127), move_to(i & 1, 3), flag.into()]
    });
    assert!(words(source).into_iter().eq(expected));
}

#[test]
fn a_repeated_expression_follows_a_symbol_that_was_replaced() {
    // `later` keeps the old `n`, so each assignment gives its name to a new symbol.
    let source = "
        n = 0
        .rept 1500
          .long n * 2
          n = later - start
          .long n
          n = \\+ + 1
        .endr
        start: later:";
    assert!(words(source).into_iter().eq((0..1500).flat_map(|round| [2 * round, 0])));
}

#[test]
fn a_repeated_line_follows_the_built_in_register_count() {
    let round = |number| {
        format!("v_mov_b32 v{number}, 0\ns_movk_i32 s0, .amdgcn.next_free_vgpr\n")
            + "s_mov_b32 s0, .amdgcn.next_free_vgpr\n"
    };
    let code = words(&(0..20).map(round).collect::<String>());
    let counts = code.chunks(3).map(|round| [round[1] & 0xffff, (round[2] & 0xff) - 128]);
    assert!(counts.eq((1..=20).map(|count| [count; 2])));
}

#[test]
fn a_known_mnemonic_can_become_a_label_a_symbol_or_a_macro() {
    let source = "
        s_nop 1
        s_nop = 2
        s_nop s_nop
        s_endpgm
        s_endpgm : s_nop 3
        .macro s_nop count
          .long \\count
        .endm
        s_nop 1
        .purgem s_nop
        s_nop 1";
    let nop = |count: u32| 0xbf80_0000 | count;
    assert_eq!(words(source), [nop(1), nop(2), 0xbf81_0000, nop(3), 1, nop(1)]);
}

#[test]
fn a_long_line_means_what_a_short_one_does() {
    for blanks in (200..280).map(|count| " ".repeat(count)) {
        let source = format!("n = 4\nv_add_f32 v1, 1.0, v[n]\nv_add_f32 v1, 1.0,{blanks}v[n]");
        assert_eq!(words(&source), [0x0202_08f2; 2], "{}", blanks.len());
    }
}
