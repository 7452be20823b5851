//! The operand of `s_wait_event` from LLVM 23: a number, or `{ export_ready: 1 }`.

use super::named::{one_of, ranged};
use super::{Codec, UNSIGNED16};
use crate::Isa;
use crate::model::Slot;
use crate::parse::{Attempt, Parser};
use crate::print::Printer;

pub(crate) const WAIT_EVENT: Codec = Codec::new(parse, print);

/// The name of the one event, and its bit.
fn event(isa: &Isa) -> (&'static str, u32) {
    if isa.generation() == 11 { ("dont_wait_export_ready", 1) } else { ("export_ready", 2) }
}

fn parse(parser: &mut Parser, slot: &Slot) -> Attempt {
    let (start, (name, bit)) = (parser.cursor.position, event(parser.isa));
    if !parser.cursor.eat(b'{') {
        return (UNSIGNED16.parse)(parser, slot);
    }
    let mut value = 0;
    if parser.cursor.peek() != b'}' {
        one_of(parser, "an event", &[name])?;
        parser.expect(b':')?;
        value = ranged(parser, name, 0..=1)?;
    }
    parser.expect(b'}')?;
    if value != 0 && value != bit {
        let message = format!("LLVM 23 puts `{name}` in the wrong bit: write the number {bit}");
        parser.lose(parser.cursor.since(start), message);
    }
    parser.store(slot, value);
    Ok(())
}

fn print(printer: &mut Printer, slot: &Slot) {
    let (value, (name, bit)) = (printer.value(slot), event(printer.isa));
    let reads_back = value <= 1;
    if value & !bit != 0 || !(reads_back || printer.as_llvm) {
        return printer.hex(value);
    }
    printer.text("{ ");
    printer.text(name);
    printer.text(if value == 0 { ": 0 }" } else { ": 1 }" });
}
