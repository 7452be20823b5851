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

pub fn strict() -> Options {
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
    let mut refused = Vec::new();
    for seed in cases::operations() {
        // Without a module around them, a few of the seeds break SPIR-V's own rules.
        let binary = match build(&Source::new("in", seed.custom()), &Options::default()) {
            Ok(binary) => binary,
            Err(_) => {
                refused.push(seed.name);
                continue;
            }
        };
        let text = imported(&binary);
        assert_eq!(census(&built(&text)), census(&binary), "{text}");
        assert!(
            text.contains(&format!("spirv.{}", seed.name)) || seed.name.contains("Replicate"),
            "{text}"
        );
    }
    assert_eq!(refused, ["EXT.EmitMeshTasks"]);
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

#[test]
fn a_large_constant_is_spelt_once() {
    let (items, ty) = (vec!["7 : i32"; 500].join(", "), "!spirv.array<500 x i32>");
    let function = |number| {
        format!(
            "spirv.func @f{number}() -> {ty} \"None\" {{ %c = spirv.Constant #big : {ty} spirv.ReturnValue %c : {ty} }}\n"
        )
    };
    let binary = built(&format!(
        "#big = [{items}]\nspirv.module Logical GLSL450 {{ {} }}",
        (0..50).map(function).collect::<String>()
    ));
    let text = imported(&binary);
    assert_eq!(text.matches("7 : i32").count(), 500);
    assert_eq!(built(&text), binary);
}

#[test]
fn a_negative_case_of_64_bits_keeps_its_sign() {
    let switch = "spirv.func @f(%x: i64) \"None\" { spirv.Switch %x : i64, [default: ^a, -2: ^a] ^a: spirv.Return }";
    assert!(
        imported(&built(&format!("spirv.module Physical64 OpenCL {{ {switch} }}")))
            .contains(" -2: ^bb")
    );
}
