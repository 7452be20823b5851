//! The table of processors.

use crate::LlvmVersion::{self, V23};

/// A processor's generation, as in gfx*major* *minor* *stepping*.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    /// 6 to 12.
    pub major: u8,
    /// The revision of the generation.
    pub minor: u8,
    /// The chip.
    pub stepping: u8,
}

/// One processor, or one generic target that stands for several.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Processor {
    /// The name, such as `gfx942`.
    pub name: &'static str,
    /// Older code names, such as `fiji`.
    pub code_names: &'static [&'static str],
    /// The generation.
    pub version: Version,
    /// The machine number in an ELF header's flags.
    pub elf_machine: u8,
    /// Whether it can replay memory accesses after a page fault.
    pub has_xnack: bool,
    /// Whether its memory can have error correction.
    pub has_sramecc: bool,
    /// Whether its vector register file is half as large again as its generation's.
    pub has_large_vgpr_file: bool,
    /// Whether every kernel must claim a fixed number of scalar registers.
    pub has_sgpr_init_bug: bool,
    /// The first of the supported LLVM releases that knows it.
    #[doc(hidden)]
    pub since: LlvmVersion,
}

impl Processor {
    /// Every processor.
    pub fn all() -> &'static [Self] {
        PROCESSORS
    }

    /// The processor with this name or code name.
    pub fn named(name: &str) -> Option<&'static Self> {
        PROCESSORS.iter().find(|p| p.name == name || p.code_names.contains(&name))
    }

    /// The processor that an ELF header's machine number stands for.
    pub fn with_elf_machine(machine: u8) -> Option<&'static Self> {
        PROCESSORS.iter().find(|p| p.elf_machine == machine)
    }

    /// Whether this stands for a family, as `gfx11-generic` does.
    pub fn is_generic(&self) -> bool {
        self.name.ends_with("-generic")
    }

    /// Whether code for this processor runs on `device`: it is that one, or a generic target that
    /// stands for it.
    pub fn covers(&self, device: &Self) -> bool {
        let members = GENERIC_MEMBERS.iter().find(|(generic, _)| *generic == self.name);
        self == device || members.is_some_and(|(_, members)| members.contains(&device.name))
    }

    /// Whether vector and accumulation registers share one file, as from gfx90a to gfx950.
    pub fn has_unified_vgprs(&self) -> bool {
        let Version { major, minor, stepping } = self.version;
        major == 9 && (minor >= 4 || stepping == 10)
    }

    /// Whether the hardware sets up flat scratch itself.
    pub fn has_architected_flat_scratch(&self) -> bool {
        let Version { major, minor, .. } = self.version;
        major >= 11 || (major == 9 && minor >= 4)
    }

    /// Whether kernel arguments can arrive in scalar registers.
    pub fn has_kernarg_preload(&self) -> bool {
        self.has_unified_vgprs() || self.is_gfx125x()
    }

    /// Whether this is gfx1250 or a close relative.
    pub fn is_gfx125x(&self) -> bool {
        (self.version.major, self.version.minor) == (12, 5)
    }

    const fn large_vgpr_file(self) -> Self {
        Self { has_large_vgpr_file: true, ..self }
    }

    const fn sgpr_init_bug(self) -> Self {
        Self { has_sgpr_init_bug: true, ..self }
    }

    const fn xnack(self) -> Self {
        Self { has_xnack: true, ..self }
    }

    const fn sramecc(self) -> Self {
        Self { has_sramecc: true, ..self }
    }

    const fn since(self, since: LlvmVersion) -> Self {
        Self { since, ..self }
    }

    const fn also(self, code_names: &'static [&'static str]) -> Self {
        Self { code_names, ..self }
    }
}

const fn row(name: &'static str, [major, minor, stepping]: [u8; 3], elf_machine: u8) -> Processor {
    let version = Version { major, minor, stepping };
    Processor {
        name,
        code_names: &[],
        version,
        elf_machine,
        has_xnack: false,
        has_sramecc: false,
        has_large_vgpr_file: false,
        has_sgpr_init_bug: false,
        since: LlvmVersion::V22,
    }
}

static PROCESSORS: &[Processor] = &[
    row("gfx600", [6, 0, 0], 0x20).also(&["tahiti"]),
    row("gfx601", [6, 0, 1], 0x21).also(&["pitcairn", "verde"]),
    row("gfx602", [6, 0, 2], 0x3a).also(&["hainan", "oland"]),
    row("gfx700", [7, 0, 0], 0x22).also(&["kaveri"]),
    row("gfx701", [7, 0, 1], 0x23).also(&["hawaii"]),
    row("gfx702", [7, 0, 2], 0x24),
    row("gfx703", [7, 0, 3], 0x25).also(&["kabini", "mullins"]),
    row("gfx704", [7, 0, 4], 0x26).also(&["bonaire"]),
    row("gfx705", [7, 0, 5], 0x3b),
    row("gfx801", [8, 0, 1], 0x28).xnack().also(&["carrizo"]),
    row("gfx802", [8, 0, 2], 0x29).sgpr_init_bug().also(&["iceland", "tonga"]),
    row("gfx803", [8, 0, 3], 0x2a).also(&["fiji", "polaris10", "polaris11"]),
    row("gfx805", [8, 0, 5], 0x3c).sgpr_init_bug().also(&["tongapro"]),
    row("gfx810", [8, 1, 0], 0x2b).xnack().also(&["stoney"]),
    row("gfx900", [9, 0, 0], 0x2c).xnack(),
    row("gfx902", [9, 0, 2], 0x2d).xnack(),
    row("gfx904", [9, 0, 4], 0x2e).xnack(),
    row("gfx906", [9, 0, 6], 0x2f).xnack().sramecc(),
    row("gfx908", [9, 0, 8], 0x30).xnack().sramecc(),
    row("gfx909", [9, 0, 9], 0x31).xnack(),
    row("gfx90a", [9, 0, 10], 0x3f).xnack().sramecc(),
    row("gfx90c", [9, 0, 12], 0x32).xnack(),
    row("gfx940", [9, 4, 0], 0x40).xnack().sramecc(),
    row("gfx941", [9, 4, 1], 0x4b).xnack().sramecc(),
    row("gfx942", [9, 4, 2], 0x4c).xnack().sramecc(),
    row("gfx950", [9, 5, 0], 0x4f).xnack().sramecc(),
    row("gfx1010", [10, 1, 0], 0x33).xnack(),
    row("gfx1011", [10, 1, 1], 0x34).xnack(),
    row("gfx1012", [10, 1, 2], 0x35).xnack(),
    row("gfx1013", [10, 1, 3], 0x42).xnack(),
    row("gfx1030", [10, 3, 0], 0x36),
    row("gfx1031", [10, 3, 1], 0x37),
    row("gfx1032", [10, 3, 2], 0x38),
    row("gfx1033", [10, 3, 3], 0x39),
    row("gfx1034", [10, 3, 4], 0x3e),
    row("gfx1035", [10, 3, 5], 0x3d),
    row("gfx1036", [10, 3, 6], 0x45),
    row("gfx1100", [11, 0, 0], 0x41).large_vgpr_file(),
    row("gfx1101", [11, 0, 1], 0x46).large_vgpr_file(),
    row("gfx1102", [11, 0, 2], 0x47),
    row("gfx1103", [11, 0, 3], 0x44),
    row("gfx1150", [11, 5, 0], 0x43),
    row("gfx1151", [11, 5, 1], 0x4a).large_vgpr_file(),
    row("gfx1152", [11, 5, 2], 0x55),
    row("gfx1153", [11, 5, 3], 0x58),
    row("gfx1154", [11, 5, 4], 0x57).since(V23),
    row("gfx1170", [11, 7, 0], 0x5d).since(V23),
    row("gfx1171", [11, 7, 1], 0x5e).since(V23),
    row("gfx1172", [11, 7, 2], 0x5c).since(V23),
    row("gfx1200", [12, 0, 0], 0x48).large_vgpr_file(),
    row("gfx1201", [12, 0, 1], 0x4e).large_vgpr_file(),
    row("gfx1250", [12, 5, 0], 0x49).xnack().sramecc(),
    // The first revision of gfx1250. Only Triton's LLVM knows it, and gives it no xnack setting.
    row("gfx1250-strict", [12, 5, 0], 0xeb).sramecc().since(V23),
    row("gfx1251", [12, 5, 1], 0x5a).xnack().sramecc(),
    row("gfx9-generic", [9, 0, 0], 0x51).xnack(),
    row("gfx9-4-generic", [9, 4, 0], 0x5f).xnack().sramecc(),
    row("gfx10-1-generic", [10, 1, 0], 0x52).xnack(),
    row("gfx10-3-generic", [10, 3, 0], 0x53),
    row("gfx11-generic", [11, 0, 3], 0x54),
    row("gfx11-7-generic", [11, 7, 0], 0x62).since(V23),
    row("gfx12-generic", [12, 0, 0], 0x59).large_vgpr_file(),
    row("gfx12-5-generic", [12, 5, 0], 0x5b).xnack().sramecc().since(V23),
    row("generic", [6, 0, 0], 0x00),
    row("generic-hsa", [7, 0, 0], 0x00),
];

/// The processors that each generic target stands for.
#[rustfmt::skip]
static GENERIC_MEMBERS: &[(&str, &[&str])] = &[
    ("gfx9-generic", &["gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c"]),
    ("gfx9-4-generic", &["gfx942", "gfx950"]),
    ("gfx10-1-generic", &["gfx1010", "gfx1011", "gfx1012", "gfx1013"]),
    ("gfx10-3-generic", &["gfx1030", "gfx1031", "gfx1032", "gfx1033", "gfx1034", "gfx1035", "gfx1036"]),
    ("gfx11-generic", &["gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1152", "gfx1153", "gfx1154"]),
    ("gfx11-7-generic", &["gfx1170", "gfx1171", "gfx1172"]),
    ("gfx12-generic", &["gfx1200", "gfx1201"]),
    ("gfx12-5-generic", &["gfx1250", "gfx1251"]),
];

#[cfg(test)]
mod tests {
    use super::{GENERIC_MEMBERS, Processor};

    #[test]
    fn a_generic_target_covers_its_members_alone() {
        let named = |name| Processor::named(name).unwrap();
        for generic in Processor::all().iter().filter(|processor| processor.is_generic()) {
            let (_, members) = GENERIC_MEMBERS.iter().find(|row| row.0 == generic.name).unwrap();
            assert!(members.iter().all(|member| generic.covers(named(member))));
        }
        assert!(named("gfx908").covers(named("gfx908")));
        assert!(!named("gfx9-generic").covers(named("gfx908")));
        assert!(!named("gfx11-generic").covers(named("gfx1170")));
        assert!(!named("gfx1100").covers(named("gfx11-generic")));
    }
}
