//! `gfxas cc`.

use crate::folder::Folder;
use crate::gfxas;

const TARGET: &str = "-x assembler -target amdgcn-amd-amdhsa";

#[test]
fn assembles_and_then_links_from_a_response_file() {
    let folder = Folder::with(&[("k.s", "v_cmp_gt_u32 vcc, v1, v2\n"), ("list", "\"k.o\"\r\n")]);
    folder.pass(&format!(
        "cc {TARGET} -mcode-object-version=4 -mcpu=gfx1030 -mwavefrontsize64 -c k.s"
    ));
    folder.pass("cc -target amdgcn-amd-amdhsa -Xlinker --build-id=sha1 -o theirs.co @list");
    folder.pass(
        "asm --mcpu gfx1030 --wave 64 --code-object-version 4 --build-id=sha1 k.s -o ours.co",
    );
    assert!(folder.read("theirs.co") == folder.read("ours.co"));
}

#[test]
fn links_standard_input_in_one_step() {
    let line =
        "cc -x assembler -target amdgcn--amdhsa -mno-xnack -mcpu=gfx900 -Wa,-defsym,N=7 - -o -";
    let run = gfxas(&Vec::from_iter(line.split(' ')), b"s_mov_b32 s0, N\n");
    assert_eq!((run.status, &*run.stderr), (0, ""));
    let source = gfxas::disassemble(&run.stdout).unwrap();
    assert!(source.contains("gfx900:xnack-") && source.contains("s_mov_b32 s0, 7"), "{source}");
}

#[test]
fn a_flag_is_refused_by_name_unless_it_changes_nothing() {
    let folder = Folder::with(&[("k.s", "s_endpgm\n")]);
    folder.pass(&format!("cc {TARGET} -mcpu=gfx900 -O3 -nostdlib -c k.s"));
    for flag in ["-flto", "-Wa,--compress-debug-sections", "-Wl,--gc-sections"] {
        let name = flag.rsplit(',').next().unwrap();
        folder.fail(&format!("cc {TARGET} -mcpu=gfx900 {flag} k.s"), 2, name);
    }
}

#[test]
fn a_line_for_the_preprocessor_is_explained() {
    let folder = Folder::with(&[("k.S", "#include \"k.h\"\ns_endpgm\n")]);
    folder.fail("cc -target amdgcn-amd-amdhsa -mcpu=gfx900 -c k.S", 1, "no C preprocessor");
}

#[test]
fn writes_a_dependency_file_beside_the_output() {
    let folder = Folder::with(&[("k.s", ".include \"k.inc\"\n"), ("k.inc", "s_endpgm\n")]);
    folder.pass(&format!("cc {TARGET} -mcpu=gfx900 -MD -c k.s -o out.o"));
    assert_eq!(folder.text("out.d"), "out.o: k.s k.inc\nk.inc:\n");
}

#[test]
#[cfg(unix)]
fn a_link_stands_in_for_the_tool_of_its_name() {
    let folder = Folder::with(&[("k.s", "s_endpgm\n")]);
    for (name, flags) in [
        ("clang-22", "-target amdgcn-amd-amdhsa -c"),
        ("llvm-mc", "-triple amdgcn-amd-amdhsa -filetype=obj"),
    ] {
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_gfxas"), folder.path(name)).unwrap();
        let mut command = std::process::Command::new(folder.path(name));
        command.args(flags.split(' ')).args(["-mcpu=gfx900", "-o", "-"]).arg(folder.path("k.s"));
        let object = command.output().unwrap().stdout;
        assert!(gfxas::disassemble(&object).unwrap().contains("s_endpgm"), "{name}");
    }
}

#[test]
fn an_empty_word_is_passed_over_and_features_need_no_processor() {
    let source = b".amdgcn_target \"amdgcn-amd-amdhsa--gfx1030\"\nv_cmp_gt_u32 vcc, v1, v2\n";
    let run = gfxas(&["cc", "", "-mwavefrontsize64", "-c", "-", "-o", "-"], source);
    assert_eq!((run.status, &*run.stderr), (0, ""));
}

#[test]
fn llvm_23_is_chosen_by_flag_or_by_triple() {
    let folder = Folder::with(&[("k.s", "v_mul_lo_u32 v1, v2, v3\n")]);
    let code = |line: &str| {
        folder.pass(&format!("{line} k.s -o k.o"));
        folder.read("k.o")[64..72].to_vec()
    };
    let new = code("asm -c --mcpu gfx1100 --dialect llvm23");
    assert_ne!(new, code("asm -c --mcpu gfx1100"));
    for line in [
        "cc -c -mcpu=gfx1100 --dialect llvm23",
        "cc -c -target amdgpu11.00-amd-amdhsa",
        "mc -filetype=obj -mcpu=gfx1100 --dialect=llvm23",
        "mc -filetype=obj -triple=amdgpu11.00-amd-amdhsa",
    ] {
        assert_eq!(code(line), new, "{line}");
    }
    folder.fail("cc -c -target amdgpu9.42-amd-amdhsa -mcpu=gfx1100 k.s", 2, "is not for gfx1100");
}

#[test]
#[cfg(unix)]
fn a_link_named_like_the_linker_links() {
    let folder = Folder::with(&[("k.s", ".data\n.quad outside\n")]);
    folder.pass("asm -c --mcpu gfx942 k.s -o k.o");
    folder.pass("link --allow-undefined k.o -o ours.co");
    let run =
        folder.run_as("ld.lld-22 -flavor gnu -m elf64_amdgpu -shared -plugin-opt=O3 k.o -o k.co");
    assert!(run.status == 0 && folder.read("k.co") == folder.read("ours.co"), "{}", run.stderr);
    assert!(folder.run_as("ld.lld -shared --no-undefined k.o").stderr.contains("`outside`"));
    assert!(folder.run_as("ld.lld k.o").stderr.contains("`-shared`"));
}
