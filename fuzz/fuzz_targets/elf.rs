//! ELF files: read, linked, disassembled, summarized and checked.

#![no_main]

use gfxas_fuzz::{assert_printable, inspect, link_options};
use gfxas_object::Object;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    inspect(file);
    // The second copy meets the first one's symbols, groups and strings.
    for copies in 1..=2 {
        match gfxas::link(&[("input", file); 2][..copies], &link_options()) {
            Ok(linked) => drop(Object::parse(&linked).expect("our own code object reads back")),
            Err(error) => assert_printable(&error),
        }
    }
});
