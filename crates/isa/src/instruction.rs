//! One encoded instruction, and the facts that can be read from it.

use crate::flags::Accept;
use crate::model::{Bits, Field, Form, Kind, Slot, Words};
use crate::register::Register;
use crate::tables::Slots;
use crate::value::Held;
use crate::{Isa, Role, Traits, tables};

/// One encoded instruction of some instruction set.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub(crate) words: Words,
    pub(crate) form: Form,
    /// The size in words, with any literal.
    pub(crate) len: u8,
    pub(crate) spelling: Spelling,
}

const _: () = assert!(size_of::<Instruction>() == 28);

/// How the literal is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Spelling {
    Plain,
    /// A negative number, for a 64-bit operand.
    Negative,
    /// `lit(…)`.
    Lit,
    /// `lit(…)` around a negative number.
    NegativeLit,
    /// `lit64(…)`.
    Lit64,
}

/// What the source had around one operand's literal. Operands that share it may differ in this.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wrapping {
    Bare = 1,
    Lit,
    Lit64,
}

impl Wrapping {
    /// The spelling bits of the `nth` operand that is the literal. No layout with one has a field there.
    fn place(nth: u8) -> Option<Bits> {
        (nth < 4).then(|| Bits([(184 + 2 * nth, 2), (0, 0), (0, 0)]))
    }
}

/// Where execution goes after an instruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flow {
    /// To the next instruction.
    Next,
    /// To the label.
    Jump,
    /// To the label or the next instruction.
    Branch,
    /// To the label, and back to the next instruction.
    Call,
    /// To an address in registers.
    IndirectJump,
    /// To an address in registers, and back to the next instruction.
    IndirectCall,
    /// Nowhere: the wave ends.
    End,
}

const FLOWS: [(Traits, Flow); 6] = [
    (Traits::BRANCH, Flow::Branch),
    (Traits::JUMP, Flow::Jump),
    (Traits::CALL, Flow::Call),
    (Traits::INDIRECT_JUMP, Flow::IndirectJump),
    (Traits::INDIRECT_CALL, Flow::IndirectCall),
    (Traits::ENDS, Flow::End),
];

impl Form {
    /// An instruction of this form, before its operands go in.
    #[inline(always)]
    pub(crate) fn blank(self) -> Instruction {
        let pattern = self.shape().pattern();
        let mut words = pattern.base;
        pattern.opcode.set(&mut words, self.opcode());
        Instruction { words, form: self, len: pattern.words, spelling: Spelling::Plain }
    }
}

impl Instruction {
    /// Stands in until a form is tried.
    pub(crate) const NONE: Self =
        Self { words: [0; _], form: Form(0), len: 0, spelling: Spelling::Plain };

    /// The encoding, as little-endian words.
    #[inline]
    pub fn words(&self) -> &[u32] {
        &self.words[..usize::from(self.len)]
    }

    /// The mnemonic, without a suffix such as `_e32`. For a dual instruction, the first one.
    pub fn name(&self) -> &'static str {
        self.form.name().text()
    }

    /// What is printed after the mnemonic, such as `_e32`; often nothing.
    pub fn suffix(&self) -> &'static str {
        self.form.shape().suffix().text()
    }

    /// What the instruction is and does.
    #[inline(always)]
    pub fn traits(&self) -> Traits {
        self.form.traits()
    }

    /// Where execution goes next.
    pub fn flow(&self) -> Flow {
        let traits = self.traits();
        FLOWS.iter().find(|(flag, _)| traits.has(*flag)).map_or(Flow::Next, |&(_, flow)| flow)
    }

    /// The distance in bytes from the end of the instruction to its label.
    pub fn branch_offset(&self) -> Option<i64> {
        let has_label = self.traits().has(Traits::JUMP | Traits::BRANCH | Traits::CALL);
        has_label.then(|| 4 * i64::from(self.words[0] as i16))
    }

    /// The literal, which takes the instruction's last one or two words.
    #[inline]
    pub fn literal(&self) -> Option<u64> {
        match self.words()[usize::from(self.form.shape().pattern().words)..] {
            [low] => Some(low.into()),
            [low, high] => Some(u64::from(high) << 32 | u64::from(low)),
            _ => None,
        }
    }

    /// The value of a bit field, if the encoding has it.
    pub fn get(&self, field: Field) -> Option<u32> {
        self.bits_of(field).map(|bits| bits.get(&self.words))
    }

    /// The value of a field, or zero where the layout lacks it.
    pub(crate) fn value(&self, field: Field) -> u32 {
        self.get(field).unwrap_or(0)
    }

    /// Sets a field, if the layout has it.
    pub(crate) fn set(&mut self, field: Field, value: u32) {
        if let Some(bits) = self.bits_of(field) {
            bits.set(&mut self.words, value);
        }
    }

    fn bits_of(&self, field: Field) -> Option<Bits> {
        let mut fields = self.form.shape().pattern().fields().iter();
        fields.find(|(name, _)| *name == field).map(|&(_, bits)| bits)
    }

    #[inline]
    pub(crate) fn slots(&self) -> Slots {
        self.form.shape().slots()
    }

    /// Whether an operand is always a 64-bit literal.
    pub(crate) fn always_has_wide_literal(&self) -> bool {
        self.slots().any(|slot| slot.class.accepts == Accept::LITERAL64)
    }

    /// Whether a slot is a source of a mixed FMA that `op_sel_hi` leaves a 32-bit float.
    pub(crate) fn reads_single(&self, slot: &Slot) -> bool {
        let number =
            [Field::SRC0, Field::SRC1, Field::SRC2].iter().position(|&it| it == slot.field);
        slot.class.accepts.intersects(Accept::MAY_BE_SINGLE)
            && number.is_some_and(|number| self.value(Field::OP_SEL_HI) >> number & 1 == 0)
    }

    /// How the `nth` operand that is the literal was written, if the instruction came from source.
    pub(crate) fn wrapping(&self, nth: u8) -> Option<Wrapping> {
        let code = Wrapping::place(nth)?.get(&self.words);
        [Wrapping::Bare, Wrapping::Lit, Wrapping::Lit64].into_iter().find(|&it| it as u32 == code)
    }

    /// Notes how the next operand that is the literal was written.
    pub(crate) fn add_wrapping(&mut self, wrapping: Wrapping) {
        let mut places = (0..).map_while(Wrapping::place);
        if let Some(free) = places.find(|place| place.get(&self.words) == 0) {
            free.set(&mut self.words, wrapping as u32);
        }
    }

    /// Appends a 32-bit literal that one operand has, with nothing written around it.
    pub(crate) fn push_literal(&mut self, value: u32) {
        self.words[usize::from(self.len)] = value;
        self.len += 1;
        self.add_wrapping(Wrapping::Bare);
    }

    /// The first slot of a field.
    pub(crate) fn slot(&self, field: Field) -> Option<&'static Slot> {
        self.slots().find(|slot| slot.field == field)
    }

    /// The first slot with a role.
    pub(crate) fn slot_with(&self, role: Role) -> Option<&'static Slot> {
        self.slots().find(|slot| slot.role == role)
    }

    /// The register in a slot.
    #[inline(always)]
    pub(crate) fn register_in(&self, slot: &Slot, isa: &Isa) -> Option<Register> {
        match slot.kind {
            Kind::Value => match slot.held(&self.words, isa)? {
                Held::Register(register) => Some(register),
                _ => None,
            },
            Kind::Coded(codec) => (tables::codec(codec).register)(self, slot, isa),
            Kind::Word => None,
        }
    }
}
