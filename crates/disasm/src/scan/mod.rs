//! Reads each piece: its dialect, where its instructions start, and what it refers to.

mod code;
mod data;

use gfxas_diag::Diagnostic;
use gfxas_isa::Isa;
use gfxas_object::image::Image;
use gfxas_target::WaveSize;

use crate::dialect::InstructionDialect;
use crate::interner::{InstructionId, InstructionInterner};
use crate::layout::{Content, Layout, Piece};
use crate::lines::{Code, InstructionLines};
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

    /// The words from its start on, in the section of its piece.
    #[inline]
    pub fn code<'a>(self, section: Code<'a>) -> Code<'a> {
        &section[self.offset as usize / 4..]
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
    /// The lines that each thread has written.
    tables: Vec<InstructionLines>,
    /// For each piece that was read, the index of its table, and its instructions.
    pieces: Vec<(usize, Vec<Occurrence>)>,
}

impl Reading {
    /// For each piece, how badly it reads.
    fn costs(&self) -> Vec<u64> {
        let cost = |(table, occurrences): &(usize, Vec<Occurrence>)| {
            occurrences.iter().map(|it| self.tables[*table][it.id].fidelity.cost()).sum()
        };
        self.pieces.iter().map(cost).collect()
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
            let mut first_tables = Vec::new();
            for reading in &mut readings {
                first_tables.push(tables.len());
                tables.append(&mut reading.tables);
            }
            for (index, (scan, choice)) in scans.into_iter().zip(choices).enumerate() {
                let (table, occurrences) = std::mem::take(&mut readings[choice].pieces[index]);
                (scan.table, scan.occurrences) = (first_tables[choice] + table, occurrences);
            }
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
            let is_better =
                |earlier: &Reading| earlier.tables.iter().any(|it| it.reads_better_in(&isa));
            if readings.iter().all(is_better) {
                readings.push(self.read(code, dialect, isa));
            }
        }
        readings
    }

    /// Each thread has templates of its own. They are so few that sharing them would cost more.
    fn read(&self, code: &[&Piece], dialect: InstructionDialect, isa: Isa) -> Reading {
        let new_interner = || InstructionInterner::new(dialect, isa, self.drops_unused_bits);
        let (pieces, interners) =
            self.threads
                .map_with_state(code, new_interner, |interner, piece| self.intern(piece, interner));
        Reading { tables: interners.into_iter().map(InstructionInterner::finish).collect(), pieces }
    }

    #[inline(never)]
    fn intern(&self, piece: &Piece, interner: &mut InstructionInterner) -> Vec<Occurrence> {
        let words = piece.section_words(self.image);
        let mut occurrences = Vec::with_capacity(piece.size as usize / 5);
        let mut at = piece.start.offset.div_ceil(4) as usize;
        // No instruction runs over a symbol, so data between instructions does no lasting harm.
        let symbols = self.layout.symbols_in(piece).iter().map(|(spot, _)| spot.offset);
        for stop in symbols.filter(|stop| stop % 4 == 0).chain([piece.end()]) {
            while let Some(code @ [_, ..]) = words.get(at..stop as usize / 4) {
                let (id, size) = interner.intern(code);
                occurrences.push(Occurrence { offset: 4 * at as u32, id });
                at += size;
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
    let pieces = readings[0].pieces.len();
    if readings.len() == 1 {
        return vec![0; pieces];
    }
    let costs: Vec<_> = readings.iter().map(Reading::costs).collect();
    let totals: Vec<u64> = costs.iter().map(|costs| costs.iter().sum()).collect();
    let best = |piece: usize| (0..readings.len()).min_by_key(|&it| (costs[it][piece], totals[it]));
    (0..pieces).filter_map(best).collect()
}
