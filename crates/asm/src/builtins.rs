//! The symbols that exist before the first line, and the register counts that some of them keep.

use gfxas_diag::Diagnostic;
use gfxas_isa::{Error, RegisterCounts};
use gfxas_target::Target;

use crate::assembler::Assembler;
use crate::symbol::{Definition, Mutability, SymbolId};

const HSA_VERSION: [&str; 3] = [
    ".amdgcn.gfx_generation_number",
    ".amdgcn.gfx_generation_minor",
    ".amdgcn.gfx_generation_stepping",
];
const OTHER_VERSION: [&str; 3] = [
    ".option.machine_version_major",
    ".option.machine_version_minor",
    ".option.machine_version_stepping",
];

/// The operands of `s_version`.
const MICROCODE_VERSIONS: [(&str, i64); 7] = [
    ("UC_VERSION_GFX7", 0),
    ("UC_VERSION_GFX10", 4),
    ("UC_VERSION_GFX11", 6),
    ("UC_VERSION_GFX12", 9),
    ("UC_VERSION_W64_BIT", 0x2000),
    ("UC_VERSION_W32_BIT", 0x4000),
    ("UC_VERSION_MDP_BIT", 0x8000),
];

/// The symbols that follow the highest registers named.
#[derive(Default)]
pub struct RegisterCounters {
    /// `.amdgcn.next_free_sgpr` and `_vgpr`, which the source may set.
    next_free: Option<[SymbolId; 2]>,
    /// `.kernel.sgpr_count`, `.kernel.vgpr_count` and `.kernel.agpr_count`.
    per_kernel: Option<[SymbolId; 3]>,
    /// The counts since the last call of [`Assembler::restart_register_counts`].
    pub used: RegisterCounts,
}

impl Assembler<'_, '_> {
    pub fn define_builtins(&mut self, target: &Target) {
        let version = target.processor.version;
        let is_hsa = self.has_descriptors();
        let names = if is_hsa { HSA_VERSION } else { OTHER_VERSION };
        let numbers = [version.major, version.minor, version.stepping].map(i64::from);
        for (name, value) in names.into_iter().zip(numbers).chain(MICROCODE_VERSIONS) {
            self.define_builtin(name, value, Mutability::Fixed);
        }
        if is_hsa {
            let names = [".amdgcn.next_free_sgpr", ".amdgcn.next_free_vgpr"];
            self.counters.next_free =
                Some(names.map(|name| self.define_builtin(name, 0, Mutability::Variable)));
        } else {
            self.count_registers_per_kernel();
        }
    }

    /// Defines the `.kernel.*_count` symbols.
    pub fn count_registers_per_kernel(&mut self) {
        let names = [".kernel.sgpr_count", ".kernel.vgpr_count", ".kernel.agpr_count"];
        self.counters.per_kernel =
            Some(names.map(|name| self.define_builtin(name, 0, Mutability::Fixed)));
    }

    /// Defines a symbol that the object lists only if the source sets it.
    pub fn define_builtin(&mut self, name: &str, value: i64, mutability: Mutability) -> SymbolId {
        let id = self.symbols.named(name);
        self.symbols.redefine_in_place(id, Definition::Constant(value));
        self.symbols[id].mutability = mutability;
        id
    }

    pub fn define_from_options(&mut self) {
        for (name, value) in &self.options.definitions {
            let id = self.symbols.named(name);
            if self.symbols[id].is_defined() && self.symbols[id].mutability == Mutability::Fixed {
                self.add_diagnostic(Diagnostic::error(format!("`{name}` is a built-in symbol")));
            }
            self.define_builtin(name, *value, Mutability::FromOptions);
            self.symbols.register(id);
        }
    }

    /// Starts the counts of a new kernel.
    pub fn restart_register_counts(&mut self) {
        self.counters.used = RegisterCounts::default();
        self.publish_kernel_counts();
    }

    /// Raises the counts to cover an instruction's registers.
    #[inline]
    pub fn count_registers(&mut self, named: RegisterCounts) -> Result<(), Error> {
        self.counters.used.cover(named);
        self.publish_kernel_counts();
        if let Some([sgprs, vgprs]) = self.counters.next_free {
            let sgprs = self.raise(sgprs, named.sgprs)?;
            self.counters.next_free = Some([sgprs, self.raise(vgprs, named.vgprs)?]);
        }
        Ok(())
    }

    #[inline]
    fn publish_kernel_counts(&mut self) {
        if let (Some(symbols), Some(target)) = (self.counters.per_kernel, &self.target) {
            let used = self.counters.used;
            let vgprs = target.total_vgprs(used.vgprs.into(), used.agprs.into()) as i64;
            let counts = [used.sgprs.into(), vgprs, used.agprs.into()];
            for (id, count) in symbols.into_iter().zip(counts) {
                self.symbols[id].definition = Definition::Constant(count);
            }
        }
    }

    /// Gives the counter's symbol, which is a new one if the source has set it since.
    #[inline]
    fn raise(&mut self, id: SymbolId, count: u16) -> Result<SymbolId, Error> {
        let id = self.symbols.latest(id);
        let symbol = &mut self.symbols[id];
        match &mut symbol.definition {
            Definition::Constant(value) => *value = i64::from(count).max(*value),
            _ if count == 0 => {}
            _ => return Err(Error::new(0..0, format!("`{}` must be a constant", symbol.name))),
        }
        Ok(id)
    }
}
