//! The kernels of a code object, and what each of them takes.

mod descriptor;
pub mod metadata;

use gfxas_diag::Diagnostic;
use gfxas_object::image::{Image, Spot};
use gfxas_object::kernel::{self, Header, Kernel};
use gfxas_object::kernel_code::KernelCode;
use gfxas_object::metadata::Node;
use gfxas_target::{CodeObjectVersion, Demand, Occupancy, Os, Target};
use serde::{Serialize, Serializer};

pub use descriptor::Descriptor;
use descriptor::{Allocation, SGPR_BLOCK};
use metadata::Metadata;

use crate::demangle;

/// What a code object holds.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// What it is built for.
    pub target: Target,
    /// The version of an HSA code object.
    pub version: Option<CodeObjectVersion>,
    /// The kernels, in the order of their code.
    pub kernels: Vec<KernelSummary>,
}

impl Summary {
    /// The same kernels, with their occupancy in a launch that adds this much LDS to each workgroup.
    #[must_use]
    pub fn with_dynamic_lds(mut self, bytes: u32) -> Self {
        for kernel in &mut self.kernels {
            kernel.dynamic_lds_bytes = bytes;
            kernel.demand.lds_bytes = kernel.lds_bytes.saturating_add(bytes);
            kernel.occupancy = Occupancy::of(&kernel.target, &kernel.demand);
        }
        self
    }

    /// Each kernel in the form that `gfxas info --json` prints.
    pub fn records(&self) -> impl Iterator<Item = KernelRecord<'_>> {
        self.kernels.iter().map(|kernel| KernelRecord {
            processor: self.target.processor.name,
            target: self.target.id(),
            code_object_version: self.version.map(|version| version.number().into()),
            demangled_name: kernel.demangled_name(),
            kernel,
        })
    }
}

/// A kernel and its target. It serializes to one flat record, with the keys of `gfxas info --json`.
#[derive(Debug, Clone, Serialize)]
pub struct KernelRecord<'s> {
    processor: &'static str,
    target: String,
    code_object_version: Option<u64>,
    demangled_name: Option<String>,
    #[serde(flatten)]
    kernel: &'s KernelSummary,
}

/// One kernel. Register counts are the metadata's, or else what the descriptor allocates.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct KernelSummary {
    /// The symbol. It comes from the file, so it may hold any character.
    pub name: String,
    /// The lanes of a wave.
    pub wave_size: u32,
    /// The size of the kernel's own code, without the functions that it calls.
    pub code_bytes: u64,
    /// Vector registers, with accumulation registers where both are in one file.
    pub vgprs: u32,
    /// Accumulation registers.
    pub agprs: u32,
    /// Scalar registers, with reserved ones.
    pub sgprs: u32,
    /// The vector registers that the compiler spilled, where the metadata says.
    pub vgpr_spills: Option<u32>,
    /// The scalar registers that the compiler spilled, where the metadata says.
    pub sgpr_spills: Option<u32>,
    /// Local memory for each workgroup, without what a launch adds.
    pub lds_bytes: u32,
    /// The local memory that a launch adds, as given to [`Summary::with_dynamic_lds`].
    pub dynamic_lds_bytes: u32,
    /// Private memory for each work-item.
    pub scratch_bytes: u32,
    /// The size of the block of arguments.
    pub kernarg_bytes: u32,
    /// The arguments, with those that the runtime adds.
    pub arguments: Vec<Argument>,
    /// The most work-items in a workgroup.
    pub max_workgroup_size: u32,
    /// The waves that one SIMD holds.
    #[serde(flatten, serialize_with = "occupancy_keys")]
    pub occupancy: Occupancy,
    /// What a launcher reads from the kernel's descriptor.
    pub descriptor: Descriptor,
    /// The code object's target, in this kernel's wave size and workgroup mode.
    #[doc(hidden)]
    #[serde(skip)]
    pub target: Target,
    /// What the occupancy follows from.
    #[doc(hidden)]
    #[serde(skip)]
    pub demand: Demand,
}

fn occupancy_keys<S: Serializer>(of: &Occupancy, serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Keys {
        occupancy: u32,
        max_occupancy: u32,
        limited_by: &'static str,
    }
    Keys { occupancy: of.waves, max_occupancy: of.max_waves, limited_by: of.limit.name() }
        .serialize(serializer)
}

impl KernelSummary {
    /// The C++ name without its parameters, if the symbol is mangled.
    pub fn demangled_name(&self) -> Option<String> {
        demangle::short_name(&self.name)
    }
}

/// One argument of a kernel.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Argument {
    /// The name, where the compiler kept it.
    pub name: Option<String>,
    /// The metadata's kind of value, such as `global_buffer`.
    pub kind: String,
    /// Where it starts in the block of arguments.
    pub offset: u32,
    /// The size in bytes.
    pub size: u32,
}

impl Argument {
    /// Whether the runtime passes it, and not the caller.
    pub fn is_hidden(&self) -> bool {
        self.kind.starts_with("hidden_") || self.kind.starts_with("Hidden")
    }
}

/// Lists the kernels of a code object. The error has no location: the caller knows the file's name.
pub fn summarize(code_object: &[u8]) -> Result<Summary, Diagnostic> {
    let image = Image::parse(code_object, None)?;
    Ok(summarize_kernels(&image, &kernel::find(&image), &metadata::trees(&image.object)?))
}

/// As [`summarize`], for an object whose kernels and metadata have been read.
pub fn summarize_kernels(image: &Image, kernels: &[Kernel], trees: &[Node]) -> Summary {
    let by_symbol = metadata::by_symbol(trees);
    let summary = |(index, kernel): (usize, &Kernel)| {
        let metadata = by_symbol.get(&*image.object[kernel.header_symbol].name).copied();
        let next = kernels.get(index + 1).and_then(|next| next.entry);
        describe(image, kernel, Metadata(metadata), code_bytes(image, kernel, next))
    };
    let kernels = kernels.iter().enumerate().map(summary).collect();
    Summary { target: image.target, version: image.object.abi.version(), kernels }
}

/// The symbol's size, or else the distance to the next kernel or the section's end.
fn code_bytes(image: &Image, kernel: &Kernel, next: Option<Spot>) -> u64 {
    let Some(entry) = kernel.entry else { return 0 };
    let header = if matches!(kernel.header, Header::Code(_)) { KernelCode::SIZE as u64 } else { 0 };
    match (kernel.code_symbol.map_or(0, |id| image.object[id].size), next) {
        (0, Some(next)) if next.section == entry.section => {
            (next.offset - entry.offset).saturating_sub(header)
        }
        (0, _) => image.bytes_from(entry).len() as u64,
        (size, _) => size.saturating_sub(header),
    }
}

fn describe(image: &Image, kernel: &Kernel, metadata: Metadata, code_bytes: u64) -> KernelSummary {
    let mut target = image.target;
    target.wave = kernel.wave(target.processor);
    let allocated = Allocation::of(&kernel.header, &target);
    target.cu_mode = allocated.cu_mode;
    let stated = |key, old_key| metadata.count(key, old_key);
    let sgprs = stated(".sgpr_count", "NumSGPRs").unwrap_or(allocated.sgprs);
    let demand = Demand {
        vgprs: allocated.vgprs,
        // The header only gives the count to within a block.
        sgprs: sgprs.clamp(allocated.sgprs + 1 - SGPR_BLOCK, allocated.sgprs),
        lds_bytes: allocated.lds_bytes,
        workgroup_size: metadata.workgroup_size(),
        has_trap_handler: image.object.abi.os() == Os::Hsa,
    };
    KernelSummary {
        name: kernel.name(image).to_owned(),
        wave_size: target.wave.lanes(),
        code_bytes,
        vgprs: stated(".vgpr_count", "NumVGPRs").unwrap_or(allocated.vgprs),
        agprs: stated(".agpr_count", "NumAGPRs").unwrap_or(0),
        sgprs,
        vgpr_spills: stated(".vgpr_spill_count", "NumSpilledVGPRs"),
        sgpr_spills: stated(".sgpr_spill_count", "NumSpilledSGPRs"),
        dynamic_lds_bytes: 0,
        lds_bytes: allocated.lds_bytes,
        scratch_bytes: allocated.scratch_bytes,
        kernarg_bytes: stated(".kernarg_segment_size", "KernargSegmentSize")
            .unwrap_or(allocated.kernarg_bytes),
        arguments: metadata.arguments(),
        max_workgroup_size: *demand.workgroup_size.end(),
        occupancy: Occupancy::of(&target, &demand),
        descriptor: Descriptor::of(image, kernel),
        target,
        demand,
    }
}
