//! Instructions as llvm-mc shows them, where that differs from what the bits mean.
//!
//! llvm-mc prints an operand that its instruction does not take, with a remark. It also shows an
//! instruction as it would encode it again, which can change the bits. Only `gfxas mc` wants this.

use crate::constant::{Inline, LITERAL, LITERAL64, float_bits_of};
use crate::decode::Operands;
use crate::flags::{Accept, Features};
use crate::instruction::Spelling;
use crate::model::{Class, Kind, Type};
use crate::print::Printer;
use crate::value::Held;
use crate::{Field, File, Instruction, Isa, Register, Traits, image};

impl Isa {
    /// The instruction at the start of `bytes` as llvm-mc shows it, and the bytes that it takes.
    pub fn decode_as_llvm(&self, bytes: &[u8]) -> Option<(Instruction, usize)> {
        // Of two readings LLVM takes the longer, sound or not.
        let readings = [self.decode_with(bytes, Operands::Any), self.decode(bytes)];
        let mut instruction =
            readings.into_iter().flatten().max_by_key(|it| it.form.shape().pattern().words)?;
        let size = 4 * instruction.words().len();
        instruction = self.canonical(&instruction);
        self.rewrite_short_constants(&mut instruction);
        self.align_scalar_tuples(&mut instruction);
        if instruction.traits().has(Traits::IMAGE) {
            instruction = self.without_unused_addresses(instruction);
        }
        Some((instruction, size))
    }

    /// Like [`Self::print`], with llvm-mc's remarks and omissions.
    pub fn print_as_llvm(
        &self,
        instruction: &Instruction,
        symbolic: Option<&str>,
        out: &mut String,
    ) {
        Printer::new(self, instruction, symbolic, out, true).instruction();
    }

    /// The instruction whose bits llvm-mc lists. It puts the value of a constant, not its code, in
    /// a field that takes none.
    pub fn encoding_as_llvm(&self, instruction: &Instruction) -> Instruction {
        let mut listed = *instruction;
        for slot in instruction.slots().filter(|slot| slot.kind == Kind::Value) {
            let value = match slot
                .held(&instruction.words, self)
                .filter(|held| is_invalid(&slot.class, held, self))
            {
                Some(Held::Inline(Inline::Integer(value))) => value as u32,
                Some(Held::Inline(Inline::Float(_))) => {
                    float_bits_of(slot.code(&instruction.words), slot.class.ty).unwrap_or(0)
                }
                Some(Held::Literal(_)) => {
                    listed.len = instruction.form.shape().pattern().words;
                    instruction.words[usize::from(listed.len)]
                }
                _ => continue,
            };
            slot.bits.set(&mut listed.words, value);
        }
        if !(self.has(Features::LLVM23) && listed.spelling == Spelling::Lit) {
            widen_literal(&mut listed);
        }
        listed
    }

    /// LLVM reads a misaligned tuple of scalar registers as the aligned one below it.
    fn align_scalar_tuples(&self, instruction: &mut Instruction) {
        for slot in instruction.slots().filter(|slot| slot.kind == Kind::Value) {
            let is_tuple =
                |it: &Register| matches!(it.file, File::Sgpr | File::Ttmp) && it.count > 1;
            if let Some(tuple) = instruction.register_in(slot, self).filter(is_tuple) {
                let excess = (tuple.index % tuple.scalar_alignment()) >> slot.class.shift;
                let aligned = slot.bits.get(&instruction.words) - u32::from(excess);
                slot.bits.set(&mut instruction.words, aligned);
            }
        }
    }

    /// LLVM writes zeros after the last address of a list, and on gfx10 no more words than it needs.
    fn without_unused_addresses(&self, mut instruction: Instruction) -> Instruction {
        let Some(slot) = instruction.slot(Field::VADDR).filter(|it| it.kind != Kind::Value) else {
            return instruction;
        };
        let listed = image::address(&instruction, slot, self).count();
        for unused in listed..image::list_room(&instruction, self).into() {
            image::place(slot, unused).set(&mut instruction.words, 0);
        }
        let needed_words = (listed as u32 - 1).div_ceil(4);
        if needed_words == 0 || needed_words >= instruction.value(Field::NSA) {
            return instruction;
        }
        instruction.set(Field::NSA, needed_words);
        let bytes: Vec<_> =
            instruction.words().iter().flat_map(|word| word.to_le_bytes()).collect();
        self.decode_with(&bytes, Operands::Any).unwrap_or(instruction)
    }

    /// LLVM keeps 16 bits of a 16-bit float's literal. LLVM 22 also turns an inline float that a
    /// 16-bit integer operand reads into a literal.
    fn rewrite_short_constants(&self, instruction: &mut Instruction) {
        let size = instruction.form.shape().pattern().words;
        let values = instruction.slots().filter(|slot| slot.kind == Kind::Value);
        for slot in values.filter(|slot| {
            slot.class.ty.size() == 16 && slot.class.accepts.intersects(Accept::INLINE)
        }) {
            let code = slot.code(&instruction.words);
            if code == LITERAL && slot.class.ty != Type::B16 {
                instruction.words[usize::from(size)] &= 0xffff;
            } else if let (Type::B16, Some(bits)) = (slot.class.ty, float_bits_of(code, Type::F16))
                && !self.has(Features::LLVM23)
            {
                slot.bits.set(&mut instruction.words, LITERAL.into());
                if instruction.len == size {
                    instruction.words[usize::from(size)] = bits;
                    instruction.len += u8::from(slot.class.accepts.intersects(Accept::LITERAL));
                    instruction.spelling = Spelling::Plain;
                }
            }
        }
    }
}

/// Where it can, LLVM writes a 64-bit integer operand of 2³¹ or more as a 64-bit literal.
fn widen_literal(instruction: &mut Instruction) {
    let size = instruction.form.shape().pattern().words;
    if instruction.len != size + 1 || instruction.words[usize::from(size)] >> 31 == 0 {
        return;
    }
    let is_wide_integer = |class: &Class| {
        class.accepts.intersects(Accept::LITERAL64) && matches!(class.ty, Type::B64 | Type::I64)
    };
    for slot in instruction.slots().filter(|slot| is_wide_integer(&slot.class)) {
        if slot.code(&instruction.words) == LITERAL {
            slot.bits.set(&mut instruction.words, LITERAL64.into());
            instruction.len = size + 2;
        }
    }
}

/// Whether llvm-mc remarks on an operand. It lets a literal pass wherever constants may stand.
pub(crate) fn is_invalid(class: &Class, held: &Held, isa: &Isa) -> bool {
    let shows_literal =
        matches!(held, Held::Literal(_)) && class.accepts.intersects(Accept::INLINE);
    !class.takes(held, isa) && !shows_literal
}

/// The remark after an operand that its class does not take.
pub(crate) fn remark(class: &Class, held: &Held, isa: &Isa) -> String {
    if !matches!(held, Held::Register(_)) {
        return "/*Invalid immediate*/".into();
    }
    let has = |flag| class.accepts.intersects(flag);
    let bits = if has(Accept::HALF) { 16 } else { 32 * u32::from(class.words) };
    let file = match (has(Accept::VGPR | Accept::HALF), has(Accept::AGPR), has(Accept::SGPR)) {
        (true, _, true) => "VS",
        (true, true, _) => "AV",
        (true, ..) if class.words == 1 => "VGPR",
        (true, ..) => "VReg",
        (_, true, _) if class.words == 1 => "AGPR",
        (_, true, _) => "AReg",
        _ => "SReg",
    };
    let limit = match () {
        () if has(Accept::LOW128) => "_Lo128",
        () if file != "SReg" && class.words > 1 && isa.has(Features::ALIGNED_VGPRS) => "_Align2",
        () => "",
    };
    format!("/*Invalid register, operand has '{file}_{bits}{limit}' register class*/")
}
