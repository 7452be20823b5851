//! Finds the runs of plain instructions in a stretch of text, and encodes them.

use std::ops::Range;

use gfxas_isa::{Assembled, Isa, RegisterCounts};

use super::recent::{Key, Recent};
use crate::comments::split_line;
use crate::cursor::Cursor;

/// How far the other instructions may outnumber the plain ones.
const PATIENCE: isize = 2000;

/// Lines that hold plain instructions or nothing. The first is an instruction.
pub struct Run {
    pub start: usize,
    pub end: usize,
    pub lines: u32,
    pub registers: RegisterCounts,
    pub bytes: Range<usize>,
    pub marks: Range<usize>,
}

/// Where an instruction lies in its run's lines and bytes.
pub struct Mark {
    /// From 1.
    pub line: u32,
    pub offset: u32,
}

/// The runs in some lines, in order, and their bytes.
#[derive(Default)]
pub struct Stretch {
    pub runs: Vec<Run>,
    pub bytes: Vec<u8>,
    /// Empty unless origins are recorded.
    pub marks: Vec<Mark>,
}

/// What one thread keeps from stretch to stretch.
pub struct Encoder {
    pub isa: Isa,
    makes_marks: bool,
    recent: Recent,
    /// The plain instructions so far, less the others. Those are read twice.
    gain: isize,
}

impl Encoder {
    pub fn new(isa: Isa, makes_marks: bool) -> Self {
        Self { isa, makes_marks, recent: Recent::default(), gain: 0 }
    }

    /// The runs in some lines that end at a place. It finds none once that has stopped paying.
    pub fn encode(&mut self, mut text: &str, end: usize) -> Stretch {
        let (mut stretch, mut open) = (Stretch::default(), None);
        while !text.is_empty() && self.gain > -PATIENCE {
            let (start, (length, next)) = (end + text.len(), split_line(text.as_bytes()));
            let cursor = Cursor::within(&text[..length], 0);
            text = &text[next..];
            let is_instruction = cursor.peek().is_ascii_lowercase();
            if is_instruction && let Some(assembled) = self.assemble(cursor.rest()) {
                self.gain += 1;
                let run = open.get_or_insert_with(|| Run::at(start, &stretch));
                if self.makes_marks {
                    run.mark(&mut stretch.marks);
                }
                run.add(&assembled, &mut stretch.bytes);
            } else if !cursor.at_end() {
                self.gain -= isize::from(is_instruction);
                stretch.runs.extend(open.take());
            }
            if let Some(run) = &mut open {
                (run.end, run.lines) = (end + text.len(), run.lines + 1);
            }
        }
        stretch.runs.extend(open);
        stretch
    }

    #[inline]
    fn assemble(&mut self, statement: &str) -> Option<Assembled> {
        let key = Key::new(statement);
        self.recent.find(key).copied().or_else(|| {
            let mut cursor = Cursor::within(statement, 0);
            let mnemonic = cursor.long_word().filter(|_| !matches!(cursor.peek(), b':' | b'='))?;
            let assembled = self.isa.assemble_plain(statement, mnemonic.len())?;
            self.recent.keep(key, &assembled);
            Some(assembled)
        })
    }
}

impl Run {
    fn at(start: usize, stretch: &Stretch) -> Self {
        Self {
            start,
            end: start,
            lines: 0,
            registers: RegisterCounts::default(),
            bytes: stretch.bytes.len()..stretch.bytes.len(),
            marks: stretch.marks.len()..stretch.marks.len(),
        }
    }

    /// Notes the instruction that is added next.
    fn mark(&mut self, marks: &mut Vec<Mark>) {
        marks.push(Mark { line: self.lines + 1, offset: self.bytes.len() as u32 });
        self.marks.end = marks.len();
    }

    #[inline]
    fn add(&mut self, assembled: &Assembled, bytes: &mut Vec<u8>) {
        for word in assembled.instruction.words() {
            bytes.extend_from_slice(&word.to_le_bytes());
        }
        self.bytes.end = bytes.len();
        self.registers.cover(assembled.registers);
    }
}
