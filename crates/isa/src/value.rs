//! What a register or constant slot of an encoded instruction holds.

use crate::Isa;
use crate::constant::{Inline, LITERAL, LITERAL64};
use crate::flags::{Accept, Features};
use crate::model::{Class, Slot, Words};
use crate::register::{FIRST_VGPR, File, Register};

/// The low seven bits of the code of `src_scc`, which name no register before gfx10.
const CUT_SCC: u16 = 125;
const ALL_ENCODED_BITS: Words = [!0, !0, !0, !0, !0, 0];

/// The registers that an encoding with a half-select bit in the field can name.
pub(crate) const LOW_REGISTERS: u16 = 128;

pub(crate) enum Held {
    Register(Register),
    Inline(Inline),
    /// A literal of this many words.
    Literal(u8),
}

impl Slot {
    /// The operand code: below 256 a scalar or a constant, and from there a vector register.
    #[inline(always)]
    pub fn code(&self, words: &Words) -> u16 {
        let base = if self.class.scalar.get(words) { 0 } else { self.class.base };
        ((self.bits.get(words) as u16) << self.class.shift) + base
    }

    /// What the slot holds, if its code means anything at the slot's width.
    #[inline(always)]
    pub fn held(&self, words: &Words, isa: &Isa) -> Option<Held> {
        let (class, code) = (&self.class, self.code(words));
        if let Some(index) = code.checked_sub(FIRST_VGPR) {
            return Some(class.vector_register(index, words))
                .filter(|it| it.is_in_vector_file(isa))
                .map(Held::Register);
        }
        if code < isa.sgprs {
            return Some(Held::Register(Register::new(File::Sgpr, code, class.words)));
        }
        self.held_special(code, isa)
    }

    /// What a code that is neither an SGPR nor a vector register stands for.
    fn held_special(&self, code: u16, isa: &Isa) -> Option<Held> {
        let class = &self.class;
        match code {
            LITERAL => Some(Held::Literal(1)),
            LITERAL64 if isa.has(Features::GFX125) => Some(Held::Literal(2)),
            // What LLVM's assembler makes of `src_scc` in seven bits; it has no decoder here.
            CUT_SCC if isa.generation() <= 7 && self.code(&ALL_ENCODED_BITS) < 128 => {
                Register::from_scalar_code(CUT_SCC + 128, class.words, isa).map(Held::Register)
            }
            _ => match Inline::from_code(code, class.ty, isa) {
                Some(constant) => Some(Held::Inline(constant)),
                None => Register::from_scalar_code(code, class.words, isa).map(Held::Register),
            },
        }
    }
}

impl Class {
    #[inline(always)]
    fn vector_register(&self, index: u16, words: &Words) -> Register {
        let is_agpr = self.acc.get(words) || !self.accepts.intersects(Accept::VGPR | Accept::HALF);
        let index = if self.has_half_bit_in_field() { index % LOW_REGISTERS } else { index };
        Register::new(if is_agpr { File::Agpr } else { File::Vgpr }, index, self.words)
    }

    /// Whether the top bit of a register's number picks its half instead.
    #[inline(always)]
    pub fn has_half_bit_in_field(&self) -> bool {
        self.accepts.intersects(Accept::LOW128) && self.high.exists()
    }

    /// Whether a register of some kind is acceptable, its width aside.
    #[inline]
    pub fn takes_kind(&self, kind: Accept) -> bool {
        let stands_for_constant = kind.intersects(Accept::STATUS | Accept::APERTURE | Accept::NULL);
        self.accepts.intersects(kind)
            || stands_for_constant && self.accepts.intersects(Accept::INLINE)
    }

    /// Whether a register is as wide as the operand. Some special ones have any width.
    #[inline]
    pub fn takes_width(&self, register: Register, kind: Accept) -> bool {
        if kind.intersects(Accept::STATUS) {
            return self.words == 1 || self.accepts.intersects(Accept::INLINE | Accept::APERTURE);
        }
        register.count == self.words
            || kind.intersects(Accept::NULL | Accept::APERTURE)
            || register == Register::new(File::FlatScratchBase, 0, 1) && self.words == 2
    }

    /// Whether a vector tuple must start at an even register.
    #[inline]
    pub fn needs_even_start(&self, isa: &Isa) -> bool {
        self.words > 1
            && isa.has(Features::ALIGNED_VGPRS)
            && !self.accepts.intersects(Accept::UNALIGNED)
    }

    /// Whether the assembler would accept what a decoded slot holds.
    #[inline(always)]
    pub fn takes(&self, held: &Held, isa: &Isa) -> bool {
        match *held {
            Held::Register(register) if register.file.is_vector() => {
                let kind = if register.file == File::Agpr {
                    Accept::AGPR
                } else {
                    Accept::VGPR | Accept::HALF
                };
                self.accepts.intersects(kind)
                    && !(self.accepts.intersects(Accept::LOW128) && register.index >= LOW_REGISTERS)
                    && !(register.index % 2 != 0 && self.needs_even_start(isa))
            }
            Held::Register(register)
                if register.file == File::Sgpr && register.end() <= isa.sgprs =>
            {
                self.accepts.intersects(Accept::SGPR) && register.is_aligned()
            }
            Held::Register(register) => self.takes_special(register, isa),
            Held::Inline(_) => self.accepts.intersects(Accept::INLINE),
            Held::Literal(1) => self.accepts.intersects(Accept::LITERAL),
            Held::Literal(_) => {
                self.accepts.intersects(Accept::LITERAL | Accept::LITERAL64) && self.ty.size() == 64
            }
        }
    }

    fn takes_special(&self, register: Register, isa: &Isa) -> bool {
        register.code(isa).is_some_and(|(_, kind)| {
            self.takes_kind(kind) && self.takes_width(register, kind) && register.is_aligned()
        })
    }
}
