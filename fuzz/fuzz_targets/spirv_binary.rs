//! SPIR-V binaries. What is imported must read back, and is built.

#![no_main]

use gfxas::{Source, spirv};
use gfxas_fuzz::{assert_printable, spirv_options};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut options = spirv_options();
    for strict in [false, true] {
        options.strict = strict;
        match spirv::import("input", bytes, &options) {
            Ok(imported) => {
                assert_printable(&imported.text);
                let source = Source::new("imported", &imported.text);
                spirv::check(&source, &options).expect("our own text reads back");
                _ = spirv::build(&source, &options);
            }
            Err(error) => assert_printable(&error),
        }
    }
});
