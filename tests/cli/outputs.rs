//! What every command promises about its files, its exit status and its threads.

use std::process::{Command, Stdio};

use crate::folder::Folder;

const KERNEL: &str = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\ns_endpgm\n";
const EARLY_READ: &str = "global_load_dword v1, v0, s[0:1]\nv_mov_b32 v2, v1\ns_endpgm\n";

#[test]
fn no_command_replaces_a_file_that_it_read() {
    let folder = Folder::with(&[("k.s", ".include \"k.inc\"\n"), ("k.inc", KERNEL)]);
    folder.pass("asm k.s -o k.co");
    folder.pass("bundle create k.co -o k.b");
    folder.write("flags", "-c k.s");
    folder.write("other.s", format!("{KERNEL}.incbin \"k.co\"\n"));
    for (line, input) in [
        ("asm k.s -o k.inc", "k.inc"),
        ("asm k.s other.s -o ./", "k.co"),
        ("asm k.s -o new.co --depfile k.inc", "k.inc"),
        ("cc @flags -o flags", "flags"),
        ("cc -c k.s -MD -MF k.s", "k.s"),
        ("mc -triple=amdgcn-amd-amdhsa -mcpu=gfx942 k.s -o k.inc", "k.inc"),
        ("disasm k.co -o k.co", "k.co"),
        ("bundle create k.co -o k.co", "k.co"),
        ("bundle extract k.b -o k.b", "k.b"),
        ("bundle replace k.b k.co -o k.co", "k.co"),
    ] {
        let before = folder.read(input);
        let run = folder.run(line);
        assert!(run.status != 0 && run.stderr.contains("is also an input"), "{line}");
        assert!(folder.read(input) == before, "{line}");
    }
    folder.pass("bundle replace k.b k.co -o k.b");
}

#[test]
#[cfg(unix)]
fn a_replaced_file_keeps_its_mode_and_its_symbolic_link() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::with(&[("k.s", KERNEL), ("k.co", "old")]);
    std::fs::set_permissions(folder.path("k.co"), PermissionsExt::from_mode(0o750)).unwrap();
    symlink("k.co", folder.path("link")).unwrap();
    folder.pass("asm k.s -o link");
    assert!(folder.path("link").is_symlink() && folder.read("k.co").starts_with(b"\x7fELF"));
    assert_eq!(folder.path("k.co").metadata().unwrap().permissions().mode() & 0o777, 0o750);
    assert_eq!(folder.list("."), ["k.co", "k.s", "link"]);
}

#[test]
fn the_status_survives_a_closed_pipe() {
    let folder = Folder::with(&[("k.s", EARLY_READ)]);
    let (_, writer) = std::io::pipe().unwrap();
    let mut command = folder.command("check --json --mcpu gfx900 k.s");
    assert_eq!(command.stdout(writer).status().unwrap().code(), Some(1));
}

#[test]
fn output_is_the_same_on_one_thread_on_several_and_where_none_can_start() {
    let line = |n| format!("v_add_f32 v{}, {n}, v{}\n", n % 200, n % 199);
    let large: String = std::iter::once(KERNEL.into()).chain((0..20_000).map(line)).collect();
    let folder = Folder::with(&[("large.s", &large), ("small.s", KERNEL)]);
    // No system gives a thread a stack of 2^60 bytes.
    let settings = [("1", "2097152"), ("4", "2097152"), ("4", "1152921504606846976")];
    let outputs = settings.map(|(threads, stack)| {
        ["asm large.s small.s -o ./", "asm large.s -o -", "disasm large.co"].map(|line| {
            let mut command = folder.command(line);
            command.env("GFXAS_THREADS", threads).env("RUST_MIN_STACK", stack);
            let output = command.output().unwrap();
            assert!(output.status.success(), "{line}");
            output.stdout
        })
    });
    assert!(outputs.iter().all(|output| *output == outputs[0]));
}

#[test]
#[cfg(unix)]
fn a_source_that_is_cut_short_gives_an_error() {
    let folder = Folder::with(&[("k.s", &"s_nop 0\n".repeat(20_000))]);
    assert!(Command::new("mkfifo").arg(folder.path("later.s")).status().unwrap().success());
    let mut command = folder.command("asm --mcpu gfx900 k.s later.s -o k.co");
    let child = command.stderr(Stdio::piped()).spawn().unwrap();
    // The pipe opens once the command has mapped the first source and waits for the second.
    let pipe = std::fs::File::create(folder.path("later.s")).unwrap();
    folder.write("k.s", "");
    drop(pipe);
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(output.stderr.starts_with(b"k.s: error: the file was cut short"));
}

#[test]
fn the_size_limit_counts_the_whole_file() {
    let folder = Folder::with(&[("k.s", KERNEL)]);
    for command in ["asm", "asm -c", "mc -filetype=obj -triple=amdgcn-amd-amdhsa -mcpu=gfx942"] {
        folder.pass(&format!("{command} k.s -o out"));
        let size = folder.read("out").len();
        folder.pass(&format!("{command} k.s -o out --max-output-size {size}"));
        folder.fail(&format!("{command} k.s -o out --max-output-size {}", size - 1), 1, "limit");
    }
}

#[test]
fn a_refused_word_is_quoted_with_its_control_characters_escaped() {
    let run = Folder::with(&[]).run("asm k.s -o k.co --wave \u{9b}2J");
    assert!(run.status == 2 && run.stderr.contains("\\u{9b}2J"), "{}", run.stderr);
}
