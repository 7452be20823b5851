//! The symbols that exist before the first line, and the register counts that some of them keep.

use gfxas_isa::RegisterCounts;
use gfxas_target::Target;

use crate::cursor::Cursor;
use crate::error::Error;
use crate::machine::Machine;
use crate::scope::{Definition, Mutability, SymbolId};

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

/// The source may set these.
const NEXT_FREE: [&str; 2] = [".amdgcn.next_free_sgpr", ".amdgcn.next_free_vgpr"];
const KERNEL_COUNTS: [&str; 3] = [".kernel.sgpr_count", ".kernel.vgpr_count", ".kernel.agpr_count"];

/// Whether a symbol is one of those that instructions raise.
pub fn is_register_count(name: &[u8]) -> bool {
    NEXT_FREE.iter().chain(&KERNEL_COUNTS).any(|count| count.as_bytes() == name)
}

/// The symbols that follow the highest registers named.
#[derive(Default)]
pub struct RegisterCounters {
    next_free: Option<[SymbolId; 2]>,
    per_kernel: Option<[SymbolId; 3]>,
    /// The counts since the last call of [`Machine::restart_register_counts`].
    used: RegisterCounts,
    /// Counts that all those symbols are known to cover, for as long as `Symbols::changes` has the
    /// value beside them.
    covered: (RegisterCounts, u64),
}

impl Machine<'_, '_> {
    pub fn define_builtins(&mut self, target: &Target) {
        let version = target.processor.version;
        let is_hsa = self.platform.has_descriptors();
        let names = if is_hsa { HSA_VERSION } else { OTHER_VERSION };
        let numbers = [version.major, version.minor, version.stepping].map(i64::from);
        for (name, value) in names.into_iter().zip(numbers).chain(MICROCODE_VERSIONS) {
            self.scope().define_builtin(name, value, Mutability::Fixed);
        }
        if is_hsa {
            self.state.counters.next_free = Some(
                NEXT_FREE.map(|name| self.scope().define_builtin(name, 0, Mutability::Variable)),
            );
        } else {
            self.count_registers_per_kernel();
        }
    }

    /// Defines the `.kernel.*_count` symbols.
    pub fn count_registers_per_kernel(&mut self) {
        self.state.counters.per_kernel =
            Some(KERNEL_COUNTS.map(|name| self.scope().define_builtin(name, 0, Mutability::Fixed)));
    }

    /// Starts the counts of a new kernel.
    pub fn restart_register_counts(&mut self) {
        self.state.counters.used = RegisterCounts::default();
        self.state.counters.covered.0 = RegisterCounts::default();
        self.publish_kernel_counts();
    }

    /// Raises the counts to cover the registers of the instruction at a cursor.
    #[inline(always)]
    pub fn count_registers(&mut self, named: RegisterCounts, at: Cursor) -> Result<(), Error> {
        let (covered, changes) = self.state.counters.covered;
        let is_covered = named.sgprs <= covered.sgprs
            && named.vgprs <= covered.vgprs
            && named.agprs <= covered.agprs;
        if is_covered && changes == self.names.symbols.changes {
            Ok(())
        } else {
            self.raise_counts(named, at)
        }
    }

    fn raise_counts(&mut self, named: RegisterCounts, at: Cursor) -> Result<(), Error> {
        self.state.counters.used.cover(named);
        self.publish_kernel_counts();
        if let Some([sgprs, vgprs]) = self.state.counters.next_free {
            let sgprs = self.raise(sgprs, named.sgprs, at)?;
            self.state.counters.next_free = Some([sgprs, self.raise(vgprs, named.vgprs, at)?]);
        }
        let (covered, changes) = &mut self.state.counters.covered;
        if std::mem::replace(changes, self.names.symbols.changes) != *changes {
            *covered = RegisterCounts::default();
        }
        covered.cover(named);
        Ok(())
    }

    #[inline]
    fn publish_kernel_counts(&mut self) {
        if let (Some(symbols), Some(target)) =
            (self.state.counters.per_kernel, &self.platform.target)
        {
            let used = self.state.counters.used;
            let vgprs = target.total_vgprs(used.vgprs.into(), used.agprs.into()) as i64;
            let counts = [used.sgprs.into(), vgprs, used.agprs.into()];
            for (id, count) in symbols.into_iter().zip(counts) {
                self.names.symbols[id].definition = Definition::Constant(count);
            }
        }
    }

    /// Gives the counter's symbol, which is a new one if the source has set it since.
    #[inline]
    fn raise(&mut self, id: SymbolId, count: u16, at: Cursor) -> Result<SymbolId, Error> {
        let id = self.names.symbols.latest(id);
        let symbols = &mut self.names.symbols;
        match &mut symbols[id].definition {
            Definition::Constant(value) => *value = i64::from(count).max(*value),
            _ if count == 0 => {}
            _ => {
                return Err(Error::new(
                    at.here(),
                    format!("`{}` must be a constant", symbols.name(id)),
                ));
            }
        }
        Ok(id)
    }
}
