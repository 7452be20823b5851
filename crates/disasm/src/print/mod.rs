//! Turns a plan into source text.

mod code;
mod color;
mod data;
mod expression;
mod frame;
pub mod notes;
mod symbol;

use std::fmt::Write as _;
use std::io::{self, Write};

use gfxas_object::SectionId;
use gfxas_target::WaveSize;

pub use data::push_bytes;

use crate::dialect::InstructionDialect;
use crate::layout::{Content, Piece};
use crate::lines::LineBuffer;
use crate::plan::Plan;
use gfxas_object::kernel::Header;

/// Appends an indented line. Writing to a string cannot fail.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{
        $out.push_str($crate::lines::INDENT);
        let _ = std::fmt::Write::write_fmt(&mut *$out, format_args!($($format)*));
        $out.push('\n');
    }};
}
use put;

/// The bytes of input that one thread prints at a time.
const BATCH_SIZE: u64 = 16 << 10;

/// A piece to print, and what changes before it.
struct PrintJob {
    piece: usize,
    opens_section: bool,
    new_wave: Option<WaveSize>,
    new_dialect: Option<InstructionDialect>,
}

/// Prints into a buffer.
struct SourcePrinter<'p> {
    plan: &'p Plan<'p>,
    out: &'p mut String,
    buffer: &'p mut LineBuffer,
}

/// Writes the source a few batches at a time, so that the text is never in memory whole.
pub fn write(plan: &Plan, out: &mut dyn Write) -> io::Result<()> {
    let print = |text: &mut String, part: &dyn Fn(&mut SourcePrinter)| {
        text.clear();
        part(&mut SourcePrinter { plan, out: text, buffer: &mut { LineBuffer::EMPTY } });
        if plan.options.color {
            *text = color::paint(text);
        }
    };
    let (mut jobs, mut text) = (jobs(plan), String::new());
    // The first code's dialect is named at the top, beside the target.
    let first_code = jobs.iter_mut().find(|job| plan.dialect_of(job.piece).is_some());
    let dialect = first_code.and_then(|job| job.new_dialect.take());
    print(&mut text, &|printer| printer.opening(dialect));
    out.write_all(text.as_bytes())?;

    let make = |batch: &&[PrintJob], text: &mut String| {
        print(text, &|printer| batch.iter().for_each(|job| printer.job(job)));
    };
    plan.threads.pipeline(&batches(plan, &jobs), make, |batch, text| {
        out.write_all(text.as_bytes())?;
        // Metadata can take megabytes, so it is not copied into a batch's text.
        let notes = batch.last().and_then(|job| notes_of(plan, job)).unwrap_or_default();
        notes.iter().try_for_each(|part| match plan.options.color {
            true => out.write_all(color::paint(part).as_bytes()),
            false => out.write_all(part.as_bytes()),
        })
    })?;

    print(&mut text, &|printer| printer.closing());
    out.write_all(text.as_bytes())
}

/// The source of a job's piece, if that is a section of notes. Such a job ends its batch.
fn notes_of<'p>(plan: &'p Plan, job: &PrintJob) -> Option<&'p [String]> {
    let piece = &plan.layout.pieces[job.piece];
    (piece.content == Content::Notes).then(|| &plan.notes[&piece.start.section][..])
}

fn jobs(plan: &Plan) -> Vec<PrintJob> {
    // Addresses settle the order of a linked file, so its source can start with the code.
    let rank = |piece: &Piece| {
        let section = &plan.image.object[piece.start.section];
        let is_note = section.kind == gfxas_object::elf::SHT_NOTE;
        plan.image.object.linked.then_some((!section.is_code(), !section.is_allocated(), is_note))
    };
    let mut pieces: Vec<_> = plan.pieces().collect();
    pieces.sort_by_key(|(_, piece)| rank(piece));
    let (mut section, mut wave): (Option<SectionId>, _) = (None, plan.image.target.wave);
    let mut dialect = InstructionDialect::initial(&plan.image.target);
    let job = |(index, piece): (usize, &Piece)| {
        let has_wave =
            matches!(piece.content, Content::Code | Content::Header(_)) && piece.size != 0;
        let new_wave = (has_wave && piece.wave != wave).then_some(piece.wave);
        wave = new_wave.unwrap_or(wave);
        let new_dialect = plan.dialect_of(index).filter(|&own| own != dialect);
        dialect = new_dialect.unwrap_or(dialect);
        let opens_section = section.replace(piece.start.section) != Some(piece.start.section);
        PrintJob { piece: index, opens_section, new_wave, new_dialect }
    };
    pieces.into_iter().map(job).collect()
}

fn batches<'j>(plan: &Plan, jobs: &'j [PrintJob]) -> Vec<&'j [PrintJob]> {
    let mut size = 0u64;
    let fills_batch = |job: &PrintJob| {
        let piece = &plan.layout.pieces[job.piece];
        // A header's text is as long as that of many instructions.
        let weight = match piece.content {
            Content::Header(_) => 512,
            Content::Notes => BATCH_SIZE,
            _ => piece.size,
        };
        size = size.saturating_add(weight);
        size >= BATCH_SIZE && std::mem::take(&mut size) > 0
    };
    let mut batches = Vec::new();
    let ends = jobs.iter().map(fills_batch).enumerate().filter(|it| it.1).map(|it| it.0 + 1);
    ends.chain([jobs.len()]).fold(0, |start, end| {
        batches.push(&jobs[start..end]);
        end
    });
    batches
}

impl SourcePrinter<'_> {
    fn job(&mut self, job: &PrintJob) {
        let plan = self.plan;
        let piece = &plan.layout.pieces[job.piece];
        if job.opens_section {
            self.section(piece.start.section);
        }
        if !plan.layout.symbols_in(piece).is_empty() {
            self.out.push('\n');
        }
        if let Some(wave) = job.new_wave {
            put!(self.out, ".gfxas_wave {}", wave.lanes());
        }
        if let Some(dialect) = job.new_dialect {
            self.dialect(dialect);
        }
        if piece.align > 1 {
            put!(self.out, ".p2align {}", piece.align.ilog2());
        }
        let mut marks = piece.share_of(&plan.marks);
        match piece.content {
            Content::Code => self.code(job.piece, &mut marks),
            Content::Data => self.data(
                piece.start,
                piece.end(),
                &mut marks,
                &mut &plan.scans[job.piece].references[..],
            ),
            Content::Header(index) => self.header(index, piece, &mut marks),
            Content::Notes => self.marks(&mut marks, piece.start.offset, piece.size),
        }
        self.marks(&mut marks, piece.end(), 1);
        self.sizes(piece);
    }

    fn header(&mut self, index: usize, piece: &Piece, marks: &mut symbol::Marks) {
        let kernel = &self.plan.layout.kernels[index];
        let mut target = self.plan.image.target;
        target.wave = piece.wave;
        self.marks(marks, piece.start.offset, piece.size);
        match (&kernel.header, kernel.code_symbol) {
            (Header::Descriptor(descriptor), Some(code)) => {
                let name = self.name(code);
                self.before_descriptor(kernel, code);
                let mut block = descriptor.decode(&target);
                let first = kernel.entry.map(|entry| self.plan.layout.piece_at(entry));
                block.make_room_for_sgprs(first.map_or(0, |first| self.plan.sgprs[first].into()));
                let _ = write!(self.out, ".amdhsa_kernel {name}\n{block}.end_amdhsa_kernel\n");
                self.after_descriptor(kernel, code);
            }
            (Header::Code(code), _) => {
                self.out.push_str(&format!(
                    ".amd_kernel_code_t\n{}.end_amd_kernel_code_t\n",
                    code.lines(&target)
                ));
            }
            (Header::Descriptor(_), None) => {
                unreachable!("a descriptor without its kernel is printed as data")
            }
        }
    }
}
