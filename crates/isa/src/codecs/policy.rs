//! Cache policy: temporal hints, scopes, and the bit that makes an atomic return its old value.

use std::ops::Range;

use super::named::{one_of, ranged, unknown};
use super::{Codec, FLAG};
use crate::flags::Features;
use crate::model::{Field, Slot};
use crate::parse::{Attempt, Parser, Remark};
use crate::print::Printer;
use crate::{Error, Traits};

/// `glc` or `sc0` on an atomic.
pub(crate) const RETURN_FLAG: Codec = Codec::new(
    |parser, slot| {
        let start = parser.keyword_start();
        let is_asked = parse_flag(parser, slot)?.is_some();
        check_return(parser, start, is_asked)
    },
    FLAG.print,
);

/// A flag that LLVM takes although the encoding has no bit for it.
pub(crate) const DROPPED_FLAG: Codec = Codec::new(
    |parser, slot| {
        if let Some(word) = parse_flag(parser, slot)? {
            parser.lose(word, format!("this instruction has no bit for `{}`", parser.spelt));
        }
        Ok(())
    },
    FLAG.print,
);

/// A flag that this form can only have cleared, as in `nogds`.
pub(crate) const CLEARED_FLAG: Codec = Codec::new(
    |parser, slot| {
        if parser.spelt != slot.keyword.text() {
            return Ok(());
        }
        parser
            .fail_weakly(0, |parser| not_here(parser, parser.cursor.since(parser.keyword_start())))
    },
    |_, _| {},
);

/// A flag that decodes, but that source may only clear.
pub(crate) const UNWANTED_FLAG: Codec = Codec::new(CLEARED_FLAG.parse, FLAG.print);

/// `nv`, which only gfx1250 has.
pub(crate) const NON_VOLATILE: Codec = Codec::new(
    |parser, slot| parse_flag_where(parser.isa.has(Features::GFX125), parser, slot),
    FLAG.print,
);

/// `scale_offset`, with which gfx1250 multiplies an offset register by the size of the data.
pub(crate) const SCALE_OFFSET: Codec = Codec::new(
    |parser, slot| {
        let is_scalable = parser.instruction.traits().has(Traits::SCALABLE);
        parse_flag_where(is_scalable && parser.isa.has(Features::GFX125), parser, slot)
    },
    FLAG.print,
);

/// `th:TH_LOAD_NT`: how long the caches should keep the data.
pub(crate) const TEMPORAL_HINT: Codec = Codec::new(parse_hint, print_hint);

/// `scope:SCOPE_DEV`: who must see the access.
pub(crate) const SCOPE: Codec = Codec::new(parse_scope, |printer, slot| {
    if let Some(scope) = printer.shown_value(slot) {
        printer.label(slot);
        printer.text(SCOPES[scope as usize]);
    }
});

const SCOPES: [&str; 4] = ["SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"];
const DEVICE_SCOPE: u32 = 2;
pub(crate) const SYSTEM_SCOPE: u32 = 3;

const DEFAULT_HINT: &str = "TH_DEFAULT";
/// The hint that bypasses the caches at system scope, and has another name below it.
pub(crate) const BYPASS_HINT: u32 = 3;
const BYPASS: &str = "BYPASS";
const CASCADE_BIT: u32 = 4;

/// The hints of one kind of access. Of several names for a value, the first is printed.
struct Hints {
    prefix: &'static str,
    names: &'static [(&'static str, u32)],
}

#[rustfmt::skip]
static HINTS: [Hints; 3] = [
    Hints { prefix: "TH_LOAD_", names: &[
        ("RT", 0), ("NT", 1), ("HT", 2), ("LU", 3), (BYPASS, 3), ("NT_RT", 4), ("RT_NT", 5), ("NT_HT", 6),
    ] },
    Hints { prefix: "TH_STORE_", names: &[
        ("RT", 0), ("NT", 1), ("HT", 2), ("WB", 3), (BYPASS, 3), ("NT_RT", 4), ("RT_NT", 5), ("NT_HT", 6),
        ("NT_WB", 7),
    ] },
    Hints { prefix: "TH_ATOMIC_", names: &[
        ("RT", 0), ("RETURN", 1), ("RT_RETURN", 1), ("NT", 2), ("NT_RETURN", 3), ("CASCADE_RT", 4),
        ("CASCADE_NT", 6),
    ] },
];

impl Hints {
    fn of(traits: Traits) -> &'static Self {
        &HINTS[if traits.has(Traits::ATOMIC) { 2 } else { traits.has(Traits::STORE).into() }]
    }

    fn value(&self, word: &str) -> Option<u32> {
        let name = word.strip_prefix(self.prefix)?;
        self.names.iter().find(|(known, _)| *known == name).map(|&(_, value)| value)
    }
}

/// Stores a flag, and gives its place if it is set.
fn parse_flag(parser: &mut Parser, slot: &Slot) -> Attempt<Option<Range<usize>>> {
    (FLAG.parse)(parser, slot)?;
    let is_set = slot.bits.get(&parser.instruction.words) != 0;
    Ok(is_set.then(|| parser.cursor.since(parser.keyword_start())))
}

/// Stores a flag. Where it is not allowed, LLVM reports an error and still encodes it.
fn parse_flag_where(is_allowed: bool, parser: &mut Parser, slot: &Slot) -> Attempt {
    if let Some(word) = parse_flag(parser, slot)?.filter(|_| !is_allowed) {
        parser.note(Remark::Refused, not_here(parser, word));
    }
    Ok(())
}

fn not_here(parser: &Parser, word: Range<usize>) -> Error {
    let (name, flag, processor) = (parser.instruction.name(), parser.spelt, parser.isa.processor);
    Error::new(word, format!("`{name}` takes no `{flag}` in this form on {processor}"))
}

/// Fails unless a policy asks for the old value exactly where the form has a place for it.
fn check_return(parser: &mut Parser, start: usize, is_asked: bool) -> Attempt {
    let traits = parser.instruction.traits();
    if !traits.has(Traits::ATOMIC) || is_asked == traits.has(Traits::RETURNS) {
        return Ok(());
    }
    let is_overlooked = parser.isa.generation() >= 12 && !parser.isa.has(Features::LLVM23);
    if is_asked && is_overlooked && traits.has(Traits::FLAT | Traits::GLOBAL) {
        let message =
            "this returns the old value but names no register for it, so `v0` would take it";
        parser.lose(parser.cursor.since(start), message);
        return Ok(());
    }
    parser.fail(|parser| {
        let range = parser.cursor.since(start);
        let written = &parser.cursor.text[range.clone()];
        let message = match is_asked {
            true => {
                format!("`{written}` returns the old value, but no register is there to take it")
            }
            false => format!(
                "an atomic with a destination must return a value, which `{written}` does not"
            ),
        };
        Error::new(range, message)
    })
}

fn parse_hint(parser: &mut Parser, slot: &Slot) -> Attempt {
    let start = parser.keyword_start();
    parser.expect(b':')?;
    let (word, hints) = (parser.cursor.peek_word(), Hints::of(parser.instruction.traits()));
    let fits = |value: &u32| value >> slot.bits.encoded_width() == 0;
    // The default goes by the name that any kind of access has for it.
    let is_default = || word == DEFAULT_HINT || HINTS.iter().any(|any| any.value(word) == Some(0));
    let Some(value) = hints.value(word).filter(fits).or_else(|| is_default().then_some(0)) else {
        let names = hints.names.iter().filter(|(_, value)| fits(value));
        let known = names.map(|(name, _)| [hints.prefix, name].concat());
        return unknown(parser, "a temporal hint for this kind of access", known);
    };
    parser.cursor.word();
    parser.store(slot, value);
    parser.instruction.set(Field::BYPASS, word.ends_with(BYPASS).into());
    check_return(parser, start, value & 1 != 0)
}

fn print_hint(printer: &mut Printer, slot: &Slot) {
    let value = printer.value(slot);
    if value == 0 {
        return;
    }
    let (traits, scope) = (printer.instruction.traits(), printer.instruction.value(Field::SCOPE));
    let (hints, is_atomic) = (Hints::of(traits), traits.has(Traits::ATOMIC));
    let name_of = |value| hints.names.iter().find(|it| it.1 == value).map(|it| it.0);
    let name = match value {
        BYPASS_HINT if !is_atomic && scope == SYSTEM_SCOPE => Some(BYPASS),
        CASCADE_BIT.. if is_atomic => name_of(value & !1).filter(|_| scope >= DEVICE_SCOPE),
        _ => name_of(value),
    };
    printer.label(slot);
    if name.is_some() || is_atomic {
        printer.text(hints.prefix);
    }
    match name {
        Some(name) => printer.text(name),
        None => printer.hex(value),
    }
}

fn parse_scope(parser: &mut Parser, slot: &Slot) -> Attempt {
    parser.expect(b':')?;
    let scope = match parser.cursor.peek().is_ascii_alphabetic() {
        true => one_of(parser, "a scope", &SCOPES)?,
        false => ranged(parser, "`scope`", 0..=SYSTEM_SCOPE)?,
    };
    parser.store(slot, scope);
    Ok(())
}
