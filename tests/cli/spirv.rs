//! `gfxas spirv`.

use crate::folder::Folder;

const MODULE: &str = "spirv.module Logical GLSL450 {\n  spirv.SpecConstant @n = 1 : i32\n  \
                      spvx.SourceExtension(\"x\")\n}\n";

#[test]
fn text_becomes_a_binary_and_comes_back() {
    let folder = Folder::with(&[("m.mlir", MODULE)]);
    assert_eq!(folder.pass("spirv fmt m.mlir"), MODULE);
    folder.pass("spirv build m.mlir -o m.spv");
    assert!(folder.pass("spirv import m.spv").contains("spvx.SourceExtension(\"x\")"));

    let strict = folder.run("spirv import --strict m.spv");
    assert!(strict.status == 0 && !strict.text().contains("spvx"));
    assert!(strict.stderr.contains("warning") && strict.stderr.contains("OpSourceExtension"));
}

#[test]
fn a_failed_build_leaves_the_output() {
    let folder = Folder::with(&[("m.mlir", &MODULE.replace("i32", "i33")), ("m.spv", "old")]);
    let run = folder.run("spirv build m.mlir -o m.spv");
    assert!(run.status == 1 && run.stderr.starts_with("m.mlir:2:"), "{}", run.stderr);
    assert_eq!(folder.text("m.spv"), "old");
}

#[test]
fn every_error_is_shown_and_requires_can_be_deduced() {
    let text = "spirv.module Logical GLSL450 requires #spirv.vce<v1.0, [Shader, Linkage], []> {\n\
                spirv.SpecConstant @a = 1 : i64\nspirv.SpecConstant @b = 1.0 : f64\n}";
    let folder = Folder::with(&[("m.mlir", text)]);
    let run = folder.run("spirv build m.mlir -o m.spv");
    assert!(run.stderr.contains("m.mlir:2:") && run.stderr.contains("m.mlir:3:"), "{}", run.stderr);
    folder.pass("spirv build m.mlir --deduce-requires -o m.spv");
    assert!(folder.pass("spirv import m.spv").contains("Int64, Float64"));
}

#[test]
fn only_fmt_may_replace_its_input() {
    let folder = Folder::with(&[("m.mlir", &MODULE.replace("  ", " "))]);
    assert_ne!(folder.run("spirv build m.mlir -o m.mlir").status, 0);
    folder.pass("spirv fmt m.mlir -o m.mlir");
    assert_eq!(folder.text("m.mlir"), MODULE);
}
