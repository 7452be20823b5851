//! From a statement to an instruction.
//!
//! The mnemonic gives a list of forms, and the first whose slots take the operands wins. Registers
//! and constants are parsed once, however many forms are tried. No message is built on the way:
//! only when every form has failed are they tried again, to find the failure that got furthest.
//!
//! [`Encoder`] gives the same answers for many statements, and calls this parser only where it must.

mod absence;
mod advice;
mod cursor;
mod encoder;
mod explain;
mod literal;
mod matcher;
mod mnemonic;
mod operand;
mod operand_list;
mod padded;
mod phrases;
mod place;
mod plain;
mod probe;
mod recipe;
mod register;

use std::ops::Range;

pub(crate) use cursor::{Cursor, is_word_byte};
pub use encoder::{Encoder, Recognized};
pub(crate) use mnemonic::{DUAL_SEPARATOR, split_suffix};
pub(crate) use operand::{Operand, Term, Wrappers};
pub use padded::{PaddedText, plain_number};
pub use register::is_reserved_operand;

use mnemonic::Mnemonic;

use crate::flags::Features;
use crate::model::{Field, Name, Slot};
use crate::{Assembled, Context, Error, Fixup, Instruction, Isa, RegisterCounts};

const MOST_SLOTS: usize = 24;
/// Operands past this many are parsed again for each form.
const CACHED_OPERANDS: usize = 8;

/// A failed step. [`Parser::fail`] makes one, and keeps the reason if it is wanted.
pub(crate) struct Miss(());
pub(crate) type Attempt<T = ()> = Result<T, Miss>;

/// What is amiss with a statement that is encoded all the same, from the least to the worst. Each
/// is reported through the method of [`Context`] with its name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Remark {
    Doubtful,
    Unsupported,
    Lossy,
    Refused,
}

/// A statement being matched against a form. Codecs and rules work through it.
pub(crate) struct Parser<'a> {
    pub isa: &'a Isa,
    pub cursor: Cursor<'a>,
    /// The cursor's text, for the short way.
    padded: &'a PaddedText,
    /// The encoding so far.
    pub instruction: Instruction,
    /// For a modifier's codec: the keyword as it was spelt.
    pub spelt: &'static str,
    pub fixup: Option<Fixup>,
    /// An upper bound on the scalar registers and literals that the instruction reads.
    pub scalar_reads: u8,
    /// The float that the literal was written as, if it was one.
    pub float_literal: Option<f64>,
    /// Whether the short encoding of a dual instruction has matched, and was then turned down.
    pub has_tried_short_pair: bool,
    /// Whether `-` or `neg` has gone into the bits of a constant.
    has_folded_negation: bool,
    pub context: &'a mut dyn Context,
    /// Whether the source has given names to registers.
    has_names: bool,
    registers: RegisterCounts,
    literal: Option<literal::Literal>,
    /// Whether the literal is an inline constant in `lit(…)`.
    literal_gives_way: bool,
    /// Whether the literal was written as a negative integer.
    literal_is_negative: bool,
    /// What is to be reported if this form wins.
    remark: Option<(Remark, Error)>,

    operands: [Option<Operand>; CACHED_OPERANDS],
    operands_read: usize,
    /// Where a word was last looked up, and the spelling of a keyword that it is.
    keyword: (usize, Option<Name>),
    /// A bit for each slot that was written, and where each starts and ends.
    written: u32,
    spans: [(u32, u32); MOST_SLOTS],

    /// `Some` while explaining: the best failure so far.
    best: Option<explain::Best>,
}

impl Isa {
    /// Assembles one statement, from its mnemonic to its end, with no comment or line end in it.
    pub fn assemble(&self, statement: &str, context: &mut dyn Context) -> Result<Assembled, Error> {
        let mut cursor = Cursor::new(statement);
        cursor.word();
        let Some(mnemonic) = Mnemonic::read(&cursor) else {
            return Err(Mnemonic::unknown(self, &cursor, context));
        };
        let mut padded = PaddedText::EMPTY;
        padded.load(statement);
        let mut parser = Parser::new(self, cursor, &padded, context);
        if parser.first_match(mnemonic).is_err() {
            let absence = mnemonic.absence(self, &statement[..cursor.token_end], parser.context);
            return Err(absence.unwrap_or_else(|| parser.explain(cursor, mnemonic)));
        }
        Ok(parser.finish())
    }
}

impl<'a> Parser<'a> {
    #[inline(always)]
    fn new(
        isa: &'a Isa,
        cursor: Cursor<'a>,
        padded: &'a PaddedText,
        context: &'a mut dyn Context,
    ) -> Self {
        Self {
            isa,
            cursor,
            padded,
            instruction: Instruction::NONE,
            spelt: "",
            fixup: None,
            scalar_reads: 0,
            float_literal: None,
            has_tried_short_pair: false,
            has_folded_negation: false,
            has_names: context.has_named_registers(),
            context,
            registers: RegisterCounts::default(),
            literal: None,
            literal_gives_way: false,
            literal_is_negative: false,
            remark: None,
            operands: [None; CACHED_OPERANDS],
            operands_read: 0,
            keyword: (0, None),
            written: 0,
            spans: [(0, 0); MOST_SLOTS],
            best: None,
        }
    }

    /// Goes on from where a recipe has got to.
    #[inline]
    fn resume(&mut self, progress: &recipe::Progress) {
        let Assembled { instruction, registers, .. } = progress.assembled;
        (self.instruction, self.registers) = (instruction, registers);
        self.scalar_reads = progress.scalar_reads;
        if let Some((bits, is_negative)) = progress.literal {
            self.literal = Some(literal::Literal::Narrow(bits));
            self.literal_is_negative = is_negative;
        }
    }

    /// Reports what is amiss with the form that has won, and gives its encoding.
    #[inline]
    fn finish(&mut self) -> Assembled {
        match self.remark.take() {
            None => {}
            Some((Remark::Doubtful, error)) => self.context.doubtful(error),
            Some((Remark::Unsupported, error)) => self.context.unsupported(error),
            Some((Remark::Lossy, error)) => self.context.lossy(error),
            Some((Remark::Refused, error)) => self.context.refused(error),
        }
        Assembled { instruction: self.instruction, fixup: self.fixup, registers: self.registers }
    }

    /// Stores the low bits of a value in a slot's field.
    #[inline]
    pub fn store(&mut self, slot: &Slot, value: u32) {
        slot.bits.set(&mut self.instruction.words, value);
    }

    /// For a modifier's codec, before it has consumed anything: where the keyword starts.
    pub fn keyword_start(&self) -> usize {
        self.cursor.token_end - self.spelt.len()
    }

    /// Where a field's operand or modifier was written, if it was.
    pub fn span(&self, field: Field) -> Option<Range<usize>> {
        let slots = self.instruction.slots().enumerate();
        slots.filter(|(_, slot)| slot.field == field).find_map(|(index, _)| self.slot_span(index))
    }

    /// Where a slot was written, by its place in the form.
    pub fn slot_span(&self, index: usize) -> Option<Range<usize>> {
        let (start, end) = self.spans[index];
        (self.written >> index & 1 != 0).then_some(start as usize..end as usize)
    }

    /// Notes that the encoding drops part of what was written, to be reported if this form wins.
    #[cold]
    pub fn lose(&mut self, range: Range<usize>, message: impl Into<String>) {
        self.note(Remark::Lossy, Error::new(range, message));
    }

    /// Notes a fault that does not stop the encoding. The first of the worst kind is reported.
    #[cold]
    pub fn note(&mut self, kind: Remark, error: Error) {
        if self.remark.as_ref().is_none_or(|(earlier, _)| *earlier < kind) {
            self.remark = Some((kind, error));
        }
    }

    /// Fails from LLVM 23 on. LLVM 22 takes the statement, which the hardware does not allow.
    #[cold]
    pub fn reject_from_llvm_23(&mut self, error: Error) -> Attempt {
        if self.isa.has(Features::LLVM23) {
            return self.fail(|_| error);
        }
        self.note(Remark::Unsupported, error);
        Ok(())
    }

    /// Consumes a punctuation mark.
    #[inline]
    pub fn expect(&mut self, mark: u8) -> Attempt {
        if self.cursor.eat(mark) {
            return Ok(());
        }
        self.fail(|parser| {
            Error::new(parser.cursor.token(), format!("expected `{}`", char::from(mark)))
        })
    }
}
