//! Paths through long jumps, unknown words and gfx1250's high registers.

use crate::support::*;

#[test]
fn a_long_jump_is_followed_on_both_of_its_sides() {
    let jump = |label: &str| {
        format!(
            "global_load_dword v1, v0, s[0:1] | s_getpc_b64 s[4:5] | after: s_add_i32 s6, {label} - after, 0 | \
             s_cmp_ge_i32 s6, 0 | s_cbranch_scc1 1f | s_abs_i32 s6, s6 | s_sub_u32 s4, s4, s6 | \
             s_subb_u32 s5, s5, 0 | s_setpc_b64 s[4:5] | \
             1: s_add_u32 s4, s4, s6 | s_addc_u32 s5, s5, 0 | s_setpc_b64 s[4:5]"
        )
    };
    let user = "use: v_mov_b32 v2, v1 | s_endpgm";
    for (text, finding) in [
        (format!("s_branch go | {user} | go: {}", jump("use")), "read-before-wait@2"),
        (format!("{} | {user}", jump("use")), "read-before-wait@13"),
    ] {
        assert_eq!(found("gfx942", &text), [finding]);
        assert!(!check("gfx942", &text).gaps.iter().any(|gap| gap.contains("be followed")));
    }
}

#[test]
fn checking_goes_on_after_an_unknown_word() {
    let text = "ds_read_b32 v1, v0 | .long 0xffffffff, 0xffffffff | v_mov_b32 v2, v1";
    assert_eq!(
        leveled("gfx942", text),
        ["warning unknown-instruction@2", "error read-before-wait@3"]
    );
    assert_clean("gfx942", "s_endpgm | .long 0xffffffff");
}

#[test]
fn high_bits_hold_across_a_branch() {
    let text = "ds_load_b32 v1, v0 | s_set_vgpr_msb 1 | s_branch 1f | \
                2: v_mov_b32 v2, v1 | s_endpgm | 1: s_branch 2b";
    assert_clean("gfx1250", text);
    assert_eq!(found("gfx1250", &text.replace("msb 1", "msb 0x40")), ["read-before-wait@4"]);
}
