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
