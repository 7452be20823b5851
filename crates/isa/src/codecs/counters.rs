//! The operands of waits and delays, such as `vmcnt(0) lgkmcnt(1)`.
//!
//! Each counter is a field of the instruction's layout, so the tables hold its name and its bits.

use super::Codec;
use super::immediate::store_low_bits;
use super::named::{is_same, one_of, ranged, unknown, within};
use crate::model::{Bits, Field, Slot};
use crate::parse::{Attempt, Parser};
use crate::print::Printer;
use crate::{Error, Instruction};

/// The counters of `s_waitcnt`.
pub(crate) const WAIT_COUNTS: Codec = Codec::new(
    |parser, slot| match starts_counter(parser) {
        true => parse_counts(parser, wait_count),
        false => parse_number(parser, slot),
    },
    |printer, _| print_counts(printer, ""),
);

/// The counters of `s_waitcnt_depctr` and `s_wait_alu`.
pub(crate) const DEPENDENCY_COUNTS: Codec = Codec::new(parse_dependencies, print_dependencies);

/// The dependencies of `s_delay_alu`.
pub(crate) const ALU_DELAY: Codec = Codec::new(parse_delay, print_delay);

const DEPENDENCY_PREFIX: &str = "depctr_";
/// A count past the counter's limit stands for the limit.
const SATURATING_SUFFIX: &str = "_sat";

const DELAY_CAUSES: [&str; 12] = [
    "NO_DEP",
    "VALU_DEP_1",
    "VALU_DEP_2",
    "VALU_DEP_3",
    "VALU_DEP_4",
    "TRANS32_DEP_1",
    "TRANS32_DEP_2",
    "TRANS32_DEP_3",
    "FMA_ACCUM_CYCLE_1",
    "SALU_CYCLE_1",
    "SALU_CYCLE_2",
    "SALU_CYCLE_3",
];
const DELAY_SKIPS: [&str; 6] = ["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];

/// One counter of the layout.
#[derive(Clone, Copy)]
struct Counter {
    field: Field,
    bits: Bits,
}

/// The counters that a statement has named so far, as a bit for each place in the layout.
#[derive(Default)]
struct Seen(u32);

fn counters(instruction: &Instruction) -> impl Iterator<Item = Counter> + Clone + use<> {
    let fields = instruction.form.shape().pattern().fields().iter();
    (fields.filter(|(field, _)| ![Field::OP, Field::SIMM16].contains(field)))
        .map(|&(field, bits)| Counter { field, bits })
}

/// Whether `name(` is next, as opposed to an expression.
fn starts_counter(parser: &Parser) -> bool {
    let mut ahead = parser.cursor;
    !ahead.peek().is_ascii_digit() && !ahead.word().is_empty() && ahead.peek() == b'('
}

/// Consumes `word(`, where `bare` is the word without its affixes, and says if it came before.
fn open_counter(
    parser: &mut Parser,
    word: &str,
    prefix: &str,
    bare: &str,
    seen: &mut Seen,
) -> Attempt<(Counter, bool)> {
    let all = counters(&parser.instruction);
    let Some((place, counter)) =
        all.clone().enumerate().find(|(_, it)| is_same(it.field.name(), bare))
    else {
        return unknown(parser, "a counter", all.map(|it| [prefix, it.field.name()].concat()));
    };
    parser.cursor.advance(word.len());
    parser.expect(b'(')?;
    let is_repeated = seen.0 >> place & 1 != 0;
    seen.0 |= 1 << place;
    Ok((counter, is_repeated))
}

fn parse_number(parser: &mut Parser, slot: &Slot) -> Attempt {
    if parser.cursor.at_end() {
        return parser.missing(slot);
    }
    let start = parser.cursor.position;
    let value = parser.integer()?;
    store_low_bits(parser, slot, start, value);
    Ok(())
}

/// Consumes counts to the end of the statement. A counter that is not named waits for nothing.
#[inline]
fn parse_counts(parser: &mut Parser, count: fn(&mut Parser, &mut Seen) -> Attempt) -> Attempt {
    for counter in counters(&parser.instruction) {
        counter.bits.set(&mut parser.instruction.words, u32::MAX);
    }
    let mut seen = Seen::default();
    loop {
        count(parser, &mut seen)?;
        parser.expect(b')')?;
        let is_joined = !parser.cursor.rest().starts_with("&&")
            && (parser.cursor.eat(b'&') || parser.cursor.eat(b','));
        if !is_joined && parser.cursor.at_end() {
            return Ok(());
        }
    }
}

fn wait_count(parser: &mut Parser, seen: &mut Seen) -> Attempt {
    let (start, word) = (parser.cursor.position, parser.cursor.peek_word());
    let name = word.strip_suffix(SATURATING_SUFFIX).unwrap_or(word);
    let (counter, is_repeated) = open_counter(parser, word, "", name, seen)?;
    if is_repeated {
        let message = format!("`{name}` is named twice, and only the last count would be kept");
        parser.lose(start..start + word.len(), message);
    }
    let most = counter.bits.max();
    let count = match name == word {
        true => ranged(parser, name, 0..=most)?,
        false => (parser.integer()? as u64).min(most.into()) as u32,
    };
    counter.bits.set(&mut parser.instruction.words, count);
    Ok(())
}

/// Prints the counters that wait for something or, if none does, all of them.
fn print_counts(printer: &mut Printer, prefix: &str) {
    let words = &printer.instruction.words;
    let waits = |counter: &Counter| counter.bits.get(words) != counter.bits.max();
    let all = counters(printer.instruction);
    let none_waits = !all.clone().any(|counter| waits(&counter));
    for (index, counter) in all.filter(|counter| none_waits || waits(counter)).enumerate() {
        if index > 0 {
            printer.text(" ");
        }
        printer.text(prefix);
        printer.text(counter.field.name());
        printer.text("(");
        printer.decimal(counter.bits.get(words));
        printer.text(")");
    }
}

fn parse_dependencies(parser: &mut Parser, slot: &Slot) -> Attempt {
    if starts_counter(parser) {
        return parse_counts(parser, dependency_count);
    }
    if parser.cursor.at_end() {
        return parser.missing(slot);
    }
    let start = parser.cursor.position;
    let value = parser.integer()?;
    let bits = within(parser, start, "the counts", value, i16::MIN.into()..=u16::MAX.into())?;
    parser.store(slot, bits);
    Ok(())
}

fn dependency_count(parser: &mut Parser, seen: &mut Seen) -> Attempt {
    let (start, word) = (parser.cursor.position, parser.cursor.peek_word());
    let bare = word.strip_prefix(DEPENDENCY_PREFIX).unwrap_or_default();
    let (counter, is_repeated) = open_counter(parser, word, DEPENDENCY_PREFIX, bare, seen)?;
    if is_repeated {
        return parser
            .fail(|_| Error::new(start..start + word.len(), format!("`{word}` is named twice")));
    }
    let count = ranged(parser, word, 0..=counter.bits.max())?;
    counter.bits.set(&mut parser.instruction.words, count);
    Ok(())
}

fn print_dependencies(printer: &mut Printer, slot: &Slot) {
    let mut unnamed = printer.instruction.words;
    for counter in counters(printer.instruction) {
        counter.bits.set(&mut unnamed, 0);
    }
    match slot.bits.get(&unnamed) {
        0 => print_counts(printer, DEPENDENCY_PREFIX),
        _ => printer.hex(printer.value(slot)),
    }
}

fn delay_values(counter: Counter) -> &'static [&'static str] {
    if counter.field == Field::INSTSKIP { &DELAY_SKIPS } else { &DELAY_CAUSES }
}

fn parse_delay(parser: &mut Parser, slot: &Slot) -> Attempt {
    if !starts_counter(parser) {
        return parse_number(parser, slot);
    }
    let mut seen = Seen::default();
    loop {
        let (start, name) = (parser.cursor.position, parser.cursor.peek_word());
        let (counter, is_repeated) = open_counter(parser, name, "", name, &mut seen)?;
        if is_repeated {
            let message = format!("`{name}` is named twice, and its values would be mixed");
            parser.lose(start..start + name.len(), message);
        }
        let value = one_of(parser, "a kind of delay", delay_values(counter))?;
        let words = &mut parser.instruction.words;
        counter.bits.set(words, counter.bits.get(words) | value);
        parser.expect(b')')?;
        if !parser.cursor.eat(b'|') {
            return Ok(());
        }
    }
}

fn print_delay(printer: &mut Printer, _: &Slot) {
    let mut is_first = true;
    for counter in counters(printer.instruction) {
        let value = counter.bits.get(&printer.instruction.words);
        if value == 0 {
            continue;
        }
        if !std::mem::take(&mut is_first) {
            printer.text(" | ");
        }
        printer.text(counter.field.name());
        printer.text("(");
        printer.text(delay_values(counter).get(value as usize).unwrap_or(&match counter.field {
            Field::INSTSKIP => "/* invalid instskip value */",
            _ => "/* invalid instid value */",
        }));
        printer.text(")");
    }
    if is_first {
        printer.text("0");
    }
}
