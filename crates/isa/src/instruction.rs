//! One encoded instruction, and the facts that can be read from it.

use crate::flags::{Accept, Features, Options};
use crate::model::{Field, Form, Kind, Slot, Words};
use crate::register::{File, Register};
use crate::value::Held;
use crate::{Isa, Traits, image, tables};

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

/// A register that an instruction reads or writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Use {
    /// The register.
    pub register: Register,
    /// The field that names it, such as `vdst`; `_` where the encoding implies it.
    pub field: &'static str,
    /// Whether it is read.
    pub is_read: bool,
    /// Whether it is written.
    pub is_written: bool,
    /// For an operand written `.l` or `.h`: whether it is the high half.
    pub high_half: Option<bool>,
}

const FLOWS: [(Traits, Flow); 6] = [
    (Traits::BRANCH, Flow::Branch),
    (Traits::JUMP, Flow::Jump),
    (Traits::CALL, Flow::Call),
    (Traits::INDIRECT_JUMP, Flow::IndirectJump),
    (Traits::INDIRECT_CALL, Flow::IndirectCall),
    (Traits::ENDS, Flow::End),
];

/// Registers that traits say are read and written, and whether each holds a bit for every lane.
const IMPLICIT: [(File, Traits, Traits, bool); 4] = [
    (File::Scc, Traits::READS_SCC, Traits::WRITES_SCC, false),
    (File::Vcc, Traits::READS_VCC, Traits::WRITES_VCC, true),
    (File::Exec, Traits::READS_EXEC, Traits::WRITES_EXEC, true),
    (File::M0, Traits::READS_M0, Traits::WRITES_M0, false),
];

impl Instruction {
    /// The encoding, as little-endian words.
    #[inline]
    pub fn words(&self) -> &[u32] {
        &self.words[..usize::from(self.len)]
    }

    /// The mnemonic, without a suffix such as `_e32`. For a dual instruction, the first one.
    pub fn name(&self) -> &'static str {
        self.form.name().text()
    }

    /// What the instruction is and does.
    #[inline]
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

    /// The value of a bit field, by its name in the encoding's layout.
    pub fn field(&self, name: &str) -> Option<u32> {
        let mut fields = self.form.shape().pattern().fields().iter();
        fields.find(|(field, _)| field.name() == name).map(|(_, bits)| bits.get(&self.words))
    }

    /// The value of a field, or zero where the layout lacks it.
    pub(crate) fn get(&self, field: Field) -> u32 {
        let mut fields = self.form.shape().pattern().fields().iter();
        fields.find(|(name, _)| *name == field).map_or(0, |(_, bits)| bits.get(&self.words))
    }

    /// Sets a field, if the layout has it.
    pub(crate) fn set(&mut self, field: Field, value: u32) {
        if let Some((_, bits)) =
            self.form.shape().pattern().fields().iter().find(|it| it.0 == field)
        {
            bits.set(&mut self.words, value);
        }
    }

    #[inline]
    pub(crate) fn slots(&self) -> &'static [Slot] {
        self.form.shape().slots()
    }

    /// Whether an operand is always a 64-bit literal.
    pub(crate) fn always_has_wide_literal(&self) -> bool {
        self.slots().iter().any(|slot| slot.class.accepts == Accept::LITERAL64)
    }

    /// The first slot of a field.
    pub(crate) fn slot(&self, field: Field) -> Option<&'static Slot> {
        self.slots().iter().find(|slot| slot.field == field)
    }

    /// The register in a slot.
    #[inline]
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

impl Isa {
    /// The registers that an instruction names, then those that it implies. `null` is
    /// left out, and so is `exec` where it only masks lanes.
    pub fn registers<'a>(&'a self, instruction: &'a Instruction) -> impl Iterator<Item = Use> + 'a {
        let named = instruction.slots().iter().filter_map(|slot| {
            let register =
                instruction.register_in(slot, self).filter(|it| it.file != File::Null)?;
            let is_half = register.file == File::Vgpr && slot.class.high.exists();
            Some(Use {
                register,
                field: slot.field.name(),
                is_read: slot.options.has(Options::READ),
                is_written: slot.options.has(Options::WRITTEN),
                high_half: is_half.then(|| slot.class.high.get(&instruction.words)),
            })
        });
        let traits = instruction.traits();
        let implied = IMPLICIT.iter().filter_map(move |&(file, reads, writes, is_mask)| {
            let count = 1 + u8::from(is_mask && self.has(Features::WAVE64));
            traits.has(reads | writes).then_some(Use {
                register: Register::new(file, 0, count),
                field: "_",
                is_read: traits.has(reads),
                is_written: traits.has(writes),
                high_half: None,
            })
        });
        let listed = image::later_addresses(instruction, self).map(|register| Use {
            register,
            field: Field::VADDR.name(),
            is_read: true,
            is_written: false,
            high_half: None,
        });
        named.chain(listed).chain(implied)
    }
}
