//! The kernels of a code object, and what each of them takes.

mod occupancy;

use gfxas_diag::Diagnostic;
use gfxas_object::descriptor::{Field, KernelDescriptor};
use gfxas_object::kernel_code::KernelCode;
use gfxas_object::metadata::{Node, hsa};
use gfxas_object::note::{self, Note};
use gfxas_target::{CodeObjectVersion, Target};
use rustc_hash::FxHashMap;

use occupancy::Demand;
pub use occupancy::{Limit, Occupancy};

use crate::demangle;
use crate::image::{Image, Spot};
use crate::kernel::{self, Header, Kernel};

/// The largest workgroup of any processor.
const MAX_WORKGROUP_SIZE: u32 = 1024;
/// A descriptor counts scalar registers in blocks of this many.
const SGPR_BLOCK: u32 = 8;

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

/// One kernel. Register counts are the metadata's, or else what the descriptor allocates.
#[derive(Debug, Clone, PartialEq, Eq)]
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
    /// Local memory for each workgroup, without what a launch adds.
    pub lds_bytes: u32,
    /// Private memory for each work-item.
    pub scratch_bytes: u32,
    /// The size of the block of arguments.
    pub kernarg_bytes: u32,
    /// The arguments, with those that the runtime adds.
    pub arguments: Vec<Argument>,
    /// The most work-items in a workgroup.
    pub max_workgroup_size: u32,
    /// The waves that one SIMD holds.
    pub occupancy: Occupancy,
}

impl KernelSummary {
    /// The C++ name without its parameters, if the symbol is mangled.
    pub fn demangled_name(&self) -> Option<String> {
        demangle::short_name(&self.name)
    }
}

/// One argument of a kernel.
#[derive(Debug, Clone, PartialEq, Eq)]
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
    let trees: Vec<_> =
        image.object.notes()?.iter().filter_map(metadata).collect::<Result<_, _>>()?;
    let listed = trees.iter().filter_map(|tree| tree.get(hsa::KERNELS).or(tree.get("Kernels")));
    let by_symbol: FxHashMap<_, _> = (listed.flat_map(Node::items))
        .filter_map(|node| Some((node.get(".symbol").or(node.get("Name"))?.as_str()?, node)))
        .collect();
    let kernels = kernel::find(&image);
    let summary = |(index, kernel): (usize, &Kernel)| {
        let metadata = by_symbol.get(&*image.object[kernel.header_symbol].name).copied();
        let next = kernels.get(index + 1).and_then(|next| next.entry);
        describe(&image, kernel, Entry(metadata), code_bytes(&image, kernel, next))
    };
    let kernels = kernels.iter().enumerate().map(summary).collect();
    Ok(Summary { target: image.target, version: image.object.abi.version(), kernels })
}

fn metadata<'a>(found: &Note<'a>) -> Option<Result<Node<'a>, Diagnostic>> {
    let tree = match found.kind {
        note::METADATA => Node::from_msgpack(found.data),
        note::HSA_METADATA_V2 => {
            Node::from_yaml(str::from_utf8(found.data).ok()?.trim_end_matches('\0'))
        }
        _ => return None,
    };
    Some(tree.map_err(|fault| Diagnostic::error(format!("corrupt metadata: {}", fault.message))))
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

/// A kernel's metadata, under the keys of version 3 and later or those of version 2.
#[derive(Clone, Copy)]
struct Entry<'t, 'a>(Option<&'t Node<'a>>);

impl<'t, 'a> Entry<'t, 'a> {
    fn get(self, key: &str, old_path: &[&str]) -> Self {
        let old = || old_path.iter().try_fold(self.0?, |node, key| node.get(key));
        Self(self.0.and_then(|node| node.get(key)).or_else(old))
    }

    fn number(self) -> Option<u32> {
        self.0?.as_u64()?.try_into().ok()
    }

    fn text(self) -> Option<String> {
        self.0?.as_str().map(str::to_owned)
    }

    fn items(self) -> impl Iterator<Item = Self> {
        self.0.into_iter().flat_map(Node::items).map(|item| Self(Some(item)))
    }

    fn arguments(self) -> Vec<Argument> {
        let mut end = 0u32;
        let argument = |item: Self| {
            let size = item.get(".size", &["Size"]).number().unwrap_or(0);
            // Version 2 gives alignments in place of offsets.
            let packed = || end.checked_next_multiple_of(item.get(".align", &["Align"]).number()?);
            let offset = item.get(".offset", &["Offset"]).number().or_else(packed).unwrap_or(end);
            end = offset.saturating_add(size);
            let kind = item.get(".value_kind", &["ValueKind"]).text().unwrap_or_default();
            Argument { name: item.get(".name", &["Name"]).text(), kind, offset, size }
        };
        self.get(".args", &["Args"]).items().map(argument).collect()
    }

    fn workgroup_size(self) -> std::ops::RangeInclusive<u32> {
        let most =
            self.get(".max_flat_workgroup_size", &["CodeProps", "MaxFlatWorkGroupSize"]).number();
        let most = most.filter(|&most| most > 0).unwrap_or(MAX_WORKGROUP_SIZE);
        let sides = self.get(".reqd_workgroup_size", &["Attrs", "ReqdWorkGroupSize"]).items();
        let required = sides.filter_map(Self::number).reduce(u32::saturating_mul);
        required.filter(|&size| size > 0).map_or(1..=most, |size| size..=size)
    }
}

/// What a header has the hardware set aside.
struct Allocation {
    vgprs: u32,
    sgprs: u32,
    lds_bytes: u32,
    scratch_bytes: u32,
    kernarg_bytes: u32,
    cu_mode: bool,
}

impl Allocation {
    fn of_descriptor(descriptor: &KernelDescriptor, target: &Target) -> Self {
        let get = |field| descriptor.get(field, target.processor) as u32;
        Self {
            vgprs: descriptor.allocated_vgprs(target),
            sgprs: descriptor
                .allocated_sgprs(target.processor)
                .unwrap_or(target.addressable_sgprs()),
            lds_bytes: get(Field::GroupSegmentFixedSize),
            scratch_bytes: get(Field::PrivateSegmentFixedSize),
            kernarg_bytes: get(Field::KernargSize),
            cu_mode: get(Field::WorkgroupProcessorMode) == 0,
        }
    }

    fn of_kernel_code(code: &KernelCode, target: &Target) -> Self {
        let get = |name| code.get_named(name).unwrap_or(0) as u32;
        Self {
            vgprs: (get("granulated_workitem_vgpr_count") + 1) * target.vgpr_encoding_granule(),
            sgprs: (get("granulated_wavefront_sgpr_count") + 1) * SGPR_BLOCK,
            lds_bytes: get("workgroup_group_segment_byte_size"),
            scratch_bytes: get("workitem_private_segment_byte_size"),
            kernarg_bytes: get("kernarg_segment_byte_size"),
            cu_mode: get("enable_wgp_mode") == 0,
        }
    }
}

fn describe(image: &Image, kernel: &Kernel, metadata: Entry, code_bytes: u64) -> KernelSummary {
    let mut target = image.target;
    target.wave = kernel.wave(target.processor);
    let allocated = match &kernel.header {
        Header::Descriptor(descriptor) => Allocation::of_descriptor(descriptor, &target),
        Header::Code(code) => Allocation::of_kernel_code(code, &target),
    };
    target.cu_mode = allocated.cu_mode;
    let stated = |key, old_key| metadata.get(key, &["CodeProps", old_key]).number();
    let sgprs = stated(".sgpr_count", "NumSGPRs").unwrap_or(allocated.sgprs);
    let demand = Demand {
        vgprs: allocated.vgprs,
        // The steps of occupancy are finer than the header's blocks.
        sgprs: sgprs.clamp(allocated.sgprs + 1 - SGPR_BLOCK, allocated.sgprs),
        lds_bytes: allocated.lds_bytes,
        workgroup_size: metadata.workgroup_size(),
    };
    KernelSummary {
        name: kernel.name(image).to_owned(),
        wave_size: target.wave.lanes(),
        code_bytes,
        vgprs: stated(".vgpr_count", "NumVGPRs").unwrap_or(allocated.vgprs),
        agprs: stated(".agpr_count", "NumAGPRs").unwrap_or(0),
        sgprs,
        lds_bytes: allocated.lds_bytes,
        scratch_bytes: allocated.scratch_bytes,
        kernarg_bytes: stated(".kernarg_segment_size", "KernargSegmentSize")
            .unwrap_or(allocated.kernarg_bytes),
        arguments: metadata.arguments(),
        max_workgroup_size: *demand.workgroup_size.end(),
        occupancy: Occupancy::of(&target, &demand),
    }
}
