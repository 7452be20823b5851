//! Flags, plain numbers and branch targets.

use std::ops::RangeInclusive;

use super::Codec;
use crate::flags::Options;
use crate::model::Slot;
use crate::parse::{Attempt, Parser, Term, Wrappers, is_word_byte};
use crate::print::Printer;
use crate::{Error, Fixup, FixupKind};

/// A keyword alone. A spelling that starts with `no` clears the bit.
pub(crate) const FLAG: Codec = Codec::new(
    |parser, slot| {
        let is_negated = parser.spelt.strip_prefix("no") == Some(slot.keyword.text());
        if !is_negated && slot.bits.encoded_width() == 0 && slot.bits.width() != 0 {
            let message = format!("the encoding has no bit for `{}` here", parser.spelt);
            parser.lose(parser.cursor.since(parser.keyword_start()), message);
        }
        parser.store(slot, (!is_negated).into());
        Ok(())
    },
    |printer, slot| {
        if printer.value(slot) != 0 {
            printer.keyword(slot);
        }
    },
);

/// A decimal number that fills its field.
pub(crate) const UNSIGNED: Codec = Codec::new(parse_unsigned, |printer, slot| {
    if let Some(value) = printer.shown_value(slot) {
        printer.label(slot);
        printer.decimal(value);
    }
});

/// A hexadecimal number that fills its field.
pub(crate) const HEX: Codec = Codec::new(parse_unsigned, |printer, slot| {
    if let Some(value) = printer.shown_value(slot) {
        printer.label(slot);
        printer.hex(value);
    }
});

/// A decimal number in two's complement.
pub(crate) const SIGNED: Codec = Codec::new(
    |parser, slot| {
        let most = i64::from(slot.bits.max() / 2);
        store_within(parser, slot, -most - 1..=most)
    },
    |printer, slot| {
        if let Some(value) = printer.shown_value(slot) {
            let spare = 32 - slot.bits.width();
            printer.label(slot);
            printer.decimal((value << spare) as i32 >> spare);
        }
    },
);

/// A label, or a count of words from the end of the instruction.
pub(crate) const BRANCH: Codec = Codec::new(parse_branch, print_branch);

fn parse_unsigned(parser: &mut Parser, slot: &Slot) -> Attempt {
    store_within(parser, slot, 0..=slot.bits.max().into())
}

/// Consumes a slot's number: `:N` for a modifier, and `N` for an operand.
pub(crate) fn number(parser: &mut Parser, slot: &Slot) -> Attempt<i64> {
    if slot.options.intersects(Options::MODIFIER) {
        parser.expect(b':')?;
        parser.integer()
    } else {
        parser.integer_operand()
    }
}

/// Consumes a slot's number, which must be within a range, and stores it.
pub(crate) fn store_within(
    parser: &mut Parser,
    slot: &Slot,
    range: RangeInclusive<i64>,
) -> Attempt {
    let is_modifier = slot.options.intersects(Options::MODIFIER);
    let start = if is_modifier { parser.keyword_start() } else { parser.cursor.position };
    let value = number(parser, slot)?;
    if !range.contains(&value) {
        return parser.fail(|parser| {
            let what = Some(slot.keyword.text()).filter(|keyword| !keyword.is_empty());
            let what = what.map_or_else(|| "this operand".into(), |keyword| format!("`{keyword}`"));
            let (least, most) = range.into_inner();
            Error::new(
                parser.cursor.since(start),
                format!("{what} must be from {least} to {most}, not {value}"),
            )
        });
    }
    parser.store(slot, value as u32);
    Ok(())
}

fn parse_branch(parser: &mut Parser, slot: &Slot) -> Attempt {
    if parser.cursor.at_end() {
        return parser.fail(|parser| Error::new(parser.cursor.token(), "expected a label"));
    }
    let operand = parser.operand()?;
    let text = &parser.cursor.text[operand.range()];
    let is_wrapped = operand.wrappers.intersects(
        Wrappers::NEG | Wrappers::ABS | Wrappers::SEXT | Wrappers::LIT | Wrappers::LIT64,
    );
    match operand.term {
        Term::Deferred(value) if is_one_name(text) => {
            parser.fixup = Some(Fixup { offset: 0, kind: FixupKind::Branch, value, signed: true });
        }
        Term::Integer(words) if !is_wrapped && crate::constant::fits(words, 16) => {
            parser.store(slot, words as u32)
        }
        Term::Float(zero) if !is_wrapped && zero == 0.0 => {}
        _ => {
            return parser.fail(|_| {
                Error::new(operand.range(), "expected a label alone, or a 16-bit count of words")
            });
        }
    }
    Ok(())
}

/// Whether an expression is a symbol with no operator.
fn is_one_name(text: &str) -> bool {
    let inner = text.trim_matches(['(', ')', ' ', '\t']);
    inner.starts_with('"')
        || inner.bytes().all(|byte| is_word_byte(byte) || byte == b'@' || !byte.is_ascii())
}

fn print_branch(printer: &mut Printer, slot: &Slot) {
    match printer.symbolic {
        Some(label) => printer.text(label),
        None => printer.decimal(printer.value(slot) as i32),
    }
}

/// Consumes `:NAME` or `:N`, and stores the name's place in a list.
pub(crate) fn named(parser: &mut Parser, slot: &Slot, names: &[&'static str]) -> Attempt {
    let mut ahead = parser.cursor;
    if ahead.eat(b':') && !ahead.peek().is_ascii_alphabetic() {
        return store_within(parser, slot, 0..=names.len() as i64 - 1);
    }
    parser.expect(b':')?;
    let value = super::named::one_of(parser, slot.keyword.text(), names)?;
    parser.store(slot, value);
    Ok(())
}

/// Prints `keyword:NAME`, or a number past the end of the list.
pub(crate) fn print_named(printer: &mut Printer, slot: &Slot, names: &[&str]) {
    printer.label(slot);
    match names.get(printer.value(slot) as usize) {
        Some(name) => printer.text(name),
        None => printer.decimal(printer.value(slot)),
    }
}
