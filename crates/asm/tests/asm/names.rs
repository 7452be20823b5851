//! Named registers.

use gfxas_asm::{Options, assemble, no_files};
use gfxas_diag::Source;
use gfxas_isa::{File, Register};
use gfxas_target::Target;

use crate::text_with;

/// The code of a source whose lines are joined by ` | `, or else the report.
fn code(processor: &str, source: &str) -> Result<Vec<u8>, String> {
    text_with(&source.replace(" | ", "\n"), &Options::new(Target::parse(processor).unwrap()))
}

#[test]
fn names_give_the_bytes_of_their_numbers() {
    for (processor, named, numbered) in [
        ("gfx900", ".vgpr x | .vgpr t, 2 | v_mov_b32 t[1], x", "v_mov_b32 v2, v0"),
        ("gfx942", ".vgpr x | .vgpr t, 2 | .vgpr y | v_mov_b32 t[1], y", "v_mov_b32 v3, v1"),
        (
            "gfx900",
            ".sgpr x | .sgpr d, 4 | s_load_dwordx2 d[2:3], d[0:1], x",
            "s_load_dwordx2 s[6:7], s[4:5], s0",
        ),
        (
            "gfx908",
            ".agpr acc, 64 | .vgpr x | v_accvgpr_read_b32 x, acc[63]",
            "v_accvgpr_read_b32 v0, a63",
        ),
        ("gfx908", ".vgpr a | v_accvgpr_read_b32 a, a[7]", "v_accvgpr_read_b32 v0, a7"),
        (
            "gfx900",
            ".vgpr a, 2 | n = 1 | v_add_f32 a[n - 1], -|a[n]|, abs(a[0])",
            "v_add_f32 v0, -|v1|, |v0|",
        ),
        (
            "gfx900",
            ".vgpr offset = v[3 + 1] | ds_read_b32 offset, offset offset:8",
            "ds_read_b32 v4, v4 offset:8",
        ),
        (
            "gfx900",
            "v_mov_b32 v0, v2 | .vgpr x | .vgpr y | v_mov_b32 x, y",
            "v_mov_b32 v0, v2 | v_mov_b32 v1, v3",
        ),
        (
            "gfx900",
            ".vgpr x = v0 | v_mov_b32 v1, v0 | .vgpr y | v_mov_b32 y, x",
            "v_mov_b32 v1, v0 | v_mov_b32 v2, v0",
        ),
        (
            "gfx900",
            ".vgpr x | .release x | v_mov_b32 v0, 1 | v_mov_b32 v1, v0",
            "v_mov_b32 v0, 1 | v_mov_b32 v1, v0",
        ),
        (
            "gfx900",
            "v_mov_b32 v0, 1 | .globl k | k: .vgpr x | v_mov_b32 x, 2",
            "v_mov_b32 v0, 1 | v_mov_b32 v0, 2",
        ),
        (
            "gfx900",
            ".sgpr x = s7 | .ifdef x | s_mov_b32 x, .amdgcn.next_free_sgpr | .endif",
            "s_mov_b32 s7, 0",
        ),
        (
            "gfx1030",
            ".vgpr x = v9 | .vgpr y | .sgpr d, 8 | image_load x, [x, y], d dmask:1 dim:2D",
            "image_load v9, [v9, v0], s[0:7] dmask:1 dim:2D",
        ),
        (
            "gfx1100",
            ".vgpr x | .vgpr y | v_dual_mov_b32 x, y :: v_dual_mov_b32 y, x",
            "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v0",
        ),
        (
            "gfx1100",
            ".gfxas_features \"+real-true16\" | .vgpr x | .vgpr t, 2 | v_mov_b16 x.h, t[1].l",
            ".gfxas_features \"+real-true16\" | v_mov_b16 v0.h, v2.l",
        ),
        (
            "gfx900",
            ".rept 3000 | .vgpr x = v[\\+ & 7] | v_mov_b32 x, 0 | .release x | .endr",
            ".rept 3000 | v_mov_b32 v[\\+ & 7], 0 | .endr",
        ),
    ] {
        assert_eq!(code(processor, named), Ok(code(processor, numbered).unwrap()), "{named}");
    }
}

#[test]
fn a_misused_name_is_shown_with_its_declaration() {
    for (source, error, note) in [
        (".vgpr t, 4 | v_mov_b32 t[4], 0", "2:11: error: there is no `t[4]`", "1:7: note"),
        (".vgpr t, 4 | v_mov_b32 v9, -t[-1]", "2:16: error: there is no `t[-1]`", "1:7: note"),
        (
            ".vgpr x | .release x | v_mov_b32 v1, x",
            "3:15: error: `x` has been released",
            "2:10: note",
        ),
        (".vgpr x | .release x | .release x", "3:10: error: `x` has been released", "2:10: note"),
        (
            ".sgpr p = s[4:5] | .sgpr n = s5",
            "2:11: error: `n` and `p` would both name s5",
            "1:7: note",
        ),
        (".vgpr t, 200 | .vgpr u, 57", "2:7: error: no aligned run of 57 VGPRs", "1:7: note"),
        (".vgpr x | v_mov_b32 x, v0", "2:14: error: `v0` is named by number", "1:7: note"),
        (".vgpr x | v_mov_b32 v[1 - 1], 0", "2:11: error: `v0` is named by number", "1:7: note"),
        (
            ".vgpr x | .release x | v_mov_b32 v1, v0",
            "3:15: error: `v0` is named by number",
            "1:7: note",
        ),
        (".vgpr x | .vgpr x", "2:7: error: `x` is already defined", "1:7: note"),
        (".vgpr x | x = 1", "2:1: error: `x` is already defined", "1:7: note"),
        (".vgpr x | v_mov_b32 v[x + 1], 0", "2:13: error: `x` is a register", "1:7: note"),
        ("v_mov_b32 v1, x | .vgpr x", "2:7: error: `x` is used as a symbol", "1:15: note"),
    ] {
        let said = code("gfx900", source).expect_err(source);
        assert!(
            said.starts_with(&format!("k.s:{error}")) && said.contains(note),
            "{source}\n{said}"
        );
    }
}

#[test]
fn a_misspelt_name_gets_a_suggestion() {
    for (operand, is_near) in [("tidd", true), ("tyle[1]", true), ("s1", false), ("tile", false)] {
        let source = format!(".vgpr tid | .vgpr tile, 2 | .vgpr s_1 | v_mov_b32 {operand}, 0");
        let said = code("gfx900", &source).expect_err(operand);
        assert_eq!(said.contains("did you mean `ti"), is_near, "{said}");
        assert!(!said.contains("mean `s_1`"), "{said}");
    }
}

#[test]
fn a_declaration_must_make_sense() {
    for (source, expected) in [
        (".vgpr v1", "cannot be the name"),
        (".sgpr vcc", "cannot be the name"),
        (".vgpr v, 4", "can name only one"),
        (".agpr c", "gfx900 has no AGPRs"),
        (".vgpr x = s0", "such as `v0`"),
        (".sgpr x = s[100:103]", "within s0 to s101"),
        (".vgpr x, 0", "from 1 to 256"),
        (".release x", "no register is named `x`"),
    ] {
        let said = code("gfx900", source).expect_err(source);
        assert!(said.contains(expected), "{source}\n{said}");
    }
}

#[test]
fn lenient_assembly_has_no_names() {
    let mut options = crate::options();
    options.strict = false;
    assert!(text_with(".vgpr x", &options).unwrap_err().contains("unknown directive `.vgpr`"));
}

#[test]
fn origins_know_a_register_by_the_name_that_it_has_there() {
    let text = ".vgpr t, 4\nv_mov_b32 t[1], 0\n.release t\n.vgpr x = v1\nv_mov_b32 x, 0";
    let (source, mut options) = (Source::new("k.s", text), crate::options());
    options.record_origins = true;
    let origins = assemble(&source, &options, &no_files).origins;
    let name = |at: usize, first, count| {
        origins.register_name(&origins.instructions()[at], Register::new(File::Vgpr, first, count))
    };
    let names = [name(0, 1, 1), name(0, 2, 2), name(0, 0, 4), name(1, 1, 1), name(1, 0, 1)];
    assert_eq!(names.map(Option::unwrap_or_default), ["t[1]", "t[2:3]", "t", "x", ""]);
}
