//! A large file's repeated instructions and lines of `.long` take short ways. That must change nothing.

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
