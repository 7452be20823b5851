//! `gfxas mc`.

use crate::{Run, gfxas};

fn mc(flags: &str, input: &str) -> Run {
    gfxas(&Vec::from_iter(["mc"].into_iter().chain(flags.split(' '))), input.as_bytes())
}

#[test]
fn flags_are_taken_in_every_spelling() {
    for flags in [
        "-triple=amdgcn -mcpu=gfx900 -mattr=-xnack -defsym=N=7 -show-encoding",
        "--triple amdgcn --mcpu gfx900 --mattr -xnack --defsym N=0x7 --show-encoding=true -",
        "-arch amdgcn -mcpu gfx900 -mattr -xnack -defsym N=07 -I. -o=- -filetype asm -show-encoding",
    ] {
        let run = mc(flags, "s_nop N");
        let line = "\ts_nop 7                                 ; encoding: [0x07,0x00,0x80,0xbf]\n";
        assert_eq!((run.status, run.text(), &*run.stderr), (0, line, ""), "{flags}");
    }
}

#[test]
fn an_unknown_flag_is_refused_by_name() {
    let run = mc("-mcpu=gfx900 -masm-integers", "");
    assert_eq!(run.status, 1);
    assert!(run.stderr.contains("--masm-integers"));
}

#[test]
fn sound_lines_are_listed_and_every_other_is_reported() {
    let run = mc("-mcpu=gfx900", &"s_nop 1\nbad\n".repeat(300));
    assert_eq!((run.status, run.text()), (1, &*"\ts_nop 1\n".repeat(300)));
    assert_eq!(run.stderr.matches(": error: ").count(), 300);
}

#[test]
fn a_failed_run_leaves_the_output_as_it_was() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "old").unwrap();
    let run = gfxas(&["mc", "-filetype=obj", "-o", file.path().to_str().unwrap()], b"bad");
    assert_eq!((run.status, std::fs::read(&file).unwrap()), (1, b"old".to_vec()));
}

#[test]
fn a_word_that_does_not_decode_ends_only_its_block() {
    let bytes = "[0xff,0xff,0xff,0xff, 1,0,0x80,0xbf] # two words\n[0,0,0x81,0xbf]";
    let run = mc("-mcpu=gfx900 -disassemble", bytes);
    assert_eq!((run.status, run.text()), (1, "\ts_endpgm\n"));
    assert!(run.stderr.starts_with("<stdin>:1:2: warning: invalid instruction encoding"));
}

#[test]
fn a_limit_can_be_changed() {
    let run = mc("-filetype=null --limit output=1K", ".space 1025");
    assert!(run.stderr.contains("the limit is 1024"));
}
