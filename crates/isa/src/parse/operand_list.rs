//! The plain operands of one statement, and what each text has stood for in earlier ones.
//!
//! A kernel has few distinct operands, however many distinct statements it has. Finding one by its
//! text takes half the time of reading `v[4:5]`, and a sixth of reading `v[tile+4:tile+5]`.

use super::PaddedText;
use super::phrases::{FreePlace, Key, Phrases};
use super::plain::{Facts, Plain, PlainReader};
use super::recipe::MOST_STEPS;
use crate::{Context, Dependence, Isa};

/// With half this many operands, all are forgotten.
const PLACES: usize = 1 << 12;

pub(super) struct OperandList {
    /// Each operand, with the [`Context::symbols_version`] up to which it holds.
    known: Phrases<(Plain, u64), PLACES>,
    read: [Plain; MOST_STEPS],
    count: usize,
    /// Where each operand starts, and where the next would.
    starts: [u8; MOST_STEPS + 1],
    next: Next,
}

/// What is known of the operand after those that have been read.
enum Next {
    Unseen,
    /// It was not found by its text. With a key, it can be kept if it ends where the key does.
    Unread(Option<(Key, usize, Result<usize, FreePlace>)>),
    /// It is not plain, or the statement has ended.
    Unusual,
}

impl OperandList {
    pub const EMPTY: Self = Self {
        known: Phrases::EMPTY,
        read: [Plain::NONE; _],
        count: 0,
        starts: [0; _],
        next: Next::Unseen,
    };

    /// Starts on a new statement, whose first operand is at an offset.
    #[inline(always)]
    pub fn start_at(&mut self, start: usize) {
        (self.count, self.starts[0], self.next) = (0, start as u8, Next::Unseen);
    }

    pub fn forget(&mut self) {
        self.known.clear();
    }

    /// The operands that have been read so far.
    #[inline(always)]
    pub fn read(&self) -> &[Plain] {
        &self.read[..self.count.min(MOST_STEPS)]
    }

    #[inline(always)]
    pub fn start_of(&self, operand: usize) -> usize {
        self.starts[operand].into()
    }

    /// Finds operands by their text until there are `wanted`, or the statement ends. False at one
    /// that is new, or whose symbols may have changed.
    #[inline(never)]
    pub fn find(&mut self, text: &PaddedText, wanted: usize, symbols_version: u64) -> bool {
        let mut at = self.start_of(self.count);
        for index in self.count..wanted.min(MOST_STEPS) {
            let Some((key, next)) = key_at(text, at) else {
                let has_ended = text.byte(at) == 0;
                self.next = if has_ended { Next::Unusual } else { Next::Unread(None) };
                return has_ended;
            };
            let operand = match self.known.find(&key) {
                Ok((_, (operand, version))) if *version >= symbols_version => operand,
                found => {
                    self.next = Next::Unread(Some((key, next, found.map(|it| it.0))));
                    return false;
                }
            };
            (self.read[index], self.starts[index + 1], self.count) =
                (*operand, next as u8, index + 1);
            at = next;
        }
        true
    }

    /// Finds or reads operands until there are `wanted`, or the next is not plain.
    #[inline]
    pub fn read_up_to(
        &mut self,
        wanted: usize,
        isa: &Isa,
        text: &PaddedText,
        context: &mut dyn Context,
    ) {
        while self.count < wanted {
            match self.next {
                Next::Unseen => _ = self.find(text, wanted, context.symbols_version()),
                Next::Unread(_) => self.read_next(PlainReader { isa, text, context }),
                Next::Unusual => return,
            }
        }
    }

    #[inline(never)]
    fn read_next(&mut self, mut reader: PlainReader) {
        let at = self.start_of(self.count);
        let Some(mut operand) = reader.operand(at) else {
            self.next = Next::Unusual;
            return;
        };
        let next = reader.text.after_operand(at + usize::from(operand.length));
        let dependence = reader.context.last_dependence();
        operand.facts.set(Facts::SYMBOLIC, dependence != Dependence::TextAlone);
        (self.read[self.count], self.starts[self.count + 1]) = (operand, next as u8);
        self.count += 1;
        let Next::Unread(Some((key, key_next, found))) =
            std::mem::replace(&mut self.next, Next::Unseen)
        else {
            return;
        };
        let known = match dependence {
            Dependence::TextAlone if next == key_next => (operand, u64::MAX),
            Dependence::Symbols if next == key_next => (operand, reader.context.symbols_version()),
            _ => return,
        };
        match found {
            Ok(number) => self.known[number] = known,
            Err(_) if self.known.is_full() => self.known.clear(),
            Err(place) => _ = self.known.insert(place, key, known),
        }
    }
}

/// The text of the operand at an offset, and where the next one starts. There is none unless what
/// follows leaves no doubt that the operand ends there, as `+ 1` and `.l` would.
#[inline(always)]
fn key_at(text: &PaddedText, at: usize) -> Option<(Key, usize)> {
    let length = match text.byte(at + 1) {
        b'[' => text.distance_to(at, b']', 0)? + 1,
        _ => text.distance_to(at, b',', b' ')?,
    };
    let end = at + length;
    let next = match *text.from(end) {
        [b',', b' ', b'!'..=u8::MAX, ..] => end + 2,
        [0, ..] => end,
        [b',', ..] => text.after_blanks(end + 1),
        [b' ', b'a'..=b'z', ..] | [b' ', b':', b':', ..] => end + 1,
        _ => return None,
    };
    (1..size_of::<Key>()).contains(&length).then(|| (text.first_bytes(at, length), next))
}
