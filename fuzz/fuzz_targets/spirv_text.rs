//! MLIR text. What is printed must read back, and what is built is imported.

#![no_main]

use gfxas::{Source, spirv};
use gfxas_fuzz::{assert_printable, spirv_options};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (source, options) = (Source::decode("input", bytes), spirv_options());
    let text = match spirv::format(&source, &options) {
        Ok(text) => text,
        Err(error) => return assert_printable(&error),
    };
    spirv::check(&Source::new("printed", &text), &options).expect("our own text reads back");
    match spirv::build(&source, &options) {
        Ok(binary) => _ = spirv::import("built", &binary, &options),
        Err(error) => assert_printable(&error),
    }
});
