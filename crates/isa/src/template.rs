//! The text of an instruction, with holes for the numbers of its vector registers.
//!
//! Compiled code has ten times as many distinct instructions as it has distinct templates. So a
//! disassembler can decode and print one instruction for each template, and fill in the others.

use std::ops::Range;

use crate::decode::matches_outside;
use crate::flags::Options;
use crate::model::{ENCODED_WORDS, Kind, Slot, Words};
use crate::print::Printer;
use crate::register::FIRST_VGPR;
use crate::value::LOW_REGISTERS;
use crate::{Instruction, Isa, Traits, rules};

/// The bits of one word that give the numbers of vector registers, and that change nothing else
/// about an instruction: neither its form, nor whether it is sound.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct FreeBits {
    /// Those of the fields that always hold a vector register.
    always: u32,
    /// The top bit of each field that holds one only where that bit is set.
    tops: u32,
    /// Those of the latter fields.
    under_tops: u32,
}

impl FreeBits {
    /// The bits that are free in a word.
    #[inline(always)]
    pub fn of(self, word: u32) -> u32 {
        let tops = word & self.tops;
        self.always | (tops - (tops >> NUMBER_WIDTH)) & self.under_tops
    }
}

const NUMBER_WIDTH: u8 = 8;

/// A number in the text that follows from a field.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hole {
    /// Its digits in the text.
    pub digits: Range<usize>,
    /// How to work it out.
    pub number: Number,
}

/// Where an instruction holds the first or last number of a vector register.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Number {
    word: u8,
    shift: u8,
    mask: u8,
    addend: u8,
}

impl Number {
    /// The number in the instruction that `code` starts with. Past 255, the template does not hold.
    #[inline(always)]
    pub fn in_code(self, code: &[[u8; 4]]) -> usize {
        let field = (u32::from_le_bytes(code[usize::from(self.word)]) >> self.shift) as u8;
        usize::from(field & self.mask) + usize::from(self.addend)
    }

    /// The highest that the number gets with any [`FreeBits`] in the same code.
    pub fn highest_like(self, code: &[[u8; 4]]) -> usize {
        let first = Self { addend: 0, ..self }.in_code(code);
        (first | usize::from(free_part(self.addend + 1))) + usize::from(self.addend)
    }
}

impl Isa {
    /// A number that is the same for the first words of all instructions with the same opcode. It
    /// is small enough to index a table.
    #[inline(always)]
    pub fn opcode_class(&self, word: u32) -> usize {
        self.profile.list_for(word)
    }

    /// For each word of a decoded instruction, the bits that may change while its template holds.
    pub fn free_bits(&self, instruction: &Instruction) -> [FreeBits; ENCODED_WORDS] {
        let (mut free, mut others) = ([FreeBits::default(); _], Words::default());
        for slot in instruction.slots() {
            let Some(Number { word, shift, .. }) = number_in(slot) else {
                slot.bits.set(&mut others, u32::MAX);
                continue;
            };
            let bits = u32::from(free_part(slot.class.words)) << shift;
            let free = &mut free[usize::from(word)];
            if slot.class.base == FIRST_VGPR {
                free.always |= bits;
            } else {
                (free.tops, free.under_tops) =
                    (free.tops | 1 << (shift + NUMBER_WIDTH), free.under_tops | bits);
            }
        }
        let masks: [u32; ENCODED_WORDS] =
            std::array::from_fn(|at| free[at].of(instruction.words[at]));
        let is_shared = masks.iter().zip(others).any(|(mask, others)| mask & others != 0);
        // Most rules look at the numbers of registers, and an export may name one register twice.
        let are_tied = rules::free_scalars(instruction.form, self).is_none()
            || instruction.traits().has(Traits::EXPORT);
        if is_shared || are_tied || self.has_rival(instruction, &masks) {
            Default::default()
        } else {
            free
        }
    }

    /// Whether a change of some bits could make an instruction decode as another form.
    fn has_rival(&self, instruction: &Instruction, masks: &[u32; ENCODED_WORDS]) -> bool {
        let (own, words) = (instruction.form, &instruction.words);
        let mut forms = self.profile.forms_starting(words[0]);
        if matches_outside(own, words, &[0; _], |pattern| pattern.fixed) {
            let mut earlier = forms.take_while(|&form| form != own);
            return earlier
                .any(|form| matches_outside(form, words, masks, |pattern| pattern.fixed));
        }
        forms.any(|form| {
            form != own && matches_outside(form, words, masks, |pattern| pattern.identifying)
        })
    }

    /// Appends an instruction's text, and a hole for each number that [`Self::free_bits`] may free.
    pub fn print_template(
        &self,
        instruction: &Instruction,
        out: &mut String,
        holes: &mut Vec<Hole>,
    ) {
        let mut printer = Printer::new(self, instruction, None, out, false);
        printer.holes = Some(holes);
        printer.instruction();
    }
}

/// The bits that are free in the number of a tuple of this length. The top bit may pick a half or
/// another form, and a tuple may have to be aligned.
fn free_part(count: u8) -> u8 {
    LOW_REGISTERS as u8 - 1 - u8::from(count > 1)
}

/// Where a slot holds the number of a vector register, if it has a plain field for one.
fn number_in(slot: &Slot) -> Option<Number> {
    let (class, (start, width)) = (&slot.class, slot.bits.0[0]);
    let is_whole_field = match class.base {
        FIRST_VGPR => width == NUMBER_WIDTH,
        0 => width == NUMBER_WIDTH + 1,
        _ => false,
    };
    let is_plain = slot.kind == Kind::Value
        && !slot.options.intersects(Options::HIDDEN)
        && slot.bits.width() == width.into()
        && slot.bits.encoded_width() == width.into()
        && class.shift == 0
        && !class.scalar.exists();
    let mask = if class.has_half_bit_in_field() { LOW_REGISTERS as u8 - 1 } else { u8::MAX };
    (is_whole_field && is_plain).then_some(Number {
        word: start / 32,
        shift: start % 32,
        mask,
        addend: 0,
    })
}

/// Adds the holes of the vector register that `text` has from `start` on, such as `v1` or `a[2:3]`.
pub(crate) fn add_holes(slot: &Slot, text: &str, start: usize, holes: &mut Vec<Hole>) {
    let Some(number) = number_in(slot) else { return };
    let first = start + 1;
    match text[first..].bytes().position(|byte| byte == b':') {
        None => holes.push(Hole { digits: first..text.len(), number }),
        Some(length) => {
            let (colon, last) = (first + length, Number { addend: slot.class.words - 1, ..number });
            holes.push(Hole { digits: first + 1..colon, number });
            holes.push(Hole { digits: colon + 1..text.len() - 1, number: last });
        }
    }
}

impl Instruction {
    /// The instruction of the same template that `code` starts with.
    pub fn with_numbers(mut self, code: &[[u8; 4]]) -> Self {
        for Number { word, shift, .. } in self.slots().filter_map(number_in) {
            let (own, other) = (&mut self.words[usize::from(word)], code[usize::from(word)]);
            *own ^= (*own ^ u32::from_le_bytes(other)) & u32::from(u8::MAX) << shift;
        }
        self
    }
}
