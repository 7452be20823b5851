//! Finds reads of registers that neither the hardware nor the code has set, on any path.

use gfxas_analysis::{Analysis, Node, Op, OpId, Operand, RegisterSet, Role, Start};
use gfxas_isa::{File, Register, Traits};
use gfxas_object::descriptor::Field;
use gfxas_object::kernel::Header;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Checker;
use crate::allocation::{Inputs, KERNARG_POINTER, WAVE_OFFSET, WORKGROUP_IDS};
use crate::gpu::Families;
use crate::rule::declare_rules;
use crate::violation::{Subject, Violation};

declare_rules! {
    /// A kernel starts with only the registers that its descriptor enables, and all others hold what
    /// an earlier wave left there. Common causes are accumulators that were never cleared, and a
    /// workgroup id that is not enabled or, from gfx12, lives in `ttmp9` and `ttmp7`.
    ///
    /// The rule reports a register that no path sets before the read. It is a warning, because code
    /// may compute with a value that it then drops.
    UnsetRegister(
        "unset-register", Warning, Families::ALL,
        "a read of a register that nothing has set",
    );
}

/// Instructions after which any register may have been set.
const WRITES_ANY: Traits = Traits::INDEXED.with(Traits::INDEXES_VGPRS);
/// Instructions that need every register of a tuple. Others often leave a half unused.
const READS_WHOLE: Traits =
    gfxas_analysis::VMEM.with(Traits::SMEM).with(Traits::DS).with(Traits::MFMA).with(Traits::WMMA);

/// Follows the registers that are set on some path.
struct Tracker<'a>(&'a Checker<'a>);

impl Analysis for Tracker<'_> {
    type Facts = RegisterSet;

    fn initial(&self, node: &Node) -> Option<RegisterSet> {
        let kernel =
            self.0.kernel_starting(node.ops.start).filter(|_| node.start == Some(Start::Root));
        match kernel {
            Some(kernel) => Some(set_at_entry(self.0, &self.0.allocations[kernel].inputs)),
            None => node.start.filter(|&why| why != Start::Call).map(|_| RegisterSet::ALL),
        }
    }

    #[inline]
    fn step(&self, set: &mut RegisterSet, id: OpId) {
        let op = self.0.program.op(id);
        if op.is(WRITES_ANY) || op.is_unknown() {
            *set = RegisterSet::ALL;
        }
        // An accumulator does not set itself, or no loop could be found at fault.
        for written in op.writes() {
            let accumulates =
                op.reads().any(|it| it.register == written.register && needs_value(&op, it));
            if !accumulates || set.overlaps(written.register) && !op.is(READS_WHOLE) {
                set.insert(written.register);
            }
        }
    }

    fn merge(set: &mut RegisterSet, other: &RegisterSet) -> bool {
        set.merge(other)
    }
}

fn has_packed_workitem_id(checker: &Checker) -> bool {
    checker.gpu.generation >= 11 || checker.image.target.processor.has_unified_vgprs()
}

fn has_workgroup_id_in_ttmps(checker: &Checker) -> bool {
    checker.gpu.generation >= 12
}

fn input_sgprs(checker: &Checker, inputs: &Inputs) -> u16 {
    let ids = inputs.workgroup_ids.iter().filter(|&&is| is && !has_workgroup_id_in_ttmps(checker));
    inputs.user_sgprs + ids.count() as u16 + inputs.later_sgprs
}

/// Whether an instruction adds to a scratch base the SGPR where the wave's offset would be.
fn adds_wave_offset(checker: &Checker, inputs: &Inputs, op: &Op, register: Register) -> bool {
    let sgpr = |index| Register::new(File::Sgpr, index, 1);
    let is_source = |&base: &u16| op.register(Role::Src0) == Some(sgpr(base));
    op.is(Traits::ADDS)
        && register == sgpr(input_sgprs(checker, inputs))
        && inputs.scratch_bases.iter().flatten().any(is_source)
}

/// clang sets up the scratch base before any call, even where it enables no scratch memory.
fn is_unused_setup(checker: &Checker, kernel: usize, op: &Op, register: Register) -> bool {
    let allocation = &checker.allocations[kernel];
    !allocation.has_scratch() && adds_wave_offset(checker, &allocation.inputs, op, register)
}

fn set_at_entry(checker: &Checker, inputs: &Inputs) -> RegisterSet {
    let vgprs = if has_packed_workitem_id(checker) { 1 } else { inputs.workitem_ids };
    let mut set = RegisterSet::default();
    set.insert(Register::new(File::Sgpr, 0, input_sgprs(checker, inputs) as u8));
    set.insert(Register::new(File::Vgpr, 0, vgprs as u8));
    set
}

/// Whether the result depends on what an operand held.
fn needs_value(op: &Op, operand: &Operand) -> bool {
    let cancels = || op.is(Traits::CANCELS) && op.register(Role::Src0) == op.register(Role::Src1);
    // These keep the lanes, halves or bits that they do not write.
    let keeps_rest = op.is(Traits::LANE | Traits::PERMLANE | Traits::SALU) && operand.is_written;
    // Compilers build a lane mask from `exec` and whatever the other lanes held.
    let keeps_rest = keeps_rest || op.is(Traits::SALU) && op.reads_file(File::Exec);
    match operand.register.file {
        File::Vgpr | File::Agpr | File::Sgpr | File::Vcc => !keeps_rest && !cancels(),
        File::M0 => op.is(Traits::LOAD | Traits::STORE | Traits::ATOMIC),
        _ => false,
    }
}

/// The first register of an operand that an instruction needs and that is not set.
fn unset_part(set: &RegisterSet, op: &Op, operand: &Operand) -> Option<Register> {
    let Register { file, index, .. } = operand.register;
    if set.contains(operand.register) || !needs_value(op, operand) {
        return None;
    }
    let is_needed = !set.overlaps(operand.register) || op.is(READS_WHOLE) && !op.is(Traits::IMAGE);
    let is_unset = |index: &u16| !set.contains(Register::new(file, *index, 1));
    let first = (index..operand.register.end()).find(is_unset).filter(|_| is_needed)?;
    let count = (first..operand.register.end()).take_while(is_unset).count();
    Some(Register::new(file, first, count as u8))
}

pub fn check(checker: &Checker, violations: &mut Vec<Violation>) {
    if checker.kernels.is_empty() || !checker.runs(UnsetRegister::RULE) {
        return;
    }
    let program = checker.program;
    // Only the first read of each register in a function is reported.
    let mut reported = FxHashMap::<_, RegisterSet>::default();
    let mut places = FxHashSet::default();
    checker.graph.solve(&Tracker(checker), |set, id| {
        let op = program.op(id);
        for register in op.reads().filter_map(|operand| unset_part(set, &op, operand)) {
            let function = program.function_around(program.block_of(id)).start;
            let kernel = checker.kernel_starting(program.blocks[function].ops.start);
            if kernel.is_some_and(|kernel| is_unused_setup(checker, kernel, &op, register)) {
                continue;
            }
            let reported = reported.entry(function).or_default();
            if !reported.contains(register) && places.insert(id) {
                violations.push(violation(checker, kernel, id, register));
            }
            reported.insert(register);
        }
    });
}

fn violation(checker: &Checker, kernel: Option<usize>, id: OpId, register: Register) -> Violation {
    let name = checker.register_name(id, register);
    let op = checker.program.op(id);
    let help = kernel.and_then(|kernel| missing_input(checker, kernel, &op, register));
    let accumulates = op.is(Traits::VALU) && op.writes().any(|it| it.register.overlaps(register));
    let help = help.unwrap_or_else(|| match accumulates {
        true => format!("clear {name} before it is added to"),
        false => format!("give {name} a value before this instruction"),
    });
    let message = format!("{name} is read, and nothing has set it");
    Violation::new(UnsetRegister::RULE, Subject::Op(id), message, help)
}

/// Advice for a register where the hardware could have put one of the kernel's inputs.
fn missing_input(checker: &Checker, kernel: usize, op: &Op, register: Register) -> Option<String> {
    let allocation = &checker.allocations[kernel];
    let has_descriptor = matches!(checker.kernels[kernel].header, Header::Descriptor(_));
    let setting = |(field, old_name): (Field, &str), value: u16| match has_descriptor {
        true => format!("`{} {value}`", field.directive()),
        false => format!("`{old_name} = {value}`"),
    };
    let is_pointer = op.register(Role::ScalarAddress).is_some_and(|it| it.overlaps(register));
    let after_user_sgprs = register.index.checked_sub(allocation.inputs.user_sgprs);
    match (register.file, register.index, after_user_sgprs) {
        (File::Sgpr, _, Some(0 | 1)) if is_pointer && allocation.kernarg_pointer.is_none() => {
            let needs = setting(KERNARG_POINTER, 1);
            Some(format!("if this is the address of the arguments, add {needs}"))
        }
        _ if adds_wave_offset(checker, &allocation.inputs, op, register) => {
            let needs = setting(WAVE_OFFSET, 1);
            Some(format!("if this is the wave's offset in scratch memory, add {needs}"))
        }
        (File::Sgpr, _, Some(0..3)) if has_workgroup_id_in_ttmps(checker) => Some(
            "if this is the workgroup's id: from gfx12, x is in `ttmp9`, and y and z are the halves of `ttmp7`".into(),
        ),
        (File::Sgpr, _, Some(place @ 0..3)) => {
            let ids = WORKGROUP_IDS.into_iter().zip(allocation.inputs.workgroup_ids);
            let missing = ids.take(usize::from(place) + 1).filter(|(_, is_enabled)| !is_enabled);
            let missing: Vec<_> = missing.map(|(id, _)| setting(id, 1)).collect();
            Some(format!("if this is the workgroup's id, add {}", missing.join(" and ")))
        }
        (File::Vgpr, 1 | 2, _) if register.count > 1 => None,
        (File::Vgpr, index @ (1 | 2), _) => {
            let needs = setting((Field::WorkitemId, "enable_vgpr_workitem_id"), index);
            Some(match has_packed_workitem_id(checker) {
                true => format!("if this is the work-item's id: v0 holds x, y and z in 10 bits each, given {needs}"),
                false => format!("if this is the work-item's id, add {needs}"),
            })
        }
        _ => None,
    }
}
