//! One of the two code objects, with what it says of itself and of each kernel as lines of text.

use gfxas_diag::Diagnostic;
use gfxas_disasm::listing::{ItemKind, Listing};
use gfxas_disasm::{KernelSummary, Summary, metadata};
use gfxas_object::descriptor::KernelDescriptor;
use gfxas_object::image::Image;
use gfxas_object::kernel::{self, Header, Kernel};
use gfxas_object::metadata::{Node, Value};
use rustc_hash::FxHashMap;

/// The name of a part, such as `descriptor`, and its lines.
pub type Part = (&'static str, String);

/// The keys of a kernel's metadata that only repeat its name.
const NAME_KEYS: [&str; 4] = [".name", ".symbol", "Name", "SymbolName"];

pub struct Side<'a> {
    pub listing: Listing<'a>,
    image: &'a Image<'a>,
    kernels: Vec<Kernel>,
    summary: Summary,
    /// The metadata, without its kernels.
    rest: Vec<Node<'a>>,
    /// For each kernel, its metadata.
    metadata: Vec<Option<Node<'a>>>,
    by_name: FxHashMap<&'a str, usize>,
}

impl<'a> Side<'a> {
    pub fn new(image: &'a Image<'a>) -> Result<Self, Diagnostic> {
        let read_kernels = || {
            let (kernels, trees) = (kernel::find(image), metadata::trees(&image.object)?);
            let summary = gfxas_disasm::summarize_kernels(image, &kernels, &trees);
            Ok::<_, Diagnostic>((kernels, trees, summary))
        };
        let (listing, described) = gfxas_threads::join(|| Listing::new(image), read_kernels);
        let (kernels, mut rest, summary) = described?;
        let mut by_symbol = FxHashMap::default();
        for mut node in rest.iter_mut().flat_map(metadata::take_kernels) {
            let symbol = metadata::symbol(&node).map(str::to_owned);
            if let Value::Map(entries) = &mut node.value {
                entries.retain(|(key, _)| key.as_str().is_none_or(|key| !NAME_KEYS.contains(&key)));
            }
            by_symbol.insert(symbol, node);
        }
        let of_kernel =
            |it: &Kernel| by_symbol.remove(&Some(image.object[it.header_symbol].name.to_string()));
        let metadata = kernels.iter().map(of_kernel).collect();
        let by_name =
            kernels.iter().enumerate().map(|(index, it)| (it.name(image), index)).collect();
        Ok(Self { listing: listing?, image, kernels, summary, rest, metadata, by_name })
    }

    /// What holds for the whole code object.
    pub fn header(&self) -> Vec<Part> {
        let version =
            self.summary.version.map(|it| format!("code object version: {}\n", it.number()));
        let target = format!("target: {}\n{}", self.image.target.id(), version.unwrap_or_default());
        vec![("target", target), ("metadata", self.rest.iter().map(yaml).collect())]
    }

    /// All but the code of an item, if that is a kernel.
    pub fn facts(&self, item: usize) -> Vec<Part> {
        let Some(index) = self.kernel(item) else { return Vec::new() };
        let summary = &self.summary.kernels[index];
        let descriptor = match &self.kernels[index].header {
            Header::Descriptor(descriptor) => descriptor.decode(&summary.target).to_string(),
            Header::Code(code) => code.lines(&summary.target).to_string(),
        };
        vec![
            ("resources", resources(summary)),
            ("descriptor", descriptor),
            ("metadata", self.metadata[index].as_ref().map(yaml).unwrap_or_default()),
        ]
    }

    /// A quick test that spares most kernels the printing of their facts.
    pub fn has_same_facts(&self, item: usize, other: &Self, other_item: usize) -> bool {
        let packed = |side: &Self, item| {
            let index = side.kernel(item)?;
            let Header::Descriptor(mut descriptor) = side.kernels[index].header else {
                return None;
            };
            descriptor.0[KernelDescriptor::ENTRY_OFFSET_AT..][..size_of::<i64>()].fill(0);
            let metadata = side.metadata[index].as_ref().map(Node::to_msgpack);
            Some((resources(&side.summary.kernels[index]), descriptor, metadata))
        };
        packed(self, item).is_some_and(|own| Some(own) == packed(other, other_item))
    }

    fn kernel(&self, item: usize) -> Option<usize> {
        let item = &self.listing.items[item];
        self.by_name.get(item.name).copied().filter(|_| item.kind == ItemKind::Kernel)
    }
}

/// A tree's YAML, without the lines that open and close a document.
fn yaml(tree: &Node) -> String {
    let text = tree.to_yaml();
    text.split_inclusive('\n').filter(|line| !matches!(line.trim_end(), "---" | "...")).collect()
}

fn resources(kernel: &KernelSummary) -> String {
    let counts = [
        ("wave size", kernel.wave_size),
        ("vgprs", kernel.vgprs),
        ("agprs", kernel.agprs),
        ("sgprs", kernel.sgprs),
        ("spilled vgprs", kernel.vgpr_spills.unwrap_or(0)),
        ("spilled sgprs", kernel.sgpr_spills.unwrap_or(0)),
        ("lds bytes", kernel.lds_bytes),
        ("scratch bytes", kernel.scratch_bytes),
        ("occupancy", kernel.occupancy.waves),
    ];
    let lines = counts.map(|(name, count)| format!("{name}: {count}\n"));
    format!("name: {}\n{}", gfxas_diag::printable(&kernel.name), lines.concat())
}
