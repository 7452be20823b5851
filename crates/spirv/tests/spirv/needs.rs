//! What `build` checks beyond MLIR, and the header that it deduces.

use gfxas_diag::Source;
use gfxas_spirv::{Options, build};

use crate::binaries::{built, imported};

/// A module whose second line is `line`.
fn module(header: &str, line: &str) -> String {
    format!("spirv.module Logical GLSL450 {header} {{\n{line}\n}}")
}

fn variable(pointee: &str, class: &str) -> String {
    format!("spirv.GlobalVariable @g : !spirv.ptr<{pointee}, {class}>")
}

fn function(code: &str) -> String {
    format!("spirv.func @f(%a: i32, %b: i1) \"None\" {{ {code} spirv.Return }}")
}

#[test]
fn a_lack_is_reported_at_its_line() {
    let requires = "requires #spirv.vce<v1.0, [Shader, Linkage], []>";
    let target = "attributes {spirv.target_env = \
        #spirv.target_env<#spirv.vce<v1.0, [Shader, Linkage], []>, #spirv.resource_limits<>>}";
    let buffer = |members| variable(&format!("!spirv.struct<({members})>"), "Uniform");
    for (header, line, expected) in [
        (requires, variable("f64", "Private"), "the capability Float64, which `requires` lacks"),
        (target, variable("i64", "Private"), "the capability Int64, which the `target_env` lacks"),
        (
            requires,
            variable("!spirv.struct<(f32 [0])>", "StorageBuffer"),
            "SPIR-V 1.3 or SPV_KHR_storage_buffer_storage_class",
        ),
        (requires, function("%e = spirv.GroupNonUniformElect <Subgroup> : i1"), "GroupNonUniform"),
        ("", buffer("vector<2xf32> [0], f32 [4]"), "members 0 and 1 overlap at offset 4"),
        ("", buffer("!spirv.array<2 x f64, stride=4> [0]"), "the elements overlap"),
        ("", buffer("!spirv.rtarray<f32, stride=4> [0], f32 [8]"), "a runtime array must be last"),
        ("", buffer("f32"), "lacks offsets"),
        ("", function("%s = spirv.IAdd %a, %a {no_signed_warp} : i32"), "unknown decoration"),
        (
            "",
            function("spirv.BranchConditional %b, ^x, ^y ^x: spirv.Return ^y:"),
            "must say where its paths meet",
        ),
    ] {
        let error = build(&Source::new("in", module(header, &line)), &Options::default());
        let said = error.expect_err(&line).to_string();
        assert!(said.starts_with("in:2:") && said.contains(expected), "{said}");
    }
}

#[test]
fn the_least_header_is_deduced() {
    for (line, expected) in [
        (variable("f32", "Private"), "v1.0, [Shader, Linkage], []"),
        (variable("f64", "Private"), "v1.0, [Shader, Float64, Linkage], []"),
        (
            variable("!spirv.struct<(f32 [0])>", "StorageBuffer"),
            "v1.0, [Shader, Linkage], [SPV_KHR_storage_buffer_storage_class]",
        ),
        (
            function("%e = spirv.GroupNonUniformElect <Subgroup> : i1"),
            "v1.3, [Shader, GroupNonUniform, Linkage], []",
        ),
    ] {
        let text = imported(&built(&module("", &line)));
        assert!(text.contains(&format!("requires #spirv.vce<{expected}>")), "{text}");
    }
}

#[test]
fn a_nested_module_is_found_or_chosen() {
    let inner = |name| {
        format!(
            "spirv.module @{name} Logical GLSL450 {{ spirv.SpecConstant @in_{name} = 1 : i32 }}"
        )
    };
    assert!(
        imported(&built(&format!("module {{ module {{ {} }} }}", inner("a")))).contains("@in_a")
    );

    let (source, mut options) = (Source::new("in", inner("a") + &inner("b")), Options::default());
    assert!(build(&source, &options).unwrap_err().to_string().contains("--module"));
    options.module = Some("b".into());
    assert!(imported(&build(&source, &options).unwrap()).contains("@in_b"));
}
