//! Where code starts and ends within a section, and which wave size it runs in.

use gfxas_object::descriptor::Field;
use gfxas_object::image::{Image, Spot};
use gfxas_object::kernel::{ENTRY_ALIGN, Header, Kernel};
use gfxas_object::{Symbol, SymbolKind};
use gfxas_target::WaveSize;

/// A run of instructions that no function, kernel or variable starts or ends within.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CodeRange {
    /// The first byte.
    pub start: Spot,
    /// The offset in the section that follows the last byte.
    pub end: u64,
    /// The wave size of the kernel that the code belongs to.
    pub wave: WaveSize,
}

/// What starts at a place. Where several do, the last variant counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Boundary {
    Code,
    Function,
    Kernel,
    Data,
}

/// The code of an object in order, without the variables and kernel headers that lie among it.
pub fn code_ranges(image: &Image, kernels: &[Kernel]) -> Vec<CodeRange> {
    let boundaries = boundaries(image, kernels);
    let mut ranges = Vec::new();
    for (index, &(start, boundary)) in boundaries.iter().enumerate() {
        let next = boundaries.get(index + 1).filter(|(next, _)| next.section == start.section);
        let size = image.object[start.section].data.len().min(u32::MAX as usize) as u64;
        let end = next.map_or(size, |(next, _)| next.offset.min(size));
        if start.offset < end && boundary != Boundary::Data {
            ranges.push(CodeRange { start, end, wave: wave_at(image, kernels, start, boundary) });
        }
    }
    ranges
}

fn boundaries(image: &Image, kernels: &[Kernel]) -> Vec<(Spot, Boundary)> {
    let sections = image.sections().map(|(section, _)| Spot { section, offset: 0 });
    let mut all: Vec<_> = sections.map(|start| (start, Boundary::Code)).collect();
    for symbol in &image.object.symbols {
        let boundary = match symbol.kind {
            SymbolKind::Function => Boundary::Function,
            SymbolKind::Object => Boundary::Data,
            _ => continue,
        };
        all.extend(image.spot_of(symbol).map(|start| (start, boundary)));
        all.extend(end_of(image, symbol).map(|end| (end, Boundary::Code)));
    }
    for kernel in kernels {
        let header = kernel.header_at;
        all.push((header, Boundary::Data));
        all.push((header.at(header.offset + kernel.header_size()), Boundary::Code));
        all.extend(kernel.entry.map(|entry| (entry, Boundary::Kernel)));
    }
    all.retain(|(spot, _)| image.object[spot.section].is_code());
    all.sort_unstable();
    all
}

/// A function has no wave size of its own. It takes that of the next kernel, since compilers put
/// a function before its callers.
fn wave_at(image: &Image, kernels: &[Kernel], start: Spot, boundary: Boundary) -> WaveSize {
    let after = kernels.partition_point(|kernel| kernel.entry <= Some(start));
    let (before, next) = (kernels[..after].last(), kernels.get(after));
    let kernel = next.filter(|_| boundary == Boundary::Function).or(before).or(next);
    let wave = kernel.map(|kernel| kernel.wave(image.target.processor));
    wave.filter(|&wave| image.target.supports_wave(wave)).unwrap_or(image.target.wave)
}

/// Where a symbol with a size ends, if that is within its section.
pub fn end_of(image: &Image, symbol: &Symbol) -> Option<Spot> {
    let start = image.spot_of(symbol).filter(|_| symbol.size != 0)?;
    image.spot_in(start.section, start.offset.checked_add(symbol.size)?)
}

/// Where firmware that preloads a kernel's arguments enters it: 256 bytes in, past the code that
/// loads them for older firmware. The place may lie beyond the end of the section.
pub fn preloaded_entry(image: &Image, kernel: &Kernel) -> Option<Spot> {
    let (Header::Descriptor(descriptor), Some(entry)) = (&kernel.header, kernel.entry) else {
        return None;
    };
    let processor = image.target.processor;
    let has_prologue =
        descriptor.get(Field::KernargPreloadLength, processor) != 0 && !processor.is_gfx125x();
    has_prologue.then(|| entry.at(entry.offset + ENTRY_ALIGN))
}
