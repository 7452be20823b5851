//! What a form does with [plain](super::plain) operands, worked out once from its slots.
//!
//! A recipe covers the form's first operands, up to one with syntax of its own. For each, two masks
//! say which operands the general parser would take as they are, and which it would refuse. It is
//! left to decide on all others.

use std::ops::{Range, RangeInclusive};

use super::plain::{Facts, Plain};
use crate::codecs::Operands;
use crate::constant::{FLOAT_CODES, INTEGER_CODES, LITERAL};
use crate::flags::{Accept, Options};
use crate::model::{Class, Form, Kind, Slot, Type, Words};
use crate::register::{FIRST_VGPR, File, Register, VECTOR_REGISTERS};
use crate::value::LOW_REGISTERS;
use crate::{Assembled, Instruction, Isa, RegisterCounts, rules, tables};

/// The most operands that a recipe covers.
pub(super) const MOST_STEPS: usize = 12;

const CONSTANTS: Facts =
    Facts::SMALL_INTEGER.union(Facts::INLINE_BITS).union(Facts::INLINE_FLOAT).union(Facts::LITERAL);
/// What a vector instruction may read over the constant bus.
const SCALARS: Facts = (Facts::SGPR.union(Facts::VCC).union(Facts::EXEC))
    .union(Facts::M0.union(Facts::NULL).union(Facts::LITERAL));
/// What needs bits outside the operand's field.
const MARKED: Facts =
    Facts::NEG.union(Facts::ABS).union(Facts::HIGH_HALF).union(Facts::AGPR).union(Facts::LITERAL);

pub(super) struct Recipe {
    /// The instruction with zeros in the fields of the steps.
    pub blank: Instruction,
    /// Its part of the list of all steps.
    steps: Range<u32>,
    /// The first slot after the steps.
    pub next_slot: u8,
    /// If the statement may end after the steps with no rule left to check: how many of them may
    /// read a scalar.
    pub free_scalars: Option<u8>,
}

/// How one operand is encoded.
#[derive(Clone, Copy)]
pub(super) struct Step {
    /// An operand with no other facts than these is taken.
    takes: Facts,
    /// An operand with any of these facts is refused.
    refuses: Facts,
    /// An operand with any of these facts counts as a scalar that is read.
    scalars: Facts,
    /// The field holds `(code - base) >> scale`, at bit `shift` of word `word`.
    base: u16,
    scale: u8,
    word: u8,
    shift: u8,
    /// The place of its slot in the form.
    pub slot: u8,
}

impl Recipe {
    /// Works out a form's recipe, and appends its steps.
    pub fn new(form: Form, isa: &Isa, steps: &mut Vec<Step>) -> Self {
        let (mut blank, first) = (form.blank(), steps.len());
        let (mut filled, mut next_slot) = (Words::default(), 0);
        let is_written = |slot: &Slot| !slot.options.intersects(Options::IMPLIED);
        let written = (0..).zip(form.shape().slots()).filter(|(_, slot)| is_written(slot));
        for (index, slot) in written.take(MOST_STEPS) {
            // Steps only set bits, so two of them cannot share a field.
            let step = Step::new(index, slot, isa).filter(|_| slot.bits.get(&filled) == 0);
            let Some(step) = step else { break };
            if slot.kind != Kind::Word {
                slot.bits.set(&mut filled, u32::MAX);
                slot.bits.set(&mut blank.words, 0);
            }
            steps.push(step);
            next_slot = index + 1;
        }
        let is_optional =
            |slot: &Slot| slot.options.contains(Options::MODIFIER | Options::OPTIONAL);
        let mut rest = form.shape().slots().skip(next_slot.into());
        let may_end = rest.all(|slot| !is_written(slot) || is_optional(slot));
        let implied = form.shape().slots().filter(|slot| !is_written(slot)).count() as u8;
        let free_scalars = rules::free_scalars(form, isa).filter(|_| may_end);
        let free_scalars = free_scalars.and_then(|free| free.checked_sub(implied));
        Self { blank, steps: first as u32..steps.len() as u32, next_slot, free_scalars }
    }

    #[inline(always)]
    pub fn steps_in<'a>(&self, all: &'a [Step]) -> &'a [Step] {
        &all[self.steps.start as usize..self.steps.end as usize]
    }
}

impl Step {
    fn new(index: u8, slot: &Slot, isa: &Isa) -> Option<Self> {
        let only = |takes: Facts, base| {
            let takes = takes | Facts::SYMBOLIC;
            let (refuses, scalars) = (!takes, Facts::empty());
            Self { takes, refuses, scalars, base, scale: 0, word: 0, shift: 0, slot: index }
        };
        let vcc = |count| {
            let (code, _) = Register::new(File::Vcc, 0, count).code(isa)?;
            Some(only(Facts::VCC | Facts::width(count), code))
        };
        match slot.kind {
            _ if slot.options.intersects(Options::MODIFIER) => None,
            Kind::Word => match slot.keyword.text() {
                "off" => Some(only(Facts::OFF, 0)),
                "vcc" => vcc(2),
                "vcc_lo" => vcc(1),
                _ => None,
            },
            Kind::Value => Self::for_value(index, slot, isa),
            Kind::Coded(codec) => match tables::codec(codec).operands {
                Operands::Own => None,
                Operands::Joint => Some(only(Facts::JOINT, 0)),
                Operands::Value(as_value) => Self::for_value(index, &as_value(slot), isa),
            },
        }
    }

    fn for_value(index: u8, slot: &Slot, isa: &Isa) -> Option<Self> {
        let (class, (start, width)) = (&slot.class, slot.bits.0[0]);
        if class.scalar.exists() || start >= 128 {
            return None;
        }
        let fits = |codes: &RangeInclusive<u16>| {
            *codes.start() >= class.base && (codes.end() - class.base) >> class.shift >> width == 0
        };
        let (mut takes, mut refuses) = (Facts::SYMBOLIC, Facts::JOINT);
        for (facts, kind, codes) in kinds(class, isa) {
            takes.set(facts, class.takes_kind(kind) && codes.is_some_and(|codes| fits(&codes)));
            refuses.set(facts, !class.takes_kind(kind));
        }
        // The general parser may give a constant another code or size, by the operand's type.
        let constants = Accept::INLINE | Accept::LITERAL | Accept::LITERAL64;
        refuses.set(CONSTANTS | Facts::OFF, !class.accepts.intersects(constants));
        if !matches!(class.ty, Type::B32 | Type::F32) {
            takes -= Facts::INLINE_BITS | Facts::LITERAL;
            if !matches!(class.ty, Type::F16 | Type::F64) {
                takes -= Facts::INLINE_FLOAT;
            }
        }
        let own_width = Facts::width(class.words);
        takes |= (own_width - Facts::RARE_WIDTH) | Facts::HIGH_HALF;
        if class.accepts.intersects(Accept::DROPS_UPPER) {
            refuses -= Facts::VGPR;
        } else {
            refuses |= Facts::WIDTHS - own_width;
        }
        let marks = [
            (Facts::ODD, !class.needs_even_start(isa), false),
            (Facts::UPPER, !class.accepts.intersects(Accept::LOW128), false),
            (Facts::NEG, class.neg.is_encoded(), class.neg.exists()),
            (Facts::ABS, class.abs.is_encoded(), class.abs.exists()),
        ];
        for (fact, is_taken, is_tolerated) in marks {
            takes.set(fact, is_taken);
            refuses.set(fact, !is_taken && !is_tolerated);
        }
        let scalars = if slot.options.intersects(Options::READ) { SCALARS } else { Facts::LITERAL };
        let (base, scale, word, shift) = (class.base, class.shift, start / 32, start % 32);
        Some(Self { takes, refuses, scalars, base, scale, word, shift, slot: index })
    }
}

/// How far a recipe has got with a statement.
pub(super) struct Progress {
    pub assembled: Assembled,
    /// How many operands have been encoded, and all their facts.
    pub steps: usize,
    pub facts: Facts,
    pub scalar_reads: u8,
    /// The bits of the literal among them, and whether it was written as a negative number.
    pub literal: Option<(u32, bool)>,
}

impl Progress {
    pub const NONE: Self = Self {
        assembled: Assembled {
            instruction: Instruction::NONE,
            fixup: None,
            registers: RegisterCounts { sgprs: 0, vgprs: 0, agprs: 0 },
        },
        steps: 0,
        facts: Facts::empty(),
        scalar_reads: 0,
        literal: None,
    };

    /// Starts again from a recipe's blank, and encodes as many operands as its steps take. False if
    /// a step refuses its operand.
    #[inline(never)]
    pub fn follow(&mut self, blank: &Instruction, steps: &[Step], operands: &[Plain]) -> bool {
        self.assembled.instruction = *blank;
        let (mut done, mut facts, mut scalar_reads, mut reach) = (0, Facts::empty(), 0, [0; 4]);
        for (step, operand) in steps.iter().zip(operands) {
            if !step.takes.contains(operand.facts) {
                if step.refuses.intersects(operand.facts) {
                    return false;
                }
                break;
            }
            let field = u32::from(operand.code.wrapping_sub(step.base)) >> step.scale;
            self.assembled.instruction.words[usize::from(step.word % 4)] |= field << step.shift;
            let used = &mut reach[usize::from(operand.reach.1 % 4)];
            *used = operand.reach.0.max(*used);
            scalar_reads += u8::from(step.scalars.intersects(operand.facts));
            (done, facts) = (done + 1, facts | operand.facts);
        }
        self.assembled.registers =
            RegisterCounts { sgprs: reach[0], vgprs: reach[1], agprs: reach[2] };
        (self.steps, self.facts, self.scalar_reads, self.literal) =
            (done, facts, scalar_reads, None);
        if facts.intersects(MARKED) {
            self.add_marks(blank, &steps[..done], operands);
        }
        true
    }

    /// Encodes what lies outside the operands' fields.
    #[inline(never)]
    fn add_marks(&mut self, blank: &Instruction, steps: &[Step], operands: &[Plain]) {
        let instruction = &mut self.assembled.instruction;
        let marked = steps.iter().zip(operands).enumerate();
        for (index, (step, operand)) in marked.filter(|it| it.1.1.facts.intersects(MARKED)) {
            if !operand.facts.contains(Facts::LITERAL) {
                let Some(Slot { class, .. }) = instruction.slots().nth(step.slot.into()) else {
                    continue;
                };
                let marks = [
                    (Facts::NEG, class.neg),
                    (Facts::ABS, class.abs),
                    (Facts::HIGH_HALF, class.high),
                    (Facts::AGPR, class.acc),
                ];
                let own = marks.into_iter().filter(|mark| operand.facts.contains(mark.0));
                own.for_each(|mark| mark.1.set(&mut instruction.words));
            } else if self.literal.replace((operand.literal, operand.is_negative)).is_none() {
                instruction.push_literal(operand.literal);
            } else {
                // Whether two operands may share the literal is for the general parser to say.
                self.follow(blank, &steps[..index], operands);
                return;
            }
        }
    }
}

/// Each kind of plain operand, the flag that accepts it, and its codes if the processor has it.
#[inline(always)]
fn kinds(class: &Class, isa: &Isa) -> [(Facts, Accept, Option<RangeInclusive<u16>>); 12] {
    let is_low = class.accepts.intersects(Accept::LOW128);
    let vectors = if is_low { LOW_REGISTERS } else { VECTOR_REGISTERS };
    let vectors = || Some(FIRST_VGPR..=FIRST_VGPR + vectors - 1);
    let special = |file| Register::new(file, 0, 1).code(isa).map(|(code, _)| code..=code);
    // No code of the other special registers is lower than `vcc`'s, or higher than `exec`'s.
    let between =
        || special(File::Vcc).zip(special(File::Exec)).map(|(a, b)| *a.start()..=*b.end());
    [
        (Facts::VGPR, Accept::VGPR, vectors()),
        (Facts::AGPR, Accept::AGPR, vectors()),
        (Facts::HALF, Accept::HALF, vectors()),
        (Facts::SGPR, Accept::SGPR, Some(0..=File::Sgpr.size(isa) - 1)),
        (Facts::VCC, Accept::VCC, special(File::Vcc)),
        (Facts::EXEC, Accept::EXEC, special(File::Exec)),
        (Facts::M0, Accept::M0, between()),
        (Facts::NULL, Accept::NULL, between()),
        (Facts::SMALL_INTEGER, Accept::INLINE, Some(INTEGER_CODES)),
        (Facts::INLINE_BITS, Accept::INLINE, Some(*INTEGER_CODES.start()..=*FLOAT_CODES.end())),
        (Facts::INLINE_FLOAT, Accept::INLINE, Some(FLOAT_CODES)),
        (Facts::LITERAL, Accept::LITERAL, Some(LITERAL..=LITERAL)),
    ]
}
