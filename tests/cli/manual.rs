//! What the manual shows is what the program does.

use crate::folder::Folder;

/// The first block of code in a page that starts with this fence.
fn block<'a>(page: &'a str, fence: &str) -> &'a str {
    page.split_once(fence).unwrap().1.split_once("```").unwrap().0
}

#[test]
fn the_readme_shows_a_real_finding() {
    let lines = include_str!("../../examples/saxpy.s").split_inclusive('\n');
    let source: String = lines.filter(|line| !line.contains("vmcnt(0)")).collect();
    let run = Folder::with(&[("saxpy.s", &source)]).run("check -q saxpy.s");
    assert_eq!(run.stderr, block(include_str!("../../README.md"), "says:\n\n```\n"));
}

#[test]
fn the_first_kernel_is_clean() {
    let kernel = block(include_str!("../../docs/writing-a-kernel.md"), "```asm\n");
    let folder = Folder::with(&[("fill.s", kernel)]);
    folder.pass("check -q --strict fill.s");
    folder.pass("asm fill.s -o fill.co");
}

#[test]
fn the_tutorial_shows_a_real_finding_and_its_fix() {
    let page = include_str!("../../docs/writing-a-kernel.md");
    let kernel = block(page, "```asm\n");
    let folder = Folder::with(&[("fill.s", &kernel.replace("  s_waitcnt lgkmcnt(0)\n", ""))]);
    assert_eq!(folder.run("check -q fill.s").stderr, block(page, "```text\n"));
    folder.pass("check -q --fix fill.s");
    folder.pass("check -q --strict fill.s");
}

#[test]
fn the_shader_builds() {
    let shader = block(include_str!("../../docs/spirv.md"), "```mlir\n");
    Folder::with(&[("m.mlir", shader)]).pass("spirv build m.mlir -o m.spv");
}

#[test]
fn every_rule_is_listed() {
    let page = concat!(include_str!("../../docs/hazards.md"), include_str!("../../docs/checks.md"));
    for rule in gfxas::check::Rule::all() {
        let mut rows = page.lines().filter(|row| row.starts_with(&format!("| `{}`", rule.name())));
        assert!(rows.any(|row| row.contains(rule.summary())), "{}", rule.name());
    }
}
