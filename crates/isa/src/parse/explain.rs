//! Saying why no form takes a statement.

use std::ops::Range;

use super::{Attempt, Cursor, MOST_SLOTS, Miss, Mnemonic, Operand, Parser, advice};
use crate::Error;
use crate::flags::{Accept, Options};
use crate::model::{Class, Field, Kind, Name, Slot};

/// The failure that got furthest, with its rank among those at the same place.
#[derive(Default)]
pub(super) struct Best {
    score: (usize, u32),
    error: Option<Error>,
}

impl<'a> Parser<'a> {
    /// Fails for a definite reason. The message is built only if it may be shown.
    #[inline]
    pub fn fail<T>(&mut self, error: impl FnOnce(&Self) -> Error) -> Attempt<T> {
        self.fail_weakly(u32::MAX, error)
    }

    /// Fails for a reason that gives way to one of higher rank at the same place in another form.
    #[inline]
    pub fn fail_weakly<T>(&mut self, rank: u32, error: impl FnOnce(&Self) -> Error) -> Attempt<T> {
        if self.best.is_some() {
            let error = error(self);
            self.keep_if_best((error.start(), rank), error);
        }
        Err(Miss(()))
    }

    /// Fails at a field's operand or modifier, or at the statement where that was not written.
    #[inline]
    pub fn reject<T, M: Into<String>>(
        &mut self,
        field: Field,
        message: impl FnOnce(&Self) -> M,
    ) -> Attempt<T> {
        self.fail(|parser| Error::new(parser.span_or_all(field), message(parser)))
    }

    pub fn span_or_all(&self, field: Field) -> Range<usize> {
        self.span(field).unwrap_or(0..self.cursor.text.len())
    }

    #[cold]
    fn keep_if_best(&mut self, score: (usize, u32), error: Error) {
        if let Some(best) = &mut self.best
            && (best.error.is_none() || score > best.score)
        {
            *best = Best { score, error: Some(error) };
        }
    }

    /// A form has matched, so only its rules can explain a failure.
    #[inline]
    pub(super) fn forget_failures(&mut self) {
        if let Some(best) = &mut self.best {
            best.error = None;
        }
    }

    #[cold]
    pub(super) fn explain(&mut self, operands: Cursor<'a>, mnemonic: Mnemonic) -> Error {
        self.best = Some(Best::default());
        self.cursor = operands;
        let _ = self.first_match(mnemonic);
        let error = self.best.take().and_then(|best| best.error);
        error.unwrap_or_else(|| {
            Error::new(0..operands.text.len(), "no form of this instruction takes these operands")
        })
    }

    /// Fails because a slot's operand or word is not next.
    pub fn missing<T>(&mut self, slot: &Slot) -> Attempt<T> {
        if self.best.is_none() {
            return Err(Miss(()));
        }
        self.missing_before(slot, self.cursor.token())
    }

    /// `vcc` for `vcc_lo`, or the reverse, is the cause however far another form gets by reading
    /// it as a source.
    #[cold]
    fn note_other_lane_mask(&mut self, operand: &Operand) {
        let found = &self.cursor.text[operand.range()];
        let expected = if found == "vcc" { "vcc_lo" } else { "vcc" };
        if let Some(help) =
            advice::on_lane_mask(found, self.isa).filter(|_| found.starts_with("vcc"))
        {
            let message = format!("expected `{expected}`, not `{found}`");
            let error = Error::new(operand.range(), message).with_help(help);
            self.keep_if_best((usize::MAX, 0), error);
        }
    }

    pub(super) fn missing_before<T>(&mut self, slot: &Slot, next: Range<usize>) -> Attempt<T> {
        self.fail_weakly(breadth(&slot.class), |parser| {
            let expected = slot.describe(parser.isa);
            match slot.kind {
                Kind::Value => Error::new(next, format!("too few operands: expected {expected}")),
                _ => {
                    let error = Error::new(next, format!("expected {expected}"));
                    let (rest, traits) = (parser.cursor.rest(), parser.instruction.traits());
                    let help = advice::on_missing(slot.keyword.text(), rest, traits);
                    help.into_iter().fold(error, Error::with_help)
                }
            }
        })
    }

    /// Fails because an operand is of the wrong kind or width.
    #[inline]
    pub fn unexpected<T>(&mut self, slot: &Slot, operand: &Operand) -> Attempt<T> {
        if self.best.is_some() && slot.class.accepts == Accept::VCC {
            self.note_other_lane_mask(operand);
        }
        self.fail_weakly(breadth(&slot.class), |parser| {
            let found = &parser.cursor.text[operand.range()];
            let message = format!("expected {}, not `{found}`", slot.describe(parser.isa));
            let help = advice::on_unexpected(found, slot, parser.instruction.traits(), parser.isa);
            help.into_iter().fold(Error::new(operand.range(), message), Error::with_help)
        })
    }

    /// Fails because text is left after the last slot.
    pub(super) fn left_over(&mut self) -> Attempt {
        if self.best.is_none() {
            return Err(Miss(()));
        }
        let keyword = self.peek_keyword().map(Name::keyword);
        let is_known_here = self.modifiers().any(|(_, slot)| Some(slot.keyword) == keyword);
        let is_near = self.near_modifier(keyword).is_some();
        // Of the forms that get this far, the one with the most modifiers has the most to suggest.
        let fit = if is_known_here || is_near { MOST_SLOTS } else { self.modifiers().count() };
        self.fail_weakly(50 + fit as u32, |parser| parser.describe_left_over(keyword))
    }

    /// The modifier of this form that the next word, being no keyword, may have been meant as.
    fn near_modifier(&self, keyword: Option<Name>) -> Option<&'static str> {
        let known = self.modifiers().map(|(_, slot)| slot.keyword.text());
        gfxas_diag::nearest(self.cursor.peek_word(), known).filter(|_| keyword.is_none())
    }

    /// Whether an operand is no symbol but one of this form's modifiers, written too early.
    pub(super) fn names_modifier(&self, operand: &Operand) -> bool {
        let text = &self.cursor.text[operand.range()];
        self.modifiers().any(|(_, slot)| slot.keyword.text() == text)
    }

    fn modifiers(&self) -> impl Iterator<Item = (usize, &'static Slot)> + use<> {
        let slots = self.instruction.slots().enumerate();
        slots.filter(|(_, slot)| slot.options.intersects(Options::MODIFIER))
    }

    fn describe_left_over(&self, keyword: Option<Name>) -> Error {
        let (range, word, name) =
            (self.cursor.token(), self.cursor.peek_word(), self.instruction.name());
        if let Some((index, _)) = self.modifiers().find(|(_, slot)| Some(slot.keyword) == keyword) {
            let later =
                (index + 1..self.instruction.slots().len()).find_map(|later| self.slot_span(later));
            return match later.filter(|_| self.slot_span(index).is_none()) {
                Some(later) => Error::new(
                    range,
                    format!("`{word}` must come before `{}`", &self.cursor.text[later]),
                ),
                None => Error::new(range, format!("`{word}` is given twice")),
            };
        }
        let is_word = word.starts_with(|first: char| first.is_ascii_alphabetic());
        let mut probe = self.cursor;
        if !is_word || super::register::head(probe.word(), probe.peek()).is_some() {
            return Error::new(
                range.start..self.cursor.text.len(),
                format!("too many operands for `{name}`"),
            );
        }
        let error = Error::new(
            range,
            format!("`{name}` takes no `{word}` in this form on {}", self.isa.processor),
        );
        let encoded = self.modifiers().filter(|(_, slot)| slot.bits.encoded_width() != 0);
        let mut known: Vec<_> = encoded.map(|(_, slot)| slot.keyword.text()).collect();
        known.dedup();
        if let Some(help) = advice::on_left_over(word, &known) {
            return error.with_help(help);
        }
        match self.near_modifier(keyword) {
            Some(near) => error.with_help(format!("did you mean `{near}`?")),
            None if known.is_empty() => error,
            None => error.with_help(format!("its modifiers are, in order: {}", known.join(", "))),
        }
    }
}

/// Of two classes that refuse an operand, the one that accepts more says more.
fn breadth(class: &Class) -> u32 {
    3 + class.accepts.bits().count_ones()
}
