//! `gfxas asm` and `gfxas link`.

use std::fs;

use crate::folder::Folder;

const CALLER: &str = "\
.amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"
s_getpc_b64 s[0:1]
s_add_u32 s0, s0, helper@rel32@lo + 4
s_addc_u32 s1, s1, helper@rel32@hi + 12
";
const HELPER: &str = "\
.amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"
.globl helper
.hidden helper
helper: s_setpc_b64 s[30:31]
";

#[test]
fn each_example_is_a_clean_kernel_of_its_name() {
    let examples = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/examples")).unwrap();
    let mut processors = Vec::new();
    let is_source = |path: &std::path::PathBuf| path.extension().is_some_and(|it| it == "s");
    for path in examples.map(|entry| entry.unwrap().path()).filter(is_source) {
        let folder = Folder::with(&[("k.s", &fs::read_to_string(&path).unwrap())]);
        folder.pass("asm k.s -o k.co");
        folder.pass("check --quiet --strict k.s k.co");
        let summary = gfxas::disasm::summarize(&folder.read("k.co")).unwrap();
        assert_eq!(*summary.kernels[0].name, *path.file_stem().unwrap());
        processors.push(summary.target.processor.name);
    }
    processors.sort_unstable();
    assert_eq!(processors, ["gfx1100", "gfx1201", "gfx942", "gfx942"]);
}

#[test]
fn one_call_links_as_separate_calls_do() {
    let folder = Folder::with(&[("a.s", CALLER), ("b.s", HELPER)]);
    folder.pass("asm a.s b.s -o together.co");
    folder.pass("asm -c a.s b.s -o objects/");
    assert_eq!(folder.list("objects"), ["a.o", "b.o"]);
    folder.pass("link objects/a.o objects/b.o -o linked.co");
    folder.pass("asm a.s objects/b.o -o mixed.co");
    assert!(folder.read("together.co") == folder.read("linked.co"));
    assert!(folder.read("together.co") == folder.read("mixed.co"));
}

#[test]
fn an_undefined_symbol_is_shown_at_its_line() {
    let folder = Folder::with(&[("a.s", CALLER)]);
    folder.fail("asm a.s -o a.co", 1, "a.s:3:");
    folder.write("b.s", ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\n.data\n.quad outside\n");
    folder.fail("asm b.s -o b.co", 1, "`outside`");
    folder.pass("asm b.s -o b.co --allow-undefined");
}

#[test]
fn a_failed_run_reports_every_fault_and_touches_no_file() {
    let folder = Folder::with(&[("k.s", "s_nop\ns_endpgm\nv_mov_b32 v0\n"), ("k.co", "earlier")]);
    let run = folder.run("asm --mcpu gfx942 k.s -o k.co");
    assert_eq!(run.status, 1);
    assert!(run.stderr.contains("k.s:1:") && run.stderr.contains("k.s:3:"), "{}", run.stderr);
    assert_eq!(folder.text("k.co"), "earlier");
    assert_eq!(folder.list("."), ["k.co", "k.s"]);
}

#[test]
fn an_output_cannot_replace_an_input_or_another_output() {
    let folder = Folder::with(&[("k.s", HELPER), ("k.asm", HELPER)]);
    folder.fail("asm k.s -o ./k.s", 2, "is also an input");
    folder.fail("asm k.s k.asm -o out/", 2, "k.co");
    assert_eq!(folder.text("k.s"), HELPER);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    Folder::with(&[("k.s", HELPER)]).fail("asm k.s -o /dev/full", 1, "/dev/full");
}

#[test]
fn a_dependency_file_lists_what_was_included() {
    let source = ".include \"a b.inc\"\ns_nop N\n";
    let folder = Folder::with(&[("k.s", source), ("a b.inc", "N = 1\n")]);
    folder.pass("asm --mcpu gfx900 k.s -o k.co --depfile k.d");
    assert_eq!(folder.text("k.d"), "k.co: k.s a\\ b.inc\na\\ b.inc:\n");
}

#[test]
fn files_as_people_save_them_give_the_same_bytes() {
    let clean = include_str!("../../examples/saxpy.s");
    let folder = Folder::with(&[("k.s", clean)]);
    folder.pass("asm k.s -o clean.co");
    let windows = format!("\u{feff}{}", clean.trim_end().replace('\n', "\r\n"));
    let wide = |order: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(order).collect();
    let latin = [b"; Gr\xf6\xdfe \0\n", clean.as_bytes()].concat();
    // A file of this size is mapped.
    let padded = [clean, &"; padding\n".repeat(10_000)].concat().into_bytes();
    for saved in
        [windows.clone().into(), wide(u16::to_le_bytes), wide(u16::to_be_bytes), latin, padded]
    {
        folder.write("k.s", saved);
        folder.pass("asm k.s -o saved.co");
        assert!(folder.read("saved.co") == folder.read("clean.co"));
    }
}

#[test]
fn a_wrong_processor_is_a_wrong_command_line() {
    let folder = Folder::with(&[("k.s", "s_endpgm")]);
    folder.fail("asm --mcpu gfx9042 k.s -o k.co", 2, "gfx942");
    folder.fail("asm --mcpu cayman k.s -o k.co", 2, "R600");
}

#[test]
fn with_check_an_error_leaves_no_output() {
    let sound = include_str!("../../examples/saxpy.s");
    let folder =
        Folder::with(&[("k.s", sound), ("bad.s", &sound.replace("s_waitcnt vmcnt(0)", ""))]);
    folder.pass("asm k.s -o plain.co");
    folder.pass("asm --check --strict k.s -o checked.co");
    assert!(folder.read("plain.co") == folder.read("checked.co"));
    folder.fail("asm --check bad.s -o bad.co", 1, "bad.s:28:3: error: v2 is read");
    folder.fail("asm --check -c k.s bad.s -o out/", 1, "[read-before-wait]");
    assert!(!folder.path("bad.co").exists() && folder.list("out") == ["k.o"]);
    folder.pass("asm -c bad.s -o bad.o");
    folder.fail("asm --check bad.o -o bad.co", 1, "[read-before-wait]");
}
