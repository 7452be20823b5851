//! A large file's plain instructions are encoded ahead of its reader. That must change nothing.

use gfxas_asm::{Options, Origin, assemble, no_files};
use gfxas_diag::Source;
use gfxas_target::Target;

use crate::report;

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
    "/* s_nop 9\ns_nop 9 */",
];

/// Lines that change what later ones mean, or are wrong.
const UPSETTING: &[&str] = &[
    "",
    ".gfxas_wave 64",
    ".macro s_nop count\n.long \\count\n.endm",
    ".bss",
    ".amdgcn.next_free_vgpr = later",
    "v_mov_b32 v0",
    "\u{c}",
    ".end",
];

fn source(upset: &str) -> String {
    let mut random = fastrand::Rng::with_seed(1);
    let mut text = String::from(".file 1 \"k.cl\"\nn = 0\n");
    for line in 0..24_000 {
        let (vgpr, sgpr) = (random.u8(..), random.u8(..100));
        text += &match random.u8(..10) {
            _ if line == 15_000 => upset.into(),
            0 => random.choice(HARMLESS).unwrap().to_string(),
            1 => format!("\tv_cmp_eq_u32_e64 s{sgpr}, v0, v1"),
            _ => format!("\tv_add_f32_e32 v{vgpr}, s{sgpr}, v1"),
        };
        text.push('\n');
    }
    text + "s_nop 0x10001\ns_endpgm"
}

#[test]
fn looking_ahead_changes_no_byte_message_or_origin() {
    for upset in UPSETTING {
        // Nothing is encoded ahead once a macro could be mistaken for an instruction.
        let ways = [("UNUSED", true), ("UNUSED", false), ("unused", true)];
        let [ahead, without_origins, in_turn] = ways.map(|(name, record_origins)| {
            let source = Source::new("k.s", format!(".macro {name}\n.endm\n{}", source(upset)));
            let mut options = Options::new(Target::parse("gfx1030").unwrap());
            (options.strict, options.record_origins) = (false, record_origins);
            options.limits[gfxas_asm::Limit::Errors] = 500;
            let assembly = assemble(&source, &options, &no_files);
            let place = |it: &Origin| (it.section, it.offset, assembly.origins.location(it));
            let places = Vec::from_iter(assembly.origins.instructions().iter().map(place));
            (report(&assembly), assembly.object.map(|object| object.to_bytes()), places)
        });
        assert!(ahead == in_turn, "{upset}");
        assert!(without_origins.0 == in_turn.0 && without_origins.1 == in_turn.1, "{upset}");
        assert!(ahead.2.len() > 20_000 || !upset.is_empty(), "{}", ahead.0);
    }
}

#[test]
fn more_distinct_lines_than_are_remembered_keep_their_own_encodings() {
    let numbers = || (0..u16::MAX).flat_map(|number| [number, number / 2]);
    let source: String = numbers().map(|number| format!("s_movk_i32 s0, {number}\n")).collect();
    let code = crate::text(&source).unwrap();
    assert!(code.chunks(4).map(|word| u16::from_le_bytes([word[0], word[1]])).eq(numbers()));
}
