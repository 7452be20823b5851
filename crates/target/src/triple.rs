//! Target triples, such as `amdgcn-amd-amdhsa`.

use std::fmt;

use gfxas_diag::Diagnostic;

use crate::{LlvmVersion, Processor, Version};

/// The runtime that loads the code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Os {
    /// None in particular.
    Unknown,
    /// ROCm.
    Hsa,
    /// AMD's Platform Abstraction Library.
    Pal,
    /// Mesa.
    Mesa,
}

/// Each runtime's name in a triple, and its number in an ELF header.
const SYSTEMS: [(Os, &str, u8); 3] =
    [(Os::Hsa, "amdhsa", 64), (Os::Pal, "amdpal", 65), (Os::Mesa, "mesa3d", 66)];

impl Os {
    fn named(name: &str) -> Self {
        SYSTEMS.iter().find(|row| row.1 == name).map_or(Self::Unknown, |row| row.0)
    }

    /// The name in a triple.
    pub fn name(self) -> &'static str {
        SYSTEMS.iter().find(|row| row.0 == self).map_or("unknown", |row| row.1)
    }

    pub(crate) fn with_elf_number(number: u8) -> Self {
        SYSTEMS.iter().find(|row| row.2 == number).map_or(Self::Unknown, |row| row.0)
    }

    pub(crate) fn elf_number(self) -> u8 {
        SYSTEMS.iter().find(|row| row.0 == self).map_or(0, |row| row.2)
    }
}

const ARCHITECTURE: &str = "amdgcn";
/// LLVM 23's name for the architecture. A subarchitecture may follow it, as in `amdgpu9.42`.
const NEW_ARCHITECTURE: &str = "amdgpu";
const UNKNOWN: &str = "unknown";

/// An `amdgcn` or `amdgpu` triple. It prints with all four parts, as a full target id starts.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Triple {
    architecture: String,
    vendor: String,
    system: String,
    environment: String,
}

impl Triple {
    /// `amdgcn-amd-amdhsa`, the triple of ROCm.
    pub fn hsa() -> Self {
        Self::of(Os::Hsa)
    }

    /// The usual triple of a runtime.
    pub fn of(os: Os) -> Self {
        let vendor = if os == Os::Mesa { "mesa" } else { "amd" };
        Self::from_parts(&[ARCHITECTURE, vendor, os.name()])
    }

    /// Reads a triple from a command line, where an empty or missing vendor is `unknown`.
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        let mut parts = split(text)?;
        if parts.get(1).is_some_and(|vendor| Os::named(vendor) != Os::Unknown) {
            parts.insert(1, "");
        }
        for part in parts.iter_mut().filter(|part| part.is_empty()) {
            *part = UNKNOWN;
        }
        Ok(Self::from_parts(&parts))
    }

    /// Reads the triple of a full target id, whose parts count as they are written.
    pub(crate) fn parse_exact(text: &str) -> Result<Self, Diagnostic> {
        Ok(Self::from_parts(&split(text)?))
    }

    fn from_parts(parts: &[&str]) -> Self {
        let [architecture, vendor, system, environment] =
            [0, 1, 2, 3].map(|index| parts.get(index).copied().unwrap_or_default().to_owned());
        Self { architecture, vendor, system, environment }
    }

    /// The runtime.
    pub fn os(&self) -> Os {
        Os::named(&self.system)
    }

    /// The processor that a subarchitecture stands for: gfx942 for `amdgpu9.42`, and
    /// gfx9-4-generic for `amdgpu9.4`.
    pub fn processor(&self) -> Option<&'static Processor> {
        processor_of(self.subarchitecture()?)
    }

    /// Whether code for `processor` may have this triple. Only a subarchitecture rules any out.
    #[doc(hidden)]
    pub fn allows(&self, processor: &Processor) -> bool {
        let is_whole_generation = || {
            let major = processor.version.major;
            major < FIRST_WITH_GENERIC_TARGET && self.subarchitecture() == Some(&major.to_string())
        };
        self.processor().is_none_or(|named| named.covers(processor) || is_whole_generation())
    }

    /// The first LLVM release that writes a target id with this triple.
    #[doc(hidden)]
    pub fn llvm(&self) -> LlvmVersion {
        if self.architecture == ARCHITECTURE && self.environment != UNKNOWN {
            LlvmVersion::V22
        } else {
            LlvmVersion::V23
        }
    }

    /// This triple as LLVM 23 writes it in a target id, with `unknown` for each empty part.
    #[doc(hidden)]
    #[must_use]
    pub fn filled_in(&self) -> Self {
        let parts = [&self.architecture, &self.vendor, &self.system, &self.environment];
        Self::from_parts(&parts.map(|part| if part.is_empty() { UNKNOWN } else { part }))
    }

    /// Whether LLVM 23 takes a target id with this triple where the command line has `other`.
    /// It ignores how the architecture is spelt, and reads an empty part as `unknown`.
    #[doc(hidden)]
    pub fn is_compatible_with(&self, other: &Self) -> bool {
        let rest = |triple: Self| (triple.vendor, triple.system, triple.environment);
        rest(self.filled_in()) == rest(other.filled_in())
    }

    fn subarchitecture(&self) -> Option<&str> {
        self.architecture.strip_prefix(NEW_ARCHITECTURE).filter(|rest| !rest.is_empty())
    }
}

/// An earlier generation's number alone, as in `amdgpu8`, stands for its first processor.
const FIRST_WITH_GENERIC_TARGET: u8 = 9;

fn processor_of(subarchitecture: &str) -> Option<&'static Processor> {
    Processor::all().iter().find(|processor| {
        let Version { major, minor, stepping } = processor.version;
        let own = match processor.name.strip_suffix("-generic") {
            Some(family) => family.trim_start_matches("gfx").replace('-', "."),
            None if processor.name.ends_with("-strict") => format!("{major}.{minor}{stepping:x}s"),
            None => format!("{major}.{minor}{stepping:x}"),
        };
        subarchitecture == own
            || major < FIRST_WITH_GENERIC_TARGET && subarchitecture == major.to_string()
    })
}

/// The parts of a triple, if the first is an architecture that gfxas covers.
fn split(text: &str) -> Result<Vec<&str>, Diagnostic> {
    let parts: Vec<_> = text.splitn(4, '-').collect();
    match parts[0].strip_prefix(NEW_ARCHITECTURE) {
        Some(rest) if rest.is_empty() || processor_of(rest).is_some() => Ok(parts),
        Some(_) => Err(Diagnostic::error(format!("`{}` names no known processor", parts[0]))
            .with_help("the triple for gfx942, for example, starts with `amdgpu9.42`")),
        None if parts[0] == ARCHITECTURE => Ok(parts),
        None if parts[0] == "r600" => Err(crate::id::r600_is_out_of_scope(text)),
        None => Err(Diagnostic::error(format!("`{text}` is not an AMD GPU triple"))
            .with_help("the usual one is `amdgcn-amd-amdhsa`")),
    }
}

impl fmt::Display for Triple {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}-{}-{}-{}", self.architecture, self.vendor, self.system, self.environment)
    }
}

#[cfg(test)]
mod tests {
    use crate::{Processor, Triple};

    #[test]
    fn a_subarchitecture_names_a_processor_and_rules_out_others() {
        for (written, named, allowed, refused) in [
            ("amdgpu9.42", "gfx942", "gfx942", "gfx950"),
            ("amdgpu9", "gfx9-generic", "gfx906", "gfx908"),
            ("amdgpu8", "gfx801", "gfx803", "gfx700"),
            ("amdgpu12.5", "gfx12-5-generic", "gfx1251", "gfx1200"),
        ] {
            let triple = Triple::parse(written).unwrap();
            assert_eq!(triple.processor().unwrap().name, named);
            let allows = |name| triple.allows(Processor::named(name).unwrap());
            assert!(allows(allowed) && !allows(refused), "{written}");
        }
        assert!(Triple::parse("amdgpu9.99").is_err());
    }

    #[test]
    fn llvm_23_compares_triples_by_meaning() {
        let is_like_hsa = |text| Triple::parse(text).unwrap().is_compatible_with(&Triple::hsa());
        assert!(is_like_hsa("amdgpu9.42-amd-amdhsa-unknown"));
        assert!(!is_like_hsa("amdgcn-amd-amdpal"));
    }

    #[test]
    fn parts_are_filled_in_as_llvm_fills_them() {
        for (written, full) in [
            ("amdgcn", "amdgcn---"),
            ("amdgcn--", "amdgcn-unknown-unknown-"),
            ("amdgcn-amdhsa", "amdgcn-unknown-amdhsa-"),
            ("amdgcn-amd-amdhsa-opencl", "amdgcn-amd-amdhsa-opencl"),
        ] {
            assert_eq!(Triple::parse(written).unwrap().to_string(), full);
        }
    }
}
