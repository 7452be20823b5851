//! Assembles, links, disassembles and checks AMD GPU code, and compiles MLIR's SPIR-V dialect.
//!
//! Everything happens in memory. No function prints or exits, and only a [`Loader`] that the caller
//! passes in reads files. Faults come back as [`Diagnostic`]s. Large inputs are shared among
//! [`threads`], and give the same result on any number of them.
//!
//! ```
//! use gfxas::{Options, Target};
//!
//! let kernel = "global_load_dword v1, v0, s[0:1]\nv_add_f32 v2, v1, v1\ns_endpgm\n";
//! let code_object = gfxas::assemble(kernel, &Options::new(Target::parse("gfx942")?))?;
//!
//! assert!(gfxas::disassemble(&code_object)?.contains("v_add_f32_e32 v2, v1, v1"));
//!
//! let report = gfxas::check::binary("kernel.co", &code_object, &Default::default())?;
//! assert_eq!(report.findings[0].rule.name(), "read-before-wait");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | Job | In one call | With every choice |
//! |---|---|---|
//! | Assemble | [`assemble()`], [`assemble_object`] | [`Assembly`] |
//! | Link | [`link()`] | [`LinkOptions`] |
//! | Disassemble | [`disassemble`] | [`disasm`] |
//! | Check | [`check::source`], [`check::binary`], [`check::fix`] | [`check::Options`], [`Assembly::checked`] |
//! | Analyze | [`analyze::source`], [`analyze::binary`] | [`analyze::Options`] |
//! | Compare | [`diff::binaries`] | [`diff::Options`] |
//! | Offload bundles | [`bundle::create`] | [`bundle`] |
//! | SPIR-V | [`spirv::check`], [`spirv::format`], [`spirv::build`], [`spirv::import`] | [`spirv::Options`] |
//!
//! What this crate names keeps working in later releases. The `gfxas-*` crates behind it make no
//! such promise.

mod assemble;
mod error;
mod link;
mod loader;

pub use assemble::{Assembly, assemble, assemble_object};
pub use error::Error;
pub use gfxas_asm::{DebugInfo, Dialect, Limit, Limits, Loader, Options, Warnings, no_files};
pub use gfxas_diag::{Diagnostic, Location, Note, Severity, Source, printable};
pub use gfxas_object::link::{BuildId, Options as LinkOptions};
pub use gfxas_target::{
    CodeObjectVersion, LlvmVersion, Os, Processor, Setting, Target, Triple, Version, WaveSize,
};
pub use link::link;
pub use loader::disk_files;

/// Source that assembles back to a code object, linked or not.
///
/// ```
/// let options = gfxas::Options::new(gfxas::Target::parse("gfx1100")?);
/// let original = gfxas::assemble("v_mov_b32 v0, 7\ns_endpgm", &options)?;
///
/// let edited = gfxas::disassemble(&original)?.replace("v0, 7", "v0, 8");
/// let patched = gfxas::assemble(&edited, &gfxas::Options::default())?;
/// assert_eq!(original.iter().zip(&patched).filter(|(old, new)| old != new).count(), 1);
/// # Ok::<(), gfxas::Error>(())
/// ```
pub fn disassemble(code_object: &[u8]) -> Result<String, Error> {
    Ok(disasm::Disassembly::new(code_object, &disasm::Options::default())?.text())
}

/// Disassembly with choices, and the resources of each kernel.
///
/// ```
/// use gfxas::disasm::{Disassembly, Options};
///
/// let (code, target) = ([0x00, 0x00, 0x81, 0xbf], gfxas::Target::parse("gfx942")?);
/// let source = Disassembly::of_code(&code, target, &Options::default())?.text();
/// assert!(source.ends_with("s_endpgm\n"));
/// # Ok::<(), gfxas::Error>(())
/// ```
pub mod disasm {
    pub use gfxas_disasm::{
        Argument, Descriptor, Disassembly, Instruction, KernelRecord, KernelSummary, Limit,
        Occupancy, Options, Summary, summarize,
    };
}

/// Finds missing waits, hazards, races and wrong resource counts, and mends waits and hazards.
///
/// ```
/// use gfxas::{Options, Source, Target, check};
///
/// let source = Source::new("k.s", "s_load_dword s2, s[0:1], 0\ns_add_u32 s3, s2, 1\n");
/// let assembly = Options::new(Target::parse("gfx942")?);
/// let report = check::source(&source, &assembly, &gfxas::no_files, &check::Options::default())?;
/// assert!(report.findings[0].diagnostic.to_string().starts_with("k.s:2:"));
///
/// let text = source.text().as_bytes();
/// let fixed = check::fix("k.s", text, &assembly, &gfxas::no_files, &check::Options::default())?;
/// assert!(String::from_utf8_lossy(&fixed.source).contains("s_waitcnt lgkmcnt(0)"));
/// # Ok::<(), gfxas::Error>(())
/// ```
pub mod check {
    pub use gfxas_check::{
        Baseline, Edit, Finding, Fixed, Level, Options, Report, Rule, Sarif, binary, fix, gaps,
        instructions, source,
    };
}

/// Counts where a kernel's registers and instructions go.
///
/// ```
/// use gfxas::{Options, Target, analyze};
///
/// let text = "top: ds_read_b64 v[2:3], v0\ns_waitcnt lgkmcnt(0)\nv_add_f32 v1, v2, v3\n\
///             s_cbranch_scc1 top\ns_endpgm";
/// let code = gfxas::assemble(text, &Options::new(Target::parse("gfx942")?))?;
///
/// let kernel = &analyze::binary("k.co", &code, &analyze::Options::default())?.kernels[0];
/// assert_eq!((kernel.peak_live_vgprs, kernel.loops[0].bytes.lds_read), (3, 8 * 64));
/// # Ok::<(), gfxas::Error>(())
/// ```
pub mod analyze {
    pub use gfxas_review::analyze::{
        Advice, Analysis, Bytes, Kernel, Loop, Mix, Occupancy, Options, Position, Registers,
        Savings, binary, page, source,
    };
}

/// Compares the kernels of two code objects. Moved addresses and unused bits are no change.
///
/// ```
/// use gfxas::{Options, Target, diff};
///
/// let options = Options::new(Target::parse("gfx942")?);
/// let old = gfxas::assemble("top: s_nop 1\ns_cbranch_scc1 top", &options)?;
/// let new = gfxas::assemble("top: s_nop 1\ns_sleep 2\ns_cbranch_scc1 top", &options)?;
///
/// let diff = diff::binaries(("old.co", &old), ("new.co", &new), &diff::Options::default())?;
/// let lines = &diff.changes[0].hunks[0].lines;
/// assert_eq!(lines[2..], ["+   s_sleep 2", "    s_cbranch_scc1 top"]);
/// # Ok::<(), gfxas::Error>(())
/// ```
pub mod diff {
    pub use gfxas_review::diff::{Change, Diff, Hunk, Options, binaries};
}

/// Clang offload bundles: one file that holds a code object for each of several processors.
///
/// ```
/// use gfxas::bundle::{self, Container, Format};
///
/// let code = gfxas::assemble("s_endpgm", &gfxas::Options::new(gfxas::Target::parse("gfx942")?))?;
/// let file = bundle::create(&[(&bundle::id_for(&code)?, &code)], &Format::default())?;
///
/// for bundle in Container::open(&file)?.bundles() {
///     assert_eq!(bundle?.entries()[0].target_id(), Some("gfx942"));
/// }
/// # Ok::<(), gfxas::Error>(())
/// ```
pub mod bundle {
    pub use gfxas_object::bundle::{
        Bundle, Compression, Container, Entry, Format, HOST_ID, Method, create, id_for,
    };
}

/// MLIR's SPIR-V dialect: checking and printing it, and turning it into SPIR-V and back.
pub mod spirv {
    pub use gfxas_spirv::{Imported, Options, all_errors, build, check, format, import};
}

/// Control of the threads that share the work on a large input.
///
/// By default a call may use one thread for each core, or as many as the environment variable
/// `GFXAS_THREADS` says. There is no pool: a call starts its own threads, so it also works after
/// `fork`. Where no thread can start, the calling thread does all the work.
///
/// ```
/// let options = gfxas::Options::new(gfxas::Target::parse("gfx942")?);
/// let code_object = gfxas::threads::with_limit(1, || gfxas::assemble("s_endpgm", &options))?;
/// assert!(code_object.starts_with(b"\x7fELF"));
/// # Ok::<(), gfxas::Error>(())
/// ```
pub mod threads {
    pub use gfxas_threads::{count, with_limit};
}
