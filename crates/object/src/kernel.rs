//! Finds the kernels of a code object.

use gfxas_target::{Processor, WaveSize};
use rustc_hash::FxHashMap;

use crate::descriptor::KernelDescriptor;
use crate::image::{Image, Spot};
use crate::kernel_code::KernelCode;
use crate::{RelocationKind, Symbol, SymbolId, SymbolKind};

/// What a descriptor's symbol adds to the kernel's name.
pub const DESCRIPTOR_SUFFIX: &str = ".kd";
/// The hardware takes a kernel's address without its low eight bits.
pub const ENTRY_ALIGN: u64 = 256;

/// What tells the hardware how to start a kernel.
#[derive(Debug)]
pub enum Header {
    /// A descriptor, from code object version 3.
    Descriptor(KernelDescriptor),
    /// An `amd_kernel_code_t` before the code.
    Code(Box<KernelCode>),
}

/// A kernel of a code object.
#[derive(Debug)]
pub struct Kernel {
    /// How it is started.
    pub header: Header,
    /// The header's symbol.
    pub header_symbol: SymbolId,
    /// The header's place.
    pub header_at: Spot,
    /// The first instruction.
    pub entry: Option<Spot>,
    /// The symbol of the kernel's own name, if it is where the header says.
    pub code_symbol: Option<SymbolId>,
}

impl Kernel {
    /// The name, without `.kd`.
    pub fn name<'i>(&self, image: &'i Image) -> &'i str {
        let name = &image.object[self.header_symbol].name;
        match self.header {
            Header::Descriptor(_) => &name[..name.len() - DESCRIPTOR_SUFFIX.len()],
            Header::Code(_) => name,
        }
    }

    /// The header's size in bytes.
    pub fn header_size(&self) -> u64 {
        match self.header {
            Header::Descriptor(_) => KernelDescriptor::SIZE as u64,
            Header::Code(_) => KernelCode::SIZE as u64,
        }
    }

    /// The wave size that the header asks for.
    pub fn wave(&self, processor: &Processor) -> WaveSize {
        match &self.header {
            Header::Descriptor(descriptor) => descriptor.wave(processor),
            Header::Code(code) => code.wave(processor),
        }
    }
}

/// The kernels, in the order of their code.
pub fn find(image: &Image) -> Vec<Kernel> {
    let symbols = || (0..).map(SymbolId).zip(&image.object.symbols);
    let in_code =
        |symbol| image.spot_of(symbol).filter(|spot| image.object[spot.section].is_code());
    let code_symbols: FxHashMap<_, _> = symbols()
        .filter_map(|(id, symbol)| Some(((in_code(symbol)?, &*symbol.name), id)))
        .collect();
    let kernel = |(id, symbol): (SymbolId, &Symbol)| {
        let header_at = image.spot_of(symbol)?;
        let bytes = image.bytes_from(header_at);
        let (header, entry, code_symbol) = if symbol.kind == SymbolKind::HsaKernel {
            let code = KernelCode::read(bytes)?;
            let distance = code.get_named("kernel_code_entry_byte_offset")?;
            (Header::Code(Box::new(code)), image.spot_from(header_at, distance), Some(id))
        } else {
            let name = symbol.name.strip_suffix(DESCRIPTOR_SUFFIX)?;
            let descriptor = KernelDescriptor::read(bytes)?;
            let entry = descriptor_entry(image, header_at, &descriptor);
            let code_symbol = entry.and_then(|entry| code_symbols.get(&(entry, name)).copied());
            (Header::Descriptor(descriptor), entry, code_symbol)
        };
        Some(Kernel { header, header_symbol: id, header_at, entry, code_symbol })
    };
    let mut kernels: Vec<_> = symbols().filter_map(kernel).collect();
    kernels.sort_by_key(|kernel| kernel.entry);
    kernels
}

fn descriptor_entry(image: &Image, at: Spot, descriptor: &KernelDescriptor) -> Option<Spot> {
    let field = KernelDescriptor::ENTRY_OFFSET_AT as u64;
    match image.relocations(at.at(at.offset + field), 1) {
        [] => image.spot_from(at, descriptor.entry_offset()),
        [relocation] if relocation.kind == RelocationKind::Rel64 => {
            let symbol = image.spot_of(&image.object[relocation.symbol?])?;
            image.spot_from(symbol, relocation.addend.wrapping_sub_unsigned(field))
        }
        _ => None,
    }
    .filter(|entry| image.object[entry.section].is_code())
}
