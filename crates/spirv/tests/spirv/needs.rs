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

#[test]
fn what_a_validator_refuses_is_not_built() {
    let rows = include_str!("cases/invalid.txt")
        .lines()
        .filter(|row| row.starts_with(char::is_alphabetic));
    for row in rows.map(crate::cases::expand) {
        let [message, model, global, local] = row.split('|').map(str::trim).collect::<Vec<_>>()[..]
        else {
            panic!("{row}")
        };
        let text = format!(
            "spirv.module PhysicalStorageBuffer64 GLSL450 {{ {global} spirv.func @f() \"None\" {{ %i = spirv.Constant 1 : i32 \
             %x = spirv.Constant 1.0 : f32 %b = spirv.Constant true {local} spirv.Return }} spirv.EntryPoint \"{model}\" @f }}"
        );
        let error = build(&Source::new("in", text), &Options::default()).expect_err(&row);
        assert!(error.message.contains(message), "{message}: {error}");
    }
}

#[test]
fn vulkans_rules_hold_where_the_module_names_vulkan() {
    let code = "spirv.func @f() \"None\" { spirv.Return } spirv.EntryPoint \"GLCompute\" @f";
    built(&module("", code));
    let error = build(
        &Source::new("in", module("", code).replace("GLSL450", "Vulkan")),
        &Options::default(),
    );
    assert!(error.unwrap_err().message.contains("a compute shader needs the mode LocalSize"));
}

#[test]
fn a_struct_behind_only_a_pointer_becomes_a_block() {
    let pointer =
        "!spirv.ptr<!spirv.struct<(!spirv.rtarray<f32, stride=4> [0])>, PhysicalStorageBuffer>";
    let text = module("", &function(&format!("%p = spirv.ConvertUToPtr %a : i32 to {pointer}")));
    assert!(
        imported(&built(&text.replace("Logical", "PhysicalStorageBuffer64")))
            .contains("[0]), Block>")
    );
}

#[test]
fn constants_of_structs_build_and_uneven_cooperative_matrices_do_not() {
    let constant = |value| module("", &function(&format!("%c = spirv.Constant {value}")));
    let text = imported(&built(&constant(
        "[1 : i32, [2.0 : f32]] : !spirv.struct<(i32, !spirv.array<1 x f32>)>",
    )));
    assert!(text.contains("spvx.ConstantComposite(1 : i32, [2.000000e+00 : f32] : "), "{text}");
    for wrong in [
        "[1 : i32] : !spirv.struct<(f32)>",
        "dense<[[1, 2]]> : !spirv.coopmatrix<1x2xi32, Subgroup, MatrixA>",
    ] {
        let error = gfxas_spirv::check(&Source::new("in", constant(wrong)), &Options::default())
            .unwrap_err();
        assert!(error.message.contains("is not a value of"), "{error}");
    }
}

#[test]
fn a_copy_prints_as_in_mlir_and_still_needs_no_newer_version() {
    let copy = "%p = spirv.Variable : !spirv.ptr<f32, Function> spirv.CopyMemory \"Function\" %p, \"Function\" %p [\"Aligned\", 4] : f32";
    let text = module("", &function(copy));
    let printed = gfxas_spirv::format(&Source::new("in", &text), &Options::default()).unwrap();
    assert!(printed.contains("%0 [\"Aligned\", 4],  [\"Aligned\", 4] : f32"), "{printed}");
    assert_eq!(built(&printed), built(&text));
}

#[test]
fn entry_points_that_share_callees_each_list_their_own_variables() {
    let parts = (0..40).map(|n| {
        let call = if n > 0 { format!("spirv.FunctionCall @h{}() : () -> ()", n - 1) } else { String::new() };
        format!(
            "spirv.GlobalVariable @g{n} : !spirv.ptr<f32, Input>
             spirv.func @h{n}() \"None\" {{ %p = spirv.mlir.addressof @g{n} : !spirv.ptr<f32, Input> {call} spirv.Return }}
             spirv.func @f{n}() \"None\" {{ spirv.FunctionCall @h{n}() : () -> () spirv.Return }}
             spirv.EntryPoint \"Vertex\" @f{n}\n"
        )
    });
    let text = imported(&built(&module("", &parts.collect::<String>())));
    let counts = text
        .lines()
        .filter(|line| line.contains("EntryPoint"))
        .map(|line| line.matches("@g").count());
    assert!(counts.eq(1..=40), "{text}");
}
