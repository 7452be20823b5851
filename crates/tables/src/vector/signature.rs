//! What a vector row says: its family, its operand types and its exceptions.

use crate::Result;
use crate::profile::Profile;
use crate::slot::element_and_words;
use crate::source::call;

/// The words that steer the derivation. `docs/instruction-tables.md` explains each.
const OPTIONS: &[&str] = &[
    "accumulates",
    "carry_in",
    "carry_out",
    "clamp",
    "dpp_anyway",
    "dpp_sext",
    "halves_only",
    "int_src0",
    "int_src1",
    "no_clamp",
    "no_dpp",
    "no_dpp8",
    "no_dst_sel",
    "no_e64",
    "no_e64_dpp",
    "no_omod",
    "no_op_sel",
    "no_sdwa",
    "no_suffix",
    "omod",
    "op_sel",
    "op_sel_all",
    "reversed",
    "sdwa",
    "sext",
    "signed",
    "strict_halves",
    "swaps",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Vop1,
    Vop2,
    Vopc,
    Vop3,
}

/// What may stand for an operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bank {
    /// Whatever the encoding can name.
    Any,
    /// `v.TYPE`, and any type wider than 64 bits.
    Vector,
    /// `s.TYPE`.
    Scalar,
    /// `k.TYPE`: always the literal.
    Constant,
}

#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub ty: &'a str,
    pub bank: Bank,
    pub words: u32,
}

impl<'a> Operand<'a> {
    fn parse(text: &'a str, profile: &Profile) -> Result<Self> {
        let (prefix, ty) = text.split_once('.').unwrap_or(("", text));
        let (_, words) = element_and_words(ty, profile)?;
        let bank = match prefix {
            "" if words <= 2 => Bank::Any,
            "" | "v" => Bank::Vector,
            "s" => Bank::Scalar,
            "k" => Bank::Constant,
            _ => return Err(format!("`{prefix}.` is no operand prefix")),
        };
        Ok(Self { ty, bank, words })
    }

    pub fn is_float(&self) -> bool {
        self.ty.contains('f')
    }

    /// Whether true16 names it by a register half.
    pub fn is_16_bit(&self) -> bool {
        matches!(self.ty, "b16" | "f16" | "bf16") && matches!(self.bank, Bank::Any | Bank::Vector)
    }
}

pub struct Signature<'a> {
    pub profile: &'a Profile<'a>,
    pub family: Family,
    pub destination: Option<Operand<'a>>,
    pub sources: Vec<Operand<'a>>,
    options: Vec<&'a str>,
    /// Modifiers of the VOP3 forms.
    pub modifiers: Vec<&'a str>,
    /// Traits and rules of every form.
    pub shared: Vec<&'a str>,
}

impl<'a> Signature<'a> {
    pub fn parse(words: &[&'a str], profile: &'a Profile<'a>) -> Result<Option<Self>> {
        let (family, types) = match words.first().and_then(|word| call(word)) {
            Some(("vop1", types)) => (Family::Vop1, types),
            Some(("vop2", types)) => (Family::Vop2, types),
            Some(("vopc", types)) => (Family::Vopc, types),
            Some(("vop3", types)) => (Family::Vop3, types),
            _ => return Ok(None),
        };
        let mut sources =
            types.iter().map(|ty| Operand::parse(ty, profile)).collect::<Result<Vec<_>>>()?;
        let destination =
            (family != Family::Vopc && !sources.is_empty()).then(|| sources.remove(0));
        let (options, others): (_, Vec<_>) =
            words[1..].iter().partition(|word| OPTIONS.contains(word));
        let (modifiers, shared) = others.into_iter().partition(|word: &&str| word.starts_with('+'));
        Ok(Some(Self { profile, family, destination, sources, options, modifiers, shared }))
    }

    pub fn is(&self, option: &str) -> bool {
        self.options.contains(&option)
    }

    pub fn operands(&self) -> impl Iterator<Item = &Operand<'a>> {
        self.destination.iter().chain(&self.sources)
    }

    /// The most registers in one operand.
    pub fn widest(&self) -> u32 {
        self.operands().map(|operand| operand.words).max().unwrap_or(0)
    }

    pub fn has_16_bit_operand(&self) -> bool {
        let is_scalar = self.destination.is_some_and(|it| it.bank == Bank::Scalar);
        !is_scalar && self.operands().any(Operand::is_16_bit)
    }

    pub fn has_constant(&self) -> bool {
        self.operands().any(|operand| operand.bank == Bank::Constant)
    }

    pub fn has_long_form(&self) -> bool {
        !self.has_constant() && !self.is("no_e64")
    }

    /// Whether it is a comparison that names its result. From gfx10, `v_cmpx` writes `exec` alone.
    pub fn writes_mask(&self) -> bool {
        self.family == Family::Vopc
            && !(self.profile.generation >= 10 && self.shared.contains(&"writes_exec"))
    }

    pub fn has_float_result(&self) -> bool {
        self.destination.is_some_and(|it| it.is_float())
    }

    pub fn has_clamp(&self) -> bool {
        if self.profile.generation <= 7 {
            return self.has_float_result();
        }
        !self.is("no_clamp") && (self.is("clamp") || self.operands().any(Operand::is_float))
    }

    pub fn has_omod(&self) -> bool {
        !self.is("no_omod") && (self.is("omod") || self.has_float_result())
    }

    /// Whether a source takes `-` and `abs`, where its encoding has the bits.
    pub fn takes_signs(&self, source: usize) -> bool {
        self.is("signed")
            || self.sources[source].is_float() && !self.is(&format!("int_src{source}"))
    }
}
