//! A kernel's code against its descriptor.

use gfxas_isa::{File, Flow, Register, Traits};
use gfxas_object::descriptor::Field;

use super::Survey;
use crate::gpu::{Families, GFX6, GFX90A, GFX908, GFX950};
use crate::rule::{Rule, declare_rules};
use crate::violation::{Subject, Violation};
use gfxas_analysis::{Extent, Op, Role};

declare_rules! {
    /// A wave gets only the VGPRs that its descriptor declares. Reads of others give `v0` or zero, and
    /// writes are dropped. Registers are counted over the kernel and the functions that it calls.
    VgprCount("vgpr-count", Error, Families::ALL, "a VGPR beyond those that the kernel declares");

    /// `.amdhsa_next_free_vgpr` must cover the AGPRs too. From gfx90a they start at
    /// `.amdhsa_accum_offset`.
    AgprCount("agpr-count", Error, GFX908.to(GFX950), "an AGPR beyond those that the kernel declares");

    /// VGPRs and AGPRs share one file, and `.amdhsa_accum_offset` says where the AGPRs start. A VGPR
    /// at or past that place is the same register as an AGPR.
    AccumOffset("accum-offset", Error, GFX90A.to(GFX950), "a VGPR at or past the start of the AGPRs");

    /// Before gfx10, a wave gets only the SGPRs that its descriptor declares, and `vcc` takes the
    /// last two of those. It is a warning where the count happens to be rounded up far enough.
    SgprCount("sgpr-count", Error, GFX6.to(GFX950), "an SGPR beyond those that the kernel declares");

    /// A kernel gets scratch memory only if its descriptor asks for some, or for a dynamic stack.
    ScratchSize("scratch-size", Error, Families::ALL, "a scratch access in a kernel that has no private segment");

    /// The runtime fills only as many bytes of arguments as the kernel declares.
    KernargSize("kernarg-size", Error, Families::ALL, "an argument, or a load of one, past the kernel's kernarg size");

    /// A wave that runs past its last instruction executes whatever bytes follow.
    RunsOffEnd("runs-off-end", Error, Families::ALL, "a path that leaves a kernel's code without `s_endpgm`");
}

const VCC_SGPRS: u64 = 2;

pub(super) fn check(survey: &Survey, violations: &mut Vec<Violation>) {
    violations.extend(vgprs(survey).or_else(|| accum_offset(survey)));
    violations.extend([agprs, sgprs, scratch, dead_end].iter().filter_map(|check| check(survey)));
}

/// A count that a kernel's header gives, and what the code needs it to be.
struct Shortfall {
    field: Field,
    called: &'static str,
    has: u64,
    needs: u64,
}

impl Shortfall {
    fn violation(
        self,
        survey: &Survey,
        rule: &'static Rule,
        file: File,
        extent: Extent,
    ) -> Option<Violation> {
        let Self { field, called, has, needs } = self;
        if extent.count == 0 || needs <= has {
            return None;
        }
        let register =
            survey.checker.register_name(extent.op, Register::new(file, extent.count - 1, 1));
        let message = format!("{register} is beyond the registers that `{}` declares", survey.name);
        let help = format!("raise `{called}` so that it covers {needs} registers");
        let violation = Violation::new(rule, Subject::Op(extent.op), message, help);
        Some(violation.with_note(survey.field(field), format!("`{called}` covers {has}")))
    }
}

fn vgprs(survey: &Survey) -> Option<Violation> {
    let Survey { allocation, usage, .. } = survey;
    let (called, has, needs) =
        (allocation.count_names[0], allocation.vgprs, usage.vgprs.count.into());
    Shortfall { field: Field::NextFreeVgpr, called, has, needs }.violation(
        survey,
        VgprCount::RULE,
        File::Vgpr,
        usage.vgprs,
    )
}

/// In a kernel that names no AGPR, nothing else lies past the offset.
fn accum_offset(survey: &Survey) -> Option<Violation> {
    if survey.usage.agprs.count == 0 {
        return None;
    }
    let (field, used) = (Field::AccumOffset, survey.usage.vgprs);
    let (has, needs) = (survey.allocation.accum_offset?, used.count.next_multiple_of(4).into());
    Shortfall { field, called: field.directive(), has, needs }.violation(
        survey,
        AccumOffset::RULE,
        File::Vgpr,
        used,
    )
}

fn agprs(survey: &Survey) -> Option<Violation> {
    let Survey { allocation, usage, .. } = survey;
    let needs = allocation.accum_offset.unwrap_or(0) + u64::from(usage.agprs.count);
    let (called, has) = (allocation.count_names[0], allocation.vgprs);
    Shortfall { field: Field::NextFreeVgpr, called, has, needs }.violation(
        survey,
        AgprCount::RULE,
        File::Agpr,
        usage.agprs,
    )
}

/// `vcc` takes the last two SGPRs of the allocation.
fn sgprs(survey: &Survey) -> Option<Violation> {
    let Survey { allocation, usage, .. } = survey;
    let (field, called, used) = (Field::NextFreeSgpr, allocation.count_names[1], usage.sgprs);
    let violation = |has, needs| {
        Shortfall { field, called, has, needs }.violation(survey, SgprCount::RULE, File::Sgpr, used)
    };
    let with_vcc = u64::from(used.count) + if usage.uses_vcc { VCC_SGPRS } else { 0 };
    let allocated = allocation.sgprs?;
    let undeclared = allocation.numbered_sgprs.and_then(|it| violation(it, used.count.into()));
    undeclared.map(|it| it.error_only_if(with_vcc > allocated)).or_else(|| {
        let violation = violation(allocated, with_vcc)?;
        let note = "that count includes `vcc`, unless `.amdhsa_reserve_vcc` is 0";
        Some(violation.with_note(survey.field(Field::ReserveVcc), note))
    })
}

fn scratch(survey: &Survey) -> Option<Violation> {
    let Survey { allocation, name, .. } = survey;
    let access = survey.usage.scratch_access?;
    let field = Field::PrivateSegmentFixedSize;
    (!allocation.has_scratch()).then(|| {
        let message = format!("`{name}` has no private segment for this access");
        let help = format!("give the bytes that a lane needs in `{}`", field.directive());
        Violation::new(ScratchSize::RULE, Subject::Op(access), message, help)
    })
}

fn dead_end(survey: &Survey) -> Option<Violation> {
    // An unknown instruction may well end the wave, and has a finding of its own.
    let id = survey.usage.dead_end.filter(|&id| !survey.checker.program.op(id).is_unknown())?;
    let (what, help) = match survey.checker.program.op(id).instruction.flow() {
        Flow::Next => {
            ("runs off the end of its code after this instruction", "end the path with `s_endpgm`")
        }
        _ => (
            "can go on from here to where there is no instruction",
            "let every path end in `s_endpgm`",
        ),
    };
    Some(Violation::new(
        RunsOffEnd::RULE,
        Subject::Op(id),
        format!("`{}` {what}", survey.name),
        help,
    ))
}

/// Finds a load that starts past the arguments, for as long as the code runs straight and the
/// pointer is as the hardware set it. Compilers widen loads, so one may end past them.
pub(super) fn load_past_arguments(survey: &Survey, size: u64) -> Option<Violation> {
    let program = survey.checker.program;
    let pointer = Register::new(File::Sgpr, survey.allocation.kernarg_pointer?, 2);
    for id in program.blocks[survey.entry?].ops.clone() {
        let op = program.op(id);
        let offset = argument_offset(&op, pointer, survey.checker.gpu.generation);
        if let Some(offset) = offset.filter(|&offset| offset >= size) {
            let message = format!(
                "this loads from offset {offset}, and `{}` has {size} bytes of arguments",
                survey.name
            );
            let help = "mend the offset, or the kernarg size in the descriptor and the metadata";
            return Some(Violation::new(KernargSize::RULE, Subject::Op(id), message, help));
        }
        if op.writes().any(|it| it.register.overlaps(pointer)) {
            break;
        }
    }
    None
}

fn argument_offset(op: &Op, pointer: Register, generation: u8) -> Option<u64> {
    let is_load = op.is(Traits::SMEM) && op.is(Traits::LOAD);
    let is_constant = op.reads().all(|it| it.register == pointer && it.role != Role::ScalarOffset);
    if !is_load || !is_constant {
        return None;
    }
    // Up to gfx7 the offset counts words, and its highest value means a literal.
    let offset = u64::from(op.get(gfxas_isa::Field::OFFSET));
    Some(if generation <= 7 { 4 * offset } else { offset })
}
