//! A message to the hardware around the wave: `sendmsg(MSG_GS, GS_OP_CUT, 1)`.
//!
//! A message given by name is checked against what the hardware defines. One given by number is
//! checked only against the widths of the fields.

use super::Codec;
use super::immediate::store_low_bits;
use super::named::{Named, known_name, name_of, number_for_name, ranged, unknown};
use crate::flags::Features;
use crate::model::Slot;
use crate::parse::{Attempt, Parser};
use crate::print::Printer;
use crate::{Error, Isa};

pub(crate) const MESSAGE: Codec = Codec::new(parse, print);

#[rustfmt::skip]
static MESSAGES: &[Named] = &[
    Named::new("MSG_INTERRUPT",                       1,  6..=12),
    Named::new("MSG_GS",                              2,  6..=10),
    Named::new("MSG_HS_TESSFACTOR",                   2, 11..=12),
    Named::new("MSG_GS_DONE",                         3,  6..=10),
    Named::new("MSG_DEALLOC_VGPRS",                   3, 11..=12),
    Named::new("MSG_SAVEWAVE",                        4,  8..=10),
    Named::new("MSG_STALL_WAVE_GEN",                  5,  9..=11),
    Named::new("MSG_HALT_WAVES",                      6,  9..=11),
    Named::new("MSG_ORDERED_PS_DONE",                 7,  9..=10),
    Named::new("MSG_EARLY_PRIM_DEALLOC",              8,  9..=10),
    Named::new("MSG_GS_ALLOC_REQ",                    9,  9..=12),
    Named::new("MSG_GET_DOORBELL",                   10,  9..=10),
    Named::new("MSG_SAVEWAVE_HAS_TDM",               10, 12..=12).with(Features::GFX125),
    Named::new("MSG_GET_DDID",                       11, 10..=10),
    Named::new("MSG_SYSMSG",                         15,  6..=12),
    Named::new("MSG_RTN_GET_DOORBELL",              128, 11..=12),
    Named::new("MSG_RTN_GET_DDID",                  129, 11..=12),
    Named::new("MSG_RTN_GET_TMA",                   130, 11..=12),
    Named::new("MSG_RTN_GET_REALTIME",              131, 11..=12),
    Named::new("MSG_RTN_SAVE_WAVE",                 132, 11..=12),
    Named::new("MSG_RTN_GET_TBA",                   133, 11..=12),
    Named::new("MSG_RTN_GET_TBA_TO_PC",             134, 11..=12),
    Named::new("MSG_RTN_GET_SE_AID_ID",             135, 12..=12),
    Named::new("MSG_RTN_GET_CLUSTER_BARRIER_STATE", 136, 12..=12).with(Features::GFX125),
];

static GEOMETRY_OPERATIONS: &[Named] = &[
    Named::new("GS_OP_NOP", 0, 6..=12),
    Named::new("GS_OP_CUT", 1, 6..=12),
    Named::new("GS_OP_EMIT", 2, 6..=12),
    Named::new("GS_OP_EMIT_CUT", 3, 6..=12),
];

static SYSTEM_OPERATIONS: &[Named] = &[
    Named::new("SYSMSG_OP_ECC_ERR_INTERRUPT", 1, 6..=12),
    Named::new("SYSMSG_OP_REG_RD", 2, 6..=12),
    Named::new("SYSMSG_OP_HOST_TRAP_ACK", 3, 6..=8),
    Named::new("SYSMSG_OP_TTRACE_PC", 4, 6..=12),
];

const GS: u32 = 2;
const GS_DONE: u32 = 3;
const SYSMSG: u32 = 15;
/// From this generation, the message's number takes the bits of the operation.
const FIRST_WITHOUT_OPERATIONS: u8 = 11;

#[derive(Clone, Copy, Default)]
struct Message {
    id: u32,
    operation: u32,
    stream: u32,
}

impl Message {
    fn largest_id(isa: &Isa) -> u32 {
        if isa.generation() < FIRST_WITHOUT_OPERATIONS { 15 } else { 255 }
    }

    fn decode(bits: u32, isa: &Isa) -> Self {
        let rest = if isa.generation() < FIRST_WITHOUT_OPERATIONS { bits } else { 0 };
        Self { id: bits & Self::largest_id(isa), operation: rest >> 4 & 7, stream: rest >> 8 & 3 }
    }

    fn encode(self) -> u32 {
        self.id | self.operation << 4 | self.stream << 8
    }

    /// The operations that the message needs one of.
    fn operations(self, isa: &Isa) -> &'static [Named] {
        match self.id {
            SYSMSG => SYSTEM_OPERATIONS,
            _ if isa.generation() >= FIRST_WITHOUT_OPERATIONS => &[],
            GS => &GEOMETRY_OPERATIONS[1..],
            GS_DONE => GEOMETRY_OPERATIONS,
            _ => &[],
        }
    }

    fn operation_name(self, isa: &Isa) -> Option<&'static str> {
        name_of(self.operations(isa), self.operation, isa)
    }

    fn has_stream(self) -> bool {
        matches!(self.id, GS | GS_DONE) && self.operation != 0
    }
}

fn parse(parser: &mut Parser, slot: &Slot) -> Attempt {
    let start = parser.cursor.position;
    let bits = match parser.cursor.eat_call("sendmsg") {
        true => arguments(parser)?.encode(),
        false if parser.at_undefined_name() => {
            return unknown(parser, "`sendmsg(…)`", std::iter::empty::<&str>());
        }
        false => ranged(parser, "a number in the place of `sendmsg(…)`", 0..=u16::MAX.into())?,
    };
    store_low_bits(parser, slot, start, bits.into());
    Ok(())
}

fn arguments(parser: &mut Parser) -> Attempt<Message> {
    let (isa, start, name) = (parser.isa, parser.cursor.position, parser.cursor.peek_word());
    let named = known_name(parser, MESSAGES)?;
    let id = match named {
        Some(id) => id,
        None => number_for_name(parser, MESSAGES, "a message", Message::largest_id(isa))?,
    };
    let (mut message, mut given) = (Message { id, ..Message::default() }, 0);
    if parser.cursor.eat(b',') {
        let table = if id == SYSMSG { SYSTEM_OPERATIONS } else { GEOMETRY_OPERATIONS };
        message.operation = match known_name(parser, table)? {
            Some(operation) => operation,
            None => number_for_name(parser, table, "an operation", 7)?,
        };
        given = 1;
        if parser.cursor.eat(b',') {
            (message.stream, given) = (ranged(parser, "the stream", 0..=3)?, 2);
        }
    }
    let written = parser.cursor.since(start);
    parser.expect(b')')?;
    if let Some(fault) = named.and_then(|_| fault_in(message, given, isa)) {
        return parser.fail(|_| Error::new(written, format!("`{name}` {fault}")));
    }
    if isa.generation() >= FIRST_WITHOUT_OPERATIONS && message.operation != 0 {
        let processor = isa.processor;
        parser.lose(written, format!("{processor} has no operations: this is another message"));
    }
    Ok(message)
}

/// What is wrong with a named message that is `given` some arguments after its name.
fn fault_in(message: Message, given: u8, isa: &Isa) -> Option<&'static str> {
    match (message.operations(isa), given) {
        ([], 0) => None,
        ([], _) => Some("takes no operation"),
        (_, 0) => Some("needs an operation"),
        _ if message.operation_name(isa).is_none() => Some("has no such operation"),
        (_, 2) if !message.has_stream() => Some("takes no stream with this operation"),
        _ => None,
    }
}

fn print(printer: &mut Printer, slot: &Slot) {
    let (isa, bits) = (printer.isa, printer.value(slot));
    let message = Message::decode(bits, isa);
    let needs_operation = !message.operations(isa).is_empty();
    let given =
        if message.stream != 0 { 2 } else { (needs_operation || message.operation != 0).into() };
    let name =
        name_of(MESSAGES, message.id, isa).filter(|_| fault_in(message, given, isa).is_none());
    if name.is_none() && message.encode() != bits {
        return printer.decimal(bits);
    }
    printer.text("sendmsg(");
    match name {
        Some(name) => printer.text(name),
        None => printer.decimal(message.id),
    }
    if name.is_none() || needs_operation {
        printer.text(", ");
        match name.and(message.operation_name(isa)) {
            Some(operation) => printer.text(operation),
            None => printer.decimal(message.operation),
        }
    }
    if name.is_none() || message.has_stream() {
        printer.text(", ");
        printer.decimal(message.stream);
    }
    printer.text(")");
}
