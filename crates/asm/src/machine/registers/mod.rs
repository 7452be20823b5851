//! Named registers: `.vgpr`, `.sgpr`, `.agpr` and `.release`.
//!
//! A name is a symbol, so it cannot also be a label or a constant. This module keeps track of which
//! registers are free. `directives` gives them out and takes them back, and `operands` reads a name
//! in an instruction. Both refuse what would let two values share a register.

mod directives;
mod files;
mod operands;

use std::ops::Range;

use gfxas_isa::{File, Instruction, Isa, Register, RegisterCounts};
use gfxas_object::{Binding, SymbolKind};
use rustc_hash::FxHashMap;

use super::Machine;
use crate::emitter::Position;
use crate::scope::SymbolId;
use crate::session::events::NameId;
use crate::session::{Origins, RegisterName, Site};
pub use directives::DIRECTIVES;
use files::{FILE_SIZE, FILES, RegisterFile};

struct Declared {
    symbol: SymbolId,
    file: &'static RegisterFile,
    registers: Range<u16>,
    site: Site,
    released_at: Option<Site>,
    /// The turns of the instructions that can use the name, for origins.
    turns: Range<u32>,
    recorded: Option<NameId>,
}

/// What is known about one register. Declarations are given by their indices.
#[derive(Clone, Copy, Default)]
struct Slot {
    /// The name that has it now.
    holder: Option<u32>,
    /// The name that the assembler last gave it to, until it is written by number after the release.
    last_holder: Option<u32>,
    /// Whether the current function names it by number.
    is_numbered: bool,
}

#[derive(Default)]
pub struct NamedRegisters {
    declared: Vec<Declared>,
    /// The slots of all [`FILES`], one after the other. There are none before the first declaration.
    slots: Vec<Slot>,
    /// The last declaration of each name that has been released.
    released: FxHashMap<SymbolId, u32>,
    /// The label and the start of the kernel or function that is being assembled.
    function: Option<(SymbolId, Position)>,
    /// The registers that the names which this function has used so far reach.
    extent: RegisterCounts,
    /// The same for earlier functions.
    extents: Vec<(Option<SymbolId>, RegisterCounts)>,
    /// The numbered operands of the current instruction that meet a name, with their columns.
    suspects: Vec<(Register, Range<usize>)>,
}

impl NamedRegisters {
    /// Whether the source has declared a name.
    #[inline]
    pub fn are_in_use(&self) -> bool {
        !self.slots.is_empty()
    }

    fn slots(&mut self, file: File, registers: Range<u16>) -> &mut [Slot] {
        let Some(index) = FILES.iter().position(|known| known.file == file) else { return &mut [] };
        let [start, end] =
            [registers.start, registers.end].map(|it| usize::from(it.min(FILE_SIZE)));
        &mut self.slots[index * usize::from(FILE_SIZE)..][start..end]
    }

    /// Notes an operand that is written with a number. False if it meets a name, which
    /// [`Machine::report_clashes`] must then look into.
    #[inline]
    pub fn note_numbered(&mut self, register: Register, at: Range<usize>) -> bool {
        let mut is_clear = true;
        let slots = self.slots(register.file, register.index..register.end());
        for slot in slots {
            slot.is_numbered = true;
            is_clear &= slot.last_holder.is_none();
        }
        if !is_clear && !self.suspects.contains(&(register, at.clone())) {
            self.suspects.push((register, at));
        }
        is_clear
    }

    /// The registers that the names which a kernel uses reach. An instruction may index them, so
    /// each name counts whole. Names in functions count for every kernel.
    pub fn reach(&self, kernels: &[SymbolId]) -> Vec<RegisterCounts> {
        let mut own: FxHashMap<_, _> =
            kernels.iter().map(|&it| (it, RegisterCounts::default())).collect();
        let mut shared = RegisterCounts::default();
        let current = (self.function.map(|function| function.0), self.extent);
        for &(label, extent) in self.extents.iter().chain([&current]) {
            label.and_then(|label| own.get_mut(&label)).unwrap_or(&mut shared).cover(extent);
        }
        let with_shared = |kernel| {
            let mut counts = own[kernel];
            counts.cover(shared);
            counts
        };
        kernels.iter().map(with_shared).collect()
    }
}

impl Machine<'_, '_> {
    /// A global or `@function` label starts a function, whose numbered registers are its own.
    #[inline]
    pub(super) fn start_function_at(&mut self, label: SymbolId) {
        let symbol = &self.names.symbols[label];
        if symbol.kind != SymbolKind::Function
            && symbol.binding.is_none_or(|it| it == Binding::Local)
        {
            return;
        }
        let registers = &mut self.state.registers;
        let earlier = registers.function.replace((label, self.output.sections.position()));
        if registers.are_in_use() {
            registers.extents.push((earlier.map(|it| it.0), std::mem::take(&mut registers.extent)));
            for slot in &mut registers.slots {
                let last_holder = slot.last_holder.filter(|_| slot.holder.is_some());
                *slot = Slot { last_holder, is_numbered: false, ..*slot };
            }
            self.state.forget_encodings();
        }
    }

    /// Starts keeping track of registers. Those that the function has used so far are found by
    /// decoding it, so that a source without names pays nothing.
    fn start_tracking(&mut self, isa: &Isa) {
        let registers = &mut self.state.registers;
        registers.slots = vec![Slot::default(); FILES.len() * usize::from(FILE_SIZE)];
        let sections = &self.output.sections;
        let mut code = sections.code_since(registers.function.map(|function| function.1));
        let mut note = |instruction: &Instruction| {
            isa.registers(instruction)
                .for_each(|it| _ = registers.note_numbered(it.register, 0..0));
        };
        while !code.is_empty() {
            let instruction = isa.decode(code).inspect(&mut note);
            code = code.get(4 * instruction.map_or(1, |it| it.words().len())..).unwrap_or_default();
        }
    }

    /// Adds the names, so that findings can use them.
    pub(super) fn record_register_names(&self, origins: &mut Origins) {
        origins.register_names.extend(self.state.registers.declared.iter().map(|declared| {
            RegisterName {
                name: self.names.symbols.name(declared.symbol).into(),
                file: declared.file.file,
                registers: declared.registers.clone(),
                turns: declared.turns.clone(),
            }
        }));
    }
}
