//! Putting a register or constant in its slot.

use super::operand::{Part, Wrappers};
use super::{Attempt, Operand, Parser, Term};
use crate::flags::{Accept, Features, Options};
use crate::model::{Class, Field, Slot, Type};
use crate::register::{FIRST_VGPR, File, Register};
use crate::value::LOW_REGISTERS;
use crate::{Error, Traits};

/// How well a misplaced register fits the slot, to rank above a wrong kind of operand.
const RIGHT_KIND: u32 = 100;

impl Parser<'_> {
    /// Consumes an operand of the slot's class, and encodes it.
    pub fn value(&mut self, slot: &Slot) -> Attempt {
        if self.cursor.at_end() {
            return self.missing(slot);
        }
        let operand = self.operand()?;
        self.place(slot, operand)
    }

    /// Encodes an operand in a slot.
    #[inline(never)]
    pub fn place(&mut self, slot: &Slot, mut operand: Operand) -> Attempt {
        if operand.wrappers != Wrappers::BARE {
            operand.wrappers = self.place_modifiers(slot, &operand)?;
        }
        match operand.term {
            Term::Register(register, part) => self.place_register(slot, &operand, register, part),
            _ => self.place_constant(slot, &operand),
        }
    }

    /// Sets the bits of source modifiers, and gives the wrappers that are left for a constant.
    fn place_modifiers(&mut self, slot: &Slot, operand: &Operand) -> Attempt<Wrappers> {
        let class = &slot.class;
        if class.neg.exists() || class.accepts.intersects(Accept::FOLDS_SIGN) {
            self.check_signed_syntax(class, operand)?;
        }
        let modifiers = [
            (Wrappers::NEG, class.neg, Accept::FOLDS_SIGN, "negated"),
            (Wrappers::ABS, class.abs, Accept::FOLDS_SIGN, "given `abs`"),
            (Wrappers::SEXT, class.sext, Accept::IGNORES_SEXT, "given `sext`"),
        ];
        let mut left = operand.wrappers;
        for (wrapper, bit, on_constants, words) in modifiers {
            if !operand.wrappers.intersects(wrapper) {
                continue;
            }
            if bit.exists() {
                bit.set(&mut self.instruction.words);
                left.remove(wrapper);
                if !bit.is_encoded() {
                    self.lose(
                        operand.range(),
                        format!("this operand cannot be {words}: the encoding has no bit for it"),
                    );
                }
            } else if matches!(operand.term, Term::Register(..))
                || !class.accepts.intersects(on_constants)
            {
                return self.fail_weakly(0, |_| {
                    Error::new(operand.range(), format!("this operand cannot be {words}"))
                });
            }
        }
        self.has_folded_negation |= left.intersects(Wrappers::NEG);
        Ok(left)
    }

    /// What LLVM refuses only of an operand that can be negated.
    fn check_signed_syntax(&mut self, class: &Class, operand: &Operand) -> Attempt {
        if operand.wrappers.intersects(Wrappers::DOUBLE_MINUS) {
            return self.fail(|_| {
                Error::new(operand.range(), "two minus signs are ambiguous here")
                    .with_help("write `neg(-1)` for the modifier on a negative constant")
            });
        }
        if let Term::Integer(value) = operand.term
            && class.ty == Type::F64
            && operand.wrappers.intersects(Wrappers::NEG | Wrappers::ABS)
            && !(class.neg.exists() && class.ty.inline_code(value as u64, self.isa).is_some())
        {
            return self.fail_weakly(RIGHT_KIND, |_| {
                Error::new(operand.range(), "`-` and `abs` do not apply to the bits of a double")
                    .with_help("write it as a float")
            });
        }
        if operand.wrappers.intersects(Wrappers::LIT64) && !self.isa.has(Features::GFX125) {
            return self.fail(|parser| {
                Error::new(
                    operand.range(),
                    format!("{} has no 64-bit literals", parser.isa.processor),
                )
            });
        }
        Ok(())
    }

    #[inline]
    fn place_register(
        &mut self,
        slot: &Slot,
        operand: &Operand,
        register: Register,
        part: Part,
    ) -> Attempt {
        let class = &slot.class;
        let Some((code, kind)) = register.code(self.isa) else {
            return self.unexpected(slot, operand);
        };
        let kind = match (part, register.file) {
            (Part::Whole, _) => kind,
            (_, File::Vgpr) => Accept::HALF,
            _ => Accept::empty(),
        };
        if !class.takes_kind(kind) || !class.takes_width(register, kind) {
            if !(class.accepts.intersects(Accept::DROPS_UPPER)
                && kind == Accept::VGPR
                && register.count == 2
                && register.index.is_multiple_of(2))
            {
                return self.unexpected(slot, operand);
            }
            self.lose(
                operand.range(),
                format!(
                    "this operand is one VGPR, so only the first of `{register}` would be read"
                ),
            );
        }
        if register.file.is_vector() {
            self.check_vector_index(slot, operand, register)?;
        } else if slot.options.intersects(Options::READ) {
            self.scalar_reads += 1;
        }
        if kind.intersects(Accept::STATUS | Accept::SCRATCH_BASE) {
            self.check_status_register(slot, operand, code)?;
        }
        self.place_code(slot, operand, code)?;
        if part == Part::High {
            class.high.set(&mut self.instruction.words);
        }
        if register.file == File::Agpr {
            class.acc.set(&mut self.instruction.words);
        }
        Ok(())
    }

    /// These registers have 8-bit codes. A 7-bit field keeps the top bit only as spelling.
    #[cold]
    fn check_status_register(&mut self, slot: &Slot, operand: &Operand, code: u16) -> Attempt {
        if u32::from(code) >> slot.bits.encoded_width() != 0 && slot.bits.width() != 0 {
            self.lose_register(operand);
        }
        if slot.field == Field::SDATA { Ok(()) } else { self.check_not_modifier(operand) }
    }

    #[cold]
    fn lose_register(&mut self, operand: &Operand) {
        let text = &self.cursor.text[operand.range()];
        let message = format!("`{text}` cannot be encoded here, and would become another register");
        self.lose(operand.range(), message);
    }

    /// Where a shorter form of a memory instruction has its cache flags, LLVM reads `scc` as one.
    fn check_not_modifier(&mut self, operand: &Operand) -> Attempt {
        let has_flags = self.instruction.slots().any(|slot| slot.keyword.text() == "glc");
        let mut forms = self.isa.profile.forms_named(self.instruction.form.name());
        let can_end_here = forms.any(|form| form.traits().has(Traits::SMEM | Traits::TO_LDS));
        if &self.cursor.text[operand.range()] != "scc" || !has_flags || !can_end_here {
            return Ok(());
        }
        self.fail(|_| {
            Error::new(operand.range(), "`scc` is a cache flag here")
                .with_help("the register is `src_scc`")
        })
    }

    #[inline]
    fn check_vector_index(
        &mut self,
        slot: &Slot,
        operand: &Operand,
        register: Register,
    ) -> Attempt {
        if register.index >= LOW_REGISTERS && slot.class.accepts.intersects(Accept::LOW128) {
            return self.fail_weakly(RIGHT_KIND, |_| {
                Error::new(
                    operand.range(),
                    "a 16-bit operand of this encoding must be in v0 to v127",
                )
                .with_help("the `_e64` encoding reaches every register")
            });
        }
        if !register.index.is_multiple_of(2) && slot.class.needs_even_start(self.isa) {
            return self.fail_weakly(RIGHT_KIND, |parser| {
                let processor = parser.isa.processor;
                Error::new(operand.range(), format!("`{register}` is not aligned: on {processor} it must start at an even register"))
            });
        }
        Ok(())
    }

    /// Stores an operand code.
    #[inline]
    pub(super) fn place_code(&mut self, slot: &Slot, operand: &Operand, code: u16) -> Attempt {
        if !self.store_code(slot, code) {
            if slot.bits.width() == 0 {
                return self.unexpected(slot, operand);
            }
            self.lose_register(operand);
        }
        Ok(())
    }

    /// Stores what fits of an operand code, and says whether that is all of it.
    #[inline(always)]
    fn store_code(&mut self, slot: &Slot, code: u16) -> bool {
        let (class, words) = (&slot.class, &mut self.instruction.words);
        let is_marked_scalar = code < FIRST_VGPR && class.scalar.exists();
        if is_marked_scalar {
            class.scalar.set(words);
        }
        let offset = code.wrapping_sub(if is_marked_scalar { 0 } else { class.base });
        slot.bits.set(words, (offset >> class.shift).into()) == 0
    }
}
