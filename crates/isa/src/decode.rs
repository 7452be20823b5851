//! From bytes to an instruction.

use std::ops::RangeInclusive;

use crate::constant::{LITERAL, LITERAL64};
use crate::flags::{Accept, Features, Options};
use crate::instruction::Spelling;
use crate::model::{Bits, Class, ENCODED_WORDS, Field, Form, Kind, Mask, Pattern, Type, Words};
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

/// The operand codes that stand for an extension word, with the generations that have each: SDWA,
/// DPP, and the two of DPP8.
const EXTENSIONS: [(u32, RangeInclusive<u8>); 4] =
    [(0xf9, 8..=10), (0xfa, 8..=u8::MAX), (0xe9, 10..=u8::MAX), (0xea, 10..=u8::MAX)];
/// Only a vector source has this many bits, and only there can an extension's code stand.
const VECTOR_SOURCE_WIDTH: u32 = 9;

impl Isa {
    /// The instruction at the start of `bytes`, if LLVM would decode it.
    pub fn decode(&self, bytes: &[u8]) -> Option<Instruction> {
        self.decode_with(bytes, Operands::Acceptable)
    }

    /// The instruction that the hardware sees at the start of `bytes`.
    ///
    /// Unlike [`Self::decode`], this takes words whose unused fields differ from LLVM's. The
    /// instruction keeps its real words, and [`Self::canonical`] gives LLVM's.
    pub fn decode_lenient(&self, bytes: &[u8]) -> Option<Instruction> {
        self.decode(bytes).or_else(|| self.decode_nearest(bytes))
    }

    /// Of the forms whose identifying bits match, the one whose other fixed bits differ least.
    #[cold]
    fn decode_nearest(&self, bytes: &[u8]) -> Option<Instruction> {
        let words = words_of(bytes);
        let forms = self.profile.forms_starting(words[0]);
        let identified = forms.filter(|&form| matches(form, &words, |pattern| pattern.identifying));
        let readings = identified
            .filter_map(|form| self.read(form, &words, bytes.len(), Operands::Acceptable));
        readings.min_by_key(|instruction| {
            let pattern = instruction.form.shape().pattern();
            differences(pattern, pattern.fixed, &words).map(u32::count_ones).sum::<u32>()
        })
    }

    /// An instruction that this instruction set decoded, with its unused bits as LLVM writes them.
    pub fn canonical(&self, instruction: &Instruction) -> Instruction {
        let (pattern, mut canonical) = (instruction.form.shape().pattern(), *instruction);
        let words = canonical.words.iter_mut().zip(pattern.base).zip(pattern.used.words());
        for ((word, base), used) in words.take(pattern.words.into()) {
            *word = *word & used | base & !used;
        }
        canonical
    }

    /// The size in bytes that its encoding gives an instruction that does not decode. `None` if
    /// the first word of `bytes` has no encoding, or `bytes` ends early.
    pub fn encoded_length(&self, bytes: &[u8]) -> Option<usize> {
        let words = words_of(bytes);
        let encoding = self.profile.encoding_of(words[0])?;
        let sources = encoding.sources.iter().map(|&source| self.words_after(source, &words));
        let more = sources.max().unwrap_or(0) + encoding.more_words.get(&words) as usize;
        Some(4 * (usize::from(encoding.words) + more)).filter(|&length| length <= bytes.len())
    }

    /// The name of an instruction's encoding, such as `VOP3`.
    pub fn encoding_name(&self, instruction: &Instruction) -> Option<&'static str> {
        self.profile.encoding_of(instruction.words[0]).map(|encoding| encoding.name.text())
    }

    /// The words that a source's operand code adds to its instruction.
    fn words_after(&self, source: Bits, words: &Words) -> usize {
        let code = source.get(words);
        let is_extension = |(marker, generations): &(u32, RangeInclusive<u8>)| {
            code == *marker && generations.contains(&self.generation())
        };
        match code as u16 {
            LITERAL => 1,
            LITERAL64 if self.has(Features::GFX125) => 2,
            _ => (source.width() == VECTOR_SOURCE_WIDTH && EXTENSIONS.iter().any(is_extension))
                .into(),
        }
    }

    /// Whether some longer instruction could start with the words of this one.
    pub fn may_continue(&self, instruction: &Instruction) -> bool {
        let words = instruction.words();
        let mut patterns = self.profile.forms_starting(words[0]).map(|form| form.shape().pattern());
        patterns.any(|it| it.words > instruction.len && agrees(it, it.identifying, words))
    }

    #[inline]
    pub(crate) fn decode_with(&self, bytes: &[u8], operands: Operands) -> Option<Instruction> {
        let words = words_of(bytes);
        let forms = self.profile.forms_starting(words[0]);
        let mut matching = forms.filter(|&form| matches(form, &words, |pattern| pattern.fixed));
        matching.find_map(|form| self.read(form, &words, bytes.len(), operands))
    }

    /// `words` as an instruction of one form, if its operands decode within `available` bytes.
    #[inline(always)]
    fn read(
        &self,
        form: Form,
        words: &Words,
        available: usize,
        operands: Operands,
    ) -> Option<Instruction> {
        let len = form.shape().pattern().words;
        let mut instruction = Instruction { words: *words, form, len, spelling: Spelling::Plain };
        self.complete(&mut instruction, operands)?;
        (usize::from(instruction.len) <= ENCODED_WORDS.min(available / 4)).then_some(instruction)
    }

    /// Takes in an instruction's literal and drops the words after it, if its operands decode.
    #[inline(always)]
    fn complete(&self, instruction: &mut Instruction, operands: Operands) -> Option<()> {
        let len = instruction.len;
        let mut literal_reader = None;
        for slot in instruction.slots() {
            match slot.kind {
                Kind::Value => {
                    let held = slot.held(&instruction.words, self)?;
                    let is_source =
                        slot.options.intersects(Options::READ) && slot.field != Field::VDST;
                    let may_pass = operands == Operands::Any && is_source;
                    if !may_pass && !slot.class.takes(&held, self) {
                        return None;
                    }
                    if let Held::Literal(size) = held {
                        if self.generation() <= 7 && !slot.class.accepts.intersects(Accept::LITERAL)
                        {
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
                let looks_inline = class.accepts.intersects(Accept::INLINE)
                    && class.ty.inline_code(literal, self).is_some();
                let looks_shorter = looks_inline || literal >> 32 == 0;
                return if looks_shorter { Spelling::Lit64 } else { Spelling::Plain };
            }
            Type::F64 if literal > 64 => literal << 32,
            Type::F16 | Type::BF16 => literal & 0xffff,
            _ => literal,
        };
        if class.ty.inline_code(bits, self).is_some() { Spelling::Lit } else { Spelling::Plain }
    }
}

/// The words that an instruction at the start of `bytes` may have, with zeros past their end.
#[inline]
fn words_of(bytes: &[u8]) -> Words {
    if let Some(whole) = bytes.first_chunk::<{ 4 * ENCODED_WORDS }>() {
        let word = |index| whole.as_chunks().0.get(index).copied().map_or(0, u32::from_le_bytes);
        return std::array::from_fn(word);
    }
    let available = &bytes.as_chunks().0[..ENCODED_WORDS.min(bytes.len() / 4)];
    std::array::from_fn(|index| available.get(index).map_or(0, |&word| u32::from_le_bytes(word)))
}

/// Whether `words` have a form's opcode, and its pattern's bits under a mask.
#[inline]
fn matches(form: Form, words: &Words, mask: impl Fn(&Pattern) -> Mask) -> bool {
    let pattern = form.shape().pattern();
    agrees(pattern, mask(pattern), words) && pattern.opcode.get(words) == form.opcode()
}

/// [`matches`], whatever the bits under `ignored` are.
pub(crate) fn matches_outside(
    form: Form,
    words: &Words,
    ignored: &[u32; ENCODED_WORDS],
    mask: impl Fn(&Pattern) -> Mask,
) -> bool {
    let pattern = form.shape().pattern();
    let mut wrong = differences(pattern, mask(pattern), words).zip(ignored);
    wrong.all(|(wrong, ignored)| wrong & !ignored == 0)
        && pattern.opcode.get(words) == form.opcode()
}

#[inline]
fn agrees(pattern: &Pattern, mask: Mask, words: &[u32]) -> bool {
    differences(pattern, mask, words).fold(0, |any, wrong| any | wrong) == 0
}

/// The bits under a mask in which each word differs from a pattern, as far as both go.
#[inline]
fn differences(pattern: &Pattern, mask: Mask, words: &[u32]) -> impl Iterator<Item = u32> {
    let parts = words.iter().zip(&pattern.base).zip(mask.words());
    parts.map(|((word, base), mask)| (word ^ base) & mask)
}
