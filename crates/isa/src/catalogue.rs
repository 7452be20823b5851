//! What an instruction set has, in words: for completion and help in an editor.

use crate::flags::{Accept, Options};
use crate::model::{Form, Kind, Name, Slot};
use crate::parse::{DUAL_SEPARATOR, split_suffix};
use crate::{Field, Isa, Register, Role};

/// One way to write and encode an instruction.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Syntax {
    /// The mnemonic as it is printed, such as `v_add_f32_e32`.
    pub mnemonic: String,
    /// The encoding, such as `VOP2`.
    pub encoding: &'static str,
    /// The opcode within the encoding.
    pub opcode: u32,
    /// The size in bytes, without a literal.
    pub size: usize,
    /// The operands, in order.
    pub operands: Vec<OperandSyntax>,
    /// The keywords of the modifiers, in the order in which they are written.
    pub modifiers: Vec<&'static str>,
}

/// One operand of a [`Syntax`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct OperandSyntax {
    /// What it is for.
    pub role: Role,
    /// What may stand there, such as "a VGPR pair or a constant".
    pub accepts: String,
    /// Whether the instruction writes it.
    pub is_written: bool,
}

impl Isa {
    /// Every mnemonic that this instruction set reads, aliases included, without a suffix such as
    /// `_e32`. Each half of a dual instruction counts as one. They are in alphabetical order.
    pub fn mnemonics(&self) -> impl Iterator<Item = &'static str> + use<> {
        let mut names: Vec<_> = self.spellings().collect();
        names.sort_unstable();
        names.dedup();
        names.into_iter()
    }

    /// [`Self::mnemonics`] in no order, with the halves of dual instructions repeated.
    pub(crate) fn spellings(&self) -> impl Iterator<Item = &'static str> {
        let names = Name::all().filter(|&name| self.profile.forms_named(name).len() > 0);
        names.flat_map(|name| name.text().split(DUAL_SEPARATOR))
    }

    /// The ways to write an instruction, in the order in which the assembler tries them. A suffix
    /// such as `_e64` narrows them down. Half of a dual instruction is described by itself.
    pub fn describe(&self, mnemonic: &str) -> Vec<Syntax> {
        let mnemonic = mnemonic.to_ascii_lowercase();
        let (base, variant) = split_suffix(&mnemonic);
        let mut found = Vec::new();
        for name in Name::all() {
            let Some(half) = name.text().split(DUAL_SEPARATOR).position(|it| it == base) else {
                continue;
            };
            let forms = self.profile.forms_named(name);
            for form in forms.filter(|form| variant.is_none_or(|it| form.shape().is(it))) {
                let syntax = self.syntax(form, half == 1);
                if !found.contains(&syntax) {
                    found.push(syntax);
                }
            }
        }
        found
    }

    fn syntax(&self, form: Form, is_second_half: bool) -> Syntax {
        let blank = form.blank();
        let slots: Vec<_> = blank.slots().collect();
        let mut halves = slots.split(|slot| slot.role == Role::SecondMnemonic);
        let own = halves.nth(is_second_half.into()).unwrap_or_default();
        let written = own.iter().filter(|slot| !slot.options.intersects(Options::IMPLIED));
        let (operands, modifiers): (Vec<_>, Vec<_>) = written.partition(|slot| {
            !slot.options.intersects(Options::MODIFIER)
                && (slot.kind != Kind::Word || slot.keyword.text() == "off")
        });
        let operand = |slot: &&&Slot| OperandSyntax {
            role: slot.role,
            accepts: slot.describe(self),
            is_written: slot.options.intersects(Options::WRITTEN),
        };
        let joint = blank.slot_with(Role::SecondMnemonic).filter(|_| is_second_half);
        Syntax {
            mnemonic: [joint.map_or(blank.name(), |slot| slot.keyword.text()), blank.suffix()]
                .concat(),
            encoding: self.encoding_name(&blank).unwrap_or_default(),
            opcode: joint.map_or(form.opcode(), |_| blank.value(Field::OPY)),
            size: 4 * blank.words().len(),
            operands: operands.iter().map(operand).collect(),
            modifiers: modifiers.iter().flat_map(|slot| slot.keywords()).collect(),
        }
    }
}

impl Slot {
    /// The keywords that set a modifier: `mul` and `div`, but not `noclamp`.
    fn keywords(&self) -> impl Iterator<Item = &'static str> + use<> {
        let own = self.keyword;
        let is_usable = self.bits.encoded_width() != 0 || self.kind == Kind::Word;
        let others = Name::all().filter(move |&name| name != own && name.keyword() == own);
        let setting = others.map(Name::text).filter(|text| !text.starts_with("no"));
        std::iter::once(own.text()).chain(setting).filter(move |_| is_usable)
    }

    /// What the slot takes, in words.
    pub(crate) fn describe(&self, isa: &Isa) -> String {
        let class = &self.class;
        match (self.kind, self.keyword.text(), self.role) {
            (Kind::Value, ..) => {}
            (_, "", Role::Immediate | Role::Offset | Role::Literal) => return "a constant".into(),
            (_, "", Role::Address | Role::Data | Role::Dest) => return "one or more VGPRs".into(),
            (_, "", _) => return "another operand".into(),
            (_, keyword, _) => return format!("`{keyword}`"),
        }
        if self.bits.width() == 0 && !class.accepts.intersects(Accept::LITERAL) {
            let fixed = Register::from_scalar_code(class.base, class.words, isa);
            return fixed.map_or_else(String::new, |register| format!("`{register}`"));
        }
        let registers = |article, file| match class.words {
            1 => format!("{article} {file}"),
            2 => format!("{article} {file} pair"),
            count => format!("a range of {count} {file}s"),
        };
        let constant = if class.accepts.intersects(Accept::LITERAL) {
            "a constant"
        } else {
            "an inline constant"
        };
        let choices = [
            (Accept::VGPR, registers("a", "VGPR")),
            (Accept::HALF, "a VGPR half such as `v0.l`".into()),
            (Accept::AGPR, registers("an", "AGPR")),
            (Accept::SGPR, registers("an", "SGPR")),
            (Accept::INLINE | Accept::LITERAL, constant.into()),
        ];
        let taken = choices.into_iter().filter(|(flag, _)| class.accepts.intersects(*flag));
        match &taken.map(|(_, words)| words).collect::<Vec<_>>()[..] {
            [] => "a special register".into(),
            [only] => only.clone(),
            [others @ .., last] => format!("{} or {last}", others.join(", ")),
        }
    }
}
