//! From an instruction to text, as LLVM prints it.

use crate::constant::Inline;
use crate::flags::{Accept, Options};
use crate::instruction::{Spelling, Wrapping};
use crate::model::{Kind, Slot, Type, Variant, Words};
use crate::value::Held;
use crate::{Hole, Instruction, Isa, Register, Role, llvm_view, tables, template};

/// What codecs print with.
pub(crate) struct Printer<'a> {
    pub isa: &'a Isa,
    pub instruction: &'a Instruction,
    /// Text that stands in for the literal or the branch offset.
    pub symbolic: Option<&'a str>,
    pub out: &'a mut String,
    /// Whether to print llvm-mc's remarks and omissions.
    pub as_llvm: bool,
    /// Where to note the numbers of vector registers, for a template.
    pub holes: Option<&'a mut Vec<Hole>>,
    /// The operands so far that were the literal.
    literals: u8,
    /// The bits of the instruction's form before any modifier is given.
    defaults: &'static Words,
}

impl Isa {
    /// Appends an instruction's text as LLVM prints it. `symbolic` stands in for the literal or
    /// the branch offset.
    pub fn print(&self, instruction: &Instruction, symbolic: Option<&str>, out: &mut String) {
        Printer::new(self, instruction, symbolic, out, false).instruction();
    }
}

impl<'a> Printer<'a> {
    #[inline]
    pub fn new(
        isa: &'a Isa,
        instruction: &'a Instruction,
        symbolic: Option<&'a str>,
        out: &'a mut String,
        as_llvm: bool,
    ) -> Self {
        let defaults = &instruction.form.shape().pattern().base;
        Self { isa, instruction, symbolic, out, as_llvm, holes: None, literals: 0, defaults }
    }

    pub fn instruction(&mut self) {
        let shape = self.instruction.form.shape();
        self.text(self.instruction.name());
        self.text(shape.suffix().text());
        let first = self.out.len();
        for slot in shape.slots().filter(|slot| !slot.options.intersects(Options::HIDDEN)) {
            if slot.options.intersects(Options::QUIET) && self.shown_value(slot).is_none() {
                continue;
            }
            let before = self.out.len();
            if before > first && slot.options.intersects(Options::COMMA) {
                self.out.push(',');
            }
            self.out.push(' ');
            let start = self.out.len();
            match slot.kind {
                Kind::Value => self.operand(slot),
                Kind::Word => self.keyword(slot),
                Kind::Coded(codec) => (tables::codec(codec).print)(self, slot),
            }
            if self.out.len() == start {
                self.out.truncate(before);
            }
        }
    }

    /// The value of a slot's field.
    #[inline]
    pub fn value(&self, slot: &Slot) -> u32 {
        slot.bits.get(&self.instruction.words)
    }

    /// The value of a slot's field, unless it is a modifier at its default and so is left out.
    #[inline(always)]
    pub fn shown_value(&self, slot: &Slot) -> Option<u32> {
        let value = self.value(slot);
        (!slot.options.intersects(Options::OPTIONAL) || value != slot.bits.get(self.defaults))
            .then_some(value)
    }

    #[inline]
    pub fn text(&mut self, text: &str) {
        self.out.push_str(text);
    }

    pub fn keyword(&mut self, slot: &Slot) {
        self.text(slot.keyword.text());
    }

    /// `keyword:` for a modifier, and nothing for an operand.
    pub fn label(&mut self, slot: &Slot) {
        if slot.options.intersects(Options::MODIFIER) {
            self.keyword(slot);
            self.out.push(':');
        }
    }

    pub fn decimal(&mut self, value: impl Into<i64>) {
        let value: i64 = value.into();
        if value < 0 {
            self.out.push('-');
        }
        push_digits(self.out, value.unsigned_abs());
    }

    pub fn hex(&mut self, value: impl Into<u64>) {
        let value: u64 = value.into();
        self.text("0x");
        for position in (0..=value.checked_ilog2().unwrap_or(0) / 4).rev() {
            self.out.push(char::from(
                b"0123456789abcdef"[(value >> (4 * position) & 15) as usize] & 0x7f,
            ));
        }
    }

    /// A register or constant, with its source modifiers.
    #[inline(always)]
    pub fn operand(&mut self, slot: &Slot) {
        let (class, words) = (&slot.class, &self.instruction.words);
        let Some(held) = slot.held(words, self.isa) else { return };
        if class.neg.get(words) || class.abs.get(words) || class.sext.get(words) {
            return self.modified(&held, slot);
        }
        self.held(&held, slot);
    }

    #[inline(never)]
    fn modified(&mut self, held: &Held, slot: &Slot) {
        let (class, words) = (&slot.class, &self.instruction.words);
        let shows_sign = !(self.as_llvm && class.accepts.intersects(Accept::UNPRINTED_SIGN));
        let (open, close) =
            match (shows_sign && class.neg.get(words), shows_sign && class.abs.get(words)) {
                (false, false) if !class.sext.get(words) => return self.held(held, slot),
                (false, false) => ("sext(", ")"),
                (false, true) => ("|", "|"),
                (true, true) => ("-|", "|"),
                // `-1` would be another constant.
                (true, false) if self.is_plain_constant(held) => ("neg(", ")"),
                (true, false) => ("-", ""),
            };
        self.text(open);
        self.held(held, slot);
        self.text(close);
    }

    fn is_plain_constant(&self, held: &Held) -> bool {
        match held {
            Held::Register(_) => false,
            Held::Inline(_) => true,
            Held::Literal(_) => self.instruction.spelling == Spelling::Plain,
        }
    }

    #[inline(always)]
    fn held(&mut self, held: &Held, slot: &Slot) {
        match *held {
            Held::Register(register) if register.reaches_vcc(self.isa) => self.list(register),
            Held::Register(register) => {
                let start = self.out.len();
                register.print(self.out);
                if let Some(holes) = self.holes.as_mut().filter(|_| register.file.is_vector()) {
                    template::add_holes(slot, self.out, start, holes);
                }
                if slot.class.accepts.intersects(Accept::HALF) && register.file.is_vector() {
                    self.text(if slot.class.high.get(&self.instruction.words) {
                        ".h"
                    } else {
                        ".l"
                    });
                }
            }
            Held::Inline(Inline::Integer(value)) => self.decimal(value),
            Held::Inline(Inline::Float(text)) => self.text(text),
            Held::Literal(_) => self.literal(slot),
        }
        if self.as_llvm {
            self.remark(held, slot);
        }
    }

    /// What llvm-mc adds after an operand.
    #[inline(never)]
    fn remark(&mut self, held: &Held, slot: &Slot) {
        // With both wave sizes on, llvm-mc prints the `vcc` of a 32-bit encoding as in wave32.
        let is_pair = matches!(held, Held::Register(Register { count: 2, .. }));
        let is_short = || self.instruction.form.shape().is(Variant::E32);
        if self.isa.other_wave.is_some() && slot.role == Role::Implied && is_pair && is_short() {
            self.text("_lo");
        }
        if llvm_view::is_invalid(&slot.class, held, self.isa) {
            self.text(&llvm_view::remark(&slot.class, held, self.isa));
        }
    }

    /// `[s104,s105,vcc_lo,vcc_hi]`
    #[cold]
    fn list(&mut self, tuple: Register) {
        for (index, member) in tuple.members(self.isa).enumerate() {
            self.text(if index == 0 { "[" } else { "," });
            member.print(self.out);
        }
        self.text("]");
    }

    #[inline(never)]
    fn literal(&mut self, slot: &Slot) {
        if let Some(text) = self.symbolic {
            return self.text(text);
        }
        // Where LLVM leaves the literal out of the encoding, its value is still in the next word.
        let next_word = || self.instruction.words[usize::from(self.instruction.len)].into();
        let literal = self.instruction.literal().unwrap_or_else(next_word);
        let is_short = slot.class.ty.size() == 16
            && slot.class.accepts.intersects(Accept::INLINE)
            && (self.as_llvm || !self.instruction.reads_single(slot));
        let wrapping = self.instruction.wrapping(self.literals);
        self.literals += 1;
        let spelling = match (wrapping, self.instruction.spelling) {
            (Some(Wrapping::Lit), Spelling::NegativeLit) => Spelling::NegativeLit,
            (Some(Wrapping::Lit), _) => Spelling::Lit,
            (Some(Wrapping::Bare), Spelling::Lit | Spelling::NegativeLit) => Spelling::Plain,
            // Without its wrapper, a small value would read as a 32-bit literal.
            (Some(Wrapping::Bare), Spelling::Lit64) if literal >> 32 != 0 => Spelling::Plain,
            (None, Spelling::Lit) if !slot.class.accepts.intersects(Accept::INLINE) => {
                Spelling::Plain
            }
            (_, shared) => shared,
        };
        let (open, value) = match spelling {
            Spelling::Lit => ("lit(", literal),
            Spelling::NegativeLit if is_short => ("lit(", literal as i16 as u64),
            Spelling::NegativeLit => ("lit(", literal as i32 as u64),
            Spelling::Lit64 => ("lit64(", literal),
            Spelling::Negative => return self.hex(literal as i32 as u64),
            // A double is written by its high half where that says it all.
            _ if slot.class.ty == Type::F64 && literal as u32 == 0 => {
                return self.hex(literal >> 32);
            }
            _ => return self.hex(if is_short { literal & 0xffff } else { literal }),
        };
        self.text(open);
        self.hex(value);
        self.text(")");
    }
}

#[inline(always)]
pub(crate) fn push_digits(out: &mut String, value: u64) {
    // The mask tells the compiler that the character is one byte.
    let digit = |value: u64| char::from((b'0' + (value % 10) as u8) & 0x7f);
    if value >= 100 {
        push_hundreds(out, value / 100);
    }
    if value >= 10 {
        out.push(digit(value / 10));
    }
    out.push(digit(value));
}

#[inline(never)]
fn push_hundreds(out: &mut String, hundreds: u64) {
    push_digits(out, hundreds);
}
