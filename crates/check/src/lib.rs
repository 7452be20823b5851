//! Finds missing waits, hazards, races through LDS and wrong resource counts in AMD GPU code.
//!
//! This crate is an implementation detail of `gfxas`, and any release may change it.
//!
//! ```
//! use gfxas_check::Options;
//! use gfxas_diag::Source;
//! use gfxas_target::Target;
//!
//! let source = Source::new("k.s", "global_load_dword v2, v[0:1], off\nv_add_f32 v3, v2, v2\n");
//! let assembly = gfxas_asm::Options::new(Target::parse("gfx942")?);
//! let report = gfxas_check::source(&source, &assembly, &gfxas_asm::no_files, &Options::default());
//! let finding = &report.unwrap().findings[0];
//! assert_eq!(finding.rule.name(), "read-before-wait");
//! assert!(finding.diagnostic.to_string().contains("insert `s_waitcnt vmcnt(0)`"));
//! # Ok::<(), gfxas_diag::Diagnostic>(())
//! ```
//!
//! A source is assembled first, so the rules see only bytes, which `gfxas-analysis` decodes and
//! joins into paths. Each rule gives *violations*, which name instructions and carry a remedy as
//! data. `locate` turns those into findings at a line or an address, and `fix` into edits.

mod allocation;
mod alu_wait;
mod baseline;
mod checker;
mod code;
mod counted;
mod failures;
mod fix;
mod gaps;
mod gpu;
mod half_loads;
mod hazards;
mod inspect;
mod line_table;
mod locate;
mod order;
mod remedy;
mod report;
mod resources;
mod rule;
mod sarif;
mod undecoded;
mod unset;
mod violation;
mod waits;

use gfxas_asm::Loader;
use gfxas_diag::{Diagnostic, Source};
use gfxas_target::Target;

pub use baseline::Baseline;
pub use checker::Checker;
pub use code::{Code, link_errors};
pub use counted::wait_counters;
pub use fix::{Edit, Fixed, fix, patch};
pub use gaps::gaps;
pub use inspect::Advice;
pub use report::{Finding, Report};
pub use rule::{Level, Rule};
pub use sarif::Sarif;

use allocation::Allocation;

/// What a caller can choose.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Options {
    /// The rules to leave out.
    pub allowed: Vec<&'static Rule>,
    /// Whether a warning makes [`Report::fails`] true, as an error does.
    pub strict: bool,
    /// The findings of an earlier version of the code, which are left out.
    pub baseline: Baseline,
    /// The device that a binary will run on. It settles `xnack` and `sramecc` where the binary
    /// allows either.
    pub device: Option<Target>,
    /// The most bytes of code to check. Checking takes up to 20 times as much memory.
    pub max_code_size: u64,
    /// Whether every remedy will be applied, those of warnings too.
    pub(crate) is_fixing: bool,
}

impl Options {
    /// The default of [`Self::max_code_size`].
    pub const MAX_CODE_SIZE: u64 = 64 << 20;
}

impl Default for Options {
    fn default() -> Self {
        let (allowed, strict, baseline, device) = Default::default();
        Self {
            allowed,
            strict,
            baseline,
            device,
            max_code_size: Self::MAX_CODE_SIZE,
            is_fixing: false,
        }
    }
}

/// Assembles a source and checks it. The error is what the assembler or the linker said.
pub fn source(
    source: &Source,
    assembly: &gfxas_asm::Options,
    loader: Loader,
    options: &Options,
) -> Result<Report, Vec<Diagnostic>> {
    Code::of_source(source, assembly, loader)?.check(options).map_err(|error| vec![error])
}

/// Checks a code object, linked or not. Findings call it `name`.
pub fn binary(name: &str, file: &[u8], options: &Options) -> Result<Report, Diagnostic> {
    Code::of_binary(name, file, options.device)?.check(options)
}

/// Checks bare instructions, with no ELF file around them. Findings call them `name`.
pub fn instructions(
    name: &str,
    code: &[u8],
    target: Target,
    options: &Options,
) -> Result<Report, Diagnostic> {
    Code::of_instructions(name, code, target).check(options)
}
