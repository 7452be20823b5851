//! What the code is for: the processor, the runtime and the code object version.

use gfxas_target::{Abi, CodeObjectVersion, LlvmVersion, Os, Target, Triple};

use crate::cursor::Cursor;
use crate::error::Error;
use crate::{Dialect, Options};

/// The machine changes this, and the other parts may read it.
pub struct Platform {
    /// `None` until `.amdgcn_target`, if the options name no target.
    pub target: Option<Target>,
    pub(super) triple: Triple,
    /// Whether the triple comes from `.amdgcn_target`, and not from the options.
    pub(super) has_stated_triple: bool,
    /// The version that the source or else the options name.
    pub(super) stated_version: Option<CodeObjectVersion>,
    always_knows_llvm_23: bool,
}

impl Platform {
    pub fn new(options: &Options) -> Self {
        Self {
            target: None,
            triple: options.triple.clone(),
            has_stated_triple: false,
            stated_version: options.code_object_version,
            always_knows_llvm_23: options.strict || options.dialect >= Dialect::Llvm23,
        }
    }

    /// The runtime that the code is for.
    pub fn os(&self) -> Os {
        self.triple.os()
    }

    pub fn version(&self) -> CodeObjectVersion {
        self.stated_version.unwrap_or_default()
    }

    /// The fields of the ELF header.
    pub fn abi(&self) -> Abi {
        self.target.map(|target| Abi::new(&target, self.os(), self.version())).unwrap_or_default()
    }

    /// Whether kernels have descriptors, and not `amd_kernel_code_t` headers.
    pub fn has_descriptors(&self) -> bool {
        self.os() == Os::Hsa && self.version() != CodeObjectVersion::V2
    }

    /// A target's id as its dialect writes it.
    pub fn full_id(&self, target: &Target) -> String {
        match target.llvm {
            LlvmVersion::V22 => target.full_id(&self.triple),
            _ => target.full_id(&self.triple.filled_in()),
        }
    }

    /// Whether LLVM 23's additions to the language are known. Strict assembly always takes them.
    pub fn knows_llvm_23(&self) -> bool {
        self.always_knows_llvm_23 || self.target.is_some_and(|it| it.llvm >= LlvmVersion::V23)
    }

    /// Refuses the current directive where LLVM 22 is imitated.
    pub fn need_llvm_23(&self, cursor: &Cursor) -> Result<(), Error> {
        if self.knows_llvm_23() {
            return Ok(());
        }
        Err(Error::new(cursor.first_word(), "this directive is new in LLVM 23")
            .with_help("use `--dialect llvm23`"))
    }

    /// Refuses the current directive unless the code is for this runtime.
    pub fn need_os(&self, os: Os, cursor: &Cursor) -> Result<(), Error> {
        if self.os() == os {
            return Ok(());
        }
        let (name, triple) = (os.name(), self.triple.to_string());
        let triple = triple.trim_end_matches('-');
        let message = format!("this directive is for {name}, and the triple is `{triple}`");
        Err(Error::new(cursor.first_word(), message))
    }

    /// Refuses the current directive unless kernels have descriptors.
    pub fn need_descriptors(&self, cursor: &Cursor) -> Result<(), Error> {
        self.need_os(Os::Hsa, cursor)?;
        if self.has_descriptors() {
            return Ok(());
        }
        let message = "this directive needs code object version 3 or later, and this is version 2";
        Err(Error::new(cursor.first_word(), message))
    }
}

/// Whether a target has accumulation registers, which came with gfx908.
pub fn has_agprs(target: &Target) -> bool {
    target.processor.name == "gfx908" || target.processor.has_unified_vgprs()
}
