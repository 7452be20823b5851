//! What errors say, and the files that people really save.

use gfxas_diag::{Diagnostic, Source};
use gfxas_spirv::{Options, check, format};

fn error(text: &str) -> Diagnostic {
    check(&Source::new("in", text), &Options::default()).expect_err(text)
}

fn in_function(body: &str) -> String {
    format!("spirv.func @f(%a: f32, %b: i32) \"None\" {{\n{body}\nspirv.Return\n}}")
}

fn declaring(ty: &str) -> String {
    format!("func.func private @f({ty})")
}

#[test]
fn a_misspelt_name_gets_a_suggestion() {
    let target = |triple| format!("module attributes {{x.a = #spirv.vce<{triple}>}} {{}}");
    let cases = [
        (declaring("!spirv.aray<4 x f32>"), "array"),
        (declaring("!spirv.ptr<f32, Workgrop>"), "Workgroup"),
        (declaring("!spirv.array<4 x f32, strid=4>"), "stride"),
        (declaring("!spirv.struct<(f32 [0, NonWriteable])>"), "NonWritable"),
        (declaring("vectr<4xf32>"), "vector"),
        (declaring("f32 {spirv.interface_var_api}"), "spirv.interface_var_abi"),
        (declaring("f32 {x.a = #spirv.entry_point_api<>}"), "entry_point_abi"),
        (declaring("f32 {x.a = #spirv.entry_point_abi<workgroupsize = [1]>}"), "workgroup_size"),
        (format!("!item = f32\n{}", declaring("!iten")), "item"),
        (target("v1.0, [Shadr], []"), "Shader"),
        (target("v1.0, [], [SPV_KHR_8_bit_storage]"), "SPV_KHR_8bit_storage"),
        (in_function("%c = spirv.fadd %a, %a : f32"), "spirv.FAdd"),
        (in_function("%c = spirv.GL.Sinn %a : f32"), "spirv.GL.Sin"),
        (in_function("spirv.FunctionCall @ff(%a, %b) : (f32, i32) -> ()"), "f"),
        (in_function("%sum = spirv.FAdd %a, %a : f32\n%c = spirv.FNegate %sun : f32"), "%sum"),
        (in_function("spirv.Branch ^nxet\n^next:"), "^next"),
    ];
    for (text, name) in cases {
        assert_eq!(error(&text).help, Some(format!("did you mean `{name}`?")), "{text}");
    }
}

#[test]
fn a_message_says_what_was_wanted_and_what_is_there() {
    let cases = [
        (
            in_function("%c = spirv.FMod %b, %b : i32"),
            "2:6: error: `spirv.FMod`: operand 1 must be f16, f32, f64 or a vector of them, not `i32`",
        ),
        (
            in_function("%c = spirv.IAdd %b, %a : i32"),
            "2:21: error: `%a` has the type `f32`, but is used as `i32`",
        ),
        (
            in_function("%c = spirv.FNegate %c : f32"),
            "2:6: error: operand 1 is not defined on every path to here",
        ),
        (
            declaring("f32 {spirv.target_env}"),
            "1:1: error: `spirv.target_env` stands on an operation, not on an argument",
        ),
        (
            declaring("!spirv.array<4294967297 x f32>"),
            "1:35: error: the size does not fit in 32 bits",
        ),
        (declaring("f32,\u{a0}f32"), "1:26: error: expected a type, not the no-break space U+00A0"),
        (
            "spirv.func @f() \u{201c}None\u{201d} {}".to_owned(),
            "1:17: error: expected a name of function control in quotes, not the curly quote U+201C",
        ),
        ("\x03\x02\x23\x07\0\0\x01\0".to_owned(), "1:1: error: this is a SPIR-V binary, not text"),
    ];
    for (text, message) in cases {
        assert_eq!(error(&text).to_string().lines().next(), Some(&*format!("in:{message}")));
    }
}

#[test]
fn the_way_that_a_file_is_saved_does_not_matter() {
    let printed = |bytes: &[u8]| format(&Source::decode("in", bytes), &Options::default()).unwrap();
    for (name, text) in crate::cases::modules() {
        let marked = format!("\u{feff}{text}");
        let files = [
            marked.clone().into_bytes(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            text.replace('\n', "\r\n").into_bytes(),
            text.replace("  ", "\t").trim_end().into(),
            [b"// caf\xe9 \0\n", text.as_bytes(), b"// \xff"].concat(),
        ];
        let clean = printed(text.as_bytes());
        files.iter().for_each(|file| assert_eq!(printed(file), clean, "{name}"));
    }
}

#[test]
fn bytes_in_a_string_are_not_changed_silently() {
    let source = Source::decode("in", b"module attributes {x.a = \"caf\xe9\"} {}");
    let error = check(&source, &Options::default()).unwrap_err();
    assert!(error.to_string().starts_with("in:1:30: error: the string is not UTF-8"), "{error}");
}
