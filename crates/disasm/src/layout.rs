//! Decides which sections are printed, and cuts them into pieces: a function, a variable, a kernel
//! descriptor, or what lies between those.

use gfxas_analysis::{code_ranges, end_of, preloaded_entry};
use gfxas_object::descriptor::KernelDescriptor;
use gfxas_object::kernel_code::KernelCode;
use gfxas_object::{Section, SectionId, Symbol, SymbolId, SymbolKind, Visibility, elf};
use gfxas_target::WaveSize;
use rustc_hash::FxHashMap;

use gfxas_object::image::{Image, Spot};
use gfxas_object::kernel::{self, ENTRY_ALIGN, Header, Kernel};

/// The size of an entry in the global offset table.
const GOT_ENTRY: u64 = 8;

/// What becomes of a section.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Treatment {
    Printed,
    /// Debug and unwind tables, which an edit would make stale.
    Debug,
    /// The linker makes it again.
    Generated,
}

impl Treatment {
    pub fn of(section: &Section, is_linked: bool) -> Self {
        use elf::{SHT_DYNAMIC, SHT_DYNSYM, SHT_GNU_HASH, SHT_HASH, SHT_REL, SHT_RELA, SHT_STRTAB};
        let is_table = matches!(
            section.kind,
            SHT_DYNAMIC | SHT_DYNSYM | SHT_GNU_HASH | SHT_HASH | SHT_REL | SHT_RELA | SHT_STRTAB
        );
        if [".debug", ".zdebug", ".eh_frame"].iter().any(|family| section.name.starts_with(family))
        {
            Self::Debug
        } else if section.kind == elf::SHT_LLVM_ADDRSIG
            || is_linked && (is_table || section.name == ".relro_padding")
        {
            Self::Generated
        } else {
            Self::Printed
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Code,
    Data,
    /// The header of the kernel with this index, as a block of directives.
    Header(usize),
    /// A whole section of notes.
    Notes,
}

/// A stretch of a section that is read and printed on its own. Each section ends in an empty one.
#[derive(Debug, Clone)]
pub struct Piece {
    pub start: Spot,
    pub size: u64,
    pub content: Content,
    /// What its start must stay a multiple of when the code before it changes.
    pub align: u64,
    pub wave: WaveSize,
    /// Whether it and the piece before it are parts of one symbol.
    pub continues: bool,
}

impl Piece {
    pub fn end(&self) -> u64 {
        self.start.offset + self.size
    }

    /// The words of its section.
    pub fn section_words<'i>(&self, image: &'i Image) -> &'i [[u8; 4]] {
        image.object[self.start.section].data.as_chunks().0
    }

    pub fn holds(&self, place: Spot) -> bool {
        (self.start..self.start.at(self.end())).contains(&place)
    }

    /// The items of a sorted list that lie in this piece.
    pub fn share_of<'l, T>(&self, list: &'l [(Spot, T)]) -> &'l [(Spot, T)] {
        let before = |spot| list.partition_point(|item| item.0 < spot);
        &list[before(self.start)
            ..before(self.start.at(self.start.offset.saturating_add(self.size.max(1))))]
    }
}

#[derive(Debug)]
pub struct Layout {
    pub treatments: Vec<Treatment>,
    pub kernels: Vec<Kernel>,
    /// In order of section and offset.
    pub pieces: Vec<Piece>,
    /// The named symbols in printed sections, by place.
    pub symbols: Vec<(Spot, SymbolId)>,
    /// The symbols with a size, by where they end.
    pub ends: Vec<(Spot, SymbolId)>,
    kernel_by_header: FxHashMap<Spot, usize>,
}

impl Layout {
    /// `wave` is for code that belongs to no kernel, in an object without kernels.
    pub fn new(image: &Image, wave: WaveSize) -> Self {
        let treatments: Vec<_> = image
            .sections()
            .map(|(_, section)| Treatment::of(section, image.object.linked))
            .collect();
        let is_printed = |spot: &Spot| treatments[spot.section.index()] == Treatment::Printed;
        let named = (0..)
            .map(SymbolId)
            .zip(&image.object.symbols)
            .filter(|(_, it)| it.kind != SymbolKind::Section);
        let mut symbols: Vec<_> = named
            .filter_map(|(id, symbol)| Some((image.spot_of(symbol).filter(is_printed)?, id)))
            .collect();
        symbols.sort_unstable();
        let mut ends: Vec<_> = symbols
            .iter()
            .filter_map(|&(_, id)| Some((end_of(image, &image.object[id])?, id)))
            .collect();
        ends.sort_unstable();
        let mut kernels = kernel::find(image);
        kernels.retain(|kernel| is_printed(&kernel.header_at));
        kernels.iter_mut().for_each(|kernel| kernel.entry = kernel.entry.filter(is_printed));
        let kernel_by_header =
            kernels.iter().enumerate().map(|(index, it)| (it.header_at, index)).collect();
        let mut layout =
            Self { treatments, kernels, pieces: Vec::new(), symbols, ends, kernel_by_header };
        layout.cut(image, wave);
        layout
    }

    pub fn is_printed(&self, section: SectionId) -> bool {
        self.treatments[section.index()] == Treatment::Printed
    }

    pub fn symbols_in(&self, piece: &Piece) -> &[(Spot, SymbolId)] {
        piece.share_of(&self.symbols)
    }

    pub fn symbols_ending_with(&self, piece: &Piece) -> &[(Spot, SymbolId)] {
        let end = Piece { start: piece.start.at(piece.end()), size: 0, ..*piece };
        if piece.size == 0 { &[] } else { end.share_of(&self.ends) }
    }

    pub fn kernel_headed_at(&self, spot: Spot) -> Option<&Kernel> {
        self.kernel_by_header.get(&spot).map(|&index| &self.kernels[index])
    }

    /// The index of the piece that holds a place in a printed section.
    pub fn piece_at(&self, spot: Spot) -> usize {
        self.pieces.partition_point(|piece| piece.start <= spot).saturating_sub(1)
    }

    /// Where pieces start, each with the alignment that the hardware asks for there.
    fn cuts(&self, image: &Image) -> Vec<(Spot, u64)> {
        let mut cuts: Vec<_> = self.ends.iter().map(|&(end, _)| (end, 1)).collect();
        let is_whole = |symbol: &Symbol| symbol.kind != SymbolKind::None || symbol.size != 0;
        cuts.extend(
            self.symbols
                .iter()
                .filter(|(_, id)| is_whole(&image.object[*id]))
                .map(|&(at, _)| (at, 1)),
        );
        for (id, section) in image.sections().filter(|&(id, _)| self.is_printed(id)) {
            let at = |offset| (Spot { section: id, offset }, 1);
            cuts.extend([at(0), at(section.size())]);
            if section.name == ".got" {
                cuts.extend((0..section.data.len() as u64).step_by(GOT_ENTRY as usize).map(at));
            }
        }
        for kernel in &self.kernels {
            let size = kernel.header_size();
            cuts.extend([
                (kernel.header_at, size),
                (kernel.header_at.at(kernel.header_at.offset + size), 1),
            ]);
            cuts.extend(kernel.entry.map(|entry| (entry, ENTRY_ALIGN)));
            let preloaded =
                preloaded_entry(image, kernel).and_then(|it| image.spot_in(it.section, it.offset));
            cuts.extend(preloaded.map(|entry| (entry, ENTRY_ALIGN)));
        }
        cuts.sort_unstable_by_key(|&(spot, align)| (spot, std::cmp::Reverse(align)));
        cuts.dedup_by_key(|cut| cut.0);
        cuts
    }

    fn cut(&mut self, image: &Image, wave: WaveSize) {
        let cuts = self.cuts(image);
        let mut ranges = code_ranges(image, &self.kernels).into_iter().peekable();
        // The furthest end of a symbol that has started.
        let mut covered = None;
        let mut follows_gap = false;
        for (index, &(start, needed)) in cuts.iter().enumerate() {
            let next =
                cuts.get(index + 1).map(|cut| cut.0).filter(|next| next.section == start.section);
            let size = next.map_or(0, |next| next.offset - start.offset);
            let continues = covered > Some(start);
            let mut piece =
                Piece { start, size, content: Content::Data, align: 1, wave, continues };
            let symbols = self.symbols_in(&piece);
            covered = symbols
                .iter()
                .map(|&(_, id)| end_of(image, &image.object[id]))
                .fold(covered, Option::max);
            while ranges.next_if(|range| range.start.at(range.end) <= start).is_some() {}
            let code = ranges.peek().filter(|range| range.start <= start);
            piece.content =
                code.map_or_else(|| self.other_content(image, &piece), |_| Content::Code);
            let of_header = self.kernel_headed_at(start).map(|it| it.wave(image.target.processor));
            let stated =
                of_header.or(code.map(|range| range.wave)).filter(|_| !self.kernels.is_empty());
            piece.wave = stated.filter(|&wave| image.target.supports_wave(wave)).unwrap_or(wave);
            // Padding shows that code was aligned. Data shows nothing, so it keeps all that it has.
            let is_code = piece.content == Content::Code;
            let wanted = if needed == 1 && (!is_code || follows_gap) { u64::MAX } else { needed };
            if start.offset != 0 && size != 0 {
                piece.align = (1 << start.offset.trailing_zeros())
                    .min(wanted)
                    .min(image.object[start.section].align);
            }
            follows_gap = symbols.is_empty() && !continues && needed == 1;
            self.pieces.push(piece);
        }
    }

    /// What a piece that is no code holds.
    fn other_content(&self, image: &Image, piece: &Piece) -> Content {
        let section = &image.object[piece.start.section];
        let symbols = self.symbols_in(piece);
        match self.kernel_by_header.get(&piece.start) {
            Some(&index) if fits_block(image, &self.kernels[index], piece) => {
                Content::Header(index)
            }
            Some(_) => Content::Data,
            None if section.kind == elf::SHT_NOTE && piece.size == section.size() => {
                let is_plain = symbols.is_empty() && section.relocations.is_empty();
                if is_plain && piece.size != 0 { Content::Notes } else { Content::Data }
            }
            None => Content::Data,
        }
    }
}

/// Whether a block of directives gives a header's bytes, relocation and symbols as they are.
fn fits_block(image: &Image, kernel: &Kernel, piece: &Piece) -> bool {
    let relocations = image.relocations(piece.start, piece.size).len();
    let Header::Descriptor(_) = kernel.header else {
        return piece.size == KernelCode::SIZE as u64 && relocations == 0;
    };
    let Some(code) =
        kernel.code_symbol.filter(|_| kernel.entry.is_some()).map(|id| &image.object[id])
    else {
        return false;
    };
    let own = &image.object[kernel.header_symbol];
    let entry_is_relocated =
        !image.object.linked && kernel.entry.is_some_and(|it| it.section != piece.start.section);
    // The block copies the kernel's visibility, and then makes a default one protected.
    let can_be_seen_so = match own.visibility {
        Visibility::Default => code.visibility == Visibility::Protected,
        _ => code.visibility != Visibility::Default,
    };
    [piece.size, own.size] == [KernelDescriptor::SIZE as u64; 2]
        && relocations == usize::from(entry_is_relocated)
        && (own.kind, own.binding) == (SymbolKind::Object, code.binding)
        && can_be_seen_so
}
