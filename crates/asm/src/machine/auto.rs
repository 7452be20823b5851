//! `auto` as a register count: the assembler counts what each kernel's code can reach.

use gfxas_isa::RegisterCounts;
use gfxas_object::SectionId;
use gfxas_object::descriptor::{Directives, Field};
use gfxas_object::image::{Image, Spot};

use super::Machine;
use crate::cursor::Cursor;
use crate::scope::{Labels, SymbolId};

/// The scalar inputs that follow the user SGPRs, each in one register.
const SYSTEM_SGPRS: [Field; 5] = [
    Field::WorkgroupIdX,
    Field::WorkgroupIdY,
    Field::WorkgroupIdZ,
    Field::WorkgroupInfo,
    Field::PrivateSegmentWavefrontOffset,
];

/// Passes over the word `auto`, if it is the whole value and names no symbol.
pub fn is_asked_for(machine: &Machine, cursor: &mut Cursor) -> bool {
    let symbols = &machine.names.symbols;
    let is_symbol = || symbols.find("auto").is_some_and(|id| symbols[id].is_defined());
    machine.session.options.strict
        && cursor.rest() == "auto"
        && !is_symbol()
        && cursor.eat_word("auto")
}

/// Counts the registers of each kernel, if some descriptor or metadata needs that, and gives every
/// `auto` its value.
pub fn count(machine: &mut Machine) {
    let is_needed = machine.state.kernels.iter().any(|kernel| !kernel.automatic.is_empty())
        || super::metadata::needs_counts(machine);
    let Some(target) = machine.platform.target.filter(|_| is_needed) else { return };
    let Ok(image) = Image::new(machine.emitter().draft_object(), target) else { return };
    let mut kernels = std::mem::take(&mut machine.state.kernels);
    let entries: Vec<_> = kernels.iter().map(|kernel| entry_of(machine, kernel.symbol)).collect();
    let images = machine.output.marks.placed_images(&machine.output.sections);
    let counts = gfxas_analysis::registers_used(&image, &entries, &images);
    let named = machine.state.registers.reach(&Vec::from_iter(kernels.iter().map(|it| it.symbol)));
    for ((kernel, used), named) in kernels.iter_mut().zip(counts).zip(named) {
        kernel.used = used;
        kernel.used.cover(named);
        kernel.catch_up(machine);
        fill(&mut kernel.directives, &kernel.automatic, kernel.used);
    }
    machine.state.kernels = kernels;
}

/// Where a kernel's code starts. One with no label gets a place at which there is no code.
fn entry_of(machine: &mut Machine, symbol: SymbolId) -> Spot {
    let mut scope = machine.scope();
    let found = scope.home_of(symbol).and_then(|section| {
        let value = scope.evaluate_symbol(symbol, Labels::Measured).ok()?;
        let offset = scope.offset_if_in(section, value.plus?)?.wrapping_add(value.constant as u64);
        Some(Spot { section, offset })
    });
    found.unwrap_or(Spot { section: SectionId(0), offset: u64::MAX })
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
