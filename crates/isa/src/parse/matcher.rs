//! Walking a form's slots over the statement.

use std::ops::Range;

use super::{Attempt, Miss, Mnemonic, Parser};
use crate::flags::Options;
use crate::model::{Form, Kind, Name, Slot};
use crate::{Traits, tables};

impl Parser<'_> {
    /// Encodes the statement in the first form whose slots take it, and checks that form's rules.
    #[inline(never)]
    pub(super) fn first_match(&mut self, mnemonic: Mnemonic) -> Attempt {
        let operands = self.cursor.position;
        let mut last_resort = None;
        self.has_tried_short_pair = false;
        for profile in self.isa.profiles() {
            for form in mnemonic.forms(profile) {
                if self.fill(form, operands).is_err() {
                    continue;
                }
                let verdict = self.check_rules(form);
                let traits = form.traits();
                if !traits.has(Traits::DUAL) || verdict.is_ok() && !self.has_folded_negation {
                    return self.unless_waived(verdict);
                }
                // A pair that breaks the short encoding's rules may suit the long one, which LLVM
                // also prefers to negating a constant.
                self.has_tried_short_pair |= !traits.has(Traits::VOPD3);
                last_resort = last_resort.or(verdict.ok().map(|()| form));
            }
        }
        self.fall_back(last_resort.ok_or(Miss(()))?, operands)
    }

    #[cold]
    fn fall_back(&mut self, form: Form, operands: usize) -> Attempt {
        self.fill(form, operands).and_then(|()| self.check_rules(form))
    }

    #[inline(always)]
    pub(super) fn check_rules(&mut self, form: Form) -> Attempt {
        self.forget_failures();
        form.shape().rules().try_for_each(|rule| rule(self))
    }

    #[inline]
    fn unless_waived(&mut self, verdict: Attempt) -> Attempt {
        verdict.or_else(|miss| self.context.waives_rules().then_some(()).ok_or(miss))
    }

    /// Encodes the operands that start at an offset in one form.
    #[inline]
    fn fill(&mut self, form: Form, operands: usize) -> Attempt {
        self.instruction = form.blank();
        (self.literal, self.fixup, self.remark) = (None, None, None);
        (self.written, self.operands_read, self.scalar_reads) = (0, 0, 0);
        self.has_folded_negation = false;
        self.cursor.return_to(operands);
        self.fill_from(0)
    }

    /// Encodes the rest of the statement in the current form's slots from `first` on.
    #[inline(never)]
    pub(super) fn fill_from(&mut self, first: usize) -> Attempt {
        let mut slots = self.instruction.slots();
        if let Some(passed) = first.checked_sub(1) {
            slots.nth(passed);
        }
        for (index, slot) in (first..).zip(slots) {
            if slot.options.intersects(Options::IMPLIED | Options::MODIFIER) {
                self.pass_unwritten_or_modifier(index, slot)?;
            } else {
                self.take(index, slot)?;
            }
        }
        if self.cursor.at_end() { Ok(()) } else { self.left_over() }
    }

    #[inline(always)]
    fn pass_unwritten_or_modifier(&mut self, index: usize, slot: &Slot) -> Attempt {
        if slot.options.intersects(Options::IMPLIED) {
            self.scalar_reads += 1;
            return Ok(());
        }
        while !self.cursor.at_end()
            && let Some(spelt) = self.peek_keyword()
            && (slot.keyword == spelt.keyword() || slot.options.intersects(Options::UNORDERED))
            && self.take_modifier(index, slot, spelt)?
        {}
        if slot.options.intersects(Options::OPTIONAL) || self.written >> index & 1 != 0 {
            return Ok(());
        }
        self.missing(slot)
    }

    #[inline(always)]
    pub(super) fn note_written(&mut self, index: usize, span: Range<usize>) {
        self.written |= 1 << index;
        self.spans[index] = (span.start as u32, span.end as u32);
    }

    /// Takes the next modifier if it belongs to this slot, or to an unordered neighbour after it.
    #[inline(never)]
    fn take_modifier(&mut self, first: usize, own: &Slot, spelt: Name) -> Attempt<bool> {
        let keyword = spelt.keyword();
        let is_unordered = |slot: &Slot| slot.options.intersects(Options::UNORDERED);
        for (index, slot) in self.instruction.slots().enumerate().skip(first) {
            if index > first && !(is_unordered(slot) && is_unordered(own)) {
                break;
            }
            if slot.keyword == keyword && self.written >> index & 1 == 0 {
                self.spelt = spelt.text();
                return self.take(index, slot).map(|()| true);
            }
        }
        Ok(false)
    }

    #[inline(never)]
    fn take(&mut self, index: usize, slot: &Slot) -> Attempt {
        let start = self.cursor.position;
        match slot.kind {
            Kind::Value => self.value(slot)?,
            Kind::Word => self.take_word(slot)?,
            Kind::Coded(codec) => {
                if slot.options.intersects(Options::MODIFIER) {
                    self.cursor.advance(self.spelt.len());
                }
                (tables::codec(codec).parse)(self, slot)?;
            }
        }
        self.note_written(index, start..self.cursor.token_end);
        self.cursor.eat(b',');
        Ok(())
    }

    #[inline(never)]
    fn take_word(&mut self, slot: &Slot) -> Attempt {
        if self.cursor.eat_word(slot.keyword.text()) {
            return Ok(());
        }
        // Only a word with a capital can still be this one.
        let has_capital = self.cursor.peek_word().bytes().any(|byte| byte.is_ascii_uppercase());
        if !has_capital || self.peek_keyword() != Some(slot.keyword) {
            return self.missing(slot);
        }
        self.cursor.word();
        Ok(())
    }

    /// The next word, if the tables know it.
    #[inline(always)]
    pub(super) fn peek_keyword(&mut self) -> Option<Name> {
        if self.keyword.0 != self.cursor.position {
            self.look_up_keyword();
        }
        self.keyword.1
    }

    #[inline(never)]
    fn look_up_keyword(&mut self) {
        let word = self.cursor.peek_word();
        let found = self.in_any_case(word, |word| Name::find(word.as_bytes()));
        self.keyword = (self.cursor.position, found.filter(|_| !word.is_empty()));
    }

    /// What `find` makes of a word or, if the assembler lets capitals pass, of it in lower case.
    #[inline]
    pub(super) fn in_any_case<T>(
        &mut self,
        word: &str,
        find: impl Fn(&str) -> Option<T>,
    ) -> Option<T> {
        find(word).or_else(|| {
            let has_capitals = word.bytes().any(|byte| byte.is_ascii_uppercase());
            let found = has_capitals.then(|| find(&word.to_ascii_lowercase()))?;
            found.filter(|_| self.context.folds_case(word))
        })
    }
}
