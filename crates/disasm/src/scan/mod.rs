//! Reads each piece: where its instructions start, and what it refers to.

mod code;

use std::sync::{Mutex, PoisonError};

use gfxas_isa::Isa;
use gfxas_object::Relocation;
use gfxas_object::descriptor::KernelDescriptor;
use gfxas_target::WaveSize;

use crate::census::{Census, EntryId};
use crate::glossary::Glossary;
use crate::image::Image;
use crate::kernel::Header;
use crate::layout::{Content, Layout, Piece};
use crate::reference::{Form, Reference, is_blank};
use crate::threads::Threads;
use code::Code;

const WAVES: [WaveSize; 2] = [WaveSize::Wave32, WaveSize::Wave64];

const SHARED_LITERAL: &str = "this literal is part of two addresses";
const ENTRY_LEAVES: &str = "this kernel's entry is outside the code";

/// An instruction, or a word that is none.
#[derive(Debug, Clone, Copy)]
pub struct Step {
    /// The offset in the section, which holds under 4 GiB of code.
    offset: u32,
    pub entry: EntryId,
}

impl Step {
    pub fn offset(self) -> u64 {
        self.offset.into()
    }
}

/// What was found in a piece, in order of offset. Bytes outside every step are data.
#[derive(Debug, Default)]
pub struct Scan {
    /// The glossary that the steps count in.
    pub glossary: usize,
    pub steps: Vec<Step>,
    pub references: Vec<Reference>,
}

/// Reads every piece. There is a glossary for each wave size.
pub fn scan_all(image: &Image, layout: &Layout, threads: Threads) -> (Vec<Scan>, [Glossary; 2]) {
    let wave_of = |piece: &Piece| usize::from(piece.wave == WAVES[1]);
    let census = |wave| {
        let mut target = image.target;
        target.wave = if target.supports_wave(wave) { wave } else { target.wave };
        Census::new(Isa::new(&target))
    };
    // Each thread counts by itself, so none waits for another.
    let counts: Vec<_> = (0..threads.count()).map(|_| Mutex::new(WAVES.map(census))).collect();
    let decoded = threads.map_by_worker(&layout.pieces, |thread, piece| {
        let mut counts = counts[thread].lock().unwrap_or_else(PoisonError::into_inner);
        (thread, decode(image, layout, piece, &mut counts[wave_of(piece)]))
    });
    let counts =
        counts.into_iter().map(|it| it.into_inner().unwrap_or_else(PoisonError::into_inner));
    let (whole, numbers) = merge(counts.collect());
    let glossaries = whole.map(|census| Glossary::new(census, threads));
    let scans = threads.map(layout.pieces.iter().zip(decoded), |(piece, (thread, mut steps))| {
        let glossary = wave_of(piece);
        if let Some(numbers) = &numbers[thread] {
            steps.iter_mut().for_each(|step| step.entry = numbers[glossary][step.entry.index()]);
        }
        let references = references(image, layout, piece, &glossaries[glossary], &steps);
        Scan { glossary, steps, references }
    });
    (scans, glossaries)
}

/// The new numbers of one thread's items for each wave size, if they changed.
type Renumbering = Option<[Vec<EntryId>; 2]>;

/// Adds the threads' counts to the largest of them.
fn merge(mut counts: Vec<[Census; 2]>) -> ([Census; 2], Vec<Renumbering>) {
    let size = |thread: &usize| counts[*thread].iter().map(|it| it.items.len()).sum::<usize>();
    let largest = (0..counts.len()).max_by_key(size).unwrap_or(0);
    let mut whole = counts.remove(largest);
    let absorb = |own: &[Census; 2]| Some([0, 1].map(|wave| whole[wave].absorb(&own[wave])));
    let mut numbers: Vec<_> = counts.iter().map(absorb).collect();
    numbers.insert(largest, None);
    (whole, numbers)
}

fn references(
    image: &Image,
    layout: &Layout,
    piece: &Piece,
    glossary: &Glossary,
    steps: &[Step],
) -> Vec<Reference> {
    let mut references = match piece.content {
        Content::Code => Code { image, layout, piece, glossary, steps }.references(),
        Content::Data => data_references(image, layout, piece),
        Content::Header(_) | Content::Notes => Vec::new(),
    };
    references.sort_by_key(|reference| (reference.at, !reference.form.is_operand()));
    for index in 1..references.len() {
        let Reference { at, form, .. } = references[index];
        if form.is_operand() && references[index - 1].at == at {
            references[index] = Reference::fixed(at, SHARED_LITERAL);
        }
    }
    references
}

fn decode(image: &Image, layout: &Layout, piece: &Piece, census: &mut Census) -> Vec<Step> {
    if piece.content != Content::Code {
        return Vec::new();
    }
    let section = &image.object[piece.start.section].data;
    let mut steps = Vec::with_capacity(piece.size as usize / 5);
    let mut offset = piece.start.offset.next_multiple_of(4);
    // No instruction runs over a symbol, so data between instructions does no lasting harm.
    let stops =
        layout.symbols_in(piece).iter().map(|(spot, _)| spot.offset).filter(|stop| stop % 4 == 0);
    for stop in stops.chain([piece.end()]) {
        while let Some((entry, size)) =
            section.get(offset as usize..stop as usize).and_then(|code| census.look_up(code))
        {
            steps.push(Step { offset: offset as u32, entry });
            offset += size;
        }
    }
    steps
}

fn data_references(image: &Image, layout: &Layout, piece: &Piece) -> Vec<Reference> {
    let mut free_from = 0;
    let reference = |relocation: &Relocation| {
        let end = relocation.offset + relocation.kind.width() as u64;
        let field = &image.bytes_from(piece.start.at(relocation.offset))[..relocation.kind.width()];
        let is_free = relocation.offset >= free_from && end <= piece.end();
        match Form::in_data(relocation.kind)
            .filter(|_| is_free && is_blank(image, field, relocation))
        {
            Some(form) => {
                free_from = end;
                Reference::relocated(image, relocation, form, 0)
            }
            None => Reference::directive(image, relocation),
        }
    };
    let mut references: Vec<_> =
        image.relocations(piece.start, piece.size).iter().map(reference).collect();
    if references.is_empty() {
        references.extend(entry_offset(layout, piece));
    }
    references
}

/// The way to a kernel's code, in a descriptor that cannot be printed as a block.
fn entry_offset(layout: &Layout, piece: &Piece) -> Option<Reference> {
    let kernel = layout.kernel_headed_at(piece.start)?;
    let field = KernelDescriptor::ENTRY_OFFSET_AT as u64;
    let at = piece.start.offset + field;
    (matches!(kernel.header, Header::Descriptor(_)) && at + 8 <= piece.end()).then(|| match kernel
        .entry
    {
        Some(entry) => {
            Reference { bias: field as i64, ..Reference::to(at, Form::Relative(8), entry) }
        }
        None => Reference::fixed(at, ENTRY_LEAVES),
    })
}
