//! What a caller can choose.

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use gfxas_target::{CodeObjectVersion, Target, Triple, WaveSize};

use crate::Limits;

/// How to assemble.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Options {
    /// The processor and its settings. With `None`, `.amdgcn_target` must name them.
    pub target: Option<Target>,
    /// The target where [`Self::target`] is `None`, unless `.amdgcn_target` names one that differs.
    #[doc(hidden)]
    pub default_target: Option<Target>,
    /// Features as `-mattr` lists them, such as `+real-true16,-xnack`. They apply to the target
    /// whether the options or the source name it.
    pub features: String,
    /// The wave size, in place of the target's. With `None`, strict assembly uses wave64 for a
    /// source whose descriptors all have `.amdhsa_wavefront_size32 0`.
    pub wave: Option<WaveSize>,
    /// The runtime that the code is for.
    pub triple: Triple,
    /// The code object version, unless the source names one.
    pub code_object_version: Option<CodeObjectVersion>,
    /// Whether a value that would be cut short is an error, and upper-case registers are taken.
    /// Otherwise the bytes are LLVM's, with a warning.
    pub strict: bool,
    /// Whether the source was written for a C preprocessor, so that a line for one is an error.
    pub expects_preprocessor: bool,
    /// What becomes of warnings.
    pub warnings: Warnings,
    /// Whose rules hold where LLVM's releases differ. A target id or processor that only LLVM 23
    /// knows turns the default into [`Dialect::Llvm23`], unless [`Self::keeps_dialect`] is set.
    pub dialect: Dialect,
    /// Whether [`Self::dialect`] was chosen on purpose, so that the target does not change it.
    pub keeps_dialect: bool,
    /// Symbols that are defined before the first line.
    pub definitions: Vec<(String, i64)>,
    /// Where `.include` and `.incbin` look, after the working folder.
    pub include_folders: Vec<PathBuf>,
    /// Debug information.
    pub debug: DebugInfo,
    /// What to make.
    #[doc(hidden)]
    pub product: Product,
    /// Whether to note where each instruction was written.
    #[doc(hidden)]
    pub record_origins: bool,
    /// Whether to note each definition and use of a name.
    #[doc(hidden)]
    pub record_events: bool,
    /// Whether to make the object and the origins even after errors. A statement with an error
    /// adds no bytes, so that object is only for analysis. A limit still stops the run.
    #[doc(hidden)]
    pub recovers: bool,
    /// A flag that another thread can set to stop the run. It is read at each expansion.
    #[doc(hidden)]
    pub cancel: Option<Arc<AtomicBool>>,
    /// When to give up on a source.
    pub limits: Limits,
}

impl Options {
    /// Strict assembly of an HSA object for a target.
    pub fn new(target: Target) -> Self {
        Self { target: Some(target), ..Self::default() }
    }

    /// Whether a target id that only LLVM 23 writes selects that dialect.
    pub(crate) fn follows_target(&self) -> bool {
        self.dialect == Dialect::default() && !self.keeps_dialect
    }
}

impl Default for Options {
    /// Strict assembly of an HSA object for the target that the source names.
    fn default() -> Self {
        Self {
            target: None,
            default_target: None,
            features: String::new(),
            wave: None,
            triple: Triple::hsa(),
            code_object_version: None,
            strict: true,
            expects_preprocessor: false,
            warnings: Warnings::Show,
            dialect: Dialect::default(),
            keeps_dialect: false,
            definitions: Vec::new(),
            include_folders: Vec::new(),
            debug: DebugInfo::default(),
            product: Product::Object,
            record_origins: false,
            record_events: false,
            recovers: false,
            cancel: None,
            limits: Limits::default(),
        }
    }
}

/// What the assembler makes of a source.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Product {
    /// A relocatable object.
    Object,
    /// The statements after expansion, with instructions in their standard form.
    Listing,
    /// A listing with each instruction's bytes in a comment.
    ListingWithEncodings,
    /// Only the diagnostics of reading the source.
    Nothing,
}

/// What becomes of warnings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Warnings {
    /// They are reported.
    Show,
    /// They are dropped.
    Hide,
    /// They are errors.
    Fail,
}

/// The settings for DWARF.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DebugInfo {
    /// Whether to describe the assembly source itself, unless it has `.file` numbers of its own.
    pub generate: bool,
    /// The DWARF version, from 2 to 5; by default 4, or 5 after `.file 0`.
    pub version: Option<u16>,
    /// The folder that relative file names count from.
    pub folder: String,
    /// The name to record for the source, in place of its own.
    pub main_file: Option<String>,
    /// Starts of paths, each with what to record in its place.
    pub prefix_map: Vec<(String, String)>,
}

/// The LLVM release whose rules hold where releases differ.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Dialect {
    /// As `Llvm19`, and `.altmacro` leaves a parameter's bare name alone.
    Llvm14,
    /// A symbol follows later changes to those in its expression, and `.set` may change one that
    /// the command line defined.
    Llvm19,
    /// The rules of LLVM 22.
    #[default]
    Llvm22,
    /// The instructions, operand rules and encodings of LLVM 23.
    Llvm23,
}

impl FromStr for Dialect {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "llvm14" => Ok(Self::Llvm14),
            "llvm19" => Ok(Self::Llvm19),
            "llvm22" => Ok(Self::Llvm22),
            "llvm23" => Ok(Self::Llvm23),
            _ => Err("the dialects are llvm14, llvm19, llvm22 and llvm23".into()),
        }
    }
}
