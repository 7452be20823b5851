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

#[test]
fn a_wrong_command_line_names_its_flag() {
    for (flags, message) in [
        ("-mcpu", "`--mcpu`: this flag needs a value"),
        ("-o=", "`-o`: the path is empty"),
        ("-color=1", "`--color`: this flag takes no value"),
        ("-filetype=exe", "`--filetype`: `exe` is not `asm`, `null` or `obj`"),
        ("-dwarf-version 6", "`--dwarf-version`: `6` is not a number from 2 to 5"),
        ("-show-encoding=maybe", "`maybe` is neither `true` nor `false`"),
        ("-filetpye=obj", "did you mean `--filetype`?"),
        ("- -- -g", "`-g` is a second input"),
    ] {
        let run = mc(flags, "");
        assert!(run.status == 1 && run.stderr.contains(message), "{flags}: {}", run.stderr);
    }
}

#[test]
fn the_last_of_two_flags_counts() {
    let flags = "-mcpu=gfx1100 -mcpu=gfx900 -disassemble -assemble -show-encoding -show-encoding=0";
    assert_eq!(mc(flags, "v_mac_f32 v0, v1, v2").text(), "\tv_mac_f32_e32 v0, v1, v2\n");
}

#[test]
fn the_help_lists_flags_with_their_values() {
    let run = mc("-help", "");
    for flag in
        ["-I <FOLDER>", "-W, --no-warn", "--show-encoding[=<BOOL>]", "--defsym <NAME=VALUE>"]
    {
        assert!(run.status == 0 && run.text().contains(flag), "{flag}");
    }
}
