//! What is said about faulty sources.

use gfxas_asm::{Dialect, assemble, no_files};
use gfxas_diag::Source;

use crate::{options, report, text, text_with};

#[test]
fn each_fault_is_placed_and_named() {
    for (source, expected) in [
        (".long 1 2", "1:9: error: expected `,`, not `2`"),
        (".byte 256", "1:7: error: 256 does not fit in 8 bits, which hold -128 to 255"),
        (".byte later\nlater = 300", "1:7: error: 300 does not fit in 8 bits"),
        (".long 09", "1:7: error: a number that starts with 0 is octal"),
        (".long 1/0", "1:7: error: the expression divides by zero"),
        (".quad (1 << 63) / -1", "1:7: error: the expression overflows 64 bits"),
        (".long a\na = b\nb = a", "1:7: error: `a` is defined through itself"),
        (".long x@lo", "1:7: error: `@lo` is not a relocation specifier"),
        (".long 1f", "1:7: error: no label `1:` follows this line"),
        ("count = 1\n.if cuont\n.endif", "help: did you mean `count`?"),
        ("a:\na:", "k.s:1:1: note: the first definition is here"),
        ("s_branch .Lend", "1:10: error: `.Lend` is not defined"),
        ("s_branch a\n.byte 0\na:", "1:10: error: the label is 1 bytes away"),
        ("s_branch a\n.fill 40000, 4\na:", "1:10: error: the label is 160000 bytes away"),
        (".section .a, \"a\", @4", "1:19: error: this is the type of an ELF table"),
        (".sectoin .a", "help: did you mean `.section`?"),
        (".if 1", "1:1: error: this condition has no `.endif`"),
        ("\n.rept 2", "2:1: error: this block has no `.endr`"),
        (".macro m a:req\n.endm\nm", "3:1: error: the macro needs a value for `a`"),
        (".macro m a\n.endm\nm 1 2", "3:5: error: too many arguments: the macro takes 1"),
        (".long 1\n.org 2", "2:1: error: cannot move back from offset 4 to 2"),
        ("a: .space b - a + 1\nb:", "1:1: error: this size depends on itself"),
        (".bss\n.long 1", "2:1: error: `.bss` can hold only zeros"),
        ("/* a\n", "1:1: error: this comment has no `*/`"),
        (".error \"no tile\"", "1:1: error: no tile"),
        (".warning \"odd\"\n.abort\n.bite", "1:1: warning: odd"),
        (".macros_off\n.abort\n.bite", "2:1: error: the source stops here with `.abort`"),
        (".gfxas_dialect llvm9", "1:16: error: expected `llvm22` or `llvm23`"),
        (".gfxas_address .text, 0\ns_nop 0\n.Lpc4:", "3:1: error: `.Lpc4` must directly follow"),
        ("#define N 4", "1:1: error: `#define` is only a comment"),
        (".file 2 \"a.c\"", "1:7: error: no `.file` has number 1"),
        (".cfi_startproc", "1:1: error: this frame has no `.cfi_endproc`"),
        ("s_nop\u{a0}0", "1:6: error: this is a no-break space (U+00A0)"),
        (".ascii \u{201c}a\u{201d}", "1:8: error: this is a curly quote (U+201C)"),
        ("s_mov_b32 s0, M0\nM0 = 4", "1:1: error: `M0` is read as `m0` here"),
    ] {
        let said = text(source).expect_err(source);
        assert!(said.contains(expected), "{source}\n{said}");
    }
}

#[test]
fn an_error_in_a_macro_shows_the_expanded_line_and_each_call() {
    let source = ".macro put n\n  .byte \\n\n.endm\n.rept 1\n  put 1000\n.endr\n.err\n";
    let expected = "\
k.s:2:9: error: 1000 does not fit in 8 bits, which hold -128 to 255
    .byte 1000
          ^~~~
k.s:5:3: note: in the macro called here
    put 1000
    ^~~
k.s:4:1: note: in the repetition that starts here
  .rept 1
  ^~~~~
k.s:7:1: error: the source stops here with `.err`
  .err
  ^~~~
";
    assert_eq!(text(source).unwrap_err(), expected);
}

#[test]
fn one_mistake_in_many_expansions_is_one_error_with_a_count() {
    let calls = "m 1\n".repeat(500);
    let varied: String = (0..500).map(|n| format!("m {n}\n")).collect();
    for (source, errors, count) in [
        (format!(".macro m n\nv_mov_b23_e32 v0, \\n\n.endm\n{varied}"), 1, "500 times"),
        (format!(".macro m n\n.byte 256 + \\n\n.endm\n{varied}"), 1, "500 times"),
        (format!(".macro m n\nv_mov_b23 v0, 0\n.endm\n{calls}s_nope 0"), 2, "mean `s_nop`"),
        (format!(".macro m n\nv_mov_b23 v\\n, 0\n.endm\n{calls}"), 1, "500 times"),
        (".rept 500\nv_mov_b32 v[256 + \\+], 0\n.endr".into(), 1, "500 times"),
        (format!(".macro m n\ns_branch .Lend\n.endm\n{calls}"), 1, "500 times"),
        (".macro m n\n.byte \\n\n.endm\nm 300\nm 400\nm 300".into(), 2, "2 times"),
    ] {
        let said = text(&source).unwrap_err();
        assert!(said.matches("error:").count() == errors && said.contains(count), "{said}");
    }
}

#[test]
fn an_error_after_layout_still_knows_its_call() {
    let source = ".macro go to\ns_branch \\to\n.endm\ngo a\ngo b\ngo a\na:";
    assert!(text(source).unwrap_err().contains("k.s:5:1: note: in the macro called here"));
}

#[test]
fn a_loss_is_a_warning_with_llvms_bytes_unless_assembly_is_strict() {
    let (source, mut options) = (Source::new("k.s", ".byte n\nn = 0x101"), options());
    options.strict = false;
    let assembly = assemble(&source, &options, &no_files);
    assert!(report(&assembly).starts_with("k.s:1:7: warning: 257 does not fit"));
    assert_eq!(*assembly.object.unwrap().sections[0].data, [1]);
}

#[test]
fn older_dialects_take_what_the_error_says_they_take() {
    let bare = ".altmacro\n.macro wait vmcnt\ns_waitcnt vmcnt(\\vmcnt)\n.endm\nwait 3";
    for (source, dialect, flag) in [
        (bare, Dialect::Llvm14, "--dialect llvm14"),
        ("N = 2", Dialect::Llvm19, "--dialect llvm19"),
    ] {
        let mut options = options();
        options.definitions.push(("N".into(), 1));
        assert!(text_with(source, &options).unwrap_err().contains(flag));
        options.dialect = dialect;
        assert!(text_with(source, &options).is_ok());
    }
}
