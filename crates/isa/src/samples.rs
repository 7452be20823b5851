//! Instructions made from the tables, to compare with other tools and to test with.

use crate::flags::Options;
use crate::model::{Form, Kind, Name};
use crate::{Instruction, Isa};

/// Random field values to try for each slot. Most values of a scalar tuple are misaligned.
const ATTEMPTS: usize = 12;

impl Isa {
    /// One instruction of each form that decodes, with fields drawn from `random`. Its operands
    /// may break a rule, such as the constant bus's.
    #[doc(hidden)]
    pub fn samples<'a>(
        &'a self,
        mut random: impl FnMut() -> u32 + 'a,
    ) -> impl Iterator<Item = Instruction> + 'a {
        let own_forms = |name: Name| {
            let first_half = name.text().split("::").next();
            self.profile
                .forms_named(name)
                .filter(move |form| Some(form.name().text()) == first_half)
        };
        Name::all().flat_map(own_forms).filter_map(move |form| self.sample(form, &mut random))
    }

    fn sample(&self, form: Form, random: &mut impl FnMut() -> u32) -> Option<Instruction> {
        let mut trial = form.blank();
        for word in &mut trial.words[trial.len.into()..] {
            // Half of the literals suit a 16-bit operand.
            *word = random() >> (16 * (random() % 2));
        }
        for slot in trial.slots() {
            if slot.options.intersects(Options::OPTIONAL) && random().is_multiple_of(2) {
                continue;
            }
            let class = &slot.class;
            for bit in [class.neg, class.abs, class.sext, class.high, class.acc, class.scalar] {
                if random().is_multiple_of(4) {
                    bit.set(&mut trial.words);
                }
            }
            let first = random() as usize % 4 / 3;
            for attempt in first..ATTEMPTS {
                // Some values are small, since some wide fields have few that are sound.
                slot.bits
                    .set(&mut trial.words, random() % if attempt % 2 == 0 { u32::MAX } else { 16 });
                let is_sound = match slot.kind {
                    Kind::Value => {
                        slot.held(&trial.words, self).is_some_and(|held| class.takes(&held, self))
                    }
                    Kind::Coded(codec) => (crate::tables::codec(codec).decodes)(&trial, slot, self),
                    Kind::Word => true,
                };
                if is_sound {
                    break;
                }
            }
        }
        let bytes: Vec<u8> = trial.words.iter().flat_map(|word| word.to_le_bytes()).collect();
        self.decode(&bytes).filter(|decoded| decoded.form == form)
    }
}
