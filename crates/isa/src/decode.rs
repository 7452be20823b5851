//! From bytes to an instruction.

use crate::flags::{Accept, Options};
use crate::instruction::Spelling;
use crate::model::{Class, ENCODED_WORDS, Field, Form, Kind, Pattern, Type, Words};
use crate::value::Held;
use crate::{Instruction, Isa, tables};

/// Which operands let a form decode.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operands {
    /// Those that the assembler takes there.
    Acceptable,
    /// Any source that has a name.
    Any,
}

impl Isa {
    /// The instruction at the start of `bytes`.
    pub fn decode(&self, bytes: &[u8]) -> Option<Instruction> {
        self.decode_with(bytes, Operands::Acceptable)
    }

    /// Whether some longer instruction could start with the words of this one.
    pub fn may_continue(&self, instruction: &Instruction) -> bool {
        let words = instruction.words();
        let mut patterns = self.profile.forms_starting(words[0]).map(|form| form.shape().pattern());
        patterns.any(|pattern| pattern.words > instruction.len && has_fixed_bits(pattern, words))
    }

    #[inline]
    pub(crate) fn decode_with(&self, bytes: &[u8], operands: Operands) -> Option<Instruction> {
        let available = &bytes.as_chunks().0[..ENCODED_WORDS.min(bytes.len() / 4)];
        let word = |index| available.get(index).map_or(0, |&bytes| u32::from_le_bytes(bytes));
        let words: Words = std::array::from_fn(word);
        for form in self.profile.forms_starting(words[0]).filter(|&form| matches(form, &words)) {
            let len = form.shape().pattern().words;
            // Filled in place: a copy of what was just written in small parts stalls the processor.
            let mut instruction = Instruction { words, form, len, spelling: Spelling::Plain };
            if self.complete(&mut instruction, operands).is_some()
                && usize::from(instruction.len) <= available.len()
            {
                return Some(instruction);
            }
        }
        None
    }

    /// Takes in an instruction's literal and drops the words after it, if its operands decode.
    #[inline]
    fn complete(&self, instruction: &mut Instruction, operands: Operands) -> Option<()> {
        let len = instruction.len;
        let mut literal_reader = None;
        for slot in instruction.slots() {
            match slot.kind {
                Kind::Value => {
                    let held = slot.held(&instruction.words, self)?;
                    let is_source = slot.options.has(Options::READ) && slot.field != Field::VDST;
                    let may_pass = operands == Operands::Any && is_source;
                    if !may_pass && !slot.class.takes(&held, self) {
                        return None;
                    }
                    if let Held::Literal(size) = held {
                        if self.generation() <= 7 && !slot.class.accepts.has(Accept::LITERAL) {
                            // What LLVM's assembler makes of `lit(0)`; it has no decoder here.
                            instruction.spelling = Spelling::Lit;
                            continue;
                        }
                        instruction.len = instruction.len.max(len + size);
                        // An operand that is always a 32-bit literal needs no `lit`.
                        if slot.class.accepts != Accept::LITERAL {
                            literal_reader.get_or_insert(&slot.class);
                        }
                    }
                }
                Kind::Coded(codec) if !(tables::codec(codec).decodes)(instruction, slot, self) => {
                    return None;
                }
                _ => {}
            }
        }
        instruction.words.get_mut(usize::from(instruction.len)..)?.fill(0);
        if let (Some(class), Some(literal)) = (literal_reader, instruction.literal()) {
            instruction.spelling = self.spelling(class, literal, instruction.len - len);
        }
        Some(())
    }

    /// How to write a literal so that it does not assemble to a shorter encoding.
    fn spelling(&self, class: &Class, literal: u64, words: u8) -> Spelling {
        let bits = match class.ty {
            _ if words == 2 => {
                return if literal >> 32 == 0 { Spelling::Lit64 } else { Spelling::Plain };
            }
            Type::F64 if literal > 64 => literal << 32,
            Type::F16 | Type::BF16 => literal & 0xffff,
            _ => literal,
        };
        if class.ty.inline_code(bits, self).is_some() { Spelling::Lit } else { Spelling::Plain }
    }
}

#[inline]
fn matches(form: Form, words: &Words) -> bool {
    let pattern = form.shape().pattern();
    has_fixed_bits(pattern, words) && pattern.opcode.get(words) == form.opcode()
}

/// Whether `words` agree with a pattern, as far as both go.
#[inline]
fn has_fixed_bits(pattern: &Pattern, words: &[u32]) -> bool {
    let parts = words.iter().zip(&pattern.base).zip(&pattern.fixed);
    parts.fold(0, |wrong, ((word, base), fixed)| wrong | (word ^ base) & fixed) == 0
}
