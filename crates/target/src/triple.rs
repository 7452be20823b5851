//! Target triples, such as `amdgcn-amd-amdhsa`.

use std::fmt;

use gfxas_diag::Diagnostic;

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

/// An `amdgcn` triple. It prints with all four parts, as a full target id starts.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Triple {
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
        Self { vendor: vendor.into(), system: os.name().into(), environment: String::new() }
    }

    /// Reads a triple from a command line, where an empty or missing vendor is `unknown`.
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        let mut parts = parts_after_architecture(text)?;
        if parts.first().is_some_and(|vendor| Os::named(vendor) != Os::Unknown) {
            parts.insert(0, "");
        }
        for part in parts.iter_mut().filter(|part| part.is_empty()) {
            *part = "unknown";
        }
        Ok(Self::from_parts(&parts))
    }

    /// Reads the triple of a full target id, whose parts count as they are written.
    pub(crate) fn parse_exact(text: &str) -> Result<Self, Diagnostic> {
        Ok(Self::from_parts(&parts_after_architecture(text)?))
    }

    fn from_parts(parts: &[&str]) -> Self {
        let [vendor, system, environment] =
            [0, 1, 2].map(|index| parts.get(index).copied().unwrap_or_default().to_owned());
        Self { vendor, system, environment }
    }

    /// The runtime.
    pub fn os(&self) -> Os {
        Os::named(&self.system)
    }
}

fn parts_after_architecture(text: &str) -> Result<Vec<&str>, Diagnostic> {
    let mut parts = text.splitn(4, '-');
    match parts.next() {
        Some("amdgcn") => Ok(parts.collect()),
        Some("r600") => Err(crate::id::r600_is_out_of_scope(text)),
        _ => Err(Diagnostic::error(format!("`{text}` is not an AMD GPU triple"))
            .with_help("the usual one is `amdgcn-amd-amdhsa`")),
    }
}

impl fmt::Display for Triple {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "amdgcn-{}-{}-{}", self.vendor, self.system, self.environment)
    }
}

#[cfg(test)]
mod tests {
    use super::Triple;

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
