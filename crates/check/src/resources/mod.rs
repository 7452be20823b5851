//! Compares what kernels use with what their descriptors and metadata declare.

mod allocation;
mod code;
mod metadata;

use gfxas_object::descriptor::Field;
use gfxas_object::image::Spot;
use gfxas_object::kernel::{ENTRY_ALIGN, Header, Kernel};

use allocation::Allocation;
use gfxas_analysis::Usage;

use crate::Checker;
use crate::gpu::{Families, GFX6, GFX90A, GFX908, GFX950};
use crate::rule::Rule;
use crate::violation::{Subject, Violation};

const ALL: Families = Families::ALL;

const VGPRS: Rule = Rule::new("vgpr-count", ALL, "a VGPR beyond those that the kernel declares");
const AGPRS: Rule =
    Rule::new("agpr-count", GFX908.to(GFX950), "an AGPR beyond those that the kernel declares");
const ACCUM_OFFSET: Rule =
    Rule::new("accum-offset", GFX90A.to(GFX950), "a VGPR at or past the start of the AGPRs");
const SGPRS: Rule =
    Rule::new("sgpr-count", GFX6.to(GFX950), "an SGPR beyond those that the kernel declares");
const SCRATCH: Rule =
    Rule::new("scratch-size", ALL, "a scratch access in a kernel that has no private segment");
const KERNARG: Rule =
    Rule::new("kernarg-size", ALL, "an argument, or a load of one, past the kernel's kernarg size");
const RUNS_OFF: Rule =
    Rule::new("runs-off-end", ALL, "a path that leaves a kernel's code without `s_endpgm`");
const ENTRY: Rule = Rule::new(
    "kernel-entry",
    ALL,
    "a descriptor that is misaligned, or whose code is misaligned or missing",
);
const SYMBOL: Rule =
    Rule::new("metadata-symbol", ALL, "a kernel that only one of metadata and descriptors has");
const WAVE_SIZE: Rule = Rule::new(
    "metadata-wave-size",
    ALL,
    "a wave size that differs between metadata and descriptor",
);
const SEGMENT_SIZE: Rule = Rule::new(
    "metadata-segment-size",
    ALL,
    "an LDS, scratch or kernarg size that differs between metadata and descriptor",
);
const REGISTER_COUNT: Rule =
    Rule::new("metadata-register-count", ALL, "fewer registers in the metadata than the code uses");

pub const RULES: &[&Rule] = &[
    &VGPRS,
    &AGPRS,
    &ACCUM_OFFSET,
    &SGPRS,
    &SCRATCH,
    &KERNARG,
    &RUNS_OFF,
    &ENTRY,
    &SYMBOL,
    &WAVE_SIZE,
    &SEGMENT_SIZE,
    &REGISTER_COUNT,
];

/// A kernel, with what it has and what it uses.
struct Survey<'a> {
    checker: &'a Checker<'a>,
    index: usize,
    name: &'a str,
    allocation: Allocation,
    usage: Usage,
}

impl Survey<'_> {
    fn field(&self, field: Field) -> Subject {
        Subject::Kernel(self.index, field)
    }
}

pub fn check(checker: &Checker, violations: &mut Vec<Violation>) {
    let entry = |kernel: &Kernel| checker.program.block_at(kernel.entry?);
    let entries: Vec<_> = checker.kernels.iter().filter_map(entry).collect();
    let mut usages = Usage::from_each(checker.program, &entries).into_iter();
    let surveys: Vec<_> = (checker.kernels.iter().enumerate())
        .map(|(index, kernel)| Survey {
            checker,
            index,
            name: kernel.name(checker.image),
            allocation: Allocation::new(checker, index),
            usage: entry(kernel).and_then(|_| usages.next()).unwrap_or_default(),
        })
        .collect();
    for survey in &surveys {
        violations.extend(misplaced(survey));
        code::check(survey, violations);
    }
    metadata::check(checker, &surveys, violations);
}

fn misplaced(survey: &Survey) -> Option<Violation> {
    let (image, kernel) = (survey.checker.image, &survey.checker.kernels[survey.index]);
    let is_aligned = |spot: Spot, align| {
        let is_settled = image.object.linked || image.object[spot.section].align >= align;
        is_settled && image.address(spot).is_multiple_of(align)
    };
    let is_descriptor = matches!(kernel.header, Header::Descriptor(_));
    let (what, help) = match kernel.entry {
        Some(entry) if !is_aligned(entry, ENTRY_ALIGN) => {
            ("has code that is not aligned to 256 bytes", "put `.p2align 8` before its label")
        }
        _ if is_descriptor && !is_aligned(kernel.header_at, kernel.header_size()) => (
            "has a descriptor that is not aligned to 64 bytes",
            "put `.p2align 6` before `.amdhsa_kernel`",
        ),
        Some(entry) if survey.checker.program.block_at(entry).is_some() => return None,
        // Another object may define the code.
        None if !image.object.linked => return None,
        _ => ("has no instruction where it starts", "put its label before its first instruction"),
    };
    let message = format!("`{}` {what}", survey.name);
    Some(Violation::new(&ENTRY, survey.field(Field::NextFreeVgpr), message, help))
}
