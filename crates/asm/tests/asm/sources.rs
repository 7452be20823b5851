//! Files, options, and what comes out besides the object.

use std::io::ErrorKind;
use std::path::Path;

use gfxas_asm::{Dialect, Product, assemble, no_files};
use gfxas_diag::Source;
use gfxas_object::SectionId;

use crate::{options, report, text, text_with};

fn files(path: &Path) -> std::io::Result<Vec<u8>> {
    match path.to_str() {
        Some("lib/a.inc") => Ok(b"\xef\xbb\xbf.include \"b.inc\"\r\n".into()),
        Some("lib/b.inc") => Ok(b".macro pause\r\n  s_nop 1 ; allow\r\n.endm".into()),
        Some("data.bin") => Ok(vec![1, 2, 3, 4]),
        _ => Err(ErrorKind::NotFound.into()),
    }
}

#[test]
fn included_files_are_found_and_listed() {
    let (source, mut options) =
        (".include \"a.inc\"\npause\n.incbin \"data.bin\", 1, 2", options());
    options.include_folders.push("lib".into());
    let source = Source::new("k.s", source);
    let assembly = assemble(&source, &options, &files);
    assert_eq!(assembly.dependencies, ["lib/a.inc", "lib/b.inc", "data.bin"].map(Path::new));
    assert_eq!(*assembly.object.unwrap().sections[0].data, [1, 0, 0x80, 0xbf, 2, 3]);
}

#[test]
fn an_instruction_is_traced_to_its_line_and_call() {
    let (source, mut options) = (".include \"lib/a.inc\"\ns_nop 0\npause // twice", options());
    options.record_origins = true;
    let source = Source::new("k.s", source);
    let origins = assemble(&source, &options, &files).origins;
    let origin = origins.find(SectionId(0), 4).unwrap();
    assert_eq!(origins.location(origin).to_string(), "lib/b.inc:2:3");
    assert_eq!(Vec::from_iter(origins.lines(origin)), ["  s_nop 1 ; allow", "pause // twice"]);
}

#[test]
fn every_kind_of_line_end_gives_the_same_bytes() {
    let source = ".macro m a\n.byte \\a ; c\n.endm\nm 1\n";
    for end in ["\n", "\r\n", "\r"] {
        assert_eq!(text(&source.replace('\n', end)), Ok(vec![1]));
    }
}

#[test]
fn bytes_that_are_not_text_may_stand_in_a_comment_but_not_in_a_string() {
    let said = |bytes| report(&assemble(&Source::decode("k.s", bytes), &options(), &no_files));
    assert_eq!(said(b".ascii \"a\" ; Gr\xf6\xdfe"), "");
    assert!(said(b".ascii \"Gr\xf6\xdfe\"").starts_with("k.s:1:11: error: this byte is not UTF-8"));
}

#[test]
fn a_constant_defined_after_its_use_gets_its_value() {
    let expected = text("s_mov_b32 s0, 100\ns_mov_b32 s0, 0x77\ns_branch 2");
    let source =
        "s_mov_b32 s0, N\ns_mov_b32 s0, W@abs32@hi\ns_branch B\nN = 100\nW = 0x77 << 32\nB = 2";
    assert_eq!(text(source), expected);
}

#[test]
fn code_after_odd_bytes_is_padded_to_a_word_first() {
    assert_eq!(text(".byte 1\n.p2align 3"), Ok(vec![1, 0, 0, 0, 0, 0, 0x80, 0xbf]));
}

#[test]
fn in_older_dialects_a_symbol_follows_later_changes() {
    let mut options = options();
    options.dialect = Dialect::Llvm19;
    assert_eq!(text_with("z = w + 1\nw = 1\n.byte z\nw = 2\n.byte z", &options), Ok(vec![2, 3]));
}

#[test]
fn a_listing_shows_waiting_bytes_and_survives_errors() {
    let (source, mut options) = ("a: s_mov_b32 s0, (b+1)*2-3+-4\nbad\ns_branch a", options());
    options.product = Product::ListingWithEncodings;
    let expected = "a:
\ts_mov_b32 s0, ((b+1)*2)-3+-4            ; encoding: [0xff,0x00,0x80,0xbe,A,A,A,A]
\ts_branch a                              ; encoding: [A,A,0x82,0xbf]
";
    assert_eq!(assemble(&Source::new("k.s", source), &options, &no_files).listing, expected);
}

#[test]
fn the_source_can_be_described_in_dwarf() {
    let (source, mut options) = (Source::new("k.s", "f:\ns_nop 0\n\ns_endpgm"), options());
    options.debug.generate = true;
    let object = assemble(&source, &options, &no_files).object.unwrap();
    let data = |name| &object[object.section_named(name).unwrap()].data;
    // One line on, then two lines and a word on, then a last word and the end.
    assert!(data(".debug_line").ends_with(&[0x13, 0x22, 2, 1, 0, 1, 1]));
    assert!(data(".debug_info").windows(4).any(|bytes| bytes == b"k.s\0"));
}

#[test]
fn print_writes_its_text_safely() {
    let source = Source::new("k.s", ".print \"tile \u{202e}\"");
    assert_eq!(assemble(&source, &options(), &no_files).printed, "tile \\u{202e}\n");
}

#[test]
fn a_target_id_of_llvm_23_selects_it_unless_the_dialect_was_chosen() {
    let line = "v_add_f32_e64 v0, v1, v2";
    let id = format!(".amdgcn_target \"amdgpu10.30-amd-amdhsa-unknown-gfx1030\"\n{line}");
    let stated =
        format!(".amdgcn_target \"amdgcn-amd-amdhsa--gfx1030\"\n.gfxas_dialect llvm23\n{line}");
    let mut options = gfxas_asm::Options::default();
    // LLVM 23 puts 0x80 in the third source, which this instruction does not use.
    let third = |source, options: &_| text_with(source, options).unwrap()[7];
    assert_eq!(third(&id, &options), 2);
    options.keeps_dialect = true;
    assert_eq!([third(&id, &options), third(&stated, &options)], [0, 2]);
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let source = ".rept 20000\nv_add_f32 v[\\+ & 63], v1, v2\n.endr";
    let [one, several] = [1, 4].map(|count| gfxas_threads::with_limit(count, || text(source)));
    assert!(one.is_ok() && one == several);
}
