//! Checking short sources.

use std::sync::LazyLock;

use gfxas_check::{Finding, Options, Report, Rule};
use gfxas_diag::Source;
use gfxas_target::{Target, WaveSize};

/// A target such as `gfx906:xnack+`; `/64` after it asks for wave64.
pub fn target(mode: &str) -> Target {
    let mut target = Target::parse(mode.trim_end_matches("/64")).unwrap();
    if mode.ends_with("/64") {
        target.wave = WaveSize::Wave64;
    }
    target
}

/// Checks a source, in which ` | ` also ends a line.
pub fn check_with(mode: &str, text: &str, options: &Options) -> Report {
    let source = Source::new("k.s", text.replace(" | ", "\n") + "\n");
    let assembly = gfxas_asm::Options::new(target(mode));
    gfxas_check::source(&source, &assembly, &gfxas_asm::no_files, options)
        .unwrap_or_else(|errors| panic!("{mode}: {}", errors[0]))
}

pub fn check(mode: &str, text: &str) -> Report {
    check_with(mode, text, &Options::default())
}

pub fn line(finding: &Finding) -> usize {
    finding.diagnostic.location.as_ref().unwrap().line
}

pub fn help(finding: &Finding) -> &str {
    finding.diagnostic.help.as_deref().unwrap()
}

/// The instructions that a finding's help says to insert.
pub fn remedy(finding: &Finding) -> Vec<&str> {
    let Some(rest) = help(finding).strip_prefix("insert ") else { return Vec::new() };
    if let Some(count) =
        rest.strip_prefix("`v_nop` ").and_then(|it| it.split(' ').next()?.parse().ok())
    {
        return vec!["v_nop"; count];
    }
    rest.split('`').skip(1).step_by(2).collect()
}

/// A source with the remedies of its findings put in.
pub fn mended(text: &str, findings: &[Finding]) -> String {
    let mut lines: Vec<_> = text.split(" | ").collect();
    for finding in findings.iter().rev() {
        let at = line(finding) - 1;
        lines.splice(at..at, remedy(finding));
    }
    lines.join(" | ")
}

/// Each finding as its rule and line, such as `read-before-wait@2`.
pub fn found(mode: &str, text: &str) -> Vec<String> {
    check(mode, text).findings.iter().map(|it| format!("{}@{}", it.rule.name(), line(it))).collect()
}

#[track_caller]
pub fn assert_clean(mode: &str, text: &str) {
    assert_eq!(found(mode, text), [""; 0], "{mode}: {text}");
}

/// Like [`found`], with each finding's level first.
pub fn leveled(mode: &str, text: &str) -> Vec<String> {
    let findings = check(mode, text).findings;
    findings.iter().map(|it| format!("{} {}@{}", it.level, it.rule.name(), line(it))).collect()
}

/// A kernel whose code starts on line 4, with further lines in its descriptor.
pub fn kernel(code: &str, directives: &str) -> String {
    format!(
        ".globl k | .p2align 8 | k: | {code} | s_endpgm | .fill 64, 4, 0xbf800000 | \
         .rodata | .p2align 6 | .amdhsa_kernel k | {directives} | \
         .amdhsa_next_free_vgpr 8 | .amdhsa_next_free_sgpr 16 | .end_amdhsa_kernel"
    )
}

/// Each rule that has an example in its explanation, with the example's mode and code.
pub fn examples() -> impl Iterator<Item = (&'static Rule, &'static str, &'static str)> {
    static EXPLAINED: LazyLock<Vec<(&Rule, String)>> =
        LazyLock::new(|| Rule::all().map(|rule| (rule, rule.explanation())).collect());
    EXPLAINED.iter().filter_map(|(rule, explanation)| {
        let (_, example) = explanation.split_once("```asm ")?;
        let (mode, code) = example.split("```").next()?.split_once('\n')?;
        Some((*rule, mode, code))
    })
}
