//! Steps for codecs whose operands the slot classes cannot describe.

use std::ops::RangeInclusive;

use super::operand::{Part, Wrappers};
use super::{Attempt, Parser, Term};
use crate::flags::Options;
use crate::model::Name;
use crate::register::{File, Register};
use crate::{Error, Value};

impl Parser<'_> {
    /// Whether one of this form's modifiers is next.
    pub fn at_modifier(&mut self) -> bool {
        let keyword = self.peek_keyword().map(Name::keyword);
        let mut slots = self.instruction.slots();
        slots
            .any(|slot| slot.options.intersects(Options::MODIFIER) && Some(slot.keyword) == keyword)
    }

    /// Whether a name with no value is next, which may be a misspelt keyword.
    pub fn at_undefined_name(&mut self) -> bool {
        let Self { cursor, context, .. } = self;
        cursor.peek().is_ascii_alphabetic()
            && matches!(
                context.expression(cursor.text, cursor.position, true),
                Ok((Value::Deferred(_), _))
            )
    }

    /// Consumes a range of vector registers whose length is one of `counts`.
    pub fn vector_register(
        &mut self,
        counts: RangeInclusive<u8>,
        takes_agprs: bool,
    ) -> Attempt<Register> {
        let operand = self.operand()?;
        if let (Term::Register(register, Part::Whole), Wrappers::BARE) =
            (operand.term, operand.wrappers)
            && (register.file == File::Vgpr || takes_agprs && register.file == File::Agpr)
            && counts.contains(&register.count)
        {
            return Ok(register);
        }
        self.fail_weakly(4, |parser| {
            let expected = match counts.into_inner() {
                (1, 1) => "a VGPR".into(),
                (least, most) if least == most => format!("a range of {most} VGPRs"),
                (least, most) => format!("from {least} to {most} VGPRs"),
            };
            let found = &parser.cursor.text[operand.range()];
            Error::new(operand.range(), format!("expected {expected}, not `{found}`"))
        })
    }
}
