//! Encodes the plain instructions of a large file ahead of its reader, on other cores.
//!
//! Most lines of generated code name only registers and numbers, so they mean the same whatever
//! comes before them. The reader takes each run of such lines in one step, and reads all other lines
//! itself. It may pass over any run, so nothing here can change an object or a message.
//!
//! A *place* is the number of bytes from there to the end of the file.

mod queue;
mod recent;
mod runs;

use std::thread::Scope;

use gfxas_isa::Isa;

use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::origin::Site;
use queue::Queue;
use runs::{Encoder, Mark, Run, Stretch};

/// Below this size, starting threads costs more than it saves.
const LEAST_TEXT: usize = 128 << 10;
/// More would only wait for the reader.
const MOST_HELPERS: usize = 3;

/// The reader's side of the work.
pub struct Ahead<'a, 'q> {
    queue: &'q Queue<'q>,
    scope: &'a Scope<'a, 'q>,
    /// The reader's own, for when it would otherwise wait. There is none until the work starts.
    encoder: Option<Encoder>,
    /// The stretch that the reader is in, and the first of its runs that is not behind.
    stretch: usize,
    run: usize,
}

/// Calls `read` with what looks ahead in a text, if that is large enough.
pub fn look_ahead(text: &str, read: impl FnOnce(Option<&mut Ahead>)) {
    if text.len() < LEAST_TEXT {
        return read(None);
    }
    let queue = &Queue::new(text);
    std::thread::scope(|scope| {
        read(Some(&mut Ahead { queue, scope, encoder: None, stretch: 0, run: 0 }));
        queue.close();
    });
}

impl<'q> Ahead<'_, 'q> {
    /// The run that starts at a place, and its stretch.
    #[inline]
    fn run_at(&mut self, place: usize, isa: &Isa, marks: bool) -> Option<(&'q Run, &'q Stretch)> {
        let (queue, scope) = (self.queue, self.scope);
        while queue.end_of(self.stretch)? >= place {
            (self.stretch, self.run) = (self.stretch + 1, 0);
        }
        let encoder = self.encoder.get_or_insert_with(|| {
            queue.start_at(self.stretch);
            start_helpers(queue, scope, *isa, marks);
            Encoder::new(*isa, marks)
        });
        if encoder.isa != *isa {
            return None;
        }
        let stretch = queue.finished(self.stretch, encoder)?;
        while stretch.runs.get(self.run)?.start > place {
            self.run += 1;
        }
        let run = &stretch.runs[self.run];
        (run.start == place).then_some((run, stretch))
    }
}

fn start_helpers<'a>(queue: &'a Queue, scope: &'a Scope<'a, '_>, isa: Isa, marks: bool) {
    for _ in 0..MOST_HELPERS {
        gfxas_threads::spawn(scope, move || {
            let mut encoder = Encoder::new(isa, marks);
            while queue.work(&mut encoder) {}
        });
    }
}

impl Assembler<'_, '_> {
    /// Assembles the runs that the cursor's unread lines start with.
    #[inline]
    pub fn take_runs(&mut self, ahead: &mut Ahead, cursor: &mut Cursor) {
        while self.only_adds_bytes()
            && let Some(isa) = &self.isa
            && let Some((run, stretch)) =
                ahead.run_at(cursor.unread.len(), isa, self.options.record_origins)
            && self.count_registers(run.registers).is_ok()
        {
            self.record_marks(&stretch.marks[run.marks.clone()]);
            self.place_line();
            self.emit(&stretch.bytes[run.bytes.clone()]);
            self.frame.line += run.lines;
            cursor.unread = &cursor.unread[cursor.unread.len() - run.end..];
        }
    }

    #[inline]
    fn record_marks(&mut self, marks: &[Mark]) {
        for &Mark { line, offset } in marks {
            let site = Site { line: self.frame.line + line, ..self.site(0) };
            self.instructions.push((self.sections.position().plus(offset.into()), site));
        }
    }

    /// Whether there is nothing to note about a plain instruction here. A section's first one is
    /// always read, so the work starts only after the directives that settle the target.
    #[inline]
    fn only_adds_bytes(&mut self) -> bool {
        self.sections.current().has_instructions
            && !(self.sections.part().is_virtual
                || self.conditions.is_skipping()
                || self.macros.may_hide_instructions
                || self.listing.is_some()
                || self.describes_source())
    }
}
