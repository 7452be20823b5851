//! The target of an export, and the repeated registers of a compressed one.

use super::Codec;
use super::named::{Named, unknown};
use crate::Instruction;
use crate::model::{Field, Slot};
use crate::parse::{Attempt, Parser};
use crate::print::Printer;
use crate::register::{File, Register};

/// `mrt0`, `pos1`, `param7` and the like.
pub(crate) const EXPORT_TARGET: Codec = Codec::new(parse_target, print_target);

/// The second mention of a compressed register. `arg` is the register's place, and the slot's
/// field is the bit that enables this half.
pub(crate) const EXPORT_REPEAT: Codec =
    Codec::new(parse_repeat, |printer, slot| match printer.value(slot) {
        0 => printer.text("off"),
        _ => repeated(printer.instruction, slot).print(printer.out),
    });

/// The first target of each run, and how many are numbered after its name.
static TARGETS: [(Named, Option<u32>); 8] = [
    (Named::new("mrt", 0, 6..=12), Some(8)),
    (Named::new("mrtz", 8, 6..=12), None),
    (Named::new("null", 9, 6..=10), None),
    (Named::new("pos", 12, 6..=9), Some(4)),
    (Named::new("pos", 12, 10..=12), Some(5)),
    (Named::new("prim", 20, 10..=12), None),
    (Named::new("dual_src_blend", 21, 11..=12), Some(2)),
    (Named::new("param", 32, 6..=10), Some(32)),
];

fn parse_target(parser: &mut Parser, slot: &Slot) -> Attempt {
    let (isa, word) = (parser.isa, parser.cursor.peek_word());
    let targets = TARGETS.iter().filter(|(first, _)| first.exists_on(isa));
    let found =
        targets.clone().find_map(|(first, count)| match (word.strip_prefix(first.name)?, count) {
            ("", None) => Some(first.value),
            (digits, Some(count)) if digits == "0" || !digits.starts_with('0') => digits
                .parse()
                .ok()
                .filter(|index| index < count)
                .map(|index: u32| first.value + index),
            _ => None,
        });
    let Some(target) = found else {
        let known = targets.map(|(Named { name, .. }, count)| match count {
            Some(count) => format!("{name}0 to {name}{}", count - 1),
            None => name.to_string(),
        });
        return unknown(parser, "an export target", known);
    };
    parser.cursor.word();
    parser.store(slot, target);
    Ok(())
}

fn print_target(printer: &mut Printer, slot: &Slot) {
    let target = printer.value(slot);
    let run = TARGETS.iter().find(|(first, count)| {
        first.exists_on(printer.isa)
            && (first.value..first.value + count.unwrap_or(1)).contains(&target)
    });
    let (name, index) = match run {
        Some((first, count)) => (first.name, count.map(|_| target - first.value)),
        None => ("invalid_target_", Some(target)),
    };
    printer.text(name);
    if let Some(index) = index {
        printer.decimal(index);
    }
}

fn repeated(instruction: &Instruction, slot: &Slot) -> Register {
    let field = if slot.arg == 0 { Field::VSRC0 } else { Field::VSRC1 };
    Register::new(File::Vgpr, instruction.value(field) as u16, 1)
}

fn parse_repeat(parser: &mut Parser, slot: &Slot) -> Attempt {
    let start = parser.cursor.position;
    let is_enabled = parser.instruction.value(Field::ENABLE) >> (2 * slot.arg) & 1;
    let written = match parser.cursor.eat_word("off") {
        true => None,
        false => Some(parser.vector_register(1..=1, false)?),
    };
    if written != (is_enabled != 0).then(|| repeated(&parser.instruction, slot)) {
        let message = "a compressed export names each source twice, and this one would be dropped";
        parser.lose(parser.cursor.since(start), message);
    }
    parser.store(slot, is_enabled);
    Ok(())
}
