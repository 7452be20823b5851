//! `build` and `import`: each undoes the other, and a damaged binary gets an answer.

use gfxas_diag::Source;
use gfxas_spirv::{Options, build, check, import};

use crate::cases;

/// A valid module that needs every form of the extension.
const EXTENDED: &str = include_str!("cases/extension.mlir");
const HEADER_WORDS: usize = 5;

pub fn built(text: &str) -> Vec<u8> {
    build(&Source::new("in", text), &Options::default()).unwrap_or_else(|it| panic!("{it}"))
}

pub fn imported(binary: &[u8]) -> String {
    import("in.spv", binary, &Options::default()).unwrap_or_else(|it| panic!("{it}")).text
}

fn strict() -> Options {
    let mut options = Options::default();
    options.strict = true;
    options
}

/// The first word of each instruction, which has its opcode and its length, in no order.
fn census(binary: &[u8]) -> Vec<u32> {
    let word = |index: usize| binary.as_chunks().0.get(index).copied().map(u32::from_le_bytes);
    let starts =
        std::iter::successors(Some(HEADER_WORDS), |&at| Some(at + (word(at)? >> 16) as usize));
    let mut words: Vec<_> = starts.filter_map(word).collect();
    words.sort_unstable();
    words
}

#[test]
fn every_operation_comes_back_as_itself() {
    for seed in cases::operations() {
        let binary = built(&seed.custom());
        let text = imported(&binary);
        assert_eq!(census(&built(&text)), census(&binary), "{text}");
        assert!(
            text.contains(&format!("spirv.{}", seed.name)) || seed.name.contains("Replicate"),
            "{text}"
        );
    }
}

#[test]
fn every_module_keeps_its_instructions() {
    let seeds = cases::modules().map(|(_, text)| text).chain([EXTENDED]);
    let binaries = seeds.flat_map(|text| build(&Source::new("in", text), &Options::default()));
    let binaries: Vec<_> = binaries.collect();
    assert!(binaries.len() >= 9, "{}", binaries.len());
    for binary in binaries {
        let text = imported(&binary);
        assert_eq!(census(&built(&text)), census(&binary), "{text}");
    }
}

#[test]
fn the_extension_says_only_what_the_dialect_cannot() {
    let text = imported(&built(EXTENDED));
    for line in [
        "spvx.MemberName(!Node, 1, \"weight\")",
        "@twice = spvx.SpecConstantOp(IMul, @count, 2 : i32) : i32",
        "!spvx.array<@twice x f32>",
        "spvx.Name(@start, \"second name\")",
        "spvx.type !spvx.copy<1, !spirv.ptr<i32, Private>>",
        "{spvx.unmarked}",
        "%0 = spirv.mlir.loop -> i32 {",
        "spvx.SelectionMerge(^bb4, None)",
        " = spirv.IEqual ",
        "spirv.Store \"Private\" %start_addr, %0 : i32",
        "{no_unsigned_wrap}",
        "spvx.EntryPoint(Fragment, @run, \"main\", @start)",
    ] {
        assert!(text.contains(line), "{line} is not in\n{text}");
    }
}

#[test]
fn a_strict_import_names_what_it_drops() {
    let imported = import("in.spv", &built(EXTENDED), &strict()).unwrap();
    assert!(!imported.text.contains("spvx"), "{}", imported.text);
    assert!(imported.text.contains("spirv.EntryPoint \"Fragment\" @main"));
    check(&Source::new("in", &imported.text), &Options::default()).unwrap();
    let said: String = imported.dropped.iter().map(|it| format!("{it}\n")).collect();
    assert!(said.contains("dropped `OpMemberName`\n"), "{said}");
    assert!(said.contains("dropped `OpDPdx`; this changes the program"), "{said}");
}

#[test]
fn a_name_that_starts_with_a_mark_reads_back() {
    let binary = built(
        r#"spirv.module Logical GLSL450 {
          spirv.GlobalVariable @"!x" : !spirv.ptr<f32, Private>
          spirv.func @f() "None" {
            %p = spirv.mlir.addressof @"!x" : !spirv.ptr<f32, Private>
            %v = spirv.Load "Private" %p : f32
            spirv.Return
          }
          spirv.EntryPoint "Vertex" @f
        }"#,
    );
    assert_eq!(built(&imported(&binary)), binary);
}

#[test]
fn either_byte_order_is_read() {
    let binary = built(EXTENDED);
    let swapped: Vec<_> = binary.chunks(4).flat_map(|word| word.iter().rev()).copied().collect();
    assert_eq!(imported(&swapped), imported(&binary));
}

#[test]
fn a_cut_binary_is_placed() {
    let binary = built(EXTENDED);
    let said = |bytes| import("in.spv", bytes, &Options::default()).unwrap_err().to_string();
    assert!(said(b"spirv.module").contains("no SPIR-V binary"));
    assert_eq!(
        said(&binary[..24]).trim_end(),
        "in.spv: error: at byte 0x14: the file ends inside `OpCapability`"
    );
    assert!(said(&binary[..binary.len() - 4]).contains("ends inside a function"));
}

/// Each word in turn takes a few other values.
#[test]
fn a_damaged_binary_is_refused_or_gives_valid_text() {
    let binary = built(EXTENDED);
    let words = binary.as_chunks::<4>().0;
    for index in 1..words.len() {
        let own = u32::from_le_bytes(words[index]);
        let others =
            [0, own ^ 1, own.wrapping_add(2), own.wrapping_sub(3), own ^ 1 << 16, u32::MAX];
        for (other, options) in
            others.into_iter().zip([Options::default(), strict()].iter().cycle())
        {
            let mut damaged = words.to_vec();
            damaged[index] = other.to_le_bytes();
            if let Ok(imported) = import("in.spv", damaged.as_flattened(), options) {
                let checked = check(&Source::new("in", &imported.text), options);
                checked.unwrap_or_else(|error| panic!("word {index} as {other}: {error}"));
            }
        }
    }
}

/// A module that is large enough for several threads. `wrong` functions return no value.
fn large_module(wrong: &[usize]) -> String {
    let function = |number| {
        let end = if wrong.contains(&number) { "Return" } else { "ReturnValue %y : f32" };
        format!(
            "spirv.func @f{number}(%x: f32) -> f32 \"None\" {{ %c = spirv.Constant {number}.5 : f32 \
             %y = spirv.FMul %x, %c : f32 spirv.{end} }}\n"
        )
    };
    let functions: String = (0..2500).map(function).collect();
    format!("spirv.module Logical GLSL450 {{\n{functions}}}")
}

#[test]
fn threads_change_no_answer() {
    let mut on_one_thread = Options::default();
    on_one_thread.max_nesting += 1;
    let binary = built(&large_module(&[]));
    assert!(imported(&binary) == import("in", &binary, &on_one_thread).unwrap().text);

    let text = large_module(&[1200, 1300, 2400]);
    let error = check(&Source::new("in", &text), &Options::default()).unwrap_err();
    assert!(error.to_string().starts_with("in:1202:"), "{error}");
}
