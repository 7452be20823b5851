//! What a wrong statement is told.

use gfxas_isa::{Fault, Isa};

use crate::support::{assemble, bytes, target};

/// The mode, the line, the text at fault, and words that the message or the help must hold.
type Case = (&'static str, &'static str, &'static str, &'static str);

#[rustfmt::skip]
const ERRORS: &[Case] = &[
    ("gfx942",  "v_mov_b23 v0, v1",                    "v_mov_b23",   "did you mean `v_mov_b32`"),
    ("gfx900",  "v_mov_b64 v[0:1], v[2:3]",            "v_mov_b64",   "gfx940 to gfx950, gfx1250 to gfx1251"),
    ("gfx1030", "s_load_b32 s0, s[0:1]",               "s_load_b32",  "it is `s_load_dword` here"),
    ("gfx1200", "v_mov_b16 v0.l, v1.l",                "v_mov_b16",   "+real-true16"),
    ("gfx900",  "v_fma_f32_e32 v0, v1, v2, v3",        "v_fma_f32_e32", "no `_e32` form"),
    ("gfx900",  "v_add_f32 v0, v1",                    "",            "too few operands"),
    ("gfx900",  "v_mov_b32 v0, v1, v2",                "v2",          "too many operands"),
    ("gfx900",  "v_add_f64 v[0:1], v2, v[4:5]",        "v2",          "a VGPR pair, an SGPR pair or an inline constant"),
    ("gfx900",  "v_mov_b32 v256, 0",                   "v256",        "v0 to v255"),
    ("gfx900",  "s_mov_b64 s[1:2], 0",                 "s[1:2]",      "multiple of 2"),
    ("gfx90a",  "v_add_f64 v[1:2], 0, 0",              "v[1:2]",      "even register"),
    ("gfx1100", "s_mov_b32 s0, flat_scratch_lo",       "flat_scratch_lo", "gfx1100 has no"),
    ("gfx900",  "v_fma_f32 v0, 1.5, v1, v2",           "1.5",         "no literal on gfx900"),
    ("gfx1030", "v_fma_f32 v0, 1.5, 2.5, v2",          "2.5",         "only one literal"),
    ("gfx900",  "v_add_f16 v0, 70000.0, v1",           "70000.0",     "16-bit float"),
    ("gfx900",  "v_mov_b32 v0, 0x100000000",           "0x100000000", "4294967295"),
    ("gfx900",  "v_fma_f32 v0, s1, s2, v2",            "s2",          "constant bus"),
    ("gfx900",  "v_cndmask_b32 v0, s1, v1, vcc",       "s1",          "already reads `vcc`"),
    ("gfx1030", "v_fma_f32 v0, -256, 0xffffff00, v1",  "0xffffff00",  "the same sign"),
    ("gfx1201 llvm23", "v_fmac_f16 v0.l, v1.l, v2.l op_sel:[0,0,1,0]", "op_sel:[0,0,1,0]", "the same half"),
    ("gfx1100", "v_cmp_eq_u32 vcc, v0, v1",            "vcc",         "in wave32 a lane mask is `vcc_lo`"),
    ("gfx1100", "v_cndmask_b32 v0, v1, v2, vcc",       "vcc",         "in wave32 a lane mask is `vcc_lo`"),
    ("gfx1100", "s_and_b32 s0, exec, s1",              "exec",        "in wave32 a lane mask is `exec_lo`"),
    ("gfx942",  "v_cmp_eq_u32 vcc_lo, v0, v1",         "vcc_lo",      "in wave64 a lane mask is `vcc`"),
    ("gfx942",  "v_add_co_u32 v0, vcc_lo, v1, v2",     "vcc_lo",      "in wave64 a lane mask is `vcc`"),
    ("gfx942",  "v_cndmask_b32 v0, v1, v2, vcc_lo",    "vcc_lo",      "in wave64 a lane mask is `vcc`"),
    ("gfx942",  "s_and_b64 s[0:1], vcc_lo, exec",      "vcc_lo",      "in wave64 a lane mask is `vcc`"),
    ("gfx900",  "v_add_f32 v0, v1, v2 mul:2 clamp",    "clamp",       "must come before `mul:2`"),
    ("gfx900",  "v_add_f32 v0, v1, v2 clmap",          "clmap",       "did you mean `clamp`"),
    ("gfx1030", "v_mov_b32 v0, v1 row_bcast:15",       "row_bcast",   "gfx1030 has no `row_bcast`"),
    ("gfx900",  "v_mov_b32 v0, v1 row_shl:16",         "row_shl:16",  "from 1 to 15"),
    ("gfx1100", "v_add_f16_e32 v200.l, v1.l, v2.l",    "v200.l",      "v0 to v127"),
    ("gfx1100", "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v2, v2", "v2", "one even and one odd"),
    ("gfx1100", "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v5", "v5", "different banks"),
    ("gfx1100", "v_dual_and_b32 v0, v1, v2 :: v_dual_mov_b32 v1, v4", "v_dual_and_b32", "cannot be paired"),
    ("gfx942",  "v_mfma_f32_32x32x2_f32 a[0:15], v0, v1, a[2:17]", "a[2:17]", "share no register"),
];

/// Lines whose bytes are LLVM's, but do not say what was written.
#[rustfmt::skip]
const LOSSES: &[Case] = &[
    ("gfx900",  "v_rcp_f64 v[0:1], 3.14",                 "3.14",             "high 32 bits"),
    ("gfx900",  "v_max_u16 v0, 1.5, v1",                  "1.5",              "low half"),
    ("gfx900",  "s_mov_b32 scc, s0",                      "scc",              "another register"),
    ("gfx900",  "v_pk_add_f16 v0, v1, v2 op_sel:[0,0,1]", "op_sel:[0,0,1]",   "only 2 elements"),
    ("gfx1250", "s_mov_b64 s[4:5], lit(0x7700000055)",    "lit(0x7700000055)", "32 bits"),
];

fn check(&(_, line, marked, words): &Case, fault: &Fault) {
    let said = format!("{} {}", fault.message, fault.help.as_deref().unwrap_or(""));
    assert!(said.contains(words), "{line}: {said}");
    assert_eq!(&line[fault.range.clone()], marked, "{line}: {said}");
}

#[test]
fn errors_mark_the_fault_and_say_why() {
    for case in ERRORS {
        check(case, &assemble(&Isa::new(&target(case.0)), case.1).expect_err(case.1));
    }
}

#[test]
fn losses_are_reported() {
    for case in LOSSES {
        let (_, losses) = assemble(&Isa::new(&target(case.0)), case.1).expect(case.1);
        check(case, losses.first().expect(case.1));
    }
}

#[test]
fn capitals_pass_where_the_assembler_allows_them() {
    let isa = Isa::new(&target("gfx900"));
    let encode = |line| bytes(&assemble(&isa, line).unwrap().0);
    assert_eq!(
        encode("V_ADD_F32_E64 V0, -V[1], VCC_LO CLAMP"),
        encode("v_add_f32 v0, -v1, vcc_lo clamp")
    );
}
