//! Reads each piece: its dialect, where its instructions start, and what it refers to.

mod code;
mod data;

use gfxas_diag::Diagnostic;
use gfxas_object::image::Image;
use gfxas_target::WaveSize;

use crate::dialect::InstructionDialect;
use crate::interner::{InstructionId, InstructionInterner};
use crate::layout::{Content, Layout, Piece};
use crate::lines::InstructionLines;
use crate::reference::Reference;
use crate::threads::Threads;
use code::CodeScanner;

const SHARED_LITERAL: &str = "this literal is part of two addresses";

/// An instruction at its place in the code.
#[derive(Debug, Clone, Copy)]
pub struct Occurrence {
    /// The offset in the section, which holds under 4 GiB of code.
    offset: u32,
    pub id: InstructionId,
}

impl Occurrence {
    pub fn offset(self) -> u64 {
        self.offset.into()
    }
}

/// What was found in a piece, in order of offset. Bytes outside every instruction are data.
#[derive(Debug, Default)]
pub struct Scan {
    /// The index of the table that has the instructions' lines.
    pub table: usize,
    pub occurrences: Vec<Occurrence>,
    pub references: Vec<Reference>,
    /// One more than the highest SGPR that the instructions name.
    pub sgprs: u8,
}

/// The code of one wave size, read in one dialect.
struct Reading {
    lines: InstructionLines,
    /// For each piece that was read, its instructions.
    occurrences: Vec<Vec<Occurrence>>,
}

impl Reading {
    /// For each piece, how badly it reads.
    fn costs(&self) -> Vec<u64> {
        let cost = |it: &Occurrence| self.lines[it.id].fidelity.cost();
        self.occurrences.iter().map(|piece| piece.iter().map(cost).sum()).collect()
    }
}

pub struct Scanner<'s> {
    image: &'s Image<'s>,
    layout: &'s Layout,
    pub threads: Threads,
    /// Whether instructions are read as if their unused bits were the dialect's own.
    pub drops_unused_bits: bool,
}

impl<'s> Scanner<'s> {
    pub fn new(image: &'s Image<'s>, layout: &'s Layout) -> Result<Self, Diagnostic> {
        let code = || image.object.sections.iter().filter(|section| section.is_code());
        if code().any(|section| u32::try_from(section.data.len()).is_err()) {
            return Err(Diagnostic::error("a section of code is limited to 4 GiB"));
        }
        let threads = Threads::for_code(code().map(|section| section.data.len() as u64).sum());
        Ok(Self { image, layout, threads, drops_unused_bits: false })
    }

    /// Decodes every piece of code, in the first of these dialects that reads it best.
    pub fn decode(&self, dialects: &[InstructionDialect]) -> (Vec<Scan>, Vec<InstructionLines>) {
        let pieces = &self.layout.pieces;
        let mut scans: Vec<_> = pieces.iter().map(|_| Scan::default()).collect();
        let mut tables = Vec::new();
        for wave in [WaveSize::Wave32, WaveSize::Wave64] {
            let is_wanted = |piece: &Piece| piece.content == Content::Code && piece.wave == wave;
            let (code, scans): (Vec<_>, Vec<_>) =
                pieces.iter().zip(&mut scans).filter(|(piece, _)| is_wanted(piece)).unzip();
            if code.is_empty() {
                continue;
            }
            let mut readings = self.readings(&code, dialects, wave);
            let choices = choose(&readings);
            for (index, (scan, choice)) in scans.into_iter().zip(choices).enumerate() {
                scan.table = tables.len() + choice;
                scan.occurrences = std::mem::take(&mut readings[choice].occurrences[index]);
            }
            tables.extend(readings.into_iter().map(|reading| reading.lines));
        }
        (scans, tables)
    }

    /// The code in the first dialect, and in each other that improves on all before it somewhere.
    fn readings(
        &self,
        code: &[&Piece],
        dialects: &[InstructionDialect],
        wave: WaveSize,
    ) -> Vec<Reading> {
        let mut readings: Vec<Reading> = Vec::new();
        for &dialect in dialects {
            let isa = dialect.isa(&self.image.target, wave);
            if readings.iter().all(|earlier| earlier.lines.reads_better_in(&isa)) {
                let mut interner = InstructionInterner::new(isa);
                let occurrences =
                    code.iter().map(|piece| self.intern(piece, &mut interner)).collect();
                let mut decoded = interner.finish();
                if self.drops_unused_bits {
                    decoded.iter_mut().for_each(|it| it.normalize(&isa));
                }
                let lines = InstructionLines::new(dialect, isa, decoded, self.threads);
                readings.push(Reading { lines, occurrences });
            }
        }
        readings
    }

    fn intern(&self, piece: &Piece, interner: &mut InstructionInterner) -> Vec<Occurrence> {
        let section = &self.image.object[piece.start.section].data;
        let mut occurrences = Vec::with_capacity(piece.size as usize / 5);
        let mut offset = piece.start.offset.next_multiple_of(4);
        // No instruction runs over a symbol, so data between instructions does no lasting harm.
        let symbols = self.layout.symbols_in(piece).iter().map(|(spot, _)| spot.offset);
        for stop in symbols.filter(|stop| stop % 4 == 0).chain([piece.end()]) {
            while let Some((id, size)) =
                section.get(offset as usize..stop as usize).and_then(|code| interner.intern(code))
            {
                occurrences.push(Occurrence { offset: offset as u32, id });
                offset += size;
            }
        }
        occurrences
    }

    /// Fills in what each piece refers to.
    pub fn find_references(&self, scans: &mut [Scan], tables: &[InstructionLines]) {
        let Self { image, layout, .. } = *self;
        self.threads.map(layout.pieces.iter().zip(scans), |(piece, scan)| {
            let mut references = match piece.content {
                Content::Code => {
                    let (lines, occurrences) = (&tables[scan.table], &scan.occurrences[..]);
                    CodeScanner { image, layout, piece, lines, occurrences }
                        .references(&mut scan.sgprs)
                }
                Content::Data => data::references(image, layout, piece),
                Content::Header(_) | Content::Notes => Vec::new(),
            };
            references.sort_by_key(|reference| (reference.at, !reference.form.is_operand()));
            for index in 1..references.len() {
                let Reference { at, form, .. } = references[index];
                if form.is_operand() && references[index - 1].at == at {
                    references[index] = Reference::fixed(at, SHARED_LITERAL);
                }
            }
            scan.references = references;
        });
    }
}

/// For each piece, the index of its best reading. A tie goes to the reading that is best for all
/// the code, so the dialect changes only where a file mixes the output of several compilers.
fn choose(readings: &[Reading]) -> Vec<usize> {
    let pieces = readings[0].occurrences.len();
    if readings.len() == 1 {
        return vec![0; pieces];
    }
    let costs: Vec<_> = readings.iter().map(Reading::costs).collect();
    let totals: Vec<u64> = costs.iter().map(|costs| costs.iter().sum()).collect();
    let best = |piece: usize| (0..readings.len()).min_by_key(|&it| (costs[it][piece], totals[it]));
    (0..pieces).filter_map(best).collect()
}
