//! gfx10.1 misreads a branch over 63 words. The expected words are llvm-mc 22's.

use gfxas_asm::Options;
use gfxas_target::Target;

use crate::text_with;

const NOP: u32 = 0xbf80_0000;
const BRANCH: u32 = 0xbf82_0000;

/// The words of `start`, which is followed by so many words and then by `end`.
fn words(processor: &str, start: &str, between: usize, end: &str) -> Vec<u32> {
    let source = format!("{start}\n.rept {between}\nv_nop\n.endr\n{end}\n");
    let bytes = text_with(&source, &Options::new(Target::parse(processor).unwrap())).unwrap();
    let words = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes);
    words.take_while(|&word| word != 0x7e00_0000).collect()
}

#[test]
fn only_a_plain_branch_to_a_label_63_words_on_is_padded() {
    for processor in ["gfx1010", "gfx1013", "gfx10-1-generic"] {
        assert_eq!(words(processor, "s_branch a", 63, "a:"), [BRANCH | 64, NOP]);
    }
    assert_eq!(words("gfx1010", "s_cbranch_scc0 a", 63, "a:"), [0xbf84_0040, NOP]);
    assert_eq!(words("gfx1010", "s_branch a", 62, "a:"), [BRANCH | 62]);
    assert_eq!(words("gfx1010", "s_branch a", 64, "a:"), [BRANCH | 64]);
    assert_eq!(words("gfx1010", "s_branch 63", 63, ""), [BRANCH | 63]);
    assert_eq!(words("gfx1010", "s_call_b64 s[0:1], a", 63, "a:"), [0xbb00_003f]);
    assert_eq!(words("gfx1030", "s_branch a", 63, "a:"), [BRANCH | 63]);
}

#[test]
fn padding_one_branch_can_bring_another_to_63() {
    let padded = words("gfx1010", "s_branch a\ns_branch b", 61, "a: v_nop\nv_nop\nb:");
    assert_eq!(padded, [BRANCH | 64, NOP, BRANCH | 64, NOP]);
}
