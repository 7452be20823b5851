//! Code object versions, and how an ELF header names a target.

use crate::{Os, Processor, Setting, Target};

/// The version of the HSA code object format.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum CodeObjectVersion {
    /// `.amd_kernel_code_t` headers and YAML notes.
    V2 = 2,
    /// Kernel descriptors and MessagePack notes.
    V3,
    /// Target ids with settings that may be left open.
    V4,
    /// New hidden kernel arguments.
    V5,
    /// Generic targets.
    #[default]
    V6,
}

impl CodeObjectVersion {
    /// The version with this number.
    pub fn new(number: u64) -> Option<Self> {
        let all = [Self::V2, Self::V3, Self::V4, Self::V5, Self::V6];
        all.into_iter().find(|version| u64::from(version.number()) == number)
    }

    /// 2 to 6.
    pub fn number(self) -> u8 {
        self as u8
    }
}

/// The fields of an ELF header that say what the code runs on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Abi {
    /// `EI_OSABI`.
    pub os_abi: u8,
    /// `EI_ABIVERSION`.
    pub abi_version: u8,
    /// `e_flags`.
    pub flags: u32,
}

const XNACK_SHIFT: u32 = 8;
const GENERIC_VERSION_1: u32 = 1 << 24;
/// The settings by their two-bit codes, from version 4.
const SETTINGS: [Setting; 4] = [Setting::Unsupported, Setting::Any, Setting::Off, Setting::On];

impl Abi {
    /// The header fields for a target. The version counts for HSA alone.
    pub fn new(target: &Target, os: Os, version: CodeObjectVersion) -> Self {
        let abi_version = if os == Os::Hsa { version.number() - 2 } else { 0 };
        let mut abi = Self { os_abi: os.elf_number(), abi_version, flags: 0 };
        let width = abi.setting_width();
        let code = |setting: Setting| match width {
            1 => u32::from(setting.may_be_on()),
            _ => SETTINGS.iter().position(|&known| known == setting).unwrap_or(0) as u32,
        };
        abi.flags = u32::from(target.processor.elf_machine)
            | code(target.xnack) << XNACK_SHIFT
            | code(target.sramecc) << (XNACK_SHIFT + width);
        if abi.version() >= Some(CodeObjectVersion::V6) && target.processor.is_generic() {
            abi.flags |= GENERIC_VERSION_1;
        }
        abi
    }

    /// The runtime.
    pub fn os(&self) -> Os {
        Os::with_elf_number(self.os_abi)
    }

    /// The code object version, for HSA code of a version that gfxas knows.
    pub fn version(&self) -> Option<CodeObjectVersion> {
        CodeObjectVersion::new(u64::from(self.abi_version) + 2).filter(|_| self.os() == Os::Hsa)
    }

    /// The target, in its default wave size. Old files of version 2 name it in a note instead.
    pub fn target(&self) -> Option<Target> {
        let machine = Some(self.flags as u8).filter(|&machine| machine != 0)?;
        let mut target = Target::new(Processor::with_elf_machine(machine)?);
        let width = self.setting_width();
        for (setting, shift) in
            [(&mut target.xnack, XNACK_SHIFT), (&mut target.sramecc, XNACK_SHIFT + width)]
        {
            let code = (self.flags >> shift) & ((1 << width) - 1);
            *setting = match (*setting, width, code) {
                (Setting::Unsupported, ..) => Setting::Unsupported,
                (_, 1, 0) => Setting::Off,
                (_, _, 0 | 1) => Setting::Any,
                _ => SETTINGS[code as usize],
            };
        }
        Some(target)
    }

    /// Bits for each of XNACK and SRAMECC.
    fn setting_width(&self) -> u32 {
        if self.os() == Os::Hsa && self.abi_version >= 2 { 2 } else { 1 }
    }
}

#[cfg(test)]
mod tests {
    use super::{Abi, CodeObjectVersion::V6};
    use crate::{Os, Target};

    #[test]
    fn flags_are_llvms_and_read_back() {
        for (id, os, flags) in [
            ("gfx906:xnack+", Os::Hsa, 0x72f),
            ("gfx906", Os::Pal, 0x32f),
            ("gfx9-4-generic", Os::Hsa, 0x0100_055f),
        ] {
            let target = Target::parse(id).unwrap();
            let abi = Abi::new(&target, os, V6);
            assert_eq!((abi.flags, abi.target()), (flags, Some(target)));
        }
    }
}
