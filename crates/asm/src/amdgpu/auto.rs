//! `auto` as a register count: the assembler counts what the code names.
//!
//! A kernel may branch to any label, so it is given the registers of all code in the source, but
//! for the stretches that belong to other kernels. A stretch runs from a label to the next one
//! that does not start with `.L`.

use gfxas_isa::RegisterCounts;
use gfxas_object::descriptor::{Directives, Field};
use rustc_hash::FxHashMap;

use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::symbol::SymbolId;

/// The scalar inputs that follow the user SGPRs, each in one register.
const SYSTEM_SGPRS: [Field; 5] = [
    Field::WorkgroupIdX,
    Field::WorkgroupIdY,
    Field::WorkgroupIdZ,
    Field::WorkgroupInfo,
    Field::PrivateSegmentWavefrontOffset,
];

#[derive(Default)]
pub struct Stretches {
    /// The label of the stretch that is being assembled.
    current: Option<SymbolId>,
    ended: Vec<(Option<SymbolId>, RegisterCounts)>,
}

/// Passes over the word `auto`, if it is the whole value and names no symbol.
pub fn is_asked_for(asm: &Assembler, cursor: &mut Cursor) -> bool {
    let is_symbol = || asm.symbols.find("auto").is_some_and(|id| asm.symbols[id].is_defined());
    asm.options.strict && cursor.rest() == "auto" && !is_symbol() && cursor.eat_word("auto")
}

pub fn start_stretch(asm: &mut Assembler, label: SymbolId) {
    end_stretch(asm);
    asm.amdgpu.stretches.current = Some(label);
}

fn end_stretch(asm: &mut Assembler) {
    let (stretches, used) = (&mut asm.amdgpu.stretches, std::mem::take(&mut asm.counters.used));
    if used != RegisterCounts::default() {
        stretches.ended.push((stretches.current, used));
    }
}

fn raise(counts: &mut RegisterCounts, other: RegisterCounts) {
    counts.sgprs = counts.sgprs.max(other.sgprs);
    counts.vgprs = counts.vgprs.max(other.vgprs);
    counts.agprs = counts.agprs.max(other.agprs);
}

/// Gives every `auto` its value.
pub fn count(asm: &mut Assembler) {
    if asm.amdgpu.kernels.iter().all(|kernel| kernel.automatic.is_empty()) {
        return;
    }
    end_stretch(asm);
    let mut kernels = std::mem::take(&mut asm.amdgpu.kernels);
    let mut own: FxHashMap<_, _> =
        kernels.iter().map(|kernel| (kernel.symbol, RegisterCounts::default())).collect();
    let mut shared = RegisterCounts::default();
    for &(label, used) in &asm.amdgpu.stretches.ended {
        raise(label.and_then(|label| own.get_mut(&label)).unwrap_or(&mut shared), used);
    }
    for kernel in &mut kernels {
        kernel.catch_up(asm);
        let mut used = own[&kernel.symbol];
        raise(&mut used, shared);
        fill(&mut kernel.directives, &kernel.automatic, used);
    }
    asm.amdgpu.kernels = kernels;
}

/// The counts also cover the registers that the hardware fills at the start.
fn fill(directives: &mut Directives, automatic: &[Field], used: RegisterCounts) {
    let target = directives.target();
    let inputs =
        SYSTEM_SGPRS.iter().chain(&[Field::UserSgprCount]).map(|&field| directives.value(field));
    let sgprs = inputs.fold(0, u64::saturating_add).max(used.sgprs.into());
    let vgprs = directives.value(Field::WorkitemId).saturating_add(1).max(used.vgprs.into());
    if automatic.contains(&Field::AccumOffset) {
        directives.set(Field::AccumOffset, vgprs.checked_next_multiple_of(4).unwrap_or(vgprs));
    }
    let vgprs = vgprs.max(directives.value(Field::AccumOffset));
    for (field, count) in [
        (Field::NextFreeSgpr, sgprs),
        (Field::NextFreeVgpr, target.total_vgprs(vgprs, used.agprs.into())),
    ] {
        if automatic.contains(&field) {
            directives.set(field, count);
        }
    }
}
