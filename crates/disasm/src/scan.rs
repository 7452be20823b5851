//! Reads each piece: where its instructions start, and what it refers to.

use std::sync::{Mutex, PoisonError};

use gfxas_isa::Isa;
use gfxas_object::descriptor::KernelDescriptor;
use gfxas_object::{Relocation, RelocationKind};
use gfxas_target::WaveSize;
use rustc_hash::FxHashMap;

use crate::census::{Census, EntryId};
use crate::glossary::{Entry, Glossary, Spelling};
use crate::image::{Image, Spot};
use crate::kernel::Header;
use crate::layout::{Content, Layout, Piece};
use crate::pc::{self, Fate, Offset, Role, Tracker};
use crate::reference::{Form, Reference, is_blank};
use crate::threads::Threads;

const WAVES: [WaveSize; 2] = [WaveSize::Wave32, WaveSize::Wave64];

const BRANCH_LEAVES: &str = "this branch leaves its section";
const WOULD_BE_PADDED: &str = "gfx10.1 misreads this offset, and a label would bring an `s_nop`";
const NOT_AN_OPERAND: &str = "this offset has an encoding that cannot hold a label";
const PC_NOT_FOLLOWED: &str = "no literal offset from this program counter was found";
const PC_LEAVES: &str = "the address built here is outside the code and data";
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
    let decoded = threads.map(&layout.pieces, |piece| {
        let thread = threads.current();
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

struct Code<'s> {
    image: &'s Image<'s>,
    layout: &'s Layout,
    piece: &'s Piece,
    glossary: &'s Glossary,
    steps: &'s [Step],
}

impl Code<'_> {
    fn references(&self) -> Vec<Reference> {
        let mut references = Vec::new();
        // The anchor for each instruction whose literal a relocation fills.
        let mut anchors = FxHashMap::default();
        for (position, &step) in self.steps.iter().enumerate() {
            match self.entry(step).role {
                Role::Branch | Role::AddPc if self.is_relocated(step) => {}
                Role::Branch => references.push(self.branch(step)),
                Role::AddPc => references.extend(self.jump(step)),
                Role::GetPc => self.follow(position, &mut references, &mut anchors),
                _ => {}
            }
        }
        for relocation in self.image.relocations(self.piece.start, self.piece.size) {
            let operand = self.relocated_operand(relocation, &anchors);
            references
                .push(operand.unwrap_or_else(|| Reference::directive(self.image, relocation)));
        }
        references
    }

    fn entry(&self, step: Step) -> &Entry {
        &self.glossary[step.entry]
    }

    fn start(&self, step: Step) -> Spot {
        self.piece.start.at(step.offset())
    }

    fn end(&self, step: Step) -> Spot {
        self.piece.start.at(step.offset() + self.entry(step).size())
    }

    fn is_relocated(&self, step: Step) -> bool {
        !self.image.relocations(self.start(step), self.entry(step).size()).is_empty()
    }

    fn within_section(&self, from: Spot, distance: i64) -> Option<Spot> {
        self.image.spot_in(from.section, from.offset.checked_add_signed(distance)?)
    }

    fn branch(&self, step: Step) -> Reference {
        let entry = self.entry(step);
        let instruction = self.glossary.instruction(step.entry);
        let distance = instruction.and_then(|it| it.branch_offset());
        let faulty = instruction.and_then(|it| self.glossary.isa.faulty_branch_offset(&it));
        match distance.and_then(|distance| self.within_section(self.end(step), distance)) {
            Some(_) if distance == faulty => Reference::fixed(step.offset(), WOULD_BE_PADDED),
            Some(place) if entry.spelling == Spelling::Exact => {
                Reference::to(step.offset(), Form::Branch, place)
            }
            Some(_) => Reference::fixed(step.offset(), NOT_AN_OPERAND),
            None => Reference::fixed(step.offset(), BRANCH_LEAVES),
        }
    }

    /// `s_add_pc_i64`, which counts from its own end.
    fn jump(&self, step: Step) -> Option<Reference> {
        let (entry, at) = (self.entry(step), step.offset());
        if self.glossary.takes_label(step.entry).is_none() {
            return Some(Reference::fixed(at, NOT_AN_OPERAND));
        }
        let distance = pc::signed_literal(&self.glossary.instruction(step.entry)?)?;
        Some(match self.within_section(self.end(step), distance) {
            Some(place) => Reference {
                bias: -(entry.size() as i64),
                ..Reference::to(at, Form::Distance, place)
            },
            None => Reference::fixed(at, BRANCH_LEAVES),
        })
    }

    fn follow(
        &self,
        position: usize,
        references: &mut Vec<Reference>,
        anchors: &mut FxHashMap<u64, u64>,
    ) {
        let first = position.saturating_sub(pc::REACH);
        let near = &self.steps[first..self.steps.len().min(position + pc::REACH)];
        let code: Vec<_> = near.iter().map(|&step| self.glossary.instruction(step.entry)).collect();
        let getpc = self.steps[position];
        match (Tracker { isa: &self.glossary.isa, code: &code }).follow(position - first) {
            Fate::Unused => {}
            Fate::Unknown => references.push(Reference::fixed(getpc.offset(), PC_NOT_FOLLOWED)),
            Fate::Offset(offset) => {
                let (low, high) = (near[offset.low], offset.high.map(|high| near[high]));
                if self.is_relocated(low) {
                    let halves = [Some(low), high].into_iter().flatten();
                    anchors.extend(halves.map(|half| (half.offset(), self.end(getpc).offset)));
                } else {
                    references.extend(
                        self.address(self.end(getpc), &offset, low, high).into_iter().flatten(),
                    );
                }
            }
        }
    }

    /// The literals of an address that has no relocation left.
    fn address(
        &self,
        anchor: Spot,
        offset: &Offset,
        low: Step,
        high: Option<Step>,
    ) -> [Option<Reference>; 2] {
        let fixed = |reason| [Some(Reference::fixed(low.offset(), reason)), None];
        let place = self.image.spot_from(anchor, offset.distance);
        let Some(place) = place.filter(|place| self.layout.is_printed(place.section)) else {
            return fixed(PC_LEAVES);
        };
        let Some(literal) = self.glossary.takes_label(low.entry) else {
            return fixed(NOT_AN_OPERAND);
        };
        // Only the linker knows how far apart sections are.
        let (low_form, high_form) =
            match (place.section == anchor.section, offset.is_negated, literal.is_wide) {
                (true, true, _) => (Form::DistanceBack, None),
                (true, false, true) => (Form::Distance, None),
                (true, false, false) => (Form::Low, Some(Form::High)),
                (false, true, _) => return fixed(NOT_AN_OPERAND),
                (false, false, true) => (Form::Specified("@rel64"), None),
                (false, false, false) => {
                    (Form::Specified("@rel32@lo"), Some(Form::Specified("@rel32@hi")))
                }
            };
        let holds_high_half = |step: &Step| {
            self.glossary.instruction(step.entry).as_ref().and_then(pc::signed_literal)
                == Some(offset.distance >> 32)
                && self.glossary.takes_label(step.entry).is_some()
                && !self.is_relocated(*step)
        };
        let reference = |step: Step, form, bias| Reference {
            bias,
            anchor: Some(anchor.offset),
            ..Reference::to(step.offset(), form, place)
        };
        let high = high.filter(holds_high_half).zip(high_form);
        [
            Some(reference(low, low_form, offset.bias)),
            high.map(|(step, form)| reference(step, form, 0)),
        ]
    }

    /// A relocation as the operand that asks for it.
    fn relocated_operand(
        &self,
        relocation: &Relocation,
        anchors: &FxHashMap<u64, u64>,
    ) -> Option<Reference> {
        let before = self.steps.partition_point(|step| step.offset() <= relocation.offset);
        let step = *self.steps[..before].last()?;
        let (entry, at) = (self.entry(step), step.offset());
        let [_] = self.image.relocations(self.start(step), entry.size()) else { return None };
        let (form, anchor) = if relocation.kind == RelocationKind::Rel16 {
            let is_target = entry.role == Role::Branch && entry.spelling == Spelling::Exact;
            ((is_target && relocation.offset == at).then_some(Form::Branch)?, None)
        } else {
            let literal = self
                .glossary
                .takes_label(step.entry)
                .filter(|it| at + it.offset == relocation.offset)?;
            let field = &self.image.bytes_from(self.start(step))
                [literal.offset as usize..entry.size() as usize];
            is_blank(self.image, field, relocation).then_some(())?;
            (Form::in_literal(relocation.kind, literal.is_wide)?, anchors.get(&at).copied())
        };
        let slack = anchor.map_or(0, |anchor| relocation.offset.wrapping_sub(anchor) as i64);
        let reference = Reference::relocated(self.image, relocation, form, slack);
        reference.form.is_operand().then_some(Reference { at, anchor, ..reference })
    }
}
