//! Kernels that the runtime cannot find, or that the hardware cannot start.

use gfxas_analysis::{Block, OpId, preloaded_entry};
use gfxas_isa::Traits;
use gfxas_object::descriptor::Field;
use gfxas_object::image::Spot;
use gfxas_object::kernel::{ENTRY_ALIGN, Header};
use gfxas_object::metadata::Node;
use gfxas_object::{Binding, Visibility};
use gfxas_target::Demand;

use super::Survey;
use crate::Checker;
use crate::gpu::{Families, GFX90A, GFX950};
use crate::rule::declare_rules;
use crate::violation::{Subject, Violation};

declare_rules! {
    /// The hardware takes a kernel's address without its low eight bits, and reads its descriptor
    /// from a multiple of 64 bytes.
    KernelEntry(
        "kernel-entry", Error, Families::ALL,
        "a descriptor that is misaligned, or whose code is misaligned or missing",
    );

    /// The runtime finds a kernel by its descriptor's name among the symbols that the code object
    /// exports. A descriptor has the binding and the visibility of its kernel's label, so a label
    /// that is local or hidden cannot be launched. Without metadata for the kernel this is a warning,
    /// since a loader of one's own may not need the symbol.
    HiddenKernel(
        "hidden-kernel", Error, Families::ALL,
        "a kernel whose descriptor the code object does not export",
    );

    /// All waves of a workgroup run at once on one compute unit, so together they must fit its
    /// registers. It is an error for the size that `.reqd_workgroup_size` gives. For
    /// `.max_flat_workgroup_size` it is a warning, because smaller workgroups still launch.
    WorkgroupSize(
        "workgroup-size", Error, Families::ALL,
        "a workgroup whose waves need more registers than a compute unit has",
    );

    /// Firmware that preloads arguments into SGPRs starts the kernel 256 bytes after its label. The
    /// first 256 bytes are for older firmware: they load the same SGPRs and branch to that place.
    /// Any other work there is skipped.
    PreloadEntry(
        "preload-entry", Error, GFX90A.to(GFX950),
        "a kernel with preloaded arguments whose code does not start 256 bytes in",
    );

    /// From gfx10 the hardware fetches instructions well ahead, and faults if that runs into memory
    /// that is not mapped. AMD's manuals ask for padding after the last instruction. It is a warning,
    /// because the loader often happens to map more. The rule accepts LLVM's 192 bytes.
    EndPadding(
        "end-padding", Warning, Families::ALL,
        "no padding after the last kernel, from gfx10",
    );
}

const LEAST_PADDING: u64 = 192;

pub(super) fn check(survey: &Survey, violations: &mut Vec<Violation>) {
    violations.extend(misplaced(survey).or_else(|| preload_entry(survey)));
}

fn misplaced(survey: &Survey) -> Option<Violation> {
    let (image, kernel) = (survey.checker.image, survey.kernel);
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
        Some(_) if survey.entry.is_some() => return None,
        // Another object may define the code.
        None if !image.object.linked => return None,
        _ => ("has no instruction where it starts", "put its label before its first instruction"),
    };
    let message = format!("`{}` {what}", survey.name);
    Some(Violation::new(KernelEntry::RULE, survey.descriptor(), message, help))
}

pub(super) fn hidden(survey: &Survey, has_metadata: bool) -> Option<Violation> {
    let (name, symbol) = (survey.name, &survey.checker.image.object[survey.kernel.header_symbol]);
    let (what, help) = match (symbol.visibility, symbol.binding) {
        _ if matches!(survey.kernel.header, Header::Code(_)) => return None,
        (Visibility::Hidden | Visibility::Internal, _) => {
            ("hidden", format!("make it visible with `.protected {name}`, in place of `.hidden`"))
        }
        (_, Binding::Local) => ("local", format!("export it with `.globl {name}`")),
        _ => return None,
    };
    let message = format!("`{name}` is {what}, so the runtime cannot find it");
    Some(
        Violation::new(HiddenKernel::RULE, survey.descriptor(), message, help)
            .error_only_if(has_metadata),
    )
}

pub(super) fn oversized_workgroup(survey: &Survey, entry: &Node) -> Option<Violation> {
    let Survey { checker, allocation, name, .. } = survey;
    let sides = entry.get(".reqd_workgroup_size").map_or(&[][..], |sides| sides.items());
    let required =
        sides.iter().filter_map(Node::as_u64).reduce(u64::saturating_mul).filter(|&it| it > 0);
    let size = required.or_else(|| entry.get(".max_flat_workgroup_size")?.as_u64())?;
    let (vgprs, size) =
        (allocation.granted_vgprs as u32, u32::try_from(size).ok().filter(|&it| it > 0)?);
    let mut target = checker.image.target;
    target.wave = survey.kernel.wave(target.processor);
    target.cu_mode = allocation.is_cu_mode;
    let sgprs = allocation.sgprs.unwrap_or(0) as u32;
    let fits = |size| {
        let demand = Demand {
            vgprs,
            sgprs,
            lds_bytes: 0,
            workgroup_size: size..=size,
            has_trap_handler: false,
        };
        demand.workgroup_fits(&target)
    };
    if fits(size) {
        return None;
    }
    let lanes = target.wave.lanes();
    let most = (1..).map(|waves| waves * lanes).take_while(|&size| fits(size)).last().unwrap_or(0);
    let message = format!(
        "a workgroup of {size} does not fit a compute unit, since `{name}` takes {vgprs} VGPRs"
    );
    let help = format!("use fewer registers, or workgroups of at most {most}");
    let violation = Violation::new(WorkgroupSize::RULE, survey.descriptor(), message, help);
    Some(violation.error_only_if(required.is_some()))
}

fn preload_entry(survey: &Survey) -> Option<Violation> {
    let Checker { image, program, .. } = survey.checker;
    let first = program.blocks[survey.entry?].ops.start;
    let second = program.op_at(preloaded_entry(image, survey.kernel)?);
    let violation = |what| {
        let message =
            format!("`{}` preloads arguments, so it is entered 256 bytes in, {what}", survey.name);
        let help = "start with loads of the preloaded SGPRs, a wait and an `s_branch`, then \
                    `.p2align 8` and the kernel's code";
        Violation::new(PreloadEntry::RULE, survey.field(Field::KernargPreloadLength), message, help)
    };
    let Some(second) =
        second.filter(|&id| survey.checker.kernel_starting(id) == Some(survey.index))
    else {
        return Some(violation("where it has no instruction"));
    };
    // A prologue that goes its own way, as Tensile's does, is a whole second start.
    let block = program.block_of(second);
    let joins = |it: &&Block| it.successors().any(|to| to == block);
    let prologue = &program.blocks[program.block_of(first)..block];
    let reached = prologue.iter().zip(&survey.checker.graph.is_reached[program.block_of(first)..]);
    let last = reached.filter(|it| *it.1).map(|it| it.0).rfind(joins)?;
    let is_work = |&id: &OpId| !program.traits(id).has(Traits::SALU | Traits::SMEM);
    let is_padded = program.traits(last.last()).has(Traits::NOP | Traits::JUMP);
    let skipped = (first..last.ops.end).find(is_work).or((!is_padded).then(|| last.last()))?;
    Some(violation("past some of its work").with_note(Subject::Op(skipped), "this is skipped"))
}

pub(super) fn missing_padding(checker: &Checker) -> Option<Violation> {
    let Checker { image, program, graph, gpu, .. } = checker;
    let mut blocks = program.blocks.iter().zip(&graph.is_reached);
    let last = blocks.rfind(|it| *it.1).filter(|_| gpu.generation >= 10)?.0.last();
    let end = program.end(last);
    // The linker joins all code, so padding in any section with no kernel counts.
    let is_unused =
        |section| checker.kernels.iter().all(|it| it.entry.is_none_or(|it| it.section != section));
    let text = image
        .sections()
        .find(|&(id, it)| it.is_code() && it.name == ".text" && id != end.section && is_unused(id));
    let padding = image.bytes_from(end).len() as u64 + text.map_or(0, |it| it.1.size());
    (padding < LEAST_PADDING).then(|| {
        let message = format!(
            "only {padding} bytes follow the last instruction, and the hardware fetches ahead"
        );
        let help = "end the code with 64 `s_code_end`s, as in `.fill 64, 4, 0xbf9f0000`";
        Violation::new(EndPadding::RULE, Subject::Op(last), message, help)
    })
}
