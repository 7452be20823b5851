//! An instruction's operands by their roles, and the registers that it reads and writes.

use crate::codecs::has_signed_offset;
use crate::constant::Inline;
use crate::flags::{Features, Options};
use crate::model::{Field, Kind, Slot};
use crate::register::{File, Register};
use crate::value::Held;
use crate::{Instruction, Isa, Traits, image};

/// What an operand is for. `tables/encodings.txt` gives each field its role.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// The result in the vector result's field. A VOP3 comparison and `v_readlane` have a scalar
    /// register there.
    Dest,
    /// The result of a scalar instruction, or the carry out of a vector one. `s_cmpk_*` and
    /// `s_setreg` read this operand.
    ScalarDest,
    /// The first source of a scalar or vector instruction.
    Src0,
    /// The second source.
    Src1,
    /// The third source, or the lane mask that a VOP3 instruction reads.
    Src2,
    /// The scale of a matrix product's factor.
    Scale,
    /// An address, or an offset or index, in vector registers.
    Address,
    /// A base address in scalar registers; for a scalar buffer access, the buffer's descriptor.
    ScalarAddress,
    /// An offset in a scalar register or, for a buffer, an inline constant.
    ScalarOffset,
    /// A constant offset; the first, where an LDS instruction has two.
    Offset,
    /// The second constant offset of an LDS instruction.
    SecondOffset,
    /// What a vector memory instruction stores or, in buffers and images, loads.
    Data,
    /// The second value of an LDS instruction.
    SecondData,
    /// What a scalar memory instruction loads or stores.
    ScalarData,
    /// The descriptor of a buffer or an image, or a part of a tensor's.
    Resource,
    /// The descriptor of a sampler.
    Sampler,
    /// A value that is exported.
    Export,
    /// The constant that the instruction holds in a field, such as the 16 bits of SOPK and SOPP.
    Immediate,
    /// An operand that is always the literal, as in `v_fmaak_f32`.
    Literal,
    /// A register that no field names, such as the `vcc` of a 32-bit comparison.
    Implied,
    /// No operand, but `::` and the second mnemonic of a dual instruction.
    SecondMnemonic,
    /// Anything else.
    Other,
}

/// What an operand holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum OperandValue {
    /// A register or a range, `null` included.
    Register(Register),
    /// An inline integer, or the number in a field. An offset has its sign; other fields have none.
    Integer(i64),
    /// An inline float.
    InlineFloat,
    /// The literal's 32 or 64 bits.
    Literal(u64),
}

/// A register that an instruction reads or writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Use {
    /// The register.
    pub register: Register,
    /// Which operand it is.
    pub role: Role,
    /// Whether it belongs to the second instruction of a dual pair.
    pub is_second_half: bool,
    /// Whether it is read.
    pub is_read: bool,
    /// Whether it is written.
    pub is_written: bool,
    /// For an operand written `.l` or `.h`: whether it is the high half.
    pub high_half: Option<bool>,
}

const SECOND_HALF: [Field; 4] = [Field::VDSTY, Field::SRC0Y, Field::SRC1Y, Field::SRC2Y];

/// Registers that traits say are read and written, and whether each holds a bit for every lane.
static IMPLICIT: [(File, Traits, Traits, bool); 4] = [
    (File::Scc, Traits::READS_SCC, Traits::WRITES_SCC, false),
    (File::Vcc, Traits::READS_VCC, Traits::WRITES_VCC, true),
    (File::Exec, Traits::READS_EXEC, Traits::WRITES_EXEC, true),
    (File::M0, Traits::READS_M0, Traits::WRITES_M0, false),
];

const ANY_IMPLICIT: Traits = {
    let (mut any, mut row) = (Traits::EMPTY, 0);
    while row < IMPLICIT.len() {
        any = any.with(IMPLICIT[row].1).with(IMPLICIT[row].2);
        row += 1;
    }
    any
};

impl Isa {
    /// The registers that an instruction names, then those that it implies. `null` is
    /// left out, and so is `exec` where it only masks lanes, and `vcc` where it ends a list of SGPRs.
    pub fn registers<'a>(&'a self, instruction: &'a Instruction) -> impl Iterator<Item = Use> + 'a {
        let named = instruction.slots().filter_map(|slot| {
            let register =
                instruction.register_in(slot, self).filter(|it| it.file != File::Null)?;
            let past_sgprs = || (register.end() - File::Sgpr.size(self)) as u8;
            let count = register.count - if register.reaches_vcc(self) { past_sgprs() } else { 0 };
            let is_half = register.file == File::Vgpr && slot.class.high.exists();
            Some(Use {
                register: Register { count, ..register },
                role: slot.role,
                is_second_half: SECOND_HALF.contains(&slot.field),
                is_read: slot.options.intersects(Options::READ),
                is_written: slot.options.intersects(Options::WRITTEN),
                high_half: is_half.then(|| slot.class.high.get(&instruction.words)),
            })
        });
        let traits = instruction.traits();
        let candidates = if traits.has(ANY_IMPLICIT) { &IMPLICIT[..] } else { &[] };
        let implied = candidates.iter().filter_map(move |&(file, reads, writes, is_mask)| {
            let count = 1 + u8::from(is_mask && self.has(Features::WAVE64));
            traits.has(reads | writes).then_some(Use {
                register: Register::new(file, 0, count),
                role: Role::Implied,
                is_second_half: false,
                is_read: traits.has(reads),
                is_written: traits.has(writes),
                high_half: None,
            })
        });
        let listed = image::later_addresses(instruction, self).map(|register| Use {
            register,
            role: Role::Address,
            is_second_half: false,
            is_read: true,
            is_written: false,
            high_half: None,
        });
        named.chain(listed).chain(implied)
    }

    /// What the first operand with a role holds. For a dual instruction, that is the first half's.
    pub fn operand(&self, instruction: &Instruction, role: Role) -> Option<OperandValue> {
        let slot = instruction.slot_with(role)?;
        if slot.kind != Kind::Value {
            let register = instruction.register_in(slot, self).map(OperandValue::Register);
            return register.or(Some(OperandValue::Integer(self.field_number(instruction, slot))));
        }
        Some(match slot.held(&instruction.words, self)? {
            Held::Register(register) => OperandValue::Register(register),
            Held::Inline(Inline::Integer(value)) => OperandValue::Integer(value),
            Held::Inline(Inline::Float(_)) => OperandValue::InlineFloat,
            Held::Literal(_) => OperandValue::Literal(instruction.literal()?),
        })
    }

    /// The number in a field that holds no operand code.
    fn field_number(&self, instruction: &Instruction, slot: &Slot) -> i64 {
        let (bits, width) = (slot.bits.get(&instruction.words), slot.bits.encoded_width());
        let is_signed = slot.role == Role::Offset && has_signed_offset(instruction, self);
        let spare = 64 - width.max(1);
        let top = i64::from(bits) << spare;
        if is_signed { top >> spare } else { (top as u64 >> spare) as i64 }
    }
}
